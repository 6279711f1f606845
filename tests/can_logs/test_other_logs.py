import gzip
import random

import can
import pytest
from support import written

import bitlayout as bl
from bitlayout.can import read_log

ASC = """\
date Mon Mar 3 10:00:00.000 am 2025
base hex  timestamps absolute
// version 13.0.0, K\xfchler
Begin Triggerblock Mon Mar 3 10:00:00.000 am 2025
   0.000000 Start of measurement
   0.100000 1  100             Rx   d 2 01 00  Length = 0 BitCount = 0 ID = 256
   0.150000 1  Statistic: D 0 R 0 XD 0 XR 0 E 0 O 0 B 0.00%
{}
   0.200000 1  ErrorFrame
   0.300000 2  100             Rx   d 2 02 00
End TriggerBlock
"""
TRC = """\
;$FILEVERSION=2.1
;$STARTTIME=25570.0
;$COLUMNS=N,O,T,B,I,d,R,L,D
; a remark
 1  100.000 DT 1     0100 Rx -  2    01 00
 2  150.000 ST 1        - Rx -  4    00 00 00 08
{}
 4  200.000 ER 1        - Rx -  5    04 00 02 00 00
 5  300.000 DT 2     0100 Rx -  2    02 00
"""


def logged(path, messages):
    with can.Logger(path) as logger:
        for message in messages:
            logger.on_message_received(message)
    return path


def two_bytes(number, **options):
    keys = {
        "timestamp": 1e9 + number,
        "arbitration_id": 0x100,
        "is_extended_id": False,
        "channel": 1,
    }
    return can.Message(**keys | {"data": number.to_bytes(2, "little")} | options)


@pytest.mark.parametrize("suffix", [".asc", ".blf", ".trc", ".csv", ".asc.gz", ".db"])
def test_what_python_can_writes(catalog, tmp_path, suffix):
    messages = [two_bytes(1), two_bytes(2, is_extended_id=True, data=bytes(8)), two_bytes(3)]
    if suffix != ".trc":
        messages += [two_bytes(4, is_remote_frame=True), two_bytes(5, is_error_frame=True)]
        fd = {"arbitration_id": 0x1234567, "is_extended_id": True, "is_fd": True}
        messages.append(two_bytes(6, data=bytes(10) + b"\7\0", **fd))
    path = logged(tmp_path / f"a{suffix}", messages)
    tables, peer = read_log(path, catalog), list(can.LogReader(path))
    assert (tables["Two"]["w0"].to_pylist(), len(tables["Eight"])) == ([1, 3], 1)
    assert tables["Two"]["frame.time"].to_pylist() == [peer[0].timestamp, peer[2].timestamp]
    if suffix != ".trc":
        assert (tables["Fd"]["w5"].to_pylist(), len(tables.others)) == ([7], 2)


@pytest.mark.parametrize(("suffix", "text", "start"), [(".asc", ASC, 0), (".trc", TRC, 86400)])
def test_events_are_no_frames_and_error_frames_are_others(catalog, tmp_path, suffix, text, start):
    path = written(tmp_path, f"a{suffix}", text.format("").encode("cp1252"))
    tables = read_log(path, catalog)
    assert tables["Two"]["frame.time"].to_pylist() == pytest.approx(
        [start + 0.1, start + 0.3], rel=1e-12
    )
    assert tables.others["frame.time"].to_pylist() == pytest.approx([start + 0.2], rel=1e-12)
    second = tables["Two"]["frame.channel"][1].as_py()
    assert read_log(path, catalog, channel=int(second))["Two"]["w0"].to_pylist() == [2]


@pytest.mark.parametrize(
    ("suffix", "line"),
    [
        (".asc", "   0.170000 1  100             Rx   d 2 0Z 00"),
        (".asc", "   0.170000 1  555             Rx   d 8 01 02"),
        (".asc", "   0.170000 1  100"),
        (".asc", "   0.17x000 1  100             Rx   d 2 01 00"),
        (".asc", "noise"),
        (".asc", "   0.170000 CANFD 1 Rx 555 1 0 9 12 00 01 02 03 04 05 06 07 08"),
        (".trc", " 3  170.000 DT 1     0100 Rx -  2    55 01 00"),
        (".trc", " 3  170.000 FD 1     0555 Rx -  9    00 01 02 03 04 05 06 07"),
        (".trc", " 3  170.000 DT 1     0100 Rx -  2    0Z 00"),
        (".trc", " 3  170.000 DT 1"),
        (".trc", " 3  170.000 D? 1     0100 Rx -  2    01 00"),
    ],
)
def test_no_bad_line_is_passed_over(catalog, tmp_path, suffix, line):
    text = (ASC if suffix == ".asc" else TRC).format(line)
    path = written(tmp_path, f"a{suffix}", text.encode("cp1252"))
    with pytest.raises(bl.DecodeError, match=f"line {text.splitlines().index(line) + 1} "):
        read_log(path, catalog)
    tables = read_log(path, catalog, errors="skip")
    assert (tables["Two"]["w0"].to_pylist(), tables.rejects["offset"].to_pylist()) == ([1, 2], [1])


