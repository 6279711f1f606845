"""DBC files as people and their tools really write them."""

import struct

import pytest
from support import problems, warned, written

import bitlayout as bl
import bitlayout.can

CLEAN = """VERSION ""

NS_ :
    CM_
    BA_
    VAL_

BS_:

BU_: ECU DASH

BO_ 256 Cabin: 5 ECU
 SG_ door : 0|8@1+ (1,0) [0|0] "" DASH,ECU
 SG_ heat : 8|32@1- (1,0) [0|0] "°C" DASH

BO_ 257 Seat: 1 ECU
 SG_ angle : 0|8@1+ (0.5,0) [0|0] "" DASH

CM_ SG_ 256 door "Tür";
BA_DEF_ SG_ "GenSigStartValue" INT 0 255;
BA_ "GenSigStartValue" SG_ 257 angle 4;
VAL_ 256 door 0 "zu" 1 "geöffnet" ;
SIG_VALTYPE_ 256 heat : 1;
"""


@pytest.fixture
def load(tmp_path):
    return lambda text, **options: bl.load(written(tmp_path, "a.dbc", text), **options)


def signal(name, bits="0|8@1+", factors="(1,0)", span="[0|0]"):
    return f' SG_ {name} : {bits} {factors} {span} "" E\n'


def test_the_clean_file(load):
    catalog = load(CLEAN.encode())
    record = catalog["Cabin"].unpack(b"\1" + struct.pack("<f", 1.5))
    assert (record.door.name, record.heat, catalog["Seat"].pack()) == ("geöffnet", 1.5, b"\4")
    fields = catalog["Cabin"].schema.fields
    assert (fields["door"].description, fields["heat"].unit) == ("Tür", "°C")


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("cp1252", "utf-8-sig", "utf-16")),
        *(
            CLEAN.replace(old, new).encode()
            for old, new in [
                ("\n", "\r\n"),
                ("\n", "\r"),
                ("\n", " // a remark\n"),
                (";", ""),
                (";\n", "; "),
                (" ", "\t"),
                (" ", "\xa0"),
                (" DASH\n", "\n"),
                (" DASH,ECU", ""),
                (" DASH,ECU", " DASH ECU;"),
                (" DASH,ECU", " DASH,\n ECU"),
                (" ECU\n", "\n"),
                (' "" DASH\n', "\n"),
                (" 256 ", " 0x100 "),
                ("(0.5,0)", "( .5 , 0.0E+0 )"),
                ('"zu" ', '"zu"\n  '),
                ("heat : 1", "heat 1"),
                ("CM_ SG_", "CM_\n SG_"),
                ("BU_: ECU DASH", "BU_:\n\tECU\n\tDASH"),
                ("BS_:\n\nBU_: ECU DASH", ""),
                ("BS_:", "BS_: 500:12,34"),
                ("BO_ 257", "\ufeffBO_ 257"),
                ("heat : 1;\n", "heat : 1;\n\x1a"),
                ('VAL_ 256 door 0 "zu"', 'VAL_ 256 door Doors;\nVAL_TABLE_ Doors 0 "zu"'),
            ]
        ),
        CLEAN[CLEAN.index("BO_ 256") :].encode(),
        (CLEAN[CLEAN.index("CM_ SG_") :] + CLEAN[: CLEAN.index("CM_ SG_")]).encode(),
    ],
    ids=lambda data: "",
)
def test_other_spellings_mean_the_same(load, data):
    catalog = load(data)
    assert (catalog.schema, list(catalog.warnings)) == (load(CLEAN.encode()).schema, [])


@pytest.mark.parametrize(
    "mistake",
    [
        'CM_ "never closed;',
        'CM_ 256 "no kind";',
        'VAL_ 256 door 0 "never closed ;',
        "VAL_ 256 door 0",
        'BA_ "GenSigStartValue" SG_ 256',
        "SIG_VALTYPE_ 256",
        "SG_ cut : 0|8@",
        "BO_ 9",
        "<<<<<<< HEAD",
    ],
)
def test_an_unfinished_statement_costs_nothing_else_wherever_it_stands(load, mistake):
    clean, lines = load(CLEAN.encode()).schema, CLEAN.split("\n")
    for number in range(lines.index("BS_:") + 1, len(lines)):
        if mistake.startswith("BO_") and lines[number].startswith(" SG_"):
            continue  # The signals that follow would be its own.
        catalog = load("\n".join([*lines[:number], mistake, *lines[number:]]).encode())
        assert catalog.schema == clean, number
        assert [warning.line for warning in catalog.warnings] == [number + 1]


def test_any_number_of_mistakes_up_to_the_limit(load, tmp_path):
    assert len(load((CLEAN + "CM_ 1 2;\n" * 500).encode()).warnings) == 500
    [problem] = problems(written(tmp_path, "b.dbc", "CM_ 1 2;\n" * 10_001))
    assert "more than 10,000 statements" in problem.message


