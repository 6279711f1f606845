"""Writing to a hardware register without side effects on the fields that were not named."""

from bitlayout.compiler.access import (
    UNKNOWN_BITS,
    WriteBack,
    behaviour_of,
    has_unknown_bits,
    relabelling,
    why_not_written_back,
)
from bitlayout.compiler.patterns import Image, ones
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.undeclared import reset_image
from bitlayout.engines.checks import data_error, element_path
from bitlayout.engines.draft import Draft
from bitlayout.engines.given import Given
from bitlayout.engines.given_to_registers import refuse_outside_constraint
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import EncodeError
from bitlayout.schema.faults import KeyPath


def write_value(engine: PythonEngine, current: Image, values: Given) -> Image:
    """What to write to a register that read `current`, so that only `values` change."""
    _refuse_unknown_bits(engine.plan)
    image = _idle_write(engine, current, values, is_made=True)
    # What the register broke already is the hardware's affair. What `values` break is refused,
    # such as the `const` of an arm that they choose.
    if faults := list(engine.faults(image)):
        old_faults = set(engine.faults(_idle_write(engine, current, {}, is_made=False)))
        engine.refuse(fault for fault in faults if fault not in old_faults)
    return image


def _idle_write(engine: PythonEngine, current: Image, values: Given, is_made: bool) -> Image:
    """`is_made` is false for a write that is worked out only to compare with."""
    draft = Draft(engine.plan, current.copy())
    draft.give(values)
    draft.complete()
    if is_made:
        _refuse_harm_to_others(engine.plan, draft.taken, draft.image)
    _neutralise(engine.plan, draft.image, draft.taken, reset_image(engine.plan, draft.image))
    if is_made:
        _refuse_unwritable_resets(engine.plan, draft.image, draft.taken, was_read=True)
    changed = _either(draft.taken, _differences(draft.image, current))
    engine.refuse_edit(draft.image, values, engine.reseal(draft.image, draft.taken, changed))
    return draft.image


def new_value(engine: PythonEngine, values: Given) -> Image:
    """The record that `pack` builds of `values`, but that clears, sets and toggles nothing else."""
    draft = Draft(engine.plan)
    draft.give(values)
    draft.complete()
    idle, taken = draft.image.copy(), draft.taken.copy()
    engine.finish(draft)
    _neutralise(engine.plan, idle, taken, reset=None)
    _refuse_unwritable_resets(engine.plan, idle, taken, was_read=False)
    engine.refuse_edit(idle, {}, engine.seal_new(idle, taken))
    return idle


def refuse_before_reading(plan: Plan, values: Given) -> None:
    """What `write_value` would refuse whatever the register read."""
    _refuse_unknown_bits(plan)
    draft = Draft(plan, plan.image())
    draft.give(values)
    for field, elements in values.items():
        if field.missing and None in elements:  # The draft marks those only once it is complete.
            field.site.everywhere().mark(draft.taken)
    _refuse_harm_to_others(plan, draft.taken, None)


def _refuse_unknown_bits(plan: Plan) -> None:
    if has_unknown_bits(plan):
        remedy = "write the whole register, or patch the layout with undeclared_access: rw"
        raise EncodeError(f"{UNKNOWN_BITS}; {remedy}")


def _refuse_unwritable_resets(
    plan: Plan,
    image: Image,
    taken: Image,
    was_read: bool,
    outer: tuple[FieldPlan, ...] = (),
    path: KeyPath = (),
) -> None:
    """A field that was not named gets its reset, which its `write_constraint` may not allow."""
    for field in plan.fields.values():
        if not (field.nested or field.writable is not None) or not plan.present(field, image):
            continue
        behaviour = behaviour_of(*outer, field)
        gets_reset = behaviour.is_writable and (
            behaviour.write_back is WriteBack.RESET
            or not (was_read or behaviour.write_back in (WriteBack.ZEROS, WriteBack.ONES))
        )
        for i in range(field.site.elements):
            raw, named = field.read(image, i), field.read(taken, i)
            here = element_path(path, field, i)
            if nested := field.nested:
                inner = nested.unwrap(raw), nested.unwrap(named)
                _refuse_unwritable_resets(nested.plan, *inner, was_read, (*outer, field), here)
            elif gets_reset and not named:
                refuse_outside_constraint(field, raw, here, "; it was not named, so give it one")


def _refuse_harm_to_others(
    plan: Plan, taken: Image, image: Image | None, outer: tuple[FieldPlan, ...] = ()
) -> None:
    """Refuse a write that would change a field outside `taken`.

    With no `image`, as before a read, only the fields that every record has are judged.
    """
    for field in plan.fields.values():
        if field.when and (image is None or not plan.present(field, image)):
            continue
        chain = (*outer, field)
        if nested := field.nested:
            for i in range(field.site.elements):
                inner = image and nested.unwrap(field.read(image, i))
                inner_taken = nested.unwrap(field.read(taken, i))
                _refuse_harm_to_others(nested.plan, inner_taken, inner, chain)
            continue
        behaviour = behaviour_of(*chain)
        is_harmed = behaviour.write_back is WriteBack.IMPOSSIBLE
        if is_harmed and field.site.everywhere().outside(taken).mask:
            remedy = "give it a value too" if behaviour.is_writable else "write the whole register"
            if behaviour.on_write == "unknown":
                remedy += ", or patch its access"
            path = tuple(one.name for one in chain)
            raise data_error(EncodeError, path, f"{why_not_written_back(behaviour)}; {remedy}")


def _neutralise(
    plan: Plan, image: Image, taken: Image, reset: Image | None, outer: tuple[FieldPlan, ...] = ()
) -> None:
    """Outside `taken`, give each field the bits whose writing changes nothing.

    With no `reset` nothing was read, so a write-only field keeps what `image` has.
    """
    for field in [field for field in plan.fields.values() if plan.present(field, image)]:
        site, write_back = field.site, behaviour_of(*outer, field).write_back
        if write_back in (WriteBack.ZEROS, WriteBack.ONES):
            idle = ones(site.width) if write_back is WriteBack.ONES else 0
            site.everywhere(idle).outside(taken).write(image)
        elif write_back is WriteBack.RESET and reset is not None:
            whole = site.everywhere()
            whole._replace(bits=whole.found_in(reset)).outside(taken).write(image)
            if field.const:
                field.const.outside(taken).write(image)
        elif write_back is WriteBack.RELABELLED:
            written_as = relabelling(field)
            for i in range(site.elements):
                raw = field.read(image, i)
                site.pattern(written_as.get(raw, raw), element=i).outside(taken).write(image)
        if (nested := field.nested) and write_back not in (WriteBack.ZEROS, WriteBack.ONES):
            # A write-only layout has just been given its reset, whole.
            source = None if write_back is WriteBack.RESET else reset
            for i in range(site.elements):
                inner = nested.unwrap(field.read(image, i))
                inner_taken = nested.unwrap(field.read(taken, i))
                inner_reset = source and nested.unwrap(field.read(source, i))
                _neutralise(nested.plan, inner, inner_taken, inner_reset, (*outer, field))
                field.write(image, nested.wrap(inner), i)


def _differences(first: Image, second: Image) -> Image:
    return Image(a ^ b for a, b in zip(first, second, strict=True))


def _either(first: Image, second: Image) -> Image:
    return Image(a | b for a, b in zip(first, second, strict=True))
