import gzip
import json
import random
from functools import partial

import can
import cantools
import pytest
from support import written

import bitlayout as bl
from bitlayout.can import candump, logs, read_log

LOG = """\
(1.000001) can0 100#3412
(1.25) can1 00000100#0100020003000400 R

(1700000000.123456)  vcan10 01234567##1010002000300040005000600 T
(2.0) can0 100#cdab000000000000_C
(3.0) can0 100#R
(3.5) can0 100#R2 T
(4.0) can0 20000004#0008000000000000
(5.0) can0 555#
"""


def rows(table, *names):
    return [tuple(row.values()) for row in table.select(names or table.column_names).to_pylist()]


def contents(tables):
    return (
        {name: rows(table) for name, table in tables.items()},
        rows(tables.others),
        rows(tables.rejects),
    )


def test_every_kind_of_frame(catalog, tmp_path):
    tables = read_log(written(tmp_path, "a.log", LOG), catalog)
    assert tables["Two"].column_names == ["w0", "frame.time", "frame.id", "frame.channel"]
    assert contents(tables) == (
        {
            "Two": [(0x1234, 1.000001, 0x100, "can0"), (0xABCD, 2.0, 0x100, "can0")],
            "Eight": [(1, 2, 3, 4, 1.25, 0x100, "can1")],
            "Fd": [(1, 2, 3, 4, 5, 6, 1700000000.123456, 0x1234567, "vcan10")],
        },
        [
            (3.0, 0x100, "can0", b""),
            (3.5, 0x100, "can0", b""),
            (4.0, 0x20000004, "can0", b"\0\x08" + bytes(6)),
            (5.0, 0x555, "can0", b""),
        ],
        [],
    )


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.log", LOG.replace("\n", "\r\n").encode()),
        ("a.log", LOG.replace("\n", "\r").encode()),
        ("a.txt", LOG.encode("utf-8-sig")),
        ("a", LOG.encode("utf-16")),
        ("a.log", LOG.replace(" ", "\t").rstrip().encode()),
        ("a.1.LOG.gz", gzip.compress(LOG.encode())),
    ],
    ids=["crlf", "cr", "mark", "utf-16", "tabs", "gzip"],
)
def test_other_ways_to_save_it(catalog, tmp_path, name, data):
    clean = read_log(written(tmp_path, "clean.log", LOG), catalog)
    assert contents(read_log(written(tmp_path, name, data), catalog)) == contents(clean)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("(6.0) can0 100#12", "Two: has 1 byte of its 2"),
        ("(6.0) can0 007#06", "Gear: gear"),
        ("(6.0) can0 800#00", "past 11 bits"),
        ("(6.0) can0 100#123", "line 3 is not a frame"),
        ("(6.0) can0 100#12zz", "line 3"),
        ("(6.0) can0 100#12(6.1) can0 100#1234", "line 3"),
        ("(6.0) can0 123456789#00", "line 3"),
        ("  can0  100   [2]  12", "does not have the 2 bytes"),
        ("  can0  100   [2]  12 3", "as candump writes"),
        ("\xff\0", "line 3"),
    ],
)
def test_a_bad_line(catalog, tmp_path, line, words):
    text = f"(1.0) can0 007#01\n\n{line}\n(7.0) can0 007#00\n"
    path = written(tmp_path, "a.log", text.encode("latin-1"))
    with pytest.raises(bl.DecodeError, match=words) as caught:
        read_log(path, catalog)
    tables = read_log(path, catalog, errors="skip")
    [(offset, _, reason)] = rows(tables.rejects)
    assert (caught.value.offset, offset, words in reason) == (1, 1, True)
    assert (list(tables), rows(tables["Gear"], "gear"), len(tables.others)) == (
        ["Gear"],
        [(1,), (0,)],
        0,
    )


def test_the_first_bad_frame_is_the_one_raised(catalog, tmp_path):
    path = written(tmp_path, "a.log", "(1) c 007#00\n(2) c 007#09\n(3) c 007#\n(4) c 100#\nx\n")
    with pytest.raises(bl.DecodeError, match=r"a\.log: frame 1: Gear"):
        read_log(path, catalog)
    assert rows(read_log(path, catalog, errors="skip").rejects, "offset") == [
        (1,),
        (2,),
        (3,),
        (4,),
    ]


