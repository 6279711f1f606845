"""Rows of JSON Lines, CSV or Parquet to records' bytes."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Any, Protocol

from bitlayout.adapters.plain_data import from_plain
from bitlayout.codec.codec import Codec, any_engine_of, engine_of
from bitlayout.engines.gaps import GapCheck
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import EncodeError
from bitlayout.readers.source import Unreadable
from bitlayout.readers.text import Undecodable, text_lines
from bitlayout.rows.assembly import MappingBuilder
from bitlayout.rows.formats import Format
from bitlayout.rows.json_lines import read_json_lines
from bitlayout.rows.spreadsheet import CsvColumns, FixedColumns, read_csv
from bitlayout.rows.values import Row
from bitlayout.schema import limits

# A line has room for a long name and a value for each bit, and for many arms beside that.
_CHARACTERS_PER_BIT = 256


class _Rows(Protocol):
    """How one kind of layout is read from text."""

    longest_line: int

    def csv(self) -> CsvColumns: ...

    def json(self, lines: Iterator[str]) -> Iterator[Row]: ...

    def packed(self, row: Row) -> bytes: ...


class _FixedRows:
    def __init__(self, codec: Codec[Any], base: Any) -> None:
        self._codec, self._base, self._gap_check = codec, base, GapCheck(engine_of(codec))
        self.longest_line = limits.SOURCE_BYTES + _CHARACTERS_PER_BIT * codec.plan.shape.width

    def csv(self) -> CsvColumns:
        return FixedColumns(self._codec.plan, MappingBuilder(self._codec, self._base))

    def json(self, lines: Iterator[str]) -> Iterator[Row]:
        return read_json_lines(lines, partial(from_plain, self._codec.plan), self._codec.plan)

    def packed(self, row: Row) -> bytes:
        record = self._codec.pack(self._base, **row.values)
        if row.gaps and self._base is None:
            self._gap_check.require_filled(row.gaps, row.values, record)
        return record


def read_rows(
    codec: Codec[Any],
    stream: IO[bytes],
    format: Format,
    base: Any,
    encoding: str | None = None,
    delimiter: str = ",",
) -> Iterator[bytes]:
    """The bytes of one or more records at a time. `delimiter` is for a header that shows none."""
    if format is Format.PARQUET:
        from bitlayout.rows.parquet import read_parquet  # Brings NumPy, which is slow to load.

        yield from read_parquet(codec, stream, base)
        return
    if not isinstance(engine := any_engine_of(codec), PythonEngine):
        from bitlayout.rows.sequences.encoding import SequenceRows

        layout: _Rows = SequenceRows(engine, base)
    else:
        layout = _FixedRows(codec, base)
    lines = _refusing_nuls_in_first(text_lines(stream, encoding, longest=layout.longest_line))
    rows = read_csv(layout.csv(), lines, delimiter) if format is Format.CSV else layout.json(lines)
    try:
        for number, row in enumerate(rows):
            try:
                yield layout.packed(row)
            except EncodeError as error:
                raise EncodeError(f"line {row.line}: {error} (row {number})", error.field) from None
    except Undecodable as error:
        raise EncodeError(
            f"line {error.line}: {error.message}; save it as UTF-8, or name its encoding: "
            "Excel's plain CSV needs --encoding cp1252 in Western Europe and the Americas"
        ) from None
    except Unreadable as error:
        raise EncodeError(f"line {error.line}: {error.message}") from None


def _refusing_nuls_in_first(lines: Iterator[str]) -> Iterator[str]:
    """A header or a JSON object has none, and the errors that they would cause hide why."""
    first = next(lines, "")
    if "\0" in first:
        raise EncodeError(
            "has NULs in its first line, so it is no text, or is UTF-16 without a byte-order mark; "
            "for that, add --encoding utf-16le"
        )
    yield first
    yield from lines
