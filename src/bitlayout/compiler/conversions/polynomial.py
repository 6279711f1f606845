"""An integer that reads through a calibration polynomial."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any

from bitlayout.compiler.conversions.interface import Refusal
from bitlayout.compiler.conversions.reals import Calibrated
from bitlayout.compiler.encodings import Encoding
from bitlayout.compiler.fast_forms import FastForm, PolynomialForm
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.numeric.floats import Overflow

# A bound admits a value that misses it only by the rounding of a few float operations.
_BOUND_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Polynomial(Calibrated):
    """`coefficients` has the constant first."""

    encoding: Encoding
    coefficients: tuple[float, ...]
    overflow: Overflow

    def _fast_form(self) -> FastForm | None:
        coding = self.encoding.coding
        if coding is None:
            return None
        return PolynomialForm(coding, self.coefficients, self._slope, self.overflow)

    @property
    def is_lossless(self) -> bool:
        return False

    def value_of(self, stored: int) -> float:
        value: float = _horner(self.coefficients, float(stored))
        return value

    @cached_property
    def _turns(self) -> list[int]:
        """The ends of the range, and between them each stored number where the value turns."""
        ratios = [Fraction(coefficient) for coefficient in self.coefficients]
        denominator = max(ratio.denominator for ratio in ratios)  # All are powers of two.
        return _turns([int(ratio * denominator) for ratio in ratios], *self.encoding.range)

    @cached_property
    def _slope(self) -> int:
        if len(self._turns) > 2:
            return 0
        return 1 if self.value_of(self._turns[-1]) >= self.value_of(self._turns[0]) else -1

    def nearest(self, real: float | Fraction) -> int:
        if not self._slope:
            raise Refusal(
                "can't be written, since its polynomial both rises and falls and a value may have "
                "two stored numbers; write the stored number through the codec's raw (--raw)"
            )
        least, most = self.encoding.range
        target = self._slope * real

        def rising(stored: int) -> float:
            # Past each end the curve may turn, so the last step is taken once more.
            if stored < least:
                return 2 * rising(least) - rising(least + 1)
            if stored > most:
                return 2 * rising(most) - rising(most - 1)
            return self._slope * self.value_of(stored)

        above = _first(lambda stored: rising(stored) >= target, least, most)
        short, past = target - rising(above - 1), rising(above) - target
        if short == past:
            return above - above % 2
        return above - 1 if short < past else above

    def between(self, least: Any, most: Any) -> NumberSet:
        low = -math.inf if least is None else self._bound(least)
        high = math.inf if most is None else self._bound(most)
        if math.isfinite(low):
            low -= abs(low) * _BOUND_TOLERANCE
        if math.isfinite(high):
            high += abs(high) * _BOUND_TOLERANCE
        return NumberSet.of(self._within(*run, low, high) for run in pairwise(self._turns))

    def _within(self, start: int, end: int, low: float, high: float) -> tuple[int, int]:
        """The part of a run, along which the value only rises or only falls, that is in bounds."""
        sign = 1 if self.value_of(end) >= self.value_of(start) else -1
        if sign < 0:
            low, high = -high, -low
        first = _first(lambda stored: sign * self.value_of(stored) >= low, start, end)
        past = _first(lambda stored: sign * self.value_of(stored) > high, start, end)
        return first, past - 1

    def extremes(self, stored: NumberSet) -> tuple[float, float]:
        ends = [end for interval in stored.intervals for end in interval]
        turns = [turn for turn in self._turns if turn in stored]
        values = [self.value_of(number) for number in ends + turns]
        return min(values), max(values)


class Constant(Polynomial):
    """Every stored number reads as the one coefficient, as in a DBC signal whose factor is 0."""

    def _fast_form(self) -> FastForm | None:
        """With no slope, it is read fast, and written here."""
        coding, coefficients = self.encoding.coding, (*self.coefficients, 0.0)
        return PolynomialForm(coding, coefficients, 0, self.overflow) if coding else None

    def nearest(self, real: float | Fraction) -> int:
        if float(real) != self.coefficients[0]:
            raise Refusal(f"can only be {self.coefficients[0]:.15g}")
        return 0


def _horner(coefficients: Sequence[Any], x: Any) -> Any:
    value = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        value = value * x + coefficient
    return value


def _first(holds: Callable[[int], bool], low: int, high: int) -> int:
    """Where something that is false and then true starts to hold; `high + 1` if it never does."""
    high += 1
    while low < high:
        middle = (low + high) // 2
        if holds(middle):
            high = middle
        else:
            low = middle + 1
    return low


def _turns(coefficients: list[int], low: int, high: int) -> list[int]:
    """`low`, each integer at which the polynomial turns, and `high`; all in exact arithmetic.

    It turns where its step p(x + 1) - p(x) changes sign. The step is a polynomial of lower degree,
    and between two of its own turns it changes sign at most once.
    """
    if len(coefficients) <= 2 or high - low < 2:
        return [low, high]
    step = [
        sum(math.comb(n, power) * coefficients[n] for n in range(power + 1, len(coefficients)))
        for power in range(len(coefficients) - 1)
    ]
    turns, direction = [low], _sign(_horner(step, low))
    for start, end in pairwise(_turns(step, low, high - 1)):
        arrives = _sign(_horner(step, end))
        if arrives * direction < 0:
            turns.append(_first_of_sign(step, arrives, start, end))
        direction = arrives or direction
    return [*turns, high]


def _first_of_sign(coefficients: list[int], sign: int, low: int, high: int) -> int:
    return _first(lambda x: _sign(_horner(coefficients, x)) == sign, low, high)


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)
