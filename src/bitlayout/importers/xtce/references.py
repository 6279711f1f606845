"""What a reference to a parameter means at one place in a packet."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from bitlayout.importers.xtce.literals import number, truth, whole_number
from bitlayout.importers.xtce.shapes import ALWAYS, Entry, Group, Linear, Path
from bitlayout.importers.xtce.tree import CONTAINERS, PARAMETERS, TYPES, Item, Tree, Untaken
from bitlayout.importers.xtce.types import FieldType, field_type
from bitlayout.wording import shown

# A parameter, and then the names of members.
KeyPath = tuple[Item | str, ...]
_ATTRIBUTES = ("parameterRef", "instance", "useCalibratedValue", "comparisonOperator", "value")


class Scope(NamedTuple):
    """The entries so far of a container, or of the aggregate that `keys` lead to."""

    entries: Sequence[Entry]
    keys: KeyPath = ()


class Named(NamedTuple):
    """A parameter of the packet; or, with no path, a constant of the file."""

    type: FieldType
    path: Path
    is_calibrated: bool
    constant: str = ""


class References(NamedTuple):
    """For the references that `user` makes. The innermost scope is last."""

    tree: Tree
    user: Item
    scopes: tuple[Scope, ...]

    def named(self, element: Any) -> Named:
        name = element.get("parameterRef", "").strip()
        for attribute in element.attrib:
            if attribute not in _ATTRIBUTES and not attribute.startswith("{"):
                raise Untaken(f"the attribute {shown(attribute)} is not known")
        if number(element.get("instance", "0")):
            raise Untaken("it depends on another packet")
        is_calibrated = truth(element.get("useCalibratedValue", "true"))
        keys = self._keys(name)
        for scope in reversed(self.scopes):
            is_inside = keys[: len(scope.keys)] == scope.keys
            path = _found(scope.entries, keys[len(scope.keys) :]) if is_inside else ()
            # Within an aggregate, a member may be named alone.
            if path := path or _found(scope.entries, (name,)):
                if not isinstance(type := path[-1].shape, FieldType):
                    raise Untaken(f"{name} is not a single value of fixed size")
                return Named(type, path, is_calibrated)
        return self._constant(name, keys, is_calibrated)

    def _keys(self, name: str) -> KeyPath:
        """Both `a/b` and `a.b` may name a member."""
        cuts = [len(name), *(mark.start() for mark in re.finditer(r"(?<=[^./])[./]", name))]
        for cut in sorted(cuts, reverse=True):
            try:
                parameter = self.tree.find(PARAMETERS, name[:cut], self.user)
            except Untaken:
                continue
            return parameter, *re.findall(r"[^./]+", name[cut:])
        return (name,)

    def _constant(self, name: str, keys: KeyPath, is_calibrated: bool) -> Named:
        parameter = keys[0]
        if not isinstance(parameter, Item):
            parameter = self.tree.find(PARAMETERS, name, self.user)
        if len(keys) == 1 and parameter.element.xpath("*[@dataSource = 'constant']"):
            type = self.tree.find(TYPES, parameter.element.get("parameterTypeRef"), parameter)
            value = parameter.element.get("initialValue", type.element.get("initialValue"))
            if value is not None:
                return Named(field_type(type, self.tree, True), (), is_calibrated, value.strip())
        raise Untaken(f"{name} is not in the packet before it")

    def linear(self, dynamic: Any, add: int = 0) -> int | Linear:
        """Of a DynamicValue."""
        instance = dynamic.find("ParameterInstanceRef")
        if instance is None:
            raise Untaken("its DynamicValue names no parameter")
        named, name = self.named(instance), instance.get("parameterRef")
        type = named.type
        coefficients = type.keys.get("polynomial", [0, 1]) if named.is_calibrated else [0, 1]
        is_unknown = not type.is_decoded or (named.is_calibrated and type.why_raw)
        if is_unknown or type.keys.get("type") not in (None, "int") or len(coefficients) != 2:
            raise Untaken(f"{name} is not an integer, or not linear in one")
        adjustment = dynamic.find("LinearAdjustment")
        stated = {} if adjustment is None else adjustment.attrib
        slope = Fraction(number(stated.get("slope", "1")))
        intercept = Fraction(number(stated.get("intercept", "0"))) + add
        if not named.path:
            if "polynomial" in type.keys and not named.is_calibrated:
                raise Untaken(f"the stored number of the constant {name} is not stated")
            slope, intercept = Fraction(0), intercept + slope * whole_number(named.constant)
        else:
            intercept += slope * Fraction(coefficients[0])
            slope *= Fraction(coefficients[1])
        if slope.denominator != 1 or intercept.denominator != 1:
            raise Untaken(f"what {name} gives need not be a whole number")
        return Linear(named.path, int(slope), int(intercept)) if slope else int(intercept)


def _found(entries: Sequence[Entry], keys: KeyPath) -> Path:
    """The latest entry, which may be in an included container. Empty if there is none."""
    latest: Path = ()
    for entry in reversed(entries) if keys else ():
        inner = entry.shape.entries if isinstance(entry.shape, Group) else ()
        if entry.key == keys[0] and len(keys) == 1:
            path: Path = (entry,)
        elif entry.key == keys[0] or _is_a_container(entry):
            below = _found(inner, keys[1:] if entry.key == keys[0] else keys)
            path = below and (entry, *below)
        else:
            continue
        if path and latest:
            raise Untaken(f"which of the entries of {path[-1].name} is meant depends on the packet")
        if path and all(one.condition == ALWAYS for one in path):
            return path
        latest = latest or path
    return latest


def _is_a_container(entry: Entry) -> bool:
    return isinstance(entry.key, Item) and entry.key.element.getparent().tag == CONTAINERS
