"""The model of a whole layout file."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from bitlayout.schema.base import Frozen, Model
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.scalars import BitCount, Flag, Integer, Name, Text, Unsigned
from bitlayout.schema.streams import StreamSchema

FORMAT = 1
DEFAULT_ADDRESS_UNIT = 8


def _known_format(number: int) -> int:
    if number != FORMAT:
        raise ValueError(
            f"this version of bitlayout reads format {FORMAT}, not {number}; "
            "a later format needs a later bitlayout"
        )
    return number


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _frozen_data(value: Any) -> Any:
    if isinstance(value, Mapping):
        return FrozenDict({key: _frozen_data(item) for key, item in value.items()})
    return tuple(map(_frozen_data, value)) if isinstance(value, (list, tuple)) else value


_TEXT_JSON = {"type": "string"}
Includes = Annotated[
    tuple[Name, ...],
    BeforeValidator(_one_or_many),
    WithJsonSchema({"anyOf": [_TEXT_JSON, {"type": "array", "items": _TEXT_JSON}]}),
]
# The keys are checked when they are applied, since only then is it known whose they are.
Patch = Annotated[dict[Name, dict[Name, Any] | None], AfterValidator(_frozen_data)]


class PlacementSchema(Model):
    """Where a layout lives: a register's address or a frame's id."""

    name: Name
    address: Unsigned
    layout: Name
    extended: Flag = Field(False, description="The address is a 29-bit CAN id.")
    mask: Unsigned | None = Field(None, description="The address bits that count; by default all.")


class GroupSchema(Model):
    """What is known of a peripheral or a block, whose name starts those of map entries."""

    description: Text | None = None
    address: Unsigned | None = Field(
        default=None, description="Its base address; by default, that of its lowest entry."
    )
    interrupts: Annotated[dict[Name, Integer], Frozen] = Field(
        default={}, validate_default=True, description="Names and their numbers."
    )


class DocumentSchema(Model):
    """A layout file: named layouts, a map of where they live, and streams made of them."""

    format: Annotated[Integer, AfterValidator(_known_format)] = FORMAT
    include: Includes = Field((), description="Built-in catalogs, and paths from this file.")
    address_unit: BitCount = Field(DEFAULT_ADDRESS_UNIT, description="Bits that one address holds.")
    layouts: Annotated[dict[Name, LayoutSchema], Frozen] = Field({}, validate_default=True)
    map: tuple[PlacementSchema, ...] = ()
    groups: Annotated[dict[Name, GroupSchema], Frozen] = Field(
        {}, validate_default=True, description="By a name that starts map entries, such as UART0."
    )
    streams: Annotated[dict[Name, StreamSchema], Frozen] = Field({}, validate_default=True)
    patch: Patch = Field(
        {}, validate_default=True, description="From a pattern to the keys that it replaces."
    )
