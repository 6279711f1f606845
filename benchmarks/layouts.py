"""Every built-in layout in bulk, on one thread, against a plain copy.

Arguments choose layouts by name. One such as `portable` or `avx2` chooses the kernels instead.
"""

import sys
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
from harness import best_seconds, describe_machine, row, table
from samples import valid_records

import bitlayout as bl
from bitlayout.engines.storage import native
from bitlayout.importers.includes import built_in_catalogs

RECORD_BYTES = 32_000_000
CALLS = ("`unpack_columns`", "`pack_columns`", "`unpack_arrow`", "`pack_columns` of that table")
MEAN_TARGETS, WORST_TARGETS = (2, 2, 3, 3), (5, 5, 8, 8)
OTHER_SHAPES = {
    "eight float16": {"v": {"type": "float16", "count": 8}},
    "two 12-bit pixels": {"v": {"width": 12, "count": 2}},
    "2048 12-bit pixels": {"v": {"width": 12, "count": 2048}},
    "BCD, Gray and sign-and-magnitude": {
        "bcd": {"width": 24, "encoding": "bcd"},
        "gray": {"width": 12, "encoding": "gray"},
        "signed": {"width": 12, "encoding": "sign_magnitude"},
        "reversed": {"width": 16, "encoding": "reversed"},
    },
    "four scales with missing": {
        name: {"width": 16, "scale": 0.01, "missing": {"min": 0xFF00}} for name in "abcd"
    },
    "four polynomials": {name: {"width": 16, "polynomial": [-40, 0.01, 1e-8]} for name in "abcd"},
}


def codecs() -> Iterator[tuple[str, bl.Codec[Any]]]:
    seen = []  # A catalog also has the layouts of those that it includes.
    for source in built_in_catalogs():
        for name, codec in bl.load(source).items():
            if codec.size is not None and (name, codec.schema) not in seen:
                seen.append((name, codec.schema))
                yield f"{source}:{name}", codec
    for name, fields in OTHER_SHAPES.items():
        yield name, bl.Codec({"fields": fields})


def times_the_limit(codec: bl.Codec[Any]) -> list[float]:
    """The limit is a copy of the records or of the columns with their masks, whichever is more."""
    records = valid_records(codec, RECORD_BYTES)
    columns, arrow = codec.unpack_columns(records), codec.unpack_arrow(records)
    masks = (np.ma.getmask(column) for column in columns.values() if np.ma.isMaskedArray(column))
    size = sum(array.nbytes for array in (*columns.values(), *masks))
    larger = np.ones(max(size, records.nbytes), np.uint8)
    *ours, limit = best_seconds(
        partial(codec.unpack_columns, records, threads=1),
        partial(codec.pack_columns, columns, threads=1),
        partial(codec.unpack_arrow, records, threads=1),
        partial(codec.pack_columns, arrow, threads=1),
        larger.copy,
        rounds=3,
    )
    return [seconds / limit for seconds in ours]


def summary(title: str, ratios: list[float], targets: tuple[int, ...]) -> None:
    cells = (
        f"{ratio:.2f} (target {target}{', missed' if ratio > target else ''})"
        for ratio, target in zip(ratios, targets, strict=True)
    )
    row(f"**{title}**", *cells)


def with_labels() -> None:
    """Short records that are mostly enums. Noise has numbers with no label, as damage does."""
    table("`unpack_arrow`, times a copy (target 5)", "Labels", "Labels, noise", "No labels")
    for source, name in (("riscv", "r_type"), ("nvme", "cc")):
        codec = bl.load(source)[name]
        unchecked = bl.Codec(codec.schema, check="none")
        records = valid_records(codec, RECORD_BYTES)
        noise = np.random.default_rng(0).integers(256, size=len(records), dtype=np.uint8)
        larger = np.ones(max(codec.unpack_arrow(records).nbytes, records.nbytes), np.uint8)
        *ours, of_table, of_records = best_seconds(
            partial(codec.unpack_arrow, records, threads=1),
            partial(unchecked.unpack_arrow, noise, threads=1),
            partial(codec.unpack_arrow, records, labels=False, threads=1),
            larger.copy,
            records.copy,
            rounds=5,
        )
        for what, limit in (("table", of_table), ("records", of_records)):
            row(f"{source}:{name}, a copy of the {what}", *(f"{one / limit:.2f}" for one in ours))


def main(arguments: list[str]) -> None:
    wanted = []
    for word in arguments:
        if word in native.variants():
            native.use(word)
        else:
            wanted.append(word)
    describe_machine()
    table("Times a copy", *CALLS)
    results = []
    for name, codec in codecs():
        if not wanted or any(word in name for word in wanted):
            results.append(times_the_limit(codec))
            row(name, *(f"{ratio:.2f}" for ratio in results[-1]))
    by_call = list(zip(*results, strict=True))
    summary("Geometric mean", list(map(geometric_mean, by_call)), MEAN_TARGETS)
    summary("Worst", list(map(max, by_call)), WORST_TARGETS)
    with_labels()


if __name__ == "__main__":
    main(sys.argv[1:])
