"""The Python framer: it walks a window of the input, and hunts after damage.

`native/streams/` does the same, and gives the same numbers.
"""

from array import array
from enum import IntEnum
from struct import iter_unpack
from typing import NamedTuple

from bitlayout.streams import framings
from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.judge import Candidate, Unfinished, checksum_of
from bitlayout.streams.neighbours import Neighbours, sifted

MOST_SUMMED = 1 << 30
# Noise passes a short checksum now and then, which ends each hunt below that limit. So all hunts
# together may sum only so many times as much, and each byte of a good frame earns some of it back.
MOST_LONGEST_HUNTS = 16
CREDIT_FOR_A_BYTE = 4096
# For each frame, six C ints: its packet's kind, its start, its size, its number of items unless
# they are walked, and the sizes of its header and its footer.
FRAME_NUMBERS = 6
_LEAST_GROWTH = _FILL_STRIDE = 256
_USUAL_GROWTH, _SMALL_FRAME = 4, 512


class Note(IntEnum):
    """Why a reject starts, or has a better reason. A scan leaves the wording to its caller."""

    NONE = 0
    BAD_HEADER = 1
    BAD_FRAME = 2
    # The frame is good in itself, and has no checksum.
    NO_HEADER_FOLLOWS = 3
    SWALLOWS = 4
    GAVE_UP = 5


class State(NamedTuple):
    """What one window hands to the next."""

    hunting: bool = False
    has_hunted: bool = False
    # The frame at the position is handed out already, but what follows it may yet show it bad.
    is_given: bool = False
    # The hunt has passed nothing but zeros.
    is_in_fill: bool = False
    # The latest note on the reject that is open.
    noted: int = Note.NONE
    # By the hunt that is going on; and by all hunts, less the credit for good frames.
    summed: int = 0
    debt: int = 0
    # The bytes of the largest frame so far.
    largest: int = 0


class Scan(NamedTuple):
    frames: bytes
    # For each note, three C ints: the `Note`, its place, and the number of frames before it.
    notes: bytes
    # Where the next scan starts, and how far the input must reach for it to get any further.
    position: int
    needed: int
    state: tuple[bool, bool, bool, bool, int, int, int, int]


