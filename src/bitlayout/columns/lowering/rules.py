"""The steps that report each record that breaks a rule, and no other."""

from collections.abc import Collection, Iterable
from typing import assert_never

from bitlayout.columns.lowering import NoFastForm, codings
from bitlayout.columns.lowering.checksums import checksum_mismatch
from bitlayout.columns.lowering.records import Records, coding_of
from bitlayout.columns.machine import arithmetic
from bitlayout.columns.machine.planes import Planes
from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.patterns import Pattern
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.rules import (
    AmongRule,
    ChecksumRule,
    ConstRule,
    InnerRule,
    RequiresRule,
    Rule,
    UndeclaredRule,
    ValidBitsRule,
)

Chain = tuple[FieldPlan, ...]
RECORDS_BUFFER = 0


def require_rules(
    records: Records, rules: Iterable[Rule], sealed: Collection[str] = (), chain: Chain = ()
) -> None:
    """`sealed` names the checksums that have just been computed, which need no check."""
    plan = records.plan.interpreted or records.plan
    for rule in rules:
        if isinstance(rule, UndeclaredRule):
            _require_undeclared(records, plan)
            continue
        if isinstance(rule, RequiresRule):
            raise NoFastForm
        leaf = LeafField(plan, (*chain, rule.field))
        present = records.present(leaf)
        match rule:
            case ConstRule():
                records.pattern(leaf, rule.pattern).require_in(records.planes, present)
            case ValidBitsRule() if leaf in records.known:
                pass  # Its bits were made from a number.
            case ValidBitsRule():
                codings.invalid_bits(records.raw(leaf), coding_of(leaf)).require(where=present)
            case AmongRule() if len(rule.allowed.intervals) == 1:
                arithmetic.require(records.stored(leaf), *rule.allowed.intervals[0], present)
            case AmongRule():
                records.not_among(leaf, rule.allowed).require(where=present)
            case InnerRule():
                require_rules(records, rule.rules, sealed, leaf.chain)
            case ChecksumRule() if leaf.name not in sealed:
                checksum_mismatch(records, leaf, rule.coverage, RECORDS_BUFFER).require(
                    where=present
                )
            case ChecksumRule():
                pass
            case _:
                assert_never(rule)


def _require_undeclared(records: Records, plan: Plan) -> None:
    declared, reset = map(records.filled_planes, (plan.declared, plan.reset.bits))
    _add_arms(records, LeafField(plan, ()), plan, declared, reset)
    changed = records.planes.read_whole() ^ reset.read_whole()
    changed.without(declared.read_whole()).require()


def _add_arms(
    records: Records, around: LeafField, owner: Plan, declared: Planes, reset: Planes
) -> None:
    """The twin of `compiler.undeclared.declared_and_reset`."""

    def write(planes: Planes, leaf: LeafField, pattern: Pattern) -> None:
        if pattern.mask:
            bits = records.pattern(leaf, pattern)
            planes.write(bits.runs, bits.wanted(records.assembler), records.present(leaf))

    for field in owner.varying:
        leaf = around._replace(chain=(*around.chain, field))
        if field.nested is None:
            write(declared, leaf, field.site.everywhere(-1))
            continue
        inner = field.nested.plan
        write(declared, leaf, field.site.everywhere(-1, field.nested.wrap(inner.declared)))
        _, mask, bits = field.nested.wrapped(inner.reset)
        write(reset, leaf, field.site.everywhere(bits, mask))
        _add_arms(records, leaf, inner, declared, reset)
