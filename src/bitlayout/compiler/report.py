"""How the passes say what is wrong and go on."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from bitlayout.schema.faults import Fault, KeyPath

_P = ParamSpec("_P")
_R = TypeVar("_R")


class BadKey(Exception):
    """A field's key that can't stand; `key` is None when it is the field as a whole."""

    def __init__(self, key: str | None, message: str) -> None:
        self.key = key
        self.message = message


class Report:
    """The faults of one layout."""

    def __init__(self, path: KeyPath) -> None:
        self.path = path
        self.faults: list[Fault] = []

    def layout(self, key: str, message: str) -> None:
        self.faults.append(Fault((*self.path, key), message))

    def field(self, name: str, key: str | None, message: str, is_overlap: bool = False) -> None:
        path = (*self.path, "fields", name, *filter(None, [key]))
        self.faults.append(Fault(path, message, is_overlap=is_overlap))

    def attempt(
        self, name: str, step: Callable[_P, _R], *args: _P.args, **kwargs: _P.kwargs
    ) -> _R | None:
        """Run one step for a field. None if it found a fault."""
        try:
            return step(*args, **kwargs)
        except BadKey as bad:
            self.field(name, bad.key, bad.message)
            return None
