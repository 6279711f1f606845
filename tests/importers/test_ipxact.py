import pytest
from support import ROOT, problems, warned, written

import bitlayout as bl

NAMESPACES = {
    2009: "http://www.spiritconsortium.org/XMLSchema/SPIRIT/1685-2009",
    2014: "http://www.accellera.org/XMLSchema/IPXACT/1685-2014",
    2022: "http://www.accellera.org/XMLSchema/IPXACT/1685-2022",
}


def tags(*inner, **keys):
    return "".join(f"<{key}>{text}</{key}>" for key, text in keys.items()) + "".join(inner)


def field(name, offset, width, **keys):
    return tags(field=tags(name=name, bitOffset=offset, bitWidth=width, **keys))


def register(name, offset, *fields, **keys):
    return tags(register=tags(*fields, name=name, addressOffset=offset, size=32, **keys)) + "\n"


def component(folder, year, *registers, in_map="", after=""):
    block = tags(*registers, name="b", baseAddress="0x100", range="4K", width=32)
    body = tags(
        after, name="c", memoryMaps=tags(memoryMap=tags(in_map, name="m", addressBlock=block))
    )
    return written(folder, "c.xml", f'<component xmlns="{NAMESPACES[year]}">\n{body}</component>')


@pytest.mark.parametrize("year", NAMESPACES)
def test_each_edition_of_the_standard(year, tmp_path):
    effects = {"access": "read-write", "modifiedWriteValue": "oneToClear", "readAction": "modify"}
    own, array = {"resets": tags(reset=tags(value="'h0_2"))}, {"dim": 2}
    if year == 2009:
        own, array = {}, {"dim": 2, "reset": tags(value="0x20")}
    if year == 2022:
        effects = {"fieldAccessPolicies": tags(fieldAccessPolicy=tags(**effects))}
        array = {"array": tags(dim=2, stride=8)}
    labels = tags(enumeratedValue=tags(name="FAST", value=2))
    fields = field("done", 0, 1, **effects), field("mode", 4, 2, enumeratedValues=labels, **own)
    catalog = bl.load(
        component(tmp_path, year, register("r", 16, *fields, **array), register("data", 0, dim=0))
    )
    assert {entry.name: entry.address for entry in catalog.map} == {
        "c__m.b.data": 0x100,
        "c__m.b.r[0]": 0x110,
        "c__m.b.r[1]": 0x118 if year == 2022 else 0x114,
    }
    codec = catalog["c__m.b.r"]
    done = codec.schema.fields["done"]
    assert (done.access, done.read_effect, codec.schema.reset) == ("w1c", True, 0x20)
    assert codec.from_int(0x21).mode.name == "FAST"
    assert (catalog["c__m.b.data"].from_int(2**32 - 1).data, catalog.warnings) == (2**32 - 1, [])


def test_a_mistake_costs_only_its_item(tmp_path):
    path = component(
        tmp_path,
        2014,
        register("good", 0, field("a", 0, "W"), field("past", 30, 4), field("sum", "{W,1}", 1)),
        register("lost", "base", field("a", 0, 1)),
        register("huge", 8, field("a", 0, 1), field("b", 1, 10**12)),
        in_map=tags(bank=tags(name="banked")),
        after=tags(parameters='<parameter parameterId="W"><value>4</value></parameter>'),
    )
    catalog = bl.load(path)
    assert {name: list(catalog[name].schema.fields) for name in catalog} == {
        "c__m.b.good": ["a"],
        "c__m.b.huge": ["a"],
    }
    for words in (
        ["good.past", "bit 33"],
        ["good.sum", "'{W,1}'"],
        ["c.xml:3", "lost"],
        ["huge.b", "past"],
        ["banked"],
    ):
        assert warned(catalog, *words), words


def test_a_field_is_kept_without_its_faulty_key(tmp_path):
    labels = tags(enumeratedValue=tags(name="BIG", value=9))
    fields = (
        field("a", 0, 2, resets=tags(reset=tags(value=7)), enumeratedValues=labels),
        field("b", 2, 1, resets=tags(reset=tags(value="$unknown(1)"))),
        field("d", 4, 1, fieldDefinitionRef="shared"),
    )
    catalog = bl.load(component(tmp_path, 2014, register("r", 0, *fields)))
    schema = catalog["c__m.b.r"].schema
    assert (list(schema.fields), schema.reset) == (["a", "b", "d"], None)
    for words in ("r.a: left out its reset", "r.b: left out its reset", "BIG", "DefinitionRef"):
        assert warned(catalog, words), words


