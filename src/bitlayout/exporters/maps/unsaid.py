"""What a map's format has no way to say, so that the user can be told."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator

from bitlayout.exporters.identifiers import identifiers
from bitlayout.wording import printable

_MOST_NAMED = 6
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class Unsaid:
    def __init__(self, language: str) -> None:
        self._language = language
        self._names: dict[str, dict[str, None]] = {}

    def add(self, what: str, name: str) -> None:
        """`what` follows the words "can't say", and `name` is the user's own for the item."""
        self._names.setdefault(what, {})[name] = None

    def identifiers(
        self, names: Iterable[str], holder: str, is_fine: Callable[[str], object] | None = None
    ) -> list[str]:
        """A distinct identifier for each name. Those that must change are noted."""
        wanted = dict(enumerate(names))
        first = {name: index for index, name in reversed(wanted.items())}
        kept = {i: name for name, i in first.items() if (is_fine or _IDENTIFIER.fullmatch)(name)}
        others = {index: name for index, name in wanted.items() if index not in kept}
        given = kept | identifiers(others, taken=kept.values())
        for index, name in others.items():
            self.add("these names", f"{holder}{holder and '.'}{name} (now {given[index]})")
        return [given[index] for index in wanted]

    def comment_lines(self) -> Iterator[str]:
        """Every item, with no characters that end a comment or that a preprocessor acts on."""
        for what, names in self._names.items():
            yield f"{self._language} can't say {what}:"
            for name in names:
                yield "  " + re.sub(r"-(?=-)|[<`\\]", "?", printable(name))

    def warn(self) -> None:
        """A line for each kind."""
        for what, names in self._names.items():
            text = ", ".join(list(names)[:_MOST_NAMED])
            if len(names) > _MOST_NAMED:
                text += f" and {len(names) - _MOST_NAMED:,} more, which the file's head lists"
            warnings.warn(printable(f"{self._language} can't say {what}: {text}"), stacklevel=1)
