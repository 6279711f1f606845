"""Files of sequential records as JSON Lines, CSV, Parquet and Dask frames, and back."""

import io
import json
import random

import pytest
from support import csv_rows, draws, run, written
from support.random_sequences import RandomSequence

import bitlayout as bl
from bitlayout.codec.codec import any_engine_of
from bitlayout.rows.sequences.cutting import Cutter

pq = pytest.importorskip("pyarrow.parquet")

SOURCE = """
layouts:
  note:
    sequential: true
    fields:
      kind: {width: 8, enum: {LEVEL: 1, TEXT: 2, NONE: 3}, max: 9}
      name: {type: text, size: {prefix: 8}}
      n: {width: 8}
      marks: {width: 8, count: n, enum: {UP: 1}}
      time: {width: 16, when: {kind: LEVEL}}
      value: {size: {prefix: 8}, switch: kind, cases: {LEVEL: {width: 8}, TEXT: text, NONE: null}}
  greedy:
    sequential: true
    fields:
      data: {type: bytes, size: remaining()}
  padded:
    sequential: true
    align: 4
    fields:
      data: {type: bytes, size: {prefix: 8}}
"""
RECORDS = [
    bytes.fromhex(text)
    for text in ("01 023dff 020107 0500 0109", "02 00 00 023130", "02 0161 00 00", "03 00 00 00", "07 00 00 01ab")
]  # fmt: skip
DATA = b"".join(RECORDS)
FORMATS = ["jsonl", "csv", "parquet"]


@pytest.fixture
def source(tmp_path):
    return written(tmp_path, "a.yaml", SOURCE)


def decoded(source, data, name, *options, layout="note"):
    rows = source.with_name(name)
    return rows, run(
        "decode", f"{source}:{layout}", "--file", "-", "-o", rows, *options, stdin=data
    )


@pytest.mark.parametrize("options", [(), ("--raw",)])
@pytest.mark.parametrize("format", FORMATS)
def test_rows_give_the_same_bytes_back(source, format, options, monkeypatch):
    monkeypatch.setattr("bitlayout.columns.batches.BLOCK_BYTES", 16)
    rows, result = decoded(source, DATA * 2, f"rows.{format}", *options)
    assert (result.exit_code, result.stderr) == (0, "")
    again = run("encode", f"{source}:note", "--file", rows, "-o", "-", *options)
    assert again.stdout_bytes == DATA * 2, again.stderr


def test_what_each_format_holds(source):
    first = {"kind": "LEVEL", "name": "=\udcff", "n": 2, "marks": ["UP", 7], "time": 5, "value": 9}
    lines = decoded(source, DATA, "rows.jsonl")[0].read_text().splitlines()
    assert json.loads(lines[0]) == first
    assert json.loads(lines[4]) == {"kind": 7, "name": "", "n": 0, "marks": [], "value": "ab"}
    assert list(csv_rows(decoded(source, DATA, "rows.csv")[0])[0].values()) == [
        "LEVEL", r"'=\udcff", "2", '["UP", 7]', "5", "9",
    ]  # fmt: skip
    table = pq.read_table(decoded(source, DATA, "rows.parquet")[0])
    assert table["marks"].to_pylist() == [["UP", "7"], [], [], [], []]
    assert [one["TEXT"] for one in table["value"].to_pylist()] == [None, "10", "", None, None]
    assert bl.load(source)["note"].pack_columns(table) == DATA
    options = "--fields", "time,kind", "--no-labels", "--offset", len(RECORDS[0]), "--count", 1
    assert decoded(source, DATA, "few.jsonl", *options)[0].read_text() == '{"kind": 2}\n'


def test_a_typed_csv_has_its_lengths_solved(source):
    text = (
        '\ufeffKind;name;marks;time;value\r\nLEVEL;a;"[1, ""UP""]";0x10;3\r\n;;;;\r\nTEXT;;[];;\r\n'
    )
    rows = written(source.parent, "typed.csv", text.replace(";;;;\r\n", "\r\n"))
    result = run("encode", f"{source}:note", "--file", rows, "-o", "-")
    assert result.stdout_bytes.hex() == "0101610201011000010302000000", result.stderr


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "kind,name,marks,time,value\nLEVEL,a,[],,1\n", "line 2: time: has no value"),
        ("a.csv", "kind,marks\nNONE,[1\n", "line 2: marks: '[1' is not JSON"),
        ("a.csv", "kind,mark\n", "did you mean 'marks'"),
        ("a.jsonl", '{"kind": "NONE"}\n{"kind": "NONE", "name": null}', "line 2: name: has no value"),
        ("a.jsonl", '{"kind": 7, "value": "xy"}', "line 1: value: "),
    ],
)  # fmt: skip
def test_bad_rows(source, name, text, words):
    out = source.with_name("out.bin")
    result = run(
        "encode", f"{source}:note", "--file", written(source.parent, name, text), "-o", out
    )
    assert result.exit_code == 1 and words in result.stderr and not out.exists()


