"""Fields, labels and packets written as lists."""

import json

import jsonschema
import pytest
from support import problems, run, written

import bitlayout as bl

AS_MAPPINGS = """
layouts:
  head:
    fields:
      z: {width: 8, enum: {STOP: 0, HALT: 0, GO: 1}}
      name: {width: 8, scale: 2.0}
  wide:
    fields:
      magic: {width: 64, const: 0xFEDCBA9876543211}
      inner: {type: {fields: {y: {width: 3}, x: {width: 5}}}}
streams:
  link:
    header: head
    length: 2
    packets: {STOPPED: {when: {z: STOP}}, ANY: {}}
"""
LISTED = {
    "yaml": """layouts:
  a:
    fields:
      - {name: z, width: 4, enum: [{name: OFF, value: 0}]}
      - name: b
        width: 4
        max: MAX
""",
    "json": """{"layouts": {
  "a": {
    "fields": [
      {"name": "z", "width": 4, "enum": [{"name": "OFF", "value": 0}]},
      {"name": "b",
       "width": 4,
       "max": MAX}]}}}
""",
    "toml": """[[layouts.a.fields]]
name = "z"
width = 4
enum = [{name = "OFF", value = 0}]
[[layouts.a.fields]]
name = "b"
max = MAX
width = 4
""",
}


@pytest.mark.parametrize("kind", LISTED)
def test_a_list_means_what_the_mapping_does(kind, tmp_path):
    listed = bl.load(written(tmp_path, f"a.{kind}", LISTED[kind].replace("MAX", "9")))["a"]
    fields = {"z": {"width": 4, "enum": {"OFF": 0}}, "b": {"width": 4, "max": 9}}
    assert listed.schema == bl.Codec({"fields": fields}).schema
    assert listed.pack(z=1, b=2) == b"\x21"


@pytest.mark.parametrize("bound", ["99", '"high"', "[[]]"])
@pytest.mark.parametrize("kind", LISTED)
def test_a_fault_has_its_name_and_line(kind, bound, tmp_path):
    (problem,) = problems(written(tmp_path, f"a.{kind}", LISTED[kind].replace("MAX", bound)))
    assert (problem.path, problem.line) == ("layouts.a.fields.b.max", 7)


@pytest.mark.parametrize(
    ("item", "words"),
    [
        ("{name: x}", "duplicate name 'x'"),
        ("{width: 3}", "has no 'name'"),
        ("y", "has no 'name'"),
        ("{name: [y]}", "is not text"),
    ],
)
def test_a_bad_item(item, words, tmp_path):
    text = f"layouts:\n  a:\n    fields:\n      - {{name: x}}\n      - {item}\n"
    (problem,) = problems(written(tmp_path, "a.yaml", text))
    assert (problem.path, problem.line) == ("layouts.a.fields[1]", 5)
    assert words in problem.message


def test_one_error_holds_every_problem_of_a_list():
    fields = [{"name": "a", "widht": 1}, {"name": "b", "at": 0}, {"name": "c", "at": 0}]
    assert len(problems({"fields": fields})) == 2
    labels = [{"name": "ON", "value": 1, "number": 2}]
    assert "'value' alone" in problems({"fields": {"a": {"enum": labels}}})[0].message
    against_memory = {"byte_order": "big", "bit_order": "lsb0", "fields": [{"name": "a", "at": "DW1"}]}  # fmt: skip
    assert "start of memory" in problems(against_memory)[0].message


def test_a_patch_takes_and_changes_lists(tmp_path):
    written(tmp_path, "a.yaml", LISTED["yaml"].replace("MAX", "9"))
    patch = "include: a.yaml\npatch: {a.b: {enum: [{name: TWO, value: 2}]}}"
    assert bl.load(written(tmp_path, "b.yaml", patch))["a"].pack(b="TWO") == b"\x20"
    patch = "include: a.yaml\npatch: {a: {fields: [{name: q, width: 7}, {name: p}]}}"
    assert bl.load(written(tmp_path, "c.yaml", patch))["a"].pack(p=1) == b"\x80"


def through_a_json_tool(text):
    """Sorts keys, and holds each number as a double, as JavaScript and jq do."""

    def number(digits):
        return int(float(digits)) if float(digits).is_integer() else float(digits)

    return json.dumps(json.loads(text, parse_int=number, parse_float=number), sort_keys=True)


def test_exported_json_survives_a_json_tool(tmp_path):
    text = run("export", written(tmp_path, "a.yaml", AS_MAPPINGS), "--to", "json").stdout
    catalog = bl.load(written(tmp_path, "a.json", through_a_json_tool(text)))
    assert repr(catalog["head"].unpack_tuple(b"\0\3")) == "(<z.STOP: 0>, 6.0)"
    assert catalog["wide"].pack(inner={"y": 1}).hex() == "1132547698badcfe01"
    assert [frame.name for frame in catalog.streams["link"].frames(b"\0\0\1\0")] == [
        "STOPPED",
        "ANY",
    ]


def test_the_json_schema_takes_lists():
    validator = jsonschema.Draft202012Validator(json.loads(run("schema").stdout))
    for source in ("ubx", "sensors"):
        validator.validate(json.loads(run("export", source, "--to", "json").stdout))
    for fields in ([{"width": 1}], [{"name": "a", "widht": 1}], {"a": {"name": "b"}}):
        assert not validator.is_valid({"layouts": {"a": {"fields": fields}}})
