"""Problems on their way to a `SchemaError`, still tied to the keys that caused them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from bitlayout.errors import Problem, SchemaError

KeyPath = tuple[str | int, ...]
Locator = Callable[[KeyPath], tuple[str | None, int | None]]


class Fault(NamedTuple):
    path: KeyPath
    message: str
    line: int | None = None
    # An importer mends an overlap with a view, where it leaves out whatever else is at fault.
    is_overlap: bool = False


def dotted(path: KeyPath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def schema_error(faults: Iterable[Fault], locate: Locator | None = None) -> SchemaError:
    """The error for `faults`, in the order of their lines where `locate` knows them."""
    problems = []
    for fault in faults:
        file, line = locate(fault.path) if locate else (None, None)
        problems.append(Problem(dotted(fault.path), fault.message, file, fault.line or line))
    problems.sort(key=lambda problem: (problem.file or "", problem.line or 0))
    return SchemaError(problems)
