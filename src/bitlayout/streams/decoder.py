"""Frames one at a time: pulled from a source, or from chunks that are fed in as they arrive."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, final

from bitlayout.captures.sources import LARGEST_PIECE, pieces_of
from bitlayout.captures.tables import Errors, Reject, skips
from bitlayout.errors import DecodeError
from bitlayout.streams.frame import Frame
from bitlayout.streams.reader import Reader
from bitlayout.streams.scanning import Scanner

if TYPE_CHECKING:
    from bitlayout.engines.buffers import Buffer

OnReject = Callable[[Reject], object]
OnErrors = Errors | OnReject

# Little is read at a time, so that the first frame comes soon.
_READ_BYTES, _FRAMES_AT_ONCE = 1 << 16, 1 << 12


def _policy(errors: OnErrors) -> tuple[bool, OnReject | None]:
    return (True, errors) if callable(errors) else (skips(errors, ", or a function"), None)


def frames_in(reader: Reader, source: Any, errors: OnErrors) -> Iterator[Frame]:
    """A wrong `errors` is refused at once, and the source is opened for the first frame."""
    may_skip, on_reject = _policy(errors)

    def frames() -> Iterator[Frame]:
        with reader.scanning(source, may_skip, _READ_BYTES) as (scanner, read):
            for batch in scanner.read(read, _FRAMES_AT_ONCE):
                done = 0
                if on_reject:
                    for before, reject in batch.rejects:
                        yield from reader.frame_maker.frames(batch, done, before)
                        on_reject(reject)
                        done = before
                yield from reader.frame_maker.frames(batch, done)

    return frames()


@final
class Decoder:
    """Finds the frames of one input, which is fed to it. `Stream.decoder` makes one."""

    def __init__(self, reader: Reader, errors: OnErrors) -> None:
        self._reader = reader
        self._skips, self._on_reject = _policy(errors)
        # There is no scanner until the preamble is whole.
        self._scanner: Scanner | None = None
        self._start = b""
        # What is found, in order, and not yet handed over.
        self._found: deque[Frame | Reject | DecodeError] = deque()

    def feed(self, chunk: "Buffer") -> list[Frame]:
        """The frames that are now whole.

        Under "raise", those before bad bytes come first, and the next call raises. No frame is
        lost by that: later calls go on from after the bad bytes.
        """
        for piece in pieces_of([chunk], LARGEST_PIECE):
            self._scan(piece, is_last=False)
        return self._handed_over()

    def flush(self) -> list[Frame]:
        """Say that the input has ended or gone quiet, and get the frames that were waiting.

        What is left is bad. The next chunk is taken to start a frame.
        """
        if self._scanner or self._start:
            self._scan(b"", is_last=True)
        return self._handed_over()

    def _scan(self, piece: bytes, is_last: bool) -> None:
        if self._scanner:
            self._scanner.add(piece)
        elif len(self._start) + len(piece) < self._reader.preamble_size and not is_last:
            self._start += piece
            return
        else:
            start, self._start = self._start + piece, b""
            self._scanner = self._reader.scanner(start, self._skips)
        frames = self._reader.frame_maker.frames
        for batch in self._scanner.batches(_FRAMES_AT_ONCE, is_last):
            bads: list[tuple[int, Reject | DecodeError]] = [*batch.rejects, *batch.errors]
            done = 0
            for before, bad in sorted(bads, key=lambda one: one[0]):
                self._found.extend([*frames(batch, done, before), bad])
                done = before
            self._found.extend(frames(batch, done))

    def _handed_over(self) -> list[Frame]:
        frames: list[Frame] = []
        while self._found and not (frames and isinstance(self._found[0], DecodeError)):
            found = self._found.popleft()
            if isinstance(found, Frame):
                frames.append(found)
            elif isinstance(found, DecodeError):
                raise found
            elif self._on_reject:
                try:
                    self._on_reject(found)
                except BaseException:
                    self._found.extendleft(reversed(frames))
                    raise
        return frames

    def __repr__(self) -> str:
        return f"<Decoder of {self._reader.stream.plan.name}>"
