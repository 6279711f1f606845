"""What a table says of values, arrays and orders. Expected values are worked out by hand."""

import pytest
from support import run, warned, written

import bitlayout as bl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def loaded(folder, text, name="t.csv", **options):
    return bl.load(written(folder, name, text), **options)


def one_byte(folder, headings, cells, **options):
    return loaded(folder, f"Field,Bits,{headings}\nt,7:0,{cells}\n", **options)


@pytest.mark.parametrize(
    ("headings", "cells", "value"),
    [
        ("Scale,Offset,Unit", "0.5,-40,degC", 24.0),
        ("Factor,Offset", '"0,5",40', 104.0),
        ("Offset,Unit,Scale", "\u221240,degC,1/2", 24.0),
        ("Scale,Unit,Offset", "2^-1,degC,40", 104.0),
        ("Offset,Unit", "-40,degC", 88),
        ("Resolution,Offset", "0.5 °C/bit,-40 °C", 24.0),
        ("LSB,Unit", "0.25,V", 32.0),
        ("Scaling Factor", "x10", 1280),
        ("Formula", "(raw - 28) / 8", 12.5),
        ("Conversion", "y = 0.5x^2 - 2x + 1", 7937.0),
        ("Conversion,Scale", "HEX,1.0", 128),
        ("Signed", "Yes", -128),
        ("Signed", "FALSE", 128),
        ("Unsigned", "no", -128),
        ("Sign,Scale", "signed,0.5", -64.0),
        ("Value Type", "Signed", -128),
        ("Format", "two's complement", -128),
        ("Encoding", "BCD", 80),
        ("Type", "sign-magnitude", 0),
        ("Multiplexed,Gain", "no,1", 128),
    ],
)
def test_a_value_is_what_its_columns_say(headings, cells, value, tmp_path):
    catalog = one_byte(tmp_path, headings, cells)
    assert (catalog["t"].unpack_dict(b"\x80"), catalog.warnings) == ({"t": value}, [])


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Scale", "see table 4"),
        ("Scale", "0"),
        ("Scale", '"1,000"'),
        ("Scale", "16-Jan"),
        ("Scale", "2024-10-16"),
        ("Scale", "256 LSB/g"),
        ("Scale (LSB/g)", "256"),
        ("Scale", "10 mV"),
        ("Scale,Offset", "0.5,ambient"),
        ("Resolution", "8"),
        ("Formula", "10*ln(x)"),
        ("Formula", "9**9**9**9*x"),
        ("Calibration", "0 57.3"),
        ("Scale,Formula", "2,3*x"),
        ("Gain", "10"),
        ("C0,C1", "-40,0.5"),
        ("Fractional bits", "4"),
        ("Format", "Q4.4"),
        ("Min,Max", "-40,85"),
    ],
)
def test_a_calibration_that_cannot_be_taken_leaves_counts(headings, cells, tmp_path):
    catalog = one_byte(tmp_path, f"Unit,{headings}", f"V,{cells}")
    assert catalog["t"].unpack_dict(b"\x80") == {"t_raw": 128}
    assert catalog["t"].schema.fields["t_raw"].unit is None and warned(catalog, "'t_raw'")


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Signed", "maybe"),
        ("Type,Signed", "uint8,yes"),
        ("Mux Value", "2"),
        ("Word Swap", "yes"),
        ("Type", "f32"),
        ("Byte Order", "little"),
    ],
)
def test_a_field_in_doubt_is_left_out(headings, cells, tmp_path):
    text = f"Field,Bits,{headings}\nok,3:0\nt,19:4,{cells}\n"
    catalog = loaded(tmp_path, text, byte_order="big")
    assert list(catalog["t"].schema.fields) == ["ok"] and warned(catalog, "t.t", "left out")


def test_options_settle_a_column_in_doubt(tmp_path):
    for columns, value in (("scale:Gain,condition:", 20), ("conversion:,condition:", 2)):
        catalog = one_byte(tmp_path, "Gain,Mux", "10,3", columns=columns)
        assert (catalog["t"].unpack_dict(b"\x02"), catalog.warnings) == ({"t": value}, [])
    assert one_byte(tmp_path, "Teiler", "10")["t"].unpack_dict(b"\x02") == {"t_raw": 2}
    assert list(one_byte(tmp_path, "Teiler", "10", columns="conversion:")["t"].schema.fields) == [
        "t"
    ]


def test_two_offsets_are_an_address_and_a_term(tmp_path):
    catalog = loaded(tmp_path, "Register,Offset,Field,Bits,Scale,Offset\nr,0x10,t,7:0,2,5")
    assert (catalog.map[0].address, catalog["r"].from_int(3).t) == (0x10, 11)


