"""Runs a source's only stream as a user would."""

import pyarrow.parquet as pq

import bitlayout as bl
from support import run, written


def only_stream(source, **options):
    (stream,) = bl.load(source, **options).streams.values()
    return stream


def split_to_parquet(source, capture, tmp_path):
    """Each file's rows, by its name. Every good frame must also pack to its own bytes."""
    stream = only_stream(source)
    for f in stream.frames(capture, errors="skip"):
        parts = {"header": f.header, "items": f.items, "rest": f.rest, "footer": f.footer}
        assert stream.pack(f.name, f.body, **parts) == bytes(f)
    path = written(tmp_path, "capture", capture)
    assert run("split", source, path, "-o", tmp_path / "out", "--errors", "skip").exit_code == 0
    return {file.stem: pq.read_table(file).to_pylist() for file in (tmp_path / "out").iterdir()}
