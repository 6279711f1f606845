"""How two sources differ: by map name, or else by layout name."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import partial
from typing import NamedTuple

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.groups import all_group_names
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.selection import Selection
from bitlayout.diagrams import captions
from bitlayout.diagrams.sequence_rows import AnyPlan
from bitlayout.inspection.changes import Change, Pairing, renumbered
from bitlayout.inspection.layout_changes import FromC, layout_changes, outline
from bitlayout.inspection.sequence_changes import size_text
from bitlayout.schema.models import GroupSchema, PlacementSchema

_BARE = GroupSchema()


class Side(NamedTuple):
    compiled: Compiled
    selection: Selection
    is_c: bool = False

    @property
    def is_renamed(self) -> bool:
        """Whether its entries bear another peripheral's names, as `as_if_named` gives them."""
        return self.selection.entries[0] not in self.compiled.schema.map


class _Placed(NamedTuple):
    entry: PlacementSchema
    plan: Plan


def compare_sources(old: Side, new: Side) -> list[Change]:
    comparison = _Comparison(old, new)
    return [
        *comparison.of_maps(),
        *comparison.of_groups(),
        *comparison.of_layouts(),
        *comparison.of_streams(),
    ]


def compare_layouts(old: Side, new: Side, name: str) -> list[Change]:
    """The one layout that each side selects, whatever they are called and wherever they are."""
    before, after = (side.compiled.layouts[side.selection.layouts[0]] for side in (old, new))
    changes = layout_changes(before, after, FromC(old.is_c, new.is_c))
    return [change.within(name) for change in changes]


def as_if_named(part: Selection, name: str, other: Selection, other_name: str) -> Selection:
    """The peripheral `name`, with the name and at the address of the peripheral `other_name`.

    `part` comes back as it is unless both are peripherals.
    """
    own, others = _by_rest_of_name(part, name), _by_rest_of_name(other, other_name)
    steps = Counter(others[rest].address - own[rest].address for rest in own if rest in others)
    if not steps:
        return part
    # A register that has moved within the peripheral is outvoted by the rest.
    ((step, _),) = steps.most_common(1)
    prefix = other.entries[0].name[: len(other_name)]
    entries = [
        entry.model_copy(update={"name": prefix + rest, "address": entry.address + step})
        for rest, entry in own.items()
    ]
    return part._replace(entries=entries)


def _by_rest_of_name(part: Selection, prefix: str) -> dict[str, PlacementSchema]:
    """Empty unless every name starts with `prefix`."""
    if not all(entry.name.casefold().startswith(prefix.casefold()) for entry in part.entries):
        return {}
    return {entry.name[len(prefix) :]: entry for entry in part.entries}


def _address(placed: _Placed) -> Hashable:
    return placed.entry.address, placed.entry.extended, placed.entry.mask


def _address_text(placed: _Placed) -> str:
    return captions.address_text(placed.entry)


