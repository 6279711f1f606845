"""What is packed reads back as what was given, or is refused."""

import struct

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.bulk import all_in_bulk, single_field

import bitlayout as bl

# A field, a value that would be stored as a missing number, and the nearest that would not.
ON_MISSING = {
    "plain": ({"width": 8, "missing": 255}, 255, 254),
    "rounded": ({"width": 8, "scale": 0.25, "missing": 255}, 63.7, 63.6),
    "one of several": ({"width": 8, "missing": {"min": 250}}, 252, 249),
    "signed": ({"width": 8, "type": "int", "missing": -128}, -128, -127),
    "bcd": ({"width": 8, "encoding": "bcd", "missing": 99}, 99, 98),
    "label": ({"width": 8, "enum": {"ON": 1, "SNA": 3}, "missing": 3}, "SNA", "ON"),
    "bool": ({"width": 8, "type": "bool", "missing": 1}, True, False),
    "float": ({"type": "float32", "missing": 0xC479C000}, -999.0, -998.0),
    "wide": ({"width": 72, "missing": 2**72 - 1}, 2**72 - 1, 2**72 - 2),
}


@pytest.mark.parametrize("name", ON_MISSING)
def test_a_value_that_would_read_as_missing_is_refused(engine, name):
    keys, value, near = ON_MISSING[name]
    codec = single_field(keys, engine, check="none")
    record = codec.unpack(codec.pack(x=near))
    array = single_field(keys | {"count": 2}, engine)
    outer = single_field({"type": {"fields": {"x": keys}}}, engine)
    for write in (
        lambda: codec.pack(x=value),
        lambda: codec.pack_tuple((value,)),
        lambda: codec.pack(record, x=value),
        lambda: setattr(record, "x", value),
        lambda: array.pack(x=[near, value]),
        lambda: outer.pack(x={"x": value}),
    ):
        with pytest.raises(bl.EncodeError, match="which means missing"):
            write()
    assert record.x is not None


@pytest.mark.parametrize("name", ON_MISSING)
def test_so_is_one_in_a_column(kernels, name):
    keys, value, near = ON_MISSING[name]
    codec = single_field(keys, kernels)
    for column in ([near, near, value], [near, None, value], np.array([near, near, value])):
        with pytest.raises(bl.EncodeError, match=r"row 2: x: .* which means missing"):
            codec.pack_columns({"x": column})
    with all_in_bulk():
        assert codec.pack_columns({"x": [near, None]}) == codec.pack(x=near) + codec.pack()


def test_the_raw_codec_and_a_default_write_missing_numbers(engine):
    codec = single_field({"width": 8, "missing": {"min": 250}, "default": 252}, engine)
    assert (codec.raw.pack(x=255), codec.pack()) == (b"\xff", b"\xfc")
    assert codec.raw.pack_columns({"x": [251]}) == b"\xfb"


BYTE = {"width": 8}
PAIR = {"fields": {"a": BYTE, "b": BYTE}}
ARM = {"kind": BYTE, "x": BYTE | {"when": {"kind": 1}}}
VIEWS = {"union": True, "fields": {"a": BYTE, "b": {"width": 16}}}
# A layout's fields, columns, and the gap that is named.
UNFILLED = {
    "list": ({"x": BYTE}, {"x": [1, None]}, "x"),
    "masked": ({"x": BYTE}, {"x": np.ma.array([1, 2], mask=[0, 1])}, "x"),
    "arrow": ({"x": BYTE}, {"x": pa.array([1, None])}, "x"),
    "pandas": ({"x": BYTE}, {"x": pd.array([1, None])}, "x"),
    "text": ({"x": BYTE | {"type": "text"}}, {"x": ["", None]}, "x"),
    "element": ({"x": BYTE | {"count": 2}}, {"x": [[1, 2], [3, None]]}, r"x\[1\]"),
    "array": ({"x": BYTE | {"count": 2}}, {"x": [[1, 2], None]}, r"x\[0\]"),
    "nested": ({"x": {"type": PAIR, "count": 2}}, {"x.b": [[1, 2], [3, None]]}, r"x\[1\].b"),
    "whole": ({"x": {"type": PAIR}}, {"x": [{"a": 1}, None]}, "x.a"),
    "in a tuple": ({"x": {"type": PAIR}}, {"x": [(1, 2), (1, None)]}, "x.b"),
    "beside a default": ({"x": {"type": PAIR, "default": {"a": 1}}}, {"x.b": [1, None]}, "x.b"),
    "present arm": (ARM, {"kind": [0, 1], "x": [None, None]}, "x"),
    "wider view": ({"x": {"type": VIEWS}}, {"x.a": [1, 1], "x.b": [1, None]}, "x.b"),
}
# A layout, columns of one row, and its bytes.
FILLED = {
    "missing": ({"fields": {"x": BYTE | {"missing": 9}}}, {"x": [None]}, "09"),
    "default": ({"fields": {"x": BYTE | {"default": 0}}}, {"x": [None]}, "00"),
    "const": ({"fields": {"x": BYTE | {"const": 7}}}, {"x": [None]}, "07"),
    "reset": (PAIR | {"reset": 0x0500}, {"a": [None], "b": [None]}, "0005"),
    "inner reset": ({"fields": {"x": {"type": PAIR | {"reset": 4}}}}, {"x.a": [None]}, "0400"),
    "outer reset": ({"reset": 4, "fields": {"x": {"type": PAIR}}}, {"x.a": [None]}, "0400"),
    "outer default": ({"fields": {"x": {"type": PAIR, "default": {"b": 3}}}}, {"x.b": [None]}, "0003"),
    "checksum": ({"fields": {"a": BYTE, "s": BYTE | {"checksum": "sum"}}}, {"a": [6], "s": [None]}, "0606"),
    "absent arm": ({"fields": ARM}, {"kind": [2], "x": [None]}, "0200"),
}  # fmt: skip


