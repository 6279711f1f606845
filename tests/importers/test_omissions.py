"""What an importer left out reaches those who use it, and harmless repairs don't."""

import warnings

import pytest
from support import run, written

import bitlayout as bl
from bitlayout.importers.imported import Imported, Origin

LABELS = "".join(
    f"<enumeratedValue><name>{number}</name><value>{number}</value></enumeratedValue>"
    for number in range(8)
)
GOOD = f"""<register><name>GOOD</name><addressOffset>0</addressOffset><fields><field><name>A</name>
<bitRange>[2:0]</bitRange><enumeratedValues>{LABELS}</enumeratedValues></field></fields></register>"""
FAULTY = """<register><name>BAD</name><addressOffset>4</addressOffset><fields>
<field><name>A</name><bitRange>[0:0]</bitRange></field><field><name>LOST</name></field>
</fields></register>
<register derivedFrom="BAD"><name>COPY</name><addressOffset>8</addressOffset></register>
<register><name>NOWHERE</name></register>"""


def chip(folder, registers):
    text = f"""<device><peripherals><peripheral><name>P</name><baseAddress>0</baseAddress>
    <registers>{registers}</registers></peripheral></peripherals></device>"""
    return written(folder, "chip.svd", text)


def test_load_warns_once_and_counts(tmp_path):
    with pytest.warns(UserWarning, match="P.BAD.LOST|P.NOWHERE") as caught:
        bl.load(chip(tmp_path, GOOD + FAULTY))
    assert (len(caught), caught[0].filename) == (1, __file__)
    assert "2 items" in str(caught[0].message)


def test_harmless_repairs_are_one_quiet_note(tmp_path):
    with warnings.catch_warnings(action="error"):
        (note,) = bl.load(chip(tmp_path, GOOD)).warnings
    assert "7 more" in note.message


@pytest.mark.parametrize(("name", "is_told"), [("GOOD", False), ("BAD", True), ("COPY", True)])
def test_commands_speak_only_of_the_layouts_that_they_use(name, is_told, tmp_path):
    source = f"{chip(tmp_path, GOOD + FAULTY)}:P.{name}"
    for result in (run("decode", source, "0x1"), run("encode", source, "A=1")):
        assert (result.exit_code, "LOST" in result.stderr) == (0, is_told)
        assert len(result.stderr.splitlines()) == is_told


def test_a_dump_of_a_peripheral_names_its_lost_registers(tmp_path):
    memory = written(tmp_path, "memory.txt", "0x00000000: 00000001 00000001 00000001\n")
    result = run("dump", f"{chip(tmp_path, GOOD + FAULTY)}:P", memory)
    assert "NOWHERE" in result.stderr
    assert len(result.stderr.splitlines()) == 2


def test_an_omission_follows_its_layout_through_a_patch(tmp_path):
    chip(tmp_path, GOOD + FAULTY)
    text = "include: chip.svd\npatch:\n  P.BAD: {name: P.BETTER}\n"
    result = run("decode", f"{written(tmp_path, 'mine.yaml', text)}:P.BETTER", "0x1")
    assert "LOST" in result.stderr


def test_a_calibration_that_is_refused_gives_a_raw_field(tmp_path):
    imported, origin = Imported([tmp_path]), Origin("R", "file")
    fields = {"heat": {"width": 8, "scale": 0, "unit": "K", "max": 9.5}, "next": {"width": 8}}
    imported.add_layout("R", {"fields": fields}, origin)
    found = imported.compiled().schema.layouts["R"].fields
    assert (list(found), found["heat_raw"].unit) == (["heat_raw", "next"], None)


def test_check_strict_fails_on_a_warning(tmp_path):
    source = chip(tmp_path, GOOD + FAULTY)
    assert [run("check", source, *flag).exit_code for flag in ((), ("--strict",))] == [0, 1]
    assert run("check", "nvme", "--strict").exit_code == 0
