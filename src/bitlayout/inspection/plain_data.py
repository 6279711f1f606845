"""Layouts, placements and streams as data for JSON."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.diagrams.sequence_rows import AnyPlan, FieldRow, field_rows
from bitlayout.exporters.documents import stated_keys
from bitlayout.schema.models import PlacementSchema

# The plan says where a field is, however its source put it.
_PLACING_KEYS = ("at", "width", "skip", "type")


def layout_summary(name: str, plan: AnyPlan) -> dict[str, Any]:
    shape = plan.shape if isinstance(plan, Plan) else None
    return {
        "name": name,
        "width": shape and shape.width,
        "size": shape and shape.size,
        "description": plan.schema.description,
    }


def placement_data(entry: PlacementSchema, plan: AnyPlan) -> dict[str, Any]:
    return dict(entry) | layout_summary(entry.name, plan)


def layout_data(name: str, plan: AnyPlan) -> dict[str, Any]:
    summary = layout_summary(name, plan)
    if plan.schema.requires:
        summary["requires"] = dict(plan.schema.messages)
    if not isinstance(plan, Plan):
        return summary | {
            "sequential": True,
            "byte_order": plan.schema.byte_order or "little",
            "bit_order": plan.schema.bit_order or "lsb0",
            "align": plan.align,
            "rest": plan.schema.rest,
            "fields": list(map(_row_data, field_rows(plan))),
        }
    return summary | {
        "byte_order": plan.shape.byte_order,
        "bit_order": plan.shape.bit_order,
        "word_width": plan.schema.word_width,
        "reset": plan.schema.reset,
        "fields": [_field_data(plan, field) for field in plan.fields.values()],
    }


def _field_data(plan: Plan, field: FieldPlan) -> dict[str, Any]:
    stated = {k: value for k, value in plain(field.schema).items() if k not in _PLACING_KEYS}
    return {
        "name": field.name,
        "bits": field.site.text(plan.shape.bit_order),
        "start": min(field.site.numbers).start,
        "width": field.site.width,
        "type": layout_data(field.inner.name, field.inner) if field.inner else field.schema.type,
        "access": field.schema.access,
        **stated,
    }


def _row_data(row: FieldRow) -> dict[str, Any]:
    """A layout that has a name is given by that, since it may hold itself."""
    if row.schema is None:
        return {"name": row.name, "width": 0, "type": None}
    data = {"name": row.name, **plain(row.schema), "width": row.width, "type": row.schema.type}
    if row.inner and not row.inner_name:
        data["type"] = layout_data(row.name, row.inner)
    if row.cases:
        data["cases"] = list(map(_row_data, row.cases))
    return data | {"type": None} if row.cases or row.schema.value is not None else data


def plain(value: Any) -> Any:
    """A model gives the keys that differ from their defaults."""
    if isinstance(value, BaseModel):
        value = stated_keys(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value.hex() if isinstance(value, bytes) else value
