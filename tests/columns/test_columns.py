import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bitlayout as bl
from bitlayout.columns import program_runner

LAYOUT = {
    "description": "A sample",
    "fields": {
        "kind": {"width": 4, "enum": {"SHORT": 0, "LONG": 1}},
        "level": {"width": 4, "max": 12, "unit": "dB", "description": "Gain"},
        "big": {"width": 64, "when": {"kind": "LONG"}},
        "small": {"at": "15:8", "type": "int", "when": {"kind": "SHORT"}},
    },
}
HUGE = 2**64 - 3
ROWS = [{"kind": "LONG", "level": 1, "big": HUGE}, {"kind": "SHORT", "small": -2}, {"kind": 7}]
DATA = bytes.fromhex("11fdffffffffffffff 00fe00000000000000 070000000000000000")


@pytest.fixture
def codec(engine):
    return bl.Codec(LAYOUT, engine=engine)


@pytest.mark.parametrize(
    ("field", "dtype", "tail"),
    [
        ({"width": 8}, "u1", ()),
        ({"width": 8, "offset": 1}, "u2", ()),
        ({"width": 7, "offset": -40}, "i1", ()),
        ({"width": 8, "type": "int", "offset": 128}, "u1", ()),
        ({"width": 64, "offset": -1}, "u8", (2,)),
        ({"width": 4, "type": "pow2"}, "u2", ()),
        ({"width": 130, "count": 2}, "u8", (2, 3)),
        ({"type": "bool"}, "?", ()),
        ({"type": "bfloat16"}, "f4", ()),
        ({"type": "float64"}, "f8", ()),
        ({"width": 4, "scale": 0.5}, "f8", ()),
        ({"width": 24, "type": "bytes"}, "u1", (3,)),
        ({"width": 24, "type": "text"}, "U3", ()),
    ],
)
def test_the_smallest_dtype_that_holds_every_value(field, dtype, tail, engine):
    codec = bl.Codec({"fields": {"x": field}}, engine=engine)
    column = codec.unpack_columns(bytes(5 * codec.size))["x"]
    assert (column.dtype, column.shape) == (np.dtype(dtype), (5, *tail))


def test_arrow_has_labels_nulls_and_metadata(codec):
    table = codec.unpack_arrow(DATA)
    assert pa.types.is_dictionary(table["kind"].type)
    assert table.to_pydict() == {
        "kind": ["LONG", "SHORT", "7"],
        "level": [1, 0, 0],
        "big": [HUGE, None, None],
        "small": [None, -2, None],
    }
    assert table.field("level").metadata == {b"unit": b"dB", b"description": b"Gain"}
    assert table.schema.metadata == {b"description": b"A sample"}


def test_no_integer_passes_through_a_float(codec):
    table = codec.unpack_arrow(DATA)
    lists = {name: [row.get(name) for row in ROWS] for name in LAYOUT["fields"]}
    lists["level"] = [1, 0, 0]
    nullable = pd.DataFrame(
        {
            "kind": lists["kind"],
            "level": pd.Categorical(lists["level"]),
            "big": pd.array(lists["big"], "UInt64"),
            "small": pd.array(lists["small"], "Int8"),
        }
    )
    frames = (nullable, table.to_pandas(types_mapper=pd.ArrowDtype), pl.from_arrow(table))
    for columns in (lists, table, table.to_batches()[0], *frames):
        assert codec.pack_columns(columns) == DATA
    with pytest.raises(bl.EncodeError, match=r"row 0: big: .* is not an integer"):
        codec.pack_columns(table.to_pandas())


def test_wide_and_nested_values_come_as_python_objects_too(engine):
    fields = {"w": {"width": 72, "type": "int"}, "p": {"type": {"fields": {"x": {"width": 8}}}}}
    codec = bl.Codec({"fields": fields}, engine=engine)
    wanted = b"\xfe" + b"\xff" * 8 + b"\5"
    assert codec.pack_columns({"w": [-2], "p.x": [5]}) == wanted
    assert codec.pack_columns({"w": np.array([-2]), "p": [{"x": 5}]}) == wanted
    with pytest.raises(bl.EncodeError, match=r"row 0: w: .* is out of range"):
        codec.pack_columns({"w": np.array([[0, 128]], np.uint64)})


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_the_first_bad_row_is_named_whatever_the_threads(codec, threads, monkeypatch):
    monkeypatch.setattr(program_runner, "BYTES_PER_THREAD", 64)
    data = bytearray(DATA * 1000)
    columns = codec.unpack_columns(data, threads=threads)
    assert codec.pack_columns(columns, threads=threads) == data
    data[9 * 2900] = data[9 * 1702] = 0xF0
    with pytest.raises(
        bl.DecodeError, match="row 1702: level: is 15, but must be at most 12"
    ) as caught:
        codec.unpack_columns(data, fields=["kind"], threads=threads)
    assert (caught.value.row, caught.value.field) == (1702, "level")
    columns["kind"][2999] = columns["level"][1500] = 16
    with pytest.raises(bl.EncodeError, match="row 1500: level: 16 is out of range"):
        codec.pack_columns(columns, threads=threads)


