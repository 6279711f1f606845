"""Encodings, missing numbers, polynomials and padded text, against their definitions."""

import io
import json
import random
import struct
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.bulk import all_in_bulk, records_of, single_field

import bitlayout as bl


def numbers_in(column):
    """Of an array that may have limbs, which are then taken as signed."""
    if column.ndim == 1:
        return column.tolist()
    return [int.from_bytes(row.astype("<u8").tobytes(), "little", signed=True) for row in column]


def through_parquet(table):
    file = io.BytesIO()
    pq.write_table(table, file)
    return pq.read_table(file)


# From a number and a width to the bits.
ENCODINGS = {
    "bcd": lambda n, width: int(str(n), 16),
    "gray": lambda n, width: n ^ n >> 1,
    "reversed": lambda n, width: int(f"{n:0{width}b}"[::-1], 2),
    "sign_magnitude": lambda n, width: abs(n) | (n < 0) << width - 1,
    "ones_complement": lambda n, width: n if n >= 0 else -n ^ 2**width - 1,
}


def range_of(encoding, width):
    if encoding == "bcd":
        return 0, int(f"{2**width - 1:x}".replace("f", "9"))
    if encoding in ("gray", "reversed"):
        return 0, 2**width - 1
    return 1 - 2 ** (width - 1), 2 ** (width - 1) - 1


