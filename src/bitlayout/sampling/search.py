"""Changes a record's variables, one at a time, until its goals are met."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from random import Random
from typing import Any, NamedTuple, TypeAlias

from bitlayout.compiler.expressions.terms import Absent, NoValue, Scope, Term
from bitlayout.sampling.distance import FAR, Gap, difference, distance
from bitlayout.sampling.guesses import Guesser
from bitlayout.sampling.variables import Variable
from bitlayout.schema.faults import KeyPath

# A place in the record, and what tells apart the things at that place.
Key: TypeAlias = tuple[KeyPath, object]

_MOST_STEPS = 200
_MOST_VARIABLES = 8
_MOST_NEIGHBOURS = 32
# Of guesses that meet a goal but break another, so many are compared.
_MOST_COMPROMISES = 6
_LONGEST_CHAIN = 4
_MOST_KICKS = 2


class DeadEnd(Exception):
    """These choices lead to no record, though others may. The message says what is in the way."""


class Goal(NamedTuple):
    term: Term
    scope: Scope
    # In words, to follow "no record that".
    text: str = ""
    # A rule of `requires`, which holds if it reads an absent field.
    is_rule: bool = False
    # Only a preference, which gives way to the other goals.
    is_soft: bool = False

    def distance(self, gap: Gap = difference) -> int:
        try:
            return distance(self.term, self.scope, gap=gap)
        except NoValue as error:
            return 0 if self.is_rule and isinstance(error, Absent) else FAR


class _Move(NamedTuple):
    # Whether the goal is still unmet; the hard goals that it breaks, and all; and the distance.
    rank: tuple[bool, int, int, int]
    variable: Variable
    value: Any
    broken: list[Key]


class Search:
    """One attempt at a record. It may go over the record several times, keeping its variables."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        # Something has changed that an earlier part of this pass relied on.
        self.is_stale = False
        self.has_moved = False
        # Rules are to be met by other fields than flags and labels. Or else the kinds of record
        # that have the fewest rules would crowd out the rest.
        self.spares_kinds = False
        # The text of the last goal that could not be met.
        self.obstacle = "has sizes that agree with each other"
        # About how many variables it has read: what a caller limits, so as to give up in time.
        self.effort = 0
        self._variables: dict[Key, Variable] = {}
        self._decisions: dict[Key, Any] = {}
        self._goals: dict[Key, Goal] = {}
        # Those of the pass before, which this one has yet to come to.
        self._older_goals: dict[Key, Goal] = {}
        self._reads: dict[Variable, None] | None = None

    def start_pass(self, spares_kinds: bool) -> None:
        self.spares_kinds = spares_kinds
        self._goals, self._older_goals = {}, self._goals
        self.is_stale = self.has_moved = False

    def variable(self, key: Key, make: Callable[[], Variable]) -> Variable:
        if key not in self._variables:
            self._variables[key] = make()
            self.effort += 5
        return self._variables[key]

    def once(self, key: Key, decide: Callable[[], Any]) -> Any:
        """What `decide` gave on the first pass that came here."""
        if key not in self._decisions:
            self._decisions[key] = decide()
        return self._decisions[key]

    def forget(self, path: KeyPath) -> None:
        """Have the next pass draw a part of the record anew."""
        for table in (self._variables, self._decisions, self._goals):
            for key in [key for key in table if key[0][: len(path)] == path]:
                del table[key]
        self.is_stale = self.has_moved = True

    def read(self, variable: Variable) -> Any:
        self.effort += 1
        if self._reads is not None:
            self._reads[variable] = None
        return variable.value

    @contextmanager
    def watching(self) -> Iterator[dict[Variable, None]]:
        """The variables that are read meanwhile."""
        reads: dict[Variable, None] = {}
        self._reads = reads
        try:
            yield reads
        finally:
            self._reads = None

    def rely_on(self, term: Term, scope: Scope) -> Any:
        """Its value, which the rest of this pass takes as settled."""
        with self.watching() as reads:
            try:
                return term.evaluate(scope)
            except NoValue as error:
                raise DeadEnd(f"can be worked out: {error}") from None
            finally:
                for variable in reads:
                    variable.is_used = True

    def demand(self, key: Key, goal: Goal) -> bool:
        """Meet it now if that can be done, and keep it in mind for later changes."""
        self._goals[key] = goal
        return self._meet(goal, key)

    def wish(self, term: Term, scope: Scope) -> None:
        """Meet it now, unless that breaks a goal, and then forget it."""
        self._meet(Goal(term, scope, is_soft=True), None)

    def unmet(self) -> Goal | None:
        goals = self._goals.values()
        return next((goal for goal in goals if not goal.is_soft and goal.distance()), None)

    def _meet(self, goal: Goal, key: Key | None, frozen: tuple[Variable, ...] = ()) -> bool:
        """A change that breaks other goals is followed by mending those, with it `frozen`."""
        kicks = _MOST_KICKS
        for _ in range(2 if goal.is_soft else _MOST_STEPS):
            with self.watching() as reads:
                remaining = goal.distance()
            for variable in reads if key else ():
                variable.readers[key] = None
            if not remaining:
                return True
            free = [variable for variable in reads if variable.draw and variable not in frozen]
            if goal.is_rule and self.spares_kinds:
                free = [variable for variable in free if not variable.is_a_kind] or free
            chosen = self.rng.sample(free, min(len(free), _MOST_VARIABLES))
            move = self._best_move(goal, key, chosen, remaining)
            if move is None and len(free) > len(chosen):
                continue
            if move is None:
                if not (goal.is_rule and free and kicks) or frozen:
                    return False
                # No one change helps, as with `a * b == 4096`, so go on from somewhere else.
                variable, kicks = self.rng.choice(free), kicks - 1
                assert variable.draw
                move = _Move((True, 0, 0, 0), variable, variable.draw(), [])
            move.variable.value = move.value
            self.is_stale |= move.variable.is_used
            self.has_moved = True
            for other in move.broken if len(frozen) < _LONGEST_CHAIN else ():
                if other in self._goals:
                    self._meet(self._goals[other], other, (*frozen, move.variable))
            if move.broken:  # Two goals that exclude each other would take turns for ever.
                frozen = (*frozen, move.variable)
        return not goal.distance()

    def _best_move(
        self, goal: Goal, key: Key | None, variables: list[Variable], now: int
    ) -> _Move | None:
        """None if no change of one variable brings the goal nearer."""
        moves: list[_Move] = []
        for variable in variables:
            start, neighbours, compromises = variable.value, self._neighbours(variable, key), 0
            for guess in Guesser(self.rng, variable, goal.scope, goal.distance).guesses(goal.term):
                if guess is None or (variable.numbers and guess not in variable.numbers):
                    continue
                variable.value = guess
                if (remaining := goal.distance()) >= now or (remaining and compromises):
                    continue
                broken = {other: one for other, one in neighbours.items() if one.distance()}
                hard = [other for other, one in broken.items() if not one.is_soft]
                if not (hard and goal.is_soft):
                    rank = bool(remaining), len(hard), len(broken), remaining
                    moves.append(_Move(rank, variable, guess, hard))
                compromises += not remaining
                if compromises == _MOST_COMPROMISES or not (remaining or broken):
                    break
            variable.value = start
            if moves and not any(moves[-1].rank):
                break
        return min(moves, key=lambda move: move.rank, default=None)

    def _neighbours(self, variable: Variable, own: Key | None) -> dict[Key, Goal]:
        """The other goals that read it, and that are met now."""
        keys: Any = islice(reversed(variable.readers), _MOST_NEIGHBOURS)
        goals = {key: self._goals.get(key) or self._older_goals.get(key) for key in keys}
        return {key: one for key, one in goals.items() if one and key != own and not one.distance()}
