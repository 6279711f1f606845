"""A datasheet: an index, the peripherals, the map, and a table for each stream and each layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.groups import lowest_addresses
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.compiler.streams_plan import StreamPlan
from bitlayout.diagrams import captions
from bitlayout.diagrams.sequence_captions import sequence_text
from bitlayout.diagrams.sequence_rows import HEADINGS, AnyPlan, FieldRow, field_rows, with_cases
from bitlayout.diagrams.stream_captions import packet_rows, stream_facts
from bitlayout.exporters.map_rows import MapRow, map_rows
from bitlayout.exporters.markdown_text import escaped
from bitlayout.schema.layouts import FieldSchema
from bitlayout.schema.models import DEFAULT_ADDRESS_UNIT
from bitlayout.wording import printable

_MAP, _INDEX, _GROUPS = "Map", "Index", "Peripherals"
# What has a section of its own.
_Subject = AnyPlan | StreamPlan


def render(compiled: Compiled) -> str:
    return "\n\n".join(_Page(compiled).blocks()) + "\n"


class _Page:
    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        self._titles: dict[_Subject, str] = {
            stream: f"Stream {name}" for name, stream in compiled.streams.items()
        }
        self._named = compiled.layouts | compiled.plans | dict(compiled.sequences)
        self._inner: dict[tuple[AnyPlan, tuple[str, ...]], AnyPlan] = {}
        for plan in list(self._named.values()):
            self._add_section(plan, plan.name)
        self._title = compiled.name or "Layouts"
        self._rows = map_rows(compiled.schema.map)
        self._rows_of: dict[Plan, list[MapRow]] = defaultdict(list)
        for row in self._rows:
            self._rows_of[compiled.plans[row.first.layout]].append(row)
        self._groups = {
            name: group
            for name, group in compiled.schema.groups.items()
            if group.description or group.interrupts
        }
        sections = {_GROUPS: self._groups, _MAP: self._rows, _INDEX: True}
        own_headings = [self._title, *(heading for heading, has in sections.items() if has)]
        anchors = _anchors([*own_headings, *self._titles.values()])[len(own_headings) :]
        self._anchors = dict(zip(self._titles, anchors, strict=True))

    def _add_section(self, plan: AnyPlan, title: str) -> None:
        """A layout, and after it those that it nests and that have no section of their own."""
        self._titles[plan] = title
        for path, name, inner in _nested(plan):
            own = self._named.get(name or "")
            if own and (own is inner or isinstance(plan, SequencePlan)):
                inner = own
            elif inner not in self._titles:
                inner_title = ".".join((title, *path))
                if name and isinstance(plan, SequencePlan):  # It is outside the selection.
                    self._named[name], inner_title = inner, name
                self._add_section(inner, inner_title)
            self._inner[plan, path] = inner

    def blocks(self) -> Iterator[str]:
        yield f"# {escaped(self._title)}"
        if self._groups:
            yield f"## {_GROUPS}"
            yield "\n".join(self._group_lines())
        if self._rows:
            yield from self._map()
        yield f"## {_INDEX}"
        named: list[_Subject] = [*self._compiled.streams.values(), *self._named.values()]
        yield "\n".join(map(self._index_line, named))
        for subject, title in self._titles.items():
            yield f"## {escaped(title)}"
            if subject.schema.description:
                yield escaped(subject.schema.description)
            if isinstance(subject, Plan):
                yield from self._layout(subject)
            elif isinstance(subject, SequencePlan):
                yield from self._sequence(subject)
            else:
                yield from self._stream(subject)

    def _link(self, subject: _Subject, text: str | None = None) -> str:
        return f"[{escaped(text or self._titles[subject])}](#{self._anchors[subject]})"

    def _index_line(self, subject: _Subject) -> str:
        first_sentence = captions.first_sentence(subject.schema.description)
        link = self._link(subject)
        return f"- {link}: {escaped(first_sentence)}" if first_sentence else f"- {link}"

    def _group_lines(self) -> Iterator[str]:
        entries = self._compiled.schema.map
        lowest = lowest_addresses((entry.name, entry.address) for entry in entries)
        for name, group in sorted(self._groups.items(), key=lambda item: lowest[item[0]]):
            address = lowest[name] if group.address is None else group.address
            text = f": {escaped(group.description)}" if group.description else ""
            yield f"- {escaped(name)} at {address:#x}{text}"
            for interrupt, number in group.interrupts.items():
                yield f"  - Interrupt {number}: {escaped(interrupt)}"

    def _map(self) -> Iterator[str]:
        document = self._compiled.schema
        yield f"## {_MAP}"
        if document.address_unit != DEFAULT_ADDRESS_UNIT:
            yield f"One address holds {document.address_unit} bits."
        rows = (
            [row.address, escaped(row.name), self._link(self._compiled.plans[row.first.layout])]
            for row in self._rows
        )
        yield _table(["Address", "Name", "Layout"], rows)

    def _stream(self, stream: StreamPlan) -> Iterator[str]:
        facts = self._linked(stream_facts(stream), stream.parts)
        yield "\n".join(f"- {key.capitalize()}: {fact}" for key, fact in facts.items())
        rows = [
            self._linked(row, packet.parts)
            for packet, row in zip(stream.packets, packet_rows(stream), strict=True)
        ]
        if rows:
            columns = [column for column in rows[0] if any(row[column] for row in rows)]
            headings = [column.capitalize() for column in columns]
            yield _table(headings, ([row[column] for column in columns] for row in rows))

    def _linked(
        self, texts: dict[str, str], layouts: Mapping[str, AnyPlan | None]
    ) -> dict[str, str]:
        """Each text is a link if `layouts` has a layout under the same key."""
        return {
            key: self._link(plan, text) if (plan := layouts.get(key)) else escaped(text)
            for key, text in texts.items()
        }

    def _layout(self, plan: Plan) -> Iterator[str]:
        reset = plan.schema.reset
        resets = "" if reset is None else f"; resets to {captions.number_text(plan, reset)}"
        yield f"{captions.order_text(plan)}{resets}."
        if plan in self._rows_of:
            yield "\n".join(
                f"- {escaped(row.name)} at {row.address}" for row in self._rows_of[plan]
            )
        headings = ["Bits", "Field", "Type", "Access", "Reset", "Unit", "Values", "Description"]
        rows = [self._field_row(plan, field) for field in plan.fields.values()]
        if reset is None:
            column = headings.index("Reset")
            for cells in (headings, *rows):
                del cells[column]
        yield _table(headings, rows)
        yield from _notes(plan, plan.schema.fields.items())

    def _sequence(self, plan: SequencePlan) -> Iterator[str]:
        yield f"{sequence_text(plan.schema).capitalize()}."
        rows = list(with_cases(field_rows(plan)))
        cells = [self._sequence_row(plan, path, row) for path, row in rows]
        used = [index for index in range(len(HEADINGS)) if any(row[index] for row in cells)]
        if cells:
            yield _table([HEADINGS[i] for i in used], ([row[i] for i in used] for row in cells))
        yield from _notes(plan, ((".".join(path), row.schema) for path, row in rows if row.schema))

    def _sequence_row(self, plan: SequencePlan, path: tuple[str, ...], row: FieldRow) -> list[str]:
        name, kind, *others = map(escaped, row.cells())
        if row.inner:
            kind = self._link(self._inner[plan, path], row.type)
        return ["&emsp;" * (len(path) - 1) + name, kind, *others]

    def _field_row(self, plan: Plan, field: FieldPlan) -> list[str]:
        kind = captions.type_text(field)
        return [
            field.site.text(plan.shape.bit_order),
            escaped(field.name),
            self._link(field.inner, kind) if field.inner else escaped(kind),
            captions.access_text(field),
            _reset_text(plan, field),
            escaped(field.schema.unit),
            escaped(captions.values_text(field)),
            escaped(field.schema.description),
        ]


def _reset_text(plan: Plan, field: FieldPlan) -> str:
    """The field's bits. It is blank for an array whose elements differ."""
    if plan.schema.reset is None:
        return ""
    image = plan.image(plan.reset.bits)
    first, *others = {field.read(image, element) for element in range(field.site.elements)}
    return "" if others else hex(first) if first > 9 else str(first)


