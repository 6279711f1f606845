"""Turns what `load` is given into one compiled document."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from bitlayout.compiler.compiled import Compiled
from bitlayout.errors import LayoutError, Problem, SchemaError
from bitlayout.importers.includes import SourceFile, SourceFiles, path_of
from bitlayout.importers.registry import Importer
from bitlayout.readers.documents import Part
from bitlayout.readers.joining import compile_parts
from bitlayout.schema.faults import schema_error
from bitlayout.schema.models import DocumentSchema
from bitlayout.wording import listed, shown


class UnknownOptionError(LayoutError):
    """`name` is the option's."""

    name = ""


def compile_source(source: object, options: Mapping[str, Any], only: str | None = None) -> Compiled:
    """With `only`, a selection, the result may lack what that doesn't select."""
    files = SourceFiles()
    loaded = _loaded(source, files)
    groups: dict[Importer, list[SourceFile]] = {}
    for file in files.all:
        if file.importer:
            groups.setdefault(file.importer, []).append(file)
    _refuse_unknown(options, [name for importer in groups for name in importer.options])
    if files.lacks_an_include:  # All that names its layouts would be reported too.
        raise SchemaError(files.problems + _own_problems(dict.fromkeys([*loaded, *files.all])))

    paths = tuple(file.path for file in files.all if file.path)
    warnings: list[Problem] = []
    for importer, group in groups.items():
        own_paths = [file.path for file in group if file.path]
        is_alone = len(groups) == 1 and all(file.importer for file in loaded)
        compiled = importer.compiled(own_paths, options, only if is_alone else None)
        paths += compiled.files
        if is_alone:
            return compiled._replace(files=paths)
        warnings += compiled.warnings
        part = Part.of_imported(own_paths, compiled)
        for file in group:
            file.part = part

    for file in (*loaded, *files.all):
        if file.part:
            file.part.includes = _parts(file.includes)
    joined = _joined(loaded, files.problems)
    return joined._replace(warnings=warnings + joined.warnings, files=paths)


def _loaded(source: object, files: SourceFiles) -> list[SourceFile]:
    if isinstance(source, (Mapping, DocumentSchema)):
        return [files.of_mapping(Part.of_mapping(source))]
    items: Any = source if isinstance(source, (list, tuple)) else [source]
    if not items or not all(isinstance(item, (str, os.PathLike)) for item in items):
        message = f"{shown(source)} is no source; give a path, paths, a catalog's name or a mapping"
        raise SchemaError([Problem("", message)])
    return [files.of_path(path_of(item)) for item in items]


def _parts(files: Iterable[SourceFile]) -> list[Part]:
    return [file.part for file in files if file.part]


def _own_problems(files: Iterable[SourceFile]) -> list[Problem]:
    return [p for part in _parts(files) for p in schema_error(part.faults, part.locate).problems]


def _joined(loaded: list[SourceFile], problems: list[Problem]) -> Compiled:
    """`problems` are those of files that couldn't be read; the rest are checked all the same."""
    layout_files_first = sorted(loaded, key=lambda file: file.importer is not None)
    if parts := _parts(layout_files_first):
        try:
            compiled = compile_parts(parts)
        except SchemaError as error:
            raise SchemaError(problems + error.problems) from None
        if not problems:
            return compiled
    raise SchemaError(problems)


def _refuse_unknown(options: Mapping[str, Any], known: list[str]) -> None:
    for name in options:
        if name not in known:
            takes = listed(dict.fromkeys(known), "and") or "none"
            error = UnknownOptionError(
                f"unknown option {name!r}; this kind of source takes {takes}"
            )
            error.name = name
            raise error
