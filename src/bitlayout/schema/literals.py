"""Numbers, bit positions and bytes, as they are written in text."""

import math
import re

from bitlayout.wording import shown

_INTEGER = re.compile(
    r"[+-]?(0x_?[0-9a-f]+(_[0-9a-f]+)*|0b_?[01]+(_[01]+)*|0o_?[0-7]+(_[0-7]+)*|\d+(_\d+)*)",
    re.IGNORECASE | re.ASCII,
)
_FLOAT = re.compile(r"[+-]?(\d[\d_]*(\.[\d_]*)?|\.\d[\d_]*)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_NON_FINITE = re.compile(r"[+-]?\.?(nan|inf|infinity)", re.IGNORECASE | re.ASCII)
_LEADING_ZERO = re.compile(r"([+-]?)0[0_]*(\d[\d_]*)", re.ASCII)
_FLAGS = {"true": True, "false": False}
_MOST_DECIMAL_DIGITS = 4000


def reads_as_number(text: str) -> bool:
    """Whether a label would be mistaken for a number. `8E1` is a serial format, so it is not."""
    text = text.strip()
    return bool(_INTEGER.fullmatch(text) or ("." in text and _FLOAT.fullmatch(text)))


def parse_integer(text: str) -> int:
    """Decimal, `0x`, `0b` or `0o`, with underscores allowed."""
    text = text.strip()
    if not _INTEGER.fullmatch(text):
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
    if _INTEGER.fullmatch(text):
        return parse_integer(text)
    if _NON_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    if not _FLOAT.fullmatch(text):
        raise ValueError(f"{shown(text)} is not a number; write one such as 12, 0x1F or 0.25")
    number = float(text.replace("_", ""))
    if math.isinf(number):
        raise ValueError(f"{shown(text)} is too large for a float")
    return number


def parse_flag(text: str) -> bool | None:
    """True or false in any letter case; None for any other text."""
    return _FLAGS.get(text.strip().lower())


def parse_bit_range(text: str) -> tuple[int, int]:
    """The lowest and highest bit of `15:8`, `8:15` or `[15:8]`."""
    ends = text.strip().removeprefix("[").removesuffix("]").split(":")
    if len(ends) != 2 or not all(_INTEGER.fullmatch(end.strip()) for end in ends):
        raise ValueError(f"{shown(text)} is not a bit position; write one such as 12 or 15:8")
    low, high = sorted(parse_integer(end) for end in ends)
    return low, high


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
