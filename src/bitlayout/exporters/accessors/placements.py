"""The names under which code is exported: a layout's own, and those of its placements.

Registers that are alike share a layout, which an importer names after one of them. Code must not
use that name for the others, or a patch to the one would change what their drivers write.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.groups import lowest_addresses, without_last_indices
from bitlayout.compiler.plan import Plan
from bitlayout.exporters.identifiers import Key, mended
from bitlayout.schema.models import GroupSchema, PlacementSchema


def own_layouts(compiled: Compiled) -> dict[str, Plan]:
    """All but the layouts that have a register's dotted name."""
    placed = {entry.layout for entry in compiled.schema.map}
    return {n: plan for n, plan in compiled.plans.items() if "." not in n or n not in placed}


def is_named_as_its_layout(entry: PlacementSchema) -> bool:
    """As `CC` is, if its layout is `cc`. The layout's constants are then the placement's too."""
    return "." not in entry.layout and mended(entry.name).upper() == mended(entry.layout).upper()


def under_every_name(compiled: Compiled) -> Compiled:
    """With a plan for each placement, for a language in which an alias brings no functions."""
    copies = {
        entry.name: replace(compiled.plans[entry.layout], name=entry.name)
        for entry in compiled.schema.map
        if not is_named_as_its_layout(entry)
    }
    return compiled._replace(plans=own_layouts(compiled) | copies)


class Peripheral(NamedTuple):
    name: str
    description: str | None
    base: int
    interrupts: dict[Key, int]


def peripherals(compiled: Compiled) -> Iterator[Peripheral]:
    """Each first part of the map's dotted names, and each other group that the source describes."""
    whole = (compiled.whole or compiled).schema
    lowest = lowest_addresses((entry.name, entry.address) for entry in whole.map)
    groups = compiled.schema.groups
    outermost = [e.name.partition(".")[0] for e in compiled.schema.map if "." in e.name]
    for name in dict.fromkeys([*outermost, *groups]):
        # An array has one group, which has its first element's address.
        owner = name if name in groups else without_last_indices(name)
        group = groups.get(owner, GroupSchema())
        gap = 0 if group.address is None else lowest[owner] - group.address
        stated = group.interrupts.items() if owner == name else ()
        interrupts: dict[Key, int] = {(irq, "IRQ", str(number)): number for irq, number in stated}
        yield Peripheral(name, group.description, lowest[name] - gap, interrupts)