@pytest.mark.parametrize("head", ["BO 2 N: 1 E", "bo_ 2 N: 1 E", "BO_ 2 N 1 E", "# BO_ 2 N: 1 E"])
def test_a_mistyped_messages_signals_join_no_other(load, head):
    catalog = load(f"BO_ 1 M: 2 E\n{signal('a')}{head}\n{signal('b', '8|8@1+')}")
    assert list(catalog["M"].schema.fields) == ["a"]
    assert warned(catalog, "and its signals")


@pytest.mark.parametrize(
    ("comment", "meant"),
    [
        ('a "b" c', 'a "b" c'),
        (r"a \"b\"", 'a "b"'),
        ("C:\\", "C:\\"),
        ("a;\nBO_ 7 X: 1 E\nb", "a; BO_ 7 X: 1 E b"),
    ],
)
def test_what_a_comment_may_hold(load, comment, meant):
    catalog = load(f'BO_ 1 M: 1 E\n{signal("a")}CM_ BO_ 1 "{comment}";\nVAL_ 1 a 0 "A";')
    assert (list(catalog), catalog["M"].schema.description) == (["M"], meant)
    assert catalog["M"].unpack(b"\0").a.name == "A"


def test_names_may_start_with_a_digit(load):
    catalog = load(f'BO_ 1 4X4: 1 E\n{signal("1E3")}VAL_ 1 1E3 5 "FIVE";')
    assert catalog["4X4"].unpack_dict(b"\5")["1E3"].name == "FIVE"


@pytest.mark.parametrize(
    ("bits", "packing"),
    [("7|32@2-", ">f"), ("7|64@3-", ">d"), ("0|32@5-", "<f"), ("0|64@6+", "<d")],
)
def test_savvycans_floats(load, bits, packing):
    codec = load(f"BO_ 1 M: {struct.calcsize(packing)} E\n{signal('a', bits)}")["M"]
    assert codec.unpack(struct.pack(packing, -2.75)).a == -2.75


def test_the_file_wide_start_value_serves_signals_with_none_of_their_own(load):
    signals = signal("a", factors="(2,10)") + signal("b", "8|8@1+") + signal("c", "16|8@1+")
    catalog = load(
        f"BO_ 1 M: 4 E\n{signals}{signal('flag', '24|1@1+')}"
        'BA_DEF_ SG_ "GenSigStartValue" FLOAT 0 999;\nBA_DEF_DEF_ "GenSigStartValue" 200.0;\n'
        'BA_ "GenSigStartValue" SG_ 1 b 9;\nBA_ "GenSigStartValue" SG_ 1 c 0;'
    )
    assert catalog["M"].pack() == bytes([200, 9, 0, 0])
    assert warned(catalog, "M.flag: left out its default")


def test_long_names_serve_for_multiplexers_too(load):
    catalog = load(
        f"BO_ 1 M: 2 E\n{signal('pa M')}{signal('a m1', '8|8@1+')}"
        'BA_DEF_ SG_ "SystemSignalLongSymbol" STRING;\nBA_DEF_ BO_ "SystemMessageLongSymbol" STRING;\n'
        'BA_ "SystemSignalLongSymbol" SG_ 1 pa "page";\nBA_ "SystemMessageLongSymbol" BO_ 1 "Motor";'
    )
    assert catalog["Motor"].unpack_dict(b"\1\7") == {"page": 1, "a": 7}
    assert catalog["Motor"].unpack(b"\2\7").a is None


FORMATS = 'BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN","ExtendedCAN","reserved","J1939PG";\n'


@pytest.mark.parametrize(
    ("frame_id", "attributes", "expected"),
    [
        (0x100, "", (0x100, False, None)),
        (0x80000100, "", (0x100, True, None)),
        (0x40140639, "", (0x140639, True, None)),
        (0x8CF004FE, 'BA_DEF_DEF_ "VFrameFormat" "J1939PG";', (0x0CF004FE, True, 0x03FFFF00)),
        (0x8C0000FE, 'BA_ "VFrameFormat" BO_ {} 3;', (0x0C0000FE, True, 0x03FF0000)),
        (0x8CF004FE, 'BA_ "ProtocolType" "J1939";', (0x0CF004FE, True, 0x03FFFF00)),
        (0x100, 'BA_ "ProtocolType" "J1939";', (0x100, False, None)),
        (
            0x8CF004FE,
            'BA_ "ProtocolType" "J1939"; BA_ "VFrameFormat" BO_ {} 1;',
            (0x0CF004FE, True, None),
        ),
    ],
)
def test_ids_and_j1939_groups(load, frame_id, attributes, expected):
    [entry] = load(f"BO_ {frame_id} M: 1 E\n{FORMATS}{attributes.format(frame_id)}").map
    assert (entry.address, entry.extended, entry.mask) == expected


