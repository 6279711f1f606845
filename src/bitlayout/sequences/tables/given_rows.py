"""One row of a table, as the nested values that `pack` takes."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from bitlayout.columns.column import Column
from bitlayout.columns.given.cells import element, is_list
from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.sequences.roles import seeks_in_window
from bitlayout.compiler.sequences.tree import Choice, Reference, Span
from bitlayout.engines.checks import data_error
from bitlayout.errors import DecodeError, EncodeError
from bitlayout.numeric.nulls import is_null
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences.engine import SequenceEngine, sequence_engine_for
from bitlayout.sequences.packing.packer import Verbatim
from bitlayout.sequences.tables.buckets import Bucket
from bitlayout.wording import shown


class InCase(NamedTuple):
    """A switch's value, with the case whose child held it."""

    name: str
    value: Any


class Dotted(dict[str, Any]):
    """The columns of a nested layout. If all are null, that may be absent or only empty."""


def by_field(cells: Mapping[Any, Any], fields: Collection[str], path: KeyPath) -> dict[Any, Any]:
    """With the cells of each nested layout put together. An unknown name stays as it is."""
    found: dict[Any, Any] = {}
    for key, cell in cells.items():
        outers = () if key in fields else (one for one in fields if str(key).startswith(f"{one}."))
        if (outer := next(iter(outers), None)) is None:
            found[key] = cell
        elif outer in cells:
            raise data_error(EncodeError, (*path, key), f"is given twice, also within {outer!r}")
        else:
            found.setdefault(outer, Dotted())[key[len(outer) + 1 :]] = cell
    return found


def _like(cells: Mapping[Any, Any], values: dict[str, Any]) -> dict[str, Any]:
    return Dotted(values) if isinstance(cells, Dotted) else values


class RowValues:
    """What does not have the table's shape is passed on, for `pack` to take or refuse."""

    def __init__(self, engine: SequenceEngine) -> None:
        self._engine = engine
        self._column = cache(lambda plan, field: Column(LeafField(plan, (field,))))

    def of(self, bucket: Bucket | None, cell: Any, path: KeyPath = ()) -> Any:
        if is_null(cell):
            return None
        match bucket and bucket.kind:
            case "layout" if bucket and isinstance(cell, Mapping):
                return self._layout(bucket, cell, path)
            case "block" if bucket:
                return self._field(bucket, bucket.block.field.name, cell, path)
            case "array" if bucket and is_list(cell):
                return [self.of(bucket.children[0], one, (*path, i)) for i, one in enumerate(cell)]
            case "choice" if bucket and isinstance(cell, Mapping):
                return self._choice(bucket, cell, path)
            case "binary" if bucket and isinstance(cell, bytes):
                return self._record(bucket, cell, path)
            case "span" if bucket and isinstance(cell, bytes):
                assert isinstance(bucket.node, Span)
                # Arrow holds text that is not UTF-8 as bytes.
                is_text = bucket.node.charset and not self._engine.plan.interpreted
                return cell.decode(errors="surrogateescape") if is_text else cell
        return cell

    def _layout(self, bucket: Bucket, cells: Mapping[Any, Any], path: KeyPath) -> dict[str, Any]:
        assert isinstance(bucket.node, Reference)
        plan = bucket.node.plan
        values = by_field(cells, plan.step_of, path)
        for name in values.keys() & plan.step_of.keys():
            child, here = bucket.children[plan.step_of[name]], (*path, name)
            if child and child.kind == "block":
                values[name] = self._field(child, name, values[name], here)
            else:
                values[name] = self.of(child, values[name], here)
        return _like(cells, values)

    def _field(self, bucket: Bucket, name: str, cell: Any, path: KeyPath) -> Any:
        plan = self._engine.binding.inners.blocks[bucket.block].plan
        return self._fixed(plan, plan.fields[name], cell, path)

    def _fixed(self, plan: Plan, field: FieldPlan, cell: Any, path: KeyPath) -> Any:
        if field.site.count and is_list(cell):
            return [self._element(plan, field, one, (*path, i)) for i, one in enumerate(cell)]
        return self._element(plan, field, cell, path)

    def _element(self, plan: Plan, field: FieldPlan, cell: Any, path: KeyPath) -> Any:
        if (inner := field.inner) is None:
            return element(self._column(plan, field), cell)
        if not isinstance(cell, Mapping):
            return None if is_null(cell) else cell
        values = by_field(cell, inner.fields, path)
        for name in values.keys() & inner.fields.keys():
            values[name] = self._fixed(inner, inner.fields[name], values[name], (*path, name))
        return _like(cell, values)

    def _choice(self, bucket: Bucket, cells: Mapping[Any, Any], path: KeyPath) -> Any:
        assert isinstance(bucket.node, Choice)
        cases = {
            case.name: one for case, one in zip(bucket.node.cases, bucket.children, strict=True)
        }
        if not cells.keys() <= cases.keys():
            return cells
        given = [name for name, cell in cells.items() if not is_null(cell)]
        if len(given) > 1:
            message = (
                f"has values for the cases {given[0]} and {given[1]}; all but one must be null"
            )
            raise data_error(EncodeError, path, message)
        return InCase(given[0], self.of(cases[given[0]], cells[given[0]], path)) if given else None

    def _record(self, bucket: Bucket, data: bytes, path: KeyPath) -> Any:
        """Of a layout inside itself."""
        engine, node = self._engine, bucket.node
        assert isinstance(node, Reference)
        if seeks_in_window(node):
            message = f"{shown(data)} lacks what its seeks lead to; give its fields as a mapping"
            raise data_error(EncodeError, path, message)
        if not (node.plan.looks_outward or engine.roles.has_seeks):
            binding = engine.binding.inners.layouts[node.plan]
            # If it is no record on its own, then reading it back will say so.
            with suppress(DecodeError):
                return sequence_engine_for(binding, "none", engine.is_native).runner.unpack(data)
        return Verbatim(data)
