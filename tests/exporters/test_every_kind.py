"""What holds for all kinds of export alike."""

import re
import runpy
from dataclasses import replace

import pytest
from support import run, written

import bitlayout as bl
from bitlayout.codec.catalog import compiled_of
from bitlayout.compiler.conversions import Integer
from bitlayout.exporters.kinds import exported

VALUES = """
address_unit: 16
layouts:
  reading:
    fields:
      day: {width: 8, encoding: bcd, read_effect: true}
      level: {width: 8, polynomial: [1.5, 0.25], missing: {min: 254}}
      peer: {width: 32, display: ipv4}
      name: {width: 16, type: text, encoding: space_padded}
      crc: {width: 8, checksum: {algorithm: CRC-8/NRSC-5, start: 1, prefix: "02 60"}}
map: [{name: READING, address: 0x18FEF100, layout: reading, extended: true, mask: 0x3FFFF00}]
"""
KEYS_IN_WORDS = [
    "bcd",
    "reading has an effect",
    "1.5 + 0.25 x",
    "missing if stored as 254..",
    "shown as ipv4",
    "space_padded",
    "checksum CRC-8/NRSC-5",
    "prefix 02 60",
]


def text_of(source, kind):
    return exported(compiled_of(bl.load(source)), kind)


@pytest.fixture
def values(tmp_path):
    return written(tmp_path, "values.yaml", VALUES)


@pytest.mark.parametrize("kind", ["c", "rust", "systemverilog", "markdown"])
def test_every_key_of_a_value_or_an_entry_is_stated(kind, values):
    text = text_of(values, kind)
    expected = [*KEYS_IN_WORDS, "16 bits", "3ffff00"]
    assert [words for words in expected if words not in text] == []
    assert "extended" in text.lower().rpartition("18fef100")[2]


@pytest.mark.parametrize(
    ("kind", "constants"),
    [
        (
            "c",
            [
                "READING_LEVEL_POLYNOMIAL {1.5, 0.25}",
                "READING_NEW_BYTES {0x00, 0xfe}",
                "READING_LEVEL_MISSING 254",
            ],
        ),
        ("rust", ["LEVEL_POLYNOMIAL: [f64; 2] = [1.5, 0.25];", "fn level(&self) -> Option<u8>"]),
        ("systemverilog", ["LEVEL_POLYNOMIAL [2] = '{1.5, 0.25};", "LEVEL_MISSING = 8'hfe;"]),
    ],
)
def test_code_has_a_calibration_and_a_missing_number(kind, constants, values):
    text = text_of(values, kind)
    assert [constant for constant in constants if constant not in text] == []


def test_python_classes_keep_every_key(values, tmp_path):
    module = runpy.run_path(written(tmp_path, "out.py", text_of(values, "python")))
    twin, codec = bl.Codec(module["reading"]), bl.load(values)["reading"]
    assert twin.plan.schema.fields == codec.plan.schema.fields
    facts = module["ADDRESS_UNIT"], module["ADDRESS_MASKS"], module["EXTENDED_IDS"]
    assert facts == (16, {"READING": 0x3FFFF00}, ["READING"])


@pytest.mark.parametrize("kind", ["c", "cute", "rust", "systemverilog"])
def test_a_conversion_with_no_fast_form_does_not_pass_for_its_base(kind):
    class Gray(Integer):
        def decode(self, raw):
            return raw ^ raw >> 1

    compiled = compiled_of(bl.load({"layouts": {"knob": {"fields": {"angle": {"width": 2}}}}}))
    plan = compiled.plans["knob"]
    angle = replace(plan.fields["angle"], conversion=Gray(plan.fields["angle"].conversion.encoding))
    compiled = compiled._replace(plans={"knob": replace(plan, fields={"angle": angle})})
    with pytest.raises(bl.SchemaError, match=r"knob\.angle: .* only Python can run"):
        exported(compiled, kind)


RULED = """
layouts:
  span:
    requires: {"first <= last": Never backwards}
    fields: {first: {width: 4}, last: {width: 4}}
  job:
    requires: ["field('class') == 'A B' or range.first * bytes > 2"]
    fields:
      class: {width: 4, enum: {A B: 1}}
      bytes: {width: 4}
      range: {type: span}
  packet:
    sequential: true
    fields: {n: {width: 8}, jobs: {type: job, count: n}}
"""


@pytest.mark.parametrize("kind", ["c", "cute", "rust", "systemverilog"])
def test_code_states_requires_and_names_the_sequential_layouts_that_it_lacks(kind, tmp_path):
    result = run("export", written(tmp_path, "a.yaml", RULED), "--to", kind)
    text = result.stdout.replace("\\", "").replace("&lt;", "<").replace("&gt;", ">")
    assert "; requires field('class') == 'A B' or range.first * bytes > 2" in text
    assert "; range requires first <= last (Never backwards)" in text
    assert (result.exit_code, "left out packet" in result.stderr) == (0, True)
    assert re.findall(r".*packet", text) == [f"{text[:2]} Left out, since it is sequential: packet"]
    alone = "layouts: {packet: {sequential: true, fields: {n: {width: 8}}}}"
    result = run("export", written(tmp_path, "b.yaml", alone), "--to", kind)
    assert (result.exit_code, result.stdout, "error: packet: " in result.stderr) == (1, "", True)


def test_python_classes_keep_requires_under_their_own_spellings(tmp_path):
    text = run("export", written(tmp_path, "a.yaml", RULED), "--to", "python").stdout
    job = runpy.run_path(written(tmp_path, "out.py", text))["job"]
    assert (
        bytes(job(class_=1)) + bytes(job(bytes_=3, range={"first": 1, "last": 1}))
        == b"\1\0\x30\x11"
    )
    for fields in ({}, {"class_": 1, "range": {"first": 1}}):
        with pytest.raises(bl.EncodeError):
            job(**fields)
