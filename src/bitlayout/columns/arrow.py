"""The parts of columns as an Arrow table."""

import json
import math
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from bitlayout.columns import texts
from bitlayout.columns.arrow_dictionary import Dictionary
from bitlayout.columns.column import Column
from bitlayout.columns.record_buffer import Array, RecordBuffer
from bitlayout.columns.unpack import Parts, Unpacker
from bitlayout.compiler.fast_forms import TextForm
from bitlayout.compiler.plan import Plan
from bitlayout.errors import DecodeError

# In a field's metadata. It tells text that has become binary from bytes.
TEXT_MARK = b"bitlayout.text"
_MOST_STRING_BYTES = 2**31 - 1


class Tabler:
    """Makes tables of one choice of columns."""

    def __init__(self, plan: Plan, unpacker: Unpacker, labels: bool) -> None:
        self._unpacker, self._metadata = unpacker, notes_of(plan.schema) or None
        self._builders = [ArrayBuilder(column, labels) for column in unpacker.columns]

    def table(self, rows: RecordBuffer, threads: int | None) -> Any:
        parts = self._unpacker.parts(rows, threads)
        arrays = [builder.array(parts, rows.length) for builder in self._builders]
        pairs = zip(self._builders, arrays, strict=True)
        schema = pa.schema([builder.field(array.type) for builder, array in pairs], self._metadata)
        return pa.Table.from_arrays(arrays, schema=schema)


def notes_of(schema: object) -> dict[str, str]:
    notes = {key: getattr(schema, key, None) for key in ("unit", "description")}
    return {key: text for key, text in notes.items() if text}


class ArrayBuilder:
    def __init__(self, column: Column, labels: bool) -> None:
        self._column, self._metadata = column, notes_of(column.leaf.field.schema)
        listed: Mapping[str, int] = column.conversion.labels
        self._dictionary = Dictionary(column) if labels and listed else None
        if listed and not labels:
            self._metadata["labels"] = json.dumps(dict(listed))
        if column.conversion.value_type is str:
            self._metadata[TEXT_MARK.decode()] = "true"
        self._fields: dict[Any, Any] = {}

    def field(self, kind: Any) -> Any:
        if kind not in self._fields:
            self._fields[kind] = pa.field(self._column.name, kind, metadata=self._metadata or None)
        return self._fields[kind]

    def array(self, parts: Parts, length: int) -> Any:
        column, name = self._column, self._column.name
        valid, mask = parts.get((name, "valid")), parts.get((name, "mask"))
        if (name, "flags") in parts:
            return _from_buffers(pa.bool_(), length, valid, parts[name, "flags"])
        values, places = parts.get(name), parts.get((name, "places"))
        absent = parts.get((name, "absent"))
        if absent is not None:  # Parquet can't hold a null list that has items.
            values, places, mask = (
                None if part is None else _present(part, absent) for part in (values, places, mask)
            )
        if mask is not None:
            valid = _bitmap(~mask)
        array = self._flat(values, places, parts.get((name, "unlisted")), valid)
        for axis in reversed(range(len(column.dims))):
            if not column.conditions:
                array = pa.FixedSizeListArray.from_arrays(array, column.dims[axis])
            else:
                is_arm = axis == len(column.arm_dims)
                array = lists_of_size(array, column.dims[axis], absent if is_arm else None)
        return array

    def items(self, parts: Parts, length: int, present: Array | None) -> Any:
        """Every element, in no lists. Those of the rows that are not `present` are null."""
        name, count = self._column.name, length * self._column.depth
        valid, places = parts.get((name, "valid")), parts.get((name, "places"))
        marks = [parts.get((name, "mask")), parts.get((name, "absent"))]
        for mark in [*marks, None if present is None else ~present]:
            if mark is not None:
                each = count // max(mark.size, 1)
                own = _bitmap(~(mark if each == 1 else mark.repeat(each)))
                valid = own if valid is None else valid & own
        if (name, "flags") in parts:
            return _from_buffers(pa.bool_(), length, valid, parts[name, "flags"])
        if places is not None and present is not None:
            places[~present] = 0  # Or else a zero with no label would be in the dictionary.
        return self._flat(parts.get(name), places, parts.get((name, "unlisted")), valid)

    def _flat(
        self,
        values: Array | None,
        places: Array | None,
        unlisted: Array | None,
        valid: Array | None,
    ) -> Any:
        if not self._dictionary:
            assert values is not None
            return self._elements(values, valid)
        places, labels = self._dictionary.encoded(places, unlisted, values, partial(_nulls, valid))
        indices = _from_buffers(pa.from_numpy_dtype(places.dtype), places.size, valid, places)
        return pa.DictionaryArray.from_arrays(indices, labels, safe=False)

    def _elements(self, values: Array, valid: Array | None) -> Any:
        column = self._column
        if column.conversion.value_type is str:
            return _strings(values, valid, column)
        flat = values.reshape(-1, *column.tail)
        if column.conversion.value_type is bytes:
            return _from_buffers(pa.binary(column.item_bytes), len(flat), valid, flat)
        if column.tail and valid is None and not column.is_nullable:
            return pa.FixedSizeListArray.from_arrays(pa.array(flat.reshape(-1)), *column.tail)
        if column.tail:
            null = _nulls(valid, len(flat))
            return lists_of_size(pa.array(_present(flat, null).reshape(-1)), column.tail[0], null)
        data = _bitmap(flat) if flat.dtype == bool else flat
        return _from_buffers(self._number_type, len(flat), valid, data)

    @cached_property
    def _number_type(self) -> Any:
        return pa.from_numpy_dtype(self._column.dtype)


