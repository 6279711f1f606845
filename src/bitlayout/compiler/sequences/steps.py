"""Cuts a sequential layout into steps: its longest fixed runs, and the fields between them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from bitlayout.compiler.checksums import field_algorithm
from bitlayout.compiler.expressions.checking import checked
from bitlayout.compiler.expressions.terms import Constant, Expression, Requirement
from bitlayout.compiler.expressions.types import type_of_field
from bitlayout.compiler.sequences import alignment, keys, leaves
from bitlayout.compiler.sequences.fields import FieldCompiler, resolved
from bitlayout.compiler.sequences.scopes import AlreadyReported, NeedsOuter, Scope, type_of
from bitlayout.compiler.sequences.tree import (
    Computed,
    SequenceChecksum,
    Step,
    least_bits,
)
from bitlayout.numeric import round_up_to
from bitlayout.schema import limits
from bitlayout.schema.faults import KeyPath
from bitlayout.schema.layouts import FieldSchema
from bitlayout.schema.validation import BROKEN_FIELD

if TYPE_CHECKING:
    from bitlayout.compiler.sequences.layouts import SequenceCompiler

# Stands for a field until it is compiled, or for good if it can't be.
_UNKNOWN = Computed(Expression("", Constant(0), "integer"))


class StepCompiler:
    """Compiles one layout's fields in order, gathering the fixed ones into a run."""

    def __init__(self, compiler: "SequenceCompiler", scope: Scope) -> None:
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
