"""One register in C, under its own name.

A chip has ten thousand fields, and a compiler reads a macro many times faster than an inline
function. So the accessors of a plain field are macros, over those of `register_support.py`.
"""

from collections.abc import Iterator
from functools import partial

from bitlayout.compiler.access import behaviour_of
from bitlayout.exporters.accessors.constants import shift_of
from bitlayout.exporters.accessors.fields import Accessor
from bitlayout.exporters.accessors.registers import Register
from bitlayout.exporters.c import text
from bitlayout.exporters.c.functions import Functions
from bitlayout.exporters.c.macros import Names
from bitlayout.exporters.source_text import block_comment, call


def field_accessors(names: Names, stem: str, accessor: Accessor) -> Iterator[str]:
    """By value only, since a device's register is no ordinary memory."""
    functions, name = Functions(accessor), partial(names.function, stem, path=accessor.path)
    is_writable = behaviour_of(*accessor.leaf.chain).is_writable
    shift, width = shift_of(accessor.leaf), accessor.width
    if shift is None or accessor.signed or accessor.code or accessor.length:
        yield functions.of_value(name("of"))
        if is_writable:
            yield functions.with_value(name("with"))
    else:
        yield f"#define {name('of')}(r) bl_of{text.type_bits(width)}(r,{shift},{width})"
        if is_writable:
            bits = text.type_bits(accessor.leaf.plan.shape.width)
            yield f"#define {name('with')}(r,x) bl_with{bits}(r,x,{shift},{width})"
    if accessor.field.missing:
        yield functions.is_missing(name("is_missing"), accessor.field.missing)


def bus_accessors(names: Names, stem: str, register: Register) -> Iterator[str]:
    shape, idle = register.plan.shape, register.idle
    read, write, modify = (
        partial(names.function, stem, verb) for verb in ("read", "write", "modify")
    )
    place: list[object] = [
        f"uint{8 * shape.size}_t",
        names.constant((register.entry.name, "ADDRESS")),
    ]
    reader, writer = "BITLAYOUT_READ", "bl_write"
    if register.step != shape.size:
        reader, writer = "bl_read_parts", "bl_write_parts"
        place += [register.step, int(shape.byte_order == "big")]
    # Macros paste a field's name to `R_with_`, so a field that has no `with` can't be named.
    start = f"{names.prefix}{stem}_"
    if register.can_read:
        yield f"#define {read()}() {call(reader, *place)}"
    if register.can_write and idle and idle.new is not None:
        value = call("bl_fields", f"{start}with_", f"{idle.new:#x}u", "__VA_ARGS__")
        yield f"#define {write()}(...) {call(writer, *place, value)}"
    elif register.can_write:
        yield f"#define {write()}(value) {call(writer, *place, 'value')}"
    if register.can_modify and idle:
        keep = f"{idle.keep:#x}u" if idle.keep.bit_count() < 8 * shape.size else "~0ull"
        value = call("bl_modify", start, keep, f"{idle.force:#x}u", "f", "__VA_ARGS__")
        yield f"#define {modify()}(f, ...) {value}"
    if register.remark:
        yield block_comment(f"It has {register.remark}")
