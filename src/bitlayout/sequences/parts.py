"""Where each part of a record lies, as a walker found it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from bitlayout.compiler.expressions.terms import Absent, NoValue, Query, Reading
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.sequences.tree import Computed, Node, Repeat, Seek, Span, Varint, Within
from bitlayout.engines.operands import hops_to, operand
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences import bits, holders
from bitlayout.sequences.holders import Holder, block_of

if TYPE_CHECKING:
    from bitlayout.sequences.walker import Walker

# The end of a part that the walker has not left yet.
UNFINISHED = -1


class Placed(Holder):
    """One whose first bit and whose window are known."""

    __slots__ = ()
    start: int
    window_end: Callable[[], int]


class Part(Placed):
    """`start` and `end` count the bits of `source.data`, and take in any prefix or terminator.

    `found` is what else the walker learnt: an array's count, a varint's bits, the index of a
    choice's case, and the first bit inside a window. Once they are asked for, it is also the window
    of a seek, or False if that is absent, and a `value` or the reason why there is none.
    """

    __slots__ = ("children", "end", "found", "prefix", "source", "start")
    parent: "Part | None"

    def __init__(
        self, source: "Walker", node: Node, parent: "Part | None", index: int, start: int
    ) -> None:
        self.source, self.node, self.parent, self.index = source, node, parent, index
        self.start, self.end = start, UNFINISHED
        # Packed elements are not listed, and nor is what a seek leads to until it is followed.
        self.children: list[Part | None] = []
        self.prefix: Part | None = None
        self.found: Any = None

    def child(self, index: int) -> "Part | None":
        if isinstance(self.node, Repeat) and (block := self.node.packed):
            start = self.end - (self.found - index) * block.width
            element = Part(self.source, block, self, index, start)
            element.end = start + block.width
            return element
        found = self.children[index] if index < len(self.children) else None
        if found and isinstance(found.node, Seek) and not self.source.follow(found):
            return None
        return found

    def content(self) -> "Part | None":
        found: Any = super().content()
        return found  # type: ignore[no-any-return]

    def count(self) -> int:
        return int(self.found)

    def image(self) -> Image:
        """Of a block or a varint."""
        block = block_of(self.node)
        assert block
        if isinstance(self.node, Varint):
            return bits.image_of(block, self.found)
        return bits.read_block(self.source.data, self.start, block)

    def operand(self, reading: Reading, path: KeyPath) -> Any:
        block = block_of(self.node)
        assert block
        return operand(hops_to(block.plan, self.image(), reading, path)[-1], reading)

    def own_bytes(self) -> bytes:
        return bytes(self.source.data[self.start // 8 : self.end // 8])

    def blob(self) -> bytes:
        span = self.node
        assert isinstance(span, Span)
        data = self.own_bytes().removesuffix(span.terminator)
        return span.charset.unpadded(data, span.padding) if span.charset and span.padding else data

    def computed(self) -> Any:
        assert isinstance(self.node, Computed)
        expression = self.node.expression
        if self.found is None:
            try:
                value = expression.term.evaluate(PartScope(self, self.start))
                self.found = {"integer": int, "bool": bool}.get(expression.kind, type(value))(value)
            except NoValue:
                self.found = Absent(f"{self.path[-1]} has no value")
        if isinstance(self.found, Absent):
            raise self.found.with_traceback(None)
        return self.found

    @property
    def window(self) -> tuple[int, int]:
        """The first bit and the end of the window that it is in."""
        for outer in self.parent.outwards() if self.parent else ():
            if isinstance(outer.node, Within) and outer.end != UNFINISHED:
                return outer.found, outer.end
            if isinstance(outer.node, Seek):
                start, end = outer.found
                return start, end
        return self.source.window

    def window_end(self) -> int:
        return self.window[1]


class PartScope(NamedTuple):
    """What an expression of `anchor` sees when the walker is at bit `at`."""

    anchor: Placed
    at: int
    item: Placed | None = None

    def read(self, reading: Reading, path: KeyPath) -> Any:
        return holders.read(holders.start_of(reading, self.anchor, self.item), reading, path)

    def ask(self, query: Query) -> int:
        if query == "index":
            return holders.element_index(self.anchor, self.item)
        if query == "position":
            return (self.at - self.anchor.layouts()[0].start) // 8
        return (self.anchor.window_end() - self.at) // 8
