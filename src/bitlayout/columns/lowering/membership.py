"""Whether a stored number is in a set, by the cheapest test that suits the set."""

import numpy as np

from bitlayout.columns.machine import arithmetic
from bitlayout.columns.machine.arithmetic import Digits
from bitlayout.columns.machine.assembler import Assembler
from bitlayout.columns.machine.instructions import WORD_BITS
from bitlayout.columns.machine.steps import Operand, Register, Step
from bitlayout.columns.machine.vectors import Words, constant, words
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.number_sets import NumberSet

# A look-up or a search costs about as much as comparing with this many intervals.
_COMPARED_BEFORE_A_TABLE, _COMPARED_BEFORE_A_SEARCH = 2, 16
_LONGEST_TABLE = 1 << 16


class _SharedTable:
    """One look-up answers for 32 sets: bit k of an entry says that its number is in set k."""

    def __init__(self, index: Words, length: int) -> None:
        self.sets: dict[NumberSet, int] = {}
        self._entries: Array = np.zeros(length, np.uint32)
        result = Register(index.depth)
        step = Step("look_up", result, (index.operand,), index.depth, table=self._entries)
        index.assembler.add(step)
        self._found = Words(index.assembler, Operand(result), index.depth)

    def flag(self, numbers: NumberSet, least: int) -> Words:
        if numbers not in self.sets:
            bit = self.sets[numbers] = len(self.sets)
            for low, high in numbers.intervals:
                self._entries[low - least : high - least + 1] |= np.uint32(1 << bit)
        return self._found >> self.sets[numbers] & 1


class Membership:
    def __init__(self, assembler: Assembler) -> None:
        self._assembler = assembler
        self._tables: dict[Operand, _SharedTable] = {}

    def flag(self, stored: Digits, extent: tuple[int, int], numbers: NumberSet) -> Words:
        """`extent` has the least and the greatest number that `stored` can be."""
        least, most = extent
        others = NumberSet.between(least, most) - numbers
        fewest = min(len(numbers.intervals), len(others.intervals))
        if not fewest:
            return constant(self._assembler, 1 if numbers else 0)
        if fewest > _COMPARED_BEFORE_A_TABLE and most - least < _LONGEST_TABLE:
            return self._table(stored[0] - least, most - least + 1, numbers).flag(numbers, least)
        if fewest > _COMPARED_BEFORE_A_SEARCH and len(stored) == 1:
            edges = [edge - least for edge in numbers.edges if edge <= most]
            return words("search", stored[0] - least, table=edges) & 1
        if len(numbers.intervals) == fewest:
            return arithmetic.union([_within(stored, *ends) for ends in numbers.intervals])
        first, *rest = (arithmetic.outside(stored, *ends) for ends in others.intervals)
        for flag in rest:
            first &= flag
        return first

    def _table(self, index: Words, length: int, numbers: NumberSet) -> _SharedTable:
        table = self._tables.get(index.operand)
        if table is None or (len(table.sets) == WORD_BITS and numbers not in table.sets):
            table = self._tables[index.operand] = _SharedTable(index, length)
        return table


def _within(stored: Digits, low: int, high: int) -> Words:
    if len(stored) == 1:
        return stored[0].within(low, high)
    return arithmetic.outside(stored, low, high) ^ 1
