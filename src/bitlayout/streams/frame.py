"""One good frame. Its body is read at once, and its other records when they are first asked for."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Self, final

from bitlayout.codec.codec import Codec
from bitlayout.streams.binding import Packet, StreamBinding
from bitlayout.streams.framer import FRAME_NUMBERS
from bitlayout.streams.scanning import Batch

_NOTHING, _MOST_SHOWN = (None, (), b""), 32


class Parts(NamedTuple):
    """What the frames of one packet share."""

    header: Codec[Any] | None
    item: Codec[Any] | None
    footer: Codec[Any] | None
    items_start: int
    item_size: int
    footer_size: int

    @classmethod
    def of(cls, packet: Packet, stream: StreamBinding) -> Self:
        codecs = stream.header, packet.item, stream.footer
        items_start = stream.header_size + packet.body_size
        return cls(*codecs, items_start, packet.item_size, stream.footer_size)


@final
class Frame:
    """A frame that a stream found. `bytes(frame)` is the frame as it was read, unescaped."""

    # Nearly every loop reads these three, and a property costs as much as unpacking a record.
    __slots__ = {
        "name": "The packet's name; None for a frame that matches no packet.",
        "offset": "Where the frame starts in the input.",
        "body": "A record, or None if the packet has no body.",
        **dict.fromkeys(("_data", "_item_count", "_parts", "_records")),
    }

    name: str | None
    offset: int
    body: Any
    _parts: Parts
    _data: bytes
    _item_count: int
    # Records are kept, so that an assignment to one of their fields is not lost.
    _records: dict[str, Any] | None

    @property
    def header(self) -> Any:
        """A record, or None if the stream has no header."""
        return self._record("header", self._parts.header, 0)

    @property
    def items(self) -> tuple[Any, ...]:
        """A record for each item."""
        codec, kept = self._parts.item, self._kept()
        if "items" not in kept:
            data = self._data[self._parts.items_start : self._rest_start]
            kept["items"] = tuple(codec.iter_unpack(data)) if codec else ()
        items: tuple[Any, ...] = kept["items"]
        return items

    @property
    def rest(self) -> bytes:
        """The bytes between the body or the items and the footer."""
        return self._data[self._rest_start : self._footer_start]

    @property
    def footer(self) -> Any:
        """A record, or None if the stream has no footer."""
        return self._record("footer", self._parts.footer, self._footer_start)

    @property
    def _rest_start(self) -> int:
        return self._parts.items_start + self._item_count * self._parts.item_size

    @property
    def _footer_start(self) -> int:
        return len(self._data) - self._parts.footer_size

    def _kept(self) -> dict[str, Any]:
        if self._records is None:
            self._records = {}
        return self._records

    def _record(self, part: str, codec: Codec[Any] | None, start: int) -> Any:
        kept = self._kept()
        if part not in kept:
            kept[part] = codec.unpack_from(self._data, start) if codec else None
        return kept[part]

    def __bytes__(self) -> bytes:
        return self._data

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Frame):
            return NotImplemented
        return (self.name, self.offset, self._data) == (other.name, other.offset, other._data)

    def __hash__(self) -> int:
        return hash((self.offset, self._data))

    def __repr__(self) -> str:
        parts = {"header": self.header, "body": self.body, "items": self.items, "rest": self.rest}
        values = [f"{key}={_brief(value)}" for key, value in parts.items() if value not in _NOTHING]
        name = "of no packet" if self.name is None else self.name
        return f"<Frame {name} at offset {self.offset}{': ' if values else ''}{', '.join(values)}>"


def _brief(value: Any) -> str:
    if isinstance(value, (tuple, bytes)) and len(value) > _MOST_SHOWN:
        return f"{value[:_MOST_SHOWN]!r} and {len(value) - _MOST_SHOWN} more"
    return repr(value)


class FrameMaker:
    """Makes frames of the numbers that a scan gives."""

    def __init__(self, stream: StreamBinding) -> None:
        self._body_start = stream.header_size
        self._kinds = [
            (packet.name, _body_reader(packet, stream), Parts.of(packet, stream))
            for packet in stream.packets
        ]

    def frames(self, batch: Batch, first: int, stop: int | None = None) -> Iterator[Frame]:
        """A slice of the batch's frames."""
        numbers = batch.frames[FRAME_NUMBERS * first : stop and FRAME_NUMBERS * stop]
        frames = self._frames(batch.data, batch.offset, numbers)
        if batch.places is None:
            return frames
        return _on_the_wire(frames, batch.offset, batch.places[2 * first :: 2])

    def _frames(self, data: bytes, offset: int, numbers: memoryview) -> Iterator[Frame]:
        kinds, body_start, number = self._kinds, self._body_start, iter(numbers.tolist())
        for kind, start, size, item_count in zip(number, number, number, number, strict=True):
            # An __init__ would double the cost of a frame.
            frame = Frame()
            frame.name, read_body, frame._parts = kinds[kind]
            frame.offset = offset + start
            frame._data = own_bytes = data[start : start + size]
            frame.body = read_body(own_bytes, body_start) if read_body else None
            frame._item_count = item_count
            frame._records = None
            yield frame


def _on_the_wire(frames: Iterator[Frame], offset: int, distances: memoryview) -> Iterator[Frame]:
    for frame, distance in zip(frames, distances, strict=False):
        frame.offset = offset + distance
        yield frame


def _body_reader(packet: Packet, stream: StreamBinding) -> Callable[[bytes, int], Any] | None:
    if packet.body is None:
        return None
    if packet.pads:
        return partial(_padded_body, packet.body, stream.footer_size)
    return packet.body.unpack_from


def _padded_body(codec: Codec[Any], footer_size: int, frame: bytes, start: int) -> Any:
    return codec.unpack_from(frame[start : len(frame) - footer_size].ljust(codec.size, b"\0"))
