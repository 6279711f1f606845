"""Chooses a stream's framer, and spells the stream out for `native/streams/prepare.c`."""

from contextlib import suppress
from functools import partial
from typing import Any

from bitlayout.codec.codec import Codec, engine_of
from bitlayout.compiler.fast_forms import IntegerForm
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.sequences.frames import FOOTER
from bitlayout.compiler.streams_evidence import Sieve
from bitlayout.compiler.streams_frames import ends_in_padding, has_rules, part_of
from bitlayout.compiler.streams_headers import unread_header_bits
from bitlayout.compiler.streams_plan import (
    MOST_FRAME_BYTES,
    FrameChecksum,
    FrameField,
    Layout,
    PacketSelector,
    PartField,
    size_of,
)
from bitlayout.engines.lowered_fields import coding_of, number_set
from bitlayout.engines.storage import native
from bitlayout.numeric import int_bit
from bitlayout.streams.binding import Packet, StreamBinding
from bitlayout.streams.framer import Framer
from bitlayout.streams.judge import Candidate
from bitlayout.streams.walks import engine_behind

Lowered = tuple[Any, ...]

# In the order of the enum in framer.h.
_FRAMINGS = (None, "datagram", "cobs", "slip", "hdlc")
_MOST_ADDED = 1 << 40
# A walk gives its numbers as these, in plain binary.
_WALKED, _WALKED_CODING = int_bit(64), (0, True)


class _NeedsPython(Exception):
    pass


def framer_for(stream: StreamBinding) -> Framer:
    """The native one, unless a length, count or selector is past 64 bits or a checksum has no C."""
    if native and stream.engine != "python":
        with suppress(_NeedsPython):
            framer: Framer = native.Framer(lowered(stream))
            return framer
    return Framer(stream)


def lowered(stream: StreamBinding) -> Lowered:
    plan, (field, lows, kinds) = stream.plan, stream.dispatch
    is_sought = stream.telling and not stream.framing
    ends = plan.ends if stream.has_walked_footer else None
    return (
        _FRAMINGS.index(stream.framing),
        _part(stream, plan.header),
        _part(stream, plan.footer),
        partial(_judged_in_python, stream) if stream.is_walked else None,
        _walkable(stream.head),
        _walkable(stream.unchecked(ends)),
        _walkable(stream.ends) if has_rules(part_of(ends, FOOTER), stream.check) else None,
        unread_header_bits(plan, stream.check),
        tuple(_packet(stream, packet) for packet in stream.packets),
        (_field(stream, field), tuple(zip(lows, kinds, strict=True))),
        _sieve(stream.sync),
        _sieve(stream.telling_sieve) if is_sought else None,
        (stream.header_evidence, stream.has_firm_header, stream.has_declared),
    )


def _judged_in_python(stream: StreamBinding, *place: Any) -> Lowered:
    """As `judge_in_python` in walks.c reads it."""
    frame = Candidate(stream, *place)
    kinds = (packet.kind if packet else -1 for packet in (frame.packet, frame.claim))
    sizes = frame.size, frame.item_count, frame.header_size, frame.footer_size, frame.claimed_size
    needed = frame.unfinished.needed if frame.unfinished else 0
    flags = frame.has_header, frame.is_cut_short
    return *kinds, *sizes, frame.sound_size, needed, frame.summed, *flags


def _packet(stream: StreamBinding, packet: Packet) -> Lowered:
    plan, length = packet.plan, packet.plan.length
    if length and abs(length.add) > _MOST_ADDED:
        raise _NeedsPython
    return (
        _part(stream, plan.body),
        _part(stream, plan.item),
        _walkable(packet.opening),
        _walkable(packet.contents),
        tuple(
            _selector(stream, selector)
            for selector in stream.dispatch.unsettled(packet.header_selectors)
        ),
        tuple(_selector(stream, selector) for selector in packet.body_selectors),
        length and (_number(stream, length.field), length.add),
        None if packet.contents else _number(stream, plan.count),
        plan.checksum and _checksum(stream, plan.checksum),
        (packet.most_bytes, packet.takes_rest, packet.pads, packet.checksum is not None),
        (min(packet.evidence, 1 << 20), packet.exact_evidence),
        (packet.is_vague, packet.is_telling, packet.refuses_zeros),
    )


def _engine(stream: StreamBinding, plan: Plan) -> Any:
    codec = stream.codec(plan)
    if codec is None or codec.engine != "native":
        raise _NeedsPython
    return engine_of(codec).runner


def _part(stream: StreamBinding, layout: Layout | None) -> Lowered:
    return _engine(stream, layout) if isinstance(layout, Plan) else None, size_of(layout)


def _walkable(codec: Codec[Any] | None) -> Lowered | None:
    if codec is None:
        return None
    engine = engine_behind(codec)
    if engine.tree is None:
        raise _NeedsPython
    return engine.tree, ends_in_padding(engine.plan)


def _place(stream: StreamBinding, field: PartField) -> Lowered:
    if coding_of(field.plan) is None:
        raise _NeedsPython
    return _engine(stream, field.layout), field.path


def _field(stream: StreamBinding, field: FrameField | None) -> Lowered | None:
    if field is None:
        return None
    return field.part == "body", _place(stream, field) if isinstance(
        field, PartField
    ) else field.step


def _selector(stream: StreamBinding, selector: PacketSelector) -> Lowered:
    field, numbers = selector
    if isinstance(field, PartField):
        return _field(stream, field), number_set(field.plan, numbers)
    numbers &= NumberSet.between(_WALKED.min, _WALKED.max)
    ends = tuple(end - _WALKED.min for interval in numbers.intervals for end in interval)
    return _field(stream, field), (_WALKED_CODING, ends)


def _number(stream: StreamBinding, field: FrameField | None) -> Lowered | None:
    if isinstance(field, PartField):
        # C has the value of no other kind of number, nor of one that may not fit a word.
        form, width = field.conversion.fast, field.plan.site.width
        if not isinstance(form, IntegerForm):
            raise _NeedsPython
        most = (abs(form.scale) << width) + abs(form.offset)
        if (form.scale, form.offset) != (1, 0) and most > _WALKED.max:
            raise _NeedsPython
    return _field(stream, field)


def _checksum(stream: StreamBinding, checksum: FrameChecksum) -> Lowered:
    field = checksum.field
    coverage = checksum.coverage(range(field.layout.shape.size), holder_start=0)
    if coverage.algorithm.fast_kind is None:
        raise _NeedsPython
    stop = MOST_FRAME_BYTES if checksum.stop is None else checksum.stop
    return coverage.lowered(), _place(stream, field), field.part == "footer", checksum.start, stop


def _sieve(sieve: Sieve) -> Lowered:
    return sieve.address, sieve.values
