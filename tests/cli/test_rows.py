"""What rows keep, lose and skip."""

import io
import json
import random
import struct

import pandas
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from support import draws, model_rules, run, written
from support.random_layouts import random_layout, randoms

import bitlayout as bl
from bitlayout.columns import batches
from bitlayout.rows.cutting import Spacing, blocks
from bitlayout.rows.parquet import read_parquet
from bitlayout.schema import limits

FORMATS = ["jsonl", "csv", "tsv", "parquet"]


def source_of(folder, fields, **keys):
    return written(folder, "a.json", json.dumps({"layouts": {"a": {"fields": fields, **keys}}}))


def round_trip(source, data, extension, *flags):
    """The bytes that come back, and the warnings of decoding."""
    rows = source.with_name(f"rows.{extension}")
    there = run("decode", source, "--file", "-", "-o", rows, *flags, stdin=data)
    assert there.exit_code == 0, there.stderr
    back = run("encode", source, "--file", rows, "-o", "-", *flags)
    assert back.exit_code == 0, back.stderr
    return back.stdout_bytes, there.stderr.splitlines()


def read_back(path):
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    return [json.loads(line) for line in path.read_text().splitlines()]


# A field, bytes that its value keeps, and bytes that it doesn't.
LOSSY = {
    "bool": ({"width": 8, "type": "bool"}, "01", "02"),
    "scale": ({"width": 64, "scale": 1e-9}, "0100000000000000", "0100000000000070"),
    "negative zero": ({"width": 8, "encoding": "sign_magnitude"}, "81", "80"),
    "missing": ({"width": 8, "missing": [254, 255], "default": 1}, "fe", "ff"),
    "text": ({"width": 24, "type": "text", "encoding": "nul_terminated"}, "610000", "610062"),
    "nan": ({"type": "float32"}, "0000c07f", "ffffffff"),
}


