"""The rows that `decode --file` writes."""

from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from bitlayout.cli import terminal
from bitlayout.cli.shown_values import row_text
from bitlayout.rows.cells import Cell
from bitlayout.rows.decoding import Decoder
from bitlayout.rows.formats import Format
from bitlayout.rows.json_lines import json_lines
from bitlayout.rows.spreadsheet import csv_cell, csv_header, csv_lines
from bitlayout.rows.values import Values, as_label, change_values, labelled_names
from bitlayout.wording import printable

if TYPE_CHECKING:
    from bitlayout.rows.sequences.decoding import SequenceDecoder


def write_rows(
    decoder: "Decoder | SequenceDecoder", file: IO[bytes], format: Format, delimiter: str
) -> None:
    if format is Format.PARQUET:
        from bitlayout.rows.parquet import parquet_writer  # Brings NumPy, which is slow to load.

        with parquet_writer(file, decoder.arrow_schema()) as writer:
            for table in decoder.arrow_tables():
                writer.write_table(table)
        return
    if not isinstance(decoder, Decoder):
        texts = _sequence_texts(decoder, format, delimiter)
    elif format is Format.TABLE:
        texts = _table(decoder)
    elif format is Format.CSV:
        texts = _csv(decoder, delimiter)
    else:
        texts = _json(decoder)
    for text in texts:
        file.write(text.encode())
        file.flush()  # Whoever reads a pipe sees each record soon after it came.


def _sequence_texts(decoder: "SequenceDecoder", format: Format, delimiter: str) -> Iterator[str]:
    from bitlayout.rows.sequences.csv_cells import cell_at

    if format is not Format.CSV:
        yield from map(json_lines, decoder.batches())
        return
    yield csv_header([".".join(path) for path in decoder.paths], delimiter)
    for batch in decoder.batches():
        rows = ([cell_at(values, path) for path in decoder.paths] for values in batch)
        yield csv_lines(rows, delimiter)


def _json(decoder: Decoder) -> Iterator[str]:
    labelled = labelled_names(decoder.chosen.leaves)
    for batch in decoder.batches():
        change_values(batch.values, labelled, as_label)
        yield json_lines(batch.values)


def _csv(decoder: Decoder, delimiter: str) -> Iterator[str]:
    cells = decoder.chosen.cells()
    yield csv_header([cell.name for cell in cells], delimiter)
    for batch in decoder.batches(len(cells)):
        rows = ([csv_cell(cell.value_in(values)) for cell in cells] for values in batch.values)
        yield csv_lines(rows, delimiter)


def _table(decoder: Decoder) -> Iterator[str]:
    """Columns widen as they must, since the rows to come are not known."""
    cells = decoder.chosen.cells()
    lines = [["row", *(printable(cell.name) for cell in cells)]]
    widths = terminal.column_widths(lines)
    for batch in decoder.batches(len(cells)):
        for row, values in zip(*batch, strict=True):
            lines.append([str(row), *(_table_cell(cell, values) for cell in cells)])
        widths = list(map(max, widths, terminal.column_widths(lines) or widths))
        yield "".join(terminal.aligned(line, widths) + "\n" for line in lines)
        lines = []


def _table_cell(cell: Cell, values: Values) -> str:
    value = cell.value_in(values)
    return "-" if value is None else printable(row_text(cell.field, value))
