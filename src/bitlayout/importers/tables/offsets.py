"""What a column Offset holds: an address, a byte, a bit, or a number to add to the value."""

from contextlib import suppress

from bitlayout.importers.tables import cells
from bitlayout.importers.tables.columns import TableColumns
from bitlayout.importers.tables.headings import BIT_COLUMNS


def settle_value_offset(columns: TableColumns) -> None:
    """In a table of measurements, an Offset may be added to each."""
    if columns.heading("offset").lower() != "offset" or "offset" in columns.table.headings.stated:
        return
    texts = set(columns.texts("offset"))
    place = columns.index["offset"]
    is_late = any(
        columns.index[one] < place for one in (*BIT_COLUMNS, "byte", "address") if one in columns
    )
    has_measurements = columns.has_any("scale", "unit", "min")
    if (is_late or has_measurements) and any(map(cells.is_no_place, texts)):
        columns.rename("offset", "value_offset")
        return
    is_hex = columns.is_hex("offset") or any("0x" in text.lower() for text in texts)
    if not is_late or not has_measurements or is_hex or "value_offset" in columns:
        return
    if columns.index.get("scale", place) < place or ("scale" in columns and texts <= {"0"}):
        columns.rename("offset", "value_offset")
    elif texts - {"0"} and ("scale" in columns or "register" not in columns):
        raise columns.refusal(
            "the column 'Offset' may say where a field is, or be added to its value; "
            "add -O columns=offset:Offset or value_offset:Offset"
        )


def settle_offset(columns: TableColumns) -> None:
    """An Offset is a register's address, or else a field's byte or its first bit."""
    if "offset" not in columns:
        return
    has_bits = columns.has_any(*BIT_COLUMNS, "mask")
    if "address" in columns and (has_bits or "field" not in columns):
        _settle_offset_beside_address(columns)
    elif (
        not has_bits and "field" in columns and "width" in columns and _offsets_count_bits(columns)
    ):
        columns.rename("offset", "start")
    elif "register" in columns and "address" not in columns:
        columns.rename("offset", "address")
    elif "byte" in columns and set(columns.texts("offset")) - {"0"}:
        raise columns.refusal(
            f"the column {columns.heading('offset')!r} may hold a bit's number or be added to the "
            "value; add -O columns=start:Offset or value_offset:Offset, or else offset:"
        )
    else:
        columns.rename("offset", "byte")


def _settle_offset_beside_address(columns: TableColumns) -> None:
    if not columns.differs_within("offset", "address") and _addresses_include_offsets(columns):
        del columns.index["offset"]
    elif "register" in columns and columns.differs_within("offset", "address", "register"):
        columns.rename("offset", "byte")
    else:
        columns.rename("address", "base")
        columns.rename("offset", "address")


def _addresses_include_offsets(columns: TableColumns) -> bool:
    """0x4004 beside the offset 4 does, and 0x4000 beside it is a base."""
    are_hex = {column: columns.is_hex(column) for column in ("address", "offset")}
    for row in columns.table.rows:
        with suppress(ValueError):
            address, offset = (
                cells.number(columns.text(row, column), is_hex=is_hex)
                for column, is_hex in are_hex.items()
            )
            if address < offset or (offset and address % (1 << offset.bit_length()) == 0):
                return False
    return True


def _offsets_count_bits(columns: TableColumns) -> bool:
    if "address" in columns:
        return True
    gaps = [
        second - first - width
        for (first, width), (second, _) in columns.neighbours("offset", "width")
    ]
    if gaps and min(gaps) > 0:
        raise columns.bits_or_bytes("offset", if_bits="start", if_bytes="byte")
    return bool(gaps) and min(gaps) == 0
