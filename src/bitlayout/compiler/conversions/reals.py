"""Conversions whose values are floats: an integer with a float scale, and the float formats."""

import math
from abc import abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from bitlayout.compiler.conversions.interface import Conversion, Refusal, Unfit
from bitlayout.compiler.encodings import Encoding
from bitlayout.compiler.fast_forms import FastForm, FloatForm, ScaledForm
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.numeric import FloatFormat
from bitlayout.numeric.floats import Overflow, Rounding, exact_real
from bitlayout.schema import literals
from bitlayout.wording import shown

# With a few roundings each way, a float still tells this many steps from zero apart.
_STEPS_TOLD_APART = 2**50


class Real(Conversion):
    """What the conversions to float share."""

    value_type = float

    def parse(self, value: Any) -> Any:
        return literals.parse_number(value) if isinstance(value, str) else value

    def _real(self, value: Any) -> float | Fraction:
        try:
            return exact_real(value)
        except (ValueError, TypeError):  # A null Arrow integer has an `__index__` that fails.
            raise Refusal(f"{shown(value)} is not a number") from None

    def _bound(self, bound: Any) -> float:
        value = self.parse(bound)
        if type(value) not in (int, float) or value != value:
            raise Refusal(f"{shown(value)} is not a number")
        return float(value)


class Calibrated(Real):
    """An integer that stands for a measurement. A value is written as the nearest one."""

    overflow: Overflow

    @abstractmethod
    def value_of(self, stored: int) -> float:
        """What a stored number reads as."""

    @abstractmethod
    def nearest(self, real: float | Fraction) -> int:
        """The nearest stored number, or the one just past the end that `real` lies beyond."""

    def range_text(self, least: Any, most: Any) -> str:
        return f"{least:.15g} to {most:.15g}"

    def decode(self, raw: int) -> float:
        return self.value_of(self.encoding.stored(raw))

    def encode(self, value: Any) -> int:
        real = value if type(value) is float else self._real(value)
        if real != real:
            raise Unfit("NaN can't be stored", self.allowed)
        stored = self.nearest(real)
        least, most = self.encoding.range
        if least <= stored <= most:
            return self.encoding.raw(stored)
        # Past 53 bits, the value that the last raw number reads as may itself round outwards.
        if self.range[0] <= real <= self.range[1] or self.overflow == "saturate":
            return self.encoding.raw(least if stored < least else most)
        raise Unfit(f"{shown(value)} is out of range", self.allowed)

    def has_synonym(self, raw: int) -> bool:
        # A float may be too coarse to tell a stored number from its neighbours.
        stored = self.stored(raw)
        neighbours = self.value_of(stored - 1), self.value_of(stored + 1)
        return self.value_of(stored) in neighbours or super().has_synonym(raw)


def _unscaled(real: float | Fraction, scale: float, offset: float) -> float | Fraction:
    """A float takes the float arithmetic that C and NumPy repeat; the rest stays exact."""
    if isinstance(real, float):
        return (real - offset) / scale
    return (real - Fraction(offset)) / Fraction(scale)


@dataclass(frozen=True)
class Scaled(Calibrated):
    """An integer with a float scale or offset."""

    encoding: Encoding
    scale: float
    offset: float
    overflow: Overflow

    def _fast_form(self) -> FastForm | None:
        coding = self.encoding.coding
        return ScaledForm(coding, self.scale, self.offset, self.overflow) if coding else None

    @property
    def is_lossless(self) -> bool:
        steps_to_the_far_end = max(map(abs, self.range)) / abs(self.scale)
        return steps_to_the_far_end < _STEPS_TOLD_APART and super().is_lossless

    def value_of(self, stored: int) -> float:
        return float(stored) * self.scale + self.offset

    def nearest(self, real: float | Fraction) -> int:
        least, most = self.encoding.range
        return round(min(max(_unscaled(real, self.scale, self.offset), least - 1), most + 1))

    def between(self, least: Any, most: Any) -> NumberSet:
        lower, upper = (least, most) if self.scale > 0 else (most, least)
        low, high = self.encoding.range
        if lower is not None:
            low = max(low, self._last_within(self._bound(lower), inward=1))
        if upper is not None:
            high = min(high, self._last_within(self._bound(upper), inward=-1))
        return NumberSet.between(low, high)

    def _last_within(self, bound: float, inward: int) -> int:
        """A bound is rounded as a written value is, so `max: 0.3` admits what 0.3 is stored as."""
        nearest = self.nearest(bound)
        read = self.value_of(nearest)
        if math.isclose(read, bound, rel_tol=1e-12, abs_tol=1e-9 * abs(self.scale)):
            return nearest
        side = 1 if (read > bound) == (self.scale > 0) else -1
        return nearest if side == inward else nearest + inward


