"""A caller's lists, arrays and data frame columns, as frames."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bitlayout.can.frames import EXTENDED, Frames, binary_array, frame_table
from bitlayout.captures.tables import Reject
from bitlayout.errors import LayoutError
from bitlayout.importers.dbc.ids import EXTENDED_ID_MASK, STANDARD_ID_MASK

_TICKS_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_REFUSALS = (pa.ArrowException, TypeError, ValueError, OverflowError)


def frames_of(ids: Any, payloads: Any, times: Any, extended: Any) -> Frames:
    ids = _converted("ids", "whole numbers", _ids, ids)
    count = len(ids)
    payloads = _converted("payloads", "bytes, or a 2-D array of them", _payloads, payloads, count)
    times = _converted(
        "times", "seconds", _times, pa.nulls(count) if times is None else times, count
    )
    if extended is None:
        extended = pc.greater(ids, STANDARD_ID_MASK)
    elif isinstance(extended, (bool, np.bool_)):
        extended = np.full(count, extended)
    extended = _converted("extended", "bools", _flags, extended, count)

    numbers, sizes = (
        np.asarray(ids.fill_null(0)),
        np.asarray(pc.binary_length(payloads).fill_null(0)),
    )
    is_null = (
        np.asarray(ids.is_null()) | np.asarray(payloads.is_null()) | np.asarray(extended.is_null())
    )
    is_bad = is_null | (numbers < 0) | (numbers > EXTENDED_ID_MASK)
    rejects = [
        Reject(row, int(sizes[row]), "its id, payload or flag is null")
        if is_null[row]
        else Reject(row, int(sizes[row]), f"the id {numbers[row]:#x} is not one of 29 bits")
        for row in np.flatnonzero(is_bad).tolist()
    ]
    flagged = np.where(np.asarray(extended.fill_null(False)), numbers | EXTENDED, numbers)
    channels = pa.nulls(count, pa.string())
    table = frame_table(np.arange(count), times, flagged.astype(np.uint32), channels, payloads)
    return Frames(table.filter(~is_bad) if rejects else table, rejects)


def _converted(name: str, kind: str, convert: Any, column: Any, count: int | None = None) -> Any:
    try:
        array = convert(column)
    except _REFUSALS as error:
        raise LayoutError(f"{name} must be a column of {kind}: {error}") from None
    if count is not None and len(array) != count:
        raise LayoutError(f"{name} has {len(array)} rows, but ids has {count}")
    return array


def _arrow(column: Any) -> Any:
    if isinstance(column, (str, bytes, bytearray)):
        raise TypeError("this is one value")
    if isinstance(column, np.ndarray):
        if column.dtype.kind == "S":
            # NumPy and Arrow both take such a value to end at a zero byte.
            return _rows(np.ascontiguousarray(column).view(np.uint8).reshape(-1, column.itemsize))
        column = column.astype(column.dtype.newbyteorder("="), copy=False)
    if not isinstance(column, (pa.Array, pa.ChunkedArray)):
        is_stream = hasattr(column, "__arrow_c_stream__") and not hasattr(column, "iloc")
        column = pa.chunked_array(column) if is_stream else pa.array(column, from_pandas=True)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _cast(array: Any, wanted: Any, *kinds: Any) -> Any:
    """Arrow would also cast text, and `"100"` may well be meant as hex."""
    if len(array) and not any(is_kind(array.type) for is_kind in (pa.types.is_null, *kinds)):
        raise TypeError(f"it holds {array.type}")
    return array.cast(wanted) if len(array) else pa.array([], wanted)


def _ids(column: Any) -> Any:
    return _cast(_arrow(column), pa.int64(), pa.types.is_integer, pa.types.is_floating)


def _flags(column: Any) -> Any:
    return _cast(_arrow(column), pa.bool_(), pa.types.is_boolean, pa.types.is_integer)


def _times(column: Any) -> Any:
    array = _arrow(column)
    if pa.types.is_timestamp(array.type) or pa.types.is_duration(array.type):
        ticks = array.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, float(_TICKS_IN_A_SECOND[array.type.unit]))
    return _cast(array, pa.float64(), pa.types.is_integer, pa.types.is_floating)


def _payloads(column: Any) -> Any:
    if getattr(column, "ndim", 1) == 2:
        return _rows(column if np.ma.isMaskedArray(column) else np.asarray(column))
    array, kinds = _arrow(column), pa.types
    if kinds.is_nested(array.type):
        lists = array.cast(pa.large_list(pa.uint8()))
        sizes = np.asarray(pc.list_value_length(lists).fill_null(0))
        joined = binary_array(_byte_values(lists.flatten()), np.append(0, np.cumsum(sizes)))
        return pc.if_else(lists.is_null(), None, joined) if lists.null_count else joined
    binaries = (kinds.is_binary, kinds.is_large_binary, kinds.is_fixed_size_binary)
    return _cast(array, pa.large_binary(), *binaries, kinds.is_binary_view)


def _rows(matrix: Any) -> Any:
    count, size = matrix.shape
    values = _cast(_arrow(matrix.ravel()), pa.uint8(), pa.types.is_integer)
    return binary_array(_byte_values(values), np.arange(count + 1) * size)


def _byte_values(values: Any) -> Any:
    if values.null_count:
        raise ValueError("a byte is null")
    return np.asarray(values)
