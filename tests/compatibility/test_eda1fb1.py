"""What the first release wrote still opens, with the same bits."""

import json
import pickle
import runpy
from pathlib import Path

import pytest
from support import run
from support.released import LAYOUT_FILE, Reading, fingerprint, valid_records

import bitlayout as bl

FOLDER = Path(__file__).parent / "eda1fb1"
RECORDS = (FOLDER / "records.bin").read_bytes()


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", ["layout.yaml", "layout.json"])
def test_a_layout_file(name, engine):
    catalog = bl.load(FOLDER / name, engine=engine)
    assert catalog.schema == bl.load(LAYOUT_FILE).schema
    assert b"".join(valid_records(catalog["ALL"])) == RECORDS


def test_exported_classes():
    classes = runpy.run_path(FOLDER / "classes.txt")["LAYOUTS"]
    assert b"".join(valid_records(bl.Codec(classes["all"]))) == RECORDS


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_rows(format, tmp_path):
    files = "--file", FOLDER / f"rows.{format}", "-o", tmp_path / "records.bin"
    assert run("encode", f"{LAYOUT_FILE}:ALL", *files).exit_code == 0
    assert (tmp_path / "records.bin").read_bytes() == RECORDS


def test_pickled_codecs():
    codec, strict = unpickled("codec"), unpickled("strict_python_codec")
    assert b"".join(valid_records(codec)) == b"".join(valid_records(strict)) == RECORDS
    assert codec.raw.unpack(RECORDS[:19]).page == 12
    assert strict.engine == "python"
    with pytest.raises(bl.EncodeError, match="must be OFF or ON"):
        strict.pack(kind=3)
    assert unpickled("class_codec").unpack(b"\x80\x09") == Reading(level=9)


def test_pickled_records_are_records_of_todays_layouts():
    codec, record = bl.load(LAYOUT_FILE)["ALL"], unpickled("record")
    assert record == codec.unpack(codec.pack(imm=7)) == pickle.loads(pickle.dumps(record))
    assert codec.pack(record, imm=-5, inner=unpickled("nested_record")) == RECORDS[:19]
    assert unpickled("label") is record.kind
    assert unpickled("class_record") == Reading(level=9)
    packed = bl.load("net")["ipv4"].pack(unpickled("built_in_record"), ttl=1)
    assert packed.hex() == "450000000000000001000000000000007f000001"


def test_a_pickled_catalog_schema_and_error():
    catalog, schema = unpickled("catalog"), unpickled("schema")
    assert catalog.schema == schema == bl.load(LAYOUT_FILE).schema
    assert bl.DocumentSchema.model_validate_json(schema.model_dump_json()) == schema
    assert (catalog.select("ALL")[0].codec.pack(), dict(catalog.streams)) == (RECORDS[:19], {})
    error = unpickled("error")
    assert (str(error), error.field, error.offset) == ("row 3: is 2, but must be 1", "flag", None)


def test_built_in_layouts_keep_their_names_values_and_checks():
    released = json.loads((FOLDER / "built_in.json").read_text())
    places = {key: key.split(":") for key in released}
    catalogs = {source: bl.load(source) for source in {source for source, _ in places.values()}}
    today = {key: fingerprint(catalogs[source], name) for key, (source, name) in places.items()}
    assert today == released
