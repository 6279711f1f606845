"""The validated types that the models' keys take. Each error is worded for a person."""

import codecs
import math
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from bitlayout.schema import limits, literals
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.marked_text import marked_codec
from bitlayout.wording import shown

codecs.register(marked_codec)


def _any_integer(value: Any) -> int:
    if isinstance(value, str):
        return literals.parse_integer(value)
    if not isinstance(value, bool):
        with suppress(TypeError):
            return int(operator.index(value))
    raise ValueError(f"{shown(value)} is not an integer; write one such as 12 or 0x1F")


def integer(value: Any) -> int:
    number = value if type(value) is int else _any_integer(value)
    if number.bit_length() > limits.INTEGER_BITS:
        raise ValueError(f"{shown(number)} is past the limit of {limits.INTEGER_BITS:,} bits")
    return number


def _unsigned(value: Any) -> int:
    number = _any_integer(value)
    if number < 0:
        raise ValueError(f"must be 0 or more, not {shown(number)}")
    return number


def _bits_from(least: int) -> Callable[[Any], int]:
    def validate(value: Any) -> int:
        number = value if type(value) is int else _any_integer(value)
        if number < least:
            raise ValueError(f"must be {least} or more, not {shown(number)}")
        if number > limits.RECORD_BITS:
            raise ValueError(f"{shown(number)} is too large: {limits.RECORD_TOO_LARGE}")
        return number

    return validate


_bit_number = _bits_from(0)
bit_count = _bits_from(1)


def _charset(value: Any) -> str:
    try:
        " ".encode(text(value))
    except (LookupError, UnicodeError):
        raise ValueError(
            f"{shown(value)} is not one of Python's text codecs, such as latin-1 or utf-16-le"
        ) from None
    return str(value)


class AgainstMemory(str):
    """A position such as `DW3[15:10]`, in a layout where it would mislead."""


def _piece(value: Any) -> int | str:
    if isinstance(value, AgainstMemory):
        raise ValueError(
            f"{shown(value)} counts from the start of memory, but with byte_order big and "
            "bit_order lsb0 bit numbers run against it; state word_width, or give plain bit numbers"
        )
    if isinstance(value, Mapping):
        raise ValueError("a range has no space after its colon; write it as 15:8")
    if not isinstance(value, str) or literals.reads_as_number(value):
        return _bit_number(value)
    bits = literals.parse_bits_in_unit(value)
    if isinstance(bits, int):
        return _bit_number(bits)
    low, high = bits or literals.parse_bit_range(value)
    return f"{_bit_number(high)}:{_bit_number(low)}"


def _position(value: Any) -> int | str | tuple[int | str, ...]:
    if not isinstance(value, (list, tuple)):
        return _piece(value)
    pieces = tuple(map(_piece, value))
    if not pieces:
        raise ValueError("the list of pieces is empty; write one such as [31, 7, 30:25]")
    return pieces[0] if len(pieces) == 1 and isinstance(pieces[0], str) else pieces


def _factor(value: Any) -> int | float:
    number = value
    if isinstance(value, str):
        number = literals.parse_ratio(value) if "/" in value else literals.parse_number(value)
    if not isinstance(number, float):
        return integer(number)
    if not math.isfinite(number):
        raise ValueError(f"must be a finite number, not {number}")
    return float(number)


def _coefficients(value: Any) -> tuple[float, ...]:
    if not isinstance(value, (list, tuple)) or not 1 <= len(value) <= limits.COEFFICIENTS:
        raise ValueError(
            f"needs a list of 1 to {limits.COEFFICIENTS} coefficients, the constant first, "
            f"as in [-40, 0.5, 1e-4]; found {shown(value)}"
        )
    try:
        return tuple(float(_factor(item)) for item in value)
    except OverflowError:
        raise ValueError("has a coefficient that is too large for a float") from None


def _hex_bytes(value: Any) -> str:
    if isinstance(value, (bytes, bytearray)):
        return value.hex(" ")
    if not isinstance(value, str):
        raise ValueError(f"{shown(value)} is not hex bytes; put them in quotes, as in '02 60'")
    return literals.parse_bytes(value).hex(" ")


