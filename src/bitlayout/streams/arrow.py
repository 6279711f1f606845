"""A batch of frames as pieces of Arrow tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bitlayout.captures.byte_runs import end_to_end, gathered
from bitlayout.captures.tables import Extra, Piece, reject_table
from bitlayout.columns.column import Columns
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.streams_plan import ITEMS, OFFSET, REST, SIZE, Part, column_name
from bitlayout.numeric import round_up_div
from bitlayout.streams.binding import Packet, StreamBinding
from bitlayout.streams.framer import FRAME_NUMBERS
from bitlayout.streams.scanning import Batch

Numbers = NDArray[np.int64]
# A field of a table's schema, and its values.
NamedArray = tuple[Any, Any]

_KIND, _ITEM_COUNT = 0, 3
_MOST_DECODED_BYTES = 24 << 20


class TableMaker:
    def __init__(self, stream: StreamBinding, labels: bool, threads: int | None) -> None:
        self._stream, self._labels, self._threads = stream, labels, threads
        self._rooms: dict[Plan, int] = {}

    def empty(self, name: str) -> Any:
        """A packet's table with no rows."""
        packet, none = self._stream.by_name[name], np.zeros(0, np.int64)
        return self._table(packet, b"", self._shared(b"", none, none, none, none), none, none, none)

    def pieces(self, batch: Batch, only: str | None = None) -> Iterator[Piece]:
        """Each of a bounded size. With `only`, other packets' frames are left out."""
        frames = np.asarray(batch.frames).reshape(-1, FRAME_NUMBERS)
        if batch.places is not None:
            frames = np.hstack([frames, np.asarray(batch.places).reshape(-1, 2)])
        if only is not None:
            frames = frames[frames[:, _KIND] == self._stream.by_name[only].kind]
        for part in self._in_parts(frames):
            yield from self._by_packet(batch, part)
        yield Extra.REJECTS, reject_table([reject for _, reject in batch.rejects])

    def _in_parts(self, frames: NDArray[Any]) -> list[NDArray[Any]]:
        """A bit may become a float, and a padded body may be far larger than its frame."""
        packets, kinds = self._stream.packets, frames[:, _KIND]
        counts = np.bincount(kinds, minlength=len(packets))
        row_bytes, item_bytes = np.zeros((2, len(packets)), np.int64)
        shared_bytes = self._room(self._stream.plan.header) + self._room(self._stream.plan.footer)
        for kind in np.flatnonzero(counts).tolist():
            row_bytes[kind] = shared_bytes + self._room(packets[kind].plan.body)
            item_bytes[kind] = self._room(packets[kind].plan.item)
        if not item_bytes.any() and counts @ row_bytes <= _MOST_DECODED_BYTES:
            return [frames]
        ends = np.cumsum(row_bytes[kinds] + item_bytes[kinds] * frames[:, _ITEM_COUNT])
        part_count = round_up_div(int(ends[-1]), _MOST_DECODED_BYTES)
        cuts = np.searchsorted(ends, np.arange(1, part_count) * ends[-1] // part_count)
        return np.split(frames, np.unique(cuts))

    def _room(self, plan: Plan | None) -> int:
        """The bytes that one record takes as columns, or as a padded copy."""
        if plan is None:
            return 0
        if plan not in self._rooms:
            columns = Columns(plan).by_name.values()
            self._rooms[plan] = max(plan.shape.size, sum(c.depth * c.item_bytes for c in columns))
        return self._rooms[plan]

    def _by_packet(self, batch: Batch, frames: NDArray[Any]) -> Iterator[Piece]:
        packets = self._stream.packets
        # NumPy sorts 16-bit numbers in linear time.
        kinds = frames[:, _KIND].astype(np.uint16)
        counts = np.bincount(kinds, minlength=len(packets))
        if counts.max() < len(frames):
            frames = frames.take(np.argsort(kinds, kind="stable"), axis=0)
        starts, sizes, item_counts, *places = frames[:, 1:].T.astype(np.int64, order="C")
        distances, wire_sizes = places or (starts, sizes)
        shared = self._shared(batch.data, starts, sizes, batch.offset + distances, wire_sizes)
        first = 0
        for packet, count in zip(packets, counts.tolist(), strict=True):
            if count or packet.name is None:
                own = slice(first, first + count)
                columns = [(field, values[own]) for field, values in shared]
                table = self._table(
                    packet, batch.data, columns, starts[own], sizes[own], item_counts[own]
                )
                yield Extra.OTHERS if packet.name is None else packet.name, table
                first += count

    def _shared(
        self, data: bytes, starts: Numbers, sizes: Numbers, offsets: Numbers, wire_sizes: Numbers
    ) -> list[NamedArray]:
        """The columns that every table has. They are decoded once, for all the packets."""
        plan = self._stream.plan
        columns = self._columns("header", plan.header, data, starts)
        if plan.footer:
            footers = starts + sizes - plan.footer.shape.size
            columns += self._columns("footer", plan.footer, data, footers)
        columns.append((pa.field(OFFSET, pa.int64()), pa.array(offsets)))
        columns.append((pa.field(SIZE, pa.int64()), pa.array(wire_sizes)))
        return columns

    def _columns(
        self, part: Part, plan: Plan | None, data: Any, starts: Numbers
    ) -> list[NamedArray]:
        if plan is None:
            return []
        table = self._decoded(plan, data, starts)
        return [
            (field.with_name(column_name(part, field.name)), values)
            for field, values in zip(table.schema, table.columns, strict=True)
        ]

    def _decoded(self, plan: Plan, data: Any, starts: Numbers | None = None) -> Any:
        codec = self._stream.unchecked(plan)
        return codec.unpack_arrow(data, offsets=starts, labels=self._labels, threads=self._threads)

    def _table(
        self,
        packet: Packet,
        data: bytes,
        shared: list[NamedArray],
        starts: Numbers,
        sizes: Numbers,
        item_counts: Numbers,
    ) -> Any:
        body_starts = starts + self._stream.header_size
        footer_starts = starts + sizes - self._stream.footer_size
        items_starts = np.minimum(body_starts + packet.body_size, footer_starts)
        rest_starts = items_starts + item_counts * packet.item_size
        columns, metadata = [], None
        if packet.plan.body:
            body = self._bodies(packet.plan.body, data, body_starts, items_starts)
            columns, metadata = (
                list(zip(body.schema, body.columns, strict=True)),
                body.schema.metadata,
            )
        columns += shared
        if packet.plan.item:
            runs = gathered(data, items_starts, rest_starts)
            columns.append(self._items(packet.plan.item, end_to_end(runs), item_counts))
        if packet.takes_rest:
            columns.append(
                (pa.field(REST, pa.binary()), gathered(data, rest_starts, footer_starts))
            )
        fields, values = zip(*columns, strict=True)
        return pa.Table.from_arrays(list(values), schema=pa.schema(fields, metadata))

    def _bodies(self, plan: Plan, data: bytes, starts: Numbers, stops: Numbers) -> Any:
        sizes = stops - starts
        if not (sizes < plan.shape.size).any():
            return self._decoded(plan, data, starts)
        padded = np.zeros((len(starts), plan.shape.size), np.uint8)
        padded[np.arange(plan.shape.size) < sizes[:, None]] = end_to_end(
            gathered(data, starts, stops)
        )
        return self._decoded(plan, padded)

    def _items(self, plan: Plan, data: Any, counts: Numbers) -> NamedArray:
        table = self._decoded(plan, data)
        arrays = [values.combine_chunks() for values in table.columns]
        if table.column_names == list(plan.fields) and len(plan.fields) == 1:
            element, items = table.schema[0].with_name("item"), arrays[0]
        else:
            items = pa.StructArray.from_arrays(arrays, fields=list(table.schema))
            element = pa.field("item", items.type)
        bounds = pa.array(np.append(0, np.cumsum(counts)), pa.int32())
        lists = pa.ListArray.from_arrays(bounds, items, type=pa.list_(element))
        return pa.field(ITEMS, lists.type), lists
