"""Sorts frames by message, and decodes each message's frames in one bulk call."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bitlayout.can.frames import ERROR, EXTENDED, Frames, bytes_and_bounds, concatenated
from bitlayout.can.matching import Matcher, flagged_id_of
from bitlayout.can.short_frames import needed_bytes, padded
from bitlayout.captures.tables import Extra, Piece, Reject, reject_table, skips
from bitlayout.codec.catalog import Catalog
from bitlayout.errors import DecodeError, LayoutError, Problem, SchemaError
from bitlayout.importers.dbc.ids import EXTENDED_ID_MASK, STANDARD_ID_MASK
from bitlayout.wording import counted, shown

_FRAME_FIELDS = [
    pa.field("frame.time", pa.float64(), metadata={"unit": "s"}),
    pa.field("frame.id", pa.uint32()),
    pa.field("frame.channel", pa.string()),
]
_OTHERS = pa.schema([*_FRAME_FIELDS, pa.field("frame.rest", pa.binary())])


class Matched(NamedTuple):
    """Frames, and each one's index in the map."""

    frames: Frames
    entries: NDArray[Any]


class Dispatcher:
    def __init__(self, catalog: Catalog, errors: str, labels: bool, where: str = "") -> None:
        if not isinstance(catalog, Catalog):
            raise LayoutError(f"give a catalog, as `load` returns it, not {shown(catalog)}")
        self.raises = not skips(errors)
        schema = catalog.schema
        if not schema.map:
            raise LayoutError("the catalog has no map, so no frame id can be matched to a layout")
        self._catalog, self._labels, self._where = catalog, labels, where
        self.names = [entry.name for entry in schema.map]
        self.ids = {entry.name: flagged_id_of(entry) for entry in schema.map}
        self._matcher = Matcher(schema)
        self._widths = np.array([*(len(schema.layouts[e.layout].fields) for e in schema.map), 0])
        for layout in dict.fromkeys(entry.layout for entry in schema.map):
            if any(name.startswith("frame") for name in schema.layouts[layout].fields):
                _refuse_taken_names(layout, catalog[layout].unpack_arrow(b"").column_names)

    def matched(self, frames: Frames) -> Matched:
        return Matched(frames, self._matcher.entries_of(frames.table["flagged_id"]))

    def cells(self, matched: Matched) -> int:
        """About how many values the frames decode to."""
        return int(self._widths[matched.entries].sum())

    def pieces(self, batch: Sequence[Matched]) -> Iterator[Piece]:
        """An error comes last, since any message may have the earliest bad frame."""
        frames = concatenated([matched.frames for matched in batch])
        entries = np.concatenate([np.empty(0, np.uint8), *(matched.entries for matched in batch)])
        other, impossible = self._matcher.no_match, self._matcher.no_match + 1
        flagged_ids = np.asarray(frames.table["flagged_id"])
        is_standard = flagged_ids & (EXTENDED | ERROR) == 0
        entries[is_standard & (flagged_ids & EXTENDED_ID_MASK > STANDARD_ID_MASK)] = impossible
        ordered = _Ordered(frames.table.take(np.argsort(entries, kind="stable")))
        counts = np.bincount(entries, minlength=impossible + 1)
        ends = np.cumsum(counts)

        def rows_of(entry: int) -> NDArray[Any]:
            return np.arange(ends[entry] - counts[entry], ends[entry])

        rejects = list(frames.unreadable)
        for entry in np.flatnonzero(counts[:other]).tolist():
            table = self._decoded(self.names[entry], ordered, rows_of(entry), rejects)
            if table is not None:
                yield self.names[entry], table
        for row in rows_of(impossible):
            reason = f"the id {ordered.id_of(row):#x} is past 11 bits, but not marked as extended"
            rejects.append(ordered.reject(row, reason))
        rejects.sort()
        if rejects and self.raises:
            error = DecodeError(f"{self._where}frame {rejects[0].offset}: {rejects[0].reason}")
            error.offset = rejects[0].offset
            raise error
        yield Extra.OTHERS, ordered.others(rows_of(other))
        yield Extra.REJECTS, reject_table(rejects)

    def _decoded(
        self, name: str, ordered: "_Ordered", rows: NDArray[Any], rejects: list[Reject]
    ) -> Any:
        """The table of the good rows, if there are any. The bad ones join `rejects`."""
        codec = self._catalog[name]
        data: Any = ordered.data
        starts, sizes = ordered.starts[rows], ordered.sizes[rows]
        if (sizes < codec.size).any():
            data = padded(data, starts, sizes, codec.size)
            needed = needed_bytes(codec.plan, data)
            for at in self._reported(np.flatnonzero(sizes < needed)):
                reason = f"{name}: has {counted(int(sizes[at]), 'byte')} of its {needed[at]}"
                rejects.append(ordered.reject(rows[at], reason))
            kept = np.flatnonzero(sizes >= needed)
            data, rows, starts = data.ravel(), rows[kept], kept * codec.size

        def table(rows: NDArray[Any], starts: NDArray[Any]) -> Any:
            if not len(rows):
                return None
            body = codec.unpack_arrow(data, offsets=starts, labels=self._labels)
            for field, column in zip(_FRAME_FIELDS, ordered.frame_columns(rows), strict=True):
                body = body.append_column(field, column)
            return body

        try:
            return table(rows, starts)
        except DecodeError:
            is_valid = codec.valid_rows(data, offsets=starts)
        for at in self._reported(np.flatnonzero(~is_valid)):
            try:
                codec.unpack_from(data, int(starts[at]))
            except DecodeError as error:
                rejects.append(ordered.reject(rows[at], f"{name}: {error}"))
        return table(rows[is_valid], starts[is_valid])

    def _reported(self, bad_rows: NDArray[Any]) -> list[int]:
        """Only the first can be the one that is raised."""
        return list(map(int, bad_rows[:1] if self.raises else bad_rows))


class _Ordered:
    """A batch of frames, with each message's together."""

    def __init__(self, table: Any) -> None:
        self._payloads = table["payload"].combine_chunks()
        self.data, bounds = bytes_and_bounds(self._payloads)
        self.starts, self.sizes = bounds[:-1], np.diff(bounds)
        self._numbers = np.asarray(table["number"])
        # An error frame keeps its flag, so that it does not pass for a message.
        self._ids = np.asarray(table["flagged_id"]) & np.uint32(EXTENDED_ID_MASK | ERROR)
        self._columns = [
            table["time"].combine_chunks(),
            pa.array(self._ids),
            table["channel"].combine_chunks(),
        ]

    def id_of(self, row: int) -> int:
        return int(self._ids[row])

    def reject(self, row: int, reason: str) -> Reject:
        return Reject(int(self._numbers[row]), int(self.sizes[row]), reason)

    def frame_columns(self, rows: NDArray[Any]) -> list[Any]:
        if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
            return [column.slice(rows[0], len(rows)) for column in self._columns]
        return [column.take(rows) for column in self._columns]

    def others(self, rows: NDArray[Any]) -> Any:
        rest = self._payloads.take(rows).cast(pa.binary())
        return pa.table([*self.frame_columns(rows), rest], schema=_OTHERS)


def _refuse_taken_names(layout: str, columns: list[str]) -> None:
    message = "this name is kept for a column about the frame; rename the field"
    taken = [field.name for field in _FRAME_FIELDS if field.name in columns]
    if taken:
        raise SchemaError(Problem(f"{layout}.{name}", message) for name in taken)
