"""Conditions, sizes and counts as the text of expressions."""

from collections.abc import Callable, Iterable
from keyword import iskeyword
from typing import NamedTuple

from bitlayout.importers.xtce.scalars import truths_among
from bitlayout.importers.xtce.shapes import (
    ALWAYS,
    AllOf,
    Among,
    Amount,
    Condition,
    Linear,
    Path,
)
from bitlayout.importers.xtce.tree import Untaken
from bitlayout.importers.xtce.types import FieldType

# That of an expression. Conditions that build on each other can double at each step.
_MOST_CHARACTERS = 4096


def spelt(names: Iterable[str]) -> str:
    return ".".join(name if _is_a_word(name) else f"field({name!r})" for name in names)


def _is_a_word(name: str) -> bool:
    return name.isidentifier() and name.isascii() and not iskeyword(name)


class Writer(NamedTuple):
    """`find` takes a parameter, and whether its stored number is wanted. It gives how many layouts
    further out that is, and the names that lead to it."""

    find: Callable[[Path, bool], tuple[int, tuple[str, ...]]]

    def _field(self, path: Path, wants_stored: bool = True) -> str:
        levels, names = self.find(path, wants_stored)
        return "parent." * levels + spelt(names)

    def condition(self, condition: Condition) -> str:
        if isinstance(condition, Among):
            # A comparison of a parameter that is absent does not hold.
            guards = [one.condition for one in condition.path if one.condition != ALWAYS]
            parts, word = [*map(self.condition, guards), self._among(condition)], "and"
        else:
            parts = list(map(self.condition, condition.parts))
            word = "and" if isinstance(condition, AllOf) else "or"
        text = _joined(list(dict.fromkeys(parts)), word)
        if len(text) > _MOST_CHARACTERS:
            raise Untaken("its condition is too long")
        return text

    def _among(self, among: Among) -> str:
        type = among.path[-1].shape
        assert isinstance(type, FieldType)
        if (truths := truths_among(type, among.numbers)) is not None:
            name = self._field(among.path, wants_stored=False)
            return _joined([name if truth else f"not {name}" for truth in truths], "or")
        name = self._field(among.path)
        spans = [
            f"{name} == {low}" if low == high else f"{name} >= {low} and {name} <= {high}"
            for low, high in among.numbers.intervals
        ]
        return _joined(spans, "or")

    def amount(self, amount: Amount) -> str:
        if isinstance(amount, int):
            return str(amount)
        if isinstance(amount, Linear):
            name, add = self._field(amount.path), amount.intercept
            text = name if amount.slope == 1 else f"{amount.slope} * {name}"
            return f"{text} {'+' if add > 0 else '-'} {abs(add)}" if add else text
        choices = (f"{number} if {self.condition(one)} else " for one, number in amount.choices)
        # A negative size or count is an error in the packet.
        return f"({''.join(choices)}{-1 if amount.default is None else amount.default})"

    def product(self, amounts: tuple[Amount, ...]) -> str:
        texts = list(map(self.amount, amounts))
        return texts[0] if len(texts) == 1 else " * ".join(f"({text})" for text in texts)

    def in_bytes(self, bits: Amount) -> int | str:
        if isinstance(bits, int):
            return bits // 8
        if isinstance(bits, Linear) and not (bits.slope % 8 or bits.intercept % 8):
            return self.amount(Linear(bits.path, bits.slope // 8, bits.intercept // 8))
        return f"({self.amount(bits)}) // 8"


def _joined(parts: list[str], word: str) -> str:
    if len(parts) < 2:
        return parts[0] if parts else str(word == "and")
    return f" {word} ".join(f"({part})" if " or " in part else part for part in parts)
