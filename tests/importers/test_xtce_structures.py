"""Aggregates, arrays, repeats, conditions and sizes that the packet states."""

import pytest
from support import warned, written
from support.xtce import (
    HEADER,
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

pytestmark = pytest.mark.filterwarnings("ignore:.*a.xtce")
LITTLE = 'byteOrder="leastSignificantByteFirst"'
MODES = '<EnumerationList><Enumeration value="0" label="OFF"/><Enumeration value="2" label="ON"/></EnumerationList>'
BYTES = dict.fromkeys("NMABZ", integer())


def amount(value, adjustment=""):
    if isinstance(value, int):
        return f"<FixedValue>{value}</FixedValue>"
    adjustment = adjustment and f"<LinearAdjustment {adjustment}/>"
    return (
        f'<DynamicValue><ParameterInstanceRef parameterRef="{value}"/>{adjustment}</DynamicValue>'
    )


def dimensions(*counts):
    lasts = (amount(n - 1) if isinstance(n, int) else amount(n, 'intercept="-1"') for n in counts)
    each = f"<Dimension><StartingIndex>{amount(0)}</StartingIndex><EndingIndex>%s</EndingIndex></Dimension>"
    return f"<DimensionList>{''.join(each % last for last in lasts)}</DimensionList>"


def array(element, *counts):
    return f'<ArrayParameterType name="{{}}" arrayTypeRef="{element}_t">{dimensions(*counts)}</ArrayParameterType>'


def aggregate(**members):
    listed = "".join(f'<Member name="{name}" typeRef="{of}_t"/>' for name, of in members.items())
    return f'<AggregateParameterType name="{{}}"><MemberList>{listed}</MemberList></AggregateParameterType>'


def entry(name, *parts, kind="Parameter"):
    attribute = "containerRef" if kind == "Container" else "parameterRef"
    return f'<{kind}RefEntry {attribute}="{name}">{"".join(parts)}</{kind}RefEntry>'


def part(*parts):
    return entry("Part", *parts, kind="Container")


def only_if(*arguments, **options):
    return f"<IncludeCondition>{comparison(*arguments, **options)}</IncludeCondition>"


def times(count):
    return f"<RepeatEntry><Count>{amount(count)}</Count></RepeatEntry>"


def at(bit, reference="containerStart"):
    return f'<LocationInContainerInBits referenceLocation="{reference}">{amount(bit)}</LocationInContainerInBits>'


def binary(size):
    return encoded("Binary", inside=f"<SizeInBits>{size}</SizeInBits>")


def text(buffer, end="", charset="UTF-8"):
    size = amount(buffer, 'slope="8"')
    size = f'<Variable maxSizeInBits="800">{size}{end}</Variable>'
    return encoded("String", f'encoding="{charset}"', size)


def loaded(folder, types, *containers, **options):
    return bl.load(written(folder, "a.xtce", document(BYTES | types, *containers, **options)))


def row_of(catalog, data, apid=1):
    """The columns that hold something, but for those that every packet has."""
    [table] = catalog.streams["packets"].split(packet(bytes.fromhex(data), apid)).values()
    [row] = table.to_pylist()
    shared = [*(f"header.{name}" for name in HEADER), "frame.offset", "frame.size"]
    return {k: v for k, v in row.items() if k not in shared and v not in (None, b"")}


TAG = '<LeadingSize sizeInBitsOfSizeTag="8"/>'
LOOKUP = f'<DiscreteLookupList defaultValue="8"><DiscreteLookup value="16">{comparison("N", 7)}</DiscreteLookup></DiscreteLookupList>'
# The types, the entries of the packet and of the container `Part`, and the values for some bytes.
FIXED = [
    ({"V": array("A", 3)}, "VZ", "", {"01020309": {"V": [1, 2, 3], "Z": 9}}),
    ({"E": integer(4), "V": array("E", 2, 2)}, "EVE", "", {"912348": {"E": 9, "V": [1, 2, 3, 4], "E_2": 8}}),
    ({"E": integer(16, LITTLE), "V": array("E", 2)}, "V", "", {"01000002": {"V": [1, 512]}}),
    ({"E": integer(16, 'encoding="BCD"'), "V": array("E", 2)}, "V", "", {"01020304": {"V.value": [12, 34]}}),
    ({"E": integer(3), "F": integer(2), "V": aggregate(a="E", b="F")}, "VE", "", {"33": {"V.a": 1, "V.b": 2, "E": 3}}),
    ({"G": aggregate(a="A", s="S"), "S": string(8), "V": array("G", 2)}, "V", "", {"01410242": {"V.a": [1, 2], "V.s": ["A", "B"]}}),
    ({}, [entry("A", times(2)), "Z"], "", {"010209": {"A": [1, 2], "Z": 9}}),
    ({}, [part(times(2)), "Z"], ["A", entry("B", at(16))], {"01000203000409": {"Part.A": [1, 3], "Part.B": [2, 4], "Z": 9}}),
    ({"V": array("A", 9)}, [entry("V", dimensions(1), kind="ArrayParameter"), "Z"], "", {"0109": {"V": [1], "Z": 9}}),
]  # fmt: skip
VARYING = [
    ({"V": array("A", "N")}, "NVZ", "", {"02050609": {"N": 2, "V": [5, 6], "Z": 9}, "0009": {"N": 0, "V": [], "Z": 9}}),
    ({"V": array("A", "N", 2)}, "NV", "", {"010506": {"N": 1, "V": [5, 6]}}),
    ({"E": integer(4)}, ["N", entry("E", times("N")), "E"], "", {"031234": {"N": 3, "E": [1, 2, 3], "E_2": 4}}),
    ({"V": array("A", "LENGTH")}, "VZ", "", {"050609": {"V": [5, 6], "Z": 9}}),
    ({"W": array("A", "n"), "V": aggregate(n="N", w="W")}, "VZ", "", {"010509": {"V.n": 1, "V.w": [5], "Z": 9}}),
    ({"W": array("A", "V.n"), "G": aggregate(n="N", w="W"), "V": array("G", 2)}, "V", "", {"000105": {"V": [{"n": 0, "w": []}, {"n": 1, "w": [5]}]}}),
    ({"G": aggregate(n="N"), "V": array("A", "G/n")}, "GV", "", {"0105": {"G.n": 1, "V": [5]}}),
    ({"N": integer(inside=polynomial(e0=1, e1=2)), "V": array("A", "N")}, "NV", "", {"01050607": {"N.value": 3.0, "N.value_raw": 1, "V": [5, 6, 7]}}),
    ({"V": binary(amount("N"))}, "NVZ", "", {"10050609": {"N": 16, "V": b"\5\6", "Z": 9}}),
    ({"V": binary(amount("LENGTH", 'slope="8" intercept="-8"'))}, "AVZ", "", {"010509": {"A": 1, "V": b"\5", "Z": 9}}),
    ({"V": binary(LOOKUP)}, "NV", "", {"070506": {"N": 7, "V": b"\5\6"}, "0105": {"N": 1, "V": b"\5"}}),
    ({"V": text("N", charset="ISO-8859-1")}, "NVZ", "", {"0235b009": {"N": 2, "V": "5°", "Z": 9}}),
    ({"V": text("N", "<TerminationChar/>")}, "NVZ", "", {"0341004209": {"N": 3, "V": "A", "Z": 9}}),
    ({"V": text("N", TAG)}, "NVZ", "", {"030141ff09": {"N": 3, "V": "A", "V_padding": b"\xff", "Z": 9}}),
    ({"V": text("_yamcs_ignore", TAG, "UTF-16")}, "VZ", "", {"02004109": {"V": "A", "Z": 9}}),
    ({"V": text("_yamcs_ignore", "<TerminationChar>3B</TerminationChar>")}, [entry("V", times(2))], "", {"413b3b": {"V": ["A", ""]}}),
    ({"N": integer(kind="Enumerated", after=MODES)}, ["N", entry("A", only_if("N", "ON")), "Z"], "", {"020509": {"N": 2, "A": 5, "Z": 9}, "0009": {"N": 0, "Z": 9}}),
    ({"N": integer(kind="Boolean")}, ["N", entry("A", only_if("N", "True")), "Z"], "", {"070509": {"N": True, "A": 5, "Z": 9}, "0009": {"N": False, "Z": 9}}),
    ({"N": integer(kind="Boolean")}, ["N", entry("A", only_if("N", 1, calibrated="false")), "Z"], "", {"010509": {"N": True, "N_raw": 1, "A": 5, "Z": 9}, "0209": {"N": True, "N_raw": 2, "Z": 9}}),
    ({}, ["N", "M", entry("A", f"<IncludeCondition>{either(('N', 1), ('M', 1))}</IncludeCondition>")], "", {"000105": {"N": 0, "M": 1, "A": 5}, "0202": {"N": 2, "M": 2}}),
    # A comparison of an absent parameter does not hold.
    ({}, ["N", entry("M", only_if("N", 1)), entry("A", only_if("M", 0, "!=")), "Z"], "", {"0009": {"N": 0, "Z": 9}, "01010509": {"N": 1, "M": 1, "A": 5, "Z": 9}}),
    ({}, ["N", part(only_if("N", 0, "&gt;")), "Z"], "AB", {"01050609": {"N": 1, "A": 5, "B": 6, "Z": 9}, "0009": {"N": 0, "Z": 9}}),
    ({}, ["N", part(times("N")), "Z"], ["M", entry("A", only_if("M", 1))], {"0200010509": {"N": 2, "Part": [{"M": 0, "A": None}, {"M": 1, "A": 5}], "Z": 9}}),
    ({}, ["N", entry("A", only_if("N", 1)), part()], [entry("B", at(8))], {"000006": {"N": 0, "Part.B": 6}}),
    ({}, ["N", entry("A", only_if("N", 1)), entry("Z", at(8, "previousEntry"))], "", {"000009": {"N": 0, "Z": 9}}),
    ({}, ["N", entry("A", only_if("N", 1)), entry("Z", at(64)), "B"], "", {"00ff0906": {"N": 0, "gap_before_Z": b"\xff", "Z": 9, "B": 6}, "01050906": {"N": 1, "A": 5, "Z": 9, "B": 6}}),
]  # fmt: skip


@pytest.mark.parametrize("index", range(len(FIXED + VARYING)))
def test_entries_become_fields(tmp_path, index):
    types, entries, inner, rows = (FIXED + VARYING)[index]
    parts = [container("Part", inner, None)] if inner else []
    catalog = loaded(tmp_path, types, container("P", entries), *parts)
    assert {data: row_of(catalog, data) for data in rows} == rows
    assert bool(catalog.schema.layouts["P"].sequential) == (index >= len(FIXED))
    stream = catalog.streams["packets"]
    for frame in frames(catalog, *(packet(bytes.fromhex(data)) for data in rows)):
        assert stream.pack("P", frame.body, header=frame.header) == bytes(frame)


def test_a_size_in_bits_must_be_whole_bytes_and_is_solved(tmp_path):
    catalog = loaded(tmp_path, {"V": binary(amount("N"))}, container("P", "NV"))
    assert catalog["P"].pack(V=b"ab") == b"\x10ab"
    with pytest.raises(bl.DecodeError):
        row_of(catalog, "0c0506")


@pytest.mark.parametrize(("initial", "row"), [("ON", {"A": 1, "Z": 2}), ("OFF", {"Z": 1, "frame.rest": b"\2"})])  # fmt: skip
def test_a_constant_settles_a_condition(tmp_path, initial, row):
    types = {"C": f'<EnumeratedParameterType name="{{}}" initialValue="{initial}">{MODES}</EnumeratedParameterType>'}  # fmt: skip
    source = document(BYTES | types, container("P", [entry("A", only_if("C", "ON")), "Z"]))
    constant = '"C_t"><ParameterProperties dataSource="constant"/></Parameter>'
    catalog = bl.load(written(tmp_path, "a.xtce", source.replace('"C_t"/>', constant)))
    assert (row_of(catalog, "0102"), catalog["P"].size) == (row, len(row.keys() & {"A", "Z"}))
    assert warned(bl.load(written(tmp_path, "a.xtce", source)), "C is not in the packet")


ID = {"K": integer(5), "ID": aggregate(kind="K", apid="APID"), "SEQ": integer(16)}


@pytest.mark.parametrize(
    ("types", "root", "selector", "columns"),
    [
        (ID, ["ID", "SEQ", "LENGTH"], "ID/apid", {"header.ID.apid": 7}),
        (ID, ["ID", "SEQ", "LENGTH"], "/Probe/ID.apid", {"header.ID.apid": 7}),
        (ID | {"H": aggregate(id="ID", seq="SEQ", size="LENGTH")}, ["H"], "H.id.apid", {"header.H.size": 1}),
        (ID | {"H": aggregate(id="ID", seq="SEQ", size="LENGTH", time="A")}, ["H"], "H.id.apid", {"H.time": 5}),
        ({}, [entry("APID", at(5))], "APID", {"header.data_length": 1}),
    ],
)  # fmt: skip
def test_headers(tmp_path, types, root, selector, columns):
    own = container("P", [entry("Z", at(56))], criteria=comparison(selector, 7))
    catalog = loaded(tmp_path, types, own, root=container("Root", root, None, abstract=True))
    assert row_of(catalog, "0509", apid=7).items() >= (columns | {"Z": 9}).items()
    assert [frame.name for frame in frames(catalog, packet(b"\5\6", 8))] == [None]


def test_a_packets_own_parameter_within_the_header(tmp_path):
    own = container("P", ["A", entry("FLAGS", at(16)), entry("E", at(16))], criteria=comparison("APID", 1))  # fmt: skip
    catalog = loaded(tmp_path, {"E": integer(3)}, own, container("Q", "B"))
    assert (row_of(catalog, "05"), row_of(catalog, "05", 2)) == ({"A": 5, "header.E": 6}, {"B": 5})


def test_a_selector_after_what_varies(tmp_path):
    base = container("Base", "NVM", abstract=True)
    own = [container(f"P{n}", "Z", "Base", comparison("M", n)) for n in (1, 2)]
    catalog = loaded(tmp_path, {"V": array("A", "N")}, base, *own)
    found = frames(catalog, packet(b"\1\1\2\7"), packet(b"\0\1\2"), packet(b"\0\3\2"))
    assert [frame.name for frame in found] == ["P2", "P1", None]


def test_a_container_with_no_header_is_still_a_layout(tmp_path):
    catalog = loaded(tmp_path, {"V": array("A", "N")}, container("Table", "NV", None))
    assert catalog["Table"].unpack_dict(b"\1\5") == {"N": 1, "V": (5,)}


@pytest.mark.parametrize(
    ("types", "entries", "words"),
    [
        ({"V": aggregate(again="V")}, "NVZ", "levels deep"),
        ({"V": array("V", 2)}, "NVZ", "levels deep"),
        ({"V": array("A", 2**40)}, "NVZ", "1 MiB"),
        ({"V": binary(amount("N", 'slope="0.5"'))}, "NVZ", "whole number"),
        ({"E": integer(4), "W": array("E", "N"), "V": aggregate(w="W")}, "NVZ", "whole bytes"),
        ({}, ["N", entry("A", times(2).replace("</Count>", f"</Count><Offset>{amount(8)}</Offset>"))], "Offset"),
        ({"V": array("A", "N")}, ["N", entry("V", at(48))], "goes back"),
        # Only the compiler refuses this one, and Z must not take its place.
        ({"W": array("A", *["N"] * 900)}, "NWZ", "frame.rest has W and Z"),
    ],
)  # fmt: skip
def test_what_cant_be_taken_ends_the_body(tmp_path, types, entries, words):
    catalog = loaded(tmp_path, types, container("P", entries))
    assert (row_of(catalog, "010203"), warned(catalog, words)) == ({"N": 1, "frame.rest": b"\2\3"}, True)  # fmt: skip
