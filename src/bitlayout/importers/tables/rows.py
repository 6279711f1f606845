"""A table's rows, gathered into registers."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bitlayout.errors import Problem, SchemaError
from bitlayout.importers.field_access import Effects, keys_of_cell
from bitlayout.importers.imported import Imported, Keys, Origin, tidy
from bitlayout.importers.tables import arrays, cell_types, cells, resets
from bitlayout.importers.tables.cell_types import CellType
from bitlayout.importers.tables.columns import TableColumns
from bitlayout.importers.tables.files import SheetRow
from bitlayout.importers.tables.headings import BIT_COLUMNS, POSITION_COLUMNS, SIZE_COLUMNS
from bitlayout.importers.tables.meanings import Meanings
from bitlayout.importers.tables.positions import REPEATED, Positions
from bitlayout.importers.tables.registers import TableField, TableRegister
from bitlayout.schema import limits
from bitlayout.wording import listed, shown

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:", re.IGNORECASE)
_LIKE_BITS = re.compile(r"\[?\d[\d:. -]*(\]|bits?)?")
_MOST_PROBLEMS = 100


class RowReader:
    """`registers` gets the table's; `problems` each cell without which bits would be misread."""

    def __init__(self, columns: TableColumns, unnamed: TableRegister, imported: Imported) -> None:
        """`unnamed` is for the fields of a table that names no register."""
        self.registers: list[TableRegister] = []
        self.problems: list[Problem] = []
        self._columns, self._unnamed, self._imported = columns, unnamed, imported
        self._positions, self._meanings = Positions(columns), Meanings(columns, imported)
        self._headings = SheetRow(columns.table.line, columns.table.headings.cells)
        self._scope, self._base = unnamed.scope, 0
        if len(unread := columns.table.headings.of_single_bits) > 1:
            message = f"left out the columns {listed(unread, 'and')}; give each field a row"
            self._warn(self._headings, None, message)
        for row in columns.table.rows:
            try:
                self._read(self._mended(row))
            except SchemaError as error:
                self.problems += error.problems
                if len(self.problems) == _MOST_PROBLEMS:
                    break
        if columns.has_any("register", "address") and resets.move_to_registers(self.registers):
            self._warn(self._headings, "reset", "took each reset as that of its whole register")
        if not self.problems:
            self._mind_unread_numbers()

    def _mind_unread_numbers(self) -> None:
        """Where only one end of each field is stated, such a column may say how far they go."""
        columns = self._columns
        fields = [field for register in self.registers for field in register.fields]
        unread = columns.unread_numbers
        ends = [column for column in BIT_COLUMNS if column in columns]
        has_one_end = len(ends) == 1 and not columns.has_any(*SIZE_COLUMNS, "mask")
        is_stated = "bits" in columns and "bits" in columns.table.headings.stated
        if has_one_end and not is_stated and all(field.width == 1 for field in fields):
            starts = {field.ranges[0][0] for field in fields}
            may_be_wider = any(
                field.type.kind != "bool" and field.end not in starts and len(starts) > 1
                for field in fields
                if field.end <= max(starts) or len(starts) == 1
            )
            if may_be_wider and (unread or ends != ["bits"]):
                widths = f"-O columns=width:{unread[0]}" if unread else "a column Width"
                raise columns.refusal(
                    f"no column says how wide the fields are; add {widths}, "
                    f"or if each is one bit, -O columns=bits:{columns.heading(ends[0])}"
                )

    def _mended(self, row: SheetRow) -> SheetRow:
        """A comma in a last column of descriptions need not be quoted."""
        table = self._columns.table
        count, delimiter = len(table.headings.cells), table.sheet.delimiter
        if delimiter is None or not any(row.cells[count:]):
            return row
        if self._columns.index.get("description") != count - 1:
            message = (
                f"has {len(row.cells)} cells under {count} headings; quote one with {delimiter!r}"
            )
            raise self._columns.fault(row, None, message)
        description = f"{delimiter} ".join(filter(None, row.cells[count - 1 :]))
        return SheetRow(row.number, [*row.cells[: count - 1], description])

    def _read(self, row: SheetRow) -> None:
        text = self._columns.text
        name, filled = text(row, "field"), [cell for cell in row.cells if cell]
        self._scope = text(row, "block") or self._scope
        if (base := self._columns.place(row, "base")) is not None:
            self._base = base
        is_placed = self._is_placed(row)
        if _TOTAL.fullmatch(filled[0]) and not text(row, "type") and self._is_a_total(row):
            return
        if len(filled) == 1 and self._is_a_note(row, filled[0]):
            if not text(row, "block") and not cells.says_nothing(filled[0]):
                self._warn(row, None, f"left out {shown(filled[0])}, which is alone in its row")
                if self.registers and name.isidentifier():  # A field that lacks its bits.
                    self.registers[-1].lacks_a_field = True
            return
        if not is_placed and not name and not text(row, "register") and not text(row, "address"):
            self._continue_description(row)
            return
        register = self._register_of(row)
        register.width = self._columns.parsed(row, "register_width", cells.count) or register.width
        self._read_register_columns(register, row)
        if not is_placed and cells.says_nothing(name):
            self._describe(register, row)
        elif not name and not self._says_where(row) and text(row, "register"):
            register.width = self._positions.width(row, self._type(row)) or register.width
            self._describe(register, row)
        else:
            self._add_field(register, row)

    def _read_register_columns(self, register: TableRegister, row: SheetRow) -> None:
        """Those that speak of the register, though they are in a field's row."""
        columns = self._columns
        if columns.text(row, "register") and (
            bits := columns.parsed(row, "register_bits", cells.bit_ranges)
        ):
            register.width = cells.bits_in(bits)
        register.description = register.description or tidy(
            columns.text(row, "register_description")
        )
        register.layout = columns.text(row, "layout") or register.layout
        register.access = self._access(row, "register_access") or register.access
        if isinstance(reset := self._reset(row, "register_reset", None), int):
            register.reset = reset
        if register.indexed or not columns.text(row, "field"):
            register.stride = columns.place(row, "stride") or register.stride

    def _is_a_note(self, row: SheetRow, alone: str) -> bool:
        """Whether the row's only text can be left out without moving any field."""
        text = self._columns.text
        if text(row, "register") or text(row, "description"):
            return False
        if self._is_placed(row):
            return not _LIKE_BITS.fullmatch(alone)
        follow_each_other = not self._columns.has_any(*POSITION_COLUMNS)
        is_last = row.number == self._columns.table.rows[-1].number
        return is_last or not (follow_each_other and text(row, "field").isidentifier())

    def _is_a_total(self, row: SheetRow) -> bool:
        """A last row that sums the others up, and not a field called TOTAL."""
        rows = self._columns.table.rows
        if row.number != rows[-1].number or self._says_where(row):
            return False
        sizes = []
        for one in rows:
            with suppress(SchemaError):
                sizes.append(self._positions.width(one, CellType()) or 0)
        is_a_sum = len(sizes) > 2 and sizes[-1] == sum(sizes[:-1])
        if is_a_sum:
            self._warn(row, None, "left out this row, as the sum of the others")
        return is_a_sum

    def _says_where(self, row: SheetRow) -> bool:
        return any(self._columns.text(row, one) for one in POSITION_COLUMNS)

    def _is_placed(self, row: SheetRow) -> bool:
        has_size = any(self._columns.text(row, one) for one in (*SIZE_COLUMNS, "type"))
        return has_size or self._says_where(row)

    def _continue_description(self, row: SheetRow) -> None:
        if self.registers:
            register = self.registers[-1]
            last = register.fields[-1] if register.fields else register
            last.description = tidy(last.description, self._columns.text(row, "description"))

    def _register_of(self, row: SheetRow) -> TableRegister:
        """A blank cell means the register of the row above."""
        name = self._columns.text(row, "register")
        address, stride = self._address(row, name)
        indexed = arrays.indexed(name)
        name = indexed.name if indexed else name
        last = self.registers[-1] if self.registers else None
        is_same_name = last and name in ("", last.name) and self._scope == last.scope
        if last and is_same_name and (address is None or last.address in (None, address)):
            last.address = last.address if address is None else address
            return last
        unnamed = self._unnamed
        origin = unnamed.origin._replace(path=name or unnamed.name, line=row.number)
        register = TableRegister(name, self._scope, origin, unnamed.is_packet, True, address)
        if address is None and not name:
            register = unnamed
        register.indexed, register.stride = indexed, stride
        self.registers.append(register)
        return register

    def _address(self, row: SheetRow, name: str) -> tuple[int | None, int | None]:
        """With the stride, if the cell gives those of a whole array."""
        columns = self._columns

        def parse(text: str) -> tuple[int, int | None]:
            stride = None
            if indexed := arrays.indexed(name):
                text, stride = arrays.first_and_stride(
                    text, indexed, partial(columns.number, column="address")
                )
            if (address := columns.number(text, "address")) < 0:
                raise ValueError("must be 0 or more")
            return self._base + address, stride

        return columns.parsed(row, "address", parse) or (None, None)

    def _describe(self, register: TableRegister, row: SheetRow) -> None:
        register.description = tidy(register.description, self._columns.text(row, "description"))
        register.access = self._access(row, "access") or register.access
        if isinstance(reset := self._reset(row, "reset", None), int):
            register.reset = reset
        if (count := self._columns.parsed(row, "count", cells.count) or 0) > 1:
            register.indexed = register.indexed or arrays.Indexed(register.name, 0, count, "")

    def _add_field(self, register: TableRegister, row: SheetRow) -> None:
        text = self._columns.text
        name, description = text(row, "field"), text(row, "description")
        type, indexed = self._field_type(register, row), arrays.indexed(name)
        if indexed:
            element = self._positions.element_type(row, type, indexed.length)
            if element is None:
                self._warn(row, "field", f"left out: its bits are not {indexed.length} equal parts")
                register.lacks_a_field = True
            name, type = (indexed.name, element) if element else ("-", type)
        ranges = self._positions.ranges(register, row, type)
        if "field" not in self._columns:
            name = register.name
        elif not name and description and not cells.is_reserved(description):
            self._warn(row, "field", "left out its bits, which have no name")
            register.lacks_a_field = True
        keeps_names = register.is_packet or register.orders
        is_reserved = cells.says_nothing(name) or (cells.is_reserved(name) and not keeps_names)
        origin = register.origin.of(name, row.number)
        added = TableField(None if is_reserved else name, origin, ranges, type)
        last = register.fields[-1] if register.fields else None
        if last and (last.name, last.ranges) == (added.name, ranges):  # Merged down several rows.
            if tidy(description) != last.description:
                last.description = tidy(last.description, description)
            return
        register.fields.append(added)
        if not is_reserved:
            added.access, added.description = self._access(row, "access"), tidy(description)
            self._meanings.read(row, added)
            register.lacks_a_field |= added.name is None
        is_labelled = text(row, "reset") in (added.keys.get("enum") or ())
        if indexed and self._positions.is_shared_out(row, added.width) and not is_labelled:
            register.fields[-1:-1] = self._reset_of_all(row, added)
        else:
            added.reset = self._reset(row, "reset", added)
        if indexed and added.name and not indexed.is_plain:
            register.fields[-1:] = _elements(added, indexed)

    def _field_type(self, register: TableRegister, row: SheetRow) -> CellType:
        """With the length that another column gives."""
        columns, type = self._columns, self._type(row)
        if repeated := REPEATED.fullmatch(columns.text(row, "bits")):
            return type._replace(length=int(repeated[2]), stride=int(repeated[3] or 0))
        if columns.text(row, "stride") and not register.indexed:
            message = "may count bits or bytes, and is read only for a register such as CH[0..3]"
            raise columns.fault(row, "stride", message)
        count = columns.parsed(row, "count", cells.count) or 1
        is_named = register.indexed or arrays.indexed(columns.text(row, "field"))
        if count == 1 or is_named or type.length:
            return type
        if register.is_register and columns.has_any("register", "address"):
            message = (
                "may count registers, fields or words; "
                "name an array as in CH[0..3], and add -O columns=count:"
            )
            raise columns.fault(row, "count", message)
        return type._replace(length=count)

    def _type(self, row: SheetRow) -> CellType:
        table, name = self._columns.table, self._columns.text(row, "field")
        if cells.is_reserved(self._columns.text(row, "type")) and cells.is_reserved(name):
            return CellType()
        parse = partial(cell_types.cell_type, is_itos=table.headings.is_itos)
        parsed = self._columns.parsed
        type = parsed(row, "type", cell_types.own_type if table.sheet.stated else parse)
        order = parsed(row, "byte_order", cell_types.byte_order)
        type = type or CellType()
        return type._replace(byte_order=order or type.byte_order)

    def _access(self, row: SheetRow, column: str) -> Keys | None:
        text = self._columns.text(row, column)
        if not text or cells.is_reserved(text):
            return None
        if (keys := keys_of_cell(text)) is None:
            self._warn(row, column, f"{shown(text)} is an unknown access; write one such as RO")
        return keys or Effects("unknown").as_keys()

    def _reset(self, row: SheetRow, column: str, field: TableField | None) -> int | float | None:
        try:
            return resets.read(self._columns, row, column, field)
        except ValueError as error:
            self._warn(row, column, f"left out the reset: {error}")
            return None

    def _reset_of_all(self, row: SheetRow, array: TableField) -> list[TableField]:
        """Nameless bits that hold the reset, where a row gives the bits of a whole array."""
        whole = TableField(None, array.origin, [(array.ranges[0][0], array.end - 1)], CellType())
        whole.reset = self._reset(row, "reset", whole)
        if whole.reset and array.holds(int(whole.reset)):
            self._warn(row, "reset", "left out the reset: it may be that of each element or of all")
            return []
        return [] if whole.reset is None else [whole]

    def _warn(self, row: SheetRow, column: str | None, message: str) -> None:
        problem = self._columns.problem(row, column, message)
        self._imported.warn(Origin(problem.path, self._columns.table.file, row.number), message)


def _elements(array: TableField, indexed: arrays.Indexed) -> list[TableField]:
    """`CH[1..4]` is CH1 to CH4, since an array would count them from 0."""
    if indexed.length > limits.FIELDS:
        raise SchemaError([array.origin.problem(f"has {limits.TOO_MANY_FIELDS}")])
    names = indexed.names(in_brackets=False)
    return [replace(array.element(index), name=name) for index, name in enumerate(names)]
