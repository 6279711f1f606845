"""Columns in Arrow arrays, read from their own buffers wherever those suit a program."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bitlayout.columns import texts
from bitlayout.columns.arrow_escapes import ESCAPED_MARK, unescaped_text
from bitlayout.columns.arrow_leaves import with_leaves_changed
from bitlayout.columns.column import Column
from bitlayout.columns.given.arrays import array_feed
from bitlayout.columns.given.cells import numbers_in_hex
from bitlayout.columns.given.feeds import Feed, GivenColumn, any_or_none
from bitlayout.columns.given.lists import ListColumn, element_feed
from bitlayout.columns.lowering.encoding import takes
from bitlayout.columns.machine import floats
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.fast_forms import BytesForm, TextForm
from bitlayout.errors import EncodeError

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_BINARIES = (pa.binary(), pa.large_binary(), pa.binary_view())
_DTYPES = {
    pa.from_numpy_dtype(code).id: np.dtype(code)
    for code in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
}
# Places among an array's buffers.
_VALIDITY, _VALUES, _CHARACTERS = 0, 1, 2
_ARROW_ERRORS = (pa.ArrowException, TypeError, ValueError, OverflowError)


class _Irregular(Exception):
    """The array's type or its lists' lengths don't suit the column, so each value needs a look."""


def named_columns(table: Any) -> list[tuple[str, "ArrowColumn"]]:
    """Of anything that offers Arrow's C interface."""
    if not isinstance(table, pa.Table | pa.RecordBatch):
        try:
            table = pa.table(table)
        except _ARROW_ERRORS as error:
            raise EncodeError(f"{type(table).__name__} gives no Arrow table: {error}") from None
    return [
        (field.name, ArrowColumn(field.name, array, ESCAPED_MARK in (field.metadata or {})))
        for field, array in zip(table.schema, table.columns, strict=True)
    ]


class ArrowColumn(GivenColumn):
    def __init__(self, name: str, array: Any, has_escapes: bool = False) -> None:
        if not isinstance(array, (pa.Array, pa.ChunkedArray)):
            is_stream = hasattr(array, "__arrow_c_stream__")
            with _reading(name):
                array = pa.chunked_array(array) if is_stream else pa.array(array)
        self._name, self.array = name, unescaped_text(array) if has_escapes else array

    def __len__(self) -> int:
        return len(self.array)

    def values_at(self, rows: Array) -> Sequence[Any]:
        with _reading(self._name):
            return [self._widened[row].as_py() for row in rows.tolist()]

    @cached_property
    def _widened(self) -> Any:
        return with_leaves_changed(self.array, _widened)

    def of_an_enum(self) -> "ArrowColumn":
        with _reading(self._name):
            return ArrowColumn(self._name, with_leaves_changed(self.array, _numbers_in_hex))

    def feed(self, column: Column) -> Feed:
        try:
            array = _in_one_piece(self.array)
            if column.dims:
                return _of_lists(column, array, column.dims)
            return _with_bitmaps(column, array)
        except _Irregular:
            return ListColumn(_listed(self._name, self.array)).feed(column)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Not every Arrow value has a Python one: a date may be past the year 9999."""
    try:
        yield
    except _ARROW_ERRORS as error:
        raise EncodeError(f"{name}: the Arrow column can't be read: {error}", name) from None


def _listed(name: str, array: Any) -> list[Any]:
    with _reading(name):
        values: list[Any] = with_leaves_changed(array, _widened).to_pylist()
    return values


def _widened(array: Any) -> Any:
    """Arrow's own way from a float32 to Python's float would change a signalling NaN."""
    if not (pa.types.is_float32(array.type) and len(array)):
        return array
    return pa.array(floats.widened(_numbers(array).view(np.uint32)), mask=_gaps(array))


def _numbers_in_hex(array: Any) -> Any:
    if not (pa.types.is_dictionary(array.type) and array.type.value_type in _STRINGS):
        return array
    choices = pa.array(numbers_in_hex(array.dictionary.to_pylist()), array.type.value_type)
    return pa.DictionaryArray.from_arrays(array.indices, choices, safe=False)


def _in_one_piece(array: Any) -> Any:
    if isinstance(array, pa.Array):
        return array
    try:
        return array.chunk(0) if array.num_chunks == 1 else pa.concat_arrays(array.chunks)
    except pa.ArrowException:  # As for dictionaries that hold nulls, or too much text.
        raise _Irregular from None


def _with_bitmaps(column: Column, array: Any) -> Feed:
    """With one element a record, a program reads Arrow's bitmaps as they are."""
    form = column.form
    assert form
    if array.offset % 8:
        return _of_elements(column, array, _gaps(array))
    if pa.types.is_boolean(array.type) and not isinstance(form, BytesForm | TextForm):
        if not takes(form, np.dtype(bool)):
            raise _Irregular
        feed = Feed(_bitmap(array, _VALUES), has_packed_items=True)
    else:
        feed = _of_elements(column, array, None)
    if not array.null_count:
        return feed
    if feed.gaps is None and feed.doubtful is None:
        return feed._replace(gaps=_bitmap(array, _VALIDITY), has_packed_gaps=True)
    # What lies under the nulls has been taken for values, and may be the cause.
    return _of_elements(column, array, _gaps(array))


