"""The native framer at the edges of memory. `make test-sanitized` runs these under ASan."""

import ctypes
import mmap
import random
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from support import draws, forgery, needs_native
from support.random_layouts import randoms
from support.streams import SEALED, RandomProtocol, damaged, sealed, stream_of
from support.varying_streams import (
    ENDLESS,
    ENDLESS_FRAMES,
    NAMED_FRAMES,
    NAMES,
    TWO_VERSIONS,
    VERSIONED_FRAMES,
)

import bitlayout as bl
from bitlayout.streams import lowering
from bitlayout.streams.framer import MOST_SUMMED, State
from bitlayout.streams.framings import on_the_wire
from bitlayout.streams.reader import Reader

pytestmark = needs_native


def lowered(keys):
    return lowering.lowered(Reader(stream_of(keys).plan, "declared", "auto").stream)


def scan(framer, data, is_last=True):
    return framer.scan(data, 0, is_last, True, 1 << 20, MOST_SUMMED, State())


@pytest.fixture(scope="module")
def last_page():
    """A page of memory before one that can't be touched."""
    if sys.platform != "linux":
        pytest.skip("needs mprotect")
    memory = mmap.mmap(-1, 2 * mmap.PAGESIZE)
    guard = np.frombuffer(memory, np.uint8).ctypes.data + mmap.PAGESIZE
    assert (
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard), ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    )
    return memoryview(memory)[: mmap.PAGESIZE]


def at_the_end_of(page, data):
    view = page[len(page) - len(data) :]
    view[:] = data
    return view


def capture_of(rng, protocol):
    return damaged(rng, [protocol.frame()[1] for _ in range(8)])[0]


@settings(max_examples=40)
@given(rng=randoms)
def test_input_that_ends_at_a_page_boundary(last_page, rng):
    protocol = RandomProtocol(rng)
    framer, data = lowering.native.Framer(lowered(protocol.keys)), capture_of(rng, protocol)
    for size in range(len(data) + 1):
        for is_last in (False, True):
            guarded = at_the_end_of(last_page, data[:size])
            assert scan(framer, guarded, is_last) == scan(framer, data[:size], is_last)


def test_a_forged_stream_is_refused_or_stays_within_its_input(last_page):
    outcomes = set()

    @settings(max_examples=30)
    @given(randoms)
    def forge(rng):
        protocol = RandomProtocol(rng)
        honest, data = lowered(protocol.keys), capture_of(rng, protocol)
        for _ in range(40):
            try:
                framer = lowering.native.Framer(forgery.changed(rng, honest))
                scan(framer, at_the_end_of(last_page, data[: rng.randrange(len(data))]))
                outcomes.add("ran")
            except forgery.ERRORS:
                outcomes.add("refused")

    forge()
    assert outcomes == {"ran", "refused"}


@pytest.mark.parametrize("framing", [None, "cobs", "slip", "hdlc"])
@pytest.mark.parametrize("keys", [NAMES, ENDLESS, TWO_VERSIONS])
def test_nor_does_a_walk_or_a_cut_leave_its_input(keys, framing, last_page):
    rng, honest = random.Random(0), lowered(keys | {"framing": framing})
    frames = [on_the_wire(framing, one) for one in (*NAMED_FRAMES, *ENDLESS_FRAMES, *VERSIONED_FRAMES)]  # fmt: skip

    def run(framer, data):
        if framing is None:
            return scan(framer, data)
        unescaped, spans, position = framer.cut(data, 0, 50)
        return framer.judge_each(unescaped, spans), position

    framer = lowering.native.Framer(honest)
    for _ in range(draws(300)):
        data = damaged(rng, rng.choices(frames, k=5))[0][: rng.randrange(60)]
        assert run(framer, at_the_end_of(last_page, data)) == run(framer, data)
        with suppress(*forgery.ERRORS):
            run(lowering.native.Framer(forgery.changed(rng, honest)), data)


CHANGES = [(lambda: bytearray(64), bytearray.clear), (lambda: mmap.mmap(-1, 64), mmap.mmap.close)]


@pytest.mark.parametrize(("make", "change"), CHANGES)
def test_a_buffer_can_not_be_resized_or_closed_during_a_call(make, change):
    buffer = make()
    buffer[:14] = sealed(3) * 2
    frames = stream_of(SEALED).frames(buffer, errors="skip")
    first = next(frames)
    with pytest.raises(BufferError):
        change(buffer)
    frames.close()
    change(buffer)
    assert bytes(first) == sealed(3)


@pytest.mark.parametrize(("make", "change"), CHANGES)
def test_an_error_does_not_keep_the_buffer(make, change):
    buffer = make()
    with pytest.raises(bl.DecodeError) as caught:
        stream_of(SEALED).split(buffer)
    change(buffer)
    assert caught.value.offset == 0


def test_another_thread_runs_and_changes_the_buffer_during_a_scan():
    framer, buffer = lowering.native.Framer(lowered(SEALED)), bytearray(b"\xaa" * 200_000)
    refusals, is_over = [], threading.Event()

    def meddle():
        while not is_over.wait(0.0001):
            buffer[::1000] = np.random.default_rng(len(refusals)).bytes(len(buffer[::1000]))
            try:
                buffer.append(buffer.pop())
            except BufferError:
                refusals.append(True)

    with ThreadPoolExecutor(1) as pool:
        meddling = pool.submit(meddle)
        # Only a scan holds the buffer, so a refusal shows that it let go of the GIL.
        for _ in range(500):
            if not refusals:
                scan(framer, buffer)
        is_over.set()
        meddling.result()
    assert refusals


def test_threads_share_a_stream():
    stream, data = stream_of(SEALED), (sealed(2, 1, 5, 6) + b"?") * 500

    def split(_):
        return stream.split(data, errors="skip")["path"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(split, range(8))) == [split(0)] * 8


def test_framers_and_scans_leak_nothing():
    honest, data = lowered(SEALED), (sealed(1, 5, 6) + b"?") * 50
    tracemalloc.start()
    for _ in range(300):
        scan(lowering.native.Framer(honest), data)
        with suppress(ValueError):
            lowering.native.Framer((*honest[:-2], 5, honest[-1]))
    # Blocks and not bytes, since one of Python's own tables may grow meanwhile.
    kept = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, __file__)])
    tracemalloc.stop()
    assert len(kept.traces) < 100, kept.statistics("lineno")[:3]
