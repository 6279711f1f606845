import struct

import fsspec
import pytest
from distributed import Client, LocalCluster
from support import written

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
