"""Writes the samples of a release. Run it with that release on the path, and never with later code.

PYTHONPATH=RELEASE/src:tests python tests/compatibility/write_samples.py
"""

import json
import os
import pickle
from enum import IntEnum
from typing import Annotated

import cloudpickle
from support import ROOT, run
from support.stored import FOLDER, REPORTS, meaning

import bitlayout as bl
from bitlayout import numeric

os.chdir(ROOT)  # Warnings hold the paths that were given.
SOURCE = FOLDER / "source.yaml"
catalog = bl.load(SOURCE)
weather, link = catalog["weather"], catalog.streams["link"]

(FOLDER / "records.bin").write_bytes(b"".join(map(weather.pack, REPORTS)))
capture = [
    b"\xef\xbe",
    link.pack("report", REPORTS[1]),
    link.pack("samples", items=[5, 600]),
    link.pack("short", {"word": 7}, header={"size": 1}),
    link.pack("ping"),
    link.pack("note", header={"id": 0x90}, rest=b"hi"),
    link.pack(None, header={"id": 9}, rest=b"?"),
    b"\1\2\3",
]
(FOLDER / "capture.bin").write_bytes(b"".join(capture))

for kind, name in (("yaml", "layout.yaml"), ("json", "layout.json"), ("python", "classes.txt")):
    assert run("export", SOURCE, "--to", kind, "-o", FOLDER / name).exit_code == 0
for format in ("csv", "jsonl", "parquet"):
    for raw in ([], ["--raw"]):
        files = "--file", FOLDER / "records.bin", "-o", FOLDER / f"rows{'_raw' * len(raw)}.{format}"
        assert run("decode", f"{SOURCE}:weather", *files, *raw, "--format", format).exit_code == 0


# cloudpickle sends these by value, as it does from a notebook.
class Mode(IntEnum):
    OFF = 0
    ON = 1


class Inner(bl.Record, byte_order="big", bit_order="msb0"):
    mode: Annotated[Mode, bl.Bits(8)] = Mode.ON


class Outer(Inner):
    level: Annotated[float, bl.Bits(8, scale=0.5, missing=255)] = 1.5
    inner: Inner = bl.RESET
    crc: Annotated[int, bl.Bits(8, checksum="CRC-8/SMBUS")] = bl.RESET


def raised(function, *arguments):
    try:
        function(*arguments)
    except bl.LayoutError as error:
        return error
    raise AssertionError("no error")


record, rejects = weather.unpack(weather.pack(REPORTS[1])), []
frames = list(link.frames(FOLDER / "capture.bin", errors=rejects.append))
bus = bl.load("tests/samples/bus.dbc")
objects = {
    "catalog": catalog,
    "svd_catalog": bl.load("tests/samples/chip.svd"),
    "dbc_catalog": bus,
    "schemas": [catalog.schema, weather.schema],
    "codecs": [weather, weather.raw, bl.Codec(weather.schema, check="strict", engine="python")],
    "records": [record, weather.raw.unpack(bytes(record)), record.kind],
    "values": [weather.unpack_dict(bytes(record)), weather.unpack_tuple(bytes(record))],
    "placements": [*catalog.map, bl.Placement("MINE", 4, weather)],
    "stream": link,
    "frames": frames,
    "rejects": rejects,
    "tables": link.split(FOLDER / "capture.bin", errors="skip", labels=True),
    "can_tables": bl.can.split(bus, [bus.map[0].address, 0x7FE], [bytes(8)] * 2, errors="skip"),
    "errors": [
        raised(bl.load, {"layouts": {"a": {"fields": {"x": {"widht": 1}}}}}),
        raised(link.split, FOLDER / "capture.bin"),
        raised(weather.pack, {"minute": 60}),
        raised(catalog.__getitem__, "nothing"),
        raised(getattr, record, "nothing"),
        raised(record.__getitem__, "nothing"),
        raised(weather.unpack, 3),
        raised(weather.pack_into, bytes(99), 0),
    ],
    "numbers": [
        bl.BitField(56, 16),
        bl.Bits(4, enum={"A": 1}),
        bl.RESET,
        numeric.UInt128(2**100),
        numeric.Pow2(8),
        numeric.int_bit(12),
        numeric.float_format("bfloat16"),
    ],
}
for name, value in objects.items():
    (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(value))
objects["by_value"] = [Outer(level=3.0), bl.Codec(Outer)]
(FOLDER / "by_value.pickle").write_bytes(cloudpickle.dumps(objects["by_value"]))

lines = (f"{json.dumps(name)}: {json.dumps(meaning(value))}" for name, value in objects.items())
(FOLDER / "meanings.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
