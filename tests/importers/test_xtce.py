import warnings

import pytest
import space_packet_parser as spp
from support import problems, warned, written
from support.xtce import (
    HEADER,
    byte_list,
    comparison,
    container,
    document,
    either,
    encoded,
    frames,
    integer,
    packet,
    polynomial,
    string,
)

import bitlayout as bl


@pytest.fixture
def load(tmp_path):
    return lambda *parts, **options: bl.load(
        written(tmp_path, "a.xtce", document(*parts, **options))
    )


MODES = '<EnumerationList><Enumeration value="0" label="SAFE"/><Enumeration value="2" label="RUN" shortDescription="All is on"/></EnumerationList>'
SWITCH = integer(kind="Boolean").replace(" name", ' oneStringValue="ON" zeroStringValue="OFF" name')
LITTLE = 'byteOrder="leastSignificantByteFirst"'
VARYING = encoded(
    "Binary",
    inside='<SizeInBits><DynamicValue><ParameterInstanceRef parameterRef="LENGTH"/></DynamicValue></SizeInBits>',
)
SPLINE = '<DefaultCalibrator><SplineCalibrator><SplinePoint raw="0" calibrated="1"/><SplinePoint raw="9" calibrated="5"/></SplineCalibrator></DefaultCalibrator>'


@pytest.mark.parametrize(
    ("type", "data", "value", "warning"),
    [
        (integer(16), "fffe", 65534, None),
        (integer(16, 'encoding="twosComplement"'), "fffe", -2, None),
        (integer(16, 'encoding="onesComplement"'), "fffe", -1, None),
        (integer(16, 'encoding="signMagnitude"'), "8005", -5, None),
        (integer(16, 'encoding="packedBCD"'), "1234", 1234, None),
        (integer(16, 'encoding="BCD"'), "0402", 42, "a digit to a byte"),
        (integer(24, f'encoding="twosCompliment" {LITTLE}'), "feffff", -2, None),
        (integer(8, inside=polynomial(e2=0.5, e0=-1)), "04", 7.0, None),
        (integer(8, 'encoding="signMagnitude"', polynomial(e1=2)), "83", -6.0, None),
        (integer(8, kind="Boolean"), "02", True, None),
        (encoded("Float"), "3fc00000", 1.5, None),
        (
            encoded("Float", f'sizeInBits="64" {LITTLE}', polynomial(e0=1, e1=2)),
            "000000000000f83f",
            4.0,
            None,
        ),
        (
            encoded("Binary", inside="<SizeInBits><FixedValue>16</FixedValue></SizeInBits>"),
            "0102",
            b"\1\2",
            None,
        ),
        (string(32, "<TerminationChar>00</TerminationChar>"), "6f6b0041", "ok", None),
        (
            '<AbsoluteTimeParameterType name="{}"><Encoding scale="0.5"><IntegerDataEncoding/></Encoding></AbsoluteTimeParameterType>',
            "03",
            1.5,
            None,
        ),
        ('<IntegerParameterType name="{}" baseType="LENGTH_t"/>', "0102", 258, None),
        (integer(8, inside=SPLINE), "04", 4, "SplineCalibrator"),
        (integer(16, LITTLE, SPLINE), "0400", 4, "SplineCalibrator"),
        (integer(16, LITTLE, polynomial(**{"e0.0": -40, "e1.0": 0.5})), "6400", 10.0, None),
        (integer(16, LITTLE, polynomial(**{"e0.5": 1})), "0400", 4, "not a whole number"),
        (integer(16, LITTLE, polynomial(e1="0,5")), "0400", 4, "no number"),
        (integer(8, inside=polynomial(e0=3)), "04", 3.0, None),
        (integer(8, after=polynomial(e1=2)), "04", 4, "DefaultCalibrator"),
        (integer(8, inside="<FromBinaryTransformAlgorithm/>"), "04", 4, "FromBinary"),
        (integer(16, f'encoding="excess" {LITTLE}'), "0400", 4, "excess"),
        (integer(16, 'byteorder="leastSignificantByteFirst"'), "0400", 1024, "byteorder"),
        (integer(32, 'byteOrder="1,0,3,2"'), "0c0d0a0b", 0x0A0B0C0D, None),
        (integer(24, inside=byte_list(0, 2, 1)), "0c0a0b", 0x0A0B0C, None),
        (integer(16, inside=byte_list(0, 0)), "0102", 0x102, "byte order"),
        (integer(16, f'encoding="BCD" {LITTLE}'), "0204", 42, "a digit to a byte"),
        (encoded("Float", LITTLE, polynomial(e2=1)), "0000c03f", 1.5, "linear"),
        (string(32, "<TerminationChar/>"), "6f6b0041", "ok", None),
        (string(32, "<LeadingSize/>"), "000141ff", "A", None),
        (string(24, charset="ISO-8859-1"), "35b043", "5°C", None),
        (string(16, charset="Windows-1252"), "3580", "5€", None),
        (string(48, "<TerminationChar/>", "UTF-16LE"), "410000004200", "A", None),
        (string(32, charset="UTF-16BE"), "004120ac", "A€", None),
        (string(32, charset="UTF-16"), "004120ac", "A€", None),
        (string(32, charset="UTF-16"), "feff20ac", "€", None),
        (string(32, charset="UTF-16"), "fffeac20", "€", None),
        (string(32, charset="UTF-32"), "000020ac", "€", None),
        (string(8, charset="EBCDIC"), "c1", b"\xc1", "reads as bytes"),
        (string(16).replace("StringParameter", "IntegerParameter"), "3432", "42", "StringData"),
        (
            integer(
                8,
                'encoding="twosComplement"',
                "<DefaultCalibrator><MathOperationCalibrator/></DefaultCalibrator>",
            ),
            "ff",
            -1,
            "MathOperationCalibrator",
        ),
        (
            integer(
                8,
                inside=polynomial(e1=2)
                + "<ContextCalibratorList><ContextCalibrator/></ContextCalibratorList>",
            ),
            "04",
            4,
            "ContextCalibrator",
        ),
        (integer(8, inside=polynomial(e99=1)), "04", 4, "polynomial"),
        (integer(64, inside=polynomial(e16=1e300)), "0000000000000004", 4, "polynomial"),
        (encoded("Float", 'encoding="MILSTD_1750A"'), "40000001", 0x40000001, "MILSTD_1750A"),
        (integer(8, 'bitOrder="leastSignificantBitFirst"'), "80", 128, "bitOrder"),
        (string(16, "<TerminationChar>3B</TerminationChar>"), "413b", b"A;", "reads as bytes"),
    ],
    ids=lambda value: "",
)
def test_types(load, type, data, value, warning):
    catalog = load({"X": type, "Y": integer()}, container("P", "XY"))
    [frame] = frames(catalog, packet(bytes.fromhex(data) + b"\7"))
    is_raw = warning and not any(words in warning for words in ("to a byte", "as bytes"))
    found = frame.body["X_raw" if is_raw else "X"]
    assert (found, found.__class__, frame.body.Y) == (value, value.__class__, 7)
    assert [(w.path.rpartition(".")[2], warning in w.message) for w in catalog.warnings] == (
        [("X", True)] if warning else []
    )


