"""Sequential records in `decode`, `encode` and `diff`."""

import json
import random

import pytest
from support import draws, run, written
from support.random_sequences import RandomSequence, damaged
from support.sample_sequences import REPORT, UART

import bitlayout as bl

TREE = """\
report: 13 bytes
Field       Offset  Size     Bytes           Value
has_time    0       1 bit    00              false
name        1       2        01 61           'a'
n           3       1        03              3
samples     4       36 bits  01 f0 ff 02 00  [1, -1, 2]
options     9       4                        1 element
└ [0]       9       4
  ├ tag     9       1        02              NOTE (2)
  ├ length  10      1        02              2
  └ value   11      2        68 69           'hi'
"""
ARCHIVE = """
layouts:
  archive:
    sequential: true
    fields:
      flags: {type: {byte_order: big, bit_order: msb0, fields: {a: {width: 8}, b: {width: 16}}}}
      at: {width: 8}
      entry: {type: entry, seek: at}
  entry: {sequential: true, fields: {id: {width: 8}, kind: {width: 8}, more: {width: 16}}}
"""


@pytest.fixture
def uart(tmp_path):
    return written(tmp_path, "uart.yaml", UART)


def lines(result):
    return [" ".join(line.strip("│├└ ").split()) for line in result.stdout.splitlines()]


def test_a_record_is_a_tree_however_it_is_given(uart, tmp_path):
    file = written(tmp_path, "one.bin", bytes.fromhex(REPORT))
    for given in (["--bytes", REPORT], REPORT.split(), ["--file", file]):
        result = run("decode", uart, *given)
        assert (result.exit_code, result.stdout) == (0, TREE)
    assert run("decode", uart, "--file", "-", stdin=file.read_bytes()).stdout == TREE


def test_an_error_is_marked_after_all_that_was_read(uart):
    result = run("decode", uart, "--bytes", REPORT[:-3])
    assert result.exit_code == 1
    assert lines(result)[0] == "report: stopped at byte 11"
    assert lines(result)[-2:] == [
        "length 10 1 02 2",
        "value 11 68 <- stopped here: needs 2 bytes, but 1 is left",
    ]
    assert "options[0].value: needs 2 bytes" in result.stderr


def test_a_run_that_is_cut_short_shows_its_whole_fields(tmp_path):
    result = run("decode", written(tmp_path, "a.yaml", ARCHIVE), "--bytes", "01 0203 04 09 08 07")
    assert result.exit_code == 1
    assert lines(result)[2:] == [
        "flags 0 3",
        "a 0 1 01 1",
        "b 1 2 02 03 0x203 (515)",
        "at 3 1 04 4",
        "entry 4",
        "id 4 1 09 9",
        "kind 5 1 08 8",
        "more 6 07 <- stopped here: needs 2 bytes, but 1 is left",
    ]


def test_an_offset_that_leads_nowhere_and_an_empty_file(tmp_path):
    source = written(tmp_path, "a.yaml", ARCHIVE)
    assert lines(run("decode", source, "01 0203 09"))[-1].startswith("entry <- stopped here: its")
    assert run("decode", source, "--file", written(tmp_path, "empty", b"")).exit_code == 1


def test_broken_rules_and_spare_bytes_are_marked(uart):
    result = run("decode", uart, "--bytes", "00 00 c8" + "00" * 300)
    assert result.exit_code == 1
    assert lines(result)[-1] == "<- too many: requires n < 200 (n is 200)"
    assert "0, ... 188 more]" in result.stdout
    spare = run("decode", f"{uart}:option", "--bytes", "03 00 ff")
    assert (spare.exit_code, lines(spare)[-1]) == (1, "<- 1 byte left over: ff")


def test_what_is_long_is_cut_but_never_what_is_wrong(uart):
    data = "00 ff" + "61" * 255 + "00" + "03 00" * 100 + "01 01 00"
    short, whole = (run("decode", uart, "--bytes", data, *flags) for flags in ([], ["--all"]))
    assert "... 52 more" in lines(short)
    assert "a" * 61 not in short.stdout and "[99]" not in short.stdout
    assert "stopped here" in lines(short)[-1]
    assert "a" * 255 in whole.stdout and "[99]" in whole.stdout


def test_text_cannot_act_on_the_terminal(tmp_path):
    field = {"type": "text", "size": 4, "unit": "\x1b[2J", "description": "\x07"}
    document = {"layouts": {"m": {"sequential": True, "fields": {"a\u202e": field}}}}
    source = written(tmp_path, "m.json", json.dumps(document))
    result = run("decode", source, "--bytes", "1b 5b 48 0d", "--describe")
    assert result.exit_code == 0
    assert all(line.isprintable() for line in result.stdout.split("\n"))


