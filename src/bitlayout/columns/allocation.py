"""Output arrays, aligned so that filling them is quick."""

from collections.abc import Sequence

import numpy as np

from bitlayout.columns.column import Column
from bitlayout.columns.rows import Array

_CACHE_LINE = 64
_HUGE_PAGE = 2 << 20
# Freed as many pieces, more than this goes back to the system, and the next call faults it in
# again. glibc keeps one block of the same size.
_LEAST_SHARED = 128 << 10
# Past this, columns are kept apart, so that holding on to one does not hold them all.
_MOST_SHARED = 64 << 20


def aligned_bytes(size: int) -> Array:
    """Uninitialised. Whole huge pages spare a large array a thousand page faults at its ends."""
    if size <= _HUGE_PAGE:
        return np.empty(size, np.uint8)
    block = np.empty(size + 2 * _HUGE_PAGE, np.uint8)
    start = -block.ctypes.data % _HUGE_PAGE
    return block[start : start + size]


def new_arrays(columns: Sequence[Column], length: int) -> dict[str, Array]:
    total = length * sum([column.row_bytes for column in columns])
    if total < _LEAST_SHARED:
        return {
            c.name: np.empty((length, *c.shape) if c.shape else length, c.dtype) for c in columns
        }
    shared = aligned_bytes(total + _CACHE_LINE * len(columns)) if total <= _MOST_SHARED else None
    arrays, start = {}, 0
    for column in columns:
        size = length * column.row_bytes
        block, at = (aligned_bytes(size), 0) if shared is None else (shared, start)
        arrays[column.name] = np.ndarray((length, *column.shape), column.dtype, block, at)
        start += size + -size % _CACHE_LINE  # `align_up` is too slow to call for each column.
    return arrays
