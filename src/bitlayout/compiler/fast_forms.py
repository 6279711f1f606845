"""The closed set of conversions that C, NumPy and exported code know how to run.

A conversion may offer one of these as a description of itself. Whoever runs or exports fields
matches on them alone, and calls the conversion's own methods where it offers none.
"""

from dataclasses import dataclass
from typing import Literal

from bitlayout.compiler.byte_order import ByteOrder
from bitlayout.numeric.floats import FloatFormat, Overflow, Rounding

Code = Literal["binary", "bcd", "gray", "reversed", "sign_magnitude", "ones_complement"]
Padding = Literal["nul_padded", "nul_terminated", "space_padded"]


@dataclass(frozen=True)
class Coding:
    """How `bits` raw bits hold a stored number. Those from `least` to `most` can be written.

    Where `binary`, `gray` or `reversed` is signed, two's complement applies after the code.
    """

    code: Code
    bits: int
    signed: bool
    least: int
    most: int


@dataclass(frozen=True)
class IntegerForm:
    """value = stored * scale + offset, exactly."""

    coding: Coding
    scale: int
    offset: int


@dataclass(frozen=True)
class ScaledForm:
    """value = float(stored) * scale + offset; stored = (value - offset) / scale, ties to even."""

    coding: Coding
    scale: float
    offset: float
    overflow: Overflow


@dataclass(frozen=True)
class PolynomialForm:
    """Horner's rule on float(stored), the constant first, with no fused multiply-add.

    `slope` is 1 or -1 where the value only rises or only falls, and 0 where it can't be written.
    """

    coding: Coding
    coefficients: tuple[float, ...]
    slope: int
    overflow: Overflow


@dataclass(frozen=True)
class BoolForm:
    """Any set bit is true; true is written as 1."""

    coding: Coding


@dataclass(frozen=True)
class PowerOfTwoForm:
    """value = 1 << stored."""

    coding: Coding


@dataclass(frozen=True)
class FloatForm:
    """value = the format's value * scale + offset. Unscaled values pass through untouched."""

    coding: Coding
    format: FloatFormat
    rounding: Rounding
    overflow: Overflow
    scale: float
    offset: float

    @property
    def is_scaled(self) -> bool:
        return self.scale != 1 or self.offset != 0


@dataclass(frozen=True)
class BytesForm:
    """`order` turns the raw integer into the bytes as they lie in memory."""

    size: int
    order: ByteOrder


@dataclass(frozen=True)
class TextForm:
    """UTF-8 in the bytes of a `BytesForm`. Trailing NULs count as padding of every kind."""

    size: int
    order: ByteOrder
    padding: Padding


@dataclass(frozen=True)
class CharsetForm:
    """Text in one of Python's codecs. It is no fast form, since only Python's own C can run it."""

    text: TextForm
    name: str
    filler: bytes
    # A flag for each byte. Text will decode if all its bytes are flagged.
    plain_bytes: bytes


NumberForm = IntegerForm | ScaledForm | PolynomialForm | BoolForm | PowerOfTwoForm | FloatForm
FastForm = NumberForm | BytesForm | TextForm
