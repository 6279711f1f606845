"""Where the sequential records of a bulk call are."""

from typing import Any, NamedTuple

import numpy as np

from bitlayout.columns.record_buffer import Array, integer_offsets
from bitlayout.columns.spacing import whole_number
from bitlayout.engines.buffers import byte_view
from bitlayout.errors import DecodeError
from bitlayout.extras import require
from bitlayout.wording import counted, shown


class BackToBack(NamedTuple):
    """From byte `start`: `count` records, or as many as there are. Each one's window ends with
    `data`."""

    data: memoryview
    start: int = 0
    count: int | None = None  # type: ignore[assignment]


class Windows(NamedTuple):
    """A record at the start of each window. `starts` and `stops` are contiguous int64s."""

    data: memoryview
    starts: Array
    stops: Array
    # Each record must be all of its window.
    are_whole: bool = False

    def between(self, first: int, last: int) -> "Windows":
        return self._replace(starts=self.starts[first:last], stops=self.stops[first:last])


Places = BackToBack | Windows


def locate(
    name: str, buffer: Any, offset: object, stride: object, count: object, offsets: Any
) -> list[Places]:
    """`name` is the layout's."""
    start = whole_number("offset", offset, 0)
    if (values := _binary_values(buffer)) is not None:
        if start or not (stride is None and count is None and offsets is None):
            raise DecodeError(
                "each value is one record, so offset, stride, count and offsets don't apply"
            )
        return values
    view = byte_view(buffer)
    if start > len(view):
        raise DecodeError(
            f"offset {shown(start)} is outside the {counted(len(view), 'byte')} of input"
        )
    if offsets is not None:
        if stride is not None or count is not None:
            raise DecodeError("offsets places every record, so it can't go with stride or count")
        return [_at_offsets(view, start, integer_offsets(offsets))]
    wanted = None if count is None else whole_number("count", count, 0)
    if stride is None:
        return [BackToBack(view, start, wanted)]
    step = min(whole_number("stride", stride, 1), len(view) + 1)
    starts = np.arange(start, len(view), step, dtype=np.int64)
    if wanted is not None and wanted > len(starts):
        raise too_few_records(name, wanted, len(starts))
    return [Windows(view, starts[:wanted], np.minimum(starts[:wanted] + step, len(view)))]


def too_few_records(name: str, wanted: int, found: int) -> DecodeError:
    return DecodeError(f"needs {counted(wanted, 'record')} of {name}, but found {found}")


def _at_offsets(view: memoryview, start: int, offsets: Array) -> Windows:
    last = len(view) - start
    if len(offsets) and (offsets.min() < 0 or int(offsets.max()) > last):
        row = int(((offsets < 0) | (offsets.astype(object) > last)).argmax())
        place = shown(int(offsets[row]) + start)
        raise DecodeError(f"offset {place} is outside the buffer of {len(view)}", row=row)
    return Windows(view, offsets.astype(np.int64) + start, np.full(len(offsets), len(view), "i8"))


def _binary_values(given: Any) -> list[Places] | None:
    """None for what is one buffer."""
    if isinstance(given, list | tuple) or getattr(given, "dtype", None) is np.dtype(object):
        return [_of_list(list(given))]
    if hasattr(given, "__arrow_c_array__") or hasattr(given, "__arrow_c_stream__"):
        return _of_arrow(given)
    return None


def _no_record(value: Any, row: int) -> DecodeError:
    return DecodeError(f"needs the bytes of a record, not {shown(value)}", row=row)


def _of_list(values: list[Any]) -> Windows:
    if set(map(type, values)) - {bytes}:
        for row, value in enumerate(values):
            try:
                values[row] = byte_view(value).tobytes()
            except DecodeError:
                raise _no_record(value, row) from None
    edges = np.zeros(len(values) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, values), np.int64, len(values)), out=edges[1:])
    return Windows(memoryview(b"".join(values)), edges[:-1], edges[1:], are_whole=True)


def _of_arrow(given: Any) -> list[Places]:
    pa = require("pyarrow", "arrow", "Arrow input")
    column = pa.chunked_array(given if hasattr(given, "__arrow_c_stream__") else [pa.array(given)])
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    binaries = pa.binary(), pa.large_binary(), pa.binary_view(), pa.null()
    if not (kind in binaries or pa.types.is_fixed_size_binary(kind)):
        raise DecodeError(f"needs a column of binary values, not one of {column.type}")
    column = column.cast(pa.large_binary())
    if column.null_count:
        raise _no_record(None, column.is_null().index(True).as_py())
    places: list[Places] = []
    for chunk in filter(len, column.chunks):
        _, offsets, data = chunk.buffers()
        edges = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
        places.append(Windows(byte_view(data or b""), edges[:-1], edges[1:], are_whole=True))
    return places
