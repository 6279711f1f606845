"""MAVLink dialects and their streams, against pymavlink."""

import random
import struct
from collections import defaultdict
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pymavlink import mavutil
from pymavlink.dialects.v10 import ardupilotmega as version_1
from pymavlink.dialects.v20 import ardupilotmega as version_2
from support import run, written

import bitlayout as bl

DIALECT = Path(version_2.__file__).with_suffix(".xml")
SENDER = {"seq": 9, "sysid": 7, "compid": 200}


@pytest.fixture(scope="module")
def catalog():
    return bl.load(DIALECT)


def random_value(rng, type, length):
    if type == "char":
        return "".join(rng.choices("abcXYZ_1", k=rng.randint(0, length or 1)))
    if length:
        return [random_value(rng, type, 0) for _ in range(length)]
    if type in ("float", "double"):
        return rng.randint(-9999, 9999) / 8
    bits = int(type.removeprefix("u")[3:-2])
    return rng.getrandbits(bits) - (0 if type[0] == "u" else 1 << bits - 1)


def random_values(rng, kind):
    """Half of the time the last fields on the wire are zeros, which version 2 cuts."""
    types, values = dict(zip(kind.fieldnames, kind.fieldtypes, strict=True)), {}
    filled = rng.choice([len(types), rng.randrange(len(types))])
    for index, (name, length) in enumerate(zip(kind.ordered_fieldnames, kind.array_lengths, strict=True)):  # fmt: skip
        zero = "" if types[name] == "char" else [0] * length or 0
        values[name] = random_value(rng, types[name], length) if index < filled else zero
    return values


def sent(dialect, kind, values, is_signed=False):
    link = dialect.MAVLink(None, SENDER["sysid"], SENDER["compid"])
    link.seq = SENDER["seq"]
    if is_signed:
        link.signing.secret_key, link.signing.sign_outgoing = bytes(32), True
    encoded = {name: one.encode() if isinstance(one, str) else one for name, one in values.items()}
    return bytes(kind(**encoded).pack(link))


def every_message(dialect, is_signed=False):
    rng = random.Random(is_signed)
    for kind in dialect.mavlink_map.values():
        values = random_values(rng, kind)
        yield kind, values, sent(dialect, kind, values, is_signed)


def listed(value):
    return list(value) if isinstance(value, tuple) else value


@pytest.mark.parametrize(
    ("dialect", "is_signed"), [(version_1, False), (version_2, False), (version_2, True)]
)
def test_every_message_both_ways(catalog, dialect, is_signed):
    stream, messages = catalog.streams["mavlink"], list(every_message(dialect, is_signed))
    assert set(stream.schema.packets) == {kind.msgname for kind in version_2.mavlink_map.values()}
    frames = stream.frames(b"".join(data for _, _, data in messages))
    for (kind, values, data), frame in zip(messages, frames, strict=True):
        signature = data[-13:] if is_signed else None
        assert (frame.name, frame.header.msgid, frame.footer.signature) == (kind.msgname, kind.id, signature)  # fmt: skip
        assert {name: listed(frame.body[name]) for name in values} == values
        parts = {"header": SENDER | {"magic": data[0]}, "footer": {"signature": signature}}
        assert stream.pack(frame.name, values, **parts) == data


def test_a_mixed_log_goes_to_parquet_as_pymavlink_reads_it(tmp_path, monkeypatch):
    frames = [data for _, _, data in (*every_message(version_1), *every_message(version_2, True))]
    frames = [one for one in frames if len(one) >= 12]  # pymavlink reads past a shorter one.
    random.Random(0).shuffle(frames)
    stamped = (struct.pack(">Q", (1_700_000_000 + n) * 10**6) + one for n, one in enumerate(frames))
    log = written(tmp_path, "flight.tlog", b"".join(stamped))
    result = run("split", f"{DIALECT}:tlog", log, "-o", tmp_path / "out")
    assert (result.exit_code, result.stderr) == (0, "")
    monkeypatch.setattr(mavutil, "mavlink", version_2)
    reader, wanted = mavutil.mavlogfile(str(log)), defaultdict(list)
    reader.first_byte = False  # Otherwise it changes its dialect for the whole process.
    while message := reader.recv_msg():
        row = message.to_dict() | {"header.timestamp": round(message._timestamp) * 10**6}
        wanted[row.pop("mavpackettype")].append(row | {"header.msgid": message.get_msgId()})
    reader.close()
    assert sum(map(len, wanted.values())) == len(frames)
    for name, rows in wanted.items():
        table = pq.ParquetFile(tmp_path / f"out/{name}.parquet").read()
        assert table.select(list(rows[0])).to_pylist() == rows


