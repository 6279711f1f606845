"""The `dump` command."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer

from bitlayout.cli import pasted, readings, terminal
from bitlayout.cli.dump_input import memory_in
from bitlayout.cli.options import RawOption
from bitlayout.cli.readings import Reading
from bitlayout.cli.reports import FormatOption, ReportFormat
from bitlayout.cli.sources import Found, Options, find
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.selection import selection_of_layouts
from bitlayout.dumps.memory import Memory
from bitlayout.errors import DecodeError, LayoutError
from bitlayout.numeric import round_up_div
from bitlayout.schema.models import PlacementSchema
from bitlayout.wording import counted, printable


class TargetOrder(StrEnum):
    LITTLE = "little"
    BIG = "big"


def _number_option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, parser=pasted.integer, help=help)


def dump(
    source: Annotated[
        str, typer.Argument(help="A source with a map, or SOURCE:NAME for a part of it.")
    ],
    file: Annotated[
        Path, typer.Argument(help="A debugger's log or a hex dump; - for standard input.")
    ],
    address: Annotated[
        int | None, _number_option("N", "The file is raw bytes from here on.")
    ] = None,
    base: Annotated[int | None, _number_option("ADDRESS", "Add this to the map.")] = None,
    at: Annotated[
        int | None, _number_option("ADDRESS", "Decode SOURCE:LAYOUT here, without the map.")
    ] = None,
    count: Annotated[int | None, _number_option("N", "Records in a row, with --at.")] = None,
    target: Annotated[
        TargetOrder | None, typer.Option(help="The byte order of the target that read the words.")
    ] = None,
    changed: Annotated[
        bool, typer.Option("--changed", help="Only what differs from reset.")
    ] = False,
    against: Annotated[Path | None, typer.Option(help="Only what differs from this dump.")] = None,
    raw: RawOption = False,
    format: FormatOption = ReportFormat.TABLE,
    options: Options = None,
) -> None:
    """Decode a memory dump through a source's map."""
    if changed and against:
        raise typer.BadParameter("give one of --changed and --against")
    if at is not None and base is not None:
        raise typer.BadParameter("--at uses no map for --base to move; give one of them")
    if count is not None and (at is None or count < 1):
        raise typer.BadParameter("--count goes with --at, and is at least 1")
    if min(address or 0, at or 0) < 0:
        raise typer.BadParameter("an address can't be negative")
    found = find(source, options)
    found.warn_of_omissions()
    search = _Search(found, address, base or 0, at, count, target)
    memory, registers = search.within(file)
    earlier = _earlier_images(search, against, registers) if against else {}
    if at is None:
        _warn_of_overlaps(registers, search.address_bytes)
    if raw:
        registers = [register._replace(codec=register.codec.raw) for register in registers]

    differing, sound, as_json = 0, True, format is ReportFormat.JSON
    for register in registers:
        before = earlier.get(register.name, register.image) if against else register.reset
        differing += len(register.changes_from(before))
        if changed or against:
            readings.show_changes(register, before, "Before" if against else "Reset", as_json)
        else:
            sound &= readings.show(register, as_json)
    if not as_json:
        known = memory.count_within(_span(each, search.address_bytes) for each in registers)
        kind = "registers" if at is None else "records"
        verb = "differs" if differing == 1 else "differ"
        print(
            f"{known} of {len(memory)} {memory.noun}s are {kind}; "
            f"{counted(differing, 'field')} {verb} from {printable(str(against or 'reset'))}"
        )
    if not sound:
        raise typer.Exit(1)


def _earlier_images(search: "_Search", file: Path, registers: list[Reading]) -> dict[str, Image]:
    """What the dump for `--against` holds, by register."""
    _, found = search.within(file)
    images = {register.name: register.image for register in found}
    if unpaired := len(images.keys() ^ {register.name for register in registers}):
        terminal.warn(f"left out {counted(unpaired, 'register')} that only one dump holds")
    return images


def _span(reading: Reading, address_bytes: int) -> range:
    position = reading.address * address_bytes
    return range(position, position + reading.codec.size)


