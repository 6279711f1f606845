"""A CMSIS-SVD file, for svd2rust and debuggers."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.groups import without_last_indices
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import ones
from bitlayout.exporters.identifiers import identifiers
from bitlayout.exporters.maps.registers import Field, Label, Register
from bitlayout.exporters.maps.tree import Block, Item, items_of, with_arrays
from bitlayout.exporters.maps.unsaid import Unsaid
from bitlayout.numeric import round_up_div
from bitlayout.schema.access import FIELD_UNKNOWN_NOTE, with_note
from bitlayout.wording import printable

_ACCESS = {(True, True): "read-write", (True, False): "read-only", (False, True): "write-only"}
_ON_WRITE = {
    "w1c": "oneToClear",
    "w1s": "oneToSet",
    "w1t": "oneToToggle",
    "w0c": "zeroToClear",
    "w0s": "zeroToSet",
    "w0t": "zeroToToggle",
    "wc": "clear",
    "ws": "set",
}
_ON_READ = {"rc": "clear", "rs": "set", "unknown": "modify"}
_LABEL = re.compile(r"\w+", re.ASCII)


def render(compiled: Compiled) -> str:
    unsaid = Unsaid("SVD")
    device = _Device(compiled, unsaid).element()
    indent(device)
    unsaid.warn()
    notes = "".join(f"{line}\n" for line in unsaid.comment_lines())
    head = f"<!--\n{notes}-->\n" if notes else ""
    return f"{head}{tostring(device, 'unicode')}\n"


def _add(parent: Element, **texts: object) -> Element:
    """A child for each text that is not None, in their order."""
    for tag, text in texts.items():
        if text is not None and (line := printable(str(text))):
            SubElement(parent, tag).text = line
    return parent


def _registers_in(items: Iterable[Item]) -> Iterator[Register]:
    for item in items:
        if isinstance(item.content, Block):
            yield from _registers_in(item.content.items)
        elif isinstance(item.content, Register):
            yield item.content


def _one_dimensional(items: Iterable[Item]) -> list[Item]:
    return [one for item in items for one in (item.elements() if item.counts[1:] else [item])]


class _Device:
    def __init__(self, compiled: Compiled, unsaid: Unsaid) -> None:
        self._compiled, self._unsaid = compiled, unsaid
        self._unit = compiled.schema.address_unit
        self._name = identifiers({"": compiled.name or "device"})[""]
        self._items = items_of(compiled, unsaid)
        orders = Counter(one.is_big_endian for one in _registers_in(self._items) if one.width > 8)
        self._is_big_endian = orders[True] > orders[False]
        self._first_with: dict[tuple[Item, ...], tuple[str, str | None]] = {}
        self._said_interrupts: set[str] = set()

    def element(self) -> Element:
        device = Element("device", schemaVersion="1.3")
        _add(device, name=self._name, version="1.0", description=self._compiled.name or "device")
        if self._is_big_endian:  # Only a cpu can say so, and it must have all of these.
            cpu = _add(SubElement(device, "cpu"), name="other", revision="r0p0", endian="big")
            _add(cpu, mpuPresent="false", fpuPresent="false")
            _add(cpu, nvicPrioBits=2, vendorSystickConfig="false")
        _add(device, addressUnitBits=self._unit, width=32)
        holder, peripherals = SubElement(device, "peripherals"), self._peripherals()
        for item, name in zip(peripherals, self._names(peripherals, ""), strict=True):
            self._peripheral(SubElement(holder, "peripheral"), item, name)
        for name, group in self._compiled.schema.groups.items():
            if group.interrupts and name not in self._said_interrupts:
                self._unsaid.add("the interrupts of what is within a peripheral", name)
        return device

    def _peripherals(self) -> list[Item]:
        """Registers whose names have no dot are in a peripheral named after the source."""
        blocks = [item for item in self._items if isinstance(item.content, Block)]
        if loose := [item for item in self._items if isinstance(item.content, Register)]:
            base = min(item.offset for item in loose)
            shifted = tuple(item._replace(offset=item.offset - base) for item in loose)
            blocks.append(Item(self._name, base, Block(None, shifted)))
        return _one_dimensional(blocks)

    def _names(self, items: Sequence[Item], holder: str) -> list[str]:
        return self._unsaid.identifiers((item.name for item in items), holder)

    def _head(self, element: Element, item: Item, name: str) -> None:
        if item.counts:
            _add(element, dim=item.counts[0], dimIncrement=hex(item.stride or self._size(item)))
        _add(element, name=f"{name}[%s]" if item.counts else name)

    def _size(self, item: Item) -> int:
        """The addresses that one element takes, or for a field the bits."""
        if isinstance(item.content, Field):
            return item.content.width
        if isinstance(item.content, Register):
            return round_up_div(item.content.width, self._unit)
        return max(
            inner.offset + (math.prod(inner.counts) - 1) * inner.stride + self._size(inner)
            for inner in item.content.items
        )

    def _peripheral(self, element: Element, item: Item, name: str) -> None:
        block = item.content
        assert isinstance(block, Block)
        self._head(element, item, name)
        _add(element, description=block.description, baseAddress=hex(item.offset))
        base, inherited_description = self._first_with.get(block.items, (None, None))
        is_derived = base and not item.counts and (block.description or not inherited_description)
        if not is_derived:
            extent = SubElement(element, "addressBlock")
            _add(extent, offset=0, size=hex(self._size(item)), usage="registers")
        self._interrupts(element, item)
        if base and is_derived:
            element.set("derivedFrom", base)
            return
        if not item.counts:
            self._first_with.setdefault(block.items, (name, block.description))
        self._contents(SubElement(element, "registers"), block, item.name)

    def _interrupts(self, element: Element, item: Item) -> None:
        names = [without_last_indices(item.name), *(one.name for one in item.elements())]
        for name in names:
            group = self._compiled.schema.groups.get(name)
            if group and name not in self._said_interrupts:
                self._said_interrupts.add(name)
                given = self._unsaid.identifiers(group.interrupts, name)
                for own, number in zip(given, group.interrupts.values(), strict=True):
                    _add(SubElement(element, "interrupt"), name=own, value=number)

    def _contents(self, holder: Element, block: Block, path: str) -> None:
        items = _one_dimensional(block.items)
        first_at: dict[int, str] = {}
        for item, name in zip(items, self._names(items, path), strict=True):
            content, own_path = item.content, f"{path}.{item.name}"
            element = SubElement(holder, "cluster" if isinstance(content, Block) else "register")
            self._head(element, item, name)
            if isinstance(content, Block):
                SubElement(element, "description").text = printable(content.description or "")
                self._contents(_add(element, addressOffset=hex(item.offset)), content, own_path)
                continue
            assert isinstance(content, Register)
            _add(element, description=content.description)
            _add(element, alternateRegister=first_at.get(item.offset))
            first_at.setdefault(item.offset, f"{name}[%s]" if item.counts else name)
            self._register(_add(element, addressOffset=hex(item.offset)), content, own_path)

    def _register(self, element: Element, register: Register, path: str) -> None:
        behaviours = [field.behaviour for field in register.fields]
        is_readable = any(behaviour.is_readable for behaviour in behaviours)
        is_writable = any(behaviour.is_writable for behaviour in behaviours)
        _add(element, size=register.width, access=_ACCESS.get((is_readable, is_writable)))
        if register.reset_mask:
            _add(element, resetValue=hex(register.reset), resetMask=hex(register.reset_mask))
        if register.width > 8 and register.is_big_endian != self._is_big_endian:
            self._unsaid.add("a byte order that is not the device's", path)
        if register.access_width:
            self._unsaid.add("access_width", path)
        # A dataType gives its sign to the field that has just its bits.
        lowest = [field for field in register.fields if field.low == 0]
        signed = lowest[0] if len(lowest) == 1 and lowest[0].width in (8, 16, 32, 64) else None
        if signed and signed.is_signed:
            _add(element, dataType=f"int{signed.width}_t")
        for field in register.fields:
            if field.is_signed and field is not signed:
                self._unsaid.add("a field's sign", f"{path}.{field.name}")
        self._fields(SubElement(element, "fields"), register, path)

    def _fields(self, holder: Element, register: Register, path: str) -> None:
        alike = [Item(one.name, one.low, one._replace(name="", low=0)) for one in register.fields]
        items = _one_dimensional(with_arrays(alike))
        for item, name in zip(items, self._names(items, path), strict=True):
            field, element = item.content, SubElement(holder, "field")
            assert isinstance(field, Field)
            self._head(element, item, name)
            description = field.description
            if field.behaviour.on_write == "unknown":
                description = with_note(description, FIELD_UNKNOWN_NOTE)
            _add(element, description=description, bitOffset=item.offset)
            self._field(_add(element, bitWidth=field.width), field, f"{path}.{item.name}")

    def _field(self, element: Element, field: Field, path: str) -> None:
        is_readable, is_writable, on_write, on_read, _ = field.behaviour
        if on_write == "unknown" or not (is_readable or is_writable):
            self._unsaid.add("that an access is unknown", path)
        _add(element, access=_ACCESS.get((is_readable, is_writable)))
        _add(element, modifiedWriteValues=_ON_WRITE.get(on_write or ""))
        self._constraint(element, field, path)
        _add(element, readAction=_ON_READ.get(on_read or ""))
        if field.write_labels is None:
            self._labels(element, field.labels, None, path)
        else:
            self._labels(element, field.labels, "read", path)
            self._labels(element, field.write_labels, "write", path)

    def _constraint(self, element: Element, field: Field, path: str) -> None:
        if field.writable is None or field.writable == ((0, ones(field.width)),):
            return
        labels = field.labels if field.write_labels is None else field.write_labels
        if field.writable == NumberSet.listing(label.bits for label in labels).intervals:
            _add(SubElement(element, "writeConstraint"), useEnumeratedValues="true")
            return
        if len(field.writable) > 1:
            self._unsaid.add("the gaps in a write_constraint", path)
        ends = SubElement(SubElement(element, "writeConstraint"), "range")
        _add(ends, minimum=field.writable[0][0], maximum=field.writable[-1][1])

    def _labels(
        self, field: Element, labels: Sequence[Label], usage: str | None, path: str
    ) -> None:
        if not labels:
            return
        holder = _add(SubElement(field, "enumeratedValues"), usage=usage)
        names = self._unsaid.identifiers((label.name for label in labels), path, _LABEL.fullmatch)
        for label, name in zip(labels, names, strict=True):
            value = SubElement(holder, "enumeratedValue")
            _add(value, name=name, description=label.description, value=hex(label.bits))
