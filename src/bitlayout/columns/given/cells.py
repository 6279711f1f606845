"""One record's share of a column, as the one-record engine takes it."""

import re
from typing import Any

import numpy as np

from bitlayout.columns.column import Column
from bitlayout.columns.limbs import joined
from bitlayout.engines.given import may_mean_a_label
from bitlayout.numeric.nulls import is_null
from bitlayout.schema.literals import parse_integer, reads_as_number

_SHORT_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,99}")


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def cell(column: Column, value: Any, axis: int = 0) -> Any:
    if axis == len(column.dims):
        return element(column, value)
    if is_list(value):
        return [cell(column, item, axis + 1) for item in value]
    return None if is_null(value) else value


def element(column: Column, value: Any) -> Any:
    if is_null(value):
        return None
    if is_list(value) and column.tail == (len(value),):
        return _of_limbs_or_bytes(column, value)
    # Arrow holds an unlisted enum number as its digits, and text that is not UTF-8 as bytes.
    if isinstance(value, str) and column.conversion.labels:
        return labelled(column, value)
    if isinstance(value, bytes) and column.conversion.value_type is str:
        return value.decode(errors="surrogateescape")
    return value.item() if isinstance(value, np.generic) and value.dtype.kind in "biufU" else value


def labelled(column: Column, text: str) -> int | str:
    """An enum's number, if that is all that the text can mean; else the text."""
    if not reads_as_number(text) or may_mean_a_label(text, column.conversion.labels):
        return text
    try:
        return parse_integer(text)
    except ValueError:
        return text


def numbers_in_hex(choices: list[Any]) -> list[Any]:
    """A dictionary that lists both `_16` and `16` means the number by the second, as ours do."""
    listed = {choice for choice in choices if isinstance(choice, str)}
    numbers = {text for text in listed if _SHORT_DECIMAL.fullmatch(text) and f"_{text}" in listed}
    return [hex(int(one)) if isinstance(one, str) and one in numbers else one for one in choices]


def _of_limbs_or_bytes(column: Column, value: Any) -> Any:
    parts = value.tolist() if isinstance(value, np.ndarray) else list(value)
    if all(part is None for part in parts):
        return None
    if not all(type(part) is int and 0 <= part < 256**column.dtype.itemsize for part in parts):
        return value
    if column.conversion.value_type is bytes:
        return bytes(parts)
    return joined(np.array(parts, np.uint64), column.is_signed)[0]
