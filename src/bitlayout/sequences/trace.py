"""Reads as much of a record as can be read, for a person to look at."""

from typing import TYPE_CHECKING, Any

from bitlayout.compiler.rules import Check
from bitlayout.compiler.sequences.tree import Seek
from bitlayout.errors import DecodeError, path_of
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.sequences.checks import Flaw
from bitlayout.sequences.parts import Part
from bitlayout.sequences.walker import Walker

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine

# Past this many, a file's other offsets are no more likely to be good.
_MOST_BAD_SEEKS = 20


def flaw_of(error: DecodeError, otherwise: int) -> Flaw:
    path = path_of(error)
    message = str(error).removeprefix(f"{dotted(path)}: ")
    return Flaw(path, message, otherwise if error.offset is None else 8 * error.offset)


class Trace(Walker):
    """A walk that raises nothing. `problems` has all that is wrong, and `stop` what ended it."""

    def __init__(
        self, engine: "SequenceEngine", data: Any, start: int, stop: int, check: Check
    ) -> None:
        super().__init__(engine, data, start, stop, check)
        self._noted: list[Flaw] = []
        self.flaws = self._noted
        self.stop: Flaw | None = None
        # For each seek that led to bad bytes: what was read there, and the end of its window.
        self.abandoned: dict[Part, tuple[Part, int]] = {}
        self.dead_ends: list[Flaw] = []
        # The fields whose offsets lead nowhere.
        self.unplaced: set[KeyPath] = set()
        try:
            self.walk()
        except DecodeError as error:
            self.stop = flaw_of(error, self.root.start)
            self._noted.append(self.stop)
        if engine.roles.has_seeks and not self.stop:
            self._follow_seeks()

    @property
    def problems(self) -> list[Flaw]:
        return list(dict.fromkeys(self._noted))

    @property
    def end(self) -> int:
        """The byte after the record, or at which reading stopped."""
        if self.stop:
            return self.stop.at // 8
        return (self.window[1] if self.engine.roles.takes_window else self.root.end) // 8

    def note(self, path: KeyPath, message: str, at: int) -> None:
        self._noted.append(Flaw(path, message, at))

    def enter(self, part: Part, limit: int) -> None:
        try:
            super().enter(part, limit)
        except DecodeError:
            if part.parent:
                self.abandoned[part.parent] = part, limit
            raise

    def _follow_seeks(self) -> None:
        waiting = [self.root]
        while waiting and len(self.dead_ends) < _MOST_BAD_SEEKS:
            part = waiting.pop()
            if isinstance(part.node, Seek):
                try:
                    self.follow(part)
                except DecodeError as error:
                    self.dead_ends.append(flaw_of(error, part.start))
                    self._noted.append(self.dead_ends[-1])
                    if part not in self.abandoned:
                        self.unplaced.add(part.path)
            waiting += filter(None, reversed(part.children))
