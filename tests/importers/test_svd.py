import pytest
from support import ROOT, problems, warned, written

import bitlayout as bl

SAMPLE = ROOT / "tests/samples/chip.svd"


def device(registers, before=""):
    head = "<device><peripherals><peripheral><name>P</name><baseAddress>0</baseAddress><registers>"
    return f"{before}{head}{registers}</registers></peripheral></peripherals></device>"


def register(inside="", name="R", tag="register", attributes=""):
    return (
        f"<{tag} {attributes}><name>{name}</name><addressOffset>0</addressOffset>{inside}</{tag}>"
    )


def test_the_map():
    catalog = bl.load(SAMPLE)
    assert catalog.warnings == []
    addresses = {entry.name: entry.address for entry in catalog.map}
    assert len(addresses) == 18
    assert addresses["TIMER1.CH[1].COMPARE.V_HI"] == 0x40001000 + 0x200 + 0x20 + 6
    assert addresses["TIMER0.SPARE.V_LO"] == 0x40000000 + 1024 + 4
    assert [entry.name for entry in catalog.find(0x40000000)] == ["TIMER0.CTRL", "TIMER0.CTRL_ALT"]
    sizes = [catalog[f"TIMER0.{name}"].size for name in ("CTRL", "CTRL_ALT", "CH[0].COMPARE.V_LO")]
    assert sizes == [4, 2, 2]


def test_fields_labels_and_access():
    catalog = bl.load(SAMPLE)
    control, status = catalog["TIMER1.CTRL"], catalog["TIMER1.STATUS"]
    assert (control.pack().hex(), control.schema.description) == ("04000000", "Control register")
    values = control.unpack_dict(control.pack(EN="Start", NEXT=3, PINB="LOOP"))
    assert {name: value.name for name, value in values.items()} == {
        "EN": "Running",
        "MODE": "LOOP",
        "NEXT": "LOOP_x3",
        "PINA": "ONCE",
        "PINB": "LOOP",
    }
    assert control.pack(MODE=0, NEXT=3, PINB=2).hex() == "30080000"
    assert [field.access for field in status.schema.fields.values()] == ["w1c", "ro", "ro", "wo"]
    assert status.write_value(0xAB01, TX=0x41) == 0x4100


def test_each_mistake_costs_one_item_and_leaves_a_warning(tmp_path):
    labels = "".join(
        f"<enumeratedValue><name>{name}</name><value>{value}</value></enumeratedValue>"
        for name, value in (("8", 0), ("WIDE", 4), ("ODD", "zero"))
    )
    fields = "".join(
        f"<field><name>{name}</name><bitRange>{bits}</bitRange>{more}</field>"
        for name, bits, more in (
            (
                "A",
                "[1:0]",
                f"<access>read-onyl</access><enumeratedValues>{labels}</enumeratedValues>",
            ),
            ("RES", "[2:2]", ""),
            ("RES", "[3:3]", ""),
            ("OVER", "[4:3]", ""),
            ("LONG", "[9:6]", ""),
            ("GONE", "[12:12]", ""),
            ("BAD", "5", ""),
        )
    )
    good = register(f"<size>8</size><resetValue>0x1F0</resetValue><fields>{fields}</fields>")
    others = "<register><name>LOST</name></register>" + register(
        name="D", attributes='derivedFrom="X"'
    )
    catalog = bl.load(written(tmp_path, "a.svd", device(good + others)))
    assert catalog["P.R"].unpack_dict(catalog["P.R"].pack()) == {
        "A": 0,
        "RES": 0,
        "RES_2": 0,
        "OVER": 2,
        "LONG": 3,
    }
    assert (catalog["P.R"].schema.fields["A"].access, catalog["P.D"].size) == ("ro", 4)
    for words in (
        "'8'",
        "WIDE",
        "ODD",
        "read-onyl",
        "RES_2",
        "OVER",
        "LONG",
        "GONE",
        "BAD",
        "0x1f0",
        "LOST",
        "'X'",
    ):
        assert warned(catalog, words), words
    assert {(warning.file, warning.line) for warning in catalog.warnings} == {
        (str(tmp_path / "a.svd"), 1)
    }


def field(bits, more=""):
    return f"<fields><field><name>F</name><bitRange>[{bits}]</bitRange>{more}</field></fields>"


