"""A table with a column of lists, as a table with a row for each of their elements."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

INDEX = "frame.index"
# The other columns are repeated for each element, so a small table may stand for a huge one.
_MOST_BYTES_AT_ONCE = 8 << 20


def list_columns(schema: Any) -> list[str]:
    kinds = pa.ListType | pa.LargeListType | pa.FixedSizeListType
    return [field.name for field in schema if isinstance(field.type, kinds)]


def exploded(table: Any, name: str) -> Iterator[Any]:
    """In pieces. A row with no elements stays, with nulls for them, so that none is lost."""
    if name not in list_columns(table.schema):
        yield table
        return
    place, lists = table.schema.get_field_index(name), table[name].combine_chunks()
    others = table.remove_column(place)
    fields, columns = _element_columns(table.schema.field(place), lists.flatten())
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)
    row_counts = np.maximum(lengths, 1)
    first_rows, first_elements = np.cumsum(row_counts) - row_counts, np.cumsum(lengths) - lengths
    total = int(row_counts.sum())
    step = max(1, _MOST_BYTES_AT_ONCE * len(table) // max(1, others.nbytes))
    for start in range(0, max(total, 1), step):
        rows = np.arange(start, min(start + step, total))
        parents = np.searchsorted(first_rows, rows, "right") - 1
        indices, is_empty = rows - first_rows[parents], lengths[parents] == 0
        elements = pa.array(first_elements[parents] + indices, mask=is_empty)
        piece = others.take(parents)
        for at, (field, column) in enumerate(zip(fields, columns, strict=True), place):
            piece = piece.add_column(at, field, column.take(elements))
        yield piece.append_column(INDEX, pa.array(indices, mask=is_empty))


def _element_columns(field: Any, elements: Any) -> tuple[list[Any], list[Any]]:
    """A column for each member of a struct, or else one."""
    if pa.types.is_struct(elements.type):
        fields = [one.with_name(f"{field.name}.{one.name}") for one in elements.type]
        return [one.with_nullable(True) for one in fields], elements.flatten()
    metadata = {**(field.metadata or {}), **(field.type.value_field.metadata or {})}
    return [pa.field(field.name, elements.type, metadata=metadata or None)], [elements]
