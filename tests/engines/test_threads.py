"""Threads that share a codec, a record or a dict. `make test-free-threaded` runs them at once."""

import os
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import needs_native

import bitlayout as bl

pytestmark = needs_native
needs_no_gil = pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL"
)
THREADS = 4
ROUNDS = 20_000
NIBBLES = {"fields": {name: {"width": 4} for name in "abcd"}}


def at_once(work):
    barrier = threading.Barrier(THREADS)

    def run(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


@needs_no_gil
def test_importing_leaves_the_gil_off():
    code = "import sys, bitlayout._native; print(sys._is_gil_enabled())"
    unforced = os.environ | {"PYTHON_GIL": ""}
    assert subprocess.check_output([sys.executable, "-c", code], env=unforced).strip() == b"False"


def test_records_of_one_codec_are_each_threads_own():
    codec = bl.Codec({"fields": {"x": {"width": 64}}})

    def work(number):
        data = bytes([number]) * 8
        return {codec.unpack(data).x for _ in range(5 * ROUNDS)}

    assert at_once(work) == [{number * 0x0101010101010101} for number in range(THREADS)]


@needs_no_gil
@pytest.mark.parametrize("is_nested", [False, True])
def test_no_write_to_a_shared_byte_is_lost(is_nested):
    """A write takes nanoseconds, so on a busy machine only millions of them ever collide."""
    outer = bl.Codec({"fields": {"inner": {"type": NIBBLES}}}).from_int(0)
    shared = outer.inner

    def work(number):
        name, record, lost = "abcd"[number], outer.inner if is_nested else shared, 0
        for count in range(100 * ROUNDS):
            record[name] = count % 16
            lost += record[name] != count % 16
        return lost

    assert at_once(work) == [0] * THREADS


def test_a_record_is_never_seen_with_a_stale_checksum():
    fields = {"x": {"width": 32}, "crc": {"width": 16, "checksum": "CRC-16/MODBUS"}}
    codec = bl.Codec({"fields": fields})
    record = codec.unpack(codec.pack(x=0))

    def work(number):
        seen = set()
        for _ in range(ROUNDS):
            record.x = number * 0x01010101
            seen |= {codec.unpack(bytes(record)).x, codec.unpack(codec.pack(record)).x}
        return seen

    assert set().union(*at_once(work)) == {number * 0x01010101 for number in range(THREADS)}


def test_a_dict_may_change_while_it_is_packed():
    codec = bl.Codec({"fields": {"x": {"width": 64}, "name": {"type": "text", "width": 64}}})
    values = {"x": 1 << 40, "name": "40"}

    def work(number):
        for count in range(ROUNDS):
            values.update(x=1 << 40 + count % 4, name=str(40 + count % 4))
            x, name = codec.unpack_tuple(codec.pack(values))
            assert x >> 40 in (1, 2, 4, 8) and name in ("40", "41", "42", "43")

    at_once(work)


def test_the_first_use_of_a_catalog_may_be_on_many_threads():
    data = bytes.fromhex("b3003100") * 100
    wanted = bl.load("riscv")["r_type"].unpack_arrow(data)
    for _ in range(5):
        catalog = bl.load("riscv")

        def work(number, catalog=catalog):
            codec = catalog["r_type"]
            table, record = codec.unpack_arrow(data), codec.raw.unpack(data[:4])
            return table == wanted and codec.pack_columns(table) == data, record

        results = at_once(work)
        assert results == [(True, catalog["r_type"].raw.unpack(data[:4]))] * THREADS
