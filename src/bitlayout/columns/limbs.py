"""Integers past 64 bits, as a last axis of uint64 limbs with the lowest first."""

from collections.abc import Iterable

import numpy as np

from bitlayout.columns.record_buffer import Array


def joined(limbs: Array, signed: bool) -> list[int]:
    """The integers of an array, flattened."""
    data, size = limbs.astype("<u8").tobytes(), 8 * limbs.shape[-1]
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    return [int.from_bytes(chunk, "little", signed=signed) for chunk in chunks]


def as_limbs(numbers: Iterable[int], count: int, signed: bool) -> Array:
    """Raises `OverflowError` for a number that `count` limbs can't hold."""
    data = b"".join([number.to_bytes(8 * count, "little", signed=signed) for number in numbers])
    return np.frombuffer(data, "<u8").astype(np.uint64).reshape(-1, count)
