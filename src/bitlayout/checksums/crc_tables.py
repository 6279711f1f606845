"""Tables that let one loop run every CRC, whatever its width and its direction.

The loop is `state = table[(state ^ byte) & 0xFF] ^ state >> 8`. So the *state* is the CRC's
register, arranged so that its lowest byte meets the next byte of data. If the input is reflected,
that is the register reflected. If not, it is the register's bytes from the top: the 12-bit
register 0xABC is padded to AB C0, and held as the state 0xC0AB.
"""

import struct
from functools import lru_cache

_SLICES = 16  # CRC_TABLES in native/shared/checksum.h
_STATE_BYTES = 8
_STATE_BITS = 8 * _STATE_BYTES


def reflected(number: int, width: int) -> int:
    return int(f"{number:0{width}b}"[::-1], 2)


def _byte_swapped(number: int) -> int:
    return int.from_bytes(number.to_bytes(_STATE_BYTES, "big"), "little")


def to_state(register: int, width: int, reflect_in: bool) -> int:
    if reflect_in:
        return reflected(register, width)
    return _byte_swapped(register << (_STATE_BITS - width))


def from_state(state: int, width: int, reflect_in: bool) -> int:
    if reflect_in:
        return reflected(state, width)
    return _byte_swapped(state) >> (_STATE_BITS - width)


@lru_cache(maxsize=128)
def byte_table(width: int, poly: int, reflect_in: bool) -> tuple[int, ...]:
    """For each byte, the state that it leaves in a register of zeros."""
    divisor = 1 << width | poly
    table = []
    for byte in range(256):
        remainder = (reflected(byte, 8) if reflect_in else byte) << width
        while remainder >> width:
            remainder ^= divisor << (remainder.bit_length() - divisor.bit_length())
        table.append(to_state(remainder, width, reflect_in))
    return tuple(table)


@lru_cache(maxsize=128)
def slicing_tables(width: int, poly: int, reflect_in: bool) -> bytes:
    """Tables of 64-bit words. Table n is for a byte that n more bytes will follow."""
    table = byte_table(width, poly, reflect_in)
    states = list(table)
    for _ in range(_SLICES - 1):
        states += [table[state & 0xFF] ^ state >> 8 for state in states[-256:]]
    return struct.pack(f"={len(states)}Q", *states)
