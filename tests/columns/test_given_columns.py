"""Columns from any library pack as the same values in a list do, or raise an `EncodeError`."""

import array
import collections
import struct

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support.bulk import all_in_bulk, single_field

import bitlayout as bl

NUMBER = single_field({"width": 64, "default": 9})
ENUM = single_field({"width": 8, "enum": {"A": 1, "B": 2}, "default": 9})
TEXT = single_field({"width": 16, "type": "text", "default": "-"})
BYTES = single_field({"width": 16, "type": "bytes", "default": "0000"})
FLAG = single_field({"width": 8, "type": "bool", "default": False})
REAL = single_field({"type": "float32", "default": 9})
PAIR = single_field({"width": 8, "count": 2, "default": 9})
HUGE = 2**62 + 1  # No float holds it.


class ArrowStream:
    """Of a library that we don't know."""

    def __init__(self, inner):
        self.__arrow_c_stream__ = inner.__arrow_c_stream__


class ArrowArray:
    def __init__(self, inner):
        self.__arrow_c_array__ = inner.__arrow_c_array__


class OwnSeries(pd.Series):
    """As GeoPandas has."""


def sliced(values, start):
    return pa.array(values[:1] * start + values + values)[start : start + len(values)]


def in_chunks(values, change=lambda chunk: chunk):
    whole = pa.array(values)
    return pa.chunked_array(map(change, [whole[:2], whole[2:2], whole[2:]]))


def arrow_backed(values):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values)))


WITH_GAPS = {
    "tuple": tuple,
    "deque": collections.deque,
    "objects": lambda values: np.fromiter(values, object),
    "masked items": lambda values: [np.ma.masked if one is None else one for one in values],
    "NA items": lambda values: [pd.NA if one is None else one for one in values],
    "arrow": pa.array,
    "slice in a byte": lambda values: sliced(values, 3),
    "slice at a byte": lambda values: sliced(values, 8),
    "chunks": in_chunks,
    "run ends": lambda values: pa.RunEndEncodedArray.from_arrays(
        pa.array(range(1, len(values) + 1)), pa.array(values)
    ),
    "any stream": lambda values: ArrowStream(in_chunks(values)),
    "any array": lambda values: ArrowArray(pa.array(values)),
    "pandas objects": lambda values: pd.Series(values, dtype=object),
    "pandas NA": lambda values: pd.Series([pd.NA if v is None else v for v in values], dtype="O"),
    "arrow-backed": arrow_backed,
    "arrow-backed values": lambda values: arrow_backed(values).values,
    "polars": pl.Series,
    "polars objects": lambda values: pl.Series(values, dtype=pl.Object),
}
OF_SINGLE_VALUES = {
    "dictionary": lambda values: pa.array(values).dictionary_encode(),
    "encoded nulls": lambda values: pa.array(values).dictionary_encode("encode"),
    "dictionaries": lambda values: in_chunks(values, pc.dictionary_encode),
    "dictionaries with nulls": lambda v: in_chunks(v, lambda one: one.dictionary_encode("encode")),
    "nullable": pd.array,
    "nullable series": lambda values: pd.Series(pd.array(values)),
    "nullable index": lambda values: pd.Index(pd.array(values)),
    "subclass": lambda values: OwnSeries(pd.array(values)),
    "categorical": lambda values: pd.Categorical(pd.array(values)),
    "categorical series": lambda values: pd.Series(pd.array(values), dtype="category"),
}
CASES = [
    (NUMBER, [HUGE, None, 2, HUGE], struct.pack("<4Q", HUGE, 9, 2, HUGE)),
    (ENUM, ["B", None, "0x10", "7"], bytes([2, 9, 16, 7])),
    (TEXT, ["é", None, "", "a"], b"\xc3\xa9-\0\0\0a\0"),
    (BYTES, [b"a\0", None, b"\xff\xfe", b"\0b"], b"a\0\0\0\xff\xfe\0b"),
    (FLAG, [True, None, False, True], bytes([1, 0, 0, 1])),
    (REAL, [1.5, None, -2.0, 1.5], struct.pack("<4f", 1.5, 9, -2, 1.5)),
]


@pytest.mark.parametrize("kind", [*WITH_GAPS, *OF_SINGLE_VALUES])
def test_any_kind_of_column_gives_its_values_and_gaps(kind):
    make = (WITH_GAPS | OF_SINGLE_VALUES)[kind]
    for codec, values, wanted in CASES:
        assert codec.pack_columns({"x": make(values)}) == wanted
    with pytest.raises(bl.EncodeError, match="row 2: x: -1 is out of range"):
        NUMBER.pack_columns({"x": make([1, None, -1, -2])})


