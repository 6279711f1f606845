"""Each kind of line that Vector's, PEAK's and can-utils' tools write."""

import pytest
from support import written

import bitlayout as bl
from bitlayout.can import read_log

RATES = " 000000050005000e 0000000000a00010"
TWO, EIGHT = ("Two", 0x100, 0x2710), ("Eight", 0x100, 0x2710)
REMOTE, ERROR = (None, 0x100, b""), (None, 0x20000000, b"")
DATA8, DATA12 = "10 27" + " 00" * 6, "10 27" + " 00" * 10


@pytest.fixture
def read(catalog, tmp_path):
    return lambda suffix, text: read_log(
        written(tmp_path, f"a{suffix}", text), catalog, errors="skip"
    )


def found(tables):
    """Each frame's message, id and first value; and the reason of each reject."""
    named = [
        (name, row["frame.id"], row["w0"]) for name in tables for row in tables[name].to_pylist()
    ]
    others = [(None, row["frame.id"], row["frame.rest"]) for row in tables.others.to_pylist()]
    return named + others + tables.rejects["reason"].to_pylist()


def times(tables):
    return tables["Two"]["frame.time"].to_pylist()


@pytest.mark.parametrize(
    ("event", "frame"),
    [
        ("1  Speed  Rx  d 2 10 27  Length = 120000 BitCount = 63 ID = 256", TWO),
        ("1  DA  Rx  d 2 10 27  Length = 120000 BitCount = 63 ID = 256 TE", TWO),
        (f"1  Statistic  Rx  d 8 {DATA8}  Length = 1 BitCount = 1 ID = 256x", EIGHT),
        ("1  Two  Rx  d 2 10 27", TWO),
        ("1\xa0100\tRx d 2 10 27", TWO),
        (f"1  Eight  Tx  d D {DATA8}", EIGHT),
        ("1  Two  Rx  r 2  Length = 1 BitCount = 1 ID = 256", REMOTE),
        ("1  100  TxRq  d 2 10 27", None),
        ("CANFD 1 TxRq 100 1 0 2 2 10 27 0 0 1000 0", None),
        ("CANFD 1 Rx 100 Speed 1 0 2 2 10 27 102203 133 303000 e0006659", TWO),
        (f"CANFD 1 Rx 100x 1 0 9 12 {DATA12} 0 0 1000 0", EIGHT),
        ("CANFD 1 Rx 100 0 0 0 0 130000 130 10 0", REMOTE),
        ("CANFD 1 Tx ErrorFrame Not Acknowledge error, dominant error flag", ERROR),
        (f"CANXL 1 Rx CBFF 984438 4656 100 2 2 10 27 123123 00000000 00000000{RATES}", TWO),
        (f"CANXL 1 Rx CEFF 984438 4656 100x A 8 8 {DATA8} 123123 00000000 0{RATES}", EIGHT),
        (f"CANXL 1 Rx CEFF 984438 4656 100x f 8 {DATA8} 123123 00000000 0{RATES}", EIGHT),
        (f"CANXL 1 Tx FEFF 984438 4656 100x 9 12 {DATA12} 8 123123 00001000 0{RATES}", EIGHT),
        (f"CANXL 1 Rx CBFF 984438 4656 100 0 0 123123 00000010 00000000{RATES}", REMOTE),
        (
            f"CANXL 1 Rx XLFF 984438 4656 100 e0 0 1 2 1 1f96 00 12345678 10 27 123 0 0{RATES}",
            (None, 0x100, b"\x10\x27"),
        ),
        ("CANFD Start of measurement", None),
        ("Start der Messung", None),
        ("CAN 1 Status:chip status error active", None),
        ("CANFD 1 Statistic: D 0 R 0", None),
        ("1 J1939TP FEE3p 6 0 0 - Rx d 9 00 01 02 03 04 05 06 07 08", None),
        ("Log Trigger Event (type=0x2, active=0x01)", None),
        ("L1 2a Tx 2 00 00 checksum = ff", None),
        ('SV: 3 0 1 ::Door::Text = "a Rx b"', None),
    ],
)
def test_asc(read, event, frame):
    assert found(read(".asc", f"base hex  timestamps absolute\n 1.5 {event}\n")) == (
        [frame] if frame else []
    )


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ("1 Unknown Rx d 2 10 27\n", "nor the name"),
        ("1 Fd Rx d 2 10 27 ID = 190", "not a whole frame"),
        ("1 100 Rx d 2 10 27 Length = 1 BitCount = 1 ID = 257\n", "two ids"),
        ("1 100 Rx d 2 10 27 55\n", "not a whole frame"),
        ("1 100 Rx d 2 10 27 1.6 1 100 Rx d 2 10 27\n", "not a whole frame"),
        ("CAN1 100 Rx d 2 10 27\n", "not a whole frame"),
        ("CANYZ 1 Rx 100 2 2 10 27\n", "not a whole frame"),
        ("CANXL 1 Rx CBFF 984438 4656 100 2 2 10 123123 00000000\n", "not a whole frame"),
        ("CANFD 1 Rx 100 1 0 8 2 10 27 0 0 1000\n", "not a whole frame"),
        ("CANFD 1\n", "not a whole frame"),
        ("1 3FFFFFFFx Rx d 2 10 27\n", "past 29 bits"),
    ],
)
def test_an_asc_line_in_doubt_is_a_reject(read, event, words):
    [reason] = found(read(".asc", f" 1.5 {event}"))
    assert words in reason


