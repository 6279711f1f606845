"""A map's flat entries as the blocks and arrays that their names spell."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.groups import without_last_indices
from bitlayout.errors import LayoutError
from bitlayout.exporters.maps.registers import Field, Register, register_of
from bitlayout.exporters.maps.unsaid import Unsaid
from bitlayout.schema import limits
from bitlayout.schema.models import GroupSchema
from bitlayout.schema.references import named_layouts
from bitlayout.wording import listed

_INDEXED = re.compile(r"([^\[\]]+)((?:\[(?:0|[1-9][0-9]{0,8})\])+)")
_MOST_LEVELS = limits.NESTING // 2
_BARE = GroupSchema()


class Block(NamedTuple):
    """A peripheral, or a cluster of registers within one."""

    description: str | None
    items: tuple["Item", ...]


class Item(NamedTuple):
    """A block, register or field at an offset in its holder; with `counts`, an array of them."""

    name: str
    offset: int
    content: Block | Register | Field
    counts: tuple[int, ...] = ()
    stride: int = 0

    def elements(self) -> Iterator["Item"]:
        """Each with its indices in its name."""
        for position, indices in enumerate(product(*map(range, self.counts))):
            name = self.name + "".join(f"[{index}]" for index in indices)
            yield Item(name, self.offset + position * self.stride, self.content)


class _Placed(NamedTuple):
    steps: list[str]
    address: int
    register: Register


def items_of(compiled: Compiled, unsaid: Unsaid) -> list[Item]:
    """The outermost items, whose offsets are addresses."""
    document = compiled.schema
    if not document.map:
        names = listed(compiled.sequences, "and")
        reason = (
            f"; a sequential layout has no address, so {names} can't be in one" if names else ""
        )
        raise LayoutError(f"this needs registers at addresses, but the source has no map{reason}")
    registers: dict[str, Register] = {}
    placed = []
    for entry in document.map:
        if entry.layout not in registers:
            registers[entry.layout] = register_of(compiled.plans[entry.layout], entry.name, unsaid)
        if entry.extended or entry.mask is not None:
            unsaid.add("a CAN id's extended and mask", entry.name)
        steps = entry.name.split(".", _MOST_LEVELS)
        placed.append(_Placed(steps, entry.address, registers[entry.layout]))
    nested = {name for layout in document.layouts.values() for name in named_layouts(layout)}
    for name in compiled.layouts:
        if name not in registers and name not in nested and name not in compiled.borrowed:
            unsaid.add("a layout with no address", name)
    for name in compiled.streams:
        unsaid.add("a stream", name)
    return _items(compiled, placed, 0)


def group_of(compiled: Compiled, name: str) -> GroupSchema:
    """Its own, or else that of the array that it is in."""
    groups = compiled.schema.groups
    return groups.get(name) or groups.get(without_last_indices(name), _BARE)


def _items(compiled: Compiled, placed: list[_Placed], depth: int) -> list[Item]:
    """Their offsets are still addresses."""
    by_step: dict[tuple[str, bool], list[_Placed]] = {}
    for one in placed:
        by_step.setdefault((one.steps[depth], len(one.steps) > depth + 1), []).append(one)
    items = []
    # By an array's name, how far below its lowest item each of its blocks starts.
    margins: dict[str, int] = {}
    for (step, is_block), members in by_step.items():
        if not is_block:
            items.append(Item(step, members[0].address, members[0].register))
            continue
        path = ".".join(members[0].steps[: depth + 1])
        group, inner = group_of(compiled, path), _items(compiled, members, depth + 1)
        lowest = min(item.offset for item in inner)
        stated = lowest if group.address is None else min(group.address, lowest)
        base = max(0, lowest - margins.setdefault(without_last_indices(path), lowest - stated))
        shifted = tuple(item._replace(offset=item.offset - base) for item in inner)
        items.append(Item(step, base, Block(group.description, shifted)))
    return with_arrays(items)


def with_arrays(items: Sequence[Item]) -> list[Item]:
    """Items that are alike, evenly spaced and indexed from 0 become one, at the first's place."""
    families: dict[str | int, list[Item]] = {}
    for position, item in enumerate(items):
        indexed = _INDEXED.fullmatch(item.name)
        families.setdefault(indexed[1] if indexed else position, []).append(item)
    return [
        item
        for name, family in families.items()
        for item in (_as_array(name, family) if isinstance(name, str) else family)
    ]


def _as_array(name: str, family: list[Item]) -> list[Item]:
    ordered = sorted(family, key=lambda item: item.offset)
    counts = tuple(int(index) + 1 for index in re.findall(r"\[(\d+)\]", ordered[-1].name))
    stride = ordered[1].offset - ordered[0].offset if len(ordered) > 1 else 0
    array = Item(name, ordered[0].offset, ordered[0].content, counts, stride)
    is_array = math.prod(counts) == len(ordered) and list(array.elements()) == ordered
    return [array] if is_array and (stride or len(ordered) == 1) else family
