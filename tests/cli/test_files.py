"""`decode --file` and `encode --file`."""

import csv
import json
import os
import subprocess
import sys

import pyarrow.parquet
import pytest
from hypothesis import given, settings
from support import draws, run, written
from support.random_layouts import random_layout, randoms

import bitlayout as bl
from bitlayout.columns import batches

FIELDS = {
    "id": {"width": 8, "max": 200},
    "on": {"width": 8, "type": "bool"},
    "level": {"width": 16, "scale": 0.5},
    "name": {"width": 32, "type": "text", "default": "none"},
}
DATA = b"\x01\x01\x03\x00=1+1" + b"\x02\x00\x00\x00\0\0\0\0"
COMMAND = [sys.executable, "-m", "bitlayout"]


@pytest.fixture
def layout(tmp_path):
    return written(tmp_path, "layout.json", json.dumps({"layouts": {"a": {"fields": FIELDS}}}))


@settings(max_examples=draws(40))
@given(randoms)
def test_every_format_reads_back_what_it_wrote(tmp_path, rng):
    layout = random_layout(rng)
    source = written(tmp_path, "random.json", json.dumps({"layouts": {"a": layout}}))
    codec = bl.Codec(layout)
    records = [codec.pack(codec.unpack_dict(rng.randbytes(codec.size))) for _ in range(5)]
    for extension in ("jsonl", "csv", "parquet"):
        rows = tmp_path / f"rows.{extension}"
        result = run("decode", source, "--file", "-", "-o", rows, stdin=b"".join(records))
        again = run("encode", source, "--file", rows, "-o", "-")
        assert (result.exit_code, again.exit_code) == (0, 0), result.stderr + again.stderr
        # Text has one NaN, so compare what the records read as.
        shown = [
            run("decode", source, "--file", "-", "--format", "json", stdin=data).stdout
            for data in (again.stdout_bytes, b"".join(records))
        ]
        assert shown[0] == shown[1]
        assert len(again.stdout_bytes) == 5 * codec.size


