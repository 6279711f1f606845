"""The command `list`."""

import sys
from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import typer

from bitlayout.cli import terminal
from bitlayout.cli.reports import FormatOption, ReportFormat, print_json
from bitlayout.cli.sources import Found, Options, find
from bitlayout.compiler.groups import without_last_indices
from bitlayout.compiler.plan import Plan
from bitlayout.diagrams import captions
from bitlayout.diagrams.sequence_rows import AnyPlan
from bitlayout.importers.includes import built_in_catalogs
from bitlayout.schema.models import GroupSchema, PlacementSchema
from bitlayout.schema.streams import StreamSchema
from bitlayout.wording import counted, printable

# A terminal gets a longer map than this summed up.
_MOST_LISTED = 100

_Table = tuple[list[str], list[list[str]]]


class _Listing(NamedTuple):
    layouts: dict[str, AnyPlan]
    map: list[PlacementSchema]
    streams: dict[str, StreamSchema]


def list_layouts(
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE[:NAME]]")] = None,
    format: FormatOption = ReportFormat.TABLE,
    options: Options = None,
) -> None:
    """List a source's layouts, map and streams, or every built-in layout."""
    found = find(source, options) if source else None
    if found:
        found.warn_of_omissions()
    listing = _listing_of(found) if found else _built_in_listing(options)
    if format is ReportFormat.JSON:
        print_json(_as_data(listing))
    elif found and found.selection.is_of_places:
        terminal.table(*_register_table(listing))
    elif found and not found.name and sys.stdout.isatty() and (groups := _peripherals(listing.map)):
        terminal.table(*_peripheral_table(groups, found.compiled.schema.groups))
        total = f"{counted(len(listing.map), 'register')} in {counted(len(groups), 'peripheral')}"
        example = f"bitlayout list {found.source}:{next(iter(groups))}"
        print(printable(f"{total}; `{example}` lists one, and a pipe gets them all"))
    else:
        tables = (_layout_table(listing), _map_table(listing), _stream_table(listing))
        for index, (headings, rows) in enumerate(table for table in tables if table[1]):
            if index:
                print()
            terminal.table(headings, rows)


def _listing_of(found: Found) -> _Listing:
    names, entries = found.selection.layouts, found.entries()
    # A chip's layouts, which are named after their registers, go by address too.
    if any(entry.name == entry.layout for entry in entries):
        names = list(dict.fromkeys([*(entry.layout for entry in entries), *names]))
    plans = found.compiled.layouts
    layouts = {name: plans[name] for name in names}
    streams = {name: found.compiled.schema.streams[name] for name in found.selection.streams}
    return _Listing(layouts, entries, streams)


def _built_in_listing(options: list[str] | None) -> _Listing:
    """Each name starts with its catalog's, and what a catalog only includes is left out."""
    listing = _Listing({}, [], {})
    for catalog in built_in_catalogs():
        compiled = find(catalog, options).compiled
        for name, plan in compiled.layouts.items():
            if name not in compiled.borrowed:
                listing.layouts[f"{catalog}:{name}"] = plan
        for name, stream in compiled.schema.streams.items():
            listing.streams[f"{catalog}:{name}"] = stream
    return listing


def _size_and_description(plan: AnyPlan) -> list[str]:
    bits = str(plan.shape.width) if isinstance(plan, Plan) else "varies"
    return [bits, captions.first_sentence(plan.schema.description)]


def _layout_table(listing: _Listing) -> _Table:
    rows = [[name, *_size_and_description(plan)] for name, plan in listing.layouts.items()]
    return ["Layout", "Bits", "Description"], rows


def _map_table(listing: _Listing) -> _Table:
    rows = [[entry.name, captions.address_text(entry), entry.layout] for entry in listing.map]
    return ["Name", "Address", "Layout"], rows


def _register_table(listing: _Listing) -> _Table:
    rows = [
        [
            entry.name,
            captions.address_text(entry),
            *_size_and_description(listing.layouts[entry.layout]),
        ]
        for entry in listing.map
    ]
    return ["Name", "Address", "Bits", "Description"], rows


def _stream_table(listing: _Listing) -> _Table:
    rows = [
        [name, str(len(stream.packets)), captions.first_sentence(stream.description)]
        for name, stream in listing.streams.items()
    ]
    return ["Stream", "Packets", "Description"], rows


def _peripherals(entries: list[PlacementSchema]) -> dict[str, list[PlacementSchema]]:
    """A long map by the first part of each name; empty if that would not shorten it."""
    groups: dict[str, list[PlacementSchema]] = defaultdict(list)
    for entry in entries:
        groups[entry.name.partition(".")[0]].append(entry)
    if len(groups) == 1 and all(entry.name.count(".") > 1 for entry in entries):
        groups.clear()  # The first part is the chip's own name.
        for entry in entries:
            groups[".".join(entry.name.split(".")[:2])].append(entry)
    return groups if len(entries) > max(_MOST_LISTED, 2 * len(groups)) else {}


def _peripheral_table(
    groups: dict[str, list[PlacementSchema]], known: Mapping[str, GroupSchema]
) -> _Table:
    rows = []
    for name, entries in groups.items():
        group = known.get(name) or known.get(without_last_indices(name))
        description = captions.first_sentence(group.description if group else None)
        rows.append([name, f"{entries[0].address:#x}", str(len(entries)), description])
    return ["Peripheral", "Address", "Registers", "Description"], rows


def _as_data(listing: _Listing) -> dict[str, Any]:
    from bitlayout.inspection.plain_data import layout_summary, placement_data

    return {
        "layouts": [layout_summary(name, plan) for name, plan in listing.layouts.items()],
        "map": [placement_data(entry, listing.layouts[entry.layout]) for entry in listing.map],
        "streams": [
            {"name": name, "packets": list(stream.packets), "description": stream.description}
            for name, stream in listing.streams.items()
        ],
    }