@pytest.mark.parametrize(
    ("headings", "cells", "bounds"),
    [
        ("Signed,Min,Max", "Yes,-40,85", (-40, 85)),
        ("Range", "1..200", (1, 200)),
        ("Values", "1 to 0x10", (1, 16)),
        ("Scale,Offset,Valid Range", "0.5,-40,-20 to 60.5", (-20, 60.5)),
        ("Minimum,Maximum", "0,0", (None, None)),
        ("Scale,Offset,Min,Max", "0.5,-40,0,255", (None, None)),
        ("Scale,Max (raw)", "2,100", (None, None)),
    ],
)
def test_bounds(headings, cells, bounds, tmp_path):
    field = one_byte(tmp_path, headings, cells)["t"].schema.fields["t"]
    assert (field.min, field.max) == bounds


@pytest.mark.parametrize(
    "cell",
    [
        "0=IDLE, 1=RUN, 2=STOP",
        "0: IDLE\n1: RUN\n2: STOP\n3: Reserved",
        "00 = IDLE; 01 = RUN; 10 = STOP",
        "0x0 - IDLE 0x1 - RUN 0x2 - STOP",
        "2'b00=IDLE | 2'b01=RUN | 2'b10=STOP",
        "0h = IDLE, 1h = RUN, 2h = STOP, others = none",
        "IDLE=0, RUN=1, STOP=2",
        "IDLE (0), RUN (1), STOP (2)",
    ],
)
def test_labels(cell, tmp_path):
    catalog = loaded(tmp_path, f'Field,Bits,Reset,Values\nm,1:0,RUN,"{cell}"')
    schema = catalog["t"].schema
    assert dict(schema.fields["m"].enum) == {"IDLE": 0, "RUN": 1, "STOP": 2}
    assert (schema.reset, catalog.warnings) == (1, [])


def test_labels_that_are_not_plain(tmp_path):
    assert warned(one_byte(tmp_path, "States", "SEE_TABLE"), "left out its values")
    labels = one_byte(tmp_path, "Values", '"1=a, 2-9=b, 10=c"')["t"].schema.fields["t"].enum
    assert dict(labels) == {"a": 1, "c": 10}
    labels = one_byte(tmp_path, "Values", "9h = a Ah = b FFh = c")["t"].schema.fields["t"].enum
    assert dict(labels) == {"a": 9, "b": 10, "c": 255}
    codec = one_byte(tmp_path, "Scale,Values", "0.5,0xFF=Not available")["t"]
    assert [codec.from_int(number).t for number in (254, 255)] == [127.0, None]


def test_a_default_beside_a_scale_is_taken_only_as_bits(tmp_path):
    assert one_byte(tmp_path, "Scale,Default", "2,0x10")["t"].schema.reset == 16
    catalog = one_byte(tmp_path, "Scale,Default", "2,16")
    assert catalog["t"].schema.reset is None and warned(catalog, "its value or its bits")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("name,bits\nCH[0..3],15:0", {"CH": (1, 2, 3, 4)}),
        ("name,bits,width\nCH[0..3],15:0,4", {"CH": (1, 2, 3, 4)}),
        ("name,width\nCH[0..3],4", {"CH": (1, 2, 3, 4)}),
        ("name,width,count\nCH,4,4", {"CH": (1, 2, 3, 4)}),
        ("name,bits,type\nCH[0..1],7:0,uint8", {"CH": (0x21, 0x43)}),
        ("name,bits\nCH[1..2]_EN,15:0", {"CH1_EN": 0x21, "CH2_EN": 0x43}),
        ("name,bits\nCH[0..2],7:0\nb,15:8", {"b": 0x43}),
    ],
)
def test_arrays_of_fields(text, values, tmp_path):
    assert loaded(tmp_path, text)["t"].unpack_dict(b"\x21\x43") == values


@pytest.mark.parametrize(
    ("row", "entries"),
    [
        ("CH[0..2],0x10,", {"CH[0]": 0x10, "CH[1]": 0x14, "CH[2]": 0x18}),
        ("CH[1..2]_CFG,0x10,0x40", {"CH1_CFG": 0x10, "CH2_CFG": 0x50}),
        ("CH[1..2].CFG,0x10 + 0x40*n,", {"CH[1].CFG": 0x50, "CH[2].CFG": 0x90}),
        ("CH[0..2],0x00-0x10,", {"CH[0]": 0, "CH[1]": 8, "CH[2]": 0x10}),
        ("CH[0..2],0x1C,", {"CH[0]": 0x1C}),
        ("CH[0..2]_CFG,0x10,", {"CH0_CFG": 0x10}),
    ],
)
def test_arrays_of_registers(row, entries, tmp_path):
    text = f"register,address,stride,field,bits\n{row},a,0\n,,,b,31\nZ,0x20,,z,0"
    catalog = loaded(tmp_path, text)
    assert {entry.name: entry.address for entry in catalog.map} == entries | {"Z": 0x20}
    assert list(catalog[next(iter(entries))].schema.fields) == ["a", "b"]
    assert warned(catalog, "all but the first") == (len(entries) == 1)