@pytest.mark.parametrize(
    ("offset", "value"),
    [
        ("BASE + 4", 0x24),
        ("2*(uuid_1a - 2)/3", 4),
        ("1 &lt;&lt; $clog2(9) + 1", 32),
        ("8'h1_0 | 2**2", 20),
        ("'h40", 64),
        ("1K", 1024),
        ("2**3**2", 64),  # SystemVerilog binds powers from the left.
        ("uuid_1a > 4 &amp;&amp; !0 ? 8 : 12", 8),
        ("4 | 8 == 8", 5),
        ("'h0A50 / $pow(2,4) % $pow(2,8)", 0xA5),
        ("-4 + 010 + 2", 8),
        *((text, None) for text in ("LOOP", "4 - 8", "9**9**9", "1/0", "abs(4)", "4.5", "(" * 300)),
    ],
)
def test_expressions_of_parameters(offset, value, tmp_path):
    values = {"uuid_1a": 8, "BASE": "4 * uuid_1a", "LOOP": "LOOP + LOOP"}
    parameters = "".join(
        f'<parameter parameterId="{id}">{tags(value=text)}</parameter>'
        for id, text in values.items()
    )
    registers = register("first", 0), register("r", offset)
    catalog = bl.load(component(tmp_path, 2014, *registers, after=tags(parameters=parameters)))
    offsets = {entry.name: entry.address - 0x100 for entry in catalog.map}
    assert offsets.get("c__m.b.r") == value
    assert warned(catalog, "m.b.r", "no number") == (value is None)


def addresses(catalog):
    return {entry.name.removeprefix("c__m."): entry.address for entry in catalog.map}


def sized(name, offset, size, **keys):
    return tags(register=tags(name=name, addressOffset=offset, size=size, **keys))


def test_each_element_of_an_array_takes_whole_address_units(tmp_path):
    registers = sized("half", 0, 16, dim=2), sized("wide", 2, 48, dim=2)
    path = component(tmp_path, 2014, *registers, in_map=tags(addressUnitBits=32))
    assert list(addresses(bl.load(path)).values()) == [0x400, 0x404, 0x408, 0x410]


def test_arrays_interleave_and_have_several_dimensions(tmp_path):
    spaced = tags(dim=2, stride=64)
    lanes = field("lane", 0, 2, array=tags(dim=2, bitStride=4))
    inner = register("r", 4, lanes)
    grid = tags(name="f", addressOffset=128, range=8, array=tags(tags(dim=2), dim=2))
    registers = register("rx", 0, array=spaced), register("tx", 4, array=spaced)
    catalog = bl.load(component(tmp_path, 2022, *registers, tags(registerFile=grid + inner)))
    assert {name: at - 0x100 for name, at in addresses(catalog).items()} == {
        "b.rx[0]": 0,
        "b.rx[1]": 64,
        "b.tx[0]": 4,
        "b.tx[1]": 68,
        "b.f[0][0].r": 132,
        "b.f[0][1].r": 140,
        "b.f[1][0].r": 148,
        "b.f[1][1].r": 156,
    }
    assert catalog["c__m.b.f.r"].unpack_dict(b"\x21\0\0\0") == {"lane[0]": 1, "lane[1]": 2}


def test_an_odd_size_is_widened_unless_a_neighbour_is_in_the_way(tmp_path):
    catalog = bl.load(component(tmp_path, 2014, sized("a", 0, 24, dim=2), sized("b", 8, 24)))
    assert (catalog["c__m.b.a"].size, catalog["c__m.b.b"].size) == (3, 4)
    assert addresses(catalog)["b.a[1]"] == 0x103


def test_the_hard_reset_counts_within_its_mask(tmp_path):
    soft = '<reset resetTypeRef="SOFT"><value>1</value></reset>'
    fields = (
        field("a", 0, 8, resets=soft + tags(reset=tags(value=255, mask=15))),
        field("b", 8, 8, resets=soft),
        field("spare", 16, 1, reserved="true", resets=tags(reset=tags(value=1))),
    )
    schema = bl.load(component(tmp_path, 2014, register("r", 0, *fields)))["c__m.b.r"].schema
    assert (schema.reset, list(schema.fields)) == (0x1000F, ["a", "b"])


