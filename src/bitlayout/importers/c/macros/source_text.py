"""What only the headers' own text shows: comments, and how enum constants are written."""

import re
from collections.abc import Iterable
from pathlib import Path

from bitlayout.importers.c.compiler import Definition
from bitlayout.importers.imported import tidy
from bitlayout.readers.source import read_source

_COMMENTED = re.compile(
    r"^[ \t]*(?:#[ \t]*define[ \t]+(\w+)|(\w+)[ \t]*=)[^\n]*?"
    r"(?:/\*[*!<]*([^\n]*?)\*/|//[/!<]*([^\n]*))",
    re.MULTILINE,
)
_NOT_CODE = re.compile(r"/\*.*?\*/|//[^\n]*|^[ \t]*#(?:\\\r?\n|[^\n])*", re.DOTALL | re.MULTILINE)
_ENUM = re.compile(r"\benum\b[^{};=()]{0,200}\{([^{}]*)\}")
# A name of one word belongs to no register.
_CONSTANT = re.compile(r"\s*([^\W_]\w*_\w+)\s*(?:=(.*))?", re.DOTALL)


def _text(file: str) -> str:
    """A #line directive can name any file."""
    return read_source(Path(file)).decode(errors="replace") if Path(file).is_file() else ""


def comments(files: Iterable[str]) -> dict[str, str | None]:
    """The comment on each macro's or constant's own line."""
    return {
        macro or constant: tidy(block, line)
        for file in files
        for macro, constant, block, line in _COMMENTED.findall(_text(file))
    }


def enum_constants(files: Iterable[str]) -> list[Definition]:
    """Each with its initializer as its body. The compiler will refuse those that it never saw."""
    found = []
    for file in files:
        for body in _ENUM.findall(_NOT_CODE.sub(" ", _text(file))):
            for match in filter(None, map(_CONSTANT.fullmatch, _items(body))):
                initializer = " ".join((match[2] or match[1]).split())
                found.append(Definition(match[1], initializer, False, file, is_constant=True))
    return found


def _items(body: str) -> list[str]:
    items, depth = [""], 0
    for piece in re.split(r"([(),])", body):
        depth += (piece == "(") - (piece == ")")
        if piece == "," and depth == 0:
            items.append("")
        else:
            items[-1] += piece
    return items
