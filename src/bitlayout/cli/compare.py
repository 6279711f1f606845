"""The command `compare`."""

from typing import TYPE_CHECKING, Annotated

import typer

from bitlayout.cli import sources, terminal
from bitlayout.cli.reports import FormatOption, ReportFormat, print_json
from bitlayout.cli.sources import Found
from bitlayout.compiler.selection import Selection
from bitlayout.errors import UnknownLayoutError
from bitlayout.wording import counted, printable

if TYPE_CHECKING:
    from bitlayout.inspection.changes import Change


def compare(
    old: Annotated[str, typer.Argument(help="SOURCE, or SOURCE:NAME for a part of it.")],
    new: Annotated[str, typer.Argument(help="With no :NAME of its own, it takes OLD's.")],
    format: FormatOption = ReportFormat.TABLE,
    bits: Annotated[
        bool, typer.Option("--bits", help="Only positions, sizes and addresses count.")
    ] = False,
    options: sources.Options = None,
) -> None:
    """List what changed between two sources; exit 1 if that breaks OLD's users."""
    before, after = sources.find_each([old, new], options)
    changes = _changes(before, after)
    _warn_of_gaps(before, after)
    if bits:
        changes = _of_bits(changes)
    breaking = sum(change.breaks for change in changes)
    if format is ReportFormat.JSON:
        print_json([change._asdict() for change in changes])
    elif not changes:
        print("no difference")
    else:
        print(*map(_line, changes), sep="\n")
        print(f"{counted(len(changes), 'change')}, {breaking or 'none'} breaking")
    if breaking:
        raise typer.Exit(1)


def _changes(old: Found, new: Found) -> "list[Change]":
    from bitlayout.inspection.comparison import Side, as_if_named, compare_layouts, compare_sources

    def sides(before: Selection, after: Selection) -> tuple[Side, Side]:
        return Side(old.compiled, before, old.is_c), Side(new.compiled, after, new.is_c)

    if not (old.name and new.name) or old.name == new.name:
        return compare_sources(*sides(*_selected_in_both(old, new, old.name or new.name)))
    if old.is_one_layout and new.is_one_layout:
        return compare_layouts(*sides(old.selection, new.selection), old.title)
    renamed = as_if_named(new.selection, new.name, old.selection, old.name)
    return compare_sources(*sides(old.selection, renamed))


def _of_bits(changes: "list[Change]") -> "list[Change]":
    """What one side lacks has no bits to disagree with, but the user should know how much it is."""
    from bitlayout.inspection.sequence_changes import PLACING_ASPECTS

    unpaired = sum(
        change.kind in ("added", "removed") and change.item in ("placement", "layout", "field")
        for change in changes
    )
    if unpaired:
        count = counted(unpaired, "item")
        terminal.complain("note", f"{count} on one side only; without --bits, they are listed")
    return [c for c in changes if c.aspect in ("bits", "address", "address_unit", *PLACING_ASPECTS)]


def _selected_in_both(old: Found, new: Found, name: str | None) -> list[Selection]:
    """A part that only one side has was added or removed; one that neither has is a slip."""
    selections, errors = [], []
    for found in (old, new):
        try:
            selections.append(found.part(name).selection)
        except UnknownLayoutError as error:
            selections.append(Selection([], [], []))
            errors.append(error)
    if len(errors) == len(selections):
        raise errors[0]
    return selections


def _warn_of_gaps(old: Found, new: Found) -> None:
    for found, other in ((old, new), (new, old)):
        if warnings := found.compiled.warnings:
            count = counted(len(warnings), "warning")
            terminal.warn(f"{found.source} has {count}; `bitlayout check` lists them")
        if other.compiled.streams and not found.compiled.streams:
            terminal.warn(f"{found.source} has no streams, so none were compared")


def _line(change: "Change") -> str:
    line = f"{change.kind} {change.item} {change.name}".strip()
    if change.kind == "renamed":
        line += f" to {change.new}"
    elif change.aspect:
        line += f": {change.aspect} {change.old or 'none'} -> {change.new or 'none'}"
    elif detail := change.old or change.new:
        line += f" ({detail})"
    return f"{'!' if change.breaks else ' '} {printable(line)}"
