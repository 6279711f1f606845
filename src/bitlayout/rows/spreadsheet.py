"""CSV that a spreadsheet opens safely, and CSV as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, Protocol

from bitlayout.adapters.plain_data import to_plain
from bitlayout.columns.escapes import escaped, unescaped
from bitlayout.compiler.plan import Plan
from bitlayout.engines.checks import data_error
from bitlayout.errors import EncodeError
from bitlayout.rows.assembly import MappingBuilder
from bitlayout.rows.cells import Cell, cell_named, repeated
from bitlayout.rows.locale_numbers import plain_number
from bitlayout.rows.values import Row, Values
from bitlayout.schema import limits
from bitlayout.schema.faults import KeyPath

_DELIMITERS = ",;\t|"
# Apostrophes count too, so that reading can tell ours from the user's.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def csv_header(names: Sequence[str], delimiter: str = ",") -> str:
    misleading = any(map(_misleads_unquoted, names))
    text = io.StringIO()
    quoting: Any = csv.QUOTE_ALL if misleading else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerow(map(_guarded, names))
    return text.getvalue()


def _misleads_unquoted(name: str) -> bool:
    """A reader might cut it at a semicolon, trim it, or take its start for a byte-order mark."""
    return bool(set(name) & set(_DELIMITERS)) or name != name.strip() or name.startswith("\ufeff")


def csv_lines(rows: Iterable[Iterable[Any]], delimiter: str = ",") -> str:
    """The cells must have been through `csv_cell`, unless they are integers."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def csv_cell(value: Any) -> Any:
    if type(value) is int or value is None:
        return value
    if isinstance(value, bool):
        return str(value).lower()
    plain = to_plain(value)
    return _guarded(plain) if isinstance(plain, str) and not isinstance(value, float) else plain


def _guarded(text: str) -> str:
    """As text that can be saved as UTF-8, and that no spreadsheet runs as a formula."""
    text = escaped(text)
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    text = text[1:] if text.startswith("'") and _FORMULA.match(text) else text
    return unescaped(text)


class CsvColumn(Protocol):
    @property
    def path(self) -> KeyPath: ...

    @property
    def is_text(self) -> bool: ...

    @property
    def is_whole_array(self) -> bool: ...

    @property
    def may_be_empty(self) -> bool: ...


class CsvColumns(Protocol):
    """The columns that a layout may have."""

    # In one cell.
    most_characters: int

    @property
    def names(self) -> Collection[str]:
        """Those that a heading may spell in any letter case."""

    def column(self, name: str) -> CsvColumn:
        """It raises `EncodeError` if there is none such."""

    def row(self, cells: list[tuple[Any, str]], delimiter: str) -> tuple[Values, Iterable[KeyPath]]:
        """The values and the gaps, from each column and its text."""


class FixedColumns:
    most_characters = 6 * limits.RECORD_BYTES

    def __init__(self, plan: Plan, builder: MappingBuilder) -> None:
        self._plan, self._builder, self.names = plan, builder, plan.fields

    def column(self, name: str) -> Cell:
        return cell_named(self._plan, name)

    def row(
        self, cells: list[tuple[Cell, str]], delimiter: str
    ) -> tuple[Values, Iterable[KeyPath]]:
        given, empty = [], []
        for cell, item in cells:
            if item.strip() or (item and cell.is_text) or item in cell.field.conversion.labels:
                given.append((cell, cell_value(cell, unguarded(item), delimiter)))
            else:
                empty.append(cell)
        values = self._builder.values(given, [cell for cell in empty if cell.empty_is_a_value])
        return values, [cell.path for cell in empty if not cell.empty_is_a_value]


