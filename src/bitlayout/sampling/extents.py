"""Keeps a random record's sizes and counts modest, and equal to what they measure."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from bitlayout.compiler.expressions.terms import (
    Binary,
    Constant,
    Logical,
    NoValue,
    Query,
    Reading,
    Scope,
    Term,
)
from bitlayout.compiler.sequences.tree import Seek
from bitlayout.numeric import round_up_div
from bitlayout.sampling.parts import Drawn
from bitlayout.sampling.search import DeadEnd, Goal, Search
from bitlayout.sampling.variables import Variable
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.sequences.parts import PartScope

MOST_BYTES = 1 << 24
MOST_ELEMENTS = 1 << 16
# Of the parts in a window, the search may resize only the last few, so that its work stays small.
_MOST_FLEXIBLE = 4


class Amount(NamedTuple):
    """A size or a count, as the variables now have it."""

    term: Term
    scope: Scope
    text: str = "its size"

    def value(self) -> int:
        return int(self.term.evaluate(self.scope))


class Flexible(NamedTuple):
    """A part whose bits follow from the variables, and the bits that this pass gave it."""

    measure: Callable[[], int]
    bits: int


def settle(
    search: Search, part: Drawn, node: object, amount: Amount, usual: range, most: int, limit: int
) -> None:
    """Bring an amount into `usual`. Now and then it stays as drawn, up to `most`, so that its
    field's bounds come up too. Only a rule takes it further, as far as `limit`.
    """
    term, scope, _ = amount

    def choose_a_cap() -> int:
        is_in_an_array = any(isinstance(step, int) for step in part.path)
        may_stay = not is_in_an_array and len(usual) > 1 and search.rng.random() < 0.15
        if may_stay and not Goal(_up_to(term, most), scope).distance():
            return max(most, usual.stop)
        search.wish(Binary("==", term, Constant(search.rng.choice(usual))), scope)
        return 2 * usual.stop

    cap = search.once((part.path, node), choose_a_cap)
    text = f"has {amount.text} from 0 to {limit:,}, for {dotted(part.path)}"
    if not search.demand((part.path, node), Goal(_up_to(term, limit), scope, text)):
        raise DeadEnd(text)
    modest = Goal(_up_to(term, cap), scope, is_soft=True)
    search.demand((part.path, (node, "cap")), modest)


def _up_to(term: Term, most: int) -> Term:
    return Logical("and", Binary(">=", term, Constant(0)), Binary("<=", term, Constant(most)))


class _Sides(NamedTuple):
    """Adds the size of a window's content, as `_CONTENT`, to what its `size` can read."""

    scope: Scope
    content: Callable[[], int]

    def read(self, reading: Reading, path: KeyPath) -> object:
        return self.content() if reading is _CONTENT else self.scope.read(reading, path)

    def ask(self, query: Query) -> object:
        return self.scope.ask(query)


_CONTENT = Reading(0, (), "value", "integer", "its content", frozenset())


def fit(
    search: Search,
    path: KeyPath,
    amount: Amount,
    bits: int,
    flexible: list[Flexible],
    has_slack: bool,
) -> None:
    """Have a window hold its content, of `bits`, by changing either. Or else draw it anew."""
    last = flexible[-_MOST_FLEXIBLE:]

    def content() -> int:
        sizes = [part.measure() for part in last]
        if min(sizes, default=0) < 0:
            raise NoValue("a size is negative")
        return round_up_div(bits + sum(sizes) - sum(part.bits for part in last), 8)

    term = Binary(">=" if has_slack else "==", amount.term, _CONTENT)
    text = f"fills {amount.text}" + (f", in {dotted(path)}" if path else "")
    if not search.demand((path, amount.term), Goal(term, _Sides(amount.scope, content), text)):
        search.forget(path)
        search.obstacle = text


def offset_variables(search: Search, part: Drawn, seek: Seek) -> set[Variable]:
    """Those that move a sought field, and that `pack` is to choose so that nothing overlaps."""
    offset = Amount(seek.offset.term, PartScope(part, part.start))
    text = f"has a place for {dotted(part.path)}, at {seek.offset.text}"
    goal = Goal(Binary(">=", offset.term, Constant(0)), offset.scope, text)
    if not search.demand((part.path, seek), goal):
        return set()
    with search.watching() as reads:
        start = offset.value()
    steps = {}
    for variable in (variable for variable in reads if variable.draw and variable.numbers):
        step = 1 if variable.value < variable.numbers.most else -1
        variable.value += step
        with suppress(NoValue):  # It is an index, and no distance.
            steps[variable] = abs(offset.value() - start)
        variable.value -= step
    least = min(filter(None, steps.values()), default=None)
    return {variable for variable, moved in steps.items() if moved == least}
