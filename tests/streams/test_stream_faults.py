"""Streams that can't be used, and how streams are shown and exported."""

import json

import jsonschema
import pytest
import yaml
from support import ROOT, run, written
from support.streams import HEADER, PLAIN, POINT, SEALED

import bitlayout as bl


def header_with(**size):
    return {"fields": {**HEADER["fields"], "size": {"width": 8, **size}}}


def with_packet(**packet):
    return {"packets": {"p": packet}}


@pytest.mark.parametrize(
    ("keys", "path", "words"),
    [
        ({"header": "heder"}, "header", "no layout 'heder'"),
        ({"lenght": 4}, "lenght", "did you mean 'length'"),
        ({"length": None, "packets": {}}, "", "'length' is missing"),
        ({"length": None, "packets": {"p": {"rest": True}}}, "packets.p.rest", "nothing says where"),
        ({"length": 6}, "length", "at least 7 bytes"),
        ({"length": (1 << 20) + 1}, "length", "limit of 1 MiB"),
        ({"length": {"field": "sise"}}, "length.field", "did you mean 'size'"),
        ({"header": None, "packets": {}}, "length.field", "must be a field of the header, but there is none"),
        ({"header": header_with(scale=0.5)}, "length.field", "single integer"),
        ({"header": header_with(count=2)}, "length.field", "single integer"),
        ({"header": header_with(when={"id": 1})}, "length.field", "must be in every frame"),
        ({"header": header_with(missing=255)}, "length.field", "must always have a value"),
        ({"checksum": {"field": "crc"}}, "checksum", "'algorithm' is missing"),
        ({"checksum": {"field": "x", "algorithm": "sum"}}, "checksum.field", "no field 'x' in the footer or header"),
        ({"checksum": {"field": "sync", "algorithm": "sum"}}, "checksum.field", "drop its 'const'"),
        ({"checksum": {"field": "crc", "algorithm": "CRC-32/BZIP-2"}}, "checksum.algorithm", "did you mean 'CRC-32/BZIP2'"),
        ({"checksum": {"field": "crc", "algorithm": "fletcher8"}}, "checksum.algorithm", "has 16 bits, but the field has 32"),
        ({"checksum": {"field": "crc", "algorithm": "sum", "start": 4, "stop": 2}}, "checksum.stop", "are none"),
        ({"footer": {"fields": {"id": {"width": 8}}}, "checksum": {"field": "id", "algorithm": "xor"}}, "checksum.field", "in both"),
        (with_packet(when={"idd": 1}), "packets.p.when.idd", "did you mean 'id'"),
        (with_packet(when={"id": 256}), "packets.p.when.id", "out of range"),
        (with_packet(when={"x.y": 1}, body=POINT), "packets.p.when.x.y", "not a single nested layout"),
        (with_packet(body=POINT, count="x"), "packets.p.count", "add 'items'"),
        (with_packet(items=POINT, count="size"), "packets.p.count", "must be a field of the body"),
        (with_packet(checksum=True), "packets.p.checksum", "must be false or a mapping"),
        (with_packet(checksum={"algorithm": "xor"}), "packets.p.checksum.algorithm", "has 8 bits"),
        ({"checksum": None, **with_packet(checksum={"start": 1})}, "packets.p.checksum", "'field' is missing"),
        (with_packet(body={"fields": {"frame.size": {"width": 8}}}), "packets.p.body", "column 'frame.size' already"),
        (with_packet(body={"fields": {"header": {"type": HEADER}}}), "packets.p.body", "column 'header.sync' already"),
        (with_packet(items={"fields": {"a": {"width": 0}}}), "packets.p.items.fields.a.width", "1 or more"),
        ({"packets": {f"p{n}": {} for n in range(4097)}}, "packets", "more than 4,096 packets"),
    ],
)  # fmt: skip
def test_a_fault(keys, path, words):
    with pytest.raises(bl.SchemaError) as caught:
        bl.load({"streams": {"s": SEALED | keys}})
    (problem,) = caught.value.problems
    assert (problem.path, words in problem.message) == (f"streams.s.{path}".rstrip("."), True), (
        problem
    )


def test_a_body_may_have_a_header_of_its_own():
    body = {"fields": {"header": {"type": POINT}, "frame": {"width": 8}}}
    assert bl.load({"streams": {"s": PLAIN | with_packet(body=body)}}).streams["s"]


def test_all_faults_come_at_once_with_their_lines(tmp_path):
    text = """\
include: [ccsds]
streams:
  s:
    header: primary_header
    length: {field: length, add: 6}
    packets:
      a: {when: {apid: 1}, body: nothing}
      b:
        when:
          apid: 5000
"""
    with pytest.raises(bl.SchemaError) as caught:
        bl.load(path := written(tmp_path, "s.yaml", text))
    assert [(one.file, one.line) for one in caught.value.problems] == [(str(path), line) for line in (5, 7, 10)]  # fmt: skip


SOURCES = ["ubx", "rtcm", "pcap", "ccsds", ROOT / "examples/modbus_rtu.yaml"]


@pytest.mark.parametrize("source", SOURCES)
def test_an_export_keeps_the_streams_and_suits_the_json_schema(source, tmp_path):
    exported = run("export", source, "--to", "yaml").stdout
    again = bl.load(written(tmp_path, "again.yaml", exported)).schema.streams
    assert again == bl.load(source).schema.streams != {}
    jsonschema.validate(yaml.safe_load(exported), json.loads(run("schema").stdout))


def test_list_and_show():
    assert "ccsds:packets" in run("list").stdout
    shown = run("show", "ubx:ubx").stdout
    for words in (
        "length + 8",
        "ck: fletcher8, bytes [2:]",
        "nav_sat_satellite x numSvs",
        "16 + 12n",
    ):
        assert words in shown
