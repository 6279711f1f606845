"""`decode` and `encode` with a stream, live inputs, and `split --explode`."""

import json
import os
import select
import signal
import struct
import subprocess
import sys
import time
from contextlib import contextmanager

import pyarrow.parquet as pq
import pytest
from support import ROOT, csv_rows, run, written
from support.streams import PLAIN, SEALED, plain, sealed

TCP = ROOT / "examples/modbus_tcp.yaml"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")
MODE = {"width": 8, "enum": {"OFF": 0, "ON": 1}}
TEXT = {"type": "text", "size": "parent.size - 1"}
CHAT = {
    "framing": "slip",
    "header": {"fields": {"id": {"width": 8}, "size": {"width": 8}}},
    "packets": {
        "say": {
            "when": {"id": 1},
            "body": {"sequential": True, "fields": {"mode": MODE, "text": TEXT}},
        },
        "levels": {"when": {"id": 2}, "items": {"fields": {"mode": MODE}}},
        "peer": {
            "when": {"id": 4},
            "body": {"fields": {"mac": {"width": 48, "type": "bytes", "display": "mac"}}},
        },
        "blob": {"when": {"id": 3}, "rest": True},
    },
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    streams = {"sealed": SEALED, "plain": PLAIN, "chat": CHAT}
    written(tmp_path, "s.json", json.dumps({"streams": streams}))


@pytest.mark.parametrize(
    ("source", "arguments", "wire", "line"),
    [
        ("s.json:chat", "say mode=ON text=10", "0103013130c0", "mode=ON text=10 header.id=1 header.size=3"),
        ("s.json:chat", "levels frame.items=ON,7", "02000107c0", 'frame.items=["ON", 7] header.id=2 header.size=0'),
        ("s.json:chat", "blob frame.rest=c0 header.size=0x10", "0310dbdcc0", "frame.rest=c0 header.id=3 header.size=16"),
        ("s.json:chat", "peer mac=00:1b:44:11:3a:b7", "0400001b44113ab7c0", "mac=00:1b:44:11:3a:b7 "),
        ("s.json:sealed", "point x=7 y=8", sealed(1, 7, 8).hex(), "x=7 y=8 header.id=1"),
        (f"{TCP}:requests", "write_registers address=1 values=10,258", "00000000000b00100001000204000a0102", "address=1 quantity=2 byte_count=4 values=[10, 258]"),
    ],
)  # fmt: skip
def test_a_frame_both_ways(source, arguments, wire, line):
    assert run("encode", source, *arguments.split(), "-o", "-").stdout_bytes.hex() == wire
    printed = run("encode", source, *arguments.split()).stdout
    assert printed == f"bytes: {bytes.fromhex(wire).hex(' ')}\n"
    result = run("decode", source, "--file", "-", stdin=bytes.fromhex(wire))
    assert result.stdout.startswith(f"0: {arguments.split()[0]} {line}"), result.stderr
    assert run("decode", source, "--bytes", wire).stdout == result.stdout


def test_frames_as_json_with_rejects_as_warnings():
    wire = bytes.fromhex("0103016869c0 01c0 0900ffc0 020001c0")
    options = "--file - --format json --errors skip --no-labels --count 2"
    result = run("decode", "s.json:chat", *options.split(), stdin=wire)
    nothing = {"body": None, "items": [], "rest": "", "footer": None}
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        nothing | {"packet": "say", "offset": 0, "header": {"id": 1, "size": 3}, "body": {"mode": 1, "text": "hi"}},
        nothing | {"packet": None, "offset": 8, "header": {"id": 9, "size": 0}, "rest": "ff"},
    ]  # fmt: skip
    assert result.stderr.startswith("warning: offset 6: skipped 2 bytes: ")
    result = run("decode", "s.json:chat", "--file", "-", stdin=wire)
    assert (result.exit_code, result.stdout.count("\n")) == (1, 1)
    assert "offset 6" in result.stderr and "--errors skip" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("encode s.json:chat mode=ON", "name a packet first: say, levels, peer or blob"),
        ("encode s.json:chat sya", "did you mean 'say'"),
        ("encode s.json:chat say mdoe=ON", "did you mean 'mode'"),
        ("encode s.json:chat say frame.rest=00", "has no field 'frame.rest'"),
        ("encode s.json:chat say mode", "is not NAME=VALUE"),
        ("encode s.json:chat say mode=1 mode=1", "error: mode: is given twice"),
        ("encode s.json:chat say header.size=x", "error: header.size: "),
        ("encode s.json:chat say --raw", "--raw is for a layout"),
        ("decode s.json:chat --file - --stride 4", "--stride is for a layout"),
        ("decode s.json:chat --file - --format csv", "`bitlayout split` makes tables"),
        ("split s.json:chat - --explode frame.itmes -o out", "did you mean 'frame.items'"),
        ("split s.json:chat - --explode frame.items", "tables that -o makes"),
    ],
)
def test_a_refusal(arguments, words):
    result = run(*arguments.split())
    assert (result.exit_code > 0, words in result.stderr) == (True, True), result.stderr


