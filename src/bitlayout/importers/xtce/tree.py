"""The named elements of XTCE files, and what their references point to."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from bitlayout.importers.imported import Origin, tidy
from bitlayout.importers.xml_files import parse_xml
from bitlayout.readers.source import file_error
from bitlayout.wording import shown

TYPES, PARAMETERS, CONTAINERS = "ParameterTypeSet", "ParameterSet", "ContainerSet"
# Telemetry may use the parameters and types of either.
_SECTIONS = "TelemetryMetaData | CommandMetaData"


class Untaken(Exception):
    """Why something of the file's can't be part of a layout or a stream."""


class Item(NamedTuple):
    """A type, a parameter or a container. `system` is its SpaceSystem's path."""

    element: Any
    system: str
    file: str

    @property
    def name(self) -> str:
        return str(self.element.get("name")).strip() or "_"

    @property
    def origin(self) -> Origin:
        return Origin(self.name, self.file, self.element.sourceline)

    @property
    def description(self) -> str | None:
        return tidy(
            self.element.get("shortDescription") or self.element.findtext("LongDescription")
        )


class Tree:
    def __init__(self, paths: list[Path]) -> None:
        self.items: dict[str, list[Item]] = {TYPES: [], PARAMETERS: [], CONTAINERS: []}
        self._by_path: dict[tuple[str, str], list[Item]] = {}
        self._by_name: dict[tuple[str, str], list[Item]] = {}
        self._found: dict[tuple[str, str, str], Item] = {}
        for path in paths:
            for element, system in _systems(_root(path), "/"):
                for kind, items in self.items.items():
                    for member in element.xpath(f"({_SECTIONS})/{kind}/*[@name]"):
                        item = Item(member, system, str(path))
                        items.append(item)
                        self._by_path.setdefault((kind, f"{system}/{item.name}"), []).append(item)
                        self._by_name.setdefault((kind, item.name), []).append(item)

    def find(self, kind: str, reference: str | None, user: Item) -> Item:
        """A reference is a path from the user's SpaceSystem, or from any above it."""
        key = kind, (reference or "").strip(), user.system
        if key not in self._found:
            self._found[key] = self._search(*key)
        return self._found[key]

    def base_of(self, container: Item) -> Item | None:
        base = next(container.element.iterchildren("BaseContainer"), None)
        return None if base is None else self.find(CONTAINERS, base.get("containerRef"), container)

    def _search(self, kind: str, reference: str, system: str) -> Item:
        found = None
        while not found and system:
            found = self._by_path.get((kind, posixpath.normpath(posixpath.join(system, reference))))
            system = system.rpartition("/")[0]
        if not found:
            namesakes = self._by_name.get((kind, posixpath.basename(reference)), [])
            found = [item for item in namesakes if _may_name(reference, item)]
        if not found:
            raise Untaken(f"the {kind} has no {shown(reference)}")
        if len(found) > 1 and len({_canonical(item) for item in found}) > 1:
            raise Untaken(f"the {kind} has {len(found)} items named {shown(reference)}")
        return found[0]


def _may_name(reference: str, item: Item) -> bool:
    """Files that are given together don't say how they nest, so only the paths' ends must agree."""
    systems = [name for name in reference.split("/")[:-1] if name.strip(".")]
    return all(a == b for a, b in zip(systems[::-1], item.system.split("/")[:0:-1], strict=False))


def _canonical(item: Item) -> bytes:
    return b"".join(etree.tostring(item.element, with_tail=False).split())


def _root(path: Path) -> Any:
    """Without namespaces, which differ between versions and are often left out."""
    root = parse_xml(path)
    for element in root.iter("*"):
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "SpaceSystem":
        raise file_error(path, f"is not XTCE: its root is {shown(root.tag)}, not 'SpaceSystem'")
    return root


def _systems(element: Any, parent: str) -> Iterator[tuple[Any, str]]:
    system = posixpath.join(parent, element.get("name") or "_")
    yield element, system
    for child in element.iterfind("SpaceSystem"):
        yield from _systems(child, system)
