"""Where a part of a declaration stands, and what its expressions can see from there."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from bitlayout.importers.constructs.classes import BYTE
from bitlayout.importers.imported import Keys

Kind = Literal["number", "enum", "float", "text", "bytes", "array", "struct", "mixed"]


@dataclass(frozen=True)
class Shape:
    """What construct gives for a field. That decides what its operators mean."""

    kind: Kind
    # The label that construct gives for each number.
    labels: Mapping[int, str] = field(default_factory=dict)
    members: Mapping[str, "Shape"] = field(default_factory=dict)
    element: "Shape | None" = None
    # Text whose characters are a byte each, so that both libraries give it the same length.
    is_ascii: bool = False
    may_be_none: bool = False
    # An expression of the field's own layout that says when it is not None, if that is known.
    presence: str | None = None


NUMBER, MIXED = Shape("number"), Shape("mixed")


def shape_of(keys: Keys) -> Shape:
    """That of a fixed field, or of one with no switch or layout that varies in it."""
    kind = keys.get("type", "uint")
    if "count" in keys:
        return Shape("array", element=shape_of({k: keys[k] for k in keys.keys() - {"count"}}))
    if isinstance(kind, dict):
        return Shape("struct", members={n: shape_of(f) for n, f in kind["fields"].items()})
    if "enum" in keys:
        return Shape("enum", {number: label for label, number in reversed(keys["enum"].items())})
    if kind in ("text", "bytes"):
        return Shape(kind, is_ascii=keys.get("charset") == "ascii")
    return Shape("float") if kind.startswith("float") else NUMBER


def any_of(shapes: Iterable[Shape | None]) -> Shape:
    """That of a field with these cases, in which None is a case of nothing."""
    shapes = list(shapes)
    present = [shape for shape in shapes if shape]
    may_be_none = len(present) < len(shapes) or any(shape.may_be_none for shape in present)
    if not present or any(
        (s.kind, s.labels) != (present[0].kind, present[0].labels) for s in present
    ):
        return replace(MIXED, may_be_none=may_be_none)
    names = {name for shape in present for name in shape.members}
    return replace(
        present[0],
        members={name: any_of(shape.members.get(name) for shape in present) for name in names},
        element=present[0].element and any_of(shape.element for shape in present),
        is_ascii=all(shape.is_ascii for shape in present),
        may_be_none=may_be_none,
        presence=None,
    )


@dataclass
class Context:
    """One of construct's contexts. A `Struct` has one, and so has a `PrefixedArray`."""

    outer: "Context | None"
    # A PrefixedArray's is no layout, so `parent` passes over it.
    is_layout: bool = True
    names: frozenset[str] = frozenset()
    earlier: dict[str, Shape] = field(default_factory=dict)
    innermost_array: object = None
    refused: set[str] = field(default_factory=set)
    # The array whose index `_index` is here. An array that has ended leaves its last behind.
    array: object = None


class Place(NamedTuple):
    path: tuple[str, ...] = ()
    unit: int = BYTE
    context: Context | None = None
    # A token for the innermost array around it.
    array: object = None
    # Inside a StringEncoded, the encoding of the bytes.
    charset: str | None = None
    is_all_of_bitwise: bool = False
    is_in_a_window: bool = False
    # Whether construct's stream ends where the window does.
    shares_the_end: bool = True
    depth: int = 0
