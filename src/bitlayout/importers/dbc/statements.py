"""Cuts a DBC file into statements.

Each statement is matched where it stands, by the one pattern of its keyword. What does not match is
given up only as far as the next line that starts with a keyword, so a mistake costs nothing else.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# The statements that say nothing about a frame's bits.
_IGNORED = (
    *("VERSION", "BS_", "BU_", "BO_TX_BU_", "EV_", "EV_DATA_", "ENVVAR_DATA_", "SIG_GROUP_"),
    *("BA_REL_", "BA_DEF_REL_", "BA_DEF_DEF_REL_", "BU_SG_REL_", "BU_EV_REL_", "BU_BO_REL_"),
    *("SGTYPE_", "SGTYPE_VAL_", "SIG_TYPE_REF_", "SIGTYPE_VALTYPE_", "BA_SGTYPE_"),
    *("BA_DEF_SGTYPE_", "NS_DESC_", "CAT_", "CAT_DEF_", "FILTER"),
)

# A space stands for white space and `//` comments, and `<part>` for one of `_PARTS`.
_SUBJECT = (
    r"BO_ (?P<id><whole>)\b|SG_ (?P<signal_id><whole>)\b (?P<signal><name>)"
    r"|(?P<other>BU_|EV_) <name>"
)
_SYNTAX = {
    "NS_": r":?(?: <keyword>(?= (?:<keyword>|\Z)))*+<end>",
    "BO_": r"(?P<id><whole>)\b (?P<name><name>) : (?P<bytes><whole>)\b<nodes>",
    "SG_": (
        r"(?P<name><name>) (?P<marker><name>)? : (?P<start><whole>) \| (?P<width><whole>) "
        r"@ (?P<order>[0-6]) (?P<sign>[-+]) \((?P<factors>[^()|:]{0,2000})\) "
        r"\[(?P<bounds>[^][:]{0,2000})\](?: (?P<unit><unit>))?<nodes>"
    ),
    "CM_": rf"(?:{_SUBJECT})? (?P<text><string>|<loose_string>)<end>",
    "VAL_": (
        r"(?:(?P<id><whole>)\b )?(?P<signal><name>)"
        r"(?:(?P<pairs>(?: <pair>)++)|[\t\x20]+(?!\d)(?P<table><name>))?<end>"
    ),
    "VAL_TABLE_": r"(?P<name><name>)(?P<pairs>(?: <pair>)*+)<end>",
    "SIG_VALTYPE_": r"(?P<id><whole>)\b (?P<signal><name>) :? (?P<type>[0-3])<end>",
    "SG_MUL_VAL_": (
        r"(?P<id><whole>)\b (?P<signal><name>) (?P<multiplexer><name>)"
        r"(?P<ranges>(?: ,? <whole> - <whole>)++)<end>"
    ),
    "BA_DEF_": (
        r"(?:(?:BO_|SG_|BU_|EV_) )?(?P<name><string>) (?P<type><name>)"
        r"(?P<choices>(?: ,? (?:<string>|<number>))*+)<end>"
    ),
    "BA_DEF_DEF_": r"(?P<name><string>) (?P<value><string>|<number>)<end>",
    "BA_": rf"(?P<name><string>) (?:{_SUBJECT})? (?P<value><string>|<number>)<end>",
}
# An ignored statement goes on over lines that hold only names, as a list of nodes may.
_IGNORED_SYNTAX = r'(?:[^;"\n]|<string>|\n(?! <keyword>)(?=[\w\t\x20,]*+;?$))*+<end>'

# Editors leave byte order marks, NULs and Ctrl-Z behind, when files are joined or cut.
_BLANK = r"[\ufeff\0\x1a]|[^\S\n]"
_GAP = rf"(?:{_BLANK}|\n|//.*+)*+"
_KEYWORD = rf"(?:{'|'.join([*_SYNTAX, *_IGNORED])})\b"
_HEX = r"0[xX][0-9A-Fa-f]{1,20}"
_MANTISSA = r"[0-9]{1,400}+\.?[0-9]{0,400}|\.[0-9]{1,400}"
_NUMBER = rf"(?>{_HEX}|[-+]?(?:{_MANTISSA})(?:[eE][-+]?[0-9]{{1,4}})?)"
_STRING = r'"(?:\\"|[^"])*+"'
_PARTS = {
    "keyword": _KEYWORD,
    "name": rf"(?!^{_KEYWORD})[\w.-]++",
    "whole": rf"(?>{_HEX}|[0-9]{{1,20}})",
    "number": _NUMBER,
    "string": _STRING,
    # People leave the quotes within a comment unescaped, or end it with a backslash.
    "loose_string": r'".*"',
    "unit": r'"(?:\\"|[^"\n])*+"',
    "pair": rf"{_NUMBER}{_GAP}{_STRING}",
    "nodes": rf"(?:(?:{_BLANK}|,\n?)*+(?!{_KEYWORD})[\w.-]++)*+(?:{_BLANK}|[,;])*+",
    "end": rf"(?:(?P<semicolon>{_GAP};++)|(?:{_BLANK})*+(?=$|//))",
}


def _compiled(syntax: str) -> re.Pattern[str]:
    spelt_out = re.sub(
        r"(?<!\(\?P)<(\w+)>", lambda part: _PARTS[part[1]], syntax.replace(" ", _GAP)
    )
    return re.compile(spelt_out, re.MULTILINE)


_PATTERNS = {
    **dict.fromkeys(_IGNORED, _compiled(_IGNORED_SYNTAX)),
    **{keyword: _compiled(f" {syntax}") for keyword, syntax in _SYNTAX.items()},
}
_NEXT_WORD = re.compile(rf"{_GAP}(\w*)")
_KEYWORD_LINE = re.compile(rf"\n(?:{_BLANK})*+{_KEYWORD}")
_PAIR = re.compile(rf"//.*|({_NUMBER}){_GAP}({_STRING})")
_MOST_COMMAS = 3
_LONE_NUMBER = _compiled(" (<number>) ")
_RANGE = _compiled(r"//.*|(<whole>) - (<whole>)")


class Statement(NamedTuple):
    # Empty where the text starts with no keyword.
    keyword: str
    # The pattern's groups, or None if the syntax is wrong.
    parts: dict[str, str] | None
    text: str
    line: int


def statements(text: str) -> Iterator[Statement]:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    start, end, line = 0, 0, 1
    while (word := _NEXT_WORD.match(text, end)) and word.start(1) < len(text):
        line += text.count("\n", start, word.start(1))
        start = word.start(1)
        keyword = word[1] if word[1] in _PATTERNS else ""
        match = _PATTERNS[keyword].match(text, word.end()) if keyword else None
        if match and not _runs_on(keyword, match):
            parts, end = match.groupdict(), match.end()
        else:
            following = _KEYWORD_LINE.search(text, start)
            parts, end = None, following.start() if following else len(text)
        if keyword not in _IGNORED:
            yield Statement(keyword, parts, text[start:end], line)


def _runs_on(keyword: str, match: re.Match[str]) -> bool:
    """Whether a quote that was never closed has taken in the statements after it."""
    if keyword == "NS_" or match.groupdict().get("semicolon"):
        return False
    return _KEYWORD_LINE.search(match[0]) is not None


def number(text: str) -> int | float:
    if text[:2].lower() == "0x":
        return int(text, 16)
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def _number_in(text: str) -> int | float | None:
    """It may have a decimal comma, and white space and comments around it."""
    match = _LONE_NUMBER.fullmatch(text.replace(",", "."))
    return number(match[1]) if match else None


def factors(text: str) -> tuple[int | float, int | float] | None:
    """A scale and an offset. With decimal commas, they count only if they read in one way."""
    if text.count(",") > _MOST_COMMAS:
        return None
    readings = []
    for comma in re.finditer(",", text):
        scale, offset = _number_in(text[: comma.start()]), _number_in(text[comma.end() :])
        if scale is not None and offset is not None:
            readings.append((scale, offset))
    if len(readings) > 1:  # `0,25,0` is a quarter, and not nothing plus 25.
        readings = [(scale, offset) for scale, offset in readings if scale]
    return readings[0] if len(readings) == 1 else None


def bounds(text: str) -> tuple[int | float, int | float]:
    """Two zeros, which declare no range, if they can't be read."""
    low, high = map(_number_in, text.partition("|")[::2])
    return (0, 0) if low is None or high is None else (low, high)


def whole(text: str) -> int:
    return int(number(text))


def string(text: str) -> str:
    return text[1:-1].replace('\\"', '"')


def pairs(text: str) -> list[tuple[int | float, str]]:
    """The numbers and labels of a value table."""
    return [(number(value), string(label)) for value, label in _PAIR.findall(text) if value]


def ranges(text: str) -> list[tuple[int, int]]:
    return [(whole(low), whole(high)) for low, high in _RANGE.findall(text) if low]


def strings(text: str) -> list[str]:
    return [string(one) for one in re.findall(_STRING, text)]
