from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from support import CATALOGS, model, run, written
from support.random_layouts import random_layout, randoms

import bitlayout as bl
from bitlayout.diagrams.grid import rows_of
from bitlayout.diagrams.text import text_diagram


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg) if element.text]


def test_scattered_pieces_are_labelled_as_in_the_risc_v_manual():
    names = [text for text in texts(bl.load("riscv")["b_type"]._repr_svg_()) if not text.isdigit()]
    assert names[2:] == [
        "imm[12]",
        "imm[10:5]",
        "rs2",
        "rs1",
        "funct3",
        "imm[4:1]",
        "imm[11]",
        "opcode",
    ]


def test_a_record_draws_its_values_and_only_its_own_arm():
    codec = bl.load("nvme")["submission_entry"]
    assert {"opcode = IDENTIFY", "opcode = WRITE", "view dwords"} <= set(texts(codec._repr_svg_()))
    shown = texts(codec.unpack(codec.pack(opcode="READ", slba=0xABCDEF))._repr_svg_())
    assert ({"READ", "0xabcdef"} <= set(shown), "cns" in shown) == (True, False)


@settings(max_examples=60)
@given(randoms)
def test_exactly_the_undeclared_bits_are_shaded(rng):
    layout = random_layout(rng)
    top = 8 * model.size_of(layout) - 1
    used = {
        weight if layout["bit_order"] == "lsb0" else top - weight
        for field in layout["fields"].values()
        for element in range(field.get("count", 1))
        for weight in model.weights(layout, field, element)
    }
    shaded = set()
    for row in rows_of(bl.Codec(layout).plan, 32):
        for cell in (cell for strip in row.strips for cell in strip.cells if not cell.name):
            numbers = row.numbers[cell.column : cell.column + cell.width]
            shaded |= {
                number + 32 * repeat for number in numbers for repeat in range(row.repeats + 1)
            }
    assert shaded == set(range(layout["width"])) - used


@pytest.mark.parametrize("columns", [20, 40, 80, 133])
def test_the_terminal_diagram_fits_and_names_every_field(columns):
    for codec in (one for source in CATALOGS for one in bl.load(source).values() if one.size):
        lines = text_diagram(codec.plan, columns)
        assert max(map(len, lines)) <= columns
        assert all(name in "".join(lines) for name in codec.schema.fields)
    shown = run("show", "nvme:submission_entry", env={"COLUMNS": str(columns)}).stdout
    assert max(map(len, shown.splitlines())) <= columns


def test_a_huge_record_is_drawn_short():
    lines = text_diagram(bl.Codec({"fields": {"bits": {"count": 8_000_000}}}).plan, 80)
    assert len(lines) < 20
    assert "and so on, to bit 7999967" in lines


def row_labels(layout, row_bits=32):
    rows = rows_of(bl.Codec(layout).plan, row_bits)
    return [[c.name for strip in row.strips for c in strip.cells if c.name] for row in rows]


def test_each_row_labels_its_own_part_as_in_the_intel_manual():
    low, high = row_labels(bl.load("x86")["segment_descriptor"].schema)
    assert low == ["base[15:0]", "limit[15:0]"]
    assert [n for n in high if "[" in n] == ["base[31:24]", "limit[19:16]", "base[23:16]"]


@pytest.mark.parametrize(
    ("orders", "field", "labels"),
    [
        ({}, {"at": "55:8"}, ["x[23:0]", "x[47:24]"]),
        ({}, {"at": "51:12", "scale": 4096}, ["x[31:12]", "x[51:32]"]),
        ({"byte_order": "big", "bit_order": "msb0"}, {"at": "8:55"}, ["x[47:24]", "x[23:0]"]),
        ({}, {"at": "47:24", "byte_order": "big"}, ["x[23:16]", "x[15:0]"]),
        ({}, {"width": 24, "count": 2}, ["x[1][7:0]", "x[0]", "x[1][23:8]"]),
        ({}, {"width": 64, "type": "bytes"}, ["x", "x"]),
    ],
)
def test_a_field_that_crosses_rows(orders, field, labels):
    assert [
        name for row in row_labels({**orders, "fields": {"x": field}}) for name in row
    ] == labels


def test_a_record_draws_its_values_as_tables_show_them():
    fields = {
        "speed": {"width": 16, "scale": 0.1},
        "gone": {"width": 16, "missing": 0xFFFF},
        "minutes": {"width": 16, "encoding": "bcd"},
        "trim": {"width": 16, "encoding": "sign_magnitude"},
        "curve": {"width": 16, "polynomial": [0.5, 0, 2]},
        "flags": {"width": 16, "display": "binary"},
        "host": {"width": 32, "display": "ipv4"},
    }
    record = bl.Codec({"fields": fields}).unpack(bytes.fromhex("0300ffff5900058003000500010200c0"))
    wanted = {"0.3", "missing", "59", "-5", "18.5", "192.0.2.1"}
    drawn = set(texts(record._repr_svg_()))
    assert wanted - drawn == set()
    assert [int(text, 2) for text in drawn if text.startswith("0b")] == [5]


@pytest.mark.parametrize(("flags", "drawn"), [([], "FAST"), (["--no-labels"], "42")])
def test_a_diagram_has_labels_or_numbers_as_its_table_does(flags, drawn, tmp_path):
    text = "layouts: {a: {fields: {mode: {width: 8, enum: {FAST: 42}}}}}"
    shown = run("decode", written(tmp_path, "a.yaml", text), "42", "--diagram", *flags).stdout
    boxed = [line.strip("│ ") for line in shown.splitlines() if line.startswith("│")]
    assert boxed == ["mode", drawn]


def test_show_words_each_key_for_values(tmp_path):
    text = """layouts: {a: {fields: {
        curve: {width: 8, polynomial: [1.5, -2, 0, 0.25], missing: {min: 250}},
        name: {width: 16, type: text, encoding: space_padded},
        sum: {width: 8, checksum: {algorithm: sum, stop: 2, prefix: "02 60"}}}}}"""
    table = run("show", written(tmp_path, "a.yaml", text)).stdout
    words = [
        "1.5 - 2",
        " x + 0.25 x^3",
        "250",
        "text, space_padded",
        "sum of bytes [:2], prefix 02",
    ]
    assert [one for one in words if one not in table] == []
