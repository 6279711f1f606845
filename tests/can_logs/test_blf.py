"""BLF objects that python-can doesn't write, laid out as Wireshark's reader has them."""

import struct
import zlib

import can
import pytest
from support import written

from bitlayout.can import read_log

DATA = b"\x10\x27"


def event(kind, body):
    header = struct.pack("<4sHHIIIHHQ", b"LOBJ", 32, 1, 32 + len(body), kind, 2, 0, 0, 15 * 10**8)
    return header + body + bytes(len(body) % 4)


def container(data, method=2):
    packed = zlib.compress(data) if method else data
    header = struct.pack("<4sHHIIH6xI4x", b"LOBJ", 16, 1, 32 + len(packed), 10, method, len(data))
    return header + packed + bytes(len(packed) % 4)


def classic(direction):
    return event(86, struct.pack("<HBBI8s8x", 1, direction, 2, 0x100, DATA))


def fd(direction):
    return event(100, struct.pack("<HBBIIBBB5x64s", 1, direction, 2, 0x100, 0, 0, 1, 2, DATA))


def fd_64(direction):
    head = struct.pack("<4B7IHBBI", 1, 2, 2, 0, 0x100, 0, 0x1000, 0, 0, 0, 0, 0, direction, 0, 0)
    return event(101, head + DATA)


def xl(direction, flags=0):
    head = struct.pack("<4BIHHIBBHH", 1, 0, direction, 0, 0, 0, 0, 0x100, 0, 0, 2, 2)
    return event(139, (head.ljust(48, b"\0") + struct.pack("<I", flags)).ljust(104, b"\0") + DATA)


@pytest.fixture
def read(catalog, tmp_path):
    def read(*objects):
        header = struct.pack("<4sI8xQ", b"LOGG", 144, 144 + sum(map(len, objects)))
        path = written(tmp_path, "a.blf", header.ljust(144, b"\0") + b"".join(objects))
        return read_log(path, catalog, errors="skip")

    return read


@pytest.mark.parametrize("frame", [classic, fd, fd_64, xl])
def test_a_request_to_send_is_no_frame(read, frame):
    data = frame(0) + frame(2) + event(96, bytes(41)) + frame(1)
    tables = read(container(data[:50]), container(data[50:], method=0))
    rows = tables["Two"].select(["frame.time", "frame.channel", "w0"]).to_pylist()
    assert [tuple(row.values()) for row in rows] == [(1.5, "0", 10000)] * 2
    assert len(tables.others) == len(tables.rejects) == 0


def test_no_frame_vanishes(read):
    errors = b"".join(event(kind, b"\1" + bytes(43)) for kind in (2, 104, 140))
    tables = read(container(xl(0, flags=0x400000) + errors + event(1, b"\1")), container(b"", 7))
    assert tables.others["frame.id"].to_pylist() == [0x100, *[0x20000000] * 3]
    assert tables.others["frame.rest"][0].as_py() == DATA
    short, lost = tables.rejects["reason"].to_pylist()
    assert "shorter than" in short and "unknown compression 7" in lost


def test_an_error_frame_keeps_its_id_and_data(catalog, tmp_path):
    with can.Logger(tmp_path / "a.blf") as logger:
        logger(can.Message(is_error_frame=True, arbitration_id=0x44, data=DATA))
    [row] = read_log(tmp_path / "a.blf", catalog).others.to_pylist()
    assert (row["frame.id"], row["frame.rest"]) == (0x20000044, DATA)