@pytest.mark.parametrize("kind", WITH_GAPS)
def test_any_kind_of_column_gives_lists(kind):
    make = WITH_GAPS[kind]
    assert PAIR.pack_columns({"x": make([[1, 2], None, [3, 4]])}) == bytes([1, 2, 9, 9, 3, 4])
    with pytest.raises(bl.EncodeError, match="row 1: x: needs 2 values"):
        PAIR.pack_columns({"x": make([[1, 2], [3], [4, 5, 6]])})


GRID = np.array([[1, 2], [3, 4]], np.uint8)
PARTICULAR = {
    "big-endian": (NUMBER, np.array([HUGE, 2], ">i8"), struct.pack("<2Q", HUGE, 2)),
    "big-endian floats": (REAL, np.array([1.5], ">f8"), struct.pack("<f", 1.5)),
    "big-endian text": (TEXT, np.array(["ab"], ">U2"), b"ab"),
    "backwards": (ENUM, np.arange(6)[::-2], b"\5\3\1"),
    "broadcast": (ENUM, np.broadcast_to(np.uint8(4), 3), b"\4\4\4"),
    "misaligned": (ENUM, np.frombuffer(b"\0\1\0\2\0", "<u2", offset=1), b"\1\2"),
    "masked": (ENUM, np.ma.array([1, 999], mask=[0, 1]), b"\1\x09"),
    "bools of any byte": (FLAG, np.array([0, 2, 255], np.uint8).view(bool), b"\0\1\1"),
    "bytes for text": (TEXT, np.array([b"\xff", b"cd"]), b"\xff\0cd"),
    "bytes that end in NUL": (BYTES, np.array([b"a\0", b"cd"]), b"a\0cd"),
    "Fortran order": (PAIR, np.asfortranarray(GRID), b"\1\2\3\4"),
    "memoryview": (ENUM, memoryview(b"\1\2"), b"\1\2"),
    "memoryview of rows": (PAIR, memoryview(GRID), b"\1\2\3\4"),
    "memoryview of bytes": (BYTES, memoryview(GRID), b"\1\2\3\4"),
    "range": (ENUM, range(3), b"\0\1\2"),
    "array.array": (ENUM, array.array("h", [1, 2]), b"\1\2"),
    "mixed numbers": (REAL, [1, np.float16(2), np.int8(3), None], struct.pack("<4f", 1, 2, 3, 9)),
    "string_view": (TEXT, pa.array(["ab", None], pa.string_view()), b"ab-\0"),
    "labels in a string_view": (ENUM, pa.array(["B", None], pa.string_view()), b"\2\x09"),
    "binary_view": (BYTES, pa.array([b"ab"], pa.binary_view()), b"ab"),
    "sliced binary": (BYTES, pa.array([b"ab", b"cd"], pa.binary(2))[1:], b"cd"),
    "sliced lists": (PAIR, pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2))[1:], b"\3\4"),
    "list_view": (PAIR, pa.array([[1, 2], None], pa.list_view(pa.int8())), b"\1\2\x09\x09"),
    "tensors": (PAIR, pa.FixedShapeTensorArray.from_numpy_ndarray(GRID), b"\1\2\3\4"),
    "only nulls": (ENUM, pa.nulls(2), b"\x09\x09"),
    "no chunks": (ENUM, pa.chunked_array([], pa.int8()), b""),
    "half floats": (REAL, pa.array(np.array([1.5], "f2")), struct.pack("<f", 1.5)),
    "NaN in a subclass": (REAL, OwnSeries([np.nan]), struct.pack("<f", np.nan)),
    "NaN among objects": (REAL, pd.Series([np.nan, None], dtype="O"), struct.pack("<2f", np.nan, 9)),
    "null scalars": (PAIR, list(pa.nulls(1, pa.list_(pa.int8()))), b"\x09\x09"),
    "no category": (ENUM, pd.Categorical([None]), b"\x09"),
    "MultiIndex": (PAIR, pd.MultiIndex.from_tuples([(1, 2), (3, 4)]), b"\1\2\3\4"),
    "sparse": (ENUM, pd.arrays.SparseArray([0, 2]), b"\0\2"),
    "polars enum": (ENUM, pl.Series(["A", None], dtype=pl.Enum(["B", "A"])), b"\1\x09"),
    "polars Int128": (NUMBER, pl.Series([HUGE, None], dtype=pl.Int128), struct.pack("<2Q", HUGE, 9)),
    "polars arrays": (PAIR, pl.Series(GRID), b"\1\2\3\4"),
}  # fmt: skip


