"""The draft of an array."""

from collections.abc import Mapping, Set
from typing import Any

from bitlayout.compiler.sequences.tree import Repeat, least_bits
from bitlayout.engines.storage import storage
from bitlayout.schema import limits
from bitlayout.sequences import bits
from bitlayout.sequences.holders import Holder
from bitlayout.sequences.packing.conditions import may_hold
from bitlayout.sequences.packing.draft import UNSET, Draft, DraftScope, is_given
from bitlayout.sequences.packing.extents import Measured
from bitlayout.sequences.packing.numbers import repeated
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.packing.solver import Resort, Task
from bitlayout.sequences.parts import Part
from bitlayout.wording import counted, shown


class ArrayDraft(Measured):
    node: Repeat

    def take(self, value: Any) -> None:
        array, base = self.node, self.base
        self._elements: list[Draft] = []
        self._starts = [0]
        # Packed elements that need no drafts: those of the base, or ones that are not given.
        self._kept: Part | None = None
        self._holds_sizes = array in self.packer.engine.roles.arrays_of_sizes
        value = value if is_given(value) or base else array.default
        self._is_blank = value is None and base is None
        if is_given(value):
            self._add([(item, None) for item in self._items(value)])
        elif base and self._holds_sizes and base not in self.packer.touched:
            self._add([(UNSET, base.child(index)) for index in range(base.count())])
        elif base and array.packed:
            self._kept = base
        elif base:
            self._add([(UNSET, child) for child in base.children])
        if array.count is not None:
            self._take_extent(array.count, "count")
            self.packer.solver.add(self._solve)
        elif array.until and not array.fills:
            self.packer.judgements.append(self._judge_end)

    def _items(self, value: Any) -> list[Any]:
        is_ordered = not isinstance(value, (str, Mapping, Set, storage.RecordBase))
        if not (is_ordered and hasattr(value, "__len__") and getattr(value, "ndim", None) != 0):
            raise self.error(f"needs a list of its elements, not {shown(value)}")
        return list(value.tolist() if isinstance(value, memoryview) else value)

    def _add(self, items: list[tuple[Any, Part | None]]) -> None:
        for index, (value, base) in enumerate(items):
            self._elements.append(self.packer.element(self.node.element, self, index, value, base))

    def _solve(self, task: Task) -> None:
        if not self._is_blank:
            self._match(task, self.count(), "element")
            return
        count = self._at_least(task, 0, "element", Resort.LEAVE_EMPTY)
        block = self.node.packed
        if count * least_bits(self.node.element) > 8 * limits.SEQUENCE_BYTES:
            raise self.error(f"has {counted(count, 'element')}: {limits.SEQUENCE_TOO_LARGE}")
        if block and (count > limits.EMPTY_PARTS or not self._holds_sizes):
            self._kept = repeated(self, block, count)
        elif count > limits.EMPTY_PARTS:
            raise self.error(f"has {counted(count, 'element')}, too many to leave out; give them")
        else:
            self._add([(UNSET, None)] * count)
        self._decided.settled()

    def _judge_end(self) -> None:
        """Reading it back would take what follows for elements, and blame that."""
        until = self.node.until
        assert until
        last = self._elements[-1] if self._elements else None
        scope = DraftScope(self, self.size, last)
        if last is None or not may_hold(until.term, scope):
            raise self.error(f"must end with an element for which {until.text}")

    def is_blank(self) -> bool:
        return self._is_blank and self.node.fills

    def fill(self, width: int) -> None:
        """Elements that are not given may have defaults, which the window's zeros would lack."""
        if block := self.node.packed:
            self._kept, self._bits = repeated(self, block, width // block.width), None

    def count(self) -> int:
        if self._is_blank and self.node.count is not None:
            self._decided.wait()
        return self._kept.count() if self._kept else len(self._elements)

    def child(self, index: int) -> Holder | None:
        return self._kept.child(index) if self._kept else self._elements[index]

    def _start(self, index: int) -> int:
        while len(self._starts) <= index:
            self._starts.append(self._starts[-1] + self._elements[len(self._starts) - 1].size())
        return self._starts[index]

    def start_of(self, child: Draft) -> int:
        return 0 if child is self.prefix else self._prefix_bits() + self._start(child.index)

    def _element_bits(self) -> int:
        block = self.node.packed
        return self.count() * block.width if block else self._start(self.count())

    def measure(self) -> int:
        return self._element_bits() + self._prefix_bits()

    def write(self, output: Output, at: int) -> None:
        at, block = self._write_prefix(output, at), self.node.packed
        if self._kept and block:
            width, source = self._element_bits(), self._kept.source.data
            output.copy(self, at, source, self._kept.end - width, width, bits.is_msb_first(block))
        for index, element in enumerate(self._elements):
            element.write(output, at + self._start(index))

    def compare(self, part: Part) -> None:
        given, found = self.count(), part.count()
        # What is read from a window's padding is no difference.
        if found < given or (found > given and not self.node.fills):
            why = f", as it ends when {self.node.until.text}" if self.node.until else ""
            raise self.misread(f"with {counted(found, 'element')}, not {given}{why}")
        if not self.node.packed:
            for element, child in zip(self._elements, part.children, strict=False):
                assert child
                element.compare(child)
