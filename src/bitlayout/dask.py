"""Files of records or of packets as a Dask DataFrame. Needs the `dask` extra."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from bitlayout.captures.tables import Errors, joined, skips
from bitlayout.codec.codec import Codec, any_engine_of
from bitlayout.columns.batches import BLOCK_BYTES, rows_from
from bitlayout.columns.spacing import record_count, whole_number
from bitlayout.compiler.leaves import leaves
from bitlayout.compiler.streams_plan import OFFSET, SIZE, column_name, fixed_start
from bitlayout.errors import DecodeError, UnknownLayoutError
from bitlayout.extras import require
from bitlayout.rows.sequences.cutting import Cutter, needs_the_end
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.tables.buckets import nullable_columns, table_buckets
from bitlayout.streams.blocks import Block, Seam, can_be_cut
from bitlayout.streams.stream import Stream, splitting, table_maker
from bitlayout.wording import counted, shown, suggestion

__all__ = ["read_packets", "read_records"]

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class _Partition(NamedTuple):
    file: Any
    start: int
    stop: int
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
    budget = _bytes_in(blocksize)
    wanted = codec.unpack_arrow(b"", fields=fields, stride=stride)
    offset = whole_number("offset", offset, 0)
    partitions: list[_Partition] = []
    for file in _files(paths, storage_options):
        try:
            partitions += _partitions_of(file, codec, offset, stride or codec.size, budget)
        except DecodeError as error:
            raise _in_file(error, file) from None
    meta = _partitions().empty_frame(wanted, _never_null(codec))
    if not partitions:
        return frames.from_pandas(meta, npartitions=1)
    read = partial(_read_records, codec, wanted.column_names, stride)
    return frames.from_map(read, partitions, meta=meta, label="read-records")


def read_packets(
    paths: Paths,
    stream: Stream,
    packet: str,
    *,
    errors: Errors = "raise",
    blocksize: int | str = "64 MiB",
    storage_options: Mapping[str, Any] | None = None,
) -> Any:
    """A DataFrame of one packet's rows in `paths`, with the columns that `Stream.split` gives.

    Where frames can be found from any byte, a partition holds those that start within `blocksize`
    bytes. Otherwise it is a whole file. Its index counts the packet's rows in its own file.
    """
    frames = _dataframes()
    skips(errors)
    budget = _bytes_in(blocksize)
    if packet not in stream.schema.packets:
        hint = suggestion(packet, stream.schema.packets)
        raise UnknownLayoutError(f"no packet {shown(packet)}; {hint}")
    meta = _partitions().empty_frame(
        table_maker(stream).empty(packet), _never_null_in_packet(stream, packet)
    )
    files = _files(paths, storage_options)
    if not files:
        return frames.from_pandas(meta, npartitions=1)
    parts = [part for file in files for part in _packet_parts(stream, packet, errors, file, budget)]
    return frames.from_delayed(parts, meta=meta, prefix="read-packets", verify_meta=False)


def _bytes_in(blocksize: int | str) -> int:
    return whole_number("blocksize", _required("dask.utils").parse_bytes(blocksize), 1)


def _packet_parts(
    stream: Stream, packet: str, errors: Errors, file: Any, budget: int
) -> Iterator[Any]:
    """The surveys and the partitions run side by side. Only the seams wait for each other."""

    def task(function: Any, *arguments: Any) -> Any:
        return _required("dask").delayed(partial(function, *arguments), pure=False)

    size = file.fs.size(file.path) if can_be_cut(stream) else None
    if size is None or size <= budget:
        yield task(_read_file, stream, packet, errors, file)()
        return
    seam, opener = None, partial(file.fs.open, file.path, "rb")
    for start in range(0, size, budget):
        block = Block(stream, packet, opener, start, start + budget, size)
        yield task(_read_block, block, errors, file)(seam)
        seam = task(_end_of, block, file)(seam, task(block.survey)())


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


def _partitions_of(
    file: Any, codec: Codec[Any], offset: int, stride: int | None, budget: int
) -> Iterator[_Partition]:
    engine, size = any_engine_of(codec), file.fs.size(file.path)
    if not isinstance(engine, SequenceEngine):
        assert stride
        record_count(engine.plan, size, offset, stride, None)
    elif offset > size:
        raise DecodeError(f"offset {offset} is outside the {counted(size, 'byte')} of input")
    if stride:
        step = max(1, budget // stride) * stride
        for start in range(offset, size, step):
            yield _Partition(file, start, min(start + step, size), (start - offset) // stride)
    elif (
        isinstance(engine, SequenceEngine) and size - offset > budget and not needs_the_end(engine)
    ):
        yield from _by_walking(file, engine, offset, budget)
    elif size > offset:
        yield _Partition(file, offset, size, 0)


def _by_walking(
    file: Any, engine: SequenceEngine, offset: int, budget: int
) -> Iterator[_Partition]:
    """Only the records before one say where it starts, so the file is read once to find out."""
    part = _Partition(file, offset, offset, 0)
    with file.fs.open(file.path, "rb") as opened:
        for block in Cutter(engine, opened, live=False).blocks(offset, None, BLOCK_BYTES):
            edges = block.offset + block.edges
            while edges[-1] - part.start > budget:
                row = int(edges.searchsorted(part.start + budget, "right")) - 1
                row += edges[row] == part.start  # One record may be over the budget.
                yield part._replace(stop=int(edges[row]))
                part = _Partition(file, int(edges[row]), 0, block.first_row + int(row))
            part = part._replace(stop=int(edges[-1]))
    if part.stop > part.start:
        yield part


def _read_records(codec: Codec[Any], names: list[str], stride: int | None, part: _Partition) -> Any:
    data = part.file.fs.cat_file(part.file.path, start=part.start, end=part.stop)
    try:
        with rows_from(part.first_row):
            table = codec.unpack_arrow(data, fields=names, stride=stride, threads=1)
    except DecodeError as error:
        error.offset = None if error.offset is None else part.start + error.offset
        raise _in_file(error, part.file) from None
    return _partitions().data_frame(table, part.first_row, _never_null(codec))


def _end_of(block: Block, file: Any, start: Seam | None, survey: dict[int, Seam]) -> Seam:
    try:
        return block.end(start or Seam(0, 0), survey)
    except DecodeError as error:
        raise _in_file(error, file) from None


def _read_block(block: Block, errors: Errors, file: Any, start: Seam | None) -> Any:
    offset, first_row = start or Seam(0, 0)
    scanning = block.splitting(offset, errors)
    return _packet_frame(block.stream, block.packet, file, scanning, first_row)


def _read_file(stream: Stream, packet: str, errors: Errors, file: Any) -> Any:
    with file.fs.open(file.path, "rb") as opened:
        return _packet_frame(stream, packet, file, splitting(stream, opened, errors), 0)


def _packet_frame(stream: Stream, packet: str, file: Any, scanning: Any, first_row: int) -> Any:
    maker = table_maker(stream, threads=1)
    try:
        with scanning as (scanner, batches):
            pieces = (piece for batch in batches for piece in maker.pieces(batch, only=packet))
            tables = joined(pieces, [packet])
    except DecodeError as error:
        raise _in_file(error, file) from None
    if scanner.doubt:
        warnings.warn(f"{file.path}: {scanner.doubt}", stacklevel=1)
    table = tables[packet] if packet in tables else maker.empty(packet)
    return _partitions().data_frame(table, first_row, _never_null_in_packet(stream, packet))


def _in_file(error: DecodeError, file: Any) -> DecodeError:
    named = DecodeError(f"{error.args[0]} (in {file.path})", error.field, error.row)
    named.offset = error.offset
    return named


def _never_null(codec: Codec[Any]) -> set[str]:
    """The names of such columns."""
    if isinstance(engine := any_engine_of(codec), SequenceEngine):
        top, names = table_buckets(engine.top, None)
        return set(names) - nullable_columns(top)
    return {leaf.name for leaf in leaves(codec.plan) if not leaf.is_nullable}


def _never_null_in_packet(stream: Stream, packet: str) -> set[str]:
    """Of the columns that are at a fixed place."""
    body = next(plan.body for plan in stream.plan.packets if plan.name == packet)
    parts = {**stream.plan.parts, "preamble": None, "body": body}
    return {OFFSET, SIZE} | {
        column_name(part, leaf.name)
        for part, layout in parts.items()
        if (plan := fixed_start(layout))
        for leaf in leaves(plan)
        if not leaf.is_nullable
    }
