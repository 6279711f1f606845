"""A whole source's diagrams as HTML, for a notebook."""

from html import escape
from itertools import islice

from bitlayout.compiler.compiled import Compiled
from bitlayout.diagrams import captions
from bitlayout.diagrams.svg import svg_diagram
from bitlayout.wording import counted, listed, printable

# A notebook saves what it shows, and a chip has a thousand layouts.
_MOST_DRAWN = 48
_MOST_OPEN = 6


def gallery(compiled: Compiled) -> str:
    """Each layout under its name and addresses, folded away if there are many."""
    places: dict[str, list[str]] = {}
    for entry in compiled.schema.map:
        places.setdefault(entry.layout, []).append(
            f"{entry.name} at {captions.address_text(entry)}"
        )
    layouts = compiled.layouts
    tag = "<details open>" if len(layouts) <= _MOST_OPEN else "<details>"
    parts = []
    for name, plan in islice(layouts.items(), _MOST_DRAWN):
        remarks = [captions.first_sentence(plan.schema.description)]
        if name in places:
            remarks.append(listed(places[name], "and"))
        summary = f"<b>{_text(name)}</b> {_text('; '.join(filter(None, remarks)))}"
        parts.append(f"{tag}<summary>{summary}</summary>{svg_diagram(plan)}</details>")
    if more := len(layouts) - len(parts):
        parts.append(f"<p>And {counted(more, 'more layout')}; catalog[name] draws one.</p>")
    if compiled.streams:
        parts.append(f"<p>Streams: {_text(listed(compiled.streams, 'and'))}</p>")
    return "\n".join(parts)


def _text(text: str) -> str:
    return escape(printable(text))
