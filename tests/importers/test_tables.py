"""Tables of fields. Expected values are worked out from the rows, or come from ccsdspy."""

import csv
import io

import pytest
from support import problems, run, warned, written

import bitlayout as bl

TABLE = """\
Register,Address,Field,Bits,Access,Reset,Type,Unit,Description
CTRL,0x00,ENABLE,0,RW,1,bool,,Starts the timer
,,MODE,3:1,R/W,0x5,,,"Slow, or fast"
,,Reserved,7:4,RO,0,,,
,,TRIM,15:8,RW,-2,int,°C,Added to each reading
STATUS,0x04,DONE,0,W1C,0,,,
,,-,7:1,,,,,
,,LEVEL,31:16,RO,0x100,,mV,Supply
"""


def summary(catalog):
    return {
        entry.name: (
            entry.address,
            entry.codec.schema.width,
            entry.codec.schema.reset,
            *tuple(
                (name, f.at, f.type, f.access, f.unit)
                for name, f in entry.codec.schema.fields.items()
            ),
        )
        for entry in catalog.map
    }


EXPECTED = {
    "CTRL": (0, 32, 0xFE0B, ("ENABLE", 0, "bool", "rw", None), ("MODE", "3:1", "uint", "rw", None), ("TRIM", "15:8", "int", "rw", "°C")),
    "STATUS": (4, 32, 0x01000000, ("DONE", 0, "uint", "w1c", None), ("LEVEL", "31:16", "uint", "ro", "mV")),
}  # fmt: skip


def saved(delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(csv.reader(io.StringIO(TABLE)))
    return text.getvalue()


def places(folder, text, name="t.csv", **options):
    catalog = bl.load(written(folder, name, text), **options)
    return {
        name: {key: field.at for key, field in catalog[name].schema.fields.items()}
        for name in catalog
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", TABLE),
        ("t.CSV", saved(";").encode("cp1252")),
        ("t.tsv", saved("\t").encode("utf-16")),
        ("t.csv", "\ufeffsep=|\n" + saved("|")),
        ("t.csv", "Timer, revision 2\n,,,\n\n" + TABLE + "\nRevised in May\n"),
        ("t.csv", TABLE.replace("Register,Address,Field,Bits", " REGISTER ,offset,Name,Bit(s)")),
        ("t.csv", TABLE.replace("STATUS", TABLE.split("\n")[0] + "\nSTATUS")),
        ("t.csv", TABLE.replace('"', "")),
        ("t.csv", TABLE.replace("3:1", "03:01:00").replace("15:8", "3:08 PM").replace("31:16", "31:16:00")),
        ("t.csv", TABLE.replace("3:1", "[3..1]").replace("15:8", "8\u201315").replace("0x04", "04h").replace("0x5", "3'b101")),
        ("t.csv", TABLE.replace("CTRL,0x00,", "CTRL,0x00,,,,,,,Control\n,,")),
        ("t.md", "# Timer\n\n" + "".join(f"| {line} |\n" + "|---" * 9 + "|\n" if not i else f"| {line} |\n" for i, line in enumerate(saved("|").replace("MODE", "**`MODE`**").splitlines()))),
    ],
)  # fmt: skip
def test_one_table_however_it_is_saved(name, content, tmp_path):
    catalog = bl.load(written(tmp_path, name, content))
    assert (summary(catalog), catalog.warnings) == (EXPECTED, [])
    assert catalog["CTRL"].schema.fields["MODE"].description == "Slow, or fast"