def _flag(value: Any) -> bool:
    flag = literals.parse_flag(value) if isinstance(value, str) else value
    if not isinstance(flag, bool):
        raise ValueError(f"must be true or false, not {shown(value)}")
    return flag


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{shown(value)} is not text; put it in quotes")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise ValueError(f"{shown(value)} is not valid Unicode; remove the surrogate") from None
    return value


def name(value: Any) -> str:
    if not text(value).strip():
        raise ValueError("a name can't be empty")
    return str(value)


def label(value: Any) -> str:
    """An enum label, which must not pass for a number and must suit `IntEnum`."""
    if type(value) is int or literals.reads_as_number(name(value)):
        raise ValueError(
            f"the label {shown(value)} reads as a number; an enum maps labels to numbers, "
            "as in {OFF: 0, DIV_2: 1}"
        )
    if value == "mro" or (len(value) > 2 and value[0] == value[-1] == "_"):
        raise ValueError(f"Python's IntEnum reserves the label {value!r}; choose another")
    return str(value)


def plain_value(value: Any) -> Any:
    """Plain, immutable data. What it means depends on the field, so the compiler reads it."""
    if isinstance(value, Enum):
        return plain_value(value.value)
    if isinstance(value, (bool, str)):
        return value
    if isinstance(value, float):
        return float(value)
    if isinstance(value, (bytes, bytearray)):
        return bytes(value)
    if isinstance(value, Mapping):
        return FrozenDict({name(key): plain_value(item) for key, item in value.items()})
    if isinstance(value, (list, tuple)):
        return tuple(map(plain_value, value))
    if hasattr(value, "__index__"):
        return _any_integer(value)
    raise ValueError(f"{shown(value)} can't be a field's value; write a number, label or text")


_INTEGER_JSON = [{"type": "integer"}, {"type": "string", "pattern": r"^\s*[+-]?[0-9'][\w']*\s*$"}]
_PIECE_JSON = [
    *_INTEGER_JSON,
    {"type": "string", "pattern": r"^\[?\s*\w+\s*(:|\.\.)\s*\w+\s*\]?$"},
    {"type": "string", "pattern": r"^([Bb]|[DdQq]?[Ww])\s*[0-9]+\s*(\[.*\])?$"},
]
_FACTOR_JSON = {"type": ["number", "string"]}


def _json(*choices: dict[str, Any]) -> WithJsonSchema:
    return WithJsonSchema({"anyOf": list(choices)})


INTEGER_JSON = _json(*_INTEGER_JSON)

Integer = Annotated[int, BeforeValidator(integer), INTEGER_JSON]
Unsigned = Annotated[int, BeforeValidator(_unsigned), INTEGER_JSON]
BitCount = Annotated[int, BeforeValidator(bit_count), INTEGER_JSON]
BitGap = Annotated[int, BeforeValidator(_bit_number), INTEGER_JSON]
Position = Annotated[
    int | str | tuple[int | str, ...],
    BeforeValidator(_position),
    _json(*_PIECE_JSON, {"type": "array", "items": {"anyOf": _PIECE_JSON}, "minItems": 1}),
]
Factor = Annotated[int | float, BeforeValidator(_factor), _json(_FACTOR_JSON)]
Coefficients = Annotated[
    tuple[float, ...],
    BeforeValidator(_coefficients),
    _json({"type": "array", "items": _FACTOR_JSON, "minItems": 1}),
]
HexBytes = Annotated[str, BeforeValidator(_hex_bytes)]
CharsetName = Annotated[str, BeforeValidator(_charset)]
Flag = Annotated[bool, BeforeValidator(_flag)]
Text = Annotated[str, BeforeValidator(text)]
Name = Annotated[str, BeforeValidator(name)]
Label = Annotated[str, BeforeValidator(label)]
Value = Annotated[
    Any, BeforeValidator(lambda value: value if value is None else plain_value(value))
]
