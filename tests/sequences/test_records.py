"""Sequential records as users hold them: classes, live views, edits and pickles."""

import copy
import mmap
import pickle
import struct
import zlib
from enum import IntEnum
from typing import Annotated

import pytest

import bitlayout as bl
from bitlayout import Bits


class Tag(IntEnum):
    BATTERY = 1
    NOTE = 2
    POINT = 3


class Point(bl.Record):
    x: Annotated[int, Bits(8)]
    y: Annotated[int, Bits(8)]


class Option(bl.Record, sequential=True):
    tag: Annotated[Tag, Bits(8)]
    length: Annotated[int, Bits(8)] = bl.RESET
    value: Annotated[
        int | str | Point | bytes,
        Bits(size="length", switch="tag", cases={Tag.BATTERY: {"width": 16}, "NOTE": "text", 3: Point}),
    ]  # fmt: skip


class Report(bl.Record, sequential=True):
    has_time: bool = bl.RESET
    name: Annotated[str, Bits(skip=7, size={"prefix": 8})]
    n: Annotated[int, Bits(8)] = bl.RESET
    samples: Annotated[tuple[int, ...], Bits(12, type="int", count="n")]
    time: Annotated[int | None, Bits(32, align=1, when={"has_time": True})] = None
    size: Annotated[int, Bits(8, align=1)] = bl.RESET
    options: Annotated[tuple[Option, ...], Bits(fill="size")]
    total: Annotated[int, Bits(value="len(samples) + len(options)")] = bl.RESET
    crc: Annotated[int, Bits(32, checksum="CRC-32")] = bl.RESET


class Tree(bl.Record, sequential=True):
    label: Annotated[int, Bits(encoding="leb128")]
    children: Annotated[tuple["Tree", ...], Bits(count={"prefix": 8})]


def sealed(text):
    data = bytes.fromhex(text)
    return data + struct.pack("<I", zlib.crc32(data))


REPORT = sealed("00 01 61 03 01f0ff0200 08 02026869 03020506")


@pytest.fixture
def reports(engine):
    return bl.Codec(Report, engine=engine)


def test_a_class_packs_and_reads_as_its_annotations_say(reports):
    options = [{"tag": "NOTE", "value": "hi"}, Option(tag=Tag.POINT, value=Point(x=5, y=6))]
    assert reports.pack(name="a", samples=[1, -1, 2], options=options) == REPORT
    record = reports.unpack(REPORT)
    assert (record.name, record.samples, record.time, record.total) == ("a", (1, -1, 2), None, 5)
    assert record.options[0].tag is Tag.NOTE
    assert type(record.options[1]) is Option and record.options[1].value == Point(x=5, y=6)
    assert record.options[1] == options[1]
    assert repr(record.options[0]) == "Option(tag=<Tag.NOTE: 2>, length=2, value='hi')"
    assert reports.pack_tuple(reports.unpack_tuple(REPORT)) == REPORT
    assert reports.pack(reports.unpack_dict(REPORT)) == REPORT
    assert reports.size is None


def test_an_assignment_brings_sizes_counts_and_checksums_up_to_date(reports):
    record = reports.unpack(REPORT)
    note, point = record.options[0], record.options[1].value
    note.value = "hello"
    record.samples = [7]
    point.y = 9
    assert bytes(record) == sealed("00 01 61 01 0700 0b 020568656c6c6f 03020509")
    assert (note.length, point.y, record.total) == (5, 9, 3)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("n", 5, "samples: has 3 elements, but its count, n, is 5"),
        ("has_time", True, "use pack"),
        ("time", 5, "use pack"),
        ("name", "x" * 256, "name: its prefix can't hold"),
        ("samples", [1, 4096], r"samples\[1\]: 4096 is out of range"),
        ("total", 1, "can't be assigned"),
        ("crc", 1, "checksum"),
        ("name", None, "None can't"),
    ],
)
def test_a_refused_assignment_changes_nothing(reports, name, value, words):
    record = reports.unpack(REPORT)
    with pytest.raises(bl.EncodeError, match=words):
        record[name] = value
    assert bytes(record) == REPORT and record.samples == (1, -1, 2)


