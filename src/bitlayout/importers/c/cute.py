"""CUTLASS's `cute::bit_field<start, width, T>`, a struct that stands for some of its own bits."""

from typing import NamedTuple

from bitlayout.importers.c.dwarf_entries import DebugEntry

# The first member of a union from `export --to cute`. It gives the record's size.
RECORD_BYTES = "record_bytes"
# That export also has a `bit_field` of its own, which extends a sign.
_OUR_NAMESPACE = "bitlayout::"


class CuteField(NamedTuple):
    start: int
    width: int
    # What it converts to, beside an unsigned number.
    value_type: DebugEntry | None


def is_bit_field(entry: DebugEntry | None) -> bool:
    if entry is None or not entry.name.startswith("bit_field<"):
        return False
    return entry.qualified_name().startswith(("cute::", _OUR_NAMESPACE))


def extends_sign(entry: DebugEntry) -> bool:
    return entry.qualified_name().startswith(_OUR_NAMESPACE)


def bit_field(entry: DebugEntry) -> CuteField:
    """Raises `ValueError`."""
    children = list(entry.children())
    numbers = [one.value("const_value") for one in children if one.tag == "template_value_param"]
    types = [one.type().entry for one in children if one.tag == "template_type_param"]
    if len(numbers) != 2 or None in numbers:
        raise ValueError("the debug information lacks the start and width of its cute::bit_field")
    is_plain = not types or types[0] is None or types[0].name == "dummy_type"
    return CuteField(numbers[0], numbers[1], None if is_plain else types[0])
