"""Bytes to text. A byte-order mark says the encoding, or else the caller may."""

import codecs
import io
import logging
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

from bitlayout.errors import LayoutError
from bitlayout.readers.source import Unreadable, file_error, read_source

_BLOCK_BYTES = 1 << 16
_LONGEST_MARK = 4
_UNMARKED = ["utf-8", "windows-1252"]

# The library logs bytes that fit no encoding. We raise an error for them instead.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


class Undecodable(Unreadable):
    """Bytes that are no text in the encoding that was taken."""


def read_text(path: Path, encoding: str | None = None) -> str:
    """A source file's text, with its line ends as they are; by default UTF-8 or Windows-1252."""
    from bs4 import UnicodeDammit  # Slow to load, and layout files don't need it.

    data = read_source(path)
    allowed = [_known(encoding)] if encoding else _UNMARKED
    found = UnicodeDammit(data, user_encodings=allowed)
    if not found.detector.markup:
        return ""
    if marked := found.detector.sniffed_encoding:
        allowed = [marked]
    # Where none fits, the library goes on to guess, or to replace bytes.
    if found.original_encoding not in allowed or found.contains_replacement_characters:
        advice = "save it as UTF-8, or name its encoding with the option encoding"
        raise file_error(path, f"is not {' or '.join(allowed)}; {advice}")
    return found.unicode_markup or ""


def text_lines(
    stream: IO[bytes],
    encoding: str | None = None,
    errors: str = "strict",
    longest: int = sys.maxsize,
) -> Iterator[str]:
    """Each line with its end.

    Raises `Unreadable` once a line has gone on for more than `longest` characters, and for bytes
    that are no text, unless `errors` says otherwise.
    """
    unfinished: list[str] = []
    length, number = 0, 1
    for piece in text_pieces(stream, encoding, errors, _BLOCK_BYTES):
        # A carriage return at the very end may be half of a line end, so it waits for more.
        if unfinished and unfinished[-1].endswith("\r"):
            length -= len(unfinished[-1])
            piece = unfinished.pop() + piece
        end = max(piece.rfind("\n"), piece.rfind("\r", 0, -1)) + 1
        if end:
            lines = io.StringIO("".join([*unfinished, piece[:end]]), newline="").readlines()
            yield from lines
            unfinished, length, number = [], 0, number + len(lines)
        unfinished.append(piece[end:])
        length += len(piece) - end
        if length > longest:
            raise Unreadable(f"has more than {longest:,} characters, the limit for a line", number)
    yield from io.StringIO("".join(unfinished), newline="")


def text_pieces(
    stream: IO[bytes],
    encoding: str | None = None,
    errors: str = "strict",
    block_bytes: int = _BLOCK_BYTES,
) -> Iterator[str]:
    """The text of one block after another; by default UTF-8."""
    from bs4.dammit import EncodingDetector

    start, marked = EncodingDetector.strip_byte_order_mark(stream.read(_LONGEST_MARK))
    encoding = marked or _known(encoding or "utf-8")
    read = getattr(stream, "read1", stream.read)  # A pipe gives what it has, without waiting.
    blocks = chain([start], iter(lambda: read(block_bytes), b""))
    line = 1
    try:
        for piece in codecs.iterdecode(blocks, encoding, errors):
            yield piece
            line += piece.count("\n")
    except UnicodeDecodeError as error:
        cause = f"it has the byte {error.object[error.start]:#04x}"
        line += error.object.count(b"\n", 0, error.start)
        raise Undecodable(f"is not {encoding} ({cause})", line) from None
    except UnicodeError as error:
        raise Undecodable(f"is not {encoding} ({error})", line) from None


def _known(encoding: str) -> str:
    """Python's own name for it."""
    try:
        "a".encode(encoding)  # Refuses the codecs that are not for text, such as zip.
    except (LookupError, ValueError):
        raise LayoutError(f"unknown encoding {encoding!r}") from None
    return codecs.lookup(encoding).name
