"""The drafts of a `switch` and of a `value`, which both follow from other fields."""

from typing import Any

from bitlayout.compiler.expressions.terms import (
    Absent,
    NoValue,
)
from bitlayout.compiler.sequences.tree import Choice, Computed
from bitlayout.sequences import messages
from bitlayout.sequences.packing import solver
from bitlayout.sequences.packing.draft import (
    Draft,
    DraftScope,
    ForItsCase,
    NoWindowYet,
    is_given,
)
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.packing.solver import Resort, Task
from bitlayout.sequences.packing.unknowns import Pending, Waiting, known
from bitlayout.sequences.parts import Part
from bitlayout.wording import shown


class ChoiceDraft(Draft):
    node: Choice
    is_a_choice = True

    def take(self, value: Any) -> None:
        self._value, self._chosen = value, Pending()
        self._inner: Draft | None = None
        if self.packer.is_editing and self.base:
            self._choose(self.base.found)
            self.packer.judgements.append(self._judge)
            return
        try:
            self._choose(self._case())
        except Waiting:
            self.packer.solver.add(self._await_key)

    def _case(self) -> int:
        try:
            key = known(self.evaluate(self.node.key, "switch", DraftScope(self)))
        except NoWindowYet:
            raise self.error("its switch names remaining(), which packing can't know") from None
        case = self.node.index_of.get(key, self.node.otherwise)
        if case is None:
            raise self.error(messages.no_case(self.node, shown(key)))
        return case

    def _await_key(self, task: Task) -> None:
        try:
            case = self._case()
        except Waiting as waiting:
            if (unknowns := waiting.unknowns) and (is_given(self._value) or self.base):
                task.resorts[Resort.CHOOSE_CASE] = lambda: solver.choose_all(unknowns)
            raise
        self._choose(case)

    def _choose(self, index: int) -> None:
        self._index, case, base = index, self.node.cases[index], self.base
        if case.node:
            inner_base = base.children[0] if base and base.found == index else None
            value = (
                self._value.read(case.node) if isinstance(self._value, ForItsCase) else self._value
            )
            self._inner = self.packer.draft(case.node, self, 0, value, inner_base)
        elif is_given(self._value):
            raise self.error(f"takes no value in the case {case.name} of {self.node.key.text}")
        self._chosen.settled()

    def _judge(self) -> None:
        if (case := self._case()) != self._index:
            old, new = (self.node.cases[index].name for index in (self._index, case))
            raise self.error(f"would go from the case {old} to {new}; {messages.CHANGE_BOTH}")

    def child(self, index: int) -> Draft | None:
        self._chosen.wait()
        return self._inner

    def is_blank(self) -> bool:
        inner = self.child(0)
        return inner is not None and inner.is_blank()

    def measure(self) -> int:
        inner = self.child(0)
        return inner.size() if inner else 0

    def write(self, output: Output, at: int) -> None:
        if self._inner:
            self._inner.write(output, at)

    def compare(self, part: Part) -> None:
        if part.found != self._index:
            raise self.misread(f"as the case {self.node.cases[part.found].name}")
        if self._inner and part.children[0]:
            self._inner.compare(part.children[0])


class ComputedDraft(Draft):
    node: Computed
    _known: tuple[int, Any] = (-1, None)

    def computed(self) -> Any:
        moment = self.packer.solver.moment
        if self._known[0] != moment:
            try:
                self._known = moment, self.node.expression.term.evaluate(DraftScope(self))
            except NoWindowYet:
                raise
            except NoValue:
                raise Absent(f"{self.path[-1]} has no value") from None
        return self._known[1]
