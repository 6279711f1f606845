"""What each register format says about reading and writing reaches a device."""

import json

import pytest
from support import run, written

import bitlayout as bl
from bitlayout.importers.field_access import Effects, datasheet_effects

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def svd(folder, inside, register="", width=1):
    text = f"""<device><name>D</name><size>8</size><peripherals><peripheral><name>P</name>
      <baseAddress>0</baseAddress><registers><register><name>R</name>
      <addressOffset>0</addressOffset>{register}<fields>
      <field><name>F</name><bitOffset>0</bitOffset><bitWidth>{width}</bitWidth>{inside}</field>
      <field><name>EN</name><bitRange>[7:7]</bitRange></field>
      </fields></register></registers></peripheral></peripherals></device>"""
    return bl.load(written(folder, "d.svd", text))["P.R"]


def ipxact(folder, inside):
    text = f"""<component xmlns="http://www.accellera.org/XMLSchema/IPXACT/1685-2014"><name>c</name>
      <memoryMaps><memoryMap><name>m</name><addressBlock><name>b</name><baseAddress>0</baseAddress>
      <range>4</range><width>8</width><register><name>R</name><addressOffset>0</addressOffset>
      <size>8</size><field><name>F</name><bitOffset>0</bitOffset><bitWidth>4</bitWidth>{inside}
      </field></register></addressBlock></memoryMap></memoryMaps></component>"""
    [codec] = bl.load(written(folder, "c.xml", text)).values()
    return codec


def tags(**texts):
    return "".join(f"<{tag}>{text}</{tag}>" for tag, text in texts.items() if text is not None)


def labels(usage, **numbers):
    values = (tags(enumeratedValue=tags(name=name, value=n)) for name, n in numbers.items())
    return tags(enumeratedValues=tags(usage=usage) + "".join(values))


def words(codec):
    field = codec.schema.fields["F"]
    return field.access, field.side_effect, field.read_effect


@pytest.mark.parametrize(
    ("access", "on_write", "on_read", "expected"),
    [
        ("write-only", "zeroToClear", None, ("wo", "w0c", False)),
        ("read-only", "oneToClear", None, ("ro", "w1c", False)),
        ("read-only", None, "clear", ("ro", "rc", True)),
        ("read-only", "oneToClear", "clear", ("ro", "w1c", True)),
        ("read-write", "oneToClear", "set", ("w1c", "rs", True)),
        ("read-write", "clear", None, ("wc", None, False)),
        ("read-write", "modify", "modify", ("rw", None, True)),
        ("read-writeOnce", None, None, ("rw", "unknown", False)),
        ("writeOnce", None, None, ("wo", "unknown", False)),
        ("read/clear", None, None, ("unknown", None, False)),
        ("read-write", "oneToPulse", None, ("rw", "unknown", False)),
        ("read-write", None, "pop", ("rw", None, True)),
    ],
)
def test_a_side_effect_erases_nothing(access, on_write, on_read, expected, tmp_path):
    stated = tags(access=access, modifiedWriteValues=on_write, readAction=on_read)
    assert words(svd(tmp_path, stated)) == words(svd(tmp_path, "", stated)) == expected
    assert words(ipxact(tmp_path, stated.replace("WriteValues", "WriteValue"))) == expected


@pytest.mark.parametrize(
    ("write", "written_back"),
    [
        ({"Clear": 1}, [0, 0]),
        ({"Clear": 0}, [1, 1]),
        ({"NoEffect": 1, "Stop": 0}, [1, 1]),
        ({"Disable": 0, "Enable": 1}, [0, 1]),
        ({"Enabled": 1}, [0, 1]),
        ({"Disabled": 1, "Enabled": 0}, [1, 0]),
    ],
)
def test_write_labels_say_what_leaves_a_bit_alone(write, written_back, tmp_path):
    codec = svd(tmp_path, labels("write", **write) + labels("read", Disabled=0, Enabled=1))
    assert [codec.write_value(bit, EN=0) for bit in (0, 1)] == written_back
    assert {label: codec.write_value(0, F=label) for label in write} == write
    assert [codec.from_int(bit).F.name for bit in (0, 1)] == ["Disabled", "Enabled"]


def test_write_labels_that_leave_it_in_doubt(tmp_path):
    codec = svd(tmp_path, labels("read", Idle=0, Busy=1) + labels("write", Abort=0, Start=1))
    with pytest.raises(bl.EncodeError, match="unknown"):
        codec.write_value(0, EN=1)
    with pytest.raises(bl.EncodeError, match="only for reading"):
        codec.write_value(0, F="Busy")