def test_pack_of_a_record_changes_a_selector_with_its_field(reports):
    record = reports.unpack(REPORT)
    with pytest.raises(bl.EncodeError, match="would go from the case NOTE to BATTERY"):
        record.options[0].tag = "BATTERY"
    timed = reports.pack(record, time=7)
    assert timed == sealed("01 01 61 03 01f0ff0200 07000000 08 02026869 03020506")
    assert reports.pack(reports.unpack(timed), has_time=False) == REPORT
    assert bl.Codec(Option).pack(record.options[0], tag="BATTERY", value=1) == b"\1\2\1\0"


def test_an_edit_keeps_padding_unread_bytes_and_long_varints(engine):
    fields = {
        "long": {"encoding": "leb128"},
        "name": {"type": "text", "terminator": "00"},
        "nibble": {"skip": 4, "width": 4},
        "body": {"size": {"prefix": 8}, "rest": True, "type": {"fields": {"a": {"width": 8}}}},
    }
    codec = bl.Codec({"sequential": True, "fields": fields}, engine=engine)
    record = codec.unpack(bytes.fromhex("8100 6100 1f 03 07aabb"))
    record.name, record.body.a = "bc", 8
    assert bytes(record).hex() == "8100" + "626300" + "1f" + "0308aabb"


def test_a_view_of_an_element_that_is_gone_says_so(reports):
    record = reports.unpack(REPORT)
    last = record.options[1]
    record.options = []
    with pytest.raises(bl.LayoutError, match=r"options\[1\] is no longer in its record"):
        last.tag  # noqa: B018


def test_a_long_array_is_read_once_and_again_after_an_edit(reports):
    record = reports.unpack(reports.pack(samples=range(20), options=[{"tag": 9}] * 20))
    assert record.options is record.options and record.samples[19] == 19
    record.samples, record.options[19].value = range(1, 22), b"ab"
    assert (record.samples[19], record.options[19].length) == (20, 2)


def test_a_class_may_hold_itself():
    tree = Tree(label=300, children=[{"label": 1}, Tree(label=2, children=[{"label": 3}])])
    assert bytes(tree).hex(" ") == "ac 02 02 01 00 02 01 03 00"
    assert type(tree.children[1].children[0]) is Tree
    assert bl.Codec(Tree).raw.unpack(bytes(tree)).children[1].label == 2


def test_records_and_codecs_pickle_and_copy(reports):
    inner = {"sequential": True, "fields": {"data": {"type": "bytes", "size": "parent.n"}}}
    outer = {"n": {"width": 8}, "inner": {"type": inner}, "next": {"type": "list", "when": "n > 1"}}
    codec = bl.load({"layouts": {"list": {"sequential": True, "fields": outer}}})["list"]
    linked = pickle.loads(pickle.dumps(codec)).unpack(b"\2ab\1c")
    for record in (
        reports.unpack(REPORT),
        reports.unpack(REPORT).options[1],
        linked,
        linked.next.inner,
    ):
        assert pickle.loads(pickle.dumps(record)) == record == copy.copy(record)
    copy.copy(linked.next.inner).data = b"d"
    assert linked.next.inner.data == b"c"


def test_records_follow_one_another(engine):
    options = bl.Codec(Option, engine=engine)
    data = bytes.fromhex("02026869 0900 0102e40c")
    assert [one.value for one in options.iter_unpack(data)] == ["hi", b"", 3300]
    assert bytes(options.unpack_from(bytearray(data), -4)) == data[-4:]
    with pytest.raises(bl.DecodeError, match="6 left over"):
        options.unpack(data)
    with pytest.raises(
        bl.DecodeError, match="row 2: value: needs 2 bytes, but 1 is left"
    ) as raised:
        list(options.iter_unpack(data[:-1]))
    assert (raised.value.offset, raised.value.field) == (8, "value")


