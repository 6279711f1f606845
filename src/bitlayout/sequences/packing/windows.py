"""The draft of a `size` or a `fill`."""

from typing import Any

from bitlayout.compiler.sequences.tree import Within
from bitlayout.numeric import round_up_div
from bitlayout.schema import limits
from bitlayout.sequences.holders import Holder
from bitlayout.sequences.packing.arrays import ArrayDraft
from bitlayout.sequences.packing.draft import Draft, NoWindowYet
from bitlayout.sequences.packing.extents import Measured
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.packing.seeks import Window
from bitlayout.sequences.packing.solver import Resort, Task
from bitlayout.sequences.packing.spans import SpanDraft
from bitlayout.sequences.packing.unknowns import Waiting
from bitlayout.sequences.parts import Part
from bitlayout.wording import counted


class WindowDraft(Measured):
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
        old, width = self.base and self.base.children[0], self.inner.size()
        if old and old.end - old.start == width:  # The bits that are left of its last byte.
            self.copy_from_base(output, start + width, old.end, -width % 8)
        padding = self._unread()
        if filler := self._span and self._span.filler:
            padding = filler * ((end - used) // 8 // len(filler))
        output.put_bytes(self, used, padding)
        self.window.write(output, start)

    def compare(self, part: Part) -> None:
        super().compare(part)
        assert part.children[0]
        self.inner.compare(part.children[0])
