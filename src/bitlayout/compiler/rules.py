"""What a record must satisfy, as one list that every engine and kernel runs.

A rule about a field applies only where `field.when` holds, and to each element of an array. The
first rule that a record breaks is the one that its error names.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from bitlayout.checksums import Coverage
from bitlayout.compiler.expressions.terms import Requirement
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import Pattern
from bitlayout.compiler.plan import FieldPlan, Nested, Plan
from bitlayout.compiler.stated_values import bounds_text
from bitlayout.wording import listed

Check = Literal["declared", "strict", "none"]


@dataclass(frozen=True, eq=False)
class ChecksumRule:
    """The field holds `coverage.compute(the record's bytes)`."""

    field: FieldPlan
    coverage: Coverage


@dataclass(frozen=True, eq=False)
class ConstRule:
    """The record has the bits of `pattern`, which covers all the field's elements."""

    field: FieldPlan
    pattern: Pattern


@dataclass(frozen=True, eq=False)
class ValidBitsRule:
    """`field.conversion.encoding.is_valid(raw)`. Among fast forms, only BCD has this rule."""

    field: FieldPlan


@dataclass(frozen=True, eq=False)
class AmongRule:
    """The stored number is one of `allowed`: within bounds, or labelled; or else missing."""

    field: FieldPlan
    allowed: NumberSet
    # The same in words, to follow "must be".
    wanted: str


@dataclass(frozen=True, eq=False)
class InnerRule:
    """The nested record satisfies `rules`."""

    field: FieldPlan
    nested: Nested
    rules: tuple["DeclaredRule", ...]


@dataclass(frozen=True, eq=False)
class RequiresRule:
    """A record of `plan` satisfies one expression of its `requires`."""

    plan: Plan
    requirement: Requirement


@dataclass(frozen=True, eq=False)
class UndeclaredRule:
    """The bits outside the fields that a record has are as in its reset; see `undeclared.py`."""

    plan: Plan


FieldRule = ChecksumRule | ConstRule | ValidBitsRule | AmongRule | InnerRule
DeclaredRule = FieldRule | RequiresRule
Rule = DeclaredRule | UndeclaredRule


def rules_of(plan: Plan, check: Check) -> tuple[Rule, ...]:
    """Made anew on each call, so keep the result. A raw plan has its interpreted plan's rules."""
    plan = plan.interpreted or plan
    if check == "none":
        return ()
    rules = _declared_rules(plan, check == "strict", {})
    return (*rules, UndeclaredRule(plan)) if check == "strict" else rules


def _declared_rules(
    plan: Plan, strict: bool, known: dict[Plan, tuple[DeclaredRule, ...]]
) -> tuple[DeclaredRule, ...]:
    """Checksums come last, so that a packed record's error names the value that is wrong."""
    if plan not in known:
        rules = [rule for field in plan.fields.values() for rule in _of_field(field, strict, known)]
        requires = [RequiresRule(plan, requirement) for requirement in plan.requires]
        known[plan] = (*rules, *requires, *(ChecksumRule(*checksum) for checksum in plan.checksums))
    return known[plan]


def _of_field(
    field: FieldPlan, strict: bool, known: dict[Plan, tuple[DeclaredRule, ...]]
) -> Iterator[FieldRule]:
    conversion, missing = field.conversion, field.missing or NumberSet()
    if field.const:
        yield ConstRule(field, field.const)
    if conversion.encoding.flaw:
        yield ValidBitsRule(field)
    if field.bounds:
        yield AmongRule(field, field.bounds | missing, bounds_text(field.schema))
    if strict and conversion.labels:
        labelled = NumberSet.listing(conversion.label_of)
        yield AmongRule(field, labelled | missing, listed(conversion.labels))
    if field.nested and (inner := _declared_rules(field.nested.plan, strict, known)):
        yield InnerRule(field, field.nested, inner)
