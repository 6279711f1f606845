"""The parameters of a container and its bases, each at its place in the packet."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bitlayout.errors import SchemaError
from bitlayout.importers.imported import Keys, Origin
from bitlayout.importers.xtce.literals import whole_number
from bitlayout.importers.xtce.tree import CONTAINERS, PARAMETERS, TYPES, Item, Tree, Untaken
from bitlayout.importers.xtce.types import FieldType, field_type
from bitlayout.schema import limits

# Containers that include each other can stand for any number of entries.
_MOST_ENTRIES = 250_000
_ENTRY_PARTS = ("LocationInContainerInBits", "TimeAssociation", "AncillaryDataSet")


class Entry(NamedTuple):
    """A parameter, and its first bit from the top of the packet's first byte."""

    parameter: Item
    start: int
    type: FieldType

    @property
    def end(self) -> int:
        return self.start + self.type.width

    def keys(self, first_bit: int) -> Keys:
        """Where and what the field is, in a layout that begins at `first_bit` of the packet."""
        start, width = self.start - first_bit, self.type.width
        keys = {"at": f"{start}:{start + width - 1}", **self.type.keys}
        ranks = self.type.significances
        if ranks and ranks == sorted(ranks) and not (start % 8 or self.type.is_digit_per_byte):
            keys["byte_order"] = "little"
        elif ranks or self.type.is_digit_per_byte:
            skipped = 4 if self.type.is_digit_per_byte else 0
            pieces = [f"{top + skipped}:{top + 7}" for top in range(start, start + width, 8)]
            by_rank = dict(zip(ranks or range(len(pieces))[::-1], pieces, strict=True))
            keys["at"] = [by_rank[rank] for rank in sorted(by_rank, reverse=True)]
        if self.is_misaligned:
            keys |= {"type": None, "encoding": None}
        return keys

    @property
    def is_misaligned(self) -> bool:
        return self.type.keys.get("type") in ("bytes", "text") and self.start % 8 != 0


@dataclass
class Contents:
    """The entries up to the first whose size or place is not fixed."""

    entries: list[Entry] = field(default_factory=list)
    position: int = 0
    # That first one, why it was not taken, and the names of those after it.
    stop: tuple[Origin, str] | None = None
    after_stop: list[str] = field(default_factory=list)

    def copy(self) -> "Contents":
        return Contents(list(self.entries), self.position, self.stop, list(self.after_stop))


class _Outline(NamedTuple):
    """What a container's element says of its entries."""

    entries: list[Any]
    size: Any
    is_restricted: bool
    # Its bits are not simply those of its entries.
    is_recoded: bool


def _outline(container: Item) -> _Outline:
    element = container.element
    recodings = element.xpath(
        "BinaryEncoding[FromBinaryTransformAlgorithm or ByteOrderList"
        " or @byteOrder != 'mostSignificantByteFirst' or @bitOrder != 'mostSignificantBitFirst']"
    )
    return _Outline(
        entries=element.findall("EntryList/*"),
        size=element.find("BinaryEncoding/SizeInBits"),
        is_restricted=element.find("BaseContainer/RestrictionCriteria/*") is not None,
        is_recoded=bool(recodings),
    )


class Walker:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._types: dict[Item, FieldType] = {}
        self._outlines = {one: _outline(one) for one in tree.items[CONTAINERS]}
        self._count = 0
        # Containers that others extend under a condition.
        self._branching: set[Item] = set()
        for container, outline in self._outlines.items():
            if outline.is_restricted:
                with suppress(Untaken):  # The container gets its own warning.
                    self._branching.add(tree.base_of(container) or container)

    def extended(self, base: Contents, container: Item) -> Contents:
        self._spend(len(base.entries) + len(base.after_stop), container)
        contents = base.copy()
        self._walk(contents, container, 0, 0)
        return contents

    def _spend(self, entries: int, container: Item) -> None:
        self._count += entries
        if self._count > _MOST_ENTRIES:
            limit = f"more than {_MOST_ENTRIES:,} entries, the limit for XTCE"
            raise SchemaError([container.origin.problem(f"the containers hold {limit}")])

    def _walk(self, contents: Contents, container: Item, first_bit: int, depth: int) -> None:
        outline = self._outlines[container]
        if outline.is_recoded and not contents.stop:
            contents.stop = container.origin, "its BinaryEncoding is not supported"
        for element in outline.entries:
            self._spend(1, container)
            name = element.get("parameterRef") or element.get("containerRef") or element.tag
            if contents.stop:
                contents.after_stop.append(name)
                continue
            try:
                self._take(contents, element, container, first_bit, depth)
            except Untaken as cause:
                contents.stop = container.origin.of(name, element.sourceline), str(cause)

    def _take(
        self, contents: Contents, element: Any, container: Item, first_bit: int, depth: int
    ) -> None:
        children = {child.tag: child for child in element}
        for tag in children:
            if tag not in _ENTRY_PARTS:
                raise Untaken(f"its {tag} is not supported")
        start = _start(children.get("LocationInContainerInBits"), contents.position, first_bit)
        if element.tag == "ParameterRefEntry":
            parameter = self._tree.find(PARAMETERS, element.get("parameterRef"), container)
            entry = Entry(parameter, start, self._type_of(parameter))
            if entry.end > limits.RECORD_BITS:
                raise Untaken(limits.RECORD_TOO_LARGE)
            contents.entries.append(entry)
            contents.position = entry.end
        elif element.tag == "ContainerRefEntry":
            nested = self._tree.find(CONTAINERS, element.get("containerRef"), container)
            self._include(contents, nested, start, depth + 1)
        else:
            raise Untaken(f"{element.tag} is not supported")

    def _include(self, contents: Contents, container: Item, start: int, depth: int) -> None:
        """An included container brings the entries of its bases, and counts its bits from 0."""
        lineage = [container]
        while depth + len(lineage) <= limits.NESTING and (base := self._tree.base_of(lineage[-1])):
            lineage.append(base)
        if depth + len(lineage) > limits.NESTING:
            raise Untaken(f"it is {limits.TOO_DEEP}")
        if any(self._outlines[one].is_restricted for one in lineage):
            raise Untaken("it extends its base only under a condition")
        size = self._outlines[container].size
        fixed = None if size is None else size.findtext("FixedValue")
        end = None if fixed is None else start + whole_number(fixed)
        contents.position, earlier = start, len(contents.entries)
        for one in reversed(lineage):
            self._walk(contents, one, start, depth)
        if contents.stop:
            return
        reach = max([contents.position, *(entry.end for entry in contents.entries[earlier:])])
        contents.position = reach if end is None else end
        # At the start of a packet, it is the header that other packets extend.
        if end is None and (size is not None or (start and container in self._branching)):
            raise Untaken("what follows its own entries varies")

    def _type_of(self, parameter: Item) -> FieldType:
        item = self._tree.find(TYPES, parameter.element.get("parameterTypeRef"), parameter)
        if item not in self._types:
            self._types[item] = field_type(item, self._tree)
        return self._types[item]


def _start(location: Any, position: int, first_bit: int) -> int:
    if location is None:
        return position
    origins = {"previousEntry": position, "containerStart": first_bit}
    origin = origins.get(location.get("referenceLocation", "previousEntry"))
    if origin is None or location.find("FixedValue") is None:
        raise Untaken("its place varies")
    start = origin + whole_number(location.findtext("FixedValue"))
    if start < 0:
        raise Untaken("it lies before the packet")
    return start
