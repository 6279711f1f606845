"""Puts aside the frames of packets that are rare, and hands them back packet by packet.

A table costs as much to start as thousands of rows do to fill. With hundreds of packets in every
window, that would be most of the work.
"""

from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitlayout.captures.byte_runs import place
from bitlayout.streams.framer import FRAME_NUMBERS
from bitlayout.streams.scanning import Batch

# So few packets in a window are not worth it, and nor is one that has this share of the frames.
_FEW_PACKETS = 16
_MOST_BYTES_AT_ONCE = 8 << 20
_KIND, _START, _SIZE = range(3)
# The framer's numbers, and then where the frame was in the input and its size there.
_ROW = np.dtype([("numbers", np.int32, FRAME_NUMBERS), ("place", np.int64, 2)])


class _Window(NamedTuple):
    """One batch's frames in the file, in the order of their kinds: the rows, then the bytes."""

    kinds: NDArray[Any]
    # Where each kind's part of them starts in the file, and where the last one ends.
    rows: NDArray[Any]
    data: NDArray[Any]


class Regrouper:
    """Each packet's frames keep their order. The last kind, the others, is never put aside."""

    def __init__(self, kind_count: int, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._is_aside = np.zeros(kind_count, bool)
        self._bytes_aside = np.zeros(kind_count, np.int64)
        self._windows: list[_Window] = []

    def without_rare(self, batch: Batch) -> Batch:
        if len(self._is_aside) <= _FEW_PACKETS:
            return batch
        numbers = np.asarray(batch.frames).reshape(-1, FRAME_NUMBERS)
        counts = np.bincount(numbers[:, _KIND], minlength=len(self._is_aside))
        if np.count_nonzero(counts) > _FEW_PACKETS:
            self._is_aside[:-1] |= ((counts > 0) & (counts * _FEW_PACKETS < len(numbers)))[:-1]
        if not counts[self._is_aside].any():
            return batch
        rows = np.empty(len(numbers), _ROW)
        rows["numbers"] = numbers
        in_place = batch.places is None
        places = numbers[:, _START : _SIZE + 1] if in_place else np.asarray(batch.places)
        rows["place"] = places.reshape(-1, 2)
        rows["place"][:, 0] += batch.offset
        goes = self._is_aside[numbers[:, _KIND]]
        self._put_aside(batch.data, _by_kind(rows.compress(goes)))
        return _batch(batch.data, rows.compress(~goes))._replace(rejects=batch.rejects)

    def _put_aside(self, data: bytes, rows: NDArray[Any]) -> None:
        kinds, starts, sizes = rows["numbers"][:, : _SIZE + 1].T.astype(np.int64, order="C")
        bounds = np.append(0, np.cumsum(sizes))
        frames = np.empty(bounds[-1], np.uint8)
        place(frames, data, starts, starts + sizes, bounds[:-1])
        firsts = np.flatnonzero(np.diff(kinds, prepend=-1, append=-1))
        at = self._scratch.tell()
        window = _Window(
            kinds[firsts[:-1]], at + firsts * _ROW.itemsize, at + rows.nbytes + bounds[firsts]
        )
        self._scratch.writelines([rows.view(np.uint8).data, frames.data])
        self._scratch.flush()
        self._windows.append(window)
        self._bytes_aside[window.kinds] += np.diff(window.rows) + np.diff(window.data)

    def rare(self) -> Iterator[Batch]:
        """All that was put aside. A packet's frames end before the next one's start."""
        first = held = 0
        for kind, size in enumerate(self._bytes_aside.tolist()):
            if held and held + size > _MOST_BYTES_AT_ONCE:
                yield from self._of_kinds(first, kind)
                first, held = kind, 0
            held += size
        if held:
            yield from self._of_kinds(first, len(self._bytes_aside))

    def _of_kinds(self, first: int, stop: int) -> Iterator[Batch]:
        """Only a kind that is alone can be too large for one batch."""
        rows, data = bytearray(), bytearray()
        for window in self._windows:
            ends = window.kinds.searchsorted([first, stop])
            own_rows, own_data = self._read(*window.rows[ends]), self._read(*window.data[ends])
            size = sum(map(len, (rows, data, own_rows, own_data)))
            if rows and size > _MOST_BYTES_AT_ONCE:
                yield _end_to_end(rows, data)
                rows, data = bytearray(), bytearray()
            rows += own_rows
            data += own_data
        yield _end_to_end(rows, data)

    def _read(self, start: int, stop: int) -> bytes:
        self._scratch.seek(start)
        return self._scratch.read(stop - start)


def _by_kind(rows: NDArray[Any]) -> NDArray[Any]:
    # NumPy sorts 16-bit numbers in linear time.
    order = np.argsort(rows["numbers"][:, _KIND].astype(np.uint16), kind="stable")
    return np.asarray(rows.take(order))


def _end_to_end(row_bytes: bytearray, data: bytearray) -> Batch:
    rows = np.frombuffer(row_bytes, _ROW)
    sizes = rows["numbers"][:, _SIZE]
    rows["numbers"][:, _START] = np.cumsum(sizes) - sizes
    return _batch(bytes(data), _by_kind(rows))


def _batch(data: bytes, rows: NDArray[Any]) -> Batch:
    return Batch(data, rows["numbers"].flatten().data, 0, rows["place"].flatten().data, [], [])
