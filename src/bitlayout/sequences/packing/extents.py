"""A size or a count, as an equation to solve."""

from bitlayout.compiler.expressions.terms import Asked, Expression, Reading, subterms
from bitlayout.compiler.sequences.tree import Extent
from bitlayout.schema.faults import dotted
from bitlayout.sequences import messages
from bitlayout.sequences.holders import PREFIX
from bitlayout.sequences.packing import solver
from bitlayout.sequences.packing.draft import UNSET, Draft, DraftScope, NoWindowYet
from bitlayout.sequences.packing.numbers import BlockDraft, prefix_value
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.packing.solver import Resort, Task
from bitlayout.sequences.packing.unknowns import Linear, Pending, Waiting
from bitlayout.wording import counted, shown


class Measured(Draft):
    """Something with an extent, which may be a prefix."""

    prefix: BlockDraft | None = None

    def _take_extent(self, extent: Extent, key: str) -> None:
        self._extent, self._key, self._decided = extent, key, Pending()
        if not isinstance(extent, Expression):
            prefix = self.packer.draft(extent, self, PREFIX, UNSET, self.base and self.base.prefix)
            assert isinstance(prefix, BlockDraft)
            self.prefix = prefix

    def _prefix_bits(self) -> int:
        return self.prefix.size() if self.prefix else 0

    def _stated(self, task: Task | None = None) -> Linear | int | None:
        """None if only reading the record back can tell."""
        extent = self._extent
        if not isinstance(extent, Expression):
            assert self.prefix
            return prefix_value(self.prefix)  # type: ignore[no-any-return]
        try:
            value = self.evaluate(extent, self._key, DraftScope(self))
        except NoWindowYet:
            return None
        except Waiting as waiting:
            if task and (unknowns := waiting.unknowns):
                task.resorts[Resort.NARROW] = lambda: solver.narrow(unknowns)
            raise
        if not isinstance(value, Linear):
            return int(value)
        asked = (term.query for term in subterms(extent.term) if isinstance(term, Asked))
        return None if "remaining" in asked else value

    def _match(self, task: Task, actual: int, noun: str) -> None:
        """Have the extent come to exactly `actual`."""
        stated = self._stated(task)
        if isinstance(stated, Linear):
            unknown, factor = solver.only_unknown(task, stated)
            value, left_over = divmod(actual - stated.constant, factor)
            if left_over:
                raise self.error(
                    f"has {counted(actual, noun)}, which its {self._key}, {self._text}, "
                    f"can't come to; it goes in steps of {shown(abs(factor))}"
                )
            unknown.solve(value, f"the {counted(actual, noun)} of {dotted(self.path)}")
        elif stated is not None and stated != actual:
            self._disagree(stated, actual, noun)

    def _at_least(self, task: Task, least: int, noun: str, resort: Resort, spare: int = 0) -> int:
        """The extent. If it is free to, it has room for `spare` more."""
        stated = self._stated(task)
        if isinstance(stated, Linear):
            raise solver.bound(task, stated, least + spare, resort)
        if stated is not None and stated < least:
            self._disagree(stated, least, noun)
        return least + spare if stated is None else max(stated, least)

    @property
    def _text(self) -> str:
        return self._extent.text if isinstance(self._extent, Expression) else "a prefix"

    def _disagree(self, stated: int, actual: int, noun: str) -> None:
        if not self.packer.is_judging:
            return
        extent, claim = self._extent, f"its {self._key} is {shown(stated)}"
        assert isinstance(extent, Expression)  # A prefix is never given, so it always agrees.
        if stated < 0:
            raise self.error(messages.negative(self._key, extent.quoted(DraftScope(self)), stated))
        if isinstance(extent.term, Reading):
            claim = f"its {self._key}, {extent.text}, is {shown(stated)}"
        elif extent.text != str(stated):
            claim += f", from {extent.quoted(DraftScope(self))}"
        raise self.error(f"has {counted(actual, noun)}, but {claim}")

    def _write_prefix(self, output: Output, at: int) -> int:
        if self.prefix:
            self.prefix.write(output, at)
        return at + self._prefix_bits()
