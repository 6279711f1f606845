"""Reads .ksy files. What the compiler refuses is left out, and the format translated again."""

import os
from pathlib import Path

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.driver import Compiler, compile_document
from bitlayout.errors import SchemaError
from bitlayout.importers.imported import Imported, Keys
from bitlayout.importers.kaitai import specs
from bitlayout.importers.kaitai.layouts import Translation, raw_name
from bitlayout.importers.kaitai.losses import Losses, Member
from bitlayout.importers.kaitai.specs import Spec, Type
from bitlayout.readers.source import file_error
from bitlayout.schema.faults import Fault, dotted
from bitlayout.schema.models import DocumentSchema
from bitlayout.schema.validation import validate

_CHECKING_KEYS = ("const", "min", "max")


def read(paths: list[Path], import_path: str | os.PathLike[str] | None = None) -> "_Format":
    if len(paths) > 1:
        raise file_error(paths[1], "one .ksy file is read at a time, with all that it imports")
    folders = [Path(folder) for folder in str(import_path or "").split(os.pathsep) if folder]
    known: dict[Path, Spec] = {}
    try:
        top = specs.load(paths[0], folders, known).top
    except RecursionError:
        raise file_error(paths[0], "its imports are nested too deeply") from None
    specs.note_users(list(known.values()))
    return _Format(top, [spec.path for spec in known.values()])


class _Format:
    def __init__(self, top: Type, files: list[Path]) -> None:
        self._top, self._files, self._losses = top, files, Losses()

    def compiled(self) -> Compiled:
        while True:
            known, facts = len(self._losses), self._losses.facts
            imported = Imported(self._files)
            translation = Translation(self._top, self._losses, imported)
            if len(self._losses) > known:
                if self._losses.facts > facts:
                    self._losses.try_fields_again()
                continue
            compiled, faults = self._attempt(translation.layouts)
            if compiled and not faults:
                return self._with_warnings(compiled, translation)
            self._leave_out(faults, translation)
            if len(self._losses) == known:
                message = f"{dotted(faults[0].path)}: {faults[0].message}"
                raise SchemaError([self._top.origin().problem(message)])

    def _attempt(self, layouts: dict[str, Keys]) -> tuple[Compiled | None, list[Fault]]:
        name = next(iter(layouts))
        if layouts[name].get("sequential"):
            layouts[name]["rest"] = True  # Kaitai reads as far as its format goes, and no further.
        document, faults = validate(DocumentSchema, {"layouts": layouts})
        if document is None or faults:
            return None, faults
        compiled, faults = compile_document(document)
        top = compiled.sequences.get(name)
        if top and top.needs and not faults:
            compiler = Compiler(document.layouts)
            if plan := compiler.sequence(document.layouts[name], name, ("layouts", name)):
                faults = compiler.sequences.wants(plan)
        return compiled, faults

    def _leave_out(self, faults: list[Fault], translation: Translation) -> None:
        lost: dict[Member, str] = {}
        for fault in faults:
            _, layout, key, *rest = (*map(str, fault.path), "", "", "")
            name = (
                translation.layouts[layout]["requires"][int(rest[0])]
                if key == "requires"
                else rest[0]
            )
            member = translation.sources.get((layout, name))
            reason = fault.message.partition(";")[0]
            if member and (
                key == "requires"
                or (rest[1] in _CHECKING_KEYS and "valid" in member[0].members[member[1]])
            ):
                self._losses.unchecked.setdefault(member, reason)
            elif member and member[1] in member[0].members:
                lost.setdefault(member, reason)
        for member, reason in lost.items():
            self._losses.lose(member, reason)

    def _with_warnings(self, compiled: Compiled, translation: Translation) -> Compiled:
        losses, imported = self._losses, translation.imported
        for kind in dict.fromkeys(copy.kind for copy in translation.copies.values()):
            for name, stated in kind.members.items():
                member, origin = (kind, name), kind.origin(name)
                if member in losses.impassable:
                    imported.warn(origin, f"left out: {losses.reasons[member]}")
                elif member in losses.reasons:
                    now = "" if raw_name(kind, name) == name else f", as {raw_name(kind, name)}"
                    imported.warn(origin, f"stays bytes{now}: {losses.reasons[member]}")
                elif losses.aliased.get(member):
                    imported.warn(origin, f"left out: {losses.aliased[member]}")
                elif member in losses.unchecked:
                    imported.warn(origin, f"left out its valid: {losses.unchecked[member]}")
                elif stated.get("eos-error") is False and not specs.is_sized(stated):
                    imported.warn(
                        origin, "left out its eos-error: a missing terminator is an error"
                    )
        top = next(iter(translation.layouts))
        warnings, omissions = imported.warnings_of(top)
        return compiled._replace(
            warnings=warnings,
            omissions=omissions,
            title=top,
            files=tuple(self._files),
            borrowed=frozenset(translation.layouts) - {top},
        )
