"""TOML."""

import re
import tomllib
from collections import Counter

from bitlayout.readers.source import Lines, Parsed, Unreadable
from bitlayout.schema import limits
from bitlayout.schema.faults import KeyPath
from bitlayout.schema.literals import COMMA_IN_A_NUMBER
from bitlayout.wording import shown

_KEY_PART = re.compile(r"""([\w-]+)|"([^"]*)"|'([^']*)'""")
_HEADER = re.compile(r"\s*(\[\[?)(.+?)\]\]?\s*(#.*)?$")
# tomllib's time and memory grow as the square of a dotted key's length.
_LONG_KEY = re.compile(
    rf"""(?:^|[\[{{,])(?:[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.)"""
    rf"{{{limits.TREE_DEPTH}}}",
    re.MULTILINE,
)


def read(data: bytes) -> Parsed:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Unreadable(f"is not UTF-8, as TOML must be ({error}); save it as UTF-8") from None
    if "\r" in text and "\n" not in text:
        raise Unreadable("has lines that end in CR alone, which TOML forbids; save it with LF", 1)
    if _LONG_KEY.search(text):
        raise Unreadable(limits.TOO_DEEP)
    try:
        return Parsed(tomllib.loads(text) or None, lambda: _key_lines(text))
    except tomllib.TOMLDecodeError as error:
        raise _unreadable(str(error), text) from None
    except ValueError:
        raise Unreadable("holds a number of too many digits; write it in hex") from None
    except RecursionError:
        raise Unreadable(limits.TOO_DEEP) from None


def _unreadable(message: str, text: str) -> Unreadable:
    lines = text.split("\n")
    place = re.search(r"at line (\d+)", message)
    number = int(place[1]) if place else len(lines)
    line = lines[number - 1].strip()
    if re.search("overwrite|twice|Duplicate|redefine", message):
        return Unreadable(
            f"duplicate key in {shown(line)}; rename or remove one of the two", number
        )
    if re.search(r"[=\[,]\s*\d+:\d", line):
        message = 'a range goes in quotes, as in at = "7:4"'
    elif re.search(r"=\s*[+-]?[\d.]+,\d", line):
        message = f"a number {COMMA_IN_A_NUMBER}"
    elif re.search(r"=\s*0\d", line):
        message = "a leading zero is ambiguous; drop it, or write 0x or 0o"
    return Unreadable(f"is not valid TOML: {message}, in {shown(line)}", number)


def _key_lines(text: str) -> Lines:
    """The line of each table and of each key that starts a line; tomllib keeps no positions."""
    lines: Lines = {}
    items: Counter[KeyPath] = Counter()
    table: KeyPath = ()
    for number, line in enumerate(text.split("\n"), 1):
        if header := _HEADER.match(line):
            path = table = _parts(header[2])
            if header[1] == "[[":
                path = table = (*path, items[path])
                items[path[:-1]] += 1
        elif "=" in line and not line.lstrip().startswith("#"):
            path = (*table, *_parts(line.partition("=")[0]))
        else:
            continue
        for length in range(1, min(len(path), limits.TREE_DEPTH) + 1):
            lines.setdefault(path[:length], number)
    return lines


def _parts(key: str) -> KeyPath:
    return tuple("".join(groups) for groups in _KEY_PART.findall(key))
