"""The drafts of fields that are found by an offset, and the windows that they lie in."""

from typing import TYPE_CHECKING, Any

from bitlayout.compiler.expressions.terms import NoValue
from bitlayout.compiler.sequences.tree import Seek, Within
from bitlayout.numeric import round_up_div
from bitlayout.sequences import messages
from bitlayout.sequences.holders import Holder
from bitlayout.sequences.packing import solver
from bitlayout.sequences.packing.draft import Draft, DraftScope, NoWindowYet
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.packing.solver import Resort, Task
from bitlayout.sequences.packing.unknowns import Linear, Pending, Waiting
from bitlayout.sequences.parts import Part
from bitlayout.sequences.seeking import origin_of

if TYPE_CHECKING:
    from bitlayout.sequences.packing.packer import Packer


class Window:
    """The fields that `seek` puts in one window."""

    def __init__(self, packer: "Packer") -> None:
        self.seeks: list[SeekDraft] = []
        # The bytes that its sequence takes, once they are known.
        self.sequence_size: int | None = None
        self.sequence_known = Pending()
        # Where the fields end that have an offset so far.
        self.end = 0
        self._packer = packer
        self._placed = 0

    def extent(self, sequence_size: int) -> int:
        """The bytes that hold its sequence and all those fields."""
        if self.sequence_size is None:
            self.sequence_size = sequence_size
            self.sequence_known.settled()
        while self._placed < len(self.seeks):
            self.seeks[self._placed].placed.wait()
            self._placed += 1
        return max(sequence_size, self.end)

    def write(self, output: Output, start: int) -> None:
        for seek in self.seeks:
            at = start + 8 * seek.offset
            if at + seek.inner.size() > 8 * len(output.data):
                raise seek.error("lies outside its window")
            seek.inner.write(output, at)


class SeekDraft(Draft):
    node: Seek

    def take(self, value: Any) -> None:
        if self.packer.is_editing:
            raise self.error("is found by seek, so it can only be changed where it is")
        self.placed, self.offset = Pending(), 0
        self.window: Window | None = None
        self.packer.solver.add(self._place)
        self._value = value
        try:
            self._enter()
        except Waiting:
            self._entered = Pending()

    def _enter(self) -> None:
        """Join the window, before anything inside looks for it."""
        self.window = self._find_window()
        self.window.seeks.append(self)
        self.inner = self.packer.draft(self.node.inner, self, 0, self._value, None)

    def _find_window(self) -> Window:
        origin = self.node.origin
        try:
            start: Holder = origin_of(origin, self, DraftScope(self)) if origin else self
        except NoValue as error:
            raise self.error(f"its origin is no window: {error}") from None
        is_a_window = isinstance(start.node, Within)
        around = (
            start.outwards() if is_a_window else start.parent.outwards() if start.parent else ()
        )
        for holder in around:
            if isinstance(holder.node, (Within, Seek)):
                if isinstance(window := getattr(holder, "window", None), Window):
                    return window
                raise self.error("can't be put inside a record that is given whole")
        return self.packer.window

    def child(self, index: int) -> Holder:
        if self.window is None:
            self._entered.wait()
        return self.inner

    def _place(self, task: Task) -> None:
        if self.window is None:
            self._enter()
            self._entered.settled()
        window = self.window
        assert window
        try:
            offset = self.evaluate(self.node.offset, "seek", DraftScope(self))
        except NoWindowYet:
            raise self.error("its offset counts from the end, so packing can't place it") from None
        size = round_up_div(self.inner.size(), 8)
        if isinstance(offset, Linear):
            unknown, _ = solver.only_unknown(task, offset, last=[*offset.factors][-1])
            if window.sequence_size is None:
                raise Waiting(window.sequence_known, unknown)

            def go_last() -> None:
                solver.bound(task, offset, max(window.end, window.sequence_size or 0), Resort.PLACE)
                unknown.choose()

            task.resorts[Resort.PLACE] = go_last
            raise Waiting(unknown)
        if offset < 0:
            raise self.error(messages.negative("offset", self.node.offset.text, offset))
        self.offset = int(offset)
        window.end = max(window.end, self.offset + size)
        self.placed.settled()

    def compare(self, part: Part) -> None:
        assert part.children[0]
        self.inner.compare(part.children[0])
