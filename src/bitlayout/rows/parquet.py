"""Rows as Parquet."""

import io
from collections.abc import Iterator, Sequence
from typing import IO, Any

from bitlayout.codec.codec import Codec
from bitlayout.columns import batches
from bitlayout.columns.column import Columns
from bitlayout.compiler.leaves import leaves
from bitlayout.compiler.plan import Plan
from bitlayout.errors import EncodeError
from bitlayout.extras import require
from bitlayout.numeric import round_up_div
from bitlayout.rows.integers import EXACT_DIGITS

# A writer keeps notes on each column of each row group, so a wide table needs larger groups.
_COLUMNS_PER_BLOCK = 64
_MOST_BLOCKS = 8
# In a file's metadata. Stored numbers would otherwise pass for values, and be scaled again.
_RAW_MARK = b"bitlayout.raw"
_INDEX_NAMES = ("__index_level_", "__null_dask_index__")


def rows_at_once(plan: Plan, fields: Sequence[str] | None, stride: int) -> int:
    """How many rows to hold as columns, which may take far more room than their records."""
    columns = Columns(plan).chosen(None if fields is None else tuple(fields))
    row_bytes = sum(column.depth * column.item_bytes for column in columns)
    blocks = min(round_up_div(len(columns), _COLUMNS_PER_BLOCK), _MOST_BLOCKS)
    return max(1, blocks * batches.BLOCK_BYTES // max(stride, row_bytes))


def marked_raw(schema: Any) -> Any:
    return schema.with_metadata({**(schema.metadata or {}), _RAW_MARK: b"true"})


def parquet_writer(file: IO[bytes], schema: Any) -> Any:
    parquet = require("pyarrow.parquet", "arrow", "writing Parquet")
    labelled = [field.name for field in schema if "dictionary" in str(field.type)]
    return parquet.ParquetWriter(file, schema, use_dictionary=labelled, write_page_checksum=True)


def read_parquet(codec: Codec[Any], stream: IO[bytes], base: Any) -> Iterator[bytes]:
    """The bytes of many records at a time."""
    parquet = require("pyarrow.parquet", "arrow", "reading Parquet")
    import pyarrow

    integers = {leaf.name for leaf in leaves(codec.plan) if leaf.field.conversion.value_type is int}
    texts = {leaf.name for leaf in leaves(codec.plan) if leaf.field.conversion.value_type is str}
    first_row = 0
    try:
        # Parquet's index is at its end, so a pipe has to be read whole.
        seekable = stream if stream.seekable() else io.BytesIO(stream.read())
        source = parquet.ParquetFile(seekable, page_checksum_verification=True)
        if _RAW_MARK in (source.schema_arrow.metadata or {}) and not codec.plan.interpreted:
            raise EncodeError("holds stored numbers, as `decode --raw` writes; encode with --raw")
        most_rows = rows_at_once(codec.plan, None, codec.size)
        for batch in source.iter_batches(most_rows, use_threads=False):
            bases = None if base is None else bytes(base) * len(batch)
            with batches.rows_from(first_row):
                columns = _unescaped(_as_before_pandas(batch, integers), texts)
                yield bytes(codec.pack_columns(columns, base=bases))
            first_row += len(batch)
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise EncodeError(f"is not a readable Parquet file: {error}") from None


def _unescaped(batch: Any, texts: set[str]) -> Any:
    """Text without our mark is taken as it stands, unless pandas may have dropped that mark."""
    from bitlayout.rows.arrow_strings import is_text, unescaped_text

    for index, field in enumerate(batch.schema):
        if field.name in texts and (is_text(field) or b"pandas" in (batch.schema.metadata or {})):
            batch = batch.set_column(index, field.name, unescaped_text(batch.column(index)))
    return batch


def _as_before_pandas(batch: Any, integers: set[str]) -> Any:
    """pandas and Dask add an index, and turn a column of integers that has gaps into floats."""
    import pyarrow as pa
    import pyarrow.compute as pc

    batch = batch.drop_columns([n for n in batch.column_names if n.startswith(_INDEX_NAMES)])
    for index, field in enumerate(batch.schema):
        if field.name in integers and pa.types.is_float64(field.type):
            floats = batch.column(index)
            is_exact = pc.less(pc.abs(floats), 10**EXACT_DIGITS)
            is_whole = pc.equal(pc.floor(floats), floats)
            if pc.all(pc.and_(is_exact, is_whole), min_count=0).as_py():
                batch = batch.set_column(index, field.name, floats.cast(pa.int64()))
    return batch
