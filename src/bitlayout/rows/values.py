"""Changes to the values of many records, each a dict from `unpack_dict`.

Visiting every value would take longer than decoding it did, so only the fields named are visited.
"""

import math
from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any, NamedTuple

from bitlayout.compiler.leaves import LeafField
from bitlayout.schema.faults import KeyPath

Values = dict[str, Any]


class Row(NamedTuple):
    """A record as it was read. `gaps` are its empty cells or nulls."""

    line: int
    values: Values
    gaps: Iterable[KeyPath]


def outermost_names(fields: Iterable[LeafField]) -> set[str]:
    """The keys of a record under which these fields are."""
    return {field.chain[0].name for field in fields}


def labelled_names(fields: Iterable[LeafField]) -> set[str]:
    return outermost_names(leaf for leaf in fields if leaf.field.conversion.labels)


def change_values(records: list[Values], names: set[str], change: Callable[[Any], Any]) -> None:
    """In place, each value under `names`, however deeply nested."""
    if not names:
        return
    for values in records:
        for name in values.keys() & names:
            values[name] = _changed(values[name], change)


def _changed(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) is dict:
        return {name: _changed(item, change) for name, item in value.items()}
    if type(value) is tuple:
        return tuple([_changed(item, change) for item in value])
    return change(value)


def as_label(value: Any) -> Any:
    return value.name if isinstance(value, Enum) else value


def as_number(value: Any) -> Any:
    return value.value if isinstance(value, Enum) else value


def without_payload(value: Any) -> Any:
    """As a NaN comes back from text."""
    return math.nan if type(value) is float and math.isnan(value) else value
