"""How two streams differ."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import combinations

from bitlayout.compiler.expressions.terms import Selected
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.streams_plan import FrameField, Layout, PacketPlan, StreamPlan, WalkedField
from bitlayout.inspection.changes import Change, Fact, Pairing, changed_facts
from bitlayout.schema.sets import members_text

CompareLayouts = Callable[[Layout, Layout], Iterable[Change]]


def stream_changes(old: StreamPlan, new: StreamPlan, layouts: CompareLayouts) -> Iterator[Change]:
    """Names start at the stream's parts and packets; a change to the whole stream has none."""
    shared = list(changed_facts("stream", "", _extent_facts(old.others), _extent_facts(new.others)))
    yield from shared
    yield from changed_facts("stream", "", _stream_facts(old), _stream_facts(new))
    for part, layout in old.parts.items():
        yield from _part_changes(part, layout, new.parts[part], layouts)
    inherited = {(change.aspect, change.old, change.new) for change in shared}

    def of_packet(name: str, before: PacketPlan, after: PacketPlan) -> Iterator[Change]:
        for change in changed_facts("packet", name, _packet_facts(before), _packet_facts(after)):
            if (change.aspect, change.old, change.new) not in inherited:
                yield change
        for part, layout in before.parts.items():
            yield from _part_changes(f"{name}.{part}", layout, after.parts[part], layouts)

    before, after = ({str(one.name): one for one in stream.packets} for stream in (old, new))
    pairing = Pairing(before, after, _selection)
    yield from pairing.changes("packet", _when_text, of_packet)
    yield from _overtaken(before, after, pairing.new_name)


def _part_changes(
    name: str, old: Layout | None, new: Layout | None, layouts: CompareLayouts
) -> Iterator[Change]:
    if old and new:
        yield from (change.within(name) for change in layouts(old, new))
    elif old or new:  # A part that comes or goes changes every frame.
        yield Change("changed", "layout", name, True, "size", _size_text(old), _size_text(new))


def _size_text(layout: Layout | None) -> str | None:
    if isinstance(layout, Plan):
        return f"{layout.shape.width} bits"
    return f"{layout.least_bits} bits or more" if layout else None


def _described(holder: StreamPlan | PacketPlan) -> dict[str, Fact]:
    return {"description": Fact(holder.schema.description, holder.schema.description, False)}


def _stream_facts(stream: StreamPlan) -> dict[str, Fact]:
    return {"framing": Fact(stream.schema.framing, stream.schema.framing), **_described(stream)}


def _field_text(field: FrameField) -> str:
    return f"{field.part}.{field.name}" if field.path else field.name


def _extent_facts(packet: PacketPlan) -> dict[str, Fact]:
    facts = {"length": Fact(None, None), "checksum": Fact(None, None)}
    if length := packet.length:
        text = f"{_field_text(length.field)} + {length.add}" if length.field else str(length.add)
        facts["length"] = Fact(text, text)
    if checksum := packet.checksum:
        ends = ":".join("" if end is None else str(end) for end in (checksum.start, checksum.stop))
        text = f"{checksum.algorithm.name} of bytes {ends} in {_field_text(checksum.field)}"
        value = _field_text(checksum.field), *checksum[1:]
        facts["checksum"] = Fact(value, text)
    return facts


def _admitted(packet: PacketPlan) -> dict[str, NumberSet]:
    return {_field_text(one.field): one.numbers for one in packet.selectors}


def _selection(packet: PacketPlan) -> Hashable:
    """A selector of text or bytes is only a test, so its values are taken from that."""
    terms = (
        one.field.expression.term for one in packet.selectors if isinstance(one.field, WalkedField)
    )
    texts = tuple((term.members, term.negated) for term in terms if isinstance(term, Selected))
    return frozenset(_admitted(packet).items()), texts


def _when_text(packet: PacketPlan) -> str | None:
    stated = packet.schema.when or {}
    return ", ".join(f"{name} = {members_text(values)}" for name, values in stated.items()) or None


def _packet_facts(packet: PacketPlan) -> dict[str, Fact]:
    schema = packet.schema
    return {
        "condition": Fact(_selection(packet), _when_text(packet)),
        **_extent_facts(packet),
        "count": Fact(schema.count, schema.count),
        "rest": Fact(schema.rest, str(schema.rest).lower()),
        "pad": Fact(schema.pad, str(schema.pad).lower()),
        "trim": Fact(schema.trim, None if schema.trim is None else str(schema.trim)),
        **_described(packet),
    }


def _overtaken(
    old: dict[str, PacketPlan], new: dict[str, PacketPlan], new_name: dict[str, str]
) -> Iterator[Change]:
    """The first match wins, so the order of two packets counts if a frame can match both."""
    place = {name: index for index, name in enumerate(new)}
    kept = [(name, place[new_name[name]], _admitted(old[name])) for name in old if name in new_name]
    if [index for _, index, _ in kept] == sorted(index for _, index, _ in kept):
        return
    for (first, its_place, its), (second, other_place, others) in combinations(kept, 2):
        if its_place > other_place and all(its[key] & others[key] for key in its if key in others):
            yield Change("moved", "packet", first, True, "order", f"before {second}", "after it")
