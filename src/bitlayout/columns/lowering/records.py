"""A tile of records, as a program sees them: their fields' bits, numbers and arms."""

from typing import Any

import numpy as np

from bitlayout.columns.lowering import NoFastForm, codings
from bitlayout.columns.lowering.membership import Membership
from bitlayout.columns.machine import arithmetic
from bitlayout.columns.machine.arithmetic import Digits
from bitlayout.columns.machine.assembler import Assembler
from bitlayout.columns.machine.instructions import WORD_BITS
from bitlayout.columns.machine.planes import Planes
from bitlayout.columns.machine.runs import Runs, in_word_order, runs_of_bits
from bitlayout.columns.machine.vectors import Words, constant
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.fast_forms import BytesForm, Coding, TextForm
from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import Pattern
from bitlayout.compiler.plan import Plan
from bitlayout.numeric import round_up_div, round_up_to


def coding_of(leaf: LeafField) -> Coding:
    coding = leaf.field.conversion.encoding.coding
    if coding is None:
        raise NoFastForm
    return coding


class PatternBits:
    """A pattern in the layout that declares `leaf`, wherever that layout occurs in the record."""

    def __init__(self, leaf: LeafField, pattern: Pattern, swapped: bool) -> None:
        length = pattern.mask.bit_length()
        places = np.flatnonzero(_unpacked(pattern.mask, length))
        self.in_memory = leaf.owner_bits_in_memory((places + pattern.start).astype(np.int32))
        self.runs = runs_of_bits(self.in_memory, swapped)
        self._bits = _unpacked(pattern.bits, length)[places]

    def wanted(self, assembler: Assembler) -> Words:
        return constant(assembler, self.as_words(self._bits))

    def require_in(self, planes: Planes, where: Words | None) -> None:
        found, wanted = planes.read(self.runs), self.as_words(self._bits)
        if (wanted == wanted[0]).all():
            found.require(int(wanted[0]), int(wanted[0]), where)
        else:
            (found ^ self.wanted(planes.assembler)).require(where=where)

    def as_words(self, flags: Array) -> Array:
        """A flag for each of the pattern's bits, as the words that `runs` read."""
        *outer, count = self.in_memory.shape
        padded = np.zeros((*outer, round_up_to(count, WORD_BITS)), np.uint8)
        padded[..., :count] = flags
        return np.packbits(padded, axis=-1, bitorder="little").view("<u4").ravel()


def _unpacked(number: int, length: int) -> Array:
    data = np.frombuffer(number.to_bytes(round_up_div(length, 8), "little"), np.uint8)
    return np.unpackbits(data, bitorder="little")


class Records:
    def __init__(self, assembler: Assembler, plan: Plan, will_change: bool) -> None:
        self.assembler, self.plan = assembler, plan
        self.planes = self.new_planes(will_change)
        # Stored numbers that have been written to every row, and so need not be read back.
        self.known: dict[LeafField, Digits] = {}
        self._runs: dict[LeafField, list[Runs]] = {}
        self._raws: dict[tuple[LeafField, int], Digits] = {}
        self._membership = Membership(assembler)

    def new_planes(self, will_change: bool = True) -> Planes:
        shape = self.plan.shape
        return Planes(self.assembler, shape.size, shape.byte_order == "big", will_change)

    def filled_planes(self, number: int) -> Planes:
        """More planes of the records' size, in which every record has this integer."""
        shape = self.plan.shape
        return self.new_planes().fill(shape.order.to_bytes(number, shape.size))

    def pattern(self, leaf: LeafField, pattern: Pattern) -> PatternBits:
        return PatternBits(leaf, pattern, self.planes.swapped)

    def runs(self, leaf: LeafField) -> list[Runs]:
        """For each digit of a number. Bytes and text have one, with an element for each word."""
        if leaf not in self._runs:
            bits: Any = leaf.memory_bits()
            if isinstance(leaf.field.conversion.fast, BytesForm | TextForm):
                parts = [in_word_order(bits, self.planes.swapped)]
            else:
                parts = np.split(bits, range(WORD_BITS, bits.shape[-1], WORD_BITS), axis=-1)
            self._runs[leaf] = [runs_of_bits(part, self.planes.swapped) for part in parts]
        return self._runs[leaf]

    def raw(self, leaf: LeafField) -> Digits:
        key = leaf, self.planes.version
        if key not in self._raws:
            self._raws[key] = [self.planes.read(runs) for runs in self.runs(leaf)]
        return self._raws[key]

    def stored(self, leaf: LeafField) -> Digits:
        return self.known.get(leaf) or codings.stored_of(self.raw(leaf), coding_of(leaf))

    def among(self, leaf: LeafField, numbers: NumberSet) -> Words:
        extent = leaf.field.conversion.encoding.extent
        return self._membership.flag(self.stored(leaf), extent, numbers)

    def not_among(self, leaf: LeafField, numbers: NumberSet) -> Words:
        return self.among(leaf, NumberSet.between(*leaf.field.conversion.encoding.extent) - numbers)

    def present(self, leaf: LeafField) -> Words | None:
        """A flag; None if the field is always there."""
        present = None
        for selector, numbers in leaf.conditions():
            flag = self.among(selector, numbers)
            present = present & flag if present else flag
        return present

    def absent(self, leaf: LeafField) -> Words:
        flags = [self.not_among(selector, numbers) for selector, numbers in leaf.conditions()]
        return arithmetic.union(flags or [constant(self.assembler, 0)])

    def missing(self, leaf: LeafField) -> Words:
        if leaf.field.missing is None:
            return constant(self.assembler, 0)
        invalid = codings.invalid_bits(self.raw(leaf), coding_of(leaf)).outside(0, 0)
        return self.among(leaf, leaf.field.missing).without(invalid)
