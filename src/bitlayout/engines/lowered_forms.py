"""Describes a field's conversion to the native engine, for `native/records/plan_form.c`."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple, assert_never

from bitlayout.compiler.fast_forms import (
    BoolForm,
    BytesForm,
    FloatForm,
    IntegerForm,
    PolynomialForm,
    PowerOfTwoForm,
    ScaledForm,
    TextForm,
)
from bitlayout.compiler.patterns import ones
from bitlayout.compiler.plan import FieldPlan, Nested
from bitlayout.engines.python import PythonEngine
from bitlayout.numeric import IntType, int_bit, is_cast_valid, uint_bit

WORD_BITS = 64
_EXACT_IN_A_DOUBLE = 52
# An exponent of six bits is at most 63, so its power fits a word.
_POW2_BITS = 6
_NOT_IN_PLACE = -1, 0

# These, and `Kind`, are in the order of the enums in field.h.
_ROUNDINGS = ("nearest_even", "toward_zero", "up", "down")
_PADDINGS = ("nul_padded", "nul_terminated", "space_padded")


class Kind(IntEnum):
    OTHER = 0
    BOOL = 1
    POW2 = 2
    INTEGER = 3
    SCALED = 4
    POLYNOMIAL = 5
    FLOAT = 6
    BYTES = 7
    TEXT = 8
    NESTED = 9


class Form(NamedTuple):
    kind: Kind
    parts: tuple[Any, ...] = ()


def form_of(engine: PythonEngine, field: FieldPlan) -> Form:
    if nested := field.nested:
        inner, shape = engine.inners[field.name].runner, nested.plan.shape
        address = _address(engine, field, nested)
        return Form(Kind.NESTED, (inner, nested.order or shape.order, shape.pad, address))
    form, width = field.conversion.fast, field.site.width
    match form:
        case IntegerForm():
            if width <= WORD_BITS:
                return _integer(form, field, engine.binding.members.get(field.name, {}))
        case BoolForm():
            if width <= WORD_BITS and form.coding.code == "binary":
                return Form(Kind.BOOL)
        case PowerOfTwoForm():
            if width <= _POW2_BITS and form.coding.code == "binary":
                return Form(Kind.POW2)
        case ScaledForm():
            if width <= _EXACT_IN_A_DOUBLE:
                return Form(Kind.SCALED, (form.scale, form.offset))
        case PolynomialForm():
            if width <= _EXACT_IN_A_DOUBLE:
                curve = form.coefficients, form.slope, form.coding.least, form.coding.most
                return Form(Kind.POLYNOMIAL, curve)
        case FloatForm(format=format):
            if format.signed and not form.is_scaled and form.coding.code == "binary":
                rounding = _ROUNDINGS.index(form.rounding)
                return Form(Kind.FLOAT, (format.fraction_bits, format.max_finite, rounding))
        case BytesForm():
            return Form(Kind.BYTES, (form.order,))
        case TextForm():
            filler = b" " if form.padding == "space_padded" else b"\0"
            return Form(Kind.TEXT, (form.order, _PADDINGS.index(form.padding), filler, b""))
        case None:
            if charset := field.conversion.charset_form:
                padding, name = _PADDINGS.index(charset.text.padding), charset.name.encode()
                return Form(Kind.TEXT, (charset.text.order, padding, charset.filler, name))
        case _:
            assert_never(form)
    return Form(Kind.OTHER)


def _integer(form: IntegerForm, field: FieldPlan, members: Mapping[int, int]) -> Form:
    whole = IntType(form.coding.bits, form.coding.signed)
    least, most = sorted(end * form.scale + form.offset for end in (whole.min, whole.max))
    value_type = int_bit(WORD_BITS) if least < 0 else uint_bit(WORD_BITS)
    if not (is_cast_valid(least, value_type) and is_cast_valid(most, value_type)):
        return Form(Kind.OTHER)
    # The least value, the step between values, whether they fall, and whether any is negative.
    grid = least & ones(WORD_BITS), abs(form.scale), form.scale < 0, least < 0
    return Form(Kind.INTEGER, (*grid, dict(members), dict(field.conversion.labels)))


def _address(engine: PythonEngine, field: FieldPlan, nested: Nested) -> tuple[int, int]:
    """The address of a nested record's bytes in the outer one's, and the step to the next.

    Where they don't lie there unchanged, or a write needs more than those bytes, a `NestedWindow`
    stands in for them.
    """
    plan, site = engine.plan, field.site
    shape = plan.shape
    as_it_is = (nested.order or nested.plan.shape.order) == shape.order and len(site.pieces) == 1
    word = 8 * (shape.order.flip + 1)
    if not as_it_is or field.when or field.const or (site.start | site.width | site.stride) % word:
        return _NOT_IN_PLACE
    # A write to the nested record may be one that a checksum outside it covers.
    if engine.check != "none" and (plan.checksums or (plan.has_checksums and plan.shares_bits)):
        return _NOT_IN_PLACE
    start, end = site.pieces[0].start // 8, site.pieces[0].end // 8
    return (shape.size - end, -site.step // 8) if shape.order.reverse else (start, site.step // 8)
