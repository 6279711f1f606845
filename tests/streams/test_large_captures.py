"""Dask's blocks, and the regrouping of rare packets, give the rows of one plain pass."""

import json
import random

import pyarrow.parquet as pq
import pytest
from support import run, written
from support.streams import PLAIN, SEALED, damaged, plain, sealed, stream_of

import bitlayout as bl
from bitlayout.dask import read_packets
from bitlayout.streams import blocks, regrouping
from bitlayout.streams import stream as stream_module

pytestmark = pytest.mark.filterwarnings("ignore:.*no checksum")
UNSIZED = {key: value for key, value in PLAIN.items() if key != "length"}
PREAMBLE = {"fields": {"magic": {"width": 16, "const": 0x4241}}}


@pytest.mark.parametrize(
    "keys",
    [SEALED, SEALED | {"preamble": PREAMBLE}]
    + [UNSIZED | {"framing": framing} for framing in ("cobs", "slip", "hdlc")],
    ids=["checksum", "preamble", "cobs", "slip", "hdlc"],
)
@pytest.mark.parametrize("errors", ["raise", "skip"])
def test_dask_cuts_a_capture_and_gives_the_same_rows(tmp_path, monkeypatch, keys, errors):
    monkeypatch.setattr(blocks, "_READ_BYTES_PAST", 7)
    rng, stream = random.Random(1), stream_of(keys)
    frames = [stream.pack("point", {"x": n, "y": rng.randrange(256)}) for n in range(120)]
    # Frames within a payload pass for the capture's own, to a search that starts among them.
    for at in range(10, 120, 25):
        frames[at] = stream.pack("note", rest=sealed(1, 200, 200) * 20)
    data = b"".join(frames) if errors == "raise" else bytes(damaged(rng, frames)[0])
    path = written(tmp_path, "a.bin", (b"AB" if "preamble" in keys else b"") + data)
    wanted = stream.split(path, errors=errors)["point"].to_pydict()
    frame = read_packets(path, stream, "point", errors=errors, blocksize=97)
    found = frame.compute(scheduler="sync")
    assert frame.npartitions == -(-path.stat().st_size // 97)
    assert (found.to_dict("list"), list(found.index)) == (wanted, list(range(len(wanted["x"]))))


def test_dask_raises_for_bad_bytes_wherever_they_fall(tmp_path):
    for count in range(9, 14):
        path = written(tmp_path, "a.bin", sealed(1, 1, 1) * count + b"???" + sealed(1, 1, 1) * 9)
        frame = read_packets(path, stream_of(SEALED), "point", blocksize=100)
        with pytest.raises(bl.DecodeError, match=f"offset {9 * count}: .*a.bin"):
            frame.compute(scheduler="sync")


def test_frames_that_only_their_lengths_tell_apart_are_one_partition(tmp_path):
    path = written(tmp_path, "a.bin", plain(1, 1, 1) * 100)
    assert read_packets(path, stream_of(PLAIN), "point", blocksize=100).npartitions == 1


@pytest.mark.parametrize("framing", [{}, {"framing": "cobs"}])
def test_hundreds_of_packets_keep_their_rows_in_order(tmp_path, monkeypatch, framing):
    monkeypatch.setattr(stream_module, "_WINDOW_BYTES", 1000)
    monkeypatch.setattr(regrouping, "_MOST_BYTES_AT_ONCE", 2000)
    point = PLAIN["packets"]["point"]["body"]
    keys = SEALED | framing | {"packets": {f"p{n}": {"when": {"id": n}, "items": point} for n in range(24)}}  # fmt: skip
    rng, stream = random.Random(2), stream_of(keys)
    # One packet is common and then rare, and another rare and then common.
    ids = [rng.choice([common, rng.randrange(25)]) for common in [0] * 400 + [1] * 400]
    frames = [
        stream.pack(f"p{id}", items=[{"x": n % 200, "y": id}] * (n % 3))
        if id < 24
        else stream.pack(None, header={"id": id})
        for n, id in enumerate(ids)
    ]
    path = written(tmp_path, "a.bin", bytes(damaged(rng, frames)[0]))
    source = written(tmp_path, "s.json", json.dumps({"streams": {"s": keys}}))
    run("split", source, path, "--errors", "skip", "-o", tmp_path / "out")
    tables = stream.split(path, errors="skip")
    wanted = {**tables, "others": tables.others, "rejects": tables.rejects}
    found = {file.stem: pq.read_table(file).to_pylist() for file in (tmp_path / "out").iterdir()}
    assert found == {name: table.to_pylist() for name, table in wanted.items()}
