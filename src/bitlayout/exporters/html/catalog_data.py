"""A whole source as the data that `runtime/catalog.js` reads."""

from collections.abc import Mapping

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.selection import addresses_taken, by_address, is_frame_id
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.compiler.streams_plan import StreamPlan
from bitlayout.diagrams.captions import requirement_texts
from bitlayout.diagrams.sequence_captions import sequence_text
from bitlayout.diagrams.sequence_rows import HEADINGS, AnyPlan, field_rows, with_cases
from bitlayout.diagrams.stream_captions import packet_rows, stream_facts
from bitlayout.exporters.html.form_data import Data, integer_data, stated
from bitlayout.exporters.html.plan_data import Definitions, label_descriptions
from bitlayout.schema.models import DEFAULT_ADDRESS_UNIT, GroupSchema, PlacementSchema


def catalog_data(compiled: Compiled) -> Data:
    definitions, pages = Definitions(), _Pages(compiled)
    streams = [_stream(stream, pages) for stream in compiled.streams.values()]
    named = []
    for name, plan in pages.layouts:  # A sequential layout may add those inside it.
        if isinstance(plan, Plan):
            named.append({"name": name, "layout": definitions.layout(plan)})
        else:
            named.append({"name": name, **_sequence(name, plan, pages)})
    entries = [_entry(entry, compiled, definitions) for entry in by_address(compiled.schema.map)]
    unit = compiled.schema.address_unit
    return {
        "types": definitions.types,
        "layouts": definitions.layouts,
        "named": named,
        "entries": entries,
        "groups": [_group(*item) for item in compiled.schema.groups.items()],
        "streams": streams,
        "addressUnit": None if unit == DEFAULT_ADDRESS_UNIT else unit,
    }


class _Pages:
    """The layouts that have a page: the named ones, and then any others that those lead to."""

    def __init__(self, compiled: Compiled) -> None:
        named = compiled.layouts | compiled.plans | dict(compiled.sequences)
        self.layouts: list[tuple[str, AnyPlan]] = list(named.items())
        self._taken = set(named)
        self._names = {plan: name for name, plan in named.items()}

    def declared(self, name: str, plan: AnyPlan) -> str:
        """By its name, since a layout that names its parent has a plan for each place."""
        return name if name in self._taken else self.in_place(name, plan)

    def in_place(self, title: str, plan: AnyPlan) -> str:
        while title in self._taken:
            title += "_"
        self._taken.add(title)
        self.layouts.append((title, plan))
        return title

    def links(self, parts: Mapping[str, AnyPlan | None]) -> dict[str, str]:
        return {
            key: self._names.get(plan) or self.declared(plan.name, plan)
            for key, plan in parts.items()
            if plan
        }


def _entry(entry: PlacementSchema, compiled: Compiled, definitions: Definitions) -> Data:
    is_id = is_frame_id(compiled, entry)
    return {
        "name": entry.name,
        "address": integer_data(entry.address),
        "extent": 1 if is_id else addresses_taken(compiled, entry),
        "layout": definitions.layout(compiled.plans[entry.layout]),
        **stated(
            mask=None if entry.mask is None else integer_data(entry.mask),
            extended=entry.extended,
            isId=is_id,
        ),
    }


def _group(name: str, group: GroupSchema) -> Data:
    return stated(
        name=name,
        description=group.description,
        base=None if group.address is None else integer_data(group.address),
        interrupts=[f"interrupt {number}: {label}" for label, number in group.interrupts.items()],
    )


# Streams and sequential layouts are only described. A row has the `words` of each column, and in
# `links` the layout that some of those name.


def _stream(stream: StreamPlan, pages: _Pages) -> Data:
    packets = [
        {"path": words["packet"], "words": words, "links": pages.links(packet.parts)}
        for packet, words in zip(stream.packets, packet_rows(stream), strict=True)
    ]
    return {
        "name": stream.name,
        "frame": {"words": stream_facts(stream), "links": pages.links(stream.parts)},
        "rows": packets,
        **stated(description=stream.schema.description),
    }


def _sequence(title: str, plan: SequencePlan, pages: _Pages) -> Data:
    rows = []
    for path, row in with_cases(field_rows(plan)):
        links = {}
        if row.inner and row.inner_name:
            links["type"] = pages.declared(row.inner_name, row.inner)
        elif row.inner:
            links["type"] = pages.in_place(".".join((title, *path)), row.inner)
        words = dict(zip(map(str.lower, HEADINGS), row.cells(), strict=True))
        meanings = label_descriptions(row.schema) if row.schema else None
        extras = stated(depth=len(path) - 1, meanings=meanings)
        rows.append({"path": ".".join(path), "words": words, "links": links, **extras})
    return {
        "caption": sequence_text(plan.schema),
        "rows": rows,
        **stated(description=plan.schema.description, requires=requirement_texts(plan.schema)),
    }
