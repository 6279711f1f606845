"""A map as a datasheet lists it, with one row for all the elements of an array."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from bitlayout.diagrams import captions
from bitlayout.schema.models import PlacementSchema

_INDEX = re.compile(r"\[(0|[1-9][0-9]{0,8})\]")
_LETTERS = "nmkji"


class MapRow(NamedTuple):
    """`CH[0..3].CR` at `0x100 + 0x40 * n`. `first` is the entry at the lowest indices."""

    name: str
    address: str
    first: PlacementSchema


def map_rows(entries: Iterable[PlacementSchema]) -> list[MapRow]:
    """In address order."""
    families: dict[object, list[PlacementSchema]] = {}
    for entry in entries:
        key = *_INDEX.split(entry.name)[::2], entry.layout, entry.extended, entry.mask
        families.setdefault(key, []).append(entry)
    rows = (row for family in families.values() for row in _rows(family))
    return sorted(rows, key=lambda row: row.first.address)


def _rows(family: list[PlacementSchema]) -> Iterator[MapRow]:
    if len(family) > 1 and (row := _as_array(family)):
        yield row
    else:
        yield from (MapRow(entry.name, captions.address_text(entry), entry) for entry in family)


def _as_array(family: list[PlacementSchema]) -> MapRow | None:
    """None unless every index runs from 0, and each moves the address up by a fixed step."""
    by_indices = {tuple(map(int, _INDEX.findall(entry.name))): entry for entry in family}
    counts = [index + 1 for index in max(by_indices)]
    if math.prod(counts) != len(family) or by_indices.keys() != set(product(*map(range, counts))):
        return None
    first = by_indices[min(by_indices)]
    steps = {
        axis: by_indices[tuple(int(one == axis) for one in range(len(counts)))].address
        - first.address
        for axis, count in enumerate(counts)
        if count > 1
    }
    is_even = all(
        entry.address == first.address + sum(indices[axis] * step for axis, step in steps.items())
        for indices, entry in by_indices.items()
    )
    is_plain = first.mask is None and not first.extended
    if not (is_even and is_plain and min(steps.values()) > 0 and len(steps) <= len(_LETTERS)):
        return None
    ranges = (f"[0..{count - 1}]" if count > 1 else "[0]" for count in counts)
    terms = (
        f"{step:#x} * {letter}" for step, letter in zip(steps.values(), _LETTERS, strict=False)
    )
    name = _INDEX.sub(lambda _: next(ranges), first.name)
    return MapRow(name, " + ".join([hex(first.address), *terms]), first)
