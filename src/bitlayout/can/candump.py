"""candump's log format, a block of lines at a time, with no Python for each good line.

One pattern picks the lines that are such frames, whose parts may then be found by position. Any
other line goes to `candump_lines`.
"""

import binascii
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bitlayout.can import candump_lines
from bitlayout.can.frames import (
    ERROR,
    EXTENDED,
    NO_MESSAGE,
    Frames,
    binary_array,
    bytes_and_bounds,
    frame_table,
)
from bitlayout.can.lines import in_columns, outcome_of
from bitlayout.captures.byte_runs import gathered

_BLOCK_BYTES = 1 << 20
# More than a block of frames has. Other lines are slow, so a block of short ones goes in parts.
_MOST_LINES_AT_ONCE = 1 << 16
_ID_DIGITS, _STANDARD_ID_DIGITS = 8, 3
_BLANKS = " \t"

# (1436509052.249713) can0 123#1122 R
_FRAME = (
    r"^[ \t]*\([0-9]{1,20}(?:\.[0-9]{1,20})?\)[ \t]+[!-\"$-(*-~]+[ \t]+[[:xdigit:]]{1,8}#"
    # A remote frame, a CAN FD frame's flags and data, or classic data and perhaps a length code.
    r"(?:[Rr][0-9]?|#[[:xdigit:]](?:[[:xdigit:]]{2})*|(?:[[:xdigit:]]{2})*)(?:_[[:xdigit:]])?"
    r"(?:[ \t]+[RTrt])?[ \t]*\n$"
)

_STAMP = re.compile(rb"\((\d{1,20}\.\d{1,20})\)")
_ZERO_STAMP = re.compile(rb"000\.0+")
# The share of steps that fall. Times from several buses fall too, but seldom.
_FALLING_GAPS = 0.25

