"""One CMSIS-SVD register as a layout."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import product

from bitlayout.importers.field_access import Constraint, Label, field_keys
from bitlayout.importers.imported import LACKS_A_FIELD, Imported, Keys, Origin, tidy
from bitlayout.importers.registers import separate_write_only
from bitlayout.importers.svd.tree import Node, number, plain_name
from bitlayout.importers.svd.words import effects_of
from bitlayout.numeric import uint_bit
from bitlayout.schema import limits
from bitlayout.schema.access import FIELD_UNKNOWN_NOTE, without_note
from bitlayout.wording import shown

_DATA_TYPE = re.compile(r"u?int(8|16|32|64)_t *\*?", re.IGNORECASE)
_SIGNED_TYPE = re.compile(r"int(8|16|32|64)_t", re.IGNORECASE)
_MOST_DONT_CARES = 8


class SvdRegister:
    """`properties` are the register's own keys over those that it inherits."""

    def __init__(self, imported: Imported, node: Node, properties: dict[str, str]) -> None:
        self._imported, self._node, self._properties = imported, node, properties
        try:
            self.size = number(properties["size"])
        except ValueError as error:
            raise ValueError(f"its size {error}") from None
        if not 0 < self.size <= limits.INTEGER_BITS:
            raise ValueError(f"its size is not from 1 to {limits.INTEGER_BITS:,} bits")
        data_type = properties.get("dataType", "")
        if data_type and not _DATA_TYPE.fullmatch(data_type):
            message = f"left out its dataType, {shown(data_type)}; it reads as unsigned"
            imported.warn(node.origin, message)
        signed = _SIGNED_TYPE.fullmatch(data_type)
        # The low bits that the register's dataType makes a signed number.
        self._signed_bits = min(int(signed[1]), self.size) if signed else None

    def layout(self) -> Keys:
        node = self._node
        fields: Keys = {}
        # A tag that the standard lacks may be a field's, misspelt.
        lost: list[Origin] = [node.origin] if node.has_stray_elements else []
        for field in node.children:
            with self._imported.leaving_out(field.origin, lost=lost):
                for name, keys in self._fields(field):
                    self._imported.add_field(fields, name, keys, field.origin)
        if not node.children:
            whole = {
                "at": f"{(self._signed_bits or self.size) - 1}:0",
                "type": "int" if self._signed_bits else None,
                **self._behaviour(node, self._signed_bits or self.size, bool(self._signed_bits)),
            }
            self._imported.add_field(fields, plain_name(node.name), whole, node.origin)
        separate_write_only(fields)
        big = self._properties.get("endian") == "big"
        return {
            "description": tidy(node.keys.get("description")),
            "width": self.size,
            **({"byte_order": "big", "bit_order": "lsb0"} if big else {}),
            **(LACKS_A_FIELD if lost else {}),
            "reset": self._reset(),
            "fields": fields,
        }

    def _number(self, key: str) -> int | None:
        with self._imported.leaving_out(self._node.origin, key):
            return number(self._properties[key]) if key in self._properties else None
        return None

    def _reset(self) -> int | None:
        reset = self._number("resetValue")
        if reset is None:
            return None
        # A device-wide reset is as wide as the widest register, and that is no mistake.
        if reset >> self.size and "resetValue" in self._node.keys:
            message = (
                f"resetValue {shown(hex(reset))} is wider than {self.size} bits; kept its low bits"
            )
            self._imported.warn(self._node.origin, message)
        defined = self._reset_mask() & uint_bit(self.size).max
        return reset & defined if defined else None

    def _reset_mask(self) -> int:
        """The bits that have a reset."""
        mask, own = self._number("resetMask"), self._node.keys
        if mask is None:
            return -1
        # A default of all or nothing does not speak against a register's own reset.
        is_default = "resetMask" not in own and "resetValue" in own
        return -1 if is_default and mask in (0, 0xFFFFFFFF) else mask

    def _fields(self, field: Node) -> Iterator[tuple[str, Keys]]:
        is_in_doubt = field.report_strays()
        low, width = _position(field)
        if width is None:
            if is_in_doubt:
                raise ValueError("it has no bitWidth")
            self._imported.note(field.origin, "it has no bitWidth, which makes it one bit")
            width = 1
        if width < 1:
            raise ValueError("it is 0 bits wide")
        for name, shift in field.instances():
            start, end = low + shift, min(low + shift + width, self.size)
            past = f"reaches bit {shown(start + width - 1)}, past the register's {self.size} bits"
            if start >= end:
                raise ValueError(f"{name} {past}")
            if end - start < width:
                self._imported.warn(field.origin, f"{past}; cut it short")
            is_signed = (start, end) == (0, self._signed_bits)
            yield (
                name,
                {
                    "at": start if end - start == 1 else f"{end - 1}:{start}",
                    "type": "int" if is_signed else None,
                    **self._behaviour(field, end - start, is_signed),
                    "description": _description(field)[0],
                },
            )

    def _behaviour(self, node: Node, width: int, is_signed: bool) -> Keys:
        """`node` is a field, or a register that has none."""
        effects = effects_of(self._properties | node.keys, self._imported, node.origin)
        if _description(node)[1] or node.lacks_its_base:
            effects = effects._replace(on_write="unknown")
        labels, constraint = self._labels(node), self._constraint(node)
        return field_keys(
            self._imported, node.origin, width, effects, labels, constraint, is_signed
        )

    def _constraint(self, node: Node) -> Constraint:
        """Its own, or else its register's."""
        constraint = self._own_constraint(node) or self._register_constraint
        values = (value for group in node.children for value in group.children)
        # A default label stands for all other numbers.
        if any(value.keys.get("isDefault") in ("true", "1") for value in values):
            return constraint._replace(is_to_labels=False)
        return constraint

    @cached_property
    def _register_constraint(self) -> Constraint:
        """A range is of the whole register, so it speaks of a field only if that is all it has."""
        constraint, fields = self._own_constraint(self._node), self._node.children
        if constraint is None:
            return Constraint()
        if not fields or (len(fields) == 1 and _position(fields[0])[0] == 0):
            return constraint
        top = uint_bit(self.size).max
        if constraint.minimum or (constraint.maximum is not None and constraint.maximum < top):
            message = "left out the range of its writeConstraint, which spans several fields"
            self._imported.warn(self._node.origin, message)
        return constraint._replace(minimum=None, maximum=None)

    def _own_constraint(self, node: Node) -> Constraint | None:
        stated = (part for one in node.lineage for part in one.parts("writeConstraint"))
        if element := next(stated, None):
            with self._imported.leaving_out(node.origin, "writeConstraint"):
                ends = next(iter(element.parts("range")), element)
                for part in {element, ends}:
                    part.report_strays()
                return Constraint.of(element.keys | ends.keys, ends.number)
        return None

    def _labels(self, field: Node) -> Iterator[Label]:
        for group in field.children:
            group.report_strays()
            usage = group.keys.get("usage", "").lower()
            with_dont_cares: list[Label] = []
            for value in group.children:
                value.report_strays()
                text, description = value.keys.get("value", ""), value.keys.get("description")
                try:
                    if pattern := re.fullmatch(r"\+?(?:#|0b)([01]*x[01x]*)", text, re.IGNORECASE):
                        pairs = self._expanded(value, pattern[1].lower())
                        with_dont_cares += (Label(*pair, usage, description) for pair in pairs)
                    elif "value" not in value.keys and "isDefault" in value.keys:
                        cause = "it stands for all other numbers, which read as plain ones"
                        self._imported.note(
                            value.origin, f"left out the label {value.name!r}: {cause}"
                        )
                    else:
                        yield Label(value.name, value.number("value"), usage, description)
                except ValueError as error:
                    self._imported.warn(value.origin, f"left out the label {value.name!r}: {error}")
            yield from with_dont_cares

    def _expanded(self, value: Node, pattern: str) -> list[tuple[str, int]]:
        """A label has one number, so the others that the pattern matches get LABEL_xNUMBER."""
        if pattern.count("x") > _MOST_DONT_CARES:
            message = f"the label {value.name!r} has too many don't-care bits; took them as 0"
            self._imported.warn(value.origin, message)
            pattern = pattern.replace("x", "0")
        choices = ["01" if digit == "x" else digit for digit in pattern]
        first, *others = (int("".join(digits), 2) for digits in product(*choices))
        return [(value.name, first), *((f"{value.name}_x{other}", other) for other in others)]


