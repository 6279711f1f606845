"""Runs the passes over one fixed layout.

Each reports its faults and goes on with the fields that are sound, so one error holds them all.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import MappingProxyType

from bitlayout.compiler.checksums import compile_checksums
from bitlayout.compiler.conditions import ALWAYS, ConditionResolver
from bitlayout.compiler.expressions.terms import Requirement
from bitlayout.compiler.field_types import convert
from bitlayout.compiler.missing import with_missing_presets
from bitlayout.compiler.overlaps import check_overlaps, check_presets
from bitlayout.compiler.patterns import NOTHING, Pattern, merged, ones
from bitlayout.compiler.plan import FieldPlan, Plan, Shape
from bitlayout.compiler.positions import place
from bitlayout.compiler.report import Report
from bitlayout.compiler.sequences.keys import refuse_varying_keys
from bitlayout.compiler.site import Site
from bitlayout.compiler.stated_values import stated
from bitlayout.schema import limits
from bitlayout.schema.faults import Fault
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.validation import BROKEN_FIELD


@dataclass
class _Work:
    """What the passes have found out so far. Each sets what it is named for."""

    name: str
    layout: LayoutSchema
    inners: dict[str, Plan | None]
    report: Report
    depth: int
    field_count: int
    shape: Shape = field(init=False)
    sites: dict[str, Site] = field(init=False)
    # Fields that follow a faulty one, so that their place is a guess.
    guessed: set[str] = field(init=False)
    # Those that have had no fault yet.
    fields: dict[str, FieldPlan] = field(init=False)
    selectors: dict[str, FieldPlan] = field(init=False)
    plan: Plan = field(init=False)

    @property
    def has_every_field(self) -> bool:
        return len(self.fields) == len(self.layout.fields)


def _positions(work: _Work) -> None:
    varying = refuse_varying_keys(work.layout, work.report)
    sound = {
        name
        for name, schema in work.layout.fields.items()
        if schema is not BROKEN_FIELD and name not in varying and work.inners.get(name, True)
    }
    work.shape, work.sites, work.guessed = place(work.layout, work.inners, sound, work.report)


def _types_and_values(work: _Work) -> None:
    work.fields = {}
    for name, site in work.sites.items():
        schema = work.layout.fields[name]
        if typed := work.report.attempt(
            name, convert, schema, site, work.inners.get(name), work.shape
        ):
            site, conversion = typed
            values = stated(name, schema, site, conversion, work.report)
            work.fields[name] = FieldPlan(name, schema, site, conversion, ALWAYS, *values)


def _conditions(work: _Work) -> None:
    resolver = ConditionResolver(work.layout, work.fields)
    work.fields, work.selectors = resolver.resolved(work.report), resolver.selectors


def _overlaps(work: _Work) -> None:
    """One is reported only between fields whose bits and conditions are certain."""
    layout, guessed = work.layout, work.guessed
    conditions = {name: ALWAYS for name in work.sites if not layout.fields[name].when}
    conditions |= {name: one.when for name, one in work.fields.items()}
    certain = {n: site for n, site in work.sites.items() if n in conditions and n not in guessed}
    check_overlaps(layout, work.shape, certain, conditions, work.report)
    work.fields = {
        name: one
        for name, one in work.fields.items()
        if name not in guessed and guessed.isdisjoint(one.when)
    }


def _presets(work: _Work) -> None:
    preset = _preset(work)
    work.plan = Plan(
        name=work.name,
        schema=_self_contained(work.layout, work.inners),
        shape=work.shape,
        fields=MappingProxyType(work.fields),
        selectors=MappingProxyType(work.selectors),
        preset=preset,
        stated_preset=preset,
        depth=work.depth,
        field_count=work.field_count,
    )
    check_presets(work.plan, work.report)


def _missing(work: _Work) -> None:
    if work.layout.reset is None and (with_missing := with_missing_presets(work.fields)):
        work.fields = work.fields | with_missing
        work.plan = replace(work.plan, fields=MappingProxyType(work.fields), preset=_preset(work))


def _checksums(work: _Work) -> None:
    # Otherwise the record's size is a guess, so a checksum's range can't be judged.
    is_size_certain = work.has_every_field or work.layout.width
    if is_size_certain and (checksums := compile_checksums(work.fields, work.shape, work.report)):
        work.plan = replace(work.plan, checksums=checksums)


def _requirements(work: _Work) -> None:
    if not (work.layout.requires and work.has_every_field):
        return
    # Most layouts have no expressions, and so never load these.
    from bitlayout.compiler.expressions.checking import checked
    from bitlayout.compiler.expressions.names import Names
    from bitlayout.compiler.expressions.types import type_of_fields

    names, requires = Names([type_of_fields(work.fields)], is_sequential=False), []
    for text, message in work.layout.messages.items():
        try:
            requires.append(Requirement(checked(text, names), message))
        except ValueError as error:
            path = (*work.report.path, *work.layout.path_of_rule(text))
            work.report.faults.append(Fault(path, str(error)))
    work.plan = replace(work.plan, requires=tuple(requires))


PASSES: tuple[Callable[[_Work], None], ...] = (
    _positions,
    _types_and_values,
    _conditions,
    _overlaps,
    _presets,
    _missing,
    _checksums,
    _requirements,
)


def compile_plan(
    name: str, layout: LayoutSchema, inners: dict[str, Plan | None], report: Report
) -> Plan | None:
    nested = [inner for inner in inners.values() if inner]
    field_count = len(layout.fields) + sum(inner.field_count for inner in nested)
    depth = max((inner.depth + 1 for inner in nested), default=0)
    if not layout.fields:
        report.layout("fields", "is empty; declare at least one, as in a: {width: 8}")
    if excess := _past_a_limit(layout, field_count, depth):
        report.layout("fields", excess)
        return None
    work = _Work(name, layout, inners, report, depth, field_count)
    for run_pass in PASSES:
        run_pass(work)
    return work.plan if work.has_every_field and not report.faults else None


def _past_a_limit(layout: LayoutSchema, field_count: int, depth: int) -> str | None:
    if depth > limits.NESTING:
        return limits.TOO_DEEP
    if field_count > limits.FIELDS:
        return limits.TOO_MANY_FIELDS
    if sum(1 for schema in layout.fields.values() if schema.checksum) > limits.CHECKSUMS:
        return limits.TOO_MANY_CHECKSUMS
    return None


def _preset(work: _Work) -> Pattern:
    shape, stated_reset = work.shape, work.layout.reset
    reset = NOTHING if stated_reset is None else Pattern(shape.pad, ones(shape.width), stated_reset)
    return merged([reset, *(f.preset for f in work.fields.values() if f.preset and not f.when)])


def _self_contained(layout: LayoutSchema, inners: dict[str, Plan | None]) -> LayoutSchema:
    inlined = {
        name: layout.fields[name].model_copy(update={"type": inner.schema})
        for name, inner in inners.items()
        if inner and inner.schema is not layout.fields[name].type
    }
    if not inlined:
        return layout
    return layout.model_copy(update={"fields": FrozenDict({**layout.fields, **inlined})})
