"""Rows as JSON Lines."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bitlayout.adapters.plain_data import to_plain
from bitlayout.compiler.plan import Plan
from bitlayout.engines.gaps import nulls_in
from bitlayout.errors import EncodeError
from bitlayout.rows.integers import whole_float
from bitlayout.rows.values import Row, Values
from bitlayout.wording import shown

_dumps = json.JSONEncoder(default=to_plain, check_circular=False).encode
_BETWEEN_OBJECTS = "}, {"


def json_lines(records: list[Values]) -> str:
    """A line for each record. An enum's member is written as its number, so give labels as text."""
    # One call for them all is several times faster, and safe unless a record holds the seam too.
    together = _dumps(records)[1:-1]
    if together.count(_BETWEEN_OBJECTS) == len(records) - 1:
        text = together.replace(_BETWEEN_OBJECTS, "}\n{") + "\n"
    else:
        text = "".join([_dumps(values) + "\n" for values in records])
    if not _may_be_non_finite(text):
        return text
    return "".join(
        _dumps(to_plain(values)) + "\n" if _may_be_non_finite(line) else line
        for values, line in zip(records, text.splitlines(keepends=True), strict=True)
    )


def _may_be_non_finite(text: str) -> bool:
    """Python writes these words bare, which is not JSON."""
    return "NaN" in text or "Infinity" in text


def read_json_lines(
    lines: Iterable[str], from_plain: Callable[[Values], Values], plan: Plan | None
) -> Iterator[Row]:
    """With the `plan` of a fixed layout, each row has its gaps."""
    for line, source in enumerate(lines, 1):
        if not source.strip():
            continue
        try:
            values = JSON_DECODER.decode(source)
            if not isinstance(values, dict):
                raise json.JSONDecodeError("found no object", source, 0)
            values = from_plain(values)
        except json.JSONDecodeError as error:
            message = f"{error.msg} at column {error.colno}; write one whole JSON object a line"
            raise EncodeError(f"line {line}: {message}") from None
        except (ValueError, RecursionError) as error:
            raise EncodeError(f"line {line}: {error}", getattr(error, "field", None)) from None
        yield Row(line, values, nulls_in(plan, values) if plan and "null" in source else ())


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"duplicate key {shown(key)}")
        values[key] = value
    return values


def _number(text: str) -> float:
    if (whole := whole_float(text)) is not None:
        return whole
    if math.isinf(number := float(text)):
        raise ValueError(f"{shown(text)} is too large for a float")
    return number


JSON_DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_float=_number)
