"""What may be read, written and written back: the one place that interprets a field's `access`.

Devices, GDB and exported drivers all ask here, so that each is as safe as the others.
"""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from bitlayout.compiler.byte_order import ByteOrder
from bitlayout.compiler.leaves import LeafField, all_fields, leaves
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.schema.access import READ_EFFECTS, WRITE_EFFECTS

UNKNOWN_BITS = (
    "the access of the bits that no field has is unknown, so writing them back may change them"
)


class WriteBack(Enum):
    """What to write to a field so as to leave it as it is."""

    AS_READ = auto()
    ZEROS = auto()
    ONES = auto()
    # It is write-only, so what it read means nothing: its `const`, or else its reset.
    RESET = auto()
    # Its labels have other numbers when written; see `relabelling`.
    RELABELLED = auto()
    # No value is known to do that.
    IMPOSSIBLE = auto()


class Behaviour(NamedTuple):
    """What the hardware does with one field."""

    is_readable: bool
    is_writable: bool
    # One of `WRITE_EFFECTS`; None if a write just stores the value.
    on_write: str | None
    # One of `READ_EFFECTS`, or `unknown` for any other change, as in a FIFO.
    on_read: str | None
    write_back: WriteBack


def behaviour_of(*chain: FieldPlan) -> Behaviour:
    """Of the last field. Those before it nest it, outermost first, and what they say holds too."""
    words = [word for field in chain for word in (field.schema.access, field.schema.side_effect)]
    on_write = next((word for word in words if word in WRITE_EFFECTS), None)
    on_read = next((word for word in words if word in READ_EFFECTS), None)
    if on_read is None and any(field.schema.read_effect for field in chain):
        on_read = "unknown"
    is_readable = "wo" not in words
    if on_write in ("w1c", "w1s", "w1t"):
        write_back = WriteBack.ZEROS
    elif on_write in ("w0c", "w0s", "w0t"):
        write_back = WriteBack.ONES
    elif on_write:
        write_back = WriteBack.IMPOSSIBLE
    elif not is_readable:
        write_back = WriteBack.RESET
    else:
        write_back = WriteBack.RELABELLED if relabelling(chain[-1]) else WriteBack.AS_READ
    return Behaviour(is_readable, "ro" not in words, on_write, on_read, write_back)


def write_labels(field: FieldPlan) -> Mapping[str, int]:
    """The labels that may be written, and the numbers that they are written as."""
    stated = field.schema.write_enum
    return field.conversion.labels if stated is None else stated


def relabelling(field: FieldPlan) -> dict[int, int]:
    """For the raw bits of each label that is written as other bits than it reads as, those bits."""
    read, raw = field.conversion.labels, field.conversion.encoding.raw
    return {
        raw(read[label]): raw(number)
        for label, number in (field.schema.write_enum or {}).items()
        if read.get(label, number) != number
    }


def _behaviours(plan: Plan) -> Iterator[tuple[LeafField, Behaviour]]:
    return ((leaf, behaviour_of(*leaf.chain)) for leaf in leaves(plan))


def is_write_only(plan: Plan) -> bool:
    """Then nothing reads it unasked: a read gives junk, or reaches another register."""
    return not any(behaviour.is_readable for _, behaviour in _behaviours(plan))


def is_read_only(plan: Plan) -> bool:
    return not any(behaviour.is_writable for _, behaviour in _behaviours(plan))


def reading_disturbs(plan: Plan) -> bool:
    return any(behaviour.on_read for _, behaviour in _behaviours(plan))


def has_unknown_access(plan: Plan) -> bool:
    is_stated = any(found.field.schema.access == "unknown" for found in all_fields(plan))
    return is_stated or has_unknown_bits(plan)


def has_unknown_bits(plan: Plan) -> bool:
    """Whether bits that no field has may be a flag, as when an importer left a field out."""
    is_whole = plan.declared.bit_count() >= plan.shape.width
    if plan.schema.undeclared_access == "unknown" and not is_whole:
        return True
    return any(has_unknown_bits(field.inner) for field in plan.fields.values() if field.inner)


def why_not_written_back(behaviour: Behaviour) -> str:
    """For a field whose `write_back` is IMPOSSIBLE."""
    if behaviour.on_write == "unknown":
        return "its access is unknown, so writing back what it reads may change it"
    return f"any write {'clears' if behaviour.on_write == 'wc' else 'sets'} it"


def access_size(plan: Plan) -> int:
    """The bytes of one access. A wider register takes several, from its lowest address up."""
    width = plan.schema.access_width
    return width // 8 if width else plan.shape.size


def access_order(plan: Plan, size: int) -> ByteOrder:
    """How the integer of an access of `size` bytes lies in the register's memory."""
    shape = plan.shape
    is_within_a_word = size % (shape.order.flip + 1)
    return ByteOrder(shape.byte_order == "big") if is_within_a_word else shape.order


def write_back_masks(plan: Plan) -> dict[WriteBack, int] | None:
    """For code that is generated: the bits of the record's integer, padding included, that each
    rule covers. Bits in no mask go back as read. None if that depends on the arms of a record.
    """
    masks = dict.fromkeys(WriteBack, 0)
    for leaf, behaviour in _behaviours(plan):
        if behaviour.write_back is WriteBack.AS_READ:
            continue
        if any(field.when for field in leaf.chain):
            return None
        masks[behaviour.write_back] |= mask_of(leaf)
    return masks


def mask_of(leaf: LeafField) -> int:
    """All of a field's bits in the outermost record's integer, padding included."""
    pattern = leaf.field.site.everywhere()
    for field in reversed(leaf.chain[:-1]):
        assert field.nested
        pattern = field.site.everywhere(mask=field.nested.wrapped(pattern).mask)
    return pattern.mask << pattern.start