@pytest.mark.parametrize("width", [3, 7, 16, 18, 32, 33, 64, 100])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings(kernels, encoding, width):
    codec = single_field({"at": 3, "width": width, "encoding": encoding}, kernels)
    (least, most), rng = range_of(encoding, width), random.Random(width)
    numbers = [least, most, 0, 1]
    numbers += [rng.randint(least, most) // 2 ** rng.randrange(width) for _ in range(70)]
    bits = [ENCODINGS[encoding](number, width) for number in numbers]
    data = records_of(codec, [one << 3 for one in bits])
    with all_in_bulk():
        columns = codec.unpack_columns(data)
        assert numbers_in(columns["x"]) == numbers
        assert codec.pack_columns(columns) == codec.pack_columns({"x": numbers}) == data
        assert numbers_in(codec.raw.unpack_columns(data)["x"]) == bits
    for number in (least - 1, most + 1):
        with pytest.raises(bl.EncodeError, match=r"row 1: x: .* is out of range"):
            codec.pack_columns({"x": [0, number]})


def test_negative_zeros_and_digits_past_nine(kernels):
    for encoding, bits in (("sign_magnitude", b"\x80"), ("ones_complement", b"\xff")):
        codec = single_field({"width": 8, "encoding": encoding}, kernels)
        assert codec.unpack_columns(bits)["x"].tolist() == [0]
    field, data = {"width": 8, "encoding": "bcd", "missing": 20}, bytes(range(256))
    codec, loose = single_field(field, kernels), single_field(field, kernels, check="none")
    is_decimal = [f"{byte:x}".isdigit() for byte in data]
    assert codec.valid_rows(data).tolist() == codec.raw.valid_rows(data).tolist() == is_decimal
    weighed = [None if byte == 0x20 else byte // 16 * 10 + byte % 16 for byte in data]
    assert loose.unpack_columns(data)["x"].tolist() == weighed
    assert loose.valid_rows(data).all()


SPEED = {"width": 8, "scale": 0.5, "max": 100, "missing": {"min": 0xFE}}


def test_missing_numbers_read_as_nulls(kernels):
    codec, data = single_field(SPEED, kernels), bytes([3, 0xFE, 200, 0xFF] * 9)
    wanted = [1.5, None, 100.0, None] * 9
    assert codec.unpack_columns(data)["x"].tolist() == wanted
    assert codec.unpack_arrow(data)["x"].to_pylist() == wanted
    raw = codec.raw.unpack_columns(data)["x"]
    assert (type(raw), raw.dtype, raw.tobytes()) == (np.ndarray, np.uint8, data)
    assert codec.valid_rows(bytes([200, 201, 0xFD, 0xFE])).tolist() == [True, False, False, True]


def test_a_null_is_given_where_there_are_missing_numbers(kernels):
    codec, values = single_field(SPEED | {"default": 2}, kernels), [1.5, None, None]
    masked = np.ma.array([1.5, 1e9, np.nan], mask=[0, 1, 1])
    for column in (values, masked, pa.array(values), pd.array(values), [1.5, pd.NA, np.ma.masked]):
        assert codec.pack_columns({"x": column}) == b"\3\xfe\xfe"
        assert codec.pack_columns({"x": column}, base=b"\xff\7\xff") == b"\3\xfe\xff"
    assert codec.pack_columns({"x": None}, base=b"\7") == b"\7"


def test_missing_numbers_in_arms_arrays_and_floats(kernels):
    fields = {
        "tag": {"width": 8},
        "pair": {"width": 8, "type": "int", "count": 2, "missing": -128, "when": {"tag": 1}},
        "real": {"type": "float32", "missing": 0xFFFF_FFFF},
    }
    codec = bl.Codec({"fields": fields}, engine=kernels)
    data = b"\1\x80\xff" + struct.pack("<f", 2.5) + b"\0\0\0\xff\xff\xff\xff"
    columns, table = codec.unpack_columns(data), codec.unpack_arrow(data)
    assert columns["pair"].tolist() == [[None, -1], [None, None]]
    assert table.to_pydict() == {"tag": [1, 0], "pair": [[None, -1], None], "real": [2.5, None]}
    with all_in_bulk():
        for given in (columns, table, through_parquet(table), table.to_pydict()):
            assert codec.pack_columns(given) == data


def exact(coefficients, stored):
    return sum(Fraction(one) * stored**power for power, one in enumerate(coefficients))


@pytest.mark.parametrize(
    ("coefficients", "width", "signed"),
    [
        ([0, 0.5, 0.25], 8, False),
        ([100, -0.37, -1e-4, -3e-9], 12, False),
        ([-40, 0.01, 1e-8, 1e-12], 16, True),
        ([0, 0, 0, 1], 10, True),
        ([1, 1e-3, 1e-15], 40, False),
    ],
)
def test_a_polynomial_is_written_as_the_nearest_stored_number(kernels, coefficients, width, signed):
    field = {"width": width, "type": "int" if signed else "uint", "polynomial": coefficients}
    codec, rng = single_field(field, kernels), random.Random(width)
    least = -(2 ** (width - 1)) if signed else 0
    stored = [
        least,
        least + 2**width - 2,
        *(least + rng.randrange(2**width - 1) for _ in range(70)),
    ]
    data = records_of(codec, [number % 2**width for number in stored])
    values = codec.unpack_columns(data)["x"]
    assert values.tolist() == pytest.approx([exact(coefficients, n) for n in stored], 1e-14, 1e-13)
    with all_in_bulk():
        assert codec.pack_columns({"x": values}) == data
    gaps = [(exact(coefficients, n), exact(coefficients, n + 1)) for n in stored]
    for share, step in ((Fraction(49, 100), 0), (Fraction(51, 100), 1)):
        between = np.array([float(one + share * (other - one)) for one, other in gaps])
        packed = codec.pack_columns({"x": between})
        assert packed == records_of(codec, [(number + step) % 2**width for number in stored])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("coefficients", "width"), [([0, 1e308], 1), ([0] + [1e306] * 16, 1), ([0, 1e-320], 8)]
)
def test_a_polynomial_at_the_limits_of_a_float(kernels, coefficients, width):
    codec, data = single_field({"width": width, "polynomial": coefficients}, kernels), b"\0\1"
    assert codec.unpack_columns(data)["x"].tolist() == pytest.approx(
        [0, sum(coefficients)], abs=0, rel=1e-14
    )
    assert codec.pack_columns(codec.unpack_columns(data)) == data


def test_a_polynomial_that_turns_is_read_and_not_written(kernels):
    codec = single_field({"width": 8, "type": "int", "polynomial": [1, 0, 2]}, kernels)
    assert codec.unpack_columns(b"\xfd\3\0")["x"].tolist() == [19, 19, 1]
    with pytest.raises(bl.EncodeError, match=r"row 0: x: .*raw"):
        codec.pack_columns({"x": np.array([19.0])})
    assert codec.raw.pack_columns({"x": np.array([-3])}) == b"\xfd"


STORED_TEXT = b"ab\0c" + b" a  " + b"\xc3\xa9 \0" + b"full" + b"\0\0\0\0"


@pytest.mark.parametrize(
    ("keys", "texts", "written"),
    [
        ({}, ["ab\0c", " a  ", "é ", "full", ""], STORED_TEXT),
        ({"encoding": "nul_terminated"}, ["ab", " a  ", "é ", "full", ""], b"ab\0\0" + STORED_TEXT[4:]),
        ({"encoding": "space_padded"}, ["ab\0c", " a", "é", "full", ""], b"ab\0c a  \xc3\xa9  full    "),
    ],
)  # fmt: skip
def test_padded_text(kernels, keys, texts, written):
    codec = single_field({"width": 32, "type": "text", **keys}, kernels)
    assert codec.unpack_columns(STORED_TEXT)["x"].tolist() == texts
    assert codec.unpack_arrow(STORED_TEXT)["x"].to_pylist() == texts
    assert codec.raw.pack_columns(codec.raw.unpack_columns(STORED_TEXT)) == STORED_TEXT
    for make in (list, np.array, pa.array):
        assert codec.pack_columns({"x": make(texts)}) == written
        for unfit in ["fives", "ééé"] + ["a\0b"] * (keys.get("encoding") == "nul_terminated"):
            with pytest.raises(bl.EncodeError, match="row 1: x: "):
                codec.pack_columns({"x": make(["a", unfit])})


def test_the_raw_codec_keeps_what_values_lose(kernels):
    fields = {
        "nan": {"type": "float32"},
        "flag": {"width": 8, "type": "bool"},
        "fine": {"width": 64, "type": "int", "scale": 1e-9},
        "mode": {"width": 8, "enum": {"ON": 1}},
    }
    raw = bl.Codec({"fields": fields}, engine=kernels).raw
    data = struct.pack("<IBqB", 0x7F80_0001, 2, 1 - 2**62, 1)
    table = raw.unpack_arrow(data)
    assert table.to_pylist() == [{"nan": 0x7F80_0001, "flag": 2, "fine": 1 - 2**62, "mode": 1}]
    assert raw.pack_columns(through_parquet(table)) == data


@pytest.mark.parametrize(
    ("keys", "listed", "unlisted"),
    [
        ({"width": 4}, [1, 9], [15, 0]),
        ({"width": 8, "type": "int"}, [-128, 5], [127, -1]),
        ({"width": 8, "encoding": "sign_magnitude"}, [-5, 5], [-127]),
        ({"width": 24}, [70_000, 70_009], [0, 69_999, 70_010, 2**24 - 1]),
        ({"width": 32}, [0, 1, 2**31, 2**32 - 1], [2, 2**31 - 1, 2**31 + 1]),
        ({"width": 32, "type": "int"}, [-(2**31), 7, 2**31 - 1], [-1, 8]),
        ({"width": 64}, [3, 2**64 - 1], [2**32 + 3, 2**63, 0]),
        ({"width": 72, "type": "int"}, [-(2**70), 3], [2**64 + 3, -1]),
    ],
)
def test_an_enum_is_a_dictionary_of_labels_and_then_digits(kernels, keys, listed, unlisted):
    labels = {f"L{index}": number for index, number in enumerate(listed)}
    field = keys | {"enum": dict(reversed(labels.items())), "when": {"tag": 1}}
    codec = bl.Codec({"fields": {"tag": {"width": 8}, "x": field}}, engine=kernels)
    to_bits = ENCODINGS.get(keys.get("encoding"), lambda n, width: n % 2**width)
    numbers = [*unlisted, *listed, *unlisted]
    data = records_of(codec, [to_bits(number, keys["width"]) << 8 | 1 for number in numbers] + [0])
    table, digits = codec.unpack_arrow(data), list(map(str, unlisted))
    assert table["x"].to_pylist() == [*digits, *labels, *digits, None]
    assert table["x"].chunk(0).dictionary.to_pylist() == [*labels, *sorted(digits, key=int)]
    plain = through_parquet(codec.unpack_arrow(data, labels=False))
    assert json.loads(plain.field("x").metadata[b"labels"]) == labels
    if keys["width"] <= 64:
        assert plain["x"].to_pylist() == [*numbers, None]
    assert codec.pack_columns(through_parquet(table)) == codec.pack_columns(plain) == data


@pytest.mark.parametrize(("width", "index_bits"), [(3, 8), (6, 8), (7, 16), (14, 16), (15, 32)])
@pytest.mark.parametrize("unlisted", ["none", "late", "all"])
def test_a_long_enum_column_has_narrow_indices_and_joins_another(kernels, width, index_bits, unlisted):  # fmt: skip
    codec = single_field({"width": width, "enum": {"ONE": 1, "FIVE": 5}}, kernels)
    numbers = np.resize([1, 5], 70_001)
    if unlisted == "late":
        numbers[[40_000, -1]] = 7, 3
    elif unlisted == "all":
        numbers[-(2**width) :] = np.arange(2**width)
    table = codec.unpack_arrow(codec.pack_columns({"x": numbers}))
    names = [{1: "ONE", 5: "FIVE"}.get(number, str(number)) for number in numbers.tolist()]
    assert table["x"].type.index_type.bit_width == index_bits
    assert sorted(table["x"].chunk(0).dictionary.to_pylist()) == sorted(set(names))
    joined = pa.concat_tables([codec.unpack_arrow(codec.pack(x=2)), table]).combine_chunks()
    assert joined["x"].cast(pa.string()).to_pylist() == ["2", *names]


def test_what_no_program_can_do_is_right_all_the_same(kernels):
    wide = single_field({"width": 72, "scale": 0.5, "missing": 1, "count": 2}, kernels)
    data = b"".join(number.to_bytes(9, "little") for number in (2**70, 1, 3, 0))
    columns, table = wide.unpack_columns(data), wide.unpack_arrow(data)
    assert columns["x"].tolist() == table["x"].to_pylist() == [[2.0**69, None], [1.5, 0]]
    assert wide.pack_columns(columns) == wide.pack_columns(table) == data
    curve = single_field({"width": 60, "polynomial": [0, 2]}, kernels)
    assert curve.pack_columns({"x": np.array([2.0**52, 6.2])}) == struct.pack("<2Q", 2**51, 3)
    for rounding, stored in (("down", 1 / 3), ("up", np.nextafter(1 / 3, 1))):
        third = single_field({"type": "float64", "scale": 3, "rounding": rounding}, kernels)
        assert third.pack_columns({"x": np.array([1.0])}) == struct.pack("<d", stored)
