"""A table's resets."""

import re

from bitlayout.importers.tables.columns import TableColumns
from bitlayout.importers.tables.files import SheetRow
from bitlayout.importers.tables.registers import TableField, TableRegister
from bitlayout.schema.literals import parse_flag, parse_number
from bitlayout.wording import shown

_UNKNOWN = re.compile(r"(0[xb])?[xu?_ ]+[hb]?|undefined|undef|unknown|varies", re.IGNORECASE)
_DECIMAL = re.compile(r"[-+]?[\d.,]+")


def read(
    columns: TableColumns, row: SheetRow, column: str, field: TableField | None
) -> int | float | None:
    """The bits of a field, or with none, of its register. Raises `ValueError`."""
    text = columns.text(row, column)
    if not text or _UNKNOWN.fullmatch(text):
        return None
    if field:
        if text in (field.keys.get("enum") or ()):
            return int(field.keys["enum"][text])
        if len(text) == field.width and not text.strip("01"):
            return int(text, 2)
        is_calibrated = field.is_scaled or field.raw_because or "encoding" in field.keys
        is_bits = re.search("reset|por|raw", columns.heading(column).lower())
        is_same_either_way = not text.strip("0") and not field.keys.keys() & {
            "offset",
            "polynomial",
        }
        if is_calibrated and _DECIMAL.fullmatch(text) and not (is_bits or is_same_either_way):
            raise ValueError(f"{shown(text)} may be its value or its bits; write the bits in hex")
        if "float" in field.type.kind and not text.lower().startswith("0x"):
            return float(parse_number(text))
    flag = parse_flag(text)
    return columns.number(text, column) if flag is None else int(flag)


def move_to_registers(registers: list[TableRegister]) -> bool:
    """Where each reset is in its register's first row, or in all, as a merged cell is."""
    if not _resets_are_the_registers(registers):
        return False
    for register in registers:
        if register.fields and isinstance(reset := register.fields[0].reset, int):
            register.reset = reset
            for field in register.fields:
                field.reset = None
    return True


def _resets_are_the_registers(registers: list[TableRegister]) -> bool:
    """Whether no register has two resets, and one of them is too large for its field."""
    is_too_large = False
    for register in registers:
        stated = [field for field in register.fields if field.reset is not None]
        if not stated or len(register.fields) == 1:
            continue
        reset = register.fields[0].reset
        if not isinstance(reset, int) or any(field.reset != reset for field in stated):
            return False
        is_too_large |= not all(field.holds(reset) for field in stated)
    return is_too_large
