import random

import cantools
import numpy as np
import pytest
from support import ROOT, problems, warned, written
from support.model import comparable

import bitlayout as bl

SAMPLE = ROOT / "tests/samples/bus.dbc"


def agrees_with_cantools(path):
    catalog, rng, compared = bl.load(path), random.Random(0), 0
    for message in cantools.database.load_file(path, strict=False).messages:
        for _ in range(150 if message.signals else 0):
            data = bytes(
                rng.choice([0, 1, 2, 8, 32, rng.randrange(256)]) for _ in range(message.length)
            )
            try:
                wanted = message.decode(data, decode_choices=False)
            except cantools.database.DecodeError:  # An unknown multiplexer, or overlapping signals.
                continue
            found = {
                k: v
                for k, v in catalog[message.name].unpack_dict(data).items()
                if not k.endswith("_label")
            }
            as_floats = [
                {name: float(v) + 0.0 for name, v in one.items()} for one in (found, wanted)
            ]
            assert comparable(as_floats[0]) == comparable(as_floats[1]), message.name
            compared += 1
    return compared


def test_both_byte_orders_multiplexers_and_labels():
    catalog = bl.load(SAMPLE)
    assert [(entry.name, entry.address) for entry in catalog.map][:2] == [
        ("ENGINE", 256),
        ("FLOW", 512),
    ]
    record = catalog["ENGINE"].unpack(bytes.fromhex("01abc0ff00030000"))
    assert (record.speed, record.heat, record.torque, record.whole) == (0xABC / 4, 215, None, 3)
    assert (record.heat_label.name, record.gear.name) == ("Invalid", "Reserved_3")
    assert catalog["ENGINE"].schema.fields["heat"].unit == "°C"
    assert catalog["FLOW"].unpack_tuple(bytes.fromhex("3fc00000")) == (4.0,)
    assert catalog["FLOW"].pack(rate=4.0).hex() == "3fc00000"
    assert list(catalog["BROKEN"].schema.fields) == ["fine"]
    for words in ("Wide", "'1'", "Reserved_3", "whole", "long"):
        assert warned(catalog, words), words


def test_the_encoding_option(tmp_path):
    path = written(tmp_path, "a.dbc", SAMPLE.read_text("cp1252").encode("utf-8-sig"))
    assert bl.load(path, encoding="utf-8").schema == bl.load(SAMPLE).schema
    assert bl.load(path).schema == bl.load(SAMPLE).schema
    assert bl.load(SAMPLE, encoding="cp437")["ENGINE"].schema.fields["heat"].unit == "\u2591C"
    assert "not a valid DBC file" in problems(written(tmp_path, "b.dbc", "<xml/>"))[0].message


@pytest.mark.parametrize(
    "name",
    ["floating_point", "issue_184_extended_mux_cascaded", "multiplex_2", "toyota_2017", "vw_mqb"],
)
def test_random_frames_of_real_databases(corpus, name):
    assert agrees_with_cantools(corpus / f"dbc/{name}.dbc") > 10


def test_a_cars_wheel_speeds(corpus, engine):
    codec = bl.load(corpus / "dbc/toyota_2017.dbc", engine=engine)["WHEEL_SPEEDS"]
    columns = codec.unpack_columns((corpus / "dbc/rav4_wheel_speeds.bin").read_bytes())
    published = np.genfromtxt(corpus / "dbc/rav4_wheel_speeds.csv", delimiter=",", names=True)
    assert len(published.dtype.names) == 4
    for name in published.dtype.names:
        np.testing.assert_allclose(columns[name], published[name], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (' SG_ b : 4|0@1+ (1,0) [0|0] "" E', "M.b: left out: it is 0 bits wide"),
        (' SG_ b : 4|4@1+ (1,0) "" E', "its syntax is wrong"),
        (' SG_ b m1 : 4|4@1+ (1,0) [0|0] "" E', "has no multiplexer"),
        (' SG_ b x : 4|4@1+ (1,0) [0|0] "" E', "says no multiplexer value"),
        (' SG_ b : 4|4@1+ (1,0) [0|0] "" E\nSG_MUL_VAL_ 1 b gone 1-1;', "multiplexer gone"),
        (' SG_ b : 4|4@1+ (1,0) [0|0] "" E\nSIG_VALTYPE_ 1 b : 3;', "value type 3"),
        ("BO_ 1 N: 1 E", "its id is also that of M"),
        ('BO_ x N: 1 E\n SG_ c : 4|4@1+ (1,0) [0|0] "" E', "BO_ x N"),
        ('BO_ 4000 N: 1 E\n SG_ c : 0|4@1+ (1,0) [0|0] "" E\nVAL_ 4000 c 0 "A";', "extended"),
        ("BO_ 3 M: 1 E", "now 'M_2'"),
        ('VAL_ 1 gone 0 "A";', "has no signal gone"),
        ('BA_ "Undefined" BO_ 1 5;', "Undefined"),
    ],
)
def test_one_bad_statement_costs_only_itself(mistake, words, tmp_path):
    good = 'VERSION ""\nBO_ 1 M: 2 E\n SG_ a : 0|4@1+ (1,0) [0|0] "" E'
    text = f'{good}\n{mistake}\nCM_ SG_ 1 a "two\nBO_ lines";\nBO_ 2 LAST: 1 E\n'
    catalog = bl.load(written(tmp_path, "a.dbc", text))
    assert (
        {name: field.description for name, field in catalog["M"].schema.fields.items()},
        "LAST" in catalog,
    ) == ({"a": "two BO_ lines"}, True)
    assert (len(catalog.warnings), warned(catalog, words)) == (1, True), catalog.warnings


def test_start_values_that_clash_cost_a_default_and_no_signal(tmp_path):
    signals = "".join(f' SG_ {name} : 0|4@1+ (1,0) [0|0] "" E\n' for name in "ab")
    starts = 'BA_DEF_ SG_ "GenSigStartValue" INT 0 9;\nBA_ "GenSigStartValue" SG_ 1 a 1;\nBA_ "GenSigStartValue" SG_ 1 b 2;'
    codec = bl.load(written(tmp_path, "a.dbc", f'VERSION ""\nBO_ 1 M: 1 E\n{signals}{starts}'))["M"]
    assert codec.unpack_dict(codec.pack()) == {"a": 1, "b": 1}
