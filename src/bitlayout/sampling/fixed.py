"""A random record of a fixed layout: a variable for each value, and at the end their bits."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from bitlayout.compiler.expressions.terms import (
    Query,
    Reading,
    Requirement,
    Scope,
    Selected,
    Term,
    Unary,
    conjuncts,
)
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import Image, ones
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.selectors import head_of
from bitlayout.compiler.undeclared import undeclared
from bitlayout.engines.draft import Draft
from bitlayout.engines.given import Given
from bitlayout.engines.given_elements import elements_of
from bitlayout.engines.operands import Hop, absent, checked_index, operand, popcount
from bitlayout.engines.sealing import seal
from bitlayout.sampling.search import Goal, Search
from bitlayout.sampling.variables import Variable, field_variable
from bitlayout.schema.faults import KeyPath

# For a field whose bits another view has partly settled.
_DRAWS_TO_AGREE = 20


class Pins(NamedTuple):
    """The bits of `image` that are set in `taken` are not free."""

    image: Image
    taken: Image

    @classmethod
    def of(cls, plan: Plan, given: Given) -> "Pins":
        draft = Draft(plan, plan.image())
        draft.give(given)
        for element in elements_of(plan, given):
            if element.raw is None:
                element.pattern().outside(draft.taken).write(draft.image)
                element.pattern().mark(draft.taken)
        return cls(draft.image, draft.taken)

    def with_const(self, field: FieldPlan) -> "Pins":
        if not field.const:
            return self
        image, taken = self.image.copy(), self.taken.copy()
        field.const.outside(taken).write(image)
        field.const.mark(taken)
        return Pins(image, taken)

    def inside(self, field: FieldPlan, element: int) -> "Pins":
        assert field.nested
        image, taken = (field.nested.unwrap(field.read(part, element)) for part in self)
        return Pins(image, taken)


class FixedDraw:
    """It is also the scope of its layout's `requires`."""

    def __init__(self, search: Search, plan: Plan, path: KeyPath, pins: Pins) -> None:
        self._search, self._plan, self._path, self._pins = search, plan, path, pins
        self._inners: dict[tuple[FieldPlan, int], FixedDraw] = {}
        self._variables: dict[tuple[FieldPlan, int], Variable] = {}

    def variable(self, field: FieldPlan, element: int = 0) -> Variable:
        if (field, element) not in self._variables:
            key = (*self._path, field.name, element), field
            make = partial(self._new_variable, field, element)
            self._variables[field, element] = self._search.variable(key, make)
        return self._variables[field, element]

    def _new_variable(self, field: FieldPlan, element: int) -> Variable:
        image, taken = self._pins.with_const(field)
        if field.read(taken, element) == ones(field.site.width):
            return Variable(field.conversion.stored(field.read(image, element)))
        return field_variable(self._search.rng, field)

    def _inner(self, field: FieldPlan, element: int) -> "FixedDraw":
        if (field, element) not in self._inners:
            assert field.inner
            pins = self._pins.with_const(field).inside(field, element)
            path = (*self._path, field.name, element)
            self._inners[field, element] = FixedDraw(self._search, field.inner, path, pins)
        return self._inners[field, element]

    # Goals

    def pursue(self, given: dict[str, Any]) -> None:
        """Choose the arms, and meet `requires`. `given` has the elements of each given field."""
        search, plan = self._search, self._plan
        for name in given:
            for selector, term in self._conditions(plan.fields[name]):
                goal = Goal(term, self, f"has {name}, which depends on {selector}")
                search.demand(((*self._path, name), selector), goal)
        if plan.varying:
            search.once((self._path, plan), self._favour_an_arm)
        for field in plan.fields.values():
            if field.inner and self._is_settled_present(field):
                for i, element in enumerate(given.get(field.name) or [None] * field.site.elements):
                    self._inner(field, i).pursue(by_name(element))
        demand_rules(search, self._path, plan.requires, self)

    def _favour_an_arm(self) -> None:
        """Or an arm that takes one number of a wide selector would never come up."""
        rng = self._search.rng
        if rng.random() < 0.7:
            terms = [term for _, term in self._conditions(rng.choice(self._plan.varying))]
            if terms and rng.random() < 0.2:
                terms[-1] = Unary("not", terms[-1])
            for term in terms:
                self._search.wish(term, self)

    def _conditions(self, field: FieldPlan) -> Iterator[tuple[str, Term]]:
        return (
            (name, _selected(self._plan, name, numbers)) for name, numbers in field.when.items()
        )

    def _is_settled_present(self, field: FieldPlan) -> bool:
        return all(self._search.rely_on(term, self) for _, term in self._conditions(field))

    # As a scope

    def read(self, reading: Reading, path: KeyPath) -> Any:
        name, *rest = path
        field = self._plan.fields.get(name) if isinstance(name, str) else None
        if field is None or (field.when and not self._is_present(field)):
            raise absent(reading)
        element, count = 0, field.site.count
        if count and not rest:
            if reading.measure == "len":
                return count
            return popcount([self._value(field, i, reading) for i in range(count)], reading)
        if count:
            if isinstance(index := rest.pop(0), str):
                raise absent(reading)
            element = checked_index(index, count, reading)
        if rest and field.inner:
            return self._inner(field, element).read(reading, tuple(rest))
        if rest or field.inner:
            raise absent(reading)
        return self._value(field, element, reading)

    def _is_present(self, field: FieldPlan) -> bool:
        return all(term.evaluate(self) for _, term in self._conditions(field))

    def _value(self, field: FieldPlan, element: int, reading: Reading) -> Any:
        stored = self._search.read(self.variable(field, element))
        if reading.measure == "stored":
            return stored
        raw = field.conversion.encoding.raw(stored)
        if reading.measure != "len" and field.missing is None:
            return field.conversion.decode(raw)
        image = self._plan.image()
        field.write(image, raw, element)
        return operand(Hop(self._plan, field, image, element), reading)

    def ask(self, query: Query) -> Any:
        raise AssertionError("only a sequential layout has these")

    # Bits

    def image(self) -> Image:
        plan, (image, given) = self._plan, self._pins
        image = image.copy()
        self._write(Pins(image, given.copy()))
        undeclared(plan, image).outside(given).write(image)
        if plan.has_checksums:
            seal(plan, image, given.copy(), Image(b"\xff" * plan.shape.size))
        return image

    def _write(self, pins: Pins) -> None:
        """Where views share bits, the first to be written decides."""
        fields = [field for field in self._plan.fields.values() if self._is_settled_present(field)]
        if self._plan.has_views:
            self._search.rng.shuffle(fields)
            fields.sort(key=self._freedom)
        for field in fields:
            if field.const:
                field.const.outside(pins.taken).write(pins.image)
                field.const.mark(pins.taken)
            for i in range(field.site.elements):
                if nested := field.nested:
                    inner = pins.inside(field, i)
                    self._inner(field, i)._write(inner)
                    field.write(pins.image, nested.wrap(inner.image), i)
                    field.write(pins.taken, nested.wrap(inner.taken), i)
                else:
                    self._write_value(pins, field, i)

    def _freedom(self, field: FieldPlan) -> int:
        if field.const:
            return 0
        if field.inner:
            return self._search.rng.choice((1, 2, 3))
        variable, conversion = self.variable(field), field.conversion
        if variable.is_used or variable.readers:
            return 1
        return 2 if field.bounds or conversion.labels or conversion.encoding.flaw else 3

    def _write_value(self, pins: Pins, field: FieldPlan, element: int) -> None:
        variable, encoding = self.variable(field, element), field.conversion.encoding
        raw, taken = encoding.raw(variable.value), field.read(pins.taken, element)
        settled = field.read(pins.image, element) & taken
        if taken == ones(field.site.width):
            return
        for _ in range(_DRAWS_TO_AGREE if taken else 0):
            raw = raw & ~taken | settled
            is_allowed = encoding.is_valid(raw) and encoding.stored(raw) in variable.numbers
            if is_allowed or not variable.draw:
                break
            raw = encoding.raw(variable.draw())
        field.write(pins.image, raw & ~taken | settled, element)
        field.write(pins.taken, ones(field.site.width), element)

    def without(self, values: dict[str, Any], variables: set[Variable]) -> dict[str, Any]:
        """`values`, as `unpack_dict` gives them, less the single fields of these variables."""
        kept = {}
        for name, value in values.items():
            field = self._plan.fields[name]
            if field.inner and not field.site.count:
                kept[name] = self._inner(field, 0).without(value, variables)
            elif field.site.count or self.variable(field) not in variables:
                kept[name] = value
        return kept


def by_name(given: Any) -> dict[str, Any]:
    """A raw codec has fields of its own, with the same names."""
    return {field.name: one for field, one in given.items()} if isinstance(given, dict) else {}


def demand_rules(
    search: Search, path: KeyPath, rules: tuple[Requirement, ...], scope: Scope
) -> None:
    for rule in rules:
        for term in conjuncts(rule.expression.term):
            goal = Goal(term, scope, f"satisfies {rule.expression.text}", is_rule=True)
            search.demand((path, term), goal)


@lru_cache(maxsize=4096)
def _selected(plan: Plan, name: str, numbers: NumberSet) -> Selected:
    """One selector of a field's `when`, as a term."""
    path, rest, owner = [], name, plan
    while (head := head_of(rest, owner.fields)) is not None:
        path.append(head)
        rest, inner = rest[len(head) + 1 :], owner.fields[head].inner
        if inner is None:
            break
        owner = inner
    return Selected(Reading(0, tuple(path), "stored", "integer", name, frozenset()), numbers)
