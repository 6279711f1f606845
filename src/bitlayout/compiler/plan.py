"""The compiled form of a layout: all that engines, exporters and diagrams know of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from bitlayout.checksums import Coverage
from bitlayout.compiler.bit_field import BitField
from bitlayout.compiler.byte_order import ByteOrder
from bitlayout.compiler.conversions import Conversion, Refusal
from bitlayout.compiler.conversions.interface import Unfit
from bitlayout.compiler.encodings import Encoding
from bitlayout.compiler.expressions.terms import Requirement
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import Image, Pattern, merged, ones, read_span, write_span
from bitlayout.compiler.site import Piece, Site, range_text, runs_of
from bitlayout.numeric import UInt128, round_up_div
from bitlayout.schema.layouts import FieldSchema, LayoutSchema
from bitlayout.wording import MOST_LISTED, listed

# For each selector, the stored numbers under which a field exists. The selectors' own conditions
# are included, and come first.
Conditions = Mapping[str, NumberSet]


@dataclass(frozen=True)
class Shape:
    """A layout's size and numbering."""

    width: int
    byte_order: str
    bit_order: str
    order: ByteOrder

    @cached_property
    def size(self) -> int:
        return round_up_div(self.width, 8)

    @cached_property
    def pad(self) -> int:
        """Padding bits at the low end of the record's integer."""
        return -self.width % 8 if self.bit_order == "msb0" else 0

    def number(self, image: Image) -> int:
        """The record's integer without its padding."""
        return int.from_bytes(image, "little") >> self.pad & ones(self.width)

    def renumbered(self, piece: Piece) -> Piece:
        """Bit numbers to places in the record's integer, or back."""
        return piece if self.bit_order == "lsb0" else Piece(8 * self.size - piece.end, piece.width)

    def bits_text(self, mask: int, start: int = 0) -> str:
        """The bits of `mask << start` in the layout's own numbers: `bit 3`, `bits 7:4 and 9`."""
        found = runs_of(mask, MOST_LISTED + 1)  # One more, so that the list ends in dots.
        runs = sorted(self.renumbered(Piece(start + at, width)) for at, width in found)
        text = listed((range_text(run, self.bit_order) for run in runs), "and")
        return f"bit {text}" if mask.bit_count() == 1 else f"bits {text}"


@dataclass(frozen=True, eq=False)
class Nested(Conversion):
    """A layout inside a field.

    With `order`, the raw integer gives the inner record's bytes, as for a `bytes` field; without,
    it is the inner record's integer. Engines make the records, so its value here is `raw` itself.
    """

    value_type = object
    encoding: Encoding
    plan: "Plan"
    order: ByteOrder | None

    def decode(self, raw: int) -> int:
        return raw

    def encode(self, value: Any) -> int:
        raise Refusal("is a nested layout; name one of its fields")

    def text(self, raw: int) -> str:
        return f"{raw:#x}"[:80]

    def unwrap(self, raw: int) -> Image:
        inner = self.plan.shape
        if self.order is None:
            return Image((raw << inner.pad).to_bytes(inner.size, "little"))
        return inner.order.shuffle(self.order.to_bytes(raw, inner.size))

    def wrap(self, image: Image | int) -> int:
        inner = self.plan.shape
        number = image if isinstance(image, int) else int.from_bytes(image, "little")
        if self.order is None:
            return number >> inner.pad & ones(inner.width)
        return self.order.to_int(inner.order.to_bytes(number, inner.size))

    def raw_place(self, bit: Any) -> Any:
        """A place in the inner record's integer as one in the raw integer; or an array of them."""
        inner = self.plan.shape
        if self.order is None:
            return bit - inner.pad
        return self.order.bit_address(inner.order.bit_address(bit, inner.size), inner.size)

    def wrapped(self, pattern: Pattern) -> Pattern:
        """A pattern of the inner record as one of the field's raw integer."""
        start, mask, bits = pattern
        return Pattern(0, self.wrap(mask << start), self.wrap(bits << start))


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class FieldPlan:
    """One field. `words` is public; the rest is for bitlayout's own stages."""

    name: str
    schema: FieldSchema
    site: Site
    conversion: Conversion
    when: Conditions
    # The stored numbers within `min` and `max`, and those that mean "no value".
    bounds: NumberSet | None
    missing: NumberSet | None
    const: Pattern | None
    # What the field's own `const` or `default` writes in a new record.
    default: Pattern | None
    # The same, over the defaults and reset of a nested layout, and over missing numbers.
    preset: Pattern | None
    # The stored numbers that its `write_constraint` lets a register be given.
    writable: NumberSet | None = None

    @property
    def words(self) -> tuple[BitField, ...]:
        """What holds the field (an array's first element), least significant first."""
        return self.site.words()

    @property
    def inner(self) -> "Plan | None":
        return self.conversion.plan if isinstance(self.conversion, Nested) else None

    @property
    def nested(self) -> Nested | None:
        return self.conversion if isinstance(self.conversion, Nested) else None

    def is_missing(self, raw: int) -> bool:
        if self.missing is None:
            return False
        encoding = self.conversion.encoding
        return encoding.stored(raw) in self.missing and encoding.is_valid(raw)

    @property
    def missing_raw(self) -> int | None:
        """What None is written as: the bits of the least missing number."""
        return None if self.missing is None else self.conversion.encoding.raw(self.missing.least)

    @property
    def allowed(self) -> str | None:
        """In words, the numbers that it may be given, if its bits could hold others too."""
        conversion = self.conversion
        is_narrowed = self.bounds or self.missing or self.const
        if not is_narrowed or self.nested or conversion.value_type not in (int, float):
            return None
        stored = conversion.storable & (self.bounds or conversion.storable)
        if self.const and not isinstance(self.schema.const, (list, tuple)):
            stored &= conversion.equal_to(self.schema.const)
        stored -= self.missing or NumberSet()
        return conversion.ranges_text(stored) if stored else None

    def encode(self, value: Any) -> int:
        """As its conversion does, but a refusal offers only values that this field accepts."""
        try:
            return self.conversion.encode(value)
        except Unfit as unfit:
            if allowed := self.allowed:
                raise Unfit(unfit.fault, allowed) from None
            raise

    def read(self, image: Image, element: int = 0) -> int:
        """One element's raw integer."""
        site = self.site
        if site.is_two_words:
            low, high = site.words(element)
            return int(UInt128.from_words(low.get(image), high.get(image)))
        raw = 0
        for start, width in reversed(site.pieces):
            raw = raw << width | read_span(image, start + element * site.step, width)
        return raw

    def write(self, image: Image, raw: int, element: int = 0) -> None:
        site = self.site
        if site.is_two_words:
            (low, high), halves = site.words(element), UInt128(raw)
            low.set(image, halves.lo)
            high.set(image, halves.hi)
            return
        for start, width in site.pieces:
            write_span(image, start + element * site.step, width, raw)
            raw >>= width

    def __repr__(self) -> str:
        return f"<field {self.name!r}>"


