"""One pass over a capture file, whose batches hold only its packets, sorted into kinds."""

from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.framer import FRAME_NUMBERS, Framer, State
from bitlayout.streams.pcap.containers import SWAPPED_SECTION, Classic, Order, other_than
from bitlayout.streams.pcap.layers import Layers, layers_of
from bitlayout.streams.pcap.records import Numbers, Records, classic_records
from bitlayout.streams.pcap.sections import Sections
from bitlayout.streams.scanning import Batch, LengthScanner

Framing = tuple[StreamBinding, Framer]

_FILE_HEADER_BYTES = 24
# This bounds the work that each change of byte order wastes.
_FRAMES_AFTER_A_SWAP = 1024


class Packets(NamedTuple):
    """What a batch carries as its `details`."""

    # Of each whole record or block.
    starts: Numbers
    sizes: Numbers
    records: Records
    layers: Layers

    def chosen(self, rows: Numbers | slice) -> "Packets":
        records = Records(*(numbers[rows] for numbers in self.records))
        layers = Layers(*(numbers[rows] for numbers in self.layers))
        return Packets(self.starts[rows], self.sizes[rows], records, layers)


def _dissected(batch: Batch, frames: NDArray[np.intc], records: Records) -> Batch:
    """`frames` has a row of the framer's numbers for each record."""
    layers = layers_of(batch.data, records)
    frames[:, 0] = layers.kinds
    _, starts, sizes = _columns(frames)
    details = Packets(starts, sizes, records, layers)
    return batch._replace(frames=frames.ravel().data, details=details)


def _rows(batch: Batch) -> NDArray[np.intc]:
    return np.array(batch.frames).reshape(-1, FRAME_NUMBERS)


def _columns(frames: NDArray[np.intc]) -> Numbers:
    """The kinds, the starts and the sizes."""
    return frames[:, :3].T.astype(np.int64, order="C")


class ClassicScanner(LengthScanner):
    def __init__(self, framing: Framing, skips: bool, file: Classic) -> None:
        super().__init__(*framing, skips, _FILE_HEADER_BYTES)
        self._file = file

    def _scans(self, most_frames: int, is_last: bool) -> Iterator[Batch]:
        for batch in super()._scans(most_frames, is_last):
            _, starts, sizes = _columns(frames := _rows(batch))
            yield _dissected(batch, frames, classic_records(self._file, batch.data, starts, sizes))


class PcapngScanner(LengthScanner):
    """`framings` gives the stream for the sections of one byte order."""

    def __init__(self, framings: Callable[[Order], Framing], skips: bool, order: Order) -> None:
        super().__init__(*framings(order), skips, 0)
        self._framings, self._sections = framings, Sections(order)
        self._has_swapped = self._has_rejects = False

    @property
    def doubt(self) -> str | None:
        return super().doubt if self._has_rejects else None

    def _scans(self, most_frames: int, is_last: bool) -> Iterator[Batch]:
        most = min(most_frames, _FRAMES_AFTER_A_SWAP) if self._has_swapped else most_frames
        scans = super()._scans(most, is_last)
        while batch := next(scans, None):
            frames = _rows(batch)
            if not len(swaps := np.flatnonzero(frames[:, 0] == SWAPPED_SECTION)):
                yield self._packets_of(batch, frames)
                continue
            # What follows was read in the wrong order, so it is scanned again.
            frames = frames[: swaps[0] + 1]
            batch = self._packets_of(batch, frames, len(frames) - 1)
            self._sections.order = other_than(self._sections.order)
            self.stream, self._framer = self._framings(self._sections.order)
            self._position, self._open = int(frames[-1, 1:3].sum()), None
            self._state, self._has_swapped = State(has_hunted=self._has_rejects), True
            scans = super()._scans(min(most_frames, _FRAMES_AFTER_A_SWAP), is_last)
            yield batch

    def _packets_of(self, batch: Batch, frames: NDArray[np.intc], last: float = inf) -> Batch:
        """Bad bytes after the frame `last` don't count."""
        rejects = [pair for pair in batch.rejects if pair[0] <= last]
        errors = [pair for pair in batch.errors if pair[0] <= last]
        gaps = [before for before, _ in (*rejects, *errors)]
        self._has_rejects |= bool(gaps)
        kinds, starts, sizes = _columns(frames)
        rows, records = self._sections.records(batch.data, kinds, starts, sizes, gaps)
        batch = batch._replace(
            rejects=[(int(rows.searchsorted(before)), one) for before, one in rejects],
            errors=[(int(rows.searchsorted(before)), one) for before, one in errors],
        )
        return _dissected(batch, frames.take(rows, axis=0), records)
