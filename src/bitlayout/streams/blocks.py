"""Cuts a capture into blocks that can be split side by side, with the rows of a single pass.

A search from any byte finds good frames, but perhaps not the capture's own: a payload may hold
what passes for some. So each block is first surveyed alone, and its survey counts only if it has
met the frame with which the block before it ended. If it has not, the block is scanned again.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np

from bitlayout.captures.tables import Errors
from bitlayout.compiler.streams_evidence import Sieve
from bitlayout.compiler.streams_plan import size_of
from bitlayout.errors import DecodeError
from bitlayout.streams.framer import FRAME_NUMBERS
from bitlayout.streams.scanning import Batch, Scanner
from bitlayout.streams.stream import Stream, splitting

_FIRST_FRAMES_NOTED = 16
# Within a block; and past its end, where only the next frame is wanted.
_READ_BYTES, _READ_BYTES_PAST = 8 << 20, 1 << 16


def can_be_cut(stream: Stream) -> bool:
    """Whether frames can be found from any byte."""
    binding = stream._reader.stream
    if binding.framing:
        return binding.framing != "datagram"
    return binding.sync != Sieve() and all(one.checksum for one in binding.packets if one.name)


class Seam(NamedTuple):
    """Where a frame starts, or the input ends; and how many of the packet's rows lie before."""

    offset: int
    rows: int


class Block(NamedTuple):
    """The frames of a file that start from `start` up to `stop`. Only `packet`'s are counted."""

    stream: Stream
    packet: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    start: int
    stop: int
    file_size: int

    def survey(self) -> dict[int, Seam]:
        """For each of the first frames that are found, the block's end as counted from there."""
        with suppress(DecodeError):  # If it is a true fault, it will come again.
            firsts, end = self._counted(self.start)
            return {first.offset: Seam(end.offset, end.rows - first.rows) for first in firsts}
        return {}

    def end(self, start: Seam, survey: dict[int, Seam]) -> Seam:
        """Where the next block's frames start, given where this one's do."""
        if start.offset >= self.stop:
            return start
        end = survey.get(start.offset) or self._counted(start.offset)[1]
        return Seam(end.offset, start.rows + end.rows)

    def _counted(self, start: int) -> tuple[list[Seam], Seam]:
        kind, rows = self.stream._reader.stream.by_name[self.packet].kind, 0
        firsts = [] if start else [Seam(0, 0)]
        with self._scanning(start, "skip") as (_, batches):
            for batch in batches:
                offsets = _offsets(batch)
                own = int(offsets.searchsorted(self.stop))
                is_wanted = np.asarray(batch.frames)[::FRAME_NUMBERS][:own] == kind
                for index in range(min(own, _FIRST_FRAMES_NOTED - len(firsts))):
                    firsts.append(Seam(int(offsets[index]), rows + int(is_wanted[:index].sum())))
                rows += int(is_wanted.sum())
                if own < len(offsets):
                    return firsts, Seam(int(offsets[own]), rows)
                if not firsts and batch.offset >= self.stop:  # A survey has found nothing.
                    break
        return firsts, Seam(self.file_size, rows)

    @contextmanager
    def splitting(self, start: int, errors: Errors) -> Iterator[tuple[Scanner, Iterator[Batch]]]:
        """From where the block before ended. Bad bytes after its last frame are its own."""

        def own(batches: Iterator[Batch]) -> Iterator[Batch]:
            for batch in batches:
                count = int(_offsets(batch).searchsorted(self.stop))
                places = batch.places and batch.places[: 2 * count]
                yield batch._replace(frames=batch.frames[: FRAME_NUMBERS * count], places=places)
                if FRAME_NUMBERS * count < len(batch.frames):
                    return

        with self._scanning(start, errors) as (scanner, batches):
            yield scanner, own(batches)

    @contextmanager
    def _scanning(self, start: int, errors: Errors) -> Iterator[tuple[Scanner, Iterator[Batch]]]:
        with self.open() as file:
            preamble = file.read(size_of(self.stream.plan.preamble))
            start = max(start, len(preamble))
            file.seek(start)
            chunks = chain([preamble], iter(lambda: file.read(self._next_read(file.tell())), b""))
            with splitting(self.stream, chunks, errors, gathers=False) as (scanner, batches):
                scanner.pass_over(start - len(preamble))
                yield scanner, batches

    def _next_read(self, position: int) -> int:
        return min(_READ_BYTES, max(self.stop - position, 0) + _READ_BYTES_PAST)


def _offsets(batch: Batch) -> Any:
    starts = batch.frames[1::FRAME_NUMBERS] if batch.places is None else batch.places[::2]
    return batch.offset + np.asarray(starts, np.int64)
