"""The bad records that have been left out."""

from collections import Counter
from collections.abc import Callable

from bitlayout.errors import DecodeError
from bitlayout.wording import counted


class Skipped:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._firsts: dict[str, str] = {}

    def count(self, reason: str, error: DecodeError) -> None:
        self._counts[reason] += 1
        self._firsts.setdefault(reason, str(error))

    def count_cut_short(self, error: DecodeError) -> None:
        self.count("being cut short", error)

    def report(self, warn: Callable[[str], None]) -> None:
        for reason, count in self._counts.most_common():
            first = self._firsts[reason]
            warn(f"skipped {counted(count, 'record')} for {reason}; the first is {first}")