@pytest.mark.parametrize(
    "line",
    ["2.0,0x100,0,0,0,2,AA.MA", "2.0,0x100,0,0,0,2,AAMA", "2.0,0x100,True,0,0,2,AwA=", "2.0;0x100"],
)
def test_a_csv_line_that_python_can_would_misread(catalog, tmp_path, line):
    header = "Timestamp,arbitration_id,extended,remote,error,dlc,data"
    path = written(tmp_path, "a.csv", f"{header}\n1.0,0x100,0,0,0,2,AQA=\n{line}\n,,,,,,\n")
    tables = read_log(path, catalog, errors="skip")
    (reason,) = tables.rejects["reason"].to_pylist()
    assert tables["Two"]["w0"].to_pylist() == [1]
    assert reason.startswith("line 3 is not a frame as python-can writes it (timestamp,")


def test_an_asc_file_with_no_header_in_decimal_or_cut_within_a_byte(catalog, tmp_path):
    def values(text):
        return read_log(written(tmp_path, "a.asc", text), catalog)["Two"]["w0"].to_pylist()

    assert values("0.1 1 100 Rx d 2 10 00\n") == [16]
    assert values("base dec timestamps absolute\n0.1 1 256 Rx d 2 10 0") == [10]
    with pytest.raises(bl.DecodeError, match="not a whole frame"):
        values("0.1 1 100 Rx d 2 10 4")


@pytest.mark.parametrize(
    ("suffix", "line"),
    [(".log", "({0}.0) can0 100#0100\n"), (".asc", "{0}.0 1 100 Rx d 2 01 00\n")],
)
def test_a_compressed_log_that_is_cut_keeps_what_came_before(catalog, tmp_path, suffix, line):
    data = gzip.compress("".join(map(line.format, range(1500))).encode())
    tables = read_log(written(tmp_path, f"a{suffix}.gz", data[:-20]), catalog, errors="skip")
    times = tables["Two"]["frame.time"].to_pylist()
    assert (times, len(times) > 1400) == (list(range(len(times))), True)
    assert tables.rejects["offset"].to_pylist() == [len(times)]


def test_a_line_with_no_end(catalog, tmp_path, monkeypatch):
    monkeypatch.setattr("bitlayout.schema.limits.SOURCE_BYTES", 100)
    path = written(tmp_path, "a.asc", "0.1 1 100 Rx d 2 10 00\n" + "\0" * 200)
    with pytest.raises(bl.DecodeError, match=r"frame 1: .* line 2 has more than 100 characters"):
        read_log(path, catalog)


def test_a_damaged_blf_file(catalog, tmp_path):
    numbers = random.Random(0).choices(range(1 << 16), k=4000)
    data = logged(tmp_path / "a.blf", map(two_bytes, numbers)).read_bytes()
    tables = read_log(written(tmp_path, "cut.blf", data[:-500]), catalog, errors="skip")
    found = tables["Two"]["w0"].to_pylist()
    assert (found, tables.rejects["offset"].to_pylist()) == (numbers[: len(found)], [len(found)])
    vast = written(tmp_path, "vast.blf", data[:16] + b"\xff" * 8 + data[24:])
    assert "cut short" in read_log(vast, catalog, errors="skip").rejects["reason"][0].as_py()
    with pytest.raises(bl.DecodeError, match="rest of the log"):
        read_log(written(tmp_path, "b.blf", data[:300] + bytes(99) + data[399:]), catalog)
    with pytest.raises(bl.DecodeError, match=r"can't be read as a \.blf log"):
        read_log(written(tmp_path, "c.blf", "text"), catalog)


@pytest.mark.parametrize("lost", [1, 3000, 4096])
def test_a_cut_database_is_never_taken_as_whole(catalog, tmp_path, lost):
    data = logged(tmp_path / "a.db", map(two_bytes, range(1, 600))).read_bytes()
    with pytest.raises(bl.DecodeError, match=f"cut short: its header states {lost} bytes more"):
        read_log(written(tmp_path, "cut.db", data[:-lost]), catalog)
