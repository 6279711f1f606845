"""Nothing done from Python may crash the interpreter, leak, or stray outside a buffer."""

import contextlib
import ctypes
import gc
import itertools
import mmap
import random
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given, settings
from support import draws, model_rules, needs_native
from support.forgery import exercise_forged_plan, exercise_forged_task
from support.random_layouts import ORDERS, random_layout, randoms

import bitlayout as bl
from bitlayout.engines.lowered_fields import FieldRules, LoweredField
from bitlayout.engines.lowered_forms import Kind

MIXED = {
    "fields": {
        "tag": {"width": 4, "enum": {"A": 0, "B": 1}, "max": 9},
        "arm": {"width": 12, "when": {"tag": "A"}},
        "wide": {"width": 72},
        "real": {"type": "float16"},
        "name": {"width": 16, "type": "text"},
        "list": {"width": 12, "count": 2},
        "inner": {"type": {"fields": {"x": {"width": 16}}}},
        "clock": {"width": 8, "encoding": "bcd", "missing": 99},
        "curve": {"width": 8, "polynomial": [0, 1, 1]},
        "crc": {"width": 8, "checksum": "CRC-8/GSM-A"},
    }
}


@pytest.fixture(scope="module")
def guarded_page():
    """A page of memory between two that can't be touched."""
    if sys.platform != "linux":
        pytest.skip("needs mprotect")
    page = mmap.PAGESIZE
    memory = mmap.mmap(-1, 3 * page)
    start = np.frombuffer(memory, np.uint8).ctypes.data
    for guard in (start, start + 2 * page):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard), ctypes.c_size_t(page), 0) == 0
    return memoryview(memory)[page : 2 * page]


@pytest.mark.parametrize("orders", ORDERS)
def test_records_at_the_edges_of_a_page(guarded_page, orders, engine):
    for size in range(1, 35):
        fields = {"first": {"at": "2:0"}, "last": {"at": f"{8 * size - 1}:{max(3, 8 * size - 61)}"}}
        codec = bl.Codec(
            {"byte_order": orders[0], "bit_order": orders[1], "fields": fields}, engine=engine
        )
        for edge in (guarded_page[:size], guarded_page[-size:]):
            codec.pack_into(edge, 0, first=1)
            codec.overlay(edge).last = 30
            assert (
                codec.unpack_tuple(edge)
                == (1, 30)
                == (codec.overlay(edge).first, codec.unpack(edge).last)
            )
        for many in (guarded_page[: 100 * size], guarded_page[-100 * size :]):
            ends = codec.unpack_columns(many, offsets=[0, 99 * size])
            assert codec.pack_columns(codec.unpack_columns(many), base=many) == many
            assert 30 in ends["last"]


@pytest.mark.parametrize("orders", ORDERS)
@pytest.mark.parametrize(
    ("algorithm", "width"), [("CRC-32/ISO-HDLC", 32), ("CRC-5/USB", 5), ("internet", 16)]
)
def test_checksums_and_encodings_at_the_edges_of_a_page(guarded_page, orders, algorithm, width):
    for size in range(6, 44):
        fields = {
            "sum": {"at": 0, "width": width, "checksum": algorithm},
            "last": {"at": 8 * size - 12, "width": 12, "encoding": "bcd", "missing": 999},
        }
        layout = {"byte_order": orders[0], "bit_order": orders[1], "fields": fields}
        codec, expected = bl.Codec(layout, check="strict"), bl.Codec(layout, engine="python")
        for edge in (guarded_page[:size], guarded_page[-size:]):
            codec.pack_into(edge, 0)
            codec.overlay(edge).last = 123
            assert edge == expected.pack(last=123) == codec.pack(codec.overlay(edge))
            assert codec.unpack_dict(edge)["last"] == codec.unpack_from(edge).last == 123


@settings(max_examples=60)
@given(rng=randoms)
def test_any_layout_at_the_end_of_a_page(guarded_page, rng):
    layout = random_layout(rng, constraints=True, views=False)
    data = model_rules.valid_record(rng, layout, "strict")
    assume(len(data) <= len(guarded_page))
    codec, edge = bl.Codec(layout, check="strict"), guarded_page[-len(data) :]
    edge[:] = data
    record = codec.overlay(edge)
    for name, value in codec.unpack_dict(edge).items():
        record[name] = value
    assert edge == data == codec.pack(record)


def test_an_overlaid_buffer_can_not_be_resized_or_closed(engine):
    codec = bl.Codec(MIXED, engine=engine)
    for buffer, change in ((bytearray(64), bytearray.clear), (mmap.mmap(-1, 64), mmap.mmap.close)):
        inner = codec.overlay(buffer, 3).inner
        with pytest.raises(BufferError):
            change(buffer)
        inner.x = 0x201
        assert buffer[21:23] == b"\1\2"
        del inner
        change(buffer)


