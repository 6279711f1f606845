"""An XTCE data encoding: a parameter's size, its byte order, and what its bits store."""

from typing import Any

from bitlayout.importers.imported import Keys
from bitlayout.importers.xtce.literals import whole_number
from bitlayout.importers.xtce.tree import Untaken
from bitlayout.schema import limits
from bitlayout.wording import shown

_INTEGERS: dict[str, Keys] = {
    "unsigned": {},
    **{name: {"type": "int"} for name in ("twoscomplement", "twoscompliment", "signed")},
    **{name: {"encoding": "ones_complement"} for name in ("onescomplement", "onescompliment")},
    "signmagnitude": {"encoding": "sign_magnitude"},
    **{name: {"encoding": "bcd"} for name in ("packedbcd", "bcd")},
}
_IEEE_NAMES, _IEEE_WIDTHS = ("ieee754", "ieee754_1985", "ieee-754"), (16, 32, 64)
_NUMBER_BITS = {"IntegerDataEncoding": "8", "FloatDataEncoding": "32"}
_ATTRIBUTES = ("encoding", "sizeInBits", "bitOrder", "byteOrder", "changeThreshold", "name")
_CHARSETS = {
    **dict.fromkeys(("utf-8", "us-ascii")),
    "iso-8859-1": "latin-1",
    "windows-1252": "cp1252",
    **{f"utf-{bits}": f"utf-{bits}-bom-be" for bits in (16, 32)},
    **{f"utf-{bits}{end}": f"utf-{bits}-{end}" for bits in (16, 32) for end in ("be", "le")},
}
_BIG, _LITTLE = "mostSignificantByteFirst", "leastSignificantByteFirst"


def is_number(encoding: Any) -> bool:
    return encoding.tag in _NUMBER_BITS


def width_of(encoding: Any) -> int:
    """Raises `Untaken` if there is no fixed size that we can tell."""
    for name in encoding.attrib:
        if name != "sizeInBits" and name.lower().startswith("size"):
            raise Untaken(f"its attribute {shown(name)} is not known")
    if is_number(encoding):
        if encoding.find("SizeInBits") is not None or _name(encoding, "") == "string":
            raise Untaken("its size is not stated by sizeInBits")
        text = encoding.get("sizeInBits", _NUMBER_BITS[encoding.tag])
    else:
        text = encoding.xpath("string(SizeInBits/FixedValue | SizeInBits/Fixed/FixedValue)") or None
    if text is None:
        raise Untaken("its size varies")
    width = whole_number(text)
    if not 0 < width <= limits.RECORD_BITS:
        raise Untaken(f"it is {width} bits wide")
    return width


def states_little_endian(encoding: Any) -> bool:
    return bool(encoding.get("byteOrder", _BIG).strip() == _LITTLE)


def byte_significances(encoding: Any, width: int) -> list[int] | None:
    """Of a number's bytes, in the packet's order; None if the most significant comes first."""
    order = encoding.get("byteOrder", _BIG).strip()
    if listed := encoding.findall("ByteOrderList/*"):  # As XTCE 1.1 has it.
        ranks = [whole_number(byte.get("byteSignificance")) for byte in listed]
    elif order == _BIG or (order == _LITTLE and width <= 8):
        return None
    elif order == _LITTLE:
        ranks = list(range(width // 8))
    elif order.replace(",", "").replace(" ", "").isdecimal():
        ranks = list(map(whole_number, order.split(",")))
    else:
        raise Untaken(f"the byte order {shown(order)} is not known")
    if listed and ranks == sorted(set(ranks), reverse=True):
        return None
    if width % 8 or sorted(ranks) != list(range(width // 8)):
        raise Untaken(f"its byte order does not suit {width} bits")
    return None if ranks == sorted(ranks, reverse=True) else ranks


def is_digit_per_byte(encoding: Any, width: int) -> bool:
    return _name(encoding, "") == "bcd" and width > 8 and not width % 8


def number_keys(encoding: Any, width: int) -> Keys:
    """The keys that make a number's bits its stored number."""
    refuse_unknown_attributes(encoding)
    if encoding.tag == "IntegerDataEncoding":
        keys = _INTEGERS.get(_name(encoding, "unsigned"))
    elif _name(encoding, "IEEE754") in _IEEE_NAMES and width in _IEEE_WIDTHS:
        keys = {"type": f"float{width}"}
    else:
        keys = None
    if keys is None:
        name = shown(encoding.get("encoding", "IEEE754"))
        raise Untaken(f"the encoding {name} of {width} bits is not supported")
    return dict(keys)


def text_keys(encoding: Any, width: int) -> Keys:
    refuse_unknown_attributes(encoding)
    if width % 8:
        raise Untaken("its text is not whole bytes")
    keys, terminator = charset_keys(encoding), terminator_of(encoding)
    if width // 8 % _unit_of(encoding):
        raise Untaken("its text is not whole code units")
    if terminator and any(terminator):
        raise Untaken(f"text that ends in {terminator.hex()} within a buffer is not supported")
    return {"type": "text", "encoding": None if terminator is None else "nul_terminated", **keys}


def charset_keys(encoding: Any) -> Keys:
    name = _name(encoding, "UTF-8")
    if name not in _CHARSETS:
        raise Untaken(f"text in {shown(encoding.get('encoding'))} is not supported")
    charset = _CHARSETS[name]
    if charset and states_little_endian(encoding):
        charset = charset.replace("-bom-be", "-le")
    return {"charset": charset}


def terminator_of(encoding: Any) -> bytes | None:
    element = encoding.find("*/TerminationChar")
    if element is None:
        return None
    try:
        terminator = bytes.fromhex((element.text or "").strip().lower().removeprefix("0x").zfill(2))
    except ValueError:
        raise Untaken(f"its TerminationChar {shown(element.text)} is not hex") from None
    # An empty element has the schema's default, which is 00.
    if not any(terminator):
        return bytes(_unit_of(encoding))
    if len(terminator) % _unit_of(encoding):
        raise Untaken("its TerminationChar is not whole code units")
    return terminator


def _unit_of(encoding: Any) -> int:
    return {"utf-16": 2, "utf-32": 4}.get(_name(encoding, "")[:6], 1)


def _name(encoding: Any, default: str) -> str:
    return str(encoding.get("encoding", default)).strip().lower()


def refuse_unknown_attributes(encoding: Any) -> None:
    if encoding.get("bitOrder", "mostSignificantBitFirst").strip() != "mostSignificantBitFirst":
        raise Untaken("its bitOrder is not supported")
    for name in encoding.attrib:
        if name not in _ATTRIBUTES and not name.startswith("{"):
            raise Untaken(f"its attribute {shown(name)} is not known")
