"""Describes a plan to the native engine, in the terms of `native/records/plan.h`.

Only fast forms and rules are looked at. What C has no way to do is marked as left to Python.
"""

from collections.abc import Mapping
from typing import Any

from bitlayout.compiler.patterns import Pattern
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.rules import RequiresRule, UndeclaredRule
from bitlayout.engines.lowered_fields import (
    Lowered,
    LoweredField,
    coding_of,
    lowered_field,
    lowered_pattern,
    site_of,
)
from bitlayout.engines.lowered_terms import IN_PYTHON, lowered_term
from bitlayout.engines.python import PythonEngine
from bitlayout.engines.storage import native


def native_engine_for(engine: PythonEngine) -> Any:
    """The native engine for `engine`, whose inner engines have theirs already."""
    plan = engine.plan
    dotted = {name: field for name, field in plan.selectors.items() if name not in plan.fields}
    index = {name: position for position, name in enumerate([*plan.fields, *dotted])}
    fields = tuple(lowered_field(engine, field, index) for field in plan.fields.values())
    inners = [inner.runner for inner in engine.inners.values()]
    is_strict = any(isinstance(rule, UndeclaredRule) for rule in engine.rules)
    requires = [
        # A raw plan's rules read the values of another's fields.
        IN_PYTHON if plan.interpreted else lowered_term(rule.requirement.expression.term)
        for rule in engine.rules
        if isinstance(rule, RequiresRule)
    ]
    return native.Engine(
        python=engine,
        cls=engine.binding.cls,
        size=plan.shape.size,
        order=plan.shape.order,
        fields=fields,
        inner_selectors=tuple(LoweredField(name, site_of(field)) for name, field in dotted.items()),
        preset=lowered_pattern(plan.preset),
        undeclared=_undeclared(plan, index) if is_strict else None,
        with_arm_defaults=tuple(index[field.name] for field in plan.with_arm_defaults),
        checksums=tuple(
            (index[field.name], coverage.lowered()) for field, coverage in plan.checksums
        ),
        reseals=plan.has_checksums and engine.check != "none",
        tracks_given=plan.shares_bits or plan.has_checksums,
        views=plan.has_views,
        python_reads=not all(map(coding_of, plan.selectors.values()))
        or any(inner.python_reads for inner in inners),
        python_packs=any(
            field.inner and field.inner.with_arm_defaults for field in plan.with_arm_defaults
        ),
        requires=tuple(requires),
        python_checks=any(field.rules and field.rules.in_python for field in fields)
        or any(inner.python_checks for inner in inners),
    )


def _undeclared(plan: Plan, index: Mapping[str, int]) -> Lowered:
    """The bits that are always declared, the reset, and the fields that may add to those."""
    varying = tuple(index[field.name] for field in plan.varying)
    declared = Pattern(0, plan.declared, plan.declared)
    return lowered_pattern(declared), lowered_pattern(plan.reset), varying