@pytest.mark.parametrize("block_bytes", [1, 7, 64, 1 << 20])
def test_offset_stride_count_and_fields(layout, tmp_path, block_bytes, monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_BYTES", block_bytes)
    data = b"head" + b"..".join(bytes([i, 1, 0, 0, 65, 0, 0, 0]) for i in range(30))
    options = [
        "decode",
        layout,
        "--file",
        "-",
        "--offset",
        "0x4",
        "--stride",
        "10",
        "--fields",
        "name,id",
    ]
    lines = run(*options, "--format", "csv", stdin=data).stdout.split()
    assert lines == ["name,id", *(f"A,{i}" for i in range(30))]
    assert run(*options, "--count", "2", stdin=data).stdout.split() == [
        "row",
        "name",
        "id",
        "0",
        "A",
        "0",
        "1",
        "A",
        "1",
    ]
    assert run(*options, "--count", "25", "-o", tmp_path / "a.parquet", stdin=data).exit_code == 0
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet")["id"].to_pylist() == list(range(25))
    assert (
        "31 records of a take 312 bytes, but found 302"
        in run(*options, "--count", "31", stdin=data).stderr
    )


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(
    ("tail", "words"), [(b"\xff" * 8, "row 20000: id: is 255"), (b"abc", "3 bytes left over")]
)
def test_an_output_file_appears_whole_or_not_at_all(layout, tmp_path, extension, tail, words):
    output = written(tmp_path, f"out.{extension}", "old")
    result = run("decode", layout, "--file", "-", "-o", output, stdin=DATA * 10_000 + tail)
    assert (result.exit_code, words in result.stderr) == (1, True)
    assert (output.read_text(), sorted(tmp_path.iterdir())) == ("old", [layout, output])


@pytest.mark.parametrize(
    "name", ["=1+1", "+A1", "-2", "@x", "\t=1", "'=1", "'a", "a\r\n,", "\udcff", ""]
)
def test_text_stays_text_in_csv(layout, name):
    data = bl.load(layout)["a"].pack(name=name)
    text = run("decode", layout, "--file", "-", "--format", "csv", stdin=data).stdout_bytes
    cell = list(csv.reader(text.decode().splitlines(keepends=True)))[1][3]
    assert not cell.startswith(tuple("=+-@\t\r"))
    assert (
        run("encode", layout, "--file", "-", "--format", "csv", "-o", "-", stdin=text).stdout_bytes
        == data
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffid,on,level,name\r\n1,TRUE,1.5,'=1+1\r\n2,FALSE,0,\r\n",
        "id, on, level, name\n1, 1, 1.5, '=1+1\n2, 0, 0, \n",
        "id;on;level;name\n1;true;1,5;'=1+1\n2;0;0;\n;;;\n\n",
        'sep=\t\n\n"id"\t on \tlevel\tname\t\n 1 \t1\t1.50\t"\'=1+1"\t\n0x2\t0\t0\t\t\n',
    ],
)
def test_csv_as_a_spreadsheet_saves_it(layout, tmp_path, text):
    assert (
        run("encode", layout, "--file", written(tmp_path, "a.CSV", text), "-o", "-").stdout_bytes
        == DATA
    )


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "My title\nid\n1\n", "line 1: the first row must name fields"),
        ("a.csv", "id,id\n1,2\n", "heads two columns"),
        ("a.csv", "id,on\n1,1\n1,1,1\n", "line 3: has a value in a column with no name"),
        ("a.csv", "id,on\n1\n", "has 1 cells"),
        ("a.csv", "id\n1.2E+17\n", "a spreadsheet may have rounded"),
        ("a.csv", "id\n010\n", "ambiguous"),
        ("a.csv", "id;level\n1;1.500\n", "write 1500 or 1,500"),
        ("a.csv", b"name\n\x81\n", "save it as UTF-8"),
        ("a.csv", "name\n温\n".encode("gbk"), "line 2: is not utf-8 (it has the byte 0xce)"),
        ("a.jsonl", '{"name": "é"}'.encode("cp1252"), "--encoding cp1252"),
        ("a.csv", "", "is empty"),
        ("a.csv", "id\n1\n".encode("utf-16le"), "add --encoding utf-16le"),
        ("a.jsonl", '{"id": 1}\n\n{"id": 256}', "line 3: id: 256 is out of range"),
        ("a.jsonl", '{"id": 1, "id": 2}', "duplicate key 'id'"),
        ("a.json", "[{}]", "one whole JSON object a line"),
        ("a.parquet", "text", "not a readable Parquet file"),
    ],
)
def test_rows_that_are_refused(layout, tmp_path, name, text, words):
    result = run("encode", layout, "--file", written(tmp_path, name, text), "-o", tmp_path / "out")
    assert (result.exit_code, words in result.stderr, (tmp_path / "out").exists()) == (
        1,
        True,
        False,
    ), result.stderr


def test_undeclared_bits_in_a_file_get_one_warning():
    result = run("decode", "nvme:cc", "--file", "-", stdin=bytes(4) + b"\2\0\0\0" * 30_000)
    assert (result.exit_code, result.stderr) == (
        0,
        "warning: row 1: undeclared bit 1 differs from the reset value\n",
    )


@pytest.mark.parametrize("format", ["table", "json", "csv", "parquet"])
def test_a_closed_pipe_is_no_error(layout, tmp_path, format):
    arguments = [
        "decode",
        layout,
        "--file",
        written(tmp_path, "in", DATA * 100_000),
        "--format",
        format,
    ]
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        child.stdout.read(10)
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


@pytest.mark.parametrize("piped", [False, True])
def test_a_terminal_gets_a_progress_bar(layout, tmp_path, piped):
    screen, terminal = pytest.importorskip("pty").openpty()
    source = "-" if piped else written(tmp_path, "in", DATA)
    command = [*COMMAND, "decode", layout, "--file", source, "-o", tmp_path / "out.csv"]
    subprocess.run(
        command, input=DATA, stderr=terminal, check=True, env=os.environ | {"TERM": "xterm"}
    )
    assert b"reading" in os.read(screen, 4096)
    assert (tmp_path / "out.csv").read_text().count("\n") == 3
    for descriptor in (screen, terminal):
        os.close(descriptor)