def test_what_needs_a_fixed_size_is_refused_by_name(reports):
    record = reports.unpack(REPORT)
    for name, call in {
        "overlay": lambda: reports.overlay(REPORT),
        "from_int": lambda: reports.from_int(0),
        "write_value": lambda: reports.write_value(0),
        "int": lambda: int(record),
    }.items():
        with pytest.raises(bl.LayoutError, match=f"{name}.* Report is sequential"):
            call()


def test_a_forged_record_is_written_as_given_and_its_violations_listed(engine):
    forger = bl.Codec(Report, check="none", engine=engine)
    assert forger.pack(n=9, samples=[1], crc=1).hex(" ") == "00 00 09 01 00 00 01 00 00 00"
    record = forger.unpack(forger.pack(options=[{"tag": 9}], crc=1))
    assert [problem.path for problem in forger.violations(record)] == ["options[0].tag", "crc"]


ARCHIVE = {
    "file": {"sequential": True, "fields": {
        "count": {"width": 8},
        "table_at": {"width": 8},
        "entries": {"type": "entry", "count": "count", "seek": "table_at"},
    }},
    "entry": {"sequential": True, "fields": {
        "at": {"width": 8},
        "size": {"width": 8},
        "mode": {"width": 8},
        "data": {"type": "bytes", "size": "size", "seek": "at"},
    }},
}  # fmt: skip


@pytest.fixture
def archives(engine):
    return bl.load({"layouts": ARCHIVE}, engine=engine)["file"]


def test_fields_with_no_offset_go_after_the_others(archives):
    data = archives.pack(entries=[{"data": b"ab"}, {"data": b"c"}])
    assert data == b"\2\2" + b"\x08\2\0" + b"\x0a\1\0" + b"abc"
    assert archives.pack(table_at=4, entries=[{"at": 0, "data": b"\1"}]) == b"\1\4\0\0\0\1\0"
    with pytest.raises(bl.EncodeError, match="disagrees with another field"):
        archives.pack(entries=[{"at": 0, "data": b"\7"}])


def test_a_field_found_by_seek_is_read_when_it_is_asked_for(archives, tmp_path):
    (path := tmp_path / "archive").write_bytes(data := b"\2\2" + b"\x08\2\0" + b"\xf0\1\0" + b"abc")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        record = archives.unpack(mapped)
        assert record.entries[0].data == b"ab" and bytes(record) == data
        with pytest.raises(bl.DecodeError, match=r"entries\[1\].data: its offset, 240, is outside"):
            record.entries[1].data  # noqa: B018
    with pytest.raises(bl.DecodeError):
        archives.unpack_dict(data)


def test_a_record_with_seeks_takes_only_edits_that_keep_every_size(archives):
    record = archives.unpack(archives.pack(entries=[{"data": b"ab"}, {"data": b"c"}]))
    record.entries[0].data, record.entries[1].mode = b"xy", 7
    for name, value in (("data", b"xyz"), ("size", 1)):
        with pytest.raises(bl.EncodeError, match=r"keep every size|its size, size, is 2"):
            record.entries[0][name] = value
    assert bytes(record) == b"\2\2" + b"\x08\2\0" + b"\x0a\1\7" + b"xyc"


def test_a_cycle_of_offsets_is_an_error(engine):
    fields = {"at": {"width": 8}, "a": {"type": "node", "seek": "at", "when": "at < 9"}}
    fields["b"] = fields["a"]
    codec = bl.load({"layouts": {"node": {"sequential": True, "fields": fields}}}, engine=engine)[
        "node"
    ]
    with pytest.raises(bl.DecodeError, match="limit for a record"):
        codec.unpack_dict(b"\0")
    with pytest.raises(bl.DecodeError, match="16 times the input"):
        wide = {"n": {"width": 8}, "all": {"type": "bytes", "size": 50_000, "seek": 0}}
        bl.Codec({"sequential": True, "fields": {"x": {"type": {"sequential": True, "fields": wide}, "count": 99}}}).unpack_dict(bytes(50_000))  # fmt: skip
