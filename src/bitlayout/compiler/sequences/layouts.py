"""Compiles each sequential layout once, or once for each place where its names differ."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Protocol

from bitlayout.compiler.expressions.names import NoParent
from bitlayout.compiler.passes import compile_plan
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.report import BadKey, Report
from bitlayout.compiler.sequences import leaves
from bitlayout.compiler.sequences.nesting import Nesting
from bitlayout.compiler.sequences.scopes import AlreadyReported, NeedsOuter, Scope
from bitlayout.compiler.sequences.steps import StepCompiler
from bitlayout.compiler.sequences.tree import (
    Block,
    SequencePlan,
    plans_of,
)
from bitlayout.schema import limits
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.layouts import BUILT_IN_TYPES, FieldSchema, LayoutSchema

# A layout that names what is around it is compiled for each place where that differs.
_MOST_PLACES = 20_000


class FixedLayouts(Protocol):
    def __call__(self, kind: str | LayoutSchema, name: str, path: KeyPath) -> Plan | None:
        """The plan of the type at `path`; None once its fault is reported."""


class SequenceCompiler:
    def __init__(self, named: Mapping[str, LayoutSchema], fixed: FixedLayouts) -> None:
        self.nesting = Nesting(named)
        self.scopes: dict[SequencePlan, Scope] = {}
        self._fixed = fixed
        self._plans: dict[tuple[object, ...], SequencePlan] = {}
        self._unfinished: list[Scope] = []

    def compile(
        self, layout: LayoutSchema, name: str, path: KeyPath
    ) -> tuple[SequencePlan | None, list[Fault]]:
        """The layout on its own, and the new faults."""
        known = len(self.scopes)
        try:
            plan = self._once(layout, name, path, None, "")
            for scope in self._unfinished:
                while scope.postponed:
                    with suppress(AlreadyReported, NeedsOuter, ValueError):
                        scope.fields.type_of(next(iter(scope.postponed)))
        except RecursionError:
            self._plans.clear()
            return None, [Fault(path, limits.TOO_DEEP)]
        finally:
            self._unfinished.clear()
        scopes = list(self.scopes.values())[known:]
        for scope in scopes:
            if wants := scope.outwards[-1].wants if scope.plan.looks_outward else []:
                scope.plan.needs = str(wants[0][1])
            elif scope.outer and scope.plan.looks_outward:
                scope.plan.needs = "it names what is around it"
        is_sound = all(self._is_sound(self.scopes[inner]) for inner in plans_of(plan))
        return plan if is_sound else None, [f for scope in scopes for f in scope.report.faults]

    def wants(self, plan: SequencePlan, of_parents: bool = True) -> list[Fault]:
        """What is wrong with its outward names, if no more layouts will be around it."""
        wants = self.scopes[plan].outwards[-1].wants
        return [
            Fault(where, str(error))
            for where, error in wants
            if of_parents or not isinstance(error, NoParent)
        ]

    @staticmethod
    def _is_sound(scope: Scope) -> bool:
        return scope.is_sound and not scope.report.faults

    def sequential_layout(self, field: FieldSchema) -> LayoutSchema | None:
        inner = self.nesting.layout_of(field)
        return inner if inner and inner.sequential else None

    def nested(self, outer: Scope, name: str, field: FieldSchema, where: KeyPath) -> SequencePlan:
        layout = self.sequential_layout(field)
        assert layout
        if len(self._plans) > _MOST_PLACES:
            message = f"layouts that name their parents lie at more than {_MOST_PLACES:,} places"
            raise BadKey("type", f"{message}, the limit for a source")
        if isinstance(field.type, str):
            return self._once(layout, field.type, ("layouts", field.type), outer, name)
        return self._once(layout, name, (*where, "type"), outer, name)

    def _once(
        self, layout: LayoutSchema, name: str, path: KeyPath, outer: Scope | None, place: str
    ) -> SequencePlan:
        reach = self.nesting.reach(layout)
        looks_outward = reach.parents > 0 or reach.root
        outer = outer if looks_outward else None
        around = []
        if outer:
            scopes = outer.outwards
            places = [place, *(scope.place for scope in scopes)]
            around = [(id(one.plan.declared), at) for one, at in zip(scopes, places, strict=False)]
            # What runs off the end is wanted of the outermost, so that is part of the place too.
            is_rooted = reach.root or reach.parents > len(scopes)
            around = around[: reach.parents] + (around[-1:] if is_rooted else [])
        key = id(layout), *around
        if key not in self._plans:
            schema, named = self.nesting.self_contained(layout), self.nesting.still_named(layout)
            plan = self._plans[key] = SequencePlan(name, layout, schema, named, looks_outward)
            scope = self.scopes[plan] = Scope(plan, Report(path), outer, place)
            self._unfinished.append(scope)
            StepCompiler(self, scope).compile()
        return self._plans[key]

    def fixed_inner(self, name: str, field: FieldSchema, where: KeyPath) -> Plan | None:
        if field.type in BUILT_IN_TYPES:
            return None
        if inner := self._fixed(field.type, name, (*where, "type")):
            return inner
        raise AlreadyReported

    def block(self, scope: Scope, fields: Mapping[str, tuple[FieldSchema, KeyPath]]) -> Block:
        """Each of `fields` comes with the way to its keys in the source."""
        layout = scope.plan.declared
        inners = {name: self.fixed_inner(name, *field) for name, field in fields.items()}
        schemas = {name: schema for name, (schema, _) in fields.items()}
        nested = {name: inner for name, inner in inners.items() if inner}
        report = Report(())
        plan = compile_plan(
            scope.plan.name, leaves.fixed_layout(layout, schemas), {**nested}, report
        )
        for fault in report.faults:
            is_of_a_field = len(fault.path) > 1
            where = fields[str(fault.path[1])][1] if is_of_a_field else scope.report.path
            scope.report.faults.append(Fault((*where, *fault.path[2:]), fault.message))
        if plan is None:
            raise AlreadyReported
        on_byte = any(leaves.needs_a_byte(schemas[name], inners[name], layout) for name in fields)
        return Block(plan, on_byte)