def test_fields_off_byte_boundaries_and_at_stated_places(load):
    def placed(name, bits, reference):
        location = f'<LocationInContainerInBits referenceLocation="{reference}"><FixedValue>{bits}</FixedValue></LocationInContainerInBits>'
        return f'<ParameterRefEntry parameterRef="{name}">{location}</ParameterRefEntry>'

    types = {"A": integer(4), "B": integer(16, LITTLE), "C": integer(), "D": integer(4)}
    catalog = load(
        types,
        container(
            "P", ["A", "B", placed("C", 4, "previousEntry"), placed("D", 88, "containerStart")]
        ),
    )
    assert catalog["P"].unpack_dict(bytes.fromhex("1234505500a0")) == {
        "A": 1,
        "B": 0x4523,
        "C": 0x55,
        "D": 10,
    }


def test_inheritance(load):
    catalog = load(
        {"MODE": integer(kind="Enumerated", after=MODES), "T": integer(), "X": integer()},
        container("Time", "T", None),
        container(
            "Status",
            ['<ContainerRefEntry containerRef="Time"/>', "MODE"],
            criteria=comparison("APID", 1),
        ),
        container("Running", "X", "Status", comparison("MODE", "RUN")),
        container("Ping", criteria=either(("APID", 5), ("APID", 7))),
    )
    assert (list(catalog.schema.streams["packets"].packets), catalog.warnings) == (
        ["Running", "Status", "Ping"],
        [],
    )
    found = frames(
        catalog, packet(b"\x09\2\3"), packet(b"\x09\0\3"), packet(b"\1", 7), packet(b"\1", 6)
    )
    assert [(frame.name, bytes(frame.rest)) for frame in found] == [
        ("Running", b""),
        ("Status", b"\3"),
        ("Ping", b"\1"),
        (None, b"\1"),
    ]
    assert (found[0].header.APID, found[0].body.T, found[0].body.MODE.name, found[0].body.X) == (
        1,
        9,
        "RUN",
        3,
    )


