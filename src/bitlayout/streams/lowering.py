"""Chooses a stream's framer, and spells the stream out for `native/streams/prepare.c`."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from bitlayout.codec.codec import Codec
from bitlayout.compiler.fast_forms import IntegerForm
from bitlayout.compiler.streams_plan import MOST_FRAME_BYTES
from bitlayout.engines.storage import native
from bitlayout.streams.flat_rules import WIDEST_PROBE, NotFlat, RawTest, flat_rules, raws_of
from bitlayout.streams.framer import Framer, PythonFramer
from bitlayout.streams.framing import Framing, Number, Packet, Seal
from bitlayout.streams.judge import fault_of
from bitlayout.streams.probes import FieldTest, Probe

# As in native/streams/framer.h.
_MOST_SCALE, _MOST_OFFSET = 1 << 20, 1 << 40

Lowered = tuple[Any, ...]


def framer_for(framing: Framing) -> Framer:
    """The native one, unless a length, a count or a selector is of a kind that C can't read."""
    if native and framing.engine != "python":
        with suppress(NotFlat):
            framer: Framer = native.Framer(lowered(framing))
            return framer
    return PythonFramer(framing, _sync_bits(framing))


def lowered(framing: Framing) -> Lowered:
    layouts: dict[Any, Lowered] = {}

    def layout(codec: Codec[Any] | None) -> Lowered:
        if codec is None:
            return 0, (), None
        if codec.plan not in layouts:
            layouts[codec.plan] = _layout(codec, framing)
        return layouts[codec.plan]

    packets = tuple(_packet(one, layout(one.body), layout(one.item)) for one in framing.packets)
    probe, lows, firsts = framing.shortcut
    shortcut = _probe(probe), tuple(zip(lows, firsts, strict=True))
    return layout(framing.header), layout(framing.footer), packets, shortcut, _sync_byte(framing)


def _layout(codec: Codec[Any], framing: Framing) -> Lowered:
    flat, is_all = flat_rules(codec.plan, framing.check)
    rules = tuple(
        (tuple(map(_raw_test, conditions)), _raw_test(test), coverage and coverage.lowered())
        for conditions, test, coverage in flat
    )
    return codec.size, rules, None if is_all else partial(_passes, codec)


def _passes(codec: Codec[Any], record: bytes) -> bool:
    return fault_of(codec, record, 0) is None


def _packet(packet: Packet, body: Lowered, item: Lowered) -> Lowered:
    length = packet.length
    return (
        _tests(packet.header_tests),
        _tests(packet.body_tests),
        body,
        item,
        length and _number(length.number, length.add),
        packet.count and _number(packet.count, 0),
        packet.checked_seal and _seal(packet.checked_seal),
        length.most if length else 0,
        packet.takes_rest,
        packet.pads,
    )


def _probe(probe: Probe) -> Lowered:
    if probe.width > WIDEST_PROBE:
        raise NotFlat
    return probe.slices


def _raw_test(test: RawTest) -> Lowered:
    return _probe(test.probe), test.raws.intervals


def _tests(tests: Iterable[FieldTest]) -> Lowered:
    return tuple(
        _raw_test(RawTest(probe, raws_of(encoding, numbers))) for probe, encoding, numbers in tests
    )


def _number(number: Number | None, add: int) -> Lowered:
    if number is None:
        return (), False, 0, add
    form = number.field.plan.conversion.fast
    if not isinstance(form, IntegerForm) or form.coding.code != "binary":
        raise NotFlat
    if abs(form.scale) > _MOST_SCALE or abs(form.offset + add) > _MOST_OFFSET:
        raise NotFlat
    return _probe(number.probe), form.coding.signed, form.scale, form.offset + add


def _seal(seal: Seal) -> Lowered:
    plan = seal.plan
    coverage = seal.coverage(0, seal.holder_size, holder_start=0)
    stop = MOST_FRAME_BYTES if plan.stop is None else plan.stop
    return coverage.lowered(), _probe(seal.probe), plan.field.part == "footer", plan.start, stop


def _sync_byte(framing: Framing) -> Lowered:
    """The byte of the header that has the most constant bits."""
    choices = [(address, mask, bits) for address, (mask, bits) in _sync_bits(framing).items()]
    return max(choices, key=lambda choice: choice[1].bit_count(), default=(0, 0, 0))


def _sync_bits(framing: Framing) -> dict[int, tuple[int, int]]:
    """For each byte of the header that has some, the mask of its constant bits, and those bits."""
    found: dict[int, tuple[int, int]] = {}
    rules, _ = flat_rules(framing.plan.header, framing.check) if framing.plan.header else ([], True)
    for conditions, (probe, raws), _ in rules:
        if conditions or not raws or raws.least != raws.most:
            continue
        for piece in probe.slices:
            mask, bits = found.get(piece.address, (0, 0))
            own = raws.least >> piece.position << piece.shift & piece.mask
            found[piece.address] = mask | piece.mask, bits | own
    return found
