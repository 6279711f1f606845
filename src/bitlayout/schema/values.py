"""One spelling for `const`, `default`, `min` and `max`, so that equal schemas compare equal."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from bitlayout.schema import literals
from bitlayout.schema.frozen import FrozenDict


def canonical(value: Any, type_name: str | None, labels: Collection[str]) -> Any:
    """`value` as a field of that built-in type keeps it; `type_name` is None for a nested layout.

    Text that can't be read is left alone, for the compiler to report.
    """
    if isinstance(value, tuple):
        return tuple(canonical(item, type_name, labels) for item in value)
    if isinstance(value, dict):
        return FrozenDict({key: canonical(item, None, ()) for key, item in value.items()})
    if isinstance(value, bytes) and type_name in ("bytes", None):
        return canonical(value.hex(" "), type_name, labels)
    if not isinstance(value, str) or type_name == "text" or value in labels:
        return value
    with suppress(ValueError):
        if type_name == "bytes":
            return literals.parse_bytes(value).hex(" ")
        flag = literals.parse_flag(value)
        parsed = literals.parse_number(value) if flag is None else flag
        # An inner field may be text, so inside a nested value nothing typed may be lost.
        if type_name is not None or as_typed(parsed) == value:
            return parsed
    return value


def as_typed(value: bool | int | float) -> str:
    """The text that `canonical` made a number or a flag of."""
    return str(value).lower()
