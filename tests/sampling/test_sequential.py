"""`codec.random` for sequential layouts."""

import json
from random import Random

import pytest
import yaml

import bitlayout as bl

LAYOUTS = yaml.safe_load("""
option:
  fields:
    tag: {width: 16, enum: {BATTERY: 1, NOTE: 2, END: 0x300}}
    length: {width: 8}
    value: {size: length, switch: tag, cases: {BATTERY: {width: 16}, NOTE: text, END: null}}
report:
  fields:
    has_time: {type: bool}
    name: {skip: 7, type: text, size: {prefix: 8}}
    n: {width: 8, max: 200}
    samples: {type: int, width: 12, count: n}
    time: {align: 1, width: 32, when: {has_time: true}}
    options: {align: 1, type: option, fill: remaining()}
exact_room:
  fields: {options: {type: option, fill: 23}, after: {width: 8}}
matrix:
  requires: [rows % 2 == 0, rows > columns, len(note) == 3]
  fields:
    rows: {width: 32}
    columns: {width: 32}
    cells: {width: 8, count: rows * columns}
    flags: {type: bytes, size: (rows + 7) // 8}
    note: {type: text, terminator: "00"}
powers:
  fields: {k: {width: 8}, data: {type: bytes, size: 1 << k}, crc: {width: 16, checksum: CRC-16/MODBUS}}
counts_itself:
  requires: [total == position()]
  fields: {total: {encoding: leb128}, n: {encoding: zigzag}, data: {type: bytes, size: {prefix: {encoding: vlq}}}}
with_a_footer:
  fields: {head: {width: 32}, body: {type: bytes, size: remaining() - 40}, foot: {type: bytes, width: 320}}
optional_tail:
  fields: {a: {width: 8}, b: {width: 16, when: remaining() >= 2}}
chunk:
  fields:
    length: {width: 32}
    kind: {type: text, size: 4}
    data: {size: length, switch: kind, cases: {IHDR: {width: 64}, IEND: null, _: bytes}}
chunks:
  fields: {chunks: {type: chunk, until: item.kind == 'IEND'}}
wide_text:
  fields: {n: {width: 8}, s: {type: text, charset: utf-16, size: n}, t: {type: text, charset: utf-16-le, terminator: "0000"}}
tree:
  fields: {value: {width: 8}, children: {type: tree, count: {prefix: 8}}}
computed:
  fields: {words: {width: 4, min: 5}, x: {width: 4}, bytes: {value: words * 4 - 20}, more: {type: bytes, size: bytes, when: bytes > 0}}
entry:
  fields: {at: {width: 16}, size: {width: 8}, data: {type: bytes, size: size, seek: at, origin: root}}
directory:
  fields: {n: {width: 8}, table: {width: 16}, entries: {type: entry, count: n, seek: table}}
link:
  fields: {id: {width: 8}, next: {width: 8}, following: {type: link, seek: next, when: next != 0}}
""")  # fmt: skip
CATALOG = bl.load(
    {"layouts": {name: {"sequential": True, **keys} for name, keys in LAYOUTS.items()}}
)


def drawn(codec, count, **fields):
    rng = Random(1)
    records = [codec.random(rng, **fields) for _ in range(count)]
    assert [problem for record in records for problem in codec.violations(record)] == []
    return records


@pytest.mark.parametrize("name", LAYOUTS)
def test_records_are_good_varied_and_repeatable(name):
    records = list(map(bytes, drawn(CATALOG[name], 8)))
    assert len(set(records)) >= 4
    assert records[:3] == list(map(bytes, drawn(CATALOG[name], 3)))
    assert name == "exact_room" or len(set(map(len, records))) > 1


def test_it_reaches_every_case_condition_and_bound():
    reports = drawn(CATALOG["report"], 120)
    assert {one.tag.name for report in reports for one in report.options} == {
        "BATTERY",
        "NOTE",
        "END",
    }
    assert {report.time is None for report in reports} == {True, False}
    assert {len(report.samples) for report in reports} >= {0, 1, 200}
    assert {len(report.options) for report in reports} >= {0, 1, 2}
    kinds = {chunk.kind for chunk in drawn(CATALOG["chunk"], 20)}
    assert kinds > {"IHDR", "IEND"}


def test_given_fields_steer_the_rest():
    codec = CATALOG["report"]
    options = [{"value": "hi"}, {"tag": "BATTERY"}, CATALOG["option"].unpack(b"\x01\0\x02\x05\0")]
    for report in drawn(codec, 8, time=5, samples=[1, None, -1], name="x" * 100, options=options):
        assert (report.has_time, report.time, report.n, report.name) == (True, 5, 3, "x" * 100)
        assert [one.tag.name for one in report.options] == ["NOTE", "BATTERY", "BATTERY"]
        assert (report.samples[2], report.options[0].value, report.options[2].value) == (
            -1,
            "hi",
            5,
        )
    assert {len(report.samples) for report in drawn(codec, 3, n=77)} == {77}
    assert {one.length for one in drawn(CATALOG["option"].raw, 3, value=b"abc")} == {3}
    [chunks] = drawn(CATALOG["chunks"], 1, chunks=[{"kind": "IHDR"}, {}, {}])
    assert [chunk.kind == "IEND" for chunk in chunks.chunks] == [False, False, True]


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("report", {"nmae": "a"}, "did you mean 'name'"),
        ("report", {"has_time": False, "time": 1}, "has time, which needs"),
        ("report", {"n": 1, "samples": [1, 2]}, "2 elements in samples"),
        ("option", {"tag": "BATTERY", "length": 3}, "fills length"),
        ("powers", {"k": 40}, "1 << k from 0 to"),
    ],
)
def test_what_no_record_can_have(name, fields, words, monkeypatch):
    monkeypatch.setattr("bitlayout.sampling.records._EFFORT", 0)
    with pytest.raises(bl.EncodeError, match=words):
        CATALOG[name].random(Random(1), **fields)


def test_real_protocols(corpus):
    lines = (corpus / "vectors/sequential.jsonl").read_text(encoding="utf-8").splitlines()
    vectors = [one for one in map(json.loads, lines) if one["kind"] == "round_trip"]
    assert len(vectors) > 10
    for vector in vectors:
        assert len(drawn(bl.load(vector["document"])[vector["layout"]], 2)) == 2
