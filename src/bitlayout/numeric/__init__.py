"""Exact integer and float arithmetic for binary layouts. Bad arguments raise `ValueError`."""

from bitlayout.numeric.arithmetic import (
    align_up,
    leading_zeros_from,
    msb_pos,
    round_down_to,
    round_up_div,
    round_up_pow2,
    round_up_to,
)
from bitlayout.numeric.floats import FloatFormat, float_format
from bitlayout.numeric.int_types import (
    IntType,
    checked_cast,
    cuda_dim_cast,
    int_bit,
    int_byte,
    is_cast_valid,
    uint_bit,
    uint_byte,
)
from bitlayout.numeric.pow2 import Pow2
from bitlayout.numeric.uint128 import UInt128

__all__ = [
    "FloatFormat",
    "IntType",
    "Pow2",
    "UInt128",
    "align_up",
    "checked_cast",
    "cuda_dim_cast",
    "float_format",
    "int_bit",
    "int_byte",
    "is_cast_valid",
    "leading_zeros_from",
    "msb_pos",
    "round_down_to",
    "round_up_div",
    "round_up_pow2",
    "round_up_to",
    "uint_bit",
    "uint_byte",
]
