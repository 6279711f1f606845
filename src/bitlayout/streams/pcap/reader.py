"""Starts a pass over a capture file, with the stream that frames its kind."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from bitlayout.codec.codec import EngineName
from bitlayout.compiler.rules import Check
from bitlayout.compiler.streams_plan import StreamPlan
from bitlayout.importers.sources import compile_source
from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.frame import FrameMaker
from bitlayout.streams.judge import Bad
from bitlayout.streams.lowering import framer_for
from bitlayout.streams.pcap import containers
from bitlayout.streams.pcap.containers import Keys, Order
from bitlayout.streams.pcap.frames import CapturedFrameMaker
from bitlayout.streams.pcap.layers import ETHERNET
from bitlayout.streams.pcap.scanning import ClassicScanner, Framing, PcapngScanner
from bitlayout.streams.reader import Reader
from bitlayout.streams.scanning import Scanner, error_at

if TYPE_CHECKING:
    from bitlayout.streams.arrow import TableMaker

_GZIP = b"\x1f\x8b"


def is_built_in(plan: StreamPlan) -> bool:
    """A changed copy is an ordinary stream, and reads just what it declares."""

    def keys(one: StreamPlan) -> object:
        return one.schema, [layout.schema for layout in one.layouts]

    return keys(plan) == keys(_built_in())


def _plan_in(source: Any) -> StreamPlan:
    return compile_source(source, {}).streams["pcap"]


@cache
def _built_in() -> StreamPlan:
    return _plan_in("pcap")


@cache
def _framing(
    document: Callable[[StreamPlan, Order], Keys], check: Check, engine: EngineName, order: Order
) -> Framing:
    plan = _plan_in(document(_built_in(), order))
    stream = StreamBinding(plan, check, engine, range(len(plan.packets)))
    return stream, framer_for(stream)


class CaptureReader(Reader):
    @cached_property
    def frame_maker(self) -> FrameMaker:
        return CapturedFrameMaker(self.stream)

    def table_maker(self, labels: bool, threads: int | None) -> "TableMaker":
        from bitlayout.streams.pcap.arrow import CaptureTableMaker

        return CaptureTableMaker(self.stream, labels, threads)

    def scanner(self, start: bytes, skips: bool) -> Scanner:
        if len(start) < self.preamble_size:
            return super().scanner(start, skips)  # It words that error.
        check, engine = self.stream.check, self.stream.engine
        scanner: Scanner
        if file := containers.classic_header(start):
            may_hunt = skips and file.link_type == ETHERNET
            document = containers.classic_document if may_hunt else containers.bare_classic_document
            scanner = ClassicScanner(_framing(document, check, engine, file.order), skips, file)
        elif order := containers.pcapng_order(start):
            # Its checks keep a packet within its block, so they can't be switched off.
            framings = partial(_framing, containers.pcapng_document, "declared", engine)
            scanner = PcapngScanner(framings, skips, order)
        else:
            why = "is gzipped" if start.startswith(_GZIP) else f"starts with {start[:4].hex(' ')}"
            raise error_at(0, Bad(f"preamble: this is no pcap or pcapng file: it {why}", "magic"))
        scanner.add(start)
        return scanner
