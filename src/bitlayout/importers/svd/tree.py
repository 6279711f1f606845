"""The elements of a CMSIS-SVD file, with `derivedFrom` and `dim` worked out."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from bitlayout.errors import SchemaError
from bitlayout.importers.import_log import ImportLog, Origin
from bitlayout.importers.xml_children import Children, Vocabulary, tag_of
from bitlayout.importers.xml_files import parse_xml
from bitlayout.readers.source import file_error
from bitlayout.schema import limits
from bitlayout.wording import shown

_PROPERTIES = "size access resetValue resetMask"
_ARRAY = "dim dimIncrement dimIndex"
_EFFECTS = "modifiedWriteValues readAction"


def _tags(values: str, holders: str = "", ignored: str = "") -> Vocabulary:
    ignored += " protection dimName dimArrayIndex headerStructName headerEnumName"
    return Vocabulary.of(f"name description {values}", holders, ignored)


_VOCABULARIES = {
    "device": _tags(
        f"addressUnitBits width {_PROPERTIES}",
        "cpu peripherals peripheral",
        "vendor vendorID series version licenseText headerSystemFilename headerDefinitionsPrefix",
    ),
    "peripheral": _tags(
        f"baseAddress {_PROPERTIES} {_ARRAY}",
        "interrupt registers register cluster",
        "version alternatePeripheral groupName prependToName appendToName disableCondition "
        "addressBlock",
    ),
    "cluster": _tags(
        f"addressOffset {_PROPERTIES} {_ARRAY}", "registers register cluster", "alternateCluster"
    ),
    "register": _tags(
        f"addressOffset alternateGroup dataType {_PROPERTIES} {_ARRAY} {_EFFECTS}",
        "fields field writeConstraint",
        "alternateRegister",
    ),
    "field": _tags(
        f"bitOffset bitWidth lsb msb bitRange access {_ARRAY} {_EFFECTS}",
        "enumeratedValues writeConstraint",
    ),
    "enumeratedValues": _tags("usage", "enumeratedValue"),
    "enumeratedValue": _tags("value isDefault"),
    "writeConstraint": _tags("writeAsRead useEnumeratedValues", "range"),
    "range": _tags("minimum maximum"),
    "interrupt": _tags("value"),
}
_ITEMS = ("peripheral", "cluster", "register", "field", "enumeratedValues", "enumeratedValue")
_WRAPPERS = {
    "peripherals": Vocabulary.of("", "peripheral"),
    "registers": Vocabulary.of("", "register cluster"),
    "fields": Vocabulary.of("", "field"),
}
_ABOVE_CLUSTERS = len(("device", "peripherals", "peripheral", "registers"))
_NUMBER = re.compile(
    r"\+?(?:0x([0-9a-f]{1,1024})|(?:#|0b)([01]{1,4096})|(\d{1,400}))([kmgt]?)", re.I | re.A
)
_MULTIPLES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}


def number(text: str) -> int:
    """A scaledNonNegativeInteger. Raises `ValueError`."""
    if not (match := _NUMBER.fullmatch(text)):
        raise ValueError(f"{shown(text)} is not a number")
    hexadecimal, binary, decimal, multiple = match.groups()
    factor = _MULTIPLES[multiple.lower()]
    if hexadecimal:
        return int(hexadecimal, 16) * factor
    if binary:
        return int(binary, 2) * factor
    return int(decimal) * factor


class Node:
    """An element that can hold others. `own` has its simple children's text."""

    def __init__(
        self, tag: str, element: Any, parent: "Node | None", file: str, log: ImportLog
    ) -> None:
        self.tag, self.parent, self._log = tag, parent, log
        self._derived_from = ""
        for key, text in element.items():
            if key.lower() == "derivedfrom":
                self._derived_from = text.strip()
        self._children = Children(element, _VOCABULARIES[tag])
        for wrapper, inner in list(self._children.holders):
            if wrapper == "cpu":  # Nothing else in it bears on registers.
                self._children.texts["endian"] = _endian(inner)
            elif wrapper in _WRAPPERS:
                self._children.add(inner, _WRAPPERS[wrapper])
        self.own = self._children.texts
        self.name = self.own.get("name", "")
        outer = parent.origin if parent else Origin("", file)
        self.origin: Origin = outer._replace(line=element.sourceline)
        if parent and self.name and not self.tag.startswith("enum"):
            self.origin = outer.of(self.name, element.sourceline)
        self._resolving = False

    def parts(self, *tags: str) -> list["Node"]:
        """Its own elements that have these tags."""
        return [
            Node(tag, element, self, self.origin.file, self._log)
            for tag, element in self._children.holders
            if tag in tags
        ]

    @cached_property
    def _own_children(self) -> list["Node"]:
        return self.parts(*_ITEMS)

    def report_strays(self) -> bool:
        """Warns of what the standard lacks. Returns whether any of it may change a value."""
        has_unknown = False
        for node in self.lineage:
            if node._children.strays:
                node._children.report(self._log, node.origin)
                has_unknown |= node._children.has_unknown
        if (last := self.lineage[-1])._derived_from:
            self._log.warn(last.origin, f"derivedFrom names nothing: {shown(last._derived_from)}")
            return True
        return has_unknown

    @property
    def has_stray_elements(self) -> bool:
        return any(node._children.has_unknown_holder for node in self.lineage)

    @property
    def lacks_its_base(self) -> bool:
        """Then what it would have inherited, such as an access, is not known."""
        return bool(self.lineage[-1]._derived_from)

    @cached_property
    def lineage(self) -> tuple["Node", ...]:
        """This node, then what it derives from, and so on."""
        found = [self]
        while base := found[-1]._base:
            if base in found or len(found) > limits.NESTING:
                names = " -> ".join(node.name for node in (*found[:8], base))
                what = "forms a cycle" if base in found else f"is {limits.TOO_DEEP}"
                raise SchemaError([self.origin.problem(f"derivedFrom {what} ({names})")])
            found.append(base)
        return tuple(found)

    @cached_property
    def keys(self) -> dict[str, str]:
        if not self._derived_from:
            return self.own
        return {key: text for node in reversed(self.lineage) for key, text in node.own.items()}

    @cached_property
    def children(self) -> list["Node"]:
        """Own registers are added to inherited ones; own fields or values take their place."""
        if len(self.lineage) == 1:
            return self._own_children
        inherited = self.lineage[1].children
        if self.tag not in ("peripheral", "cluster"):
            return self._own_children or inherited
        names = {child.name for child in self._own_children}
        return [child for child in inherited if child.name not in names] + self._own_children

    @property
    def has_namesake(self) -> bool:
        return self.parent is not None and len(self.parent._by_name[self.name]) > 1

    @cached_property
    def _base(self) -> "Node | None":
        if not self._derived_from or self._resolving:
            return None
        self._resolving = True
        path, scope, itself = self._derived_from.split("."), self.parent, None
        while scope:
            for found in scope._at(path) or scope._ending_in(path, self.tag):
                if found is self:  # A cycle, unless a namesake comes later.
                    itself = self
                elif found.tag == self.tag:
                    return found
            scope = scope.parent
        return itself

    def _at(self, path: list[str]) -> list["Node"]:
        """What `path` names from here; at each step, inherited elements come after own ones."""
        found = [self]
        for name in path:
            holders = [base for node in found for base in node.lineage]
            found = [child for holder in holders for child in holder._by_name.get(name, ())]
        return found

    def _ending_in(self, path: list[str], tag: str) -> list["Node"]:
        """An enumeration may be named from anywhere by as much of its path as is needed."""
        if tag != "enumeratedValues":
            return []
        tail = "." + ".".join(path[:-1])
        named = self._enumerations.get(path[-1], [])
        return [node for node in named if len(path) == 1 or f".{node.origin.path}".endswith(tail)]

    @cached_property
    def _by_name(self) -> dict[str, list["Node"]]:
        index: dict[str, list[Node]] = {}
        for child in self._own_children:
            for name in {child.name, plain_name(child.name, "")}:
                index.setdefault(name, []).append(child)
        return index

    @cached_property
    def _enumerations(self) -> dict[str, list["Node"]]:
        index: dict[str, list[Node]] = {}
        for node in self._descendants():
            if node.tag == "enumeratedValues":
                index.setdefault(node.name, []).append(node)
        return index

    def _descendants(self) -> Iterator["Node"]:
        for child in self._own_children:
            yield child
            yield from child._descendants()

    def number(self, key: str) -> int:
        """Raises `ValueError`."""
        if key not in self.keys:
            raise ValueError(f"it has no {key}")
        try:
            return number(self.keys[key])
        except ValueError as error:
            raise ValueError(f"its {key} {error}") from None

    def instances(self) -> list[tuple[str, int]]:
        """The name and the offset of each element that `dim` makes. Raises `ValueError`."""
        if not self.name:
            raise ValueError("it has no name")
        if "dim" not in (self.keys if "%s" in self.name else self.own):
            if "%s" in self.name:
                raise ValueError("its name has %s, but it has no dim")
            return [(self.name, 0)]
        count = self.number("dim")
        if count > limits.FIELDS:
            message = f"dim is {shown(count)}; the limit is {limits.FIELDS:,}"
            raise SchemaError([self.origin.problem(message)])
        if not count:
            raise ValueError("its dim is 0")
        step = self.number("dimIncrement") if count > 1 else 1
        if not step:
            raise ValueError("its dimIncrement is 0")
        pattern = self.name if "%s" in self.name else f"{self.name}[%s]"
        return [
            (pattern.replace("%s", index), i * step) for i, index in enumerate(self._indices(count))
        ]

    def _indices(self, count: int) -> list[str]:
        text = self.keys.get("dimIndex")
        if text is None:
            return [str(index) for index in range(count)]
        if span := re.fullmatch(r"(\d{1,9})\s*-\s*(\d{1,9})", text, re.ASCII):
            indices = [str(index) for index in range(int(span[1]), int(span[2]) + 1)[: count + 1]]
        elif span := re.fullmatch(r"([A-Za-z])\s*-\s*([A-Za-z])", text):
            indices = [chr(code) for code in range(ord(span[1]), ord(span[2]) + 1)]
        else:
            indices = [index.strip() for index in text.split(",")]
        if len(indices) != count:
            raise ValueError(f"its dimIndex {shown(text)} does not match its dim of {count}")
        return indices


def _endian(cpu: Any) -> str:
    stated = (child.text or "" for child in cpu if tag_of(child).lower() == "endian")
    return next(stated, "").strip().lower() or "little"


def plain_name(name: str, index: str = "n") -> str:
    """One name for all the elements of an array or list."""
    return name.replace("[%s]", "").replace("%s", index)


def parse(path: Path, log: ImportLog) -> Node:
    root = parse_xml(path)
    if tag_of(root) != "device":
        raise file_error(path, f"is not CMSIS-SVD: its root is {shown(root.tag)}, not 'device'")
    for cluster in root.iter("{*}cluster"):
        if len(list(cluster.iterancestors())) > _ABOVE_CLUSTERS + limits.NESTING - 1:
            raise file_error(path, f"clusters are {limits.TOO_DEEP}")
    return Node("device", root, None, str(path), log)