def test_access_comes_from_the_nearest_that_states_it(tmp_path):
    policy = tags(accessPolicy=tags(modeRef="test", access="read-write"))
    policy += tags(accessPolicy=tags(access="read-only"))
    own = tags(fieldAccessPolicy=tags(access="write-only"))
    inner = register("r", 0, field("a", 0, 1), field("b", 1, 1, fieldAccessPolicies=own))
    outer = tags(inner, name="f", addressOffset=0, range=4, accessPolicies=policy)
    catalog = bl.load(component(tmp_path, 2022, tags(registerFile=outer)))
    assert [one.access for one in catalog["c__m.b.f.r"].schema.fields.values()] == ["ro", "wo"]


def test_banks_alternates_and_what_is_not_present(tmp_path):
    def block(name, **keys):
        return tags(addressBlock=tags(register("r", 4), name=name, range=16, width=32, **keys))

    def bank(name, alignment):
        blocks = block("x") + block("gone", isPresent="1 > 2") + block("y")
        return f'<bank bankAlignment="{alignment}">{tags(blocks, name=name, baseAddress=64)}</bank>'

    other = tags(alternateRegister=tags(field("z", 0, 4), name="alt"))
    registers = register("r", 0, alternateRegisters=other), register("maybe", 4, isPresent="WHO")
    banks = bank("s", "serial") + bank("p", "parallel")
    catalog = bl.load(component(tmp_path, 2014, *registers, in_map=banks))
    assert addresses(catalog) == {"b.r": 0x100, "b.alt": 0x100, "s.x.r": 68, "s.y.r": 84}
    assert [one.path for one in catalog.warnings] == ["c__m.b.maybe", "c__m.p"]


def test_the_bus_interface_states_the_byte_order(tmp_path):
    bus = tags(slave='<memoryMapRef memoryMapRef="m"/>', endianness="big")
    after = tags(busInterfaces=tags(busInterface=bus))
    catalog = bl.load(component(tmp_path, 2014, register("r", 0, field("a", 0, 8)), after=after))
    assert catalog["c__m.b.r"].pack(a=5) == bytes([0, 0, 0, 5])


def test_a_misspelt_element_is_never_passed_over(tmp_path):
    cased = tags(field=tags(name="a", bitoffset=4, BitWidth=8))
    slipped = tags(field=tags(name="b", bitOffset=0, bitWidht=4))
    spaced = register("s", 16, array=tags(dim=2, strde=16))
    catalog = bl.load(component(tmp_path, 2022, register("r", 0, cased, slipped), spaced))
    assert catalog["c__m.b.r"].unpack_dict(b"\xff\x0a\0\0") == {"a": 0xAF}
    assert list(addresses(catalog)) == ["b.r"]
    assert warned(catalog, "r.b", "did you mean <bitWidth>")


def test_what_peakrdl_exports_matches_its_source(tmp_path):
    from peakrdl_ipxact import IPXACTExporter
    from systemrdl import RDLCompiler

    # The exporter takes no array with gaps.
    text = (ROOT / "tests/samples/block.rdl").read_text().replace(" += 8", "")
    source, compiler = written(tmp_path, "block.rdl", text), RDLCompiler()
    compiler.compile_file(str(source))
    IPXACTExporter().export(compiler.elaborate(), str(tmp_path / "block.xml"))

    def channels(catalog):
        return {
            entry.address: {
                name: (f.at, f.access, f.enum) for name, f in entry.codec.schema.fields.items()
            }
            for entry in catalog.map
            if "channel" in entry.name
        }

    assert channels(bl.load(tmp_path / "block.xml")) == channels(bl.load(source)) != {}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<!DOCTYPE component [<!ENTITY a "b">]><component>&a;</component>', "entities"),
        ("<project/>", "its root element is 'project'"),
        ("<component><name>", "not valid XML"),
        ("text", "not valid XML"),
        ("<component/>", "no memoryMap"),
        (
            '<component xmlns="urn:other"><memoryMaps><memoryMap/></memoryMaps></component>',
            "namespace",
        ),
    ],
)
def test_bad_files(text, words, tmp_path):
    assert words in problems(written(tmp_path, "a.xml", text))[0].message


def test_a_huge_array_is_refused(tmp_path):
    path = component(tmp_path, 2014, register("r", 0, field("a", 0, 1), dim=10**9))
    assert "262,144" in problems(path)[0].message
