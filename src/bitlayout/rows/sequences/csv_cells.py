"""A sequential record as CSV, with a cell for each column of its table. A list is JSON."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from bitlayout.adapters.plain_data import to_plain
from bitlayout.adapters.plain_sequences import PlainReader
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.sequences.tree import Node, Span
from bitlayout.engines.checks import data_error
from bitlayout.errors import EncodeError
from bitlayout.rows.cells import Cell
from bitlayout.rows.json_lines import JSON_DECODER
from bitlayout.rows.spreadsheet import cell_value, csv_cell, unguarded
from bitlayout.rows.values import Values
from bitlayout.schema import limits
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.tables.buckets import Bucket, columns_of, table_buckets
from bitlayout.sequences.tables.given_rows import Dotted
from bitlayout.sequences.tables.row_packer import EMPTY
from bitlayout.wording import shown, suggestion


def cell_at(record: Any, path: Sequence[str]) -> Any:
    for name in path:
        if (record := record.get(name)) is None:
            return None
    if isinstance(record, dict | tuple):
        record = json.dumps(to_plain(record), ensure_ascii=False)
    return csv_cell(record)


class _Column(NamedTuple):
    path: tuple[str, ...]
    node: Node
    # If it is a field of a block.
    field: FieldPlan | None
    # Spaces are a value of it, or may be.
    is_text: bool
    is_always_there: bool
    is_whole_array: bool = False

    @property
    def may_be_empty(self) -> bool:
        return (
            self.is_text or not self.is_always_there or not self.field or bool(self.field.missing)
        )


class SequenceColumns:
    """What `read_csv` needs to know of a sequential layout."""

    most_characters = limits.SEQUENCE_BYTES

    def __init__(self, engine: SequenceEngine) -> None:
        self._engine, self._reader = engine, _CellReader(engine)
        top, self.names = table_buckets(engine.top, None)
        self._columns = {
            ".".join(path): self._column(path, buckets) for path, buckets in columns_of(top)
        }

    def _column(self, path: tuple[str, ...], buckets: tuple[Bucket, ...]) -> _Column:
        bucket, field = buckets[-1], None
        is_always_there = not any(one.is_optional for one in buckets)
        if bucket.kind != "block":
            is_text = bucket.kind == "choice" or getattr(bucket.node, "charset", None) is not None
            return _Column(path, bucket.node, None, is_text, is_always_there)
        plan: Any = self._engine.block_engine(bucket.block).plan
        for name in path[len(buckets) - 1 :]:
            field = plan.fields[name]
            plan, is_always_there = field.inner, is_always_there and not field.when
        assert field
        is_text = field.conversion.value_type is str and not field.site.count
        return _Column(path, bucket.node, field, is_text, is_always_there)

    def column(self, name: str) -> _Column:
        if name not in self._columns:
            message = f"{self._engine.plan.name} has no column {shown(name)}"
            raise EncodeError(f"{message}; {suggestion(name, self._columns)}", name)
        return self._columns[name]

    def row(self, cells: list[tuple[_Column, str]], delimiter: str) -> tuple[Values, Any]:
        values: Values = {}
        self._reader.delimiter = delimiter
        for column, text in cells:
            holder = values
            for name in column.path[:-1]:
                holder = holder.setdefault(name, Dotted())
            holder[column.path[-1]] = self._value(column, text)
        return values, ()

    def _value(self, column: _Column, text: str) -> Any:
        is_a_label = column.field and text in column.field.conversion.labels
        is_blank = not (text if column.is_text or is_a_label else text.strip())
        if is_blank and not (column.is_always_there and isinstance(column.node, Span)):
            return EMPTY
        cell = _CellText("" if is_blank else unguarded(text))
        if column.field:
            return self._reader.fixed(column.field, cell, column.path)
        return self._reader.of_node(cell, column.path, column.node)


class _CellText(str):
    """A whole cell. What is in its JSON is plain data."""


class _CellReader(PlainReader):
    delimiter = ","

    def of_node(self, cell: _CellText, path: KeyPath, node: Node) -> Any:
        return self._value(cell, path, node)

    def _of_span(self, span: Span, text: str, path: KeyPath) -> str | bytes:
        return super()._of_span(span, str(text), path)

    def fixed(self, field: FieldPlan, value: Any, path: KeyPath) -> Any:
        if field.site.count or field.inner:
            value = (self.as_array if field.site.count else self.as_layout)(value, path)
        elif isinstance(value, _CellText):
            return cell_value(Cell(path, (field,)), str(value), self.delimiter)
        return super().fixed(field, value, path)

    def as_array(self, value: Any, path: KeyPath) -> Any:
        return _from_json(value, path, "a list such as [1, 2]")

    def as_layout(self, value: Any, path: KeyPath) -> Any:
        return _from_json(value, path, 'an object such as {"a": 1}')


def _from_json(value: Any, path: KeyPath, wanted: str) -> Any:
    try:
        return JSON_DECODER.decode(value) if isinstance(value, _CellText) else value
    except (ValueError, RecursionError):
        raise data_error(
            EncodeError, path, f"{shown(str(value))} is not JSON for {wanted}"
        ) from None
