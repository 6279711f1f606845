"""The keys of a sequential layout and its fields, in words."""

from bitlayout.compiler.sequences.keys import is_varint
from bitlayout.schema.layouts import FieldSchema, LayoutSchema, PrefixSchema
from bitlayout.schema.sets import members_text
from bitlayout.wording import counted


def sequence_text(layout: LayoutSchema) -> str:
    text = f"sequential, {layout.byte_order or 'little'}-endian, {layout.bit_order or 'lsb0'}"
    if layout.align:
        text += f", padded to {counted(layout.align, 'byte')}"
    return f"{text}, may leave bytes unread" if layout.rest else text


def condition_text(field: FieldSchema) -> str:
    if isinstance(field.when, str):
        return field.when
    return ", ".join(
        f"{name} = {members_text(values)}" for name, values in field.selections.items()
    )


def prefix_text(prefix: PrefixSchema) -> str:
    number = prefix.prefix
    words = [
        f"{number.width}-bit" if number.width else None,
        number.byte_order and f"{number.byte_order}-endian",
        None if number.type == "uint" else str(number.type),
        number.encoding,
        "prefix",
        None if number.scale is None else f"x {number.scale}",
        f"{'-' if number.offset < 0 else '+'} {abs(number.offset)}" if number.offset else None,
        None if number.min is None else f"from {number.min}",
        None if number.max is None else f"up to {number.max}",
    ]
    return " ".join(filter(None, words))


def _amount(extent: int | str | PrefixSchema) -> str:
    text = prefix_text(extent) if isinstance(extent, PrefixSchema) else str(extent)
    return f"({text})" if " " in text else text


def _bytes_text(extent: int | str | PrefixSchema) -> str:
    return counted(extent, "byte") if isinstance(extent, int) else f"{_amount(extent)} bytes"


def _element_text(field: FieldSchema, width: int | None) -> str:
    if field.size is not None:
        return _bytes_text(field.size) + (", not all read" if field.rest else "")
    if field.terminator:
        return f"ends with {bytes.fromhex(field.terminator).hex(' ')}"
    if not width:
        return "not all read" if field.rest else ""
    return f"up to {counted(width, 'bit')}" if is_varint(field) else counted(width, "bit")


def extent_text(field: FieldSchema, width: int | None) -> str:
    """How much there is of it. `width` is that of one element, if that is fixed."""
    element = _element_text(field, width)
    if not field.is_array:
        return element
    if field.count is not None:
        count = _amount(field.count)
        return f"{count} x {element}" if element else f"{count} of them"
    ends = [
        None if field.fill is None else f"to fill {_bytes_text(field.fill)}",
        field.until and f"until {field.until}",
    ]
    return f"{element + ' each' if element else 'repeated'}, {' or '.join(filter(None, ends))}"


def place_text(field: FieldSchema) -> str:
    """Where it is, unless that is just after the field before it."""
    if field.seek is not None:
        return f"at byte {_amount(field.seek)}" + (f" of {field.origin}" if field.origin else "")
    parts = [
        field.skip and f"skip {counted(field.skip, 'bit')}",
        field.align and f"align to {counted(field.align, 'byte')}",
    ]
    return ", ".join(part for part in parts if part)