@pytest.mark.parametrize("format", FORMATS)
def test_bad_records_stop_it_or_are_skipped(source, format, monkeypatch):
    monkeypatch.setattr("bitlayout.columns.batches.BLOCK_BYTES", 16)
    data = DATA + bytes.fromhex("0a 00 00 00") + DATA + RECORDS[0][:-1]
    rows, result = decoded(source, data, f"rows.{format}")
    assert "row 5: kind: is 10" in result.stderr and not rows.exists()
    rows, result = decoded(source, data, f"rows.{format}", "--errors", "skip")
    assert "1 record for kind; the first is row 5" in result.stderr
    assert "1 record for being cut short; the first is row 11" in result.stderr
    assert run("encode", f"{source}:note", "--file", rows, "-o", "-").stdout_bytes == DATA * 2
    endless = DATA + bytes.fromhex("03 00 00 01ff") + DATA
    result = decoded(source, endless, f"more.{format}", "--errors", "skip")[1]
    assert result.exit_code == 1 and "row 5: value: leaves 1" in result.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_bytes_that_rows_lack_are_warned_of(source, format):
    result = decoded(source, b"\1a\0\0\1a\0\7", f"rows.{format}", layout="padded")[1]
    assert "would not give the same bytes" in result.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_records_that_would_run_together_are_not_written_to_one_file(source, format):
    rows = decoded(source, b"abc", f"rows.{format}", layout="greedy")[0]
    assert run("encode", f"{source}:greedy", "--file", rows, "-o", "-").stdout_bytes == b"abc"
    if format == "parquet":
        pq.write_table(pq.read_table(rows).take([0, 0]), rows)
    else:
        rows.write_text(rows.read_text() + rows.read_text().splitlines()[-1])
    result = run("encode", f"{source}:greedy", "--file", rows, "-o", source.with_name("out"))
    assert "row 1: a greedy reads to the end" in result.stderr


@pytest.mark.parametrize("seed", range(draws(60)))
def test_blocks_hold_the_records_of_iter_unpack_wherever_reads_end(seed):
    world = RandomSequence(random.Random(seed), seeks=False)
    codec = bl.load(world.document)["top"]
    data = b"".join(codec.pack(world.given()) for _ in range(4))
    try:
        wanted = list(map(bytes, codec.iter_unpack(data)))
    except bl.DecodeError:  # The first has read to the end.
        return
    cutter = Cutter(any_engine_of(codec), io.BytesIO(b"?" + data), live=True)
    blocks = list(cutter.blocks(1, None, world.rng.randint(1, 40)))
    assert [one.data[a:b] for one in blocks for a, b in zip(one.edges, one.edges[1:], strict=False)] == wanted  # fmt: skip


@pytest.mark.parametrize("seed", range(draws(45)))
def test_random_layouts_go_through_each_format(tmp_path, seed):
    world, format = RandomSequence(random.Random(seed)), FORMATS[seed % 3]
    source = written(tmp_path, "a.json", json.dumps(world.document))
    data = bl.load(source)["top"].pack(world.given())
    rows, result = decoded(source, data, f"rows.{format}", layout="top")
    assert (result.exit_code, result.stderr) == (0, "")
    again = run("encode", f"{source}:top", "--file", rows, "-o", "-")
    assert again.stdout_bytes == data, again.stderr


def test_dask_cuts_a_file_between_records(source, monkeypatch):
    read_records = pytest.importorskip("bitlayout.dask").read_records
    pytest.importorskip("dask.dataframe")
    monkeypatch.setattr("bitlayout.dask.BLOCK_BYTES", 23)
    codec, path = bl.load(source)["note"], written(source.parent, "a.bin", b"?" + DATA * 3)
    for blocksize, partitions in (1, 15), (len(DATA), 3), (1000, 1):
        frame = read_records(path, codec, offset=1, blocksize=blocksize)
        found = frame.compute()
        assert (frame.npartitions, list(found.index)) == (partitions, list(range(15)))
        assert (found["n"].dtype, found["time"].sum()) == ("uint8", 15)
        assert codec.pack_columns(found) == DATA * 3
    read_records(path, codec, offset=1, blocksize=40).to_parquet(source.parent / "out")
    assert pq.read_table(source.parent / "out").to_pandas()["marks"].iloc[10].tolist() == [
        "UP",
        "7",
    ]
    with pytest.raises(bl.DecodeError, match=r"row 1: .* \(in .*b.bin\)"):
        read_records(written(source.parent, "b.bin", DATA[:13]), codec, blocksize=4)


def test_a_dask_frame_packs_to_the_text_that_it_was_read_from(tmp_path):
    read_records = pytest.importorskip("bitlayout.dask").read_records
    pytest.importorskip("dask.dataframe")
    text = {"type": "text", "width": 48}
    codec = bl.Codec({"fields": {"name": text, "names": text | {"count": 1}}})
    data = b"plain\0" * 2 + b"\xff\0\0\0\0\0" * 2 + rb"\udcff" * 2
    frame = read_records(written(tmp_path, "a.bin", data), codec, blocksize=12)
    assert codec.pack_columns(frame.compute()) == data
    assert codec.pack_columns(frame[frame["name"] != "plain"].compute()) == data[12:]
    assert codec.pack_columns({"name": [r"\udcff"]})[:6] == rb"\udcff"