def test_damage_loses_no_line_and_batches_change_nothing(catalog, tmp_path, monkeypatch):
    rng, data = random.Random(0), bytearray(LOG.encode() * 60)
    for _ in range(150):
        place = rng.randrange(len(data))
        data[place : place + rng.randrange(2)] = bytes(
            rng.choices(b"0aR#_ ().\n\xff", k=rng.randrange(2))
        )
    path = written(tmp_path, "a.log", bytes(data))
    whole = packets, others, rejects = contents(read_log(path, catalog, errors="skip"))
    lines = sum(bool(line.strip()) for line in data.split(b"\n"))
    assert sum(map(len, packets.values())) + len(others) + len(rejects) == lines > 2 * len(rejects)
    monkeypatch.setattr(candump, "_BLOCK_BYTES", 256)
    monkeypatch.setattr(logs, "text_pieces", partial(logs.text_pieces, block_bytes=100))
    monkeypatch.setattr(logs, "_BATCH_FRAMES", 20)
    assert read_log(path, catalog, errors="skip").others["frame.id"].num_chunks > 10
    assert contents(read_log(path, catalog, errors="skip")) == whole


def test_one_channel(catalog, tmp_path):
    path = written(tmp_path, "a.log", LOG)
    tables = read_log(path, catalog, channel="can1")
    assert (list(tables), len(tables.others)) == (["Eight"], 0)
    with pytest.warns(UserWarning, match="no frame is on 'can2'; the log has 'can0', 'can1'"):
        assert not read_log(path, catalog, channel="can2")


def test_a_block_of_very_many_lines_goes_in_parts(catalog, tmp_path, monkeypatch):
    path = written(tmp_path, "a.log", f"x\n\n{LOG}y\n{LOG}")
    whole = contents(read_log(path, catalog, errors="skip"))
    monkeypatch.setattr("bitlayout.can.candump._MOST_LINES_AT_ONCE", 3)
    assert contents(read_log(path, catalog, errors="skip")) == whole


def test_files_that_are_no_log(catalog, tmp_path):
    assert contents(read_log(written(tmp_path, "empty.log", ""), catalog)) == ({}, [], [])
    with pytest.raises(bl.LayoutError, match=r"gone\.log: can't be read"):
        read_log(tmp_path / "gone.log", catalog)
    with pytest.raises(bl.DecodeError, match="is not a CAN log"):
        read_log(written(tmp_path, "a.log", "x\n" * 50_001), catalog, errors="skip")
    with pytest.raises(bl.DecodeError, match="the rest of the log can't be read"):
        read_log(written(tmp_path, "a.log.gz", gzip.compress(LOG.encode())[:-9]), catalog)


@pytest.mark.parametrize(
    ("log", "database", "pgn_mask"),
    [("rav4_10s", "dbc/toyota_2017", None), ("j1939_5000", "can/j1939_demo", 0x03FFFF00)],
)
def test_real_logs_agree_with_cantools(corpus, engine, log, database, pgn_mask):
    log, database = corpus / f"can/{log}.candump.log", corpus / f"{database}.dbc"
    peer = cantools.database.load_file(database, strict=False, frame_id_mask=pgn_mask)
    wanted, others, short = {}, 0, 0
    for frame in can.LogReader(log):
        try:
            message = peer.get_message_by_frame_id(frame.arbitration_id)
        except KeyError:
            others += 1
            continue
        if len(frame.data) < message.length:
            short += 1
            continue
        row = message.decode(frame.data, decode_choices=False)
        row |= {"frame.time": frame.timestamp, "frame.id": frame.arbitration_id}
        wanted.setdefault(message.name, []).append(row)
    tables = read_log(log, bl.load(database, engine=engine), errors="skip")
    assert (set(tables), len(tables.others), len(tables.rejects)) == (set(wanted), others, short)
    assert wanted
    for name, expected in wanted.items():
        assert tables[name].select(list(expected[0])).to_pylist() == expected


def test_a_cars_checksums_verify_and_are_rebuilt(corpus, tmp_path):
    database, log = corpus / "dbc/toyota_2017.dbc", corpus / "can/rav4_10s.candump.log"
    patch = {
        f"{name}.CHECKSUM": {
            "checksum": {"algorithm": "sum", "prefix": f"{address:04x}{codec.size:02x}"}
        }
        for name, address, codec in bl.load(database).map
        if "CHECKSUM" in codec.schema.fields
    }
    catalog = bl.load([database, written(tmp_path, "sums.json", json.dumps({"patch": patch}))])
    assert len(read_log(log, catalog).rejects) == 0
    summed = {at: codec for name, at, codec in catalog.map if f"{name}.CHECKSUM" in patch}
    frames = [frame for frame in can.LogReader(log) if frame.arbitration_id in summed]
    assert len(frames) > 1000
    for frame in frames[::7]:
        codec = summed[frame.arbitration_id]
        record = codec.unpack(frame.data)
        name = next(name for name in codec.schema.fields if name != "CHECKSUM")
        assert codec.pack(record, **{name: record[name]}) == frame.data
    damaged = written(tmp_path, "a.log", "(1.0) can0 260#08FFFB0000001885\n")
    with pytest.raises(bl.DecodeError, match="CHECKSUM"):
        read_log(damaged, catalog)