def test_unusable_buffers_are_refused(engine):
    codec = bl.Codec({"fields": {"x": {"width": 64}}}, engine=engine)
    record = codec.overlay(bytes(range(8)))
    for attempt in (lambda: setattr(record, "x", 1), lambda: codec.pack_into(bytes(8), 0)):
        with pytest.raises(bl.EncodeError, match="read-only"):
            attempt()
    for buffer in (
        memoryview(bytearray(16))[::2],
        np.array([None]),
        np.zeros((2, 4), "u1", "F"),
        "12345678",
    ):
        for call in (codec.unpack, codec.unpack_dict, codec.overlay, codec.unpack_columns):
            with pytest.raises(bl.DecodeError):
                call(buffer)
        with pytest.raises(bl.EncodeError):
            codec.pack_into(buffer, 0)


class Meddler:
    def __init__(self, action):
        self.action = action

    def __index__(self):
        self.action()
        return 1


def test_an_index_that_raises_or_changes_the_input(engine):
    codec = bl.Codec({"fields": {name: {"width": 8} for name in "abc"}}, engine=engine)
    with pytest.raises(ZeroDivisionError):
        codec.pack(b=Meddler(lambda: 1 / 0))
    values = [2, 3]
    values.insert(0, Meddler(values.clear))
    assert codec.pack_tuple(values) == b"\1\2\3"
    mapping = {"b": 2, "c": 3}
    mapping["a"] = Meddler(mapping.clear)
    assert codec.pack(mapping) == b"\1\2\3"
    mapping |= {"a": Meddler(mapping.clear), "b": 2, "c": 3}
    assert codec.pack(mapping) == b"\1\2\3"
    buffer = bytearray(3)
    with pytest.raises(bl.EncodeError, match="found 0"):
        codec.pack_into(buffer, 0, a=Meddler(buffer.clear))


BUFFERS = [(bytearray, bytearray.clear), (partial(mmap.mmap, -1), mmap.mmap.close)]


@pytest.mark.parametrize(("make", "destroy"), BUFFERS)
def test_an_offset_or_a_value_that_destroys_the_buffer(make, destroy, engine):
    fields = {"x": {"width": 8}, "sum": {"width": 16, "checksum": "CRC-16/MODBUS"}}
    codec = bl.Codec({"fields": fields}, engine=engine)
    for call in (
        lambda buffer, meddler: codec.unpack_from(buffer, meddler),
        lambda buffer, meddler: codec.overlay(buffer, meddler),
        lambda buffer, meddler: codec.pack_into(buffer, meddler),
        lambda buffer, meddler: codec.pack_into(buffer, 0, x=meddler),
    ):
        buffer = make(8)
        with pytest.raises(bl.LayoutError):
            call(buffer, Meddler(partial(destroy, buffer)))
    buffer = make(8)
    with pytest.raises(BufferError):
        codec.overlay(buffer).x = Meddler(partial(destroy, buffer))
    assert buffer[:] == bytes(8)


@pytest.mark.parametrize(("make", "destroy"), BUFFERS)
def test_a_buffer_destroyed_at_any_step_of_a_read(make, destroy, engine):
    """Wide fields are left to Python, so other code runs while the native engine has the buffer."""
    fields = {"a": {"width": 72, "max": 2**71}, "b": {"width": 72}, "c": {"width": 8}}
    codec = bl.Codec({"fields": fields}, engine=engine)
    data, outcomes = codec.pack(a=1, b=2, c=3), set()

    def read_while_meddling(buffer, step):
        steps = itertools.count()

        def meddle(frame, event, argument):
            if event == "call" and next(steps) == step:
                with contextlib.suppress(BufferError):
                    destroy(buffer)

        sys.setprofile(meddle)
        try:
            return codec.unpack_tuple(buffer)
        except bl.DecodeError:
            return "refused"
        finally:
            sys.setprofile(None)

    for step in range(60):
        buffer = make(len(data))
        buffer[:] = data
        outcomes.add(read_while_meddling(buffer, step))
    assert outcomes - {"refused"} == {(1, 2, 3)}


def test_threads_share_a_codec(engine):
    codec = bl.Codec(MIXED, engine=engine)

    def round_trips(seed):
        numbers = [seed << 60 | n for n in range(300)]
        return [codec.unpack(codec.pack(wide=n, name="ab")).wide for n in numbers] == numbers

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(round_trips, range(8)))


def test_a_record_can_not_be_made_without_bytes_or_given_another_size(engine):
    small, large = (bl.Codec(layout, engine=engine) for layout in ({"fields": {"x": {}}}, MIXED))
    record = small.from_int(1)
    with contextlib.suppress(TypeError):
        record.__class__ = type(large.from_int(0))
    with pytest.raises(bl.EncodeError):
        large.pack(record)
    with pytest.raises((TypeError, AttributeError)):
        bytes(object.__new__(type(record)))
    with pytest.raises(AttributeError):
        del record.x


