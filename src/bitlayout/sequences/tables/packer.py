"""A table to sequential records, back to back."""

import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import partial
from numbers import Number
from typing import Any

import numpy as np

from bitlayout.columns.given.arrays import ArrayColumn
from bitlayout.columns.given.feeds import GivenColumn
from bitlayout.columns.given.scalars import ScalarColumn, is_scalar
from bitlayout.columns.given.tables import given_columns
from bitlayout.columns.pack import common_length, named_view
from bitlayout.columns.program_runner import in_shares
from bitlayout.columns.record_buffer import Array
from bitlayout.engines.storage import native
from bitlayout.errors import DecodeError, EncodeError
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.tables.buckets import lowered_buckets, native_tree_of, table_buckets
from bitlayout.sequences.tables.cells import Cells, Irregular, ListedCells, NumberCells
from bitlayout.sequences.tables.feeds import Feed, Feeder
from bitlayout.sequences.tables.given_rows import RowValues
from bitlayout.sequences.tables.reader import BYTES_LIKE_A_RECORD
from bitlayout.sequences.tables.room import LEAST_SAMPLES, SAMPLE_ROWS, filled, room_like
from bitlayout.sequences.tables.row_packer import RowPacker
from bitlayout.wording import counted, shown, suggestion

_ROWS_LISTED_AT_ONCE = 1024


def _is_one_value(name: Any, value: Any) -> bool:
    return is_scalar(value, None) or isinstance(value, Number | str | bytes | Enum | np.generic)


def _cells(column: GivenColumn) -> Cells:
    # Without pyarrow loaded, no column is Arrow's.
    arrow = sys.modules.get("bitlayout.columns.given.arrow")
    if arrow and isinstance(column, arrow.ArrowColumn):
        from bitlayout.sequences.tables.arrow_cells import cells_of

        return cells_of(column)
    if (
        isinstance(column, ArrayColumn)
        and column.gaps is None
        and column.values.dtype.kind in "biuf"
    ):
        return NumberCells(column.values)
    return ListedCells(column)


class TablePacker:
    def __init__(self, engine: SequenceEngine) -> None:
        self._engine = engine
        self._top, self._names = table_buckets(engine.top, None)
        self._values, self._row_packer = RowValues(engine), RowPacker(engine)
        self._tree, self._lowered = native_tree_of(engine), lowered_buckets(self._top)
        self._feeder = Feeder(engine)

    def pack(self, table: Any, base: Any, out: Any, threads: int | None) -> memoryview:
        given, scalars = given_columns(table, _is_one_value)
        self._require_known([*given, *scalars])
        target = None if out is None else named_view("out", out)
        bases = None if base is None else self._records(base)
        if not given and bases is None:
            message = "needs at least one column that is a list or an array, or else base"
            raise EncodeError(f"{message}, to know how many records to make")
        length = common_length(given) if given else len(bases or ())
        if bases is not None and len(bases) != length:
            raise EncodeError(f"base must hold {counted(length, 'record')}, but has {len(bases)}")
        given |= {name: ScalarColumn(value, None, length) for name, value in scalars.items()}
        pieces = None if bases else self._at_once(given, length, threads)
        if pieces is None:
            pieces = [bytearray().join(self._singly(given, np.arange(length), bases))]
        data = memoryview(pieces[0] if len(pieces) == 1 else bytearray().join(pieces))
        if target is None:
            return data
        if len(target) != len(data):
            wanted = f"{counted(length, 'record')} ({len(data)} bytes)"
            raise EncodeError(f"out must hold {wanted}, but has {counted(len(target), 'byte')}")
        target[:] = data
        return target

    def _require_known(self, names: list[Any]) -> None:
        for name in names:
            # The children of a struct may come as columns of their own.
            pairs = ((f"{name}.", f"{known}.") for known in self._names)
            if not any(one.startswith(other) or other.startswith(one) for one, other in pairs):
                message = f"{self._engine.plan.name} has no field {shown(name)}"
                raise EncodeError(f"{message}; {suggestion(name, self._names)}", str(name))

    def _records(self, base: Any) -> list[Any]:
        try:
            return list(self._engine.iter_unpack(named_view("base", base)))
        except DecodeError as error:
            raise EncodeError(f"base: {error.args[0]}", error.field, error.row) from None

    def _at_once(
        self, given: Mapping[str, GivenColumn], length: int, threads: int | None
    ) -> list[Any] | None:
        """The bytes, in pieces. None if C can do no row."""
        if self._tree is None or not length:
            return None
        try:
            columns = {name: _cells(column) for name, column in given.items()}
            feeds = self._feeder.feeds(self._top, columns, length, threads)
        except Irregular:
            return None
        work = partial(self._in_c, feeds)
        pieces: list[Any] = []
        for data, skipped in in_shares(work, length, BYTES_LIKE_A_RECORD, threads):
            rows, places = np.frombuffer(skipped, np.int64).reshape(-1, 2).T
            view, start = memoryview(data), 0
            for place, record in zip(places.tolist(), self._singly(given, rows, None), strict=True):
                pieces += view[start:place], record
                start = place
            pieces.append(view[start:])
        return pieces

    def _in_c(self, feeds: tuple[Feed | None, ...], first: int, last: int) -> tuple[Any, Any]:
        pack = partial(native.pack_rows, self._tree, self._lowered, feeds, first)
        room: Any = bytearray()
        if (times := (last - first) / SAMPLE_ROWS) >= LEAST_SAMPLES:
            (room,) = room_like(pack(first + SAMPLE_ROWS, room)[:1], times)
        records, skipped = pack(last, room)
        return filled(records, room), skipped

    def _singly(
        self, given: Mapping[str, GivenColumn], rows: Array, bases: list[Any] | None
    ) -> Iterator[bytes]:
        given = {name: column.of_an_enum() for name, column in given.items()}
        for start in range(0, len(rows), _ROWS_LISTED_AT_ONCE):
            batch = rows[start : start + _ROWS_LISTED_AT_ONCE]
            cells = {name: column.values_at(batch) for name, column in given.items()}
            for index, row in enumerate(batch.tolist()):
                try:
                    found = {name: values[index] for name, values in cells.items()}
                    values = self._values.of(self._top, found)
                    yield self._row_packer.pack(values, bases[row] if bases else None)
                except EncodeError as error:
                    error.row = row
                    raise
