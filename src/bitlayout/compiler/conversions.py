"""Between a field's stored bits (`raw`, unsigned) and its value.

`encode` raises `Refusal` for a value that does not fit. `parse` reads a value as files and command
lines spell it. Every rule about a value is here, once, for the compiler and for both engines.
"""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

from bitlayout.compiler.byte_order import ByteOrder
from bitlayout.compiler.patterns import ones
from bitlayout.numeric import FloatFormat, IntType, is_cast_valid, msb_pos
from bitlayout.numeric.arithmetic import is_pow2
from bitlayout.numeric.floats import Overflow, Rounding, exact_real
from bitlayout.schema import literals
from bitlayout.schema.values import as_typed
from bitlayout.wording import counted, shown, suggestion


class Refusal(ValueError):
    """A value that its field can't hold. The message does not name the field."""


def as_integer(value: Any) -> int | None:
    """Anything with `__index__`, or a NumPy bool, as an int; None for the rest."""
    if isinstance(value, int):
        return int.__int__(value)
    if getattr(value, "ndim", 0):
        return None
    kind = getattr(getattr(value, "dtype", None), "kind", "i")
    if kind == "b":
        return int(bool(value))
    return operator.index(value) if kind in "iu" and hasattr(type(value), "__index__") else None


def _integer(value: Any, allowed: str) -> int:
    number = as_integer(value)
    if number is None:
        raise Refusal(f"{shown(value)} is not an integer; allowed: {allowed}")
    return number


def _real(value: Any) -> float | Fraction:
    try:
        return exact_real(value)
    except ValueError:
        raise Refusal(f"{shown(value)} is not a number") from None


def _unscaled(real: float | Fraction, scale: float, offset: float) -> float | Fraction:
    """A float takes the float arithmetic that C and NumPy repeat; the rest stays exact."""
    if isinstance(real, float):
        return (real - offset) / scale
    return (real - Fraction(offset)) / Fraction(scale)


def _stored(raw: int, type: IntType) -> int:
    return raw - (1 << type.bits) if type.signed and raw >> (type.bits - 1) else raw


@dataclass(frozen=True)
class Integer:
    """`uint` and `int`, with an integer scale and offset or with labels."""

    type: IntType
    scale: int = 1
    offset: int = 0
    labels: Mapping[str, int] | None = None

    @cached_property
    def range(self) -> tuple[int, int]:
        ends = [end * self.scale + self.offset for end in (self.type.min, self.type.max)]
        return min(ends), max(ends)

    @property
    def flip(self) -> int:
        """`raw ^ flip` counts the steps up from the least value."""
        return -self.type.min ^ ones(self.type.bits) * (self.scale < 0)

    @cached_property
    def label_of(self) -> dict[int, str]:
        """Each listed number's first label."""
        return {number: label for label, number in reversed(list((self.labels or {}).items()))}

    @cached_property
    def allowed(self) -> str:
        steps = f" in steps of {shown(abs(self.scale))}" if abs(self.scale) != 1 else ""
        return f"{shown(self.range[0])} to {shown(self.range[1])}{steps}"

    def stored(self, raw: int) -> int:
        return _stored(raw, self.type)

    def decode(self, raw: int) -> int:
        return self.stored(raw) * self.scale + self.offset

    def encode(self, value: Any) -> int:
        if self.labels and isinstance(value, str):
            if value not in self.labels:
                raise Refusal(f"{shown(value)} is not a label; {suggestion(value, self.labels)}")
            value = self.labels[value]
        number = _integer(value, self.allowed)
        stored, off_grid = divmod(number - self.offset, self.scale)
        if off_grid or not is_cast_valid(stored, self.type):
            inside = self.range[0] <= number <= self.range[1]
            fault = "off the grid" if inside else "out of range"
            raise Refusal(f"{shown(number)} is {fault}; allowed: {self.allowed}")
        return stored & ones(self.type.bits)

    def parse(self, value: Any) -> Any:
        if self.labels and isinstance(value, bool) and as_typed(value) in self.labels:
            return as_typed(value)
        if isinstance(value, bool):
            raise Refusal(f"{as_typed(value)} is not an integer; allowed: {self.allowed}")
        if not isinstance(value, str) or (self.labels and not literals.reads_as_number(value)):
            return value
        return literals.parse_integer(value)


