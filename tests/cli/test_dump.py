import json
import tracemalloc

import pytest
from support import ROOT, rows_of, run, written

from bitlayout.schema import limits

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


SENSOR = """
layouts:
  config: {byte_order: big, bit_order: lsb0, fields: {mode: {at: 15:0}}}
  shunt: {byte_order: big, bit_order: lsb0, fields: {volts: {at: 15:0, type: int, scale: 0.01}}}
map:
  - {name: CONFIG, address: 0, layout: config}
  - {name: SHUNT, address: 1, layout: shunt}
"""


def decoded(*arguments):
    result = run("dump", *arguments, "--format", "json")
    assert (result.exit_code, result.stderr) == (0, "")
    return registers(result.stdout)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (b"\x39\x9f\x03\xe8", ["--address", 0]),
        (b"\x03\xe8", ["--address", 1]),
        ("00: 9f39 e803 \n", []),
        ("00000000: 399f 03e8                                9...\n", []),
    ],
)
def test_addresses_that_hold_16_bits(content, options, tmp_path):
    source = written(tmp_path, "sensor.yaml", "address_unit: 16" + SENSOR)
    shunt = decoded(source, written(tmp_path, "log", content), *options)["SHUNT"]
    assert (shunt["address"], shunt["fields"]) == (1, {"volts": 10.0})


def test_a_map_that_forgets_its_address_unit(tmp_path):
    source, raw = written(tmp_path, "s.yaml", SENSOR), written(tmp_path, "raw", bytes(4))
    result = run("dump", source, raw, "--address", 0)
    assert "partly overlap" in result.stderr
    assert "address_unit: 16" in result.stderr
    assert "3 of 4 bytes are registers" in result.stdout


@pytest.mark.parametrize(
    "content",
    [OPENOCD.encode("utf-16"), b"\xff\xfb\x01 \x81\n" + OPENOCD.encode(), "é\n".encode() + b"\n" * 70000 + b"\xff\n" + OPENOCD.encode()],
    ids=["UTF-16", "line noise", "late line noise"],
)  # fmt: skip
def test_a_logs_encoding_does_not_matter(content, tmp_path):
    assert decoded(CHIP, written(tmp_path, "log", content))["TIMER1.CTRL"]["value"] == 5


def test_a_bad_line_costs_only_itself(tmp_path):
    result = run("dump", CHIP, written(tmp_path, "log", OPENOCD + "0x50000000: 00000005 80\n" * 12))
    assert (result.exit_code, "TIMER1.STATUS" in result.stdout) == (0, True)
    assert ("line 4:" in result.stderr, "2 more lines" in result.stderr) == (True, True)


def test_a_selection_and_a_moved_map(tmp_path):
    log = written(tmp_path, "log", OPENOCD.replace("0x4", "0x5"))
    assert "--base moves the map" in run("dump", CHIP, log).stderr
    found = decoded(f"{CHIP}:timer1.stat*", log, "--base", "0x10000000")
    assert {name: entry["address"] for name, entry in found.items()} == {
        "TIMER1.STATUS": 0x50001004
    }


def test_records_at_an_address(tmp_path):
    log = written(tmp_path, "log", "0x100: 00 35 30 39 00 08 00 00 00 7b 00 7c 00 08 00 00\n")
    found = decoded("net:udp", log, "--at", "0x100", "--count", 2)
    assert {name: list(entry["fields"].values())[:2] for name, entry in found.items()} == {
        "udp[0]": [53, 12345],
        "udp[1]": [123, 124],
    }
    assert "8 of 16 bytes are records" in run("dump", "net:udp", log, "--at", "0x108").stdout
    result = run("dump", "net:udp", log, "--at", "0x100", "--count", 10**12)
    assert (result.exit_code, result.stdout, "udp[2], at 0x110" in result.stderr) == (1, "", True)
    words = written(tmp_path, "words", "0x100: 39303500 00000800\n")
    result = run("dump", "net:udp", words, "--at", "0x100")
    assert (result.exit_code, result.stdout, "--target little" in result.stderr) == (1, "", True)
    for target, port in (("little", 53), ("big", 0x3930)):
        found = decoded("net:udp", words, "--at", "0x100", "--target", target)
        assert found["udp"]["fields"]["source_port"] == port


@pytest.mark.parametrize(
    "options", [["--count", 2], ["--at", 0, "--count", 0], ["--at", 0, "--base", 0]]
)
def test_options_that_do_not_go_together(options):
    assert run("dump", CHIP, "-", *options, stdin=OPENOCD).exit_code == 2


def test_a_large_image_is_not_read_whole(tmp_path):
    with (tmp_path / "ram.bin").open("wb") as image:
        image.seek(1 << 28)
        image.write(bytes.fromhex("0035 3039 0008 0000"))
    tracemalloc.start()
    found = decoded("net:udp", image.name, "--address", 0x100, "--at", 0x100 + (1 << 28))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found["udp"]["fields"]["source_port"], peak < 1 << 27) == (53, True)


def test_stored_numbers(tmp_path):
    source = written(tmp_path, "sensor.yaml", "address_unit: 16" + SENSOR)
    log = written(tmp_path, "log", "00: 9f39 e803\n")
    assert decoded(source, log, "--raw")["SHUNT"]["fields"] == {"volts": 1000}


def test_raw_bytes_with_no_line_end_are_refused_without_reading_them_all(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SOURCE_BYTES", 50_000)
    result = run("dump", CHIP, written(tmp_path, "flash.bin", bytes(200_000)))
    assert result.exit_code == 1
    assert "line 1 has more than 50,000 characters, the limit for a line" in result.stderr
