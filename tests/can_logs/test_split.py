import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bitlayout as bl
from bitlayout.can import split
from bitlayout.importers.dbc.ids import pgn_mask

PAYLOADS = [b"\0\1", b"\2\0", b"\0\0"]
MATRIX = np.array([list(payload) for payload in PAYLOADS], np.uint8)


@pytest.mark.parametrize(
    "payloads",
    [
        PAYLOADS,
        [bytearray(payload) for payload in PAYLOADS],
        MATRIX,
        MATRIX.tolist(),
        np.asfortranarray(MATRIX.astype(">i4")),
        np.array(PAYLOADS, "S2"),
        pd.DataFrame(MATRIX),
        pd.Series(PAYLOADS, index=[7, 8, 9]),
        pd.Series(list(MATRIX)),
        pd.Series(PAYLOADS, dtype="category"),
        pytest.param(
            pl.Series(PAYLOADS),
            marks=pytest.mark.skipif(
                pa.cpp_version_info.major < 18, reason="pyarrow casts binary views from 18 on"
            ),
        ),
        pa.array([b"x", *PAYLOADS], pa.large_binary())[1:],
        pa.array(PAYLOADS, pa.binary(2)),
        pa.chunked_array([PAYLOADS[:1], PAYLOADS[1:]]),
    ],
    ids=lambda payloads: type(payloads).__name__,
)
def test_forms_of_payloads(catalog, payloads):
    tables = split(catalog, np.array([0x100] * 3, np.uint16), payloads, times=[1, 2, 3])
    assert tables["Two"].to_pydict() == {
        "w0": [256, 2, 0],
        "frame.time": [1.0, 2.0, 3.0],
        "frame.id": [0x100] * 3,
        "frame.channel": [None] * 3,
    }


@pytest.mark.parametrize(
    ("frame_id", "extended", "name"),
    [
        (0x100, None, "Two"),
        (0x100, True, "Eight"),
        (0x100, [False], "Two"),
        (0x007, pd.Series([1]), None),
        (0x0CF004FE, None, "Group"),
        (0x18F00417, None, "Group"),
        (0x0CF00401, None, "Engine2"),
        (0x0CF00501, None, "Page"),
        (0x0CF10401, None, None),
    ],
)
def test_which_message_an_id_is(catalog, frame_id, extended, name):
    tables = split(catalog, [frame_id], [bytes(8)], extended=extended)
    assert list(tables) == ([name] if name else [])
    assert (tables[name] if name else tables.others)["frame.id"].to_pylist() == [frame_id]


def test_labels_times_and_no_frames(catalog):
    times = pd.to_datetime(["1970-01-01 00:00:01.5"])
    assert split(catalog, [7], [b"\1"])["Gear"]["gear"].to_pylist() == [1]
    row = split(catalog, [7], [b"\1"], times=times, labels=True)["Gear"].to_pylist()[0]
    assert (row["gear"], row["frame.time"]) == ("DRIVE", 1.5)
    assert not split(catalog, [], [])
    assert len(split(catalog, [1], np.empty((1, 0), np.uint8)).others) == 1


def test_bad_rows(catalog):
    ids, payloads = [7, None, -1, 1 << 29, 7, 7, 7], [b"\1"] * 4 + [None, b"", b"\2"]
    tables = split(catalog, ids, payloads, errors="skip")
    assert tables["Gear"]["gear"].to_pylist() == [1, 2]
    assert tables.rejects["offset"].to_pylist() == [1, 2, 3, 4, 5]
    with pytest.raises(bl.DecodeError, match=r"frame 1: .* null"):
        split(catalog, ids, payloads)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"ids": ["100"]}, "ids must be"),
        ({"ids": [1.5]}, "ids must be"),
        ({"ids": 7}, "ids must be"),
        ({"payloads": ["0102"]}, "payloads must be"),
        ({"payloads": b"\1"}, "payloads must be"),
        ({"payloads": np.array([[256]])}, "payloads must be"),
        ({"payloads": [b"", b""]}, "payloads has 2 rows, but ids has 1"),
        ({"times": []}, "times has 0 rows"),
        ({"errors": "ignore"}, "'raise' or 'skip'"),
        ({"catalog": "bus.dbc"}, "give a catalog"),
        ({"catalog": bl.load({"layouts": {"a": {"fields": {"b": {"width": 8}}}}})}, "no map"),
    ],
)
def test_wrong_arguments(catalog, arguments, words):
    with pytest.raises(bl.LayoutError, match=words):
        split(**{"catalog": catalog, "ids": [7], "payloads": [b"\1"]} | arguments)


