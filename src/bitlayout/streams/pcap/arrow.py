"""A capture's packets as pieces of Arrow tables: the declared columns, and those found beside."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from bitlayout.captures.byte_runs import gathered
from bitlayout.captures.tables import Extra, Piece, reject_table
from bitlayout.codec.codec import Codec, EngineName
from bitlayout.codec.record import binding_for
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.rules import Check
from bitlayout.compiler.sequences.frames import REST
from bitlayout.compiler.streams_plan import OFFSET, SIZE
from bitlayout.errors import DecodeError
from bitlayout.importers.sources import compile_source
from bitlayout.streams.arrow import TableMaker
from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.framer import FRAME_NUMBERS
from bitlayout.streams.pcap.layers import (
    ETHERNET,
    IPV4_BYTES,
    IPV6_BYTES,
    PACKETS,
    VLAN_TAG_BYTES,
    Layers,
)
from bitlayout.streams.pcap.records import NO_TIME, UNKNOWN, Mask, Numbers, Records, numbers_at
from bitlayout.streams.pcap.scanning import Packets
from bitlayout.streams.scanning import Batch

Columns = dict[str, Any]

_NONE = np.zeros(0, np.int64)
_NO_PACKETS = Packets(
    _NONE, _NONE, Records(*[_NONE] * len(Records._fields)), Layers(*[_NONE] * len(Layers._fields))
)
# By `labels`, and then by packet.
_DECLARED_SCHEMAS: dict[bool, dict[str | None, Any]] = {}


@cache
def _net() -> Compiled:
    return compile_source("net", {})


@cache
def _codec(layout: str, check: Check, engine: EngineName) -> Codec[Any]:
    """It is kept, since it keeps its bulk programs."""
    plan = _net().plans.get(layout) or _net().sequences[layout]
    return Codec(binding_for(plan).cls, check=check, engine=engine)


@cache
def _no_options(layout: str, labels: bool) -> Any:
    table = _codec(layout, "declared", "auto").unpack_arrow([], fields=["options"], labels=labels)
    return table[0].combine_chunks()


class CaptureTableMaker(TableMaker):
    def __init__(self, stream: StreamBinding, labels: bool, threads: int | None) -> None:
        super().__init__(stream, labels, threads)
        self._declared = _DECLARED_SCHEMAS.setdefault(labels, {})

    def empty(self, name: str | None) -> Any:
        return self._table_of(name, b"", 0, _NO_PACKETS)

    def pieces(self, batch: Batch, only: str | None = None) -> Iterator[Piece]:
        packets: Packets = batch.details
        kinds = packets.layers.kinds[: len(batch.frames) // FRAME_NUMBERS]
        for kind, name in enumerate((*PACKETS, None)):
            rows = np.flatnonzero(kinds == kind) if only in (None, name) else _NONE
            if len(rows) or name is None:
                table = self._table_of(name, batch.data, batch.offset, packets.chosen(rows))
                yield name or Extra.OTHERS, table
        yield Extra.REJECTS, reject_table([reject for _, reject in batch.rejects])

    def _table_of(self, name: str | None, data: bytes, offset: int, packets: Packets) -> Any:
        records = packets.records
        has_no_seconds = records.seconds == UNKNOWN
        columns = {
            "header.seconds": _array(records.seconds, np.uint32, has_no_seconds),
            "header.microseconds": _array(records.microseconds, np.uint32, has_no_seconds),
            "header.captured_length": _array(records.stops - records.starts, np.uint32),
            "header.original_length": _array(records.original_lengths, np.uint32),
            OFFSET: pa.array(offset + packets.starts),
            SIZE: pa.array(packets.sizes),
            REST: gathered(data, packets.layers.rest, records.stops),
            "time": _array(records.times, np.int64, records.times == NO_TIME).view(
                pa.timestamp("ns", "UTC")
            ),
            "interface": _array(records.interfaces, np.uint32),
            "link_type": _array(records.link_types, np.uint16, records.link_types == UNKNOWN),
        }
        if name:
            columns |= self._protocols(name, data, records, packets.layers)
        if name not in self._declared:
            self._declared[name] = super().empty(name).schema
        declared = self._declared[name]
        arrays = [columns.pop(field.name) for field in declared]
        fields = [*declared, *(pa.field(key, values.type) for key, values in columns.items())]
        schema = pa.schema(fields, declared.metadata)
        return pa.Table.from_arrays([*arrays, *columns.values()], schema=schema)

    def _protocols(self, name: str, data: bytes, records: Records, layers: Layers) -> Columns:
        transport, network = name.lower().split("_")
        is_ethernet = records.link_types == ETHERNET
        ethernet = self._header("ethernet", data, records.starts[is_ethernet])
        columns = {key: _spread(values, is_ethernet) for key, values in ethernet.items()}
        columns |= self._header(network, data, layers.network)
        columns |= self._header(transport, data, layers.transport)
        columns["vlans"] = _vlans(data, layers)
        if network == "ipv4":
            places = layers.network, layers.network + IPV4_BYTES, layers.transport, records.stops
            columns["ipv4.options"] = self._options("ipv4_with_options", data, places)
        else:
            extensions = gathered(data, layers.network + IPV6_BYTES, layers.transport)
            columns["ipv6.extensions"] = extensions
        if transport == "tcp":
            places = layers.transport, layers.rest, layers.payload, records.stops
            columns["tcp.options"] = self._options("tcp_with_options", data, places)
        is_whole = layers.payload_stops != UNKNOWN
        payloads = gathered(data, layers.payload[is_whole], layers.payload_stops[is_whole])
        return columns | {"payload": _spread(payloads, is_whole)}

    def _header(self, layout: str, data: bytes, starts: Numbers) -> Columns:
        codec = _codec(layout, "none", self._stream.engine)
        table = codec.unpack_arrow(data, offsets=starts, labels=self._labels, threads=self._threads)
        return {f"{layout}.{name}": table[name] for name in table.column_names}

    def _options(self, layout: str, data: bytes, places: tuple[Numbers, ...]) -> Any:
        """Null if they are malformed or cut short. The `places` are where the headers start, where
        their options start and end, and where the packets stop."""
        starts, firsts, ends, stops = places
        codec, has_some = _codec(layout, "declared", self._stream.engine), ends > firsts

        def lists_in(headers: Any) -> Any:
            keys: dict[str, Any] = {"labels": self._labels, "threads": self._threads}
            return codec.unpack_arrow(headers, fields=["options"], **keys)[0].combine_chunks()

        lists = _no_options(layout, self._labels)
        if len(rows := np.flatnonzero(has_some & (ends <= stops))):
            headers = gathered(data, starts[rows], ends[rows])
            try:
                lists = lists_in(headers)
            except DecodeError:
                is_valid = codec.valid_rows(headers, threads=self._threads)
                rows, lists = rows[is_valid], lists_in(headers.filter(is_valid))
        counts = np.zeros(len(starts), np.int64)
        counts[rows], has_some[rows] = np.diff(lists.offsets), False
        mask = pa.array(has_some) if has_some.any() else None
        return pa.ListArray.from_arrays(_bounds(counts), lists.flatten(), lists.type, mask=mask)


def _array(numbers: Numbers, type: Any, is_null: Mask | None = None) -> Any:
    mask = is_null if is_null is not None and is_null.any() else None
    return pa.array(numbers.astype(type, copy=False), mask=mask)


def _bounds(counts: Numbers) -> Any:
    return pa.array(np.append(0, np.cumsum(counts)).astype(np.int32))


def _spread(values: Any, is_present: Mask) -> Any:
    """`values` in the rows that have one, and nulls in the others."""
    if is_present.all():
        return values
    return values.take(pa.array(np.cumsum(is_present) - 1, mask=~is_present))


def _vlans(data: bytes, layers: Layers) -> Any:
    counts = (layers.network - layers.tags) // VLAN_TAG_BYTES
    firsts = np.repeat(layers.tags - VLAN_TAG_BYTES * (np.cumsum(counts) - counts), counts)
    ids = numbers_at(data, firsts + VLAN_TAG_BYTES * np.arange(len(firsts)), 2) & 0xFFF
    return pa.ListArray.from_arrays(_bounds(counts), _array(ids, np.uint16))
