"""The arithmetic of each checksum."""

from dataclasses import dataclass, field
from functools import reduce
from itertools import accumulate
from operator import xor
from typing import Literal, assert_never, get_args

from bitlayout.checksums import crc_tables

# The kinds that C, exported code and the page can compute too.
FastKind = Literal[
    "crc", "sum", "negated_sum", "inverted_sum", "xor", "internet", "fletcher8", "fletcher16"
]
# Any other kind is computed in Python, and so is all else of a layout that has one.
Kind = Literal[FastKind]
_FAST_KINDS: dict[Kind, FastKind] = {kind: kind for kind in get_args(FastKind)}
Data = bytes | bytearray | memoryview


@dataclass(frozen=True, slots=True)
class Algorithm:
    """A way to turn bytes into a number of `width` bits. `named` and `crc` make one."""

    kind: Kind
    width: int
    name: str = field(compare=False)
    # The rest describe a CRC, as the RevEng catalogue does.
    poly: int = 0
    init: int = 0
    reflect_in: bool = False
    reflect_out: bool = False
    xor_out: int = 0

    @property
    def fast_kind(self) -> FastKind | None:
        return _FAST_KINDS.get(self.kind)

    def compute(self, data: Data) -> int:
        ones = (1 << self.width) - 1
        match self.kind:
            case "crc":
                return self._crc(data)
            case "sum":
                return sum(data) & ones
            case "negated_sum":
                return -sum(data) & ones
            case "inverted_sum":
                return ~sum(data) & ones
            case "xor":
                return reduce(xor, data, 0)
            case "internet":
                return _ones_complement_sum(data) ^ ones
            case "fletcher8":
                return _fletcher(data, modulus=256)
            case "fletcher16":
                return _fletcher(data, modulus=255)
        assert_never(self.kind)

    def lowered(self) -> tuple[object, ...]:
        """What `checksum_prepare` in native/shared/checksum.h reads."""
        tables = b""
        if self.kind == "crc":
            tables = crc_tables.slicing_tables(self.width, self.poly, self.reflect_in)
        first = crc_tables.to_state(self.init, self.width, self.reflect_in)
        return self.kind, self.width, first, self.reflect_in, self.reflect_out, self.xor_out, tables

    def _crc(self, data: Data) -> int:
        table = crc_tables.byte_table(self.width, self.poly, self.reflect_in)
        state = crc_tables.to_state(self.init, self.width, self.reflect_in)
        for byte in data:
            state = table[(state ^ byte) & 0xFF] ^ state >> 8
        register = crc_tables.from_state(state, self.width, self.reflect_in)
        if self.reflect_out:
            register = crc_tables.reflected(register, self.width)
        return register ^ self.xor_out


def _ones_complement_sum(data: Data) -> int:
    """Of big-endian 16-bit words, the last one padded with zeros, as in RFC 1071."""
    total = (sum(data[::2]) << 8) + sum(data[1::2])
    while total > 0xFFFF:
        total = (total & 0xFFFF) + (total >> 16)
    return total


def _fletcher(data: Data, modulus: int) -> int:
    first, second = sum(data), sum(accumulate(data))
    return (second % modulus) << 8 | first % modulus
