"""Tells those who use an imported source what the importer left out of it."""

from collections.abc import Iterable, Sequence

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.selection import Selection, matching_names, parts_of
from bitlayout.errors import Problem
from bitlayout.schema.references import named_layouts
from bitlayout.wording import printable

_MOST_NAMED = 5


def all_omissions(compiled: Compiled) -> list[Problem]:
    """The warnings that are no harmless repairs."""
    return _in_order(compiled, compiled.omissions.values())


def omissions_of(compiled: Compiled, selection: Selection, name: str | None) -> list[Problem]:
    """What the selected layouts lack, and the whole items that `name` would have selected."""
    if name is None or not compiled.omissions:
        return all_omissions(compiled)
    document = compiled.schema
    pending = list(selection.layouts)
    for stream in selection.streams:
        pending += named_layouts(document.streams[stream])
    used: set[str] = set()
    while pending:
        if (layout := pending.pop()) not in used:
            used.add(layout)
            pending += named_layouts(document.layouts[layout])
    lost = compiled.omissions.get(None, ())
    if not selection.streams:  # Any lost item may have been one of a stream's packets.
        known = [problem.path for problem in lost]
        paths = {path for part in (name, *parts_of(name)) for path in matching_names(part, known)}
        lost = [problem for problem in lost if problem.path in paths]
    return _in_order(compiled, [lost, *(compiled.omissions.get(layout, ()) for layout in used)])


def _in_order(compiled: Compiled, lists: Iterable[Sequence[Problem]]) -> list[Problem]:
    wanted = {problem for problems in lists for problem in problems}
    return [problem for problem in compiled.warnings if problem in wanted]


def summary(omissions: Sequence[Problem], lister: str) -> str:
    """The first in full, and a line that counts the others. `lister` is what lists them all."""
    first, *others = omissions
    if not others:
        return printable(str(first))
    paths = list(dict.fromkeys(problem.path for problem in others if problem.path))
    named = ", ".join(paths[:_MOST_NAMED] + ["..."] * (len(paths) > _MOST_NAMED))
    count = f"{len(omissions):,} items in all are left out or in doubt"
    also = f" (also {printable(named)})" if named else ""
    return f"{printable(str(first))}\n{count}{also}; {lister} lists them"
