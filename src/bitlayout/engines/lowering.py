"""Describes a plan to the native engine, in the terms of `native/records/plan.h`.

Only fast forms and rules are looked at. What C has no way to do is marked as left to Python.
"""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Any, assert_never, get_args

from bitlayout.compiler.fast_forms import (
    BoolForm,
    BytesForm,
    Code,
    Coding,
    FloatForm,
    IntegerForm,
    PolynomialForm,
    PowerOfTwoForm,
    ScaledForm,
    TextForm,
)
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import Pattern, ones
from bitlayout.compiler.plan import FieldPlan, Nested, Plan
from bitlayout.compiler.rules import (
    AmongRule,
    ChecksumRule,
    ConstRule,
    FieldRule,
    InnerRule,
    UndeclaredRule,
    ValidBitsRule,
)
from bitlayout.engines.python import PythonEngine, is_attribute
from bitlayout.engines.storage import native
from bitlayout.numeric import IntType, int_bit, is_cast_valid, round_up_div, uint_bit

Spec = dict[str, Any]

# In the order of the enums in plan.h and coding.h.
_ROUNDINGS = ("nearest_even", "toward_zero", "up", "down")
_CODES = ("binary", "bcd", "gray", "reversed", "sign_magnitude", "ones_complement")
assert set(_CODES) == set(get_args(Code))

_WORD_BITS = 64
_EXACT_IN_A_DOUBLE = 52
# An exponent of six bits is at most 63, so its power fits a word.
_POW2_BITS = 6
_NOT_IN_PLACE = -1, 0


class Kind(IntEnum):
    OTHER = 0
    INTEGER = 1
    BOOL = 2
    POW2 = 3
    SCALED = 4
    FLOAT = 5
    BYTES = 6
    NESTED = 7
    POLYNOMIAL = 8


def native_twin(engine: PythonEngine) -> Any:
    """The native engine for `engine`, whose inner engines have theirs already."""
    plan = engine.plan
    dotted = {name: field for name, field in plan.selectors.items() if name not in plan.fields}
    index = {name: position for position, name in enumerate([*plan.fields, *dotted])}
    fields = tuple(_field(engine, field, index) for field in plan.fields.values())
    twins = [inner.runner for inner in engine.inners.values()]
    is_strict = any(isinstance(rule, UndeclaredRule) for rule in engine.rules)
    return native.Engine(
        python=engine,
        cls=engine.binding.cls,
        size=plan.shape.size,
        order=plan.shape.order,
        fields=fields,
        inner_selectors=tuple(
            {"name": name, "pieces": field.site.pieces, "kind": Kind.OTHER}
            for name, field in dotted.items()
        ),
        preset=_pattern(plan.preset),
        undeclared=_undeclared(plan, index) if is_strict else None,
        with_arm_defaults=tuple(index[field.name] for field in plan.with_arm_defaults),
        checksums=tuple(
            (index[field.name], coverage.lowered()) for field, coverage in plan.checksums
        ),
        reseals=plan.has_checksums and engine.check != "none",
        tracks_given=plan.shares_bits or plan.has_checksums,
        views=plan.has_views,
        python_reads=not all(map(_coding, plan.selectors.values()))
        or any(twin.python_reads for twin in twins),
        python_packs=any(
            field.inner and field.inner.with_arm_defaults for field in plan.with_arm_defaults
        ),
        python_checks=any(field.get("python_checks") for field in fields)
        or any(twin.python_checks for twin in twins),
    )


def _pattern(pattern: Pattern | None) -> tuple[int, bytes, bytes] | None:
    """The first 64-bit word, then the mask and the bits as whole little-endian words."""
    if not pattern or not pattern.mask:
        return None
    word, shift = divmod(pattern.start, _WORD_BITS)
    size = 8 * round_up_div(shift + pattern.mask.bit_length(), _WORD_BITS)
    mask, bits = ((part << shift).to_bytes(size, "little") for part in pattern[1:])
    return word, mask, bits


def _undeclared(plan: Plan, index: Mapping[str, int]) -> tuple[Any, ...]:
    """The bits that are always declared, the reset, and the fields that may add to those."""
    varying = tuple(index[field.name] for field in plan.varying)
    return _pattern(Pattern(0, plan.declared, plan.declared)), _pattern(plan.reset), varying


def _field(engine: PythonEngine, field: FieldPlan, index: Mapping[str, int]) -> Spec:
    site, selectors = field.site, engine.plan.selectors
    spec = {"name": field.name, "pieces": site.pieces, **_conversion(engine, field)}
    if not is_attribute(field.name):
        spec["hidden"] = True
    if site.count:
        spec |= {"count": site.count, "step": site.step}
    if field.when:
        spec["preset"] = _pattern(field.preset)
        spec["when"] = tuple(
            (index[name], _number_set(selectors[name], numbers))
            for name, numbers in field.when.items()
        )
    if field.missing:
        spec |= _missing(field, field.missing, is_selector=field.name in selectors)
    return spec | _checks(engine.field_rules.get(field.name, ()))


