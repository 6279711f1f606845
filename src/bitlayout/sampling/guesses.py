"""Values that one variable might take so that an expression holds. The search tries each."""

import math
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from bitlayout.compiler.expressions.terms import (
    COMPARISONS,
    Among,
    Binary,
    NoValue,
    Scope,
    Selected,
    Term,
    Unary,
    subterms,
)
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.sampling.distance import Gap, difference, differing_bits
from bitlayout.sampling.variables import Variable, number_in, size_of

_FRESH_DRAWS = 4
# A variable with no more numbers than this has them all tried.
_FEW_NUMBERS = 40
_MOST_STEPS = 128
_BITWISE = ("&", "|", "^", "%", "popcount")


def _is_bitwise(term: Term) -> bool:
    return isinstance(term, (Unary, Binary)) and term.operator in _BITWISE


class Guesser:
    """It tries values in `variable` as it goes. `measure` is the distance of the whole goal."""

    def __init__(
        self, rng: Random, variable: Variable, scope: Scope, measure: Callable[[Gap], int]
    ) -> None:
        self._rng, self._variable, self._scope, self._measure = rng, variable, scope, measure
        self._start, self._numbers = variable.value, variable.numbers

    def guesses(self, term: Term) -> Iterator[Any]:
        """The cheapest first. Some may be None, or outside the variable's numbers."""
        draw, numbers = self._variable.draw, self._numbers
        assert draw
        if numbers and size_of(numbers) <= _FEW_NUMBERS:
            every = [n for low, high in numbers.intervals for n in range(low, high + 1)]
            yield from self._rng.sample(every, len(every))
            return
        yield from (draw() for _ in range(_FRESH_DRAWS))
        parts = list(subterms(term))
        self._rng.shuffle(parts)
        for part in parts:
            yield from self._for_part(part)
        if numbers:
            yield from (numbers.least, numbers.most)
        if numbers and any(map(_is_bitwise, parts)):
            yield self._descent(differing_bits)
            yield self._descent(difference)

    def _for_part(self, part: Term) -> Iterator[Any]:
        of_value, rng = self._variable.of_value, self._rng
        match part:
            case Selected(members=NumberSet() as members):
                if shared := members & self._numbers:
                    yield from (number_in(rng, shared) for _ in range(_FRESH_DRAWS))
                if others := self._numbers - members:
                    yield number_in(rng, others)
            case Selected(members=tuple() as members):
                yield from map(of_value, rng.sample(members, len(members)))
            case Among(operand, constants):
                for constant in rng.sample(constants, min(len(constants), _FEW_NUMBERS)):
                    yield of_value(constant)
                    yield from self._towards(operand, constant)
            case Binary(operator, left, right) if operator in COMPARISONS:
                sides = self._at(left, self._start), self._at(right, self._start)
                yield from self._towards(Binary("-", left, right), 0, is_bound=operator != "==")
                yield from (of_value(side) for side in sides if side is not None)
                for side, other in ((left, sides[1]), (right, sides[0])):
                    if isinstance(side, Binary) and side.operator == "%" and other:
                        yield from self._congruent(side, other)
            case Binary("%"):
                yield from self._congruent(part, 0)

    def _at(self, term: Term, number: Any) -> Any:
        """None if it has no value there."""
        self._variable.value = number
        try:
            return term.evaluate(self._scope)
        except (NoValue, TypeError, OverflowError):  # Text can't be subtracted.
            return None

    def _line(self, term: Term) -> tuple[int, int] | None:
        """The term's value at the start, and what one more in the variable adds to it."""
        step = 1 if self._start < self._numbers.most else -1
        here, there = self._at(term, self._start), self._at(term, self._start + step)
        if isinstance(here, int) and isinstance(there, int):
            return here, (there - here) * step
        return None

    def _towards(self, term: Term, target: Any, is_bound: bool = False) -> Iterator[int]:
        """Where the term meets `target`; for a bound, first some numbers on either side of that."""
        if not self._numbers or isinstance(target, (str, bytes)):
            return
        for root in self._roots(term, target):
            if is_bound and self._rng.random() < 0.7:
                for low, high in ((self._numbers.least, root), (root, self._numbers.most)):
                    if side := self._numbers & NumberSet.between(low, high):
                        yield number_in(self._rng, side)
                for _ in range(_FRESH_DRAWS):  # Another bound may be close by.
                    reach = self._rng.getrandbits(self._rng.randint(0, root.bit_length()))
                    yield from (root + reach, root - reach)
            yield from (root, root + 1, root - 1)

    def _roots(self, term: Term, target: Any) -> Iterator[int]:
        line = self._line(term)
        if line and line[1] and isinstance(target, int):
            root = self._start + (target - line[0]) // line[1]
            yield root
            if root in self._numbers and self._at(term, root) == target:
                return
        # For what is not a straight line, such as a shift, a division or a float.
        if (here := self._at(term, self._start)) is None:
            return
        for end in (self._numbers.least, self._numbers.most):
            near, far = self._start, end
            if self._is_across(term, far, here < target, target):
                for _ in range(min(_MOST_STEPS, abs(far - near).bit_length())):
                    middle = (near + far) // 2
                    is_across = self._is_across(term, middle, here < target, target)
                    near, far = (near, middle) if is_across else (middle, far)
                yield far

    def _is_across(self, term: Term, number: int, from_below: bool, target: Any) -> bool:
        value = self._at(term, number)
        return value is None or (value >= target if from_below else value <= target)

    def _congruent(self, term: Binary, remainder: Any) -> Iterator[int]:
        """The nearest numbers, on either side, for which `a % m` is `remainder`."""
        line = self._line(term.left) if self._numbers else None
        modulus = self._at(term.right, self._start)
        if not (line and modulus and isinstance(remainder, int)):
            return
        (value, slope), modulus = line, abs(modulus)
        common = math.gcd(slope, modulus)
        if slope and (remainder - value) % common == 0:
            period = modulus // common
            step = (remainder - value) // common * pow(slope // common, -1, period) % period
            yield from self._rng.sample((self._start + step, self._start + step - period), 2)

    def _descent(self, gap: Gap) -> int:
        """Flips each bit that brings the goal nearer. That suits masks and powers of two."""
        variable, numbers = self._variable, self._numbers
        variable.value = best = self._start
        least = self._measure(gap)
        bits = range(max(-numbers.least, numbers.most).bit_length())
        for bit in self._rng.sample(bits, min(len(bits), _MOST_STEPS)):
            variable.value = best ^ 1 << bit
            if least and variable.value in numbers and (now := self._measure(gap)) < least:
                best, least = variable.value, now
        number: int = best
        return number
