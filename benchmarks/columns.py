"""Many records at once, against NumPy, Numba, ccsdspy and a plain copy."""

import io
import logging
from collections.abc import Iterable
from functools import partial
from typing import Any

import ccsdspy
import numba
import numpy as np
from harness import (
    NAMES,
    STARTS,
    TEN_FIELDS,
    WIDTHS,
    best_seconds,
    compare,
    comparison_table,
    describe_machine,
    duration,
    row,
    table,
)

import bitlayout as bl
from bitlayout.engines.storage import native

FEW, MANY = 50_000, 8_000_000
DTYPES = [np.min_scalar_type(2**width - 1) for width in WIDTHS]
U = np.uint64
Array = np.ndarray


def noise(size: int) -> Array:
    return np.frombuffer(np.random.default_rng(0).bytes(size), np.uint8).copy()


def with_numpy(buffer: Array) -> list[Array]:
    words = buffer.view("<u8").reshape(-1, 2)
    columns = []
    for start, width, dtype in zip(STARTS, WIDTHS, DTYPES, strict=True):
        value = words[:, start // 64] >> U(start % 64)
        if start % 64 + width > 64:
            value |= words[:, 1] << U(64 - start)
        columns.append((value & U(2**width - 1)).astype(dtype))
    return columns


@numba.njit
def numba_loop(
    words: Array,
    a: Array,
    b: Array,
    c: Array,
    d: Array,
    e: Array,
    f: Array,
    g: Array,
    h: Array,
    j: Array,
    k: Array,
) -> None:
    for i in range(len(a)):
        low, high = words[2 * i], words[2 * i + 1]
        a[i] = low & U(0x7)
        b[i] = low >> U(3) & U(0x1)
        c[i] = low >> U(4) & U(0x7F)
        d[i] = low >> U(11) & U(0x1FFF)
        e[i] = low >> U(24) & U(0xFFFFF)
        f[i] = low >> U(44) & U(0x3FFF)
        g[i] = (low >> U(58) | high << U(6)) & U(0xFFFFFFFF)
        h[i] = high >> U(26) & U(0x1FF)
        j[i] = high >> U(35) & U(0xFFF)
        k[i] = high >> U(47)


def with_numba(buffer: Array) -> list[Array]:
    columns = [np.empty(len(buffer) // 16, dtype) for dtype in DTYPES]
    numba_loop(buffer.view(np.uint64), *columns)
    return columns


def agree(ours: Iterable[Array], theirs: Iterable[Array]) -> None:
    if not all(np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True)):
        raise SystemExit("a peer gave other values")


def against_loops() -> None:
    """Ours checks a `const` as well, which the loops do not."""
    fields = TEN_FIELDS["fields"]
    codec = bl.Codec({"fields": fields | {"f1": fields["f1"] | {"const": 1}}})
    for count, target in ((1, 1 / 1.5), (1_000, 1), (10_000, 1), (FEW, 1)):
        buffer = noise(16 * count)
        buffer[::16] |= 1 << STARTS[1]
        ours = partial(codec.unpack_columns, buffer, threads=1)
        peers = [("Numba loop", with_numba, target)]
        if count == FEW:
            peers.append(("NumPy shifts", with_numpy, None))
        for name, peer, least in peers:
            agree(ours().values(), peer(buffer))
            times = best_seconds(ours, partial(peer, buffer))
            compare(f"unpack {count:,}, one thread", times[0], name, times[1], least)


def against_a_copy(
    codec: bl.Codec[Any], label: str, count: int, targets: tuple[float | None, ...] = (None, None)
) -> None:
    buffer = noise(codec.size * count)
    columns = codec.unpack_columns(buffer)
    calls = partial(codec.unpack_columns, buffer), partial(codec.pack_columns, columns)
    *ours, copy = best_seconds(*calls, buffer.copy, rounds=7)
    for verb, seconds, target in zip(("unpack", "pack"), ours, targets, strict=True):
        compare(f"{verb} {label}", seconds, "`buffer.copy()`", copy, target)


def against_ccsdspy() -> None:
    logging.getLogger("ccsdspy").setLevel(logging.ERROR)
    widths = dict(zip(NAMES, WIDTHS, strict=True))
    header = bl.load("ccsds")["primary_header"]
    fields = {"header": {"type": header.schema}} | {
        name: {"width": w} for name, w in widths.items()
    }
    codec = bl.Codec({"byte_order": "big", "bit_order": "msb0", "fields": fields})
    packets = noise(22 * 1_000_000).reshape(-1, 22)
    packets[:, :6] = list(header.pack(apid=5, data_length=16))
    data = packets.tobytes()
    peer = ccsdspy.FixedLength([ccsdspy.PacketField(n, "uint", w) for n, w in widths.items()])
    ours = partial(codec.unpack_columns, data, fields=NAMES)
    agree(ours().values(), peer.load(io.BytesIO(data)).values())
    times = best_seconds(ours, lambda: peer.load(io.BytesIO(data)), rounds=7)
    compare("unpack 1 million 22-byte CCSDS packets", times[0], "ccsdspy", times[1], 20)


def other_shapes() -> None:
    shapes = {
        "4-byte records, 5 fields": [{"width": w} for w in (7, 5, 3, 5, 12)],
        "6-byte records, 7 fields": [{"width": w} for w in (3, 1, 1, 11, 2, 14, 16)],
        "64-byte records, 40 fields": [{"width": w} for w in WIDTHS * 4],
        "8-byte records, 4 float scales": [{"width": 16, "scale": 0.01, "offset": -67.67}] * 4,
    }
    for label, fields in shapes.items():
        codec = bl.Codec({"fields": {f"f{i}": field for i, field in enumerate(fields)}})
        against_a_copy(codec, f"128 MB of {label}", 16 * MANY // codec.size)


def each_variant(codec: bl.Codec[Any]) -> None:
    table("Kernels", "unpack 50,000", "pack 50,000")
    buffer = noise(16 * FEW)
    columns = codec.unpack_columns(buffer)
    for variant in native.variants():
        native.use(variant)
        calls = partial(codec.unpack_columns, buffer), partial(codec.pack_columns, columns)
        row(variant, *map(duration, best_seconds(*calls)))


if __name__ == "__main__":
    describe_machine()
    # Freeing a large block stops glibc from returning the heap to the system after every call,
    # which would otherwise have all rivals timing page faults.
    noise(16 << 20)
    ten_fields = bl.Codec(TEN_FIELDS)
    comparison_table()
    against_loops()
    against_a_copy(ten_fields, "8 million", MANY, (1 / 2, 1 / 2.5))
    against_ccsdspy()
    other_shapes()
    each_variant(ten_fields)
