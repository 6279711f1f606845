"""Sequential layouts in bulk, as a user meets them."""

import json

import numpy as np
import pytest
from support import needs_native

import bitlayout as bl
from bitlayout.engines.storage import native

pa = pytest.importorskip("pyarrow")

LAYOUTS = {
    "point": {"fields": {"x": {"width": 4}, "y": {"width": 4, "enum": {"UP": 1}}}},
    "option": {
        "sequential": True,
        "fields": {
            "tag": {"width": 8, "enum": {"BATTERY": 1, "NOTE": 2, "AT": 3, "NONE": 4}},
            "length": {"width": 8},
            "value": {
                "size": "length",
                "switch": "tag",
                "cases": {"BATTERY": {"width": 16, "unit": "mV"}, "NOTE": "text", "AT": "point", "NONE": None},
            },
        },
    },
    "report": {
        "sequential": True,
        "fields": {
            "has_time": {"type": "bool"},
            "name": {"skip": 7, "type": "text", "size": {"prefix": 8}},
            "n": {"width": 8, "max": 20},
            "samples": {"type": "int", "width": 12, "count": "n"},
            "time": {"align": 1, "width": 32, "when": {"has_time": True}},
            "options": {"align": 1, "type": "option", "fill": {"prefix": 8}},
            "twice": {"value": "2 * time"},
        },
    },
}  # fmt: skip
FIRST = bytes.fromhex("00 01 61 03 01f0ff0200 04 02026869")
SECOND = bytes.fromhex("01 00 00 07000000 0c 0102e40c 030112 0400 0901ff")
NO_CASE = dict.fromkeys(["BATTERY", "NOTE", "AT", "NONE", "_"])
ROWS = [
    {
        "has_time": False, "name": "a", "n": 3, "samples": [1, -1, 2], "time": None,
        "options": [{"tag": "NOTE", "length": 2, "value": NO_CASE | {"NOTE": "hi"}}], "twice": None,
    },
    {
        "has_time": True, "name": "", "n": 0, "samples": [], "time": 7,
        "options": [
            {"tag": "BATTERY", "length": 2, "value": NO_CASE | {"BATTERY": 3300}},
            {"tag": "AT", "length": 1, "value": NO_CASE | {"AT": {"x": 2, "y": "UP"}}},
            {"tag": "NONE", "length": 0, "value": NO_CASE},
            {"tag": "9", "length": 1, "value": NO_CASE | {"_": b"\xff"}},
        ],
        "twice": 14,
    },
]  # fmt: skip


@pytest.fixture
def report(engine):
    return bl.load({"layouts": LAYOUTS}, engine=engine)["report"]


@pytest.fixture
def sequential(engine):
    def make(check="declared", **fields):
        layouts = {**LAYOUTS, "top": {"sequential": True, "fields": fields}}
        return bl.load({"layouts": layouts}, engine=engine, check=check)["top"]

    return make


def test_every_way_to_give_records(report):
    both = pa.array([b"?", FIRST, SECOND])[1:]
    padded = b"?" + FIRST.ljust(30, b"?") + SECOND
    for table in [
        report.unpack_arrow(FIRST + SECOND),
        report.unpack_arrow(b"?" + FIRST + SECOND + b"?", offset=1, count=2),
        report.unpack_arrow(SECOND + FIRST, offsets=[len(SECOND), 0]),
        report.unpack_arrow(padded, offset=1, stride=30),
        report.unpack_arrow([FIRST, bytearray(SECOND)]),
        report.unpack_arrow(np.array([FIRST, SECOND], object)),
        report.unpack_arrow(both),
        report.unpack_arrow(both.dictionary_encode()),
        report.unpack_arrow(pa.chunked_array([[FIRST], [], [SECOND]], pa.large_binary())),
    ]:
        table.validate(full=True)
        assert table.to_pylist() == ROWS
        assert table.schema == report.unpack_arrow(b"").schema == report.unpack_arrow([]).schema