class Framer:
    """The native one has the same methods."""

    def __init__(self, stream: StreamBinding) -> None:
        self._stream = stream

    def scan(
        self,
        data: bytes,
        position: int,
        is_last: bool,
        holds_back: bool,
        most_frames: int,
        most_summed: int,
        state: State,
    ) -> Scan:
        """Unless it `holds_back` a frame until the next header, it stops after the first note."""
        scan = _Scanning(self._stream, data, position, is_last, holds_back, most_summed, state)
        needed = 0
        try:
            while scan.position < len(data) and len(scan.frames) < FRAME_NUMBERS * most_frames:
                if not scan.step():
                    break
        except Unfinished as unfinished:
            # What has come of a long frame may show it to be none.
            growth = max(_LEAST_GROWTH, (len(data) - scan.position) // 4)
            needed = min(unfinished.needed, len(data) + growth)
        return Scan(scan.frames.tobytes(), scan.notes.tobytes(), scan.position, needed, scan.state)

    def cut(self, data: bytes, position: int, most_bytes: int) -> tuple[bytes, bytes, int]:
        return framings.cut(self._stream.framing, data, position, most_bytes)

    def judge_each(self, data: bytes, spans: bytes) -> tuple[bytes, bytes, bytes]:
        """Of what `cut` gave: the good frames; the offset and size of each on the wire; and those
        two for each bad one, with the number of good frames before it."""
        frames, places, bad = array("i"), array("i"), array("i")
        for offset, wire_size, start, size in iter_unpack("iiii", spans):
            frame = Candidate(self._stream, data, start, start + size)
            if frame.packet:
                frames.extend(_numbers(frame))
                places.extend((offset, wire_size))
            else:
                bad.extend((offset, wire_size, len(places) // 2))
        return frames.tobytes(), places.tobytes(), bad.tobytes()

    def checksum(self, kind: int, frame: bytes, footer_size: int) -> int:
        checksum = self._stream.packets[kind].plan.checksum
        assert checksum
        return checksum_of(checksum, frame, footer_size)

    def reads_as(self, frame: bytes, kind: int, item_count: int) -> bool:
        read = Candidate(self._stream, frame, 0, len(frame))
        is_of_kind = read.packet is self._stream.packets[kind]
        return is_of_kind and (read.size, read.item_count) == (len(frame), item_count)


def _numbers(frame: Candidate) -> tuple[int, ...]:
    assert frame.packet
    place = frame.packet.kind, frame.start, frame.size
    return *place, frame.item_count, frame.header_size, frame.footer_size


class _Scanning:
    def __init__(
        self,
        stream: StreamBinding,
        data: bytes,
        position: int,
        is_last: bool,
        holds_back: bool,
        most_summed: int,
        state: State,
    ) -> None:
        self._stream, self._data, self._is_last = stream, data, is_last
        self._holds_back, self._most_summed = holds_back, most_summed
        self.position, self.state = position, state
        self.frames, self.notes = array("i"), array("i")
        self._neighbours = Neighbours(stream, data, is_last, most_summed)
        self._latest: Candidate | None = None

    def step(self) -> bool:
        """Pass one frame, or some bad bytes. False if the scan must stop."""
        state, neighbours, frame = self.state, self._neighbours, self._at(self.position)
        neighbours.spent = 0
        neighbours.usual_size = max(_USUAL_GROWTH * state.largest, _SMALL_FRAME)
        is_lone = state.hunting and frame.claim is not None and not frame.claim.checksum
        if is_lone and not neighbours.ends_a_hunt(frame.start, state.is_in_fill):
            return self._reject(frame, Note.NONE)
        if not state.is_given and neighbours.swallows(frame):
            return self._reject(frame, Note.SWALLOWS)
        if frame.unfinished:
            raise frame.unfinished
        if frame.packet is None:
            size = 0 if state.hunting else frame.sound_size
            if size and self._holds_back and self._objection(frame, size):
                size = 0
            return self._reject(
                frame, Note.BAD_FRAME if frame.has_header else Note.BAD_HEADER, size
            )
        if not frame.packet.checksum:
            if not self._holds_back:
                self._give(frame)
            if note := self._objection(frame, frame.size):
                return self._reject(frame, note)
        self._give(frame)
        self.position += frame.size
        debt = max(0, state.debt + neighbours.spent - CREDIT_FOR_A_BYTE * frame.size)
        self.state = State(
            has_hunted=state.has_hunted, debt=debt, largest=max(state.largest, frame.size)
        )
        return self._can_go_on()

    def _at(self, position: int) -> Candidate:
        if self._latest is None or self._latest.start != position:
            data = self._data
            self._latest = Candidate(self._stream, data, position, len(data), self._is_last)
        return self._latest

    def _give(self, frame: Candidate) -> None:
        if not self.state.is_given:
            self.frames.extend(_numbers(frame))
            self.state = self.state._replace(is_given=True, hunting=False, noted=Note.NONE)

    def _objection(self, frame: Candidate, size: int) -> Note:
        """What the bytes after a frame with no checksum have against it."""
        stream, neighbours, end = self._stream, self._neighbours, frame.start + size
        if not stream.header_size:
            return Note.NONE
        following = self._at(end)
        claim = following.claim
        if following.has_header and (stream.has_firm_header or (claim and not claim.is_vague)):
            return Note.NONE
        if claim and neighbours.is_cut(frame, end, following):
            return Note.SWALLOWS
        is_unusual = self._holds_back and self.state.largest and size > neighbours.usual_size
        if claim and is_unusual and not neighbours.leads_on(end):
            return Note.NO_HEADER_FOLLOWS
        if following.unfinished and (stream.telling or not claim):
            raise following.unfinished
        is_excused = following.is_cut_short or neighbours.is_all_zeros(end, stream.header_size)
        # A frame that is handed out already leaves the next one to fail by itself.
        return Note.NONE if claim or is_excused or not self._holds_back else Note.NO_HEADER_FOLLOWS

    def _reject(self, frame: Candidate, note: Note, size: int = 0) -> bool:
        """Pass `size` bad bytes; with none, hunt from the next byte."""
        state = self.state
        is_better = self._holds_back and state.noted == Note.BAD_HEADER < note
        noted = note if is_better or not state.noted else state.noted
        if noted != state.noted:
            self._note(note)
        spent = self._neighbours.spent + (frame.summed if state.hunting else 0)
        after = frame.start + size
        if not size:
            # Deep in zero fill, every start fails as this one did.
            is_small = frame.bad and state.hunting and frame.claimed_size <= _FILL_STRIDE
            is_deep = is_small and self._neighbours.is_all_zeros(after, 2 * _FILL_STRIDE)
            after += _FILL_STRIDE if is_deep else 1
            after = sifted(self._stream.sync, self._data, after, len(self._data))
        is_in_fill = state.is_in_fill or not state.hunting
        self.state = State(
            hunting=not size,
            has_hunted=state.has_hunted or not size,
            is_in_fill=is_in_fill
            and self._neighbours.is_all_zeros(frame.start, after - frame.start),
            noted=noted,
            summed=state.summed + spent,
            debt=state.debt + spent,
            largest=state.largest,
        )
        can_go_on = self._can_go_on() and (self._holds_back or state.noted != Note.NONE)
        self.position = after
        return can_go_on

    def _can_go_on(self) -> bool:
        state, most = self.state, self._most_summed
        if state.summed < most and state.debt < MOST_LONGEST_HUNTS * most:
            return True
        self._note(Note.GAVE_UP)
        return False

    def _note(self, note: Note) -> None:
        self.notes.extend((note, self.position, len(self.frames) // FRAME_NUMBERS))
