"""Finds the packets that no frame can be read as. They are warned of, since the rest still work."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.rules import rules_of
from bitlayout.compiler.streams_plan import Layout, PacketPlan, PartField, StreamPlan, size_of
from bitlayout.schema.faults import Fault
from bitlayout.wording import counted

# For each field, by its part and name, the numbers that a packet admits.
_Admitted = dict[tuple[str, str], NumberSet]


def unmatchable(stream: StreamPlan) -> Iterator[Fault]:
    admitted = {packet: _admitted(packet) for packet in stream.packets}
    popularity = Counter(key for own in admitted.values() for key in _fixed(own))
    # Each packet is filed under its rarest fixed selector, which any that it hides must share.
    earlier: defaultdict[object, list[PacketPlan]] = defaultdict(list)
    for packet, own in admitted.items():
        rivals = (other for key in (None, *_fixed(own)) for other in earlier[key])
        first = next((e for e in rivals if _covers(admitted[e], own) and _takes(e, packet)), None)
        hidden = first and f"{first.name} comes first, and takes all its frames; reorder them"
        if reason := _contradiction(packet, own) or _misfit(packet, stream) or hidden:
            path = "streams", stream.name, "packets", str(packet.name)
            yield Fault(path, f"can never match: {reason}")
        else:
            earlier[min(_fixed(own), key=popularity.__getitem__, default=None)].append(packet)


def _admitted(packet: PacketPlan) -> _Admitted:
    found: _Admitted = {}
    for field, numbers in packet.selectors:
        # A selector of text or bytes is a test of its own, which no other is known to imply.
        is_a_test = not isinstance(field, PartField) and field.expression.kind == "bool"
        key = field.part, f"{packet.name} {field.name}" if is_a_test else field.name
        found[key] = found.get(key, numbers) & numbers
    return found


def _fixed(admitted: _Admitted) -> list[object]:
    return [(key, one.least) for key, one in admitted.items() if one and one.least == one.most]


def _covers(first: _Admitted, second: _Admitted) -> bool:
    return all(key in second and not second[key] - numbers for key, numbers in first.items())


def _contradiction(packet: PacketPlan, admitted: _Admitted) -> str | None:
    for field, _ in packet.selectors:
        if not isinstance(field, PartField):
            continue
        numbers, plan = admitted[field.part, field.name], field.plan
        if plan.bounds:
            numbers &= plan.bounds | (plan.missing or NumberSet())
        if plan.const:
            plan.const.write(image := field.layout.image())
            numbers &= NumberSet.listing([plan.conversion.stored(plan.read(image))])
        if not numbers:
            return f"its 'when' asks for a value that {field.name} can't have"
    return None


def _misfit(packet: PacketPlan, stream: StreamPlan) -> str | None:
    length, schema = packet.length, packet.schema
    if length is None:
        return None
    body_size = 0 if schema.pad else size_of(packet.body)
    least = size_of(stream.header) + body_size + size_of(stream.footer)
    if least > length.most:
        return f"its parts take {counted(least, 'byte')}, but its length is at most {length.most}"
    if length.field or schema.rest or packet.contents or stream.ends:
        return None
    room = max(0, length.add - least - size_of(packet.body) + body_size)
    if left_over := room % size_of(packet.item) if packet.item else room:
        return f"its length leaves {counted(left_over, 'byte')} over; add rest: true"
    return None


def _takes(first: PacketPlan, second: PacketPlan) -> bool:
    """Whether every frame that is good as `second` is surely good as `first`."""
    if first.length != second.length or first.checksum not in (None, second.checksum):
        return False
    one, other = first.schema, second.schema
    if one.rest and not one.count and all(map(_has_no_rules, first.parts.values())):
        return one.pad or size_of(first.body) <= (0 if other.pad else size_of(second.body))
    is_as_loose = one.count == other.count and one.rest >= other.rest and one.pad >= other.pad
    return is_as_loose and all(map(_is_as_loose, first.parts.values(), second.parts.values()))


def _has_no_rules(layout: Layout | None) -> bool:
    return layout is None or (isinstance(layout, Plan) and not rules_of(layout, "declared"))


def _is_as_loose(first: Layout | None, second: Layout | None) -> bool:
    if first and second and first.schema == second.schema:
        return True
    is_fixed = second is None or isinstance(second, Plan)
    return is_fixed and _has_no_rules(first) and size_of(first) == size_of(second)
