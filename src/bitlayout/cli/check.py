"""The commands that help to write a source: `check` and `schema`."""

from typing import Annotated, Any

import typer

from bitlayout.cli import terminal
from bitlayout.cli.reports import print_json
from bitlayout.cli.sources import Found, Options, find
from bitlayout.errors import LayoutError
from bitlayout.importers.omissions import all_omissions
from bitlayout.schema.models import DocumentSchema
from bitlayout.wording import counted, printable


def check(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...")],
    strict: Annotated[bool, typer.Option("--strict", help="A warning fails too.")] = False,
    options: Options = None,
) -> None:
    """Validate sources, and say what was repaired or left out."""
    # One SystemRDL file may need the definitions in another.
    together = [source for source in sources if source.lower().endswith(".rdl")]
    sources = [source for source in sources if source not in together]
    if together:
        sources.append(",".join(together))
    sound = True
    for source in sources:
        try:
            _check(source, find(source, options, whole=True), strict)
        except LayoutError as error:
            terminal.complain("error", error)
            sound = False
    if not sound:
        raise typer.Exit(1)


def _check(source: str, found: Found, strict: bool) -> None:
    selection, warnings = found.selection, found.compiled.warnings
    omissions = set(all_omissions(found.compiled))
    # The gravest come last, where a terminal still shows them.
    for warning in sorted(warnings, key=omissions.__contains__):
        terminal.warn(str(warning))
    if strict and warnings:
        raise LayoutError(
            f"{source} has {counted(len(warnings), 'warning')}, and --strict allows none"
        )
    counts = [counted(len(found.compiled.layouts), "layout")]
    if selection.streams:
        counts.append(counted(len(selection.streams), "stream"))
    if warnings:
        counts.append(counted(len(warnings), "warning"))
    print(f"{printable(source)}: ok, {', '.join(counts)}")


def schema() -> None:
    """Print the JSON Schema of layout files, for an editor."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    document: dict[str, Any] = dialect | DocumentSchema.model_json_schema()
    document["properties"]["$schema"] = {"type": "string"}
    print_json(document)
