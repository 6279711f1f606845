"""A stream's plan with the codecs of its layouts, and all else that depends on `check`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from bitlayout.codec.codec import Codec, EngineName
from bitlayout.codec.record import binding_for
from bitlayout.compiler.rules import Check
from bitlayout.compiler.sequences.roles import roles_of
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.compiler.streams_dispatch import dispatch_of
from bitlayout.compiler.streams_evidence import (
    Sieve,
    layout_evidence,
    packet_evidence,
    sieve_for,
    size_evidence,
)
from bitlayout.compiler.streams_plan import (
    USUAL_FRAME_BYTES,
    Layout,
    PacketPlan,
    StreamPlan,
    field_names,
    size_of,
)

# In bits of evidence. Noise seldom passes for a frame of a telling packet, or for a firm header.
_TELLING, _FIRM = 9, 8


class Packet:
    """One packet, or the others. Its `kind` is its place in the stream."""

    def __init__(self, plan: PacketPlan, kind: int, stream: "StreamBinding") -> None:
        self.plan, self.kind, self.name = plan, kind, plan.name
        self.title = plan.name or "a frame"
        self.takes_rest, self.pads, self.is_vague = plan.schema.rest, plan.schema.pad, plan.is_vague
        self.body, self.item = stream.codec(plan.body), stream.codec(plan.item)
        self.body_size, self.item_size = size_of(plan.body), size_of(plan.item)
        self.opening, self.contents = stream.unchecked(plan.opening), stream.codec(plan.contents)
        self.header_selectors = plan.selectors_in("header")
        self.body_selectors = plan.selectors_in("body")
        # A seek counts from the frame's start, and may lead to any of its bytes.
        self.is_sought_in = bool(plan.contents and roles_of(plan.contents).takes_window)
        self.body = None if self.is_sought_in else self.body
        checks, length = stream.check != "none", plan.length
        self.most_bytes = length.most if length else USUAL_FRAME_BYTES
        if not checks:
            self.most_bytes = max(self.most_bytes, USUAL_FRAME_BYTES)
        # A checksum is a declared constraint, so check="none" writes it but does not verify it.
        self.checksum = plan.checksum if checks else None
        self.evidence = stream.header_evidence + stream.footer_evidence
        self.evidence += packet_evidence(plan, stream.plan) if checks else 0
        # What a frame adds to that by having no rest, though it may.
        self.exact_evidence = size_evidence(plan) if self.takes_rest and plan.body else 0
        is_declared = bool(self.checksum) or not self.is_vague
        self.is_telling = checks and is_declared and self.evidence >= _TELLING
        # An empty message is all zeros too, where a header holds nothing but its length.
        header = stream.plan.header
        is_more_than_a_length = bool(
            length and length.field and header and len(field_names(header)) > 1
        )
        self.refuses_zeros = checks and self.takes_rest and is_more_than_a_length


class StreamBinding:
    """All that the framers, the tables and `pack` know of a stream.

    Only the packets `kinds` can match, which leaves out those that a preamble rules out.
    """

    def __init__(
        self, plan: StreamPlan, check: Check, engine: EngineName, kinds: Sequence[int]
    ) -> None:
        self.plan, self.framing = plan, plan.schema.framing
        self.check: Check = check
        self.engine: EngineName = engine
        self._unchecked: dict[Layout | None, Codec[Any] | None] = {}
        self.header, self.footer = self.codec(plan.header), self.codec(plan.footer)
        self.head, self.ends = self.codec(plan.head), self.codec(plan.ends)
        self.has_walked_footer = isinstance(plan.footer, SequencePlan)
        self.is_walked = bool(plan.head or plan.ends)
        self.is_walked |= any(packet.opening or packet.contents for packet in plan.packets)
        # Of a sequential one, no more than its fewest.
        self.header_size, self.footer_size = size_of(plan.header), size_of(plan.footer)
        self.header_evidence = layout_evidence(plan.header, check)
        self.footer_evidence = layout_evidence(plan.footer, check)
        plans = [*plan.packets, plan.others]
        self.packets = [Packet(packet, kind, self) for kind, packet in enumerate(plans)]
        self.others = self.packets[-1]
        self.by_name = {packet.name: packet for packet in self.packets}
        self.dispatch = dispatch_of(plan, kinds)
        self.has_declared = not all(self.packets[kind].is_vague for kind in kinds)
        self.telling = [self.packets[kind].plan for kind in kinds if self.packets[kind].is_telling]
        self.has_firm_header = self.header_evidence >= _FIRM

    @cached_property
    def sync(self) -> Sieve:
        """For any frame."""
        return Sieve() if self.check == "none" else sieve_for(self.plan, [self.plan.others])

    @cached_property
    def telling_sieve(self) -> Sieve:
        return sieve_for(self.plan, self.telling)

    def codec(self, layout: Layout | None, check: Check | None = None) -> Codec[Any] | None:
        """None too for a layout that names its parent, which is read only as a part of a frame."""
        if layout is None or getattr(layout, "needs", None):
            return None
        return Codec(binding_for(layout).cls, check=check or self.check, engine=self.engine)

    def unchecked(self, layout: Layout | None) -> Codec[Any] | None:
        """It is kept, since it keeps its bulk programs."""
        if layout not in self._unchecked:
            self._unchecked[layout] = self.codec(layout, "none")
        return self._unchecked[layout]
