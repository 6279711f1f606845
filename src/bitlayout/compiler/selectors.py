"""A field that selects, which may lie inside nested layouts, as a field of the outermost."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.site import Piece, joined
from bitlayout.compiler.value_sets import stored_numbers
from bitlayout.schema.sets import Members
from bitlayout.wording import shown, suggestion

_WIDEST_BOOL = 8


class Selector(NamedTuple):
    """`field` has its dotted name, and its site and conditions in the outermost layout."""

    field: FieldPlan
    # The nested selectors that those conditions name.
    others: Mapping[str, FieldPlan]


def head_of(name: str, known: Mapping[str, object]) -> str | None:
    """The field that a dotted name starts with. A field's own name may hold dots."""
    while name not in known:
        name, dot, _ = name.rpartition(".")
        if not dot:
            return None
    return name


def find_selector(fields: Mapping[str, FieldPlan], name: str) -> Selector:
    """A ValueError says why `name` leads to no field."""
    head = head_of(name, fields)
    if head is None:
        raise ValueError(f"no field {shown(name)}; {suggestion(name, fields)}")
    outer = fields[head]
    if head == name:
        return Selector(outer, {})
    if outer.nested is None or outer.site.count is not None:
        raise ValueError(f"no field {shown(name)}: {head!r} is not a single nested layout")
    inner_plan = outer.nested.plan
    inner = find_selector(inner_plan.fields, name[len(head) + 1 :])
    others = {
        f"{head}.{other}": _lifted(inner.others.get(other) or inner_plan.selectors[other], outer)
        for other in inner.field.when
    }
    return Selector(_lifted(inner.field, outer), others)


def selecting_numbers(selector: FieldPlan, members: Members) -> NumberSet:
    """The stored numbers of a set of the selector's values. A ValueError says what is wrong."""
    name, conversion = selector.name, selector.conversion
    if selector.site.count is not None or conversion.value_type not in (int, bool):
        is_blob = selector.site.count is None and conversion.value_type in (str, bytes)
        hint = ", or add sequential: true" if is_blob else ""
        raise ValueError(f"{name!r} can't select: use a single integer, enum or bool field{hint}")
    if selector.schema.checksum:
        raise ValueError(f"{name!r} can't select, since it is a checksum")
    try:
        numbers = stored_numbers(members, conversion)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if conversion.value_type is bool and 1 in numbers and selector.site.width > _WIDEST_BOOL:
        raise ValueError(f"{name!r} is a bool of more than 8 bits; make it a uint to select")
    if not numbers:
        raise ValueError(f"that set holds no value of {name!r}; mend it")
    return numbers


def _lifted(inner: FieldPlan, outer: FieldPlan) -> FieldPlan:
    """A field of a nested layout, as seen from the layout around it."""
    assert outer.nested
    when = {f"{outer.name}.{name}": numbers for name, numbers in inner.when.items()}
    places = map(outer.nested.raw_place, inner.site.places())
    pieces = [Piece(outer.site.place(bit), 1) for bit in places]
    return replace(
        inner,
        name=f"{outer.name}.{inner.name}",
        site=replace(inner.site, pieces=joined(pieces)),
        when=MappingProxyType({**outer.when, **when}),
        const=None,
        default=None,
        preset=None,
    )
