"""The buffers of a table's buckets as Arrow arrays."""

import codecs
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from bitlayout.columns.arrow import TEXT_MARK, notes_of, text_or_binary
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.charsets import Charset
from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.sequences.tree import Choice, Reference, Span
from bitlayout.engines.factory import engine_for
from bitlayout.errors import DecodeError
from bitlayout.sequences.tables.block_arrays import BlockArrays, Named, struct_of, validity
from bitlayout.sequences.tables.buckets import (
    DATA,
    FLAGS,
    OFFSETS,
    Bucket,
    buckets_in,
    table_buckets,
)
from bitlayout.sequences.tables.places import Places
from bitlayout.sequences.tables.reader import Reader

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine

_NUMBER_TYPES = {"int64": pa.int64(), "uint64": pa.uint64(), "float": pa.float64()}
_PAST_ASCII = 0x80
_TEXT = {TEXT_MARK.decode(): "true"}


class Tabler:
    """Makes tables of one choice of columns."""

    def __init__(
        self, engine: "SequenceEngine", fields: tuple[str, ...] | None, labels: bool
    ) -> None:
        self._top, self._names = table_buckets(engine.top, fields)
        self._reader, self._plan = Reader(engine, self._top), engine.plan
        bindings = engine.binding.inners.blocks
        self._blocks = {
            bucket: BlockArrays(
                engine_for(bindings[bucket.block], "none", engine.is_native), bucket, labels
            )
            for bucket in buckets_in(self._top)
            if bucket.kind == "block"
        }

    def table(self, places: list[Places], threads: int | None) -> Any:
        rows, buffers = self._reader.gathered(places, threads)
        maker = _ArrayMaker(self._blocks, buffers, self._plan.interpreted is not None, threads)
        columns = maker.columns(self._top, "", rows, None) if self._names else []
        by_name = {field.name: (field, array) for field, array in columns}
        schema = pa.schema(
            [by_name[name][0] for name in self._names], notes_of(self._plan.schema) or None
        )
        return pa.Table.from_arrays([by_name[name][1] for name in self._names], schema=schema)


