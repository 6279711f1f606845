"""Tables with one row for each field: CSV, TSV, workbooks and Markdown."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

from bitlayout.errors import LayoutError, Problem, SchemaError
from bitlayout.importers.imported import Imported, Origin
from bitlayout.importers.tables import cells
from bitlayout.importers.tables.files import Sheet, SheetRow, Table, sheets_of, tables_in
from bitlayout.importers.tables.headings import Headings, stated_columns
from bitlayout.importers.tables.layouts import add_layouts
from bitlayout.importers.tables.registers import TableRegister
from bitlayout.importers.tables.rows import RowReader
from bitlayout.importers.tables.settled_columns import SettledColumns
from bitlayout.readers.source import file_error
from bitlayout.wording import listed, shown

_ADDRESS = re.compile(r"\b(?:0x[0-9a-f_]+|\d[0-9a-f]*h)\b", re.IGNORECASE)
# In `3.1 CTRL register (offset 0x04)`, all but CTRL.
_TITLED_NAME = re.compile(
    r"(?:[\d.]+\s+)?(?:register:?\s+)?(\w+)(?:\s+register)?\s*"
    r"(?:[(@:,\u2013\u2014].*|- .*|at .*|0x.*)?",
    re.IGNORECASE,
)
_NAME_IN_BRACKETS = re.compile(r"\(([A-Z][A-Z0-9_]+)\)")
# Of a register's namesakes, so that a name in every row takes no quadratic time.
_MOST_COMPARED = 8
_NO_TABLE = (
    "has no table of fields: one needs a row of headings with Field or Name, and with Bits, "
    "MSB and LSB, or Width; -O columns=name:Heading,bits:Heading maps others"
)


def read(
    paths: list[Path],
    columns: object = "",
    byte_order: str | None = None,
    bit_order: str | None = None,
    encoding: str | None = None,
) -> Imported:
    stated = stated_columns(columns)
    for option, value, choices in (
        ("byte_order", byte_order, ("little", "big")),
        ("bit_order", bit_order, ("lsb0", "msb0")),
    ):
        if value not in (None, *choices):
            raise LayoutError(f"the option {option} is {listed(choices)}, not {shown(value)}")
    imported = Imported(paths, states_access=True)
    tables = _tables(imported, paths, stated, encoding)
    if byte_order is None and bit_order is None:
        _refuse_unread_orders(tables)
    registers = _joined(_registers(imported, tables))
    _warn_of_retyped_names(imported, registers)
    add_layouts(imported, registers, byte_order, bit_order)
    return imported


def _refuse_unread_orders(tables: list[Table]) -> None:
    if any(table.sheet.stated for table in tables):
        return
    for table in {id(one.sheet): one for one in tables if not one.headings.is_packet}.values():
        if words := table.sheet.words_of_another_order():
            message = (
                f"the text beside this table says {shown(words)}; state the orders, as in "
                "-O byte_order=big -O bit_order=msb0, or -O byte_order=little"
            )
            raise SchemaError([Problem("", message, table.file, table.line)])


def _warn_of_retyped_names(imported: Imported, registers: list[TableRegister]) -> None:
    """`ctrl` at the address of `CTRL` is more likely a slip than an alias."""
    first_names: dict[tuple[int | None, str], str] = {}
    for register in registers:
        letters = unicodedata.normalize("NFKC", register.name).casefold().strip(".")
        first = first_names.setdefault((register.address, letters), register.name)
        if first != register.name:
            message = (
                f"took it as another register than {first!r}; if they are one, spell them alike"
            )
            imported.note(register.origin, message)


def _registers(imported: Imported, tables: list[Table]) -> list[TableRegister]:
    in_sheet = Counter(id(table.sheet) for table in tables)
    titled = [_titled_register(one, is_alone=in_sheet[id(one.sheet)] == 1) for one in tables]
    titles = {register.name for register in titled} if len(tables) > 1 else set()
    registers: list[TableRegister] = []
    problems: list[Problem] = []
    for table, unnamed in zip(tables, titled, strict=True):
        reader = RowReader(SettledColumns(table, titles), unnamed, imported)
        registers += _named(reader.registers, unnamed)
        problems += reader.problems
    if problems:
        raise SchemaError(problems)
    for register in registers:
        last_part = register.name.rpartition(".")[2]
        if not register.fields and register.name not in titles and last_part in titles:
            register.name = last_part  # A summary's `uart.CTRL` is the table headed CTRL.
    return registers


def _tables(
    imported: Imported, paths: list[Path], stated: dict[str, str], encoding: str | None
) -> list[Table]:
    tables: list[Table] = []
    misses: list[Problem] = []
    for path in paths:
        before = len(tables)
        for sheet in sheets_of(path, stated, encoding):
            found = tables_in(sheet, path, stated)
            if sheet.is_html:
                origin = Origin(sheet.name, str(path), sheet.rows[0].number)
                imported.warn(origin, "left out a table in HTML; write it with bars")
            elif not found and (row := _near_miss(sheet, stated)):
                misses.append(Problem("", _no_table(row, stated), str(path), row.number))
                if sheet.delimiter is None:
                    origin = Origin(sheet.name, str(path), row.number)
                    imported.warn(origin, f"left out: it {misses[-1].message}")
            tables += found
        if len(tables) == before:
            imported.warn(Origin("", str(path)), f"left out: it {_NO_TABLE}")
    if not tables:
        raise SchemaError(misses[:1]) if misses else file_error(paths[0], _NO_TABLE)
    for heading in filter(None, stated.values()):
        if all(table.headings.lack(heading) for table in tables):
            there = listed(map(repr, filter(None, tables[0].headings.cells)), "and")
            message = f"has no column headed {shown(heading)}; it has {there}"
            raise SchemaError([Problem("", message, tables[0].file, tables[0].line)])
    return tables


def _no_table(row: SheetRow, stated: dict[str, str]) -> str:
    known = Headings(row.cells, stated).index.values()
    unknown = [shown(cell) for place, cell in enumerate(row.cells) if cell and place not in known]
    return f"{_NO_TABLE}, such as {listed(unknown[:12], 'and')}" if unknown else _NO_TABLE


def _near_miss(sheet: Sheet, stated: dict[str, str]) -> SheetRow | None:
    """A row that heads bits with no names, or the reverse. A cover sheet has none."""
    for row in sheet.rows:
        headings = Headings(row.cells, stated)
        if sum(map(bool, row.cells)) > 1 and (
            headings.place_something or "field" in headings.index
        ):
            return row
    # A file of delimited text is there for its table, so its first full row is meant to head one.
    full = (row for row in sheet.rows if sum(map(bool, row.cells)) > 1)
    return next(full, None) if sheet.delimiter else None


def _titled_register(table: Table, *, is_alone: bool) -> TableRegister:
    """A table with no column of registers is named after its heading, its sheet or its file."""
    title = table.sheet.name if is_alone else table.title or table.sheet.name
    name, address = title, None
    if table.sheet.is_worksheet and re.fullmatch(r"Sheet\d*", title):
        name = Path(table.file).stem
    elif title != Path(table.file).stem and not table.sheet.stated:
        if match := _NAME_IN_BRACKETS.search(title) or _TITLED_NAME.fullmatch(title):
            name = match[1]
        if stated := _ADDRESS.search(title) or _ADDRESS.search(table.sheet.address_note):
            address = cells.number(stated[0], is_hex=True)
    origin = Origin(name, table.file, table.line)
    register = TableRegister(
        name, table.sheet.name, origin, table.headings.is_packet, address is not None, address
    )
    if stated_keys := dict(table.sheet.stated):
        register.width = int(stated_keys.pop("width"))
        register.reset = int(stated_keys.pop("reset"), 16) if "reset" in stated_keys else None
        register.description = stated_keys.pop("description") or None
        register.orders = stated_keys
    return register


def _named(registers: list[TableRegister], unnamed: TableRegister) -> list[TableRegister]:
    """A register with an address alone takes its one field's name, or else its table's."""
    kept = []
    for register in registers:
        names = [field.name for field in register.fields if field.name]
        is_a_note = not register.fields and register.address is None and not register.description
        if is_a_note or cells.is_reserved(register.name) or not (register.name or names):
            continue
        if not register.name:
            numbered = f"{unnamed.name}_{register.address:02X}"
            register.name = names[0] if len(names) == 1 else numbered
        kept.append(register)
    return kept


def _joined(registers: list[TableRegister]) -> list[TableRegister]:
    """One register may be in a summary and in a table of its own, or in rows that lie apart."""
    joined: list[TableRegister] = []
    by_name: dict[str, list[TableRegister]] = {}
    for register in registers:
        namesakes = by_name.setdefault(register.name, [])
        if first := next(
            (one for one in namesakes[-_MOST_COMPARED:] if _are_one(one, register)), None
        ):
            first.fields += register.fields
            first.is_register = True
            first.runs_with_memory |= register.runs_with_memory
            first.lacks_a_field |= register.lacks_a_field
            first.orders = first.orders or register.orders
            for key in ("address", "width", "reset", "access", "description", "stride"):
                if getattr(first, key) is None:
                    setattr(first, key, getattr(register, key))
        else:
            namesakes.append(register)
            joined.append(register)
    for namesakes in by_name.values():
        if len({register.scope for register in namesakes}) > 1:
            for register in namesakes:
                register.name = f"{register.scope}.{register.name}"
    return joined


def _are_one(first: TableRegister, second: TableRegister) -> bool:
    if None not in (first.address, second.address) and first.address != second.address:
        return False
    is_a_summary = bool(first.fields) != bool(second.fields)
    return is_a_summary or (
        first.scope == second.scope and first.is_register and second.is_register
    )
