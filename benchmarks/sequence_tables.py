"""Many records of varying size to a table and back, on one thread, against compiled construct."""

import multiprocessing
import resource
import sys
from functools import partial
from typing import Any

import pyarrow as pa
from harness import best_seconds, compare, comparison_table, describe_machine, duration, row, table
from protocols import Protocol, dns, mqtt, report, usb

ROWS = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000


def binary_column(protocol: Protocol, rows: int) -> Any:
    """A report reads to the end of its bytes, so each record is a value of its own."""
    return pa.repeat(pa.scalar(protocol.codec.pack(protocol.given), pa.binary()), rows)


def against_construct(protocol: Protocol, target: float | None, solved: list[str]) -> None:
    name, codec, given, peer = protocol
    data, records = codec.pack(given), binary_column(protocol, ROWS)
    parsed, whole = peer.parse(data), codec.unpack_arrow(records)
    columns = whole.drop_columns(solved)
    if peer.build(parsed) != data or bytes(codec.pack_columns(columns)) != data * ROWS:
        raise SystemExit(f"construct gave another {name}")
    calls = {
        "unpack_arrow": (partial(codec.unpack_arrow, records), partial(peer.parse, data)),
        "pack_columns": (partial(codec.pack_columns, columns), partial(peer.build, parsed)),
    }
    for call, (ours, theirs) in calls.items():
        own, other = best_seconds(partial(ours, threads=1), theirs, rounds=9)
        work = f"{name}, `{call}` of {ROWS:,}, for each"
        compare(work, own / ROWS, "construct, compiled", other, target)


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def costs(rows: int) -> tuple[list[float], int]:
    """The times of both calls, and the memory that they take beside their input."""
    protocol = report()
    codec, records = protocol.codec, binary_column(protocol, rows)
    codec.pack_columns(codec.unpack_arrow(records[:10]))
    before, columns = _peak_bytes(), codec.unpack_arrow(records, threads=1)
    codec.pack_columns(columns, threads=1)
    memory = _peak_bytes() - before
    calls = partial(codec.unpack_arrow, records), partial(codec.pack_columns, columns)
    return best_seconds(*(partial(call, threads=1) for call in calls), rounds=3), memory


def growth() -> None:
    table("Reports", "`unpack_arrow`, for each", "`pack_columns`, for each", "Memory, for each")
    for rows in (ROWS, 10 * ROWS):
        # A process of its own, since the peak of its memory never falls.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            times, memory = pool.apply(costs, (rows,))
        row(
            f"{rows:,}", *(duration(seconds / rows) for seconds in times), f"{memory // rows} bytes"
        )


if __name__ == "__main__":
    describe_machine()
    growth()  # First, since a new process starts with the peak of its parent's memory.
    comparison_table()
    against_construct(report(), 100, ["has_time", "n"])
    against_construct(dns(), None, ["asked", "answered"])
    against_construct(usb(), None, ["total"])
    against_construct(mqtt(), None, ["length"])