@dataclass(frozen=True)
class Float(Real):
    """A float format. Without a scale or offset, its values pass through untouched."""

    encoding: Encoding
    format: FloatFormat
    rounding: Rounding
    overflow: Overflow
    scale: float = 1.0
    offset: float = 0.0

    @cached_property
    def is_scaled(self) -> bool:
        return self.scale != 1 or self.offset != 0

    def _fast_form(self) -> FastForm | None:
        coding = self.encoding.coding
        keys = self.format, self.rounding, self.overflow, self.scale, self.offset
        return FloatForm(coding, *keys) if coding else None

    def decode(self, raw: int) -> float:
        unscaled = self.format.decode(raw)
        return unscaled * self.scale + self.offset if self.is_scaled else unscaled

    def encode(self, value: Any) -> int:
        real = self._real(value)
        if self.is_scaled and -math.inf < real < math.inf:
            real = _unscaled(Fraction(real), self.scale, self.offset)
        elif self.scale < 0:
            real = -real
        try:
            return self.format.encode(real, self.rounding, self.overflow)
        except ValueError as error:
            if real != real:
                raise Refusal(error) from None
            raise Unfit(f"{shown(value)} is out of range", self.allowed) from None

    def ranges_text(self, stored: NumberSet) -> str:
        """The runs of the two signs meet at zero."""
        least, most = self.extremes(stored)
        return shown(least) if least == most else self.range_text(least, most)

    def between(self, least: Any, most: Any) -> NumberSet:
        """Patterns of one sign are in order of size, so the bounds make an interval of each."""
        lower, upper = (least, most) if self.scale > 0 else (most, least)
        low = -math.inf if lower is None else self._as_stored(self._bound(lower))
        high = math.inf if upper is None else self._as_stored(self._bound(upper))
        intervals = [self._patterns_between(low, high)]
        if sign := self.format.sign_mask:
            first, last = self._patterns_between(-high, -low)
            intervals.append((sign + first, sign + last))
        return NumberSet.of(intervals)

    def _as_stored(self, bound: float) -> float:
        """A bound is rounded as a written value is, so `max: 0.3` admits what 0.3 is stored as."""
        try:
            return self.format.decode(replace(self, overflow="error").encode(bound))
        except Refusal:
            return (bound - self.offset) / self.scale

    def _patterns_between(self, low: float, high: float) -> tuple[int, int]:
        patterns = range((self.format.infinity or self.format.max_finite) + 1)
        key: Callable[[int], float] = self.format.decode
        return bisect_left(patterns, low, key=key), bisect_right(patterns, high, key=key) - 1

    def extremes(self, stored: NumberSet) -> tuple[float, float]:
        """Of the finite values; both are NaN if there is none."""
        values = []
        for zero in {0, self.format.sign_mask}:
            if part := stored & NumberSet.between(zero, zero + self.format.max_finite):
                values += [self.decode(part.least), self.decode(part.most)]
        return min(values, default=math.nan), max(values, default=math.nan)

    @property
    def is_lossless(self) -> bool:
        return not self.is_scaled and self.format.nan is None

    def has_synonym(self, raw: int) -> bool:
        return self.is_scaled or math.isnan(self.format.decode(raw))

    def reads_alike(self, raw: int, other: int) -> bool:
        first, second = self.decode(raw), self.decode(other)
        if math.isnan(first):
            return math.isnan(second)
        return first == second and math.copysign(1, first) == math.copysign(1, second)
