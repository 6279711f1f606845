"""Rows of JSON Lines, CSV or Parquet to records' bytes."""

from collections.abc import Iterator
from typing import IO, Any

from bitlayout.codec.codec import Codec, engine_of
from bitlayout.engines.gaps import GapCheck
from bitlayout.errors import EncodeError
from bitlayout.readers.source import Unreadable
from bitlayout.readers.text import Undecodable, text_lines
from bitlayout.rows.assembly import MappingBuilder
from bitlayout.rows.formats import Format
from bitlayout.rows.json_lines import read_json_lines
from bitlayout.rows.spreadsheet import read_csv
from bitlayout.schema import limits

# A line has room for a long name and a value for each bit, and for many arms beside that.
_CHARACTERS_PER_BIT = 256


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
    longest = limits.SOURCE_BYTES + _CHARACTERS_PER_BIT * codec.plan.shape.width
    lines = _refusing_nuls_in_first(text_lines(stream, encoding, longest=longest))
    if format is Format.CSV:
        rows = read_csv(codec.plan, lines, MappingBuilder(codec, base), delimiter)
    else:
        rows = read_json_lines(codec.plan, lines)
    gap_check = GapCheck(engine_of(codec))
    try:
        for row, (line, values, gaps) in enumerate(rows):
            try:
                record = codec.pack(base, **values)
                if gaps and base is None:
                    gap_check.require_filled(gaps, values, record)
                yield record
            except EncodeError as error:
                raise EncodeError(f"line {line}: {error} (row {row})", error.field) from None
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
