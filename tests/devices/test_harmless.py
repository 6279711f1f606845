"""No call makes an access that changes what it was not asked to."""

import json

import pytest
from support import run

import bitlayout as bl
from bitlayout.compiler.access import WriteBack, write_back_masks


class Bus:
    """Every read gives `reading`."""

    def __init__(self, reading=0):
        self.reading, self.calls = reading, []

    def read(self, address, size):
        self.calls.append(("read", address, size))
        return self.reading & (1 << 8 * size) - 1

    def write(self, address, size, value):
        self.calls.append(("write", address, size, value))


def document(fields, **keys):
    layout = {"width": 8, "fields": fields, **keys}
    return {"layouts": {"r": layout}, "map": [{"name": "R", "address": 16, "layout": "r"}]}


def rig(fields, reading=0, **keys):
    bus = Bus(reading)
    return bl.Device(bl.load(document(fields, **keys)), bus).R, bus.calls


INVERTED = {"enum": {"OFF": 0, "ON": 1, "BUSY": 2}, "write_enum": {"OFF": 1, "ON": 0}, "width": 2}


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"read_effect": True}, "reading changes it"),
        ({"access": "rc"}, "reading changes it"),
        ({"access": "ro", "side_effect": "rs"}, "reading changes it"),
        ({"access": "wc"}, "OTHER: any write clears it"),
        ({"access": "ws", "count": 2}, "OTHER: any write sets it"),
        ({"access": "unknown"}, "OTHER: its access is unknown"),
        ({"type": {"fields": {"N": {"access": "wc"}}}}, "OTHER.N: any write clears"),
        ({"type": {"fields": {"N": {}}}, "access": "unknown"}, "OTHER.N: its access is unknown"),
    ],
)
def test_a_harmful_modify_is_refused_before_any_access(other, words):
    register, calls = rig({"EN": {}, "OTHER": other})
    with pytest.raises(bl.EncodeError, match=words):
        register.modify(EN=1)
    assert calls == []


def test_a_field_that_no_value_leaves_alone_may_be_named():
    register, calls = rig({"EN": {}, "N": {"access": "wc", "count": 2}}, reading=0x86)
    with pytest.raises(bl.EncodeError, match="any write clears"):
        register.modify(N=[0, None])
    with pytest.raises(bl.EncodeError, match="any write clears"):
        register.codec.write_value(0, EN=1)
    register.modify(EN=1, N=[0, 0])
    assert calls == [("read", 16, 1), ("write", 16, 1, 0x81)]


def test_such_a_field_counts_only_in_its_arm():
    register, calls = rig({"KIND": {}, "EN": {}, "N": {"access": "wc", "when": {"KIND": 1}}})
    register.modify(EN=1)
    with pytest.raises(bl.EncodeError, match="any write clears"):
        register.modify(KIND=1)
    assert [call for call in calls if call[0] == "write"] == [("write", 16, 1, 2)]


def test_modify_does_not_read_a_fifo_through_another_name():
    source = document({"EN": {}})
    source["layouts"]["fifo"] = {"fields": {"DATA": {"width": 8, "read_effect": True}}}
    source["map"].append({"name": "RX", "address": 16, "layout": "fifo"})
    bus = Bus()
    with pytest.raises(bl.EncodeError, match="reading changes RX"):
        bl.Device(bl.load(source), bus).R.modify(EN=1)
    assert bus.calls == []


def test_a_write_only_register_is_not_read():
    fields = {
        "A": {"access": "wo"},
        "B": {"access": "wo"},
        "CLEAR": {"access": "wo", "side_effect": "w1c"},
        "KEEP": {"access": "wo", "side_effect": "w0c"},
    }
    register, calls = rig(fields, reading=0xFF, reset=0b0110)
    assert register.modify(A=1) is None
    assert calls == [("write", 16, 1, 0b1011)]


def test_a_read_only_flag_is_neither_named_nor_written_back():
    register, calls = rig({"EN": {}, "F": {"access": "ro", "side_effect": "w1c"}}, reading=2)
    with pytest.raises(bl.EncodeError, match="read-only"):
        register.write(F=1)
    register.modify(EN=1)
    assert calls[-1] == ("write", 16, 1, 1)


def test_labels_are_written_as_write_enum_numbers_them():
    register, calls = rig({"X": INVERTED, "EN": {}}, reading=1)
    register.modify(X="OFF")
    register.modify(X=register.read().X)
    register.modify(EN=1)
    register.write(X=1)
    assert [call[3] for call in calls if call[0] == "write"] == [1, 0, 4, 1]
    calls.clear()
    for label in ("BUSY", register.codec.from_int(2).X):
        with pytest.raises(bl.EncodeError, match="'BUSY' is a label only for reading"):
            register.modify(X=label)
    assert calls == []


def test_write_labels_in_arrays_and_nested_layouts():
    register, calls = rig(
        {"A": {**INVERTED, "count": 2}, "N": {"type": {"fields": {"X": INVERTED}}}}
    )
    register.write(A=["ON", "OFF"], N={"X": "ON"})
    register.write(A=["OFF", "ON"], N=("OFF",))
    assert [call[3] for call in calls] == [0b00_01_00, 0b01_00_01]


