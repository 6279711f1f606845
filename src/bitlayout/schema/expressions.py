"""The types of the keys that take an expression. The compiler reads the expression itself."""

from collections.abc import Mapping
from enum import Enum
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from bitlayout.schema import literals, scalars
from bitlayout.schema.frozen import FrozenDict
from bitlayout.wording import shown


def expression(value: Any) -> int | str:
    """A plain number is kept as one, however it is spelt."""
    if isinstance(value, bool):
        return str(value)
    if callable(value):
        raise ValueError("a function can't be an expression; write text, as in 'length - 2'")
    if isinstance(value, str) and not (literals.reads_as_number(value) and "." not in value):
        if not scalars.text(value).strip():
            raise ValueError("an expression can't be empty")
        return value.strip()
    try:
        return scalars.integer(value)
    except ValueError:
        if isinstance(value, (str, int)):
            raise
        raise ValueError(f"{shown(value)} is not an expression; write one such as n - 1") from None


def _extent(value: Any) -> int | str:
    found = expression(value)
    if isinstance(found, int) and found < 0:
        raise ValueError(f"must be 0 or more, not {shown(found)}")
    return found


def _count(value: Any) -> int | str:
    is_a_number = not isinstance(value, str) or literals.reads_as_number(value)
    if is_a_number or literals.is_verilog(value):
        return 0 if str(value).strip() == "0" else scalars.bit_count(value)
    return expression(value)


def _requirements(value: Any) -> tuple[str, ...] | FrozenDict[str | None]:
    if not isinstance(value, Mapping):
        rules = value if isinstance(value, (list, tuple)) else [value]
        if any(isinstance(rule, Mapping) for rule in rules):
            raise ValueError("is a list of expressions, or one mapping from each to its message")
        return tuple(str(expression(rule)) for rule in rules)
    messages = {
        str(expression(rule)): scalars.text(message) if message else None
        for rule, message in value.items()
    }
    return FrozenDict(messages) if any(messages.values()) else tuple(messages)


def case_key(key: Any) -> str:
    """As a file spells it. Only the compiler knows whether it is a number, a label, text or hex."""
    if isinstance(key, Enum):
        return key.name
    if isinstance(key, (bytes, bytearray)):
        return key.hex(" ")
    if isinstance(key, bool):
        return str(key).lower()
    return scalars.text(key) if isinstance(key, str) else str(scalars.integer(key))


_JSON = WithJsonSchema({"type": ["string", "integer"]})
_TEXT_JSON = {"type": "string"}

Expression = Annotated[int | str, BeforeValidator(expression), _JSON]
Condition = Annotated[str, BeforeValidator(lambda value: str(expression(value)))]
ExtentExpression = Annotated[int | str, BeforeValidator(_extent), _JSON]
CountExpression = Annotated[int | str, BeforeValidator(_count), _JSON]
Requirements = Annotated[
    Any,
    BeforeValidator(_requirements),
    WithJsonSchema(
        {
            "anyOf": [
                _TEXT_JSON,
                {"type": "array", "items": _TEXT_JSON},
                {"type": "object", "additionalProperties": {"type": ["string", "null"]}},
            ]
        }
    ),
]