def test_a_field_may_not_take_a_frame_columns_name():
    layout = {"fields": {"frame": {"type": {"fields": {"id": {"width": 8}}}}}}
    catalog = bl.load(
        {"layouts": {"M": layout}, "map": [{"name": "M", "address": 1, "layout": "M"}]}
    )
    with pytest.raises(bl.SchemaError, match=r"M\.frame\.id"):
        split(catalog, [], [])


def groups(**ids):
    """J1939 entries, whose layouts differ unless their names start alike."""
    entries = [
        {"name": name, "address": at, "layout": name[0].lower(), "mask": pgn_mask(at)}
        for name, at in ids.items()
    ]
    layouts = {e["layout"]: {"fields": {e["layout"]: {"width": 8}}} for e in entries}
    return bl.load({"layouts": layouts, "map": entries})


@pytest.mark.parametrize(
    ("ids", "frame_id", "name"),
    [
        ({"Pump": 0x18FF1011, "Valve": 0x18FF1022}, 0x14FF1022, "Valve"),
        ({"Pump": 0x18FF1011, "Valve": 0x18FF1022}, 0x18FF1033, None),
        ({"Pump1": 0x18FF1011, "Pump2": 0x18FF1022}, 0x18FF1033, "Pump1"),
        ({"Pump": 0x18FF1011, "Any": 0x18FF10FE}, 0x18FF1033, "Any"),
        ({"Pump": 0x18EF0111, "Valve": 0x18EF0222}, 0x18EF0122, "Valve"),
        ({"Pump": 0x18EF0111, "Valve": 0x18EF0211}, 0x0CEF0211, "Valve"),
        ({"Pump": 0x18EF01FE, "Valve": 0x18EF02FE}, 0x18EF0233, "Valve"),
    ],
)
def test_j1939_entries_of_one_group(ids, frame_id, name):
    assert list(split(groups(**ids), [frame_id], [b"\1"])) == ([name] if name else [])


@pytest.mark.parametrize("orders", [{}, {"byte_order": "big", "bit_order": "msb0"}])
def test_a_frame_is_long_enough_if_it_holds_its_arm(orders, engine):
    fields = {
        "page": {"at": 8, "width": 8},
        "a": {"at": 16, "width": 8, "when": {"page": 0}, "max": 9},
        "b": {"at": 40, "width": 8, "when": {"page": 1}},
    }
    layouts = {"M": {**orders, "width": 64, "fields": fields}}
    entries = [{"name": "M", "address": 1, "layout": "M"}]
    catalog = bl.load({"layouts": layouts, "map": entries}, engine=engine)
    good = ["000007", "000100000008", "0002", "000009" + "00" * 9]
    payloads = map(bytes.fromhex, [*good, "0000", "0001000000", "00", "00000a"])
    tables = split(catalog, [1] * 8, list(payloads), errors="skip")
    assert tables["M"].select(["a", "b"]).to_pydict() == {
        "a": [7, None, None, 9],
        "b": [None, 8, None, None],
    }
    assert tables.rejects["offset"].to_pylist() == [4, 5, 6, 7]
    assert tables.rejects["reason"][1].as_py() == "M: has 5 bytes of its 6"
