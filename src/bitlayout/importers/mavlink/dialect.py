"""A dialect's files, and the enums that they declare between them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bitlayout.importers.imported import Imported, Label, Origin
from bitlayout.importers.xml_children import tag_of
from bitlayout.importers.xml_files import parse_xml
from bitlayout.readers.source import file_error
from bitlayout.schema import limits
from bitlayout.wording import shown

_MOST_POWER = 64


class DialectFile(NamedTuple):
    path: Path
    root: Any

    def elements(self, holder: str, tag: str) -> Iterator[tuple[Any, Origin]]:
        for element in self.root.iterfind(f"{{*}}{holder}/{{*}}{tag}"):
            yield element, Origin(attribute(element, "name"), str(self.path), element.sourceline)


@dataclass
class Enum:
    labels: list[Label] = field(default_factory=list)
    is_bitmask: bool = False


def attribute(element: Any, name: str) -> str:
    return str(element.get(name, "")).strip()


def child_text(element: Any, tag: str) -> str:
    child = element.find(f"{{*}}{tag}")
    return "" if child is None else "".join(child.itertext()).strip()


def number(text: str, what: str) -> int:
    """Decimal, hex, binary, or a power of two such as `2**4`."""
    base, _, power = text.replace(" ", "").partition("**")
    if base == "2" and power.isdecimal() and int(power[:3]) <= _MOST_POWER:
        return 1 << int(power)
    try:
        return int(text, 10 if text.isdecimal() else 0)
    except ValueError:
        raise ValueError(f"its {what}, {shown(text)}, is not a whole number") from None


def files_of(paths: list[Path]) -> list[DialectFile]:
    """Each file once, after those that it includes."""
    files: list[DialectFile] = []
    seen: set[str] = set()

    def add(path: Path, depth: int) -> None:
        if (real := os.path.realpath(path)) in seen:
            return
        seen.add(real)
        root = parse_xml(path)
        if tag_of(root) != "mavlink":
            raise file_error(path, f"its root element is {shown(tag_of(root))}, and not 'mavlink'")
        for include in root.iterfind("{*}include"):
            name, line = (include.text or "").strip(), include.sourceline
            included = path.parent / name.replace("\\", "/")
            if not os.path.isfile(included):  # noqa: PTH113 (Path.is_file raises on a long name)
                raise file_error(path, f"includes {shown(name)}, but {included} is no file", line)
            if depth >= limits.NESTING:
                raise file_error(path, f"its includes are {limits.TOO_DEEP}", line)
            add(included, depth + 1)
        files.append(DialectFile(path, root))

    for path in paths:
        add(path, 0)
    return files


def enums_of(files: list[DialectFile], imported: Imported) -> dict[str, Enum]:
    """A file may add entries to an enum of one that it includes."""
    enums: dict[str, Enum] = {}
    for file in files:
        for element, origin in file.elements("enums", "enum"):
            enum = enums.setdefault(origin.path, Enum())
            enum.is_bitmask |= attribute(element, "bitmask").lower() in ("true", "1")
            highest = max([0, *(value for _, value, _ in enum.labels)])
            for entry in element.iterfind("{*}entry"):
                name, stated = attribute(entry, "name"), entry.get("value")
                with imported.leaving_out(origin.of(name, entry.sourceline)):
                    value = highest + 1 if stated is None else number(stated.strip(), "value")
                    highest = max(highest, value)
                    enum.labels.append((name, value, child_text(entry, "description")))
    return enums
