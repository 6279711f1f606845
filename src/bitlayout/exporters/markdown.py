"""A datasheet: an index, the peripherals, the map, and a table for each stream and each layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.groups import lowest_addresses
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.streams_plan import StreamPlan
from bitlayout.diagrams import captions
from bitlayout.diagrams.stream_captions import packet_rows, stream_facts
from bitlayout.exporters.map_rows import MapRow, map_rows
from bitlayout.exporters.markdown_text import escaped
from bitlayout.schema.models import DEFAULT_ADDRESS_UNIT
from bitlayout.wording import printable

_MAP, _INDEX, _GROUPS = "Map", "Index", "Peripherals"
# What has a section of its own.
_Subject = Plan | StreamPlan


def render(compiled: Compiled) -> str:
    return "\n\n".join(_Page(compiled).blocks()) + "\n"


class _Page:
    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        self._titles: dict[_Subject, str] = {
            stream: f"Stream {name}" for name, stream in compiled.streams.items()
        }
        self._titles.update(_layout_titles(compiled).items())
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

    def blocks(self) -> Iterator[str]:
        yield f"# {escaped(self._title)}"
        if self._groups:
            yield f"## {_GROUPS}"
            yield "\n".join(self._group_lines())
        if self._rows:
            yield from self._map()
        yield f"## {_INDEX}"
        named: list[_Subject] = [*self._compiled.streams.values(), *self._compiled.plans.values()]
        yield "\n".join(map(self._index_line, named))
        for subject, title in self._titles.items():
            yield f"## {escaped(title)}"
            if subject.schema.description:
                yield escaped(subject.schema.description)
            if isinstance(subject, Plan):
                yield from self._layout(subject)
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
        parts = {"preamble": stream.preamble, "header": stream.header, "footer": stream.footer}
        facts = self._linked(stream_facts(stream), parts)
        yield "\n".join(f"- {key.capitalize()}: {fact}" for key, fact in facts.items())
        rows = [
            self._linked(row, {"body": packet.body, "items": packet.item})
            for packet, row in zip(stream.packets, packet_rows(stream), strict=True)
        ]
        if rows:
            columns = [column for column in rows[0] if any(row[column] for row in rows)]
            headings = [column.capitalize() for column in columns]
            yield _table(headings, ([row[column] for column in columns] for row in rows))

    def _linked(self, texts: dict[str, str], layouts: dict[str, Plan | None]) -> dict[str, str]:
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
        if lines := [line for field in plan.fields.values() for line in _label_lines(field)]:
            yield "\n".join(lines)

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


def _label_lines(field: FieldPlan) -> Iterator[str]:
    numbers = {**(field.schema.write_enum or {}), **(field.schema.enum or {})}
    if descriptions := field.schema.label_descriptions:
        yield f"- Values of {escaped(field.name)}:"
        for label, text in descriptions.items():
            yield f"  - {numbers[label]} = {escaped(label)}: {escaped(text)}"


def _layout_titles(compiled: Compiled) -> dict[Plan, str]:
    """Each layout, and after it those that it nests and that have no section of their own."""
    named = set(compiled.plans.values())
    titles: dict[Plan, str] = {}

    def add(plan: Plan, title: str) -> None:
        titles[plan] = title
        for field in plan.fields.values():
            if field.inner and field.inner not in named and field.inner not in titles:
                add(field.inner, f"{title}.{field.name}")

    for plan in compiled.plans.values():
        add(plan, plan.name)
    return titles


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
