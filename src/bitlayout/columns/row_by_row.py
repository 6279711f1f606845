"""Reads a column that no program can, with the plan's own methods: slow, and right."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bitlayout.columns.column import Column
from bitlayout.columns.limbs import as_limbs
from bitlayout.columns.lowering.unpacking import Target
from bitlayout.columns.record_buffer import Array, RecordBuffer
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.errors import DecodeError


def parts_of(column: Column, rows: RecordBuffer, target: Target) -> dict[Any, Array]:
    """What a program would give, but always with plain values and a mask."""
    plan, field, name = column.leaf.plan, column.leaf.field, column.name
    images = (plan.shape.order.shuffle(rows.record(row)) for row in range(rows.length))
    elements = [one for image in images for one in _elements(plan, column.leaf.chain, image, True)]
    if column.conversion.charset_form:
        _require_readable(column, elements)
    values = _array(column, [column.conversion.decode(raw) for raw, _ in elements])
    parts: dict[Any, Array] = {name: values.reshape(rows.length, *column.shape)}
    if column.is_nullable:
        absent = np.array([not is_present for _, is_present in elements], bool)
        null = absent | np.array([field.is_missing(raw) for raw, _ in elements], bool)
        tail = column.tail if target == "numpy" else ()
        parts[name, "mask"] = null.repeat(tail or 1).reshape(rows.length, *column.dims, *tail)
        if column.loses_whole_lists:
            per_list = np.prod(column.dims[len(column.arm_dims) :])
            parts[name, "absent"] = absent[::per_list].reshape(rows.length, *column.arm_dims)
    return parts


def _require_readable(column: Column, elements: Sequence[tuple[int, bool]]) -> None:
    for index, (raw, is_present) in enumerate(elements):
        if is_present and (why := column.conversion.unreadable(raw)):
            raise DecodeError(f"{column.name}: {why}", column.name, index // column.depth)


def _elements(
    plan: Plan, chain: Sequence[FieldPlan], image: Image, is_present: bool
) -> Iterator[tuple[int, bool]]:
    """Each element's raw integer, and whether its arm is there."""
    field, *rest = chain
    is_present = is_present and plan.present(field, image)
    for element in range(field.site.elements):
        raw = field.read(image, element)
        if field.nested:
            yield from _elements(field.nested.plan, rest, field.nested.unwrap(raw), is_present)
        else:
            yield raw, is_present


def _array(column: Column, values: list[Any]) -> Array:
    if column.conversion.value_type is bytes:
        return np.frombuffer(bytearray().join(values), np.uint8)
    if column.conversion.value_type is str:
        return np.array(values, str)  # As wide as it needs, so that none is cut short.
    if column.tail:
        return as_limbs(values, column.tail[0], column.is_signed)
    return np.array(values, column.dtype)
