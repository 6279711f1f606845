"""Which layouts hold which, as their schemas say before any is compiled."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import BUILT_IN_TYPES, ClassSchema, FieldSchema, LayoutSchema

_PARENTS = re.compile(r"\bparent\b(?:\W+parent\b)*")
_ROOT = re.compile(r"\broot\b")
_EXPRESSION_KEYS = ("size", "count", "fill", "until", "when", "switch", "value", "seek", "origin")


class Reach(NamedTuple):
    """How far out of a layout its expressions may look, and those of the layouts inside it."""

    parents: int
    root: bool


def with_cases(field: FieldSchema) -> Iterator[FieldSchema]:
    yield field
    for case in (field.cases or {}).values():
        if case:
            yield from with_cases(case)


def named_by_classes(layout: LayoutSchema) -> Iterator[tuple[str, LayoutSchema]]:
    """The layouts that hold themselves, within the classes that `layout` is or has in place."""
    waiting, seen = [layout], set()
    for one in waiting:
        if isinstance(one, ClassSchema) and one.sequential and one.record_class:
            yield from one.record_class.__binding__.plan.named.items()
        elif id(one) not in seen:
            seen.add(id(one))
            kinds = (part.type for field in one.fields.values() for part in with_cases(field))
            waiting += [
                kind for kind in kinds if isinstance(kind, LayoutSchema) and kind.sequential
            ]


def _texts(layout: LayoutSchema) -> Iterator[str]:
    yield from layout.requires
    for field in layout.fields.values():
        for part in with_cases(field):
            for key in _EXPRESSION_KEYS:
                stated = getattr(part, key)
                if isinstance(stated, (str, Mapping)):
                    yield from [stated] if isinstance(stated, str) else stated


class Nesting:
    def __init__(self, named: Mapping[str, LayoutSchema]) -> None:
        self._named = named
        self._inner: dict[int, list[LayoutSchema]] = {}
        self._own_reach: dict[int, Reach] = {}
        self._distances: dict[int, list[tuple[LayoutSchema, int]]] = {}
        self._inlined: dict[int, LayoutSchema] = {}

    def layout_of(self, field: FieldSchema) -> LayoutSchema | None:
        if isinstance(field.type, LayoutSchema):
            return field.type
        return None if field.type in BUILT_IN_TYPES else self._named.get(field.type)

    def reach(self, layout: LayoutSchema) -> Reach:
        """Found from the text alone, so it may be too far, and is never too short."""
        reaches = [(self._reach_of(one), far) for one, far in [(layout, 0), *self._inside(layout)]]
        parents = max(reach.parents - distance for reach, distance in reaches)
        return Reach(parents, any(reach.root for reach, _ in reaches))

    def always_holds_itself(self, layout: LayoutSchema) -> str | None:
        """The field that leads back to `layout` under no `when`, `switch` or array."""
        if not self._holds_itself(layout):
            return None
        seen: set[int] = set()
        waiting = [(name, field) for name, field in layout.fields.items()]
        for name, field in waiting:
            inner = self.layout_of(field)
            if inner is None or id(inner) in seen or field.when or field.is_array:
                continue
            if inner is layout:
                return name
            seen.add(id(inner))
            waiting += [(name, other) for other in inner.fields.values()]
        return None

    def self_contained(self, layout: LayoutSchema) -> LayoutSchema:
        """With named layouts written in place, but for those that hold themselves."""
        if id(layout) not in self._inlined:
            fields = {name: self._inlined_field(field) for name, field in layout.fields.items()}
            is_same = all(fields[name] is field for name, field in layout.fields.items())
            inlined = (
                layout if is_same else layout.model_copy(update={"fields": FrozenDict(fields)})
            )
            self._inlined[id(layout)] = inlined
        return self._inlined[id(layout)]

    def still_named(self, layout: LayoutSchema) -> dict[str, LayoutSchema]:
        """The layouts that `self_contained(layout)` names."""
        names = (
            part.type
            for one in [layout, *(inner for inner, _ in self._inside(layout))]
            for field in one.fields.values()
            for part in with_cases(field)
            if isinstance(part.type, str) and self._stays_named(part)
        )
        return {name: self.self_contained(self._named[name]) for name in names}

    def _stays_named(self, field: FieldSchema) -> bool:
        inner = self.layout_of(field)
        return isinstance(field.type, str) and inner is not None and self._holds_itself(inner)

    def _inlined_field(self, field: FieldSchema) -> FieldSchema:
        if field.cases:
            cases = {key: case and self._inlined_field(case) for key, case in field.cases.items()}
            is_same = all(cases[key] is case for key, case in field.cases.items())
            return field if is_same else field.model_copy(update={"cases": FrozenDict(cases)})
        inner = self.layout_of(field)
        if inner is None or self._stays_named(field):
            return field
        inner = self.self_contained(inner)
        return field if inner is field.type else field.model_copy(update={"type": inner})

    def _holds_itself(self, layout: LayoutSchema) -> bool:
        return any(inner is layout for inner, _ in self._inside(layout))

    def _reach_of(self, layout: LayoutSchema) -> Reach:
        if id(layout) not in self._own_reach:
            texts = " ; x ; ".join(_texts(layout))
            parents = max((run.count("parent") for run in _PARENTS.findall(texts)), default=0)
            self._own_reach[id(layout)] = Reach(parents, bool(_ROOT.search(texts)))
        return self._own_reach[id(layout)]

    def _inside(self, layout: LayoutSchema) -> list[tuple[LayoutSchema, int]]:
        """Each layout inside this one, with the fewest levels down to it."""
        if id(layout) not in self._distances:
            found, seen = [(layout, 0)], set()
            for outer, distance in found:
                for inner in self._directly_inside(outer):
                    if id(inner) not in seen:
                        seen.add(id(inner))
                        found.append((inner, distance + 1))
            self._distances[id(layout)] = found[1:]
        return self._distances[id(layout)]

    def _directly_inside(self, layout: LayoutSchema) -> list[LayoutSchema]:
        if id(layout) not in self._inner:
            parts = (part for field in layout.fields.values() for part in with_cases(field))
            self._inner[id(layout)] = [inner for part in parts if (inner := self.layout_of(part))]
        return self._inner[id(layout)]
