"""The compiled form of a stream."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from bitlayout.checksums import Algorithm, Coverage, cover
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.schema.streams import PacketSchema, StreamSchema

Part = Literal["preamble", "header", "body", "footer"]

# A frame's size, unless its length field states a `max`; and what no `max` can lift.
USUAL_FRAME_BYTES = 1 << 20
MOST_FRAME_BYTES = 1 << 30
# The columns that tables have beside those of the layouts.
OFFSET, SIZE, ITEMS, REST = "frame.offset", "frame.size", "frame.items", "frame.rest"


@dataclass(frozen=True)
class PartField:
    """A single field in one part of a frame. If it is nested, `path` is the way to it."""

    part: Part
    layout: Plan
    # With its dotted name, and its site in `layout`.
    plan: FieldPlan = field(compare=False)
    path: tuple[str, ...]

    @cached_property
    def masks(self) -> dict[int, int]:
        """The field's bits in each byte of its layout that it touches."""
        shape, masks = self.layout.shape, dict[int, int]()
        for place in self.plan.site.places():
            address, bit = divmod(shape.order.bit_address(place, shape.size), 8)
            masks[address] = masks.get(address, 0) | 1 << bit
        return masks

    @cached_property
    def end(self) -> int:
        """How many of its layout's bytes it takes to read the field."""
        return max(self.masks) + 1

    def raw(self, record: bytes) -> int:
        """The field's bits, unchecked. What `record` lacks at its end reads as zeros."""
        shape = self.layout.shape
        return self.plan.read(shape.order.shuffle(record[: shape.size].ljust(shape.size, b"\0")))

    @property
    def name(self) -> str:
        return self.plan.name

    @property
    def column(self) -> str:
        return column_name(self.part, self.name)


class PacketSelector(NamedTuple):
    """A packet matches only while the field's stored number is one of `numbers`."""

    field: PartField
    numbers: NumberSet

    def holds(self, record: bytes) -> bool:
        return self.field.plan.conversion.stored(self.field.raw(record)) in self.numbers


class FrameLength(NamedTuple):
    """A frame's bytes: the field's value, if there is a field, plus `add`."""

    field: PartField | None
    add: int
    most: int


class FrameChecksum(NamedTuple):
    """`start` and `stop` slice the frame, so they are resolved anew for each size."""

    field: PartField
    algorithm: Algorithm
    start: int
    stop: int | None
    zeroed: bool
    prefix: bytes
    suffix: bytes

    def coverage(self, span: range, holder_start: int) -> Coverage:
        """Of the bytes `span`, where the header or footer with the field is at `holder_start`."""
        own_bits = {holder_start + address: bits for address, bits in self.field.masks.items()}
        keys = {"prefix": self.prefix, "suffix": self.suffix}
        return cover(self.algorithm, span.start, span.stop, own_bits, zeroed=self.zeroed, **keys)


@dataclass(frozen=True, eq=False)
class PacketPlan:
    """A packet, with what it takes from its stream filled in. The others' has no name."""

    name: str | None
    schema: PacketSchema
    selectors: tuple[PacketSelector, ...]
    body: Plan | None
    item: Plan | None
    count: PartField | None
    # None where the framing or the frame's parts say where it ends; for others, perhaps nothing.
    length: FrameLength | None
    checksum: FrameChecksum | None

    @property
    def is_vague(self) -> bool:
        """Whether nearly any bytes would pass for one of its frames, after a good header."""
        return not self.selectors and (self.schema.rest or self.item is not None)

    def selectors_in(self, part: Part) -> tuple[PacketSelector, ...]:
        """In the order of their bytes, so that a mismatch is seen before more bytes are awaited."""
        own = (selector for selector in self.selectors if selector.field.part == part)
        return tuple(sorted(own, key=lambda selector: selector.field.end))


@dataclass(frozen=True, eq=False, repr=False)
class StreamPlan:
    name: str
    schema: StreamSchema
    preamble: Plan | None
    header: Plan | None
    footer: Plan | None
    packets: tuple[PacketPlan, ...]
    others: PacketPlan

    @property
    def layouts(self) -> tuple[Plan, ...]:
        """Every layout that the stream names or holds, once each."""
        return tuple(dict.fromkeys(plan for _, plan in self._uses() if plan))

    @property
    def named_layouts(self) -> tuple[Plan, ...]:
        """Those of them that are declared elsewhere, and not in place."""
        named = (plan for stated, plan in self._uses() if plan and isinstance(stated, str))
        return tuple(dict.fromkeys(named))

    def _uses(self) -> Iterator[tuple[object, Plan | None]]:
        yield self.schema.preamble, self.preamble
        yield self.schema.header, self.header
        yield self.schema.footer, self.footer
        for packet in self.packets:
            yield packet.schema.body, packet.body
            yield packet.schema.items, packet.item

    def __repr__(self) -> str:
        return f"<plan of the stream {self.name!r}>"


def column_name(part: Part, name: str) -> str:
    return name if part == "body" else f"{part}.{name}"


def size_of(plan: Plan | None) -> int:
    """The bytes of a part that may be left out."""
    return plan.shape.size if plan else 0