_NO_DIGIT = 16
_DIGITS = np.full(256, _NO_DIGIT, np.uint8)
_DIGITS[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


def read(text: Iterable[str]) -> Iterator[Frames]:
    """`text` may be cut into pieces anywhere."""
    blocks = _whole_lines(text)
    first = next(blocks, b"")
    parts = _parts(chain([first], blocks))
    yield from _with_gaps_summed(parts) if _has_gaps_for_times(first) else parts


def _has_gaps_for_times(block: bytes) -> bool:
    """`candump -td` and `-tz` write alike, from 0. Only gaps keep falling, or never change."""
    stamps = (match[1] for match in _STAMP.finditer(block))
    if not _ZERO_STAMP.fullmatch(next(stamps, b"")):
        return False
    times = np.array([float(stamp) for stamp in stamps])
    steps = np.diff(times[times > 0])  # Logs that were joined start from 0 again.
    falls = np.count_nonzero(steps < 0)
    return len(steps) > 0 and bool(falls >= _FALLING_GAPS * len(steps) or not steps.any())


def _with_gaps_summed(parts: Iterable[Frames]) -> Iterator[Frames]:
    """A line that can't be read takes its gap along, so no later frame has a time."""
    nanoseconds, first_lost = 0, None
    for table, unreadable in parts:
        if unreadable and first_lost is None:
            first_lost = min(reject.offset for reject in unreadable)
        gaps = table["time"].to_numpy()
        is_unknown = np.isnan(gaps)
        sums = nanoseconds + np.cumsum(np.rint(np.nan_to_num(gaps) * 1e9))
        nanoseconds = sums[-1] if len(sums) else nanoseconds
        if first_lost is not None:
            is_unknown |= table["number"].to_numpy() > first_lost
        times = pa.array(sums / 1e9, mask=is_unknown)
        yield Frames(table.set_column(table.column_names.index("time"), "time", times), unreadable)


def _parts(blocks: Iterable[bytes]) -> Iterator[Frames]:
    frame_number, line_number = 0, 1
    for block in blocks:
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
        bounds = np.append(0, ends)
        for first in range(0, len(ends), _MOST_LINES_AT_ONCE):
            lines = binary_array(block, bounds[first : first + _MOST_LINES_AT_ONCE + 1])
            frames = _frames(lines, frame_number, line_number)
            yield frames
            frame_number, line_number = frame_number + frames.total, line_number + len(lines)


def _whole_lines(text: Iterable[str]) -> Iterator[bytes]:
    """Blocks of lines that each end in a line feed. A line that is longer than a block is cut."""
    line_ends, waiting = io.IncrementalNewlineDecoder(None, translate=True), bytearray()
    try:
        for piece in text:
            waiting += line_ends.decode(piece).encode()
            if len(waiting) >= _BLOCK_BYTES:
                lines, line_feed, rest = waiting.rpartition(b"\n")
                yield bytes(lines if line_feed else rest) + b"\n"
                waiting = rest if line_feed else bytearray()
    except Exception:
        # The file failed midway. The whole lines that were read of it come before the error.
        if end := waiting.rfind(b"\n") + 1:
            yield bytes(waiting[:end])
        raise
    if waiting:
        yield bytes(waiting).removesuffix(b"\n") + b"\n"


def _frames(lines: Any, first_frame: int, first_line: int) -> Frames:
    is_frame = _matches(lines, _FRAME)
    if is_frame.all():
        return Frames(_parsed(lines, first_frame + np.arange(len(lines))), [])
    rows = np.flatnonzero(~is_frame & ~_matches(lines, r"^\s*$"))
    outcomes = {
        row: outcome
        for row, line in zip(rows.tolist(), lines.take(rows).to_pylist(), strict=True)
        if (outcome := outcome_of(line.decode(), first_line + row, candump_lines.read_line))
    }
    is_counted = is_frame.copy()
    is_counted[list(outcomes)] = True
    numbers = first_frame + np.cumsum(is_counted) - 1
    slow = in_columns({int(numbers[row]): outcome for row, outcome in outcomes.items()})
    table = pa.concat_tables([_parsed(lines.filter(is_frame), numbers[is_frame]), slow.table])
    return Frames(table.sort_by("number") if len(slow.table) else table, slow.unreadable)


def _matches(lines: Any, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(lines, pattern))


def _parsed(lines: Any, numbers: NDArray[Any]) -> Any:
    if not len(lines):
        return frame_table([], [], [], [], [])
    data, bounds = bytes_and_bounds(lines)
    text, starts, ends = np.frombuffer(data, np.uint8), bounds[:-1], bounds[1:]
    opening, closing, hash_sign = (starts + np.asarray(pc.find_substring(lines, c)) for c in "()#")
    ids, digits = _ids_before(text, hash_sign)
    kind = text[hash_sign + 1]
    is_remote, is_fd = (kind == ord("R")) | (kind == ord("r")), kind == ord("#")
    ids[(digits > _STANDARD_ID_DIGITS) & (ids & ERROR == 0)] |= EXTENDED
    ids[is_remote] |= NO_MESSAGE
    payload_starts = np.where(is_remote, ends, hash_sign + np.where(is_fd, len("##0"), len("#")))
    return frame_table(
        numbers,
        _slices(data, opening + 1, closing).cast(pa.float64()),
        ids,
        pc.ascii_trim(_slices(data, closing + 1, hash_sign - digits), _BLANKS),
        _payloads(_slices(data, payload_starts, ends)),
    )


def _ids_before(text: NDArray[np.uint8], ends: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The hex numbers that stop at `ends`, and how many digits each has."""
    ids, digits = np.zeros(len(ends), np.uint32), np.zeros(len(ends), np.uint8)
    goes_on = np.ones(len(ends), bool)
    for place in range(_ID_DIGITS):
        digit = _DIGITS.take(text.take(ends - 1 - place))
        goes_on &= digit != _NO_DIGIT
        if not goes_on.any():
            break
        ids |= (digit * goes_on).astype(np.uint32) << np.uint32(4 * place)
        digits += goes_on
    return ids, digits


def _slices(data: memoryview, starts: NDArray[Any], ends: NDArray[Any]) -> Any:
    return gathered(data, starts, ends).view(pa.string())


def _payloads(tails: Any) -> Any:
    """`tails` hold the hex digits, and then whatever else ends their lines."""
    digits = pc.ascii_rtrim(tails, f"{_BLANKS}RTrt\n")
    data, bounds = bytes_and_bounds(digits.cast(pa.large_string()))
    try:
        return binary_array(binascii.unhexlify(data[: bounds[-1]]), bounds // 2)
    except binascii.Error:  # Only a length code, as in `_9`, can be left; it is rare.
        return _payloads(pc.replace_substring_regex(digits, "_.$", ""))
