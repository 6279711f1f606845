"""Catalogs: the layouts of one source, and where they live."""

import operator
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex

from bitlayout.codec.codec import Codec, EngineName, uses_native
from bitlayout.codec.record import binding_for
from bitlayout.compiler import selection
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.rules import Check
from bitlayout.errors import LayoutError, Problem, UnknownLayoutError
from bitlayout.importers.omissions import all_omissions, summary
from bitlayout.importers.sources import compile_source
from bitlayout.schema.models import DocumentSchema, PlacementSchema
from bitlayout.wording import counted, listed, shown, suggestion

if TYPE_CHECKING:
    from bitlayout.streams.stream import Stream


class Placement:
    """A layout at an address. It unpacks as `name, address, codec`."""

    __slots__ = ("_address", "_codec", "_name")

    def __init__(self, name: str, address: int, codec: "Codec[Any] | Catalog") -> None:
        # A catalog stands in for the codec in its own placements, so that listing them builds none.
        self._name, self._address, self._codec = name, address, codec

    @property
    def name(self) -> str:
        return self._name

    @property
    def address(self) -> int:
        return self._address

    @property
    def codec(self) -> Codec[Any]:
        return self._codec[self._name] if isinstance(self._codec, Catalog) else self._codec

    @property
    def extended(self) -> bool:
        """Whether the address is a 29-bit CAN id."""
        return self._entry.extended if self._entry else False

    @property
    def mask(self) -> int | None:
        """The address bits that count; None if all do."""
        return self._entry.mask if self._entry else None

    @property
    def _entry(self) -> PlacementSchema | None:
        return self._codec._entries[self._name] if isinstance(self._codec, Catalog) else None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.name, self.address, self.codec))

    def __eq__(self, other: object) -> bool:
        return tuple(self) == tuple(other) if isinstance(other, Placement) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.name, self.address))

    def __repr__(self) -> str:
        return f"Placement(name={self.name!r}, address={self.address:#x})"


class _Streams(Mapping[str, "Stream"]):
    """Builds each stream on first use."""

    def __init__(self, compiled: Compiled, check: Check, engine: EngineName) -> None:
        self._plans, self._check, self._engine = compiled.streams, check, engine
        self._built: dict[str, Stream] = {}

    def __getitem__(self, name: str) -> "Stream":
        if name not in self._plans:
            raise UnknownLayoutError(f"no stream {shown(name)}; {suggestion(name, self._plans)}")
        if name not in self._built:
            from bitlayout.streams.stream import Stream  # A later stage, built on codecs.

            self._built.setdefault(name, Stream(self._plans[name], self._check, self._engine))
        return self._built[name]

    def __contains__(self, name: object) -> bool:
        return name in self._plans

    def __iter__(self) -> Iterator[str]:
        return iter(self._plans)

    def __len__(self) -> int:
        return len(self._plans)

    def __repr__(self) -> str:
        return f"<streams: {listed(self, 'and') or 'none'}>"


class Catalog(Mapping[str, Codec[Any]]):
    """Codecs by layout name, as `load` returns them. Map names work as keys too."""

    def __init__(self, compiled: Compiled, check: Check, engine: EngineName) -> None:
        self._compiled, self._check, self._engine = compiled, check, engine
        self._codecs: dict[str, Codec[Any]] = {}
        self._entries = {entry.name: entry for entry in compiled.schema.map}
        self._plans = compiled.layouts
        self._layout_of = {name: name for name in self._plans}
        self._layout_of |= {entry.name: entry.layout for entry in compiled.schema.map}

    @property
    def schema(self) -> DocumentSchema:
        """The whole source as one document."""
        return self._compiled.schema

    @property
    def warnings(self) -> list[Problem]:
        """What an importer had to repair or leave out."""
        return list(self._compiled.warnings)

    @property
    def map(self) -> list[Placement]:
        """Where the layouts live, in the source's order."""
        return [self._placement(entry) for entry in self.schema.map]

    @cached_property
    def streams(self) -> Mapping[str, "Stream"]:
        """The source's streams, by name."""
        return _Streams(self._compiled, self._check, self._engine)

    def find(self, address: int) -> list[Placement]:
        """The placements that start at `address`."""
        return [self._placement(entry) for entry in self._by_address.get(address, ())]

    def select(self, pattern: str | int) -> list[Placement]:
        """The placements that a name, a part of one, a glob or an address stands for."""
        if isinstance(pattern, str) and pattern in self._entries:
            return [self._placement(self._entries[pattern])]
        if isinstance(pattern, SupportsIndex) and not isinstance(pattern, bool):
            pattern = operator.index(pattern)
        elif not isinstance(pattern, str):
            raise LayoutError(f"select takes a name or an address, not {shown(pattern)}")
        return [self._placement(entry) for entry in selection.select(self._compiled, pattern)]

    @cached_property
    def _by_address(self) -> dict[int, list[PlacementSchema]]:
        entries: dict[int, list[PlacementSchema]] = {}
        for entry in self.schema.map:
            entries.setdefault(entry.address, []).append(entry)
        return entries

    def _placement(self, entry: PlacementSchema) -> Placement:
        return Placement(entry.name, entry.address, self)

    def __getitem__(self, name: str) -> Codec[Any]:
        if name not in self._layout_of:
            raise UnknownLayoutError(
                f"no layout {shown(name)}; {suggestion(name, self._layout_of)}"
            )
        layout = self._layout_of[name]
        if layout not in self._codecs:
            cls = binding_for(self._plans[layout]).cls
            self._codecs.setdefault(layout, Codec(cls, check=self._check, engine=self._engine))
        return self._codecs[layout]

    def __contains__(self, name: object) -> bool:
        return name in self._layout_of

    def __iter__(self) -> Iterator[str]:
        return iter(self._plans)

    def __len__(self) -> int:
        return len(self._plans)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.schema, self.warnings, self._check, self._engine)

    def __repr__(self) -> str:
        contents = counted(len(self), "layout")
        if self.streams:
            contents += f" and {counted(len(self.streams), 'stream')}"
        return f"<Catalog of {contents}>"

    def _repr_html_(self) -> str:
        from bitlayout.diagrams.gallery import gallery

        return gallery(self._compiled)


def compiled_of(catalog: Catalog) -> Compiled:
    """The plans behind a catalog, for bitlayout's own stages."""
    return catalog._compiled


Source = str | os.PathLike[str] | Sequence[str | Path] | Mapping[str, Any] | DocumentSchema


def load(
    source: Source, *, check: Check = "declared", engine: EngineName = "auto", **options: Any
) -> Catalog:
    """Read a file, a list of files, a built-in catalog, or a document given as a mapping.

    The extension chooses the reader, and `options` go to it. Every problem in the source is
    raised here, in one `SchemaError`; each codec is built on first use. If an importer left
    something out, one warning says so.
    """
    uses_native(check, engine)
    compiled = compile_source(source, options)
    if omissions := all_omissions(compiled):
        warnings.warn(summary(omissions, "catalog.warnings"), stacklevel=2)
    return Catalog(compiled, check, engine)


def _restored(
    schema: DocumentSchema, warnings: list[Problem], check: Check, engine: EngineName
) -> Catalog:
    return Catalog(compile_source(schema, {})._replace(warnings=warnings), check, engine)
