"""Starts a pass over an input: checks its preamble, and chooses a framer and a scanner."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bitlayout.captures.sources import LARGEST_PIECE, Read, is_a_file, reading
from bitlayout.codec.codec import EngineName
from bitlayout.compiler.rules import Check
from bitlayout.compiler.streams_plan import PacketSelector, StreamPlan, size_of
from bitlayout.errors import UnreadableBufferError
from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.frame import FrameMaker
from bitlayout.streams.framed_scanning import DatagramScanner, DelimiterScanner
from bitlayout.streams.framer import Framer
from bitlayout.streams.judge import Bad, fault_of, holds
from bitlayout.streams.lowering import framer_for
from bitlayout.streams.scanning import LengthScanner, Scanner, error_at
from bitlayout.wording import counted

if TYPE_CHECKING:
    from bitlayout.streams.arrow import TableMaker


class Reader:
    """What all the passes over one stream's inputs share."""

    def __init__(self, plan: StreamPlan, check: Check, engine: EngineName) -> None:
        self.stream = StreamBinding(plan, check, engine, range(len(plan.packets)))
        self.preamble, self.preamble_size = self.stream.codec(plan.preamble), size_of(plan.preamble)
        selectors = (one for packet in plan.packets for one in packet.selectors_in("preamble"))
        self._preamble_selectors = frozenset(selectors)
        self._framers: dict[frozenset[PacketSelector], tuple[StreamBinding, Framer]] = {}

    @cached_property
    def frame_maker(self) -> FrameMaker:
        return FrameMaker(self.stream)

    def table_maker(self, labels: bool, threads: int | None) -> "TableMaker":
        from bitlayout.streams.arrow import TableMaker

        return TableMaker(self.stream, labels, threads)

    @contextmanager
    def scanning(self, source: Any, skips: bool, read_bytes: int) -> Iterator[tuple[Scanner, Read]]:
        if self.stream.framing == "datagram":
            read_bytes = LARGEST_PIECE
            if is_a_file(source):
                raise UnreadableBufferError(
                    "a file does not say where each datagram ends; give an iterable of them"
                )
        with reading(source, read_bytes) as read:
            start = b""
            while (lacking := self.preamble_size - len(start)) > 0 and (more := read(lacking)):
                start += more
            yield self.scanner(start, skips), read

    def scanner(self, start: bytes, skips: bool) -> Scanner:
        """`start` is the input's first bytes, which hold all of its preamble, if it has so many."""
        if len(start) < self.preamble_size:
            needs = f"the preamble needs {counted(self.preamble_size, 'byte')}"
            raise error_at(0, Bad(f"cut short: {needs}, but the input ends after {len(start)}"))
        if fault := fault_of(self.preamble, start):
            raise error_at(0, Bad(f"preamble: {fault}", fault.field))
        kind: type[Scanner] = LengthScanner
        if self.stream.framing:
            kind = DatagramScanner if self.stream.framing == "datagram" else DelimiterScanner
        scanner = kind(*self._given(lambda one: holds(one, start)), skips, self.preamble_size)
        scanner.add(start)
        return scanner

    def where_it_matches(self, name: str | None) -> tuple[StreamBinding, Framer]:
        """For the files whose preambles let this packet match."""
        return self._given(self.stream.by_name[name].plan.selectors.__contains__)

    def _given(self, holds: Callable[[PacketSelector], bool]) -> tuple[StreamBinding, Framer]:
        failed = frozenset(one for one in self._preamble_selectors if not holds(one))
        if failed not in self._framers:
            stream, packets = self.stream, self.stream.plan.packets
            if failed:
                kinds = [
                    k for k, packet in enumerate(packets) if failed.isdisjoint(packet.selectors)
                ]
                stream = StreamBinding(stream.plan, stream.check, stream.engine, kinds)
            self._framers[failed] = stream, framer_for(stream)
        return self._framers[failed]
