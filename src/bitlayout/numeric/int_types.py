"""Integer types of any width, and casts that never wrap."""

from dataclasses import dataclass
from typing import SupportsIndex

from bitlayout.numeric.arithmetic import whole
from bitlayout.wording import shown


@dataclass(frozen=True, slots=True)
class IntType:
    """An unsigned or two's-complement integer type of `bits` bits."""

    bits: int
    signed: bool

    def __post_init__(self) -> None:
        object.__setattr__(self, "bits", whole(self.bits, "bits", 1))

    @property
    def min(self) -> int:
        return -(1 << (self.bits - 1)) if self.signed else 0

    @property
    def max(self) -> int:
        return (1 << (self.bits - bool(self.signed))) - 1

    def widened(self) -> "IntType":
        """The type of twice the width, which holds any product of two of these."""
        return IntType(2 * self.bits, self.signed)

    def __str__(self) -> str:
        return f"{'int' if self.signed else 'uint'}{self.bits}"


def int_bit(n: int) -> IntType:
    """The signed type of `n` bits."""
    return IntType(n, True)


def uint_bit(n: int) -> IntType:
    """The unsigned type of `n` bits."""
    return IntType(n, False)


def int_byte(n: int) -> IntType:
    """The signed type of `n` bytes."""
    return int_bit(8 * whole(n, "n", 1))


def uint_byte(n: int) -> IntType:
    """The unsigned type of `n` bytes."""
    return uint_bit(8 * whole(n, "n", 1))


def is_cast_valid(value: SupportsIndex, type: IntType) -> bool:
    """Whether `type` holds `value`."""
    if not isinstance(type, IntType):
        raise ValueError(f"type must be an IntType, not {shown(type)}")
    return type.min <= whole(value, "value") <= type.max


def checked_cast(value: SupportsIndex, type: IntType) -> int:
    """`value` as an int if `type` holds it, else a `ValueError`."""
    number = whole(value, "value")
    if not is_cast_valid(number, type):
        raise ValueError(
            f"{shown(number)} does not fit {type} ({shown(type.min)} to {shown(type.max)})"
        )
    return number


def cuda_dim_cast(value: SupportsIndex) -> int:
    """`value` if it can be a CUDA grid dimension: 0 to 2^31 - 1."""
    return checked_cast(value, uint_bit(31))
