"""The closed set of terms that a checked expression is made of, and what each one means."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.schema import limits
from bitlayout.schema.faults import KeyPath
from bitlayout.wording import shown

Kind = Literal["integer", "bool", "float", "text", "bytes"]
# How many layouts outwards a name starts, or a word for where.
Start: TypeAlias = int | Literal["root", "item"]
# What is taken of a field: `len` and `popcount` are those of an array, or `len` of bytes or text.
Measure = Literal["value", "stored", "len", "popcount"]
Query = Literal["index", "position", "remaining"]


class NoValue(Exception):
    """An expression can't be worked out. The message says why, and doesn't quote it."""


class Absent(NoValue):
    """It reads a field that the record doesn't have, or whose value is missing."""


class Scope(Protocol):
    """A record, as far as one expression can see it."""

    def read(self, reading: "Reading", path: KeyPath) -> Any:
        """`path` is the reading's, with its indices worked out."""

    def ask(self, query: Query) -> Any: ...


@dataclass(frozen=True, eq=False)
class Constant:
    value: int | float | str | bytes

    def evaluate(self, scope: Scope) -> Any:
        return self.value


@dataclass(frozen=True, eq=False)
class Reading:
    """A field, by the names and the indices that lead to it from `start`."""

    start: Start
    path: tuple["str | Term", ...]
    measure: Measure
    kind: Kind
    text: str
    # The `FieldPlan`s and `Span`s that it may come to, through any `value` fields.
    leaves: frozenset[object]

    def evaluate(self, scope: Scope) -> Any:
        # A list, since a generator would hide an exception of the scope's from its caller.
        path = [s if isinstance(s, str) else operator.index(s.evaluate(scope)) for s in self.path]
        return scope.read(self, tuple(path))


@dataclass(frozen=True, eq=False)
class Asked:
    """`index()`, `position()` or `remaining()`."""

    query: Query

    def evaluate(self, scope: Scope) -> Any:
        return scope.ask(self.query)


def _popcount(number: Any) -> int:
    if number < 0:
        raise NoValue(f"popcount is not for a negative number, as {shown(number)} is")
    return int(number).bit_count()


UNARY: Mapping[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "~": lambda number: -1 - number,
    "not": operator.not_,
    "abs": abs,
    "popcount": _popcount,
}


@dataclass(frozen=True, eq=False)
class Unary:
    operator: str
    operand: "Term"

    def evaluate(self, scope: Scope) -> Any:
        return UNARY[self.operator](self.operand.evaluate(scope))


def _divisor(number: Any) -> Any:
    if not number:
        raise NoValue("it divides by zero")
    return number


def _shift(bits: Any) -> Any:
    if not 0 <= bits <= limits.INTEGER_BITS:
        raise NoValue(f"it shifts by {shown(bits)}; a shift is 0 to {limits.INTEGER_BITS:,}")
    return bits


def _bounded(number: Any) -> Any:
    if isinstance(number, int) and number.bit_length() > limits.RESULT_BITS:
        raise NoValue(f"it passes the limit of {limits.RESULT_BITS:,} bits for a result")
    return number


COMPARISONS: Mapping[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
BINARY: Mapping[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": lambda left, right: _bounded(left * right),
    "//": lambda left, right: left // _divisor(right),
    "%": lambda left, right: left % _divisor(right),
    "<<": lambda left, right: _bounded(left * (1 << _shift(right))),
    ">>": lambda left, right: left >> _shift(right),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "min": min,
    "max": max,
    **COMPARISONS,
}


@dataclass(frozen=True, eq=False)
class Binary:
    operator: str
    left: "Term"
    right: "Term"

    def evaluate(self, scope: Scope) -> Any:
        return BINARY[self.operator](self.left.evaluate(scope), self.right.evaluate(scope))


@dataclass(frozen=True, eq=False)
class Logical:
    """As in Python: `right` is worked out only if it matters, and the result is one of the two."""

    operator: Literal["and", "or"]
    left: "Term"
    right: "Term"

    def evaluate(self, scope: Scope) -> Any:
        if self.operator == "and":
            return self.left.evaluate(scope) and self.right.evaluate(scope)
        return self.left.evaluate(scope) or self.right.evaluate(scope)


@dataclass(frozen=True, eq=False)
class Conditional:
    test: "Term"
    then: "Term"
    otherwise: "Term"

    def evaluate(self, scope: Scope) -> Any:
        return (self.then if self.test.evaluate(scope) else self.otherwise).evaluate(scope)


@dataclass(frozen=True, eq=False)
class Among:
    """`operand in constants`."""

    operand: "Term"
    constants: tuple[int | float | str | bytes, ...]

    def evaluate(self, scope: Scope) -> Any:
        return self.operand.evaluate(scope) in self.constants


@dataclass(frozen=True, eq=False)
class Selected:
    """One selector of a mapping `when`. It is false, and no error, if the selector is absent."""

    selector: Reading
    # Stored numbers; or for text and bytes, values, which are those ruled out if `negated`.
    members: NumberSet | tuple[str | bytes, ...]
    negated: bool = False

    def evaluate(self, scope: Scope) -> Any:
        try:
            return (self.selector.evaluate(scope) in self.members) != self.negated
        except Absent:
            return False


Term: TypeAlias = (
    Constant | Reading | Asked | Unary | Binary | Logical | Conditional | Among | Selected
)


def operands(term: Term) -> tuple[Term, ...]:
    match term:
        case Reading():
            return tuple(step for step in term.path if not isinstance(step, str))
        case Unary() | Among():
            return (term.operand,)
        case Binary() | Logical():
            return term.left, term.right
        case Conditional():
            return term.test, term.then, term.otherwise
        case Selected():
            return (term.selector,)
    return ()


def subterms(term: Term) -> Iterator[Term]:
    """`term` and all that is in it, from left to right."""
    waiting = [term]
    while waiting:
        yield (found := waiting.pop())
        waiting += reversed(operands(found))


def conjuncts(term: Term) -> list[Term]:
    """The terms that must each hold for `term` to."""
    if isinstance(term, Logical) and term.operator == "and":
        return conjuncts(term.left) + conjuncts(term.right)
    return [term]


class Expression(NamedTuple):
    text: str
    term: Term
    kind: Kind

    @property
    def readings(self) -> list[Reading]:
        return [term for term in subterms(self.term) if isinstance(term, Reading)]

    def values_text(self, scope: Scope) -> str:
        """What it reads, for a message: `first is 5, last is 4`."""
        found = {}
        for term in subterms(self.term):
            if isinstance(term, (Reading, Asked)):
                name = term.text if isinstance(term, Reading) else f"{term.query}()"
                try:
                    found[name] = shown(term.evaluate(scope))
                except NoValue:
                    continue
        return ", ".join(f"{name} is {value}" for name, value in found.items())

    def quoted(self, scope: Scope) -> str:
        """The text, and then what it reads: `first <= last (first is 5, last is 4)`."""
        values = self.values_text(scope)
        return f"{self.text} ({values})" if values else self.text


class Requirement(NamedTuple):
    """One rule of a layout's `requires`."""

    expression: Expression
    message: str | None

    def fault(self, scope: Scope) -> str | None:
        """How a record breaks it. One that reads an absent or missing field holds."""
        try:
            if self.expression.term.evaluate(scope):
                return None
            reason = ""
        except Absent:
            return None
        except NoValue as error:
            reason = f": {error}"
        words = f"requires {self.expression.quoted(scope)}{reason}"
        return f"{self.message}: {words}" if self.message else words
