"""The drafts of windows and arrays, whose sizes and counts are equations to solve."""

from collections.abc import Mapping, Set
from typing import Any

from bitlayout.compiler.expressions.terms import Asked, Expression, Reading, subterms
from bitlayout.compiler.sequences.tree import Extent, Repeat, Within, least_bits
from bitlayout.engines.storage import storage
from bitlayout.numeric import round_up_div
from bitlayout.schema import limits
from bitlayout.schema.faults import dotted
from bitlayout.sequences import bits, messages
from bitlayout.sequences.holders import PREFIX, Holder
from bitlayout.sequences.packing import solver
from bitlayout.sequences.packing.draft import UNSET, Draft, DraftScope, NoWindowYet, is_given
from bitlayout.sequences.packing.numbers import BlockDraft, prefix_value, repeated
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.packing.seeks import Window
from bitlayout.sequences.packing.solver import Resort, Task
from bitlayout.sequences.packing.spans import SpanDraft
from bitlayout.sequences.packing.unknowns import Linear, Pending, Waiting
from bitlayout.sequences.parts import Part
from bitlayout.wording import counted, shown


class _Measured(Draft):
    """Something with an extent, which may be a prefix."""

    prefix: BlockDraft | None = None

    def _take_extent(self, extent: Extent, key: str) -> None:
        self._extent, self._key, self._decided = extent, key, Pending()
        if not isinstance(extent, Expression):
            prefix = self.packer.draft(extent, self, PREFIX, UNSET, self.base and self.base.prefix)
            assert isinstance(prefix, BlockDraft)
            self.prefix = prefix

    def _prefix_bits(self) -> int:
        return self.prefix.size() if self.prefix else 0

    def _stated(self, task: Task | None = None) -> Linear | int | None:
        """None if only reading the record back can tell."""
        extent = self._extent
        if not isinstance(extent, Expression):
            assert self.prefix
            return prefix_value(self.prefix)  # type: ignore[no-any-return]
        try:
            value = self.evaluate(extent, self._key, DraftScope(self))
        except NoWindowYet:
            return None
        except Waiting as waiting:
            if task and (unknowns := waiting.unknowns):
                task.resorts[Resort.NARROW] = lambda: solver.narrow(unknowns)
            raise
        if not isinstance(value, Linear):
            return int(value)
        asked = (term.query for term in subterms(extent.term) if isinstance(term, Asked))
        return None if "remaining" in asked else value

    def _match(self, task: Task, actual: int, noun: str) -> None:
        """Have the extent come to exactly `actual`."""
        stated = self._stated(task)
        if isinstance(stated, Linear):
            unknown, factor = solver.only_unknown(task, stated)
            value, left_over = divmod(actual - stated.constant, factor)
            if left_over:
                raise self.error(
                    f"has {counted(actual, noun)}, which its {self._key}, {self._text}, "
                    f"can't come to; it goes in steps of {shown(abs(factor))}"
                )
            unknown.solve(value, f"the {counted(actual, noun)} of {dotted(self.path)}")
        elif stated is not None and stated != actual:
            self._disagree(stated, actual, noun)

    def _at_least(self, task: Task, least: int, noun: str, resort: Resort, spare: int = 0) -> int:
        """The extent. If it is free to, it has room for `spare` more."""
        stated = self._stated(task)
        if isinstance(stated, Linear):
            raise solver.bound(task, stated, least + spare, resort)
        if stated is not None and stated < least:
            self._disagree(stated, least, noun)
        return least + spare if stated is None else max(stated, least)

    @property
    def _text(self) -> str:
        return self._extent.text if isinstance(self._extent, Expression) else "a prefix"

    def _disagree(self, stated: int, actual: int, noun: str) -> None:
        if not self.packer.is_judging:
            return
        extent, claim = self._extent, f"its {self._key} is {shown(stated)}"
        assert isinstance(extent, Expression)  # A prefix is never given, so it always agrees.
        if stated < 0:
            raise self.error(messages.negative(self._key, extent.quoted(DraftScope(self)), stated))
        if isinstance(extent.term, Reading):
            claim = f"its {self._key}, {extent.text}, is {shown(stated)}"
        elif extent.text != str(stated):
            claim += f", from {extent.quoted(DraftScope(self))}"
        raise self.error(f"has {counted(actual, noun)}, but {claim}")

    def _write_prefix(self, output: Output, at: int) -> int:
        if self.prefix:
            self.prefix.write(output, at)
        return at + self._prefix_bits()


