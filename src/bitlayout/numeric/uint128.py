"""An unsigned 128-bit integer."""

import operator
from collections.abc import Callable
from functools import total_ordering
from typing import SupportsIndex

from bitlayout.numeric.arithmetic import msb_pos, whole
from bitlayout.numeric.int_types import checked_cast, uint_bit

_WORD = uint_bit(64)
_WHOLE = _WORD.widened()
_Operator = Callable[["UInt128", SupportsIndex], "UInt128"]


def _wrapping(apply: Callable[[int, int], int]) -> _Operator:
    def method(self: "UInt128", other: SupportsIndex) -> "UInt128":
        return UInt128(apply(int(self), whole(other, "the other operand")) & _WHOLE.max)

    return method


def _distance(count: int) -> int:
    return min(whole(count, "a shift count", 0), _WHOLE.bits)


@total_ordering
class UInt128:
    """An immutable integer from 0 to 2^128 - 1, whose arithmetic is modulo 2^128."""

    __slots__ = ("_value",)

    def __init__(self, value: SupportsIndex = 0) -> None:
        self._value = checked_cast(value, _WHOLE)

    @classmethod
    def from_words(cls, lo: SupportsIndex, hi: SupportsIndex) -> "UInt128":
        """Join two 64-bit words."""
        return cls(checked_cast(hi, _WORD) << 64 | checked_cast(lo, _WORD))

    @property
    def lo(self) -> int:
        return self._value & _WORD.max

    @property
    def hi(self) -> int:
        return self._value >> 64

    def msb_pos(self) -> int:
        """The position of the highest set bit."""
        return msb_pos(self._value)

    __add__ = __radd__ = _wrapping(operator.add)
    __mul__ = __rmul__ = _wrapping(operator.mul)
    __and__ = __rand__ = _wrapping(operator.and_)
    __or__ = __ror__ = _wrapping(operator.or_)
    __xor__ = __rxor__ = _wrapping(operator.xor)
    __sub__ = _wrapping(operator.sub)
    __rsub__ = _wrapping(lambda right, left: left - right)
    __lshift__ = _wrapping(lambda value, count: value << _distance(count))
    __rshift__ = _wrapping(lambda value, count: value >> _distance(count))

    def __invert__(self) -> "UInt128":
        return UInt128(self._value ^ _WHOLE.max)

    def __index__(self) -> int:
        return self._value

    def __bool__(self) -> bool:
        return bool(self._value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SupportsIndex):
            return NotImplemented
        return self._value == other.__index__()

    def __lt__(self, other: SupportsIndex) -> bool:
        return self._value < whole(other, "the other operand")

    def __hash__(self) -> int:
        return hash(self._value)

    def __repr__(self) -> str:
        return f"UInt128({self._value:#x})"
