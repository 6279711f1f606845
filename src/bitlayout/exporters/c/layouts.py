"""One layout in C: its constants, and inline accessors for every field."""

from collections.abc import Iterator
from functools import partial

from bitlayout.compiler.access import behaviour_of
from bitlayout.compiler.patterns import ones
from bitlayout.compiler.plan import Plan
from bitlayout.diagrams.captions import field_summary
from bitlayout.exporters.accessors import constants
from bitlayout.exporters.accessors.checksums import checksum_fields
from bitlayout.exporters.accessors.fields import Accessor, Refusals, accessors
from bitlayout.exporters.accessors.walks import LIMB_BITS
from bitlayout.exporters.c import checksums, text
from bitlayout.exporters.c.functions import Functions
from bitlayout.exporters.c.macros import Names
from bitlayout.exporters.source_text import block_comment

_WIDEST_BY_VALUE = 64


def layout_lines(
    names: Names, name: str, plan: Plan, refusals: Refusals, *, is_register: bool = False
) -> Iterator[str]:
    """`is_register` says that a register has this very name, and so these functions."""
    yield block_comment(constants.record_summary(plan.name, plan))
    yield from record_constants(names, name, plan)
    for accessor in accessors(plan, refusals):
        with refusals:
            yield f"\n{block_comment(field_summary(accessor.leaf.name, accessor.field))}"
            yield from field_constants(names, name, accessor)
            yield from _field_functions(names, name, accessor, is_register)
    if plan.has_checksums:
        with refusals:
            yield f"\n{block_comment(f'The checksums of {name}')}"
            yield from checksums.functions(checksum_fields(plan), partial(names.function, name))


def record_constants(names: Names, name: str, plan: Plan) -> Iterator[str]:
    shape = plan.shape
    yield names.define((name, "SIZE"), str(shape.size))
    if shape.width <= _WIDEST_BY_VALUE:
        yield names.define((name, "RESET"), text.hexadecimal(plan.reset.bits >> shape.pad))
    else:
        yield names.define((name, "RESET_BYTES"), _initialiser(plan, plan.reset.bits))
    if (new := constants.new_record(plan)) != plan.reset.bits:
        yield names.define((name, "NEW_BYTES"), _initialiser(plan, new))


def _initialiser(plan: Plan, bits: int) -> str:
    """Of a record. C supplies the zeros at its end."""
    data = plan.shape.order.to_bytes(bits, plan.shape.size).rstrip(b"\0") or b"\0"
    return text.initialiser(f"{byte:#04x}" for byte in data)


def field_constants(names: Names, owner: str, accessor: Accessor) -> Iterator[str]:
    key, field = (owner, *accessor.path), accessor.field
    yield names.define((*key, "WIDTH"), str(accessor.width))
    if (shift := constants.shift_of(accessor.leaf)) is not None:
        yield names.define((*key, "SHIFT"), str(shift))
        if shift + accessor.width <= 64:
            yield names.define((*key, "MASK"), text.hexadecimal(ones(accessor.width) << shift))
    if field.site.count is not None:
        yield names.define((*key, "COUNT"), text.literal(field.site.count))
    for kind, factor in constants.factors(field):
        yield names.define((*key, kind), text.literal(factor))
    if coefficients := constants.coefficients(field):
        yield names.define((*key, "POLYNOMIAL"), text.initialiser(map(repr, coefficients)))
    for label, number, description in constants.labels(field):
        yield names.define((*key, *label), text.literal(number), description)
    if field.missing and accessor.width > LIMB_BITS:
        limbs = Functions(accessor).limbs_initialiser(field.missing.least)
        yield names.define((*key, "MISSING"), limbs)
    elif field.missing:
        yield names.define((*key, "MISSING"), text.literal(field.missing.least))


def _field_functions(
    names: Names, owner: str, accessor: Accessor, is_register: bool
) -> Iterator[str]:
    functions, name = Functions(accessor), partial(names.function, owner, path=accessor.path)
    yield functions.getter(name("get"))
    yield functions.setter(name("set"))
    if accessor.leaf.plan.shape.width <= _WIDEST_BY_VALUE:
        yield functions.of_value(name("of"))
        if not is_register or behaviour_of(*accessor.leaf.chain).is_writable:
            yield functions.with_value(name("with"))
    if accessor.field.missing:
        yield functions.is_missing(name("is_missing"), accessor.field.missing)
