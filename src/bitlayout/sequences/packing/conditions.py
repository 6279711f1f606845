"""What a `when` or a rule's equality says of the unknowns in it."""

from collections.abc import Callable
from functools import partial

from bitlayout.compiler.expressions.terms import (
    Among,
    Binary,
    Constant,
    NoValue,
    Reading,
    Scope,
    Selected,
    Term,
    subterms,
)
from bitlayout.sequences.packing import solver
from bitlayout.sequences.packing.draft import (
    DraftScope,
    NoWindowYet,
)
from bitlayout.sequences.packing.solver import Resort, Task
from bitlayout.sequences.packing.unknowns import Linear, Waiting


def solve_equality(equality: Binary, scope: DraftScope, task: Task, reason: str) -> None:
    try:
        sides = equality.left.evaluate(scope), equality.right.evaluate(scope)
    except NoValue:
        return
    except Waiting as waiting:
        if unknowns := waiting.unknowns:
            task.resorts[Resort.NARROW] = lambda: solver.narrow(unknowns)
        raise
    if not any(isinstance(side, Linear) for side in sides) or float in map(type, sides):
        return
    difference = sides[0] - sides[1]
    if isinstance(difference, Linear):
        terms = zip((equality.left, equality.right), sides, strict=True)
        alone = (side for term, side in terms if isinstance(term, Reading))
        last = next((next(iter(s.factors)) for s in alone if isinstance(s, Linear)), None)
        unknown, factor = solver.only_unknown(task, difference, last)
        value, left_over = divmod(-difference.constant, factor)
        if not left_over:  # Otherwise the rule itself says what is wrong.
            unknown.solve(value, reason)


def as_supposed(test: Callable[[], bool], task: Task) -> bool:
    """What `test` says of a length that can't be solved until that is known."""
    try:
        return test()
    except Waiting as waiting:
        unknown = next((one for one in waiting.unknowns if one.is_solved), None)
        if unknown and unknown.supposed is not None:
            return unknown.tried(unknown.supposed, partial(as_supposed, test, task))
        if unknown:
            task.resorts[Resort.SUPPOSE] = unknown.suppose
        raise


def is_direct(term: Selected) -> bool:
    """Whether it tests the unknown itself, for values that it must have."""
    reading = term.selector
    return not term.negated and (reading.measure == "stored" or reading.kind in ("text", "bytes"))


def numbers_in(term: Term) -> list[int]:
    if isinstance(term, Selected) and not isinstance(term.members, tuple):
        return list(term.members.edges)
    constants = (one.value for one in subterms(term) if isinstance(one, Constant))
    among = (item for one in subterms(term) if isinstance(one, Among) for item in one.constants)
    return [number for number in (*constants, *among) if isinstance(number, int)]


def may_hold(term: Term, scope: Scope) -> bool:
    try:
        return bool(term.evaluate(scope))
    except (Waiting, NoWindowYet):
        return True
    except NoValue:
        return False
