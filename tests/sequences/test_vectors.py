"""Real protocols, with the bytes and values that other libraries give."""

import json
from enum import Enum

import pytest

import bitlayout as bl

ERRORS = {
    "schema_error": bl.SchemaError,
    "decode_error": bl.DecodeError,
    "encode_error": bl.EncodeError,
}


def as_json(value):
    if isinstance(value, dict):
        return {name: as_json(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [as_json(item) for item in value]
    if isinstance(value, Enum):
        return value.name
    return {"hex": value.hex()} if isinstance(value, bytes) else value


def run(vector, engine):
    codec = bl.load(vector["document"], engine=engine)[vector["layout"]]
    if vector["bytes"] is not None:
        data = bytes.fromhex(vector["bytes"])
        assert as_json(codec.unpack_dict(data)) == vector["values"]
        assert bytes(codec.unpack(data)) == codec.pack(codec.unpack(data)) == data
    if vector["given"] is not None:
        hook = lambda keys: bytes.fromhex(keys["hex"]) if list(keys) == ["hex"] else keys  # noqa: E731
        given = json.loads(json.dumps(vector["given"]), object_hook=hook)
        assert codec.pack(given).hex() == vector["bytes"]


def test_every_vector(corpus, engine):
    lines = (corpus / "vectors/sequential.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) > 40
    for vector in map(json.loads, lines):
        print(vector["name"])  # Shown if it fails.
        if vector["kind"] == "round_trip":
            run(vector, engine)
            continue
        with pytest.raises(ERRORS[vector["kind"]]) as raised:
            run(vector, engine)
        assert all(word in str(raised.value) for word in vector["mentions"])