def test_a_root_longer_than_the_header_that_is_itself_a_packet(load):
    root = container("Any", [*HEADER, "T"], None)
    catalog = load(
        {"T": integer(), "X": integer()}, container("P", "X", "Any", comparison("T", 1)), root=root
    )
    first, second = frames(catalog, packet(b"\1\2"), packet(b"\3\4"))
    assert (first.name, first.body.T, first.body.X, second.name, second.body.T) == (
        "P",
        1,
        2,
        "Any",
        3,
    )


@pytest.mark.parametrize(
    ("type", "criteria", "matching"),
    [
        (integer(), comparison("X", 2, "!="), [0, 1, 3, 4]),
        (integer(), comparison("X", 2, "&lt;"), [0, 1]),
        (integer(), comparison("X", 2.5, "&gt;="), [3, 4]),
        (
            integer(),
            f"<ComparisonList>{comparison('X', 1, '&gt;')}{comparison('X', '0x03', '&lt;=')}</ComparisonList>",
            [2, 3],
        ),
        (integer(inside=polynomial(e0=10, e1=-2)), comparison("X", 6, "&gt;"), [0, 1]),
        (integer(inside=polynomial(e0=10, e1=-2)), comparison("X", 3, calibrated="false"), [3]),
        (integer(kind="Enumerated", after=MODES), comparison("X", "SAFE", "!="), [1, 2, 3, 4]),
        (integer(kind="Enumerated", after=MODES), comparison("X", 2, calibrated="false"), [2]),
        (integer(kind="Boolean"), comparison("X", "True"), [1, 2, 3, 4]),
        (SWITCH, comparison("X", "OFF"), [0]),
        (SWITCH, comparison("X", "OFF", "!="), [1, 2, 3, 4]),
        (integer(inside=polynomial(e1=2)), comparison("X", 4, calibrated="1"), [2]),
        (integer(inside=polynomial(e1=2)), comparison("X", 4, calibrated="0"), [4]),
        (integer(inside=SPLINE), comparison("X", 4, calibrated="false"), [4]),
        (
            integer(kind="Enumerated", after=MODES.replace('"2"', '"0x2" maxValue="3"')),
            comparison("X", "RUN"),
            [2, 3],
        ),
    ],
    ids=lambda value: "",
)
def test_restrictions(load, type, criteria, matching):
    catalog = load(
        {"X": type}, container("Base", "X", abstract=True), container("P", (), "Base", criteria)
    )
    found = frames(catalog, *(packet(bytes([number])) for number in range(5)))
    assert [number for number, frame in enumerate(found) if frame.name] == matching


@pytest.mark.parametrize(
    ("entry", "type"),
    [
        ("V", VARYING.replace("LENGTH", "Z")),
        ("V", '<ArrayParameterType name="{}" arrayTypeRef="A_t"/>'),
        ("V", '<IntegerParameterType name="{}"/>'),
        (
            '<ParameterRefEntry parameterRef="V"><IncludeCondition><CustomAlgorithm/></IncludeCondition></ParameterRefEntry>',
            integer(),
        ),
        ('<ParameterRefEntry parameterRef="V"><RepeatEntry/></ParameterRefEntry>', integer()),
        ('<ContainerRefEntry containerRef="V"/>', integer()),
        ('<ParameterRefEntry parameterRef="V"><Location/></ParameterRefEntry>', integer()),
        ("V", integer().replace("sizeInBits", "sizeinbits")),
    ],
    ids=lambda value: "",
)
def test_the_rest_starts_at_what_has_no_fixed_size(load, entry, type):
    catalog = load({"A": integer(), "V": type, "Z": integer()}, container("P", ["A", entry, "Z"]))
    [frame] = frames(catalog, packet(b"\1\2\3"))
    assert (list(catalog["P"].schema.fields), bytes(frame.rest)) == (["A"], b"\2\3")
    [warning] = catalog.warnings
    assert (warning.path, "with Z" in warning.message) == ("P.V", True)


