"""The `repr` of a record."""

from collections.abc import Iterable
from enum import Enum
from typing import Any

from bitlayout.compiler.display import displayed
from bitlayout.compiler.plan import FieldPlan
from bitlayout.engines.python import PythonEngine
from bitlayout.engines.storage import storage
from bitlayout.errors import DecodeError
from bitlayout.sequences.binding import view_of

_MOST_SHOWN = 32


def record_repr(record: Any) -> str:
    fields = (f"{name}={_repr(field, value)}" for name, value, field in _shown_fields(record))
    return f"{type(record).__name__}({', '.join(fields)})"


def _shown_fields(record: Any) -> Iterable[tuple[str, Any, FieldPlan | None]]:
    if view := view_of(record):
        return view.shown_fields()
    engine: PythonEngine = storage.runner_of(record).python
    plan, image = engine.plan, engine.image_of(record)
    present = (field for field in plan.fields.values() if plan.present(field, image))
    return ((field.name, _shown_value(record, field.name), field) for field in present)


def _shown_value(record: Any, name: str) -> Any:
    """Text that won't decode shows as its error, so that a damaged record can be looked at."""
    try:
        return record[name]
    except DecodeError as error:
        return error


def _repr(field: FieldPlan | None, value: object) -> str:
    if isinstance(value, tuple):
        items = [_repr(field, item) for item in value[:_MOST_SHOWN]]
        if len(value) > _MOST_SHOWN:
            items.append("...")
        return f"({items[0]},)" if len(value) == 1 else f"({', '.join(items)})"
    if field and not isinstance(value, Enum) and (text := displayed(field, value)):
        return text
    return hex(value) if type(value) is int and value.bit_length() > 64 else repr(value)
