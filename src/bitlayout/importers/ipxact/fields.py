"""One IP-XACT register as a layout."""

from collections.abc import Iterator
from typing import NamedTuple

from bitlayout.compiler.patterns import ones
from bitlayout.importers.field_access import Constraint, Label, field_keys
from bitlayout.importers.imported import LACKS_A_FIELD, Imported, Keys, Origin, tidy
from bitlayout.importers.ipxact.tree import Node, attribute
from bitlayout.importers.registers import separate_write_only, with_bits
from bitlayout.importers.svd.words import effects_of
from bitlayout.wording import shown


class _Field(NamedTuple):
    name: str
    low: int
    node: Node
    keys: Keys
    width: int
    reset: int | None


def register_layout(imported: Imported, register: Node, size: int, access: str | None) -> Keys:
    """`access` is the register's own, or the nearest that is stated around it."""
    found: list[_Field] = []
    lost: list[Origin] = [register.origin] if register.has_stray_elements else []
    for node in register.children("field"):
        with imported.leaving_out(node.origin, lost=lost):
            if node.is_present():
                found += _elements(imported, node, size, access)
    if not register.holds("field"):
        keys = {"at": f"{size - 1}:0", **_behaviour(imported, register, size, access)}
        found.append(_Field(register.name, 0, register, keys | {"description": None}, size, None))
    fields: Keys = {}
    for field in sorted(found, key=lambda field: field.low):
        if not _is_reserved(imported, field.node):
            imported.add_field(fields, field.name, field.keys, field.node.origin)
    separate_write_only(fields)
    reset = _reset(imported, register, size)
    # Where a read-only and a write-only field share bits, the register reads as the first.
    for field in sorted(found, key=lambda field: field.keys["access"] != "wo"):
        if field.reset is not None:
            reset = with_bits(reset or 0, field.reset, field.low, field.width)
    return {
        "description": register.description or tidy(register.keys.get("displayName")),
        "width": size + -size % 8,
        **(LACKS_A_FIELD if lost else {}),
        "reset": reset,
        "fields": fields,
    }


def _elements(imported: Imported, node: Node, size: int, access: str | None) -> list[_Field]:
    low, width = node.number("bitOffset"), node.number("bitWidth")
    if not width:
        raise ValueError("it is 0 bits wide")
    elements = [(name, low + step) for name, step in node.instances("bitStride", "bitWidth")]
    if (top := elements[-1][1] + width - 1) >= size:
        raise ValueError(f"it reaches bit {shown(top)}, past the register's {size} bits")
    keys = _behaviour(imported, node, width, access)
    reset = _reset(imported, node, width)
    return [
        _Field(name, start, node, {"at": _at(start, width), **keys}, width, reset)
        for name, start in elements
    ]


def _at(low: int, width: int) -> int | str:
    return low if width == 1 else f"{low + width - 1}:{low}"


def _is_reserved(imported: Imported, node: Node) -> bool:
    with imported.leaving_out(node.origin, "reserved"):
        return "reserved" in node.keys and bool(node.number("reserved"))
    return False


def _reset(imported: Imported, node: Node, width: int) -> int | None:
    """The hard reset, which is the one with no type. Bits outside its mask have no value."""
    for reset in node.children("reset"):
        if attribute(reset.element, "resetTypeRef") not in (None, "HARD"):
            continue
        with imported.leaving_out(node.origin, "reset"):
            reset.is_present()
            mask = reset.number("mask") if "mask" in reset.keys else -1
            value = reset.number("value") & mask
            if value >> width:
                raise ValueError(f"{shown(hex(value))} is wider than {width} bits")
            return value if mask & ones(width) else None
    return None


def _labels(imported: Imported, field: Node) -> Iterator[Label]:
    for value in field.children("enumeratedValue"):
        with imported.leaving_out(value.origin, f"label {value.name!r}"):
            if value.is_present():
                usage = attribute(value.element, "usage")
                text = value.description or value.keys.get("displayName")
                yield Label(value.name, value.number("value"), usage, text)


def _behaviour(imported: Imported, node: Node, width: int, inherited_access: str | None) -> Keys:
    # CMSIS-SVD took its words from IP-XACT, and spells one tag differently.
    renamed = {"modifiedWriteValues": node.keys.get("modifiedWriteValue")}
    effects = effects_of(
        {"access": inherited_access, **node.keys, **renamed}, imported, node.origin
    )
    labels, constraint = _labels(imported, node), _constraint(imported, node)
    keys = field_keys(imported, node.origin, width, effects, labels, constraint)
    return keys | {"description": node.description}


def _constraint(imported: Imported, field: Node) -> Constraint:
    for stated in field.children("writeValueConstraint"):
        with imported.leaving_out(field.origin, "writeValueConstraint"):
            stated.is_present()
            return Constraint.of(stated.keys, stated.number)
    return Constraint()
