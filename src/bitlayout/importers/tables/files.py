"""The tables in a CSV, TSV or Markdown file or in a workbook, as text."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from bitlayout.extras import require
from bitlayout.importers.tables import arrays
from bitlayout.importers.tables.headings import Headings
from bitlayout.readers.source import file_error
from bitlayout.readers.text import read_text
from bitlayout.schema import limits

_DELIMITERS = ",;\t|"
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_STYLE_TAG = re.compile(
    r"</?(?:a|b|i|u|em|strong|code|sub|sup|span|p)(?:\s[^>]*)?>|<!--.*", re.DOTALL
)
# A heading that says what follows, and not which register it is of.
_SUBHEADING = re.compile(
    r"(?:[\d.]+\s+)?(?:register )?(?:bit ?)?(?:fields?|bits?)(?: descriptions?| definitions?)?:?",
    re.IGNORECASE,
)
# The line above each table of a page from `export --to markdown`.
_OWN_FACTS = re.compile(
    r"(?P<width>\d{1,9}) bits, (?P<byte_order>little|big)-endian, (?P<bit_order>[lm]sb0)"
    r"(?:, in (?P<word_width>\d\d)-bit words)?(?:, in (?P<access_width>\d{1,3})-bit accesses)?"
    r"(?:, undeclared access (?P<undeclared_access>unknown))?"
    r"(?:; resets to (?P<reset>0x[0-9a-f]+))?[.;].*"
)
_OTHER_ORDER = re.compile(
    r"(?:^|\b(?:are|is|in|order|endianness)\W+)big.?endian|(?:byte order|endianness)\W+big"
    r"|bit 0 is the (?:msb|most.significant)|\bmsb ?0\b",
    re.IGNORECASE,
)
_ADDRESS_NOTE = re.compile(r"(?:address offset|address|offset)\s*[:=]\s*\w+", re.IGNORECASE)


class SheetRow(NamedTuple):
    number: int
    cells: list[str]


class Sheet(NamedTuple):
    """Rows under a name: a file's, a worksheet's or a Markdown heading."""

    name: str
    rows: list[SheetRow]
    is_worksheet: bool = False
    # What parts the cells, where an unquoted one could have split a cell in two.
    delimiter: str | None = None
    # Text such as `Offset: 0x10`, between a Markdown heading and its table.
    address_note: str = ""
    # The description, width, orders and reset that a page of ours states above the table.
    stated: Mapping[str, str] = MappingProxyType({})
    # A sentence before the table that speaks of an order other than the usual.
    order_note: str = ""
    # Written in HTML, within Markdown, and so its rows are not read.
    is_html: bool = False

    def words_of_another_order(self) -> str:
        """Such as `are big-endian`, in the text around its tables."""
        filled = ([cell for cell in row.cells if cell] for row in self.rows)
        texts = [self.order_note, *(cells[0] for cells in filled if len(cells) == 1)]
        match = _OTHER_ORDER.search("\n".join(texts).strip())
        return match[0] if match else ""


@dataclass
class Table:
    """The rows under one row of headings. `title` is the text that stands alone above it."""

    file: str
    sheet: Sheet
    headings: Headings
    line: int
    title: str | None
    rows: list[SheetRow] = field(default_factory=list)


def sheets_of(path: Path, stated: dict[str, str], encoding: str | None) -> list[Sheet]:
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        workbooks = require(f"{__package__}.workbooks", "xlsx", "reading a workbook")
        return list(workbooks.worksheets(path))
    text = read_text(path, encoding)
    if suffix == ".md":
        return list(_markdown_tables(text, path.stem))
    return [_delimited(text, path, stated)]


def tables_in(sheet: Sheet, path: Path, stated: dict[str, str]) -> list[Table]:
    tables: list[Table] = []
    title: SheetRow | None = None
    for row in sheet.rows:
        filled = [cell for cell in row.cells if cell]
        if not filled:
            continue
        if len(filled) > 1 and (headings := Headings(row.cells, stated)).head_a_table:
            if title and tables and tables[-1].rows[-1:] == [title]:
                tables[-1].rows.pop()
            text = next(filter(None, title.cells)) if title else None
            tables.append(Table(str(path), sheet, headings, row.number, text))
        elif tables and not filled[0].startswith(("# ", "// ")):
            tables[-1].rows.append(row)
        title = row if len(filled) == 1 else None
    return tables


def _delimited(text: str, path: Path, stated: dict[str, str]) -> Sheet:
    """The delimiter is the one under which some row is a row of headings."""
    usual = "\t" if path.suffix.lower() == ".tsv" else ","
    found = (one for one in usual + _DELIMITERS if one in text and _has_headings(text, one, stated))
    delimiter = next(found, None) or max(usual + _DELIMITERS, key=text.count)
    reader = _reader(text, delimiter, strict=delimiter != "\t")
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(SheetRow(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise file_error(path, f"is not valid CSV: {error}; check its quotes", line) from None
    return Sheet(path.stem, rows, delimiter=delimiter)


def _reader(text: str, delimiter: str, *, strict: bool) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _has_headings(text: str, delimiter: str, stated: dict[str, str]) -> bool:
    rows = (cells for cells in _reader(text, delimiter, strict=False) if len(cells) > 1)
    try:
        return any(Headings([cell.strip() for cell in row], stated).head_a_table for row in rows)
    except csv.Error:
        return False


def _markdown_tables(text: str, name: str) -> Iterator[Sheet]:
    from markdown_it import MarkdownIt

    rows: list[SheetRow] = []
    previous = address_note = order_note = last_paragraph = ""
    stated: dict[str, str] = {}
    for token in MarkdownIt("commonmark").enable("table").parse(text):
        if token.type == "tr_open" and token.map:
            rows.append(SheetRow(token.map[0] + 1, []))
        elif previous in ("th_open", "td_open"):
            rows[-1].cells.append(_without_markup(token))
        elif previous == "heading_open":
            last_paragraph = ""
            if (heading := _without_markup(token)) and not _SUBHEADING.fullmatch(heading):
                name, address_note = heading, ""
        elif previous == "paragraph_open":
            paragraph = _without_markup(token)
            if note := _ADDRESS_NOTE.match(paragraph):
                address_note = note[0]
            elif facts := _OWN_FACTS.fullmatch(paragraph):
                stated = {key: fact for key, fact in facts.groupdict().items() if fact}
                stated["description"] = last_paragraph
            elif _OTHER_ORDER.search(paragraph):
                order_note = paragraph
            last_paragraph = paragraph
        elif token.type == "html_block" and "<table" in token.content.lower() and token.map:
            yield Sheet(name, [SheetRow(token.map[0] + 1, [])], is_html=True)
        elif token.type == "table_close":
            if rows[0].cells == ["Address", "Name", "Layout"]:
                rows = list(islice(_own_map(rows), limits.IMPORTED_ENTRIES + 2))
            yield Sheet(name, rows, address_note=address_note, stated=stated, order_note=order_note)
            rows, stated = [], {}
        previous = token.type


def _own_map(rows: list[SheetRow]) -> Iterator[SheetRow]:
    """A page of ours lists an array once, even one with several indices."""
    for number, (address, name, layout) in rows:
        for cells in arrays.own_elements(address, name):
            yield SheetRow(number, [*cells, layout])


def _without_markup(inline: Any) -> str:
    texts = []
    for token in inline.children or ():
        if token.type == "html_inline":  # Any other tag is text, as in CH<n>.
            texts.append(_STYLE_TAG.sub("", _LINE_BREAK.sub(" ", token.content)))
        elif token.type == "softbreak":
            texts.append(" ")
        else:
            texts.append(token.content)
    return "".join(texts).strip()
