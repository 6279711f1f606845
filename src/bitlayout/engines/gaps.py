"""Gaps in the columns of new records: an empty cell, a null or a masked value.

To `pack`, None is "not given", and leaves zeros where there is no default. In a column those zeros
would pass for a reading, so there a gap needs the layout to say what it is.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.patterns import Image, Pattern
from bitlayout.compiler.plan import Plan
from bitlayout.engines.checks import data_error
from bitlayout.engines.draft import Draft
from bitlayout.engines.given import from_mapping
from bitlayout.engines.given_elements import GivenElement, Step
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import EncodeError
from bitlayout.numeric.nulls import is_null
from bitlayout.schema.faults import KeyPath

UNFILLED = "has no value; give one, or declare what a gap is, with missing or a default"


class GapCheck:
    """A gap is named by a path that may stop short: `inner` stands for all that is in it."""

    def __init__(self, engine: PythonEngine) -> None:
        self._engine = engine
        self._unfilled = cache(self._unfilled_at)

    def require_filled(
        self, gaps: Iterable[KeyPath], values: Mapping[str, Any], record: bytes
    ) -> None:
        """`record` is what `values` were packed to."""
        unfilled = [element for path in gaps for element in self._unfilled(path)]
        if not unfilled:
            return
        image = self._engine.shuffle(record)
        present = [element for element in unfilled if element.is_present(image)]
        given = self._bits_of(values) if present else Image()
        for element in present:
            if element.pattern().outside(given).mask:  # Or else another view has given its bits.
                raise data_error(EncodeError, element.path, UNFILLED)

    def _unfilled_at(self, path: KeyPath) -> list[GivenElement]:
        return [one for one in _elements_at(self._engine.plan, path) if not _is_filled(one)]

    def _bits_of(self, values: Mapping[str, Any]) -> Image:
        draft = Draft(self._engine.plan)
        draft.give(from_mapping(self._engine.binding, values))
        draft.complete()
        return draft.taken


def nulls_in(plan: Plan, values: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """The gaps among values that `pack` has taken."""
    if isinstance(values, list | tuple):
        values = dict(zip(plan.fields, values, strict=True))
    if not isinstance(values, Mapping):  # A record has no gaps.
        return
    for name, value in values.items():
        field = plan.fields[name]
        is_array = field.site.count and not is_null(value)
        for index, item in enumerate(value if is_array else [value]):
            here = (*path, name, index) if is_array else (*path, name)
            if is_null(item):
                yield here
            elif field.inner:
                yield from nulls_in(field.inner, item, here)


def layout_fills(leaf: LeafField) -> bool:
    """Whether the layout says what a gap is, in each element of this field."""
    path = tuple(field.name for field in leaf.chain)
    return all(map(_is_filled, _elements_at(leaf.plan, path)))


def _elements_at(plan: Plan, path: KeyPath, outer: tuple[Step, ...] = ()) -> Iterator[GivenElement]:
    for field in [plan.fields[str(path[0])]] if path else plan.fields.values():
        indices: Iterable[int] = range(field.site.elements)
        rest = path[1:]
        if rest and isinstance(rest[0], int):
            indices, rest = [rest[0]], rest[1:]
        for index in indices:
            steps = (*outer, Step(plan, field, index))
            if field.inner:
                yield from _elements_at(field.inner, rest, steps)
            else:
                yield GivenElement(steps, 0)


def _is_filled(element: GivenElement) -> bool:
    """By missing, a checksum, or a default, const or reset: its own, or of a layout around it."""
    if element.field.missing or element.field.default or element.field.schema.checksum:
        return True
    for level, (plan, field, _) in enumerate(element.steps):
        own = GivenElement(element.steps[level:], 0).pattern()
        if _covers(plan.stated_preset, own) or (field.default and _covers(field.default, own)):
            return True
    return False


def _covers(stated: Pattern, own: Pattern) -> bool:
    shift = own.start - stated.start
    mask = stated.mask >> shift if shift >= 0 else stated.mask << -shift
    return mask & own.mask == own.mask
