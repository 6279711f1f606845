"""Describes one field to the native engine, as the parts of `native/records/field.h`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, assert_never, get_args

from bitlayout.compiler.fast_forms import Code, Coding, NumberForm
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import Pattern
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.rules import (
    AmongRule,
    ChecksumRule,
    ConstRule,
    FieldRule,
    InnerRule,
    ValidBitsRule,
)
from bitlayout.engines.lowered_forms import WORD_BITS, Form, Kind, form_of
from bitlayout.engines.python import PythonEngine, is_attribute
from bitlayout.numeric import IntType, round_up_div

Lowered = tuple[Any, ...]

# In the order of the enum in coding.h.
_CODES = ("binary", "bcd", "gray", "reversed", "sign_magnitude", "ones_complement")
assert set(_CODES) == set(get_args(Code))


class Missing(NamedTuple):
    numbers: Lowered | None
    least: int
    python_nones: bool


class FieldRules(NamedTuple):
    constant: Lowered | None = None
    allowed: Lowered | None = None
    plain_bytes: bytes | None = None
    bcd: bool = False
    inner: bool = False
    checksum: bool = False
    in_python: bool = False


class LoweredField(NamedTuple):
    name: str
    site: Lowered
    kind: Kind = Kind.OTHER
    form: Lowered = ()
    coding: Lowered | None = None
    arm: Lowered | None = None
    missing: Missing | None = None
    rules: FieldRules | None = None
    hidden: bool = False


def lowered_field(engine: PythonEngine, field: FieldPlan, index: Mapping[str, int]) -> LoweredField:
    """`index` has the position of each selector among the fields."""
    selectors, coding = engine.plan.selectors, coding_of(field)
    missing = _missing(field, is_selector=field.name in selectors)
    form = Form(Kind.OTHER) if missing and missing.numbers is None else form_of(engine, field)
    conditions = tuple(
        (index[name], number_set(selectors[name], numbers)) for name, numbers in field.when.items()
    )
    rules = engine.field_rules.get(field.name)
    return LoweredField(
        field.name,
        site_of(field),
        *form,
        coding=_lowered_coding(coding) if coding else None,
        arm=(conditions, lowered_pattern(field.preset)) if conditions else None,
        missing=missing,
        rules=_rules(rules) if rules else None,
        hidden=not is_attribute(field.name),
    )


def site_of(field: FieldPlan) -> Lowered:
    site = field.site
    return (site.pieces, site.count, site.step) if site.count else (site.pieces, 0, 0)


def lowered_pattern(pattern: Pattern | None) -> tuple[int, bytes, bytes] | None:
    """The first 64-bit word, then the mask and the bits as whole little-endian words."""
    if not pattern or not pattern.mask:
        return None
    word, shift = divmod(pattern.start, WORD_BITS)
    size = 8 * round_up_div(shift + pattern.mask.bit_length(), WORD_BITS)
    mask, bits = ((part << shift).to_bytes(size, "little") for part in pattern[1:])
    return word, mask, bits


def coding_of(field: FieldPlan) -> Coding | None:
    """How the field holds its stored number, if C can work that out."""
    form = field.conversion.fast
    return form.coding if isinstance(form, NumberForm) and form.coding.bits <= WORD_BITS else None


def _lowered_coding(coding: Coding) -> tuple[int, bool]:
    return _CODES.index(coding.code), coding.signed


def number_set(field: FieldPlan, numbers: NumberSet) -> Lowered | None:
    """The field's coding, and the ends of each interval, counted from its type's least number."""
    coding = coding_of(field)
    if coding is None:
        return None
    whole = IntType(coding.bits, coding.signed)
    intervals = (numbers & NumberSet.between(whole.min, whole.max)).intervals
    return _lowered_coding(coding), tuple(end - whole.min for ends in intervals for end in ends)


def _missing(field: FieldPlan, is_selector: bool) -> Missing | None:
    if not field.missing:
        return None
    numbers = number_set(field, field.missing)
    if numbers is None:
        return Missing(None, 0, python_nones=True)
    # A conditional field's None is written last of all, which is too late to choose other arms.
    python_nones = bool(field.when) and (is_selector or field.site.count is not None)
    return Missing(numbers, field.missing_raw or 0, python_nones)


def _rules(rules: Iterable[FieldRule]) -> FieldRules:
    """C only finds out whether all hold, so their order doesn't matter."""
    found: dict[str, Any] = {}
    allowed: NumberSet | None = None
    for rule in rules:
        match rule:
            case ConstRule():
                found["constant"] = lowered_pattern(rule.pattern)
            case ValidBitsRule() if charset := rule.field.conversion.charset_form:
                found["plain_bytes"] = charset.plain_bytes
            case ValidBitsRule():
                coding = coding_of(rule.field)
                found["bcd" if coding and coding.code == "bcd" else "in_python"] = True
            case AmongRule():
                allowed = rule.allowed if allowed is None else allowed & rule.allowed
                found["allowed"] = number_set(rule.field, allowed)
                if found["allowed"] is None:
                    found["in_python"] = True
            case InnerRule():
                found["inner"] = True
            case ChecksumRule():
                found["checksum"] = True
            case _:
                assert_never(rule)
    return FieldRules(**found)