@pytest.mark.parametrize(
    "text",
    [
        "name,msb,lsb\na,3,0\nb,15,8",
        "field,start,width\na,0,4\nb,8,8",
        "field,start bit,bits\na,0,4\nb,8,8",
        "name,width\na,4\nreserved,4\nb,8",
        "name,width\nThe first part\na,4\n,4\nb,\uff18",
        "name,width\na,4\nreserved,4\nb,8\nTotal,16",
        "name,offset,width\na,0,4\nrsvd,4,4\nb,8,8",
        "name,offset,width\na,0,4\nb,1,8",
        "byte,bits,name\n0,3:0,a\n,7:4,Reserved\n1,7:0,b",
        "register,address,field,offset,width\nt,0,a,0,4\n,,b,8,8",
        "register,width,field,bits\nt,32,a,3:0\n,,b,15:8",
        "name,bits\na[3:0],Bits 3 to 0\nb,D15-D8",
        "name,shift,mask\na,0,0xF\nb,8,0xFF",
        "name,bit,mask\na,0,0xF\nb,8,0xFF00",
        "name,mask\na,0x000F\nb,0xFF00",
        "name,bit,nbits\na,0,4\nb,8,8",
        "Name/Field,Offset,Bits\nt,0x10,31:0\na,,3:0\nb,,15:8",
        "Register Short Name,Bit Field Number,Bit Field Name\nt,3..0,a\nt,15..8,b",
        "Register,Register Offset,Field,Field Offset,Field Width\nt,0,a,0,4\n,,b,8,8",
        "name,bits\na,B0[3:0]\nb,W0[15:8]",
        "name,start,width,factor,offset\na,0,4,0.5,40\nb,8,8,1,0",
        "name,offset,bits\nt,0x10,\na,,3:0\nb,,15:8",
        "register,address,offset,field,bits\nt,0x10,0,a,3:0\n,,1,b,7:0",
    ],
)
def test_ways_to_place_a_field(text, tmp_path):
    assert places(tmp_path, text) == {"t": {"a": "3:0", "b": "15:8"}}


def test_sizes_in_bytes_types_and_arrays(tmp_path):
    text = "Offset,Size,Name,Type\n0,2,a,int16_t\n2,4,b,u16[2]\n8,4,c,f32be\n12,3,d,char[3]"
    data = bytes.fromhex("feff 01000200 0000 3fc00000 686900")
    assert bl.load(written(tmp_path, "t.csv", text))["t"].unpack_tuple(data) == (
        -2,
        (1, 2),
        1.5,
        "hi",
    )


def test_options(tmp_path):
    path = written(tmp_path, "t.csv", "Sig,Name,Where\nhigh,The top,0:3\nlow,The rest,4:15")
    stated = ["-O", "columns=name:Sig,bits:where", "-O", "byte_order=big", "-O", "bit_order=msb0"]
    result = run("decode", path, "--bytes", "1234", "--format", "json", *stated)
    assert result.stdout == '{"high": 1, "low": 564}\n'
    assert bl.load(path, columns={"field": "Sig", "bits": "Where"})["t"].unpack_tuple(
        b"\x12\x34"
    ) == (2, 0x341)
    for options, words in (
        ({}, "-O columns="),
        ({"columns": "bits:Where,unit:Dim"}, "no column headed 'Dim'"),
        ({"columns": "nmae:Sig"}, "did you mean 'name'"),
        ({"columns": "Sig"}, "is like name:Mnemonic"),
        ({"byte_order": "middle"}, "little or big"),
    ):
        with pytest.raises(bl.LayoutError, match=words):
            bl.load(path, **options)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name,bits\na,0\nb,4-Jul", ["t.csv:3", "cell B3", "into a date"]),
        ("name,bits\na,2024-07-04", ["cell B2", "into a date"]),
        ("name,bits\na,0.294444", ["cell B2", "into a date or a time"]),
        ("name,bits,access\na,,RW", ["cell B2", "no bits"]),
        ("name,width\na,\nb,4", ["cell B2", "no bits"]),
        ("name,bits\na,4\nb,4", ["columns=width:bits"]),
        ("name,bits\na,8\nb,4\nc,20", ["columns=width:bits"]),
        ("name,bit,span\na,0,4\nb,4,1", ["how wide", "columns=width:span"]),
        ("name,lsb\na,0\nb,4", ["how wide", "a column Width"]),
        ("name,bits,lsb\na,7:4,2", ["cell C2", "not an end"]),
        ("name,shift,mask\na,2,0xF0", ["cell C2", "where the field does"]),
        ("name,bits,offset,scale\na,7:0,40,2", ["value_offset:Offset"]),
        ("register,name,bits,count\nr,a,7:0,4", ["cell D2", "CH[0..3]"]),
        ("name,bits,byte order\na,15:0,1", ["cell C2", "not a byte order"]),
        ("All words are big-endian\nname,bits\na,15:0", ["-O byte_order=big"]),
        ("Sig;Where\na;0", ["t.csv:1", "'Sig' and 'Where'"]),
        ("name,size\na,4\nb,4", ["bits or bytes"]),
        ("name,offset,width\na,0,1\nb,4,1", ["bits or bytes"]),
        ("name,bits,width\na,3:0,5", ["cell C2", "has 4 bits"]),
        ("name,bits,type\na,3:0,fixed", ["cell C2", "not a type"]),
        ("name,bits\na,3:0,extra", ["3 cells under 2 headings"]),
        ('name,bits\n"a,3:0\nb,4', ["t.csv:2", "quotes"]),
        ("register,address,name,bits\nr,010,a,0", ["cell B2", "leading zero"]),
        ("name,width\na,99999999999", ["1 MiB"]),
        ("name,data_type,bit_length\na,uint(expand),8", ["no fixed length"]),
        ("", ["no table of fields"]),
        ("name,bits\na,45477", ["cell B2", "into a date"]),
        ("register,offset,name,bits\nr,04,a,0\ns,10,a,0", ["cell B3", "may be hex"]),
        ("name,offset,bits\na,-4,0", ["cell B2", "0 or more"]),
        ("name,word,bits\na,0,3:0\nb,1,7:4", ["columns=dword:Word"]),
        ("name,bits\na,DW1[32]", ["cell B2", "outside its DW"]),
        ("name,dword,bits\na,99999999,0", ["1 MiB"]),
    ],
)
def test_what_would_be_misread_is_refused(text, words, tmp_path):
    message = str(problems(written(tmp_path, "t.csv", text))[0])
    assert all(word in message for word in words), message


