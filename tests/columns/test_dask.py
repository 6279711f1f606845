import json
import struct

import fsspec
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from support import run, written

import bitlayout as bl
from bitlayout.dask import read_records

CODEC = bl.Codec(
    {
        "fields": {
            "kind": {"width": 8, "enum": {"A": 0, "B": 1}, "max": 200},
            "n": {"width": 64, "when": {"kind": "B"}},
            "pair": {"width": 8, "count": 2},
        }
    }
)


def records(count):
    return b"".join(struct.pack("<BQBB", i % 3, 2**63 + i, i % 256, 7) for i in range(count))


@pytest.mark.slow
def test_two_worker_processes_read_a_glob(tmp_path):
    for name, count in (("a.bin", 1000), ("b.bin", 10), ("c.bin", 0)):
        written(tmp_path, name, b"HEAD" + records(count))
    frame = read_records(tmp_path / "*.bin", CODEC, offset=4, blocksize=4000)
    assert frame.npartitions == 4
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster):
        found = frame.compute()
    rows = [*range(1000), *range(10)]
    assert (found.index.tolist(), found["kind"].tolist()) == (rows, ["AB2"[i % 3] for i in rows])
    assert found["n"].dropna().tolist() == [2**63 + i for i in rows if i % 3 == 1]
    assert list(found["pair"].iloc[5]) == [5, 7]


def test_any_file_system_and_errors_that_name_the_file():
    memory = fsspec.filesystem("memory")
    memory.pipe({"/good": records(6), "/bad": records(4) + b"\xff" * 11, "/ragged": b"abc"})
    frame = read_records(["memory://good"], CODEC, fields=["kind"], stride=22)
    assert frame.compute(scheduler="sync").to_dict("list") == {"kind": ["A", "2", "B"]}
    with pytest.raises(bl.DecodeError, match=r"row 4: kind: .*/bad"):
        read_records("memory://bad", CODEC, blocksize=22).compute(scheduler="sync")
    with pytest.raises(bl.DecodeError, match=r"3 bytes left over .*/ragged"):
        read_records("memory://ragged", CODEC)
    with pytest.raises(FileNotFoundError):
        read_records("memory://none*", CODEC)


def test_parquet_that_dask_writes_opens_in_pandas(tmp_path):
    fields = {
        "kind": {"width": 8, "enum": {"A": 0, "B": 1}},
        "pair": {"width": 8, "count": 2},
        "tag": {"width": 16, "type": "bytes"},
        "name": {"width": 8, "type": "text"},
        "wide": {"width": 72},
        "arm": {"width": 4, "count": 2, "when": {"kind": "B"}},
        "level": {"width": 8, "missing": 255},
    }
    data = b"".join(bytes([i, 1, 2, 3, 4, i, i, *bytes(8), 0x21, i]) for i in range(256))
    path = written(tmp_path, "a.bin", data)
    frame = read_records(path, bl.Codec({"fields": fields}), blocksize=17 * 200)
    frame[frame["kind"] != "A"].to_parquet(tmp_path / "out")
    found = pd.read_parquet(tmp_path / "out")
    first, last = found.iloc[0], found.iloc[-1]
    assert [list(first[name]) for name in ("pair", "wide", "arm")] == [[1, 2], [1, 0], [1, 2]]
    assert (first["kind"], first["tag"], found["name"].iloc[64]) == ("B", b"\3\4", "A")
    assert (last["kind"], last["name"], last["arm"]) == ("255", r"\udcff", None)
    assert found["level"].isna().tolist() == [False] * 254 + [True]
    source = written(tmp_path, "a.json", json.dumps({"layouts": {"a": {"fields": fields}}}))
    again = run("encode", source, "--file", tmp_path / "out/part.1.parquet", "-o", "-")
    assert again.stdout_bytes[-17:] == data[-17:-2] + b"\0\xff", again.stderr
