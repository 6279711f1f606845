"""IP-XACT: a layout for each register of a component, and a map entry for each instance."""

from bisect import bisect_right
from pathlib import Path
from typing import Any, NamedTuple

from bitlayout.compiler.groups import without_last_indices
from bitlayout.importers.imported import Imported, Origin
from bitlayout.importers.ipxact.expressions import Expressions
from bitlayout.importers.ipxact.fields import register_layout
from bitlayout.importers.ipxact.tree import Node, attribute, identifier
from bitlayout.importers.xml_children import Children, Vocabulary
from bitlayout.importers.xml_files import parse_xml
from bitlayout.readers.source import file_error
from bitlayout.schema import limits
from bitlayout.wording import shown

_MAPS = Vocabulary.of("", "memoryMap")


class _Scope(NamedTuple):
    """`instances` are the name prefixes and addresses of the block or register file around."""

    instances: list[tuple[str, int]]
    access: str | None = None
    depth: int = 0

    def inside(self, node: Node, offset: int, elements: list[tuple[str, int]]) -> "_Scope":
        instances = [
            (f"{prefix}.{name}", address + offset + step)
            for prefix, address in self.instances
            for name, step in elements
        ]
        return _Scope(instances, node.keys.get("access", self.access), self.depth + 1)


def read(paths: list[Path]) -> Imported:
    imported = Imported(paths, states_access=True)
    for path in paths:
        _read_component(parse_xml(path), imported, path)
    return imported


def _read_component(component: Any, imported: Imported, path: Path) -> None:
    if component.find("{*}memoryMaps/{*}memoryMap") is None:
        raise file_error(path, "is an IP-XACT component with no memoryMap, so with no register")
    namespace = component.tag.rpartition("}")[0].lstrip("{")
    is_old = "/spirit" in namespace.lower()
    if not is_old and "/ipxact" not in namespace.lower():
        raise file_error(path, f"its namespace is {shown(namespace)}, which is not IP-XACT's")
    parameters = {
        name: parameter.findtext("{*}value", "")
        for parameter in component.iter("{*}parameter", "{*}moduleParameter")
        if (name := parameter.get("parameterId"))
    }
    expressions, source = Expressions(parameters, has_octal=is_old), Origin("", str(path))
    for local in component.iter("{*}localMemoryMap"):
        origin = source.of(local.findtext("{*}name", ""), local.sourceline)
        imported.warn(origin, "left out: no localMemoryMap is read")
    prefix = identifier(component.findtext("{*}name", "").strip() or path.stem)
    imported.title = imported.title or prefix
    maps = Children(component.find("{*}memoryMaps"), _MAPS)
    maps.report(imported, source)
    for element in maps.all("memoryMap"):
        node = Node("memoryMap", element, source, imported, expressions)
        node.origin = source.of(f"{prefix}__{node.name}", element.sourceline)
        with imported.leaving_out(node.origin):
            if node.is_present():
                _MemoryMap(imported, node, _is_big_endian(component, node)).read()


def _is_big_endian(component: Any, memory_map: Node) -> bool:
    """The bus interfaces that lead to a map state its byte order."""
    orders = {
        interface.findtext("{*}endianness", "little").strip()
        for interface in component.iterfind("{*}busInterfaces/{*}busInterface")
        for reference in interface.iter("{*}memoryMapRef")
        if attribute(reference, "memoryMapRef") == memory_map.keys.get("name")
    }
    if len(orders) > 1 or orders - {"big", "little"}:
        raise ValueError(f"its bus interfaces' endianness is {' and '.join(sorted(orders))}")
    return orders == {"big"}


