"""One good frame. Its body is read at once, and its other records when they are first asked for."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from bitlayout.codec.codec import Codec
from bitlayout.compiler.sequences.frames import BODY, FOOTER, HEADER, ITEMS, REST
from bitlayout.streams.binding import Packet, StreamBinding
from bitlayout.streams.framer import FRAME_NUMBERS
from bitlayout.streams.scanning import Batch

_NOTHING, _MOST_SHOWN = (None, (), b""), 32
_MOST_SIZED_KINDS = 1 << 14


class Parts(NamedTuple):
    """What the frames of one packet share, if their headers and footers are of one size."""

    header: Codec[Any] | None
    item: Codec[Any] | None
    footer: Codec[Any] | None
    items_start: int
    item_size: int
    footer_size: int
    header_size: int = 0
    # Sequential parts that can't be read alone are read as fields of these.
    ends: Codec[Any] | None = None
    contents: Codec[Any] | None = None

    def read(self, part: str, data: bytes, item_count: int) -> Any:
        footer_start = len(data) - self.footer_size
        rest_start = self.items_start + item_count * self.item_size
        if part in (HEADER, FOOTER):
            codec, start = (self.header, 0) if part == HEADER else (self.footer, footer_start)
            if codec:
                return codec.unpack_from(data, start)
            return _field(self.ends, data[: self.header_size] + data[footer_start:], part, None)
        if self.contents:
            return _field(self.contents, data[:footer_start], part, () if part == ITEMS else b"")
        if part == REST:
            return data[rest_start:footer_start]
        return (
            tuple(self.item.iter_unpack(data[self.items_start : rest_start])) if self.item else ()
        )


def _field(frame: Codec[Any] | None, data: bytes, part: str, otherwise: Any) -> Any:
    return frame.unpack(data)[part] if frame and part in frame.schema.fields else otherwise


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
        return self._part(HEADER)

    @property
    def items(self) -> tuple[Any, ...]:
        """A record for each item."""
        items: tuple[Any, ...] = self._part(ITEMS)
        return items

    @property
    def rest(self) -> bytes:
        """The bytes between the body or the items and the footer."""
        rest: bytes = self._part(REST)
        return rest

    @property
    def footer(self) -> Any:
        """A record, or None if the stream has no footer."""
        return self._part(FOOTER)

    def _part(self, part: str) -> Any:
        if self._records is None:
            self._records = {}
        if (key := part.removeprefix("frame.")) not in self._records:
            self._records[key] = self._parts.read(part, self._data, self._item_count)
        return self._records[key]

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


# A packet's name, what reads its body from a byte of the frame, that byte, and the other parts.
_Kind = tuple[str | None, Callable[[bytes, int], Any] | None, int, Parts]


class FrameMaker:
    """Makes frames of the numbers that a scan gives."""

    def __init__(self, stream: StreamBinding) -> None:
        self._stream = stream
        self._kinds = [
            _kind(stream, packet, stream.header_size, stream.footer_size)
            for packet in stream.packets
        ]
        self._sized_kinds: dict[tuple[int, ...], _Kind] = {}

    def frames(self, batch: Batch, first: int, stop: int | None = None) -> Iterator[Frame]:
        """A slice of the batch's frames."""
        numbers = batch.frames[FRAME_NUMBERS * first : stop and FRAME_NUMBERS * stop]
        frames = self._frames(batch.data, batch.offset, numbers)
        if batch.places is None:
            return frames
        return _on_the_wire(frames, batch.offset, batch.places[2 * first :: 2])

    def _frames(self, data: bytes, offset: int, numbers: memoryview) -> Iterator[Frame]:
        kinds, starts, sizes, item_counts, *ends = (
            numbers[index::FRAME_NUMBERS] for index in range(FRAME_NUMBERS)
        )
        if self._stream.ends:
            packets = map(self._sized, zip(kinds, *ends, strict=True))
        else:
            packets = map(self._kinds.__getitem__, kinds.tolist())
        rows = zip(packets, starts.tolist(), sizes.tolist(), item_counts.tolist(), strict=True)
        for packet, start, size, item_count in rows:
            # An __init__ would double the cost of a frame.
            frame = Frame()
            frame.name, read_body, body_start, frame._parts = packet
            frame.offset = offset + start
            frame._data = own_bytes = data[start : start + size]
            frame.body = read_body(own_bytes, body_start) if read_body else None
            frame._item_count = item_count
            frame._records = None
            yield frame

    def _sized(self, key: tuple[int, ...]) -> _Kind:
        if (kind := self._sized_kinds.get(key)) is None:
            if len(self._sized_kinds) == _MOST_SIZED_KINDS:
                self._sized_kinds.clear()
            kind = _kind(self._stream, self._stream.packets[key[0]], *key[1:])
            self._sized_kinds[key] = kind
        return kind


def _on_the_wire(frames: Iterator[Frame], offset: int, distances: memoryview) -> Iterator[Frame]:
    for frame, distance in zip(frames, distances, strict=False):
        frame.offset = offset + distance
        yield frame


def _kind(stream: StreamBinding, packet: Packet, header_size: int, footer_size: int) -> _Kind:
    codecs = stream.header, packet.item, stream.footer
    sizes = header_size + packet.body_size, packet.item_size, footer_size, header_size
    body = packet.body
    read: Callable[[bytes, int], Any] | None = None
    if body and (packet.pads or packet.contents):
        read = partial(_body_in_its_window, body, packet.body_size, footer_size)
    elif packet.plan.body:
        read = (
            body.unpack_from if body else partial(_body_in_its_frame, packet.contents, footer_size)
        )
    return packet.name, read, header_size, Parts(*codecs, *sizes, stream.ends, packet.contents)


def _body_in_its_window(body: Any, least: int, footer_size: int, frame: bytes, start: int) -> Any:
    return body.unpack_from(frame[start : len(frame) - footer_size].ljust(least, b"\0"))


def _body_in_its_frame(contents: Any, footer_size: int, frame: bytes, start: int) -> Any:
    return contents.unpack(frame[: len(frame) - footer_size])[BODY]