def test_slips_that_move_no_bit_are_warnings(tmp_path):
    text = "name,bits,access,reset\na,1:0,odd,7\nb,2,RO,maybe\nc,4:3,R/W-0h,10"
    catalog = bl.load(written(tmp_path, "t.csv", text))
    assert (catalog["t"].schema.reset, len(catalog.warnings)) == (0b10000, 3)
    assert warned(catalog, "cell C2", "'odd'") and warned(catalog, "t.a", "7 does not fit")


def test_addresses_and_widths_of_registers(tmp_path):
    def loaded(rows):
        catalog = bl.load(written(tmp_path, "t.csv", f"register,address,field,bits\n{rows}"))
        return [(entry.address, entry.codec.schema.width) for entry in catalog.map]

    assert loaded("a,0C,x,0\nb,0D,x,7\nc,10,x,1") == [(12, 8), (13, 8), (16, 8)]
    assert loaded("a,0,x,0\nb,1,x,15") == [(0, 16), (1, 16)]
    assert loaded("a,0,x,0\nb,2,x,15\nc,4,x,31\nd,8,x,40") == [(0, 16), (2, 16), (4, 32), (8, 64)]
    assert loaded("a,0x40,x,2:0") == [(0x40, 32)]
    assert loaded("a,0x40,x,7:0") == [(0x40, 8)]


def test_a_width_that_moves_msb0_fields_is_stated(tmp_path):
    rows = "register,address,field,bits\na,0,top,0\nb,4,x,1\n"
    with pytest.raises(bl.SchemaError, match=r"width is not stated.*Register Width"):
        bl.load(written(tmp_path, "t.csv", rows), bit_order="msb0")
    filled = "register,address,field,bits\na,0,top,0\n,,reserved,1:7\nb,4,x,0:7\n"
    catalog = bl.load(written(tmp_path, "t.csv", filled), bit_order="msb0")
    assert (catalog["a"].from_int(0x80).top, catalog.warnings) == (1, [])


@pytest.mark.parametrize("headings", ["Base Address,Register,Offset", "Address,Register,Offset"])
def test_an_offset_counts_from_its_base(headings, tmp_path):
    text = f"{headings},Field,Bits\n0x4000,a,4,x,0\n,b,8,x,0\n0x5000,c,4,x,0"
    catalog = bl.load(written(tmp_path, "t.csv", text))
    assert [entry.address for entry in catalog.map] == [0x4004, 0x4008, 0x5004]


@pytest.mark.parametrize("again", ["", "0x00010005"])
def test_resets_of_whole_registers(again, tmp_path):
    text = f"register,reset,field,bits\na,0x00010005,x,3:0\n,{again},y,16\nb,0x100,z,15:8"
    catalog = bl.load(written(tmp_path, "t.csv", text))
    assert [catalog[name].schema.reset for name in "ab"] == [0x10005, 0x100]
    assert warned(catalog, "whole register")


@pytest.mark.parametrize(
    "text", ["name,dword,bits\na,0,31:0\nb,1,7:0\nc,,8", "name,bits\na,DW0\nb,DW1[7:0]\nc,DW1[8]"]
)
def test_a_descriptor_in_double_words(text, tmp_path):
    codec = bl.load(written(tmp_path, "t.csv", text))["t"]
    assert codec.pack(a=1, b=2, c=1).hex(" ", 4) == "01000000 02010000"


