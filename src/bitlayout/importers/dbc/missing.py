"""The option `missing`: which stored numbers of a signal mean "no value"."""

import math
import struct
from fnmatch import fnmatchcase
from fractions import Fraction

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.errors import LayoutError
from bitlayout.importers.dbc.messages import Number, Signal
from bitlayout.wording import shown

_OUT_OF_RANGE = "out_of_range"
# Files round their ranges and scales. J1939 prints 64255 / 256 km/h as 250.996.
_PRINTING_ERROR = Fraction(1, 1000)
_FLOAT_CODES = {32: ">f", 64: ">d"}


class MissingOption:
    def __init__(self, option: object) -> None:
        items = () if option is None else option
        if isinstance(items, str):
            items = items.split(",")
        if not isinstance(items, (list, tuple, set, frozenset)) or not all(
            isinstance(item, str) for item in items
        ):
            raise LayoutError(
                f"the option missing takes globs of labels, such as '*SNA', or {_OUT_OF_RANGE!r}, "
                f"not {shown(option)}"
            )
        words = [item.strip() for item in items if item.strip()]
        self._takes_range = _OUT_OF_RANGE in words
        self._globs = [word for word in words if word != _OUT_OF_RANGE]
        self._matched: set[str] = set()

    @property
    def idle_globs(self) -> list[str]:
        """Those that have matched no label so far."""
        return [glob for glob in self._globs if glob not in self._matched]

    def numbers_of(self, signal: Signal) -> NumberSet:
        """A float's stored numbers are its bit patterns."""
        labelled = [number for number, label in signal.labels.items() if self._matches(label)]
        numbers = NumberSet.listing(_stored(number, signal) for number in labelled)
        if self._takes_range and (inside := _declared_range(signal) & signal.storable):
            numbers |= signal.storable - inside
        return numbers & signal.storable

    def _matches(self, label: str) -> bool:
        globs = {glob for glob in self._globs if fnmatchcase(label.strip(), glob)}
        self._matched |= globs
        return bool(globs)


def _stored(number: int, signal: Signal) -> int:
    return _float_pattern(Fraction(number), signal.width) if signal.is_float else number


def _declared_range(signal: Signal) -> NumberSet:
    """Empty if none is declared, which `[0|0]` says."""
    bounds, factors = (signal.minimum, signal.maximum), signal.factors
    if not (factors and factors[0]) or bounds == (0, 0) or signal.minimum > signal.maximum:
        return NumberSet()
    if any(isinstance(number, float) and math.isinf(number) for number in (*bounds, *factors)):
        return NumberSet()
    low, high = sorted(_unscaled(bound, factors, signal) for bound in bounds)
    if signal.is_float:
        return _float_patterns(low, high, signal.width)
    return NumberSet.between(math.ceil(low), math.floor(high))


def _unscaled(bound: Number, factors: tuple[Number, Number], signal: Signal) -> Fraction:
    value, scale, offset = (Fraction(str(n)) for n in (bound, *factors))
    stored = (value - offset) / scale
    is_rounded = abs((round(stored) - stored) * scale) < _PRINTING_ERROR * abs(value - offset)
    return Fraction(round(stored)) if is_rounded and not signal.is_float else stored


def _float_patterns(low: Fraction, high: Fraction, width: int) -> NumberSet:
    """Under either sign bit, patterns rise with the magnitude."""
    sign, intervals = 1 << (width - 1), []
    for sign_bit, least, most in ((0, low, high), (sign, -high, -low)):
        if most >= 0:
            first, last = (
                _float_pattern(max(least, Fraction(0)), width),
                _float_pattern(most, width),
            )
            intervals.append((sign_bit | first, sign_bit | last))
    return NumberSet.of(intervals)


def _float_pattern(number: Fraction, width: int) -> int:
    try:
        data = struct.pack(_FLOAT_CODES[width], float(number))
    except OverflowError:
        data = struct.pack(_FLOAT_CODES[width], math.inf if number > 0 else -math.inf)
    return int.from_bytes(data)
