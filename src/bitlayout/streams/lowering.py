"""Chooses a stream's framer, and spells the stream out for `native/streams/prepare.c`."""

from contextlib import suppress
from typing import Any

from bitlayout.codec.codec import Codec, engine_of
from bitlayout.compiler.fast_forms import IntegerForm
from bitlayout.compiler.streams_evidence import Sieve
from bitlayout.compiler.streams_plan import (
    MOST_FRAME_BYTES,
    FrameChecksum,
    PacketSelector,
    PartField,
)
from bitlayout.engines.lowered_fields import coding_of, number_set
from bitlayout.engines.storage import native
from bitlayout.streams.binding import Packet, StreamBinding
from bitlayout.streams.framer import Framer

Lowered = tuple[Any, ...]

# In the order of the enum in framer.h.
_FRAMINGS = (None, "datagram", "cobs", "slip", "hdlc")
_MOST_ADDED = 1 << 40


class _NeedsPython(Exception):
    pass


def framer_for(stream: StreamBinding) -> Framer:
    """The native one, unless a length, count or selector is past 64 bits or a checksum has no C."""
    if native and stream.engine != "python" and not stream.is_walked:
        with suppress(_NeedsPython):
            framer: Framer = native.Framer(lowered(stream))
            return framer
    return Framer(stream)


def lowered(stream: StreamBinding) -> Lowered:
    field, lows, kinds = stream.dispatch
    is_sought = stream.telling and not stream.framing
    return (
        _FRAMINGS.index(stream.framing),
        _engine(stream.header),
        _engine(stream.footer),
        tuple(map(_packet, stream.packets)),
        (_path(field), tuple(zip(lows, kinds, strict=True))),
        _sieve(stream.sync),
        _sieve(stream.telling_sieve) if is_sought else None,
        (stream.header_evidence, stream.has_firm_header, stream.has_declared),
    )


def _packet(packet: Packet) -> Lowered:
    plan, length = packet.plan, packet.plan.length
    if length and abs(length.add) > _MOST_ADDED:
        raise _NeedsPython
    return (
        _engine(packet.body),
        _engine(packet.item),
        tuple(map(_selector, packet.header_selectors)),
        tuple(map(_selector, packet.body_selectors)),
        length and (_number(length.field), length.add),
        _number(plan.count),
        plan.checksum and _checksum(plan.checksum),
        (packet.most_bytes, packet.takes_rest, packet.pads, packet.checksum is not None),
        (min(packet.evidence, 1 << 20), packet.is_vague, packet.is_telling, packet.refuses_zeros),
    )


def _engine(codec: Codec[Any] | None) -> Any:
    if codec and codec.engine != "native":
        raise _NeedsPython
    return engine_of(codec).runner if codec else None


def _path(field: PartField | None) -> tuple[str, ...] | None:
    if field and coding_of(field.plan) is None:
        raise _NeedsPython
    return field.path if field else None


def _selector(selector: PacketSelector) -> Lowered:
    return _path(selector.field), number_set(selector.field.plan, selector.numbers)


def _number(field: PartField | None) -> Lowered | None:
    if field is None:
        return None
    # C has the value of no other kind of number, nor of one that may not fit a word.
    form, width = field.plan.conversion.fast, field.plan.site.width
    if not isinstance(form, IntegerForm):
        raise _NeedsPython
    if (form.scale, form.offset) != (1, 0) and (abs(form.scale) << width) + abs(form.offset) >> 63:
        raise _NeedsPython
    return _path(field), field.part == "body"


def _checksum(checksum: FrameChecksum) -> Lowered:
    field = checksum.field
    coverage = checksum.coverage(range(field.layout.shape.size), holder_start=0)
    if coverage.algorithm.fast_kind is None:
        raise _NeedsPython
    stop = MOST_FRAME_BYTES if checksum.stop is None else checksum.stop
    return coverage.lowered(), _path(field), field.part == "footer", checksum.start, stop


def _sieve(sieve: Sieve) -> Lowered:
    return sieve.address, sieve.values
