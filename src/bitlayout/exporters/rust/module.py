"""One module: a struct for each layout, and a type and constants for each placement."""

from collections.abc import Iterator
from dataclasses import replace

from bitlayout.compiler.compiled import Compiled
from bitlayout.exporters.accessors import constants, placements
from bitlayout.exporters.accessors.fields import Refusals
from bitlayout.exporters.accessors.registers import Register, registers
from bitlayout.exporters.identifiers import Key, Scope, identifiers, mended
from bitlayout.exporters.rust import macros, register_support, support, text
from bitlayout.exporters.rust.structs import Struct
from bitlayout.exporters.rust.text import MAYBE_UNUSED
from bitlayout.schema.models import PlacementSchema


def render(compiled: Compiled) -> str:
    return _Module(compiled).source()


class _Module:
    def __init__(self, compiled: Compiled) -> None:
        self._compiled, self._registers = compiled, registers(compiled)
        self._address_bits = constants.address_bits(compiled)
        self._constants = Scope(spelt=text.upper_case)
        # A layout that is named after a register takes the name of one that is exported.
        self._title_of = {name: name for name in placements.own_layouts(compiled)}
        for entry in sorted(compiled.schema.map, key=lambda entry: entry.name != entry.layout):
            self._title_of.setdefault(entry.layout, entry.name)
        aliases = [entry.name for entry in compiled.schema.map if self._needs_alias(entry)]
        wanted = {
            name: f"{name}_layout" if text.camel_case(name) in text.RESERVED_TYPES else name
            for name in (*self._title_of.values(), *aliases)
        }
        self._types = identifiers(wanted, spelt=text.camel_case)

    def _needs_alias(self, entry: PlacementSchema) -> bool:
        names = entry.name, self._title_of[entry.layout]
        return len({text.camel_case(mended(name)) for name in names}) > 1

    def source(self) -> str:
        refusals, parts = Refusals("Rust"), [support.INTRODUCTION, macros.MACROS]
        registers_of = {register.entry.layout: register for register in self._registers.values()}
        on_the_bus = {r.entry.layout: r for r in self._registers.values() if _kind(r)}
        if on_the_bus:
            parts.append(register_support.BUS)
        for layout, plan in self._compiled.plans.items():
            title = self._title_of[layout]
            titled = plan if title == layout else replace(plan, name=title)
            struct = Struct(titled, refusals, is_register=layout in registers_of)
            parts.append(struct.source(self._types[title]))
            if layout in on_the_bus:
                parts.append("\n".join(_traits(self._types[title], on_the_bus[layout])) + "\n")
        refusals.raise_any()
        return "\n".join([*parts, *self._constants.resolved(self._map())])

    def _map(self) -> Iterator[str]:
        interrupts: dict[Key, str] = {}
        for name, description, base, own in placements.peripherals(self._compiled):
            title = ": ".join(filter(None, [name, description]))
            yield from self._constant((name, "BASE"), title, self._address(base))
            interrupts |= {key: name for key in own if key not in interrupts}
        for key, name in interrupts.items():
            number = int(key[-1])
            typed = text.typed_integer(number, max(32, number.bit_length() + 1), signed=True)
            yield from self._constant(key, f"An interrupt of {name}", typed)
        for entry in self._compiled.schema.map:
            yield from self._placement(entry)

    def _placement(self, entry: PlacementSchema) -> Iterator[str]:
        kind = self._types[self._title_of[entry.layout]]
        if self._needs_alias(entry):
            alias = self._types[entry.name]
            yield from (text.doc(f"What {entry.name} holds"), text.type_allowances(alias))
            yield f"pub type {alias} = {kind};"
            kind = alias
        register = self._registers.get(entry.name)
        remark = register and register.remark and f"It has {register.remark}"
        for constant, number in constants.entry_constants(entry):
            remarks = [f"Of {entry.name}", constants.address_remark(self._compiled), remark]
            comment = ". ".join(filter(None, remarks))
            yield from self._constant((entry.name, constant), comment, self._address(number))
        if register and (access := _kind(register)):
            typed = f"bus::Register<{kind}, bus::{access}> = bus::at({entry.address:#x})"
            yield from self._constant(
                (entry.name,), ". ".join(filter(None, [entry.name, remark])), typed
            )
        yield ""

    def _address(self, number: int) -> str:
        return text.typed_integer(
            number, max(self._address_bits, number.bit_length()), signed=False
        )

    def _constant(self, key: Key, comment: str, typed_value: str) -> list[str]:
        name = self._constants.name(key, "_".join(key[:2]))
        return [text.doc(comment), MAYBE_UNUSED, f"pub const {name}: {typed_value};"]


def _kind(register: Register) -> str | None:
    """The marker type that gives a register its methods."""
    if register.can_read and register.can_write:
        return "Modifiable" if register.can_modify else "ReadWrite"
    return "ReadOnly" if register.can_read else "WriteOnly" if register.can_write else None


def _traits(name: str, register: Register) -> Iterator[str]:
    shape = register.plan.shape
    places = [shape.order.address(byte, shape.size) for byte in range(shape.size)]
    is_big = str(shape.byte_order == "big").lower()
    yield f"bl_value!({name}, {places}, {register.step}, {is_big});"
    if register.idle:
        masks = (text.literal(mask) for mask in register.idle if mask is not None)
        yield f"bl_fields!({name}, {', '.join(masks)});"
