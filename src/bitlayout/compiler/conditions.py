"""Pass: resolve each `when` to sets of stored numbers, with the selectors' own conditions."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import Conditions, FieldPlan
from bitlayout.compiler.report import BadKey, Report
from bitlayout.compiler.selectors import find_selector, head_of, selecting_numbers
from bitlayout.schema import limits
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.sets import Members
from bitlayout.wording import shown, suggestion

ALWAYS: Conditions = MappingProxyType({})


class _AlreadyReported(Exception):
    """The selector has a fault of its own."""


class ConditionResolver:
    """Gives `fields`, whose conditions are not yet known, theirs; and gathers the selectors."""

    def __init__(self, layout: LayoutSchema, fields: Mapping[str, FieldPlan]) -> None:
        self.selectors: dict[str, FieldPlan] = {}
        self._layout = layout
        self._unresolved = fields
        self._resolved = {name: field for name, field in fields.items() if not field.schema.when}
        self._depths: dict[str, int] = {}

    def resolved(self, report: Report) -> dict[str, FieldPlan]:
        """The fields whose conditions have no fault, in order."""
        for name in self._unresolved:
            try:
                if name not in self._resolved:
                    report.attempt(name, self._resolve, name, ())
            except _AlreadyReported:
                continue
        return {name: self._resolved[name] for name in self._unresolved if name in self._resolved}

    def _resolve(self, name: str, trail: tuple[str, ...]) -> FieldPlan:
        if name in self._resolved:
            return self._resolved[name]
        if name in trail:
            cycle = " -> ".join((*trail, name))
            raise BadKey("when", f"selectors form a cycle ({cycle}); break it")
        conditions: dict[str, NumberSet] = {}
        for selector, members in self._layout.fields[name].selections.items():
            for other, numbers in self._condition(selector, members, (*trail, name)).items():
                conditions[other] = conditions[other] & numbers if other in conditions else numbers
                if not conditions[other]:
                    raise BadKey("when", f"asks for two values of {other!r} at once; mend one")
        self._resolved[name] = replace(self._unresolved[name], when=conditions)
        return self._resolved[name]

    def _condition(self, name: str, members: Members, trail: tuple[str, ...]) -> Conditions:
        """What it takes for the selector `name` to exist and to hold one of `members`."""
        head = head_of(name, self._layout.fields)
        if head is None:
            raise BadKey("when", f"no field {shown(name)}; {suggestion(name, self._layout.fields)}")
        if head not in self._unresolved:
            raise _AlreadyReported
        if len(trail) > limits.NESTING:
            raise BadKey("when", f"selectors are {limits.TOO_DEEP}")
        outermost = self._resolve(head, trail)
        depth = max(self._depths.get(trail[-1], 0), self._depths.get(head, 0) + 1)
        self._depths[trail[-1]] = depth
        if depth > limits.NESTING:
            raise BadKey("when", f"selectors are {limits.TOO_DEEP}")
        try:
            if name not in self.selectors:
                selector, others = find_selector({head: outermost}, name)
                self.selectors |= {**others, name: selector}
            numbers = selecting_numbers(self.selectors[name], members)
        except ValueError as error:
            raise BadKey("when", str(error)) from None
        return {**self.selectors[name].when, name: numbers}