class _MemoryMap:
    """Addresses count the map's own units, until a register is placed."""

    def __init__(self, imported: Imported, node: Node, is_big_endian: bool) -> None:
        self._imported, self._node, self._is_big_endian = imported, node, is_big_endian
        self._unit = node.number("addressUnitBits") if "addressUnitBits" in node.keys else 8
        if not self._unit or self._unit % 8:
            raise ValueError(f"its addressUnitBits, {shown(self._unit)}, is not whole bytes")
        self._addresses: dict[str, list[int]] = {}
        self._visited = 0

    def read(self) -> None:
        scope = _Scope([(self._node.origin.path, 0)])
        self._imported.add_group(self._node.origin.path, 0, self._node.description)
        for node in self._node.children("addressBlock", "bank"):
            with self._imported.leaving_out(node.origin):
                if node.is_present():
                    self._block_or_bank(node, node.number("baseAddress"), scope)
        self._widen_odd_registers()

    def _inside(
        self, scope: _Scope, node: Node, offset: int, elements: list[tuple[str, int]]
    ) -> _Scope:
        if scope.depth > limits.NESTING:
            raise ValueError(f"it is {limits.TOO_DEEP}")
        if node.tag != "register":  # Arrays that hold nothing cost time too.
            self._visited += len(scope.instances) * len(elements)
        count = max(self._visited, len(scope.instances) * len(elements))
        self._imported.require_room(count, node.origin)
        inner = scope.inside(node, offset, elements)
        if node.tag not in ("register", "alternateRegister"):
            for name, address in inner.instances:
                base = address * self._unit // 8
                self._imported.add_group(without_last_indices(name), base, node.description)
        return inner

    def _block_or_bank(self, node: Node, base: int, scope: _Scope) -> None:
        scope = self._inside(scope, node, base, node.instances("stride", "range"))
        if node.tag == "bank":
            self._bank(node, scope)
        elif node.keys.get("usage") == "memory" and not node.holds("register"):
            self._imported.note(node.origin, "left out: a memory with no registers has no layout")
        elif node.keys.get("usage") != "reserved":
            self._contents(node, scope)

    def _bank(self, bank: Node, scope: _Scope) -> None:
        offset = 0
        for node in _banked(bank):
            self._block_or_bank(node, offset, scope)
            offset += _range_of(node)

    def _contents(self, holder: Node, scope: _Scope) -> None:
        for node in holder.children("register", "registerFile"):
            with self._imported.leaving_out(node.origin):
                if not node.is_present():
                    continue
                offset = node.number("addressOffset")
                if node.tag == "register":
                    self._register(node, offset, holder, scope)
                else:
                    elements = node.instances("stride", "range")
                    self._contents(node, self._inside(scope, node, offset, elements))

    def _register(self, node: Node, offset: int, holder: Node, scope: _Scope) -> None:
        size, elements = node.number("size"), node.instances("stride", "size", self._unit)
        if not 0 < size <= limits.INTEGER_BITS:
            raise ValueError(f"its size is not from 1 to {limits.INTEGER_BITS:,} bits")
        self._place(node, size, self._inside(scope, node, offset, elements))
        for alternate in node.children("alternateRegister"):
            alternate.origin = holder.origin.of(alternate.name, alternate.origin.line)
            with self._imported.leaving_out(alternate.origin):
                if alternate.is_present():
                    renamed = [
                        (alternate.name + name.removeprefix(node.name), step)
                        for name, step in elements
                    ]
                    self._place(alternate, size, self._inside(scope, alternate, offset, renamed))

    def _place(self, node: Node, size: int, scope: _Scope) -> None:
        keys = register_layout(self._imported, node, size, scope.access)
        if self._is_big_endian:
            keys |= {"byte_order": "big", "bit_order": "lsb0"}
        layout = self._imported.add_layout(node.origin.path, keys, node.origin)
        self._addresses[layout] = []
        for name, address in scope.instances:
            self._addresses[layout].append(address * self._unit // 8)
            self._imported.place(name, self._addresses[layout][-1], layout, node.origin)

    def _widen_odd_registers(self) -> None:
        """A bus moves 1, 2, 4 or 8 bytes, so 24 bits take 32 unless a neighbour is in the way."""
        starts = sorted({address for group in self._addresses.values() for address in group})
        for layout, addresses in self._addresses.items():
            keys = self._imported.layouts[layout]
            wider = 1 << (keys["width"] - 1).bit_length()
            is_clear = all(
                bisect_right(starts, address) == bisect_right(starts, address + wider // 8 - 1)
                for address in addresses
            )
            if is_clear:
                keys["width"] = wider


def _banked(bank: Node) -> list[Node]:
    """The members of a serial bank, which follow one another."""
    if attribute(bank.element, "bankAlignment") != "serial":
        raise ValueError("only a bank whose bankAlignment is serial is read")
    if bank.holds("subspaceMap"):
        raise ValueError("it holds a subspaceMap, whose size is not known")
    return [node for node in bank.children("addressBlock", "bank") if node.is_present()]


def _range_of(node: Node) -> int:
    return sum(map(_range_of, _banked(node))) if node.tag == "bank" else node.number("range")
