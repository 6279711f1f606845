"""What packing has yet to decide, and arithmetic on it."""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn


class Pending:
    """Something that is not decided yet. Each of `waiters` is called once it is."""

    def __init__(self) -> None:
        self.is_settled = False
        self.waiters: list[Callable[[], None]] = []

    def settled(self) -> None:
        self.is_settled = True
        while self.waiters:
            self.waiters.pop(0)()

    def wait(self) -> None:
        if not self.is_settled:
            raise Waiting(self)


class Guessable(Pending):
    """The length of a varint whose number is not known yet."""

    def __init__(self, guess: Callable[[], None]) -> None:
        super().__init__()
        self.guess = guess


class Waiting(Exception):
    """The work can go on once one of `on` is decided."""

    def __init__(self, *on: Pending) -> None:
        self.on = on

    @property
    def unknowns(self) -> list["Unknown"]:
        return [one for one in self.on if isinstance(one, Unknown) and not one.is_settled]


class Unknown(Pending):
    """A field that is not given, and that packing may work out or choose."""

    def __init__(self, is_solved: bool, has_default: bool) -> None:
        super().__init__()
        # Otherwise it is only a selector.
        self.is_solved = is_solved
        self.has_default = has_default
        # What the sizes that are rounded up ask of it.
        self.floor: int | None = None
        self.ceiling: int | None = None
        # The `when` of each given field that it decides, and the numbers that those mention.
        self.conditions: list[Callable[[], bool]] = []
        self.landmarks: set[int] = set()
        # What it reads as while a value is tried against those.
        self.trial: int | None = None
        # What it is taken to be by the `when`s of fields that are not given, until it is solved.
        self.supposed: int | None = None

    def solve(self, value: int, reason: str) -> None:
        """`reason` names what it is worked out from."""
        raise NotImplementedError

    def select(self, members: Any) -> None:
        """Take the one value of `members`, if other selections leave just one."""
        raise NotImplementedError

    def choose(self) -> None:
        """Take the least value within the bounds that suits the conditions, or else the default."""
        self.settled()

    def suppose(self) -> None:
        """Set `supposed` to what `choose` would take, and leave it open to be solved."""
        raise NotImplementedError

    def tried(self, value: int, test: Callable[[], bool]) -> bool:
        """What `test` says while this reads as `value`."""
        raise NotImplementedError


class Linear:
    """A constant plus a multiple of each of some unknowns. Whatever is not linear has to wait."""

    def __init__(self, factors: dict[Unknown, int], constant: int = 0) -> None:
        self.factors, self.constant = factors, constant

    @staticmethod
    def _of(factors: Iterable[tuple[Unknown, int]], constant: int) -> "Linear | int":
        kept = {unknown: factor for unknown, factor in factors if factor}
        return Linear(kept, constant) if kept else constant

    def __add__(self, other: "Linear | int") -> "Linear | int":
        other = other if isinstance(other, Linear) else Linear({}, other)
        sums = self.factors | {
            unknown: self.factors.get(unknown, 0) + factor
            for unknown, factor in other.factors.items()
        }
        return self._of(sums.items(), self.constant + other.constant)

    def __mul__(self, other: "Linear | int") -> "Linear | int":
        if isinstance(other, Linear):
            raise Waiting(*self.factors, *other.factors)
        products = ((unknown, factor * other) for unknown, factor in self.factors.items())
        return self._of(products, self.constant * other)

    def __neg__(self) -> "Linear | int":
        return self * -1

    def __sub__(self, other: "Linear | int") -> "Linear | int":
        return self + -other

    def __rsub__(self, other: int) -> "Linear | int":
        return -self + other

    def __repr__(self) -> str:
        """As an error quotes it."""
        return "not given"

    def _wait(self, *others: object) -> NoReturn:
        raise Waiting(*self.factors)

    __radd__, __rmul__ = __add__, __mul__
    __bool__ = __index__ = __abs__ = __hash__ = __eq__ = __ne__ = _wait
    __lt__ = __le__ = __gt__ = __ge__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _wait
    __rshift__ = __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _wait


def known(value: Any) -> Any:
    """`value`, unless it has to be waited for."""
    if isinstance(value, Linear):
        raise Waiting(*value.factors)
    return value
