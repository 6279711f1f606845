"""The command `find`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from bitlayout.cli import sources, terminal
from bitlayout.cli.reports import FormatOption, ReportFormat, print_json
from bitlayout.wording import printable, shown

if TYPE_CHECKING:
    from bitlayout.inspection.search import Hit


def find(
    source: sources.SourceArgument,
    words: Annotated[
        list[str], typer.Argument(help="Parts of a name or description, in any case and order.")
    ],
    format: FormatOption = ReportFormat.TABLE,
    options: sources.Options = None,
) -> None:
    """Find registers, fields and labels by name or description."""
    from bitlayout.inspection.search import search

    text = " ".join(words)
    if not text.strip():
        raise typer.BadParameter("give some text to find; `bitlayout list` shows everything")
    found = sources.find(source, options)
    hits = search(found.compiled, found.selection, text)
    if format is ReportFormat.JSON:
        print_json([hit._asdict() for hit in hits])
    elif not hits:
        print(printable(f"no name or description in {source} has {shown(text)}"), file=sys.stderr)
    else:
        print_hits(hits)


def print_hits(hits: list["Hit"]) -> None:
    rows = [
        [
            hit.name,
            hit.kind,
            "" if hit.address is None else f"{hit.address:#x}",
            hit.bits or "",
            "" if hit.value is None else str(hit.value),
            hit.description or "",
        ]
        for hit in hits
    ]
    terminal.table(["Name", "Kind", "Address", "Bits", "Value", "Description"], rows)
