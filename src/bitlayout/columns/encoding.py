"""From a given column to what a kernel writes. What is not plainly right is left as suspect."""

import math
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from bitlayout.columns import floats
from bitlayout.columns.column import Column, any_in_row, spread
from bitlayout.columns.decoding import array_of, python_ints
from bitlayout.columns.inputs import Input
from bitlayout.columns.lanes import SCALED_BITS, Writing
from bitlayout.columns.rows import Array
from bitlayout.compiler.conversions import Boolean, Bytes, Float, Integer, Refusal, Scaled, Text
from bitlayout.compiler.patterns import ones
from bitlayout.errors import EncodeError
from bitlayout.schema.literals import parse_integer, reads_as_number

_U64 = np.uint64
_EXACT_IN_A_DOUBLE = 2**53


class Encoded(NamedTuple):
    writing: Writing
    # Which elements are not given, and which rows the one-record engine must look at.
    missing: Array | None
    suspects: Array | None


def cell(column: Column, value: Any, depth: int = 0) -> Any:
    """One record's share of a column, as the one-record engine takes it."""
    if value is np.ma.masked:
        return None
    is_list = isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim)
    if depth < len(column.dims):
        return [cell(column, item, depth + 1) for item in value] if is_list else value
    if is_list and column.tail == (len(value),):
        parts = value.tolist() if isinstance(value, np.ndarray) else list(value)
        if all(part is None for part in parts):
            return None
        if all(type(part) is int and 0 <= part < 256**column.dtype.itemsize for part in parts):
            array = np.array(parts, column.dtype)
            return (
                array.tobytes() if column.is_blob else python_ints(array, True, column.negative)[0]
            )
    # Arrow holds an unlisted enum number as its digits, and text that is not UTF-8 as bytes.
    if isinstance(value, str) and column.leaf.field.schema.enum and reads_as_number(value):
        return _unlisted(value)
    if isinstance(value, bytes) and isinstance(column.conversion, Text):
        return value.decode(errors="surrogateescape")
    return value.item() if isinstance(value, np.generic) and value.dtype.kind in "biufU" else value


def _unlisted(digits: str) -> int | str:
    try:
        return parse_integer(digits)
    except ValueError:
        return digits


def row_of(given: Input, row: int) -> Any:
    if given.missing is None:
        return given.values[row]
    return np.ma.MaskedArray(given.values[row : row + 1], given.missing[row : row + 1])[0]


def encoded(column: Column, given: Input) -> Encoded:
    values, missing = given
    shape = (len(values), *column.dims)
    if values.dtype.kind == "S" and isinstance(column.conversion, Bytes) and missing is None:
        values = np.ascontiguousarray(values)[..., None].view(np.uint8)  # Keeps trailing NULs.
    has_tail = bool(column.tail) and values.shape[1:] == column.shape
    if values.dtype != object and not has_tail and values.shape != shape:
        wanted = (len(values), *column.shape)
        message = f"{column.name}: needs an array of shape {wanted}, not {values.shape}"
        raise EncodeError(message, column.name)
    if not values.dtype.isnative or not values.flags.aligned:
        values = values.astype(values.dtype.newbyteorder("="))
    values = np.ascontiguousarray(values)
    partly: Any = None
    if has_tail and missing is not None:
        partly, missing = missing.any(axis=-1), np.asarray(missing.all(axis=-1))
    result = _with_tail(column, values) if has_tail else _plain(column, values)
    if result is None:
        return _by_distinct_value(column, Input(values, given.missing))
    writing, unfit = result
    if partly is not None:
        unfit = partly if unfit is None else unfit | partly
    if missing is not None:
        writing = writing._replace(skip=np.ascontiguousarray(spread(missing, writing.values.shape)))
        unfit = None if unfit is None else unfit & ~missing
    return Encoded(writing, missing, None if unfit is None else any_in_row(unfit))


def _raws(column: Column, raw: Array) -> Writing:
    return Writing(column.lanes, raw, False)


def _with_tail(column: Column, values: Array) -> tuple[Writing, Array | None] | None:
    conversion = column.conversion
    if values.dtype != column.dtype:
        return None
    if column.is_blob:
        return _raws(column, values), None
    if not isinstance(conversion, Integer) or (conversion.scale, conversion.offset) != (1, 0):
        return None
    top_bits = (column.width - 1) % 64 + 1
    sign = _U64(conversion.type.signed << (top_bits - 1))
    return _raws(column, values), values[..., -1] + sign > _U64(ones(top_bits))


