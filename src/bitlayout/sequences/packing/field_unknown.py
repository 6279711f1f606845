"""A field of a block that is not given, and the choice of its value."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import Pattern
from bitlayout.compiler.stated_values import bounds_text
from bitlayout.engines.operands import Hop
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences.holders import PREFIX
from bitlayout.sequences.packing.unknowns import Unknown
from bitlayout.wording import shown

if TYPE_CHECKING:
    from bitlayout.sequences.packing.numbers import BlockDraft

# How many values in a row are tried against a `when`, beside those near a number in it.
_MOST_TRIED = 512


def pattern_of(hops: list[Hop], raw: int) -> Pattern:
    """The last field's bits in the outermost record."""
    pattern = hops[-1].field.site.pattern(raw, element=hops[-1].element or 0)
    for _, field, _, element in reversed(hops[:-1]):
        assert field.nested
        _, mask, inner_bits = field.nested.wrapped(pattern)
        pattern = field.site.pattern(inner_bits, mask, element or 0)
    return pattern


class FieldUnknown(Unknown):
    def __init__(
        self, draft: "BlockDraft", hops: list[Hop], path: KeyPath, is_solved: bool
    ) -> None:
        has_default = bool(draft.base) or any(hop.field.default for hop in hops)
        super().__init__(is_solved, has_default)
        self._draft, self._hops, self._field = draft, hops, hops[-1].field
        self._name = path if draft.block.is_run else path[1:]
        self._selected: NumberSet | None = None

    def _store(self, raw: int) -> None:
        pattern, record = pattern_of(self._hops, raw), self._draft.record
        pattern.write(record.image)
        pattern.mark(record.taken)
        self.settled()

    def solve(self, value: int, reason: str) -> None:
        field, conversion = self._field, self._field.conversion
        try:
            raw = conversion.encode(value)
            if field.is_missing(raw):
                raise Refusal(f"{shown(value)} would read as missing")
            is_checked = field.bounds and self._draft.packer.check != "none"
            if is_checked and conversion.stored(raw) not in (field.bounds or ()):
                raise Refusal(f"{shown(value)} is too many; it must be {bounds_text(field.schema)}")
        except Refusal as refusal:
            subject = "its prefix " if self._draft.index == PREFIX else ""
            raise self._draft.error(
                f"{subject}can't hold {reason}: {refusal}", self._name
            ) from None
        self._store(raw)

    def select(self, members: Any) -> None:
        conversion = self._field.conversion
        if not isinstance(members, NumberSet):
            if len(members) == 1:
                self._store(conversion.encode(members[0]))
            return
        writable = NumberSet.between(0, 1) if conversion.value_type is bool else conversion.storable
        self._selected = members & (self._selected or writable)
        if self._selected and self._selected.least == self._selected.most:
            self._store(conversion.encoding.raw(self._selected.least))

    def choose(self) -> None:
        if (value := self._best()) is None:
            self.settled()
        else:
            self.solve(value, "the data's size")

    def suppose(self) -> None:
        value = self._best()
        self.supposed = self._current() if value is None else value
        self._draft.packer.solver.add(lambda task: self.wait())  # If nothing solves it, choose.

    def _best(self) -> int | None:
        """None to stay as it is."""
        is_bounded = self.floor is not None or self.ceiling is not None
        if not (is_bounded or (self.is_solved and self.conditions)):
            return None
        values = list(self._candidates(is_bounded))
        value = next(filter(self._suits, values), None)
        if value is None and is_bounded:
            return [*values, (self.ceiling if self.floor is None else self.floor) or 0][0]
        return value

    def _current(self) -> int:
        raw = self._field.read(self._hops[-1].image, self._hops[-1].element or 0)
        return int(self._field.conversion.decode(raw))

    def _suits(self, value: int) -> bool:
        return self.tried(value, lambda: all(condition() for condition in self.conditions))

    def tried(self, value: int, test: Callable[[], bool]) -> bool:
        self.trial = value
        self._draft.packer.solver.moment += 1
        try:
            return test()
        finally:
            self.trial = None
            self._draft.packer.solver.moment += 1

    def _candidates(self, is_bounded: bool) -> Iterator[int]:
        """Values that it may take, the best first."""
        field, conversion = self._field, self._field.conversion
        if self._draft.base and not is_bounded:
            yield self._current()
        least, most = map(int, conversion.range)
        low = max(one for one in (least, self.floor, self.supposed) if one is not None)
        high = most if self.ceiling is None else min(most, self.ceiling)
        if low > high:
            return
        if conversion.value_type is bool:
            yield from range(low, high + 1)
            return
        is_falling = self.floor is None and self.supposed is None and self.ceiling is not None
        values: set[int] = set()
        starts = {low: _MOST_TRIED if self.conditions else 1}
        starts |= {mark - 1: 3 for mark in self.landmarks if low < mark - 1 <= high}
        for start, how_many in starts.items():
            allowed = conversion.between(start, high) & (field.bounds or conversion.storable)
            values.update(self._first_values(allowed - (field.missing or NumberSet()), how_many))
        yield from sorted(values, reverse=is_falling)

    def _first_values(self, stored: NumberSet, how_many: int) -> Iterator[int]:
        """Those at both ends of each interval, since values may fall as stored numbers rise."""
        conversion = self._field.conversion
        for low, high in stored.intervals:
            ends = range(low, min(high + 1, low + how_many)), range(high, high + 1)
            for number in (*ends[0], *ends[1]):
                yield conversion.decode(conversion.encoding.raw(number))