def only_register(inside, tmp_path):
    return bl.load(written(tmp_path, "a.svd", device(register(inside))))


@pytest.mark.parametrize(
    ("kind", "fields", "value"),
    [
        ("int32_t", "", -8),
        ("int32_t", field("31:0"), -8),
        ("int16_t", "", -8),
        ("int32_t", field("7:0"), 0xF8),
        ("uint32_t", "", 0xFFFFFFF8),
        ("int32_t *", "", 0xFFFFFFF8),
    ],
)
def test_a_signed_data_type(kind, fields, value, tmp_path):
    catalog = only_register(f"<dataType>{kind}</dataType>{fields}", tmp_path)
    assert catalog["P.R"].unpack_tuple(bytes.fromhex("f8ffffff")) == (value,)


@pytest.mark.parametrize(
    ("word", "access"),
    [("write-read", "rw"), ("Read_Write", "rw"), ("write", "wo"), ("write-rarely", "unknown")],
)
def test_an_odd_access_is_a_known_alias_or_is_unknown(word, access, tmp_path):
    inside = "<access>read-only</access>" + field("0:0", f"<access>{word}</access>")
    catalog = only_register(inside, tmp_path)
    assert (catalog["P.R"].schema.fields["F"].access, warned(catalog, word)) == (access, True)


@pytest.mark.parametrize("action", ["clear", "set", "modify", "modifyExternal", None])
def test_a_read_action_is_a_read_effect(action, tmp_path):
    stated = f"<readAction>{action}</readAction>" if action else ""
    for inside in (stated, stated + field("0:0"), field("0:0", stated)):
        (schema,) = only_register(inside, tmp_path)["P.R"].schema.fields.values()
        assert schema.read_effect == bool(action)


def test_a_description_loses_written_out_line_breaks(tmp_path):
    catalog = only_register(r"<description>One.\n Two.\r\nThree.</description>", tmp_path)
    assert catalog["P.R"].schema.description == "One. Two. Three."


def test_a_register_derives_from_one_that_its_peripheral_inherits(tmp_path):
    own = register(name="R2", attributes='derivedFrom="R"')
    derived = (
        '<peripheral derivedFrom="P"><name>Q</name><baseAddress>16</baseAddress>'
        f"<registers>{own}</registers></peripheral></peripherals>"
    )
    text = device(register(field("3:0"))).replace("</peripherals>", derived)
    catalog = bl.load(written(tmp_path, "a.svd", text))
    assert (list(catalog["Q.R2"].schema.fields), catalog.warnings) == (["F"], [])


def bare_field(inside):
    return f"<fields><field><name>F</name>{inside}</field>{NEIGHBOUR}</fields>"


NEIGHBOUR = "<field><name>G</name><bitRange>[31:31]</bitRange></field>"


@pytest.mark.parametrize(
    ("inside", "width"),
    [
        ("<bitOffset>0</bitOffset><bitwidth>8</bitwidth>", 8),
        ("<BIT_OFFSET>0</BIT_OFFSET><bitWidth>8</bitWidth><bitRange>[7:0]</bitRange>", 8),
        ("<bitOffset>0</bitOffset>", 1),
        ("<bitOffset>0</bitOffset><bitWidht>8</bitWidht>", None),
        ("<bitOffset>0</bitOffset><size>8</size>", None),
        ("<bitOffset>0</bitOffset><bitWidth>8</bitWidth><bitWidth>4</bitWidth>", None),
        ("<bitOffset>0</bitOffset><bitWidth>8</bitWidth><bitRange>[3:0]</bitRange>", None),
        ("<lsb>0</lsb>", None),
    ],
)
def test_a_position_is_read_or_the_field_is_left_out(inside, width, tmp_path):
    catalog = only_register(bare_field(inside), tmp_path)
    assert catalog["P.R"].unpack_dict(b"\xff" * 4).get("F") == (width and 2**width - 1)
    assert warned(catalog, "P.R.F: left out: ") == (width is None)


@pytest.mark.parametrize(
    ("name", "inside"),
    [
        ("X", "<size>sixteen</size>"),
        ("X", "<size>0</size>"),
        ("X", "<sizee>16</sizee>"),
        ("X%s", ""),
        ("X%s", "<dim>2</dim><dimIncrement>0</dimIncrement>"),
        ("X%s", "<dim>2</dim><dimIncrement>4</dimIncrement><dimIndex>1-3</dimIndex>"),
    ],
)
def test_a_register_in_doubt_is_left_out(name, inside, tmp_path):
    catalog = bl.load(written(tmp_path, "a.svd", device(register() + register(inside, name))))
    assert [entry.name for entry in catalog.map] == ["P.R"]
    assert warned(catalog, f"P.{name}: left out: ")