def test_names_and_units_that_look_like_nothing(tmp_path):
    text = "register,field,bits,unit,reset\nr,NA,0,nA,NA\n,N/A,1,,\nNONE,none,0,-,none"
    catalog = bl.load(written(tmp_path, "t.csv", text))
    units = {name: {k: f.unit for k, f in catalog[name].schema.fields.items()} for name in catalog}
    assert (units, catalog.warnings) == ({"r": {"NA": "nA"}, "NONE": {"none": None}}, [])


def test_a_column_for_each_bit_is_a_warning(tmp_path):
    catalog = bl.load(written(tmp_path, "t.csv", "Address,Name,Bit 1,Bit 0\n0,CTRL,GO,STOP"))
    assert warned(catalog, "Bit 1 and Bit 0", "a row")


def test_a_repair_names_the_fields_own_row(tmp_path):
    catalog = bl.load(written(tmp_path, "t.csv", "name,bits\na,3:0\nb,7:4\nc,5"))
    assert [(one.path, one.line) for one in catalog.warnings] == [("t.c", 4)]


def test_a_markdown_manual_with_a_summary_and_a_table_for_each_register(tmp_path):
    text = """
## Summary
| Name | Offset | Description |
|---|---|---|
| CTRL | 0x0 | Control |
| DATA | 0x8 | A sample |

## 2.1 CTRL register
Bits | Field | Type | Description
---|---|---|---
7:4 | CH<n> | R/W | One<br>a \\| b

### Status (STAT), offset 0x4
| Bit | Name |
|---|---|
| 0 | [BUSY](#busy) |

```
| Bit | Name |
|---|---|
| 1 | EXAMPLE |
```
"""
    catalog = bl.load(written(tmp_path, "manual.md", text))
    found = {entry.name: (entry.address, *entry.codec.schema.fields) for entry in catalog.map}
    assert found == {"CTRL": (0, "CH<n>"), "STAT": (4, "BUSY"), "DATA": (8, "DATA")}
    assert catalog["CTRL"].schema.fields["CH<n>"].description == "One a | b"


def test_a_markdown_manual_with_subheadings_and_sizes(tmp_path):
    fields = "### Fields\n| Bits | Name |\n|---|---|\n| 2:1 | x |\n"
    text = f"""
| Name | Offset | Length |
|---|---|---|
| pwm.[`DUTY`](#duty) | 0x4 | 2 |
| pwm.[`RATE`](#rate) | 0x8 | 4 |

## DUTY
{fields}
## RATE
{fields}
## TRIM
- Address offset: `0x1C`

{fields}"""
    catalog = bl.load(written(tmp_path, "manual.md", text))
    found = {e.name: (e.address, e.codec.size, *e.codec.schema.fields) for e in catalog.map}
    assert found == {"DUTY": (4, 2, "x"), "RATE": (8, 4, "x"), "TRIM": (0x1C, 4, "x")}


def test_packet_tables_are_big_endian(tmp_path):
    text = (
        'name,data_type,bit_length\na,uint,4\nspare,fill,4\nb,"int(1, 2)",8\nc,str,16\nd,float,32'
    )
    codec = bl.load(written(tmp_path, "p.csv", text))["p"]
    assert codec.unpack_tuple(bytes.fromhex("12 ff01 6869 3fc00000")) == (1, 2, (-1, 1), "hi", 1.5)
    text = """Mnemonic,Type,Units,Start Byte,Start Bit,Data Size,Conversion Formula
a,U12,V,0,4,12,x*2\nb,I21,,2,0,16,\nc,U3412,,4,0,32,"""
    codec = bl.load(written(tmp_path, "p.csv", text))["p"]
    assert codec.unpack_tuple(bytes.fromhex("f123 feff 33441122")) == (2 * 0x123, -2, 0x11223344)


def test_a_ccsdspy_table_reads_as_ccsdspy_does(corpus):
    ccsdspy = pytest.importorskip("ccsdspy")
    table, capture = corpus / "streams/jpss1_ccsdspy.csv", corpus / "streams/jpss1.dat"
    codec = bl.load(table)["jpss1_ccsdspy"]
    data = capture.read_bytes()[: 200 * (6 + codec.size)]
    theirs = ccsdspy.FixedLength.from_file(table).load(io.BytesIO(data))
    ours = [
        codec.unpack_dict(data[at : at + codec.size]) for at in range(6, len(data), 6 + codec.size)
    ]
    assert {name: [row[name] for row in ours] for name in ours[0]} == {
        name: column.tolist() for name, column in theirs.items()
    }