@pytest.mark.parametrize("name", UNFILLED)
def test_a_gap_is_refused_unless_a_base_fills_it(kernels, name):
    fields, columns, path = UNFILLED[name]
    codec = bl.Codec({"fields": fields}, engine=kernels, check="none")
    with pytest.raises(bl.EncodeError, match=f"row 1: {path}: has no value"):
        codec.pack_columns(columns)
    assert codec.pack_columns(columns, base=b"\0" * codec.size + b"\x2a" * codec.size)[-1] == 0x2A


@pytest.mark.parametrize("name", FILLED)
def test_a_layout_may_say_what_a_gap_is(kernels, name):
    layout, columns, wanted = FILLED[name]
    with all_in_bulk():
        assert bl.Codec(layout, engine=kernels).pack_columns(columns).hex() == wanted


def test_another_view_may_fill_a_gap(kernels):
    assert bl.Codec(VIEWS, engine=kernels).pack_columns({"a": [None], "b": [0x0102]}) == b"\2\1"


DIVIDER = {"width": 8, "enum": {"_1": 1, "_16": 4}}


@pytest.mark.parametrize(
    "make", [list, np.array, pa.array, pd.Categorical, lambda x: pa.array(x).dictionary_encode()]
)
def test_digits_that_may_mean_a_label_are_refused(engine, make):
    codec = single_field(DIVIDER, engine)
    assert codec.pack_columns({"x": make(["_16", "1", "17", "0x10"])}) == bytes([4, 1, 17, 16])
    with pytest.raises(bl.EncodeError, match=r"row 1: x: .*'_16'"):
        codec.pack_columns({"x": make(["1", "16"])})


@pytest.mark.parametrize("count", [None, 2])
def test_a_number_that_arrow_shows_as_digits_comes_back(engine, count):
    codec, data = single_field(DIVIDER | {"count": count}, engine), bytes([16, 4])
    table = codec.unpack_arrow(data)
    assert codec.pack_columns(table) == data
    if not count:
        assert codec.pack_columns(table.to_pandas()) == data


@pytest.mark.parametrize(
    ("kind", "data"),
    [("float32", struct.pack("<2I", 0x7F800001, 0xFFA00000)), ("float16", b"\x01\x7c\x00\xfd"), ("bfloat16", b"\x81\x7f\xa0\xff")],
)  # fmt: skip
@pytest.mark.parametrize("count", [None, 2])
def test_arrow_keeps_a_signalling_nan(kernels, kind, data, count):
    codec = single_field({"type": kind, "count": count}, kernels)
    table = codec.unpack_arrow(data)
    assert codec.pack_columns(table) == data
    assert codec.pack_columns(pa.concat_tables([table, table])[len(table) :]) == data
    whole = single_field({"type": {"fields": {"x": {"type": kind, "count": count}}}}, kernels)
    assert whole.pack_columns({"x": table.to_struct_array()}) == data
