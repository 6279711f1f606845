"""Looking through sequential layouts, and comparing them."""

import json

import jsonschema
import pytest
import yaml
from support import run, written
from support.sample_sequences import AWKWARD, UART

MORE = """
  archive:
    sequential: true
    align: 2
    fields:
      at: {encoding: leb128}
      end: {value: at + 4}
      table: {type: option, size: 8, rest: true}
      names: {type: text, terminator: "00", until: "len(item) == 0"}
      magic: {type: bytes, size: 2, const: ab cd, seek: at, origin: table}
      tail: {switch: at, cases: {_: null}}
      sum: {width: 8, checksum: xor}
  box: {requires: [a <= b], fields: {a: {width: 8}, b: {width: 8}}}
"""
OLD = UART + MORE
CLASSES = """
from typing import Annotated
import bitlayout as bl

class Leaf(bl.Record):
    x: Annotated[int, bl.Bits(8)]

class Node(bl.Record, sequential=True):
    leaf: Leaf
    children: Annotated["tuple[Node, ...]", bl.Bits(count={"prefix": 8})]
"""


@pytest.fixture
def source(tmp_path):
    return written(tmp_path, "old.yaml", OLD)


def lines(*arguments):
    return [" ".join(line.split()) for line in run(*arguments).stdout.splitlines()]


def test_show_has_every_key_in_words_and_the_layouts_inside(source):
    assert {
        "archive: sequential, little-endian, lsb0, padded to 2 bytes",
        "at uint, leb128 up to 64 bits",
        "end = at + 4",
        "table option 8 bytes, not all read",
        "names text ends with 00 each, until len(item) == 0",
        "magic bytes 2 bytes at byte at of table always ab cd",
        "sum uint 8 bits checksum xor",
        "value switch on tag length bytes",
        "├ case BATTERY uint 16 bits mV",
        "├ case NOTHING nothing",
    } <= set(lines("show", f"{source}:archive"))
    assert {
        "name text (8-bit prefix) bytes skip 7 bits Who sent it",
        "samples int n x 12 bits",
        "time uint 32 bits align to 1 byte has_time = True",
        "requires n < 200 (too many)",
    } <= set(lines("show", f"{source}:report"))
    assert "requires a <= b" in lines("show", f"{source}:box")
    assert "- Requires a &lt;= b" in lines("export", f"{source}:box", "--to", "markdown")


def test_list_check_and_find(source):
    assert lines("list", source)[1:] == [
        "option varies",
        "report varies",
        "archive varies",
        "box 16",
    ]
    assert lines("check", source)[0].endswith("ok, 4 layouts")
    assert lines("find", source, "sent")[1:] == ["report.name field Who sent it"]
    assert lines("find", f"{source}:report", "battery")[1:] == [
        "option.tag.BATTERY label 1",
        "option.value.BATTERY case",
    ]
    assert "name what holds it: report" in run("show", f"{source}:report.samples").stderr


def test_a_file_of_classes_is_a_source(tmp_path):
    classes = written(tmp_path, "nodes.py", CLASSES)
    assert {"leaf Leaf 8 bits", "children Node (8-bit prefix) of them"} <= set(
        lines("show", classes)
    )
    assert lines("decode", classes, "07 01 08 00")[0] == "Node: 4 bytes"


def test_include_and_patch(source, tmp_path):
    text = "include: [old.yaml]\npatch: {option.length: {width: 16}}\n"
    patched = written(tmp_path, "patched.yaml", text)
    assert lines("encode", f"{patched}:report", "options=[{tag: 3}]") == [
        "bytes: 00 00 00 03 00 00"
    ]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("size: {prefix: 8}", "size: {prefix: 16}", ["! changed report.name size"]),
        ("count: n}", "count: n + 1}", ["! changed report.samples count"]),
        ("count: n}", "count: (n)}", []),
        ("width: 12", "width: 16", ["! changed report.samples bits"]),
        ("type: int,", "type: uint,", ["! changed report.samples type"]),
        ("skip: 7", "skip: 15", ["! changed report.name skip"]),
        ("align: 1, width", "align: 4, width", ["! changed report.time align"]),
        ("has_time: true", "has_time: false", ["! changed report.time condition"]),
        ("has_time: true", "has_time: 1", []),
        ("has_time", "timed", ["! renamed report.has_time name"]),
        ("fill: remaining()", "fill: remaining() - 1", ["! changed report.options fill"]),
        ("Who sent it", "The sender", ["changed report.name description"]),
        ("n < 200", "n < 100", ["removed report", "! added report"]),
        ("n < 200", "n<0xC8", []),
        ("too many", "a lot", ["changed report message of n < 200"]),
        ("a <= b", "a < b", ["removed box", "! added box"]),
        ("align: 2", "align: 4", ["! changed archive align"]),
        ("align: 2", "align: 2\n    rest: true", ["! changed archive rest"]),
        ("leb128", "vlq", ["! changed archive.at encoding"]),
        ("at + 4", "at + 5", ["! changed archive.end value"]),
        (", rest: true", "", ["! changed archive.table rest"]),
        ('"00"', '"0a"', ["! changed archive.names terminator"]),
        (
            "type: text, term",
            "type: text, charset: ascii, term",
            ["! changed archive.names charset"],
        ),
        ("item) == 0", "item) == 1", ["! changed archive.names until"]),
        ("ab cd", "ab ce", ["! changed archive.magic const"]),
        ("ab cd", "ABCD", []),
        ("seek: at", "seek: end", ["! changed archive.magic seek"]),
        (", origin: table", "", ["! changed archive.magic origin"]),
        ("checksum: xor", "checksum: sum", ["! changed archive.sum checksum"]),
        ("      end:", "      more: {value: at}\n      end:", ["added archive.more"]),
        (
            "      end:",
            "      more: {width: 8}\n      end:",
            ["! added archive.more", "! moved archive.table place"],
        ),
        ("box: {", "box: {sequential: true, ", ["! changed box size"]),
        ("switch: at", "switch: end", ["! changed archive.tail switch"]),
        ("NOTE: text", "NOTE: bytes", ["! changed *.value.NOTE type"]),
        ("NOTE: text", "2: text", []),
        ("NOTE: text, ", "", ["! removed *.value.NOTE"]),
        ("unit: mV", "unit: V", ["changed *.value.BATTERY unit"]),
    ],
)
def test_one_planted_change(before, after, expected, source, tmp_path):
    assert before in OLD
    new = written(tmp_path, "new.yaml", OLD.replace(before, after))
    result = run("compare", source, new, "--format", "json")
    found = [
        " ".join(filter(None, [one["breaks"] and "!", *map(one.get, ("kind", "name", "aspect"))]))
        for one in json.loads(result.stdout)
    ]
    # A change to `option` is one to each layout that holds it.
    holders = ["option", "report.options", "archive.table"]
    assert found == [
        one.replace("*", name) for one in expected for name in (holders if "*" in one else [""])
    ]
    assert result.exit_code == any("!" in one for one in expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", [OLD, AWKWARD])
def test_the_json_schema_takes_every_spelling(text):
    validator = jsonschema.Draft202012Validator(json.loads(run("schema").stdout))
    document = json.loads(json.dumps(yaml.safe_load(text.replace("ON:", "'ON':"))))
    validator.validate(document)
    layout = document["layouts"][next(iter(document["layouts"]))]
    layout["fields"] = [{"name": name, **keys} for name, keys in layout["fields"].items()]
    validator.validate(document)
    layout["fields"][0]["size"] = {"prefx": 8}
    assert not validator.is_valid(document)
