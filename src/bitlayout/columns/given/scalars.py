"""One value that is given for a whole column."""

from collections.abc import Mapping, Sequence
from enum import Enum
from numbers import Number
from typing import Any

import numpy as np

from bitlayout.columns.column import Column
from bitlayout.columns.given.feeds import Feed, GivenColumn
from bitlayout.columns.given.lists import ListColumn
from bitlayout.columns.record_buffer import Array


def is_scalar(value: object, column: Column | None) -> bool:
    """`column` is None for a nested layout. For a field of numbers, bytes are a list of them."""
    if isinstance(value, np.ndarray):
        return not value.ndim and value is not np.ma.masked
    if column is None:
        return isinstance(value, Mapping)
    if isinstance(value, bytes | bytearray):
        return column.conversion.value_type in (bytes, str)
    return isinstance(value, Number | str | Enum | np.generic)


class ScalarColumn(GivenColumn):
    """In an array, it is the value of every element."""

    def __init__(self, value: Any, column: Column | None, length: int) -> None:
        self._value = value[()] if isinstance(value, np.ndarray) else value
        for size in reversed(column.dims if column else ()):
            self._value = [self._value] * size
        self._length = length

    def __len__(self) -> int:
        return self._length

    def values_at(self, rows: Array) -> Sequence[Any]:
        return [self._value] * len(rows)

    def feed(self, column: Column) -> Feed:
        one = ListColumn([self._value]).feed(column)
        gaps, doubtful = (
            None if part is None else self._repeated(part) for part in (one.gaps, one.doubtful)
        )
        return one._replace(items=self._repeated(one.items), gaps=gaps, doubtful=doubtful)

    def _repeated(self, part: Array) -> Array:
        return part[None].repeat(self._length, axis=0).reshape(-1, *part.shape[1:])
