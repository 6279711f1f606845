"""One value as tables show it."""

from enum import Enum
from typing import Any

from bitlayout.adapters.plain_data import to_plain
from bitlayout.compiler.display import displayed
from bitlayout.compiler.plan import FieldPlan
from bitlayout.diagrams.rounding_noise import without_noise


def row_text(field: FieldPlan, value: Any) -> str:
    """In a table with a row for each record."""
    if isinstance(value, Enum):
        return value.name
    value = without_noise(field, value)
    return displayed(field, value) or str(to_plain(value))
