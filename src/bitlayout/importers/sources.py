"""Chooses the reader or importer for a source."""

import os
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from bitlayout.errors import LayoutError, Problem, SchemaError
from bitlayout.extras import require
from bitlayout.readers.documents import READERS, Compiled, Part, compile_parts
from bitlayout.readers.source import file_error
from bitlayout.schema.models import DocumentSchema
from bitlayout.wording import listed, shown, suggestion


class _Importer(NamedTuple):
    """`module.read(paths, **options)` gives an `Imported`. The extra has the module's name."""

    module: str
    purpose: str
    extensions: tuple[str, ...]
    options: tuple[str, ...] = ()


_C = _Importer("c", "reading C", (".h", ".hh", ".hpp", ".hxx", ".elf", ".o", ".so", ".axf", ".out"))
_IMPORTERS = (
    _Importer("svd", "reading SVD", (".svd",)),
    _Importer("dbc", "reading DBC", (".dbc",), ("encoding",)),
    _Importer("rdl", "reading SystemRDL", (".rdl",), ("top",)),
    _C,
)
_BY_EXTENSION = {suffix: importer for importer in _IMPORTERS for suffix in importer.extensions}
EXTENSIONS = (*READERS, *_BY_EXTENSION)


def built_in_catalogs() -> dict[str, Path]:
    folder = Path(str(resources.files("bitlayout.layouts")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def compile_source(source: object, options: Mapping[str, Any]) -> Compiled:
    if isinstance(source, (Mapping, DocumentSchema)):
        _refuse_unknown(options, ())
        return compile_parts([Part.of_mapping(source)])
    items: Any = source if isinstance(source, (list, tuple)) else [source]
    if not items or not all(isinstance(item, (str, os.PathLike)) for item in items):
        message = f"{shown(source)} is no source; give a path, paths, a catalog's name or a mapping"
        raise SchemaError([Problem("", message)])

    groups: dict[_Importer | None, list[Path]] = {}
    for path in dict.fromkeys(map(_path_of, items)):
        groups.setdefault(_importer_of(path), []).append(path)
    _refuse_unknown(options, tuple(name for group in groups if group for name in group.options))
    parts, problems = [], []
    for path in groups.pop(None, ()):
        try:
            parts.append(Part.of_file(path))
        except SchemaError as error:
            problems += error.problems
    imported = [
        _imported(importer, paths, options) for importer, paths in groups.items() if importer
    ]
    if len(imported) == 1 and not parts and not problems:
        return imported[0]
    parts += [Part.of_mapping(compiled.schema) for compiled in imported]
    try:
        compiled = compile_parts(parts, [warning for one in imported for warning in one.warnings])
    except SchemaError as error:
        raise SchemaError(problems + error.problems) from None
    if problems:
        raise SchemaError(problems)
    return compiled


def _imported(importer: _Importer, paths: list[Path], options: Mapping[str, Any]) -> Compiled:
    module = require(f"{__package__}.{importer.module}", importer.module, importer.purpose)
    own = {name: options[name] for name in importer.options if name in options}
    compiled: Compiled = module.read(paths, **own).compiled()
    return compiled


def _refuse_unknown(options: Mapping[str, Any], known: tuple[str, ...]) -> None:
    for name in options:
        if name not in known:
            takes = listed(known, "and") or "none"
            raise LayoutError(f"unknown option {name!r}; this kind of source takes {takes}")


def _path_of(item: str | os.PathLike[str]) -> Path:
    path = Path(item)
    if "\0" in str(path):
        raise file_error(Path(), "a path can't hold a NUL character")
    if isinstance(item, str) and not path.suffix and item == path.name:
        catalogs = built_in_catalogs()
        if item in catalogs:
            return catalogs[item]
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            raise file_error(
                path, f"is no file and no built-in catalog; {suggestion(item, catalogs)}"
            )
    return path


def _importer_of(path: Path) -> _Importer | None:
    suffix = path.suffix.lower()
    if suffix in EXTENSIONS:
        return _BY_EXTENSION.get(suffix)
    try:
        with path.open("rb") as file:
            if file.read(4) == b"\x7fELF":  # Programs have any extension, or none.
                return _C
    except OSError as error:
        raise file_error(path, f"can't be read: {error.strerror}") from None
    known = ", ".join(EXTENSIONS)
    raise file_error(path, f"no reader for the extension {suffix!r}; use one of {known}")