def test_types_and_notes(report):
    table = report.unpack_arrow(SECOND, labels=False, fields=["options", "samples"])
    assert table.column_names == ["options", "samples"]
    assert table.schema.field("samples").type == pa.list_(pa.int16())
    option = table.schema.field("options").type.value_type
    assert json.loads(option.field("tag").metadata[b"labels"])["NOTE"] == 2
    assert option.field("value").type.field("BATTERY").metadata == {b"unit": b"mV"}
    assert [one["tag"] for one in table["options"][0].as_py()] == [1, 3, 4, 9]


def test_an_absent_enum_adds_nothing_to_its_dictionary(report):
    cases = report.unpack_arrow(SECOND)["options"].chunk(0).values.field("value")
    assert cases.field("AT").field("y").dictionary.to_pylist() == ["UP"]


def test_a_fixed_array_of_layouts_is_a_list_of_structs_and_a_nested_layout_is_dotted(sequential):
    codec = sequential(k={"width": 8}, at={"type": "point"}, path={"type": "point", "count": 2, "when": "k"})  # fmt: skip
    data = bytes.fromhex("00 21  01 00 1354")
    table = codec.unpack_arrow(data, labels=False)
    assert table.to_pydict() == {
        "k": [0, 1], "at.x": [1, 0], "at.y": [2, 0], "path": [None, [{"x": 3, "y": 1}, {"x": 4, "y": 5}]],
    }  # fmt: skip
    assert codec.unpack_arrow(data, fields="at").column_names == ["at.x", "at.y"]
    assert codec.pack_columns(table) == data


def test_a_layout_inside_itself_is_binary(sequential):
    codec = sequential(n={"width": 8}, children={"type": "top", "count": "n"})
    table = codec.unpack_arrow(b"\2\1\0\0")
    assert table.to_pylist() == [{"n": 2, "children": [b"\1\0", b"\0"]}]
    assert codec.pack_columns(table.drop_columns("n")) == b"\2\1\0\0"
    with pytest.raises(bl.EncodeError, match=r"row 0: children\[0\]"):
        codec.pack_columns({"children": [[b"\0\0"]]})


def test_a_layout_with_no_fields_is_null(sequential):
    empty = {"type": {"sequential": True, "fields": {}}}
    codec = sequential(k={"width": 8}, a=empty, b=empty | {"count": "k"}, c={"switch": "k", "cases": {2: empty}})  # fmt: skip
    table = codec.unpack_arrow(b"\2")
    assert table.to_pylist() == [{"k": 2, "b": [None, None], "c": {"2": None}}]
    assert codec.pack_columns(table.drop_columns("k")) == b"\2"


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_data_frame_packs(report, library):
    module, table = pytest.importorskip(library), report.unpack_arrow(FIRST + SECOND)
    is_polars = library == "polars"
    frame = (
        module.from_arrow(table) if is_polars else table.to_pandas(types_mapper=module.ArrowDtype)
    )
    assert report.pack_columns(frame) == FIRST + SECOND


def test_text_that_is_not_utf8_makes_the_column_binary(sequential):
    codec = sequential(name={"type": "text", "terminator": "00"})
    table = codec.unpack_arrow(b"a\0\xff\0")
    assert table["name"].to_pylist() == [b"a", b"\xff"]
    assert codec.pack_columns(table) == b"a\0\xff\0"


def test_unchecked_text_that_is_not_in_its_charset_has_its_row(sequential):
    codec = sequential("none", names={"type": "text", "charset": "ascii", "size": 1, "count": {"prefix": 8}})  # fmt: skip
    with pytest.raises(bl.DecodeError, match=r"row 1: names: .* is not ascii"):
        codec.unpack_arrow(b"\2ab\1\xff")


def test_the_type_of_a_value_follows_from_its_expression(sequential):
    numbers = {"high": {"width": 32}, "low": {"width": 32}}
    values = {"joined": "high << 32 | low", "less": "low - high", "same": "low == high", "far": "joined * 4"}  # fmt: skip
    codec = sequential(**numbers, **{name: {"value": text} for name, text in values.items()})
    table = codec.unpack_arrow(b"\xff" * 4 + bytes(4), fields=["joined", "less", "same"])
    assert table.to_pylist() == [{"joined": 2**64 - 2**32, "less": 1 - 2**32, "same": False}]
    with pytest.raises(bl.DecodeError, match=r"row 1: far: .* does not fit its column of uint64"):
        codec.unpack_arrow(bytes(8) + b"\xff" * 8)