def _description(field: Node) -> tuple[str | None, bool]:
    """With whether it says, as our own export does, that the field's access is unknown."""
    return without_note(tidy(field.keys.get("description")), FIELD_UNKNOWN_NOTE)


def _position(field: Node) -> tuple[int, int | None]:
    """The lowest bit and the width. A derived field may restate either, in any spelling."""
    low = width = None
    for node in reversed(field.lineage):
        lows, widths = _stated_position(node.own, low)
        if len(lows) > 1 or len(widths) > 1:
            raise ValueError("its position is stated in two ways that disagree")
        low, width = next(iter(lows), low), next(iter(widths), width)
    if low is None:
        raise ValueError("it has no bitOffset, lsb or bitRange")
    if width is None and "lsb" in field.keys:
        raise ValueError("it has an lsb and no msb")
    return low, width


def _stated_position(keys: dict[str, str], inherited: int | None) -> tuple[set[int], set[int]]:
    """Every lowest bit and every width that one element states."""
    numbers = {}
    for key in keys.keys() & {"bitOffset", "bitWidth", "lsb", "msb"}:
        try:
            numbers[key] = number(keys[key])
        except ValueError as error:
            raise ValueError(f"its {key} {error}") from None
    ranges = []
    if "bitRange" in keys:
        ends = re.fullmatch(r"\[\s*(\w+)\s*:\s*(\w+)\s*\]", keys["bitRange"])
        if not ends:
            raise ValueError(f"its bitRange {shown(keys['bitRange'])} is not [msb:lsb]")
        ranges.append((number(ends[1]), number(ends[2])))
    low = numbers.get("lsb", numbers.get("bitOffset", inherited))
    if "msb" in numbers and low is not None:
        ranges.append((numbers["msb"], low))
        numbers.pop("lsb", None)
    lows = {numbers[key] for key in ("bitOffset", "lsb") if key in numbers}
    widths = {numbers["bitWidth"]} if "bitWidth" in numbers else set()
    return lows | set(map(min, ranges)), widths | {abs(one - other) + 1 for one, other in ranges}
