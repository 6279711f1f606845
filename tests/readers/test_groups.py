"""Groups and labels' descriptions, from a source through includes, patches and exports."""

import json
import runpy

import pytest
from support import ROOT, problems, run, written

import bitlayout as bl

CHIP = """\
layouts:
  control:
    width: 32
    fields:
      MODE: {at: 1:0, enum: {_00: 0, FAST: 1}, label_descriptions: {_00: Stopped, FAST: Full speed}}
map:
  - {name: UART0.CR, address: 0, layout: control}
  - {name: "TIMER[0].CR", address: 4, layout: control}
groups:
  UART0: {description: Serial port, interrupts: {RX: 5, TX: 6}}
  TIMER: {description: Counter}
"""


@pytest.fixture
def chip(tmp_path):
    return written(tmp_path, "chip.yaml", CHIP)


def test_a_slip_in_either_name_is_an_error(tmp_path):
    (group,) = problems(written(tmp_path, "a.yaml", CHIP.replace("  UART0: {d", "  UART: {d")))
    (label,) = problems(written(tmp_path, "b.yaml", CHIP.replace("FAST: Full", "FAS: Full")))
    assert (group.line, "did you mean 'UART0'" in group.message) == (10, True)
    assert (label.line, "did you mean 'FAST'" in label.message) == (5, True)


@pytest.mark.parametrize("kind", ["yaml", "json"])
def test_a_layout_file_keeps_both(kind, chip, tmp_path):
    copy = written(tmp_path, f"copy.{kind}", run("export", chip, "--to", kind).stdout)
    assert bl.load(copy).schema == bl.load(chip).schema


def test_python_keeps_both(chip, tmp_path):
    module = written(tmp_path, "chip.py", run("export", chip, "--to", "python").stdout)
    names = runpy.run_path(str(module))
    assert names["GROUPS"]["UART0"]["interrupts"] == {"RX": 5, "TX": 6}
    mode = bl.Codec(names["LAYOUTS"]["control"]).schema.fields["MODE"]
    assert mode.label_descriptions == {"n_00": "Stopped", "FAST": "Full speed"}


def test_a_selection_takes_only_its_groups(chip):
    document = json.loads(run("export", f"{chip}:TIMER", "--to", "json").stdout)
    assert list(document["groups"]) == ["TIMER"]


def test_an_including_file_replaces_keys_and_a_patch_takes_texts_along(chip, tmp_path):
    text = """\
include: chip.yaml
groups: {UART0: {description: Console}}
patch:
  TIMER[0].CR: null
  UART0.CR.MODE: {enum: {FAST: 1, SLOW: 2}}
"""
    catalog = bl.load(written(tmp_path, "mine.yaml", text))
    assert catalog.schema.model_dump()["groups"] == {
        "UART0": {"description": "Console", "address": None, "interrupts": {"RX": 5, "TX": 6}}
    }
    assert catalog["UART0.CR"].schema.fields["MODE"].label_descriptions == {"FAST": "Full speed"}


def test_compare_sees_both_and_an_interrupt_breaks(chip, tmp_path):
    new = CHIP.replace("RX: 5", "RX: 7").replace("Serial port", "UART").replace("Stopped", "Off")
    result = run("compare", f"{chip}:UART0", written(tmp_path, "new.yaml", new))
    assert result.stdout.splitlines() == [
        "  changed label UART0.CR.MODE._00: description Stopped -> Off",
        "  changed group UART0: description Serial port -> UART",
        "! changed interrupt UART0.RX: value 5 -> 7",
        "3 changes, 1 breaking",
    ]


@pytest.mark.parametrize(
    ("words", "hits"),
    [
        ("port SERIAL", [("group", "UART0")]),
        ("speed uart0 full", [("label", "UART0.CR.MODE.FAST")]),
        ("mode timer", [("field", "TIMER[0].CR.MODE")]),
        ("rx", [("interrupt", "UART0.RX")]),
    ],
)
def test_find_takes_words_in_any_order(words, hits, chip):
    found = json.loads(run("find", chip, *words.split(), "--format", "json").stdout)
    assert [(hit["kind"], hit["name"]) for hit in found] == hits


def test_describe_shows_what_the_label_means(chip):
    assert "_00    Stopped" in run("decode", f"{chip}:UART0.CR", "0", "--describe").stdout


def test_markdown_reads_like_a_datasheet(tmp_path):
    more = '  - {name: "TIMER[1].CR", address: 0x44, layout: control}\ngroups:'
    text = CHIP.replace("groups:", more).replace("width: 32", "width: 32\n    reset: 1")
    source = written(tmp_path, "chip.yaml", text)
    page = run("export", source, "--to", "markdown").stdout
    assert page.startswith(
        "# chip\n\n## Peripherals\n\n- UART0 at 0x0: Serial port\n  - Interrupt 5"
    )
    assert "| 0x4 + 0x40 * n | TIMER\\[0..1\\].CR |" in page
    assert "| 1:0 | MODE | uint | rw | 1 |" in page
    assert "  - 1 = FAST: Full speed" in page
    again = bl.load(written(tmp_path, "chip.md", page))
    assert (again.schema.map, again.warnings) == (bl.load(source).schema.map, [])


def test_markdown_with_nested_arrays_loads_back(tmp_path):
    source = ROOT / "tests/samples/block.rdl"
    page = run("export", source, "--to", "markdown").stdout
    assert "| 0x110 + 0xc0 * n + 0x40 * m + 0x8 * k |" in page
    assert set(bl.load(written(tmp_path, "block.md", page)).schema.map) == set(
        bl.load(source).schema.map
    )


def test_compare_bits_counts_only_places(chip, tmp_path):
    quiet = CHIP.replace("MODE:", "SPEED:").replace("RX: 5", "RX: 7").replace("FAST: 1", "FAST: 2")
    loud = CHIP.replace("at: 1:0", "at: 2:1").replace("address: 4", "address: 8")
    same, other = (
        run("compare", chip, written(tmp_path, "new.yaml", t), "--bits") for t in (quiet, loud)
    )
    assert (same.exit_code, same.stdout) == (0, "no difference\n")
    assert (other.exit_code, other.stdout.splitlines()[-1]) == (1, "3 changes, 3 breaking")


def test_a_dump_shows_what_labels_mean(chip, tmp_path):
    memory = written(tmp_path, "memory.txt", "0x00000000: 00000001\n")
    assert "FAST   Full speed" in run("dump", f"{chip}:UART0", memory).stdout
