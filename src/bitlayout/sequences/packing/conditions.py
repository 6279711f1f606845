"""What a `when` or a rule's equality says of the unknowns in it."""

from bitlayout.compiler.expressions.terms import (
    Among,
    Asked,
    Binary,
    Constant,
    NoValue,
    Reading,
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


def is_about_sizes(term: Term) -> bool:
    return any(
        isinstance(one, Asked) or (isinstance(one, Reading) and one.measure == "len")
        for one in subterms(term)
    )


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


def may_hold(term: Term, scope: DraftScope) -> bool:
    try:
        return bool(term.evaluate(scope))
    except (Waiting, NoWindowYet):
        return True
    except NoValue:
        return False
