"""The elements of an IP-XACT memory map, in one form for the editions of 2009, 2014 and 2022."""

import math
import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from bitlayout.importers.imported import Imported, Origin, tidy
from bitlayout.importers.ipxact.expressions import Expressions
from bitlayout.importers.xml_children import Children, Vocabulary
from bitlayout.schema import limits

# What these hold is in another file, or applies only in some modes.
_NOT_READ = (
    "memoryRemap subspaceMap accessRestrictions memoryMapDefinitionRef bankDefinitionRef "
    "addressBlockDefinitionRef registerFileDefinitionRef registerDefinitionRef fieldDefinitionRef "
    "fieldAccessPolicyDefinitionRef enumerationDefinitionRef"
)
_IGNORED = (
    "accessHandles parameters typeIdentifier volatile testable shared alternateGroups modeRef "
    "aliasOf readResponse broadcasts"
)
_EFFECTS = "access modifiedWriteValue readAction"


def _tags(values: str, holders: str = "") -> Vocabulary:
    common = "name displayName shortDescription description isPresent"
    return Vocabulary.of(f"{common} {values}", f"{holders} {_NOT_READ}", _IGNORED)


_CONTENTS = "accessPolicies array dim register registerFile"
_VOCABULARIES = {
    "memoryMap": _tags("addressUnitBits", "addressBlock bank"),
    "bank": _tags("baseAddress usage access", "accessPolicies addressBlock bank"),
    "addressBlock": _tags("baseAddress range width usage access", _CONTENTS),
    "registerFile": _tags("addressOffset range access", _CONTENTS),
    "register": _tags(
        "addressOffset size access", "accessPolicies array dim reset field alternateRegisters"
    ),
    "alternateRegisters": _tags("", "alternateRegister"),
    "alternateRegister": _tags("access", "accessPolicies reset field"),
    "field": _tags(
        f"bitOffset bitWidth reserved {_EFFECTS}",
        "array resets reset enumeratedValues writeValueConstraint fieldAccessPolicies",
    ),
    "array": _tags("stride bitStride", "dim"),
    "accessPolicies": _tags("", "accessPolicy"),
    "accessPolicy": _tags("access"),
    "fieldAccessPolicies": _tags("", "fieldAccessPolicy"),
    "fieldAccessPolicy": _tags(f"reserved {_EFFECTS}", "writeValueConstraint"),
    "writeValueConstraint": _tags("writeAsRead useEnumeratedValues minimum maximum"),
    "resets": _tags("", "reset"),
    "reset": _tags("value mask"),
    "enumeratedValues": _tags("", "enumeratedValue"),
    "enumeratedValue": _tags("value"),
}
# These only group their children, which count as those of the element around.
_WRAPPERS = ("array", "resets", "enumeratedValues", "alternateRegisters")
_POLICIES = {"accessPolicies": "accessPolicy", "fieldAccessPolicies": "fieldAccessPolicy"}
_UNNAMED = ("enumeratedValue", "reset", "writeValueConstraint")


def identifier(name: str) -> str:
    """IP-XACT's names may hold dots, which a map's names keep for their own steps."""
    return re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)


def attribute(element: Any, name: str) -> str | None:
    """The edition of 2009 puts attributes in its namespace too."""
    found = (text for key, text in element.attrib.items() if key.rpartition("}")[2] == name)
    return next(found, None)


class Node:
    """An element of a memory map. `keys` has the text of its values."""

    def __init__(
        self, tag: str, element: Any, outer: Origin, imported: Imported, expressions: Expressions
    ) -> None:
        self.tag, self.element = tag, element
        self._imported, self._expressions = imported, expressions
        self._children = Children(element, _VOCABULARIES[tag])
        self.keys = self._children.texts
        self.name = identifier(self.keys.get("name", ""))
        self.origin = outer._replace(line=element.sourceline)
        if self.name and tag not in _UNNAMED:
            self.origin = outer.of(self.name, element.sourceline)
        for wrapper, inner in list(self._children.holders):
            if wrapper in _WRAPPERS:
                self._children.add(inner, _VOCABULARIES[wrapper])
            elif wrapper in _POLICIES:
                self._add_policy(_POLICIES[wrapper], inner)

    def _add_policy(self, tag: str, wrapper: Any) -> None:
        """The one that names no mode is the usual one. Without it, all the modes must agree."""
        policies = Children(wrapper, Vocabulary.of("", tag))
        self._children.strays += policies.strays
        usual = [policy for policy in policies.all(tag) if policy.find("{*}modeRef") is None]
        for policy in usual or policies.all(tag):
            self._children.add(policy, _VOCABULARIES[tag])

    def is_present(self) -> bool:
        """If it is, this reports what is not read of it. Raises `ValueError`."""
        if "isPresent" in self.keys and not self.number("isPresent"):
            return False
        self._children.report(self._imported, self.origin)
        for tag, element in self._children.holders:
            if tag in _NOT_READ.split():
                name = identifier(element.findtext("{*}name", "").strip())
                origin = self.origin.of(name, element.sourceline) if name else self.origin
                self._imported.warn(origin, f"left out: no {tag} is read")
        return True

    @property
    def has_stray_elements(self) -> bool:
        return self._children.has_unknown_holder

    def holds(self, *tags: str) -> bool:
        return any(tag in tags for tag, _ in self._children.holders)

    def children(self, *tags: str) -> Iterator["Node"]:
        for tag, element in self._children.holders:
            if tag in tags:
                yield Node(tag, element, self.origin, self._imported, self._expressions)

    @property
    def description(self) -> str | None:
        return tidy(self.keys.get("description") or self.keys.get("shortDescription"))

    def number(self, key: str) -> int:
        """Raises `ValueError`."""
        if key not in self.keys:
            raise ValueError(f"it has no {key}")
        return self._value(key, self.keys[key])

    def _value(self, key: str, text: str) -> int:
        try:
            return self._expressions.value(text)
        except ValueError as error:
            raise ValueError(f"its {key} {error}") from None

    @property
    def dimensions(self) -> list[int]:
        counts = [self._value("dim", dim.text or "") for dim in self._children.all("dim")]
        if counts == [0]:  # Kactus2 writes this for what is no array.
            return []
        if 0 in counts:
            raise ValueError("a dim of it is 0")
        return counts

    def instances(self, stride_key: str, size_key: str, unit: int = 1) -> list[tuple[str, int]]:
        """The name and the offset of each element. Raises `ValueError`.

        With no stride, each element takes its size, rounded up to a whole number of `unit`.
        """
        if not self.name:
            raise ValueError("it has no name")
        counts = self.dimensions
        if not counts:
            if stride_key in self.keys and not self.holds("dim"):
                raise ValueError(f"it has a {stride_key} and no dim")
            return [(self.name, 0)]
        self._imported.require_room(math.prod(counts), self.origin)
        if self.tag == "field" and math.prod(counts) > limits.INTEGER_BITS:
            raise ValueError("its dim is more than a register can hold")
        step = -(-self.number(size_key) // unit)
        if stride_key in self.keys:
            step = self.number(stride_key)
        if not step:
            raise ValueError("the elements of its array are 0 apart")
        return [
            (self.name + "".join(f"[{index}]" for index in indices), position * step)
            for position, indices in enumerate(product(*map(range, counts)))
        ]
