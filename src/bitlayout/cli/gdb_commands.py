"""What each `bl` command does in GDB."""

from typing import Any

from bitlayout.cli import readings, tables, terminal
from bitlayout.cli.find import print_hits
from bitlayout.cli.gdb_arguments import evaluated, parts_of_set, whole_value, words_of
from bitlayout.cli.gdb_completion import completions, with_home_expanded
from bitlayout.cli.gdb_target import Gdb, GdbError, Loaded, TargetBus, cells_named
from bitlayout.cli.readings import Reading
from bitlayout.cli.sources import find
from bitlayout.codec.codec import Codec
from bitlayout.compiler.access import behaviour_of, has_unknown_access, reading_disturbs
from bitlayout.compiler.plan import Plan
from bitlayout.devices.operations import NO_VALUE, RegisterOperations, run
from bitlayout.diagrams import captions
from bitlayout.errors import LayoutError
from bitlayout.inspection.search import search
from bitlayout.rows.assembly import assigned_values
from bitlayout.rows.cells import cells_of
from bitlayout.wording import counted, listed, printable, shown

_QEMU_DROPS_WRITES = (
    "QEMU may drop a debugger's write to a peripheral, with no error, until you run: "
    "maintenance packet Qqemu.PhyMemMode:1"
)


class Commands:
    def __init__(self, gdb: Gdb) -> None:
        self._gdb = gdb
        self._source: Loaded | None = None
        # The last look at each record that is safe to read again, by address and name.
        self._seen: dict[tuple[int, str], Reading] = {}

    def run(self, line: str) -> None:
        if not line.strip():
            raise LayoutError("bl needs a name or a command; see: help bl")
        first = line.split()[0]
        rest = line.lstrip().removeprefix(first).lstrip()
        if first == "load":
            self._load(words_of(rest))
        elif first == "set":
            self._set(words_of(rest))
        elif first == "find":
            self._find(" ".join(words_of(rest)))
        elif first == "changed" and not rest:
            self._show_changed()
        elif first == "changed":
            raise LayoutError("bl changed takes nothing more")
        elif rest:
            self._show_records(first, rest)
        else:
            self._show_registers(first)

    def complete(self, line: str) -> list[str] | None:
        return completions(line, self._source.found.compiled if self._source else None)

    @property
    def _loaded(self) -> Loaded:
        if self._source is None:
            raise LayoutError("nothing is loaded; start with: bl load SOURCE")
        return self._source

    def _load(self, words: list[str]) -> None:
        source, flags, values = words[:1], words[1::2], words[2::2]
        if not source or len(flags) != len(values) or set(flags) - {"--base", "-O", "--option"}:
            raise LayoutError("write: bl load SOURCE [--base ADDRESS] [-O NAME=VALUE]")
        pairs = list(zip(flags, values, strict=True))
        options = [value for flag, value in pairs if flag != "--base"]
        text = ",".join(map(with_home_expanded, source[0].split(",")))
        found = find(text, options, whole=True)
        schema, warnings = found.compiled.schema, found.compiled.warnings
        if found.name:
            raise LayoutError(f"load all of {found.source}, and then write: bl {found.name}")
        if schema.address_unit != 8:
            raise LayoutError(
                f"GDB counts bytes, but an address here holds {schema.address_unit} bits"
            )
        base = self._gdb("number", dict(pairs)["--base"]) if "--base" in flags else 0
        self._source, self._seen = Loaded(found, base), {}
        if warnings:
            terminal.warn(f"`bitlayout check` has {counted(len(warnings), 'warning')} about it")
        counts = counted(len(schema.map), "register"), counted(len(schema.layouts), "layout")
        print(f"{printable(found.source)}: {listed(counts, 'and')}")

    def _read(self, name: str, address: int, codec: Codec[Any]) -> Reading:
        register = RegisterOperations(name, address, codec, harm_of_reading=None)
        data = run(register.read_bytes(), TargetBus(self._gdb, codec.plan))
        return Reading.of_bytes(name, address, codec, data)

    def _look(self, name: str, address: int, codec: Codec[Any], is_harmless: bool) -> Reading:
        reading = self._read(name, address, codec)
        if is_harmless:
            self._seen[address, name] = reading
        return reading

    def _show_registers(self, name: str) -> None:
        loaded, failures = self._loaded, []
        named = loaded.named(name)
        for entry in named.entries:
            address, reason = loaded.base + entry.address, loaded.hazards.reason_to_skip(entry)
            if reason and not named.is_one_in_full:
                print(f"{printable(entry.name)} @ {address:#x} is not read: {printable(reason)}\n")
                continue
            try:
                reading = self._look(entry.name, address, loaded.catalog[entry.name], not reason)
            except GdbError as error:
                failures.append(f"{entry.name}: {error}")
                continue
            if named.field:
                _show_field(reading, named.field)
            else:
                readings.show(reading)
        _raise_for(failures)

    def _show_records(self, name: str, where: str) -> None:
        is_loaded = ":" not in name or (self._source and name in self._source.catalog)
        found = self._loaded.found.part(name) if is_loaded else find(name)
        codec, (first, count) = (
            found.fixed_codec("reading a target"),
            self._address_and_count(where),
        )
        if count is not None and count < 1:
            raise LayoutError(f"the count must be at least 1, not {count}")
        if loaded := self._source:
            start = first - loaded.base
            entry = loaded.hazards.disturbed_by(start, start + (count or 1) * codec.size)
            if entry:
                raise LayoutError(
                    f"that would read {entry.name}, which reading changes; "
                    f"if you mean to, name it alone: bl {entry.name}"
                )
        is_harmless = not (reading_disturbs(codec.plan) or has_unknown_access(codec.plan))
        for index in range(count or 1):
            title = found.title if count is None else f"{found.title}[{index}]"
            readings.show(self._look(title, first + index * codec.size, codec, is_harmless))

    def _address_and_count(self, text: str) -> tuple[int, int | None]:
        """An expression may have spaces, so the last word is a count only if the whole won't do."""
        try:
            return self._gdb("number", text), None
        except GdbError as error:
            *address, count = text.rsplit(None, 1)
            if not address or "syntax error" not in str(error):
                raise
        return self._gdb("number", address[0]), self._gdb("count", count)

    def _show_changed(self) -> None:
        if not self._seen:
            raise LayoutError("nothing has been shown yet that is safe to read again; use bl NAME")
        changed, failures = 0, []
        for key, before in sorted(self._seen.items(), key=lambda item: item[0]):
            try:
                now = self._read(before.name, before.address, before.codec)
            except GdbError as error:
                failures.append(f"{before.name}: {error}")
                continue
            changed += readings.show_changes(now, before.image, "Before")
            self._seen[key] = now
        print(f"{changed} of {len(self._seen) - len(failures)} changed since the last look")
        _raise_for(failures)

    def _find(self, text: str) -> None:
        if not text.strip():
            raise LayoutError("write: bl find WORDS")
        found, base = self._loaded.found, self._loaded.base
        hits = search(found.compiled, found.selection, text)
        if not hits:
            raise LayoutError(f"no name or description in {found.source} has {shown(text)}")
        print_hits(
            [
                hit if hit.address is None else hit._replace(address=base + hit.address)
                for hit in hits
            ]
        )

    def _set(self, words: list[str]) -> None:
        name, value, assignments = parts_of_set(words)
        loaded = self._loaded
        named = loaded.named(name)
        entry = named.only()
        if named.field and value is None:
            raise LayoutError(f"{name} is a field; write: bl set {name} VALUE")
        codec = loaded.found.catalog("declared")[entry.name]
        harm = loaded.hazards.harm_of_reading(entry)
        register = RegisterOperations(entry.name, loaded.base + entry.address, codec, harm)
        if value is not None and not named.field:
            operation = register.write(whole_value(self._gdb, value), {})
        else:
            if named.field:
                assignments = [f"{_spelling(codec.plan, named.field)}={value}"]
            assignments = [evaluated(self._gdb, codec.plan, one) for one in assignments]
            if harm and _names_all(codec.plan, assignments):  # Then nothing need be read.
                operation = register.write(NO_VALUE, assigned_values(codec, assignments))
            else:
                operation = register.modify(lambda old: assigned_values(codec, assignments, old))
        bus = TargetBus(self._gdb, codec.plan)
        before = run(operation, bus)
        written = Reading.of_bytes(entry.name, register.address, codec, bus.written)
        report = f"wrote {written.headline()}"
        if before is not None:
            report += f" (it read {captions.number_text(codec.plan, int(before))})"
        print(report)
        if self._gdb("is_qemu_with_virtual_memory"):
            terminal.warn(_QEMU_DROPS_WRITES)


def _spelling(plan: Plan, field: str) -> str:
    """In the source's own letter case."""
    return cells_named(plan, field)[0][: len(field)]


def _names_all(plan: Plan, assignments: list[str]) -> bool:
    given = {name for one in assignments for name in cells_named(plan, one.partition("=")[0])}
    writable = (cell for cell in cells_of(plan) if behaviour_of(*cell.chain).is_writable)
    return all(cell.name in given for cell in writable)


def _show_field(reading: Reading, field: str) -> None:
    plan = reading.codec.plan
    values = tables.cell_values(plan, reading.image)
    for name in cells_named(plan, field):
        text = "absent"
        if value := values.get(name):
            schema = value.cell.field.schema
            meaning = (schema.label_descriptions or {}).get(value.label()) or schema.description
            text = " ".join(
                filter(None, [value.labelled(), schema.unit, meaning and f"({meaning})"])
            )
        print(printable(f"{reading.name}.{name} = {text}"))


def _raise_for(failures: list[str]) -> None:
    if failures:
        more = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
        raise GdbError(failures[0] + more)
