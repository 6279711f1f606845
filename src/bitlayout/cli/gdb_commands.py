"""What each `bl` command does in GDB."""

import shlex
from collections.abc import Callable
from typing import Any

from bitlayout.cli import pasted, readings, terminal
from bitlayout.cli.gdb_completion import completions, with_home_expanded
from bitlayout.cli.readings import Reading
from bitlayout.cli.sources import Found, find
from bitlayout.codec.codec import Codec
from bitlayout.compiler.access import access_order, access_size, reading_disturbs
from bitlayout.compiler.byte_order import ByteOrder
from bitlayout.compiler.hazards import Hazards
from bitlayout.compiler.selection import address_in
from bitlayout.devices.operations import RegisterOperations, run
from bitlayout.diagrams import captions
from bitlayout.errors import LayoutError
from bitlayout.rows.assembly import assigned_values
from bitlayout.schema.models import PlacementSchema
from bitlayout.wording import counted, listed, printable, shown

# Calls one of the script's services by name.
Gdb = Callable[..., Any]

_QEMU_DROPS_WRITES = (
    "QEMU may drop a debugger's write to a peripheral, with no error, until you run: "
    "maintenance packet Qqemu.PhyMemMode:1"
)


class GdbError(LayoutError):
    """GDB could not evaluate an expression, or reach some memory."""


class _Bus:
    """The target's memory, where a register's bytes lie in `order`."""

    def __init__(self, gdb: Gdb, order: ByteOrder) -> None:
        self._gdb, self._order = gdb, order
        self.written = b""

    def read(self, address: int, size: int) -> int:
        return self._order.to_int(bytes.fromhex(self._gdb("read", address, size)))

    def write(self, address: int, size: int, value: int) -> None:
        data = self._order.to_bytes(value, size)
        self._gdb("write", address, data.hex())
        self.written += data


class _Loaded:
    """A source, and where its map lies in the target."""

    def __init__(self, found: Found, base: int) -> None:
        self.found, self.base = found, base
        self.catalog, self.hazards = found.catalog(), Hazards(found.compiled)

    def entries(self, name: str) -> list[PlacementSchema]:
        entries = self.found.part(name).entries()
        if not entries:
            raise LayoutError(f"{name} is not in the map; give its address: bl {name} ADDRESS")
        return entries

    def entry(self, name: str) -> PlacementSchema:
        first, *others = entries = self.entries(name)
        if others:
            names = listed(entry.name for entry in entries)
            raise LayoutError(f"{shown(name)} is {len(entries)} registers; name one: {names}")
        return first


class Commands:
    def __init__(self, gdb: Gdb) -> None:
        self._gdb = gdb
        self._source: _Loaded | None = None
        # The last look at each record that is safe to read again, by address and name.
        self._seen: dict[tuple[int, str], Reading] = {}

    def run(self, line: str) -> None:
        if not line.strip():
            raise LayoutError("bl needs a name or a command; see: help bl")
        first = line.split()[0]
        rest = line.lstrip().removeprefix(first).lstrip()
        if first == "load":
            self._load(_words(rest))
        elif first == "set":
            self._set(_rejoined(_words(rest)))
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
    def _loaded(self) -> _Loaded:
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
        self._source, self._seen = _Loaded(found, base), {}
        if warnings:
            terminal.warn(f"`bitlayout check` has {counted(len(warnings), 'warning')} about it")
        counts = counted(len(schema.map), "register"), counted(len(schema.layouts), "layout")
        print(f"{printable(found.source)}: {listed(counts, 'and')}")

    def _read(self, name: str, address: int, codec: Codec[Any]) -> Reading:
        data = bytes.fromhex(self._gdb("read", address, codec.size))
        return Reading.of_bytes(name, address, codec, data)

    def _look(self, name: str, address: int, codec: Codec[Any], is_harmless: bool) -> None:
        reading = self._read(name, address, codec)
        if is_harmless:
            self._seen[address, name] = reading
        readings.show(reading)

    def _show_registers(self, name: str) -> None:
        loaded, failures = self._loaded, []
        entries = loaded.entries(name)
        is_alone = len(entries) == 1 and _is_named_by(entries[0], name)
        for entry in entries:
            address, reason = loaded.base + entry.address, loaded.hazards.reason_to_skip(entry)
            if reason and not is_alone:
                print(f"{printable(entry.name)} @ {address:#x} is not read: {printable(reason)}\n")
                continue
            try:
                self._look(entry.name, address, loaded.catalog[entry.name], reason is None)
            except GdbError as error:
                failures.append(f"{entry.name}: {error}")
        _raise_for(failures)

    def _show_records(self, name: str, where: str) -> None:
        is_loaded = ":" not in name or (self._source and name in self._source.catalog)
        found = self._loaded.found.part(name) if is_loaded else find(name)
        codec, (first, count) = found.codec(), self._address_and_count(where)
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
        for index in range(count or 1):
            title = found.title if count is None else f"{found.title}[{index}]"
            self._look(title, first + index * codec.size, codec, not reading_disturbs(codec.plan))

    def _address_and_count(self, text: str) -> tuple[int, int | None]:
        """An expression may have spaces, so the last word is a count only if the whole won't do."""
        try:
            return self._gdb("number", text), None
        except GdbError as error:
            *address, count = text.rsplit(None, 1)
            if not address or "syntax error" not in str(error):
                raise
        return self._gdb("number", address[0]), self._gdb("number", count)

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

    def _set(self, words: list[str]) -> None:
        if len(words) < 2 or (len(words) > 2 and not all("=" in word for word in words[1:])):
            raise LayoutError("write: bl set NAME FIELD=VALUE..., or bl set NAME VALUE")
        name, *assignments = words
        loaded = self._loaded
        entry = loaded.entry(name)
        codec = loaded.found.catalog("declared")[entry.name]
        harm = loaded.hazards.harm_of_reading(entry)
        register = RegisterOperations(entry.name, loaded.base + entry.address, codec, harm)
        if "=" not in assignments[0]:
            operation = register.write(pasted.number(assignments[0]), {})
        else:
            operation = register.modify(lambda record: assigned_values(codec, assignments, record))
        bus = _Bus(self._gdb, access_order(codec.plan, access_size(codec.plan)))
        before = run(operation, bus)
        written = Reading.of_bytes(entry.name, register.address, codec, bus.written)
        report = f"wrote {written.headline()}"
        if before is not None:
            report += f" (it read {captions.number_text(codec.plan, int(before))})"
        print(report)
        if self._gdb("is_qemu_with_virtual_memory"):
            terminal.warn(_QEMU_DROPS_WRITES)


def _words(text: str) -> list[str]:
    """Only double quotes are special: a backslash is in Windows paths, and ' in 8'hA5."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters, words.escape, words.quotes = True, "", "", '"'
    try:
        return list(words)
    except ValueError:
        raise LayoutError(f"{shown(text)} has a quotation mark that is not closed") from None


def _rejoined(words: list[str]) -> list[str]:
    """GDB puts a space after a completed `FIELD=`."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1].endswith("=") and "=" not in word:
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def _is_named_by(entry: PlacementSchema, name: str) -> bool:
    """Rather than being all that a peripheral's name or a pattern happens to match."""
    return (
        f".{entry.name}".casefold().endswith(f".{name}".casefold()) or address_in(name) is not None
    )


def _raise_for(failures: list[str]) -> None:
    if failures:
        more = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
        raise GdbError(failures[0] + more)
