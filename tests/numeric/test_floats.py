import math
from decimal import Decimal
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from support.model import FLOAT_WIDTHS, comparable

import bitlayout as bl
from bitlayout.numeric import float_format


@pytest.mark.parametrize("name", [name for name, width in FLOAT_WIDTHS.items() if width <= 16])
def test_every_pattern_decodes_as_in_ml_dtypes_and_encodes_back(name, engine):
    codec = bl.Codec({"fields": {"v": {"type": name}}}, engine=engine)
    patterns = np.arange(2 ** FLOAT_WIDTHS[name], dtype=f"<u{codec.size}")
    with np.errstate(invalid="ignore"):
        wanted = patterns.view(getattr(ml_dtypes, name, np.float16)).astype(float).tolist()
    values = [record.v for record in codec.iter_unpack(patterns)]
    columns = codec.unpack_columns(patterns)
    assert comparable(values) == comparable(wanted) == comparable(columns["v"].tolist())
    assert list(map(float_format(name).encode, values)) == patterns.tolist()
    assert codec.pack_columns(columns) == patterns.tobytes()


def test_constants_are_those_of_ieee_754():
    single = float_format("float32")
    assert (single.bias, single.exponent_mask, single.fraction_mask) == (127, 0x7F800000, 0x7FFFFF)
    assert (single.nan, single.infinity, single.max_finite) == (0x7FC00000, 0x7F800000, 0x7F7FFFFF)


def test_an_exact_input_is_rounded_once():
    # Each is just above a tie, and exactly on it once made a double.
    assert float_format("float32").encode(2**60 + 2**36 + 1) == 0x5D800001
    assert float_format("float16").encode(1 + Fraction(1, 2**11) + Fraction(1, 2**80)) == 0x3C01
    assert float_format("float64").encode(Decimal("0.1"), "down") == 0x3FB9999999999999
    assert float_format("float16").encode(Fraction(-1, 10**400), "down") == 0x8001
    assert float_format("float16").encode(ml_dtypes.bfloat16(-1.5)) == 0xBE00


def test_overflow_is_judged_after_rounding():
    half = float_format("float16")
    assert half.encode(65519.9) == half.encode(65535, "toward_zero") == 0x7BFF
    assert half.encode(-(10**400), overflow="saturate") == 0xFBFF
    assert half.encode(math.inf, overflow="saturate") == 0x7C00
    assert float_format("float8_e4m3fn").encode(math.inf, overflow="saturate") == 0x7E


@pytest.mark.parametrize(
    ("name", "value", "rounding"),
    [
        ("float16", 65520, "nearest_even"),
        ("float16", 65536, "toward_zero"),
        ("float64", 2**1024, "up"),
        ("float8_e4m3fn", math.inf, "up"),
        ("float4_e2m1fn", math.nan, "up"),
        ("float16", "1", "up"),
        ("float8_e8m0fnu", 0, "up"),
        ("float8_e8m0fnu", -1, "up"),
        ("float8_e8m0fnu", 1e-60, "down"),
        ("float16", 1, "sideways"),
        ("float16", 1j, "up"),
    ],
)
def test_what_a_format_can_not_hold(name, value, rounding):
    with pytest.raises(ValueError):
        float_format(name).encode(value, rounding)
