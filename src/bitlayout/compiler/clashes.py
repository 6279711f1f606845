"""Finds fields that lay claim to the same bit while both can exist.

One sweep from low bits to high, so the work follows the number of fields and not their pairs.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bitlayout.compiler.plan import Conditions


class Claim(NamedTuple):
    """From bit `start`, a field needs `ones` set and `zeros` clear. Both: sole use."""

    start: int
    ones: int
    zeros: int
    name: str
    when: Conditions

    def against(self, later: "Claim") -> int:
        """The disputed bits, counted from `later.start`."""
        shift = later.start - self.start
        return self.ones >> shift & later.zeros | self.zeros >> shift & later.ones

    def ends_by(self, bit: int) -> bool:
        return self.start + max(self.ones.bit_length(), self.zeros.bit_length()) <= bit


class _Arm:
    """The claims so far under one set of conditions, and their sum."""

    def __init__(self, when: Conditions) -> None:
        self.claims: list[Claim] = []
        self.total = Claim(0, 0, 0, "", when)

    def add(self, claim: Claim) -> None:
        if self.total.ends_by(claim.start):
            self.claims.clear()
        self.claims.append(claim)
        shift = claim.start - self.total.start
        self.total = claim._replace(
            ones=self.total.ones >> shift | claim.ones,
            zeros=self.total.zeros >> shift | claim.zeros,
        )


def _exclusive(first: Conditions, second: Conditions) -> bool:
    return any(name in second and raws.isdisjoint(second[name]) for name, raws in first.items())


def clashes(claims: list[Claim]) -> Iterator[tuple[Claim, Claim]]:
    """Each claim that disputes a bit with one that starts no later, after that one."""
    arms: dict[frozenset[tuple[str, frozenset[int]]], _Arm] = {}
    # Open arms by their innermost selector and its value, so that rival arms never meet.
    open_arms: dict[str, dict[int, dict[_Arm, None]]] = defaultdict(lambda: defaultdict(dict))
    for claim in sorted(claims, key=lambda claim: claim.start):
        seen = set()
        for selector, by_value in list(open_arms.items()):
            for value in claim.when.get(selector) or list(by_value):
                for arm in list(by_value.get(value, ())):
                    if arm.total.ends_by(claim.start):
                        del by_value[value][arm]
                    elif arm not in seen and not _exclusive(arm.total.when, claim.when):
                        seen.add(arm)
                        if arm.total.against(claim):
                            yield from ((c, claim) for c in arm.claims if c.against(claim))
                if not by_value.get(value, True):
                    del by_value[value]
            if not by_value:
                del open_arms[selector]
        key = frozenset(claim.when.items())
        own = arms.get(key) or arms.setdefault(key, _Arm(claim.when))
        own.add(claim)
        selector = list(claim.when)[-1] if claim.when else ""
        for value in claim.when.get(selector, [0]):
            open_arms[selector][value][own] = None
