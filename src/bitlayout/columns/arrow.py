"""Columns to Arrow and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from bitlayout.columns.column import Column, columns_of
from bitlayout.columns.decoding import python_ints
from bitlayout.columns.inputs import Input, objects
from bitlayout.columns.rows import Array
from bitlayout.compiler.conversions import Bytes, Text
from bitlayout.compiler.plan import Plan
from bitlayout.errors import DecodeError


def table_of(plan: Plan, arrays: Mapping[str, Array]) -> Any:
    columns = [columns_of(plan).by_name[name] for name in arrays]
    converted = [_array(column, arrays[column.name]) for column in columns]
    fields = [
        pa.field(column.name, array.type, metadata=_metadata(column.leaf.field.schema))
        for column, array in zip(columns, converted, strict=True)
    ]
    return pa.Table.from_arrays(converted, schema=pa.schema(fields, _metadata(plan.schema)))


def require_strings(table: Any, schema: Any) -> None:
    """Parts of one file or frame must agree, so a text column can't turn to binary midway."""
    for field, wanted in zip(table.schema, schema, strict=True):
        if field.type != wanted.type:
            cells = enumerate(table[field.name].to_pylist())
            row = next(row for row, value in cells if not _is_utf8(value))
            message = (
                "is not UTF-8, as an Arrow string must be; declare it as bytes or leave it out"
            )
            raise DecodeError(f"{field.name}: {message}", field.name, row)


def _is_utf8(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_utf8, value))
    return value is None or value.decode(errors="ignore").encode() == value


def _metadata(schema: object) -> dict[str, str] | None:
    notes = {key: getattr(schema, key, None) for key in ("unit", "description")}
    return {key: text for key, text in notes.items() if text} or None


def _array(column: Column, values: Array) -> Any:
    flat = np.asarray(values).reshape(-1, *column.tail)
    absent = None
    if column.conditions:
        absent = np.ma.getmaskarray(values).reshape(len(flat), *column.tail or (1,))[:, 0].copy()
    array = _elements(column, flat, absent)
    # The leading axes on which the innermost condition can vary; a list below them is null whole.
    varies = max((len(selector.dims) for selector, _ in column.conditions), default=0)
    for axis in reversed(range(len(column.dims))):
        if absent is not None:
            absent = absent[:: column.dims[axis]] if axis >= varies else None
        array = _lists(array, column.dims[axis], absent, bool(column.conditions))
    return array


def _lists(items: Any, length: int, absent: Array | None, nullable: bool) -> Any:
    if not nullable:
        return pa.FixedSizeListArray.from_arrays(items, length)
    # Parquet can't read back a fixed-size list that is null.
    sizes = np.full(len(items) // length, length)
    if absent is not None:
        items, sizes = items.filter(pa.array(np.repeat(~absent, length))), sizes * ~absent
    offsets = pa.array(np.append(0, np.cumsum(sizes)), pa.int32())
    return pa.ListArray.from_arrays(
        offsets, items, mask=None if absent is None else pa.array(absent)
    )


def _elements(column: Column, flat: Array, absent: Array | None) -> Any:
    conversion = column.conversion
    if column.leaf.field.schema.enum:
        return _dictionary(column, flat, absent)
    if isinstance(conversion, Text):
        texts = (flat if absent is None else np.where(absent, "", flat)).tolist()
        try:
            return pa.array(texts, pa.string(), mask=absent)
        except UnicodeEncodeError:
            data = [text.encode(errors="surrogateescape") for text in texts]
            return pa.array(data, pa.binary(), mask=absent)
    if isinstance(conversion, Bytes):
        valid = None if absent is None else pa.py_buffer(np.packbits(~absent, bitorder="little"))
        buffers = [valid, pa.py_buffer(flat.tobytes())]
        return pa.Array.from_buffers(pa.binary(conversion.size), len(flat), buffers)
    if column.tail:
        return _lists(pa.array(flat.ravel()), column.tail[0], absent, absent is not None)
    return pa.array(flat, mask=absent)


def _dictionary(column: Column, flat: Array, absent: Array | None) -> Any:
    """Every label in order of number; after them, the digits of any number that has no label."""
    label_of = column.conversion.label_of
    if column.tail:
        flat = np.array(python_ints(flat, True, column.negative), object)
    listed = np.array(sorted(label_of), flat.dtype)
    indices = np.minimum(np.searchsorted(listed, flat), len(listed) - 1).astype(np.int32)
    unlisted = (listed[indices] != flat) & (True if absent is None else ~absent)
    others, places = np.unique(flat[unlisted], return_inverse=True)
    indices[unlisted] = len(listed) + places
    labels = [*map(label_of.get, listed.tolist()), *map(str, others.tolist())]
    return pa.DictionaryArray.from_arrays(pa.array(indices, mask=absent), labels)


def input_of(array: Any) -> Input:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    kind = array.type
    missing = array.is_null().to_numpy(zero_copy_only=False) if array.null_count else None
    if pa.types.is_floating(kind):
        return Input(array.to_numpy(zero_copy_only=False), missing)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        filled = array.fill_null(False if pa.types.is_boolean(kind) else 0)
        return Input(filled.to_numpy(zero_copy_only=False), missing)
    if pa.types.is_dictionary(kind):
        labels = np.fromiter([*array.dictionary.to_pylist(), None], object)
        return Input(labels[array.indices.cast(pa.int64()).fill_null(-1).to_numpy()])
    if pa.types.is_fixed_size_list(kind) and missing is None:
        inner = input_of(array.flatten())
        shape = (len(array), kind.list_size, *inner.values.shape[1:])
        gaps = None if inner.missing is None else inner.missing.reshape(shape)
        return Input(inner.values.reshape(shape), gaps)
    return objects(array.to_pylist())
