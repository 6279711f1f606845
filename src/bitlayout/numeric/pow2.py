"""A power of two that divides by shifting."""

from functools import total_ordering
from typing import SupportsIndex

from bitlayout.numeric.arithmetic import is_pow2, msb_pos, whole
from bitlayout.wording import shown


@total_ordering
class Pow2:
    """The power of two `n`. `a // p` is a shift and `a % p` a mask."""

    __slots__ = ("_log2",)

    def __init__(self, n: SupportsIndex) -> None:
        if not is_pow2(whole(n, "n")):
            raise ValueError(f"{shown(n)} is not a power of two")
        self._log2 = msb_pos(n)

    @property
    def n(self) -> int:
        return 1 << self._log2

    @property
    def log2(self) -> int:
        return self._log2

    def __index__(self) -> int:
        return self.n

    def __rfloordiv__(self, dividend: SupportsIndex) -> int:
        return whole(dividend, "dividend") >> self._log2

    def __rmod__(self, dividend: SupportsIndex) -> int:
        return whole(dividend, "dividend") & (self.n - 1)

    def __mul__(self, factor: SupportsIndex) -> "Pow2 | int":
        product = whole(factor, "factor") << self._log2
        return Pow2(product) if is_pow2(product) else product

    __rmul__ = __mul__

    def __eq__(self, other: object) -> bool:
        return self.n == other.__index__() if isinstance(other, SupportsIndex) else NotImplemented

    def __lt__(self, other: SupportsIndex) -> bool:
        return self.n < whole(other, "the other operand")

    def __hash__(self) -> int:
        return hash(self.n)

    def __str__(self) -> str:
        return f"2^{self._log2}"

    def __repr__(self) -> str:
        return f"Pow2({self.n})"