@contextmanager
def started(arguments, stdin=subprocess.PIPE):
    command = [sys.executable, "-m", "bitlayout", *arguments.split()]
    # A suite that runs in the background would hand down a SIGINT that is ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, bufsize=0, stdin=stdin, stdout=subprocess.PIPE) as child:
        signal.signal(signal.SIGINT, before)
        try:
            yield child
        finally:
            child.kill()


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@posix
def test_each_frame_of_a_port_is_printed_as_it_comes_with_its_bytes_unchanged():
    import termios

    line, port = os.openpty()
    before = termios.tcgetattr(port)
    with started(f"decode s.json:sealed --file {os.ttyname(port)}") as child:
        wait_until(lambda: termios.tcgetattr(port) != before)
        # A terminal would take these for return, end of file, interrupt and stop.
        for x, y in ((13, 4), (3, 19)):
            os.write(line, sealed(1, x, y))
            assert select.select([child.stdout], [], [], 60)[0]
            assert f"point x={x} y={y} ".encode() in child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert (child.wait(60), termios.tcgetattr(port)) == (0, before)
    assert not select.select([line], [], [], 0)[0], "nothing is echoed"
    os.close(line)
    os.close(port)


@posix
@pytest.mark.parametrize(("errors", "writer_ends"), [("raise", False), ("skip", True)])
def test_ctrl_c_ends_a_capture_and_keeps_its_tables(tmp_path, errors, writer_ends):
    whole = b"".join(sealed(1, x, 0) for x in range(100))
    with started(f"split s.json:sealed - -o out --errors {errors}") as child:
        wait_until(lambda: len(list(tmp_path.iterdir())) > 1)
        child.stdin.write(whole + sealed(1, 0, 0)[:4])
        child.send_signal(signal.SIGINT)
        if writer_ends:
            child.stdin.close()
        assert child.wait(60) == 0
    assert pq.read_table("out/point.parquet")["x"].to_pylist() == list(range(100))
    [reject] = pq.read_table("out/rejects.parquet").to_pylist()
    assert (reject["offset"], reject["size"]) == (len(whole), 4)


@posix
def test_bad_bytes_stop_a_live_capture_before_it_ends():
    with started("split s.json:sealed -") as child:
        child.stdin.write(b"??????" + sealed(1, 0, 0))
        assert child.wait(60) == 1


@pytest.mark.parametrize("most_bytes", [1, 1 << 20])
def test_explode_gives_a_row_for_each_item(tmp_path, monkeypatch, most_bytes):
    monkeypatch.setattr("bitlayout.rows.explode._MOST_BYTES_AT_ONCE", most_bytes)
    frames = [sealed(2, 2, 5, 6, 7, 8), sealed(1, 1, 2), sealed(2, 0), sealed(2, 1, 9, 10)]
    starts = [len(b"".join(frames[:n])) for n in range(4)]
    run("split", "s.json:sealed", "-", "-o", "out", "--explode", "items", stdin=b"".join(frames))
    names = ["frame.offset", "frame.index", "frame.items.x", "frame.items.y"]
    assert [tuple(row.values()) for row in pq.read_table("out/path.parquet", columns=names).to_pylist()] == [
        (0, 0, 5, 6), (0, 1, 7, 8), (starts[2], None, None, None), (starts[3], 0, 9, 10),
    ]  # fmt: skip
    assert pq.read_table("out/point.parquet")["y"].to_pylist() == [2]


def test_explode_a_field_of_the_body(tmp_path):
    body = {"fields": {"names": {"type": "text", "width": 8, "count": 2}}}
    stream = PLAIN | {"packets": {"p": {"body": body}}}
    written(tmp_path, "a.json", json.dumps({"streams": {"s": stream}}))
    options = ["--format", "csv", "-o"]
    run("split", "a.json", "-", "--explode", "names", *options, "a", stdin=plain(0, 65, 0xFF))
    assert [row["names"] for row in csv_rows(tmp_path / "a/p.csv")] == ["A", r"\udcff"]
    wire = struct.pack(">3H3B2H", 1, 0, 7, 17, 3, 4, 10, 258)
    run("split", f"{TCP}:responses", "-", "--explode", "values", *options, "b", stdin=wire)
    rows = csv_rows(tmp_path / "b/registers.csv")
    assert [(row["header.unit"], row["values"]) for row in rows] == [("17", "10"), ("17", "258")]
