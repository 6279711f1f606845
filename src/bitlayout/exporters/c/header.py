"""A header for C11, C++17 and CUDA: a section for each layout, peripheral and placement."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from bitlayout.compiler.compiled import Compiled
from bitlayout.exporters.accessors import constants, placements
from bitlayout.exporters.accessors.fields import Refusals, accessors, register_field_summary
from bitlayout.exporters.accessors.registers import Register, registers
from bitlayout.exporters.c import layouts, macros, register_support, support, text
from bitlayout.exporters.c.registers import bus_accessors, field_accessors
from bitlayout.exporters.identifiers import identifiers, mended
from bitlayout.exporters.source_text import block_comment
from bitlayout.schema.models import PlacementSchema

_INTRODUCTION = """\
/* Accessors carry the stored integer, with any encoding undone and its sign extended:
 * value = stored * SCALE + OFFSET, and a float is its bit pattern. A setter keeps the low bits of
 * its value and checks no constraint or condition. An index past an array's end reads 0 and writes
 * nothing. A field of more than 64 bits is 64-bit limbs, low limb first. SHIFT and MASK place a
 * field in the record's integer.
 *
 * `get` and `set` are for ordinary memory. A device's register R has these, where they are safe:
 *
 *     R_read()                      one read; R_F_of(value) is its field F
 *     R_modify(F, x, G, y, ...)     one read and one write, which changes only those fields
 *     R_write(F, x, G, y, ...)      one write: the other fields as at reset, and no flag cleared
 *     R_write(value)                one write of exactly these bits
 *
 * The lines that open a section keep another header's macros from being replaced in silence. */
"""


def render(compiled: Compiled, prefix: str = "") -> str:
    return _Header(compiled, prefix).source()


class _Header:
    def __init__(self, compiled: Compiled, prefix: str) -> None:
        self._compiled, self._names = compiled, macros.Names(prefix)
        self._refusals = Refusals("C")
        self._accessors = cache(partial(accessors, refusals=self._refusals))
        self._layouts, self._registers = placements.own_layouts(compiled), registers(compiled)
        # What each register's functions start with. It is final, since macros paste names to it.
        sharing = {entry.name for entry in compiled.schema.map if _has_layouts_functions(entry)}
        stems = identifiers(
            {name: prefix + name for name in self._registers if name not in sharing},
            taken=(mended(prefix + name) for name in self._layouts),
        )
        self._stems = {name: stem.removeprefix(prefix) for name, stem in stems.items()}
        self._described: dict[str, str] = {}

    def source(self) -> str:
        sections = [("\n".join(lines), is_register) for lines, is_register in self._sections()]
        self._refusals.raise_any()
        texts = self._names.scope.resolved(section for section, _ in sections)
        body = "".join(map(macros.guarded, texts, (is_register for _, is_register in sections)))
        return _INTRODUCTION + support.needed_by(body) + register_support.needed_by(body) + body

    def _sections(self) -> Iterator[tuple[Iterator[str], bool]]:
        """The lines of each, and whether it is a register's."""
        compiled = self._compiled
        shared = {
            r.entry.layout for r in self._registers.values() if _has_layouts_functions(r.entry)
        }
        for name, plan in self._layouts.items():
            lines = layouts.layout_lines(
                self._names, name, plan, self._refusals, is_register=name in shared
            )
            yield lines, False
        for peripheral in placements.peripherals(compiled):
            yield self._peripheral(peripheral), False
        for entry in compiled.schema.map:
            if register := self._registers.get(entry.name):
                yield self._register(register), True
            else:
                yield self._other_placement(entry), False

    def _peripheral(self, peripheral: placements.Peripheral) -> Iterator[str]:
        yield block_comment(": ".join(filter(None, [peripheral.name, peripheral.description])))
        yield self._names.define((peripheral.name, "BASE"), _address(peripheral.base))
        for key, number in peripheral.interrupts.items():
            if literal := text.literal(number):
                yield f"#define {self._names.constant(key, '_'.join(key[:2]))} {literal}"

    def _addresses(self, entry: PlacementSchema) -> Iterator[str]:
        for kind, number in constants.entry_constants(entry):
            remark = constants.address_remark(self._compiled) if kind == "ADDRESS" else None
            yield self._names.define((entry.name, kind), _address(number), remark)

    def _other_placement(self, entry: PlacementSchema) -> Iterator[str]:
        if not placements.is_named_as_its_layout(entry):
            plan = replace(self._compiled.plans[entry.layout], name=entry.name)
            yield from layouts.layout_lines(self._names, entry.name, plan, self._refusals)
        yield from self._addresses(entry)

    def _register(self, register: Register) -> Iterator[str]:
        names, entry, plan = self._names, register.entry, register.plan
        needs_constants = not placements.is_named_as_its_layout(entry)
        stem = self._stems.get(entry.name)
        # Many registers may share a layout, and its descriptions are written only once.
        is_first = entry.layout not in self._layouts and entry.layout not in self._described
        model = self._described.setdefault(entry.layout, entry.name if is_first else entry.layout)
        yield block_comment(
            constants.record_summary(entry.name, plan) if is_first else f"{entry.name}: as {model}"
        )
        if needs_constants:
            yield from layouts.record_constants(names, entry.name, plan)
        yield from self._addresses(entry)
        yield from bus_accessors(names, stem or mended(entry.layout), register)
        for accessor in self._accessors(plan) if stem else ():
            if is_first:
                yield block_comment(register_field_summary(accessor))
            if needs_constants:
                yield from layouts.field_constants(names, entry.name, accessor)
            yield from field_accessors(names, str(stem), accessor)


def _has_layouts_functions(entry: PlacementSchema) -> bool:
    return "." not in entry.layout and mended(entry.name) == mended(entry.layout)


def _address(number: int) -> str | None:
    return text.hexadecimal(number) if number < 2**64 else None