class Checksum(NamedTuple):
    """A field that holds `coverage.compute(the record's bytes)`."""

    field: FieldPlan
    coverage: Coverage


def _declared_by(field: FieldPlan) -> Pattern:
    if nested := field.nested:
        return field.site.everywhere(mask=nested.wrap(nested.plan.declared))
    return field.site.everywhere()


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """One layout. `fields` is public; the rest is for bitlayout's own stages."""

    name: str
    # Self-contained: layouts that were nested by name are written in place.
    schema: LayoutSchema
    shape: Shape
    fields: Mapping[str, FieldPlan]
    # The fields that conditions name. One inside a nested layout has its dotted name here, and
    # its bits' places in this record.
    selectors: Mapping[str, FieldPlan]
    # A new record, before any arm's defaults; and the same without its missing numbers.
    preset: Pattern
    stated_preset: Pattern
    depth: int
    field_count: int
    # This layout's own, each after those that it covers.
    checksums: tuple[Checksum, ...] = ()
    requires: tuple[Requirement, ...] = ()
    # In a raw plan, the one whose values it gives as stored numbers, and whose rules it keeps.
    interpreted: "Plan | None" = None

    @cached_property
    def has_checksums(self) -> bool:
        """Here or in a nested layout."""
        nested = (field.inner for field in self.fields.values())
        return bool(self.checksums) or any(inner.has_checksums for inner in nested if inner)

    @cached_property
    def varying(self) -> tuple[FieldPlan, ...]:
        """Fields that come and go, or that hold such fields; selectors before what they select."""
        fields = (f for f in self.fields.values() if f.when or (f.inner and f.inner.varying))
        return tuple(sorted(fields, key=lambda field: len(field.when)))

    @cached_property
    def with_arm_defaults(self) -> tuple[FieldPlan, ...]:
        """Those of `varying` that bring defaults."""
        return tuple(
            f
            for f in self.varying
            if (f.when and f.preset) or (f.inner and f.inner.with_arm_defaults)
        )

    @cached_property
    def shares_bits(self) -> bool:
        """Whether any two fields, here or nested, are allowed to overlap."""
        return bool(self.varying) or self.has_views

    @cached_property
    def has_views(self) -> bool:
        """Whether two fields that one record has may share bits, here or in a nested layout."""
        fields = self.fields.values()
        if self.schema.union or len({field.schema.view for field in fields}) > 1:
            return True
        return any(field.inner.has_views for field in fields if field.inner)

    @cached_property
    def reset(self) -> Pattern:
        """The stated reset, or else the stated resets of nested layouts that are always there."""
        if self.schema.reset is not None:
            pad = self.shape.pad
            return Pattern(0, ones(self.shape.width) << pad, self.schema.reset << pad)
        resets = []
        for field in self.fields.values():
            if field.nested and not field.when:
                _, mask, bits = field.nested.wrapped(field.nested.plan.reset)
                resets.append(field.site.everywhere(bits, mask))
        return merged(resets)

    @cached_property
    def declared(self) -> int:
        """The bits of the fields that are always there."""
        always_there = (field for field in self.fields.values() if not field.when)
        return merged(map(_declared_by, always_there)).mask

    def image(self, number: int = 0) -> Image:
        return Image(number.to_bytes(self.shape.size, "little"))

    def unmet(self, field: FieldPlan, image: Image) -> str | None:
        """The selector that rules `field` out; None if the field is there."""
        for name, numbers in field.when.items():
            selector = self.selectors[name]
            if selector.conversion.stored(selector.read(image)) not in numbers:
                return name
        return None

    def present(self, field: FieldPlan, image: Image) -> bool:
        return not field.when or self.unmet(field, image) is None

    def __repr__(self) -> str:
        return f"<plan of {self.name!r}: {self.shape.size} bytes, {len(self.fields)} fields>"