def _plain(column: Column, values: Array) -> tuple[Writing, Array | None] | None:
    conversion, kind = column.conversion, values.dtype.kind
    if kind == "b":
        values, kind = (values.view(np.uint8) != 0).view(np.uint8), "u"
    if column.raw_tail or kind not in "iuf" or values.itemsize > 8:
        return None
    if kind in "iu" and isinstance(conversion, (Integer, Boolean)):
        return _integers(column, values)
    if isinstance(conversion, Float) and not conversion.is_scaled:
        if kind == "f" and 8 * values.itemsize == column.width >= 32:
            return _raws(column, values.view(column.raw_dtype)), None
        doubles, inexact = _doubles(values)
        raw, undecided = floats.encoded(conversion, doubles)
        return _raws(column, raw), undecided if inexact is None else undecided | inexact
    if isinstance(conversion, Scaled) and column.width <= SCALED_BITS:
        doubles, inexact = _doubles(values)
        if conversion.overflow == "saturate":
            doubles = np.clip(doubles, *conversion.range)
        bounds = conversion.type.min % 2**64, ones(column.width), 0
        factors = conversion.scale, conversion.offset
        return Writing(column.lanes, doubles, True, None, *bounds, factors), inexact
    return None


def _doubles(values: Array) -> tuple[Array, Array | None]:
    """The values as float64, and where that may have rounded an integer."""
    doubles = floats.widened(values)
    return doubles, None if values.dtype.kind == "f" else np.abs(doubles) >= _EXACT_IN_A_DOUBLE


def _integers(column: Column, values: Array) -> tuple[Writing, Array | None] | None:
    conversion, limits = column.conversion, np.iinfo(values.dtype)
    is_flag = isinstance(conversion, Boolean)
    least, most = (0, 1) if is_flag else conversion.range
    scale, offset = (1, 0) if is_flag else (conversion.scale, conversion.offset)
    low, high = max(least, limits.min), min(most, limits.max)
    if low > high or (scale != 1 and most - least >= 2**64):
        return None
    if scale == 1:
        bounds = low % 2**64, high - low, offset % 2**64
        return Writing(column.lanes, values, limits.min < 0, None, *bounds), None
    steps, off_grid = np.divmod(values.astype(_U64) - _U64(least % 2**64), _U64(abs(scale)))
    outside = (values < values.dtype.type(low)) | (values > values.dtype.type(high))
    return _raws(column, steps ^ _U64(conversion.flip)), outside | (off_grid != 0)


def _by_distinct_value(column: Column, given: Input) -> Encoded:
    """Labels and powers of two repeat endlessly, so each is encoded once."""
    items = (
        given.values.tolist()
        if given.values.ndim == 1 and given.values.dtype.kind in "iuUO"
        else None
    )
    # As keys, 1.0 and True would pass for 1.
    if (
        items is None
        or given.missing is not None
        or not set(map(type, items)) <= {int, str, NoneType}
    ):
        return _one_by_one(column, given)
    places = {item: place for place, item in enumerate(dict.fromkeys(items))}
    rows = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    writing, missing, suspects = _one_by_one(
        column, Input(np.fromiter(places, object, len(places)))
    )
    values, skip, missing, suspects = (
        np.take(part, rows, axis=0)
        for part in map(np.asarray, (writing.values, writing.skip, missing, suspects))
    )
    return Encoded(writing._replace(values=values, skip=skip), missing, suspects)


def _one_by_one(column: Column, given: Input) -> Encoded:
    length, conversion = len(given.values), column.conversion
    raws: list[int | None] = []
    suspects = np.zeros(length, bool)

    def raw_of(value: Any) -> int:
        raw: int = conversion.encode(value)
        if column.is_blob:
            return int.from_bytes(conversion.order.to_bytes(raw, conversion.size), "little")
        return raw

    for row in range(length):
        try:
            items = _flattened(cell(column, row_of(given, row)), column.dims)
            raws += [None if item is None else raw_of(item) for item in items]
        except Refusal:
            raws += [None] * math.prod(column.dims)
            suspects[row] = True
    missing = np.array([raw is None for raw in raws], bool).reshape(length, *column.dims)
    array = array_of([raw or 0 for raw in raws], column.raw_dtype, column.raw_tail)
    array = array.reshape(*missing.shape, *column.raw_tail)
    skip = np.ascontiguousarray(spread(missing, array.shape))
    return Encoded(_raws(column, array)._replace(skip=skip), missing, suspects)


def _flattened(value: Any, dims: tuple[int, ...]) -> list[Any]:
    if not dims:
        return [value]
    if value is not None and (not isinstance(value, list) or len(value) != dims[0]):
        raise Refusal
    return [leaf for item in value or [None] * dims[0] for leaf in _flattened(item, dims[1:])]
