"""Makes one document of several sources, so that one may nest, place or patch another's layouts."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.driver import compile_document
from bitlayout.compiler.groups import all_group_names
from bitlayout.compiler.plan import Plan
from bitlayout.errors import Problem, SchemaError
from bitlayout.readers.documents import Part, with_included
from bitlayout.readers.joined import Joined, MapEntry, Provenance, SourceKey, TracedFault
from bitlayout.schema.base import Model
from bitlayout.schema.faults import Fault, schema_error
from bitlayout.schema.models import DEFAULT_ADDRESS_UNIT
from bitlayout.schema.references import with_renamed_layout
from bitlayout.schema.validation import missing_layouts
from bitlayout.wording import suggestion

_M = TypeVar("_M", bound=Model)


def compile_parts(loaded: Sequence[Part]) -> Compiled:
    """`loaded` are the sources that were asked for; each brings what it includes."""
    parts = with_included(loaded)
    joined = _join(loaded)
    unpatched_entries = list(joined.entry_named)
    if not any(part.faults for part in parts):
        _apply_patches(joined, loaded, parts)
        _join_groups(joined, loaded, unpatched_entries)
    if not (joined.layouts or joined.streams or any(part.faults for part in parts)):
        parts[0].faults.append(missing_layouts(parts[0].schema))

    known = {name: plan for part in parts for name, plan in part.plans.items()}
    compiled, faults = compile_document(joined.document(_address_unit(parts)), known)
    _blame(list(joined.traced(faults)), loaded, known)
    if problems := [p for part in parts for p in schema_error(part.faults, part.locate).problems]:
        raise SchemaError(problems)
    own = {name for part in loaded if part.schema for name in part.schema.layouts}
    borrowed = frozenset(compiled.layouts.keys() - own if own else ())
    title = next((part.title for part in parts if part.title), "")
    omissions, doubts = _omissions(joined, parts), _doubts(compiled, joined)
    if doubts:
        omissions[None] = [*omissions.get(None, ()), *doubts]
    return compiled._replace(borrowed=borrowed, omissions=omissions, title=title, warnings=doubts)


def _doubts(compiled: Compiled, joined: Joined) -> list[Problem]:
    problems: list[Problem] = []
    for name, stream in compiled.streams.items():
        from bitlayout.compiler.streams_doubts import unmatchable

        locate = joined.stream_provenance[name].declared.part.locate
        problems += (
            schema_error(faults, locate).problems if (faults := [*unmatchable(stream)]) else ()
        )
    return problems


def _omissions(joined: Joined, parts: list[Part]) -> dict[str | None, Sequence[Problem]]:
    """A layout that a patch renamed or copied still lacks what its importer left out."""
    omissions: dict[str | None, Sequence[Problem]] = {
        None: [problem for part in parts for problem in part.omissions.get(None, ())]
    }
    for name, provenance in joined.layout_provenance.items():
        part, path = provenance.declared
        omissions[name] = part.omissions.get(str(path[-1]), ())
    return {name: problems for name, problems in omissions.items() if problems}


def _blame(faults: list[TracedFault], loaded: Sequence[Part], known: Mapping[str, Plan]) -> None:
    """A fault in what was patched is the patch's, unless it is there without any patch too."""
    unpatched_faults = set()
    if any(fault.provenance.patches for fault in faults):
        unpatched = _join(loaded)  # Patches ran, so this finds no clash of names to report again.
        _, found = compile_document(unpatched.document(DEFAULT_ADDRESS_UNIT), known)
        unpatched_faults = {fault.as_declared for fault in unpatched.traced(found)}
    for fault in {fault.as_declared: fault for fault in faults}.values():
        if fault.as_declared in unpatched_faults:
            fault.blame_declaration()
        else:
            fault.blame_last_patch()