def _coding(field: FieldPlan) -> Coding | None:
    """How the field holds its stored number, if C can work that out."""
    form = field.conversion.fast
    if form is None or isinstance(form, (BytesForm, TextForm)) or form.coding.bits > _WORD_BITS:
        return None
    return form.coding


def _lowered_coding(coding: Coding) -> tuple[int, bool]:
    return _CODES.index(coding.code), coding.signed


def _number_set(field: FieldPlan, numbers: NumberSet) -> tuple[Any, ...] | None:
    """The field's coding, then the ends of each interval, counted from its type's least number."""
    coding = _coding(field)
    if coding is None:
        return None
    whole = IntType(coding.bits, coding.signed)
    intervals = (numbers & NumberSet.between(whole.min, whole.max)).intervals
    return *_lowered_coding(coding), tuple(end - whole.min for ends in intervals for end in ends)


def _missing(field: FieldPlan, numbers: NumberSet, is_selector: bool) -> Spec:
    lowered = _number_set(field, numbers)
    if lowered is None:
        return {"kind": Kind.OTHER, "nullable": True, "python_nones": True}
    # A conditional field's None is written last of all, which is too late to choose other arms.
    python_nones = bool(field.when) and (is_selector or field.site.count is not None)
    return {"nullable": True, "missing": (lowered, field.missing_raw), "python_nones": python_nones}


def _checks(rules: Iterable[FieldRule]) -> Spec:
    """One field's rules. C only finds out whether all hold, so their order doesn't matter."""
    spec: Spec = {}
    allowed: NumberSet | None = None
    for rule in rules:
        match rule:
            case ConstRule():
                spec["constant"] = _pattern(rule.pattern)
            case ValidBitsRule():
                coding = _coding(rule.field)
                spec["bcd_checked" if coding and coding.code == "bcd" else "python_checks"] = True
            case AmongRule():
                allowed = rule.allowed if allowed is None else allowed & rule.allowed
                spec["allowed"] = _number_set(rule.field, allowed)
                if spec["allowed"] is None:
                    spec["python_checks"] = True
            case InnerRule():
                spec["inner_checked"] = True
            case ChecksumRule():
                spec["checksum_checked"] = True
            case _:
                assert_never(rule)
    return spec


def _conversion(engine: PythonEngine, field: FieldPlan) -> Spec:
    if nested := field.nested:
        return {
            "kind": Kind.NESTED,
            "inner": engine.inners[field.name].runner,
            "order": nested.order or nested.plan.shape.order,
            "pad": nested.plan.shape.pad,
            "address": _address(engine, field, nested),
        }
    form, width = field.conversion.fast, field.site.width
    match form:
        case IntegerForm():
            if width <= _WORD_BITS:
                return _integer(form, field, engine.binding.members.get(field.name))
        case BoolForm():
            if width <= _WORD_BITS and form.coding.code == "binary":
                return {"kind": Kind.BOOL}
        case PowerOfTwoForm():
            if width <= _POW2_BITS and form.coding.code == "binary":
                return {"kind": Kind.POW2}
        case ScaledForm():
            if width <= _EXACT_IN_A_DOUBLE:
                coding, factors = _lowered_coding(form.coding), (form.scale, form.offset)
                return {"kind": Kind.SCALED, "coding": coding, "factors": factors}
        case PolynomialForm():
            if width <= _EXACT_IN_A_DOUBLE:
                coding = _lowered_coding(form.coding)
                curve = form.coefficients, form.slope, form.coding.least, form.coding.most
                return {"kind": Kind.POLYNOMIAL, "coding": coding, "polynomial": curve}
        case FloatForm(format=format):
            if format.signed and not form.is_scaled and form.coding.code == "binary":
                layout = format.fraction_bits, format.max_finite, _ROUNDINGS.index(form.rounding)
                return {"kind": Kind.FLOAT, "format": layout}
        case BytesForm():
            return {"kind": Kind.BYTES, "order": form.order}
        case TextForm() | None:
            pass
        case _:
            assert_never(form)
    return {"kind": Kind.OTHER}


def _integer(form: IntegerForm, field: FieldPlan, members: Mapping[int, int] | None) -> Spec:
    whole = IntType(form.coding.bits, form.coding.signed)
    least, most = sorted(end * form.scale + form.offset for end in (whole.min, whole.max))
    value_type = int_bit(_WORD_BITS) if least < 0 else uint_bit(_WORD_BITS)
    if not (is_cast_valid(least, value_type) and is_cast_valid(most, value_type)):
        return {"kind": Kind.OTHER}
    # The least value, the step between values, whether they fall, and whether any is negative.
    grid = least & ones(_WORD_BITS), abs(form.scale), form.scale < 0, least < 0
    spec = {"kind": Kind.INTEGER, "coding": _lowered_coding(form.coding), "grid": grid}
    if members:
        spec |= {"members": dict(members), "labels": dict(field.conversion.labels)}
    return spec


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
