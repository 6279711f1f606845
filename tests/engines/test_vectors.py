"""Answers worked out by compilers, specifications and other libraries."""

import json
from enum import Enum

import pytest
from support import csv_rows

import bitlayout as bl


def as_json(value):
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [as_json(item) for item in value]
    return value.name if isinstance(value, Enum) else value


def run_case(case, engine):
    kind, values = case["kind"], case.get("values")
    data = bytes.fromhex(case.get("bytes", ""))
    if kind.endswith("_error"):
        error = {"schema": bl.SchemaError, "encode": bl.EncodeError, "decode": bl.DecodeError}
        with pytest.raises(error[kind.removesuffix("_error")]) as caught:
            codec = bl.Codec(case["layout"], engine=engine)
            codec.unpack(data) if values is None else codec.pack(values)
        assert all(word in str(caught.value) for word in case["mentions"]), case["name"]
        return
    codec = bl.Codec(case["layout"], engine=engine)
    if kind == "edit":
        assert codec.pack(codec.unpack(data), **values).hex() == case["after"], case["name"]
        return
    assert codec.pack(values) == data, case["name"]
    if kind == "round_trip":
        assert as_json(codec.unpack_dict(data)) == values, case["name"]


def test_cases(corpus, engine):
    lines = (corpus / "vectors/cases.jsonl").read_text(encoding="utf-8").splitlines()
    assert lines
    for line in lines:
        run_case(json.loads(line), engine)


def test_float_roundings(corpus, engine):
    codecs = {}
    for row in csv_rows(corpus / "vectors/floats.csv"):
        for rounding in ("nearest_even", "toward_zero", "up", "down"):
            key = row["type"], rounding
            if key not in codecs:
                field = {"at": 61, "type": row["type"], "rounding": rounding}
                codecs[key] = bl.Codec({"fields": {"v": field}}, engine=engine)
            data = codecs[key].pack(v=float.fromhex(row["value"]))
            assert int.from_bytes(data, "little") == int(row[rounding], 16) << 61, row
    assert len(codecs) == 32


def test_bit_field_reads_and_writes(corpus, engine):
    for row in csv_rows(corpus / "vectors/bit_field.csv")[::7]:
        buffer = bytearray.fromhex(row["buffer"])
        field = {"at": int(row["start"]), "width": int(row["width"])}
        codec = bl.Codec({"width": 8 * len(buffer), "fields": {"x": field}}, engine=engine)
        record = codec.overlay(buffer)
        assert record.x == int(row["read"], 16)
        record.x = int(row["write"], 16) % 2 ** field["width"]
        assert buffer.hex() == row["buffer_after"]
