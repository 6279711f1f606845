"""The values that a caller gives a hardware register, which takes fewer than a record does."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

from bitlayout.compiler.access import write_labels
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.engines.binding import Binding
from bitlayout.engines.checks import data_error, element_path
from bitlayout.engines.given import Given, from_mapping
from bitlayout.errors import EncodeError
from bitlayout.schema.faults import KeyPath
from bitlayout.schema.sets import members_text
from bitlayout.wording import shown, suggestion


def register_values(binding: Binding, fields: Mapping[str, Any]) -> Given:
    """As `from_mapping`, under each field's `access`, `write_enum` and `write_constraint`."""
    given = from_mapping(binding, _with_write_labels(binding.plan, fields, ()))
    _refuse_unwritable(given, ())
    return given


def _with_write_labels(plan: Plan, values: Any, path: KeyPath) -> Any:
    """What has the wrong shape is left for `from_mapping` to refuse."""
    if isinstance(values, (list, tuple)) and len(values) == len(plan.fields):
        values = dict(zip(plan.fields, values, strict=True))
    if not isinstance(values, Mapping):
        return values
    written = dict(values)
    for name, value in values.items():
        field = plan.fields.get(name)
        if field is None or not (field.inner or field.schema.write_enum is not None):
            continue
        if field.site.count is None:
            written[name] = _element(field, value, (*path, name))
        elif isinstance(value, (list, tuple)):
            written[name] = [_element(field, one, (*path, name, i)) for i, one in enumerate(value)]
    return written


def _element(field: FieldPlan, value: Any, path: KeyPath) -> Any:
    if field.inner:
        return _with_write_labels(field.inner, value, path)
    # A member comes from a reading, so it stands for its label and not for its number.
    label = value.name if isinstance(value, Enum) else value
    if not isinstance(label, str) or field.schema.access == "ro":
        return value
    labels = write_labels(field)
    if label in labels:
        return labels[label]
    fault = "is a label only for reading" if label in field.conversion.labels else "is not a label"
    hint = suggestion(label, labels) if labels else "give a number"
    raise data_error(EncodeError, path, f"{shown(label)} {fault}; {hint}")


def _refuse_unwritable(given: Given, path: KeyPath) -> None:
    for field, elements in given.items():
        if field.schema.access == "ro":
            raise data_error(
                EncodeError, (*path, field.name), "is read-only, so it can't be written"
            )
        for i, element in enumerate(elements):
            if isinstance(element, dict):
                _refuse_unwritable(element, element_path(path, field, i))
            elif element is not None:
                refuse_outside_constraint(field, element, element_path(path, field, i))


def refuse_outside_constraint(field: FieldPlan, raw: int, path: KeyPath, remedy: str = "") -> None:
    if nested := field.nested:  # A whole record.
        image = nested.unwrap(raw)
        for inner in nested.plan.fields.values():
            for i in range(inner.site.elements if nested.plan.present(inner, image) else 0):
                here = element_path(path, inner, i)
                refuse_outside_constraint(inner, inner.read(image, i), here)
    elif field.writable is not None and field.conversion.stored(raw) not in field.writable:
        allowed = members_text(field.schema.write_constraint or ())
        message = f"{field.conversion.text(raw)} can't be written; allowed: {allowed}{remedy}"
        raise data_error(EncodeError, path, message)
