"""Cuts a sequential layout into steps: its longest fixed runs, and the fields between them."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

from bitlayout.compiler.checksums import field_algorithm
from bitlayout.compiler.expressions.checking import checked
from bitlayout.compiler.expressions.names import NoParent
from bitlayout.compiler.expressions.terms import Constant, Expression, Requirement
from bitlayout.compiler.expressions.types import type_of_field
from bitlayout.compiler.passes import compile_plan
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.report import BadKey, Report
from bitlayout.compiler.sequences import alignment, keys, leaves
from bitlayout.compiler.sequences.fields import FieldCompiler, resolved
from bitlayout.compiler.sequences.nesting import Nesting
from bitlayout.compiler.sequences.scopes import AlreadyReported, NeedsOuter, Scope, type_of
from bitlayout.compiler.sequences.tree import (
    Block,
    Computed,
    SequenceChecksum,
    SequencePlan,
    Step,
    least_bits,
    plans_of,
)
from bitlayout.numeric import round_up_to
from bitlayout.schema import limits
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.layouts import BUILT_IN_TYPES, FieldSchema, LayoutSchema
from bitlayout.schema.validation import BROKEN_FIELD

# A layout that names what is around it is compiled for each place where that differs.
_MOST_PLACES = 20_000
# Stands for a field until it is compiled, or for good if it can't be.
_UNKNOWN = Computed(Expression("", Constant(0), "integer"))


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
            _Steps(self, scope).compile()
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


class _Steps:
    """Compiles one layout's fields in order, gathering the fixed ones into a run."""

    def __init__(self, compiler: SequenceCompiler, scope: Scope) -> None:
        self._compiler, self._scope = compiler, scope
        self._plan, self._layout = scope.plan, scope.plan.declared
        self._run: dict[str, FieldSchema] = {}
        self._run_bits = 0
        self._phase: alignment.Phase = 0

    def compile(self) -> None:
        plan, report = self._plan, self._scope.report
        keys.check_layout_keys(self._layout, report)
        if name := self._compiler.nesting.always_holds_itself(self._layout):
            hint = "put it under a when or a switch, or in an array"
            report.field(name, "type", f"{plan.name} would hold itself without end; {hint}")
        if report.faults:
            self._scope.types |= dict.fromkeys(self._layout.fields, AlreadyReported())
            return
        for name, field in self._layout.fields.items():
            self._attempt([name], partial(self._add, name, field))
        self._end_run()
        plan.step_of = {name: i for i, step in enumerate(plan.steps) for name in step.names}
        always = (step.skip + least_bits(step.node) for step in plan.steps if not step.when)
        plan.least_bits = round_up_to(sum(always), 8)
        plan.checksums = self._checksums()
        plan.requires = self._requirements()

    def _attempt(self, names: list[str], work: Callable[[], None]) -> None:
        try:
            work()
        except (AlreadyReported, NeedsOuter) as failure:
            self._scope.types |= dict.fromkeys(names, type(failure)())
            self._scope.is_sound &= isinstance(failure, NeedsOuter)
            self._phase = None
            if not any(names[0] in step.names for step in self._plan.steps):
                self._plan.steps += [Step((name,), None, 0, None, _UNKNOWN) for name in names]

    def _field(self, name: str) -> FieldCompiler:
        field = self._layout.fields[name]
        return FieldCompiler(self._compiler, self._scope, name, field, self._where(name))

    def _where(self, name: str) -> KeyPath:
        return (*self._scope.report.path, "fields", name)

    def _add(self, name: str, field: FieldSchema) -> None:
        try:
            if field is BROKEN_FIELD:
                raise AlreadyReported
            with self._field(name).reporting():
                keys.check_field_keys(field, is_a_case=False)
            bits = self._fixed_bits(name, field)
        except AlreadyReported:
            self._end_run()
            raise
        if bits is not None:
            self._add_to_run(name, field, bits)
            return
        self._end_run()
        index = len(self._plan.steps)
        self._plan.steps.append(Step((name,), None, 0, None, _UNKNOWN))
        if field.seek is not None:
            work = partial(self._set_step, name, index)
        elif field.value is not None and self._scope.outer:
            work = partial(self._set_value, name, index, self._field(name).when())
        else:
            self._set_step(name, index)
            return
        self._scope.postponed[name] = partial(self._attempt, [name], work)

    def _fixed_bits(self, name: str, field: FieldSchema) -> int | None:
        """None for a field that can't be in a run."""
        bare = keys.without(field, ("when", "align"))
        if (
            keys.varying_key(bare)
            or leaves.is_span(field)
            or self._compiler.sequential_layout(field)
        ):
            return None
        bits = leaves.fixed_bits(field, self._compiler.fixed_inner(name, field, self._where(name)))
        return None if field.count and bits > limits.RECORD_BITS else bits

    def _add_to_run(self, name: str, field: FieldSchema, bits: int) -> None:
        inner, skip = self._compiler.fixed_inner(name, field, self._where(name)), field.skip or 0
        # A run's own bytes are the record's only if the run starts on one.
        is_on_a_byte = self._run_start == 0 and (self._run_bits + skip) % 8 == 0
        is_misplaced = leaves.needs_a_byte(field, inner, self._layout) and not is_on_a_byte
        is_full = self._run_bits + skip + bits > limits.RECORD_BITS
        if field.when or field.align or is_misplaced or is_full:
            self._end_run()
        self._run_bits += bits + (skip if self._run else 0)
        self._run[name] = field
        if field.when:
            self._end_run()

    @property
    def _run_start(self) -> alignment.Phase:
        first = next(iter(self._run.values()), None)
        return self._start_of(first) if first else None

    def _start_of(self, field: FieldSchema) -> alignment.Phase:
        return 0 if field.align else alignment.moved(self._phase, field.skip or 0)

    def _end_run(self) -> None:
        run, self._run, self._run_bits = self._run, {}, 0
        if run:
            self._attempt(list(run), partial(self._add_run, run))

    def _add_run(self, run: dict[str, FieldSchema]) -> None:
        first = next(iter(run))
        when = self._field(first).when()
        fields = {}
        for name, field in run.items():
            outer_keys = ("when", "align", "checksum", *(["skip"] if name == first else []))
            fields[name] = keys.without(field, outer_keys), self._where(name)
        block = replace(self._compiler.block(self._scope, fields), is_run=True)
        step = Step(tuple(run), when, run[first].skip or 0, run[first].align, block)
        self._advance(step)
        self._plan.steps.append(step)
        self._scope.types |= {name: type_of_field(block.plan.fields[name]) for name in run}

    def _set_step(self, name: str, index: int) -> None:
        field, compiler = self._layout.fields[name], self._field(name)
        step = Step((name,), compiler.when(), field.skip or 0, field.align, compiler.node())
        self._advance(step)
        self._plan.steps[index] = step
        self._scope.types[name] = type_of(step.node, self._compiler.scopes)

    def _set_value(self, name: str, index: int, when: Expression | None) -> None:
        """It is worked out when it is asked for, so it may name what follows its own layout."""
        node = self._field(name).node()
        self._plan.steps[index] = Step((name,), when, 0, None, node)
        self._scope.types[name] = type_of(node, self._compiler.scopes)

    def _advance(self, step: Step) -> None:
        name = step.names[0]
        with self._field(name).reporting():
            end = alignment.after(step.node, self._start_of(self._layout.fields[name]))
        self._phase = alignment.either(end, self._phase) if step.when else end

    def _checksums(self) -> tuple[SequenceChecksum, ...]:
        found, report = [], self._scope.report
        for name, schema in self._layout.fields.items():
            run = self._plan.steps[index := self._plan.step_of[name]].run
            if run and (stated := schema.checksum):
                field = run.plan.fields[name]
                if algorithm := report.attempt(name, field_algorithm, field, stated):
                    found.append(SequenceChecksum(index, field, algorithm, stated))
        whole = [one for one in found if not one.schema.start and one.schema.stop is None]
        always = [one.field.name for one in whole if not self._plan.steps[one.step].when]
        if len(always) > 1:
            message = f"checksums cover each other ({' -> '.join(always)})"
            report.field(always[0], "checksum", f"{message}; give one a start or a stop")
        return tuple(found)

    def _requirements(self) -> tuple[Requirement, ...]:
        found = []
        for text, message in self._layout.messages.items():
            where = (*self._scope.report.path, *self._layout.path_of_rule(text))
            try:
                expression = resolved(self._scope, where, text, partial(checked, text))
                found.append(Requirement(expression, message))
            except AlreadyReported:
                self._scope.is_sound = False
            except NeedsOuter:
                continue
        return tuple(found)
