"""Where the records of a bulk call are in its buffer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitlayout.columns.spacing import record_count, spacing
from bitlayout.compiler.plan import Plan
from bitlayout.engines.buffers import byte_view
from bitlayout.errors import DecodeError
from bitlayout.wording import counted, shown

Array = NDArray[Any]


class RecordBuffer(NamedTuple):
    """`length` records of `size` bytes: at `offsets`, or else `stride` apart from byte 0."""

    data: memoryview
    size: int
    length: int
    stride: int
    offsets: Array | None = None

    def record(self, row: int) -> bytes:
        start = row * self.stride if self.offsets is None else int(self.offsets[row])
        return self.data[start : start + self.size].tobytes()

    def matrix(self, start: int, stop: int) -> Array:
        """A row of bytes for each record. Without `offsets` it is a view."""
        data = np.frombuffer(self.data, np.uint8)
        windows = np.lib.stride_tricks.sliding_window_view(data, self.size, writeable=True)
        if self.offsets is None:
            return windows[:: self.stride][start:stop]
        return windows[self.offsets[start:stop]]


def locate(
    plan: Plan,
    buffer: object,
    offset: object = 0,
    stride: object = None,
    count: object = None,
    offsets: Any = None,
) -> RecordBuffer:
    view, size = byte_view(buffer), plan.shape.size
    start, step, wanted = spacing(plan, offset, stride, count)
    if offsets is None:
        length = record_count(plan, len(view), start, step, wanted)
        return RecordBuffer(view[start:], size, length, step if length > 1 else size)
    if stride is not None or count is not None:
        raise DecodeError("offsets places every record, so it can't go with stride or count")
    record_count(plan, len(view), start, size, 0)
    places = integer_offsets(offsets)
    last = len(view) - start - size
    if len(places) and (places.min() < 0 or int(places.max()) > last):
        row = int(((places < 0) | (places.astype(object) > last)).argmax())
        raise DecodeError(
            f"{plan.name} takes {counted(size, 'byte')} at offset "
            f"{shown(int(places[row]) + start)}, which is outside the buffer of {len(view)}",
            row=row,
        )
    return RecordBuffer(
        view[start:], size, len(places), size, np.ascontiguousarray(places, np.int64)
    )


def integer_offsets(offsets: Any) -> Array:
    if np.ma.is_masked(offsets):
        raise DecodeError("offsets has masked values; leave them out with offsets.compressed()")
    is_typed = isinstance(offsets, np.ndarray | memoryview) or hasattr(offsets, "__array__")
    try:
        # Objects keep a list's integers exact, however large.
        places = np.asarray(offsets) if is_typed else np.asarray(offsets, dtype=object)
    except (TypeError, ValueError):
        places = np.array(None)
    kinds = set() if places.dtype.kind in "iu" else set(map(type, places.flat))
    are_integers = all(
        issubclass(kind, int | np.integer) and not issubclass(kind, bool | np.timedelta64)
        for kind in kinds
    )
    if places.ndim != 1 or not are_integers:
        raise DecodeError("offsets must be a flat sequence of integers")
    return places
