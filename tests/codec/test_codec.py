import math
import pickle
import struct
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from support import both_ways

import bitlayout as bl

FIELDS = {
    "version": {"width": 4, "const": 4},
    "ihl": {"width": 4, "min": 5, "default": 5},
    "mode": {"width": 2, "enum": {"OFF": 0, "ON": 1}},
    "address": {"width": 4, "scale": 16, "skip": 2},
}
TAGGED = {
    "op": {"width": 4},
    "sub": {"width": 4, "when": {"op": 1}, "default": 2},
    "magic": {"at": "15:8", "when": {"sub": 2}, "const": 0x5A},
    "other": {"at": "11:8", "when": {"op": 0}, "default": 7},
}


@pytest.fixture
def make(engine):
    return lambda fields, check="declared", **keys: bl.Codec(
        {"fields": fields, **keys}, check=check, engine=engine
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"ihl": 16}, "ihl: 16 is out of range; allowed: 5 to 15"),
        ({"ihl": 5.0}, "ihl: 5.0 is not an integer; allowed: 5 to 15"),
        ({"ihl": 4}, "ihl: is 4, but must be at least 5"),
        ({"version": 6}, "version: is 6, but must be 4"),
        ({"address": 17}, "address: 17 is off the grid; allowed: 0 to 240 in steps of 16"),
        ({"mode": "On"}, "mode: 'On' is not a label; did you mean 'ON'?"),
    ],
)
def test_a_refused_write_says_why_and_changes_nothing(make, values, message):
    codec, buffer = make(FIELDS), bytearray(b"\x54\xff")
    for attempt in (
        lambda: codec.pack(values),
        lambda: codec.pack_into(buffer, 0, **values),
        lambda: codec.overlay(buffer).__setitem__(*next(iter(values.items()))),
    ):
        with pytest.raises(bl.EncodeError) as caught:
            attempt()
        assert (str(caught.value), caught.value.field) == (message, next(iter(values)))
    assert buffer == b"\x54\xff"


def test_what_counts_as_an_integer(make):
    codec = make(FIELDS)
    assert codec.pack(ihl=np.int8(6), mode=np.True_, address=bl.numeric.Pow2(32)).hex() == "6421"
    assert codec.pack(ihl=None, mode=codec.unpack(b"\x54\1").mode) == codec.pack(mode="ON")


def test_offsets_are_as_in_struct(make):
    codec, buffer = make({"x": {"width": 16}}), np.zeros(3, "<u2")
    codec.pack_into(buffer, -2, x=7)
    codec.pack_into(buffer, 1, {"x": 0x102})
    assert codec.unpack_from(buffer, offset=1).x == struct.unpack_from("<H", buffer, 1)[0] == 0x102
    assert [r.x for r in codec.iter_unpack(buffer)] == buffer.tolist() == [0x200, 1, 7]
    for attempt, words in (
        (lambda: codec.unpack(buffer), "takes 2 bytes, but found 6"),
        (lambda: codec.unpack_from(buffer, 5), "takes 2 bytes, but found 1 at offset 5"),
        (lambda: codec.overlay(buffer, 2**70), "outside the buffer"),
        (lambda: codec.iter_unpack(b"abc"), "1 byte left over"),
        (lambda: codec.unpack(5), "use from_int"),
    ):
        with pytest.raises(bl.DecodeError, match=words):
            attempt()


def test_the_three_checks(make):
    record = make(FIELDS, "none").unpack(b"\x46\x0f")
    assert [str(problem) for problem in make(FIELDS).violations(record)] == [
        "version: is 6, but must be 4",
        "ihl: is 4, but must be at least 5",
        "mode: is 3, but must be OFF or ON",
        "undeclared bits 11:10 differ from the reset value",
    ]
    assert make(FIELDS, "none").pack(version=6) == b"\x56\0"
    assert make(FIELDS).unpack(b"\x54\x0f").mode == 3
    assert make(FIELDS, "strict", reset=0x454).unpack(b"\x54\x05").mode.name == "ON"
    for data in (b"\x54\x03", b"\x54\x04"):
        with pytest.raises(bl.DecodeError):
            make(FIELDS, "strict").unpack(data)
    with pytest.raises(bl.EncodeError, match="version"):
        make(FIELDS).pack(record)


