import json
import sys

import pytest
from support import ROOT, rows_of, run, succeeds, written

GMMA = "nvidia:gmma_descriptor"


@pytest.mark.parametrize(
    "arguments",
    [
        ["0x4000_0040_0001_1A40"],
        ["64'h4000004000011a40"],
        [str(0x4000004000011A40)],
        [bin(0x4000004000011A40)],
        ["0x4000004000011a40ULL"],
        ["--bytes", "40 1a 01 00 40 00 00 40"],
        ["--bytes", "401a010040000040"],
        ["--bytes", "40:1A:01:00:40:00:00:40"],
        ["--bytes", "{0x40, 0x1a, 0x1, 0x0, 0x40, 0, 0, 0x40}"],
    ],
)
def test_numbers_and_bytes_as_they_are_pasted(arguments):
    rows = rows_of(run("decode", GMMA, *arguments).stdout)
    assert rows["start_address"] == ["13:0", "0x1a400", "(107520)", "bytes"]
    assert rows["layout_type"] == ["63:62", "1", "B128"]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (
            ["decode", GMMA, "deadbeef"],
            1,
            "write 0xdeadbeef for a hex number, or give it to --bytes",
        ),
        (["decode", GMMA, "00001234"], 1, "write 1234 for decimal, 0x00001234 for a hex"),
        (["decode", GMMA, "8'hFFF"], 1, "does not fit its own 8 bits"),
        (["decode", "nvme:cc", "0x100000000"], 1, "32 bits"),
        (["decode", GMMA, "--bytes", "00 01"], 1, "takes 8 bytes, but found 2"),
        (["decode", GMMA, "--bytes", "0x0001 0x0002"], 1, "byte order is unknown"),
        (["decode", GMMA, "--file", "missing.bin"], 1, "missing.bin: No such file"),
        (["decode", "nvidia", "0"], 1, "add :NAME"),
        (["decode", "nvidai:x", "0"], 1, "did you mean 'nvidia'"),
        (["decode", "nvidia:gmma", "0"], 1, "no layout 'gmma'"),
        (["decode", GMMA], 2, "exactly one of"),
        (["decode", GMMA, "--file", "a", "--count", "x"], 2, "--count"),
        (["encode", GMMA, "start_address"], 2, "NAME=VALUE"),
        (["encode", GMMA, "start_address=8"], 1, "steps of 16"),
        (["encode", GMMA, "base_offset=1", "base_offset=2"], 1, "given twice"),
        (["encode", "pci:type0_header", "bar[6]=1"], 1, "index from 0 to 5"),
        (["encode", "pci:type0_header", "command.io=1"], 1, "no field 'io'"),
        (["export", "pci", "--to", "cobol"], 2, "cobol"),
        (["check", "missing.yaml", "pci"], 1, "missing.yaml: can't be read"),
    ],
)
def test_errors_go_to_standard_error_with_their_code(arguments, code, words):
    result = run(*arguments)
    assert (result.exit_code, words in result.stderr) == (code, True), result.stderr


def test_a_broken_record_is_shown_and_marked():
    result = run("decode", "net:ipv4", "--bytes", "65" + "00" * 5 + "80" + "00" * 13)
    assert (result.exit_code, " ".join(rows_of(result.stdout)["version"])) == (
        1,
        "0:3 6 <- is 6, but must be 4",
    )
    assert "warning: undeclared bit 48 differs" in result.stderr


def test_json_has_labels_hex_and_words_for_nan():
    def decoded(*arguments):
        return json.loads(run("decode", *arguments, "--format", "json").stdout)

    assert decoded("floats:binary16", "0xfc00")["value"] == "-Infinity"
    assert decoded("floats:binary16", "0x7e00")["value"] == "NaN"
    wanted = {"destination": "00" * 6, "source": "0000000000ab", "ethertype": "IPV4"}
    assert decoded("net:ethernet", "0xab0800") == wanted


def test_encode():
    assert (
        run("encode", "riscv:b_type", "imm=-4").stdout
        == "number: 0xfe000ee3\nbytes:  e3 0e 00 fe\n"
    )
    edited = run("encode", "nvme:cc", "shn=NORMAL", "en=true", "--base", "0x8000_0000").stdout
    assert edited.startswith("number: 0x80004001\n")
    header = run(
        "encode", "pci:type0_header", "command.bus_master=1", "bar[1]=8'hff", "-o", "-"
    ).stdout_bytes
    assert (header[4], header[20], len(header)) == (4, 255, 64)
    assert run("encode", "pci:type0_header", "bar=1,2,3,4,5,6", "-o", "-").stdout_bytes[
        16:40:4
    ] == bytes(range(1, 7))


def test_diff():
    assert list(rows_of(run("diff", "nvme:cc", "0x460001").stdout)) == [
        "Field",
        "en",
        "iosqes",
        "iocqes",
    ]
    output = run("diff", "nvme:cc", "0x1", "0x4003").stdout
    assert (rows_of(output)["shn"], "undeclared bit 1" in output) == (
        ["15:14", "NONE", "0", "NORMAL", "1"],
        True,
    )
    assert run("diff", "nvme:cc", "5", "5").stdout == "no difference\n"


def test_list_show_and_check():
    assert rows_of(run("list").stdout)[GMMA][0] == "64"
    assert rows_of(run("list", "nvme").stdout)["CC"] == ["0x14", "cc"]
    assert (
        " ".join(rows_of(run("show", GMMA, "--plan").stdout)["base_offset"])
        == "49 3 8 8 7 6 1 0 0x7 0xe 0x0"
    )
    result = run("check", ROOT / "tests/samples/bus.dbc", "sensors")
    assert (result.exit_code, result.stdout.count(": ok, 3 layouts")) == (0, 2)
    assert "BROKEN.long: left out" in result.stderr


def test_a_python_file_or_module_is_a_source(tmp_path):
    written(tmp_path, "registers.py", run("export", "nvme:cc", "--to", "python").stdout)
    for layout in ("registers.py", "registers:cc"):
        output = succeeds(
            sys.executable, "-m", "bitlayout", "decode", layout, "0x4000", cwd=tmp_path
        )
        assert rows_of(output)["shn"][-1] == "NORMAL"
    assert "ZeroDivisionError" in run("list", written(tmp_path, "bad.py", "1 / 0")).stderr


def test_a_missing_file_is_not_taken_for_a_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, "board.py", "1 / 0")
    assert "board.yaml: can't be read" in run("check", "board.yaml").stderr


def test_the_version_names_the_engine():
    import bitlayout as bl

    assert (
        run("--version").stdout
        == f"bitlayout {bl.__version__} ({bl.load('pci')['status'].engine} engine)\n"
    )


def test_a_missing_extra_says_what_to_install():
    code = "import sys; sys.modules['lxml'] = None; import bitlayout as bl\ntry: bl.load('a.svd')\nexcept ImportError as e: print(e)"
    assert "install the 'svd' extra" in succeeds(sys.executable, "-c", code)
