"""The compiled form of a stream."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from bitlayout.checksums import Algorithm, Coverage, cover
from bitlayout.compiler.conversions import Conversion
from bitlayout.compiler.expressions.terms import Expression
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.streams import PacketSchema, StreamSchema

Part = Literal["preamble", "header", "body", "footer"]
Layout: TypeAlias = Plan | SequencePlan

# A frame's size, unless its length field states a `max`; and what no `max` can lift.
USUAL_FRAME_BYTES = 1 << 20
MOST_FRAME_BYTES = 1 << 30
# Columns that every table has beside those of the layouts.
OFFSET, SIZE = "frame.offset", "frame.size"


@dataclass(frozen=True)
class _FrameField:
    part: Part
    # The names that lead to it, through nested layouts.
    path: tuple[str, ...]

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def column(self) -> str:
        return column_name(self.part, self.name)


@dataclass(frozen=True)
class PartField(_FrameField):
    """A single field that is at the same place in every frame's part."""

    # The part or, if that is sequential, the run of fixed fields that it starts with.
    layout: Plan
    # With its dotted name, and its site in `layout`.
    plan: FieldPlan = field(compare=False)

    @property
    def conversion(self) -> Conversion:
        return self.plan.conversion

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


@dataclass(frozen=True)
class WalkedField(_FrameField):
    """A number that takes a walk to find: the `value` at a step of the stream's `head` or, if it is
    the body's, of its packet's `opening`. An expression of several fields has no path."""

    step: int
    expression: Expression = field(compare=False)
    # If the number is a field's stored one.
    conversion: Conversion | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return ".".join(self.path) or self.expression.text


FrameField: TypeAlias = PartField | WalkedField


class PacketSelector(NamedTuple):
    """A packet matches only while the field's stored number is one of `numbers`."""

    field: FrameField
    numbers: NumberSet


class FrameLength(NamedTuple):
    """A frame's bytes: the field's value, if there is a field, plus `add`."""

    field: FrameField | None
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
    selectors: tuple[PacketSelector, ...] = ()
    body: Layout | None = None
    item: Layout | None = None
    count: FrameField | None = None
    # None where the framing or the frame's parts say where it ends; for others, perhaps nothing.
    length: FrameLength | None = None
    checksum: FrameChecksum | None = None
    # The header and the start of the body, if a selector or the length takes a walk into that.
    opening: SequencePlan | None = None
    # All of the frame but its footer, if the body or the items are sequential.
    contents: SequencePlan | None = None
    # How few of the body's bytes `pack` may keep, as the stream's `head` sees it.
    trim: Expression | None = None

    @property
    def parts(self) -> Mapping[str, Layout | None]:
        """By the keys that declare them."""
        return {"body": self.body, "items": self.item}

    @property
    def is_vague(self) -> bool:
        """Whether nearly any bytes would pass for one of its frames, after a good header."""
        return not self.selectors and (self.schema.rest or self.item is not None)

    def selectors_in(self, part: Part) -> tuple[PacketSelector, ...]:
        """In the order of their bytes, so that a mismatch is seen before more bytes are awaited."""
        own = (selector for selector in self.selectors if selector.field.part == part)
        return tuple(sorted(own, key=lambda one: getattr(one.field, "end", MOST_FRAME_BYTES)))


@dataclass(frozen=True, eq=False, repr=False)
class StreamPlan:
    name: str
    schema: StreamSchema
    preamble: Plan | None
    header: Layout | None
    footer: Layout | None
    packets: tuple[PacketPlan, ...]
    others: PacketPlan
    # The header, if it is sequential or a length is worked out from it.
    head: SequencePlan | None
    # The header and then the footer, if either is sequential.
    ends: SequencePlan | None

    @property
    def parts(self) -> Mapping[str, Layout | None]:
        """Those that all packets share, by the keys that declare them."""
        return {"preamble": self.preamble, "header": self.header, "footer": self.footer}

    @property
    def layouts(self) -> tuple[Layout, ...]:
        """Every layout that the stream names or holds, once each."""
        return tuple(dict.fromkeys(layout for _, layout in self._uses()))

    @property
    def named_layouts(self) -> tuple[Layout, ...]:
        """Those of them that are declared elsewhere, and not in place."""
        return tuple(dict.fromkeys(one for stated, one in self._uses() if isinstance(stated, str)))

    def _uses(self) -> Iterator[tuple[object, Layout]]:
        holders: list[StreamPlan | PacketPlan] = [self, *self.packets]
        for holder in holders:
            parts = holder.parts.items()
            yield from ((getattr(holder.schema, key), layout) for key, layout in parts if layout)

    def __repr__(self) -> str:
        return f"<plan of the stream {self.name!r}>"


def column_name(part: str, name: str) -> str:
    return name if part == "body" else f"{part}.{name}"


def size_of(layout: Layout | None) -> int:
    """The bytes of a part that may be left out; of a sequential one, no more than its fewest."""
    if isinstance(layout, SequencePlan):
        return layout.least_bits // 8
    return layout.shape.size if layout else 0


def fixed_start(layout: Layout | None) -> Plan | None:
    """The fields that are at the same place in every record."""
    if not isinstance(layout, SequencePlan):
        return layout
    first = layout.steps[0]
    return first.run.plan if first.run and not (first.when or first.skip) else None


def still_named(layouts: Iterable[Layout | None]) -> dict[str, LayoutSchema]:
    """The layouts that their schemas name, since those hold themselves."""
    sequences = (layout for layout in layouts if isinstance(layout, SequencePlan))
    return {name: schema for layout in sequences for name, schema in layout.named.items()}


def field_names(layout: Layout) -> Mapping[str, object]:
    return layout.fields if isinstance(layout, Plan) else layout.declared.fields
