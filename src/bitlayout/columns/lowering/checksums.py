"""The steps that compute a checksum.

Over a few bytes, the planes' own arithmetic does a whole tile at once. Over more, the `checksum`
operation takes one record after another from a buffer.
"""

from collections.abc import Sequence

import numpy as np

from bitlayout.checksums import Coverage
from bitlayout.columns.lowering import NoFastForm
from bitlayout.columns.lowering.records import Records
from bitlayout.columns.machine import arithmetic
from bitlayout.columns.machine.arithmetic import Digits
from bitlayout.columns.machine.instructions import WORD_BITS, WORD_ONES
from bitlayout.columns.machine.runs import runs_of_bits
from bitlayout.columns.machine.steps import Operand, Register, Step
from bitlayout.columns.machine.vectors import Reals, Words, constant
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.patterns import ones

# For each kind, the most bytes for which the planes are quicker.
_MOST_IN_PLANES = {
    "crc": 12, "xor": 12, "sum": 32, "negated_sum": 32, "inverted_sum": 32, "internet": 64,
}  # fmt: skip
# A covered byte's address in its record, and the bits of it that count.
_Covered = tuple[int, int]


def needs_a_buffer(coverage: Coverage) -> bool:
    count = sum(stop - start for start, stop, _ in coverage.runs)
    most = _MOST_IN_PLANES.get(coverage.algorithm.kind, 0)
    return not 0 < count <= most or coverage.algorithm.width > WORD_BITS


def computed_checksum(records: Records, leaf: LeafField, coverage: Coverage, buffer: int) -> Digits:
    """Of the records as they are at this point, which `buffer` must hold if it is needed."""
    if leaf.owner is not leaf.plan and leaf.owner.shape.width % 8:
        raise NoFastForm  # Its padding bits lie nowhere.
    if needs_a_buffer(coverage):
        return _from_buffer(records, leaf, coverage, buffer)
    covered = [(at, keep) for start, stop, keep in coverage.runs for at in range(start, stop)]
    kind, mask = coverage.algorithm.kind, ones(coverage.algorithm.width)
    if kind in ("crc", "xor"):
        return [_by_tables(records, leaf, coverage, covered)]
    if kind == "internet":
        return [_internet(records, leaf, coverage, covered)]
    total = constant(records.assembler, 0)
    for byte in covered:
        total += _read(records, leaf, [byte])
    total += sum(coverage.prefix + coverage.suffix)
    if kind != "sum":
        total = total.flip_add(WORD_ONES, 1 if kind == "negated_sum" else 0)
    return [total & mask]


def checksum_mismatch(records: Records, leaf: LeafField, coverage: Coverage, buffer: int) -> Words:
    """Not zero where the stored checksum is wrong."""
    computed = computed_checksum(records, leaf, coverage, buffer)
    pairs = zip(records.raw(leaf), computed, strict=True)
    return arithmetic.union([stored ^ wanted for stored, wanted in pairs])


def _bits_in_memory(leaf: LeafField, addresses: Sequence[int]) -> Array:
    """Where these bytes of the record that declares `leaf` lie in the whole record."""
    shape = leaf.owner.shape
    bits = np.add.outer(8 * np.array(addresses, np.int32), np.arange(8, dtype=np.int32)).ravel()
    return leaf.owner_bits_in_memory(shape.order.bit_address(bits, shape.size))


def _read(records: Records, leaf: LeafField, covered: Sequence[_Covered]) -> Words:
    """A few bytes as a big-endian number."""
    bits = _bits_in_memory(leaf, [address for address, _ in reversed(covered)])
    number = records.planes.read(runs_of_bits(bits, records.planes.swapped))
    return number & int.from_bytes(bytes(keep for _, keep in covered), "big")


def _by_tables(
    records: Records, leaf: LeafField, coverage: Coverage, covered: list[_Covered]
) -> Words:
    """Each set bit flips certain bits of the result, whatever the other bits are."""
    size = leaf.owner.shape.size
    of_zeros = coverage.compute(bytes(size))
    pieces = [covered] if len(covered) == 2 else [[byte] for byte in covered]
    result = constant(records.assembler, 0)
    for piece in pieces:
        table = np.array([of_zeros if piece is pieces[0] else 0], np.uint32)
        for address, _ in reversed(piece):
            for bit in range(8):
                alone = coverage.compute((1 << 8 * address + bit).to_bytes(size, "little"))
                table = np.concatenate([table, table ^ np.uint32(alone ^ of_zeros)])
        result ^= _read(records, leaf, piece).looked_up(table)
    return result


def _internet(
    records: Records, leaf: LeafField, coverage: Coverage, covered: list[_Covered]
) -> Words:
    total = constant(records.assembler, 0)
    if len(coverage.prefix) % 2:
        total, covered = _read(records, leaf, covered[:1]), covered[1:]
    for start in range(0, len(covered), 2):
        pair = covered[start : start + 2]
        total = total.plus_times(_read(records, leaf, pair), 1 if len(pair) == 2 else 0x100)
    total += coverage.compute(bytes(leaf.owner.shape.size)) ^ 0xFFFF  # The prefix and suffix.
    for _ in range(2):
        total = (total & 0xFFFF) + (total >> 16)
    return total ^ 0xFFFF


def _from_buffer(records: Records, leaf: LeafField, coverage: Coverage, buffer: int) -> Digits:
    size = leaf.owner.shape.size
    if leaf.owner is leaf.plan:
        starts = np.zeros(1, np.int32)
    else:
        places = _bits_in_memory(leaf, range(size)).reshape(-1, 8 * size)
        starts = places[:, 0] // 8
        if not np.array_equal(places, 8 * starts[:, None] + np.arange(8 * size)):
            raise NoFastForm  # The nested record's bytes do not lie in memory as they are.
    result = Register(2 * len(starts))
    step = Step("checksum", result, (), len(starts), (buffer, size), (), starts, coverage)
    records.assembler.add(step)
    halves = Reals(records.assembler, Operand(result), len(starts)).halves
    return list(halves[: arithmetic.digit_count(leaf.field.site.width)])
