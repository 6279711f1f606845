"""The models of a stream. They check each key alone; the compiler checks how keys fit together."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from bitlayout.schema import literals, ordered
from bitlayout.schema.base import INLINE_TAG, NAMED_TAG, Frozen, Model
from bitlayout.schema.checksums import AlgorithmOrName
from bitlayout.schema.expressions import ExtentExpression
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.scalars import Flag, HexBytes, Integer, Name, Text
from bitlayout.schema.sets import ValueSet
from bitlayout.wording import shown

Framing = Literal["cobs", "slip", "hdlc", "datagram"]

MOST_PACKETS = 4096
TOO_MANY_PACKETS = f"more than {MOST_PACKETS:,} packets, the limit for a stream"


def _scalar_or_mapping(value: Any) -> str:
    return INLINE_TAG if isinstance(value, (Mapping, Model, type)) else NAMED_TAG


def _false(value: Any) -> bool:
    if (literals.parse_flag(value) if isinstance(value, str) else value) is not False:
        raise ValueError(
            f"must be false or a mapping, not {shown(value)}; "
            "write it as in {field: crc, algorithm: CRC-16/MODBUS}"
        )
    return False


def _within_the_limit(packets: Any) -> Any:
    """They are counted first, since checking each of very many would take long."""
    if isinstance(packets, (Mapping, list, tuple)) and len(packets) > MOST_PACKETS:
        raise ValueError(TOO_MANY_PACKETS)
    return packets


class LengthSchema(Model):
    """A frame's bytes: a field's value, plus `add`."""

    field: Name = Field(description="A field of the header or, in a packet, of its body.")
    add: Integer = Field(0, description="The bytes of the frame that the field does not count.")


class FrameChecksumSchema(Model):
    """A checksum over a frame. In a packet, a key that is not stated is the stream's."""

    field: Name | None = Field(None, description="The field of the header or footer that holds it.")
    algorithm: AlgorithmOrName | None = Field(None, description="As in a field's checksum.")
    start: Integer | None = Field(None, description="The first byte covered, as in a slice.")
    stop: Integer | None = Field(None, description="The byte after the last, as in a slice.")
    zeroed: Flag | None = Field(None, description="The field's own bits count as zeros.")
    prefix: HexBytes | None = Field(None, description="Hex bytes summed before, and not stored.")
    suffix: HexBytes | None = Field(None, description="Hex bytes summed after, and not stored.")


LayoutOrName = Annotated[
    Annotated[Name, Tag(NAMED_TAG)] | Annotated[LayoutSchema, Tag(INLINE_TAG)],
    Discriminator(_scalar_or_mapping),
]
Length = Annotated[
    Annotated[ExtentExpression, Tag(NAMED_TAG)] | Annotated[LengthSchema, Tag(INLINE_TAG)],
    Discriminator(_scalar_or_mapping),
]
ChecksumOrFalse = Annotated[
    Annotated[Literal[False], BeforeValidator(_false), Tag(NAMED_TAG)]
    | Annotated[FrameChecksumSchema, Tag(INLINE_TAG)],
    Discriminator(_scalar_or_mapping),
]


class PacketSchema(Model):
    """One kind of frame: how it is told from the rest, and what lies between header and footer."""

    model_config = ordered.LISTABLE

    description: Text | None = None
    when: Annotated[dict[Name, ValueSet], Frozen] | None = Field(
        None, description="Values of fields of the header, the body or the preamble."
    )
    body: LayoutOrName | None = Field(None, description="The layout that follows the header.")
    items: LayoutOrName | None = Field(None, description="A layout that repeats after the body.")
    count: Name | None = Field(None, description="The body's field that counts the items.")
    rest: Flag = Field(False, description="Loose bytes may come before the footer.")
    pad: Flag = Field(False, description="A short body is filled with zeros.")
    trim: ExtentExpression | None = Field(
        None, description="Packing cuts the zeros from the body's end, but keeps so many bytes."
    )
    length: Length | None = Field(None, description="In place of the stream's.")
    checksum: ChecksumOrFalse | None = Field(
        None, description="Keys in place of the stream's, or false for no checksum."
    )


class StreamSchema(Model):
    """How frames of varying size are made of layouts."""

    description: Text | None = None
    framing: Framing | None = Field(None, description="How frames are cut from the bytes.")
    preamble: LayoutOrName | None = Field(None, description="A layout that opens each file.")
    header: LayoutOrName | None = Field(None, description="Its consts are the sync pattern.")
    length: Length | None = Field(None, description="The whole frame's bytes.")
    footer: LayoutOrName | None = Field(None, description="A layout that ends each frame.")
    checksum: FrameChecksumSchema | None = Field(None, description="Over the frame.")
    packets: Annotated[
        dict[Name, PacketSchema], ordered.PACKETS, BeforeValidator(_within_the_limit), Frozen
    ] = Field(default_factory=FrozenDict, description="The first that suits a frame wins.")