def test_a_wide_range_of_multiplexer_values_is_not_unrolled(load):
    signals = signal("page M", "0|32@1+") + signal("a m7", "32|8@1+")
    codec = load(f"BO_ 1 M: 5 E\n{signals}SG_MUL_VAL_ 1 a page 7-7, 100-4294967294;")["M"]
    pages = [6, 7, 99, 100, 2**32 - 2, 2**32 - 1]
    assert [codec.unpack(struct.pack("<IB", page, 9)).a for page in pages] == [
        None,
        9,
        None,
        9,
        9,
        None,
    ]


@pytest.mark.parametrize(
    ("factors", "row"),
    [
        ("(0,25,0)", {"a": 2.0}),
        ("(0,5,-40)", {"a": -36.0}),
        ("(2,-0,5)", {"a": 15.5}),
        ("(1,5,0,5)", {"a": 12.5}),
        ("(0,5)", {"a": 5.0}),
        ("(1,5,0)", {"a_raw": 8}),
        ("(1/4,0)", {"a_raw": 8}),
        ("(1e999,0)", {"a_raw": 8}),
    ],
)
def test_factors_are_read_or_the_name_says_that_they_are_not(load, factors, row, engine):
    catalog = load(f"BO_ 1 M: 1 E\n{signal('a', factors=factors, span='[0|2,5]')}", engine=engine)
    assert catalog["M"].unpack_arrow(b"\x08").to_pylist() == [row]
    assert catalog["M"].unpack_dict(catalog["M"].pack(row)) == row
    columns = {name: [value] for name, value in row.items()}
    assert bytes(catalog["M"].pack_columns(columns)) == catalog["M"].pack(row)
    assert len(catalog.warnings) == ("a_raw" in row)


def test_a_signal_whose_factor_is_0_takes_only_its_offset(load):
    with pytest.raises(bl.EncodeError, match="can only be 5"):
        load(f"BO_ 1 M: 1 E\n{signal('a', factors='(0,5)')}")["M"].pack(a=6)


def test_messages_of_no_bytes(load):
    catalog = load(f"BO_ 1 Wake: 0 E\nBO_ 2 M: 0 E\n{signal('a', '15|16@0+')}")
    tables = bitlayout.can.split(catalog, [1, 1, 2], [b"", b"\7", b"\0\1\2"], times=[1, 2, 3])
    assert tables["Wake"]["frame.time"].to_pylist() == [1, 2]
    assert tables["M"]["a"].to_pylist() == [0x102]


@pytest.mark.parametrize(
    ("marker", "statements", "pages"),
    [
        ("m1", "SG_MUL_VAL_ 1 a page 2-2;\nSG_MUL_VAL_ 1 a page 4-5;", [2, 4, 5]),
        ("m3M", "", [3]),
        ("m1", "SG_MUL_VAL_ 1 a page 2-;", None),
        ("m1", signal("other M", "16|8@1+"), None),
        ("", "SIG_VALTYPE_ 1 a : 1;", None),
        ("", "SIG_VALTYPE_ 1 a : float;", None),
    ],
)
def test_a_signal_exists_when_the_file_says_or_is_left_out(load, marker, statements, pages):
    catalog = load(f"BO_ 1 M: 3 E\n{signal('page M')}{signal(f'a {marker}', '8|8@1+')}{statements}")
    found = [n for n in range(6) if "a" in catalog["M"].unpack_dict(bytes([n, 0, 0]))]
    assert (found, warned(catalog, "M.a: left out")) == (pages or [], not pages)


def test_a_signed_signals_numbers_may_be_given_by_their_bits(load):
    start = 'BA_DEF_ SG_ "GenSigStartValue" INT 0 255;\nBA_ "GenSigStartValue" SG_ 1 a 254;'
    codec = load(f'BO_ 1 M: 1 E\n{signal("a", "0|8@1-")}VAL_ 1 a 255 "SNA";\n{start}')["M"]
    assert (codec.unpack(b"\xff").a.name, codec.pack()) == ("SNA", b"\xfe")


def test_savvycans_text(load):
    assert load(f"BO_ 1 M: 3 E\n{signal('a', '8|16@4+')}")["M"].unpack(b"\0hi").a == "hi"


def test_the_option_j1939(load):
    text = f"BO_ {0x8CF004FE} M: 1 E\nBO_ 5 N: 1 E\n"
    assert [entry.mask for entry in load(text, j1939="true").map] == [0x03FFFF00, None]
    assert load(f'{text}BA_ "ProtocolType" "J1939";', j1939=False).map[0].mask is None
    with pytest.raises(bl.LayoutError, match="j1939 is true or false"):
        load(text, j1939="maybe")
