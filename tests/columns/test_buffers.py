"""Where a bulk call's records and arrays lie, and what becomes of the caller's memory."""

import ctypes
import mmap
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bitlayout as bl
from bitlayout.columns import program_runner

ARMS = {
    "fields": {
        "tag": {"width": 8, "max": 2},
        "a": {"at": "15:8", "when": {"tag": 0}},
        "b": {"at": "15:8", "when": {"tag": 1}},
    }
}
DATA = bytes([0, 10, 1, 11, 2, 12])
A, B = [10, None, None], [None, 11, None]


@pytest.fixture
def codec(engine):
    return bl.Codec(ARMS, engine=engine)


def test_records_in_a_buffer_of_any_shape(codec):
    grid = np.frombuffer(DATA, np.uint8).reshape(3, 2)
    for buffer in (
        grid,
        memoryview(grid),
        grid.view(">u2"),
        grid.view("u1,u1"),
        pa.py_buffer(DATA),
    ):
        assert codec.unpack_columns(buffer)["b"].tolist() == B
        assert codec.unpack_arrow(buffer)["b"].to_pylist() == B
        assert codec.pack_columns({}, base=buffer) == DATA


def test_a_buffer_must_be_whole_records_of_plain_bytes(codec):
    with pytest.raises(bl.DecodeError, match="1 byte left over"):
        codec.unpack_columns(DATA + b"\0")
    with pytest.raises(bl.DecodeError, match="holds Python objects"):
        bl.Codec(ARMS, check="none").unpack_columns(np.array([None]))


def test_offsets_of_any_integer_kind(codec):
    for make in (tuple, bytearray, np.ma.array, pa.array, pd.array, lambda v: np.array(v, ">u8")):
        assert codec.unpack_columns(DATA, offsets=make([4, 0, 0]))["tag"].tolist() == [2, 0, 0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"offsets": np.ma.array([0, 2], mask=[0, 1])}, "offsets has masked values"),
        ({"offsets": [0, np.ma.masked]}, "integers"),
        ({"offsets": pa.array([0, None])}, "integers"),
        ({"offsets": pd.array([0, None])}, "integers|masked"),
        ({"offsets": np.array([True, False, True])}, "integers"),
        ({"offsets": memoryview(DATA).cast("B", (3, 2))}, "flat"),
        ({"offsets": np.array([2**63], np.uint64)}, "outside"),
        ({"fields": 3}, "3 is no name"),
        ({"fields": [["a"]]}, "is no name"),
        ({"fields": np.array(3)}, "is no name"),
        ({"fields": memoryview(DATA).cast("B", (3, 2))}, "is no name"),
    ],
)
def test_odd_arguments_are_refused(codec, options, words):
    for call in (codec.unpack_columns, codec.unpack_arrow):
        with pytest.raises(bl.DecodeError, match=words):
            call(DATA, **options)


def test_out_arrays_that_share_a_mask_each_get_their_own_nulls(codec):
    mask = np.zeros(3, bool)
    first = np.ma.array(np.zeros(3, "u1"), mask=mask)
    for second in (
        np.ma.array(np.zeros(3, "u1"), mask=mask),
        np.ma.array(np.zeros(3, "u1"), mask=first.mask[::-1]),
        np.ma.array(np.zeros(3, "u1"), mask=np.broadcast_to(True, 3), hard_mask=True),
        np.zeros_like(first),
    ):
        codec.unpack_columns(DATA, out={"a": first, "b": second})
        assert (first.tolist(), second.tolist()) == (A, B)


def test_out_may_be_slices_of_a_longer_masked_array(codec):
    whole = np.ma.array(np.zeros(7, "u1"), mask=False)
    codec.unpack_columns(DATA, out={"a": whole[:3], "b": whole[4:]})
    assert whole.tolist() == [*A, 0, *B]


def test_out_may_not_be_the_input(codec):
    data = np.frombuffer(bytearray(DATA), np.uint8)
    with pytest.raises(bl.DecodeError, match="part of the input"):
        codec.unpack_columns(data, out={"tag": data[3:]})


@pytest.mark.parametrize("misalignment", [0, 8, 56])
def test_outputs_large_enough_to_bypass_the_caches(kernels, misalignment):
    dtype = np.dtype([("a", "u1"), ("b", "<u2"), ("c", "<u8"), ("d", "<u4", 3), ("e", "u1", 3)])
    fields = {name: {"width": 8 * dtype[name].base.itemsize} for name in dtype.names}
    fields["d"]["count"] = fields["e"]["count"] = 3
    codec, count = bl.Codec({"fields": fields}, engine=kernels), (9 << 20) // dtype.itemsize + 5
    records = np.frombuffer(np.random.default_rng(0).bytes(count * dtype.itemsize), dtype)
    blocks, out = [], {}
    for name in dtype.names:
        block = np.full(records[name].nbytes + 256, 0xAA, np.uint8)
        start = -block.ctypes.data % 64 + 64 + misalignment + (name == "a")
        stop = start + records[name].nbytes
        out[name] = block[start:stop].view(dtype[name].base).reshape(records[name].shape)
        blocks += [block[:start], block[stop:]]
    codec.unpack_columns(records, out=out, threads=1)
    assert all(np.array_equal(out[name], records[name]) for name in dtype.names)
    assert all((beside == 0xAA).all() for beside in blocks)
    assert codec.pack_columns(out, threads=1).tobytes() == records.tobytes()


