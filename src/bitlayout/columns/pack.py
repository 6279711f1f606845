"""Columns to records."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from bitlayout.columns.allocation import aligned_bytes
from bitlayout.columns.checker import Checker
from bitlayout.columns.column import Columns
from bitlayout.columns.given.feeds import GivenColumn
from bitlayout.columns.given.records import gaps_in, record_values
from bitlayout.columns.given.scalars import ScalarColumn, is_scalar
from bitlayout.columns.given.tables import given_columns
from bitlayout.columns.lowering import NoFastForm
from bitlayout.columns.lowering.packing import Source, packing
from bitlayout.columns.program_runner import ProgramRunner
from bitlayout.columns.record_buffer import Array, RecordBuffer
from bitlayout.engines.buffers import byte_view
from bitlayout.engines.gaps import GapCheck
from bitlayout.engines.given import no_such_field
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import DecodeError, EncodeError
from bitlayout.wording import counted, shown

_PROGRAMS_KEPT = 32
_ROWS_LISTED_AT_ONCE = 1024


class Packer:
    """Keeps a program for each way in which columns have been given."""

    def __init__(self, engine: PythonEngine, columns: Columns, checker: Checker) -> None:
        self._engine, self._columns, self._checker = engine, columns.by_name, checker
        self._fast_names = {name for name, column in self._columns.items() if column.form}
        self._runner = lru_cache(_PROGRAMS_KEPT)(self._new_runner)
        self._gap_check = GapCheck(engine)

    def pack(self, table: Any, base: Any, out: Any, threads: int | None) -> memoryview:
        plan, size = self._engine.plan, self._engine.size
        given, scalars = given_columns(table, self._is_scalar)
        for name in (*given, *scalars):
            if name not in self._columns and name not in plan.fields:
                raise EncodeError(no_such_field(plan, name, self._columns), str(name))
            if name in given and name in self._columns and self._columns[name].conversion.labels:
                given[name] = given[name].of_an_enum()
        buffers = {
            name: named_view(name, buffer)
            for name, buffer in (("base", base), ("out", out))
            if buffer is not None
        }
        if not given and not buffers:
            message = "needs at least one column that is a list or an array, or else base or out"
            raise EncodeError(
                f"{message}, to know how many records to make", next(iter(scalars), None)
            )
        length, bases = _length(given, buffers, size), buffers.get("base")
        for name, value in scalars.items():
            given[name] = ScalarColumn(value, self._columns.get(name), length)
        rows = RecordBuffer(aligned_bytes(size * length).data, size, length, size)
        if length and (suspects := self._pack_at_once(rows, given, bases, threads)) is not None:
            self._pack_singly(rows, np.flatnonzero(suspects), given, bases)
        if out is None:
            return rows.data
        # Only now, so that a refused row leaves it as it was, and it may be the base or a column.
        buffers["out"][:] = rows.data
        return buffers["out"]

    def at_once(
        self, given: Mapping[str, GivenColumn], length: int, threads: int | None
    ) -> tuple[memoryview, Array | None]:
        """What a program makes of one or more rows, and which of those it has not done, if any."""
        size = self._engine.size
        rows = RecordBuffer(aligned_bytes(size * length).data, size, length, size)
        return rows.data, self._pack_at_once(rows, given, None, threads)

    def _is_scalar(self, name: Any, value: Any) -> bool:
        return is_scalar(value, self._columns.get(name))

    def _new_runner(self, sources: tuple[Source, ...], has_base: bool) -> ProgramRunner | None:
        engine = self._engine
        rules = engine.rules if self._checker.is_fast else ()
        try:
            listing = packing(engine.plan, engine.check, rules, sources, has_base)
            return ProgramRunner(listing, engine)
        except NoFastForm:
            return None

    def _pack_at_once(
        self,
        rows: RecordBuffer,
        given: Mapping[str, GivenColumn],
        bases: memoryview | None,
        threads: int | None,
    ) -> Array | None:
        """Marks the rows that are left to the one-record engine, if there are any."""
        length = rows.length
        if not given.keys() <= self._fast_names:
            return np.ones(length, bool)
        sources, suspects, any_suspect = [], np.zeros(length, bool), False
        buffers: list[Any] = [] if bases is None else [bases]
        for name, given_column in given.items():
            column = self._columns[name]
            feed = given_column.feed(column)
            sources.append(feed.source(column, length))
            buffers += feed.buffers()
            if feed.doubtful is not None:
                suspects |= feed.doubtful.reshape(length, -1).any(axis=1)
                any_suspect = True
        runner = self._runner(tuple(sources), bases is not None)
        if runner is None:
            return np.ones(length, bool)
        any_suspect |= runner.run(rows, buffers, suspects, threads)
        if not self._checker.is_fast:
            any_suspect |= self._checker.mark_doubtful(rows, suspects, threads)
        return suspects if any_suspect else None

    def _pack_singly(
        self,
        rows: RecordBuffer,
        numbers: Array,
        given: Mapping[str, GivenColumn],
        bases: memoryview | None,
    ) -> None:
        engine, size = self._engine, rows.size
        for start in range(0, len(numbers), _ROWS_LISTED_AT_ONCE):
            batch = numbers[start : start + _ROWS_LISTED_AT_ONCE]
            cells = {name: column.values_at(batch) for name, column in given.items()}
            for index, row in enumerate(batch.tolist()):
                span = slice(row * size, (row + 1) * size)
                base = None if bases is None else bases[span].tobytes()
                record = None if base is None else engine.record(base)
                try:
                    found = {name: values[index] for name, values in cells.items()}
                    values = record_values(engine, self._columns, found, base)
                    rows.data[span] = data = engine.runner.pack(record, **values)
                    if base is None:
                        gaps = gaps_in(engine.plan, self._columns, found)
                        self._gap_check.require_filled(gaps, values, data)
                except EncodeError as error:
                    error.row = row
                    raise


def named_view(name: str, buffer: object) -> memoryview:
    try:
        return byte_view(buffer, writing=name == "out")
    except (DecodeError, EncodeError) as error:
        raise EncodeError(f"{name}: {error}") from None


def common_length(given: Mapping[Any, GivenColumn]) -> int:
    lengths = {name: len(column) for name, column in given.items()}
    first, length = next(iter(lengths.items()))
    for name, other in lengths.items():
        if other != length:
            message = (
                f"columns differ in length: {shown(name)} has {other}, {shown(first)} {length}"
            )
            raise EncodeError(message, name)
    return length


def _length(given: Mapping[Any, GivenColumn], buffers: Mapping[str, memoryview], size: int) -> int:
    length = common_length(given) if given else len(next(iter(buffers.values()))) // size
    for name, view in buffers.items():
        if len(view) != length * size:
            wanted = f"{counted(length, 'record')} ({length * size} bytes)"
            raise EncodeError(f"{name} must hold {wanted}, but has {counted(len(view), 'byte')}")
    return length
