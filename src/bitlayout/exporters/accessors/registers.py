"""What a driver may do with each register. `compiler/access.py` decides, as it does for devices."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from bitlayout.compiler import access
from bitlayout.compiler.access import WriteBack
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.hazards import Hazards
from bitlayout.compiler.leaves import LeafField, leaves
from bitlayout.compiler.patterns import ones
from bitlayout.compiler.plan import Plan
from bitlayout.exporters.accessors.constants import new_record
from bitlayout.schema.models import DEFAULT_ADDRESS_UNIT, PlacementSchema

WIDEST_REGISTER = 64
_ACCESS_SIZES = (1, 2, 4, 8)


class IdleBits(NamedTuple):
    """Writing `reading & keep | force` changes nothing, and writing `new` clears no flag.

    There is no `new` if a field that a driver leaves alone would get a value that it may not.
    """

    keep: int
    force: int
    new: int | None


class Register(NamedTuple):
    """One access has `step` bytes. `remark` says why it lacks a function, unless that is plain."""

    entry: PlacementSchema
    plan: Plan
    step: int
    can_read: bool = False
    can_write: bool = False
    can_modify: bool = False
    idle: IdleBits | None = None
    remark: str | None = None


def registers(compiled: Compiled) -> dict[str, Register]:
    """By name, the placements that are neither CAN messages nor too wide for an integer."""
    if any(path.suffix.lower() == ".dbc" for path in compiled.files):
        return {}
    hazards, found = Hazards(compiled.whole or compiled), {}
    of_layout = cache(_as_its_layout_allows)
    for entry in compiled.schema.map:
        plan = compiled.plans[entry.layout]
        if entry.extended or entry.mask is not None or plan.shape.width > WIDEST_REGISTER:
            continue
        register = Register(entry, plan, access.access_size(plan))
        if reason := _why_out_of_reach(register, compiled.schema.address_unit):
            found[entry.name] = register._replace(remark=f"no read or write, since {reason}")
            continue
        can_read, can_write, idle, obstacle = of_layout(plan)
        obstacle = hazards.harm_of_reading(entry) or obstacle
        is_both = can_read and can_write
        remarks = [f"no modify, since {obstacle}"] if is_both and obstacle else []
        if idle and idle.new is None:
            remarks.append("no write of fields, since a write_constraint forbids a field's reset")
        remark = "; and ".join(remarks) or None
        can_modify = is_both and not obstacle
        found[entry.name] = Register(
            entry, plan, register.step, can_read, can_write, can_modify, idle, remark
        )
    return found


def _why_out_of_reach(register: Register, address_unit: int) -> str | None:
    shape, step = register.plan.shape, register.step
    if address_unit != DEFAULT_ADDRESS_UNIT:
        return "its address does not count bytes"
    if shape.size not in _ACCESS_SIZES or step not in _ACCESS_SIZES or shape.pad:
        return f"no load or store has {shape.width} bits"
    if register.entry.address % step or register.entry.address >> WIDEST_REGISTER:
        return f"no aligned access of {8 * step} bits has its address"
    if register.plan.schema.word_width and step != shape.size:
        return "it takes several accesses, and is made of words"
    return None


def _as_its_layout_allows(plan: Plan) -> tuple[bool, bool, IdleBits | None, str | None]:
    """Whether it can be read and written, its idle bits, and what keeps it from being modified."""
    can = not access.is_write_only(plan), not access.is_read_only(plan)
    masks = access.write_back_masks(plan)
    if masks is None or plan.with_arm_defaults:
        return *can, None, "what to write depends on its selectors"
    if plan.has_checksums:
        return *can, None, "it has a checksum"
    zeros, forced_ones, unread = (
        masks[rule] for rule in (WriteBack.ZEROS, WriteBack.ONES, WriteBack.RESET)
    )
    new = new_record(plan)
    consts = 0
    for leaf in leaves(plan):
        consts |= access.mask_of(leaf) if leaf.field.const else 0
    stated = plan.reset.bits & ~consts | new & consts
    idle = IdleBits(
        keep=ones(8 * plan.shape.size) & ~(zeros | forced_ones | unread),
        force=(stated & unread | forced_ones) & ~zeros,
        new=(new | forced_ones) & ~zeros,
    )
    writable = [leaf for leaf in leaves(plan) if access.behaviour_of(*leaf.chain).is_writable]
    # A write of fields can't but name the only one.
    if len(writable) > 1 and any(
        _is_forbidden(leaf, new, zeros | forced_ones) for leaf in writable
    ):
        idle = idle._replace(new=None)
    return *can, idle, next(_harms_of_writing_back(plan, stated), None)


def _is_forbidden(leaf: LeafField, record: int, flags: int = 0) -> bool:
    """Whether the field is no flag, and its `write_constraint` excludes its bits in `record`."""
    if leaf.field.writable is None or access.mask_of(leaf) & flags:
        return False
    images = [leaf.plan.image(record)]
    for field in leaf.chain:
        raws = [field.read(image, i) for image in images for i in range(field.site.elements)]
        images = [field.nested.unwrap(raw) for raw in raws if field.nested]
    return any(leaf.field.conversion.stored(raw) not in leaf.field.writable for raw in raws)


def _harms_of_writing_back(plan: Plan, reset: int) -> Iterator[str]:
    if access.has_unknown_bits(plan):
        yield access.UNKNOWN_BITS
    for leaf in leaves(plan):
        behaviour = access.behaviour_of(*leaf.chain)
        if behaviour.write_back is WriteBack.IMPOSSIBLE:
            yield f"it has {leaf.name}: {access.why_not_written_back(behaviour)}"
        elif behaviour.write_back is WriteBack.RELABELLED:
            yield f"{leaf.name} is written as other numbers than it reads as"
        elif behaviour.write_back is WriteBack.RESET and _is_forbidden(leaf, reset):
            yield f"{leaf.name} can't be read, and its write_constraint forbids its reset"
