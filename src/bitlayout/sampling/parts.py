"""The parts of a random sequential record, as its expressions see them and as `pack` takes them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bitlayout.compiler.expressions.terms import Absent, NoValue, Query, Reading
from bitlayout.compiler.sequences.tree import Computed, Node, Reference, nodes_of
from bitlayout.sampling.fixed import FixedDraw
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences.parts import PartScope, Placed

# A layout that is this often inside itself is steered towards an end.
_USUAL_RECURSION = 3


class Drawn(Placed):
    """It starts at bit `start`. `window_end` works out where its window now ends."""

    fixed: FixedDraw
    blob: Callable[[], bytes]

    def __init__(
        self,
        node: Node,
        parent: "Drawn | None",
        index: int,
        start: int,
        window_end: Callable[[], int],
    ) -> None:
        self.node, self.parent, self.index = node, parent, index
        self.start, self.end, self.window_end = start, start, window_end
        self.children: dict[int, Drawn] = {}
        # What to give `pack` for it, once the variables are settled.
        self.value: Callable[[], Any] = lambda: None

    def child(self, index: int) -> "Drawn | None":
        return self.children.get(index)

    def count(self) -> int:
        return len(self.children)

    def operand(self, reading: Reading, path: KeyPath) -> Any:
        return self.fixed.read(reading, path)

    def computed(self) -> Any:
        assert isinstance(self.node, Computed)
        try:
            return self.node.expression.term.evaluate(PartScope(self, self.start))
        except NoValue:
            raise Absent(f"{self.path[-1]} has no value") from None


class Worked(NamedTuple):
    """A scope in which any reading is the result of `work`, so that a function can be a term."""

    work: Callable[[], Any]

    def read(self, reading: Reading, path: KeyPath) -> Any:
        return self.work()

    def ask(self, query: Query) -> Any:
        return self.work()


RESULT = Reading(0, (), "value", "integer", "", frozenset())


def goes_too_deep(part: Drawn, node: Node | None) -> bool:
    """Whether `node` leads back to a layout that is inside itself often enough already."""
    around = [layout.node.plan for layout in part.layouts() if isinstance(layout.node, Reference)]
    if node is None or len(around) < _USUAL_RECURSION:
        return False
    plans = (inner.plan for inner in nodes_of(node) if isinstance(inner, Reference))
    return any(around.count(plan) >= _USUAL_RECURSION for plan in plans)
