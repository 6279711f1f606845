"""What an importer has to tell the user: omissions, each with its layouts, and harmless repairs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from bitlayout.errors import Problem, SchemaError


class Origin(NamedTuple):
    """What an item is called in its source, and where it stands."""

    path: str
    file: str
    line: int | None = None

    def of(self, name: str, line: int | None = None) -> "Origin":
        return Origin(f"{self.path}.{name}" if self.path else name, self.file, line or self.line)

    def problem(self, message: str) -> Problem:
        return Problem(self.path, message, self.file, self.line)


class ImportLog:
    """The warnings of one import."""

    def __init__(self) -> None:
        # For each warning, the paths of what lacks something by it. A repair has none.
        self._warnings: dict[Problem, set[str]] = {}
        self._holder: Origin | None = None

    def warn(self, origin: Origin, message: str) -> None:
        """Something is left out or in doubt. Every command that uses its layout says so."""
        paths = self._warnings.setdefault(origin.problem(message), set())
        paths.add((self._holder or origin).path)

    def note(self, origin: Origin, message: str) -> None:
        """A repair that loses nothing and changes no value. Only `check` lists it."""
        self._warnings.setdefault(origin.problem(message), set())

    def note_renamed(self, origin: Origin, name: str, given: str) -> None:
        """Says nothing if the item got the name that it asked for."""
        if given != name:
            self.note(origin, f"the name is used twice; this one is now {given!r}")

    @contextmanager
    def within(self, layout: Origin) -> Iterator[None]:
        """For items whose own paths don't start with that of the layout that they are in."""
        outer, self._holder = self._holder, layout
        try:
            yield
        finally:
            self._holder = outer

    @contextmanager
    def leaving_out(
        self, origin: Origin, attribute: str = "", lost: list[Origin] | None = None
    ) -> Iterator[None]:
        """A `ValueError` in the block costs only this attribute, or with none, only this item.

        It is then added to `lost`.
        """
        try:
            yield
        except SchemaError:
            raise
        except ValueError as error:
            self.warn(origin, f"left out{attribute and f' its {attribute}'}: {error}")
            if lost is not None:
                lost.append(origin)

    def warnings_of(self, layout: str) -> tuple[list[Problem], dict[str | None, list[Problem]]]:
        """All the warnings, and the omissions of a source whose every item is in one layout."""
        omitted = [problem for problem, paths in self._warnings.items() if paths]
        return list(self._warnings), {layout: omitted} if omitted else {}

    def _omissions(self, layouts: Mapping[str, Origin]) -> dict[str | None, list[Problem]]:
        """By the name of the layout that lacks something; under None, all that is in no layout."""
        at_path: dict[str, list[str | None]] = {}
        for name, origin in layouts.items():
            at_path.setdefault(origin.path, []).append(name)
        omissions: dict[str | None, list[Problem]] = {}
        for problem, paths in self._warnings.items():
            holders = set()
            for path in paths:
                while path and path not in at_path:
                    path = path.rpartition(".")[0]
                holders.update(at_path.get(path, [None]))
            for holder in holders:
                omissions.setdefault(holder, []).append(problem)
        return omissions
