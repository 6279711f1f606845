"""MDF files and databases of frames, through python-can."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import can

from bitlayout.can.frames import ERROR, NO_MESSAGE, Frames
from bitlayout.can.lines import BadLine, Frame, cut_short, flagged, in_chunks
from bitlayout.captures.tables import Reject
from bitlayout.errors import DecodeError
from bitlayout.importers.dbc.ids import EXTENDED_ID_MASK


def read(stream: IO[bytes], suffix: str, path: Path) -> Iterator[Frames]:
    if suffix == ".db" and (lacking := _lacking_from_database(stream)) > 0:
        return in_chunks([cut_short(lacking)])
    reader_class, source = {
        ".mf4": (can.MF4Reader, stream),
        ".db": (can.SqliteReader, path),
    }[suffix]
    try:
        reader = reader_class(source)
    except Exception as error:
        raise DecodeError(f"{path}: can't be read as a {suffix} log: {_cause(error)}") from None
    return in_chunks(_until_damage(reader))


def _until_damage(reader: Any) -> Iterator[Frame | Reject]:
    try:
        with reader:
            yield from map(_outcome, reader)
    except Exception as error:  # The readers raise whatever the damage happens to cause.
        yield Reject(0, 0, f"the rest of the log can't be read: {_cause(error)}")


def _lacking_from_database(stream: IO[bytes]) -> int:
    """SQLite would read the missing end of its last page as zeros, and give wrong rows."""
    header = stream.read(32)
    if not header.startswith(b"SQLite format 3"):
        return 0
    page_bytes, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
    return (1 << 16 if page_bytes == 1 else page_bytes) * pages - stream.seek(0, os.SEEK_END)


def _cause(error: Exception) -> str:
    return str(error) or type(error).__name__


def _outcome(message: can.Message) -> Frame | Reject:
    """A damaged database may hold anything in any column."""
    try:
        if message.is_error_frame:
            frame_id = message.arbitration_id & EXTENDED_ID_MASK | ERROR
        else:
            frame_id = flagged(message.arbitration_id, message.is_extended_id)
            frame_id |= NO_MESSAGE if message.is_remote_frame else 0
        channel = None if message.channel is None else str(message.channel)
        return Frame(float(message.timestamp), int(frame_id), channel, bytes(message.data))
    except (BadLine, TypeError, ValueError):
        return Reject(0, len(message.data), "its time or id is damaged")
