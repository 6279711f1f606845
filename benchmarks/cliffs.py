"""Bulk work that could fall back to one row at a time, each against its plain neighbour."""

import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from harness import best_seconds, compare, comparison_table, describe_machine
from samples import valid_records

import bitlayout as bl

ROWS = 200_000
WITHIN_TEN_TIMES = 0.1
Call = Callable[[], object]
Case = tuple[str, Call, Call]
Fields = dict[str, dict[str, Any]]

ENUM = {"width": 8, "enum": {f"L{n}": 3 * n for n in range(20)}}
SELECTOR = {"kind": {"width": 8, "enum": {"A": 0, "B": 1}}}
UNDER_WHEN = {"when": {"kind": "A"}}


def calls(fields: Fields) -> dict[str, Call]:
    codec = bl.Codec({"fields": fields})
    records = valid_records(codec, ROWS * codec.size)
    return {
        "unpack": partial(codec.unpack_columns, records, threads=1),
        "pack": partial(codec.pack_columns, codec.unpack_columns(records), threads=1),
        "unpack to Arrow": partial(codec.unpack_arrow, records, threads=1),
        "pack from Arrow": partial(codec.pack_columns, codec.unpack_arrow(records), threads=1),
    }


def many_arms(**keys: int) -> Fields:
    arms = {
        f"arm{n}": {"at": 16, "width": 16, "when": {"kind": list(range(n, 60_000, 4))}, **keys}
        for n in range(3)
    }
    return {"kind": {"width": 16}, **arms}


def one(**keys: Any) -> Fields:
    return {"x": keys}


def under_when(**keys: Any) -> tuple[Fields, Fields]:
    return SELECTOR | one(**keys, **UNDER_WHEN), SELECTOR | one(**keys)


# For each, its fields and its neighbour's.
LAYOUTS = {
    "many selector values and a const": (
        many_arms() | {"magic": {"at": 32, "width": 8, "const": 7}},
        many_arms() | {"magic": {"at": 32, "width": 8}},
    ),
    "many selector values and arms' defaults": (many_arms(default=5), many_arms()),
    "bytes": (one(width=64, type="bytes"), one(width=64)),
    "an enum": (one(**ENUM), one(width=32)),
    "a 32-bit enum": (one(**ENUM | {"width": 32}), one(width=32)),
    "an array of enums": (one(**ENUM, count=4), one(width=32, count=4)),
    "an array under `when`": under_when(width=16, count=4),
    "a float scale on 64 bits": (one(width=64, scale=0.25), one(width=32, scale=0.25)),
    "a scaled float32": (one(type="float32", scale=0.1), one(width=32, scale=0.1)),
    "a scaled float64": (one(type="float64", scale=0.1), one(width=64, scale=0.1)),
    "64 bits with an offset": (one(width=64, offset=-5), one(width=128)),
    "`min` on 128 bits": (one(width=128, min=5), one(width=128)),
    "128 bits under `when`": under_when(width=128),
    "`pow2` under `when`": under_when(width=5, type="pow2"),
    "text under `when`": under_when(width=64, type="text"),
    "text padded with spaces": (
        one(width=64, type="text", encoding="space_padded"),
        one(width=64, type="text"),
    ),
    "text ended by a NUL": (
        one(width=64, type="text", encoding="nul_terminated"),
        one(width=64, type="text"),
    ),
}


def layout_cases(wanted: Callable[[str], bool]) -> Iterator[Case]:
    for name, pair in LAYOUTS.items():
        if wanted(name):
            ours, plain = map(calls, pair)
            yield from ((f"{name}: {verb}", ours[verb], plain[verb]) for verb in ours)


def packing(fields: Fields, column: Any, **options: Any) -> Call:
    return partial(bl.Codec({"fields": fields}).pack_columns, {"x": column}, threads=1, **options)


def input_cases() -> Iterator[Case]:
    numbers, wide = np.arange(ROWS), one(width=128)
    scaled = one(width=32, scale=0.5, default=0)
    limbs = np.stack([numbers, 0 * numbers], axis=1).astype(np.uint64)
    yield "an int64 column into 128 bits", packing(wide, numbers), packing(wide, limbs)

    floats = numbers.astype(float).tolist()
    mixed = [(float(n), n, np.float32(n), np.int32(n), None)[n % 5] for n in range(ROWS)]
    yield "a list of mixed numbers and None", packing(scaled, mixed), packing(scaled, floats)

    array, grid = one(width=32, count=4), numbers.repeat(4).astype(np.uint32)
    lists = pa.ListArray.from_arrays(np.arange(0, len(grid) + 1, 4, np.int32), grid)
    yield "Arrow lists", packing(array, lists), packing(array, grid.reshape(-1, 4))

    labels, listed = [f"L{n % 20}" for n in range(ROWS)], (numbers % 20 * 3).tolist()
    yield "a list of labels", packing(one(**ENUM), labels), packing(one(**ENUM), listed)

    sealed = one(width=32) | {"sum": {"width": 8, "checksum": "sum"}}
    over_ones = packing(sealed, numbers, base=b"\1" * (5 * ROWS))
    yield "a base with wrong checksums", over_ones, packing(sealed, numbers)

    codec = bl.Codec({"fields": {f"f{n}": {"width": 8} for n in range(1000)}})
    unpack = partial(codec.unpack_columns, bytes(1000 * codec.size), threads=1)
    yield "`out=` with 1,000 columns", partial(unpack, out=unpack()), unpack


def checksums() -> None:
    for algorithm, width in (
        ("CRC-5/USB", 5), ("CRC-8/SMBUS", 8), ("CRC-16/XMODEM", 16), ("CRC-24/LTE-A", 24),
        ("CRC-32", 32), ("CRC-64/ECMA-182", 64),
    ):  # fmt: skip
        for size in (64, 1024):
            data = {"width": 8 * size - 64, "type": "bytes"}
            fields = {"data": data, "crc": {"width": width, "checksum": algorithm}}
            codec = bl.Codec({"width": 8 * size, "fields": fields})
            records = valid_records(codec, 16 << 20)
            check = partial(codec.valid_rows, records, threads=1)
            ours, theirs = best_seconds(check, partial(zlib.crc32, records), rounds=5)
            compare(f"{algorithm} of {size}-byte records", ours, "`zlib.crc32`", theirs, 1 / 3)


def main(words: list[str]) -> None:
    def wanted(name: str) -> bool:
        return not words or any(word in name for word in words)

    describe_machine()
    comparison_table()
    for cases in (layout_cases(wanted), input_cases()):
        for name, call, neighbour in cases:
            if wanted(name):
                ours, plain = best_seconds(call, neighbour, rounds=3)
                compare(name, ours, "its plain neighbour", plain, WITHIN_TEN_TIMES)
    if wanted("CRC"):
        checksums()


if __name__ == "__main__":
    main(sys.argv[1:])
