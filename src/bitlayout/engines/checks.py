"""Runs the compiler's rules on one record, and words what it breaks."""

from collections.abc import Iterable, Iterator
from typing import TypeVar, assert_never

from bitlayout.checksums import Coverage
from bitlayout.compiler.patterns import Image, Pattern
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.rules import (
    AmongRule,
    Check,
    ChecksumRule,
    ConstRule,
    FieldRule,
    InnerRule,
    RequiresRule,
    Rule,
    UndeclaredRule,
    ValidBitsRule,
    rules_of,
)
from bitlayout.compiler.undeclared import undeclared
from bitlayout.engines.operands import RecordScope
from bitlayout.errors import DecodeError, EncodeError, error_at
from bitlayout.numeric import round_up_div
from bitlayout.schema.faults import Fault, KeyPath, dotted

_E = TypeVar("_E", bound=EncodeError | DecodeError)


def data_error(kind: type[_E], path: KeyPath, message: str) -> _E:
    """An error whose message starts with the value's path."""
    return error_at(kind, path, f"{dotted(path)}: {message}" if path else message)


def element_path(path: KeyPath, field: FieldPlan, element: int) -> KeyPath:
    return (*path, field.name) if field.site.count is None else (*path, field.name, element)


def violations(plan: Plan, image: Image, check: Check) -> Iterator[Fault]:
    """For one record. For many, `broken_rules` with an engine's `rules` saves making the list."""
    return broken_rules(rules_of(plan, check), plan, image)


def broken_rules(
    rules: Iterable[Rule], plan: Plan, image: Image, path: KeyPath = ()
) -> Iterator[Fault]:
    for rule in rules:
        if isinstance(rule, UndeclaredRule):
            if stray := stray_bits(rule.plan, image):
                yield stray
        elif isinstance(rule, RequiresRule):
            if message := rule.requirement.fault(RecordScope(rule.plan, image)):
                yield Fault(path, message)
        elif plan.present(rule.field, image):
            for element in range(rule.field.site.elements):
                yield from _in_element(rule, plan, image, element, path)


def _in_element(
    rule: FieldRule, plan: Plan, image: Image, element: int, path: KeyPath
) -> Iterator[Fault]:
    field, conversion = rule.field, rule.field.conversion
    raw, here = field.read(image, element), element_path(path, field, element)
    match rule:
        case ConstRule():
            # The pattern covers every element, so they are all compared at the first.
            if element == 0 and not rule.pattern.matches(image):
                yield from _against_const(field, rule.pattern, image, path)
        case ValidBitsRule():
            if not conversion.encoding.is_valid(raw):
                flaw = conversion.unreadable(raw) or f"{raw:#x} {conversion.encoding.flaw}"
                yield Fault(here, flaw)
        case AmongRule():
            if conversion.stored(raw) not in rule.allowed:
                yield Fault(here, f"is {conversion.text(raw)}, but must be {rule.wanted}")
        case InnerRule():
            yield from broken_rules(rule.rules, rule.nested.plan, rule.nested.unwrap(raw), here)
        case ChecksumRule():
            computed = rule.coverage.compute(plan.shape.order.shuffle(image))
            if raw != computed:
                yield Fault(here, checksum_message(rule.coverage, raw, computed))
        case _:
            assert_never(rule)


def _against_const(
    field: FieldPlan, const: Pattern, image: Image, path: KeyPath
) -> Iterator[Fault]:
    corrected = image.copy()
    const.write(corrected)
    for element in range(field.site.elements):
        found, wanted = field.read(image, element), field.read(corrected, element)
        if found == wanted:
            continue
        is_text, must_text = field.conversion.text(found), field.conversion.text(wanted)
        message = f"is {is_text}, but must be {must_text}"
        if is_text == must_text and not field.inner:  # As for a NaN, or a negative zero.
            message = f"holds {found:#x}, but must hold {wanted:#x}, the usual bits of {must_text}"
        yield Fault(element_path(path, field, element), message)


def checksum_message(coverage: Coverage, stored: int, computed: int) -> str:
    algorithm = coverage.algorithm
    digits = round_up_div(algorithm.width, 4)
    return (
        f"is 0x{stored:0{digits}x}, but the checksum ({algorithm.name}) "
        f"computes to 0x{computed:0{digits}x}"
    )


def stray_bits(plan: Plan, image: Image) -> Fault | None:
    """The fault, if bits that belong to no field of this record differ from the reset."""
    wanted = undeclared(plan, image)
    stray = wanted.found_in(image) ^ wanted.bits
    if not stray:
        return None
    verb = "differs" if stray.bit_count() == 1 else "differ"
    return Fault((), f"undeclared {plan.shape.bits_text(stray)} {verb} from the reset value")
