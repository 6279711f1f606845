"""What makes one frame good or bad, and the words for it. `native/streams/judge.c` is its twin."""

from typing import Any

from bitlayout.codec.codec import Codec
from bitlayout.compiler.streams_plan import FrameChecksum, PartField
from bitlayout.errors import DecodeError
from bitlayout.streams.binding import Packet, StreamBinding
from bitlayout.wording import counted, shown

_MOST_REASONS = 3


class Bad(Exception):
    """No good frame starts here. `field` is the field at fault, if one is."""

    def __init__(self, reason: str, field: str | None = None) -> None:
        self.reason, self.field = reason, field


class Unfinished(Exception):
    """Nothing can be said until the input reaches the position `needed`."""

    def __init__(self, needed: int) -> None:
        self.needed = needed


def fault_of(codec: Codec[Any] | None, data: bytes, start: int = 0) -> DecodeError | None:
    """Why the record at `start` fails its checks, if it does."""
    if codec is not None:
        try:
            codec.unpack_from(data, start)
        except DecodeError as error:
            return error
    return None


def checksum_of(checksum: FrameChecksum, frame: bytes, footer_start: int) -> int:
    holder_start = footer_start if checksum.field.part == "footer" else 0
    span = range(len(frame))[checksum.start : checksum.stop]
    return checksum.coverage(span, holder_start).compute(frame)


