"""Tables in which one column names a register, beside its address, and then its fields."""

from bitlayout.importers.tables import cells
from bitlayout.importers.tables.columns import TableColumns
from bitlayout.importers.tables.headings import BIT_COLUMNS

_WHOLE_WORDS = [[(0, bits - 1)] for bits in (8, 16, 32, 64)]


def settle_outline(columns: TableColumns) -> None:
    address = "address" if "address" in columns else "offset"
    if "register" in columns or "field" not in columns or address not in columns:
        return
    try:
        columns.register_rows = _register_rows(columns, address)
    except ValueError:
        return
    if columns.register_rows:
        columns.rename(address, "address")
        columns.index["register"] = columns.index["field"]
        if "bits" in columns:
            columns.index["register_bits"] = columns.index["bits"]


def _register_rows(columns: TableColumns, address: str) -> set[int]:
    """Each has a new address, and no bits or all of a word's, within which the next rows lie."""
    rows: set[int] = set()
    above, last_bit, has_fields = "", None, False
    for row in columns.table.rows:
        place, text = columns.text(row, address), columns.text(row, "bits")
        has_bits = any(columns.text(row, column) for column in BIT_COLUMNS)
        if place and place != above:
            ranges = cells.bit_ranges(text) if text else []
            if has_bits and ranges not in _WHOLE_WORDS:
                return set()
            rows.add(row.number)
            above, last_bit = place, ranges[0][1] if ranges else None
        elif has_bits:
            if last_bit and text and cells.bit_ranges(text)[0][1] > last_bit:
                return set()
            has_fields = True
    return rows if has_fields else set()
