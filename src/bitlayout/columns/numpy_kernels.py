"""The kernels in NumPy. `kernels/` holds their twins in C."""

from collections.abc import Iterator, Sequence

import numpy as np

from bitlayout.columns.lanes import Lanes, Reading, Writing, integers_of
from bitlayout.columns.rows import Array, Rows
from bitlayout.numeric import round_up_to

_BLOCK_VALUES = 1 << 18
_U64 = np.uint64


def _blocks(rows: Rows, lanes: Sequence[Lanes], start: int, stop: int) -> Iterator[slice]:
    widest = max([rows.size, *(len(one.runs) // 4 for one in lanes)])
    step = max(1, _BLOCK_VALUES // widest)
    return (slice(first, min(first + step, stop)) for first in range(start, stop, step))


def _planes(matrix: Array, swapped: bool) -> Array:
    padded = np.zeros((len(matrix), round_up_to(matrix.shape[1], 4)), np.uint8)
    padded[:, : matrix.shape[1]] = matrix
    return padded.view(">u4" if swapped else "<u4")


def _tables(lanes: Lanes) -> tuple[Array, Array, Array, Array, Array]:
    plane, rotation, mask, half = np.frombuffer(lanes.runs, np.uint32).reshape(-1, 4).T
    starts = np.frombuffer(lanes.starts, np.uint32).astype(np.intp)
    return plane, rotation, mask, half.astype(_U64) * _U64(32), starts


def _rotated(words: Array, left: Array) -> Array:
    rotated: Array = words << left | words >> (32 - left) % 32
    return rotated


def extract(
    rows: Rows, swapped: bool, jobs: Sequence[tuple[Reading, Array]], start: int, stop: int
) -> None:
    tables = [_tables(reading.lanes) for reading, _ in jobs]
    for block in _blocks(rows, [reading.lanes for reading, _ in jobs], start, stop):
        planes = _planes(rows.matrix(block.start, block.stop), swapped)
        for (reading, out), (plane, rotation, mask, half, starts) in zip(jobs, tables, strict=True):
            parts = (_rotated(planes[:, plane], rotation) & mask).astype(_U64) << half
            raw = np.bitwise_or.reduceat(parts, starts[:-1], axis=1)
            value = (raw ^ _U64(reading.flip)) * _U64(reading.grid) + _U64(reading.least)
            target = np.asarray(out).reshape(rows.length, -1)[block]
            if reading.factors:
                target[:] = value.view(np.int64) * reading.factors[0] + reading.factors[1]
            else:
                target.view(f"u{out.itemsize}")[:] = value


def insert(
    rows: Rows,
    swapped: bool,
    jobs: Sequence[Writing],
    base: bytes | memoryview,
    suspects: Array,
    start: int,
    stop: int,
) -> bool:
    """Write the jobs over `base`, which is one record for all or one for each. True if suspect."""
    sources = np.broadcast_to(
        np.frombuffer(base, np.uint8).reshape(-1, rows.size), (rows.length, rows.size)
    )
    for block in _blocks(rows, [job.lanes for job in jobs], start, stop):
        planes = _planes(sources[block], swapped)
        for job in jobs:
            suspects[block] |= _insert_one(planes, job, rows.length, block)
        rows.matrix(block.start, block.stop)[:] = planes.view(np.uint8)[:, : rows.size]
    return bool(suspects[start:stop].any())


def _insert_one(planes: Array, job: Writing, length: int, block: slice) -> Array:
    plane, rotation, mask, half, starts = _tables(job.lanes)
    lane = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    values = integers_of(job, job.values.reshape(length, -1)[block])
    unfit = values - _U64(job.low) > _U64(job.span)
    masks = np.broadcast_to(mask, (len(values), len(mask)))
    if job.skip is not None:
        given = ~job.skip.reshape(length, -1)[block]
        unfit, masks = unfit & given, masks * given[:, lane]
    bits = ((values - _U64(job.offset))[:, lane] >> half).astype(np.uint32) & masks
    order = np.argsort(plane, kind="stable")
    touched, firsts = np.unique(plane[order], return_index=True)
    masks, bits = (
        np.bitwise_or.reduceat(_rotated(part, (32 - rotation) % 32)[:, order], firsts, axis=1)
        for part in (masks, bits)
    )
    planes[:, touched] = planes[:, touched] & ~masks | bits
    return np.asarray(unfit.any(axis=1))