@pytest.mark.parametrize("kind", PARTICULAR)
def test_what_only_one_library_has(kind):
    codec, column, wanted = PARTICULAR[kind]
    assert codec.pack_columns({"x": column}) == wanted


def test_a_category_that_no_row_has_may_be_anything():
    column = pd.Categorical(["B", None, "A"], ["nonsense", "A", "B"])
    with all_in_bulk():
        for given in (column, pa.array(column)):
            assert ENUM.pack_columns({"x": given}) == b"\2\x09\1"


def test_lists_with_nulls_both_in_and_among_them():
    codec = single_field({"width": 8, "count": 2, "missing": 255})
    with all_in_bulk():
        assert (
            codec.pack_columns({"x": pa.array([None, [1, None], None])})
            == b"\xff\xff\1\xff\xff\xff"
        )


def test_polars_needs_no_arrow(monkeypatch):
    monkeypatch.setattr("bitlayout.columns.given.tables.find_spec", lambda name: None)
    for codec, values, wanted in CASES:
        assert codec.pack_columns(pl.DataFrame({"x": values})) == wanted


class BrokenStream:
    def __arrow_c_stream__(self, requested_schema=None):
        return 3


UNFIT = {
    "generator": ((one for one in [1]), "a list or an array"),
    "set": ({1}, "a list or an array"),
    "text": ("12", "a list or an array"),
    "no axis": (np.array(1), "a list or an array"),
    "frame": (pd.DataFrame({"x": [1]}), "a list or an array"),
    "expression": (pl.col("x"), "a list or an array"),
    "memoryview of rows": (memoryview(GRID), r"shape \(2,\), not \(2, 2\)"),
    "durations": (np.array([1], "m8[ns]"), "is not an integer"),
    "complex": (np.array([1j]), "is not an integer"),
    "decimals": (pa.array([1], pa.decimal128(9)), "is not an integer"),
    "far date": (pa.array([2**31 - 1], pa.date32()), "can't be read"),
    "far date in a dictionary": (pa.array([2**31 - 1], pa.date32()).dictionary_encode(), "read"),
    "bad UTF-8": (pa.array([b"\xff"]).view(pa.string()), "can't be read"),
    "broken stream": (BrokenStream(), "can't be read"),
}
if hasattr(np.dtypes, "StringDType"):  # From NumPy 2.
    PARTICULAR["variable strings"] = (TEXT, np.array(["ab", "c"], "T"), b"abc\0")


@pytest.mark.parametrize("kind", UNFIT)
def test_an_unfit_column_is_refused_by_name(kind):
    column, words = UNFIT[kind]
    with pytest.raises(bl.EncodeError, match=words) as caught:
        NUMBER.pack_columns({"x": column})
    assert caught.value.field == "x"


def test_any_kind_of_table():
    table = pa.table({"x": [1, 2]})
    records = np.array([(1,), (2,)], [("x", ">u2")])
    batch = table.to_batches()[0]
    for given in (ArrowStream(table), ArrowArray(batch), table.to_reader(), records):
        assert ENUM.pack_columns(given) == b"\1\2"
    for given, words in (
        (BrokenStream(), "gives no Arrow table"),
        (pa.array([1]), "gives no Arrow table"),
        (pl.LazyFrame({"x": [1]}), "not LazyFrame"),
        (pd.DataFrame([[1, 1]], columns=["x", "x"]), "given twice"),
        (pd.DataFrame([[1]]), "no field 0"),
    ):
        with pytest.raises(bl.EncodeError, match=words):
            ENUM.pack_columns(given)


@pytest.mark.parametrize("length", [2**16 - 1, 2**16 + 3])
def test_a_long_dictionary_column(kernels, length):
    """From 65,536 rows, the dictionary goes into the program."""
    field = {"width": 8, "enum": {"A": 1, "B": 2}, "default": 9, "max": 20}
    codec = bl.Codec({"fields": {"x": field}}, engine=kernels)
    codes = (np.arange(length) % 4 - 1).astype(np.int8)
    for labels, numbers in ((["B", "17", "A"], [2, 17, 1]), (["A", "B", "0"], [1, 2, 0])):
        categorical = pd.Categorical.from_codes(codes, labels)
        for column in (categorical, pa.array(categorical), pa.array(categorical)[3:]):
            wanted = np.array([*numbers, 9], np.uint8)[codes[-len(column) :]]
            assert codec.pack_columns({"x": column}) == wanted.tobytes()
    codes[-2] = 3
    for label in ("21", "256", "-1", str(2**32 + 1), "C"):
        column = pd.Categorical.from_codes(codes, ["A", "B", "0", label])
        with pytest.raises(bl.EncodeError, match=f"row {length - 2}: x: .*{label}"):
            codec.pack_columns({"x": column})
