"""The entries of a container and its bases, each at its place in the packet."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bitlayout.errors import SchemaError
from bitlayout.importers.imported import Origin, tidy
from bitlayout.importers.xtce import types
from bitlayout.importers.xtce.criteria import amount_of, condition_of
from bitlayout.importers.xtce.literals import whole_number
from bitlayout.importers.xtce.placing import Cursor
from bitlayout.importers.xtce.references import KeyPath, References, Scope
from bitlayout.importers.xtce.shapes import (
    ALWAYS,
    NEVER,
    Amount,
    Condition,
    Entry,
    Group,
    Shape,
    all_of,
    array_of,
    is_fixed,
    weight_of,
    width_of,
)
from bitlayout.importers.xtce.spans import span_of
from bitlayout.importers.xtce.tree import CONTAINERS, PARAMETERS, TYPES, Item, Tree, Untaken
from bitlayout.schema import limits

# Containers that include each other can stand for any number of entries.
_MOST_ENTRIES = 250_000
_LOCATION = "LocationInContainerInBits"
_ENTRY_PARTS = (
    *(_LOCATION, "IncludeCondition", "RepeatEntry", "DimensionList"),
    *("TimeAssociation", "AncillaryDataSet"),
)
# Each group may become two layouts, and a frame adds some more.
_MOST_GROUPS_DEEP = limits.NESTING // 2 - 2


@dataclass
class Contents:
    """The entries up to the first that can't be taken."""

    entries: list[Entry] = field(default_factory=list)
    # Where the next one starts; None if that varies.
    position: int | None = 0
    # That first one, why it was not taken, and the names of those after it.
    stop: tuple[Origin, str] | None = None
    after_stop: list[str] = field(default_factory=list)

    def copy(self) -> "Contents":
        return Contents(list(self.entries), self.position, self.stop, list(self.after_stop))

    def add(self, entry: Entry) -> None:
        if (entry.start or 0) + (width_of(entry.shape) or 0) > limits.RECORD_BITS:
            raise Untaken(limits.RECORD_TOO_LARGE)
        self.entries.append(entry)
        self.position = entry.end

    def reach(self, first: int = 0) -> int | None:
        """The end of the entries from the `first` on."""
        if self.position is None:
            return None
        return max([self.position, *(entry.end or 0 for entry in self.entries[first:])])


class _Outline(NamedTuple):
    """What a container's element says of its entries."""

    entries: list[Any]
    size: Any
    is_restricted: bool
    # Its bits are not simply those of its entries.
    is_recoded: bool
    states_places: bool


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
        states_places=element.find(f"EntryList/*/{_LOCATION}") is not None,
    )


class _Place(NamedTuple):
    """Where a container's entries go."""

    contents: Contents
    # Those around `contents`.
    outer: tuple[Scope, ...] = ()
    first_bit: int | None = 0
    condition: Condition = ALWAYS
    depth: int = 0

    @property
    def scopes(self) -> tuple[Scope, ...]:
        return *self.outer, Scope(self.contents.entries)


