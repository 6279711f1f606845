"""The values that a stream gives to a part's fields, and those that the caller gave."""

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Any

from bitlayout.codec.record import Record

Values = Mapping[str, Any] | Record | None
Path = tuple[str, ...]
# Nested as `pack` takes them.
Fills = dict[str, Any]


def with_value(fills: Fills, path: Path, value: Any) -> Fills:
    name = path[0]
    return {
        **fills,
        name: value if len(path) == 1 else with_value(fills.get(name, {}), path[1:], value),
    }


def flattened(fills: Fills, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    for name, fill in fills.items():
        yield from (
            flattened(fill, (*path, name)) if type(fill) is dict else [((*path, name), fill)]
        )


def merged(fills: Fills, given: Mapping[str, Any]) -> Fills:
    values = {**fills, **given}
    for name, fill in fills.items():
        if values[name] is None:
            values[name] = fill
        elif isinstance(fill, dict) and isinstance(values[name], Mapping):
            values[name] = merged(fill, values[name])
    return values


def value_in(values: Any, path: Path) -> Any:
    """What mappings or records hold for the field; None if they have nothing."""
    try:
        return reduce(getitem, path, values)
    except (KeyError, TypeError):
        return None
