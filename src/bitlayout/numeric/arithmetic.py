"""Rounding and bit scans, exact at any size."""

from operator import index as _index
from typing import SupportsIndex

from bitlayout.wording import shown


def whole(value: SupportsIndex, name: str, least: int | None = None) -> int:
    """The argument called `name` as an int, no less than `least`."""
    try:
        number = _index(value)
    except TypeError:
        raise ValueError(f"{name} must be an integer, not {shown(value)}") from None
    if least is not None and number < least:
        raise ValueError(f"{name} must be at least {least}, not {shown(number)}")
    return number


def is_pow2(value: int) -> bool:
    return value > 0 and value & (value - 1) == 0


def round_up_div(value: SupportsIndex, divisor: SupportsIndex) -> int:
    """The ceiling of `value / divisor`."""
    return -(-whole(value, "value") // whole(divisor, "divisor", 1))


def round_down_to(value: SupportsIndex, multiple: SupportsIndex) -> int:
    """The largest multiple of `multiple` that is at most `value`."""
    step = whole(multiple, "multiple", 1)
    return whole(value, "value") // step * step


def round_up_to(value: SupportsIndex, multiple: SupportsIndex) -> int:
    """The smallest multiple of `multiple` that is at least `value`."""
    return -round_down_to(-whole(value, "value"), multiple)


def round_up_pow2(value: SupportsIndex) -> int:
    """The smallest power of two that is at least `value`; 1 for 0."""
    return 1 << max(whole(value, "value", 0) - 1, 0).bit_length()


def align_up(value: SupportsIndex, alignment: SupportsIndex) -> int:
    """`round_up_to`, for an alignment that must be a power of two."""
    if not is_pow2(whole(alignment, "alignment")):
        raise ValueError(f"alignment must be a power of two, not {shown(alignment)}")
    return round_up_to(value, alignment)


def msb_pos(x: SupportsIndex) -> int:
    """The position of the highest set bit."""
    number = whole(x, "x", 0)
    if number == 0:
        raise ValueError("0 has no set bit")
    return number.bit_length() - 1


def leading_zeros_from(x: SupportsIndex, index: SupportsIndex) -> int:
    """The zeros counted down from bit `index - 1` to the first set bit."""
    number, top = whole(x, "x", 0), whole(index, "index", 1)
    below = number & ((1 << min(top, number.bit_length())) - 1)
    if below == 0:
        raise ValueError(f"{shown(number)} has no set bit below bit {top}")
    return top - 1 - msb_pos(below)
