"""Registers that a header describes with macros, and what is said of the macros left over."""

import re
from collections.abc import Container

from bitlayout.importers.c.compiler import CCompiler, Definition
from bitlayout.importers.c.macros import cmsis, source_text
from bitlayout.importers.c.macros.builder import Builder
from bitlayout.importers.c.macros.cmsis import Peripheral, spelled_plainly
from bitlayout.importers.c.macros.fields import Registers
from bitlayout.importers.c.macros.groups import registers_by_place
from bitlayout.importers.c.macros.masks import (
    BIT_CALL,
    MASK_SUFFIX,
    Mask,
    Omissions,
    prefixes,
)
from bitlayout.importers.c.macros.ranges import RangeFields, range_probes
from bitlayout.importers.c.macros.values import Macro, evaluate
from bitlayout.importers.imported import Imported, Origin
from bitlayout.wording import counted

_NUMBER = re.compile(r"\(*(?:0x[0-9a-f]+|\d+|\(?1[ul]*\s*<<\s*\d+)[ul]*\)*", re.IGNORECASE)
_ACCESS = re.compile(r"[( ]*(?:\*|\w*(?:REG|MMIO|SFR)\w*\s*\()")
_PLACE = re.compile(r"_(?:LSB|S|SHIFT|Pos|BIT_OFFSET)$")


def point_to_macros(imported: Imported, compiler: CCompiler) -> None:
    """Warns if the headers seem to describe registers with macros, which were not asked for."""
    own = {one.name: one.body for one in _definitions(compiler, only_own=True)}
    numbers = {name for name, body in own.items() if _NUMBER.fullmatch(body)}
    masks = [
        name
        for name, body in own.items()
        if MASK_SUFFIX.search(name)
        or BIT_CALL.match(body)
        or _PLACE.search(name)
        or re.fullmatch(r"(MW)?[(\d]+:[\d)]+", body)
        or (name in numbers and not numbers.isdisjoint(prefixes(name)))
    ]
    if masks:
        message = (
            f"left out its macros, of which {len(masks):,} may describe fields of registers; "
            "-O macros=true reads them"
        )
        imported.warn(Origin("", str(compiler.headers[-1])), message)


def add_macros(
    imported: Imported, compiler: CCompiler, *, lists_left: bool = False, only_own: bool = False
) -> list[str]:
    """Returns the names of the new layouts."""
    definitions = _definitions(compiler, only_own=only_own)
    files = dict.fromkeys([*map(str, compiler.headers), *(one.file for one in definitions)])
    constants = [
        one for one in source_text.enum_constants(files) if one.name not in compiler.macros
    ]
    if not definitions and not constants:
        return []
    origin, omissions = Origin("", str(compiler.headers[-1])), Omissions()
    everything = [*definitions, *constants]
    macros, byte_order = evaluate(compiler, everything + range_probes(definitions))
    names = dict.fromkeys(one.name for one in everything)
    peripherals = cmsis.peripherals(imported, macros, origin)
    members = _member_names(imported, peripherals)

    fields = RangeFields(definitions, macros, omissions).fields
    used = {name for masks in fields.values() for mask in masks for name in mask.macros}
    # Under a register of ranges, a plain number is never a mask.
    numbers = [
        macro
        for macro in macros
        if macro.points_to is None
        and macro.name in names
        and fields.keys().isdisjoint([macro.name, *prefixes(macro.name)])
    ]
    numbers += _unevaluated_registers(definitions, macros)
    registers = Registers(
        numbers, everything, lambda name: spelled_plainly(name) in members, omissions
    )
    fields |= registers.fields
    _add_redefined_fields(imported, origin, fields, compiler.history)

    builder = Builder(
        imported, origin, byte_order, source_text.comments(files), compiler.macros, macros
    )
    places = {name: place for place, name in enumerate(names)}
    builder.add(
        dict(sorted(fields.items(), key=lambda item: places[item[1][0].macros[0]])), peripherals
    )

    used |= registers.used() | fields.keys() | builder.used | {one.name for one in peripherals}
    _warn_of_doubts(imported, origin, omissions, fields.keys(), used, each=lists_left)
    left = [one.name for one in definitions if one.name not in used]
    if lists_left:
        reasons = {macro.name: "it is no mask, and no value of a field" for macro in macros}
        reasons |= omissions.reasons
        for name in left:
            imported.note(origin.of(name), f"left out: {reasons.get(name, 'it is no integer')}")
    elif left and (builder.names or not only_own):
        message = f"left out {len(left):,} of {counted(len(definitions), 'macro')}"
        imported.note(origin, f"{message}; -O macros=list names them, and says why")
    return builder.names


def _add_redefined_fields(
    imported: Imported, origin: Origin, fields: dict[str, list[Mask]], history: list[Definition]
) -> None:
    """An SDK may list one name under two registers. The compiler keeps only the last."""
    masks = {mask.stem: mask for own in fields.values() for mask in own}
    bodies: dict[str, set[str]] = {}
    for one in history:
        bodies.setdefault(one.name, set()).add(one.body)
    places = list(dict.fromkeys(registers_by_place(masks, [one.name for one in history])))
    last = dict(places)
    for stem, register in places:
        if register == last[stem]:
            continue
        if all(len(bodies.get(name, ())) <= 1 for name in masks[stem].macros):
            fields.setdefault(register, []).append(masks[stem])
        else:
            message = f"left out: {last[stem]} defines its macros again, as other numbers"
            imported.warn(origin.of(register).of(stem), message)


def _unevaluated_registers(definitions: list[Definition], macros: list[Macro]) -> list[Macro]:
    """`REG32(0x40)` names a register even where `REG32` is unknown."""
    known = {macro.name for macro in macros}
    parents = {prefix for name in known for prefix in prefixes(name)} - known
    return [
        Macro(one.name, 0, one.body, "", None)
        for one in definitions
        if one.name in parents and not one.takes_arguments and _ACCESS.match(one.body)
    ]


def _warn_of_doubts(
    imported: Imported,
    origin: Origin,
    omissions: Omissions,
    registers: Container[str],
    used: set[str],
    *,
    each: bool,
) -> None:
    """Each register's own, so that whoever uses its layout is told."""
    doubts: dict[str, list[str]] = {}
    for name in omissions.reasons:
        register = next((prefix for prefix in prefixes(name) if prefix in registers), None)
        if register and name in omissions.doubts and name not in used:
            doubts.setdefault(register, []).append(name)
    for register, names in doubts.items():
        with imported.within(origin.of(register)):
            for name in names if each else names[:1]:
                more = (
                    f" (and {counted(len(names) - 1, 'more macro')})"
                    if names[1:] and not each
                    else ""
                )
                imported.warn(origin.of(name), f"left out{more}: {omissions.reasons[name]}")


def _definitions(compiler: CCompiler, *, only_own: bool) -> list[Definition]:
    """The headers' own macros or, if they have none, those of the system headers they include."""
    defined = [one for one in compiler.macros.values() if one.file and one.body]
    own = [one for one in defined if one.file not in compiler.system_files]
    return own if own or only_own else [one for one in defined if not one.name.startswith("_")]


def _member_names(imported: Imported, peripherals: list[Peripheral]) -> set[str]:
    names = {name for one in peripherals for name in cmsis.register_names(one)}
    for struct, keys in imported.layouts.items():
        if struct.endswith(("TypeDef", "_Type")):
            for family in cmsis.families_of(struct):
                names |= {spelled_plainly(family + member) for member in keys["fields"]}
    return names
