"""A table's registers as layouts and map entries."""

import re
from bisect import bisect_right

from bitlayout.errors import SchemaError
from bitlayout.importers.imported import LACKS_A_FIELD, Imported, Keys, Origin, uncalibrated
from bitlayout.importers.registers import with_bits
from bitlayout.importers.tables.cell_types import CellType
from bitlayout.importers.tables.registers import TableField, TableRegister
from bitlayout.importers.tables.widths import USUAL_WIDTH, settle_widths
from bitlayout.schema import limits
from bitlayout.wording import shown

# A byte order may be written as the rank of each byte, where 1 is the most significant.
_RANKS = "12345678"
_OWN_BITS = re.compile(r"(.+?)\s*[\[<](\d{1,7}):0[\]>]")


def add_layouts(
    imported: Imported,
    registers: list[TableRegister],
    byte_order: str | None,
    bit_order: str | None,
) -> None:
    for register in registers:
        if sum(field.name is not None for field in register.fields) > limits.FIELDS:
            raise SchemaError([register.origin.problem(f"has {limits.TOO_MANY_FIELDS}")])
        if register.end > limits.RECORD_BITS:
            late = (field.origin for field in register.fields if field.end > limits.RECORD_BITS)
            message = f"ends too late: {limits.RECORD_TOO_LARGE}"
            raise SchemaError([next(late, register.origin).problem(message)])
    stated_widths = {id(register) for register in registers if register.width}
    settle_widths(registers, is_big=byte_order == "big", is_msb0=bit_order == "msb0")
    described = {register.name for register in registers if register.fields}
    layouts: dict[int, str] = {}
    for register in registers:
        if register.fields or register.layout not in described:
            keys = _layout(imported, register, _orders(register, byte_order, bit_order))
            layouts[id(register)] = imported.add_layout(register.name, keys, register.origin)
            imported.note_renamed(register.origin, register.name, layouts[id(register)])
    addresses = sorted(one.address for one in registers if one.address is not None)
    are_words = not any(address % 4 for address in addresses)
    for register in registers:
        if register.address is None:
            continue
        layout = layouts.get(id(register)) or str(register.layout)
        if register.indexed:
            # At multiples of 4, narrow registers may well be 4 addresses apart.
            may_have_gaps = are_words and id(register) not in stated_widths
            _place_array(imported, register, layout, addresses, may_have_gaps=may_have_gaps)
        else:
            name = layouts.get(id(register), register.name)
            imported.place(name, register.address, layout, register.origin)


def _place_array(
    imported: Imported,
    register: TableRegister,
    layout: str,
    addresses: list[int],
    *,
    may_have_gaps: bool,
) -> None:
    """With no stride, registers follow each other, unless something suggests a wider spacing."""
    assert register.indexed and register.address is not None
    first, length, after = register.address, register.indexed.length, register.indexed.after
    stride = register.stride or (register.width or USUAL_WIDTH) // 8
    index = bisect_right(addresses, first)
    gap = addresses[index] - first - length * stride if index < len(addresses) else None
    is_in_doubt = (
        after or first % stride or (gap or 0) < 0 or (may_have_gaps and stride < 4 and gap != 0)
    )
    if is_in_doubt and not register.stride:
        message = "left out all but the first; add a column Stride, or write 0x10 + 4*n"
        imported.warn(register.origin, message)
        length = 1
    imported.require_room(length, register.origin)
    scope = register.name.removesuffix(register.indexed.name)
    names = register.indexed.names(in_brackets=after[:1] in ("", "."))
    for index, name in zip(range(length), names, strict=False):
        imported.place(scope + name, first + index * stride, layout, register.origin)


def _orders(register: TableRegister, byte_order: str | None, bit_order: str | None) -> Keys:
    if register.orders:  # Its bits' numbers mean nothing under any others.
        return register.orders
    if register.is_packet:
        byte_order = byte_order or "big"
    with_memory = "msb0" if byte_order == "big" else "lsb0"
    bit_order = bit_order or (with_memory if register.is_packet else "lsb0")
    if register.runs_with_memory and bit_order != with_memory:
        message = (
            f"its fields go by byte offsets or follow each other, but {bit_order} bits of a "
            f"{byte_order or 'little'}-endian record run against memory; "
            f"add -O bit_order={with_memory}, or state the other byte_order"
        )
        raise SchemaError([register.origin.problem(message)])
    is_usual = byte_order is None and bit_order == "lsb0"
    return {"byte_order": byte_order, "bit_order": None if is_usual else bit_order}


