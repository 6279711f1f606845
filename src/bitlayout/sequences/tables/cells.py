"""A given column, taken apart into the members of its structs and the items of its lists."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from itertools import chain, pairwise
from typing import Any

import numpy as np

from bitlayout.columns.given.arrays import ArrayColumn
from bitlayout.columns.given.cells import is_list
from bitlayout.columns.given.feeds import GivenColumn
from bitlayout.columns.given.lists import ListColumn
from bitlayout.columns.record_buffer import Array
from bitlayout.numeric.nulls import is_null

# Makes bytes of text.
Encode = Callable[[str], bytes]


class Irregular(Exception):
    """A column does not have its bucket's shape, so each row needs a look."""


class Cells(ABC):
    """Offsets are int32s or int64s, with one more than there are cells."""

    # Some of its nulls stand for a key that a mapping lacked.
    has_omissions = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def present(self) -> Array | None:
        """A bool for each cell, unless none is null."""

    @abstractmethod
    def members(self) -> "dict[str, Cells]": ...

    @abstractmethod
    def items(self) -> "tuple[Array, Cells]":
        """Of its lists, end to end, after their offsets."""

    @abstractmethod
    def with_items(self, items: "Cells") -> "Cells":
        """The same lists, of other items."""

    @abstractmethod
    def blobs(self, encode: Encode | None, is_utf8: bool) -> tuple[Array, Any]:
        """Offsets and bytes. With `encode` they are text, in which bytes stand for UTF-8."""

    @abstractmethod
    def column(self) -> GivenColumn:
        """For the bulk programs."""


def offsets_of(values: list[Any]) -> Array:
    offsets = np.zeros(len(values) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, values), np.int64, len(values)), out=offsets[1:])
    return offsets


class ListedCells(Cells):
    """Python's values, which `given` lists only if they are needed as such."""

    def __init__(self, given: GivenColumn | list[Any], has_omissions: bool = False) -> None:
        self._given, self.has_omissions = given, has_omissions
        self._listed: list[Any] | None = None

    def __len__(self) -> int:
        return len(self._given)

    @property
    def _values(self) -> list[Any]:
        if self._listed is None:
            given = self._given
            values = given if isinstance(given, list) else given.values_at(np.arange(len(given)))
            is_plain = set(map(type, values)) <= {int, float, bool, str, bytes, list, tuple, dict}
            self._listed = [one if is_plain or not is_null(one) else None for one in values]
        return self._listed

    def present(self) -> Array | None:
        present = np.array([one is not None for one in self._values], bool)
        return None if present.all() else present

    def members(self) -> dict[str, Cells]:
        mappings: list[Any] = [{} if one is None else one for one in self._values]
        if not all(isinstance(one, Mapping) for one in mappings):
            raise Irregular
        names = dict.fromkeys(chain.from_iterable(mappings))
        has_omissions = self.has_omissions or any(len(one) < len(names) for one in mappings)
        return {
            name: ListedCells([one.get(name) for one in mappings], has_omissions) for name in names
        }

    def _lists(self) -> list[Any]:
        lists = [() if one is None else one for one in self._values]
        if not all(map(is_list, lists)):
            raise Irregular
        return lists

    def items(self) -> tuple[Array, Cells]:
        lists = self._lists()
        return offsets_of(lists), ListedCells(list(chain.from_iterable(lists)), self.has_omissions)

    def with_items(self, items: Cells) -> Cells:
        assert isinstance(items, ListedCells)
        spans = zip(self._values, pairwise(offsets_of(self._lists()).tolist()), strict=True)
        lists = [None if old is None else items._values[start:stop] for old, (start, stop) in spans]
        return ListedCells(lists, items.has_omissions)

    def blobs(self, encode: Encode | None, is_utf8: bool) -> tuple[Array, Any]:
        values = [b"" if one is None else _bytes_of(one, encode) for one in self._values]
        return offsets_of(values), b"".join(values)

    def column(self) -> GivenColumn:
        return ListColumn(self._given) if isinstance(self._given, list) else self._given


class NumberCells(ListedCells):
    """A NumPy array with no gaps, whose later axes are lists."""

    def __init__(self, numbers: Array) -> None:
        super().__init__(ArrayColumn(numbers))
        self._numbers = numbers

    def present(self) -> Array | None:
        return None

    def items(self) -> tuple[Array, Cells]:
        if self._numbers.ndim < 2:
            raise Irregular
        rows, count, *inner = self._numbers.shape
        items = self._numbers.reshape(rows * count, *inner)
        return np.arange(rows + 1, dtype=np.int64) * count, NumberCells(items)


def _bytes_of(value: Any, encode: Encode | None) -> bytes:
    if encode and isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if encode and isinstance(value, str):
        return encode(value)
    if not isinstance(value, bytes):
        raise Irregular
    return value