def test_a_layout_that_may_leave_bytes_is_the_start_of_a_file(tmp_path):
    text = "layouts: {block: {sequential: true, rest: true, fields: {a: {width: 16, const: 1}}}}"
    source = written(tmp_path, "block.yaml", text)
    for data, trees in ((b"\1\0\1\0", 2), (b"\1\0\2\0", 1), (b"\1\0\1", 1)):
        result = run("decode", source, "--file", written(tmp_path, "data", data))
        assert (result.exit_code, result.stdout.count("Field")) == (0, trees)
    assert lines(result)[0] == "block: 2 bytes, with 1 after it"


def test_a_file_of_records_is_a_tree_for_each(uart, tmp_path):
    file = written(tmp_path, "options.bin", bytes.fromhex("ff 0300 020161 0300"))
    result = run("decode", f"{uart}:option", "--file", file, "--offset", 1, "--count", 2)
    assert [line for line in lines(result) if line.startswith("option")] == [
        "option at 1: 2 bytes",
        "option at 3: 3 bytes",
    ]


@pytest.mark.parametrize(
    "values",
    [
        ["samples=1,-1,0x2", "options[0].tag=NOTE", "options[0].value=hi"],
        ["samples=[1, -1, 2]", "options=[{tag: NOTE, value: hi}]"],
        ["samples[1]=-1", "samples[0]=1", "samples[2]=2", 'options[0]={"tag":2,"value":"hi"}'],
    ],
)
def test_encode_takes_lists_and_nested_values(uart, values):
    assert run("encode", uart, "name=a", *values).stdout == f"bytes: {REPORT}\n"


def test_a_case_says_what_its_text_means(uart):
    options = "options=[{tag: 1, value: 10}, {tag: 2, value: 10}, {tag: 9, value: 10}]"
    assert run("encode", uart, options).stdout.endswith("01 02 0a 00 02 02 31 30 09 01 10\n")
    assert run("encode", uart, "name=", "--base", REPORT).stdout == f"bytes: 00 00{REPORT[8:]}\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["encode", "samples[1]=1"], "samples[0]: is not given"),
        (["encode", "samples=1", "samples[0]=1"], "given twice"),
        (["encode", "options=[{tag: 1, tag: 2}]"], "options[0].tag: is given twice"),
        (["encode", "options=[{tag: 1"], "is not a list"),
        (["encode", "options[0].tga=1"], "did you mean 'tag'"),
        (["encode", "samples[0]=1", "--base", REPORT], "give an array whole"),
        (["encode", "n=1", "--base", REPORT, "--write"], "report is sequential"),
        (["decode", "--bytes", REPORT, "--diagram"], "report is sequential"),
        (["decode", "--bytes", REPORT, "--fields", "nmae"], "did you mean 'name'"),
        (["show", "--plan"], "report is sequential"),
        (["diff", REPORT, "00"], "error in B: name: needs 1 byte"),
    ],
)
def test_what_is_refused(uart, arguments, words):
    result = run(arguments[0], uart, *arguments[1:])
    assert result.exit_code == 1 and words in result.stderr


def test_dump_refuses_by_name(uart, tmp_path):
    log = written(tmp_path, "log.txt", "0x100: 0x00000001 0x00000002\n")
    for flags in ([], ["--at", "0x100"]):
        result = run("dump", f"{uart}:report", log, *flags)
        assert result.exit_code == 1 and "report is sequential" in result.stderr


def test_diff_lists_values_by_their_paths(uart):
    assert lines(run("diff", uart, REPORT, "01 0161 02 01e0ff 07000000 0102e40c")) == [
        "Field A B Unit",
        "has_time false true",
        "n 3 2",
        "samples[1] -1 -2",
        "time absent 7",
        "samples[2] 2 absent",
        "options[0].tag NOTE (2) BATTERY (1)",
        "options[0].value 'hi' 0xce4 (3300) mV",
    ]
    assert lines(run("diff", uart, REPORT, REPORT)) == ["no difference"]
    assert "padding" in run("diff", uart, REPORT, "80" + REPORT[2:]).stdout


@pytest.mark.parametrize("seed", range(draws(90)))
def test_any_bytes_give_a_tree_and_json_encodes_back(seed, tmp_path):
    rng = random.Random(seed)
    drawn = RandomSequence(rng)
    source = f"{written(tmp_path, 'drawn.json', json.dumps(drawn.document))}:top"
    codec = bl.load(drawn.document)["top"]
    data = codec.pack(drawn.given())
    values = json.loads(run("decode", source, "--bytes", data.hex(), "--format", "json").stdout)
    # Text is typed as it is, and all else as JSON.
    typed = (
        f"{k}={v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)}"
        for k, v in values.items()
        if v is not None
    )
    assert run("encode", source, *typed).stdout.split()[1:] == data.hex(" ").split()
    for one in (data, damaged(rng, data), data[: len(data) // 2]):
        result = run("decode", source, "--bytes", one.hex())
        try:
            codec.unpack_dict(one)
            assert (result.exit_code, result.stderr) == (0, "")
        except bl.DecodeError as error:
            assert result.exit_code == 1 and "<- " in result.stdout
            assert str(error) in result.stderr or "left over" in str(error)
