"""Values as JSON and text hold them: enums as labels, bytes as hex, NaN and infinities as text."""

import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

from bitlayout.compiler.display import parse_displayed
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.engines.checks import data_error
from bitlayout.engines.given import may_mean_a_label
from bitlayout.errors import EncodeError
from bitlayout.schema.faults import KeyPath


def to_plain(value: Any) -> Any:
    """What `unpack_dict` gives, or any part of it."""
    if type(value) is int:
        return value
    if isinstance(value, dict):
        return {name: to_plain(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, float) and not math.isfinite(value):
        if math.isnan(value):
            return "NaN"
        return "Infinity" if value > 0 else "-Infinity"
    return value.hex() if isinstance(value, bytes) else value


def from_plain(plan: Plan, values: Mapping[Any, Any], path: KeyPath = ()) -> dict[Any, Any]:
    """What `pack` takes. Only text is read here; whatever else is wrong is for `pack` to say."""
    return {
        name: field_from_plain(plan.fields[name], value, (*path, name))
        if name in plan.fields
        else value
        for name, value in values.items()
    }


def field_from_plain(field: FieldPlan, value: Any, path: KeyPath) -> Any:
    if field.site.count and isinstance(value, (list, tuple)):
        return [_element(field, item, (*path, i)) for i, item in enumerate(value)]
    return value if field.site.count else _element(field, value, path)


def _element(field: FieldPlan, value: Any, path: KeyPath) -> Any:
    if field.inner:
        return from_plain(field.inner, value, path) if isinstance(value, Mapping) else value
    if not isinstance(value, str) or may_mean_a_label(value, field.conversion.labels):
        return value
    try:
        address = parse_displayed(field, value)
        return field.conversion.parse(value) if address is None else address
    except ValueError as error:
        raise data_error(EncodeError, path, str(error)) from None
