"""A table to sequential records, back to back."""

from collections.abc import Iterator, Mapping
from enum import Enum
from numbers import Number
from typing import Any

import numpy as np

from bitlayout.columns.given.feeds import GivenColumn
from bitlayout.columns.given.scalars import ScalarColumn, is_scalar
from bitlayout.columns.given.tables import given_columns
from bitlayout.columns.pack import common_length, named_view
from bitlayout.errors import DecodeError, EncodeError
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.tables.branches import table_branches
from bitlayout.sequences.tables.given_rows import RowValues
from bitlayout.sequences.tables.row_packer import RowPacker
from bitlayout.wording import counted, shown, suggestion

_ROWS_LISTED_AT_ONCE = 1024


def _is_one_value(name: Any, value: Any) -> bool:
    return is_scalar(value, None) or isinstance(value, Number | str | bytes | Enum | np.generic)


class TablePacker:
    def __init__(self, engine: SequenceEngine) -> None:
        self._engine = engine
        self._top, self._names = table_branches(engine.top, None)
        self._values, self._row_packer = RowValues(engine), RowPacker(engine)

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
        data = bytearray().join(self._singly(given, range(length), bases))
        if target is None:
            return memoryview(data)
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

    def _singly(
        self, given: Mapping[str, GivenColumn], rows: range, bases: list[Any] | None
    ) -> Iterator[bytes]:
        given = {name: column.of_an_enum() for name, column in given.items()}
        for start in range(rows.start, rows.stop, _ROWS_LISTED_AT_ONCE):
            batch = np.arange(start, min(start + _ROWS_LISTED_AT_ONCE, rows.stop))
            cells = {name: column.values_at(batch) for name, column in given.items()}
            for index, row in enumerate(batch.tolist()):
                try:
                    found = {name: values[index] for name, values in cells.items()}
                    values = self._values.of(self._top, found)
                    yield self._row_packer.pack(values, bases[row] if bases else None)
                except EncodeError as error:
                    error.row = row
                    raise