def test_a_rest_that_starts_within_a_byte_loses_no_bit(load):
    catalog = load({"A": integer(3), "V": VARYING}, container("P", "AV"))
    assert catalog["P"].unpack_dict(b"\x35") == {"A": 1, "first_bits_of_rest": 0x15}


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (container("Bad", criteria="<CustomAlgorithm/>"), "CustomAlgorithm"),
        (container("Bad", criteria=either(("APID", 1), ("KIND", 1))), "more than one parameter"),
        (container("Bad", criteria=comparison("GONE", 1)), "GONE"),
        (container("Bad", criteria=comparison("APID", 5000)), "no packet can meet"),
        (container("Bad", criteria=comparison("APID", "x")), "no number"),
        (container("Bad", criteria=comparison("ID/APID", 1)), "ID/APID"),
        (container("Bad", criteria=comparison("APID", 1, calibrated="no")), "neither true"),
        (container("Bad", criteria=comparison("APID", 1).replace("comparisonO", "o")), "operator"),
        (container("Bad", base="Gone"), "Gone"),
        (container("Bad", base="Bad"), "its base"),
        (container("Bad", ["APID"], None), "48 bits"),
    ],
    ids=lambda value: "",
)
def test_a_container_that_cant_be_taken_costs_no_other(load, bad, words):
    catalog = load({"X": integer()}, bad, container("Good", "X"))
    assert [frame.name for frame in frames(catalog, packet(b"\1"))] == ["Good"]
    assert [(warning.path, words in warning.message) for warning in catalog.warnings] == [
        ("Bad", True)
    ]


def test_a_calibrated_length_and_repeated_names(load):
    types = {"LENGTH": integer(16, inside=polynomial(e0=7, e1=1)), "SPARE": integer()}
    catalog = load(types, container("P", ["SPARE", "SPARE"]))
    [frame] = frames(catalog, packet(b"\1\2"))
    assert (frame.header.LENGTH, frame.body.SPARE, frame.body.SPARE_2) == (8.0, 1, 2)
    assert warned(catalog, "used twice")


def test_references_across_space_systems_and_files(tmp_path):
    inner = f"""<SpaceSystem name="Camera"><TelemetryMetaData>
<ParameterSet><Parameter name="X" parameterTypeRef="/Probe/LENGTH_t"/></ParameterSet>
<ContainerSet>{container("P", ["X", "/Probe/X"], "/Probe/Root")}</ContainerSet></TelemetryMetaData></SpaceSystem>"""
    outer = document({"X": integer()})
    one = written(tmp_path, "one.xml", outer.replace("</SpaceSystem>", f"{inner}</SpaceSystem>"))
    for source in (one, [written(tmp_path, "a.xtce", outer), written(tmp_path, "b.xtce", inner)]):
        assert bl.load(source)["P"].unpack_dict(b"\1\2\3") == {"X": 258, "X_2": 3}


def test_files_that_are_refused(tmp_path):
    def refusal(text):
        return " ".join(problem.message for problem in problems(written(tmp_path, "a.xtce", text)))

    assert "entities" in refusal(f'<!DOCTYPE x [<!ENTITY a "b">]>{document({}, container("P"))}')
    assert "not 'SpaceSystem'" in refusal("<device/>")
    assert "no concrete SequenceContainer" in refusal(document({}))
    doubling = [
        container(f"C{n}", [f'<ContainerRefEntry containerRef="C{n + 1}"/>'] * 2, None)
        for n in range(30)
    ]
    assert "the limit for XTCE" in refusal(document({}, *doubling, container("C30", (), None)))


