"""Each check of a program, by a row that no other check would report."""

import math
import struct

import numpy as np
import pyarrow as pa
import pytest
from support.bulk import all_in_bulk, single_field

import bitlayout as bl

SPARSE = {f"L{number}": number for number in range(1, 250, 7)}
# A field's keys, and which of the numbers 0 to 255 its bits may hold.
RULES = {
    "const": ({"width": 8, "const": 7}, [7]),
    "wide const": ({"width": 72, "const": 7}, [7]),
    "min": ({"width": 8, "type": "int", "min": -2}, [*range(128), 254, 255]),
    "max": ({"width": 8, "max": 9}, range(10)),
    "wide min": ({"width": 72, "min": 9}, range(9, 256)),
    "scaled bounds": ({"width": 8, "scale": 0.5, "min": 1, "max": 2}, [2, 3, 4]),
    "float bounds": ({"type": "float8_e5m2", "min": -1, "max": 1}, [*range(0x3D), *range(0x80, 0xBD)]),
    "beside missing": ({"width": 8, "max": 2, "missing": 11}, [0, 1, 2, 11]),
    "few labels": ({"width": 8, "enum": {"A": 1, "B": 3}}, [1, 3]),
    "labels in a table": ({"width": 8, "enum": SPARSE}, SPARSE.values()),
    "labels searched for": ({"width": 32, "enum": SPARSE}, SPARSE.values()),
    "digits": ({"width": 8, "encoding": "bcd"}, [int(str(n), 16) for n in range(100)]),
}  # fmt: skip


@pytest.mark.parametrize("name", RULES)
def test_a_rule_holds_wherever_its_field_lies(kernels, name):
    keys, allowed = RULES[name]
    size, passes = keys.get("width", 8) // 8, [number in allowed for number in range(256)]
    cells = [number.to_bytes(size, "little") for number in range(256)]
    good, first_bad = cells[passes.index(True)], passes.index(False)
    inner = {"type": {"fields": {"y": keys}}, "count": 2, "when": {"tag": 1}}
    for field, lead in ((keys, b"\1"), (inner, b"\1" + good)):
        layout = {"fields": {"tag": {"width": 8}, "x": field}}
        codec, loose = (bl.Codec(layout, check=one, engine=kernels) for one in ("strict", "none"))
        data = b"".join(lead + cell for cell in cells)
        assert codec.valid_rows(data).tolist() == passes
        with pytest.raises(bl.DecodeError, match=f"row {first_bad}: x"):
            codec.unpack_columns(data)
        for columns, base in ((loose.unpack_columns(data), None), ({}, data)):
            if base or name != "digits":  # No number is written as a bad digit.
                with pytest.raises(bl.EncodeError, match=f"row {first_bad}: x"):
                    codec.pack_columns(columns, base=base)
    absent = b"".join(b"\0" + cell * 2 for cell in cells)
    assert bl.Codec(layout, engine=kernels).valid_rows(absent).all()


def test_undeclared_bits_are_those_outside_the_arms_that_a_record_has(kernels):
    inner = {"width": 8, "reset": 0x80, "fields": {"low": {"width": 4}}}
    fields = {
        "tag": {"width": 4},
        "a": {"at": "15:8", "when": {"tag": 1}},
        "b": {"at": 8, "type": inner, "when": {"tag": 2}},
    }
    codec = bl.Codec({"fields": fields}, check="strict", engine=kernels)
    records = np.array([0x0000, 0xFF01, 0x8F02, 0x0010, 0x0100, 0x0F02, 0x9002], "<u2")
    assert codec.valid_rows(records).tolist() == [True] * 3 + [False] * 4


NAN, INF = math.nan, math.inf
# A field's keys, a dtype, a value that fits, and values that don't.
UNFIT = [
    ({"width": 4}, "u1", 15, [16]),
    ({"width": 4, "type": "int"}, "i8", -8, [-9, 8, 2**32]),
    ({"width": 4, "offset": 300}, "u1", None, [44]),
    ({"width": 72}, "i8", 1, [-1]),
    ({"width": 8, "scale": 4, "offset": 1}, "i4", 1021, [1025, -3, 2]),
    ({"width": 8, "scale": 3}, "i4", 765, [4]),
    ({"width": 8, "type": "bool"}, "i1", 1, [2, -1]),
    ({"width": 2, "type": "pow2"}, "u8", 8, [0, 3, 16]),
    ({"width": 8, "scale": 0.5}, "f8", 127.5, [128, -0.5, NAN, INF]),
    ({"width": 8, "scale": 0.5, "overflow": "saturate"}, "f4", 999, [NAN]),
    ({"width": 64, "scale": 0.5}, "f8", 2.0**62, [2.0**64, -1, NAN]),
    ({"width": 8, "polynomial": [0, 1, 1]}, "f8", 6, [1e6, -9, NAN]),
    # Past the end, half of the last step is allowed, and not half of the curve's next.
    ({"width": 8, "polynomial": [0, 3, 1]}, "f8", 65790, [65790 + 256.5]),
    ({"type": "float16"}, "f4", 65504, [65520]),
    ({"type": "float32"}, "f8", INF, [1e39]),
    ({"type": "float4_e2m1fn"}, "f8", 6, [NAN, INF]),
    ({"type": "float8_e8m0fnu"}, "f8", 4, [-4, 2.0**200]),
    ({"type": "float16", "scale": 2}, "f8", 131008, [131040, 1e6]),
    ({"type": "float64", "scale": 0.5}, "f8", 1e300, [1e308]),
]