def test_arms_bring_their_own_defaults(make):
    codec = make(TAGGED)
    both_ways(codec, "215a", {"op": 1, "sub": 2, "magic": 0x5A})
    assert [codec.pack(**given).hex() for given in ({}, {"op": 1}, {"op": 1, "sub": 3})] == [
        "0007", "215a", "3100",
    ]  # fmt: skip
    record = codec.from_int(0x0700)
    assert (codec.unpack_tuple(bytes(record)), record.magic) == ((0, None, None, 7), None)
    with pytest.raises(bl.EncodeError, match="magic: exists only when op is 1, but op is 0"):
        record.magic = 0x5A
    with pytest.raises(bl.DecodeError, match="undeclared bit 12"):
        make(TAGGED, "strict").from_int(0x1700)


def test_nested_arms_defaults_and_resets(make):
    codec = make({"pad": {"width": 4}, "in": {"type": {"fields": TAGGED}, "count": 2}})
    assert codec.pack({"in": [{"op": 1}, None]}).hex() == "10a2057000"
    inner = {"width": 8, "reset": 0xF0, "fields": {"x": {"width": 2}}}
    codec = make({"a": {"type": inner, "default": {"x": 1}}}, "strict")
    assert (codec.pack(), codec.pack(a={"x": 2}), codec.pack_tuple([(3,)])) == (
        b"\xf1",
        b"\xf2",
        b"\xf3",
    )
    with pytest.raises(bl.EncodeError, match=r"a.x: 4 is out of range") as caught:
        codec.from_int(0xF0).a = {"x": 4}
    assert caught.value.field == "a.x"


def test_keywords_are_written_over_values(make):
    codec = make({"low": {}, "high": {"at": 7}, "all": {"width": 8, "view": "raw"}})
    assert codec.pack({"all": 0x10}, high=1) == codec.pack(codec.from_int(0x10), high=1) == b"\x90"
    with pytest.raises(bl.EncodeError, match="high: disagrees with all on bit 7"):
        codec.pack(all=0x10, high=1)
    with pytest.raises(bl.EncodeError, match="another layout"):
        codec.pack(make(FIELDS).from_int(0x54))


def test_a_nan_agrees_with_any_nan(make):
    codec = make({"f": {"type": "float32"}, "bits": {"width": 32}}, union=True)
    assert codec.pack(f=math.nan, bits=0xFF800001) == struct.pack("<I", 0xFF800001)
    with pytest.raises(bl.EncodeError, match="disagrees"):
        codec.pack(f=math.nan, bits=0x7F800000)


def test_float_scales_round_and_keep_their_bits(make):
    codec = make({"v": {"width": 12, "type": "int", "scale": 0.025, "offset": -67.67}})
    for raw in range(4096):
        assert codec.pack(v=codec.from_int(raw).v) == raw.to_bytes(2, "little")
    halves = make({"v": {"width": 8, "scale": 0.5, "overflow": "saturate"}})
    values = (0.25, 0.75, Fraction(1, 4) + Fraction(1, 10**30), 1e9, -math.inf)
    assert b"".join(halves.pack(v=value) for value in values) == bytes([0, 2, 1, 255, 0])
    tenths = make({"v": {"width": 8, "scale": 0.1, "max": 0.3}})
    assert tenths.pack(v=0.3) == b"\3"
    for outside in (0.4, 26.0, math.nan):
        with pytest.raises(bl.EncodeError):
            tenths.pack(v=outside)


def test_text_bytes_and_powers(make):
    codec = make(
        {
            "t": {"width": 24, "type": "text"},
            "b": {"width": 16, "type": "bytes"},
            "p": {"width": 8, "type": "pow2"},
        }
    )
    both_ways(codec, b"\xffa\0\1\0\xc8", {"t": "\udcffa", "b": b"\1\0", "p": 2**200})
    for values in ({"t": "éé"}, {"t": b"a"}, {"b": b"a"}, {"b": "ab"}, {"p": 3}, {"p": 0}):
        with pytest.raises(bl.EncodeError):
            codec.pack(values)