@pytest.mark.parametrize(
    ("outer", "own", "reset"),
    [
        ("", "<resetMask>0xFF</resetMask>", 0x34),
        ("", "<resetMask>0</resetMask>", None),
        ("<resetMask>0xFF00</resetMask>", "", 0x1200),
        ("<resetMask>0</resetMask>", "", 0x1234),
    ],
)
def test_a_reset_counts_within_its_mask(outer, own, reset, tmp_path):
    text = device(register(f"<resetValue>0x1234</resetValue>{own}"))
    path = written(tmp_path, "a.svd", text.replace("<device>", f"<device>{outer}"))
    assert bl.load(path)["P.R"].schema.reset == reset


@pytest.mark.parametrize(("stated", "step", "unit"), [(16, 2, 16), (32, 1, 32), (32, 4, 8)])
def test_the_address_unit_unless_the_addresses_gainsay_it(stated, step, unit, tmp_path):
    text = device(register(f"<dim>4</dim><dimIncrement>{step}</dimIncrement>", "R%s"))
    text = text.replace("<device>", f"<device><addressUnitBits>{stated}</addressUnitBits>")
    catalog = bl.load(written(tmp_path, "a.svd", text))
    assert (catalog.schema.address_unit, bool(catalog.warnings)) == (unit, unit != stated)


def test_texts_and_interrupts_are_kept(tmp_path):
    label = "<name>01</name><description>Divide\n by 2</description><value>#01</value>"
    labels = f"<enumeratedValues><enumeratedValue>{label}</enumeratedValue></enumeratedValues>"
    own = "<description>Port</description><interrupt><name>RX</name><value>7</value></interrupt>"
    derived = '<peripheral derivedFrom="P"><name>Q</name><baseAddress>64</baseAddress></peripheral>'
    text = device(register(field("1:0", labels))).replace("<registers>", f"{own}<registers>")
    text = text.replace("<addressOffset>0", "<addressOffset>4")
    catalog = bl.load(
        written(tmp_path, "a.svd", text.replace("</peripherals>", f"{derived}</peripherals>"))
    )
    assert catalog["Q.R"].schema.fields["F"].label_descriptions == {"_01": "Divide by 2"}
    assert catalog.schema.model_dump()["groups"] == {
        "P": {"description": "Port", "address": 0, "interrupts": {"RX": 7}},
        "Q": {"description": "Port", "address": 64, "interrupts": {}},
    }


DIM = "<dim>60000</dim><dimIncrement>4</dimIncrement>"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("plain text", "not valid XML"),
        ("<html/>", "not CMSIS-SVD"),
        ("<device/>", "no layout"),
        (device(register(name="&e;"), '<!DOCTYPE device [<!ENTITY e "R">]>'), "entities"),
        (
            device(
                register(name="A", attributes='derivedFrom="B"')
                + register(name="B", attributes='derivedFrom="A"')
            ),
            "cycle",
        ),
        (device(register(attributes='derivedFrom="R"')), "cycle"),
        (
            device(register(register("", "IN", "cluster", 'derivedFrom="OUT"'), "OUT", "cluster")),
            "cycle",
        ),
        (device(register("<dim>4000000000</dim>", "R%s")), "dim is 4000000000"),
        (device(register(DIM + register(DIM, "R%s"), "C%s", "cluster")), "262,144"),
    ],
    ids=range(9),
)
def test_a_file_that_is_refused(text, words, tmp_path):
    assert words in problems(written(tmp_path, "a.svd", text))[0].message


def test_nested_clusters_and_derived_enums_of_real_chips(corpus):
    addresses = {entry.name: entry.address for entry in bl.load(corpus / "svd/psoc63.svd").map}
    for n in range(16):
        assert addresses[f"PROT.MPU[{n}].MPU_STRUCT[0].ADDR"] == 0x40240000 + 0x4200 + n * 0x400
    k210 = bl.load(corpus / "svd/k210.svd")
    assert not [warning for warning in k210.warnings if "PLIC." not in warning.path]
