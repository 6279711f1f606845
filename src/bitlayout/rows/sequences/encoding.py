"""Rows of text to sequential records."""

from collections.abc import Iterable, Iterator
from typing import Any

from bitlayout.adapters.plain_sequences import PlainReader
from bitlayout.errors import DecodeError, EncodeError
from bitlayout.rows.json_lines import read_json_lines
from bitlayout.rows.sequences.csv_cells import SequenceColumns
from bitlayout.rows.sequences.cutting import needs_the_end
from bitlayout.rows.values import Row
from bitlayout.schema import limits
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.tables.row_packer import RowPacker


def kept_apart(engine: SequenceEngine, records: Iterable[bytes]) -> Iterator[bytes]:
    """For a file, in which a record that reads to the end would swallow the next."""
    if not needs_the_end(engine):
        yield from records
        return
    last = None
    for row, record in enumerate(records):
        if last is not None and not _ends_before(engine, last, record):
            raise EncodeError(
                f"a {engine.plan.name} reads to the end of its input, so this one would pass for "
                "part of the one before; nest the layout in a field with a size, or use a stream",
                row=row,
            )
        yield (last := record)


def _ends_before(engine: SequenceEngine, first: bytes, second: bytes) -> bool:
    try:
        return len(bytes(engine.runner.unpack_from(first + second))) == len(first)
    except DecodeError:
        return False


class SequenceRows:
    longest_line = limits.SEQUENCE_BYTES

    def __init__(self, engine: SequenceEngine, base: Any) -> None:
        self._engine, self._base, self._packer = engine, base, RowPacker(engine)

    def csv(self) -> SequenceColumns:
        return SequenceColumns(self._engine)

    def json(self, lines: Iterator[str]) -> Iterator[Row]:
        return read_json_lines(lines, PlainReader(self._engine).record, None)

    def packed(self, row: Row) -> bytes:
        return self._packer.pack(row.values, self._base)
