"""Feeds a framer one window after another, and makes its notes into rejects and errors."""

from collections import Counter
from collections.abc import Iterator
from struct import iter_unpack
from typing import NamedTuple

from bitlayout.captures.sources import Read
from bitlayout.captures.tables import Reject
from bitlayout.errors import DecodeError
from bitlayout.streams.framer import (
    FRAME_NUMBERS,
    MOST_LONGEST_HUNTS,
    MOST_SUMMED,
    Framer,
    Note,
    Scan,
    State,
)
from bitlayout.streams.framing import Framing
from bitlayout.streams.judge import Bad, Candidate, fault_of
from bitlayout.wording import counted

_MOST_REMEMBERED_HEADERS = 1024
# Wording a reason takes far longer than finding a frame, and noise can make millions of rejects.
# Past the first so many, only one reason is worded for each so many bytes of input.
_FREE_REASONS, _BYTES_FOR_A_REASON = 200_000, 1024
_UNWORDED = "bad, among too many to explain each"


class Batch(NamedTuple):
    """The frames of one scan, whose starts count from `data`, which is at `offset` in the input."""

    data: bytes
    offset: int
    # As in `Scan.frames`.
    frames: memoryview
    # Each reject that has ended, with the number of this batch's frames that come before it.
    rejects: list[tuple[int, Reject]]

    def counts(self) -> Counter[int]:
        """How many frames there are of each kind."""
        return Counter(self.frames[::FRAME_NUMBERS].tolist())


def _error_at_offset(offset: int, reason: str, field: str | None = None) -> DecodeError:
    error = DecodeError(f"offset {offset}: {reason}", field)
    error.offset = offset
    return error


class Scanner:
    """One pass over one input. It holds a window, and at most one frame beside it."""

    def __init__(self, framing: Framing, framer: Framer, read: Read, skips: bool) -> None:
        self._framing, self._framer, self._read, self._skips = framing, framer, read, skips
        self._data, self._offset, self._position, self._is_last = b"", 0, 0, False
        # The offset and the reason of the reject whose end is not yet known.
        self._open: tuple[int, str] | None = None
        self._header_reasons: dict[bytes, str] = {}
        self._reasons_worded = 0
        self._state = State()
        self.has_passed_preamble = False

    @property
    def doubt(self) -> str | None:
        """What the user must know if there was a hunt, and not every frame has a checksum."""
        packets = self._framing.packets
        if not self._state.has_hunted or all(one.checked_seal or not one.length for one in packets):
            return None
        return (
            f"{self._framing.plan.name} has frames with no checksum, so damage was noticed only at "
            "a later header: the frame before a reject may be wrong, and a packet with no 'when' "
            "may have matched noise"
        )

    def batches(self, most_frames: int, least_bytes: int = 0) -> Iterator[Batch]:
        """At least one batch. A window is scanned once it has `least_bytes`, or could be whole."""
        self._pass_preamble()
        self.has_passed_preamble = True
        needed = 1
        while True:
            self._fill(needed, least_bytes)
            scan = Scan(
                *self._framer.scan(
                    self._data,
                    self._position,
                    self._is_last,
                    self._skips,
                    most_frames,
                    MOST_SUMMED,
                    self._state,
                )
            )
            self._position, needed, self._state = scan.position, scan.needed, State(*scan.state)
            has_ended = self._is_last and self._position == len(self._data)
            batch = Batch(self._data, self._offset, memoryview(scan.frames).cast("i"), [])
            error = self._take_notes(scan.notes, batch)
            if has_ended:
                self._close_reject(batch, len(batch.frames) // FRAME_NUMBERS, len(self._data))
            yield batch
            if error:
                raise error
            if has_ended:
                return

    def _fill(self, needed: int, least_bytes: int = 0) -> None:
        """Have `needed` bytes from the position on, unless the input ends first."""
        size = len(self._data) - self._position
        if size >= needed or self._is_last:
            return
        pieces = [self._data[self._position :]] if size else []
        wanted = max(needed, least_bytes)
        while size < wanted and not self._is_last:
            pieces.append(self._read(wanted - size))
            size += len(pieces[-1])
            self._is_last = not pieces[-1]
        self._offset += self._position
        self._data, self._position = b"".join(pieces), 0

    def _pass_preamble(self) -> None:
        preamble = self._framing.preamble
        if preamble is None:
            return
        self._fill(preamble.size)
        if len(self._data) < preamble.size:
            raise _error_at_offset(
                0,
                f"cut short: the preamble needs {counted(preamble.size, 'byte')}, "
                f"but the input ends after {len(self._data)}",
            )
        if fault := fault_of(preamble, self._data, 0):
            raise _error_at_offset(0, f"preamble: {fault}", fault.field)
        self._position = preamble.size

    def _take_notes(self, notes: bytes, batch: Batch) -> DecodeError | None:
        """Add the rejects that ended to `batch`. The error, if any, comes after all its frames."""
        starts, frames_passed = batch.frames[1::FRAME_NUMBERS], 0
        for note, position, frames_before in iter_unpack("iii", notes):
            if frames_before > frames_passed:
                self._close_reject(batch, frames_passed, starts[frames_passed])
                frames_passed = frames_before
            offset = self._open[0] if self._open else self._offset + position
            if note == Note.GAVE_UP:
                return _error_at_offset(offset, self._why_it_gave_up(position))
            if not self._skips:
                bad = self._judged(position, hunting=False)
                return _error_at_offset(offset, bad.reason, bad.field)
            self._open = offset, self._reason(note, position)
        if len(starts) > frames_passed:
            self._close_reject(batch, frames_passed, starts[frames_passed])
        return None

    def _close_reject(self, batch: Batch, frames_before: int, position: int) -> None:
        if self._open:
            offset, reason = self._open
            size = self._offset + position - offset
            batch.rejects.append((frames_before, Reject(offset, size, reason)))
            self._open = None

    def _why_it_gave_up(self, position: int) -> str:
        limit = "1 GiB"
        if self._state.summed < MOST_SUMMED:
            limit = f"{MOST_LONGEST_HUNTS} GiB in many hunts that found next to nothing"
        return (
            f"the hunt for a good frame gave up at offset {self._offset + position}, having summed "
            f"the limit of {limit}; this may not be a capture of {self._framing.plan.name}"
        )

    def _reason(self, note: int, position: int) -> str:
        if note != Note.BAD_HEADER:
            return self._worded(position, hunting=note == Note.BAD_FRAME_IN_HUNT) or _UNWORDED
        # Text between frames starts the same way again and again.
        header = self._data[position : position + self._framing.header_size]
        reason = self._header_reasons.get(header)
        if reason is None and (reason := self._worded(position, hunting=False)):
            if len(self._header_reasons) == _MOST_REMEMBERED_HEADERS:
                self._header_reasons.clear()
            self._header_reasons[header] = reason
        return reason or _UNWORDED

    def _worded(self, position: int, hunting: bool) -> str | None:
        if self._reasons_worded >= _FREE_REASONS + (self._offset + position) // _BYTES_FOR_A_REASON:
            return None
        self._reasons_worded += 1
        return self._judged(position, hunting).reason

    def _judged(self, position: int, hunting: bool) -> Bad:
        try:
            Candidate(self._framing, self._data, position, self._is_last).judged(hunting)
        except Bad as bad:
            return bad
        raise AssertionError(f"the framers disagree at offset {self._offset + position}")
