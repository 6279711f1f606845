"""CMSIS-SVD: a layout for each distinct register, and a map entry for each instance."""

from pathlib import Path
from typing import NamedTuple

from bitlayout.compiler.groups import without_last_indices
from bitlayout.compiler.selection import address_in, matching_names
from bitlayout.errors import SchemaError
from bitlayout.importers.imported import Imported, tidy
from bitlayout.importers.svd.address_unit import address_unit
from bitlayout.importers.svd.fields import SvdRegister
from bitlayout.importers.svd.tree import Node, number, parse, plain_name
from bitlayout.readers.source import file_error
from bitlayout.schema import limits
from bitlayout.wording import shown

_INHERITED = ("size", "access", "resetValue", "resetMask", "endian")
_OF_THE_REGISTER = (*_INHERITED, "modifiedWriteValues", "readAction", "dataType")


class _Scope(NamedTuple):
    """`instances` are the name prefixes and addresses of the peripheral or cluster around."""

    instances: list[tuple[str, int]]
    layout_prefix: str
    properties: dict[str, str]
    trail: tuple[Node, ...]


def read(paths: list[Path], only: str | None = None) -> Imported:
    """With `only`, a selection, just the registers that it may stand for get their fields."""
    imported = Imported(paths, states_access=True)
    registers: dict[str, SvdRegister] = {}
    for path in paths:
        device = parse(path, imported)
        device.report_strays()
        imported.title = imported.title or device.name
        if (endian := device.own.get("endian", "little")) not in ("little", "big"):
            tell = imported.note if endian == "selectable" else imported.warn
            tell(device.origin, f"its endian is {shown(endian)}; took it as little")
        properties = {"size": device.own.get("width", "32")}
        placed = len(imported.entries)
        _Walk(imported, registers).contents(device, _Scope([("", 0)], "", properties, ()))
        sizes = {one["address"]: registers[one["layout"]].size for one in imported.entries[placed:]}
        unit = address_unit(imported, device, sizes)
        if placed and unit != imported.address_unit:
            raise file_error(path, f"its addressUnitBits is not that of {paths[0]}")
        imported.address_unit = unit
    wanted = _layouts_for(only, imported, registers) if only else set()
    for name, register in registers.items():
        if name in wanted or not wanted:
            with imported.within(imported.origin_of(name)):
                imported.set_layout(name, register.layout())
        else:
            del imported.layouts[name]
    return imported


def _layouts_for(selection: str, imported: Imported, registers: dict[str, SvdRegister]) -> set[str]:
    """Empty if it selects no placement; an error's hint then needs the whole chip."""
    if selection in registers:
        return {selection}
    layout_of = {entry["name"]: entry["layout"] for entry in imported.entries}
    if names := matching_names(selection, layout_of):
        return {layout_of[name] for name in names}
    address = address_in(selection)
    if address is None:
        return set()
    unit = imported.address_unit
    return {
        entry["layout"]
        for entry in imported.entries
        if 0 <= unit * (address - entry["address"]) < registers[entry["layout"]].size
    }


def _stated(node: Node, keys: tuple[str, ...]) -> dict[str, str]:
    return {key: node.keys[key] for key in keys if key in node.keys}


class _Walk:
    """Names and places the registers, and gathers them by layout name in `registers`."""

    def __init__(self, imported: Imported, registers: dict[str, SvdRegister]) -> None:
        self._imported, self._registers = imported, registers
        self._layouts: dict[tuple[Node, tuple[tuple[str, str], ...]], str] = {}
        self._clusters = 0

    def contents(self, node: Node, scope: _Scope) -> None:
        self._clusters += 1
        self._imported.require_room(self._clusters, node.origin)
        if node in scope.trail or len(scope.trail) > limits.NESTING + 1:
            what = "derivedFrom forms a cycle" if node in scope.trail else limits.TOO_DEEP
            raise SchemaError([node.origin.problem(what)])
        properties = scope.properties | _stated(node, _INHERITED)
        scope = scope._replace(properties=properties, trail=(*scope.trail, node))
        for child in node.children:
            with self._imported.leaving_out(child.origin):
                self._item(child, scope)

    def _item(self, node: Node, scope: _Scope) -> None:
        with self._imported.within(node.origin):
            node.report_strays()
        names = node.instances()
        offset = node.number("baseAddress" if node.tag == "peripheral" else "addressOffset")
        self._imported.require_room(len(names) * len(scope.instances), node.origin)
        group = ""
        if "alternateGroup" in node.keys and node.has_namesake:  # Alternates may share a name.
            group = f"_{node.keys['alternateGroup']}"
        instances = [
            (prefix + name + group, address + offset + step)
            for prefix, address in scope.instances
            for name, step in names
        ]
        layout_name = scope.layout_prefix + plain_name(node.name) + group
        if node.tag != "register":
            self._add_groups(node, instances)
            inner = [(f"{name}.", address) for name, address in instances]
            self.contents(node, scope._replace(instances=inner, layout_prefix=f"{layout_name}."))
            return
        properties = scope.properties | _stated(node, _OF_THE_REGISTER)
        # Derived peripherals share their nodes, and so a layout, unless a property differs.
        key = node, tuple(sorted(properties.items()))
        if key not in self._layouts:
            register = SvdRegister(self._imported, node, properties)
            self._layouts[key] = self._imported.add_layout(layout_name, {}, node.origin)
            self._registers[self._layouts[key]] = register
        for name, address in instances:
            self._imported.place(name, address, self._layouts[key], node.origin)

    def _add_groups(self, node: Node, instances: list[tuple[str, int]]) -> None:
        """A derived peripheral has its base's description, but only interrupts of its own."""
        interrupts: dict[str, int] = {}
        for interrupt in node.parts("interrupt"):
            with self._imported.leaving_out(interrupt.origin, "interrupt"):
                if not interrupt.name:
                    raise ValueError("it has no name")
                # The schema allows -1, for an exception of the core.
                text = interrupt.own.get("value", "")
                value = -number(text[1:]) if text.startswith("-") else interrupt.number("value")
                if interrupts.setdefault(interrupt.name, value) != value:
                    raise ValueError("its name is used twice")
        if interrupts and not node.children:
            self._imported.note(node.origin, "left out its interrupts: it has no registers")
        description = tidy(node.keys.get("description"))
        for name, address in instances:
            # The elements of an array share a group. Of a list, the first has the interrupts.
            own = interrupts if name == instances[0][0] else None
            self._imported.add_group(without_last_indices(name), address, description, own)