class Walker:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._fixed_shapes: dict[Item, Shape] = {}
        self._outlines = {one: _outline(one) for one in tree.items[CONTAINERS]}
        self._count = 0
        # Containers that others extend under a condition.
        self._branching: set[Item] = set()
        for container, outline in self._outlines.items():
            if outline.is_restricted:
                with suppress(Untaken):  # The container gets its own warning.
                    self._branching.add(tree.base_of(container) or container)

    def extended(self, base: Contents, container: Item) -> Contents:
        inherited = sum(weight_of(entry.shape) for entry in base.entries)
        self._spend(inherited + len(base.after_stop), container)
        contents = base.copy()
        self._walk(container, _Place(contents))
        return contents

    def _spend(self, entries: int, container: Item) -> None:
        self._count += entries
        if self._count > _MOST_ENTRIES:
            limit = f"more than {_MOST_ENTRIES:,} entries, the limit for XTCE"
            raise SchemaError([container.origin.problem(f"the containers hold {limit}")])

    def _walk(self, container: Item, place: _Place) -> None:
        outline, contents = self._outlines[container], place.contents
        if outline.is_recoded and not contents.stop:
            contents.stop = container.origin, "its BinaryEncoding is not supported"
        for element in outline.entries:
            self._spend(1, container)
            name = element.get("parameterRef") or element.get("containerRef") or element.tag
            if contents.stop:
                contents.after_stop.append(name)
                continue
            try:
                self._take(element, container, place)
            except Untaken as cause:
                contents.stop = container.origin.of(name, element.sourceline), str(cause)

    def _take(self, element: Any, container: Item, place: _Place) -> None:
        children = {child.tag: child for child in element}
        for tag in children:
            if tag not in _ENTRY_PARTS:
                raise Untaken(f"its {tag} is not supported")
        references, condition = References(self._tree, container, place.scopes), place.condition
        if "IncludeCondition" in children:
            condition = all_of(condition, condition_of(children["IncludeCondition"], references))
        if condition == NEVER:
            return
        start, skip = _start(children.get(_LOCATION), place)
        repeats = _repeats(children.get("RepeatEntry"), references)
        if element.tag in ("ParameterRefEntry", "ArrayParameterRefEntry"):
            item = self._tree.find(PARAMETERS, element.get("parameterRef"), container)
            type = self._tree.find(TYPES, item.element.get("parameterTypeRef"), item)
            counts = _dimensions(children.get("DimensionList"), references)
            shape = self._shape(type, place.scopes, (item,), counts)
        elif element.tag == "ContainerRefEntry":
            item = self._tree.find(CONTAINERS, element.get("containerRef"), container)
            inner = place._replace(first_bit=start, condition=condition, depth=place.depth + 1)
            lineage = self._lineage(item, inner.depth)
            outlines = [self._outlines[one] for one in lineage]
            counts_bits = any(one.states_places or one.size is not None for one in outlines)
            is_adrift = start is None or condition != ALWAYS
            if not (repeats or (is_adrift and (counts_bits or _LOCATION in children))):
                self._include(lineage, inner, is_a_header=start == 0 and not place.outer)
                return
            shape = self._nested(lineage, inner)
        else:
            raise Untaken(f"{element.tag} is not supported")
        shape = array_of(shape, repeats) if repeats else shape
        keys = item, item.name, item.origin, item.description
        place.contents.add(Entry(*keys, shape, start, skip, condition))

    def _lineage(self, container: Item, depth: int) -> list[Item]:
        """An included container brings the entries of its bases, which come first."""
        lineage = [container]
        while depth + len(lineage) <= limits.NESTING and (base := self._tree.base_of(lineage[0])):
            lineage.insert(0, base)
        if depth + len(lineage) > limits.NESTING:
            raise Untaken(f"it is {limits.TOO_DEEP}")
        if any(self._outlines[one].is_restricted for one in lineage):
            raise Untaken("it extends its base only under a condition")
        return lineage

    def _include(self, lineage: list[Item], place: _Place, is_a_header: bool) -> None:
        """Its entries join those around it. Other packets may extend a header."""
        contents, size = place.contents, self._outlines[lineage[-1]].size
        fixed = None if size is None else size.findtext("FixedValue")
        end = None if fixed is None else (place.first_bit or 0) + whole_number(fixed)
        contents.position, earlier = place.first_bit, len(contents.entries)
        for one in lineage:
            self._walk(one, place)
        if contents.stop:
            return
        contents.position = contents.reach(earlier) if end is None else end
        is_extended = lineage[-1] in self._branching and not is_a_header
        if end is None and (size is not None or is_extended):
            raise Untaken("what follows its own entries varies")

    def _nested(self, lineage: list[Item], place: _Place) -> Shape:
        """An included container as one entry, since it repeats or counts bits from its start."""
        contents = Contents()
        self._include(lineage, _Place(contents, _deeper(place.scopes), depth=place.depth), False)
        if contents.stop:
            raise Untaken(f"{contents.stop[0].path} is in it, and {contents.stop[1]}")
        if contents.position and not contents.entries:
            return types.unnamed_bits(contents.position)
        return _group(contents)

    def _shape(
        self, type: Item, scopes: tuple[Scope, ...], keys: KeyPath, counts: tuple[Amount, ...] = ()
    ) -> Shape:
        """`counts` are an entry's own dimensions, in place of those of an array's type."""
        if not counts and (known := self._fixed_shapes.get(type)):
            self._spend(weight_of(known) - 1, type)
            return known
        references, kind = References(self._tree, type, scopes), type.element.tag
        element = types.with_bases(type, self._tree)
        shape: Shape
        if kind == "ArrayParameterType":
            own = counts or _dimensions(element.find("DimensionList"), references)
            if not own:
                raise Untaken("nothing states how many elements it has")
            of_elements = self._tree.find(TYPES, element.get("arrayTypeRef"), type)
            shape = array_of(self._shape(of_elements, _deeper((*scopes, Scope(()))), keys), own)
        elif counts:
            raise Untaken("it has dimensions, but its type is no array")
        elif kind == "AggregateParameterType":
            shape = self._aggregate(type, element, _deeper(scopes), keys)
        else:
            span = span_of(element, types.encoding_of(element), references)
            shape = span or types.field_type(type, self._tree)
        if is_fixed(shape) and not counts:
            self._fixed_shapes[type] = shape
        return shape

    def _aggregate(
        self, type: Item, element: Any, scopes: tuple[Scope, ...], keys: KeyPath
    ) -> Group:
        contents = Contents()
        scopes = *scopes, Scope(contents.entries, keys)
        for member in element.iterfind("MemberList/Member"):
            self._spend(1, type)
            name = member.get("name", "").strip() or "_"
            of_member = self._tree.find(TYPES, member.get("typeRef"), type)
            shape = self._shape(of_member, scopes, (*keys, name))
            origin, description = type.origin.of(name), tidy(member.get("shortDescription"))
            contents.add(Entry(name, name, origin, description, shape, contents.position))
        return _group(contents)


