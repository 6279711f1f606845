"""One CMSIS-SVD register as a layout."""

import re
from collections.abc import Iterator
from itertools import product

from bitlayout.importers.imported import Imported, Keys, tidy
from bitlayout.importers.registers import access_of, separate_write_only
from bitlayout.importers.svd.tree import Node, number, plain_name
from bitlayout.importers.svd.words import MEANINGS, standard_word
from bitlayout.numeric import uint_bit
from bitlayout.schema import limits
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
        for field in node.children:
            with self._imported.leaving_out(field.origin):
                for name, keys in self._fields(field):
                    self._imported.add_field(fields, name, keys, field.origin)
        if not node.children:
            whole = {
                "at": f"{(self._signed_bits or self.size) - 1}:0",
                "type": "int" if self._signed_bits else None,
                **self._behaviour(node, None),
            }
            self._imported.add_field(fields, plain_name(node.name), whole, node.origin)
        separate_write_only(fields)
        big = self._properties.get("endian") == "big"
        return {
            "description": tidy(node.keys.get("description")),
            "width": self.size,
            **({"byte_order": "big", "bit_order": "lsb0"} if big else {}),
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
            labels = self._imported.enum(self._labels(field), uint_bit(end - start), field.origin)
            is_signed = (start, end) == (0, self._signed_bits)
            if is_signed and labels:  # The file gives bit patterns, so 0xFF of 8 bits is -1.
                sign = 1 << (end - 1)
                labels = {label: (bits ^ sign) - sign for label, bits in labels.items()}
            keys = {
                "at": start if end - start == 1 else f"{end - 1}:{start}",
                "type": "int" if is_signed else None,
                "enum": labels,
            }
            yield name, keys | self._behaviour(field, field.keys.get("description"))

    def _behaviour(self, node: Node, description: str | None) -> Keys:
        base = self._choice(node, "access") or "rw"
        on_write = self._choice(node, "modifiedWriteValues")
        on_read = self._choice(node, "readAction")
        access, note = access_of(base, on_write, on_read)
        return {
            "access": access,
            "read_effect": True if on_read else None,
            "description": tidy(description, note),
        }

    def _choice(self, node: Node, key: str) -> str | None:
        """A word that is unknown, even as an alias, gives way to the inherited one."""
        meanings = MEANINGS[key]
        for origin, text in (
            (node.origin, node.keys.get(key)),
            (self._node.origin, self._properties.get(key)),
        ):
            if text is None:
                continue
            word = standard_word(key, text)
            if word != text:
                outcome = f"read it as {word!r}" if word else "left it out"
                tell = self._imported.note if word else self._imported.warn
                tell(origin, f"unknown {key} {shown(text)}; {outcome}")
            if word:
                return meanings[word]
        return None

    def _labels(self, field: Node) -> Iterator[tuple[str, int]]:
        """Labels for reading come first, so that a number reads as one of them."""
        for group in sorted(field.children, key=lambda group: group.keys.get("usage") == "write"):
            group.report_strays()
            with_dont_cares = []
            for value in group.children:
                value.report_strays()
                text = value.keys.get("value", "")
                try:
                    if pattern := re.fullmatch(r"\+?(?:#|0b)([01]*x[01x]*)", text, re.IGNORECASE):
                        with_dont_cares += self._expanded(value, pattern[1].lower())
                    elif "value" not in value.keys and "isDefault" in value.keys:
                        cause = "it stands for all other numbers, which read as plain ones"
                        self._imported.note(
                            value.origin, f"left out the label {value.name!r}: {cause}"
                        )
                    else:
                        yield value.name, value.number("value")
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
