"""A field of a sequential layout while it is put together, from the inside out.

construct nests its wrappers in any order, and a field's keys apply in one. Where the two differ,
the inner keys become the only case of a switch, which reads as the same value.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from bitlayout.importers.constructs.classes import BYTE, Unsupported
from bitlayout.importers.constructs.expressions import bare
from bitlayout.importers.constructs.scopes import MIXED, Shape
from bitlayout.importers.imported import Keys

TO_THE_END = "remaining()"
NOTHING: Keys = {"switch": 0, "cases": {"_": None}}
_ARRAY_KEYS = {"count", "fill", "until"}


class Field(NamedTuple):
    """`keys` is None where there is no value, as for padding or a `Check`."""

    keys: Keys | None = None
    shape: Shape = MIXED
    # All that it takes in the stream, with `padding`; None if that varies.
    bits: int | None = 0
    # Bits that follow it, or the bytes that its own size is padded to a multiple of.
    padding: int = 0
    modulus: int = 0
    # For the layout that it is in.
    rules: tuple[str, ...] = ()
    rebuilt_from: Any = None
    # It always reads to the end of its window.
    is_greedy: bool = False


def _boxed(keys: Keys | None) -> Keys:
    return {"switch": 0, "cases": {"_": keys}}


def _with_padding_inside(field: Field, unit: int) -> Keys | None:
    if not field.padding:
        return field.keys
    if unit == BYTE and field.bits:
        return sized(field._replace(padding=0), field.bits // 8).keys
    if field.keys:
        raise Unsupported("its padding is in bits; put it in a Struct of fixed size")
    return {"skip": field.padding, **NOTHING}


def as_case(field: Field, unit: int = BYTE) -> Keys | None:
    """Its keys where they are not a struct's member: in a switch, an array or a size."""
    keys = _with_padding_inside(field, unit)
    members_only = {
        "Aligned or Bitwise of varying size": field.modulus,
        "Check": field.rules,
        "Rebuild": field.rebuilt_from is not None,
        "Pointer": keys and "seek" in keys,
        "Computed": keys and "value" in keys,
        "Padding in bits": keys and "skip" in keys,
    }
    for name, is_here in members_only.items():
        if is_here:
            raise Unsupported(f"the {name} in it must be a member of a Struct; put it in one")
    if keys and "when" in keys:
        inner = {key: value for key, value in keys.items() if key != "when"}
        return {"switch": f"not ({keys['when']})", "cases": {0: inner, "_": None}}
    return keys


def sized(field: Field, size: int | str | Keys) -> Field:
    """In a window, of which it may leave some unread."""
    keys = as_case(field) or NOTHING
    bits = 8 * size if isinstance(size, int) else None
    if keys.get("size") == TO_THE_END and not keys.keys() & _ARRAY_KEYS:
        return Field({**keys, "size": size}, field.shape, bits)
    if keys.get("fill") == TO_THE_END:
        return Field({**keys, "fill": size}, field.shape, bits)
    takes_a_size = "switch" in keys or isinstance(keys.get("type"), dict)
    if not takes_a_size or keys.keys() & {"size", *_ARRAY_KEYS}:
        keys = _boxed(keys)
    shape = field.shape if field.keys else replace(MIXED, may_be_none=True)
    return Field({**keys, "size": size, "rest": True}, replace(shape, presence=None), bits)


def repeated(element: Field, extent: Keys, unit: int) -> Field:
    keys = as_case(element, unit) or NOTHING
    count = extent.get("count")
    bits = count * element.bits if isinstance(count, int) and element.bits is not None else None
    if keys.keys() & _ARRAY_KEYS:
        keys = _boxed(keys)
    if count == 0:  # A count that is a plain number must be positive.
        extent = {"count": "1 - 1"}
    shape = Shape("array", element=replace(element.shape, presence=None))
    return Field({**keys, **extent}, shape, bits, is_greedy="fill" in extent)


def conditional(field: Field, condition: str, unit: int) -> Field:
    rules = tuple(f"(not {condition} or {rule})" for rule in field.rules)
    keys = _with_padding_inside(field, unit)
    if keys is None:
        return field._replace(rules=rules)
    if "when" in keys:
        condition = f"({condition} and ({keys['when']}))"
    is_known = field.shape.presence or not field.shape.may_be_none
    presence = condition if is_known else None
    return field._replace(
        keys={**keys, "when": bare(condition)},
        shape=replace(field.shape, may_be_none=True, presence=presence),
        bits=None if field.bits != 0 else 0,
        padding=0,
        rules=rules,
        is_greedy=False,
    )