def _deeper(scopes: tuple[Scope, ...]) -> tuple[Scope, ...]:
    if len(scopes) > _MOST_GROUPS_DEEP:
        raise Untaken(f"it is nested more than {_MOST_GROUPS_DEEP} levels deep")
    return scopes


def _group(contents: Contents) -> Group:
    entries, width = contents.entries, contents.position
    if not entries:
        raise Untaken("it holds nothing")
    weight = sum(weight_of(entry.shape) for entry in entries)
    group = Group(tuple(entries), width, all(entry.is_fixed for entry in entries), weight)
    if group.is_fixed:
        if contents.reach() != width:
            raise Untaken("its entries pass its size")
        return group
    cursor = Cursor()
    for entry in entries:
        cursor.place(entry, entry.start)
    if (cursor.phase if width is None else width % 8) != 0:
        raise Untaken("its size varies, and need not be whole bytes")
    return group


def _start(location: Any, place: _Place) -> tuple[int | None, int | None]:
    """Its first bit, unless that varies; and the bits between it and the entry before."""
    if location is None:
        return place.contents.position, 0
    origins = {"previousEntry": place.contents.position, "containerStart": place.first_bit}
    reference = location.get("referenceLocation", "previousEntry")
    if reference not in origins or location.find("FixedValue") is None:
        raise Untaken("its place varies")
    origin, distance = origins[reference], whole_number(location.findtext("FixedValue"))
    if origin is None:
        return None, distance
    if origin + distance < 0:
        raise Untaken("it lies before the packet")
    position = place.contents.position
    return origin + distance, None if position is None else origin + distance - position


def _repeats(repeat: Any, references: References) -> tuple[Amount, ...]:
    if repeat is None:
        return ()
    offset = repeat.find("Offset")
    if offset is not None and amount_of(offset, references) != 0:
        raise Untaken("an Offset between its repeats is not supported")
    return (_count(repeat.find("Count"), references),)


def _dimensions(dimensions: Any, references: References) -> tuple[Amount, ...]:
    counts = []
    for dimension in () if dimensions is None else dimensions:
        if dimension.tag == "Size":  # As Yamcs takes it.
            counts.append(_count(dimension, references))
        elif amount_of(dimension.find("StartingIndex"), references) != 0:
            raise Untaken("it is only a part of an array")
        else:
            counts.append(_count(dimension.find("EndingIndex"), references, add=1))
    return tuple(counts)


def _count(element: Any, references: References, add: int = 0) -> Amount:
    count = amount_of(element, references, add)
    if isinstance(count, int) and count < 0:
        raise Untaken(f"it has {count} elements")
    return count
