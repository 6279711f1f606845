"""A message's fields as they lie on the wire, and the byte that its CRC takes in for them."""

import re
from typing import Any, NamedTuple

from bitlayout.checksums import named
from bitlayout.importers.imported import Origin
from bitlayout.importers.mavlink.dialect import attribute, child_text, number
from bitlayout.importers.xml_children import tag_of
from bitlayout.wording import shown, suggestion

CRC = "CRC-16/MCRF4XX"
VERSION_TYPE = "uint8_t_mavlink_version"

_SIZES = {"char": 1, "float": 4, "double": 8}
_SIZES |= {f"{sign}int{8 * size}_t": size for sign in ("u", "") for size in (1, 2, 4, 8)}
_TYPE = re.compile(r"(\w+)\s*(?:\[\s*([0-9]{1,9})\s*\])?")
_PROSE = ("description", "deprecated", "superseded", "wip")
_MOST_BYTES, _IDS = 255, range(1 << 24)


class Field(NamedTuple):
    element: Any
    name: str
    type: str
    # None unless it is an array.
    length: int | None

    @property
    def element_size(self) -> int:
        return _SIZES[self.type]

    @property
    def size(self) -> int:
        return self.element_size * (self.length or 1)


class Message(NamedTuple):
    origin: Origin
    id: int
    description: str
    # The widest type first. Extensions follow as they are declared.
    base_fields: list[Field]
    extensions: list[Field]

    @property
    def name(self) -> str:
        return self.origin.path

    @property
    def base_size(self) -> int:
        return sum(field.size for field in self.base_fields)

    @property
    def size(self) -> int:
        return self.base_size + sum(field.size for field in self.extensions)

    @property
    def crc_extra(self) -> int:
        """A digest of the declaration, so that a sender with another one fails the CRC."""
        declaration = f"{self.name} ".encode()
        for field in self.base_fields:
            declaration += f"{field.type} {field.name} ".encode()
            declaration += bytes([field.length]) if field.length else b""
        crc = named(CRC, 16).compute(declaration)
        return (crc & 0xFF) ^ (crc >> 8)


def message_of(element: Any, origin: Origin) -> Message:
    """Any field in doubt is a `ValueError`, since it would move the others."""
    identifier = number(attribute(element, "id"), "id")
    if not origin.path:
        raise ValueError("it has no name")
    if identifier not in _IDS:
        raise ValueError(f"its id, {shown(identifier)}, does not fit 24 bits")
    message = Message(origin, identifier, child_text(element, "description"), [], [])
    fields = message.base_fields
    for child in element:
        if (tag := tag_of(child)) == "field":
            fields.append(_field_of(child))
        elif tag == "extensions":
            fields = message.extensions
            if len(child):
                raise ValueError("its extensions must follow <extensions/>, and not lie within it")
        elif tag not in _PROSE:
            raise ValueError(f"<{tag}> is no part of a message, and may be a misspelt <field>")
    message.base_fields.sort(key=lambda field: -field.element_size)
    if message.size > _MOST_BYTES:
        raise ValueError(f"its fields take {message.size:,} bytes, and a frame holds {_MOST_BYTES}")
    return message


def _field_of(element: Any) -> Field:
    name, stated = attribute(element, "name"), attribute(element, "type")
    if not name:
        raise ValueError(f"the field on line {element.sourceline} has no name")
    match = _TYPE.fullmatch(stated.replace(VERSION_TYPE, "uint8_t"))
    type, length = match.groups() if match else ("", None)
    if type not in _SIZES and (type := f"{type}_t") not in _SIZES:
        raise ValueError(f"{name} has the type {shown(stated)}; {suggestion(stated, _SIZES)}")
    if length and not int(length):
        raise ValueError(f"{name} is an array of no elements")
    return Field(element, name, type, int(length) if length else None)
