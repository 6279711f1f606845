"""A field's bits, and the parts of macros' names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from bitlayout.compiler.patterns import ones
from bitlayout.importers.c.macros.values import Macro

MASK_SUFFIX = re.compile(r"_+(?:mask|msk)$", re.IGNORECASE)
BIT_CALL = re.compile(r"[( ]*_*(?:BIT|GENMASK)(?:_?U?L{0,2}|32|64|_U\d+)\s*\(")
SMALL_DECIMAL = re.compile(r"[( ]*[1-9]?\d[uUlL]*[) ]*")

_COMPLEMENT = re.compile(r"[( ]*~[( ]*\w+[) ]*")


@dataclass
class Mask:
    """The bits of a field. `stem` is its macros' name without `_MASK` and the like."""

    stem: str
    bits: int
    macros: list[str]
    # A number alone is weaker evidence than a shift beside it, or `GENMASK`.
    is_certain: bool = True
    # Written as `~0xf`, so it reaches the top of its register, however wide that is.
    is_open_ended: bool = False
    has_shift: bool = False
    # Its macros speak of the value after it is shifted down, and so its labels do too.
    takes_unshifted: bool = False
    labels: dict[str, int] = field(default_factory=dict)
    # For an array, whose first element is `bits`.
    count: int | None = None
    stride: int | None = None
    # How its macros contradict each other.
    conflict: str | None = None

    @property
    def shift(self) -> int:
        return lowest_bit(self.bits)

    @property
    def width(self) -> int:
        return self.bits.bit_count()

    @property
    def single_bits(self) -> list[int]:
        """0b0010 and 0b0100, for 0b0110."""
        return [1 << bit for bit in range(self.bits.bit_length()) if self.bits >> bit & 1]

    def bits_in(self, register_width: int) -> int:
        if self.is_open_ended and self.shift < register_width:
            return (1 << register_width) - (1 << self.shift)
        return self.bits

    def all_bits_in(self, register_width: int) -> int:
        """Of every element."""
        bits = self.bits_in(register_width)
        return sum(bits << index * (self.stride or 0) for index in range(self.count or 1))

    def holds(self, value: int) -> bool:
        return value & ~self.bits == 0


class Omissions:
    """Why each macro is unused. `doubts` are those that may have been a field or a label."""

    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}
        self.doubts: set[str] = set()

    def set_aside(self, names: Iterable[str], reason: str) -> None:
        self.reasons |= dict.fromkeys(names, reason)

    def doubt(self, names: list[str], reason: str) -> None:
        self.set_aside(names, reason)
        self.doubts.update(names)


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def is_one_run(bits: int) -> bool:
    """Whether some bits are set, and all of those are neighbours.

    Adding the lowest bit carries through its run: 0b0110 + 0b0010 is 0b1000, with no bit in common.
    """
    return bits > 0 and (bits + (bits & -bits)) & bits == 0


def share_bits(masks: Iterable[int]) -> bool:
    taken = 0
    for bits in masks:
        if taken & bits:
            return True
        taken |= bits
    return False


def prefixes(name: str) -> list[str]:
    """`A_B` and then `A`, for `A_B_C`."""
    ends = [match.start() for match in re.finditer(r"(?<=[^_])_+(?=[^_])", name)]
    return [name[:end] for end in reversed(ends)]


def after(prefix: str, name: str) -> str:
    return name[len(prefix) :].lstrip("_")


def mask_of(macro: Macro, stem: str, *, is_certain: bool) -> Mask:
    is_complement = bool(_COMPLEMENT.fullmatch(macro.expansion))
    bits = macro.value
    if is_complement and bits >> 31 == ones(33):  # ~0xFUL is not what makes a register 64 bits.
        bits &= ones(32)
    return Mask(stem, bits, [macro.name], is_certain, is_complement and is_one_run(bits))