def test_labels_flags_and_units(catalog):
    assert catalog.warnings == []
    for kind in version_2.mavlink_map.values():
        for name, field in catalog[kind.msgname].schema.fields.items():
            assert (field.unit or "").endswith(kind.fieldunits_by_name.get(name, ""))
            if field.enum:
                entries = version_2.enums[kind.fieldenums_by_name[name]]
                assert all(entries[number].name == label for label, number in field.enum.items())
    heartbeat = catalog["HEARTBEAT"].unpack(catalog["HEARTBEAT"].pack(type=2, base_mode=0x81))
    assert (heartbeat.type.name, repr(heartbeat.base_mode), heartbeat.mavlink_version) == ("MAV_TYPE_QUADROTOR", "129", 3)  # fmt: skip
    fields = catalog["HEARTBEAT"].schema.fields
    assert "0x80 MAV_MODE_FLAG_SAFETY_ARMED" in fields["base_mode"].description
    assert catalog["GPS_STATUS"].schema.fields["satellite_azimuth"].unit == "360/255 deg"
    # One entry is common.xml's, and the other is added by the file that includes it.
    commands = catalog["COMMAND_LONG"].schema.fields["command"].enum
    assert (commands["MAV_CMD_NAV_WAYPOINT"], commands["MAV_CMD_DO_SPRAYER"]) == (16, 216)


def test_text_ends_at_a_nul_but_a_binary_parameter_does_not(catalog):
    values = {"param_id": "a\0junk", "param_value": "\0\1\0\2", "param_type": 5}
    data = sent(version_2, version_2.MAVLink_param_ext_ack_message, values | {"param_result": 0})
    (frame,) = catalog.streams["mavlink"].frames(data)
    assert (frame.body.param_id, frame.body.param_value) == ("a", "\0\1\0\2")


BYTE = '<field type="uint8_t" name="a"/>'


def dialect(tmp_path, *messages, more="", name="own.xml"):
    text = "\n".join(f'<message id="{n}" name="{key}">{fields}</message>' for n, key, fields in messages)  # fmt: skip
    return written(tmp_path, name, f"<mavlink>{more}<messages>\n{text}</messages></mavlink>")


def test_newer_extensions_unknown_messages_and_damage(tmp_path, engine):
    older = dialect(tmp_path, (42, "MISSION_CURRENT", '<field type="uint16_t" name="seq"/>'))
    stream = bl.load(older, engine=engine).streams["mavlink"]
    newer = sent(version_2, version_2.MAVLink_mission_current_message, {"seq": 1, "total": 5})
    unknown = sent(version_2, version_2.MAVLink_mission_item_reached_message, {"seq": 1})
    with pytest.warns(UserWarning, match="no checksum"):
        tables = stream.split(newer + unknown + newer + newer[:-1] + b"?" + newer, errors="skip")
    rows = tables["MISSION_CURRENT"].select(["seq", "frame.rest"]).to_pylist()
    assert rows == [{"seq": 1, "frame.rest": b"\5"}] * 3
    assert (tables.others["header.msgid"].to_pylist(), tables.rejects["size"].to_pylist()) == ([46], [len(newer)])  # fmt: skip


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ((2, "B", '<field type="uint24_t" name="a"/>' + BYTE), "the type 'uint24_t'"),
        ((2, "B", '<feild type="float" name="b"/>' + BYTE), "<feild>"),
        ((2, "B", '<field type="float[64]" name="b"/>'), "256 bytes"),
        ((2, "B", '<field type="float[0]" name="b"/>'), "no elements"),
        ((2, "B", '<field type="float"/>'), "no name"),
        ((2, "B", f"<extensions>{BYTE}</extensions>"), "must follow"),
        ((1, "B", BYTE), "the id or the name of A"),
        (("two", "B", BYTE), "not a whole number"),
        ((1 << 24, "B", BYTE), "24 bits"),
    ],
)
def test_a_message_in_doubt_is_left_out_by_name(message, words, tmp_path):
    with pytest.warns(UserWarning, match="B: left out"):
        catalog = bl.load(dialect(tmp_path, (1, "A", BYTE), message))
    (warning,) = catalog.warnings
    assert (list(catalog), list(catalog.streams["tlog"].schema.packets)) == (["A"], ["A"])
    assert (warning.path, warning.line, words in warning.message) == ("B", 3, True)


def test_includes_share_enums_and_may_form_a_cycle(tmp_path):
    def more(other, entries):
        return f'<include> {other} </include><enums><enum name="E">{entries}</enum></enums>'

    field = '<field type="uint8_t" name="e" enum="E"/>'
    inner = more("own.xml", '<entry name="X" value="2**3"/><entry name="WIDE" value="0x100"/>')
    dialect(tmp_path, (1, "A", field), more=inner, name="base.xml")
    path = dialect(tmp_path, (2, "B", ""), more=more("base.xml", '<entry name="Y" value="010"/>'))
    catalog = bl.load(path)
    assert (catalog["A"].schema.fields["e"].enum, catalog.warnings) == ({"X": 8, "Y": 10}, [])
    stream = catalog.streams["mavlink"]
    assert [frame.name for frame in stream.frames(stream.pack("B"))] == ["B"]
    (tmp_path / "base.xml").unlink()
    with pytest.raises(bl.SchemaError, match=r"includes 'base\.xml', but"):
        bl.load(path)