def writable(codec):
    def takes(number):
        try:
            return codec.write_value(0, F=number) == number
        except bl.EncodeError:
            return False

    return list(filter(takes, range(16)))


def test_svds_write_constraints(tmp_path):
    def allowed(constraint, rest=""):
        return writable(svd(tmp_path, tags(writeConstraint=constraint) + rest, width=4))

    to_labels = tags(useEnumeratedValues="true")
    assert allowed(tags(range=tags(minimum=2, maximum="0x4"))) == [2, 3, 4]
    assert allowed(tags(range=tags(minimum=14, maximum=255))) == [14, 15]
    assert allowed(to_labels, labels("read", A=1) + labels("write", B=2, C=5)) == [2, 5]
    assert allowed(tags(useEnumeratedValues="false"), labels(None, A=1)) == list(range(16))
    assert allowed(tags(writeAsRead="true")) == []
    of_register = svd(tmp_path, labels(None, A=3), tags(writeConstraint=to_labels), width=4)
    assert writable(of_register) == [3]


def test_ipxacts_write_constraints_and_labels(tmp_path):
    bounded = ipxact(tmp_path, tags(writeValueConstraint=tags(minimum="1+1", maximum="4'h3")))
    assert writable(bounded) == [2, 3]
    values = "".join(
        f'<enumeratedValue usage="{usage}">{tags(name="On", value=number)}</enumeratedValue>'
        for usage, number in (("write", 2), ("read", 1))
    )
    codec = ipxact(tmp_path, tags(enumeratedValues=values))
    assert (codec.from_int(1).F.name, codec.write_value(0, F="On")) == ("On", 2)


def test_systemrdl(tmp_path):
    text = """addrmap a { bigendian;
      reg { regwidth = 32; accesswidth = 16; field {} F[31:0] = 0; } wide;
      reg { field { sw = w; onwrite = wzc; } F; } clear;
      reg { field { onwrite = wset; } F; } any;
      external reg { field { onwrite = wuser; } F; } user;
    };"""
    catalog = bl.load(written(tmp_path, "a.rdl", text))
    assert [codec.schema.access_width for codec in catalog.values()] == [16, None, None, None]
    found = [words(catalog[f"a.{name}"])[:2] for name in ("clear", "any", "user")]
    assert found == [("wo", "w0c"), ("ws", None), ("rw", "unknown")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("R/W-0h", Effects()),
        ("rc_w0", Effects("rw", "w0c")),
        ("W1CRS", Effects("rw", "w1c", "rs")),
        ("WSRC", Effects("rw", "ws", "rc")),
        ("WOC", Effects("wo", "wc")),
        ("W1C/RO", None),
        ("rs", None),
    ],
)
def test_datasheets_words(text, expected):
    assert datasheet_effects(text) == expected


def test_a_table_never_takes_an_access_for_rw(tmp_path):
    rows = [
        "Register,Offset,Field,Bits,Access",
        "R,0,EN,0,RW",
        ",,F,1,W1C/RO",
        ",,G,2,W1CRS",
        ",,H,3,-",
    ]
    codec = bl.load(written(tmp_path, "t.csv", "\n".join(rows)))["R"]
    assert [field.access for field in codec.schema.fields.values()] == [
        "rw",
        "unknown",
        "w1c",
        "rw",
    ]
    with pytest.raises(bl.EncodeError, match="F: its access is unknown"):
        codec.write_value(0xF, EN=0)


def test_a_command_does_not_say_what_the_other_number_does(tmp_path):
    codec = svd(tmp_path, labels("read", Running=1) + labels("write", Start=1))
    with pytest.raises(bl.EncodeError, match="F: its access is unknown"):
        codec.write_value(1, EN=1)
    assert svd(tmp_path, labels("write", Enable=1)).write_value(1, EN=1) == 0x81


SVD = """<device><name>D</name><size>8</size><peripherals><peripheral><name>P</name>
  <baseAddress>0</baseAddress><registers><register><name>R</name><addressOffset>0</addressOffset>
  <fields><field><name>EN</name><bitRange>[7:7]</bitRange></field>{}</fields>
  </register></registers></peripheral></peripherals></device>"""
IPXACT = """<component xmlns="http://www.accellera.org/XMLSchema/IPXACT/1685-2014"><name>c</name>
  <memoryMaps><memoryMap><name>m</name><addressBlock><name>b</name><baseAddress>0</baseAddress>
  <range>4</range><width>8</width><register><name>R</name><addressOffset>0</addressOffset>
  <size>8</size><field><name>EN</name><bitOffset>7</bitOffset><bitWidth>1</bitWidth></field>{}
  </register></addressBlock></memoryMap></memoryMaps></component>"""