def test_a_name_that_is_also_an_id(tmp_path):
    catalog = bl.load(written(tmp_path, "a.dbc", "BO_ 1 DA: 1 E\nBO_ 2 EEC1: 1 E\n"))
    log = written(tmp_path, "a.asc", "0.1 1 DA Rx d 1 00\n0.2 1 EEC1 Rx d 1 00\n")
    tables = read_log(log, catalog, errors="skip")
    assert list(tables) == ["EEC1"]
    assert "both an id and a message's name" in tables.rejects["reason"][0].as_py()


def test_asc_times(read):
    frame, relative = " 1 100 Rx d 2 10 27\n", "base hex  timestamps relative\n"
    assert times(read(".asc", f"-0.25{frame}0,5{frame}")) == [-0.25, 0.5]
    events = f"0.1{frame}0.1 1 Statistic: D 0\n0.1{frame}0.1 1 100 TxRq d 0\n0.1 1 1\n0.1{frame}"
    assert times(read(".asc", (relative + events) * 2)) == [0.1, 0.3, 0.6] * 2
    assert times(read(".asc", relative + f"0.001{frame}" * 5000))[-1] == 5.0
    assert times(read(".asc", f"{relative}0.1{frame}0.?{frame}0.1{frame}")) == [0.1, None]


V2 = "2.1\n;$COLUMNS=N,O,T,B,I,d,R,L,D"
V3 = "3.0\n;$COLUMNS=N,O,T,B,I,d,R,V,S,A,r,s,L,D"


