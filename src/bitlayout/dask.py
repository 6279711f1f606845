"""Files of records or of packets as a Dask DataFrame. Needs the `dask` extra."""

import os
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from bitlayout.captures.tables import Errors, joined, skips
from bitlayout.codec.codec import Codec
from bitlayout.columns.batches import rows_from
from bitlayout.columns.spacing import record_count, spacing, whole_number
from bitlayout.compiler.leaves import leaves
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.streams_plan import Part, column_name
from bitlayout.errors import DecodeError, UnknownLayoutError
from bitlayout.extras import require
from bitlayout.streams.stream import Stream, splitting, table_maker
from bitlayout.wording import shown, suggestion

__all__ = ["read_packets", "read_records"]

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class _Partition(NamedTuple):
    file: Any
    start: int
    stride: int
    length: int
    first_row: int


def read_records(
    paths: Paths,
    codec: Codec[Any],
    *,
    fields: Iterable[str] | None = None,
    offset: int = 0,
    stride: int | None = None,
    blocksize: int | str = "64 MiB",
    storage_options: Mapping[str, Any] | None = None,
) -> Any:
    """A DataFrame of the records in `paths`: any fsspec path or glob, or a list of them.

    `offset` bytes are skipped at the start of each file. A partition holds the whole records
    that fit in `blocksize`, and its index counts the rows of its own file.
    """
    frames = _dataframes()
    offset, stride, _ = spacing(codec.plan, offset, stride, None)
    budget = whole_number("blocksize", _required("dask.utils").parse_bytes(blocksize), 1)
    step = max(1, budget // stride)
    partitions = []
    for file in _files(paths, storage_options):
        try:
            count = record_count(codec.plan, file.fs.size(file.path), offset, stride, None)
        except DecodeError as error:
            raise _in_file(error, file) from None
        partitions += [
            _Partition(file, offset + row * stride, stride, min(step, count - row), row)
            for row in range(0, count, step)
        ]
    wanted, nullable = codec.unpack_arrow(b"", fields=fields), set(_nullable(codec.plan))
    meta = _data_frame(wanted, 0, nullable)
    if not partitions:
        return frames.from_pandas(meta, npartitions=1)
    for name in meta.select_dtypes("category"):
        # A partition adds a category for each number without a label.
        meta[name] = frames.utils.clear_known_categories(meta[name])
    read = partial(_read_records, codec, wanted.schema, nullable)
    return frames.from_map(read, partitions, meta=meta, label="read-records")


def read_packets(
    paths: Paths,
    stream: Stream,
    packet: str,
    *,
    errors: Errors = "raise",
    storage_options: Mapping[str, Any] | None = None,
) -> Any:
    """A DataFrame of one packet's rows in `paths`, with the columns that `Stream.split` gives.

    Where a frame starts is known only from the frames before it, so each file is one partition.
    """
    frames = _dataframes()
    skips(errors)
    plans = {plan.name: plan for plan in stream.plan.packets}
    if packet not in stream.schema.packets:
        hint = suggestion(packet, stream.schema.packets)
        raise UnknownLayoutError(f"no packet {shown(packet)}; {hint}")
    parts: dict[Part, Plan | None] = {
        "header": stream.plan.header,
        "body": plans[packet].body,
        "footer": stream.plan.footer,
    }
    nullable = {
        column_name(part, name) for part, plan in parts.items() if plan for name in _nullable(plan)
    }
    meta = _data_frame(table_maker(stream).empty(packet), 0, nullable)
    files = _files(paths, storage_options)
    if not files:
        return frames.from_pandas(meta, npartitions=1)
    read = partial(_read_packets, stream, packet, errors, nullable)
    return frames.from_map(read, files, meta=meta, label="read-packets")


def _required(module: str) -> ModuleType:
    return require(module, "dask", "reading with Dask")


def _dataframes() -> Any:
    _required("pyarrow")
    return _required("dask.dataframe")


def _files(paths: Paths, storage_options: Mapping[str, Any] | None) -> list[Any]:
    if isinstance(paths, (str, os.PathLike)):
        paths = [paths]
    files = []
    for name in paths:
        found = _required("fsspec").open_files(os.fspath(name), "rb", **storage_options or {})
        if not found:
            raise FileNotFoundError(f"no file matches {name}")
        files += found
    return files


def _read_records(codec: Codec[Any], schema: Any, nullable: set[str], part: _Partition) -> Any:
    from bitlayout.columns.arrow import require_strings

    end = part.start + (part.length - 1) * part.stride + codec.size
    data = part.file.fs.cat_file(part.file.path, start=part.start, end=end)
    try:
        with rows_from(part.first_row):
            table = codec.unpack_arrow(
                data, fields=schema.names, stride=part.stride, count=part.length, threads=1
            )
            require_strings(table, schema)
    except DecodeError as error:
        raise _in_file(error, part.file) from None
    return _data_frame(table, part.first_row, nullable)


def _read_packets(
    stream: Stream, packet: str, errors: Errors, nullable: set[str], file: Any
) -> Any:
    maker = table_maker(stream, threads=1)
    empty = maker.empty(packet)
    try:
        with (
            file.fs.open(file.path, "rb") as opened,
            splitting(stream, opened, errors) as (scanner, batches),
        ):
            pieces = (piece for batch in batches for piece in maker.pieces(batch, only=packet))
            tables = joined(pieces, [packet])
        table = tables.get(packet, empty)
        for field, wanted in zip(table.schema, empty.schema, strict=True):
            if field.type != wanted.type:
                message = f"{field.name}: has text that is not UTF-8; declare it as bytes"
                raise DecodeError(message, field.name)
    except DecodeError as error:
        raise _in_file(error, file) from None
    if scanner.doubt:
        warnings.warn(f"{file.path}: {scanner.doubt}", stacklevel=1)
    return _data_frame(table, 0, nullable)


def _in_file(error: DecodeError, file: Any) -> DecodeError:
    named = DecodeError(f"{error.args[0]} (in {file.path})", error.field, error.row)
    named.offset = error.offset
    return named


def _nullable(plan: Plan) -> Iterator[str]:
    """The columns that may have nulls."""
    return (leaf.name for leaf in leaves(plan) if leaf.is_nullable)


def _data_frame(table: Any, first_row: int, nullable: Collection[str]) -> Any:
    """NumPy dtypes where they lose nothing; Arrow's for what can be absent or is no number."""
    import pandas as pd
    import pyarrow as pa

    series = {}
    for name, array in zip(table.column_names, table.columns, strict=True):
        is_plain = pa.types.is_primitive(array.type) and name not in nullable
        needs_arrow = not (is_plain or pa.types.is_dictionary(array.type))
        series[name] = array.to_pandas(types_mapper=pd.ArrowDtype if needs_arrow else None)
    frame = pd.DataFrame(series)
    frame.index = pd.RangeIndex(first_row, first_row + len(frame))
    return frame
