"""Rows keep their meaning on the way to and from files."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import csv_rows, run, written

import bitlayout as bl
from bitlayout.streams import arrow

LAYOUTS = """
layouts:
  reading:
    fields:
      id: {width: 8, default: 9}
      celsius: {width: 8, scale: 0.5, offset: -40}
      pair: {width: 8, count: 2}
      divider: {width: 8, enum: {_16: 4}, when: {id: 1}}
  named: {fields: {name: {type: text, width: 64}, tag: {type: bytes, width: 8}}}
  names: {fields: {name: {type: text, width: 32, count: 2}, tag: {type: bytes, width: 8}}}
streams:
  s:
    header: {fields: {sync: {width: 8, const: 0x7e}}}
    length: 10
    packets: {p: {body: named}}
  items:
    header: {fields: {sync: {width: 8, const: 0x7e}}}
    length: 10
    packets: {p: {items: names}}
"""
NAMES = [b"abcd\0\0\0\0", b"caf\xe9\0\0\0\0", b"\\udce9\0\0", b"abcd\0\0\0\0"]
ESCAPED = ["abcd", r"caf\udce9", r"\u005cudce9", "abcd"]


@pytest.fixture
def source(tmp_path):
    return written(tmp_path, "layouts.yaml", LAYOUTS)


def encoded(source, name, text, *flags):
    rows = written(source.parent, name, text)
    return run("encode", f"{source}:reading", "--file", rows, "-o", "-", *flags)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "id,celsius\n2,20\n2,\n", "line 3: celsius: has no value"),
        ("a.csv", 'celsius\n20\n""\n', "line 3: celsius: has no value"),
        ("a.csv", "id,pair[1]\n2, \n", "line 2: pair[1]: has no value"),
        ("a.csv", "id,divider\n2,\n1,\n", "line 3: divider: has no value"),
        ("a.jsonl", '{"celsius": 1}\n{"celsius": null}', "line 2: celsius: has no value"),
        ("a.jsonl", '{"pair": [1, null]}', "line 1: pair[1]: has no value"),
    ],
)
def test_a_gap_is_refused_unless_a_base_fills_it(source, name, text, words):
    result = encoded(source, name, text)
    assert (result.exit_code, words in result.stderr) == (1, True), result.stderr
    assert encoded(source, name, text, "--base", "0").exit_code == 0


def test_a_default_fills_a_gap_and_an_element_with_no_column_is_none(source):
    assert encoded(source, "a.csv", "id,pair[1]\n,7\n").stdout_bytes == bytes([9, 0, 0, 7, 0])


def test_a_gap_in_parquet_is_refused(source, tmp_path):
    pq.write_table(pa.table({"celsius": [1.0, None]}), tmp_path / "a.parquet")
    result = run("encode", f"{source}:reading", "--file", tmp_path / "a.parquet")
    assert "row 1: celsius: has no value" in result.stderr


def test_json_text_that_may_mean_a_label_is_refused(source):
    assert encoded(source, "a.jsonl", '{"id": 1, "divider": 16}').stdout_bytes[-1] == 16
    assert "'_16'" in encoded(source, "a.jsonl", '{"id": 1, "divider": "16"}').stderr


@pytest.fixture(params=[20, 1 << 20], ids=["in pieces", "whole"])
def split(request, source, tmp_path, monkeypatch):
    monkeypatch.setattr(arrow, "_MOST_DECODED_BYTES", request.param)
    capture = written(tmp_path, "a.bin", b"".join(b"\x7e" + name + b"\xab" for name in NAMES))

    def split(stream, format):
        folder = tmp_path / f"{stream}_{format}"
        result = run("split", f"{source}:{stream}", capture, "--format", format, "-o", folder)
        assert result.exit_code == 0, result.stderr
        return folder / f"p.{format}"

    return split


def test_a_name_that_is_not_utf8_changes_no_other_row(split):
    rows = csv_rows(split("s", "csv"))
    assert [(row["name"], row["tag"]) for row in rows] == [(name, "ab") for name in ESCAPED]
    assert pq.read_table(split("s", "parquet"))["name"].to_pylist() == ESCAPED
    lines = split("s", "jsonl").read_text().splitlines()
    assert [json.loads(line)["name"] for line in lines] == ["abcd", "caf\udce9", r"\udce9", "abcd"]


def test_nor_does_one_among_items(split):
    items = pq.read_table(split("items", "parquet"))["frame.items"].to_pylist()
    assert items[:2] == [[{"name": [name, ""], "tag": b"\xab"}] for name in ESCAPED[:2]]
    cells = [json.loads(row["frame.items"]) for row in csv_rows(split("items", "csv"))]
    assert cells[:2] == [[{"name": [name, ""], "tag": "ab"}] for name in ("abcd", "caf\udce9")]


@pytest.mark.parametrize("layout", ["named", "names"])
def test_such_names_come_back_from_parquet_and_from_pandas(source, tmp_path, layout):
    data, rows = b"".join(name + b"\xab" for name in NAMES), tmp_path / "a.parquet"
    assert run("decode", f"{source}:{layout}", "--file", "-", "-o", rows, stdin=data).exit_code == 0
    assert run("encode", f"{source}:{layout}", "--file", rows, "-o", "-").stdout_bytes == data
    pd.read_parquet(rows).to_parquet(rows)
    assert run("encode", f"{source}:{layout}", "--file", rows, "-o", "-").stdout_bytes == data


def test_the_text_of_any_other_parquet_file_is_taken_as_it_stands(source, tmp_path):
    pq.write_table(pa.table({"name": [r"\udce9"]}), rows := tmp_path / "a.parquet")
    result = run("encode", f"{source}:named", "--file", rows, "-o", "-")
    assert result.stdout_bytes == b"\\udce9\0\0\0"


@pytest.mark.parametrize("place", [".", "out"])
def test_what_a_killed_split_left_is_named(source, tmp_path, place):
    left = tmp_path / place / ".out.0123abcd.part"
    left.mkdir(parents=True)
    (tmp_path / ".out.x.0123abcd.part").mkdir()
    result = run("split", f"{source}:s", "-", "-o", tmp_path / "out", stdin=b"")
    assert f"{left} is the unfinished output of another run" in result.stderr
    assert (".out.x" in result.stderr, left.exists()) == (False, True)
    assert ("is not empty, as it holds .out.0123abcd.part" in result.stderr) == (place == "out")


def test_a_data_frame_that_forgot_its_escapes_is_refused(tmp_path):
    polars = pytest.importorskip("polars")
    source = written(tmp_path, "a.yaml", "layouts: {a: {fields: {name: {type: text, width: 64}}}}")
    (records := tmp_path / "a.bin").write_bytes(b"".join(NAMES[:2]))
    run("decode", source, "--file", records, "-o", rows := tmp_path / "a.parquet")
    codec, frame = bl.load(source)["a"], pd.read_parquet(rows)
    assert codec.pack_columns(pq.read_table(rows)) == records.read_bytes()
    for one in (frame, frame.astype(object), frame.astype("string[python]"), polars.read_parquet(rows)):  # fmt: skip
        with pytest.raises(bl.EncodeError, match=r"name: holds text such as \\udcff"):
            codec.pack_columns(one)
        assert codec.pack_columns(one[:1]) == NAMES[0]
