"""What all readers and importers share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bitlayout.errors import Problem, SchemaError
from bitlayout.schema import limits
from bitlayout.schema.faults import Fault, KeyPath

Lines = dict[KeyPath, int]


class Unreadable(Exception):
    """A file that is not of its format."""

    def __init__(self, message: str, line: int | None = None) -> None:
        self.message = message
        self.line = line


@dataclass
class Parsed:
    """A file's data. `lines` is only called to report a fault, so it may be slow."""

    data: object
    lines: Callable[[], Lines]
    faults: list[Fault] = field(default_factory=list)


def file_error(path: Path, message: str, line: int | None = None) -> SchemaError:
    return SchemaError([Problem("", message, str(path), line)])


def read_source(path: Path) -> bytes:
    """The bytes of a source file that is within the limit."""
    try:
        with path.open("rb") as file:
            data = b"" if _too_large(path.stat().st_size) else file.read(limits.SOURCE_BYTES + 1)
            if _too_large(len(data) or path.stat().st_size):
                raise file_error(path, "is larger than 64 MiB, the limit for a source file")
    except OSError as error:
        raise file_error(path, f"can't be read: {error.strerror}") from None
    return data


def _too_large(size: int) -> bool:
    return size > limits.SOURCE_BYTES


def duplicate(path: KeyPath, line: int | None = None) -> Fault:
    return Fault(path, f"duplicate key {path[-1]!r}; rename or remove one of the two", line)
