"""Output arrays, aligned so that filling them is quick."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bitlayout.columns.record_buffer import Array

_CACHE_LINE = 64
_HUGE_PAGE = 2 << 20
# Freed as many pieces, more than this goes back to the system, and the next call faults it in
# again. glibc keeps one block of the same size.
_LEAST_SHARED = 128 << 10
# A larger block is never kept by glibc, so it is faulted in anew each time.
_MOST_SHARED = (32 << 20) - (64 << 10)
# Up to here, neither a second thread nor huge pages would help.
_MOST_IN_ONE_C_CALL = 2 * _HUGE_PAGE - 1


class Output(NamedTuple):
    """An array that a program fills, with the axes (record, *shape); with no shape, a bitmap."""

    key: Any
    dtype: np.dtype[Any]
    shape: tuple[int, ...] | None

    def full_shape(self, length: int) -> tuple[int, ...]:
        return ((length + 7) // 8,) if self.shape is None else (length, *self.shape)


class Recipe(NamedTuple):
    """What `native/columns/unpack.c` needs to do the work of `new_arrays` itself."""

    empty: Any
    ndarray: Any
    byte_dtype: np.dtype[Any]
    outputs: tuple[Output, ...]
    least_shared: int = _LEAST_SHARED
    most_bytes: int = _MOST_IN_ONE_C_CALL


def recipe_for(outputs: tuple[Output, ...]) -> Recipe:
    return Recipe(np.empty, np.ndarray, np.dtype(np.uint8), outputs)


def aligned_bytes(size: int) -> Array:
    """Uninitialised. Whole huge pages spare a large array a thousand page faults at its ends."""
    if size < _LEAST_SHARED:
        return np.empty(size, np.uint8)
    alignment = _HUGE_PAGE if size > _MOST_SHARED else _CACHE_LINE
    block = np.empty(size + 2 * alignment, np.uint8)
    start = -block.ctypes.data % alignment
    return block[start : start + size]


def new_arrays(outputs: Sequence[Output], length: int) -> dict[Any, Array]:
    shapes = {output.key: output.full_shape(length) for output in outputs}
    sizes = [math.prod(shapes[output.key]) * output.dtype.itemsize for output in outputs]
    if sum(sizes) < _LEAST_SHARED:
        return {key: np.empty(shapes[key], dtype) for key, dtype, _ in outputs}
    # For each output its block, and its place there.
    block_sizes, places = [0], []
    for size in sizes:
        if block_sizes[-1] and block_sizes[-1] + size > _MOST_SHARED:
            block_sizes.append(0)
        places.append((len(block_sizes) - 1, block_sizes[-1]))
        block_sizes[-1] += size + -size % _CACHE_LINE
    blocks = list(map(aligned_bytes, block_sizes))
    return {
        key: np.ndarray(shapes[key], dtype, blocks[block], start)
        for (key, dtype, _), (block, start) in zip(outputs, places, strict=True)
    }
