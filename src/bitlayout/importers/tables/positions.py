"""The bits that a table's row gives to its field."""

import re

from bitlayout.compiler.site import runs_of
from bitlayout.errors import SchemaError
from bitlayout.importers.tables import cells
from bitlayout.importers.tables.cell_types import CellType
from bitlayout.importers.tables.cells import Ranges, bits_in
from bitlayout.importers.tables.columns import TableColumns
from bitlayout.importers.tables.files import SheetRow
from bitlayout.importers.tables.registers import TableRegister

_MOST_TELLING_FIRST = ("bits", "width", "bytes", "msb", "lsb", "start", "mask", "type")
_DWORD_BYTES = 4
# An array in our own Markdown: `3:0 x 4 every 8`.
REPEATED = re.compile(r"(.*) x (\d{1,7})(?: every (\d{1,7}))?")


class Positions:
    """Takes a table's rows in order, since a blank Byte cell means the byte of the row above."""

    def __init__(self, columns: TableColumns) -> None:
        self._columns = columns
        self._last_byte = 0

    def width(self, row: SheetRow, type: CellType) -> int | None:
        """Bits in one element, if a column of widths states them."""
        column, unit = ("width", 1) if self._columns.text(row, "width") else ("bytes", 8)
        count = self._columns.parsed(row, column, cells.count)
        if count == 0:
            raise self._columns.fault(row, column, "must be 1 or more")
        stated = None if count is None else unit * count
        if type.length and type.width and stated == type.length * type.width:
            return type.width
        if type.length and type.kind == "text" and stated in (None, 8 * type.length):
            return 8
        return stated

    def ranges(self, register: TableRegister, row: SheetRow, type: CellType) -> Ranges:
        """Of the field, or of an array's first element, counted from the register's start."""
        width, byte = self.width(row, type), self._byte(row)
        ranges = self._stated_ranges(row, type, width)
        if ranges is None:
            register.runs_with_memory = True
            return self._next_range(register, row, width or _implied_width(type), byte)
        if not REPEATED.fullmatch(self._columns.text(row, "bits")):
            ranges = _first_element(ranges, type, width)
        if width not in (None, bits_in(ranges)):
            message = f"is {width}, but the field's place has {bits_in(ranges)} bits"
            raise self._columns.fault(row, "width", message)
        if word_end := cells.word_end(self._columns.text(row, "bits")):
            register.runs_with_memory = True
            register.words_end = max(register.words_end, word_end)
        elif self._columns.has_any("byte", "dword"):
            register.runs_with_memory = True
            self._last_byte = self._last_byte if byte is None else byte
            start = 8 * self._last_byte
            if "dword" in self._columns:
                register.words_end = max(register.words_end, start + 8 * _DWORD_BYTES)
            return [(start + low, start + high) for low, high in ranges]
        return ranges

    def element_type(self, row: SheetRow, type: CellType, length: int) -> CellType | None:
        """For a name such as `CH[0..3]`, whose row has the bits of all, if it has a range.

        None if those bits can't be shared out.
        """
        type = type._replace(length=length)
        width = self.width(row, type)
        bits = bits_in(self._stated_ranges(row, type, None) or []) if self._has_range(row) else 1
        if bits == 1 or (bits == type.width and width in (None, bits)):
            return type
        return type._replace(width=bits // length) if bits % length == 0 else None

    def is_shared_out(self, row: SheetRow, element_width: int) -> bool:
        """Whether the row's range has the bits of more than one element."""
        ranges = self._stated_ranges(row, CellType(), None) if self._has_range(row) else None
        return bits_in(ranges or []) > element_width

    def _has_range(self, row: SheetRow) -> bool:
        text = self._columns.text
        return bool(
            text(row, "bits") or text(row, "mask") or (text(row, "msb") and text(row, "lsb"))
        )

    def _byte(self, row: SheetRow) -> int | None:
        byte = self._columns.place(row, "byte")
        dword = self._columns.place(row, "dword")
        return _DWORD_BYTES * dword if byte is None and dword is not None else byte

    def _stated_ranges(self, row: SheetRow, type: CellType, width: int | None) -> Ranges | None:
        """None if the row names no bit."""
        columns = self._columns
        ends = {one: columns.parsed(row, one, cells.count) for one in ("msb", "lsb", "start")}
        given = [end for end in ends.values() if end is not None]
        if ranges := columns.parsed(row, "bits", _ranges_of_an_element):
            if bits_in(ranges) == 1 and width:  # It is only the first bit.
                ranges = _range_from(ranges[0][0], width)
            elif bits_in(ranges) == 1 and (columns.place(row, "mask") or 0).bit_count() > 1:
                ranges = self._masked(row, ranges[0][0])
            # One column may count within a byte, and the other within the record.
            own_ends = {end % 8 for piece in ranges for end in piece}
            for column, end in ends.items():
                if end is not None and end % 8 not in own_ends:
                    raise columns.fault(row, column, "is not an end of the field's bits")
            return ranges
        if not width and len(given) < 2 and columns.text(row, "mask"):
            return self._masked(row, given[0] if given else None)
        if not given:
            return self._masked(row, None) if columns.text(row, "mask") else None
        if len(given) > 1:
            return [(min(given), max(given))]
        width = width or _implied_width(type)
        if width is None and columns.has_any("width", "bytes"):
            raise self._no_bits(row)
        if width and width > 1 and columns.text(row, "msb"):
            raise columns.fault(row, "msb", "needs the field's other end beside it")
        return _range_from(given[0], width or 1)

    def _masked(self, row: SheetRow, shift: int | None) -> Ranges:
        """A mask beside a shift may be in place, or be for the value once it is shifted down."""
        mask = self._columns.place(row, "mask") or 0
        pieces = [(run.start, run.end - 1) for run in reversed(runs_of(mask, mask.bit_count()))]
        if not pieces or (shift is not None and pieces[-1][0] not in (0, shift)):
            raise self._columns.fault(row, "mask", "has no bits that start where the field does")
        up = (shift or 0) if mask & 1 else 0
        return [(low + up, high + up) for low, high in pieces]

    def _next_range(
        self, register: TableRegister, row: SheetRow, width: int | None, byte: int | None
    ) -> Ranges:
        """A field starts at its byte, or else after the last field, as do two with one byte."""
        if width is None or (byte is None and self._columns.has_any("bits", "msb", "lsb")):
            raise self._no_bits(row)
        if byte is not None and (byte != self._last_byte or not register.fields):
            self._last_byte = byte
            return _range_from(8 * byte, width)
        return _range_from(register.fields[-1].end if register.fields else 0, width)

    def _no_bits(self, row: SheetRow) -> SchemaError:
        column = next((one for one in _MOST_TELLING_FIRST if one in self._columns), None)
        return self._columns.fault(row, column, "is empty, so the field has no bits")


def _ranges_of_an_element(text: str) -> Ranges:
    repeated = REPEATED.fullmatch(text)
    return cells.bit_ranges(repeated[1] if repeated else text)


def _range_from(low: int, width: int) -> Ranges:
    return [(low, low + width - 1)]


def _implied_width(type: CellType) -> int | None:
    return type.width or (1 if type.kind == "bool" else None)


def _first_element(ranges: Ranges, type: CellType, width: int | None) -> Ranges:
    """An array's row may give the bits of all its elements."""
    element = width or type.width or 8
    if type.length and len(ranges) == 1 and bits_in(ranges) == type.length * element:
        return _range_from(ranges[0][0], element)
    return ranges
