"""The simulated bus, register arrays, and comparing snapshots."""

import pytest

import bitlayout as bl


def chip(*places, **keys):
    """Each place is a name, an address and a layout."""
    layouts = {f"r{i}": layout for i, (_, _, layout) in enumerate(places)}
    entries = [{"name": n, "address": a, "layout": f"r{i}"} for i, (n, a, _) in enumerate(places)]
    return bl.load({"layouts": layouts, "map": entries, **keys})


def byte(reset=None, **fields):
    return {"width": 8, "reset": reset, "fields": fields}


@pytest.mark.parametrize(
    ("keys", "first", "second"),
    [
        ({"access": "rw"}, 0b1010, 0b1010),
        ({"access": "ro"}, 0b1100, 0b1100),
        ({"access": "wo"}, 0, 0),
        ({"access": "w1c"}, 0b0100, 0b0100),
        ({"access": "w1s"}, 0b1110, 0b1110),
        ({"access": "w1t"}, 0b0110, 0b0110),
        ({"access": "w0c"}, 0b1000, 0b1000),
        ({"access": "w0s"}, 0b1101, 0b1101),
        ({"access": "w0t"}, 0b1001, 0b1001),
        ({"access": "wc"}, 0, 0),
        ({"access": "ws"}, 0b1111, 0b1111),
        ({"access": "rc"}, 0b1010, 0),
        ({"access": "ro", "side_effect": "rs"}, 0b1100, 0b1111),
        ({"access": "w1s", "side_effect": "rc"}, 0b1110, 0),
        ({"enum": {"A": 3}, "write_enum": {"A": 0b1010}}, 3, 3),
    ],
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_each_access(keys, first, second, is_nested):
    """1010 is written over 1100. The bits of no field keep their reset."""
    field = {"width": 4, **keys}
    if is_nested:
        field = {"type": {"fields": {"INNER": field}}}
    bus = bl.SimulatedBus(chip(("R", 0, byte(0x5C, F=field))))
    bus.write(0, 1, 0xAA)
    assert [bus.read(0, 1), bus.read(0, 1)] == [0x50 | first, 0x50 | second]


def test_poke_and_peek_are_no_accesses():
    fields = {"N": {"width": 3, "max": 5, "access": "rc"}, "BUSY": {"access": "ro"}}
    bus = bl.SimulatedBus(chip(("P.R", 4, byte(**fields, GO={"access": "wo"}))), base=0x100)
    bus.write(0x104, 1, 0x10)
    bus.poke("P.R", N=7, BUSY=1)
    assert [int(bus.peek("P.R")) for _ in range(2)] == [0x1F, 0x1F]
    assert (bus.read(0x104, 1), int(bus.peek("P.R"))) == (0x0F, 0x18)
    bus.poke("P.R", 0x82)
    assert int(bus.peek("P.R")) == 0x82
    assert bus.accesses == [("write", 0x104, 1, 0x10, "P.R"), ("read", 0x104, 1, 0x0F, "P.R")]


def test_registers_at_one_address():
    bus = bl.SimulatedBus(
        chip(
            ("TX", 0, byte(1, D={"width": 8, "access": "wo"})),
            ("RX", 0, byte(2, D={"width": 8, "access": "ro"})),
            ("INPUT", 1, byte(A={"width": 8})),
            ("OUTPUT", 1, byte(LOW={"width": 4}, HIGH={"width": 4})),
        )
    )
    assert (bus.peek("TX").D, bus.peek("RX").D) == (1, 2)
    bus.write(0, 1, 0x41)
    bus.poke("RX", D=0x42)
    assert (bus.read(0, 1), bus.peek("TX").D) == (0x42, 0x41)
    assert [access.register for access in bus.accesses] == ["TX", "RX"]
    bus.write(1, 1, 0x34)
    assert (bus.peek("INPUT").A, bus.peek("OUTPUT").HIGH) == (0x34, 3)


@pytest.mark.parametrize(("order", "after"), [("little", 0x1204), ("big", 0x0034)])
def test_part_of_a_register(order, after):
    fields = {"F": {"at": "15:0", "access": "w0c"}}
    layout = {"byte_order": order, "bit_order": "lsb0", "reset": 0x1234, "fields": fields}
    bus = bl.SimulatedBus(chip(("R", 0, layout)))
    bus.write(0, 1, 0x0D)
    assert bus.read(0, 2) == after


def test_a_device_with_wide_addresses_and_split_accesses():
    wide = {"access_width": 16, "fields": {"V": {"width": 32}}}
    catalog = chip(("A", 0, wide), ("B", 2, wide), address_unit=16)
    bus = bl.SimulatedBus(catalog)
    device = bl.Device(catalog, bus)
    device.B.write(V=0x11223344)
    assert [access[1:4] for access in bus.accesses] == [(2, 2, 0x3344), (3, 2, 0x1122)]
    assert (device.A.read().V, device.B.read().V) == (0, 0x11223344)


def test_a_checksum_follows_a_poke():
    place = {"name": "R", "address": 0, "layout": "sensirion_word"}
    bus = bl.SimulatedBus(bl.load({"include": ["sensors"], "map": [place]}))
    assert bus.read(0, 3) == 0x81
    bus.poke("R", value=0xBEEF)
    assert bus.read(0, 3) == 0xBEEF92


def test_mistakes_change_nothing():
    bus = bl.SimulatedBus(chip(("CTRL", 0, byte(7, A={"width": 4}, B={"width": 4}))))
    for call, words in (
        (lambda: bus.read(1, 1), "no register is at 0x1"),
        (lambda: bus.write(0, 2, 0), "no register is at 0x1"),
        (lambda: bus.write(0, 1, 256), "no unsigned integer of 1 byte"),
        (lambda: bus.read(0, 0), "no address and size"),
        (lambda: bus.poke("CRTL", A=1), "did you mean 'CTRL'"),
        (lambda: bus.poke("CTRL", A=1, B=16), "out of range"),
        (lambda: bl.SimulatedBus(bl.load("net")), "no map"),
    ):
        with pytest.raises(bl.LayoutError, match=words):
            call()
    assert (int(bus.peek("CTRL")), bus.accesses) == (7, [])


def test_arrays_have_a_length_and_iterate():
    places = [(f"DMA.CH[{i}].R[{j}]", 2 * i + j, byte(A={})) for i in (10, 9, 1) for j in (0, 1)]
    catalog = chip(*places)
    device = bl.Device(catalog, bl.SimulatedBus(catalog))
    assert (len(device.DMA.CH), len(device.DMA.CH[9].R)) == (3, 2)
    assert [r.address for channel in device.DMA.CH for r in channel.R] == [2, 3, 18, 19, 20, 21]
    assert [channel.R[0].address for channel in reversed(device.DMA.CH)] == [20, 18, 2]
    with pytest.raises(TypeError):
        iter(device.DMA)


def test_two_snapshots():
    fields = {"MODE": {"enum": {"IDLE": 0, "RUN": 1}}, "N": {"width": 2, "count": 2}}
    catalog = chip(("P.A", 0, byte(**fields)), ("P.B", 1, byte(X={})), ("Q", 2, byte(X={})))
    bus = bl.SimulatedBus(catalog)
    device = bl.Device(catalog, bus)
    before = device.snapshot()
    assert before.changes(device.snapshot()) == {}
    bus.poke("P.A", MODE="RUN", N=[0, 3])
    bus.poke("P.B", 0x81)
    changes = before.changes(device.snapshot("P"))
    assert changes["P.A.MODE"][1].name == "RUN"
    assert changes == {
        "P.A.MODE": (0, 1),
        "P.A.N[1]": (0, 3),
        "P.B.X": (0, 1),
        "P.B": (0, 0x81),
        "Q": (0, None),
    }
