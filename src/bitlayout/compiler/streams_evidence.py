"""How much a frame's own bytes say that it is one, which is all there is to go by with no checksum.

Evidence is counted in bits: noise passes checks worth n bits about once in 2**n tries. Real
payloads are full of zeros, so a check that zeros pass counts half.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import log2
from typing import NamedTuple

from bitlayout.compiler import rules
from bitlayout.compiler.conversions import Conversion
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import Pattern, merged
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.streams_plan import (
    Layout,
    PacketPlan,
    PartField,
    StreamPlan,
    fixed_start,
    size_of,
)

# For each byte of a frame that has some, the mask of its known bits, and those bits.
KnownBits = dict[int, tuple[int, int]]

_MOST_SIEVED_BYTES = 256
# The width that is taken for a number that has none of its own.
_BYTE = 8
# What a zero that a sieve lets through costs, beside any other byte.
_COST_OF_A_ZERO = 64


class Sieve(NamedTuple):
    """A frame that is sought has one of `values` as its byte at `address`."""

    address: int = 0
    values: bytes = bytes(range(256))


def layout_evidence(layout: Layout | None, check: rules.Check) -> int:
    plan = fixed_start(layout)
    return int(sum(map(_of_rule, rules.rules_of(plan, check)))) if plan else 0


def packet_evidence(packet: PacketPlan, stream: StreamPlan) -> int:
    """What its selectors, its size and its checksum add to that of the header and the footer."""
    bits = sum(
        _of_set(one.field.conversion, one.numbers)
        for one in packet.selectors
        if one.field.part != "preamble"
    )
    schema = packet.schema
    if not (schema.rest or schema.pad) and (packet.count or not packet.item):
        bits += size_evidence(packet)
    # Noise may pass for any of the packets.
    bits = max(0, bits - log2(len(stream.packets) or 1))
    # Patterns in a payload pass selectors far more often than chance says, but no checksum.
    return int(bits) + (2 * packet.checksum.field.plan.site.width if packet.checksum else 0)


def size_evidence(packet: PacketPlan) -> int:
    """Of a length that is just what the packet's parts take."""
    field = packet.length and packet.length.field
    if not field or packet.contents:
        return 0
    return field.plan.site.width if isinstance(field, PartField) else _BYTE


def _of_rule(rule: rules.Rule) -> float:
    if isinstance(rule, (rules.UndeclaredRule, rules.RequiresRule)) or rule.field.when:
        return 0
    match rule:
        case rules.ConstRule(pattern=pattern):
            return pattern.mask.bit_count() / (1 if pattern.bits else 2)
        case rules.AmongRule():
            return _of_set(rule.field.conversion, rule.allowed)
        case rules.ChecksumRule():
            return rule.field.site.width
        case rules.InnerRule():
            return sum(map(_of_rule, rule.rules))
    return 0


def _of_set(conversion: Conversion | None, numbers: NumberSet) -> float:
    if conversion:
        numbers &= NumberSet.between(*conversion.encoding.extent)
    count = sum(high + 1 - low for low, high in numbers.intervals)
    width = conversion.encoding.bits if conversion else _BYTE
    return max(0, width - log2(count or 1)) / (2 if 0 in numbers else 1)


def sieve_for(stream: StreamPlan, packets: Sequence[PacketPlan]) -> Sieve:
    """The byte that best tells where a frame of one of `packets` can't start."""
    header = fixed_start(stream.header)
    sync = _in_memory(header, _constants(header), 0)
    known = [sync | _selected_bits(packet, stream) for packet in packets]
    sieves = [Sieve()]
    for address in known[0] if known else ():
        patterns = {bits.get(address, (0, 0)) for bits in known}
        values = {byte for mask, bits in patterns for byte in range(256) if byte & mask == bits}
        sieves.append(Sieve(address, bytes(sorted(values))))
    return min(sieves, key=lambda one: len(one.values) + _COST_OF_A_ZERO * (0 in one.values))


def _constants(plan: Plan | None) -> Iterator[Pattern]:
    for field in plan.fields.values() if plan else ():
        if field.const and not field.when:
            yield field.const
        elif field.nested and not field.when:
            _, mask, bits = field.nested.wrapped(merged(_constants(field.nested.plan)))
            yield field.site.everywhere(bits, mask)


def _selected_bits(packet: PacketPlan, stream: StreamPlan) -> KnownBits:
    known = _in_memory(fixed_start(stream.header), _fixed_selectors(packet, "header"), 0)
    if not packet.schema.pad and stream.header is fixed_start(stream.header):
        known |= _in_memory(
            fixed_start(packet.body), _fixed_selectors(packet, "body"), size_of(stream.header)
        )
    return known


def _fixed_selectors(packet: PacketPlan, part: str) -> Iterator[Pattern]:
    for field, numbers in packet.selectors:
        if field.part != part or not isinstance(field, PartField) or numbers.least != numbers.most:
            continue
        encoding = field.conversion.encoding
        if encoding.is_one_to_one and not encoding.flaw:
            yield field.plan.site.pattern(encoding.raw(numbers.least))


def _in_memory(plan: Plan | None, patterns: Iterable[Pattern], start: int) -> KnownBits:
    if plan is None:
        return {}
    order, size = plan.shape.order, plan.shape.size
    masks, bits = (order.to_bytes(part, size)[:_MOST_SIEVED_BYTES] for part in merged(patterns)[1:])
    return {start + at: (mask, bits[at]) for at, mask in enumerate(masks) if mask}
