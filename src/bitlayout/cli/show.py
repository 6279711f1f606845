"""The command `show`."""

import textwrap
from typing import Annotated, Any, NamedTuple

import typer

from bitlayout.cli import terminal
from bitlayout.cli.reports import FormatOption, ReportFormat, print_json
from bitlayout.cli.sources import Found, Options, SourceArgument, find
from bitlayout.compiler.leaves import LeafField, all_fields
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.diagrams import captions, sequence_rows
from bitlayout.diagrams.sequence_captions import sequence_text
from bitlayout.diagrams.sequence_rows import AnyPlan
from bitlayout.diagrams.text import text_diagram
from bitlayout.errors import LayoutError
from bitlayout.schema.models import PlacementSchema
from bitlayout.wording import printable


class _Shown(NamedTuple):
    title: str
    plan: AnyPlan
    entry: PlacementSchema | None


def show(
    layout: SourceArgument,
    storage: Annotated[
        bool, typer.Option("--plan", help="Show the storage words instead.")
    ] = False,
    format: FormatOption = ReportFormat.TABLE,
    options: Options = None,
) -> None:
    """Draw layouts and list their fields, or a stream's packets."""
    if storage and format is ReportFormat.JSON:
        raise typer.BadParameter("give one of --plan and --format json")
    found = find(layout, options)
    layouts, streams = _chosen(found)
    if format is ReportFormat.JSON:
        print_json(_as_data(found, layouts, streams))
        return
    for index, one in enumerate(layouts):
        if index:
            print()
        _show_layout(one, storage)
    for index, name in enumerate(streams, len(layouts)):
        if index:
            print()
        _show_stream(found, name, storage)


def _chosen(found: Found) -> tuple[list[_Shown], list[str]]:
    """With no name, the source's one layout, or else its one stream."""
    selection, plans = found.selection, found.compiled.layouts
    if selection.is_of_places:
        return [_Shown(e.name, plans[e.layout], e) for e in selection.entries], []
    layouts, streams = selection.layouts, selection.streams
    if found.name is None:
        is_stream = len(streams) == 1 and len(layouts) != 1
        layouts, streams = ([], streams) if is_stream else ([found.title], [])
    places = {entry.name: entry for entry in selection.entries}
    chosen = {name: plans[name] for name in layouts}
    for name in filter(found.compiled.sequences.__contains__, layouts):
        for title, inner in sequence_rows.layouts_inside(
            found.compiled.sequences[name], name
        ).items():
            chosen.setdefault(title, inner)
    return [_Shown(name, plan, places.get(name)) for name, plan in chosen.items()], streams


def _as_data(found: Found, layouts: list[_Shown], streams: list[str]) -> dict[str, Any]:
    from bitlayout.inspection.plain_data import layout_data, plain

    schemas = found.compiled.schema.streams
    return {
        "layouts": [dict(one.entry or {}) | layout_data(one.title, one.plan) for one in layouts],
        "streams": [{"name": name, **plain(schemas[name])} for name in streams],
    }


def _paragraph(text: str | None) -> None:
    print(*textwrap.wrap(printable(text or ""), terminal.width()), sep="\n")


def _show_layout(shown: _Shown, storage: bool) -> None:
    plan = shown.plan
    if isinstance(plan, SequencePlan):
        if storage:
            raise LayoutError(f"--plan needs a layout of fixed size, and {plan.name} is sequential")
        _show_sequence(shown.title, plan)
        return
    heading = f"{shown.title}: {captions.order_text(plan)}"
    if plan.schema.reset is not None:
        heading += f", resets to {captions.number_text(plan, plan.schema.reset)}"
    if shown.entry:
        heading += f", at {captions.address_text(shown.entry)}"
    _paragraph(heading)
    _paragraph(plan.schema.description)
    if storage:
        _storage_table(plan)
        return
    print(*text_diagram(plan, terminal.width()), "", sep="\n")
    rows = [_field_row(field) for field in all_fields(plan)]
    terminal.table(["Field", "Bits", "Type", "Access", "Unit", "Values", "Description"], rows)
    _show_requirements(plan)
    for found in all_fields(plan):
        if found.field.inner:
            _show_requirements(found.field.inner, f"{found.name} ")


def _show_sequence(title: str, plan: SequencePlan) -> None:
    _paragraph(f"{title}: {sequence_text(plan.schema)}")
    if plan.schema.description:
        _paragraph(plan.schema.description)
    if plan.steps:
        print()
        terminal.table(sequence_rows.HEADINGS, sequence_rows.table_of(plan))
    _show_requirements(plan)


def _show_requirements(plan: AnyPlan, holder: str = "") -> None:
    for rule in captions.requirement_texts(plan.schema):
        _paragraph(f"{holder}requires {rule}")


def _field_row(found: LeafField) -> list[str]:
    field, schema = found.field, found.field.schema
    bits = field.site.text(found.owner.shape.bit_order)
    access = captions.access_text(field)
    return [
        found.name,
        f"> {bits}" if len(found.chain) > 1 else bits,
        captions.type_text(field),
        "" if access == "rw" else access,
        schema.unit or "",
        captions.values_text(field),
        schema.description or "",
    ]


def _show_stream(found: Found, name: str, storage: bool) -> None:
    from bitlayout.diagrams.stream_captions import packet_rows, stream_facts

    stream = found.compiled.streams[name]
    _paragraph(f"{name}: a stream of frames")
    if stream.schema.description:
        _paragraph(stream.schema.description)
    for key, text in stream_facts(stream).items():
        if text:
            _paragraph(f"{key}: {text}")
    if packets := packet_rows(stream):
        print()
        headings = [key.capitalize() for key in packets[0]]
        terminal.table(headings, [list(packet.values()) for packet in packets])
    # A layout that is written in place has no name to be asked for by.
    for plan in stream.layouts:
        if found.compiled.layouts.get(plan.name) is not plan:
            print()
            _show_layout(_Shown(plan.name, plan, None), storage)


def _storage_table(plan: Plan) -> None:
    counts = (
        "start",
        "width",
        "value_bits",
        "storage_bits",
        "word_count",
        "index",
        "bit_lo",
        "bit_hi",
    )
    masks = ("mask", "mask_lo", "mask_hi")
    rows = [
        [
            name,
            *(str(getattr(word, key)) for key in counts),
            *(hex(getattr(word, key)) for key in masks),
            f"x {field.site.count}, step {field.site.step}" if field.site.count else "",
        ]
        for name, field in plan.fields.items()
        for word in field.words
    ]
    terminal.table(["field", *counts, *masks, "array"], rows)