class WindowDraft(_Measured):
    node: Within

    def take(self, value: Any) -> None:
        self._take_extent(self.node.size, self.node.key)
        self.window = Window(self.packer)
        self._bytes = 0
        base = self.base and self.base.children[0]
        self.inner = self.packer.draft(self.node.inner, self, 0, value, base)
        self.packer.solver.add(self._solve)

    def child(self, index: int) -> Holder:
        return self.inner

    def start_of(self, child: Draft) -> int:
        return 0 if child is self.prefix else self._prefix_bits()

    def stated_end(self) -> int:
        """In bits from its own start, if that does not follow from what is inside."""
        try:
            stated = self._stated()
        except Waiting:
            stated = None
        if not isinstance(stated, int):
            raise NoWindowYet("remaining() is not known")
        return self._prefix_bits() + 8 * stated

    @property
    def _span(self) -> SpanDraft | None:
        """The bytes or text that have this window to themselves."""
        inner: Holder | None = self.inner
        while isinstance(inner, Draft) and inner.is_a_choice:
            inner = inner.child(0)
        return inner if isinstance(inner, SpanDraft) else None

    def _unread(self) -> bytes:
        """What the base left unread. Padding is kept only while nothing moves it."""
        inner = self.base and self.base.children[0]
        if not (self.base and inner):
            return b""
        unread = bytes(self.base.source.data[round_up_div(inner.end, 8) : self.base.end // 8])
        is_unmoved = inner.end - inner.start == self.inner.size()
        return unread if is_unmoved or (self.node.key == "size" and any(unread)) else b""

    def _needed(self) -> int:
        return self.window.extent(round_up_div(self.inner.size(), 8) + len(self._unread()))

    def _is_padded(self) -> bool:
        is_sought = self.node in self.packer.engine.roles.sought
        is_filled = bool(self._span and self._span.filler)
        return self.node.rest or is_sought or is_filled or self.inner.is_blank()

    def _solve(self, task: Task) -> None:
        if not self._is_padded():
            self._match(task, self._needed(), "byte")
            return
        span, is_blank = self._span, self.inner.is_blank()
        resort = Resort.LEAVE_EMPTY if is_blank else Resort.ROUND_UP
        has_a_nul = span and span.node.padding == "nul_terminated" and not is_blank
        spare = len(span.filler or b"") if span and has_a_nul else 0
        self._bytes = self._at_least(task, self._needed(), "byte", resort, spare)
        if self._bytes > limits.SEQUENCE_BYTES:
            raise self.error(f"is {counted(self._bytes, 'byte')}: {limits.SEQUENCE_TOO_LARGE}")
        self._decided.settled()

    def measure(self) -> int:
        if not self._is_padded():
            return self._prefix_bits() + 8 * self._needed()
        self._decided.wait()
        return self._prefix_bits() + 8 * self._bytes

    def write(self, output: Output, at: int) -> None:
        end, start = at + self.size(), self._write_prefix(output, at)
        if isinstance(self.inner, ArrayDraft) and self.inner.is_blank():
            self.inner.fill(end - start)
        self.inner.write(output, start)
        used = start + 8 * round_up_div(self.inner.size(), 8)
        padding = self._unread()
        if filler := self._span and self._span.filler:
            padding = filler * ((end - used) // 8 // len(filler))
        output.put_bytes(self, used, padding)
        self.window.write(output, start)

    def compare(self, part: Part) -> None:
        super().compare(part)
        assert part.children[0]
        self.inner.compare(part.children[0])


class ArrayDraft(_Measured):
    node: Repeat

    def take(self, value: Any) -> None:
        array, base = self.node, self.base
        self._elements: list[Draft] = []
        self._starts = [0]
        # Packed elements that need no drafts: those of the base, or ones that are not given.
        self._kept: Part | None = None
        value = value if is_given(value) or base else array.default
        self._is_blank = value is None and base is None
        if is_given(value):
            self._add([(item, None) for item in self._items(value)])
        elif base and array.packed:
            self._kept = base
        elif base:
            self._add([(UNSET, child) for child in base.children])
        if array.count is not None:
            self._take_extent(array.count, "count")
            self.packer.solver.add(self._solve)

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
        if block:
            self._kept = repeated(self, block, count)
        elif count > limits.EMPTY_PARTS:
            raise self.error(f"has {counted(count, 'element')}, too many to leave out; give them")
        else:
            self._add([(UNSET, None)] * count)
        self._decided.settled()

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