class _Comparison:
    """Layouts that placements pair are not compared again by name, nor as parts of streams."""

    def __init__(self, old: Side, new: Side) -> None:
        self._old, self._new = old, new
        self._compared: dict[tuple[AnyPlan, AnyPlan], list[Change]] = {}
        self._successor: dict[str, str] = {}
        # C that gives no addresses says nothing against a map.
        self._by_map = not any(side.is_c and not side.compiled.schema.map for side in (old, new))

    def _between(self, old: AnyPlan, new: AnyPlan) -> list[Change]:
        if (old, new) not in self._compared:
            from_c = FromC(self._old.is_c, self._new.is_c)
            self._compared[old, new] = layout_changes(old, new, from_c)
        return self._compared[old, new]

    def _not_yet_reported(self, old: AnyPlan, new: AnyPlan) -> list[Change]:
        return [] if (old, new) in self._compared else self._between(old, new)

    def of_maps(self) -> Iterator[Change]:
        if not self._by_map:
            return
        before, after = (
            {e.name: _Placed(e, side.compiled.plans[e.layout]) for e in side.selection.entries}
            for side in (self._old, self._new)
        )
        was, now = (side.compiled.schema.address_unit for side in (self._old, self._new))
        if before and after and was != now:
            yield Change("changed", "map", "", True, "address_unit", str(was), str(now))
        pairing = Pairing(
            before,
            after,
            lambda placed: (_address(placed), outline(placed.plan)),
            lambda placed: (_address(placed), placed.entry.layout),
            # An importer names the one field of a plain register after the register.
            lambda placed: (_address(placed), placed.plan.shape.size, placed.plan.declared),
            lambda placed: (_address(placed), next(iter(placed.plan.fields))),
        )
        yield from pairing.changes("placement", _address_text, self._of_placement)

    def _of_placement(self, name: str, old: _Placed, new: _Placed) -> Iterator[Change]:
        self._successor.setdefault(old.entry.layout, new.entry.layout)
        if _address(old) != _address(new):
            texts = _address_text(old), _address_text(new)
            yield Change("moved", "placement", name, True, "address", *texts)
        for change in self._between(old.plan, new.plan):
            yield change.within(name, "placement")

    def of_groups(self) -> Iterator[Change]:
        """Of those that start entries on both sides; the others came or went with theirs."""
        old, new = self._old, self._new
        if old.is_c != new.is_c or not new.selection.entries or new.is_renamed:
            return
        names = all_group_names(entry.name for entry in new.selection.entries)
        for name in all_group_names(entry.name for entry in old.selection.entries):
            before, after = (side.compiled.schema.groups.get(name, _BARE) for side in (old, new))
            if name not in names or before == after:
                continue
            if before.description != after.description:
                texts = before.description, after.description
                yield Change("changed", "group", name, False, "description", *texts)
            pairing = Pairing(before.interrupts, after.interrupts, int)
            for change in pairing.changes("interrupt", str, partial(renumbered, "interrupt")):
                yield change.within(name)

    def _by_layout_name(self, side: Side) -> dict[str, AnyPlan]:
        """The selected layouts, but for those whose names the map has dealt with."""
        plans = side.compiled.layouts
        if not self._by_map:
            return {name: plans[name] for name in side.selection.layouts}
        if side.selection.is_of_places:
            return {}
        places = {entry.name for entry in side.compiled.schema.map}
        return {name: plans[name] for name in side.selection.layouts if name not in places}

    def of_layouts(self) -> Iterator[Change]:
        before, after = self._by_layout_name(self._old), self._by_layout_name(self._new)
        _pair_with_places(before, after, self._new)
        _pair_with_places(after, before, self._old)
        _drop_system_types(before, after, self._old)
        _drop_system_types(after, before, self._new)
        if self._old.is_c != self._new.is_c:
            _drop_second_names(*((before, after) if self._old.is_c else (after, before)))
        if self._by_map:
            yield from self._settle_placed(before, after)

        def of_layout(name: str, old: AnyPlan, new: AnyPlan) -> Iterator[Change]:
            return (change.within(name) for change in self._not_yet_reported(old, new))

        yield from Pairing(before, after, outline).changes("layout", size_text, of_layout)

    def _settle_placed(
        self, before: dict[str, AnyPlan], after: dict[str, AnyPlan]
    ) -> Iterator[Change]:
        """Takes out the layouts that came, went or were renamed along with their placements."""
        for name in dict.fromkeys(entry.layout for entry in self._old.selection.entries):
            if name in before and name not in after:
                del before[name]
                if (successor := self._successor.get(name, name)) != name:
                    yield Change("renamed", "layout", name, True, "name", name, successor)
        for entry in self._new.selection.entries:
            if entry.layout not in before:
                after.pop(entry.layout, None)

    def of_streams(self) -> Iterator[Change]:
        if not (self._old.compiled.streams and self._new.compiled.streams):
            return
        from bitlayout.inspection.stream_changes import stream_changes

        before, after = (
            {name: side.compiled.streams[name] for name in side.selection.streams}
            for side in (self._old, self._new)
        )
        pairing = Pairing(before, after, lambda stream: frozenset(stream.schema.packets))
        yield from pairing.changes(
            "stream",
            lambda stream: None,
            lambda name, old, new: (
                change.within(name) for change in stream_changes(old, new, self._not_yet_reported)
            ),
        )


def _drop_system_types(own: dict[str, AnyPlan], others: dict[str, AnyPlan], side: Side) -> None:
    """A header's includes come and go without changing what the header says."""
    if side.is_c:
        for name in side.compiled.borrowed - others.keys():
            own.pop(name, None)


def _drop_second_names(from_c: dict[str, AnyPlan], others: dict[str, AnyPlan]) -> None:
    """A struct is a layout under its tag and under each typedef; the other side needs only one."""
    paired = {outline(plan) for name, plan in from_c.items() if name in others}
    for name in from_c.keys() - others.keys():
        if outline(from_c[name]) in paired:
            del from_c[name]


def _pair_with_places(
    own: dict[str, AnyPlan], others: dict[str, AnyPlan], other_side: Side
) -> None:
    """A layout's name on one side may be a placement's on the other."""
    for entry in other_side.selection.entries:
        if entry.name in own:
            others.setdefault(entry.name, other_side.compiled.plans[entry.layout])