class _ArrayMaker:
    """Throughout, `present` has a bool for each of a bucket's `rows`, unless it is always there."""

    def __init__(
        self,
        blocks: Mapping[Bucket, BlockArrays],
        buffers: Sequence[Any],
        is_raw: bool,
        threads: int | None,
    ) -> None:
        self._blocks, self._buffers, self._is_raw, self._threads = blocks, buffers, is_raw, threads

    def columns(self, layout: Bucket, prefix: str, rows: int, present: Array | None) -> list[Named]:
        assert isinstance(layout.node, Reference)
        found: list[Named] = []
        for step, bucket in zip(layout.node.plan.steps, layout.children, strict=True):
            if bucket is None:
                continue
            name, own = prefix + step.names[0], self._present(bucket, present)
            if bucket.kind == "layout":
                found += self.columns(bucket, f"{name}.", rows, own)
            elif bucket.kind == "block":
                columns = self._of_block(bucket, rows, own)
                found += [(field.with_name(prefix + field.name), array) for field, array in columns]
            else:
                field, array = self._one(bucket, name, rows, own)
                notes = {**notes_of(bucket.schema), **(field.metadata or {})}
                found.append((_with_notes(field, notes), array))
        return found

    def _present(self, bucket: Bucket, around: Array | None) -> Array | None:
        return (
            np.frombuffer(self._buffers[bucket.buffer(FLAGS)], bool)
            if bucket.is_optional
            else around
        )

    def _of_block(
        self, bucket: Bucket, rows: int, present: Array | None, depth: int = 0
    ) -> list[Named]:
        data = self._buffers[bucket.buffer(DATA)]
        return self._blocks[bucket].columns(data, rows, present, self._threads, depth)

    def _one(self, bucket: Bucket, name: str, rows: int, present: Array | None) -> Named:
        """A bucket as one array, which for a layout is of structs."""
        match bucket.kind:
            case "layout":
                return struct_of(name, self.columns(bucket, "", rows, present), rows, present)
            case "block" if bucket.block.field.inner:
                return struct_of(name, self._of_block(bucket, rows, present, 1), rows, present)
            case "block":
                ((field, array),) = self._of_block(bucket, rows, present)
                return field.with_name(name), array
            case "choice":
                return struct_of(name, self._cases(bucket, rows), rows, present)
            case "array":
                return self._lists(bucket, name, rows, present)
            case "value" if bucket.row_bytes:
                array = self._numbers(bucket, rows, present)
                return pa.field(name, array.type), array
        return self._blobs(bucket, name, rows, present)

    def _cases(self, bucket: Bucket, rows: int) -> list[Named]:
        assert isinstance(bucket.node, Choice)
        return [
            self._one(inner, case.name, rows, self._present(inner, None))
            if inner
            else (pa.field(case.name, pa.null()), pa.nulls(rows))
            for case, inner in zip(bucket.node.cases, bucket.children, strict=True)
        ]

    def _offsets(self, bucket: Bucket) -> Array:
        return np.frombuffer(self._buffers[bucket.buffer(OFFSETS)], np.int32)

    def _lists(self, bucket: Bucket, name: str, rows: int, present: Array | None) -> Named:
        element, offsets = bucket.children[0], self._offsets(bucket)
        assert element
        with _in_outer_rows(lambda row: int(np.searchsorted(offsets, row, "right")) - 1):
            field, items = self._one(element, name, int(offsets[-1]), self._present(element, None))
        buffers = [validity(present), pa.py_buffer(offsets)]
        lists = pa.Array.from_buffers(pa.list_(items.type), rows, buffers, children=[items])
        return field.with_type(lists.type), lists

    def _numbers(self, bucket: Bucket, rows: int, present: Array | None) -> Any:
        kind = _NUMBER_TYPES.get(str(bucket.value_type), pa.int64())
        buffers = [validity(present), pa.py_buffer(self._buffers[bucket.buffer(DATA)])]
        numbers = pa.Array.from_buffers(kind, rows, buffers)
        return numbers.cast(pa.bool_()) if bucket.value_type == "bool" else numbers

    def _blobs(self, bucket: Bucket, name: str, rows: int, present: Array | None) -> Named:
        buffers = self._offsets(bucket), self._buffers[bucket.buffer(DATA)]
        array = pa.Array.from_buffers(
            pa.binary(), rows, [validity(present), *map(pa.py_buffer, buffers)]
        )
        charset = (
            bucket.node.charset if isinstance(bucket.node, Span) and not self._is_raw else None
        )
        if charset is None and bucket.value_type != "text":
            return pa.field(name, array.type), array
        is_ascii = np.frombuffer(buffers[1], np.uint8).max(initial=0) < _PAST_ASCII
        if is_ascii and (charset is None or _keeps_ascii(charset)):
            array = array.view(pa.string())
        elif charset and charset.name:
            array = _decoded(array, charset, name)
        else:
            array = text_or_binary(array.view(pa.string()))
        return pa.field(name, array.type, metadata=_TEXT), array


def _with_notes(field: Any, notes: Mapping[Any, Any]) -> Any:
    encoded = {key.encode() if isinstance(key, str) else key: text for key, text in notes.items()}
    return field.with_metadata(encoded) if encoded else field


def _keeps_ascii(charset: Charset) -> bool:
    return codecs.lookup(charset.name or "utf-8").name in ("utf-8", "ascii", "iso8859-1", "cp1252")


def _decoded(values: Any, charset: Charset, name: str) -> Any:
    """Each different value is decoded once."""
    distinct, texts = values.dictionary_encode(), []
    for data in distinct.dictionary.to_pylist():
        try:
            texts.append(charset.decode(data).encode(errors="surrogatepass"))
        except Refusal as refusal:
            raise DecodeError(f"{name}: {refusal}", name, values.index(data).as_py()) from None
    return text_or_binary(pa.array(texts, pa.binary()).view(pa.string())).take(distinct.indices)


@contextmanager
def _in_outer_rows(outer_row: Callable[[int], int]) -> Iterator[None]:
    try:
        yield
    except DecodeError as error:
        error.row = None if error.row is None else outer_row(error.row)
        raise
