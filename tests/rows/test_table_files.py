"""Arrow tables to a folder of files."""

import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
from support import csv_rows

from bitlayout.rows import table_files
from bitlayout.rows.formats import Format
from bitlayout.rows.table_files import TableFiles

MIXED = pa.table(
    {
        "n": pa.array([2**64 - 1, None], pa.uint64()),
        "x": [float("nan"), -1.5],
        "mode": pa.array(["=ON", "OFF"]).dictionary_encode(),
        "pair": pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2)),
        "frame.items": [[{"id": 1, "key": b"\xab"}], []],
        "frame.rest": [b"\x00\xff", b""],
    }
)


def write(folder, format, *named_tables):
    with TableFiles(folder, format, reserved=["rejects"]) as files:
        for name, table in named_tables:
            files.write(name, table)
    return files.paths


def test_csv_spells_values_as_decode_does(tmp_path):
    rows = csv_rows(write(tmp_path, Format.CSV, ("a", MIXED), ("a", MIXED.to_batches()[0]))["a"])
    assert list(rows[0]) == ["n", "x", "mode", "pair[0]", "pair[1]", "frame.items", "frame.rest"]
    assert [list(row.values()) for row in rows] == 2 * [
        [str(2**64 - 1), "NaN", "'=ON", "1", "2", '[{"id": 1, "key": "ab"}]', "00ff"],
        ["", "-1.5", "OFF", "3", "4", "[]", ""],
    ]


def test_json_lines_spell_values_as_decode_does(tmp_path):
    lines = write(tmp_path, Format.JSONL, ("a", MIXED))["a"].read_text().splitlines()
    assert [list(json.loads(line).values()) for line in lines] == [
        [2**64 - 1, "NaN", "=ON", [1, 2], [{"id": 1, "key": "ab"}], "00ff"],
        [None, -1.5, "OFF", [3, 4], [], ""],
    ]


def test_an_empty_table_keeps_its_columns(tmp_path):
    empty = ("a", MIXED.slice(0, 0))
    assert pq.read_table(write(tmp_path, Format.PARQUET, empty)["a"]).shape == (0, 6)
    assert write(tmp_path, Format.CSV, empty)["a"].read_text().startswith("n,x,mode,pair[0]")


def test_many_parquet_files_keep_their_rows_in_order_within_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(table_files, "_BUDGET_BYTES", 100_000)
    monkeypatch.setattr(table_files, "_ROW_GROUP_BYTES", 20_000)
    memory, descriptors = pa.total_allocated_bytes(), len(os.listdir("/dev/fd"))  # noqa: PTH208
    with TableFiles(tmp_path, Format.PARQUET) as files:
        for step in range(20):
            for name in range(30):
                labels = pa.array([f"L{step}"] * 200).dictionary_encode()
                numbers = range(200 * step, 200 * step + 200)
                files.write(f"t{name}", pa.table({"n": numbers, "label": labels}))
        assert pa.total_allocated_bytes() - memory < 600_000  # The rows take 1,440,000.
        assert len(os.listdir("/dev/fd")) - descriptors <= 8  # noqa: PTH208
    assert sorted(tmp_path.iterdir()) == sorted(files.paths.values())
    for path in files.paths.values():
        assert pq.read_table(path).to_pydict() == {
            "n": list(range(4000)),
            "label": [f"L{n // 200}" for n in range(4000)],
        }
        assert pq.ParquetFile(path).num_row_groups <= 5


def test_names_stay_in_the_folder_and_apart(tmp_path):
    names = ["../up", "/root", "..", "", "a", "A", "a_2", "Rejects", "nul", "é" * 300, "\0", "-o"]
    paths = write(tmp_path, Format.CSV, *((name, MIXED) for name in names))
    assert sorted(tmp_path.iterdir()) == sorted(paths.values())
    assert len({path.name.lower() for path in paths.values()} - {"rejects.csv"}) == len(names)
    assert [paths[name].stem for name in ("a", "A", "nul", "../up")] == [
        "a", "A_2", "_nul", "_._up",
    ]  # fmt: skip
