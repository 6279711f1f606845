"""Which class each sequential layout becomes, and in what order Python can define them."""

from collections.abc import Iterator

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.diagrams.sequence_rows import FieldRow, field_rows, with_cases
from bitlayout.errors import LayoutError
from bitlayout.wording import listed


class Nesting:
    """Every layout has a title: its name, or else the way to where it is written."""

    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        self.fixed: dict[str, Plan] = dict(compiled.plans)
        self.sequences: dict[str, SequencePlan] = {}
        self.rows: dict[str, list[FieldRow]] = {}
        # For each layout, the titles of those in it by the way to their rows.
        self.inner: dict[str, dict[tuple[str, ...], str]] = {}
        for name, plan in compiled.sequences.items():
            self._enter(name, plan)

    def _enter(self, title: str, plan: SequencePlan) -> None:
        if title in self.sequences:
            return
        self.sequences[title] = self._compiled.sequences.get(title, plan)
        self.rows[title], self.inner[title] = field_rows(self.sequences[title]), {}
        for path, row in with_cases(self.rows[title]):
            if row.inner is None:
                continue
            own = self.inner[title][path] = row.inner_name or self._free(".".join((title, *path)))
            if isinstance(row.inner, Plan):
                self.fixed.setdefault(own, row.inner)
            else:
                self._enter(own, row.inner)

    def _free(self, title: str) -> str:
        while title in self._compiled.schema.layouts or title in self.fixed or title in self.rows:
            title += "_"
        return title

    def in_order(self) -> Iterator[tuple[str, set[str]]]:
        """Each after those that it names, and with those that it must write in place.

        A class can name itself and earlier ones. So of layouts that hold each other, the first
        writes out the others. A class with no fields is only a base, so no empty layout is one.
        """
        waiting = {title: None for title, rows in self.rows.items() if rows}
        empty = self.rows.keys() - waiting.keys()
        while waiting:
            needs = {title: self._reached(title, waiting) - {title} for title in waiting}
            ready = [(title, needs[title]) for title in waiting if not needs[title]]
            for title, in_place in ready or [self._first_of_a_cycle(needs)]:
                del waiting[title]
                yield title, in_place | empty

    def _reached(self, title: str, among: dict[str, None]) -> set[str]:
        found: set[str] = set()
        pending = [title]
        while pending:
            new = {one for one in self.inner[pending.pop()].values() if one in among} - found
            found |= new
            pending += new
        return found

    def _first_of_a_cycle(self, needs: dict[str, set[str]]) -> tuple[str, set[str]]:
        for title, others in needs.items():
            rest = dict.fromkeys(others)
            if all(title in needs[one] and one not in self._reached(one, rest) for one in others):
                return title, others
        tangled = (title for title in needs if any(title in needs[one] for one in needs[title]))
        raise LayoutError(
            f"{listed(tangled, 'and')} hold each other in more ways than classes can declare; "
            "export them as yaml, and load that"
        )
