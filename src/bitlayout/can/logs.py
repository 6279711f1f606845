"""A log file as pieces of tables, in bounded memory."""

import gzip
import os
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import pyarrow.compute as pc

from bitlayout.can import blf, candump, csv_log
from bitlayout.can.asc import AscReader
from bitlayout.can.dispatch import Dispatcher, Matched
from bitlayout.can.frames import SCHEMA, Frames
from bitlayout.can.lines import LineReader, read_lines
from bitlayout.can.trc import TrcReader
from bitlayout.captures.sources import opened
from bitlayout.captures.tables import Piece, Reject
from bitlayout.codec.catalog import Catalog
from bitlayout.errors import DecodeError, LayoutError
from bitlayout.extras import require
from bitlayout.readers.source import Unreadable
from bitlayout.readers.text import text_lines, text_pieces
from bitlayout.schema import limits
from bitlayout.wording import listed, shown

_PYTHON_CAN_SUFFIXES = (".mf4", ".db")
_BATCH_FRAMES = 250_000
# A frame's cells may take far more room than its bytes, where a message has hundreds of signals.
_BATCH_CELLS = 8_000_000
_MOST_UNREADABLE = 50_000


def pieces(
    path: str | os.PathLike[str],
    catalog: Catalog,
    *,
    errors: str = "raise",
    labels: bool = False,
    channel: str | int | None = None,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Piece]:
    """`progress` is told how many bytes of the file have been read."""
    if not isinstance(path, (str, os.PathLike)):
        raise LayoutError(f"a CAN log is given by its path, not {shown(path)}")
    dispatcher = Dispatcher(catalog, errors, labels, f"{os.fspath(path)}: ")
    return _pieces(Path(path), dispatcher, None if channel is None else str(channel), progress)


def _pieces(
    path: Path, dispatcher: Dispatcher, channel: str | None, progress: Callable[[int], None] | None
) -> Iterator[Piece]:
    with opened(path) as file:
        parts = _while_plausible(_read(file, path, dispatcher.ids), path)
        if channel is not None:
            parts = _of_channel(parts, channel, path)
        pending: list[Matched] = []
        count, cells = 0, 0
        for part in parts:
            pending.append(dispatcher.matched(part))
            count, cells = count + part.total, cells + dispatcher.cells(pending[-1])
            will_raise = part.unreadable and dispatcher.raises
            if count >= _BATCH_FRAMES or cells >= _BATCH_CELLS or will_raise:
                yield from dispatcher.pieces(pending)
                pending, count, cells = [], 0, 0
            if progress and not file.closed and file.seekable():
                progress(file.tell())
        yield from dispatcher.pieces(pending)


def _read(file: Any, path: Path, ids: Mapping[str, int]) -> Iterator[Frames]:
    name, count = path.name.lower(), 0
    stream = gzip.GzipFile(fileobj=file) if name.endswith(".gz") else file
    suffix = Path(name.removesuffix(".gz")).suffix
    try:
        for frames in _reader(stream, suffix, path, ids):
            count += frames.total
            yield frames
    except Unreadable as error:
        yield _lost_from(count, f"line {error.line} {error.message}")
    except (OSError, EOFError, zlib.error) as error:
        yield _lost_from(count, str(error))


def _lost_from(frame_number: int, cause: str) -> Frames:
    reject = Reject(frame_number, 0, f"the rest of the log can't be read: {cause}")
    return Frames(SCHEMA.empty_table(), [reject])


def _reader(stream: Any, suffix: str, path: Path, ids: Mapping[str, int]) -> Iterator[Frames]:
    """A byte that is no text is replaced, so that it costs only its line."""
    if suffix == ".blf":
        return blf.read(stream, path)
    if suffix in _PYTHON_CAN_SUFFIXES:
        python_can = require("bitlayout.can.python_can", "can", f"reading a {suffix} log")
        return cast(Iterator[Frames], python_can.read(stream, suffix, path))
    by_line: dict[str, LineReader] = {
        ".asc": AscReader(ids),
        ".trc": TrcReader(),
        ".csv": csv_log.read_line,
    }
    if suffix in by_line:
        lines = text_lines(stream, errors="replace", longest=limits.SOURCE_BYTES)
        return read_lines(lines, by_line[suffix])
    return candump.read(text_pieces(stream, errors="replace"))


def _while_plausible(parts: Iterator[Frames], path: Path) -> Iterator[Frames]:
    """A file that is no log would otherwise become as many rejects as it has lines."""
    good, bad = 0, 0
    for part in parts:
        yield part
        good, bad = good + len(part.table), bad + len(part.unreadable)
        if bad > max(good, _MOST_UNREADABLE):
            offset, _, reason = part.unreadable[0]
            error = DecodeError(
                f"{path}: is not a CAN log: more than {_MOST_UNREADABLE:,} lines, and most so "
                f"far, can't be read; {reason}"
            )
            error.offset = offset
            raise error


def _of_channel(parts: Iterator[Frames], channel: str, path: Path) -> Iterator[Frames]:
    seen: set[str | None] = set()
    for table, unreadable in parts:
        if channel not in seen:
            seen.update(pc.unique(table["channel"]).to_pylist())
        yield Frames(table.filter(pc.equal(table["channel"], channel)), unreadable)
    if seen and channel not in seen:
        others = listed(sorted(repr(name) for name in seen if name), "and") or "no channels"
        warnings.warn(f"{path}: no frame is on {channel!r}; the log has {others}", stacklevel=1)
