"""An enum's dictionary: every label in order of number, then the digits of unlisted numbers."""

from collections.abc import Callable
from itertools import dropwhile
from typing import Any

import numpy as np
import pyarrow as pa

from bitlayout.columns.column import Column
from bitlayout.columns.labels import numbers_by_place
from bitlayout.columns.limbs import joined
from bitlayout.columns.record_buffer import Array

# Few enough to stay in the cache between two passes.
_BLOCK_ROWS = 1 << 15


class Dictionary:
    def __init__(self, column: Column) -> None:
        label_of = column.conversion.label_of
        self._column, self._listed = column, sorted(label_of)
        self._labels = pa.array([label_of[number] for number in self._listed], pa.string())
        self._numbers_by_place = numbers_by_place(column)

    def encoded(
        self,
        places: Array | None,
        unlisted_rows: Array | None,
        numbers: Array | None,
        nulls: Callable[[int], Array],
    ) -> tuple[Array, Any]:
        """Flat indices and their strings, from a program's places, its numbers, or both."""
        if numbers is not None and self._column.tail:
            numbers = np.array(joined(numbers, self._column.is_signed), object)
        if places is None:
            assert numbers is not None
            places = self._places_of(numbers.reshape(-1))
            places[nulls(len(places))] = 0
        places = places.reshape(-1)
        blocks = self._blocks_with_unlisted(places, unlisted_rows)
        if not blocks:
            return places, self._labels
        if numbers is None:
            unlisted = self._drop_unused(blocks)
        else:
            is_unlisted = places == len(self._listed)
            unlisted, inverse = np.unique(numbers.reshape(-1)[is_unlisted], return_inverse=True)
            places[is_unlisted] += inverse.astype(np.int32)
        digits = pa.array(list(map(str, unlisted)) if self._column.tail else unlisted)
        return places, pa.concat_arrays([self._labels, digits.cast(pa.string())])

    def _places_of(self, numbers: Array) -> Array:
        """What `labels.place_of` gives a narrower field."""
        listed = np.array(self._listed, numbers.dtype)
        places = np.minimum(np.searchsorted(listed, numbers), len(listed) - 1).astype(np.int32)
        places[listed[places] != numbers] = len(listed)
        return places

    def _blocks_with_unlisted(self, places: Array, bitmap: Array | None) -> list[Array]:
        starts = np.arange(0, len(places), _BLOCK_ROWS)
        if bitmap is not None and len(starts) > 1:
            starts = starts[np.maximum.reduceat(bitmap, starts // 8) != 0]
        blocks = [places[start : start + _BLOCK_ROWS] for start in starts.tolist()]
        # The bitmap's last byte may have bits past the last row, so it only rules blocks out.
        return list(dropwhile(lambda block: block.max() < len(self._listed), blocks))

    def _drop_unused(self, blocks: list[Array]) -> Array:
        """Each number has a place of its own. Keep those that occur, and give their numbers."""
        assert self._numbers_by_place is not None
        is_used = np.arange(len(self._numbers_by_place)) < len(self._listed)
        for block in blocks:
            is_used[block] = True
            if is_used.all():
                break
        if not is_used[: np.count_nonzero(is_used)].all():
            new_places = is_used.cumsum(dtype=blocks[0].dtype) - 1
            for block in blocks:
                new_places.take(block, out=block, mode="clip")
        return np.asarray(self._numbers_by_place[is_used][len(self._listed) :])