def test_write_value_leaves_other_fields_undisturbed(make):
    kinds = ("rw", "ro", "wo", "w1c", "w1s", "w1t", "w0c", "w0s", "w0t", "rc")
    codec = make({kind: {"width": 4, "access": kind} for kind in kinds}, width=44, reset=0x300)
    assert codec.write_value(0x555_5555_5555, rw=9) == 0x55F_FF00_0359
    assert codec.write_value(codec.from_int(0), w1c=2, w0c=0, wo=1) == 0x00F_F000_2100
    with pytest.raises(bl.EncodeError, match="ro: is read-only"):
        codec.write_value(0, ro=1)
    header = bl.load("pci")["type0_header"]
    assert header.write_value(0xF910_0000 << 32, command={"bus_master": 1}) == 0x0010_0004 << 32


def test_codecs_are_immutable_and_everything_pickles(make, engine):
    codec = pickle.loads(pickle.dumps(make(FIELDS, "none")))
    values = codec.unpack_dict(b"\0\1")
    assert (codec.engine, pickle.loads(pickle.dumps(values))["mode"].name) == (engine, "ON")
    with pytest.raises(AttributeError):
        codec.size = 3
    with pytest.raises(TypeError):
        codec.schema.fields["x"] = None
    error = pickle.loads(pickle.dumps(bl.EncodeError("no", "f", 3)))
    assert (str(error), error.field, error.row) == ("row 3: no", "f", 3)


def test_a_catalog_answers_to_layouts_and_map_names(engine):
    catalog = pickle.loads(pickle.dumps(bl.load("nvme", engine=engine, check="strict")))
    assert list(catalog) == ["submission_entry", "completion_entry", "cap", "cc"]
    ((name, address, codec),) = catalog.find(0x14)
    assert (name, address, codec.engine, catalog.find(1)) == ("CC", 0x14, engine, [])
    assert codec is catalog["CC"] is catalog["cc"] is catalog.map[1].codec
    with pytest.raises(KeyError, match="did you mean 'completion_entry'"):
        catalog["completion"]
    for arguments in ({"check": "all"}, {"engine": "c"}, {"encoding": "utf-8"}):
        with pytest.raises(bl.LayoutError):
            bl.load("nvme", **arguments)


def test_importing_loads_nothing_heavy():
    heavy = "numpy construct rich typer yaml pyarrow lxml cantools dask"
    code = f"import sys, bitlayout; print(*sys.modules.keys() & {heavy.split()})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_write_value_refuses_what_its_fields_newly_break(make):
    codec = make(TAGGED)
    with pytest.raises(bl.EncodeError, match="magic: is 7, but must be 90"):
        codec.write_value(0x0720, op=1)
    assert codec.write_value(0x0720, op=1, magic=0x5A) == 0x5A21
    assert make(TAGGED, "none").write_value(0x0720, op=1) == 0x0721
    # What the register broke already is left to it.
    assert make(FIELDS).write_value(0x46, mode="ON") == 0x146
    key = {"key": {"width": 8, "access": "wo", "const": 0x5A}, "go": {}}
    assert make(key).write_value(0xA5, go=1) == 0x15A


def test_a_const_that_other_bits_read_as_names_the_bits(make):
    with pytest.raises(bl.DecodeError, match=r"on: is True \(2\), but must be True"):
        make({"on": {"type": "bool", "width": 8, "const": True}}).unpack(b"\2")
    with pytest.raises(bl.DecodeError, match="zero: holds 0x80, but must hold 0x0"):
        make({"zero": {"width": 8, "encoding": "sign_magnitude", "const": 0}}).unpack(b"\x80")


def test_a_memoryview_of_any_shape_is_taken_or_refused(make):
    codec = make({"a": {"width": 16, "count": 2}, "b": {"width": 16, "count": 2}})
    square = memoryview(np.array([[1, 2], [3, 4]], "u2"))
    assert codec.unpack_tuple(square) == codec.unpack_tuple(codec.pack_tuple(square))
    for items in (square, memoryview(np.zeros(2, np.dtype("u2").newbyteorder()))):
        with pytest.raises(bl.EncodeError):
            codec.pack(a=items)