@pytest.fixture(scope="module")
def at_an_edge():
    """Copies bytes to just before a page that can't be touched. There is one place for each key."""
    if sys.platform != "linux":
        pytest.skip("needs mprotect")
    room, places = 4 * mmap.PAGESIZE, {}

    def copied(key, data):
        if key not in places:
            places[key] = np.frombuffer(mmap.mmap(-1, room + mmap.PAGESIZE), np.uint8)
            guard = ctypes.c_void_p(places[key].ctypes.data + room)
            assert ctypes.CDLL(None).mprotect(guard, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
        place = places[key][room - len(data) : room]
        place[:] = np.frombuffer(data, np.uint8)
        return place

    return copied


@pytest.mark.parametrize("size", [*range(1, 10), 12, 15, 16, 17, 31, 33, 70])
def test_nothing_is_touched_past_the_end_of_records_or_columns(kernels, at_an_edge, size):
    codec = bl.Codec({"fields": {"x": {"width": 8 * size, "type": "bytes"}}}, engine=kernels)
    for count in (1, 2, 7, 8, 9, 16, 33, 64, 129):
        data = np.random.default_rng(count).bytes(count * size)
        records, rows = at_an_edge("in", data), np.frombuffer(data, "u1").reshape(count, size)
        out = {"x": at_an_edge("out", bytes(len(data))).reshape(count, size)}
        assert np.array_equal(codec.unpack_columns(records, out=out)["x"], rows)
        assert codec.pack_columns(out, base=records) == data
        backwards = codec.unpack_columns(records, offsets=size * np.arange(count)[::-1])
        assert np.array_equal(backwards["x"], rows[::-1])
        every_other = codec.unpack_columns(records, offset=~count % 2 * size, stride=2 * size)
        assert np.array_equal(every_other["x"], rows[~count % 2 :: 2])


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "u8"])
def test_nothing_is_touched_past_the_end_of_numbers_or_a_bitmap(kernels, at_an_edge, dtype):
    field = {"width": 8 * np.dtype(dtype).itemsize, "default": 0}
    codec = bl.Codec({"fields": {"x": field}}, engine=kernels)
    for count in (1, 7, 8, 31, 32, 33, 65):
        wanted = np.arange(count, dtype=dtype)
        out = {"x": at_an_edge("out", bytes(wanted.nbytes)).view(dtype)}
        codec.unpack_columns(wanted, out=out)
        assert codec.pack_columns(out) == wanted.tobytes()
        buffers = [at_an_edge("in", b"\x55" * ((count + 7) // 8)), out["x"]]
        kind = pa.from_numpy_dtype(dtype)
        column = pa.Array.from_buffers(kind, count, list(map(pa.py_buffer, buffers)))
        wanted[1::2] = 0
        assert codec.pack_columns({"x": column}) == wanted.tobytes()


def calls_on(codec, buffer):
    yield lambda: codec.unpack_columns(buffer, offset=2)
    yield lambda: codec.unpack_columns(buffer, offsets=[2], out={"tag": np.zeros(1, "u1")})
    yield lambda: codec.unpack_arrow(buffer)
    yield lambda: codec.pack_columns({}, base=buffer)


def test_a_buffer_can_not_be_resized_or_closed_during_a_call(codec, monkeypatch):
    run, refusals = program_runner.ProgramRunner.run, []

    def meddling_run(*arguments):
        with pytest.raises(BufferError):
            change(buffer)
        refusals.append(change)
        return run(*arguments)

    monkeypatch.setattr(program_runner.ProgramRunner, "run", meddling_run)
    for buffer, change in ((bytearray(6), bytearray.clear), (mmap.mmap(-1, 6), mmap.mmap.close)):
        results = [call() for call in calls_on(codec, buffer)]
        assert refusals.count(change) >= len(results)
        change(buffer)  # No result holds on to it.


def test_an_error_does_not_keep_a_mapping_open(codec):
    def fails(call):
        with pytest.raises(bl.LayoutError), mmap.mmap(-1, 6) as mapping:
            mapping[2] = 3
            call(mapping)

    for index in range(4):
        fails(lambda mapping, index=index: list(calls_on(codec, mapping))[index]())
    fails(codec.unpack_columns)
    fails(lambda mapping: codec.valid_rows(mapping, count=4))
    fails(lambda mapping: codec.pack_columns({"tag": [0, 256, 0]}, base=mapping))


def test_a_closed_mapping_is_refused(codec):
    with mmap.mmap(-1, 6) as mapping:
        pass
    for call in calls_on(codec, mapping):
        with pytest.raises(bl.LayoutError, match="can't be used"):
            call()
