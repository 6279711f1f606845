"""Rows as Parquet."""

import io
from collections.abc import Iterator, Sequence
from typing import IO, Any

from bitlayout.codec.codec import Codec, any_engine_of
from bitlayout.columns import batches
from bitlayout.columns.column import Columns
from bitlayout.compiler.plan import Plan
from bitlayout.errors import EncodeError
from bitlayout.extras import require
from bitlayout.numeric import round_up_div
from bitlayout.rows.integers import EXACT_DIGITS
from bitlayout.rows.sequences.cutting import needs_the_end
from bitlayout.sequences.engine import SequenceEngine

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


def file_schema(table: Any, is_raw: bool) -> Any:
    """Of a file that holds tables like this one."""
    from bitlayout.rows.arrow_strings import with_text_escaped

    schema = with_text_escaped(table).schema
    marks = {**(schema.metadata or {}), _RAW_MARK: b"true"}
    return schema.with_metadata(marks) if is_raw else schema


def parquet_writer(file: IO[bytes], schema: Any) -> Any:
    parquet = require("pyarrow.parquet", "arrow", "writing Parquet")
    labelled = [field.name for field in schema if "dictionary" in str(field.type)]
    return parquet.ParquetWriter(file, schema, use_dictionary=labelled, write_page_checksum=True)


def read_parquet(codec: Codec[Any], stream: IO[bytes], base: Any) -> Iterator[bytes]:
    """The bytes of many records at a time."""
    parquet = require("pyarrow.parquet", "arrow", "reading Parquet")
    import pyarrow

    from bitlayout.rows.arrow_strings import may_hold_text

    numbered = codec.unpack_arrow(b"", labels=False).schema
    integers = {field.name for field in numbered if _holds_integers(field.type)}
    texts = {field.name for field in numbered if may_hold_text(field)}
    first_row = 0
    try:
        # Parquet's index is at its end, so a pipe has to be read whole.
        seekable = stream if stream.seekable() else io.BytesIO(stream.read())
        source = parquet.ParquetFile(seekable, page_checksum_verification=True)
        if (
            _RAW_MARK in (source.schema_arrow.metadata or {})
            and not any_engine_of(codec).plan.interpreted
        ):
            raise EncodeError("holds stored numbers, as `decode --raw` writes; encode with --raw")
        for batch in _batches(source, codec):
            bases = None if base is None else bytes(base) * len(batch)
            with batches.rows_from(first_row):
                columns = _unescaped(_as_before_pandas(batch, integers), texts)
                yield bytes(codec.pack_columns(columns, base=bases))
            first_row += len(batch)
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise EncodeError(f"is not a readable Parquet file: {error}") from None


def _holds_integers(kind: Any) -> bool:
    """In a list, they may be the limbs of one."""
    import pyarrow as pa

    return bool(pa.types.is_integer(getattr(kind, "value_type", kind)))


def _batches(source: Any, codec: Codec[Any]) -> Iterator[Any]:
    if not isinstance(engine := any_engine_of(codec), SequenceEngine):
        most_rows = rows_at_once(codec.plan, None, codec.size)
        yield from source.iter_batches(most_rows, use_threads=False)
        return
    # Arrow can't read labels inside lists from two row groups at once.
    for index in range(source.num_row_groups):
        group = source.metadata.row_group(index)
        values = sum(group.column(i).num_values for i in range(group.num_columns))
        size = max(group.total_byte_size, values, 1)
        # Such records can't be told apart once they are joined.
        most_rows = (
            1 if needs_the_end(engine) else max(1, group.num_rows * batches.BLOCK_BYTES // size)
        )
        yield from source.iter_batches(most_rows, [index], use_threads=False)


def _unescaped(batch: Any, texts: set[str]) -> Any:
    """Text without our mark is taken as it stands, unless pandas may have dropped that mark."""
    from bitlayout.columns.arrow_escapes import unescaped_text
    from bitlayout.rows.arrow_strings import may_hold_text

    is_from_pandas = b"pandas" in (batch.schema.metadata or {})
    for index, field in enumerate(batch.schema):
        if field.name in texts and (may_hold_text(field) or is_from_pandas):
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
