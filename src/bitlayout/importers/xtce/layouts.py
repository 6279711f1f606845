"""Entries as the fields of a layout: a fixed one if they allow it, and else a sequential one."""

from collections.abc import Iterable
from typing import NamedTuple

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.importers.imported import Imported, Keys, unused
from bitlayout.importers.number_sets import members_of
from bitlayout.importers.xtce import expressions, scalars
from bitlayout.importers.xtce.placing import Cursor
from bitlayout.importers.xtce.shapes import (
    ALWAYS,
    Array,
    Entry,
    Group,
    Linear,
    Lookup,
    Path,
    Shape,
    Span,
    is_fixed,
    width_of,
)
from bitlayout.importers.xtce.tree import Untaken
from bitlayout.importers.xtce.types import FieldType

_ORDERS = {"byte_order": "big", "bit_order": "msb0"}


class Placed(NamedTuple):
    """An entry with the name that it asks for, and its first bit in a layout."""

    entry: Entry
    name: str
    start: int | None


def placed(entries: Iterable[Entry]) -> list[Placed]:
    return [Placed(entry, entry.name, entry.start) for entry in entries]


class Layout:
    """`with_raw` has the entries whose stored number is wanted beside their value.

    A sequential layout has no views, so it works a boolean out from that number, and nests a
    calibrated one in a fixed layout. If the set grows as a layout is made, it must be made again.
    """

    def __init__(
        self,
        imported: Imported,
        is_sequential: bool,
        parent: "Layout | None" = None,
        with_raw: set[Entry] | None = None,
    ) -> None:
        self.fields: Keys = {}
        self.cursor = Cursor() if is_sequential else None
        self._imported, self._parent = imported, parent
        self._with_raw = set() if with_raw is None else with_raw
        self._taken: Keys = {"parent": None} if is_sequential else {}
        self._names: dict[Entry, str] = {}
        self._inner: dict[Entry, Layout] = {}
        # By a field's name, that of the field with its stored number.
        self._views: dict[str, str] = {}
        self._rules: list[str] = []
        self._text = expressions.Writer(self._found)

    def keys(self, width: int | None) -> Keys:
        size = {"sequential": True} if self.cursor else {"width": width}
        rules = {"requires": self._rules} if self._rules else {}
        return {**_ORDERS, **size, "fields": self.fields, **rules}

    def avoid(self, names: Iterable[str]) -> None:
        self._taken |= dict.fromkeys(names)

    def add_own(self, name: str, keys: Keys) -> str:
        """A field that is no entry's."""
        name = unused(name, self._taken)
        self.fields[name] = self._taken[name] = {k: v for k, v in keys.items() if v is not None}
        return name

    def add(self, one: Placed, phase: int = 0, more: Keys | None = None) -> None:
        """`phase` is the bit of a byte at which a fixed layout starts."""
        entry, name, start = one
        keys: Keys = {"description": entry.description, **(more or {})}
        if self.cursor:
            placing = self.cursor.place(entry, start)
            when = None if entry.condition == ALWAYS else self._text.condition(entry.condition)
            if placing.gap_to is not None:
                gap = {"type": "bytes", "size": f"{placing.gap_to} - position()"}
                self.add_own(f"gap_before_{name}", {"when": when, "align": 1, **gap})
            keys |= {"when": when, "skip": placing.skip or None}
            start, phase = None, placing.phase or 0
        else:
            assert start is not None
            phase = (phase + start) % 8
        shape = entry.shape
        if isinstance(shape, Array):
            keys["count"] = (
                self._text.product(shape.counts) if shape.length is None else shape.length
            )
            shape = shape.element
        if self._needs_a_box(entry, shape, phase):
            value = Entry("value", "value", entry.origin, None, shape)
            shape = Group((value,), width_of(shape), is_fixed(shape), 1)
            self._imported.note(entry.origin, f"it is now {f'{name}.value'!r}")
        if isinstance(shape, FieldType):
            name, own = scalars.field_of(
                self._imported, name, entry.origin, shape, start, phase, self._taken
            )
        else:
            own = self._span(shape) if isinstance(shape, Span) else self._nest(entry, shape, phase)
            own["at"] = start
        if self.cursor and entry in self._with_raw and own.get("type") == "bool":
            raw = self._views[unused(name, self._taken)] = self.add_own(
                f"{name}_raw", own | keys | {"type": None}
            )
            own = {"value": f"{expressions.spelt((raw,))} != 0"}
            keys = {key: keys[key] for key in ("when", "description")}
        name = self._imported.add_field(self._taken, name, own | keys, entry.origin)
        self.fields[name], self._names[entry] = self._taken[name], name
        if isinstance(shape, Span):
            self._after_span(shape, name, keys.get("when"))

    def add_same(self, entry: Entry, known: Entry) -> None:
        """Another packet's entry for a field that is there already."""
        self._names[entry] = self._names[known]
        if known in self._inner:
            self._inner[entry] = self._inner[known]

    def _needs_a_box(self, entry: Entry, shape: Shape, phase: int) -> bool:
        """Whether it takes keys that it can have only as a nested layout's field."""
        is_an_element = isinstance(entry.shape, Array)
        if isinstance(shape, Span):
            return is_an_element and (_has_padding(shape) or _may_be_ragged(shape))
        if not isinstance(shape, FieldType) or not (self.cursor or is_an_element):
            return False
        is_calibrated = "polynomial" in shape.keys
        return (is_calibrated and entry in self._with_raw) or scalars.is_in_pieces(shape, phase)

    def _nest(self, entry: Entry, group: Group, phase: int) -> Keys:
        inner = self._inner[entry] = Layout(
            self._imported, not group.is_fixed, self, self._with_raw
        )
        for one in placed(group.entries):
            inner.add(one, phase)
        keys: Keys = {"type": inner.keys(group.width)}
        if not group.is_fixed and group.width is not None:
            keys |= {"size": group.width // 8, "rest": True}
        return keys

    def _span(self, span: Span) -> Keys:
        if span.tag_bits:
            return span.keys | {"size": {"prefix": span.tag_bits}}
        return span.keys | {"size": None if span.bits is None else self._text.in_bytes(span.bits)}

    def _after_span(self, span: Span, name: str, when: str | None) -> None:
        if span.bits is None:
            return
        used = f"len({expressions.spelt((name,))})"
        if _has_padding(span):
            used = f"{span.tag_bits // 8} + {used}"
            size = f"({self._text.in_bytes(span.bits)}) - ({used})"
            padding = self.add_own(f"{name}_padding", {"when": when, "type": "bytes", "size": size})
            used += f" + len({expressions.spelt((padding,))})"
        if _may_be_ragged(span):
            self._rules.append(f"{self._text.amount(span.bits)} == 8 * ({used})")

    def selector(self, path: Path, numbers: NumberSet) -> tuple[str, list[object]]:
        """A field that selects, and its values for these stored numbers."""
        type = path[-1].shape
        assert isinstance(type, FieldType)
        truths = scalars.truths_among(type, numbers) if self.cursor or type.width == 1 else None
        _, names = self._found(path, wants_stored=truths is None)
        return ".".join(names), members_of(numbers) if truths is None else list(truths)

    def stored_name(self, path: Path) -> str:
        return ".".join(self._found(path, wants_stored=True)[1])

    def has(self, path: Path) -> bool:
        return any(entry in self._names for entry in path)

    def _found(self, path: Path, wants_stored: bool) -> tuple[int, tuple[str, ...]]:
        """How many layouts further out the parameter is, and the names that lead to it there."""
        if not self.has(path):
            if self._parent is None:
                raise Untaken(f"{path[-1].name} is not among its fields")
            levels, names = self._parent._found(path, wants_stored)
            return levels + 1, names
        # An aggregate that lies across the header's end is no field, but its members are.
        first = next(index for index, entry in enumerate(path) if entry in self._names)
        entry, name = path[first], self._names[path[first]]
        if inner := self._inner.get(entry):
            below = path[first + 1 :] or tuple(inner._names)
            return 0, (name, *inner._found(below, wants_stored)[1])
        return 0, (self._stored(entry, name) if wants_stored else name,)

    def _stored(self, entry: Entry, name: str) -> str:
        """The field that reads as the entry's stored number: its own, or else a view of it."""
        keys = self.fields[name]
        if name in self._views or not ("polynomial" in keys or keys.get("type") == "bool"):
            return self._views.get(name, name)
        if self.cursor:
            self._with_raw.add(entry)
            return name
        view = {key: keys[key] for key in ("at", "byte_order", "encoding") if key in keys}
        view |= {"type": "int" if keys.get("type") == "int" else "uint", "view": "raw"}
        self._views[name] = self.add_own(f"{name}_raw", view)
        return self._views[name]


def _has_padding(span: Span) -> bool:
    return bool(span.tag_bits) and span.bits is not None


def _may_be_ragged(span: Span) -> bool:
    """Whether its size, which is in bits, need not be whole bytes."""
    if isinstance(span.bits, Lookup):
        return any(
            (bits or 0) % 8 for bits in (span.bits.default, *(n for _, n in span.bits.choices))
        )
    return isinstance(span.bits, Linear) and bool(span.bits.slope % 8 or span.bits.intercept % 8)