@pytest.mark.parametrize(
    ("version", "line", "frame"),
    [
        ("1.0", "1) 1500 0100 2 10 27", TWO),
        ("1.0", "1) 1500 FFFFFFFF 4 00 00 00 08 -- -- -- -- BUSHEAVY", None),
        ("1.0", "1) 1500 0004 4 ERROR 00 19 08 08", ERROR),
        ("1.1", "1) 1500.0 Rx 0100 2 RTR", REMOTE),
        ("1.2", "1) 1500.000 1 Rx 0100 2 10 27", TWO),
        ("1.2", "1) 1500.000 1 Error 0004 4 00 19 08 08", ERROR),
        ("1.2", "1) 1500.000 1 Warng FFFFFFFF 4 00 00 00 08 BUSHEAVY", None),
        ("1.3", f"1) 1500.000 1 Tx 00000100 - 8 {DATA8}", EIGHT),
        ("2.0\n;$COLUMNS=N,O,T,I,d,l,D", f"1 1500.000 FB 00000100 Rx 12 {DATA12}", EIGHT),
        ("2.0\n;$COLUMNS=N,O,T,I,d,l,D", "1 1500.000 ER Rx 04 00 02 00 00", ERROR),
        ("2.1\n;$COLUMNS=O,T,I,d,L,D", "1500.000 DT 0100 Rx 2 10 27", TWO),
        (V2, f"1 1500.000 FD 1 00000100 Rx - 9 {DATA12}", EIGHT),
        (V2, "1 1500.000 EV 1 a remark", None),
        (V3, "1 1500.000 DT 1 0100 Rx - - - - - - 2 10 27", TWO),
        (V3, "1 1500.000 XL 1 0100 Rx - 00 03 00000000 0 0 0 10", (None, 0x100, b"\x10")),
    ],
)
def test_trc(read, version, line, frame):
    tables = read(".trc", f";$FILEVERSION={version}\n;$STARTTIME=25570\n{line}\n")
    assert found(tables) == ([frame] if frame else [])
    assert frame != TWO or times(tables) == [86401.5]


def test_a_trc_version_with_unknown_columns(read):
    [reason] = found(read(".trc", ";$FILEVERSION=1.9\n1) 1.0 1 Rx 0100 2 10 27\n"))
    assert "TRC 1.9 needs ;$COLUMNS" in reason


@pytest.mark.parametrize(
    ("line", "frame"),
    [
        ("  can0  100   [2]  10 27", TWO),
        ("  can0  100   [2]  10 27                     '.''", TWO),
        ("  can0  100   [2]  27`10                     `'.`", TWO),
        ("  can0  100   [2]  00010000 00100111", TWO),
        ("  \x1b[1m\x1b[31mcan0\x1b[0m  TX - -  100   [2]  10 27", TWO),
        (f"  can0  00000100   {{C}}  {DATA8}", EIGHT),
        (f"  can0  RX B -  00000100  [12]  {DATA12}", EIGHT),
        ("  can0  100   [2]  remote request", REMOTE),
        ("  can0  20000000   [0]    ERRORFRAME\n\tcontroller-problem{rx-error-warning}", ERROR),
        ("  can0  100 [0002] (00|80:03:00000000) 10 27", (None, 0x100, b"\x10\x27")),
        ("(1.0) can0 00100#80:03:00000000#1027", (None, 0x100, b"\x10\x27")),
        ("DROPCOUNT: dropped 1 CAN frame on 'can0' socket (total drops 1)", None),
        ("Enabling Logfile 'a.log'\ncan0: interface down", None),
    ],
)
def test_candump(read, line, frame):
    assert found(read(".log", f"{line}\n")) == ([frame] if frame else [])


def test_candumps_forms_keep_their_order_and_times(read):
    lines = [" (001.500000)  can0  100   [2]  10 27", "(2.0) can0 100#1027", "can0 100 [2] 10 27"]
    lines += [" (1970-01-02 00:00:01.250000)  can0  100   [2]  10 27", "(3.0) can0 100#1027"]
    assert times(read(".log", "\n".join(lines))) == [1.5, 2.0, None, 86401.25, 3.0]


@pytest.mark.parametrize("frame", ["can0  100   [2]  10 27", "can0 100#1027"])
@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        ([0, 0.2, 0.1, 0.4], [0, 0.2, 0.3, 0.7]),
        ([0, 0.1, 0.1, 0.1], [0, 0.1, 0.2, 0.3]),
        ([0, 0.1, 0.2, 0.4], [0, 0.1, 0.2, 0.4]),
        ([0, 1, 2, 3, 0, 1, 2, 3], [0, 1, 2, 3, 0, 1, 2, 3]),
        ([0, 0.2, 0.1, None, 0.4], [0, 0.2, 0.3, None]),
    ],
)
def test_candumps_gaps_are_summed(read, frame, stamps, expected):
    lines = [" (000.1" if one is None else f" ({one:010.6f})  {frame}" for one in stamps]
    assert times(read(".log", "\n".join(lines))) == expected