class _Search:
    """What to look for in each dump."""

    def __init__(
        self,
        found: Found,
        raw_start: int | None,
        base: int,
        at: int | None,
        count: int | None,
        target: str | None,
    ) -> None:
        self._target = target
        self._found, self._raw_start = found, raw_start
        self._base, self._at, self._count = base, at, count
        unit = found.compiled.schema.address_unit
        if unit % 8:
            raise LayoutError(f"a dump holds whole bytes, but an address here holds {unit} bits")
        self.address_bytes = unit // 8
        if found.is_one_layout and found.title in found.compiled.sequences:
            found.fixed_codec("dump")
        if at is None and not found.compiled.schema.map:
            raise LayoutError(
                f"{found.source} has no map, so nothing says what is at an address; "
                "name a layout, and give its address with --at"
            )

    def within(self, file: Path) -> tuple[Memory, list[Reading]]:
        memory = memory_in(file, self._raw_start, self.address_bytes)
        if self._at is not None:
            return memory, list(self._records(memory, file, self._at))
        if registers := list(self._registers(memory)):
            return memory, registers
        raise DecodeError(self._nothing_within(memory, file))

    def _entries(self) -> list[PlacementSchema]:
        """A layout's name stands for all its placements, even if one of them has that name too."""
        found = self._found
        if found.name is not None and found.name in found.compiled.plans:
            return selection_of_layouts(found.compiled, [found.name]).entries
        return found.entries()

    def _registers(self, memory: Memory) -> Iterator[Reading]:
        catalog = self._found.catalog()
        for entry in self._entries():
            shape = self._found.compiled.plans[entry.layout].shape
            address = self._base + entry.address
            order = self._target or shape.byte_order
            if data := memory.read(address * self.address_bytes, shape.size, order):
                yield Reading.of_bytes(entry.name, address, catalog[entry.name], data)

    def _records(self, memory: Memory, file: Path, first: int) -> Iterator[Reading]:
        codec, title = self._found.fixed_codec("dump"), self._found.title
        size, byte_order = codec.size, self._target or codec.plan.shape.byte_order
        has_words = memory.assumes_order(first * self.address_bytes, size * (self._count or 1))
        if has_words and byte_order == "big" and not self._target:
            raise DecodeError(
                f"{file} has words, which don't show the order of their bytes, and {title} is "
                "big-endian; add --target little or --target big, or dump single bytes",
            )
        for index in range(self._count or 1):
            name = title if self._count is None else f"{title}[{index}]"
            address = first + index * round_up_div(size, self.address_bytes)
            data = memory.read(address * self.address_bytes, size, byte_order)
            if data is None:
                raise DecodeError(
                    f"{file} does not hold all {counted(size, 'byte')} of {name}, at "
                    f"{address:#x}; {_extent(memory, self.address_bytes)}"
                )
            yield Reading.of_bytes(name, address, codec, data)

    def _nothing_within(self, memory: Memory, file: Path) -> str:
        found, entries = self._found, self._entries()
        if not entries:
            return f"no register in the map of {found.source} is a {found.name}; place it with --at"
        return (
            f"no register in the map of {found.source} lies within {file}; "
            f"{_extent(memory, self.address_bytes)}, and {entries[0].name} is at "
            f"{self._base + entries[0].address:#x}. --base moves the map"
        )


def _extent(memory: Memory, address_bytes: int) -> str:
    span = memory.extent()
    if not span:
        return "it is empty"
    return f"it runs from {span[0] // address_bytes:#x} to {span[-1] // address_bytes:#x}"


def _warn_of_overlaps(registers: list[Reading], address_bytes: int) -> None:
    """One register within another is an alias. One that straddles another's end is a mistake."""
    for first, second in pairwise(registers):
        earlier, later = _span(first, address_bytes), _span(second, address_bytes)
        if earlier.start < later.start < earlier.stop < later.stop:
            unit = 8 * round_up_div(len(earlier), second.address - first.address)
            terminal.warn(
                f"the map's entries partly overlap, as {first.name} at {first.address:#x} and "
                f"{second.name} at {second.address:#x} do; if one address holds {unit} bits, "
                f"state address_unit: {unit}",
            )
            return
