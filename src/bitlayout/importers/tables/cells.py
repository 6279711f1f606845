"""What a table's cells say, as datasheets and spreadsheets spell it. Each raises `ValueError`."""

import re

from bitlayout.schema.literals import counts_in_units, parse_bits_in_unit, parse_integer
from bitlayout.wording import shown

# The lowest and highest bit of each piece of a field.
Ranges = list[tuple[int, int]]

_NOTHING = re.compile(r"[-\u2013\u2014?]*|n/a", re.IGNORECASE)
_RESERVED = re.compile(
    r"[(<\[_]*(?:(?:reserved|rsvd|rsrvd|resvd|rsv|rfu)[pz]?|res\.|unused|not used|unimplemented)"
    r"(?:[\s_\d)>\]]*|[\s,;:.(]+\W.*|[,;:.] .*| for .*| bits?)",
    re.IGNORECASE | re.DOTALL,
)
_BIT = r"(?:bits?\s*|[bd])?(\d{1,7})(?:\.0)?"
_RANGE = re.compile(
    rf"(?:bits?\s*)?[\[<(]?\s*{_BIT}(?:\s*(?::|\.\.\.?|[-\u2010-\u2014\u2026~]|to|downto)\s*{_BIT})?\s*[\]>)]?",
    re.IGNORECASE,
)
_TIME = re.compile(r"(\d+):(\d\d)(?::00)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_DATE = re.compile(
    r"""\d+([-/.])\d+\1\d+.* | \d+/\d+
    | .*(?:jan|feb|m[a\u00e4]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz]).*
    | [45]\d{4}      # A date as a spreadsheet stores it: days since 1900.
    | \d*[.,]\d{3,}  # A time as it stores it: a fraction of a day.
    """,
    re.IGNORECASE | re.VERBOSE,
)
_WHOLE = re.compile(r"(\d{1,400})(?:[.,]00?)?(?:\s*(?:bits?|bytes?))?", re.IGNORECASE | re.ASCII)
_BARE_HEX = re.compile(r"[0-9a-f]+", re.IGNORECASE)
_MARKED_HEX = re.compile(r"(?:0x|[$#]|h')([0-9a-f]+)|([0-9a-f]+)h", re.IGNORECASE)
_MARKED_BINARY = re.compile(r"([01]+)b")


def says_nothing(text: str) -> bool:
    return bool(_NOTHING.fullmatch(text))


def is_no_place(text: str) -> bool:
    """Whether it is negative or a fraction, as no address or size is."""
    return bool(re.fullmatch(r"[-\u2212].+|\d*[.,]\d*[1-9]\d*", text))


def is_reserved(name: str) -> bool:
    return bool(_RESERVED.fullmatch(name))


def bits_in(ranges: Ranges) -> int:
    return sum(high - low + 1 for low, high in ranges)


def word_end(text: str) -> int | None:
    """64 for `DW1[15:0]`, and None if it names no word. In a table, `B3` alone is bit 3."""
    if not counts_in_units(text) or _RANGE.fullmatch(text):
        return None
    word = parse_bits_in_unit(text.partition("[")[0])
    return word[1] + 1 if isinstance(word, tuple) else None


def bit_ranges(text: str) -> Ranges:
    """As in `7:4`, `[7-4]`, `15:12, 3:0` or `DW3[15:10]`."""
    if word_end(text) and (bits := parse_bits_in_unit(text)) is not None:
        return [(bits, bits) if isinstance(bits, int) else bits]
    text = text.removeprefix("'").removeprefix("=").strip('"')  # How people keep it text.
    if time := _TIME.fullmatch(text):  # A spreadsheet made 15:8 into 15:08:00 or 3:08 PM.
        hours = int(time[1])
        if time[3]:
            hours = hours % 12 + (12 if time[3].lower() == "p" else 0)
        text = f"{hours}:{time[2]}"
    if _DATE.fullmatch(text):
        raise ValueError(
            f"{shown(text)} looks like a range of bits that a spreadsheet made into a date or a "
            "time; format the column as text and type it again, as in [7:4]"
        )
    ranges = []
    for piece in re.split("[,;]", text):
        if not (match := _RANGE.fullmatch(piece.strip())):
            raise ValueError(f"{shown(text)} is not a bit position; write one such as 12 or 15:8")
        low, high = sorted((int(match[1]), int(match[2] or match[1])))
        ranges.append((low, high))
    return ranges


def count(text: str) -> int:
    """A bit's number or a size, which is decimal whatever zeros lead it."""
    match = _WHOLE.fullmatch(text.removeprefix("'"))
    number = int(match[1]) if match else parse_integer(text)
    if number < 0:
        raise ValueError(f"must be 0 or more, not {shown(number)}")
    return number


def is_bare_hex(text: str) -> bool:
    """Whether it can only be hex, as `0C` can. It shows that `10` in its column is sixteen."""
    is_marked = _MARKED_BINARY.fullmatch(text) or re.fullmatch("0b[01]+", text)
    return bool(_BARE_HEX.fullmatch(text) and not text.isdecimal() and not is_marked)


def number(text: str, *, is_hex: bool) -> int:
    """An address or a reset: `0x1F`, `1Fh`, `8'h1F`, `101b`, `0x4000 0000` or `31`."""
    text = text.removeprefix("'") if not re.match("'[hdob]", text) else text
    digits = re.sub(r"[\s_]", "", text).removeprefix("+")
    if marked := _MARKED_HEX.fullmatch(digits):
        return int(marked[1] or marked[2], 16)
    if is_hex and _BARE_HEX.fullmatch(digits):
        return int(digits, 16)
    if binary := _MARKED_BINARY.fullmatch(digits):
        return int(binary[1], 2)
    if re.fullmatch(r"0+\d", digits):  # The same in any base.
        return int(digits[-1])
    return parse_integer(re.sub(r"[.,]00?$", "", digits.replace("\u2212", "-")))
