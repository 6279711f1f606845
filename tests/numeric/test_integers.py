import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitlayout import numeric as n
from bitlayout.numeric import Pow2, UInt128


def test_the_slips_that_cpp_helpers_make():
    assert UInt128.from_words(1, 5) - UInt128.from_words(0, 2) == UInt128.from_words(1, 3)
    assert UInt128(5) + -1 == 4
    assert n.round_up_div(2**32 - 1, 2) == 2**31
    assert repr(Pow2(4) * 2) == "Pow2(8)"


@pytest.mark.parametrize(
    ("type", "least", "most"),
    [
        (n.int_bit(1), -1, 0),
        (n.uint_bit(3), 0, 7),
        (n.int_byte(2), -32768, 32767),
        (n.uint_byte(8).widened(), 0, 2**128 - 1),
    ],
)
def test_casts_stop_exactly_at_the_ends(type, least, most):
    assert (n.checked_cast(least, type), n.checked_cast(most, type)) == (type.min, type.max)
    for outside in (least - 1, most + 1):
        assert not n.is_cast_valid(outside, type)
        with pytest.raises(ValueError, match="does not fit"):
            n.checked_cast(outside, type)


def test_roundings_and_scans():
    assert [n.round_up_pow2(x) for x in (0, 1, 2, 3, 2**70 + 1)] == [1, 1, 2, 4, 2**71]
    assert (n.round_down_to(17, 5), n.round_up_to(17, 5), n.align_up(17, 16)) == (15, 20, 32)
    assert (n.msb_pos(0x50), n.leading_zeros_from(0b1000_0100, 7)) == (6, 4)
    assert (n.cuda_dim_cast(2**31 - 1), UInt128(1 << 100).msb_pos()) == (2**31 - 1, 100)


def test_pow2():
    p = Pow2(16)
    assert (p.n, p.log2, 100 // p, 100 % p, str(p), p * 3) == (16, 4, 6, 4, "2^4", 48)
    assert (15 < p, 16 < p) == (True, False)  # noqa: SIM300


@given(st.integers(0, 2**128 - 1), st.integers(0, 2**128 - 1), st.integers(0, 200))
def test_uint128_is_arithmetic_modulo_2_to_the_128(a, b, shift):
    for name in ("add", "sub", "mul", "and_", "or_", "xor"):
        apply = getattr(operator, name)
        assert apply(UInt128(a), UInt128(b)) == apply(a, UInt128(b)) == apply(a, b) % 2**128
    assert (UInt128(a) << shift, UInt128(a) >> shift) == ((a << shift) % 2**128, a >> shift)
    assert (~UInt128(a), UInt128(a) < b) == (2**128 - 1 - a, a < b)
    assert (UInt128(a).hi, UInt128(a).lo) == divmod(a, 2**64)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (n.uint_bit, [0]),
        (n.cuda_dim_cast, [2**31]),
        (n.cuda_dim_cast, [-1]),
        (n.round_up_div, [1, 0]),
        (n.align_up, [1, 3]),
        (n.msb_pos, [0]),
        (n.leading_zeros_from, [8, 3]),
        (Pow2, [6]),
        (UInt128, [-1]),
        (UInt128, [2**128]),
        (UInt128.from_words, [2**64, 0]),
        (n.round_up_to, [1.5, 2]),
        (n.float_format, ["float7"]),
    ],
)
def test_bad_arguments(function, arguments):
    with pytest.raises(ValueError):
        function(*arguments)
