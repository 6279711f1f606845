"""Which registers can be read just to look at them."""

from bisect import bisect_left
from functools import cache

from bitlayout.compiler.access import has_unknown_access, is_write_only, reading_disturbs
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.selection import addresses_taken, by_address
from bitlayout.schema.models import PlacementSchema


class Hazards:
    """The places in a map that reading disturbs."""

    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        disturbs = cache(lambda layout: reading_disturbs(compiled.plans[layout]))
        entries = by_address(entry for entry in compiled.schema.map if disturbs(entry.layout))
        self._starts = [entry.address for entry in entries]
        # Of the entries up to each one, that which ends last.
        self._furthest: list[PlacementSchema] = []
        for entry in entries:
            self._furthest.append(max([entry, *self._furthest[-1:]], key=self._stop))

    def disturbed_by(self, start: int, stop: int) -> PlacementSchema | None:
        """A register that reading these addresses would disturb."""
        before = bisect_left(self._starts, stop)
        if before and self._stop(self._furthest[before - 1]) > start:
            return self._furthest[before - 1]
        return None

    def harm_of_reading(self, entry: PlacementSchema) -> str | None:
        """What a read of this register changes. It is why `modify` is refused."""
        if reading_disturbs(self._compiled.plans[entry.layout]):
            return "reading changes it"
        if other := self.disturbed_by(entry.address, self._stop(entry)):
            return f"reading changes {other.name}"
        return None

    def reason_to_skip(self, entry: PlacementSchema) -> str | None:
        """Why a look at many registers leaves this one out."""
        plan = self._compiled.plans[entry.layout]
        if harm := self.harm_of_reading(entry):
            return harm
        if has_unknown_access(plan):
            return "its access is unknown"
        return "it is write-only" if is_write_only(plan) else None

    def _stop(self, entry: PlacementSchema) -> int:
        return entry.address + addresses_taken(self._compiled, entry)
