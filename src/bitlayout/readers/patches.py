"""Applies one pattern of a `patch` to the placements, layouts or fields that it names."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any, NamedTuple

from bitlayout.compiler.selection import glob, has_wildcard
from bitlayout.readers.documents import Part
from bitlayout.readers.joined import Joined, MapEntry, SourceKey
from bitlayout.readers.patched_keys import Keys, Refused, with_field_keys, with_keys
from bitlayout.schema.layouts import FieldSchema, LayoutSchema
from bitlayout.schema.models import PlacementSchema
from bitlayout.wording import shown, suggestion


class _Edited(NamedTuple):
    """A layout after a patch, and the fields that the patch named."""

    layout: LayoutSchema
    fields: tuple[str, ...] = ()


# Gives None for a layout that it has nothing to do with.
_Edit = Callable[[LayoutSchema], _Edited | None]


def _matching(pattern: str, names: Mapping[str, Any]) -> list[str]:
    if not has_wildcard(pattern):
        return [pattern] if pattern in names else []
    # With as many dots in the name as in the pattern, no wildcard can have taken one.
    matches, dots = glob(pattern), pattern.count(".")
    return [name for name in names if name.count(".") == dots and matches(name)]


class Patcher:
    """`reach` holds the sources that the patch applies to. `keys` is None to remove."""

    def __init__(
        self, joined: Joined, reach: set[Part], source_key: SourceKey, keys: Keys | None
    ) -> None:
        self._joined, self._reach, self._source_key, self._keys = joined, reach, source_key, keys

    def apply(self, pattern: str) -> None:
        try:
            if entries := self._entries(pattern):
                self._patch_entries(entries, pattern)
            elif layouts := self._layouts(pattern):
                self._patch_layouts(layouts, pattern)
            else:
                self._patch_fields(pattern)
        except Refused as refusal:
            for fault in refusal.faults:
                self._source_key.report(fault.message, fault.path)

    def _entries(self, pattern: str) -> list[MapEntry]:
        named = self._joined.entry_named
        entries = (named[name] for name in _matching(pattern, named))
        within = (entry for entry in entries if entry.provenance.declared.part in self._reach)
        return sorted(within, key=lambda entry: entry.number)

    def _layouts(self, pattern: str) -> list[str]:
        known = self._joined.layout_provenance
        return [n for n in _matching(pattern, known) if known[n].declared.part in self._reach]

    def _patch_entries(self, entries: list[MapEntry], pattern: str) -> None:
        if self._keys is None:
            self._remove_entries(entries)
            return
        own = {k: value for k, value in self._keys.items() if k in PlacementSchema.model_fields}
        of_layout = {key: value for key, value in self._keys.items() if key not in own}
        if own:
            for entry in entries:
                self._joined.change_entry(entry, with_keys(entry.schema, own))
                entry.provenance = entry.provenance.patched(self._source_key)
        if of_layout:
            self._edit_copies(entries, _layout_edit(of_layout, pattern))

    def _remove_entries(self, entries: list[MapEntry]) -> None:
        """A layout's name goes with the placement that it was named after."""
        for entry in entries:
            self._joined.remove_entry(entry)
        for entry in entries:
            name = entry.schema.name
            if name == entry.schema.layout and name in self._joined.layouts:
                self._give_up_name(name, self._joined.placements_of(name))
                self._joined.remove_layout(name)

    def _patch_layouts(self, names: list[str], pattern: str) -> None:
        if self._keys is not None:
            self._edit_in_place(names, _layout_edit(self._keys, pattern))
            return
        for name in names:
            for entry in self._joined.placements_of(name):
                self._joined.remove_entry(entry)
            self._joined.remove_layout(name)

    def _patch_fields(self, pattern: str) -> None:
        holder, _, field = pattern.rpartition(".")
        keys = self._keys
        seen: dict[str, FieldSchema] = {}  # To suggest one of, if none matches.
        has_places: list[bool] = []
        may_be_new = not has_wildcard(field) and keys is not None

        def edit(layout: LayoutSchema) -> _Edited | None:
            seen.update(layout.fields)
            has_places.append(not layout.sequential)
            names = _matching(field, layout.fields)
            if not names and may_be_new and keys and keys.get("at") is not None:
                names = [field]
            if not names:
                return None
            return _Edited(with_field_keys(layout, names, keys, self._joined.layouts), tuple(names))

        if entries := self._entries(holder):
            changed = self._edit_copies(entries, edit)
        elif layouts := self._layouts(holder):
            changed = self._edit_in_place(layouts, edit)
        else:
            raise Refused.because(f"matches no placement or layout; {self._hint(pattern, holder)}")
        if not changed:
            new = " (a new field must give 'at')" if may_be_new and any(has_places) else ""
            raise Refused.because(
                f"{holder} has no field {shown(field)}{new}; {suggestion(field, seen)}"
            )

    def _hint(self, pattern: str, holder: str) -> str:
        names = dict.fromkeys([*self._joined.entry_named, *self._joined.layouts])
        if not names:
            return "include the source that it is for, or load that beside this file"
        wanted = holder if holder and self._is_for_fields() else pattern
        initial = wanted[:1].casefold()  # A chip has too many names to compare them all.
        alike = [name for name in names if name[:1].casefold() == initial]
        return suggestion(wanted, alike or names)

    def _is_for_fields(self) -> bool:
        return self._keys is None or all(key in FieldSchema.model_fields for key in self._keys)

    def _edit_in_place(self, names: Iterable[str], edit: _Edit) -> bool:
        changes = {name: edit(self._joined.layouts[name]) for name in names}
        for name, change in changes.items():
            if change:
                self._store(name, change, name)
        return any(changes.values())

    def _edit_copies(self, entries: list[MapEntry], edit: _Edit) -> bool:
        """Only `entries` change: those of one layout get a copy, named after the first of them.

        Say that A, B and C all have the layout named A. Patching B gives it a new layout B.
        Patching A gives it a new layout A, and the old one, which B and C keep, is renamed B.
        """
        joined = self._joined
        groups: dict[str, list[MapEntry]] = defaultdict(list)
        for entry in entries:
            groups[entry.schema.layout].append(entry)
        changed = False
        for old, group in groups.items():
            if old not in joined.layouts:
                raise Refused.because(f"{group[0].schema.name} has no layout {shown(old)}")
            if not (change := edit(joined.layouts[old])):
                continue
            changed, new = True, group[0].schema.name
            if new != old and new in joined.layouts:
                raise Refused.because(f"{new!r} already names another layout; rename one")
            # A layout may share its name only with one of its own placements.
            takes_name = any(entry.schema.name == old for entry in group)
            if takes_name:
                named = set(group)
                self._give_up_name(old, [e for e in joined.placements_of(old) if e not in named])
            self._store(new, change, old)
            joined.point(group, new)
            if takes_name and new != old:
                joined.remove_layout(old)
        return changed

    def _store(self, name: str, change: _Edited, original: str) -> None:
        provenance = self._joined.layout_provenance[original].patched(
            self._source_key, change.fields
        )
        self._joined.set_layout(name, change.layout, provenance)

    def _give_up_name(self, old: str, remaining: list[MapEntry]) -> None:
        """What still uses the layout `old` keeps it, under another name."""
        joined = self._joined
        if remaining:
            name = remaining[0].schema.name
        elif old in joined.named_by_others:
            name = next(
                name
                for name in (f"{old}_{number}" for number in count(2))
                if name not in joined.layouts and name not in joined.entry_named
            )
        else:
            return
        if name in joined.layouts:
            raise Refused.because(f"{name!r} already names another layout; rename one")
        joined.set_layout(name, joined.layouts[old], joined.layout_provenance[old])
        joined.point(remaining, name)
        joined.redirect_references(old, name)


def _layout_edit(keys: Keys, pattern: str) -> _Edit:
    for key in keys:
        if key in FieldSchema.model_fields and key not in LayoutSchema.model_fields:
            message = f"is a field's key; for every field, write the pattern as {pattern + '.*'!r}"
            raise Refused.because(message, key)
    return lambda layout: _Edited(with_keys(layout, keys))
