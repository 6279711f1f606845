"""The facts about a field, a layout or a map entry that exported code names as constants."""

from collections.abc import Iterator

from bitlayout.compiler.arms import fill_arms
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.leaves import LeafField, all_fields
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.diagrams.captions import layout_summary
from bitlayout.exporters.identifiers import LABEL, Key
from bitlayout.schema.models import DEFAULT_ADDRESS_UNIT, PlacementSchema


def new_record(plan: Plan) -> int:
    """The padded integer of a record that is given no value, before its checksums are computed."""
    image = plan.image(plan.preset.bits)
    fill_arms(plan, image, taken=plan.image())
    return int.from_bytes(image, "little")


def record_summary(name: str, plan: Plan) -> str:
    """For a comment. Exported code checks no `requires`, so it states each, nested ones too."""
    owners = [("", plan), *((f.name, f.field.inner) for f in all_fields(plan) if f.field.inner)]
    rules = [
        (f"{path} " if path else "") + f"requires {rule}" + (f" ({message})" if message else "")
        for path, owner in owners
        for rule, message in owner.schema.messages.items()
    ]
    return "; ".join([layout_summary(name, plan), *rules])


def shift_of(leaf: LeafField) -> int | None:
    """The lowest bit in the record's integer, for a field that is one run and is not nested."""
    site = leaf.field.site
    if len(leaf.chain) == len(site.pieces) == 1 and site.count is None:
        return site.start - leaf.plan.shape.pad
    return None


def factors(field: FieldPlan) -> Iterator[tuple[str, int | float]]:
    """What turns a stored number into the value, unless the field has a polynomial."""
    if field.schema.scale is not None:
        yield "SCALE", field.schema.scale
    if field.schema.offset is not None:
        yield "OFFSET", field.schema.offset


def coefficients(field: FieldPlan) -> list[float]:
    return [float(coefficient) for coefficient in field.schema.polynomial or ()]


def entry_constants(entry: PlacementSchema) -> Iterator[tuple[str, int]]:
    yield "ADDRESS", entry.address
    if entry.mask is not None:
        yield "ADDRESS_MASK", entry.mask
    if entry.extended:
        yield "EXTENDED", 1


def address_bits(compiled: Compiled) -> int:
    """The width of one type that holds every address and mask: 32, or a multiple of 64."""
    numbers = (number for entry in compiled.schema.map for _, number in entry_constants(entry))
    bits = max(numbers, default=0).bit_length()
    return 32 if bits <= 32 else bits + -bits % 64


def address_remark(compiled: Compiled) -> str | None:
    unit = compiled.schema.address_unit
    return None if unit == DEFAULT_ADDRESS_UNIT else f"An address holds {unit} bits"


def inside_out(compiled: Compiled) -> dict[Plan, Key]:
    """Every layout, after those that it nests. One with no name has the path that leads to it."""
    named = {plan: (name,) for name, plan in compiled.plans.items()}
    keys: dict[Plan, Key] = {}

    def collect(plan: Plan, path: Key) -> None:
        if plan not in keys:
            key = named.get(plan, path)
            for field in plan.fields.values():
                if field.inner:
                    collect(field.inner, (*key, field.name))
            keys[plan] = key

    for plan in compiled.plans.values():
        collect(plan, ())
    return keys


def labels(field: FieldPlan) -> Iterator[tuple[Key, int, str | None]]:
    """The end of each label's key, its number and its description.

    One that is written as another number than it reads as has a second constant, after `WRITE`.
    """
    read, texts = field.conversion.labels, field.schema.label_descriptions or {}
    for label, number in read.items():
        yield (LABEL, label), number, texts.get(label)
    for label, number in (field.schema.write_enum or {}).items():
        if read.get(label) != number:
            yield (*["WRITE"] * (label in read), LABEL, label), number, texts.get(label)
