"""A table's cells, by what their columns hold."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from bitlayout.errors import Problem, SchemaError
from bitlayout.importers.tables import cells
from bitlayout.importers.tables.files import SheetRow, Table
from bitlayout.wording import shown

T = TypeVar("T")

_ONLY_COUNTS = re.compile(
    r"^#?$|\b(?:no|nr|num|number|id|idx|index|item|row|line|page|section|table|rev|revision|ver"
    r"|version|tolerance|accuracy|nominal|example|since|year|spn|pgn|apid|rate|cycle|period|priority|limit|alarm|typ|typical)\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[+-]?\d[\d.,]*(?:e[+-]?\d+)?|0x[0-9a-f_]+", re.IGNORECASE)
_FULL_WIDTH = re.compile("[\uff01-\uff5e]+")
_SIGN = re.compile(r"(?:un)?signed", re.IGNORECASE)
_LABELS = re.compile(r"\d\w*\s*[=:]\s*[^\W\d]")
_NUMERIC = ("base", "address", "byte", "dword", "mask", "stride", "reset", "register_reset")
_FREE_TEXT = ("block", "register", "field", "unit", "values", "description", "register_description")


class TableColumns:
    """`index` has the place of each column."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.index = dict(table.headings.index)
        # Where one column names both registers and their fields: the rows of the registers.
        self.register_rows: set[int] = set()
        # By their places, the unread columns that may change a field, and what they seem to hold.
        self._doubtful = dict(table.headings.doubtful)
        # The headings of the unknown columns that hold whole numbers other than 0 and 1.
        self.unread_numbers: list[str] = []
        self._hex: set[str] = set()
        self._zero_padded: set[str] = set()

    def settle_bases(self) -> None:
        """Works out which columns are hex, once each has its meaning."""
        self._hex = set(filter(self.is_hex, _NUMERIC))
        self._zero_padded = set(filter(self._is_zero_padded, _NUMERIC)) - self._hex

    def __contains__(self, column: str) -> bool:
        return column in self.index

    def has_any(self, *columns: str) -> bool:
        return any(column in self.index for column in columns)

    def text(self, row: SheetRow, column: str) -> str:
        """Empty for a cell such as `N/A`, except among the fields, where that is reserved bits."""
        if column not in self.index:
            return ""
        if self.register_rows and column in ("register", "field", "bits"):
            is_register = row.number in self.register_rows
            if is_register != (column == "register"):
                return ""
        text = _cell(row, self.index[column])
        if column == "signed" and text == "-" and "+" in self._signs:
            return text
        if column not in _FREE_TEXT:
            # Full-width digits and letters. A raised digit is a power, and must not join its base.
            text = _FULL_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
            text = "" if text.lower() in ("na", "none") else text
        return "" if column != "field" and cells.says_nothing(text) else text

    @cached_property
    def _signs(self) -> set[str]:
        return {_cell(row, self.index["signed"]) for row in self.table.rows}

    def parsed(self, row: SheetRow, column: str, parse: Callable[[str], T]) -> T | None:
        """None for an empty cell. A `ValueError` becomes an error that names the cell."""
        text = self.text(row, column)
        try:
            return parse(text) if text else None
        except ValueError as error:
            raise self.fault(row, column, str(error)) from None

    def number(self, text: str, column: str) -> int:
        """Raises `ValueError`."""
        if column in self._zero_padded and re.fullmatch(r"[1-9]\d+", text):
            raise ValueError(
                f"{shown(text)} may be hex, since others in its column have a leading zero; "
                "add (hex) to the heading, or remove those zeros"
            )
        return cells.number(text, is_hex=column in self._hex)

    def place(self, row: SheetRow, column: str) -> int | None:
        """An address, or the number of a byte or a word."""
        number = self.parsed(row, column, lambda text: self.number(text, column))
        if number is not None and number < 0:
            raise self.fault(row, column, "must be 0 or more")
        return number

    def heading(self, column: str) -> str:
        """Empty if there is no such column."""
        return self.table.headings.cells[self.index[column]] if column in self.index else ""

    def doubtful(self, row: SheetRow, kind: str) -> Iterator[tuple[str, str]]:
        """The heading and text of each unread cell that may hold a `conversion` or `condition`."""
        headings = self.table.headings
        for place, held in self._doubtful.items():
            text = _cell(row, place)
            if held == kind and not cells.says_nothing(text) and text.lower() != "none":
                yield headings.cells[place], text

    def _unknown(self) -> Iterator[tuple[int, str, set[str]]]:
        """The place, heading and texts of each column whose heading says nothing to us."""
        headings = self.table.headings
        known = {
            *headings.index.values(),
            *self.index.values(),
            *self._doubtful,
            *headings.unwanted,
        }
        for place, heading in enumerate(headings.cells):
            if place not in known and not _ONLY_COUNTS.search(heading):
                texts = {_cell(row, place) for row in self.table.rows}
                if texts := {text for text in texts if not cells.says_nothing(text)}:
                    yield place, heading, texts

    def settle_unknown(self) -> None:
        """Cells may show what their heading does not: signs, labels, or parts of a calibration."""
        for place, heading, texts in list(self._unknown()):
            if all(map(_SIGN.fullmatch, texts)):
                self.index.setdefault("signed", place)
            elif all(map(_LABELS.match, texts)):
                self.index.setdefault("values", place)
            elif texts - {"0", "1"} and all(map(_NUMBER.fullmatch, texts)):
                if not any(map(cells.is_no_place, texts)):
                    self.unread_numbers.append(heading)
                if "conversion" not in self.table.headings.stated:
                    self._doubtful[place] = "conversion"

    def problem(self, row: SheetRow, column: str | None, message: str) -> Problem:
        """It names the cell as a spreadsheet does."""
        place = ""
        if column in self.index:
            place = f"cell {_letters(self.index[column])}{row.number} ({self.heading(column)})"
            if self.table.sheet.delimiter is None and not self.table.sheet.is_worksheet:
                place = f"column {self.heading(column)}"
        if self.table.sheet.is_worksheet:
            place = f"sheet {self.table.sheet.name!r}, {place or f'row {row.number}'}"
        return Problem(place, message, self.table.file, row.number)

    def refusal(self, message: str) -> SchemaError:
        """Of the row of headings."""
        return self.fault(SheetRow(self.table.line, []), None, message)

    def fault(self, row: SheetRow, column: str | None, message: str) -> SchemaError:
        return SchemaError([self.problem(row, column, message)])

    def texts(self, column: str) -> Iterator[str]:
        return filter(None, (self.text(row, column) for row in self.table.rows))

    def is_hex(self, column: str) -> bool:
        if column not in self.index:
            return False
        texts = list(self.texts(column))
        has_marks = any(text.lower().startswith("0x") for text in texts)
        is_shown = not has_marks and any(map(cells.is_bare_hex, texts))
        return is_shown or "hex" in self.heading(column).lower()

    def rename(self, old: str, new: str) -> None:
        place = self.index.pop(old)
        self.index.setdefault(new, place)

    def bits_or_bytes(self, column: str, *, if_bits: str, if_bytes: str) -> SchemaError:
        heading = self.heading(column)
        return self.refusal(
            f"the column {heading!r} may count bits or bytes; "
            f"add -O columns={if_bits}:{heading} or {if_bytes}:{heading}"
        )

    def grouped_rows(self, *grouping: str) -> Iterator[tuple[tuple[str, ...], SheetRow]]:
        """Each row, after its cells in the columns `grouping`. A blank means the cell above."""
        above = dict.fromkeys(grouping, "")
        for row in self.table.rows:
            above = {one: self.text(row, one) or above[one] for one in grouping}
            yield tuple(above.values()), row

    def differs_within(self, column: str, *grouping: str) -> bool:
        first_texts: dict[tuple[str, ...], str] = {}
        for key, row in self.grouped_rows(*grouping):
            text = self.text(row, column)
            if text and first_texts.setdefault(key, text) != text:
                return True
        return False

    def neighbours(self, offset: str, size: str) -> Iterator[tuple[tuple[int, int], ...]]:
        """The offset and size of each field, and of the next one in its register."""
        registers: dict[str, list[tuple[int, int]]] = {}
        register, is_hex = "", self.is_hex(offset)
        for row in self.table.rows:
            register = self.text(row, "register") or register
            with suppress(ValueError):
                place = cells.number(self.text(row, offset), is_hex=is_hex)
                registers.setdefault(register, []).append(
                    (place, cells.count(self.text(row, size)))
                )
        for fields in registers.values():
            yield from pairwise(sorted(fields))

    def _is_zero_padded(self, column: str) -> bool:
        return any(re.fullmatch(r"0\d+", text) for text in self.texts(column))


def _cell(row: SheetRow, place: int) -> str:
    return " ".join(row.cells[place].split()) if place < len(row.cells) else ""


def _letters(index: int) -> str:
    """A, B, ... Z, AA."""
    rest, last = divmod(index, 26)
    return (_letters(rest - 1) if rest else "") + chr(ord("A") + last)
