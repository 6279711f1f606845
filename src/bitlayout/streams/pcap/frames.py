"""A capture's packets, one at a time."""

import struct
from collections.abc import Iterator
from typing import Any

from bitlayout.codec.codec import Codec
from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.frame import Frame, FrameMaker
from bitlayout.streams.framer import FRAME_NUMBERS
from bitlayout.streams.pcap.layers import ETHERNET, IPV4_BYTES, IPV6_BYTES, PACKETS
from bitlayout.streams.pcap.records import NO_TIME, UNKNOWN
from bitlayout.streams.scanning import Batch

_ETHERNET_BYTES = 14


class CapturedFrame(Frame):
    """A packet of a capture file. Its bytes are its whole record or block."""

    __slots__ = {
        "interface": "Its number within its section of a pcapng file; otherwise 0.",
        "link_type": "The number that tcpdump.org gives its link; None if the file does not say.",
        "payload": "TCP's or UDP's data; None unless all of it is in this packet.",
        "time": "Nanoseconds since 1970 in UTC; None if the file does not say.",
    }

    time: int | None
    interface: int
    link_type: int | None
    payload: bytes | None


class CapturedFrameMaker(FrameMaker):
    def __init__(self, stream: StreamBinding) -> None:
        super().__init__(stream)
        self._bodies: dict[tuple[int, bool, bool], Codec[Any]] = {}

    def frames(self, batch: Batch, first: int, stop: int | None = None) -> Iterator[Frame]:
        stop = len(batch.frames) // FRAME_NUMBERS if stop is None else stop
        starts, sizes, records, layers = batch.details.chosen(slice(first, stop))
        data, record_header = batch.data, self._stream.unchecked(self._stream.plan.header)
        assert record_header
        columns = (numbers.tolist() for numbers in (starts, sizes, *records, *layers))
        for start, size, *numbers in zip(*columns, strict=True):
            link, end, original, link_type, interface, time, seconds, microseconds = numbers[:8]
            kind, _, network, transport, rest, payload, payload_stop = numbers[8:]
            frame = CapturedFrame()
            frame.offset, frame._data = batch.offset + start, data[start : start + size]
            frame.time, frame.interface = None if time == NO_TIME else time, interface
            frame.link_type = None if link_type == UNKNOWN else link_type
            frame.payload = None if payload_stop == UNKNOWN else data[payload:payload_stop]
            frame.name = frame.body = header = None
            if seconds != UNKNOWN:
                header = struct.pack("<4I", seconds, microseconds, end - link, original)
            frame._records = {"items": (), "rest": data[rest:end], "footer": None}
            frame._records["header"] = header and record_header.unpack(header)
            if kind < len(PACKETS):
                frame.name = PACKETS[kind]
                network_end = network + (IPV6_BYTES if "IPV6" in frame.name else IPV4_BYTES)
                has_ethernet = link_type == ETHERNET
                ethernet = data[link : link + _ETHERNET_BYTES * has_ethernet]
                headers = ethernet + data[network:network_end] + data[transport:rest]
                body = self._body(kind, has_ethernet, len(headers) == rest - link)
                frame.body = body.unpack(headers)
            yield frame

    def _body(self, kind: int, has_ethernet: bool, is_gapless: bool) -> Codec[Any]:
        """The declared layout only where that is all of the bytes, so that `pack` takes no body
        that it would write without its tags or its options."""
        key, declared = (kind, has_ethernet, is_gapless), self._stream.packets[kind].body
        assert declared
        if has_ethernet and is_gapless:
            return declared
        if key not in self._bodies:
            fields = dict(declared.schema.fields)
            if not has_ethernet:
                del fields["ethernet"]
            keys = {"byte_order": "big", "bit_order": "msb0", "fields": fields}
            self._bodies[key] = Codec(keys, check=self._stream.check, engine=self._stream.engine)
        return self._bodies[key]
