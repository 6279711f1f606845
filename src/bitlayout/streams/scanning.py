"""Feeds a framer one window after another, and words what it says of bad bytes."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from struct import iter_unpack
from typing import Any, NamedTuple

from bitlayout.captures.sources import Read
from bitlayout.captures.tables import Reject
from bitlayout.errors import DecodeError
from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.framer import (
    FRAME_NUMBERS,
    MOST_LONGEST_HUNTS,
    MOST_SUMMED,
    Framer,
    Note,
    Scan,
    State,
)
from bitlayout.streams.judge import Bad, Candidate

_MOST_REMEMBERED_HEADERS = 1024
# Wording a reason takes far longer than finding a frame, and noise can make millions of rejects.
# Past the first so many, only one reason is worded for each so many bytes of input.
_FREE_REASONS, _BYTES_FOR_A_REASON = 200_000, 1024
_UNWORDED = Bad("bad, among too many to explain each")
_OBJECTIONS: dict[int, str] = {
    Note.NO_HEADER_FOLLOWS: "no good header follows it",
    Note.SWALLOWS: "its end is in doubt: good frames start within it, or within the next",
}


class Batch(NamedTuple):
    """The frames of one scan, whose starts count from `data`."""

    data: bytes
    # As in `Scan.frames`.
    frames: memoryview
    # Where `data` is in the input. But under a framing, `data` is unescaped, and `places` has each
    # frame's distance from here and its size on the wire.
    offset: int
    places: memoryview | None
    # Each reject that has ended, or error, with the number of this batch's frames before it.
    rejects: list[tuple[int, Reject]]
    errors: list[tuple[int, DecodeError]]
    # What else a scanner found out, for the frames and tables of its own reader.
    details: Any = None

    def counts(self) -> Counter[int]:
        """How many frames there are of each kind."""
        return Counter(self.frames[::FRAME_NUMBERS].tolist())


def error_at(offset: int, bad: Bad) -> DecodeError:
    error = DecodeError(f"offset {offset}: {bad.reason}", bad.field)
    error.offset = offset
    return error


class Scanner(ABC):
    """One pass over one input, from the byte `start` on. It holds only a window of it."""

    def __init__(self, stream: StreamBinding, framer: Framer, skips: bool, start: int) -> None:
        self.stream, self._framer, self._skips = stream, framer, skips
        self._data, self._offset, self._position = b"", 0, start
        self._chunks: list[bytes] = []
        # How many more bytes it takes for a scan to get any further.
        self._lacking = start + 1
        # The offset and the reason of the reject whose end is not yet known.
        self._open: tuple[int, str] | None = None
        self._reasons_worded = 0
        self._state = State()

    @property
    def doubt(self) -> str | None:
        """What the user must know if there was a hunt, and not every frame has a checksum."""
        packets = (one for one in self.stream.packets if one.name or one.plan.length)
        if not self._state.has_hunted or all(one.checksum for one in packets):
            return None
        return (
            f"{self.stream.plan.name} has frames with no checksum, so damage shows only where it "
            "breaks a header or a length: the frame before a reject may be wrong"
        )

    def pass_over(self, size: int) -> None:
        """Say, before any scan, that so many bytes after the preamble will not be added."""
        self._offset += size

    def add(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._lacking -= len(chunk)

    def batches(self, most_frames: int, is_last: bool) -> Iterator[Batch]:
        """Of what was added. After the last, the scanner is ready for an input that starts anew."""
        if self._lacking > 0 and not is_last:
            return
        # A hunt looks back by a header, for zero fill.
        kept = min(max(0, self._position - self.stream.header_size), len(self._data))
        self._data = b"".join(filter(None, [self._data[kept:], *self._chunks]))
        self._offset, self._position = self._offset + kept, self._position - kept
        self._chunks.clear()
        yield from self._scans(most_frames, is_last)

    def read(self, read: Read, most_frames: int, least_bytes: int = 0) -> Iterator[Batch]:
        """At least one batch, and then any error. Windows have `least_bytes`, but for the last."""
        is_last, size = False, 0
        while not is_last:
            if self._lacking > 0 or size < least_bytes:
                # A serial port's read waits for all that it is asked, and any byte may end a frame.
                chunk = read(max(1 if self.stream.framing else self._lacking, least_bytes - size))
                is_last, size = not chunk, size + len(chunk)
                self.add(chunk)
            if is_last or size >= least_bytes:
                size = 0
                for batch in self.batches(most_frames, is_last):
                    if batch.errors:
                        count, error = batch.errors[0]
                        places = batch.places and batch.places[: 2 * count]
                        frames = batch.frames[: FRAME_NUMBERS * count]
                        yield batch._replace(frames=frames, places=places)
                        raise error
                    yield batch

    @abstractmethod
    def _scans(self, most_frames: int, is_last: bool) -> Iterator[Batch]: ...

    def _start_reject(self, batch: Batch, before: int, position: int, bad: Bad) -> None:
        if self._skips:
            self._open = self._offset + position, bad.reason
        else:
            batch.errors.append((before, error_at(self._offset + position, bad)))

    def _end_reject(self, batch: Batch, before: int, position: int) -> None:
        if self._open:
            offset, reason = self._open
            batch.rejects.append((before, Reject(offset, self._offset + position - offset, reason)))
            self._open = None

    def _rationed(self, position: int, word: Callable[[], Bad]) -> Bad:
        if self._reasons_worded >= _FREE_REASONS + (self._offset + position) // _BYTES_FOR_A_REASON:
            return _UNWORDED
        self._reasons_worded += 1
        return word()


class LengthScanner(Scanner):
    """For frames that lie end to end, where each says how long it is."""

    def __init__(self, stream: StreamBinding, framer: Framer, skips: bool, start: int) -> None:
        super().__init__(stream, framer, skips, start)
        # Text between frames starts the same way again and again.
        self._bad_headers: dict[bytes, Bad] = {}

    def _scans(self, most_frames: int, is_last: bool) -> Iterator[Batch]:
        data, has_ended = self._data, False
        while not has_ended:
            options = is_last, self._skips, most_frames, MOST_SUMMED
            scan = Scan(*self._framer.scan(data, self._position, *options, self._state))
            self._position, self._state = scan.position, State(*scan.state)
            self._lacking = max(1, scan.needed - len(data))
            has_ended = scan.needed > 0 or scan.position == len(data)
            batch = Batch(data, memoryview(scan.frames).cast("i"), self._offset, None, [], [])
            self._take_notes(scan.notes, batch, is_last)
            if has_ended and is_last:
                self._end_reject(batch, len(batch.frames) // FRAME_NUMBERS, len(data))
                self._state = State(has_hunted=self._state.has_hunted)
            yield batch

    def _take_notes(self, notes: bytes, batch: Batch, is_last: bool) -> None:
        starts, passed = batch.frames[1::FRAME_NUMBERS], 0
        for note, position, before in iter_unpack("iii", notes):
            if before > passed:
                self._end_reject(batch, passed, starts[passed])
                passed = before
            if note == Note.GAVE_UP:
                offset = self._open[0] if self._open else self._offset + position
                batch.errors.append((before, error_at(offset, self._gave_up(position))))
            elif self._open:
                self._open = self._open[0], self._bad(note, position, is_last).reason
            else:
                self._start_reject(batch, before, position, self._bad(note, position, is_last))
        if len(starts) > passed:
            self._end_reject(batch, passed, starts[passed])

    def _gave_up(self, position: int) -> Bad:
        limit = "1 GiB"
        if self._state.summed < MOST_SUMMED:
            limit = f"{MOST_LONGEST_HUNTS} GiB in many hunts that found next to nothing"
        self._state = self._state._replace(summed=0, debt=0)
        return Bad(
            f"the hunt for a good frame gave up at offset {self._offset + position}, having summed "
            f"the limit of {limit}; this may not be a capture of {self.stream.plan.name}"
        )

    def _bad(self, note: int, position: int, is_last: bool) -> Bad:
        def worded() -> Bad:
            frame = Candidate(self.stream, self._data, position, len(self._data), is_last)
            if note in _OBJECTIONS and (packet := frame.claim):
                return Bad(f"{packet.title} has no checksum, and {_OBJECTIONS[note]}")
            assert frame.bad, f"the framers disagree at offset {self._offset + position}"
            return frame.bad

        if note != Note.BAD_HEADER or self.stream.head:
            return self._rationed(position, worded)
        header = self._data[position : position + self.stream.header_size]
        if self._bad_headers.get(header, _UNWORDED) is _UNWORDED:
            if len(self._bad_headers) == _MOST_REMEMBERED_HEADERS:
                self._bad_headers.clear()
            self._bad_headers[header] = self._rationed(position, worded)
        return self._bad_headers[header]
