"""The part of a document that a selection stands for, as a document of its own."""

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.groups import groups_of
from bitlayout.compiler.selection import Selection
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.references import named_layouts


def narrowed(compiled: Compiled, selection: Selection) -> Compiled:
    """The schema also keeps the layouts that are nested by name; the plans hold those already."""
    document = compiled.schema
    streams = {name: document.streams[name] for name in selection.streams}
    chosen = set(selection.layouts).union(*map(named_layouts, streams.values()))
    needed, pending = set(chosen), list(chosen)
    while pending:
        nested = set(named_layouts(document.layouts[pending.pop()])) - needed
        needed |= nested
        pending += nested
    places = {entry.name for entry in selection.entries}
    keys = {
        "layouts": FrozenDict({n: one for n, one in document.layouts.items() if n in needed}),
        "map": tuple(entry for entry in document.map if entry.name in places),
        "groups": groups_of(document.groups, places),
        "streams": FrozenDict(streams),
    }
    return compiled._replace(
        whole=compiled.whole or compiled,
        schema=document.model_copy(update=keys),
        plans={name: plan for name, plan in compiled.plans.items() if name in chosen},
        sequences={name: plan for name, plan in compiled.sequences.items() if name in chosen},
        streams={name: compiled.streams[name] for name in streams},
    )
