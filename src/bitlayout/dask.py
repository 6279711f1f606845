"""Files of records or of packets as a Dask DataFrame. Needs the `dask` extra."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from bitlayout.captures.tables import Errors, joined, skips
from bitlayout.codec.codec import Codec
from bitlayout.columns.batches import rows_from
from bitlayout.columns.spacing import record_count, spacing, whole_number
from bitlayout.compiler.leaves import LeafField, leaves
from bitlayout.compiler.streams_plan import column_name, fixed_start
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
    wanted = codec.unpack_arrow(b"", fields=fields)
    meta = _partitions().empty_frame(wanted, _record_fields(codec))
    if not partitions:
        return frames.from_pandas(meta, npartitions=1)
    read = partial(_read_records, codec, wanted.column_names)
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
    if packet not in stream.schema.packets:
        hint = suggestion(packet, stream.schema.packets)
        raise UnknownLayoutError(f"no packet {shown(packet)}; {hint}")
    meta = _partitions().empty_frame(
        table_maker(stream).empty(packet), _packet_fields(stream, packet)
    )
    files = _files(paths, storage_options)
    if not files:
        return frames.from_pandas(meta, npartitions=1)
    read = partial(_read_packets, stream, packet, errors)
    return frames.from_map(read, files, meta=meta, label="read-packets")


def _required(module: str) -> ModuleType:
    return require(module, "dask", "reading with Dask")


def _dataframes() -> Any:
    _required("pyarrow")
    return _required("dask.dataframe")


def _partitions() -> ModuleType:
    return _required("bitlayout.rows.data_frames")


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


def _read_records(codec: Codec[Any], names: list[str], part: _Partition) -> Any:
    end = part.start + (part.length - 1) * part.stride + codec.size
    data = part.file.fs.cat_file(part.file.path, start=part.start, end=end)
    try:
        with rows_from(part.first_row):
            table = codec.unpack_arrow(
                data, fields=names, stride=part.stride, count=part.length, threads=1
            )
    except DecodeError as error:
        raise _in_file(error, part.file) from None
    return _partitions().data_frame(table, part.first_row, _record_fields(codec))


def _read_packets(stream: Stream, packet: str, errors: Errors, file: Any) -> Any:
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
    except DecodeError as error:
        raise _in_file(error, file) from None
    if scanner.doubt:
        warnings.warn(f"{file.path}: {scanner.doubt}", stacklevel=1)
    return _partitions().data_frame(table, 0, _packet_fields(stream, packet))


def _in_file(error: DecodeError, file: Any) -> DecodeError:
    named = DecodeError(f"{error.args[0]} (in {file.path})", error.field, error.row)
    named.offset = error.offset
    return named


def _record_fields(codec: Codec[Any]) -> dict[str, LeafField]:
    """By the names of their columns."""
    return {leaf.name: leaf for leaf in leaves(codec.plan)}


def _packet_fields(stream: Stream, packet: str) -> dict[str, LeafField]:
    """Those that are at a fixed place."""
    body = next(plan.body for plan in stream.plan.packets if plan.name == packet)
    parts = {**stream.plan.parts, "preamble": None, "body": body}
    return {
        column_name(part, leaf.name): leaf
        for part, layout in parts.items()
        if (plan := fixed_start(layout))
        for leaf in leaves(plan)
    }