def test_the_cygnss_tables_read_as_ccsdspy_does(corpus):
    ccsdspy = pytest.importorskip("ccsdspy")
    utils = pytest.importorskip("ccsdspy.utils")
    folder = corpus / "streams/cygnss_defs"
    catalog = bl.load(sorted(folder.glob("*.csv")), columns="conversion:")  # As ccsdspy has none.
    with (folder / "Overview.csv").open() as file:
        names = {int(row["APID_Decimal"]): row["Packet Short Name"] for row in csv.DictReader(file)}
    captures = utils.split_by_apid(str(corpus / "ccsds/cygnss.tlm"))
    assert len(captures) == 7
    for apid, capture in captures.items():
        codec, data, fields = catalog[names[apid]], capture.getvalue(), []
        with (folder / f"{names[apid]}.csv").open() as file:
            for name, _, type, _, _, _, byte, bit, size, *_ in list(csv.reader(file))[1:]:
                kind = {"U": "uint", "I": "int", "F": "float"}[type[0]]
                order = "little" if type[1] != "1" else "big"
                if int(size) <= 64:
                    fields.append(
                        ccsdspy.PacketField(name, kind, int(size), 8 * int(byte) + int(bit), order)
                    )
        ours = [
            codec.unpack_dict(data[at : at + codec.size]) for at in range(0, len(data), codec.size)
        ]
        for name, column in ccsdspy.FixedLength(fields).load(io.BytesIO(data)).items():
            assert [row[name] for row in ours] == pytest.approx(
                column.tolist(), rel=0, abs=0, nan_ok=True
            ), name


@pytest.mark.parametrize("retyped", ["ctrl", "CTRL."])
def test_a_register_spelt_in_two_ways_is_a_warning(retyped, tmp_path):
    text = f"register,address,name,bits\nCTRL,0,a,0\n{retyped},0,b,1\nCtrl,4,c,0"
    catalog = bl.load(written(tmp_path, "t.csv", text))
    assert warned(catalog, retyped, "another register than 'CTRL'") and len(catalog.warnings) == 1


@pytest.mark.parametrize(
    "text",
    [
        "name,bits\na,0\nb,4",
        "name,bits\na,3\nb,4",
        "No.,name,bit,secure,owner\n1,a,0,1,x\n2,b,4,0,7",
        "name,bits,page\na,3:0,12\nb,4,13",
        "name,lsb,type\na,0,bool\nb,4,bool",
    ],
)
def test_a_field_of_one_bit(text, tmp_path):
    catalog = bl.load(written(tmp_path, "t.csv", text))
    assert (catalog["t"].schema.fields["b"].at, catalog.warnings) == (4, [])


def test_a_length_beside_a_first_bit_is_the_fields_width(tmp_path):
    text = "name,byte,bit,length,access\na,0,4,4,R/WC\nb,1,0,12,RW"
    catalog = bl.load(written(tmp_path, "t.csv", text))
    fields = [(field.at, field.access) for field in catalog["t"].schema.fields.values()]
    assert (fields, list(catalog.warnings)) == ([("7:4", "w1c"), ("19:8", "rw")], [])


def test_too_many_fields_are_refused_before_any_is_compiled(tmp_path, monkeypatch):
    monkeypatch.setattr("bitlayout.schema.limits.FIELDS", 2)
    path = written(tmp_path, "t.csv", "name,width\na,1\nb,1\nc,1")
    assert "t.csv:1: t: has more than" in str(problems(path)[0])


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Field,Bits,Step\na,7:0,0.5", {"a_raw": 0x80}),
        ("Field,Bits,Kind\na,7:0,signed", {"a": -128}),
        ("Field,Bits,2's Complement\na,7:0,yes", {"a": -128}),
        ("Field,Bits,Offset\na,7:0,-40", {"a": 88}),
        ("Field,Bit,Type\na,0,u4\nb,4,u4", {"a": 0, "b": 8}),
        ("Offset,Name,Bits\n0x4,t,7:0\n0x4,a,3:0\n0x4,b,7:4", {"a": 0, "b": 8}),
    ],
)
def test_cells_show_what_a_heading_does_not(text, values, tmp_path):
    assert bl.load(written(tmp_path, "t.csv", text))["t"].unpack_dict(b"\x80") == values


def test_narrow_registers_at_multiples_of_four_need_a_stride(tmp_path):
    catalog = bl.load(written(tmp_path, "t.csv", "register,offset,field,bits\nCH[0..3],16,a,7:0"))
    assert len(catalog.map) == 1 and warned(catalog, "all but the first")
