"""A sequential class in Pydantic, construct, dataclasses, pickles and notebooks."""

import dataclasses
import io
import subprocess
import sys
from enum import IntEnum
from typing import Annotated
from xml.etree import ElementTree

import cloudpickle
import construct
import jsonschema
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from pydantic import BaseModel, ValidationError

import bitlayout as bl


class Tag(IntEnum):
    LEVEL = 1
    NOTE = 2
    GROUP = 3


class Option(bl.Record, sequential=True):
    tag: Annotated[Tag, bl.Bits(8)]
    length: Annotated[int, bl.Bits(8)] = bl.RESET
    value: Annotated[
        "int | str | bytes | tuple[Option, ...]",
        bl.Bits(
            size="length",
            switch="tag",
            cases={
                Tag.LEVEL: {"width": 16},
                Tag.NOTE: "text",
                Tag.GROUP: {"type": "Option", "fill": "remaining()"},
            },
        ),
    ]


class Report(bl.Record, sequential=True, requires=["n < 9"]):
    n: Annotated[int, bl.Bits(8)] = bl.RESET
    options: Annotated[tuple[Option, ...], bl.Bits(count="n")]
    twice: Annotated[int, bl.Bits(value="2 * n")] = bl.RESET
    sum: Annotated[int, bl.Bits(8, checksum="xor")] = bl.RESET


class Envelope(BaseModel):
    report: Report


# The same text is a string in one case and hex in another.
GIVEN = {
    "options": [
        {"tag": "NOTE", "value": "ab"},
        {"tag": "GROUP", "value": [{"tag": 9, "value": "ab"}]},
    ]
}
DATA = bytes.fromhex("02 02026162 0303 0901ab a2")
PLAIN = {
    "n": 2,
    "options": [
        {"tag": "NOTE", "length": 2, "value": "ab"},
        {"tag": "GROUP", "length": 3, "value": [{"tag": 9, "length": 1, "value": "ab"}]},
    ],
    "twice": 4,
    "sum": 0xA2,
}


def test_pydantic_takes_and_gives_plain_data():
    for value in (GIVEN, PLAIN, DATA, bl.Codec(Report).unpack(DATA)):
        envelope = Envelope(report=value)
        assert (type(envelope.report), bytes(envelope.report)) == (Report, DATA)
    assert envelope.model_dump(mode="json") == {"report": PLAIN}
    assert Envelope.model_validate_json(envelope.model_dump_json()) == envelope
    assert Envelope(**envelope.model_dump()) == envelope
    validator = jsonschema.Draft202012Validator(Envelope.model_json_schema())
    validator.validate({"report": PLAIN})
    assert not validator.is_valid({"report": {"options": [{"tag": "NOPE"}]}})
    assert "Requires n < 9." in str(validator.schema)


@pytest.mark.parametrize(
    ("value", "where"),
    [
        ({"options": [{"tag": 9, "value": "xy"}]}, ("options", 0, "value")),
        ({"options": [{"tag": "LEVEL", "value": 70000}]}, ("options", 0, "value")),
        (DATA[:3], ("options",)),
        (Option(tag=Tag.LEVEL, value=1), ()),
    ],
)
def test_pydantic_says_where_it_is_wrong(value, where):
    with pytest.raises(ValidationError) as caught:
        Envelope(report=value)
    assert caught.value.errors()[0]["loc"] == ("report", *where)


def test_fastapi_reads_one_from_a_body():
    app = FastAPI()

    @app.post("/")
    def echo(report: Report) -> Report:
        return report

    client = TestClient(app)
    assert client.post("/", json=GIVEN).json() == PLAIN
    assert client.post("/", json={"n": 1, "options": []}).status_code == 422
    assert "GROUP" in client.get("/openapi.json").text


def test_construct_parses_and_builds_it_among_its_own(engine, tmp_path):
    report = bl.Codec(Report, engine=engine).as_construct()
    outer = construct.Struct(
        "first" / report,
        "more" / construct.Prefixed(construct.Byte, construct.GreedyRange(report)),
        "last" / construct.Bytes(construct.this.first.n),
    )
    data = DATA + bytes([2 * len(DATA)]) + 2 * DATA + b"ok"
    (tmp_path / "data").write_bytes(data)
    raw = io.FileIO(tmp_path / "data")
    with raw:
        parsed = [outer.parse(data), outer.parse_file(tmp_path / "data"), outer.parse_stream(raw)]
    for found in parsed:
        assert [bytes(one) for one in (found.first, *found.more)] == 3 * [DATA]
        assert outer.build(found) == data
    option = construct.Struct("tag" / construct.Byte, "value" / construct.Int16ul).parse(b"\1\5\0")
    assert report.build({"options": [option]}) == bytes.fromhex("01 01020500 07")
    with pytest.raises(construct.ValidationError, match=r"options\[1\].tag: needs 1 byte"):
        outer.parse(data[:4] + b"\xff")
    with pytest.raises(construct.SizeofError):
        report.sizeof()


def test_dataclass_functions_work_out_what_follows():
    record = bl.Codec(Report).unpack(DATA)
    assert dataclasses.asdict(record) == bl.Codec(Report).unpack_dict(DATA)
    option = dataclasses.replace(record.options[0], value="abc")
    assert bytes(dataclasses.replace(record, options=[option])) == bytes.fromhex("01 0203616263 60")


def test_cloudpickle_sends_a_local_class_by_value():
    class Node(bl.Record, sequential=True):
        name: Annotated[str, bl.Bits(terminator="00")]
        children: Annotated["tuple[Node, ...]", bl.Bits(count={"prefix": 8})]

    node = Node(name="a", children=[Node(name="b", children=[])])
    script = (
        "import pickle, sys; cls, child = pickle.load(sys.stdin.buffer); "
        "assert type(child) is cls; print(bytes(cls(name='c', children=[child])).hex())"
    )
    sent = cloudpickle.dumps((Node, node.children[0]))
    result = subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True)
    assert result.stdout.strip() == b"630001620000", result.stderr


def cells(html):
    rows = ElementTree.fromstring(f"<div>{html}</div>").iter("tr")
    return [["".join(cell.itertext()) for cell in row] for row in rows]


def test_a_notebook_shows_the_tree_and_the_layout():
    record = Report(options=[Option(tag=Tag.NOTE, value="<b>")])
    assert ["  └ value", "3", "3", "3c 62 3e", "'<b>'"] in cells(record._repr_html_())
    assert cells(record.options[0]._repr_html_())[1] == ["tag", "1", "1", "02", "NOTE (2)"]
    bad = bl.Codec(Report, check="none").unpack(DATA[:-1] + b"\0")
    assert "checksum" in cells(bad._repr_html_())[-1][-1]
    for layout in (Report, bl.Codec(Report)):
        assert ["├ case NOTE", "text"] in [row[:2] for row in cells(layout._repr_html_())]
    assert "switch on" in bl.load("usb")._repr_html_()
    assert bl.load("nvme")["cc"].from_int(0)._repr_html_() is None
