"""Which bytes of a record a checksum is taken over."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from bitlayout.checksums.algorithm import Algorithm, Data

ALL_BITS = 0xFF


class Run(NamedTuple):
    """The bytes `start:stop` of a record. In each, bits outside `keep` count as zeros."""

    start: int
    stop: int
    keep: int = ALL_BITS


@dataclass(frozen=True, slots=True)
class Coverage:
    """An algorithm, and what it is fed: the prefix, then runs of the record, then the suffix."""

    algorithm: Algorithm
    runs: tuple[Run, ...]
    prefix: bytes = b""
    suffix: bytes = b""

    def compute(self, record: Data) -> int:
        """The checksum of one record's bytes, in memory order."""
        fed = bytearray(self.prefix)
        for start, stop, keep in self.runs:
            run = record[start:stop]
            fed += run if keep == ALL_BITS else bytes(byte & keep for byte in run)
        return self.algorithm.compute(fed + self.suffix)

    def covered_bits(self, size: int) -> bytes:
        """A record of `size` bytes, with ones at the bits that the checksum depends on."""
        bits = bytearray(size)
        for start, stop, keep in self.runs:
            bits[start:stop] = bytes([keep]) * (stop - start)
        return bytes(bits)

    def lowered(self) -> tuple[object, ...]:
        """What `coverage_prepare` in native/shared/coverage.h reads."""
        return self.algorithm.lowered(), self.runs, self.prefix, self.suffix


def cover(
    algorithm: Algorithm,
    start: int,
    stop: int,
    own_bits: Mapping[int, int],
    *,
    zeroed: bool = False,
    prefix: bytes = b"",
    suffix: bytes = b"",
) -> Coverage:
    """Cover the bytes `start:stop`, but for the checksum's own field.

    `own_bits` maps the address of each byte that the field touches to its bits there. A field of
    whole bytes is left out, unless it is `zeroed`; the bits of any other count as zeros.
    """
    left_out = not zeroed and all(bits == ALL_BITS for bits in own_bits.values())
    runs = []
    for address, bits in sorted(own_bits.items()):
        if start <= address < stop:
            runs.append(Run(start, address))
            if not left_out:
                runs.append(Run(address, address + 1, ALL_BITS ^ bits))
            start = address + 1
    runs.append(Run(start, stop))
    return Coverage(algorithm, tuple(run for run in runs if run.start < run.stop), prefix, suffix)