@needs_native
def test_many_calls_leak_nothing():
    codec, text, big = bl.Codec(MIXED), "".join("ab"), 2**70 + 1
    values = {
        "tag": "A",
        "arm": 300,
        "wide": big,
        "real": 1.5,
        "name": text,
        "curve": 6.0,
        "list": [1, 2],
        "inner": {"x": 999},
    }
    data, buffer = codec.pack(values), bytearray(codec.size)
    row, record, broken = codec.unpack_tuple(data), codec.unpack(data), b"\xff" * codec.size
    calls = [
        lambda: codec.unpack(data),
        lambda: codec.unpack_from(buffer, 0),
        lambda: record.inner.x,
        lambda: codec.unpack_tuple(data),
        lambda: codec.unpack_dict(buffer),
        lambda: record["tag"],
        lambda: codec.pack(values),
        lambda: codec.pack_tuple(row),
        lambda: codec.pack(record, arm=1),
        lambda: setattr(record, "list", (3, 4)),
        lambda: codec.pack_into(buffer, 0, record),
    ]
    slow = [
        lambda: codec.unpack(broken),
        lambda: codec.unpack_tuple(buffer[1:]),
        lambda: record.nothing,
        lambda: codec.pack(values, arm=big),
        lambda: codec.pack_tuple([text] * 10),
        lambda: setattr(record, "list", [1, big]),
        lambda: codec.pack_into(data, 0, values),
        lambda: codec.overlay(buffer),
        lambda: codec.unpack_columns(broken),
    ]
    watched = (
        data,
        buffer,
        broken,
        text,
        big,
        values["list"],
        row,
        record,
        record.tag,
        type(record),
    )

    def footprint(rounds):
        for call, times in [(one, 10 * rounds) for one in calls] + [(one, rounds) for one in slow]:
            for _ in range(times):
                try:  # noqa: SIM105 (a context manager would triple the time)
                    call()
                except bl.LayoutError:
                    pass
        gc.collect()
        # The cache holds on to a bounded number of attribute names.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        return tracemalloc.get_traced_memory()[0], [sys.getrefcount(one) for one in watched]

    tracemalloc.start()
    try:
        (before, counts), (after, later_counts) = footprint(20), footprint(920)
    finally:
        tracemalloc.stop()
    assert later_counts == counts
    assert after - before < 12_000


def test_dropped_codecs_are_collected(engine):
    def record_classes():
        gc.collect()
        return len(bl.Record.__subclasses__())

    before = record_classes()
    for _ in range(20):
        bl.Codec(MIXED, engine=engine).unpack_columns(b"")
    assert record_classes() <= before


@needs_native
@pytest.mark.parametrize("exercise", [exercise_forged_plan, exercise_forged_task])
def test_a_forgery_is_refused_or_runs_without_a_crash(exercise):
    assert {exercise(random.Random(seed)) for seed in range(draws(400))} == {"refused", "ran"}


@needs_native
@pytest.mark.parametrize(
    "field",
    [
        {"site": (((1, 8),), 0, 0)},
        {"site": (((-1, 2),), 0, 0)},
        {"site": (((0, 8),), 2, 8)},
        {"site": (((0, 8),), 2, -1)},
        {"kind": Kind.NESTED, "form": (None, (0, 0), 0, (-1, 0))},
        {"kind": 99},
        {"form": (0, 0, 0, 0, {}, {})},
        {"kind": Kind.TEXT, "form": ((0, 0), 0, bytes(2), b"utf-16")},
        {"arm": (((1, ((0, False), (0, 0))),), None)},
        {"rules": FieldRules(constant=(1, bytes(8), bytes(8)))},
        {"rules": FieldRules(plain_bytes=bytes(255))},
        {"rules": FieldRules(inner=True)},
    ],
)
def test_a_plan_that_reaches_outside_is_refused(field):
    from bitlayout.engines.storage import native

    sound = LoweredField("x", (((0, 8),), 0, 0), Kind.INTEGER, (0, 1, 0, 0, {}, {}), (0, False))

    def engine(**changes):
        return native.Engine(
            python=None,
            cls=bl.Record,
            size=1,
            order=(0, 0),
            preset=None,
            undeclared=None,
            with_arm_defaults=(),
            fields=(sound._replace(**changes),),
            tracks_given=True,
            python_reads=False,
            python_packs=False,
            python_checks=False,
        )

    assert engine().unpack_tuple(b"\7") == (7,)
    with pytest.raises((ValueError, TypeError), match=r"invalid plan|must be .*Engine"):
        engine(**field)
