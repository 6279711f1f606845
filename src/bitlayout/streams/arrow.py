"""A batch of frames as pieces of Arrow tables."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bitlayout.captures.byte_runs import end_to_end, gathered, joined_runs, place
from bitlayout.captures.tables import Extra, Piece, reject_table
from bitlayout.columns.column import Columns
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.sequences.frames import BODY, ITEMS, REST
from bitlayout.compiler.streams_plan import OFFSET, SIZE, Layout, field_names, size_of
from bitlayout.numeric import round_up_div
from bitlayout.streams.binding import Packet, StreamBinding
from bitlayout.streams.framer import FRAME_NUMBERS
from bitlayout.streams.scanning import Batch

Numbers = NDArray[np.int64]
# A field of a table's schema, and its values.
NamedArray = tuple[Any, Any]

_KIND, _START, _SIZE, _ITEM_COUNT, _HEADER_SIZE, _FOOTER_SIZE = range(FRAME_NUMBERS)
_MOST_DECODED_BYTES = 24 << 20
# What a byte of a sequential part is taken to become.
_USUAL_GROWTH = 8


class _Frames:
    """Where some frames of `data` have their parts. Most tables need only a few of these."""

    def __init__(self, data: bytes, rows: NDArray[Any], starts: Numbers) -> None:
        self.data, self.rows, self.starts = data, rows, starts

    def sliced(self, own: slice) -> "_Frames":
        return _Frames(self.data, self.rows[own], self.starts[own])

    @cached_property
    def body_starts(self) -> Numbers:
        return self.starts + self._column(_HEADER_SIZE)

    @cached_property
    def footer_starts(self) -> Numbers:
        return self.ends - self._column(_FOOTER_SIZE)

    @cached_property
    def ends(self) -> Numbers:
        return self.starts + self._column(_SIZE)

    def _column(self, index: int) -> NDArray[np.intc]:
        return self.rows[:, index]


class TableMaker:
    def __init__(self, stream: StreamBinding, labels: bool, threads: int | None) -> None:
        self._stream, self._labels, self._threads = stream, labels, threads
        self._rooms: dict[Plan, int] = {}

    def empty(self, name: str | None) -> Any:
        """A packet's table with no rows."""
        none = np.zeros(0, np.int64)
        frames = _Frames(b"", np.zeros((0, FRAME_NUMBERS), np.intc), none)
        return self._table(self._stream.by_name[name], frames, self._shared(frames, none, none))

    def pieces(self, batch: Batch, only: str | None = None) -> Iterator[Piece]:
        """Each of a bounded size. With `only`, other packets' frames are left out."""
        rows = np.asarray(batch.frames).reshape(-1, FRAME_NUMBERS)
        if batch.places is not None:
            rows = np.hstack([rows, np.asarray(batch.places).reshape(-1, 2)])
        if only is not None:
            rows = rows[rows[:, _KIND] == self._stream.by_name[only].kind]
        for part, counts in self._in_parts(rows):
            yield from self._by_packet(batch, part, counts)
        yield Extra.REJECTS, reject_table([reject for _, reject in batch.rejects])

    def _in_parts(self, rows: NDArray[Any]) -> list[tuple[NDArray[Any], Numbers]]:
        """Each with its count of each kind. A bit may become a float, and a padded body may be far
        larger than its frame."""
        packets, kinds = self._stream.packets, rows[:, _KIND]
        counts = np.bincount(kinds, minlength=len(packets))
        row_bytes, item_bytes, growth = np.zeros((3, len(packets)), np.int64)
        shared_bytes = self._room(self._stream.plan.header) + self._room(self._stream.plan.footer)
        for kind in np.flatnonzero(counts).tolist():
            row_bytes[kind] = shared_bytes + self._room(packets[kind].plan.body)
            item_bytes[kind] = self._room(packets[kind].plan.item)
            growth[kind] = _USUAL_GROWTH if packets[kind].contents else 0
        if not (item_bytes.any() or growth.any()) and counts @ row_bytes <= _MOST_DECODED_BYTES:
            return [(rows, counts)]
        varying = item_bytes[kinds] * rows[:, _ITEM_COUNT] + growth[kinds] * rows[:, _SIZE]
        ends = np.cumsum(row_bytes[kinds] + varying)
        part_count = round_up_div(int(ends[-1]), _MOST_DECODED_BYTES)
        cuts = np.searchsorted(ends, np.arange(1, part_count) * ends[-1] // part_count)
        parts = np.split(rows, np.unique(cuts))
        return [(part, np.bincount(part[:, _KIND], minlength=len(packets))) for part in parts]

    def _room(self, plan: Layout | None) -> int:
        """The bytes that one fixed record takes as columns, or as a padded copy."""
        if not isinstance(plan, Plan):
            return 0
        if plan not in self._rooms:
            columns = Columns(plan).by_name.values()
            self._rooms[plan] = max(plan.shape.size, sum(c.depth * c.item_bytes for c in columns))
        return self._rooms[plan]

    def _by_packet(self, batch: Batch, rows: NDArray[Any], counts: Numbers) -> Iterator[Piece]:
        if counts.max() < len(rows):
            # NumPy sorts 16-bit numbers in linear time.
            rows = rows.take(np.argsort(rows[:, _KIND].astype(np.uint16), kind="stable"), axis=0)
        frames = _Frames(batch.data, rows, rows[:, _START].astype(np.int64))
        distances, sizes = frames.starts, rows[:, _SIZE]
        if batch.places is not None:
            distances, sizes = rows[:, FRAME_NUMBERS:].T
        offsets = np.add(distances, batch.offset, dtype=np.int64)
        shared, first = self._shared(frames, offsets, sizes.astype(np.int64)), 0
        for packet, count in zip(self._stream.packets, counts.tolist(), strict=True):
            if count or packet.name is None:
                own = slice(first, first + count)
                columns = [(field, values[own]) for field, values in shared]
                table = self._table(packet, frames.sliced(own), columns)
                yield Extra.OTHERS if packet.name is None else packet.name, table
                first += count

    def _shared(self, frames: _Frames, offsets: Numbers, sizes: Numbers) -> list[NamedArray]:
        """The columns that every table has. They are decoded once, for all the packets."""
        plan, columns = self._stream.plan, list[NamedArray]()
        if plan.ends:
            ends = (frames.starts, frames.body_starts), (frames.footer_starts, frames.ends)
            walked = self._decoded(plan.ends, joined_runs(frames.data, *ends))
        for part, layout in (("header", plan.header), ("footer", plan.footer)):
            if isinstance(layout, Plan):
                starts = frames.starts if part == "header" else frames.footer_starts
                own = _named_arrays(self._decoded(layout, frames.data, starts))
            else:
                own = _inside(walked, f"frame.{part}") if layout else []
            columns += [(f.with_name(f"{part}.{f.name}"), values) for f, values in own]
        columns.append((pa.field(OFFSET, pa.int64()), pa.array(offsets)))
        columns.append((pa.field(SIZE, pa.int64()), pa.array(sizes)))
        return columns

    def _decoded(self, layout: Layout, data: Any, starts: Numbers | None = None) -> Any:
        codec = self._stream.unchecked(layout)
        assert codec
        return codec.unpack_arrow(data, offsets=starts, labels=self._labels, threads=self._threads)

    def _table(self, packet: Packet, frames: _Frames, shared: list[NamedArray]) -> Any:
        body, after, metadata = (self._walked if packet.contents else self._fixed)(packet, frames)
        fields, values = zip(*body, *shared, *after, strict=True)
        return pa.Table.from_arrays(list(values), schema=pa.schema(fields, metadata))

    def _walked(self, packet: Packet, frames: _Frames) -> tuple[Any, list[NamedArray], None]:
        """The body's columns, and those of the items and the rest."""
        contents, item = packet.plan.contents, packet.plan.item
        assert contents
        table = self._decoded(contents, gathered(frames.data, frames.starts, frames.footer_starts))
        after = []
        if item:
            lists = table[ITEMS].combine_chunks()
            after.append(
                _items(item, list(lists.type.value_type), lists.values.flatten(), lists.offsets)
            )
        if packet.takes_rest:
            after.append((pa.field(REST, table[REST].type), table[REST]))
        return _inside(table, BODY), after, None

    def _fixed(self, packet: Packet, frames: _Frames) -> tuple[Any, list[NamedArray], Any]:
        """The same, and the body's metadata."""
        data, (body, item) = frames.data, packet.plan.parts.values()
        table, after = pa.table({}), []
        if packet.pads or item or packet.takes_rest:
            items_starts = np.minimum(frames.body_starts + packet.body_size, frames.footer_starts)
            rest_starts = items_starts
        if body and packet.pads:
            table = self._padded(body, data, frames.body_starts, items_starts)
        elif body:
            table = self._decoded(body, data, frames.body_starts)
        if item:
            counts = frames.rows[:, _ITEM_COUNT].astype(np.int64)
            rest_starts = items_starts + counts * packet.item_size
            items = self._decoded(item, end_to_end(gathered(data, items_starts, rest_starts)))
            arrays = [values.combine_chunks() for values in items.columns]
            bounds = pa.array(np.append(0, np.cumsum(counts)), pa.int32())
            after.append(_items(item, list(items.schema), arrays, bounds))
        if packet.takes_rest:
            rests = gathered(data, rest_starts, frames.footer_starts)
            after.append((pa.field(REST, pa.binary()), rests))
        return _named_arrays(table), after, table.schema.metadata

    def _padded(self, plan: Layout, data: bytes, starts: Numbers, stops: Numbers) -> Any:
        size, sizes = size_of(plan), stops - starts
        if not (sizes < size).any():
            return self._decoded(plan, data, starts)
        padded = np.zeros(len(starts) * size, np.uint8)
        place(padded, data, starts, stops, np.arange(len(starts)) * size)
        return self._decoded(plan, padded)


def _named_arrays(table: Any) -> list[NamedArray]:
    return list(zip(table.schema, table.columns, strict=True))


def _inside(table: Any, part: str) -> list[NamedArray]:
    """The columns of one of a frame's parts, by the names that they have in that part."""
    own = (column for column in _named_arrays(table) if column[0].name.startswith(f"{part}."))
    return [(field.with_name(field.name[len(part) + 1 :]), values) for field, values in own]


def _items(item: Layout, fields: list[Any], arrays: list[Any], bounds: Any) -> NamedArray:
    """Lists of structs; or of plain values, if the item has one field."""
    if len(fields) == 1 and [fields[0].name] == list(field_names(item)):
        element, items = fields[0].with_name("item"), arrays[0]
    else:
        items = pa.StructArray.from_arrays(arrays, fields=fields)
        element = pa.field("item", items.type)
    lists = pa.ListArray.from_arrays(bounds, items, type=pa.list_(element))
    return pa.field(ITEMS, lists.type), lists
