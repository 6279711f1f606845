"""Numbers, bit positions and bytes, as they are written in text."""

import math
import re
from fractions import Fraction

from bitlayout.wording import shown

_INTEGER = re.compile(
    r"[+-]?(0x_?[0-9a-f]+(_[0-9a-f]+)*|0b_?[01]+(_[01]+)*|0o_?[0-7]+(_[0-7]+)*|\d+(_\d+)*)",
    re.IGNORECASE | re.ASCII,
)
_FLOAT = re.compile(r"[+-]?(\d[\d_]*(\.[\d_]*)?|\.\d[\d_]*)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_NON_FINITE = re.compile(r"[+-]?\.?(nan|inf|infinity)", re.IGNORECASE | re.ASCII)
_LEADING_ZERO = re.compile(r"([+-]?)0[0_]*(\d[\d_]*)", re.ASCII)
_VERILOG = re.compile(r"(\d{1,4})?\s*'([hdob])\s*([0-9a-f][0-9a-f_]*)", re.IGNORECASE | re.ASCII)
_VERILOG_BASES = {"h": 16, "d": 10, "o": 8, "b": 2}
# A bit range within a numbered byte, word, double word or quad word: DW3[15:10].
_IN_A_UNIT = re.compile(r"(B|W|DW|QW)\s*(\d{1,7})\s*(?:\[(.*)\])?", re.IGNORECASE | re.ASCII)
_UNIT_BITS = {"B": 8, "W": 16, "DW": 32, "QW": 64}
_WITH_A_COMMA = re.compile(r"[+-]?\d[\d.]*,\d[\d.,]*(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_FLAGS = {"true": True, "false": False}
_MOST_DECIMAL_DIGITS = 4000
COMMA_IN_A_NUMBER = "has a comma; write a decimal point, and no mark for thousands"


def reads_as_number(text: str) -> bool:
    """Whether a label would be mistaken for a number. `8E1` is a serial format, so it is not."""
    text = text.strip()
    return bool(_INTEGER.fullmatch(text) or ("." in text and _FLOAT.fullmatch(text)))


def is_verilog(text: str) -> bool:
    return bool(_VERILOG.fullmatch(text.strip()))


def _parse_verilog(text: str, size: str | None, base: str, digits: str) -> int:
    try:
        number = int(digits.replace("_", ""), _VERILOG_BASES[base.lower()])
    except ValueError:
        raise ValueError(f"{shown(text)} has a digit that its base lacks") from None
    if size and number.bit_length() > int(size):
        raise ValueError(f"{shown(text)} does not fit its own {size} bits")
    return number


def _refuse_a_comma(text: str, wanted: str) -> None:
    if _WITH_A_COMMA.fullmatch(text):
        raise ValueError(f"{shown(text)} is not {wanted}, as it {COMMA_IN_A_NUMBER}")


def parse_integer(text: str) -> int:
    """Decimal, `0x`, `0b`, `0o` or Verilog's `8'hA5`, with underscores allowed."""
    text = text.strip()
    if verilog := _VERILOG.fullmatch(text):
        return _parse_verilog(text, *verilog.groups())
    if not _INTEGER.fullmatch(text):
        _refuse_a_comma(text, "an integer")
        raise ValueError(f"{shown(text)} is not an integer; write one such as 12, 0x1F or 0b101")
    if padded := _LEADING_ZERO.fullmatch(text):
        sign, digits = padded.groups()
        raise ValueError(
            f"{shown(text)} is ambiguous because of its leading zero; write {sign}{digits[:40]} "
            "for decimal, or start it with 0x for hex, 0o for octal or 0b for binary"
        )
    if len(text) > _MOST_DECIMAL_DIGITS and text.lstrip("+-")[0] != "0":
        raise ValueError(f"{shown(text)} has too many decimal digits; write it in hex")
    return int(text, 0)


def parse_number(text: str) -> int | float:
    """An integer as `parse_integer` reads it, or else a float."""
    text = text.strip()
    if _INTEGER.fullmatch(text) or is_verilog(text):
        return parse_integer(text)
    if _NON_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    if not _FLOAT.fullmatch(text):
        _refuse_a_comma(text, "a number")
        raise ValueError(f"{shown(text)} is not a number; write one such as 12, 0x1F or 0.25")
    number = float(text.replace("_", ""))
    if math.isinf(number):
        raise ValueError(f"{shown(text)} is too large for a float")
    return number


def parse_ratio(text: str) -> float:
    """`175/65535` or `3.3/4096`, rounded once."""
    top, _, bottom = text.partition("/")
    try:
        # By way of its shortest digits, so that 3.3 is exactly 33/10.
        return float(Fraction(str(parse_number(top))) / Fraction(str(parse_number(bottom))))
    except (ValueError, ArithmeticError):
        raise ValueError(f"{shown(text)} is not a ratio; write one such as 175/65535") from None


def parse_flag(text: str) -> bool | None:
    """True or false in any letter case; None for any other text."""
    return _FLAGS.get(text.strip().lower())


def parse_bit_range(text: str) -> tuple[int, int]:
    """The lowest and highest bit of `15:8`, `8:15`, `[15:8]` or `15..8`."""
    ends = re.split(r":|\.\.", text.strip().removeprefix("[").removesuffix("]"))
    if len(ends) != 2 or not all(_INTEGER.fullmatch(end.strip()) for end in ends):
        raise ValueError(f"{shown(text)} is not a bit position; write one such as 12 or 15:8")
    low, high = sorted(parse_integer(end) for end in ends)
    return low, high


def counts_in_units(text: str) -> bool:
    return bool(_IN_A_UNIT.fullmatch(text.strip()))


def parse_bits_in_unit(text: str) -> int | tuple[int, int] | None:
    """`DW3[15:10]` as (106, 111), `DW3[15]` as 111 and `DW3` whole; None for other text."""
    found = _IN_A_UNIT.fullmatch(text.strip())
    if not found:
        return None
    unit, index, bits = found[1].upper(), int(found[2]), found[3]
    size = _UNIT_BITS[unit]
    is_one_bit = bits is not None and bool(_INTEGER.fullmatch(bits.strip()))
    if bits is None:
        low, high = 0, size - 1
    else:
        low, high = parse_bit_range(f"{bits}:{bits}" if is_one_bit else bits)
    if low < 0 or high >= size:
        raise ValueError(f"{shown(text)} is outside its {unit}, which has bits {size - 1}:0")
    start = index * size
    return start + low if is_one_bit else (start + low, start + high)


def parse_bytes(text: str) -> bytes:
    """Hex bytes in memory order: run together, or set apart by spaces, colons, commas or dashes."""
    body = text.strip().strip("{}[]").replace("\\x", " 0x")
    groups = [group for group in re.split(r"[\s:,]+|(?<=\w)-(?=\w)", body) if group]
    data = bytearray()
    for group in groups:
        digits = group.lower().removeprefix("0x").replace("_", "")
        if len(digits) == 1 and (len(groups) > 1 or len(group) > 1):
            digits = "0" + digits
        if not re.fullmatch(r"[0-9a-f]+", digits) or len(digits) % 2:
            raise ValueError(
                f"{shown(group)} is not hex bytes; write two digits a byte, as in 45 00"
            )
        if len(digits) > 2 and len(groups) > 1 and group.lower().startswith("0x"):
            raise ValueError(f"{shown(group)} is a word, whose byte order is unknown; write bytes")
        data += bytes.fromhex(digits)
    return bytes(data)
