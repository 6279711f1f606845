"""What a file says of each packet: where its bytes are, when it came, and over what link."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitlayout.streams.pcap.containers import Classic, Order

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]

NANOSECONDS = 10**9
# In place of a link type, a position or a count of seconds.
UNKNOWN = -1
NO_TIME = np.iinfo(np.int64).min
_RECORD_HEADER_BYTES = 16


class Records(NamedTuple):
    """An array of each, with an element for each packet."""

    starts: Numbers
    stops: Numbers
    original_lengths: Numbers
    link_types: Numbers
    interfaces: Numbers
    # Nanoseconds since 1970; and the same as a classic record's header has it.
    times: Numbers
    seconds: Numbers
    microseconds: Numbers


def numbers_at(data: bytes, positions: Numbers, size: int) -> Numbers:
    """Big-endian numbers of `size` bytes. One past the end is garbage, for the caller to mask."""
    if not len(positions):
        return positions
    # NumPy takes single bytes many times faster than words that are not aligned.
    octets = np.frombuffer(data, np.uint8)
    numbers = octets.take(positions, mode="clip").astype(np.int64)
    for index in range(1, size):
        numbers <<= 8
        numbers |= octets[index:].take(positions, mode="clip")
    return numbers


def words_at(data: bytes, positions: Numbers, count: int, order: Order) -> Numbers:
    """The first `count` 32-bit words at each position, as that many arrays. They must be there."""
    size = 4 * count
    at_each_byte = np.ndarray((max(0, len(data) - size + 1),), f"V{size}", data, strides=(1,))
    words = at_each_byte[positions].view(">u4" if order == "big" else "<u4")
    return np.ascontiguousarray(words.reshape(-1, count).T, np.int64)


def classic_records(file: Classic, data: bytes, starts: Numbers, sizes: Numbers) -> Records:
    seconds, ticks, _, original = words_at(data, starts, 4, file.order)
    nanoseconds = ticks * (NANOSECONDS // file.ticks_per_second)
    return Records(
        starts=starts + _RECORD_HEADER_BYTES,
        stops=starts + sizes,
        original_lengths=original,
        link_types=np.full_like(starts, file.link_type),
        interfaces=np.zeros_like(starts),
        times=seconds * NANOSECONDS + nanoseconds,
        seconds=seconds,
        microseconds=nanoseconds // 1000,
    )