def _from_buffers(kind: Any, length: int, valid: Array | None, *buffers: Array) -> Any:
    validity = None if valid is None else pa.py_buffer(valid)
    return pa.Array.from_buffers(kind, length, [validity, *map(pa.py_buffer, buffers)])


def _bitmap(flags: Array) -> Array:
    return np.packbits(flags, axis=None, bitorder="little")


def _nulls(valid: Array | None, length: int) -> Array:
    if valid is None:
        return np.zeros(length, bool)
    return np.unpackbits(~valid, count=length, bitorder="little").view(bool)


def _present(values: Array, absent: Array) -> Array:
    """`values` without the parts that `absent`, which has its leading axes, marks."""
    lists = values.reshape(absent.size, *values.shape[absent.ndim :])
    return lists.compress(~absent.reshape(-1), axis=0) if absent.any() else lists


def lists_of_size(items: Any, size: int, absent: Array | None) -> Any:
    """Not fixed-size lists, since Parquet can't read one back that is null."""
    if absent is None:
        valid, offsets = None, np.arange(0, len(items) + 1, size, dtype=np.int32)
    else:
        valid, offsets = pa.py_buffer(_bitmap(~absent)), np.zeros(absent.size + 1, np.int32)
        np.cumsum(~absent, dtype=np.int32, out=offsets[1:])
        offsets *= size
    if len(items) > np.iinfo(np.int32).max:
        raise DecodeError("too many elements for one Arrow list column; unpack fewer records")
    buffers = [valid, pa.py_buffer(offsets)]
    return pa.Array.from_buffers(pa.list_(items.type), len(offsets) - 1, buffers, children=[items])


def _strings(values: Array, valid: Array | None, column: Column) -> Any:
    import pyarrow.compute as pc

    if isinstance(column.form, TextForm) and values.dtype == np.uint8:
        matrix, padding = values.reshape(-1, column.form.size), "\0"
        if column.form.padding == "space_padded":
            padding += " "
        else:
            matrix = texts.nul_padded(matrix, column.form)
    else:
        encoded = np.char.encode(values.reshape(-1, 1), "utf-8", "surrogateescape")
        matrix, padding = encoded.astype(bytes).view(np.uint8), "\0"
    if math.prod(matrix.shape) > _MOST_STRING_BYTES:
        raise DecodeError(
            f"{column.name}: too much text for one Arrow column; unpack fewer records"
        )
    offsets = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    padded = _from_buffers(pa.string(), len(matrix), valid, offsets, matrix)
    return text_or_binary(pc.ascii_rtrim(padded, padding))


def text_or_binary(strings: Any) -> Any:
    """Binary, if any is not UTF-8."""
    try:
        strings.validate(full=True)
    except pa.ArrowInvalid:
        return strings.view(pa.binary())
    return strings