def _of_lists(column: Column, array: Any, dims: tuple[int, ...]) -> Feed:
    if not dims:
        return _of_elements(column, array, _gaps(array))
    feed = _of_lists(column, _items_of_lists(array, dims[0]), dims[1:])
    gaps = _gaps(array)
    return feed if gaps is None else feed.spread_over(~gaps, math.prod(dims))


def _items_of_lists(array: Any, size: int) -> Any:
    """Of the lists that are not null, which must all have `size` items."""
    if not isinstance(array.type, _LISTS) or array.null_count == len(array):
        raise _Irregular
    if pa.types.is_fixed_size_list(array.type):
        lengths = {array.type.list_size}
    else:
        lengths = set(pc.min_max(pc.list_value_length(array)).as_py().values())
    if lengths != {size}:
        raise _Irregular
    if array.null_count and not pa.types.is_fixed_size_list(array.type):
        first, last = array.offsets[0].as_py(), array.offsets[-1].as_py()
        if last - first == size * (len(array) - array.null_count):  # The null lists are empty.
            return array.values[first:last]
    return array.drop_null().flatten() if array.null_count else array.flatten()


def _of_elements(column: Column, array: Any, gaps: Array | None) -> Feed:
    """The array's own nulls count only if `gaps` marks them."""
    kind, form = array.type, column.form
    if kind.id in _DTYPES:
        return array_feed(column, _numbers(array), gaps)
    if pa.types.is_boolean(kind):
        return array_feed(column, _bools(array, _VALUES), gaps)
    if pa.types.is_dictionary(kind) and len(array.dictionary):
        choices = element_feed(column, _listed(column.name, array.dictionary), are_choices=True)
        return choices.indexed(_numbers(array.indices), gaps)
    if isinstance(form, TextForm) and kind in (*_STRINGS, *_BINARIES):
        return _text(array, form, gaps)
    if isinstance(form, BytesForm) and (kind in _BINARIES or kind == pa.binary(form.size)):
        return _bytes(array, form, gaps)
    if kind in _STRINGS and column.conversion.labels:
        return _of_elements(column, _cast(array, pa.large_string()).dictionary_encode(), gaps)
    if column.tail and isinstance(kind, _LISTS):
        return _limbs_or_bytes(column, array)._replace(gaps=gaps)
    raise _Irregular


def _limbs_or_bytes(column: Column, array: Any) -> Feed:
    items = _items_of_lists(array, *column.tail)
    if items.null_count or items.type != pa.from_numpy_dtype(column.dtype):
        raise _Irregular
    feed, gaps = Feed(_numbers(items).reshape(-1, *column.tail)), _gaps(array)
    return feed if gaps is None else feed.spread_over(~gaps, 1)


def _cast(array: Any, kind: Any) -> Any:
    try:
        return array.cast(kind)
    except pa.ArrowException:  # A value has another size, or this is pyarrow 17 and a view.
        raise _Irregular from None


def _bytes(array: Any, form: BytesForm, gaps: Array | None) -> Feed:
    array = _cast(array, pa.binary(form.size))
    data = np.frombuffer(
        array.buffers()[_VALUES], np.uint8, len(array) * form.size, array.offset * form.size
    )
    return Feed(data.reshape(-1, form.size), gaps)


def _text(array: Any, form: TextForm, gaps: Array | None) -> Feed:
    # Seen as a string, binary is padded by bytes just the same, and never validated.
    strings = _cast(array, pa.large_binary()).fill_null(b"").view(pa.large_string())
    if pc.max(pc.binary_length(strings)).as_py() > form.size:
        raise _Irregular
    padded = pc.ascii_rpad(strings, form.size, " " if form.padding == "space_padded" else "\0")
    flat = np.frombuffer(padded.buffers()[_CHARACTERS], np.uint8, len(array) * form.size)
    matrix = flat.reshape(-1, form.size)
    return Feed(matrix, gaps, any_or_none(texts.has_inner_nul(matrix, form)))


def _numbers(array: Any) -> Array:
    """What lies under a null is anything."""
    dtype = _DTYPES[array.type.id]
    return np.frombuffer(array.buffers()[_VALUES], dtype, len(array), array.offset * dtype.itemsize)


def _bitmap(array: Any, buffer: int) -> Array:
    """From the byte that holds the first row."""
    start, stop = array.offset // 8, (array.offset + len(array) + 7) // 8
    return np.frombuffer(array.buffers()[buffer], np.uint8)[start:stop]


def _bools(array: Any, buffer: int) -> Array:
    bits = np.unpackbits(_bitmap(array, buffer), bitorder="little")
    return bits[array.offset % 8 :][: len(array)].view(bool)


def _gaps(array: Any) -> Array | None:
    if not array.null_count:
        return None
    if pa.types.is_null(array.type):
        raise _Irregular
    return ~_bools(array, _VALIDITY)