def read_csv(layout: CsvColumns, lines: Iterator[str], usual_delimiter: str) -> Iterator[Row]:
    """`usual_delimiter` is for a header that shows none."""
    csv.field_size_limit(layout.most_characters)
    skipped, announced, header = _header(layout, lines)
    delimiter = announced or _delimiter(layout, header, usual_delimiter)
    reader = _reader(header, lines, delimiter)
    try:
        cells = _columns(layout, next(reader))
        # Otherwise a row of empty cells is only a spacer.
        may_be_all_empty = all(cell.may_be_empty for cell in filter(None, cells))
        for row in reader:
            is_lone_gap = len(cells) == 1 and row == [""]  # `""`, as pandas writes it.
            if any(item.strip() for item in row) or (row and may_be_all_empty) or is_lone_gap:
                _require_same_columns(cells, row, delimiter)
                named = [(cell, item) for cell, item in zip(cells, row, strict=False) if cell]
                yield Row(skipped + reader.line_num, *layout.row(named, delimiter))
    except (csv.Error, EncodeError) as error:
        field = getattr(error, "field", None)
        raise EncodeError(f"line {skipped + reader.line_num}: {error}", field) from None


def _header(layout: CsvColumns, lines: Iterator[str]) -> tuple[int, str | None, str]:
    """How many lines are before the header, the delimiter that they announce, and the header."""
    delimiter = None
    for skipped, line in enumerate(lines):
        if line.rstrip("\r\n").strip('"') in layout.names:  # Even one named `;`.
            return skipped, delimiter, line
        if announced := re.fullmatch(r'"?sep=(.)"?\s*', line):
            delimiter = announced[1]
        elif line.strip(',;\t \r\n"') or line.count('"') % 2:  # A name may start with a newline.
            return skipped, delimiter, line
    raise EncodeError("is empty; its first row must name the fields")


def _delimiter(layout: CsvColumns, header: str, usual: str) -> str:
    """The commonest in the header, unless only another cuts it into names of fields."""
    candidates = sorted(usual + _DELIMITERS, key=_outside_quotes(header).count, reverse=True)
    for delimiter in candidates:
        with suppress(csv.Error, EncodeError):
            _columns(layout, next(_reader(header, (), delimiter)))
            return delimiter
    return candidates[0]


def _outside_quotes(line: str) -> str:
    return re.sub('"[^"]*"?', '""', line)


def _reader(header: str, lines: Iterable[str], delimiter: str) -> Any:
    # Someone who types a space after each delimiter of the header does so in the rows too.
    bare = _outside_quotes(header)
    spaced = 0 < bare.count(delimiter) == bare.count(f"{delimiter} ")
    return csv.reader(
        chain([header], lines), delimiter=delimiter, skipinitialspace=spaced, strict=True
    )


def _columns(layout: CsvColumns, names: list[str]) -> list[CsvColumn | None]:
    cells: list[CsvColumn | None] = []
    for name in map(unguarded, names):
        try:
            name = name if name in layout.names else name.strip()
            cells.append(_column(layout, name) if name else None)
        except EncodeError as error:
            message = f"the first row must name fields, but {error}"
            if not any(other.strip() in layout.names for other in names):
                message += ". Remove any title above the row of names"
            raise EncodeError(message, name) from None
    if twice := repeated(filter(None, cells)):
        raise data_error(EncodeError, twice.path, "heads two columns; keep one")
    return cells


def _column(layout: CsvColumns, heading: str) -> CsvColumn:
    """A heading may be in another letter case, as long as only one field has that name."""
    try:
        return layout.column(heading)
    except EncodeError:
        alike = [name for name in layout.names if name.casefold() == heading.casefold()]
        if len(alike) != 1:
            raise
    return layout.column(alike[0])


def cell_value(cell: Cell, text: str, delimiter: str) -> Any:
    labels = cell.field.conversion.labels
    if cell.is_one_number and text not in labels and text.strip() not in labels:
        text = plain_number(cell, text.strip(), delimiter)
    return cell.parsed(text)


def _require_same_columns(cells: list[CsvColumn | None], row: list[str], delimiter: str) -> None:
    unnamed = (item for i, item in enumerate(row) if i >= len(cells) or not cells[i])
    if any(item.strip() for item in unnamed):
        raise EncodeError("has a value in a column with no name; name the column or remove it")
    counts = f"has {len(row)} cells, but the first row names {len(cells)}"
    if any(cells[len(row) :]):
        raise EncodeError(counts)
    if len(cells) == 1 < len(row) and cells[0] and cells[0].is_text:
        # With one column nothing shows the delimiter, so this may be part of the text.
        raise EncodeError(f"{counts}; put quotes around text that holds {delimiter!r}")
