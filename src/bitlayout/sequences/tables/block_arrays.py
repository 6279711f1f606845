"""A block's gathered records as Arrow arrays, by the bulk programs of its fixed layout."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from bitlayout.columns.arrow import ArrayBuilder, lists_of_size
from bitlayout.columns.column import Column
from bitlayout.columns.record_buffer import Array, RecordBuffer
from bitlayout.columns.unpack import Parts, Unpacker
from bitlayout.compiler.leaves import leaves
from bitlayout.engines.python import PythonEngine
from bitlayout.sequences.tables.buckets import Bucket

# A field of a table's schema, and its values.
Named = tuple[Any, Any]


def struct_of(name: str, members: Sequence[Named], rows: int, present: Array | None) -> Named:
    if not members:  # Parquet can't hold an empty struct.
        return pa.field(name, pa.null()), pa.nulls(rows)
    kind = pa.struct([field for field, _ in members])
    children = [array for _, array in members]
    return pa.field(name, kind), pa.Array.from_buffers(
        kind, rows, [validity(present)], children=children
    )


def validity(present: Array | None) -> Any:
    return None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))


class BlockArrays:
    """`engine` checks nothing, as the walker has done so."""

    def __init__(self, engine: PythonEngine, bucket: Bucket, labels: bool) -> None:
        names = {leaf.name for leaf in bucket.leaves}
        self._columns = [Column(leaf) for leaf in leaves(engine.plan) if leaf.name in names]
        self._size = engine.size
        target: Any = "labelled_arrow" if labels else "arrow"
        self._unpacker = Unpacker(engine, self._columns, target, None)
        self._builders = {column: ArrayBuilder(column, labels) for column in self._columns}

    def columns(
        self, data: Any, rows: int, present: Array | None, threads: int | None, depth: int = 0
    ) -> list[Named]:
        """Their names leave out the first `depth` fields that lead to them."""
        records = RecordBuffer(memoryview(data), self._size, rows, self._size)
        parts = self._unpacker.parts(records, threads)
        return list(_Nesting(self._builders, parts, rows, present).named(self._columns, depth, 0))


class _Nesting:
    """The programs give each leaf on its own, but here an array of layouts is a list of structs."""

    def __init__(
        self, builders: dict[Column, ArrayBuilder], parts: Parts, rows: int, present: Array | None
    ) -> None:
        self._builders, self._parts, self._rows, self._present = builders, parts, rows, present

    def named(
        self, columns: list[Column], depth: int, axis: int, prefix: str = ""
    ) -> Iterator[Named]:
        """Of the fields at `depth` of their chains, which are inside `axis` arrays."""
        for field, group in groupby(columns, lambda column: column.leaf.chain[depth]):
            inside, name = list(group), prefix + field.name
            if field.inner and not field.site.count:
                yield from self.named(inside, depth + 1, axis, f"{name}.")
                continue
            if field.inner:
                members = list(self.named(inside, depth + 1, axis + 1))
                own, array = struct_of(name, members, len(members[0][1]), None)
            else:
                builder = self._builders[inside[0]]
                array = builder.items(self._parts, self._rows, self._present)
                own = builder.field(array.type).with_name(name)
            if count := field.site.count:
                absent = self._absent(inside, axis, len(array) // count)
                if absent is not None and absent.any():  # Parquet can't hold a null list's items.
                    array = array.filter(~absent.repeat(count))
                array = lists_of_size(array, count, absent)
            yield own.with_type(array.type), array

    def _absent(self, columns: list[Column], axis: int, lists: int) -> Array | None:
        if not lists:
            return None
        arms = (
            self._parts.get((one.name, "absent")) for one in columns if len(one.arm_dims) <= axis
        )
        marks = [next(arms, None), None if self._present is None else ~self._present]
        spread = [mark.reshape(-1).repeat(lists // mark.size) for mark in marks if mark is not None]
        return np.logical_or.reduce(spread) if spread else None