@pytest.mark.parametrize("count", [200_000, 5_000_000])
def test_inputs_large_enough_to_prefetch_and_to_take_huge_pages(kernels, count):
    codec = bl.Codec({"fields": {"a": {"width": 64}, "b": {"width": 63}, "c": {}}}, engine=kernels)
    words = np.arange(2 * count, dtype="<u8") * np.uint64(0x9E3779B97F4A7C15)
    columns = codec.unpack_columns(words)
    assert np.array_equal(columns["a"], words[::2])
    assert np.array_equal(columns["c"], words[1::2] >> np.uint64(63))
    assert np.array_equal(np.frombuffer(codec.pack_columns(columns), "<u8"), words)


def test_out_is_filled_in_place(codec):
    out = {"level": np.zeros(3, "u1"), "small": np.ma.zeros(3, "i1")}
    with pytest.raises(bl.DecodeError):
        codec.unpack_columns(b"\xf0" + DATA[1:], out=out)
    assert not out["level"].any()
    columns = codec.unpack_columns(DATA, out=out)
    assert all(columns[name] is array for name, array in out.items())
    assert (out["level"].tolist(), out["small"].tolist()) == ([1, 0, 0], [None, -2, None])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"offset": 1}, "8 bytes left over"),
        ({"offset": 28}, "outside"),
        ({"offset": -1}, "0 or more"),
        ({"stride": 8}, "9 or more"),
        ({"count": 4}, "take 36 bytes, but found 27"),
        ({"offsets": [0, 19]}, "row 1: .* outside"),
        ({"offsets": [2**70]}, "outside"),
        ({"offsets": [-1]}, "outside"),
        ({"offsets": [0.0]}, "integers"),
        ({"offsets": [0], "count": 1}, "can't go"),
        ({"fields": ["levle"]}, "did you mean 'level'"),
        ({"threads": 0}, "1 or more"),
        ({"out": {"level": np.zeros(2, "u1")}}, r"shape \(3,\)"),
        ({"out": {"level": np.zeros(3)}}, "float64"),
        ({"out": {"level": np.zeros(6, "u1")[::2]}}, "contiguous"),
        ({"out": {"x": None}}, "no use for 'x'"),
        ({"out": {"level": np.frombuffer(bytes(3), "u1")}}, "read-only"),
        ({"out": dict.fromkeys(["kind", "level"], np.zeros(3, "u1"))}, "share memory"),
    ],
)
def test_unpacking_refuses(codec, options, words):
    with pytest.raises(bl.LayoutError, match=words):
        codec.unpack_columns(DATA, **options)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"kind": [0], "level": [1, 2]}, "differ in length"),
        ({}, "at least one column"),
        ({"level": 5}, "a list or an array"),
        ({"level": np.zeros((2, 2), int)}, "shape"),
        ({"levle": [1]}, "did you mean"),
        ({"level": [1, 1.0]}, "row 1: level: 1.0 is not an integer"),
        ({"kind": [1, 0], "big": [1, 1]}, "row 1: big: exists only when"),
        ([1], "needs a mapping"),
    ],
)
def test_packing_refuses(codec, columns, words):
    with pytest.raises(bl.EncodeError, match=words):
        codec.pack_columns(columns)


def test_conflicting_views_and_a_short_base_are_refused(engine):
    codec = bl.load("floats", engine=engine)["binary16"]
    with pytest.raises(bl.EncodeError, match="row 1: value: disagrees with sign"):
        codec.pack_columns({"sign": [1, 1], "value": [-1.0, 1.0]})
    with pytest.raises(bl.EncodeError, match="base must hold 2 records"):
        codec.pack_columns({"sign": [1, 1]}, base=b"ab")


def test_columns_cut_from_one_block_stay_apart(engine):
    fields = {
        "byte": {"width": 8},
        "wide": {"width": 72},
        "name": {"width": 24, "type": "text"},
        "three": {"width": 16, "count": 3},
    }
    codec, count = bl.Codec({"fields": fields}, engine=engine), 5001
    record = b"\x07" + (2**64 + 5).to_bytes(9, "little") + b"abc" + bytes([1, 0, 2, 0, 3, 0])
    columns = codec.unpack_columns(record * count)
    wanted = {"byte": 7, "wide": [5, 1], "name": "abc", "three": [1, 2, 3]}
    assert len({id(column.base) for column in columns.values()} - {id(None)}) == 1
    for name, column in columns.items():
        assert column.tolist() == [wanted[name]] * count
        assert column.flags.carray