def _notes(plan: AnyPlan, fields: Iterable[tuple[str, FieldSchema]]) -> Iterator[str]:
    lines = [f"- Requires {escaped(rule)}" for rule in captions.requirement_texts(plan.schema)]
    if lines := lines + [line for field in fields for line in _label_lines(*field)]:
        yield "\n".join(lines)


def _label_lines(name: str, schema: FieldSchema) -> Iterator[str]:
    numbers = {**(schema.write_enum or {}), **(schema.enum or {})}
    if descriptions := schema.label_descriptions:
        yield f"- Values of {escaped(name)}:"
        for label, text in descriptions.items():
            yield f"  - {numbers[label]} = {escaped(label)}: {escaped(text)}"


def _nested(plan: AnyPlan) -> Iterator[tuple[tuple[str, ...], str | None, AnyPlan]]:
    """The way to each layout that it holds, the name that this may have, and its plan."""
    if isinstance(plan, Plan):
        fields = plan.fields.values()
        return (((one.name,), one.inner.name, one.inner) for one in fields if one.inner)
    rows = with_cases(field_rows(plan))
    return ((path, row.inner_name, row.inner) for path, row in rows if row.inner)


def _anchors(headings: list[str]) -> list[str]:
    """The ids that GitHub and GitLab give a page's headings. A repeated one is numbered."""
    repeats: Counter[str] = Counter()
    anchors: dict[str, None] = {}
    for heading in headings:
        anchor = stem = re.sub(r"[^\w -]", "", printable(heading).lower()).replace(" ", "-")
        while anchor in anchors:
            repeats[stem] += 1
            anchor = f"{stem}-{repeats[stem]}"
        anchors[anchor] = None
    return list(anchors)


def _table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
