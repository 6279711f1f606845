"""A layout as a map's format sees it: one integer, and runs of its bits with labels."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from bitlayout.compiler.access import Behaviour, behaviour_of, has_unknown_bits
from bitlayout.compiler.leaves import LeafField, all_fields, leaves
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.site import Piece, joined
from bitlayout.exporters.maps.unsaid import Unsaid
from bitlayout.schema.access import UNDECLARED_UNKNOWN_NOTE, with_note
from bitlayout.schema.layouts import FieldSchema

# Neither format has these. The field keeps its bits, and reads as the number that they hold.
_KEYS_WITH_NO_COUNTERPART = (
    "encoding", "scale", "offset", "polynomial", "missing", "when", "const", "default", "min",
    "max", "checksum", "charset", "display", "unit",
)  # fmt: skip


class Label(NamedTuple):
    name: str
    bits: int
    description: str | None


class Field(NamedTuple):
    """`write_labels` is None if they are `labels`. `writable` has runs of bit patterns."""

    name: str
    low: int
    width: int
    behaviour: Behaviour
    description: str | None
    is_signed: bool = False
    labels: tuple[Label, ...] = ()
    write_labels: tuple[Label, ...] | None = None
    writable: tuple[tuple[int, int], ...] | None = None

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1 << self.low


class Register(NamedTuple):
    """It has no name, so that registers which are alike are equal. `reset_mask` may be 0."""

    width: int
    description: str | None
    reset: int
    reset_mask: int
    is_big_endian: bool
    access_width: int | None
    fields: tuple[Field, ...]


def register_of(plan: Plan, name: str, unsaid: Unsaid) -> Register:
    for key in ("word_width", "requires"):
        if getattr(plan.schema, key):
            unsaid.add(key, name)
    for found in all_fields(plan):
        schema = found.field.schema
        for key in _KEYS_WITH_NO_COUNTERPART:
            if getattr(schema, key) != FieldSchema.model_fields[key].default:
                unsaid.add(key, f"{name}.{found.name}")
        if not found.field.inner and schema.type not in ("uint", "int"):
            unsaid.add(f"the type {schema.type}", f"{name}.{found.name}")
    start, mask, bits = plan.reset
    description = plan.schema.description
    if has_unknown_bits(plan):
        description = with_note(description, UNDECLARED_UNKNOWN_NOTE)
    return Register(
        plan.shape.width + plan.shape.pad,
        description,
        bits << start,
        mask << start,
        plan.shape.byte_order == "big",
        plan.schema.access_width,
        tuple(field for leaf in leaves(plan) for field in _fields(leaf, name, unsaid)),
    )


def _fields(leaf: LeafField, register: str, unsaid: Unsaid) -> Iterator[Field]:
    """One for each element of an array, and for each piece of a field that is split."""
    field, path = leaf.field, f"{register}.{leaf.name}"
    template = Field("", 0, 0, behaviour_of(*leaf.chain), field.schema.description)
    for elements in product(*(range(one.site.elements) for one in leaf.chain)):
        name = ".".join(
            f"{one.name}[{element}]" if one.site.count else one.name
            for one, element in zip(leaf.chain, elements, strict=True)
        )
        pieces = _pieces(leaf, elements)
        if len(pieces) == 1:
            whole = template._replace(name=name, low=pieces[0].start, width=pieces[0].width)
            yield _with_values(whole, field, path, unsaid)
            continue
        unsaid.add("that a field is split; its pieces are numbered from the lowest", path)
        for index, (low, width) in enumerate(pieces):
            yield template._replace(name=f"{name}_{index}", low=low, width=width)


def _pieces(leaf: LeafField, elements: tuple[int, ...]) -> tuple[Piece, ...]:
    site = leaf.field.site
    if len(leaf.chain) == 1:
        return joined(Piece(start + elements[0] * site.step, width) for start, width in site.pieces)
    places = site.places(elements[-1])
    for holder, element in reversed(list(zip(leaf.chain[:-1], elements, strict=False))):
        assert holder.nested
        places = [holder.site.place(holder.nested.raw_place(bit), element) for bit in places]
    return joined(Piece(place, 1) for place in places)


def _with_values(whole: Field, field: FieldPlan, path: str, unsaid: Unsaid) -> Field:
    schema, raw = field.schema, field.conversion.encoding.raw
    descriptions = schema.label_descriptions or {}

    def labels(numbers: Mapping[str, int], elsewhere: Mapping[str, int]) -> tuple[Label, ...]:
        """Generators take one label for a number."""
        by_number: dict[int, Label] = {}
        for name, number in numbers.items():
            label = Label(name, raw(number), descriptions.get(name))
            if by_number.setdefault(number, label) is not label and name not in elsewhere:
                unsaid.add("a second label for one number", f"{path}.{name}")
        return tuple(by_number.values())

    writable = None
    if field.writable and not schema.encoding and field.writable.least >= 0:
        writable = field.writable.intervals
    elif field.writable:
        unsaid.add("write_constraint", path)
    return whole._replace(
        is_signed=schema.type == "int" and not schema.encoding,
        labels=labels(schema.enum or {}, schema.write_enum or {}),
        write_labels=None if schema.write_enum is None else labels(schema.write_enum, {}),
        writable=writable,
    )
