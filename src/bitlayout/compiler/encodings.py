"""Between an integer field's raw bits and its stored number."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from bitlayout.compiler.fast_forms import Code, Coding
from bitlayout.compiler.patterns import ones
from bitlayout.numeric import IntType


@dataclass(frozen=True)
class Encoding(ABC):
    """One way to hold a number in `bits` bits. `signed` says that the field's type is `int`."""

    bits: int
    signed: bool = False

    # The name under which fast code knows it. A subclass does not inherit it.
    code: ClassVar[Code | None] = None
    # What a message calls raw bits that `is_valid` refuses; None if it refuses none.
    flaw: ClassVar[str | None] = None
    # False if `has_synonym` is ever true.
    is_one_to_one: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        cls.code = vars(cls).get("code")

    @abstractmethod
    def stored(self, raw: int) -> int:
        """The number that any raw bits stand for."""

    @abstractmethod
    def raw(self, stored: int) -> int:
        """The bits for a number within `range`."""

    @cached_property
    def range(self) -> tuple[int, int]:
        """The least and greatest number that can be written."""
        type = IntType(self.bits, self.signed)
        return type.min, type.max

    @property
    def extent(self) -> tuple[int, int]:
        """The least and greatest number that `stored` gives, for invalid bits too."""
        return self.range

    def is_valid(self, raw: int) -> bool:
        return True

    def has_synonym(self, raw: int) -> bool:
        """Whether other valid bits stand for the same number."""
        return False

    def misfit(self) -> str | None:
        """Why a field of this width and type can't have the encoding."""
        return None

    @cached_property
    def coding(self) -> Coding | None:
        if self.code is None:
            return None
        return Coding(self.code, self.bits, self.range[0] < 0, *self.range)

    def _with_sign(self, number: int) -> int:
        """Two's complement, if the field is signed."""
        if self.signed and number >> (self.bits - 1):
            return number - (1 << self.bits)
        return number


class Binary(Encoding):
    code = "binary"

    def stored(self, raw: int) -> int:
        return self._with_sign(raw) if self.signed else raw

    def raw(self, stored: int) -> int:
        return stored if stored >= 0 else stored + (1 << self.bits)


class Gray(Encoding):
    """Neighbouring numbers differ in one bit."""

    code = "gray"

    def stored(self, raw: int) -> int:
        # Each bit is the parity of those from it up; doubling the shift gathers them all.
        shift = 1
        while shift < self.bits:
            raw ^= raw >> shift
            shift *= 2
        return self._with_sign(raw)

    def raw(self, stored: int) -> int:
        number = stored & ones(self.bits)
        return number ^ number >> 1


class Reversed(Encoding):
    code = "reversed"

    def stored(self, raw: int) -> int:
        return self._with_sign(self._mirrored(raw))

    def raw(self, stored: int) -> int:
        return self._mirrored(stored & ones(self.bits))

    def _mirrored(self, number: int) -> int:
        return int(f"{number:0{self.bits}b}"[::-1], 2)


class Bcd(Encoding):
    """A decimal digit in each four bits; the top one may have fewer."""

    code = "bcd"
    flaw = "is not BCD: a digit is past 9"

    @cached_property
    def range(self) -> tuple[int, int]:
        whole_digits, top_bits = divmod(self.bits, 4)
        return 0, 2**top_bits * 10**whole_digits - 1

    @cached_property
    def extent(self) -> tuple[int, int]:
        return 0, self.stored(ones(self.bits))

    def stored(self, raw: int) -> int:
        number = 0
        for digit in f"{raw:x}":
            number = 10 * number + int(digit, 16)
        return number

    def raw(self, stored: int) -> int:
        return int(str(stored), 16)

    def is_valid(self, raw: int) -> bool:
        return f"{raw:x}".isdecimal()

    def misfit(self) -> str | None:
        return (
            "has no sign; make the field a uint, with its sign in another" if self.signed else None
        )


class _SignBit(Encoding):
    """The top bit says that the number is negative, so there are two zeros."""

    is_one_to_one = False

    @cached_property
    def range(self) -> tuple[int, int]:
        return -ones(self.bits - 1), ones(self.bits - 1)

    def has_synonym(self, raw: int) -> bool:
        return self.stored(raw) == 0

    def misfit(self) -> str | None:
        return "needs a bit beside the sign; widen the field" if self.bits < 2 else None


class SignMagnitude(_SignBit):
    code = "sign_magnitude"

    def stored(self, raw: int) -> int:
        magnitude = raw & ones(self.bits - 1)
        return magnitude if magnitude == raw else -magnitude

    def raw(self, stored: int) -> int:
        return stored if stored >= 0 else 1 << (self.bits - 1) | -stored


class OnesComplement(_SignBit):
    code = "ones_complement"

    def stored(self, raw: int) -> int:
        return raw - ones(self.bits) if raw >> (self.bits - 1) else raw

    def raw(self, stored: int) -> int:
        return stored if stored >= 0 else stored + ones(self.bits)


# By their names in the schema's `encoding`.
ENCODINGS: dict[str, type[Encoding]] = {
    "bcd": Bcd,
    "gray": Gray,
    "reversed": Reversed,
    "sign_magnitude": SignMagnitude,
    "ones_complement": OnesComplement,
}