@pytest.mark.parametrize(
    ("name", "capture", "count"), [("jpss1", "jpss1.dat", 7200), ("idex", "idex.bin", 78)]
)
def test_missions_agree_with_space_packet_parser(corpus, name, capture, count):
    path, data = corpus / f"streams/{name}_xtce.xml", (corpus / f"streams/{capture}").read_bytes()
    tables = bl.load(path).streams["packets"].split(data, labels=True)
    rows = sorted(
        (row for table in tables.values() for row in table.to_pylist()),
        key=lambda row: row["frame.offset"],
    )
    assert (len(rows), len(tables.others)) == (count, 0)
    definition = spp.load_xtce(path)
    for row in rows[:: 1 + count // 300]:
        with warnings.catch_warnings(action="ignore"):
            wanted = definition.parse_bytes(data[row["frame.offset"] :][: row["frame.size"]])
        found = {
            key.removeprefix("header."): v for key, v in row.items() if not key.startswith("frame.")
        }
        assert (found, row["frame.rest"]) == (dict(wanted), b"")


def test_a_header_that_may_not_be_ccsds(load):
    root = container("Udp", ["PORT", "PORT", "LENGTH"], None)
    assert warned(load({"PORT": integer(16)}, root=root), "framed as CCSDS")


def test_a_type_inherits_all_that_it_does_not_state(load):
    time = f'<Encoding scale="0.5"><IntegerDataEncoding sizeInBits="16" {LITTLE}/></Encoding>'
    types = {
        "TIME": f'<AbsoluteTimeParameterType name="{{}}">{time}</AbsoluteTimeParameterType>',
        "T": '<AbsoluteTimeParameterType name="{}" baseType="TIME_t"/>',
        "MODE": integer(kind="Enumerated", after=MODES),
        "M": '<EnumeratedParameterType name="{}" baseType="MODE_t"/>',
        "WORD": integer(16, LITTLE, after="<UnitSet><Unit>V</Unit></UnitSet>"),
        "W": '<FloatParameterType name="{}" baseType="WORD_t"><UnitSet/>'
        f"<IntegerDataEncoding>{polynomial(e1=2)}</IntegerDataEncoding></FloatParameterType>",
    }
    codec = load(types, container("P", "TMW"))["P"]
    record = codec.unpack(bytes.fromhex("0400020300"))
    assert (record.T, record.M.name, record.W) == (2.0, "RUN", 6.0)
    assert codec.schema.fields["M"].label_descriptions == {"RUN": "All is on"}
    assert [field.unit for field in codec.schema.fields.values()] == ["seconds", None, "V"]


@pytest.mark.parametrize(
    ("units", "calibrator", "unit"),
    [
        ('<Unit>m</Unit><Unit power="-2">s</Unit><Unit form="raw">counts</Unit>', "", "m/s^2"),
        ('<Unit power="-1.0">s</Unit>', "", "1/s"),
        ('<Unit>kg</Unit><Unit power="2" factor="10">m</Unit>', "", "kg (10*m)^2"),
        ('<Unit>K</Unit><Unit form="raw">counts</Unit>', SPLINE, "counts"),
        ("<Unit>K</Unit>", SPLINE, None),
    ],
    ids=lambda value: "",
)
def test_units(load, units, calibrator, unit):
    type = integer(inside=calibrator, after=f"<UnitSet>{units}</UnitSet>")
    [field] = load({"X": type}, container("P", "X"))["P"].schema.fields.values()
    assert field.unit == unit


def sized(text, size):
    encoding = f"<BinaryEncoding><SizeInBits>{size}</SizeInBits></BinaryEncoding>"
    return text.replace("<EntryList>", f"{encoding}<EntryList>")


BASE = container("Base", "A", None, abstract=True)


@pytest.mark.parametrize(
    ("parts", "values", "warning"),
    [
        ([BASE, container("Part", "B", "Base")], {"A": 1, "B": 2, "Z": 3}, None),
        (
            [sized(container("Part", "A", None), "<FixedValue>24</FixedValue>")],
            {"A": 1, "Z": 4},
            None,
        ),
        ([sized(container("Part", "A", None), "<DynamicValue/>")], {"A": 1}, "varies"),
        ([BASE, container("Part", "B", "Base", comparison("A", 1))], {}, "under a condition"),
        (
            [container("Part", "A", None), container("More", "B", "Part", comparison("A", 1))],
            {"A": 1},
            "varies",
        ),
    ],
    ids=lambda value: "",
)
def test_what_an_included_container_brings(load, parts, values, warning):
    entries = ["N", '<ContainerRefEntry containerRef="Part"/>', "Z"]
    catalog = load(dict.fromkeys("NABZ", integer()), *parts, container("P", entries))
    [frame] = frames(catalog, packet(bytes(range(5))))
    assert catalog["P"].unpack_dict(bytes(frame.body)) == {"N": 0, **values}
    assert warned(catalog, warning) if warning else not catalog.warnings
