"""Given values one by one, each with the way to its bits through any nested layouts."""

from collections.abc import Iterator
from typing import NamedTuple

from bitlayout.compiler.patterns import Image, Pattern, ones
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.engines.checks import element_path
from bitlayout.engines.given import Given
from bitlayout.schema.faults import KeyPath


class Step(NamedTuple):
    plan: Plan
    field: FieldPlan
    element: int


class GivenElement(NamedTuple):
    """`raw` is None where the value is None, which a field with `missing` numbers can hold."""

    steps: tuple[Step, ...]
    raw: int | None

    @property
    def field(self) -> FieldPlan:
        return self.steps[-1].field

    @property
    def path(self) -> KeyPath:
        return tuple(key for _, field, i in self.steps for key in element_path((), field, i))

    @property
    def condition_count(self) -> int:
        """A selector has fewer than the fields that it selects."""
        return sum(len(step.field.when) for step in self.steps)

    def pattern(self) -> Pattern:
        """Its bits in the outermost record."""
        raw = self.field.missing_raw if self.raw is None else self.raw
        assert raw is not None
        pattern = self.field.site.pattern(raw, ones(self.field.site.width), self.steps[-1].element)
        for _, field, element in reversed(self.steps[:-1]):
            assert field.nested
            _, mask, bits = field.nested.wrapped(pattern)
            pattern = field.site.pattern(bits, mask, element)
        return pattern

    def is_present(self, image: Image) -> bool:
        return all(plan.present(field, inner) for (plan, field, _), inner in self._descend(image))

    def has_synonym(self) -> bool:
        """Whether other bits may stand for its value, as for a NaN or a wide bool."""
        conversion = self.field.conversion
        return (
            self.raw is None or conversion.has_synonym(self.raw) or bool(conversion.encoding.flaw)
        )

    def holds_in(self, image: Image) -> bool:
        """Whether the record reads as this value."""
        *_, ((_, field, element), inner) = self._descend(image)
        found = field.read(inner, element)
        if self.raw is None:
            return field.is_missing(found)
        if found == self.raw or not self.has_synonym():
            return found == self.raw
        is_alike = field.conversion.reads_alike(self.raw, found)
        return is_alike and field.is_missing(found) == field.is_missing(self.raw)

    def _descend(self, image: Image) -> Iterator[tuple[Step, Image]]:
        for step in self.steps:
            yield step, image
            if nested := step.field.nested:
                image = nested.unwrap(step.field.read(image, step.element))


def elements_of(plan: Plan, given: Given, outer: tuple[Step, ...] = ()) -> Iterator[GivenElement]:
    for field, elements in given.items():
        for i, element in enumerate(elements):
            steps = (*outer, Step(plan, field, i))
            if isinstance(element, dict):
                assert field.inner
                yield from elements_of(field.inner, element, steps)
            elif element is not None or field.missing:
                yield GivenElement(steps, element)
