"""The Python types that a plan's values take."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any

from bitlayout.compiler.plan import Plan
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import LayoutSchema


class BoundLayout:
    """A plan of either kind, with its record class."""

    plan: Any
    declared: bool

    def same_layout(self, other: "BoundLayout") -> bool:
        if self is other or (self.declared and other.declared):
            return self is other
        return bool(self.plan.schema == other.plan.schema) or self._meaning == other._meaning

    @cached_property
    def _meaning(self) -> LayoutSchema:
        return _without_remarks(self.plan.schema)


@dataclass(frozen=True, eq=False)
class Binding(BoundLayout):
    """A plan with its record class and, by field name, its enum members and nested bindings."""

    plan: Plan
    cls: type[Any]
    members: Mapping[str, Mapping[int, int]]
    inners: Mapping[str, "Binding"]
    # Whether a user wrote `cls`; otherwise it was made for a schema.
    declared: bool
    # Its engines so far, by check and by whether they are native.
    engines: dict[tuple[str, bool], Any] = field(default_factory=dict, repr=False)


_REMARKS = (
    "access", "side_effect", "read_effect", "write_enum", "write_constraint", "display",
    "description",
)  # fmt: skip


def _without_remarks(schema: LayoutSchema) -> LayoutSchema:
    """A catalog or an importer may gain these keys, and its old records are still its own."""
    fields = {}
    for name, stated in schema.fields.items():
        kind = stated.type if isinstance(stated.type, str) else _without_remarks(stated.type)
        fields[name] = stated.model_copy(update={**dict.fromkeys(_REMARKS), "type": kind})
    of_the_bus = {"access_width": None, "undeclared_access": None}
    return schema.model_copy(update={"fields": FrozenDict(fields), **of_the_bus})


_Labels = tuple[tuple[str, int], ...]


class _MadeEnum(IntEnum):
    """No module holds these classes, so their members pickle as the recipe."""

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        labels = tuple((label, int(member)) for label, member in type(self).__members__.items())
        return _member, (type(self).__name__, labels, int(self))


@lru_cache(maxsize=4096)
def members_for(name: str, labels: _Labels) -> dict[int, int]:
    made: Any = _MadeEnum(class_name(name), labels)  # type: ignore[call-arg, arg-type]
    return {int(member): member for member in made}


def _member(name: str, labels: _Labels, number: int) -> int:
    return members_for(name, labels)[number]


def class_name(name: str) -> str:
    return name.replace("\0", "")
