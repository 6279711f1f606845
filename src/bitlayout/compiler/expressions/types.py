"""What a name in an expression can stand for."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple, TypeAlias

from bitlayout.compiler.conversions import Conversion
from bitlayout.compiler.expressions.terms import Kind
from bitlayout.compiler.plan import FieldPlan

KINDS: Mapping[type, Kind] = {
    int: "integer",
    bool: "bool",
    float: "float",
    str: "text",
    bytes: "bytes",
}


class Scalar(NamedTuple):
    kind: Kind
    leaves: frozenset[object]
    # That of a number which the record stores.
    conversion: Conversion | None = None
    # For each alternative: whether it has a `size` or a `fill`, which `origin` may name.
    is_window: bool = False


class Array(NamedTuple):
    element: "Type"
    is_window: bool = False


class Fields(NamedTuple):
    """A layout. `type_of` raises a ValueError for a field that can't be read from here."""

    names: Collection[str]
    type_of: Callable[[str], "Type"]
    # In a frame, a layout's parent is not around it, but is a field of the frame. There `via` gives
    # the names that lead to the holder of a field, from `lift` layouts nearer than it seems.
    via: Callable[[str], tuple[str, ...]] = lambda name: ()
    lift: int = 0
    aliases: Mapping[str, str] = {}
    is_window: bool = False


# A `switch` has one alternative for each case, and all else has just one.
Type: TypeAlias = tuple[Scalar | Array | Fields, ...]


def type_of_fields(fields: Mapping[str, FieldPlan]) -> Fields:
    return Fields(fields, lambda name: type_of_field(fields[name]))


def type_of_field(field: FieldPlan) -> Type:
    conversion = field.conversion
    element = (
        type_of_fields(field.inner.fields)
        if field.inner
        else Scalar(KINDS[conversion.value_type], frozenset([field]), conversion)
    )
    return (element,) if field.site.count is None else (Array((element,)),)