class Candidate:
    """`data[start:stop]`, judged as the start of a frame, or under a framing as a whole one.

    `is_last` says that no more bytes will come. Afterwards there is a `packet`, if the frame is
    good; or else it is `bad`, or `unfinished`.
    """

    packet: Packet | None = None
    bad: Bad | None = None
    unfinished: Unfinished | None = None
    size = item_count = 0
    has_header = is_cut_short = False
    # The first packet that matched, with a size that suits it. No later byte changes this.
    claim: Packet | None = None
    claimed_size = 0
    # The size of a frame with no checksum that is sound, but for the values in its body or items.
    sound_size = 0
    # The bytes that went through a checksum or the items' checks. Hunts are charged for them.
    summed = 0

    def __init__(
        self, stream: StreamBinding, data: bytes, start: int, stop: int, is_last: bool = True
    ) -> None:
        self._stream, self._data, self._is_last = stream, data, is_last
        self.start, self._available = start, stop - start
        try:
            self.packet = self._first_good_packet()
        except Bad as bad:
            self.bad = bad.with_traceback(None)
        except Unfinished as unfinished:
            self.unfinished = unfinished.with_traceback(None)

    def _first_good_packet(self) -> Packet:
        stream = self._stream
        self._await(stream.header_size, "a header")
        header = self._bytes(0, stream.header_size)
        if fault := fault_of(stream.header, header):
            raise Bad(f"header: {fault}", _within("header", fault))
        self.has_header = True
        failures = []
        for kind in stream.dispatch.candidates(header):
            packet = stream.packets[kind]
            try:
                if self._matches(packet, header):
                    return self._judged(packet)
            except Bad as bad:
                failures.append(bad.with_traceback(None))
        if not failures:
            return self._judged(stream.others)
        reasons = dict.fromkeys(bad.reason for bad in failures[:_MOST_REASONS])
        raise Bad("; and ".join(reasons), failures[0].field)

    def _matches(self, packet: Packet, header: bytes) -> bool:
        """A selector must lie within the frame, unless it is in the zeros that `pad` restores."""
        if not all(selector.holds(header) for selector in packet.header_selectors):
            return False
        if not packet.body_selectors:
            return True
        stream, length = self._stream, packet.plan.length
        around = stream.header_size + stream.footer_size
        room = reach = packet.body_selectors[-1].field.end
        # If the body states the size, the selectors must first say that this is that body.
        is_in_body = not length or bool(length.field and length.field.part == "body")
        if stream.framing or packet.pads or not is_in_body:
            room = max(0, self._size(packet) - around)
        if room < reach and not packet.pads:
            return False
        for selector in packet.body_selectors:
            end = stream.header_size + min(selector.field.end, room)
            self._await(end, "a frame's selector")
            if not selector.holds(self._bytes(stream.header_size, end)):
                return False
        return packet.pads or self._size(packet) - around >= reach

    def _judged(self, packet: Packet) -> Packet:
        stream = self._stream
        size = self._suiting_size(packet)
        item_count = self._item_count(packet, size)
        if self.claim is None:
            self.claim, self.claimed_size = packet, size
        self._await(size, packet.title)
        frame, footer_start = self._bytes(0, size), size - stream.footer_size
        if packet.refuses_zeros and not stream.framing and not any(frame):
            raise Bad("zero fill, which is no packet")
        if fault := fault_of(stream.footer, frame, footer_start):
            raise Bad(f"{packet.title}: footer: {fault}", _within("footer", fault))
        if packet.checksum:
            self._verify(packet, packet.checksum, frame)
        elif not self.sound_size:
            self.sound_size = size
        self._check_contents(packet, frame[stream.header_size : footer_start], item_count)
        self.size, self.item_count = size, item_count
        return packet

    def _bytes(self, start: int, stop: int) -> bytes:
        return self._data[self.start + start : self.start + stop]

    def _await(self, needed: int, what: str) -> None:
        if self._available >= needed:
            return
        if not self._is_last:
            raise Unfinished(self.start + needed)
        self.is_cut_short = True
        whose = "frame" if self._stream.framing else "input"
        raise Bad(
            f"cut short: {what} needs {counted(needed, 'byte')}, "
            f"but the {whose} ends after {self._available}"
        )

    def _number(self, field: PartField, what: str, stop: int | None = None) -> int:
        """The bytes from `stop` on read as zeros."""
        start = self._stream.header_size if field.part == "body" else 0
        stop = start + field.end if stop is None else min(stop, start + field.end)
        self._await(stop, what)
        number: int = field.plan.conversion.decode(field.raw(self._bytes(start, stop)))
        return number

    def _size(self, packet: Packet) -> int:
        return self._available if self._stream.framing else self._stated_size(packet)

    def _stated_size(self, packet: Packet) -> int:
        stream, length, count = self._stream, packet.plan.length, packet.plan.count
        if length:
            number = self._number(length.field, "a frame's length") if length.field else 0
            return number + length.add
        if packet is stream.others:
            raise Bad("the frame matches no packet, so its length is unknown")
        items = self._number(count, "a frame's count") * packet.item_size if count else 0
        return stream.header_size + packet.body_size + items + stream.footer_size

    def _suiting_size(self, packet: Packet) -> int:
        stream, length, size = self._stream, packet.plan.length, self._size(packet)
        if stream.framing and length and (stated := self._stated_size(packet)) != size:
            raise Bad(f"{_sized(packet, stated)} came as {counted(size, 'byte')}")
        body_size = packet.body_size
        if packet.pads:
            field = length.field if length else None
            body_size = field.end if field and field.part == "body" else 0
        least = max(1, stream.header_size + body_size + stream.footer_size)
        if size < least:
            raise Bad(f"{_sized(packet, size)} is too short; it takes at least {least}")
        if size > packet.most_bytes:
            limit = f"the limit of {packet.most_bytes:,} for a frame"
            raise Bad(f"{_sized(packet, size)} is past {limit}")
        return size

    def _item_count(self, packet: Packet, size: int) -> int:
        stream, field = self._stream, packet.plan.count
        room = max(0, size - stream.header_size - packet.body_size - stream.footer_size)
        count = fitting = room // packet.item_size if packet.item_size else 0
        # No count can make up for part of an item, so then it is not waited for.
        if field and (packet.takes_rest or room == count * packet.item_size):
            count = self._number(field, "a frame's count", size - stream.footer_size)
            if not 0 <= count <= fitting:
                raise Bad(
                    f"{_sized(packet, size)} has room for {counted(fitting, 'item')}, "
                    f"but {field.name} is {shown(count)}",
                    field.name,
                )
        left_over = room - count * packet.item_size
        if left_over and not packet.takes_rest:
            raise Bad(f"{_sized(packet, size)} has {counted(left_over, 'byte')} left over")
        return count

    def _verify(self, packet: Packet, checksum: FrameChecksum, frame: bytes) -> None:
        field, footer_start = checksum.field, len(frame) - self._stream.footer_size
        self.summed += len(range(len(frame))[checksum.start : checksum.stop])
        stored = field.raw(frame[footer_start:] if field.part == "footer" else frame)
        if stored != (computed := checksum_of(checksum, frame, footer_start)):
            raise Bad(
                f"{packet.title}: the checksum {field.name} is {stored:#x}, "
                f"but {checksum.algorithm.name} gives {computed:#x}",
                field.column,
            )

    def _check_contents(self, packet: Packet, contents: bytes, item_count: int) -> None:
        if fault := fault_of(packet.body, contents.ljust(packet.body_size, b"\0")):
            raise Bad(f"{packet.name}: {fault}", fault.field)
        for index in range(item_count):
            if fault := fault_of(
                packet.item, contents, packet.body_size + index * packet.item_size
            ):
                self.summed += index * packet.item_size
                raise Bad(f"{packet.name}: item {index}: {fault}", fault.field)
        self.summed += item_count * packet.item_size


def _sized(packet: Packet, size: int) -> str:
    return f"{packet.title} with a length of {counted(size, 'byte')}"


def _within(part: str, fault: DecodeError) -> str | None:
    return f"{part}.{fault.field}" if fault.field else None
