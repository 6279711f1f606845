"""Where a value's bits lie among the words of a row."""

import sys
from typing import NamedTuple

import numpy as np

from bitlayout.columns.machine.instructions import WORD_BITS, rotated
from bitlayout.columns.record_buffer import Array

HOST_IS_BIG_ENDIAN = sys.byteorder == "big"
# Flipping these bits of a bit's place reverses the bytes of its word.
_BYTE_SWAP = 0b11000


class Runs(NamedTuple):
    """Run i gives element `element[i]` the bits `rotated(word[plane[i]], rotation[i]) & mask[i]`.

    The runs are in order of element.
    """

    element: Array
    plane: Array
    rotation: Array
    mask: Array

    @property
    def depth(self) -> int:
        return int(self.element[-1]) + 1


def runs_of_bits(bits: Array, swapped: bool) -> Runs:
    """`bits` holds `8 * address + bit`, least significant first; every 32 make a new element.

    A field of 12 bits from bit 26 of a little-endian record crosses a word, so it has two runs:

        bits 26 to 31 -> plane 0, rotated left by 6 (which brings bit 26 to bit 0), mask 0x03F
        bits 32 to 37 -> plane 1, rotated left by 6 (which brings bit 0 to bit 6),  mask 0xFC0

    The words of a big-endian record are `swapped`, so that its fields make long runs too.
    """
    width = bits.shape[-1]
    place = bits.reshape(-1) ^ _BYTE_SWAP if swapped else bits.reshape(-1)
    in_element = np.tile((np.arange(width) % WORD_BITS).astype(np.uint8), len(place) // width)
    starts_a_run = (in_element == 0) | (place % WORD_BITS == 0)
    starts_a_run[1:] |= place[1:] != place[:-1] + 1
    first = np.flatnonzero(starts_a_run)
    length, to = np.diff(first, append=len(place)), in_element[first].astype(np.int64)
    element, rotation = np.cumsum(to == 0) - 1, (to - place[first]) % WORD_BITS
    return Runs(element, place[first] // WORD_BITS, rotation, ((1 << length) - 1) << to)


def in_word_order(bits: Array, swapped: bool) -> Array:
    """The bits of strings of bytes, so that each four bytes make a word of the record's kind."""
    if not swapped:
        return bits
    return bits[..., np.argsort(np.arange(bits.shape[-1]) ^ _BYTE_SWAP)]


def composed(read: Runs, write: Runs) -> Runs:
    """The runs that write what `read` gives; their elements are the planes that it reads from.

    Bits that `write` has and `read` lacks are zeros, and have no run.
    """
    first = np.searchsorted(read.element, write.element)
    count = np.searchsorted(read.element, write.element, "right") - first
    of_write = np.repeat(np.arange(len(count)), count)
    of_read = first[of_write] + np.arange(len(of_write)) - np.repeat(count.cumsum() - count, count)
    mask = rotated(read.mask[of_read] & write.mask[of_write], -read.rotation[of_read])
    rotation = (write.rotation[of_write] - read.rotation[of_read]) % WORD_BITS
    keys = np.stack([write.plane[of_write], read.plane[of_read], rotation], axis=1)
    # Neighbours that stay neighbours, such as the bytes of one word, move as one.
    distinct, group = np.unique(keys[mask != 0], axis=0, return_inverse=True)
    masks = np.zeros(len(distinct), np.int64)
    np.bitwise_or.at(masks, group.ravel(), mask[mask != 0])
    return Runs(distinct[:, 1], distinct[:, 0], distinct[:, 2], masks)


def runs_of_items(count: int, size: int, stride: int, first: int = 0) -> Runs:
    """`count` aligned items of 1, 2 or 4 bytes, in words of the machine's own byte order."""
    plane, byte = np.divmod(first + stride * np.arange(count), 4)
    shift = 8 * (4 - size - byte if HOST_IS_BIG_ENDIAN else byte)
    return Runs(np.arange(count), plane, -shift % WORD_BITS, np.full(count, 256**size - 1))
