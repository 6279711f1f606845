import json

import pytest
from support import ROOT, rows_of, run, written

CHIP = ROOT / "tests/samples/chip.svd"
OPENOCD = "Info : halted\n> mdw 0x40001000 3\n0x40001000: 00000005 80004100 deadbeef \n"


def registers(output):
    return {entry["name"]: entry for entry in map(json.loads, output.splitlines())}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (OPENOCD, []),
        ("\ufeff" + OPENOCD.replace("\n", "\r\n"), []),
        (
            "(gdb) x/3xw 0x40001000\n0x40001000 <timer+0>:\t0x00000005\t0x80004100\n0x40001008:\tCannot access memory",
            [],
        ),
        ("J-Link>mem32 40001000 3\n40001000 = 00000005 80004100 DEADBEEF \n", []),
        ("40001000 = 05 00 00 00 00 41 00 80   .....A..\n", []),
        ("0x40001000: 0005 0000 4100 8000", []),
        (bytes.fromhex("0500000000410080"), ["--address", "0x40001000"]),
    ],
)
def test_each_debuggers_format(content, options, tmp_path):
    found = registers(
        run("dump", CHIP, written(tmp_path, "log", content), *options, "--format", "json").stdout
    )
    assert list(found) == ["TIMER1.CTRL", "TIMER1.CTRL_ALT", "TIMER1.STATUS"]
    assert (found["TIMER1.CTRL"]["fields"]["EN"], found["TIMER1.STATUS"]["fields"]["RX"]) == (
        "Running",
        0x41,
    )
    assert found["TIMER1.STATUS"]["undeclared"] == 1 << 31


def test_changes_from_reset_and_from_another_dump(tmp_path):
    log, other = (
        written(tmp_path, "a", OPENOCD),
        written(tmp_path, "b", OPENOCD.replace("80004100", "80004101")),
    )
    output = run("dump", CHIP, log, "--changed").stdout
    assert ("MODE" in output, rows_of(output)["EN"]) == (False, ["0", "0", "Running", "1"])
    assert "undeclared bit 31: set" in output
    assert output.endswith("2 of 3 words are registers; 4 fields differ from reset\n")
    found = registers(run("dump", CHIP, log, "--against", other, "--format", "json").stdout)
    assert {name: entry["fields"] for name, entry in found.items()} == {
        "TIMER1.STATUS": {"DONE": 0}
    }


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("nothing here", "add --address"),
        ("0x10: 00000000", "no register"),
        ("0x40001000: 00000005 8000", "line 1"),
        ("0x40001000:\t10000005\t12345678", "is not hex"),
    ],
)
def test_a_dump_that_is_refused(content, words, tmp_path):
    result = run("dump", CHIP, written(tmp_path, "log", content))
    assert (result.exit_code, words in result.stderr) == (1, True)


def test_a_real_esp32c3(corpus):
    arguments = ["dump", corpus / "svd/esp32c3.svd", corpus / "svd/esp32c3_openocd_dump.log"]
    assert run(*arguments).stdout.endswith(
        "487 of 592 words are registers; 104 fields differ from reset\n"
    )
    changed = registers(run(*arguments, "--changed", "--format", "json").stdout)
    assert changed["UART0.CLKDIV"]["fields"] == {"CLKDIV": 347, "FRAG": 3}
    assert sum(len(entry["fields"]) for entry in changed.values()) == 104
