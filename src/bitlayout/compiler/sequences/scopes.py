"""What the expressions of a layout can see while it is being compiled."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import assert_never

from bitlayout.compiler.expressions.names import Names
from bitlayout.compiler.expressions.types import Array, Fields, Scalar, Type, type_of_field
from bitlayout.compiler.report import Report
from bitlayout.compiler.sequences.frames import FrameSchema, names_in_frame
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Computed,
    Node,
    Reference,
    Repeat,
    Seek,
    SequencePlan,
    Span,
    Varint,
    Within,
)
from bitlayout.schema.faults import KeyPath


class AlreadyReported(Exception):
    """Something that this field needs has a fault of its own."""


class NeedsOuter(Exception):
    """An expression names what only a layout around the outermost one could have."""


def not_read_yet(name: str) -> str:
    return f"{name!r} is not read until later, and only earlier fields are known"


@dataclass(eq=False)
class Scope:
    """One layout at one place. `outer` is the layout around it, and `place` the field there."""

    plan: SequencePlan
    report: Report
    outer: "Scope | None"
    place: str
    # The fields so far. One that can't be read has the exception that says why.
    types: dict[str, Type | Exception] = field(default_factory=dict)
    # Fields that may name later ones. Each is compiled when it is named, or else at the end.
    postponed: dict[str, Callable[[], None]] = field(default_factory=dict)
    # Its faults and those of the layouts inside it that one more layout around it could mend.
    wants: list[tuple[KeyPath, ValueError]] = field(default_factory=list)
    is_sound: bool = True

    @property
    def fields(self) -> Fields:
        return Fields(self.plan.declared.fields, self._type_of)

    @property
    def outwards(self) -> list["Scope"]:
        return [self, *(self.outer.outwards if self.outer else [])]

    def names(self, item: Type | None = None) -> Names:
        *inner, outermost = self.outwards
        layouts = [scope.fields for scope in inner]
        if isinstance(outermost.plan.declared, FrameSchema):
            so_far = outermost.fields._replace(names=outermost.types)
            return names_in_frame(so_far, layouts, inner[-1].place if inner else "", item)
        return Names([*layouts, outermost.fields], item=item)

    def _type_of(self, name: str) -> Type:
        if name in self.postponed:
            self.types[name] = ValueError(f"{name!r} is found by way of itself; break the cycle")
            self.postponed.pop(name)()
        found = self.types.get(name)
        if found is None:
            raise ValueError(not_read_yet(name))
        if isinstance(found, Exception):
            raise found
        return found


def type_of(node: Node | None, scopes: dict[SequencePlan, Scope]) -> Type:
    match node:
        case Block():
            return type_of_field(node.field)
        case Varint():
            return type_of_field(node.block.field)
        case Span():
            return (Scalar("text" if node.charset else "bytes", frozenset([node])),)
        case Reference():
            return (scopes[node.plan].fields,)
        case Repeat():
            return (Array(type_of(node.element, scopes)),)
        case Within():
            return tuple(one._replace(is_window=True) for one in type_of(node.inner, scopes))
        case Seek():
            return type_of(node.inner, scopes)
        case Choice():
            # Bytes that match no case would keep the cases' own type from being used.
            stated = [case for case in node.cases if not _is_unmatched(case.node)] or node.cases
            return tuple(one for case in stated for one in type_of(case.node, scopes))
        case Computed(expression):
            leaves = frozenset(leaf for one in expression.readings for leaf in one.leaves)
            return (Scalar(expression.kind, leaves),)
        case None:
            return ()
    assert_never(node)


def _is_unmatched(node: Node | None) -> bool:
    return isinstance(node, Span) and not node.schema.model_fields_set