def test_an_address_that_lacks_its_offset_is_a_base(tmp_path):
    text = "Address,Register,Offset,Field,Bits\n0x4000,a,4,x,0\n0x5000,b,8,x,0"
    assert [entry.address for entry in loaded(tmp_path, text).map] == [0x4004, 0x5008]


OURS = """
layouts:
  packet:
    byte_order: big
    bit_order: msb0
    fields:
      kind: {width: 4, enum: {A: 0, B: 1, two words: 2}}
      version: {width: 4, const: 5}
      t: {width: 8, scale: 0.5, offset: -40, min: -10, max: 50, unit: C, missing: 255}
      x: {width: 8, when: {kind: [A, B]}, encoding: bcd, default: 3}
      y: {at: 16, width: 8, when: {kind: 2}, polynomial: [1, -2, 0.5], min: 3}
      nibbles: {at: 24, width: 4, count: 4}
      s: {width: 16, type: int, byte_order: little, display: hex}
      name: {type: text, width: 16, encoding: space_padded}
      inner: {type: words}
      crc: {width: 8, checksum: CRC-8/SMBUS}
  words:
    byte_order: big
    bit_order: lsb0
    word_width: 16
    width: 48
    access_width: 16
    reset: 0x12
    fields:
      a: {at: ["3:0", "31:28"]}
      b: {at: 8, width: 2, count: 2, stride: 4, access: ro, side_effect: rc, read_effect: true}
      c: {at: 16, enum: {A: 0, B: 1}, write_enum: {B: 0, C: 1}, write_constraint: 0, access: rc}
      d: {at: 17, access: unknown, read_effect: true}
      whole: {at: "15:0", view: other}
map: [{name: R0, address: 0x10, layout: words}, {name: R1, address: 0x20, layout: words}]
"""


def test_our_own_markdown_loads_as_it_was_written(tmp_path):
    source = written(tmp_path, "ours.yaml", OURS)
    page = written(tmp_path, "ours.md", run("export", source, "--to", "markdown").stdout)
    assert (
        bl.load(page)["words"].pack(whole=0x1234).hex()
        == bl.load(source)["words"].pack(whole=0x1234).hex()
    )
    result = run("compare", source, page)
    assert (result.exit_code, bl.load(page).warnings) == (0, []), result.stdout


def test_a_table_in_html_is_named(tmp_path):
    text = "# A\n|Name|Bits|\n|-|-|\n|a|0|\n\n# B\n<table><tr><td>Name</td></tr></table>\n"
    assert warned(loaded(tmp_path, text, "t.md"), "t.md:7", "HTML")


def test_a_sign_that_is_not_understood_costs_its_field(tmp_path):
    catalog = loaded(tmp_path, "Name;Bits;Vorzeichen\nt;7:0;ja\nu;15:8;signed")
    assert catalog["t"].unpack_dict(b"\xff\xff") == {"u": -1}


@pytest.mark.parametrize(
    "heading", ["Offset (words)", "Word Address", "Offset [DWORD]", "DW Offset"]
)
def test_a_place_that_counts_words_is_not_taken_for_bytes(heading, tmp_path):
    text = f"Field,{heading},Bits\na,0,31:0\nb,1,7:0"
    with pytest.raises(bl.SchemaError, match="counts words"):
        loaded(tmp_path, text)
    codec = loaded(tmp_path, text, columns=f"dword:{heading}")["t"]
    assert codec.pack(b=5) == bytes([0, 0, 0, 0, 5, 0, 0, 0])


@pytest.mark.parametrize("name", ["CH[0..3]", "CH[1..4]"])
@pytest.mark.parametrize(
    ("headings", "cells", "reset"),
    [
        ("Bits,Reset", "7:4,0xA", 0xA0),
        ("Bits,Reset", "7:4,0011", 0x30),
        ("Bits,Reset", "7:4,0", 0),
        ("Bits,Reset", "7:4,1", None),
        ("Bits,Values,Reset", "7:4,1=ON,ON", 0xF0),
        ("LSB,Width,Reset", "4,2,1", 0x550),
    ],
)
def test_the_reset_of_an_array_is_in_its_registers(name, headings, cells, reset, tmp_path):
    catalog = loaded(tmp_path, f"Register,Field,{headings}\nR,{name},{cells}")
    assert (catalog["R"].schema.reset, bool(catalog.warnings)) == (reset, reset is None)
