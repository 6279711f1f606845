"""Finds the files of a source: those that were asked for, and those that they include."""

import os
from importlib import resources
from pathlib import Path

from bitlayout.errors import Problem, SchemaError
from bitlayout.importers.registry import Importer, importer_of
from bitlayout.readers.documents import Part
from bitlayout.readers.source import file_error
from bitlayout.schema import limits
from bitlayout.schema.faults import Fault, schema_error
from bitlayout.wording import shown, suggestion

_RUNS = "can't be included, since reading it runs code; load it beside this file, or export it"


def built_in_catalogs() -> dict[str, Path]:
    folder = Path(str(resources.files("bitlayout.layouts")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def path_of(item: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """The file of a built-in catalog, or else of a path that starts from `folder`."""
    path = Path(item)
    if "\0" in str(path):
        raise file_error(Path(), "a path can't hold a NUL character")
    if isinstance(item, str) and not path.suffix and item == path.name:
        catalogs = built_in_catalogs()
        if item in catalogs:
            return catalogs[item]
        if not os.path.exists(folder / path):  # noqa: PTH110 (Path.exists raises on a long name)
            raise file_error(
                path, f"is no file and no built-in catalog; {suggestion(item, catalogs)}"
            )
    return folder / path


class SourceFile:
    """A layout file or a mapping has its `part` at once; another file, once it is imported."""

    def __init__(self, path: Path | None, importer: Importer | None) -> None:
        self.path, self.importer = path, importer
        self.part: Part | None = None
        self.includes: list[SourceFile] = []
        # The longest chain of includes that starts here.
        self.height = 0


class SourceFiles:
    """Reads each file once, however often and by whatever path it is named."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.lacks_an_include = False
        self._by_real_path: dict[str, SourceFile] = {}
        self._open: list[SourceFile] = []

    @property
    def all(self) -> list[SourceFile]:
        return list(self._by_real_path.values())

    def of_mapping(self, part: Part) -> SourceFile:
        file = SourceFile(None, None)
        file.part = part
        self._follow(file, part, Path())
        return file

    def of_path(self, path: Path) -> SourceFile:
        real = os.path.realpath(path)
        if real in self._by_real_path:
            return self._by_real_path[real]
        file = self._by_real_path[real] = SourceFile(path, importer_of(path))
        if file.importer is None:
            try:
                file.part = Part.of_file(path)
            except SchemaError as error:
                self.problems += error.problems
                self.lacks_an_include |= bool(self._open)
            else:
                file.part.is_built_in = path in built_in_catalogs().values()
                self._follow(
                    file, file.part, Path(real).parent if path.is_symlink() else path.parent
                )
        return file

    def _follow(self, file: SourceFile, part: Part, folder: Path) -> None:
        self._open.append(file)
        for index, text in enumerate(part.schema.include if part.schema else ()):
            try:
                included = self._included(text, folder)
            except SchemaError as error:
                fault = Fault(("include", index), f"{shown(text)} {error.problems[0].message}")
                self.problems += schema_error([fault], part.locate).problems
                self.lacks_an_include = True
            else:
                file.includes.append(included)
                file.height = max(file.height, included.height + 1)
        self._open.pop()

    def _included(self, text: str, folder: Path) -> SourceFile:
        path = path_of(text, folder)
        if path.suffix.lower() == ".py":
            raise file_error(path, _RUNS)
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
            raise file_error(path, f"is no file; looked for {path}")
        importer = importer_of(path)
        if importer and importer.runs:
            raise file_error(path, _RUNS)
        known = self._by_real_path.get(os.path.realpath(path))
        if known in self._open:
            trail = [*self._open[self._open.index(known) :], known]
            names = " -> ".join(str(file.path) for file in trail)
            raise file_error(path, f"makes a cycle of includes ({names})")
        if len(self._open) + (known.height if known else 0) > limits.NESTING:
            raise file_error(path, f"is past the limit of {limits.NESTING} levels of includes")
        return self.of_path(path)