@pytest.mark.parametrize("extension", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("kind", LOSSY)
def test_bits_that_would_change_get_one_warning_and_raw_keeps_them(tmp_path, kind, extension):
    field, kept, lost = LOSSY[kind]
    inner = {"type": {"fields": {"y": field}}, "count": 2}
    source = source_of(tmp_path, {"x": field, "fine": field, "inner": inner})
    clean = bytes.fromhex(4 * kept)
    assert round_trip(source, clean, extension) == (clean, [])

    data = clean + bytes.fromhex(lost + 3 * kept) + 3 * bytes.fromhex(lost + 2 * kept + lost)
    again, warnings = round_trip(source, data, extension)
    if (kind, extension) == ("nan", "parquet") and again == data:
        assert warnings == []  # Parquet holds a NaN's payload.
    else:
        assert again != data
        assert [line.split(": ")[1:3] for line in warnings] == [
            ["row 1", "x"],
            ["row 2", "inner.y"],
        ]
        assert all("--raw" in line for line in warnings)
    assert round_trip(source, data, extension, "--raw") == (data, [])


@pytest.mark.parametrize("extension", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("kind", LOSSY)
def test_a_view_of_the_stored_bits_keeps_them(tmp_path, kind, extension):
    field, _, lost = LOSSY[kind]
    whole = {"at": 0, "width": 4 * len(lost), "view": "raw"}
    source = source_of(tmp_path, {"x": field, "whole": whole})
    assert round_trip(source, bytes.fromhex(lost), extension) == (bytes.fromhex(lost), [])


def valid_records(folder, rng):
    """A random layout's file, and records that pass its strict check."""
    layout = random_layout(rng, constraints=True, lossy=True)
    data = b"".join(model_rules.valid_record(rng, layout, "strict") for _ in range(5))
    return written(folder, "a.json", json.dumps({"layouts": {"a": layout}})), data


@settings(max_examples=draws(40))
@given(randoms)
def test_raw_rows_keep_every_bit_of_valid_records(tmp_path, rng):
    source, data = valid_records(tmp_path, rng)
    for extension in FORMATS:
        assert round_trip(source, data, extension, "--raw") == (data, [])


@settings(max_examples=draws(40))
@given(randoms)
def test_other_rows_warn_exactly_when_bits_would_change(tmp_path, rng):
    source, data = valid_records(tmp_path, rng)
    for extension in ("jsonl", "csv", "parquet"):
        rows = tmp_path / f"rows.{extension}"
        there = run("decode", source, "--file", "-", "-o", rows, stdin=data)
        assert there.exit_code == 0, there.stderr
        back = run("encode", source, "--file", rows, "-o", "-", "--check", "none")
        if back.exit_code == 0:
            assert (back.stdout_bytes != data) == ("--raw" in there.stderr), extension
        else:
            assert "raw" in there.stderr + back.stderr, back.stderr


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    "names", [["t"], ["a;b;c"], ["a;b;c", "d"], ["a", "b", "a;b"], [" a", " b"], [";"], ["sep=a"]]
)
def test_delimiters_in_names_and_text_come_back(tmp_path, extension, names):
    source = source_of(tmp_path, {name: {"width": 32, "type": "text"} for name in names})
    texts = [b"ab,\0", b"a;b\0", b"a\t\0\0", b"a|\0\0", bytes(4), b' "\0\0', b"}, {"]
    data = b"".join(text * len(names) for text in texts)
    assert round_trip(source, data, extension) == (data, [])


@pytest.mark.parametrize("extension", ["csv", "tsv"])
@pytest.mark.parametrize(
    "name", ["\na", "\r\na", "\ufeffa", "\ufeff", "a;;\nb", ",\n", '"\n', "d\n"]
)
def test_a_first_name_with_a_newline_or_a_mark_comes_back(tmp_path, extension, name):
    source = source_of(tmp_path, {name: {"width": 8}, "d": {"width": 8}})
    assert round_trip(source, b"\1\2\3\4", extension) == (b"\1\2\3\4", [])


def test_a_title_row_is_named_as_the_cause(tmp_path):
    source = source_of(tmp_path, {"n": {"width": 8}, "m": {"width": 8}})
    for rows, is_titled in (("Bench run,\nn,m\n1,2\n", True), ("n,other\n1,2\n", False)):
        result = run("encode", source, "--file", written(tmp_path, "a.csv", rows))
        assert (result.exit_code, "Remove any title" in result.stderr) == (1, is_titled)


@pytest.mark.parametrize(("name", "first"), [("a.csv", "n\r1\r"), ("a.jsonl", '{"n": 1}\n\n')])
def test_a_line_with_no_end_is_refused(tmp_path, monkeypatch, name, first):
    monkeypatch.setattr(limits, "SOURCE_BYTES", 1000)
    source = source_of(tmp_path, {"n": {"width": 8}})
    result = run("encode", source, "--file", written(tmp_path, name, first + " " * 100_000))
    assert (result.exit_code, "line 3: has more than 3,048 characters" in result.stderr) == (
        1,
        True,
    )


def test_a_name_with_delimiters_needs_no_quotes(tmp_path):
    source = source_of(tmp_path, {"a;b;c": {"width": 8}, "d": {"width": 8}})
    rows = written(tmp_path, "a.csv", "a;b;c,d\r\n1,2\r\n")
    assert run("encode", source, "--file", rows, "-o", "-").stdout_bytes == b"\1\2"


def test_a_comma_after_the_only_text_is_not_dropped(tmp_path):
    source = source_of(tmp_path, {"t": {"width": 32, "type": "text"}})
    result = run("encode", source, "--file", written(tmp_path, "a.csv", "t\nab,\n"))
    assert (result.exit_code, "put quotes around text that holds ','" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("name", "data", "flags"),
    [
        ("a.csv", "t;n\r\ncafé;3\r\n".encode("cp1252"), ["--encoding", "cp1252"]),
        ("a.csv", "t\tn\r\ncafé\t3\r\n".encode("utf-16"), []),
        ("a.jsonl", '{"t": "café", "n": 3}\r\n'.encode("utf-16"), []),
        ("a.csv", "t,n\rcafé,3\r".encode("mac-roman"), ["--encoding", "mac-roman"]),
    ],
)
def test_rows_in_the_encodings_that_people_save(tmp_path, name, data, flags):
    source = source_of(tmp_path, {"t": {"width": 40, "type": "text"}, "n": {"width": 8}})
    result = run("encode", source, "--file", written(tmp_path, name, data), "-o", "-", *flags)
    assert result.stdout_bytes == b"caf\xc3\xa9\x03"


@pytest.mark.parametrize("extension", FORMATS)
def test_no_value_comes_back_as_no_value(tmp_path, extension):
    speed = {"width": 8, "missing": 255, "default": 7}
    arm = {"at": 32, "type": {"fields": {"speed": speed}}, "when": {"kind": 1}}
    source = source_of(
        tmp_path, {"kind": {"width": 8}, "v": speed, "vs": {**speed, "count": 2}, "arm": arm}
    )
    data = bytes.fromhex("01ffff02ff 00ff01ff00 0103040506")
    assert round_trip(source, data, extension) == (data, [])
    alone = source_of(tmp_path, {"v": speed})
    assert round_trip(alone, b"\xff\x01\xff", extension) == (b"\xff\x01\xff", [])


@pytest.mark.parametrize("extension", ["jsonl", "parquet"])
def test_bad_records_are_skipped_and_counted_by_reason(tmp_path, extension):
    fields = {"n": {"width": 8, "max": 9}, "sum": {"width": 8, "checksum": "sum"}}
    source, rows = source_of(tmp_path, fields), tmp_path / f"rows.{extension}"
    data = bytes.fromhex("0101 0a0a 0203 0b0b 0404 05")
    assert run("decode", source, "--file", "-", "-o", rows, stdin=data).exit_code == 1
    result = run("decode", source, "--file", "-", "-o", rows, "--errors", "skip", stdin=data)
    assert (result.exit_code, read_back(rows)) == (0, [{"n": 1, "sum": 1}, {"n": 4, "sum": 4}])
    assert [line.split(":")[1] for line in result.stderr.splitlines()] == [
        " skipped 2 records for n; the first is row 1",
        " skipped 1 record for sum; the first is row 2",
        " skipped 1 record for being cut short; the first is row 5",
    ]


def test_a_table_keeps_the_row_numbers_of_the_input(tmp_path):
    source = source_of(tmp_path, {"n": {"width": 8, "max": 9}})
    result = run("decode", source, "--file", "-", "--errors", "skip", stdin=b"\xff\1\xff\2")
    assert result.stdout.split() == ["row", "n", "1", "1", "3", "2"]


@pytest.mark.parametrize("extension", ["jsonl", "parquet"])
def test_no_labels(tmp_path, extension):
    source = source_of(tmp_path, {"mode": {"width": 8, "enum": {"ON": 1}}})
    rows = tmp_path / f"rows.{extension}"
    run("decode", source, "--file", "-", "-o", rows, "--no-labels", stdin=b"\1\2")
    assert read_back(rows) == [{"mode": 1}, {"mode": 2}]
    assert run("encode", source, "--file", rows, "-o", "-").stdout_bytes == b"\1\2"


def test_json_lines_of_a_union_hold_the_chosen_fields_in_their_order(tmp_path):
    pair = {"fields": {"x": {"width": 4}, "y": {"width": 4}}}
    fields = {
        "tag": {"width": 8},
        "a": {"at": 8, "width": 16, "when": {"tag": 0}},
        "b": {"at": 8, "type": pair, "count": 2, "when": {"tag": 1}},
    }
    arguments = ["--file", "-", "--format", "jsonl", "--fields", "b.y,a,tag"]
    result = run("decode", source_of(tmp_path, fields), *arguments, stdin=b"\0\5\0\1\x21\x43\2\0\1")
    assert result.stdout.splitlines() == [
        '{"a": 5, "tag": 0}',
        '{"b": [{"y": 2}, {"y": 4}], "tag": 1}',
        '{"tag": 2}',
    ]
    assert result.stderr == "warning: row 2: undeclared bit 16 differs from the reset value\n"


class Counting(io.BytesIO):
    bytes_read = 0

    def read(self, size):
        data = super().read(size)
        self.bytes_read += len(data)
        return data


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def test_an_offset_and_a_stride_seek():
    plan, stream = bl.load("net")["udp"].plan, Counting(bytes(100_000))
    found = list(blocks(plan, stream, Spacing(50_000, 20_000, None), 1, live=False))
    assert (len(found), stream.bytes_read) == (3, 24)


def test_files_and_pipes_give_the_records_and_errors_of_a_bulk_call():
    codec, rng = bl.Codec({"fields": {"n": {"width": 24}}}), random.Random(1)

    def outcome(read):
        try:
            return read()
        except bl.DecodeError as error:
            return str(error)

    for _ in range(500):
        data = rng.randbytes(rng.randrange(40))
        offset, count = rng.choice([0, 1, 9, 45, 2**70]), rng.choice([None, 1, 4])
        spacing = Spacing(offset, rng.randint(3, 12), count)
        wanted = outcome(lambda: codec.unpack_columns(data, **vars(spacing))["n"].tolist())  # noqa: B023
        for stream in (io.BytesIO(data), Pipe(data)):
            found = blocks(codec.plan, stream, spacing, rng.randint(1, 5), live=True)
            records = (record for block in found for record in block.records())
            assert outcome(lambda: [int.from_bytes(one, "little") for one in records]) == wanted  # noqa: B023


@pytest.mark.parametrize(
    ("rows", "wanted"),
    [
        ("N,Level\n1,2\n", (1, 2.0)),
        ("n,level\n12.0,\N{MINUS SIGN}1.5\n", (12, -1.5)),
        ('n,level\n"1,234,567","-1,234.25"\n', (1234567, -1234.25)),
        ("n;level\n12,00;1.234,25\n", (12, 1234.25)),
        ("n;level\n1\u202f234;1\xa0234,5\n", (1234, 1234.5)),
        ("n,level\n1,1.125\n", (1, 1.125)),
        ("n;level\n1;1,125\n", (1, 1.125)),
        ('{"n": 12.0, "level": 3.0}\n', (12, 3.0)),
    ],
)
def test_numbers_and_headings_as_other_programs_spell_them(tmp_path, rows, wanted):
    source = source_of(tmp_path, {"n": {"width": 64}, "level": {"type": "float64"}})
    path = written(tmp_path, "a.jsonl" if rows[0] == "{" else "a.csv", rows)
    result = run("encode", source, "--file", path, "-o", "-")
    assert result.stdout_bytes == struct.pack("<Qd", *wanted), result.stderr


@pytest.mark.parametrize(
    "cell", ["12.5", "1.000", '"1,234"', "9007199254740992.0", "192.168.100.200", '"1,2"']
)
def test_what_may_not_be_the_integer_meant_is_refused(tmp_path, cell):
    source = source_of(tmp_path, {"n": {"width": 64}})
    result = run("encode", source, "--file", written(tmp_path, "a.csv", f"n\n{cell}\n"))
    assert (result.exit_code, "is not an integer" in result.stderr) == (1, True)


def test_a_heading_that_two_fields_could_mean_is_refused(tmp_path):
    source = source_of(tmp_path, {"ab": {"width": 8}, "AB": {"width": 8}})
    result = run("encode", source, "--file", written(tmp_path, "a.csv", "Ab\n1\n"))
    assert (result.exit_code, "has no field 'Ab'" in result.stderr) == (1, True)


def test_json_lines_spell_labels_bytes_and_floats_at_any_depth(tmp_path):
    inner = {
        "mode": {"width": 8, "enum": {"NaN": 1}},
        "key": {"width": 8, "type": "bytes"},
        "f": {"type": "float16"},
    }
    source = source_of(tmp_path, {"x": {"type": {"fields": inner}, "count": 2}})
    data = bytes.fromhex("01ab00fc 02cd003c 02000080 0200007e")
    lines = run("decode", source, "--file", "-", "--format", "jsonl", stdin=data).stdout
    assert lines.splitlines() == [
        '{"x": [{"mode": "NaN", "key": "ab", "f": "-Infinity"}, {"mode": 2, "key": "cd", "f": 1.0}]}',
        '{"x": [{"mode": 2, "key": "00", "f": -0.0}, {"mode": 2, "key": "00", "f": "NaN"}]}',
    ]


def test_one_record_as_json_warns_of_lost_bits_too(tmp_path):
    source = source_of(tmp_path, {"f": {"type": "float32"}})
    result = run("decode", source, "0x7fc00000", "0xffffffff", "--format", "json")
    assert (result.stdout, result.exit_code) == ('{"f": "NaN"}\n' * 2, 0)
    assert result.stderr.startswith("warning: row 1: f: ")


def test_parquet_is_read_in_batches_sized_by_its_columns(tmp_path, monkeypatch):
    arms = {f"a{arm}": {"at": 8, "width": 8, "when": {"tag": arm}} for arm in range(49)}
    source = source_of(tmp_path, {"tag": {"width": 8}, **arms})
    rows, data = tmp_path / "rows.parquet", b"\1\2" * 100
    run("decode", source, "--file", "-", "-o", rows, stdin=data)
    monkeypatch.setattr(batches, "BLOCK_BYTES", 1000)  # 20 rows of 50 one-byte columns.
    with rows.open("rb") as file:
        assert list(read_parquet(bl.load(source)["a"], file, None)) == [b"\1\2" * 20] * 5


def test_raw_parquet_is_not_taken_for_values(tmp_path):
    source, rows = source_of(tmp_path, {"n": {"width": 8, "scale": 2}}), tmp_path / "rows.parquet"
    run("decode", source, "--file", "-", "-o", rows, "--raw", stdin=b"\4")
    result = run("encode", source, "--file", rows)
    assert (result.exit_code, "encode with --raw" in result.stderr) == (1, True)


@pytest.mark.parametrize("extension", FORMATS)
def test_labels_that_look_like_something_else_come_back(tmp_path, extension):
    labels = [
        " X",
        "X",
        "-",
        "=a",
        "1,5",
        "1,234,567",
        "\N{MINUS SIGN}1",
        "missing",
        "TRUE",
        "true",
    ]
    field = {"width": 8, "enum": {label: n for n, label in enumerate(labels)}, "missing": 255}
    data = bytes([*range(len(labels) + 1), 255])
    assert round_trip(source_of(tmp_path, {"m": field}), data, extension) == (data, [])


@pytest.mark.parametrize(
    ("floats", "wanted"),
    [([5.0, None], [5, 255]), ([None, None], [255, 255]), ([5.5, None], []), ([2.0**53, 1.0], [])],
)
def test_integers_that_pandas_made_floats_of(tmp_path, floats, wanted):
    source, rows = source_of(tmp_path, {"n": {"width": 64, "missing": 255}}), tmp_path / "a.parquet"
    pandas.DataFrame({"n": floats}, index=[7, 3], dtype=float).to_parquet(rows)
    result = run("encode", source, "--file", rows, "-o", "-")
    assert result.stdout_bytes == b"".join(n.to_bytes(8, "little") for n in wanted)
    assert result.exit_code == (0 if wanted else 1)


@pytest.mark.parametrize("place", ["value", "page header"])
def test_damaged_parquet_is_refused_by_name(tmp_path, place):
    source, rows = source_of(tmp_path, {"n": {"width": 64}}), tmp_path / "rows.parquet"
    run("decode", source, "--file", "-", "-o", rows, stdin=b"abcdefgh")
    data = bytearray(rows.read_bytes())
    data[data.rindex(b"abcdefgh", 0, 100) if place == "value" else 4] ^= 0xFF
    result = run("encode", source, "--file", written(tmp_path, rows.name, bytes(data)))
    assert (result.exit_code, f"{rows}: is not a readable Parquet" in result.stderr) == (1, True)
