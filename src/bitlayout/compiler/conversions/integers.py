"""Conversions whose values are exact: integers, enums, bools and powers of two."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from bitlayout.compiler.conversions.interface import (
    NO_LABELS,
    Conversion,
    Refusal,
    Unfit,
    as_integer,
)
from bitlayout.compiler.encodings import Encoding
from bitlayout.compiler.fast_forms import BoolForm, FastForm, IntegerForm, PowerOfTwoForm
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.numeric import msb_pos, round_up_pow2
from bitlayout.numeric.arithmetic import is_pow2
from bitlayout.schema import literals
from bitlayout.schema.values import as_typed
from bitlayout.wording import shown, suggestion


def _integer(value: Any, allowed: str) -> int:
    number = as_integer(value)
    if number is None:
        raise Unfit(f"{shown(value)} is not an integer", allowed)
    return number


def _bound(conversion: Conversion, bound: Any) -> int:
    """A bound's value. It may lie off the grid, but not outside the range."""
    value = conversion.parse(bound)
    least, most = conversion.range
    if type(value) is int and least <= value <= most:
        return value
    number: int = conversion.decode(conversion.encode(value))  # A label; all else is refused.
    return number


@dataclass(frozen=True)
class Integer(Conversion):
    """`uint` and `int`, with an integer scale and offset or with labels."""

    value_type = int
    encoding: Encoding
    scale: int = 1
    offset: int = 0
    labels: Mapping[str, int] = field(default_factory=lambda: NO_LABELS)

    def range_text(self, least: Any, most: Any) -> str:
        steps = f" in steps of {shown(abs(self.scale))}" if abs(self.scale) != 1 else ""
        return super().range_text(least, most) + steps

    def _fast_form(self) -> FastForm | None:
        coding = self.encoding.coding
        return IntegerForm(coding, self.scale, self.offset) if coding else None

    def decode(self, raw: int) -> int:
        return self.encoding.stored(raw) * self.scale + self.offset

    def encode(self, value: Any) -> int:
        number = value if type(value) is int else self._number(value)
        stored, off_grid = divmod(number - self.offset, self.scale)
        least, most = self.encoding.range
        if off_grid or not least <= stored <= most:
            inside = self.range[0] <= number <= self.range[1]
            fault = "off the grid" if inside else "out of range"
            raise Unfit(f"{shown(number)} is {fault}", self.allowed)
        return self.encoding.raw(stored)

    def _number(self, value: Any) -> int:
        if not (self.labels and isinstance(value, str)):
            return _integer(value, self.allowed)
        if value not in self.labels:
            raise Refusal(f"{shown(value)} is not a label; {suggestion(value, self.labels)}")
        return self.labels[value]

    def parse(self, value: Any) -> Any:
        if isinstance(value, bool):
            if as_typed(value) in self.labels:
                return as_typed(value)
            raise Refusal(f"{as_typed(value)} is not an integer; allowed: {self.allowed}")
        if not isinstance(value, str) or value in self.labels:
            return value
        if self.labels and not (literals.reads_as_number(value) or literals.is_verilog(value)):
            return value
        return literals.parse_integer(value)

    def between(self, least: Any, most: Any) -> NumberSet:
        low, high = (
            Fraction((end if bound is None else _bound(self, bound)) - self.offset, self.scale)
            for bound, end in zip((least, most), self.range, strict=True)
        )
        if self.scale < 0:
            low, high = high, low
        return NumberSet.between(math.ceil(low), math.floor(high))

    def text(self, raw: int) -> str:
        value = self.decode(raw)
        if value in self.label_of:
            return f"{self.label_of[value]} ({shown(value)})"
        return shown(value)


@dataclass(frozen=True)
class Boolean(Conversion):
    """Any set bit reads as true; true is written as 1."""

    value_type = bool
    encoding: Encoding

    def _fast_form(self) -> FastForm | None:
        coding = self.encoding.coding
        return BoolForm(coding) if coding else None

    def decode(self, raw: int) -> bool:
        return raw != 0

    def encode(self, value: Any) -> int:
        number = as_integer(value)
        if number not in (0, 1):
            raise Refusal(f"{shown(value)} is not a bool; allowed: true, false, 0 or 1")
        return number

    def parse(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        flag = literals.parse_flag(value)
        if flag is None and literals.reads_as_number(value):
            return literals.parse_integer(value)
        return value if flag is None else flag

    def equal_to(self, value: Any) -> NumberSet:
        false = NumberSet.listing([0])
        return self.storable - false if self.encode(self.parse(value)) else false

    @property
    def is_lossless(self) -> bool:
        return self.encoding.bits == 1

    def has_synonym(self, raw: int) -> bool:
        return raw != 0 and self.encoding.bits > 1

    def text(self, raw: int) -> str:
        return f"True ({shown(raw)})" if raw > 1 else str(bool(raw))

    def set_text(self, stored: NumberSet) -> str:
        return super().set_text(stored & NumberSet.between(0, 1))


@dataclass(frozen=True)
class PowerOfTwo(Conversion):
    """Stores the exponent."""

    value_type = int
    encoding: Encoding

    def range_text(self, least: Any, most: Any) -> str:
        return f"powers of two from {super().range_text(least, most)}"

    def _fast_form(self) -> FastForm | None:
        coding = self.encoding.coding
        return PowerOfTwoForm(coding) if coding else None

    def decode(self, raw: int) -> int:
        return 1 << raw

    def encode(self, value: Any) -> int:
        number = _integer(value, self.allowed)
        if not is_pow2(number) or number > self.range[1]:
            fault = "out of range" if is_pow2(number) else "not a power of two"
            raise Unfit(f"{shown(number)} is {fault}", self.allowed)
        return msb_pos(number)

    def parse(self, value: Any) -> Any:
        return literals.parse_integer(value) if isinstance(value, str) else value

    def between(self, least: Any, most: Any) -> NumberSet:
        low = 1 if least is None else round_up_pow2(_bound(self, least))
        high = self.range[1] if most is None else _bound(self, most)
        return NumberSet.between(msb_pos(low), msb_pos(high))