@pytest.mark.parametrize(("keys", "dtype", "fitting", "unfit"), UNFIT)
def test_a_value_must_fit_unless_it_is_masked(kernels, keys, dtype, fitting, unfit):
    codec = bl.Codec({"reset": 0, "fields": {"x": keys}}, engine=kernels, check="none")
    before = [] if fitting is None else [fitting] * 70
    for value in unfit:
        column = np.array([*before, value], dtype)
        for given in (column, np.ma.array(column, mask=False)):
            with pytest.raises(bl.EncodeError, match=f"row {len(before)}: x: "):
                codec.pack_columns({"x": given})
        with all_in_bulk():
            masked = np.ma.array(column, mask=np.arange(len(column)) == len(before))
            assert not any(codec.pack_columns({"x": masked})[-codec.size :])


SIGNALLING_NAN = np.array([0x7F80_0001], np.uint32).view(np.float32)
# Where float64 arithmetic would be a step off: a field's keys, a column, and the right bytes.
DELICATE = {
    # Just past a tie, which a cast to float64 would land on.
    "large integer": ({"type": "float32"}, np.array([2**60 + 2**36 + 1]), struct.pack("<f", 2**60 + 2**37)),
    "large integer in a list": ({"type": "float32"}, [2**60 + 2**36 + 1, 0.0], struct.pack("<2f", 2**60 + 2**37, 0)),
    "signalling NaN": ({"type": "float64"}, SIGNALLING_NAN, struct.pack("<Q", 0x7FF0_0000_2000_0000)),
    # The float 0.1 is over a tenth, so the quotient is under 10.
    "quotient": ({"type": "float16", "scale": 0.1, "rounding": "down"}, np.array([1.0]), struct.pack("<e", 10 - 2**-7)),
    "underflow": ({"type": "float16", "scale": 1e300, "rounding": "up"}, np.array([1e-300]), b"\1\0"),
    # A float sum would lose the 0.4375, which decides how the third is rounded.
    "small offset": ({"type": "float64", "scale": 3, "offset": -0.4375}, np.array([2.0**53]), struct.pack("<d", 2**53 // 3 + 1)),
    "large offset": ({"type": "float64", "scale": 3, "offset": -(2.0**53)}, np.array([0.4375]), struct.pack("<d", 2**53 // 3 + 1)),
    "bool that is 2": ({"width": 8, "type": "bool"}, np.array([2], np.uint8).view(bool), b"\1"),
}  # fmt: skip


@pytest.mark.parametrize("name", DELICATE)
def test_a_value_is_rounded_only_once(kernels, name):
    keys, column, wanted = DELICATE[name]
    assert single_field(keys, kernels).pack_columns({"x": column}) == wanted


def test_a_values_limbs_or_bytes_are_all_there_or_none(kernels):
    for keys, dtype in (({"width": 128}, "u8"), ({"width": 16, "type": "bytes"}, "u1")):
        column = np.ma.array(np.ones((3, 2), dtype), mask=[[0, 0], [1, 1], [0, 1]])
        with pytest.raises(bl.EncodeError, match="row 2: x: "):
            bl.Codec({"reset": 0, "fields": {"x": keys}}, engine=kernels).pack_columns(
                {"x": column}
            )


def test_a_field_of_an_absent_arm_can_not_be_given(kernels):
    fields = {"tag": {"width": 8}, "x": {"width": 8, "when": {"tag": 1}, "default": 0}}
    codec = bl.Codec({"fields": fields}, check="none", engine=kernels)
    for column in (np.array([5, 5, 5]), pa.array([5, None, 5])):
        with pytest.raises(bl.EncodeError, match="x: exists only when tag is 1"):
            codec.pack_columns({"tag": [1, 1, 0], "x": column})


def test_columns_that_share_bits_must_agree(kernels):
    fields = {"a": {"width": 8, "missing": 255}, "b": {"width": 8}}
    codec = bl.Codec({"union": True, "fields": fields}, engine=kernels)
    assert codec.pack_columns({"a": [2, None], "b": [2, 255]}) == b"\2\xff"
    for first in (1, None):
        with pytest.raises(bl.EncodeError, match=r"row 1: .*disagrees"):
            codec.pack_columns({"a": [2, first], "b": [2, 2]})


def test_a_null_in_an_arm_may_choose_another_arm(kernels):
    fields = {
        "tag": {"width": 8},
        "kind": {"width": 8, "missing": 255, "default": 0, "when": {"tag": 1}},
        "x": {"width": 8, "default": 7, "when": {"kind": 255}},
    }
    codec = bl.Codec({"fields": fields}, engine=kernels)
    assert codec.pack_columns({"tag": [1, 1], "kind": [3, None]}) == b"\1\3\0" + b"\1\xff\7"
