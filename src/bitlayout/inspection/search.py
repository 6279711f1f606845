"""Finds words among a source's names and descriptions."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.groups import lowest_addresses
from bitlayout.compiler.leaves import all_fields
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.selection import Selection
from bitlayout.diagrams.sequence_rows import AnyPlan, field_rows, layouts_inside, with_cases
from bitlayout.schema.layouts import FieldSchema


class Hit(NamedTuple):
    """`name` is dotted, as in `USART1.CR1.UE`. Labels and interrupts have a `value`."""

    kind: str
    name: str
    address: int | None = None
    bits: str | None = None
    value: int | None = None
    description: str | None = None


class _Rank(IntEnum):
    WHOLE_NAME = 0
    PART_OF_NAME = 1
    DESCRIPTION = 2
    WORDS = 3


def _folded(text: str | None) -> str:
    return " ".join((text or "").casefold().split())


def search(compiled: Compiled, selection: Selection, text: str) -> list[Hit]:
    """In any letter case. Names come first, then descriptions, then the words in another order."""
    searcher = _Searcher(_folded(text))
    placed = {entry.layout for entry in selection.entries}
    groups = compiled.schema.groups
    lowest = lowest_addresses((entry.name, entry.address) for entry in selection.entries if groups)
    for name in filter(groups.__contains__, lowest):
        group = groups[name]
        address = lowest[name] if group.address is None else group.address
        searcher.item(Hit("group", name, address, description=group.description))
        for interrupt, number in group.interrupts.items():
            searcher.part(name, Hit("interrupt", interrupt, value=number))
    for entry in selection.entries:
        searcher.layout("register", entry.name, compiled.plans[entry.layout], entry.address)
    place_names = {entry.name for entry in compiled.schema.map}
    layouts = compiled.layouts
    for name in selection.layouts:
        if name not in placed:
            searcher.layout("layout", name, layouts[name])
        elif name not in place_names:
            searcher.name_only(
                Hit("layout", name, description=compiled.plans[name].schema.description)
            )
    named = set(selection.layouts)
    # A sequential layout's own rows stop at a layout that has a name.
    for name in filter(compiled.sequences.__contains__, selection.layouts):
        for title, inner in layouts_inside(compiled.sequences[name], name).items():
            if title in layouts and title not in named:
                named.add(title)
                searcher.layout("layout", title, inner)
    for name in selection.streams:
        stream = compiled.streams[name]
        searcher.item(Hit("stream", name, description=stream.schema.description))
        for packet, schema in stream.schema.packets.items():
            searcher.item(Hit("packet", f"{name}.{packet}", description=schema.description))
        for plan in stream.layouts:
            if not (plan.name in named and layouts[plan.name] is plan):
                searcher.fields(f"{name}.{plan.name}", plan, None)
    return [hit for _, hit in sorted(searcher.found, key=lambda pair: pair[0])]


class _Searcher:
    def __init__(self, wanted: str) -> None:
        self.found: list[tuple[_Rank, Hit]] = []
        self._wanted, self._words = wanted, wanted.split()
        # Many placements share one layout.
        self._candidates: dict[AnyPlan, list[tuple[str, Hit]]] = {}

    def _rank(self, name: str, description: str | None = None) -> _Rank | None:
        name = _folded(name)
        if name == self._wanted or name.endswith(f".{self._wanted}"):
            return _Rank.WHOLE_NAME
        if self._wanted in name:
            return _Rank.PART_OF_NAME
        return _Rank.DESCRIPTION if self._wanted in _folded(description) else None

    def _has_every_word(self, *texts: str | None) -> bool:
        text = _folded(" ".join(filter(None, texts)))
        return all(word in text for word in self._words)

    def item(self, hit: Hit) -> None:
        rank = self._rank(hit.name, hit.description)
        if rank is None and self._has_every_word(hit.name, hit.description):
            rank = _Rank.WORDS
        if rank is not None:
            self.found.append((rank, hit))

    def name_only(self, hit: Hit) -> None:
        if (rank := self._rank(hit.name)) is not None:
            self.found.append((rank, hit))

    def part(self, holder: str, hit: Hit) -> None:
        """`hit` has only its own name. Its holder's may help, but is not enough alone."""
        name = f"{holder}.{hit.name}"
        rank = self._rank(hit.name, hit.description)
        if rank is None and not self._has_every_word(holder):
            # Text such as `CR1.UE` runs from a register's name into a field's.
            rank = self._rank(name)
            if rank is None and self._has_every_word(name, hit.description):
                rank = _Rank.WORDS
        elif rank is None and self._has_every_word(hit.name, hit.description):
            rank = _Rank.WORDS
        if rank is not None:
            self.found.append((rank, hit._replace(name=name)))

    def layout(self, kind: str, name: str, plan: AnyPlan, address: int | None = None) -> None:
        self.item(Hit(kind, name, address, description=plan.schema.description))
        self.fields(name, plan, address)

    def fields(self, holder: str, plan: AnyPlan, address: int | None) -> None:
        if plan not in self._candidates:
            self._candidates[plan] = [pair for pair in _contents(plan) if self._may_match(pair[1])]
        for path, hit in self._candidates[plan]:
            self.part(holder + path, hit._replace(address=address))

    def _may_match(self, hit: Hit) -> bool:
        text = _folded(f"{hit.name} {hit.description or ''}")
        return any("." in word or word in text for word in self._words)


def _contents(plan: AnyPlan) -> Iterator[tuple[str, Hit]]:
    """Each field, case and label under its own name, after the dotted names that lead to it."""
    if isinstance(plan, Plan):
        for found in all_fields(plan):
            names = [field.name for field in found.chain]
            yield from _hits("field", names, found.field.schema, found.bits_text())
        return
    for path, row in with_cases(field_rows(plan)):
        yield from _hits(
            "case" if row.is_case else "field", path, row.schema or FieldSchema(), None
        )
        if row.inner and not row.inner_name:
            yield from ((f".{'.'.join(path)}{rest}", hit) for rest, hit in _contents(row.inner))


def _hits(
    kind: str, names: Sequence[str], schema: FieldSchema, bits: str | None
) -> Iterator[tuple[str, Hit]]:
    path = "".join(f".{name}" for name in names[:-1])
    yield path, Hit(kind, names[-1], bits=bits, description=schema.description)
    descriptions = schema.label_descriptions or {}
    for label, value in {**(schema.write_enum or {}), **(schema.enum or {})}.items():
        yield f"{path}.{names[-1]}", Hit("label", label, None, bits, value, descriptions.get(label))
