"""What makes one frame good or bad, and the words for it. `native/streams/judge.c` is its twin."""

from typing import Any

from bitlayout.codec.codec import Codec
from bitlayout.compiler.streams_frames import ends_in_padding
from bitlayout.compiler.streams_plan import (
    USUAL_FRAME_BYTES,
    FrameChecksum,
    FrameField,
    PacketSelector,
    PartField,
    WalkedField,
)
from bitlayout.errors import DecodeError
from bitlayout.sequences.parts import Part
from bitlayout.streams import walks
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


def holds(selector: PacketSelector, record: bytes) -> bool:
    """For a field at a fixed place."""
    field = selector.field
    assert isinstance(field, PartField)
    return field.conversion.stored(field.raw(record)) in selector.numbers


def checksum_of(checksum: FrameChecksum, frame: bytes, footer_size: int) -> int:
    """What follows the fixed start of a footer, such as a signature, is not covered."""
    size, holder_start = len(frame), 0
    if checksum.field.part == "footer":
        holder_start = size - footer_size
        size = holder_start + checksum.field.layout.shape.size
    span = range(size)[checksum.start : checksum.stop]
    return checksum.coverage(span, holder_start).compute(frame)


class Candidate:
    """`data[start:stop]`, judged as the start of a frame, or under a framing as a whole one.

    `is_last` says that no more bytes will come. Afterwards there is a `packet`, if the frame is
    good; or else it is `bad`, or `unfinished`.
    """

    packet: Packet | None = None
    bad: Bad | None = None
    unfinished: Unfinished | None = None
    size = item_count = header_size = footer_size = 0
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
        stream, key = self._stream, self._stream.dispatch.field
        self._pass_header()
        if isinstance(key, WalkedField):
            number = walks.value_at(self._head, key.step) or 0
        else:
            number = key.raw(self._bytes(0, self.header_size)) if key else 0
        failures = []
        for kind in stream.dispatch.candidates(number):
            try:
                if self._matches(stream.packets[kind]):
                    return self._judged(stream.packets[kind])
            except Bad as bad:
                failures.append(bad.with_traceback(None))
        if not failures:
            return self._judged(stream.others)
        reasons = dict.fromkeys(bad.reason for bad in failures[:_MOST_REASONS])
        raise Bad("; and ".join(reasons), failures[0].field)

    def _pass_header(self) -> None:
        """That also settles the footer's size."""
        stream = self._stream
        self.header_size, self.footer_size = stream.header_size, stream.footer_size
        self._await(stream.header_size, "a header")
        if stream.head:
            self._head = self._walked_on(stream.head, "a header", USUAL_FRAME_BYTES)
            self.header_size = (self._head.end - self._head.start) // 8
        elif fault := fault_of(stream.header, self._bytes(0, stream.header_size)):
            raise Bad(f"header: {fault}", _within("header", fault))
        self.has_header = True
        if stream.has_walked_footer:
            # No byte of a footer has a say in its size, so those after the header can stand in.
            ends = self._walked_on(stream.unchecked(stream.plan.ends), "a frame", USUAL_FRAME_BYTES)
            self.footer_size = (ends.end - ends.start) // 8 - self.header_size

    def _matches(self, packet: Packet) -> bool:
        """A selector must lie within the frame, unless it is in the zeros that `pad` restores."""
        header = self._bytes(0, self.header_size)
        for one in packet.header_selectors:
            if not (
                holds(one, header) if isinstance(one.field, PartField) else _at(self._head, one)
            ):
                return False
        if not packet.body_selectors:
            return True
        length, around = packet.plan.length, self.header_size + self.footer_size
        placed = [one for one in packet.body_selectors if isinstance(one.field, PartField)]
        room = reach = max((getattr(one.field, "end", 0) for one in placed), default=0)
        # If the body states the size, the selectors must first say that this is that body.
        is_in_body = not length or bool(length.field and length.field.part == "body")
        if is_sized := bool(self._stream.framing) or packet.pads or not is_in_body:
            room = max(0, self._size(packet) - around)
        if room < reach and not packet.pads:
            return False
        for one in placed:
            end = self.header_size + min(getattr(one.field, "end", 0), room)
            self._await(end, "a frame's selector")
            if not holds(one, self._bytes(self.header_size, end)):
                return False
        if walked := packet.body_selectors[len(placed) :]:
            opening = self._opening(packet, room if is_sized else None)
            if not (opening and all(_at(opening, one) for one in walked)):
                return False
        return is_sized or not length or self._size(packet) - around >= reach

    def _opening(self, packet: Packet, room: int | None) -> Part | None:
        """The start of the body, if it can be walked within `room`, or with none, at all."""
        stop = self.header_size + (room or 0)
        if stop > packet.most_bytes:
            return None
        self._await(stop, "a frame's selector")
        was_cut_short, self.is_cut_short = self.is_cut_short, False
        try:
            if room is None:
                return self._walked_on(packet.opening, "a frame's selector", packet.most_bytes)
            return self._walked(packet.opening, stop)
        except Bad:
            if self.is_cut_short:
                raise
            return None
        finally:
            self.is_cut_short |= was_cut_short

    def _judged(self, packet: Packet) -> Packet:
        stream = self._stream
        size = self._suiting_size(packet)
        item_count = 0 if packet.contents else self._item_count(packet, size)
        if self.claim is None:
            self.claim, self.claimed_size = packet, size
        self._await(size, packet.title)
        frame, footer_start = self._bytes(0, size), size - self.footer_size
        if packet.refuses_zeros and not stream.framing and not any(frame):
            raise Bad("zero fill, which is no packet")
        if stream.has_walked_footer:
            if fault := fault_of(stream.ends, frame[: self.header_size] + frame[footer_start:]):
                raise _bad(fault, packet.title)
        elif fault := fault_of(stream.footer, frame, footer_start):
            raise Bad(f"{packet.title}: footer: {fault}", _within("footer", fault))
        if packet.checksum:
            self._verify(packet, packet.checksum, frame)
        elif not self.sound_size:
            self.sound_size = size
        if not packet.contents:
            self._check_contents(packet, frame[self.header_size : footer_start], item_count)
        elif stream.framing or packet.plan.length:  # Otherwise that walk gave the size.
            walked = self._walked(packet.contents, footer_start, packet.title)
            left_over = self.start + footer_start - walked.end // 8
            if left_over and not packet.is_sought_in:
                raise Bad(f"{_sized(packet, size)} has {counted(left_over, 'byte')} left over")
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

    def _walked(self, codec: Codec[Any] | None, size: int, title: str | None = None) -> Part:
        self.summed += size
        try:
            return walks.in_full(walks.walker_of(codec, self._data, self.start, self.start + size))
        except DecodeError as error:
            raise _bad(error, title) from None

    def _walked_on(
        self, codec: Codec[Any] | None, what: str, most: int, title: str | None = None
    ) -> Part:
        """Of parts whose end only the walk shows."""
        size = min(self._available, most + 1)
        walker = walks.walker_of(codec, self._data, self.start, self.start + size)
        try:
            root = walks.in_full(walker)
        except DecodeError as error:
            if not walker.wanted:
                raise _bad(error, title) from None
            end = max(size + 1, walker.wanted - self.start)
        else:
            end = root.end // 8 - self.start
        self.summed += min(end, size)
        # Padding may be missing where a window ends, so there only one more byte tells.
        end += end == size and not self._is_last and ends_in_padding(walker.engine.plan)
        if end > most:
            raise Bad(f"{what} is past the limit of {most:,} bytes for a frame")
        self._await(end, what)
        return root

    def _number(self, packet: Packet, field: FrameField, what: str, stop: int | None = None) -> int:
        """The bytes from `stop` on read as zeros."""
        if isinstance(field, WalkedField):
            most, is_in_body = packet.most_bytes, field.part == "body"
            root = self._walked_on(packet.opening, what, most) if is_in_body else self._head
            if (value := walks.value_at(root, field.step)) is None:
                raise Bad(f"{what}, {field.name}, can't be worked out")
            return value
        start = self.header_size if field.part == "body" else 0
        stop = start + field.end if stop is None else min(stop, start + field.end)
        self._await(stop, what)
        number: int = field.conversion.decode(field.raw(self._bytes(start, stop)))
        return number

    def _size(self, packet: Packet) -> int:
        return self._available if self._stream.framing else self._stated_size(packet)

    def _stated_size(self, packet: Packet) -> int:
        length, count = packet.plan.length, packet.plan.count
        if length:
            number = self._number(packet, length.field, "a frame's length") if length.field else 0
            return number + length.add
        if packet is self._stream.others:
            raise Bad("the frame matches no packet, so its length is unknown")
        if packet.contents:
            root = self._walked_on(packet.contents, packet.title, packet.most_bytes, packet.title)
            return (root.end - root.start) // 8 + self.footer_size
        items = self._number(packet, count, "a frame's count") * packet.item_size if count else 0
        return self.header_size + packet.body_size + items + self.footer_size

    def _suiting_size(self, packet: Packet) -> int:
        length, size = packet.plan.length, self._size(packet)
        if self._stream.framing and length and (stated := self._stated_size(packet)) != size:
            raise Bad(f"{_sized(packet, stated)} came as {counted(size, 'byte')}")
        body_size = packet.body_size
        if packet.pads and not packet.opening:
            field = length.field if length else None
            body_size = field.end if isinstance(field, PartField) and field.part == "body" else 0
        least = max(1, self.header_size + body_size + self.footer_size)
        if size < least:
            raise Bad(f"{_sized(packet, size)} is too short; it takes at least {least}")
        if size > packet.most_bytes:
            limit = f"the limit of {packet.most_bytes:,} for a frame"
            raise Bad(f"{_sized(packet, size)} is past {limit}")
        return size

    def _item_count(self, packet: Packet, size: int) -> int:
        field = packet.plan.count
        room = max(0, size - self.header_size - packet.body_size - self.footer_size)
        count = fitting = room // packet.item_size if packet.item_size else 0
        # No count can make up for part of an item, so then it is not waited for.
        if field and (packet.takes_rest or room == count * packet.item_size):
            count = self._number(packet, field, "a frame's count", size - self.footer_size)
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
        field, footer_start = checksum.field, len(frame) - self.footer_size
        self.summed += len(range(len(frame))[checksum.start : checksum.stop])
        stored = field.raw(frame[footer_start:] if field.part == "footer" else frame)
        if stored != (computed := checksum_of(checksum, frame, self.footer_size)):
            raise Bad(
                f"{packet.title}: the checksum {field.name} is {stored:#x}, "
                f"but {checksum.algorithm.name} gives {computed:#x}",
                field.column,
            )

    def _check_contents(self, packet: Packet, contents: bytes, item_count: int) -> None:
        if fault := fault_of(packet.body, contents.ljust(packet.body_size, b"\0")):
            raise Bad(f"{packet.name}: {fault}", fault.field)
        for index in range(item_count):
            start = packet.body_size + index * packet.item_size
            if fault := fault_of(packet.item, contents, start):
                self.summed += index * packet.item_size
                raise Bad(f"{packet.name}: item {index}: {fault}", fault.field)
        self.summed += item_count * packet.item_size


def _at(root: Part, selector: PacketSelector) -> bool:
    assert isinstance(selector.field, WalkedField)
    number = walks.value_at(root, selector.field.step)
    return number is not None and number in selector.numbers


def _bad(error: DecodeError, title: str | None) -> Bad:
    reason, field = walks.reworded(error)
    return Bad(f"{title}: {reason}" if title else reason, field)


def _sized(packet: Packet, size: int) -> str:
    return f"{packet.title} with a length of {counted(size, 'byte')}"


def _within(part: str, fault: DecodeError) -> str | None:
    return f"{part}.{fault.field}" if fault.field else None
