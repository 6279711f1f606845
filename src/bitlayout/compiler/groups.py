"""Groups: the names that start a map's entries, such as `UART0` in `UART0.CR`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from bitlayout.schema.frozen import FrozenDict

_T = TypeVar("_T")
_STEP = re.compile(r"[.\[]")


def group_names(entry: str) -> Iterator[str]:
    """The outermost first: `A.B[1].C` has `A`, `A.B` and `A.B[1]`."""
    return (entry[: step.start()] for step in _STEP.finditer(entry))


def all_group_names(entries: Iterable[str]) -> dict[str, None]:
    return dict.fromkeys(name for entry in entries for name in group_names(entry))


def lowest_addresses(entries: Iterable[tuple[str, int]]) -> dict[str, int]:
    """For each group's name, from the entries' names and addresses."""
    lowest: dict[str, int] = {}
    for entry, address in entries:
        for name in group_names(entry):
            lowest[name] = min(address, lowest.get(name, address))
    return lowest


def groups_of(groups: Mapping[str, _T], entries: Iterable[str]) -> dict[str, _T]:
    """Those that start any of `entries`."""
    names = all_group_names(entries) if groups else {}
    return FrozenDict({name: group for name, group in groups.items() if name in names})


def without_last_indices(name: str) -> str:
    """The array's name, for one of its elements: `A[0].B[1][2]` gives `A[0].B`."""
    holder, dot, last = name.rpartition(".")
    return holder + dot + (last.partition("[")[0] or last)
