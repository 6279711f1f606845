"""Files of records as a Dask DataFrame. Needs the `dask` extra."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bitlayout.codec.codec import Codec
from bitlayout.columns import rows
from bitlayout.columns.column import columns_of
from bitlayout.columns.streams import rows_from
from bitlayout.errors import DecodeError
from bitlayout.extras import require

__all__ = ["read_records"]

_PURPOSE = "reading records with Dask"


class _Partition(NamedTuple):
    file: Any
    start: int
    stride: int
    length: int
    first_row: int


def read_records(
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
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
    frames, utils, fsspec, _ = (
        require(module, "dask", _PURPOSE)
        for module in ("dask.dataframe", "dask.utils", "fsspec", "pyarrow")
    )
    offset, stride, _ = rows.spacing(codec.plan, offset, stride, None)
    budget = rows.whole_number("blocksize", utils.parse_bytes(blocksize), 1)
    step = max(1, budget // stride)
    names = [paths] if isinstance(paths, (str, os.PathLike)) else paths
    files = []
    for name in names:
        found = fsspec.open_files(os.fspath(name), "rb", **storage_options or {})
        if not found:
            raise FileNotFoundError(f"no file matches {name}")
        files += found
    partitions = []
    for file in files:
        try:
            count = rows.record_count(codec.plan, file.fs.size(file.path), offset, stride, None)
        except DecodeError as error:
            raise _in_file(error, file) from None
        partitions += [
            _Partition(file, offset + row * stride, stride, min(step, count - row), row)
            for row in range(0, count, step)
        ]
    wanted = codec.unpack_arrow(b"", fields=fields)
    meta = _frame(wanted, 0, codec)
    if not partitions:
        return frames.from_pandas(meta, npartitions=1)
    for name in meta.select_dtypes("category"):
        # A partition adds a category for each number without a label.
        meta[name] = frames.utils.clear_known_categories(meta[name])
    return frames.from_map(
        _Reader(codec, wanted.schema), partitions, meta=meta, label="read-records"
    )


class _Reader:
    def __init__(self, codec: Codec[Any], schema: Any) -> None:
        self._codec, self._schema = codec, schema

    def __call__(self, part: _Partition) -> Any:
        from bitlayout.columns.arrow import require_strings

        end = part.start + (part.length - 1) * part.stride + self._codec.size
        data = part.file.fs.cat_file(part.file.path, start=part.start, end=end)
        try:
            with rows_from(part.first_row):
                table = self._codec.unpack_arrow(
                    data,
                    fields=self._schema.names,
                    stride=part.stride,
                    count=part.length,
                    threads=1,
                )
                require_strings(table, self._schema)
        except DecodeError as error:
            raise _in_file(error, part.file) from None
        return _frame(table, part.first_row, self._codec)


def _in_file(error: DecodeError, file: Any) -> DecodeError:
    return DecodeError(f"{error.args[0]} (in {file.path})", error.field, error.row)


def _frame(table: Any, first_row: int, codec: Codec[Any]) -> Any:
    """NumPy dtypes where they lose nothing; Arrow's for what can be absent or is no scalar."""
    import pandas as pd

    series = {}
    for name, array in zip(table.column_names, table.columns, strict=True):
        column = columns_of(codec.plan).by_name[name]
        is_label = column.leaf.field.schema.enum and not column.dims
        needs_arrow = column.conditions or column.shape or column.is_blob
        series[name] = array.to_pandas(
            types_mapper=pd.ArrowDtype if needs_arrow and not is_label else None
        )
    frame = pd.DataFrame(series)
    frame.index = pd.RangeIndex(first_row, first_row + len(frame))
    return frame
