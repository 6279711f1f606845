"""The `dump` command."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from bitlayout.adapters.plain_data import to_plain
from bitlayout.cli import files, pasted, tables, terminal
from bitlayout.cli.decode import report_undeclared, undeclared_differences
from bitlayout.cli.dump_files import Memory, RawMemory, words_in
from bitlayout.cli.sources import Found, Options, find
from bitlayout.codec.codec import Codec, engine_of
from bitlayout.compiler.patterns import Image
from bitlayout.diagrams import captions
from bitlayout.engines.checks import declared_and_reset, reset_image, violations
from bitlayout.errors import DecodeError, LayoutError
from bitlayout.wording import counted, printable


class DumpFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


class _Register(NamedTuple):
    name: str
    address: int
    codec: Codec[Any]
    image: Image

    @property
    def reset(self) -> Image:
        return reset_image(self.codec.plan, self.image)


def dump(
    source: Annotated[str, typer.Argument(help="A source with a map, such as an SVD file.")],
    file: Annotated[
        Path, typer.Argument(help="An OpenOCD, GDB or J-Link log; - for standard input.")
    ],
    address: Annotated[
        int | None,
        typer.Option(
            metavar="N", parser=pasted.integer, help="The file is raw bytes from here on."
        ),
    ] = None,
    changed: Annotated[
        bool, typer.Option("--changed", help="Only what differs from reset.")
    ] = False,
    against: Annotated[Path | None, typer.Option(help="Only what differs from this dump.")] = None,
    format: DumpFormat = DumpFormat.TABLE,
    options: Options = None,
) -> None:
    """Decode a debugger's memory dump through a source's map."""
    if changed and against:
        raise typer.BadParameter("give one of --changed and --against")
    found = find(source, options)
    memory = _memory(file, address)
    registers = _registers(found, memory, file)
    others = (
        {r.name: r.image for r in _registers(found, _memory(against, address), against)}
        if against
        else {}
    )
    if against and (unpaired := len(others.keys() ^ {register.name for register in registers})):
        terminal.complain(
            "warning", f"left out {counted(unpaired, 'register')} that only one dump holds"
        )

    differing, sound = 0, True
    for register in registers:
        before = others.get(register.name, register.image) if against else register.reset
        changes = tables.differences(register.codec.plan, before, register.image)
        differing += len(changes)
        if not (changed or against):
            sound &= _show(register, format)
        elif changes or undeclared_differences(register.codec, before, register.image):
            _show_changes(register, before, changes, format, "Before" if against else "Reset")
    spans = (range(r.address, r.address + r.codec.size) for r in registers)
    known, total = memory.words_within(spans)
    if format is DumpFormat.TABLE:
        verb = "differs" if differing == 1 else "differ"
        print(
            f"{known} of {total} words are registers; "
            f"{counted(differing, 'field')} {verb} from {printable(str(against or 'reset'))}"
        )
    if not sound:
        raise typer.Exit(1)


def _memory(file: Path, address: int | None) -> Memory | RawMemory:
    with files.opened(file) as stream:
        data = stream.read()
    if address is not None:
        return RawMemory(data, address)
    try:
        memory = Memory(words_in(data.decode("utf-8-sig", "replace").splitlines()))
    except DecodeError as error:
        raise DecodeError(f"{file}: {error}") from None
    if not memory.words:
        raise DecodeError(
            f"{file} has no lines from OpenOCD's mdw, GDB's x/…xw or J-Link's mem32; "
            "save a log as UTF-8, or add --address if it is raw bytes"
        )
    if memory.reread:
        where = f"{counted(len(memory.reread), 'word')}, from {min(memory.reread):#x} on,"
        terminal.complain("warning", f"{file}: {where} changed between readings; the last is used")
    return memory


def _registers(found: Found, memory: Memory | RawMemory, file: Path) -> list[_Register]:
    catalog, entries = found.catalog(), found.compiled.schema.map
    if not entries:
        raise LayoutError(f"{found.source} has no map, so nothing says what is at an address")
    if found.name:
        layout = found.codec().plan.name
        entries = tuple(
            e for e in entries if found.name in (e.name, e.layout) and e.layout == layout
        )
    registers = []
    for entry in sorted(entries, key=lambda entry: entry.address):
        shape = found.compiled.plans[entry.layout].shape
        if data := memory.read(entry.address, shape.size, shape.byte_order):
            image = shape.order.shuffle(data)
            registers.append(_Register(entry.name, entry.address, catalog[entry.name], image))
    if not registers:
        raise DecodeError(f"no register in the map of {found.source} lies within {file}")
    return registers


def _headline(register: _Register) -> None:
    plan = register.codec.plan
    number = captions.number_text(plan, plan.shape.number(register.image))
    print(f"{printable(register.name)} @ {register.address:#x} = {number}")


def _undeclared_ones(register: _Register) -> int:
    declared, _ = declared_and_reset(register.codec.plan, register.image)
    return int.from_bytes(register.image, "little") & ~declared


def _print_json(register: _Register, fields: dict[str, Any]) -> None:
    shape = register.codec.plan.shape
    entry = {
        "name": register.name,
        "address": register.address,
        "value": shape.number(register.image),
    }
    print(
        json.dumps(
            entry | {"fields": fields, "undeclared": _undeclared_ones(register) >> shape.pad}
        )
    )


def _point_out_undeclared(register: _Register) -> None:
    if bits := _undeclared_ones(register):
        print(f"undeclared {register.codec.plan.shape.bits_text(bits)}: set")
    print()


def _show(register: _Register, format: DumpFormat) -> bool:
    """False if the register breaks a constraint."""
    plan = register.codec.plan
    faults = list(violations(plan, register.image, "declared"))
    if format is DumpFormat.JSON:
        _print_json(register, to_plain(engine_of(register.codec).as_dict(register.image)))
    else:
        _headline(register)
        tables.record_table(plan, register.image, faults)
        _point_out_undeclared(register)
    tables.complain_of(
        "error", [fault._replace(path=(register.name, *fault.path)) for fault in faults]
    )
    return not faults


def _show_changes(
    register: _Register,
    before: Image,
    changes: list[tables.Change],
    format: DumpFormat,
    heading: str,
) -> None:
    if format is DumpFormat.JSON:
        fields = {
            cell.name: now and (now.label() or to_plain(now.value)) for cell, _, now in changes
        }
        _print_json(register, fields)
        return
    _headline(register)
    if changes:
        tables.difference_table(register.codec.plan, changes, (heading, "Now"))
    report_undeclared(register.codec, before, register.image)
    _point_out_undeclared(register)