def _join(loaded: Sequence[Part]) -> Joined:
    joined, giving_streams = Joined(), _giving_streams(loaded)
    displaced = _displaced_built_ins(with_included(loaded))
    for part in with_included(loaded):
        if part.schema is None:
            continue
        names = displaced if part.is_built_in else {}
        for stated, layout in part.schema.layouts.items():
            name = names.get(stated, stated)
            if _claim(joined.layout_provenance, name, SourceKey(part, ("layouts", stated))):
                joined.layouts[name] = _renaming(layout, names)
        for index, entry in enumerate(part.schema.map):
            if entry.layout in names:
                entry = entry.model_copy(update={"layout": names[entry.layout]})
            provenance = Provenance(SourceKey(part, ("map", index)))
            joined.add_entry(MapEntry(len(joined.entries), entry, provenance))
        if part in giving_streams:
            for name, stream in part.schema.streams.items():
                if _claim(joined.stream_provenance, name, SourceKey(part, ("streams", name))):
                    joined.streams[name] = _renaming(stream, names)
    return joined


def _displaced_built_ins(parts: Sequence[Part]) -> dict[str, str]:
    """New names for built-in layouts whose own are taken, so that a catalog can grow freely."""
    declared = [(part, part.schema.layouts.keys()) for part in parts if part.schema]
    built_in = {name for part, names in declared if part.is_built_in for name in names}
    return {
        name: f"built_in_{name}"
        for part, names in declared
        if not part.is_built_in
        for name in built_in & names
    }


def _renaming(model: _M, names: Mapping[str, str]) -> _M:
    for old, new in names.items():
        model = with_renamed_layout(model, old, new)
    return model


def _join_groups(joined: Joined, loaded: Sequence[Part], unpatched_entries: list[str]) -> None:
    """A file's keys replace those of what it includes, or of an imported source beside it."""
    parts = sorted(with_included(loaded, included_first=True), key=lambda part: not part.plans)
    stated = [(part, part.schema.groups) for part in parts if part.schema and part.schema.groups]
    known = all_group_names([*unpatched_entries, *joined.entry_named]) if stated else {}
    for part, groups in stated:
        for name, group in groups.items():
            if name not in known:
                message = f"starts no map entry's name; {suggestion(name, known)}"
                part.faults.append(Fault(("groups", name), message))
            keys = {key: getattr(group, key) for key in group.model_fields_set}
            joined.groups[name] = joined.groups.get(name, group).model_copy(update=keys)


def _claim(taken: dict[str, Provenance], name: str, source_key: SourceKey) -> bool:
    if name not in taken:
        taken[name] = Provenance(source_key)
        return True
    other = taken[name].declared
    if other.part.includes and source_key.part in with_included([other.part]):
        source_key, other = other, source_key  # The including file is the one to edit.
    source_key.report(f"is also declared in {other.part.file or 'another source'}; rename one")
    return False


def _giving_streams(loaded: Sequence[Part]) -> set[Part]:
    """A file with streams of its own includes others for their layouts, and not their streams."""
    found: set[Part] = set()
    pending = list(loaded)
    while pending:
        part = pending.pop()
        if part not in found:
            found.add(part)
            if not (part.schema and part.schema.streams):
                pending += part.includes
    return found


def _apply_patches(joined: Joined, loaded: Sequence[Part], parts: list[Part]) -> None:
    """An included file's patch comes first, and doesn't reach into the file that includes it."""
    for part in with_included(loaded, included_first=True):
        if not (part.schema and part.schema.patch):
            continue
        from bitlayout.readers.patches import Patcher

        beside = [one for outer in parts if part in outer.includes for one in outer.includes]
        reach = set(with_included(loaded if part in loaded else beside))
        for pattern, keys in part.schema.patch.items():
            Patcher(joined, reach, SourceKey(part, ("patch", pattern)), keys).apply(pattern)


def _address_unit(parts: list[Part]) -> int:
    """One map has one unit. A file states it for what it includes, or with no map, for all."""
    stating = [p for p in parts if p.schema and "address_unit" in p.schema.model_fields_set]
    if not stating:
        return DEFAULT_ADDRESS_UNIT
    first = stating[0]
    assert first.schema is not None
    unit = first.schema.address_unit
    speaks_for_all = any(part.schema and not part.schema.map for part in stating)
    spoken_for = set(with_included(stating))
    for part in parts:
        if part.schema is None or part.schema.address_unit == unit:
            continue
        if part in stating or (part.schema.map and not speaks_for_all and part not in spoken_for):
            message = (
                f"is {unit}, but {part.schema.address_unit} in {part.file or 'another source'}; "
                "sources that are loaded together share one map, so state the same in both"
            )
            first.faults.append(Fault(("address_unit",), message))
    return unit