@pytest.mark.parametrize(
    ("given", "options", "words"),
    [
        (FIRST + SECOND[:-1], {}, "row 1: options: needs 12 bytes, but 11 are left"),
        ([FIRST, SECOND + b"\0"], {}, "row 1: report takes 20 bytes here, but found 21"),
        ([FIRST, None], {}, "row 1: needs the bytes of a record, not None"),
        (pa.array([FIRST, None]), {}, "row 1: needs the bytes of a record, not None"),
        (pa.array(["a"]), {}, "needs a column of binary values"),
        ([FIRST], {"offset": 1}, "each value is one record"),
        (FIRST, {"count": 2}, "needs 2 records of report, but found 1"),
        (FIRST, {"offsets": [0, 99]}, "row 1: offset 99 is outside"),
        (FIRST, {"fields": ["nmae"]}, "did you mean 'name'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(report, given, options, words):
    with pytest.raises(bl.DecodeError, match=words):
        report.unpack_arrow(given, **options)


def test_valid_rows_go_on_past_a_record_whose_end_is_known(report):
    too_many = bytes.fromhex("00 00 16") + bytes(34)
    assert report.valid_rows(FIRST + too_many + SECOND).tolist() == [True, False, True]
    assert report.valid_rows([FIRST[:3], SECOND]).tolist() == [False, True]
    with pytest.raises(bl.DecodeError, match="row 1"):
        report.valid_rows(FIRST + SECOND[:3])


def test_threads_give_the_same_table_and_the_first_error(report, monkeypatch):
    monkeypatch.setattr("bitlayout.columns.program_runner.BYTES_PER_THREAD", 1024)
    records = [FIRST, SECOND, SECOND] * 9
    table = report.unpack_arrow(records, threads=4)
    assert table.to_pylist() == [ROWS[0], ROWS[1], ROWS[1]] * 9
    assert report.pack_columns(table, threads=4) == b"".join(records)
    records[11] = records[25] = b""
    assert np.flatnonzero(~report.valid_rows(records, threads=4)).tolist() == [11, 25]
    with pytest.raises(bl.DecodeError, match="row 11"):
        report.unpack_arrow(records, threads=4)


@needs_native
def test_the_native_engine_leaves_no_good_row_to_python(monkeypatch):
    monkeypatch.delattr("bitlayout.sequences.tables.reader.Reader._in_python")
    monkeypatch.delattr("bitlayout.sequences.tables.row_packer.RowPacker.pack")
    report = bl.load({"layouts": LAYOUTS})["report"]
    table = report.unpack_arrow(FIRST + SECOND)
    for columns in table, table.drop_columns(["n", "has_time"]), table.to_pydict():
        assert report.pack_columns(columns) == FIRST + SECOND
    assert report.raw.pack_columns(report.raw.unpack_arrow([FIRST, SECOND])) == FIRST + SECOND


@needs_native
@pytest.mark.parametrize("firsts", [0, 600, 19_000])
def test_the_first_records_may_be_unlike_the_rest(firsts):
    report = bl.load({"layouts": LAYOUTS})["report"]
    choices = [0] * firsts + [1] * (20_000 - firsts)
    records = [(FIRST, SECOND)[choice] for choice in choices]
    wanted = report.unpack_arrow([FIRST, SECOND]).take(choices)
    assert report.unpack_arrow(records, threads=1).equals(wanted)
    assert report.unpack_arrow(b"".join(records)).equals(wanted)
    assert report.pack_columns(wanted, threads=1) == b"".join(records)


def altered(value):
    """Each way to change one part of a nested description."""
    if isinstance(value, tuple):
        yield from (value[1:], (*value, None))
        for index, part in enumerate(value):
            yield from ((*value[:index], other, *value[index + 1 :]) for other in altered(part))
    elif value is None or isinstance(value, int):
        yield from (None, -1, 0, 1, 3, 1 << 40, (value or 0) + 1)
    else:
        data = bytes(memoryview(value))
        yield from (None, b"", data[:-4], b"\x7f" * len(data), b"\xff" * len(data))


@needs_native
@pytest.mark.parametrize("name", ["gather_rows", "pack_rows"])
def test_c_refuses_or_survives_a_forged_description(name, monkeypatch):
    report, calls, call = bl.load({"layouts": LAYOUTS})["report"], [], getattr(native, name)
    monkeypatch.setattr(native, name, lambda *given: calls.append(given) or call(*given))
    report.pack_columns(report.unpack_arrow([FIRST, SECOND]))
    (tree, *rest), refused = calls[0], 0
    for forged in altered(tuple(rest)):
        try:
            call(tree, *forged)
        except (ValueError, TypeError, OverflowError):
            refused += 1
    assert refused > 200


def test_unpack_columns_points_to_arrow(report):
    with pytest.raises(bl.LayoutError, match="unpack_arrow"):
        report.unpack_columns(FIRST)


def test_packing_solves_what_is_left_out_or_null(report):
    table = report.unpack_arrow(FIRST + SECOND)
    assert report.pack_columns(table.drop_columns(["n", "has_time"])) == FIRST + SECOND
    assert report.pack_columns(table.set_column(2, "n", pa.array([None, 0]))) == FIRST + SECOND
    notes = {"name": "a", "samples": np.array([[1, -1, 2]]), "options": [[{"tag": 2, "value": "hi"}]]}  # fmt: skip
    assert report.pack_columns(notes) == FIRST
    assert report.pack_columns({"name": ["b"]}, base=FIRST) == FIRST.replace(b"a", b"b")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"n": 1}, "row 1: samples: "),
        ({"name": None}, "row 1: name: has no value"),
        ({"samples": None}, "row 1: samples: has no value"),
        ({"samples": [5000], "n": 1}, r"row 1: samples\[0\]: 5000"),
        ({"samples": [None], "n": 1}, r"row 1: samples\[0\]: has no value"),
        ({"time": None}, "row 1: time: has no value"),
        ({"has_time": False}, "row 1: time: exists only when"),
        ({"options": [{"tag": "BATTERY", "value": {}}]}, r"options\[0\].value: has no value"),
        ({"options": [{"tag": "9", "value": {"_": b"", "NOTE": ""}}]}, "all but one must be null"),
        ({"options": [{"tag": "NOTE", "value": {"_": b""}}]}, r"options\[0\].value: "),
    ],
    ids=str,
)  # fmt: skip
def test_packing_refuses(report, change, words):
    table = pa.Table.from_pylist([ROWS[0], ROWS[1] | change], report.unpack_arrow(b"").schema)
    with pytest.raises(bl.EncodeError, match=words):
        report.pack_columns(table)


def test_a_value_in_the_wrong_case_is_refused(sequential):
    codec = sequential(k={"width": 8}, v={"switch": "k", "cases": {1: {"width": 8}, 2: {"width": 8}}})  # fmt: skip
    table = codec.unpack_arrow(b"\1\5\2\6").set_column(0, "k", pa.array([1, 1]))
    with pytest.raises(bl.EncodeError, match="row 1: v: is given in the case 2, but k is for 1"):
        codec.pack_columns(table)


def test_every_vector_goes_to_a_table_and_back(corpus, engine):
    lines = (corpus / "vectors/sequential.jsonl").read_text(encoding="utf-8").splitlines()
    for vector in map(json.loads, lines):
        if vector["kind"] == "round_trip" and vector["bytes"] is not None:
            print(vector["name"])  # Shown if it fails.
            codec = bl.load(vector["document"], engine=engine)[vector["layout"]]
            data = bytes.fromhex(vector["bytes"])
            records = data * 2 if codec.size else [data, data]
            again = codec.pack(codec.unpack_dict(data))
            assert codec.pack_columns(codec.unpack_arrow(records)) == again * 2
