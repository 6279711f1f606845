"""The form in which the kernels are told where bits are.

A record is seen as 32-bit words, byte-swapped if it is big-endian; the same word of many records
is a plane. A lane is one value of up to 64 bits, made of runs: a run is a plane, rotated left and
masked, that goes into the lane's low or high half.
"""

from typing import NamedTuple

import numpy as np

from bitlayout.columns.rows import Array

# The widest field whose float scale a kernel undoes.
SCALED_BITS = 50


class Lanes(NamedTuple):
    """Lane i has runs `starts[i]` to `starts[i + 1]`; a run is (plane, rotation, mask, half).

    Both are uint32 tables, held as bytes so that nothing can change them under a kernel.
    """

    runs: bytes
    starts: bytes

    @property
    def length(self) -> int:
        return len(self.starts) // 4 - 1


def lanes_of(bits: Array, swapped: bool, lane_bits: int = 64) -> Lanes:
    """Lanes for the memory bits on the last axis of `bits`, cut every `lane_bits` bits."""
    width = bits.shape[-1]
    flat = bits.reshape(-1)
    place = flat ^ 24 if swapped else flat
    in_lane = np.tile((np.arange(width) % lane_bits).astype(np.uint8), len(flat) // width)
    opens = (in_lane % 32 == 0) | (place % 32 == 0)
    opens[1:] |= place[1:] != place[:-1] + 1
    first = np.flatnonzero(opens)
    length, to = np.diff(first, append=len(flat)), in_lane[first].astype(np.int64)
    runs = np.empty((len(first), 4), np.uint32)
    runs[:, 0] = place[first] // 32
    runs[:, 1] = (to - place[first]) % 32
    runs[:, 2] = ((1 << length) - 1) << to % 32
    runs[:, 3] = to // 32
    starts = np.append(np.flatnonzero(to == 0), len(first)).astype(np.uint32)
    return Lanes(runs.tobytes(), starts.tobytes())


class Reading(NamedTuple):
    """value = least + (raw ^ flip) * grid, modulo 2^64 and cut to the output's size.

    With `factors`, that is taken as signed, and value * scale + offset is the float64 output.
    """

    lanes: Lanes
    flip: int = 0
    grid: int = 1
    least: int = 0
    factors: tuple[float, float] | None = None


class Writing(NamedTuple):
    """raw = value - offset, for each value that is not masked out by `skip`.

    A row is suspect if a value is not from `low` to `low + span`. All three are modulo 2^64.
    With `factors`, values are float64, and (value - offset) / scale, rounded, takes their place.
    """

    lanes: Lanes
    values: Array
    signed: bool
    skip: Array | None = None
    low: int = 0
    span: int = 2**64 - 1
    offset: int = 0
    factors: tuple[float, float] | None = None


def integers_of(writing: Writing, values: Array) -> Array:
    """Some of a writing's values as uint64. A float that no field can hold becomes 2^63."""
    if writing.factors:
        with np.errstate(all="ignore"):
            steps = np.rint((values - writing.factors[1]) / writing.factors[0])
        values = np.where(np.abs(steps) < 2**SCALED_BITS, steps, -(2.0**63)).astype(np.int64)
    return values.astype(np.uint64)
