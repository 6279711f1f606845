"""Logs that are read a frame at a time, gathered into columns."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from bitlayout.can.frames import EXTENDED, Frames, frame_table
from bitlayout.captures.tables import Reject
from bitlayout.importers.dbc.ids import EXTENDED_ID_MASK
from bitlayout.wording import shown

CLASSIC_BYTES = 8
# What each length code means in CAN FD. A classic frame's code may also pass 8, and then means 8.
FD_BYTES = (*range(9), 12, 16, 20, 24, 32, 48, 64)
_CHUNK = 2048
# Colours, as `candump -c` prints them, and the marks of files that were joined.
_UNSEEN = re.compile(r"\x1b\[[0-9;]*m|\ufeff")


class Frame(NamedTuple):
    time: float | None
    flagged_id: int
    channel: str | None
    payload: bytes = b""


class BadLine(Exception):
    """What is wrong with a line that ought to be a frame, in words that follow "line 7"."""

    def __init__(self, cause: str = "is not a whole frame") -> None:
        super().__init__(cause)


# Gives None for a line that is known to hold no frame, and raises `BadLine` for any other.
LineReader = Callable[[str], Frame | None]


def flagged(frame_id: int, is_extended: bool) -> int:
    if not 0 <= frame_id <= EXTENDED_ID_MASK:
        raise BadLine("has an id past 29 bits")
    return frame_id | EXTENDED if is_extended else frame_id


def cut_short(lacking: int) -> Reject:
    return Reject(0, 0, f"the log is cut short: its header states {lacking} bytes more")


def outcome_of(line: str, line_number: int, read_line: LineReader) -> Frame | Reject | None:
    try:
        return read_line(_UNSEEN.sub("", line).replace("\xa0", " "))
    except BadLine as cause:
        size = len(line.rstrip("\r\n"))
        return Reject(0, size, f"line {line_number} {cause}: {shown(line.strip())}")


def read_lines(lines: Iterable[str], read_line: LineReader) -> Iterator[Frames]:
    outcomes = (outcome_of(line, number, read_line) for number, line in enumerate(lines, 1))
    return in_chunks(filter(None, outcomes))


def in_chunks(outcomes: Iterable[Frame | Reject]) -> Iterator[Frames]:
    """If the file fails midway, what was read of it comes before the error."""
    chunk: dict[int, Frame | Reject] = {}
    try:
        for number, outcome in enumerate(outcomes):
            chunk[number] = outcome
            if len(chunk) == _CHUNK:
                yield in_columns(chunk)
                chunk = {}
    except Exception:
        yield in_columns(chunk)
        raise
    yield in_columns(chunk)


def in_columns(by_number: dict[int, Frame | Reject]) -> Frames:
    good = [(number, *one) for number, one in by_number.items() if isinstance(one, Frame)]
    columns = zip(*good, strict=True) if good else [()] * (1 + len(Frame._fields))
    rejects = [one._replace(offset=n) for n, one in by_number.items() if isinstance(one, Reject)]
    return Frames(frame_table(*map(list, columns)), rejects)