def test_a_write_constraint_binds_only_what_is_given():
    register, calls = rig({"DIV": {"width": 4, "write_constraint": {"min": 2, "max": 9}}, "EN": {}})
    for call in (register.write, register.modify):
        for refused in (1, 10):
            with pytest.raises(bl.EncodeError, match=r"can't be written; allowed: 2\.\.9"):
                call(DIV=refused)
    assert calls == []
    assert register.read().DIV == 0
    register.modify(EN=1)
    register.write(DIV=2)
    register.write(DIV=9)
    assert [call[3] for call in calls if call[0] == "write"] == [16, 2, 9]


@pytest.mark.parametrize(
    ("orders", "halves"),
    [
        ({}, [0x55667788, 0x11223344]),
        ({"byte_order": "big", "bit_order": "lsb0"}, [0x11223344, 0x55667788]),
    ],
)
def test_a_wide_register_takes_several_accesses(orders, halves):
    register, calls = rig({"A": {"at": "63:0"}}, 7, width=64, access_width=32, **orders)
    register.write(A=0x1122334455667788)
    assert register.read().A == 0x7_0000_0007
    writes = [("write", 16, 4, halves[0]), ("write", 20, 4, halves[1])]
    assert calls == [*writes, ("read", 16, 4), ("read", 20, 4)]


def test_a_snapshot_leaves_out_an_unknown_access():
    bus = Bus()
    assert bl.Device(bl.load(document({"A": {"access": "unknown"}})), bus).snapshot() == {}
    assert bus.calls == []


@pytest.mark.parametrize(
    ("field", "keys", "words"),
    [
        ({"access": "w1c", "side_effect": "w0c"}, {}, "already says what writing does"),
        ({"access": "rc", "side_effect": "rs"}, {}, "already says what reading does"),
        ({"write_enum": {"A": 1}}, {}, "state enum too"),
        ({"enum": {"A": 1}, "write_enum": {"A": 2}}, {}, "A: 2 is out of range"),
        ({"write_constraint": 2}, {}, "out of range"),
        ({"type": "bytes", "width": 8, "write_constraint": 2}, {}, "only for integers"),
        ({}, {"access_width": 16}, "not whole accesses"),
    ],
)
def test_keys_that_make_no_sense(field, keys, words):
    with pytest.raises(bl.SchemaError, match=words):
        bl.load(document({"F": field}, **keys))


EVERY_KEY = {
    "X": INVERTED,
    "Y": {"enum": {"A": 1}, "write_enum": {}, "write_constraint": [0, "A"]},
    "Z": {"access": "wo", "side_effect": "w0c"},
    "W": {"access": "wo"},
    "V": {"access": "wc"},
    "U": {"type": {"fields": {"A": {}, "B": {"access": "w1t"}}}, "count": 2},
}


def test_masks_for_generated_code():
    masks = write_back_masks(bl.load(document(EVERY_KEY, width=16))["r"].plan)
    assert masks == {
        WriteBack.AS_READ: 0,
        WriteBack.RELABELLED: 0b11,
        WriteBack.ONES: 1 << 3,
        WriteBack.RESET: 1 << 4,
        WriteBack.IMPOSSIBLE: 1 << 5,
        WriteBack.ZEROS: 0b1010 << 6,
    }


@pytest.mark.parametrize("kind", ["yaml", "json"])
def test_the_keys_survive_an_export(kind, tmp_path):
    source, copy = tmp_path / "source.json", tmp_path / f"copy.{kind}"
    source.write_text(json.dumps(document(EVERY_KEY, width=16, access_width=8)))
    assert run("export", source, "--to", kind, "-o", copy).exit_code == 0
    assert bl.load(copy)["r"].schema == bl.load(source)["r"].schema


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("R.X", {"write_enum": {"OFF": 0, "ON": 1}}),
        ("R.Y", {"write_constraint": 0}),
        ("R.Z", {"side_effect": None}),
        ("R", {"access_width": 8}),
    ],
)
def test_a_patch_changes_the_keys_and_compare_sees_it(name, keys, tmp_path):
    source, patched = tmp_path / "source.json", tmp_path / "patched.json"
    source.write_text(json.dumps(document(EVERY_KEY, width=16)))
    patched.write_text(json.dumps({"include": [source.name], "patch": {name: keys}}))
    result = run("compare", source, patched)
    assert (result.exit_code, next(iter(keys)) in result.stdout) == (1, True)


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_reset_outside_a_write_constraint_is_not_written(is_nested):
    def fields(access):
        divider = {"width": 4, "write_constraint": [{"min": 1, "max": 9}], "access": access}
        return {"EN": {}, "DIV": {"type": {"fields": {"N": divider}}} if is_nested else divider}

    for access, call in [("rw", "write"), ("wo", "write"), ("wo", "modify")]:
        register, calls = rig(fields(access))
        with pytest.raises(bl.EncodeError, match=r"DIV.*0 can't be written.*not named"):
            getattr(register, call)(EN=1)
        assert not [one for one in calls if one[0] == "write"]
    for access, keys, number in [("rw", {"reset": 4}, 5), ("ro", {}, 1), ("w1c", {}, 1)]:
        register, calls = rig(fields(access), **keys)
        register.write(EN=1)
        assert calls == [("write", 16, 1, number)]
