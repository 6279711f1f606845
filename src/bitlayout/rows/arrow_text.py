"""Arrow tables as CSV and JSON Lines, with values spelt as for single records."""

import json
from collections.abc import Callable, Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from bitlayout.adapters.plain_data import to_plain
from bitlayout.rows.arrow_strings import is_text, text_of
from bitlayout.rows.json_lines import json_lines
from bitlayout.rows.spreadsheet import csv_cell, csv_header, csv_lines

# Python's objects take many times the bytes that Arrow does.
_BATCH_BYTES = 1 << 18


def write_json_lines(table: Any, text: IO[str]) -> None:
    for batch in _batches(table):
        names, columns = batch.column_names, map(_plain_values, batch.schema, batch.columns)
        rows = zip(*columns, strict=True)
        text.write(json_lines([dict(zip(names, row, strict=True)) for row in rows]))


def write_csv_header(schema: Any, text: IO[str]) -> None:
    empty = pa.RecordBatch.from_pylist([], schema)
    text.write(csv_header([field.name for field, _ in _flat_columns(empty)]))


def write_csv_rows(table: Any, text: IO[str]) -> None:
    for batch in _batches(table):
        columns = (_csv_cells(field, array) for field, array in _flat_columns(batch))
        text.write(csv_lines(zip(*columns, strict=True)))


def _batches(table: Any) -> Any:
    for index, field in enumerate(table.schema):
        if pa.types.is_timestamp(field.type):  # Python's own would lose the nanoseconds.
            in_utc = table.column(index).cast(pa.timestamp(field.type.unit)).cast(pa.string())
            spelt = pc.binary_join_element_wise(pc.replace_substring(in_utc, " ", "T"), "Z", "")
            table = table.set_column(index, field.name, spelt)
    return table.to_batches(max(1, len(table) * _BATCH_BYTES // max(1, table.nbytes)))


def _flat_columns(batch: Any) -> Iterator[tuple[Any, Any]]:
    """Each column of the CSV, as a field and its array."""
    for field, array in zip(batch.schema, batch.columns, strict=True):
        yield from _flattened(field, array)


def _flattened(field: Any, array: Any) -> Iterator[tuple[Any, Any]]:
    kind = field.type
    if pa.types.is_struct(kind):
        for inner, member in zip(kind, array.flatten(), strict=True):
            yield from _flattened(inner.with_name(f"{field.name}.{inner.name}"), member)
    elif pa.types.is_fixed_size_list(kind):
        for index in range(kind.list_size):
            element = field.with_name(f"{field.name}[{index}]").with_type(kind.value_type)
            yield from _flattened(element, pc.list_element(array, index))
    else:
        yield field, array


def _plain_values(field: Any, array: Any) -> list[Any]:
    values: list[Any] = array.to_pylist()
    return values if pa.types.is_integer(array.type) else list(map(_spelling(field), values))


def _spelling(field: Any) -> Callable[[Any], Any]:
    """What makes plain data of one of the field's values."""
    kind = field.type
    if is_text(field):
        return _texts
    if pa.types.is_struct(kind):
        members = {inner.name: _spelling(inner) for inner in kind}
        return lambda value: value and {name: members[name](one) for name, one in value.items()}
    if pa.types.is_nested(kind):
        item = _spelling(kind.value_field)
        return lambda value: value and list(map(item, value))
    return to_plain


def _texts(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_texts, value))
    return None if value is None else text_of(value)


def _csv_cells(field: Any, array: Any) -> list[Any]:
    if pa.types.is_integer(array.type):
        return _plain_values(field, array)
    if pa.types.is_nested(array.type):  # A list whose length varies can't be spread over columns.
        return [None if one is None else json.dumps(one) for one in _plain_values(field, array)]
    values = _plain_values(field, array) if is_text(field) else array.to_pylist()
    return list(map(csv_cell, values))