TABLE = "Register,Offset,Field,Bits,Access,Mux,Description\nR,0,EN,7,RW,,\n"
LACKING = [
    ("a.svd", SVD.format(tags(field=tags(name="F", bitOffset="one", bitWidth=1)))),
    ("a.svd", SVD.format(tags(feild=tags(name="F", bitOffset=0, bitWidth=1)))),
    ("a.xml", IPXACT.format(tags(field=tags(name="F", bitOffset="N", bitWidth=1)))),
    ("a.xml", IPXACT.format(tags(feild=tags(name="F", bitOffset=0, bitWidth=1)))),
    (
        "a.rdl",
        "property fracwidth { type = string; component = field; }; addrmap a { reg { regwidth = 8;"
        'field { fracwidth = "x"; woclr; } F[0:0]; field {} EN[7:7]; } R; };',
    ),
    ("a.csv", TABLE + ",,F,0,W1C,m1,\n"),
    ("a.csv", TABLE + ",,,0,W1C,,A flag\n"),
    ("a.csv", TABLE + ",,F[0..1],2:0,W1C,,\n"),
    ("a.csv", "Register,Offset,Register Width,Field,Bits\nR,0,8,EN,7\n,,,F,8\n"),
]


def modified(*sources):
    """What `modify` writes while all the bits read as 1."""
    catalog = bl.load(list(sources))
    bus, name = bl.SimulatedBus(catalog), catalog.schema.map[0].name
    try:
        bl.Device(catalog, bus)[name].modify(EN=1)
    except bl.EncodeError as error:
        assert bus.accesses == []
        return str(error)
    return bus.accesses[-1].value


@pytest.mark.parametrize(("name", "text"), LACKING)
def test_a_field_that_was_left_out_is_not_written_back(name, text, tmp_path):
    source = written(tmp_path, name, text)
    [codec] = bl.load(source).values()
    assert list(codec.schema.fields) == ["EN"]
    assert "no field has is unknown" in modified(source)
    with pytest.raises(bl.EncodeError, match="no field has is unknown"):
        codec.write_value(1, EN=1)
    patch = {codec.plan.name: {"undeclared_access": "rw"}}
    assert modified(source, written(tmp_path, "fix.json", json.dumps({"patch": patch}))) == 0x80


@pytest.mark.parametrize(
    ("to", "suffix"),
    [("yaml", "yaml"), ("json", "json"), ("svd", "svd"), ("systemrdl", "rdl"), ("markdown", "md")],
)
@pytest.mark.parametrize(
    "other", [tags(bitOffset="one"), tags(bitRange="[0:0]", access="vendor's")], ids=["lost", "odd"]
)
def test_what_is_unknown_stays_so_through_an_export(to, suffix, other, tmp_path):
    source = written(tmp_path, "a.svd", SVD.format(tags(field=tags(name="F") + other)))
    exported = written(tmp_path, f"b.{suffix}", run("export", source, "--to", to).stdout)
    assert "is unknown" in modified(exported)


def test_a_driver_has_no_modify_for_a_register_that_lacks_a_field(tmp_path):
    header = run("export", written(tmp_path, *LACKING[0]), "--to", "c").stdout
    assert "no modify, since the access of the bits that no field has" in header


@pytest.mark.parametrize("load", [svd, ipxact])
def test_a_vendors_own_tag_may_say_what_a_write_does(load, tmp_path):
    assert words(load(tmp_path, tags(onwrite="woclr")))[:2] == ("rw", "unknown")
    assert words(load(tmp_path, tags(owner="team")))[:2] == ("rw", None)


@pytest.mark.parametrize("access", ["rw1", "w1"])
def test_a_modify_does_not_use_up_the_one_write_of_another_field(access, tmp_path):
    fields = f"field {{ sw = {access}; hw = r; }} key[3:0] = 0; field {{}} en[7:7] = 0;"
    chip = bl.load(written(tmp_path, "a.rdl", f"addrmap m {{ reg {{ {fields} }} lock; }};"))
    bus = bl.SimulatedBus(chip)
    register = bl.Device(chip, bus).m.lock
    with pytest.raises(bl.EncodeError, match="key"):
        register.modify(en=1)
    assert bus.accesses == []
    register.modify(en=1, key=5)
    assert bus.accesses[-1].value == 0x85
