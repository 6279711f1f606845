"""The draft of a layout: which of its fields are there, and where."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from bitlayout.compiler.expressions.terms import (
    Binary,
    NoValue,
    Selected,
    Term,
    conjuncts,
)
from bitlayout.compiler.sequences.roles import equalities, is_about_sizes, leaves_in
from bitlayout.compiler.sequences.tree import Computed, Reference, Seek, Step
from bitlayout.errors import EncodeError, error_at
from bitlayout.numeric import round_up_to
from bitlayout.schema import limits
from bitlayout.schema.faults import dotted
from bitlayout.sequences import checks, messages
from bitlayout.sequences.checksums import PlacedChecksum
from bitlayout.sequences.holders import Holder
from bitlayout.sequences.packing import conditions
from bitlayout.sequences.packing.draft import (
    UNSET,
    Draft,
    DraftScope,
    NoWindowYet,
    is_given,
)
from bitlayout.sequences.packing.numbers import BlockDraft, run_values
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.packing.solver import Resort, Task
from bitlayout.sequences.packing.unknowns import Pending, Waiting, known
from bitlayout.sequences.parts import Part, PartScope
from bitlayout.wording import counted, shown, suggestion


class _Presence(Pending):
    """Whether a field that is not given is there. A selector that is needed has to be."""

    def __init__(self, layout: "LayoutDraft", index: int) -> None:
        super().__init__()
        self.require = partial(layout.require, index)


class LayoutDraft(Draft):
    node: Reference

    def take(self, value: Any) -> None:
        plan = self.node.plan
        if len(self.layouts()) > limits.SEQUENCE_DEPTH:
            raise error_at(
                EncodeError, self.path[:1], f"{self.path[0]}: {limits.SEQUENCE_TOO_DEEP}"
            )
        self._values = self._by_name(value)
        self._is_assigned = self.packer.is_editing and (is_given(value) or not self.base)
        self._children: list[Draft | None] = [None] * len(plan.steps)
        self._presences = [_Presence(self, index) for index in range(len(plan.steps))]
        # The start of each step so far, and where the fields before the next one end.
        self._starts: list[int] = []
        self._ends = [0]
        needed = {step.when.text for step in plan.steps if step.when and self._is_given(step)}
        for index, step in enumerate(plan.steps):
            if step.when is None or isinstance(step.node, Computed):
                self._decide(index, True)
            elif self.packer.is_editing and self.base and not self._is_given(step):
                self._keep(index)
            elif step.when.text in needed:
                self.require(index)
            else:
                self.packer.solver.add(partial(self._await_condition, index))
        for requirement in plan.requires:
            for equality in equalities(requirement.expression):
                if self._is_to_solve(equality):
                    self.packer.solver.add(partial(self._solve, equality))

    def _is_to_solve(self, equality: Binary) -> bool:
        """An edit keeps up only what follows from a size. Other fields are changed in turn."""
        if not (self.packer.is_editing and self.base) or is_about_sizes(equality):
            return True
        names_a_size = not self.packer.engine.roles.sizing.isdisjoint(leaves_in([equality]))
        return names_a_size and conditions.may_hold(equality, PartScope(self.base, self.base.end))

    def _by_name(self, value: Any) -> Mapping[str, Any]:
        plan = self.node.plan
        if not is_given(value):
            return {}
        if isinstance(value, (tuple, list)):
            if len(value) != len(plan.step_of):
                wanted = f"{counted(len(plan.step_of), 'value')}, one for each field of {plan.name}"
                raise self.error(f"needs {wanted}, not {len(value)}")
            return dict(zip(plan.step_of, value, strict=True))
        if not isinstance(value, Mapping):
            raise self.error(
                f"{shown(value)} is not a {plan.name}; give a record, a mapping or a tuple"
            )
        for name in value:
            if name not in plan.step_of:
                message = (
                    f"{plan.name} has no field {shown(name)}; {suggestion(name, plan.step_of)}"
                )
                prefix = f"{dotted(self.path)}: " if self.path else ""
                raise error_at(EncodeError, (*self.path, str(name)), prefix + message)
        return value

    def _is_given(self, step: Step) -> bool:
        is_computed = isinstance(step.node, Computed)
        return not is_computed and any(is_given(self._values.get(name)) for name in step.names)

    def _scope(self, index: int) -> DraftScope:
        return DraftScope(self, lambda: self._end_before(index))

    # Which fields are there

    def _decide(self, index: int, is_present: bool) -> None:
        step = self.node.plan.steps[index]
        if is_present:
            run, values = step.run, self._values
            value = run_values(run, values) if run else values.get(step.names[0], UNSET)
            base = self.base and self.base.children[index]
            self._children[index] = self.packer.draft(step.node, self, index, value, base)
        self._presences[index].settled()

    def _keep(self, index: int) -> None:
        assert self.base
        self._decide(index, self.base.children[index] is not None)
        self.packer.judgements.append(partial(self._judge, index))

    def require(self, index: int) -> None:
        """The field is there, so its selectors must say so."""
        when = self.node.plan.steps[index].when
        assert when
        self._decide(index, True)
        self.packer.judgements.append(partial(self._judge, index))
        for term in () if self.packer.is_editing and self.base else conjuncts(when.term):
            self.packer.solver.add(partial(self._steer, term, index))

    def _steer(self, term: Term, index: int, task: Task) -> None:
        """Have the unknowns of one condition take values that suit it, where packing may."""
        scope = self._scope(index)
        try:
            known(term.evaluate(scope))
        except NoValue:
            return None
        except Waiting as waiting:
            if not waiting.unknowns:
                first = waiting.on[0]
                if isinstance(term, Selected) and isinstance(first, _Presence):
                    first.require()
                    return self._steer(term, index, task)
                raise
            for unknown in waiting.unknowns:
                unknown.conditions.append(partial(conditions.may_hold, term, scope))
                unknown.landmarks.update(conditions.numbers_in(term))
                if isinstance(term, Selected) and conditions.is_direct(term):
                    unknown.select(term.members)

    def _holds(self, index: int) -> bool:
        step = self.node.plan.steps[index]
        assert step.when
        return bool(self.evaluate(step.when, "when", self._scope(index), step.names[:1]))

    def _await_condition(self, index: int, task: Task) -> None:
        if self._presences[index].is_settled:
            return
        if self.base:
            task.resorts[Resort.KEEP] = partial(self._keep, index)
        try:
            is_present = conditions.as_supposed(partial(self._holds, index), task)
        except NoWindowYet:
            is_present = bool(self.base and self.base.children[index])
        except Waiting as waiting:
            raise Waiting(*waiting.on, self._presences[index]) from None
        self._decide(index, is_present)
        self.packer.judgements.append(partial(self._judge, index))

    def _judge(self, index: int) -> None:
        step, is_present = self.node.plan.steps[index], self._children[index] is not None
        with suppress(NoWindowYet):
            if step.when and self._holds(index) != is_present:
                raise self._wrong_presence(index)

    def _wrong_presence(self, index: int) -> EncodeError:
        step = self.node.plan.steps[index]
        assert step.when
        values = step.when.values_text(self._scope(index))
        is_there = self._children[index] is not None
        verb, link = ("exists only", "but") if is_there else ("is not given, but exists", "and")
        message = f"{verb} when {step.when.text}" + (f", {link} {values}" if values else "")
        hint = f"; {messages.CHANGE_BOTH}" if self.packer.is_editing else ""
        return self.error(message + hint, step.names[:1])

    def child(self, index: int) -> Holder | None:
        self._presences[index].wait()
        step = self.node.plan.steps[index]
        if step.when and isinstance(step.node, Computed) and not self._holds(index):
            return None
        return self._children[index]

    def _solve(self, equality: Binary, task: Task) -> None:
        scope = DraftScope(self, lambda: round_up_to(self._end_before(len(self._children)), 8))
        conditions.solve_equality(equality, scope, task, f"what {self.node.plan.name} requires")

    # Where they are

    def _end_before(self, index: int) -> int:
        steps = self.node.plan.steps
        while (next_step := len(self._starts)) < index:
            step, at = steps[next_step], self._ends[-1]
            takes_room = not isinstance(step.node, (Computed, Seek))
            if takes_room or isinstance(step.node, Seek):
                self._presences[next_step].wait()
            child = self._children[next_step] if takes_room else None
            start = self._aligned(step, at) if child else at
            self._ends.append(start + child.size() if child else at)
            self._starts.append(start)
        return self._ends[index]

    @staticmethod
    def _aligned(step: Step, at: int) -> int:
        return round_up_to(at + step.skip, 8 * step.align) if step.align else at + step.skip

    def start_of(self, child: Draft) -> int:
        return self._aligned(self.node.plan.steps[child.index], self._end_before(child.index))

    def measure(self) -> int:
        end = self._end_before(len(self._children))
        if self.base and (last := list(checks.gaps(self.base))[-1])[0] - self.base.start == end:
            return last[1] - self.base.start  # Its padding may have been cut short.
        return round_up_to(end, 8 * (self.node.plan.align or 1))

    def write(self, output: Output, at: int) -> None:
        plan, end = self.node.plan, at + self.size()
        if at % 8:
            raise self.error(messages.off_a_byte(at))
        for child, start in zip(self._children, self._starts, strict=True):
            if child:
                child.write(output, at + start)
        if self.base:
            gaps = zip(
                self._ends, [*self._starts, self.size()], checks.gaps(self.base), strict=True
            )
            for start, stop, (old_start, old_stop) in gaps:
                if stop - start == old_stop - old_start:
                    data = self.base.source.data
                    output.copy(self, at + start, data, old_start, stop - start, plan.is_msb_first)
        is_left_alone = self.base and self.packer.check == "none"
        output.checksums.append(
            [
                PlacedChecksum(checksum, run.block, at + self._starts[checksum.step], at, end)
                for checksum in (() if is_left_alone else plan.checksums)
                if isinstance(run := self._children[checksum.step], BlockDraft)
                and not run.has_given(checksum.field.name)
            ]
        )

    def compare(self, part: Part) -> None:
        for index, (step, child) in enumerate(
            zip(self.node.plan.steps, self._children, strict=True)
        ):
            if isinstance(step.node, Computed):
                continue
            found = part.child(index)
            if (child is None) != (found is None):
                assert step.when
                how = "as absent: it exists only" if child else "as present: it exists"
                raise self.misread(f"{how} when {step.when.text}", step.names[:1])
            if child and found:
                child.compare(found)
        super().compare(part)
        end = part.start + round_up_to(self._ends[-1], 8)
        is_checked = self._is_assigned and self.packer.check != "none"
        for requirement in self.node.plan.requires if is_checked else ():
            if message := requirement.fault(PartScope(part, end)):
                raise self.error(message)
