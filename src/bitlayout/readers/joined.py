"""The layouts, map and streams of several sources, each traceable to the line that made it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from bitlayout.compiler.groups import groups_of
from bitlayout.readers.documents import Part
from bitlayout.schema.faults import Fault, KeyPath, dotted
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.models import DocumentSchema, GroupSchema, PlacementSchema
from bitlayout.schema.references import named_layouts, with_renamed_layout
from bitlayout.schema.streams import StreamSchema


class SourceKey(NamedTuple):
    """A key of one source."""

    part: Part
    path: KeyPath

    def report(self, message: str, inner: KeyPath = ()) -> None:
        self.part.faults.append(Fault((*self.path, *inner), message))


@dataclass(frozen=True)
class Provenance:
    """Where a layout, a map entry or a stream came from."""

    declared: SourceKey
    # The last patch to change each field; under None, the last to change anything.
    patches: Mapping[str | None, SourceKey] = field(default_factory=dict)

    def patched(self, patch: SourceKey, fields: tuple[str, ...] = ()) -> "Provenance":
        return replace(self, patches={**self.patches, **dict.fromkeys((None, *fields), patch)})


class TracedFault(NamedTuple):
    """A fault at the keys `inner` of the layout, map entry or stream called `name`."""

    name: str
    provenance: Provenance
    inner: KeyPath
    message: str

    @property
    def as_declared(self) -> tuple[SourceKey, KeyPath, str]:
        """The same before a patch and after it, and in each copy that the patch made."""
        return self.provenance.declared, self.inner, self.message

    def blame_declaration(self) -> None:
        self.provenance.declared.report(self.message, self.inner)

    def blame_last_patch(self) -> None:
        inner, patches = self.inner, self.provenance.patches
        field_name = str(inner[1]) if inner[:1] == ("fields",) and len(inner) > 1 else None
        if patch := patches.get(field_name) or patches.get(None):
            where = dotted((self.name, *(inner[1:] if field_name else inner)))
            patch.report(f"then {where}: {self.message}")
        else:
            self.blame_declaration()


@dataclass(eq=False)
class MapEntry:
    """A map entry. `number` keeps the map's order."""

    number: int
    schema: PlacementSchema
    provenance: Provenance


class Joined:
    """The document that is being put together and patched."""

    def __init__(self) -> None:
        self.layouts: dict[str, LayoutSchema] = {}
        self.layout_provenance: dict[str, Provenance] = {}
        self.groups: dict[str, GroupSchema] = {}
        self.streams: dict[str, StreamSchema] = {}
        self.stream_provenance: dict[str, Provenance] = {}
        self.entries: dict[int, MapEntry] = {}
        self.entry_named: dict[str, MapEntry] = {}
        self._placing: dict[str, set[MapEntry]] = defaultdict(set)

    def add_entry(self, entry: MapEntry) -> None:
        self.entries[entry.number] = entry
        self.entry_named.setdefault(entry.schema.name, entry)
        self._placing[entry.schema.layout].add(entry)

    def remove_entry(self, entry: MapEntry) -> None:
        del self.entries[entry.number]
        self.entry_named.pop(entry.schema.name, None)
        self._placing[entry.schema.layout].remove(entry)

    def change_entry(self, entry: MapEntry, schema: PlacementSchema) -> None:
        self.remove_entry(entry)
        entry.schema = schema
        self.add_entry(entry)

    def point(self, entries: list[MapEntry], layout: str) -> None:
        for entry in entries:
            self.change_entry(entry, entry.schema.model_copy(update={"layout": layout}))

    def placements_of(self, layout: str) -> list[MapEntry]:
        return sorted(self._placing[layout], key=lambda entry: entry.number)

    def set_layout(self, name: str, layout: LayoutSchema, provenance: Provenance) -> None:
        self.layouts[name], self.layout_provenance[name] = layout, provenance
        self.named_by_others.update(named_layouts(layout))

    def remove_layout(self, name: str) -> None:
        del self.layouts[name], self.layout_provenance[name]

    @cached_property
    def named_by_others(self) -> set[str]:
        """The layouts that a layout or a stream names, or once named."""
        holders = (*self.layouts.values(), *self.streams.values())
        return {name for holder in holders for name in named_layouts(holder)}

    def redirect_references(self, old: str, new: str) -> None:
        if old in self.named_by_others:
            self.named_by_others.add(new)
            self.layouts = {n: with_renamed_layout(x, old, new) for n, x in self.layouts.items()}
            self.streams = {n: with_renamed_layout(x, old, new) for n, x in self.streams.items()}

    def document(self, address_unit: int) -> DocumentSchema:
        self.entries = dict(sorted(self.entries.items()))
        return DocumentSchema.model_construct(
            address_unit=address_unit,
            layouts=FrozenDict(self.layouts),
            map=tuple(entry.schema for entry in self.entries.values()),
            groups=groups_of(self.groups, self.entry_named),
            streams=FrozenDict(self.streams),
            patch=FrozenDict(),
        )

    def traced(self, faults: list[Fault]) -> Iterator[TracedFault]:
        """Each fault of `document()`, with the source of what it is in."""
        entries = list(self.entries.values())
        for fault in faults:
            kind, key = fault.path[:2]
            if kind == "map":
                name, provenance = entries[int(key)].schema.name, entries[int(key)].provenance
            else:
                known = self.layout_provenance if kind == "layouts" else self.stream_provenance
                name, provenance = str(key), known[str(key)]
            yield TracedFault(name, provenance, fault.path[2:], fault.message)
