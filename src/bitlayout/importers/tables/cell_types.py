"""What a table's cells say of a type, a sign or a byte order. Each raises `ValueError`."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple, get_args

from bitlayout.numeric.floats import FLOAT_FORMATS
from bitlayout.schema.layouts import IntegerEncoding, TextEncoding
from bitlayout.wording import shown

_SIZED_TYPE = re.compile(r"(u|uint|unsigned|[is]|s?int|signed|f|float)(\d{1,4})(?:t)?(le|be)?")
_ITOS_TYPE = re.compile(r"([uifsb])([1-8]*)")
_KINDS = {
    "uint": "uint unsigned unsignedint unsignedinteger u enum hex bits bitfield bitmask fill",
    "int": "int integer signed signedint signedinteger sint s twoscomplement 2scomplement",
    "bool": "bool boolean flag",
    "float": "float real",
    "text": "text str string char ascii",
    "bytes": "bytes",
    "pow2": "pow2",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
# Each word's kind and encoding.
_ENCODED = {
    "bcd": ("uint", "bcd"),
    "gray": ("uint", "gray"),
    "graycode": ("uint", "gray"),
    "signmagnitude": ("int", "sign_magnitude"),
    "onescomplement": ("int", "ones_complement"),
    "1scomplement": ("int", "ones_complement"),
}
_SAY_NO_SIGN = ("enum", "hex", "bits", "bitfield", "bitmask", "fill", "integer")
_YES, _NO = ("yes", "y", "true", "1", "x", "\u2713", "\u2714"), ("no", "n", "false", "0")
_OWN_ENCODINGS = (*get_args(IntegerEncoding), *get_args(TextEncoding))
_OWN_SCALE = re.compile(r"(\w+)( x \S+)?( [+-] \S+)?")
_ALIASES = {"double": "f64", "single": "f32", "half": "f16", "byte": "u8", "bit": "u1"}
_ITOS_KINDS = {"u": "uint", "i": "int", "f": "float", "s": "text", "b": "uint"}


class CellType(NamedTuple):
    kind: str = "uint"
    width: int | None = None
    # Of an array.
    length: int | None = None
    # `little`, `big`, or each byte's rank in memory order, where 1 is the most significant.
    byte_order: str | None = None
    # Bits from one element to the next, where there are gaps.
    stride: int | None = None
    # `enum` and `hex` leave that to another column.
    states_sign: bool = False
    # Such as `encoding`.
    keys: Mapping[str, str] = MappingProxyType({})
    formula: str = ""


def cell_type(text: str, *, is_itos: bool) -> CellType:
    """As in `uint`, `int16_t`, `f32`, `uint8[4]` or ccsdspy's `uint(2, 3)`."""
    name, *shape = re.split(r"[(\[]", text.lower(), maxsplit=1)
    length = None
    for size in re.findall(r"[^][(),\s]+", "".join(shape)):
        if not size.isdecimal():
            raise ValueError(f"{shown(text)} has no fixed length, which a layout needs")
        length = (length or 1) * int(size[:9])
    if name.strip() in FLOAT_FORMATS:
        return CellType(name.strip(), FLOAT_FORMATS[name.strip()].bits, length)
    word = _letters_and_digits(name)
    if is_itos and (itos := _ITOS_TYPE.fullmatch(word)):
        return CellType(_ITOS_KINDS[itos[1]], None, length, itos[2] or None, states_sign=True)
    if sized := _SIZED_TYPE.fullmatch(_ALIASES.get(word, word)):
        kind = {"u": "uint", "f": "float"}.get(sized[1][0], "int")
        order = {"le": "little", "be": "big"}.get(sized[3])
        return CellType(kind, int(sized[2]), length, order, states_sign=True)
    if word in _KIND_OF:
        return CellType(_KIND_OF[word], None, length, states_sign=word not in _SAY_NO_SIGN)
    if word in _ENCODED:
        kind, encoding = _ENCODED[word]
        return CellType(kind, None, length, states_sign=True, keys={"encoding": encoding})
    raise ValueError(
        f"{shown(text)} is not a type; write one such as uint, int16, bool, float or text, "
        "or leave the column unread with -O columns=type:"
    )


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[\s_'\u2019/-]", "", text.lower())


def own_type(text: str) -> CellType:
    """As our own Markdown has it: `int x 0.5 - 40, bcd, big-endian, shown as hex`."""
    first, *parts = text.split(", ")
    scaled = _OWN_SCALE.fullmatch(first)
    type = CellType(scaled[1] if scaled else first)  # It may name another layout.
    if scaled and (scaled[2] or scaled[3]):
        type = type._replace(formula=f"x{(scaled[2] or '').replace('x', '*')}{scaled[3] or ''}")
    for part in parts:
        if part.endswith("-endian"):
            type = type._replace(byte_order=byte_order(part))
        elif part.startswith("shown as "):
            type = type._replace(keys={**type.keys, "display": part.removeprefix("shown as ")})
        elif part in _OWN_ENCODINGS:
            type = type._replace(keys={**type.keys, "encoding": part})
        else:
            type = type._replace(formula=part)
    return type


def sign(text: str, heading: str) -> tuple[str, str | None]:
    """`int` or `uint`, and the encoding if it is not the usual one."""
    word = _letters_and_digits(text)
    if word in (*_YES, *_NO):
        return "int" if (word in _YES) != ("unsigned" in heading.lower()) else "uint", None
    kind, encoding = _ENCODED.get(word, (_KIND_OF.get(word), None))
    if text in ("+", "-", "+/-", "\u00b1"):  # As in a CAN database.
        kind = "uint" if text == "+" else "int"
    if kind not in ("int", "uint"):
        raise ValueError(f"{shown(text)} under {heading!r} is not a sign; write signed or unsigned")
    return kind, encoding


def byte_order(text: str) -> str:
    word = re.sub(r"[\s_-]|endian", "", text.lower())
    if (word.isdecimal() and len(word) > 1) or word in ("little", "big"):
        return word
    if word in ("le", "be", "intel"):
        return "big" if word == "be" else "little"
    raise ValueError(f"{shown(text)} is not a byte order; write little or big")
