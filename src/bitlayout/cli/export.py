"""The command `export`."""

import shlex
import warnings
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bitlayout.cli import terminal
from bitlayout.cli.python_sources import is_file
from bitlayout.cli.sources import Found, Options, SourceArgument, find
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.selection import Selection, selection_of_layouts
from bitlayout.errors import LayoutError
from bitlayout.exporters.kinds import KINDS, WITH_PREFIX, exported
from bitlayout.outputs.files import STANDARD, is_standard_output, output_file

if TYPE_CHECKING:
    ExportKind = str
else:
    ExportKind = StrEnum("ExportKind", list(KINDS))


def export(
    source: SourceArgument,
    to: Annotated[ExportKind, typer.Option(help="What to write.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write.")
    ] = None,
    prefix: Annotated[
        str | None, typer.Option(help=f"Goes before every name; for {WITH_PREFIX}.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if that file is out of date.")
    ] = False,
    options: Options = None,
) -> None:
    """Write a source, or a part of it, in another language."""
    if check and output in (None, STANDARD):
        raise typer.BadParameter("--check needs the file to compare; name it with -o")
    # What is safe to do with a register also depends on its neighbours, selected or not.
    found = find(source, options, whole=True)
    compiled = _selected_part(found)
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as unsaid:
        data = exported(compiled, to, prefix, _origin(found, to, prefix, options)).encode()
    found.warn_of_omissions()
    for warning in unsaid:
        terminal.warn(warning.message)
    if _holds(output, data):
        return  # A new time on the file would have a build compile everything again.
    if check:
        state = "out of date" if output and output.exists() else "missing"
        raise LayoutError(f"{output} is {state}; run the same command without --check")
    with output_file(output, found.files) as file:
        file.write(data)


def _origin(found: Found, kind: str, prefix: str | None, options: list[str] | None) -> list[str]:
    """It has no folders, so that the text is the same on every machine and from every folder."""
    files = [found.source] if is_file(found.source) else found.source.split(",")
    source = ",".join(Path(file).name for file in files)
    command = ["bitlayout", "export", f"{source}:{found.name}" if found.name else source]
    command += ["--to", kind, *(["--prefix", prefix] if prefix else [])]
    command += (word for option in options or () for word in ("-O", option))
    return [f"Source: {source}", f"Command: {shlex.join(command)}"]


def _holds(path: Path | None, data: bytes) -> bool:
    """Whether the file has this text already. Git may have checked it out with CRLF."""
    if path is None or is_standard_output(path) or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(2 * len(data) + 1).replace(b"\r\n", b"\n") == data


def _selected_part(found: Found) -> Compiled:
    from bitlayout.inspection.narrowing import narrowed

    if found.name is None:
        return found.compiled
    selection = found.selection
    if not selection.is_of_places:
        return narrowed(found.compiled, selection)
    if selection.entries[0].name == found.name:
        # A register's exact name stands for its layout, with every placement of that.
        selection = selection_of_layouts(found.compiled, selection.layouts)
    return _headed_as_asked(narrowed(found.compiled, selection), found.selection)


def _headed_as_asked(part: Compiled, asked: Selection) -> Compiled:
    """Names each plan after its first selected placement.

    Headings and comments show a plan's name. Identifiers come from the keys of `plans`, which stay.
    """
    headings = {entry.layout: entry.name for entry in reversed(asked.entries)}
    plans = {key: replace(plan, name=headings[key]) for key, plan in part.plans.items()}
    return part._replace(plans=plans)
