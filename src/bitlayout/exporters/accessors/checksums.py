"""One checksum as a loop over bytes: `sum = step(sum, byte, *arguments)`.

Each language writes the five steps once. Every algorithm is one of them, with a start and an end.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Generic, Literal, NamedTuple, TypeVar, assert_never

import numpy as np

from bitlayout.checksums import Algorithm, Coverage
from bitlayout.checksums.coverage import ALL_BITS
from bitlayout.compiler.leaves import LeafField, checksum_leaves
from bitlayout.compiler.patterns import ones
from bitlayout.compiler.plan import Plan
from bitlayout.exporters.accessors import walks
from bitlayout.exporters.accessors.fields import BYTE_INDEX, Accessor, Inexpressible, integer_places
from bitlayout.exporters.accessors.walks import BitRun, Move, Places, Walk

_Part = TypeVar("_Part", Move, BitRun)


class ByteLoop(NamedTuple):
    """The checksum is the last sum, its bits reversed if `reflect`, exclusive-or `xor_out`."""

    step: Literal["crc", "sum", "xor", "internet", "fletcher"]
    arguments: tuple[int, ...] = ()
    start: int = 0
    reflect: bool = False
    xor_out: int = 0


class Stretch(NamedTuple, Generic[_Part]):
    """`length` bytes, which `walk` reaches by BYTE_INDEX. Bits outside `keep` count as zeros."""

    length: int
    keep: int
    walk: Walk[_Part]


class ChecksumField:
    """A checksum field, which may lie in nested layouts and arrays of them."""

    def __init__(self, leaf: LeafField, coverage: Coverage) -> None:
        self.accessor = Accessor(leaf)
        self.loop = _byte_loop(leaf, coverage.algorithm)
        self.prefix, self.suffix = coverage.prefix, coverage.suffix
        self._leaf, self._runs = leaf, coverage.runs
        fed = len(self.prefix) + len(self.suffix) + sum(r.stop - r.start for r in self._runs)
        if self.loop.step == "internet" and fed % 2:  # RFC 1071 sums whole 16-bit words.
            self.suffix += b"\0"

    def in_memory(self) -> Iterator[Stretch[Move]]:
        size = self._leaf.plan.shape.size
        return self._stretches(
            lambda places, axes: walks.through_memory(places, axes, size),
            has_padding=len(self._leaf.chain) == 1,
        )

    def in_integer(self) -> Iterator[Stretch[BitRun]]:
        plan = self._leaf.plan
        return self._stretches(
            lambda places, axes: walks.through_integer(integer_places(plan, places), axes),
            has_padding=False,
        )

    def _stretches(
        self, walk: Callable[[Places, list[str]], Walk[_Part]], has_padding: bool
    ) -> Iterator[Stretch[_Part]]:
        """Padding that is not there to be read counts as zeros."""
        shape = self._leaf.owner.shape
        lowest, highest = shape.pad, shape.pad + shape.width - 1
        if has_padding or self._is_nested_as_bytes():
            lowest, highest = 0, 8 * shape.size - 1
        for start, stop, keep in self._runs:
            wanted = np.arange(8 * start, 8 * stop, dtype=np.int32).reshape(-1, 8)
            places = shape.order.bit_address(wanted, shape.size)
            # A bit of the same byte stands in for each absent one, and is masked off.
            readable = np.clip(places, lowest, highest)
            present = np.packbits(readable == places, axis=1, bitorder="little").ravel()
            changes: list[int] = (np.flatnonzero(np.diff(present)) + 1).tolist()
            for first, end in pairwise([0, *changes, len(present)]):
                found = self._leaf.owner_bits_in_memory(readable[first:end])
                axes = [*self.accessor.indices, BYTE_INDEX]
                yield Stretch(end - first, keep & int(present[first]), walk(found, axes))

    def _is_nested_as_bytes(self) -> bool:
        chain = self._leaf.chain
        return len(chain) > 1 and chain[-2].site.width == 8 * self._leaf.owner.shape.size


def checksum_fields(plan: Plan) -> list[ChecksumField]:
    return [ChecksumField(leaf, coverage) for leaf, coverage in checksum_leaves(plan)]


def kept(byte: str, stretch: Stretch[_Part], literal: Callable[[int], str]) -> str:
    """The expression `byte`, less the bits that count as zeros."""
    return byte if stretch.keep == ALL_BITS else f"{byte} & {literal(stretch.keep)}"


def _byte_loop(leaf: LeafField, algorithm: Algorithm) -> ByteLoop:
    every_bit = ones(algorithm.width)
    match kind := algorithm.fast_kind:
        case None:
            raise Inexpressible(leaf, f"is a checksum {algorithm.name}, which only Python computes")
        case "crc":
            arguments = algorithm.width, algorithm.poly, int(algorithm.reflect_in)
            return ByteLoop(
                "crc", arguments, algorithm.init, algorithm.reflect_out, algorithm.xor_out
            )
        case "sum":
            return ByteLoop("sum")
        case "negated_sum":  # -x is ~(x - 1)
            return ByteLoop("sum", start=every_bit, xor_out=every_bit)
        case "inverted_sum":
            return ByteLoop("sum", xor_out=every_bit)
        case "xor":
            return ByteLoop("xor")
        case "internet":
            return ByteLoop("internet", xor_out=every_bit)
        case "fletcher8":
            return ByteLoop("fletcher", (256,))
        case "fletcher16":
            return ByteLoop("fletcher", (255,))
        case _:
            assert_never(kind)
