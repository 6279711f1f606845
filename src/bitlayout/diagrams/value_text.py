"""One value, as a record's table or tree shows it."""

from typing import Any

from bitlayout.compiler.display import displayed
from bitlayout.compiler.plan import FieldPlan
from bitlayout.diagrams import captions
from bitlayout.diagrams.rounding_noise import without_noise


def record_text(field: FieldPlan, value: Any) -> str:
    """In the table of one record, where an integer has room for both hex and decimal."""
    value = without_noise(field, value)
    if text := displayed(field, value):
        is_quantity = field.schema.unit and field.schema.display in ("hex", "binary")
        return f"{text} ({value})" if is_quantity and type(value) is int else text
    if type(value) is not int:
        return captions.brief(value)
    # The hex of a BCD or Gray value would pass for its bits, and differ from them.
    if value <= 9 or field.schema.encoding:
        return str(value)
    return f"{value:#x} ({value})" if value.bit_length() <= 64 else hex(value)
