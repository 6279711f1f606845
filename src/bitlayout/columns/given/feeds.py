"""A given column, in a form that a program can read."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bitlayout.columns.column import Column
from bitlayout.columns.lowering.packing import Source
from bitlayout.columns.machine.instructions import ONE_BIT, WORD_ONES
from bitlayout.columns.record_buffer import Array

# A program that has a table inside is made anew for each table. With this many rows, that pays.
_LEAST_FOR_A_TABLE = 1 << 16


class Feed(NamedTuple):
    """`items` has one entry for each element of each record, and maybe an axis of limbs or bytes.

    `gaps` marks what is not given, and `doubtful` what the one-record engine must look at. Each
    has the same number of bools for every record: one, or one for each element or item.
    """

    items: Array
    gaps: Array | None = None
    doubtful: Array | None = None
    # The items are the field's raw bits, and no longer its values.
    is_raw: bool = False
    # Words that the items are indices into.
    choices: Array | None = None
    # As in Arrow: the items are bools packed as bits; `gaps` is a bitmap of the given rows.
    has_packed_items: bool = False
    has_packed_gaps: bool = False

    def source(self, column: Column, length: int) -> Source:
        gaps = None
        if self.gaps is not None:
            gaps = ONE_BIT if self.has_packed_gaps else self.gaps.size // length
        dtype = None if self.has_packed_items else self.items.dtype
        limbs = self.items.shape[1] if self.items.ndim > 1 else 1
        choices = b"" if self.choices is None else self.choices.tobytes()
        return Source(column, dtype, limbs, self.is_raw, gaps, choices)

    def buffers(self) -> tuple[Array, ...]:
        items = np.ascontiguousarray(self.items)
        return (items,) if self.gaps is None else (np.ascontiguousarray(self.gaps), items)

    def indexed(self, indices: Array, gaps: Array | None) -> "Feed":
        """These elements as a dictionary. An index under a gap may be anything."""
        if len(indices) >= _LEAST_FOR_A_TABLE and self._suits_a_table() and indices.itemsize <= 4:
            return Feed(indices, gaps, choices=self.items.astype(np.uint32))
        items = self.items.take(indices, axis=0, mode="clip")
        doubtful = None
        if self.doubtful is not None:
            doubtful = self.doubtful.take(indices, mode="clip")
            doubtful = any_or_none(doubtful if gaps is None else doubtful & ~gaps)
        if self.gaps is not None:
            own_gaps = self.gaps.take(indices, mode="clip")
            gaps = own_gaps if gaps is None else gaps | own_gaps
        return Feed(items, gaps, doubtful, self.is_raw)

    def _suits_a_table(self) -> bool:
        items = self.items
        is_plain = self.gaps is None and self.doubtful is None and not self.is_raw
        if not (is_plain and items.ndim == 1 and items.dtype.kind in "iu"):
            return False
        return bool(items.min() >= 0 and int(items.max()) <= WORD_ONES)

    def spread_over(self, is_present: Array, depth: int) -> "Feed":
        """These are the `depth` elements of each list that is present. Leave gaps for the rest."""

        def spread(part: Array) -> Array:
            """An absent list repeats a present one, since taking is quicker than filling."""
            lists = part.reshape(np.count_nonzero(is_present), -1)
            return np.asarray(lists.take(is_present.cumsum() - 1, axis=0))

        return self._replace(
            items=spread(self.items).reshape(len(is_present) * depth, *self.items.shape[1:]),
            gaps=~is_present if self.gaps is None else spread(self.gaps) | ~is_present[:, None],
            doubtful=None if self.doubtful is None else spread(self.doubtful),
        )


class GivenColumn(ABC):
    """What a caller gave under one name."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def values_at(self, rows: Array) -> Sequence[Any]:
        """Some records' shares, as Python values or NumPy's."""

    def of_an_enum(self) -> "GivenColumn":
        """The same values, spelt so that no number in a dictionary can be taken for a label."""
        return self

    @abstractmethod
    def feed(self, column: Column) -> Feed:
        """For one or more records, and a column that has a fast form."""


def any_or_none(flags: Array) -> Array | None:
    return flags if flags.any() else None