def _layout(imported: Imported, register: TableRegister, orders: Keys) -> Keys:
    width = register.width or USUAL_WIDTH
    rows = list(register.fields)
    if not any(field.name for field in rows):  # Then the whole register is one field.
        access = {"access": "unknown"} if register.lacks_a_field else None
        whole = [(0, width - 1)]
        rows.append(TableField(register.name, register.origin, whole, CellType(), access))
    fields: Keys = {}
    reset = register.reset
    lost: list[Origin] = [register.origin] if register.lacks_a_field else []
    for field in rows:
        keys: Keys = {}
        with imported.leaving_out(field.origin, lost=lost):
            keys = _field(field, orders) if field.name else {}
        is_long_array = keys.get("count") and width > limits.INTEGER_BITS
        if isinstance(field.reset, float) or is_long_array or keys.get("byte_order"):
            keys.setdefault("default", None if field.is_scaled else field.reset)
        elif field.reset is not None and field.end <= width:
            msb0 = orders["bit_order"] == "msb0"
            for element in range(keys.get("count") or 1):
                reset = _with_reset(imported, reset or 0, field.element(element), width, msb0)
        if "at" in keys:
            name, keys = _plain_name(field), keys | (field.access or register.access or {})
            if field.raw_because:
                name, keys = uncalibrated(name, keys)
                message = f"left out its calibration: {field.raw_because}; it is now {name!r}"
                imported.warn(field.origin, message)
            imported.add_field(fields, name, keys, field.origin)
    keys = {"description": register.description, "width": width, **orders}
    keys |= LACKS_A_FIELD if lost and not register.is_packet else {}
    return keys | {"reset": reset, "fields": fields}


def _plain_name(field: TableField) -> str:
    """`MODE[1:0]` is the whole of MODE."""
    match = _OWN_BITS.fullmatch(field.name or "")
    return match[1] if match and int(match[2]) + 1 == field.width else field.name or ""


def _with_reset(imported: Imported, reset: int, field: TableField, width: int, msb0: bool) -> int:
    value = int(field.reset or 0)
    if not field.holds(value):
        message = f"left out its reset: {shown(value)} does not fit {field.width} bits"
        imported.warn(field.origin, message)
        return reset
    for low, high in reversed(field.ranges):  # The last piece has the lowest bits.
        reset = with_bits(reset, value, width - 1 - high if msb0 else low, high - low + 1)
        value >>= high - low + 1
    return reset


def _field(field: TableField, orders: Keys) -> Keys:
    """Raises `ValueError` if its type and its bits disagree."""
    kind, width, count = field.type.kind, field.width, field.type.length
    pieces = [low if low == high else f"{high}:{low}" for low, high in field.ranges]
    keys: Keys = {"at": pieces if len(pieces) > 1 else pieces[0]}
    if kind == "float":
        if field.type.width not in (None, width):
            raise ValueError(f"its type has {field.type.width} bits, and its place has {width}")
        kind = f"float{width}"
        if width not in (16, 32, 64):
            raise SchemaError([field.origin.problem(f"a float has 16, 32 or 64 bits, not {width}")])
    elif kind == "uint" and width > limits.INTEGER_BITS:
        kind = "bytes"
    if kind == "text" and count and width == 8 and field.type.stride is None:  # char[8]
        keys, count = {"at": field.ranges[0][0], "width": 8 * count}, None
    elif count and len(pieces) == 1:
        keys = {"at": field.ranges[0][0], "width": width}
    if kind not in ("text", "bytes"):
        keys |= _own_byte_order(field, orders["byte_order"] or "little")
    return keys | {
        "type": kind,
        "count": count,
        "stride": field.type.stride or None,
        "description": field.description,
        **field.keys,
    }


def _own_byte_order(field: TableField, usual: str) -> Keys:
    """The keys for a field whose bytes are not in the layout's order."""
    stated, (low, high) = field.type.byte_order, field.ranges[0]
    if stated is None or low // 8 == high // 8:
        return {}
    order = stated
    if stated in _RANKS:
        order = "big"
    elif stated in _RANKS[::-1]:
        order = "little"
    if order == usual:
        return {}
    is_whole_bytes = low % 8 == 0 and field.width % 8 == 0
    if is_whole_bytes and order in ("little", "big"):
        return {"byte_order": order}
    ranks = _RANKS[: field.width // 8]
    if is_whole_bytes and sorted(stated) == list(ranks):  # Such as 3412: each byte is a piece.
        starts = [low + 8 * stated.index(rank) for rank in ranks]
        return {"at": [f"{start + 7}:{start}" for start in starts]}
    raise ValueError(f"its byte order, {stated}, needs whole bytes")
