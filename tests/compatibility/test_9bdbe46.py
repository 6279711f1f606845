"""What this release wrote still opens, and means what the release itself made of it.

If a test fails because a class has moved or changed, mend `bitlayout/migrations.py`.
"""

import json
import pickle
import runpy
import sys

import pytest
from support import run, succeeds
from support.stored import FOLDER, meaning

import bitlayout as bl

MEANINGS = json.loads((FOLDER / "meanings.json").read_text())
RECORDS = (FOLDER / "records.bin").read_bytes()


@pytest.mark.parametrize("name", MEANINGS)
def test_a_pickle_opens_and_can_be_saved_again(name):
    cloudpickle = pytest.importorskip("cloudpickle")
    value = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    assert meaning(value) == MEANINGS[name]
    assert meaning(pickle.loads(cloudpickle.dumps(value))) == MEANINGS[name]


def test_a_pickle_of_a_moved_class_opens_before_anything_is_imported():
    program = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))[0].size)"
    assert succeeds(sys.executable, "-c", program, FOLDER / "rejects.pickle") == "3\n"


@pytest.mark.parametrize("name", ["source.yaml", "layout.yaml", "layout.json"])
def test_a_layout_file(name, engine):
    catalog = bl.load(FOLDER / name, engine=engine)
    assert meaning(catalog) == MEANINGS["catalog"]
    assert catalog.schema == pickle.loads((FOLDER / "schemas.pickle").read_bytes())[0]


def test_exported_classes():
    codec = bl.Codec(runpy.run_path(FOLDER / "classes.txt")["LAYOUTS"]["weather"])
    stored = bl.load(FOLDER / "source.yaml")["weather"]
    for record in stored.iter_unpack(RECORDS):
        values = stored.unpack_dict(bytes(record))
        assert (codec.unpack_dict(bytes(record)), codec.pack(values)) == (values, bytes(record))


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(("name", "options"), [("rows", []), ("rows_raw", ["--raw"])])
def test_rows(name, options, format, tmp_path):
    files = "--file", FOLDER / f"{name}.{format}", "-o", tmp_path / "records.bin"
    result = run("encode", f"{FOLDER}/source.yaml:weather", *files, *options)
    assert result.exit_code == 0, result.stderr
    assert (tmp_path / "records.bin").read_bytes() == RECORDS
