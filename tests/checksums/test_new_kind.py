"""A new kind of checksum is its arithmetic and its name. With no C it is slow, and right."""

import json
import zlib

import pytest
from support import both_ways, run, written

import bitlayout as bl
from bitlayout.checksums import Algorithm, lookup

SUMMED = {"fields": {"data": {"width": 16}, "sum": {"width": 32, "checksum": "adler32"}}}
GOOD = b"ab" + zlib.adler32(b"ab").to_bytes(4, "little")
BAD = b"ba" + GOOD[2:]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(lookup._SUMS, "adler32", 32)
    monkeypatch.setattr(Algorithm, "compute", lambda self, data: zlib.adler32(data))


@pytest.mark.parametrize("is_nested", [False, True])
def test_records_and_columns(is_nested, engine):
    values, name = (
        {"data": 0x6261, "sum": zlib.adler32(b"ab")},
        "inner.data" if is_nested else "data",
    )
    codec = bl.Codec(
        {"fields": {"inner": {"type": SUMMED}}} if is_nested else SUMMED, engine=engine
    )
    both_ways(codec, GOOD, {"inner": values} if is_nested else values)
    with pytest.raises(bl.DecodeError, match="adler32"):
        codec.unpack(BAD)
    assert codec.pack_columns({name: [0x6261] * 2}) == GOOD * 2
    assert codec.valid_rows(GOOD + BAD).tolist() == [True, False]


@pytest.mark.parametrize("fields", [SUMMED["fields"], {"inner": {"type": SUMMED}}])
def test_a_sequential_layout(fields, engine):
    codec = bl.Codec({"sequential": True, "fields": fields}, engine=engine)
    assert codec.pack(codec.unpack_dict(GOOD)) == GOOD
    with pytest.raises(bl.DecodeError, match="adler32"):
        codec.unpack(BAD)


OF_THE_FRAME = {
    "footer": {"fields": {"sum": {"width": 32}}},
    "checksum": {"field": "sum", "algorithm": "adler32"},
    "packets": {"p": {"body": {"fields": {"data": {"width": 16}}}}},
}


@pytest.mark.parametrize("keys", [OF_THE_FRAME, {"packets": {"p": {"body": SUMMED}}}])
def test_streams(keys, engine):
    stream = bl.load({"streams": {"s": {"length": 6, **keys}}}, engine=engine).streams["s"]
    assert stream.pack("p", {"data": 0x6261}) == GOOD
    assert stream.split(GOOD + BAD + GOOD, errors="skip")["p"]["frame.offset"].to_pylist() == [
        0,
        12,
    ]


@pytest.mark.parametrize("kind", ["c", "rust", "systemverilog", "html"])
def test_an_export_refuses_it_by_name(kind, tmp_path):
    source = written(tmp_path, "a.json", json.dumps({"layouts": {"a": SUMMED}}))
    result = run("export", source, "--to", kind)
    assert (result.exit_code, result.stdout, "adler32" in result.stderr) == (1, "", True)
