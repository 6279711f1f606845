"""A layout file or a mapping, read and validated."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.plan import Plan
from bitlayout.errors import Problem
from bitlayout.readers.source import Lines, Parsed, Unreadable, file_error, read_source
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.models import DocumentSchema
from bitlayout.schema.ordered import by_name
from bitlayout.schema.validation import validate

READERS = {".yaml": "yaml", ".yml": "yaml", ".json": "json", ".toml": "toml"}


class Part:
    """One source's share of a document."""

    def __init__(self, file: str | None, parsed: Parsed) -> None:
        self.file = file
        self.includes: list[Part] = []
        # An importer has compiled its layouts already.
        self.plans: Mapping[str, Plan] = {}
        self.omissions: Mapping[str | None, Sequence[Problem]] = {}
        self.title = ""
        self.is_built_in = False
        self._lines = cache(partial(_lines_of, parsed))
        if parsed.data is None:
            self.schema, faults = None, [Fault((), "is empty: there is no layout in it")]
        else:
            self.schema, faults = validate(DocumentSchema, parsed.data)
        self.faults = parsed.faults + faults

    @classmethod
    def of_mapping(cls, data: Mapping[str, object] | DocumentSchema) -> "Part":
        return cls(None, Parsed(data, dict))

    @classmethod
    def of_file(cls, path: Path) -> "Part":
        reader = import_module(f"{__package__}.{READERS[path.suffix.lower()]}_reader")
        data = read_source(path)
        try:
            return cls(str(path), reader.read(data))
        except Unreadable as error:
            raise file_error(path, *pasting_slip(data, error)) from None

    @classmethod
    def of_imported(cls, paths: list[Path], compiled: Compiled) -> "Part":
        part = cls(", ".join(map(str, paths)), Parsed(compiled.schema, dict))
        part.plans, part.omissions = compiled.plans, compiled.omissions
        part.title = compiled.title
        return part

    def locate(self, path: KeyPath) -> tuple[str | None, int | None]:
        """The line of `path`, or of the nearest key around it."""
        if self.file is None or self.plans:
            return self.file, None
        lines = self._lines()
        around = (lines.get(path[:length]) for length in range(len(path), 0, -1))
        return self.file, next(filter(None, around), 1)


def _lines_of(parsed: Parsed) -> Lines:
    """A listed item is found by its name too. Of two with one name, that finds the first."""
    lines = parsed.lines()
    return {by_name(path, parsed.data): line for path, line in reversed(lines.items())} | lines


def pasting_slip(data: bytes, error: Unreadable) -> tuple[str, int | None]:
    """The message and line of `error`, or of what pasting left behind and likely caused it."""
    if error.line is not None:
        lines = data.split(b"\n", error.line)
        for number in (error.line, error.line - 1):  # A parser may notice it a line late.
            text = lines[number - 1] if 1 <= number <= len(lines) else b""
            if text.startswith(b"```"):
                return "has a Markdown fence (```); remove that line", number
            if "\N{NO-BREAK SPACE}".encode() in text:
                return f"{error.message}; line {number} has a no-break space", error.line
    return error.message, error.line


def with_included(parts: Iterable[Part], *, included_first: bool = False) -> list[Part]:
    """`parts` and all that they include, each once."""
    seen: set[Part] = set()
    ordered: list[Part] = []

    def visit(part: Part) -> None:
        if part in seen:
            return
        seen.add(part)
        if not included_first:
            ordered.append(part)
        for included in part.includes:
            visit(included)
        if included_first:
            ordered.append(part)

    for part in parts:
        visit(part)
    return ordered
