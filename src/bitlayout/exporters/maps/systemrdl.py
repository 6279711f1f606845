"""A SystemRDL address map, for PeakRDL's generators."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bitlayout.compiler.compiled import Compiled
from bitlayout.errors import LayoutError
from bitlayout.exporters.identifiers import identifiers
from bitlayout.exporters.maps import rdl_registers as rdl
from bitlayout.exporters.maps.registers import Register
from bitlayout.exporters.maps.tree import Block, Item, items_of
from bitlayout.exporters.maps.unsaid import Unsaid


def render(compiled: Compiled) -> str:
    unsaid = Unsaid("SystemRDL")
    blocks = _AddressMap(compiled, unsaid).blocks()
    unsaid.warn()
    notes = [f"// {line}" for line in unsaid.comment_lines()]
    return "\n\n".join("\n".join(lines) for lines in [notes, *blocks] if lines) + "\n"


def _element_size(item: Item) -> int:
    if isinstance(item.content, Block):
        return max(map(_end, item.content.items))
    assert isinstance(item.content, Register)
    return rdl.regwidth(item.content) // 8


def _end(item: Item) -> int:
    """An array takes all of its last stride."""
    return item.offset + max(math.prod(item.counts) * item.stride, _element_size(item))


def _is_single(item: Item) -> bool:
    return isinstance(item.content, Register) and not item.counts


def _taken_apart(item: Item) -> Iterator[Item]:
    if item.counts:
        yield from item.elements()
    elif isinstance(item.content, Block):
        for inner in item.content.items:
            yield inner._replace(
                name=f"{item.name}.{inner.name}", offset=item.offset + inner.offset
            )


def _directions(item: Item) -> set[str]:
    assert isinstance(item.content, Register)
    behaviours = [field.behaviour for field in item.content.fields]
    reads = {"read" for behaviour in behaviours if behaviour.is_readable}
    return reads | {"write" for behaviour in behaviours if behaviour.is_writable}


class _AddressMap:
    def __init__(self, compiled: Compiled, unsaid: Unsaid) -> None:
        self._compiled, self._unsaid = compiled, unsaid
        self._writer = rdl.RegisterWriter(unsaid)
        self._definitions: list[list[str]] = []
        self._type_names: dict[Register | Block, str] = {}
        self._taken: Counter[str] = Counter()
        self._orders: dict[bool, list[str]] = {False: [], True: []}
        self._bytes, rest = divmod(compiled.schema.address_unit, 8)
        if rest:
            raise LayoutError("SystemRDL counts bytes, but an address here holds no whole bytes")
        if self._bytes != 1:
            unsaid.add("address_unit; its addresses count bytes", compiled.name or "the map")
        for name, group in compiled.schema.groups.items():
            if group.interrupts:
                unsaid.add("interrupts", name)

    def blocks(self) -> list[list[str]]:
        items = items_of(self._compiled, self._unsaid)
        name, top, path = self._compiled.name or "device", Block(None, tuple(items)), ""
        match items:
            case [Item(only, base, Block(description, inner), ())]:
                # The one name that starts every entry is the map's own.
                name = path = only
                moved = tuple(item._replace(offset=base + item.offset) for item in inner)
                top = Block(description, moved)
        top = self._arranged(top, path)
        body = self._body(top, path)
        is_big = len(self._orders[True]) > len(self._orders[False])
        for other in self._orders[not is_big]:
            self._unsaid.add("a byte order that is not the map's", other)
        name = identifiers({"": name}, taken=self._type_names.values())[""]
        head = [f"addrmap {rdl.escaped(name)} {{", *["    bigendian;"] * is_big]
        properties = [rdl.PROPERTIES[name] for name in sorted(self._writer.properties)]
        return [properties, *self._definitions, [*head, *body, "};"]]

    def _arranged(self, block: Block, path: str) -> Block:
        """In bytes, and with nothing that lies within the span of another, which is forbidden."""
        items = []
        for item in block.items:
            content = item.content
            if isinstance(content, Block):
                content = self._arranged(content, _within(path, item.name))
            offset, stride = item.offset * self._bytes, item.stride * self._bytes
            items.append(Item(item.name, offset, content, item.counts, stride))
        while tangled := _tangled(items):
            items = [
                one
                for index, item in enumerate(items)
                for one in (_taken_apart(item) if index in tangled else [item])
            ]
        return block._replace(items=tuple(self._without_overlaps(items, path)))

    def _without_overlaps(self, items: list[Item], path: str) -> Iterator[Item]:
        """A read-only register may share its address with a write-only one."""
        ends = {"read": 0, "write": 0}
        for item in sorted(items, key=lambda item: item.offset):
            directions = _directions(item) if _is_single(item) else set(ends)
            if any(item.offset < ends[direction] for direction in directions):
                what = "registers that share an address; these are left out"
                self._unsaid.add(what, _within(path, item.name))
                continue
            ends |= dict.fromkeys(directions, _end(item))
            yield item

    def _body(self, block: Block, path: str) -> list[str]:
        lines = list(rdl.description(block.description))
        names = self._unsaid.identifiers((item.name for item in block.items), path)
        for item, name in zip(block.items, names, strict=True):
            content = item.content
            assert isinstance(content, Block | Register)
            kind = self._type_name(content, name, _within(path, item.name))
            if isinstance(content, Register) and rdl.is_external(content):
                kind = f"external {kind}"
            counts = "".join(f"[{count}]" for count in item.counts)
            stride = f" += {item.stride:#x}" if item.stride else ""
            lines.append(f"{kind} {rdl.escaped(name)}{counts} @ {rdl.number(item.offset)}{stride};")
        return rdl.indented(lines)

    def _type_name(self, content: Block | Register, name: str, path: str) -> str:
        """What is alike is defined once, before its first use."""
        if content in self._type_names:
            return self._type_names[content]
        if isinstance(content, Block):
            keyword, body = "regfile", self._body(content, path)
        else:
            keyword, body = "reg", rdl.indented(self._writer.body(content, path))
            if content.width > 8:
                self._orders[content.is_big_endian].append(path)
        self._taken[name] += 1
        count = self._taken[name]
        own = self._type_names[content] = f"{name}_t{count if count > 1 else ''}"
        self._definitions.append([f"{keyword} {own} {{", *body, "};"])
        return own


def _within(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _tangled(items: Sequence[Item]) -> set[int]:
    """The indices of the arrays and blocks that overlap a neighbour, or their own next element."""
    tangled = {i for i, item in enumerate(items) if 0 < item.stride < _element_size(item)}
    order = sorted(range(len(items)), key=lambda index: items[index].offset)
    furthest = order[0]
    for before, index in pairwise(order):
        furthest = max(furthest, before, key=lambda one: _end(items[one]))
        if items[index].offset < _end(items[furthest]):
            tangled |= {furthest, index}
    return {index for index in tangled if not _is_single(items[index])}