@dataclass(frozen=True)
class Boolean:
    """Any set bit reads as true; true is written as 1."""

    allowed: ClassVar[str] = "true, false, 0 or 1"

    def decode(self, raw: int) -> bool:
        return raw != 0

    def encode(self, value: Any) -> int:
        number = as_integer(value)
        if number not in (0, 1):
            raise Refusal(f"{shown(value)} is not a bool; allowed: {self.allowed}")
        return number

    def parse(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        flag = literals.parse_flag(value)
        if flag is None and literals.reads_as_number(value):
            return literals.parse_integer(value)
        return value if flag is None else flag


@dataclass(frozen=True)
class PowerOfTwo:
    """Stores the exponent."""

    type: IntType

    @property
    def range(self) -> tuple[int, int]:
        return 1, 1 << self.type.max

    @property
    def allowed(self) -> str:
        return f"powers of two from 1 to {shown(self.range[1])}"

    def stored(self, raw: int) -> int:
        return raw

    def decode(self, raw: int) -> int:
        return 1 << raw

    def encode(self, value: Any) -> int:
        number = _integer(value, self.allowed)
        if not is_pow2(number) or not is_cast_valid(msb_pos(number), self.type):
            fault = "out of range" if is_pow2(number) else "not a power of two"
            raise Refusal(f"{shown(number)} is {fault}; allowed: {self.allowed}")
        return msb_pos(number)

    def parse(self, value: Any) -> Any:
        return literals.parse_integer(value) if isinstance(value, str) else value


@dataclass(frozen=True)
class Scaled:
    """An integer with a float scale or offset."""

    type: IntType
    scale: float
    offset: float
    overflow: Overflow

    @cached_property
    def range(self) -> tuple[float, float]:
        ends = [self.value_of(self.type.min), self.value_of(self.type.max)]
        return min(ends), max(ends)

    @property
    def allowed(self) -> str:
        return f"{self.range[0]:.15g} to {self.range[1]:.15g}"

    def stored(self, raw: int) -> int:
        return _stored(raw, self.type)

    def value_of(self, stored: int) -> float:
        return float(stored) * self.scale + self.offset

    def decode(self, raw: int) -> float:
        return self.value_of(self.stored(raw))

    def nearest(self, real: float | Fraction) -> int:
        """The nearest stored integer, or the one just past the end that `real` lies beyond."""
        steps = _unscaled(real, self.scale, self.offset)
        return round(min(max(steps, self.type.min - 1), self.type.max + 1))

    def encode(self, value: Any) -> int:
        real = _real(value)
        if real != real:
            raise Refusal(f"NaN can't be stored; allowed: {self.allowed}")
        stored = self.nearest(real)
        # Past 53 bits, the value that the last raw number reads as may itself round outwards.
        inside = self.range[0] <= real <= self.range[1]
        if not (is_cast_valid(stored, self.type) or inside or self.overflow == "saturate"):
            raise Refusal(f"{shown(value)} is out of range; allowed: {self.allowed}")
        return min(max(stored, self.type.min), self.type.max) & ones(self.type.bits)

    def parse(self, value: Any) -> Any:
        return literals.parse_number(value) if isinstance(value, str) else value


@dataclass(frozen=True)
class Float:
    """A float format. Without a scale or offset, its values pass through untouched."""

    format: FloatFormat
    rounding: Rounding
    overflow: Overflow
    scale: float = 1.0
    offset: float = 0.0

    @property
    def is_scaled(self) -> bool:
        return self.scale != 1 or self.offset != 0

    def stored(self, raw: int) -> float:
        return self.format.decode(raw)

    def decode(self, raw: int) -> float:
        stored = self.stored(raw)
        return stored * self.scale + self.offset if self.is_scaled else stored

    def encode(self, value: Any) -> int:
        real = _real(value)
        if self.is_scaled and -math.inf < real < math.inf:
            real = _unscaled(Fraction(real), self.scale, self.offset)
        elif self.scale < 0:
            real = -real
        try:
            return self.format.encode(real, self.rounding, self.overflow)
        except ValueError as error:
            raise Refusal(f"{shown(value)} scaled: {error}" if self.is_scaled else error) from None

    def parse(self, value: Any) -> Any:
        return literals.parse_number(value) if isinstance(value, str) else value


@dataclass(frozen=True)
class Bytes:
    """Whole bytes. `order` turns the raw integer into them as they lie in memory."""

    size: int
    order: ByteOrder

    def decode(self, raw: int) -> bytes:
        return self.order.to_bytes(raw, self.size)

    def encode(self, value: Any) -> int:
        try:
            data = memoryview(value).tobytes()
        except (TypeError, ValueError):
            raise Refusal(
                f"{shown(value)} is not bytes; give {counted(self.size, 'byte')}"
            ) from None
        if len(data) != self.size:
            raise Refusal(
                f"{shown(data)} is {counted(len(data), 'byte')}; give exactly {self.size}"
            )
        return self.order.to_int(data)

    def parse(self, value: Any) -> Any:
        return literals.parse_bytes(value) if isinstance(value, str) else value


@dataclass(frozen=True)
class Text:
    """UTF-8 padded with NULs. Bytes that are not UTF-8 survive as surrogates."""

    size: int
    order: ByteOrder

    def decode(self, raw: int) -> str:
        return self.order.to_bytes(raw, self.size).rstrip(b"\0").decode(errors="surrogateescape")

    def encode(self, value: Any) -> int:
        if not isinstance(value, str):
            raise Refusal(f"{shown(value)} is not text; give a string of up to {self.size} bytes")
        try:
            data = value.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            raise Refusal(f"{shown(value)} holds a surrogate that UTF-8 can't store") from None
        if len(data) > self.size:
            raise Refusal(f"{shown(value)} is {len(data)} bytes in UTF-8; at most {self.size} fit")
        return self.order.to_int(data.ljust(self.size, b"\0"))

    def parse(self, value: Any) -> Any:
        return value


Number = Integer | PowerOfTwo | Scaled | Float
Leaf = Number | Boolean | Bytes | Text
