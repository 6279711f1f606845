"""The built-in layouts that vary in size, against what other programs write and read."""

import io
import struct
import sys
import uuid

import pytest
from elftools.elf.elffile import ELFFile
from support import needs, succeeds, written

import bitlayout as bl

# Each by scapy 2.8, from the values beside it.
PACKETS = [
    ("net:ipv4_with_options_checked", "48000020000100004000eb8bc0000201c6336407940400000707040a00000100", {
        "total_length": 32, "identification": 1, "ttl": 64, "source": 0xC0000201, "destination": 0xC6336407,
        "options": [{"kind": "ROUTER_ALERT", "value": 0}, {"kind": "RECORD_ROUTE", "value": {"addresses": (0x0A000001,)}}]}),
    ("net:tcp_with_options", "001400500000000000000000e002200000000000020405b40402080a000000070000000901030307050a0000000100000002fe0561626300", {
        "source_port": 20, "destination_port": 80, "syn": True, "window": 8192,
        "options": [{"kind": "MSS", "value": 1460}, {"kind": "SACK_PERMITTED"},
                    {"kind": "TIMESTAMPS", "value": {"value": 7, "echo_reply": 9}}, {"kind": "NOP"},
                    {"kind": "WINDOW_SCALE", "value": 7}, {"kind": "SACK", "value": [{"left_edge": 1, "right_edge": 2}]},
                    {"kind": 254, "value": b"abc"}]}),
    ("ble:advertising_data", "02010605030d180f18050953c3bc64020af805ff5900686911079ecadc240ee5a9e093f3a3b50100406e0416aafe7805120600ffff", {
        "structures": [{"type": "FLAGS", "value": {"general_discoverable": True, "br_edr_not_supported": True}},
                       {"type": "ALL_UUIDS_16", "value": (0x180D, 0x180F)}, {"type": "COMPLETE_NAME", "value": "Süd"},
                       {"type": "TX_POWER", "value": -8}, {"type": "MANUFACTURER_DATA", "value": {"company_id": 0x59, "data": b"hi"}},
                       {"type": "ALL_UUIDS_128", "value": (uuid.UUID("6e400001-b5a3-f393-e0a9-e50e24dcca9e").int,)},
                       {"type": "SERVICE_DATA_16", "value": {"uuid": 0xFEAA, "data": b"x"}},
                       {"type": "CONNECTION_INTERVAL", "value": {"minimum": 7.5, "maximum": None}}]}),
    # By the emitters of usb-protocol 0.9.
    ("usb:configuration", "0902250001010080fa0904000002ffffff00070581020002ff070502050014010524001001", {
        "num_interfaces": 1, "max_power": 250,
        "descriptors": [{"type": "INTERFACE", "body": {"num_endpoints": 2, "interface_class": "VENDOR", "subclass": 255, "protocol": 255}},
                        {"type": "ENDPOINT", "body": {"number": 1, "direction": "IN", "transfer_type": "BULK", "max_packet_size": 512, "interval": 255}},
                        {"type": "ENDPOINT", "body": {"number": 2, "transfer_type": "ISOCHRONOUS", "synchronization": "ASYNCHRONOUS", "max_packet_size": 1024, "additional_transactions": 2, "interval": 1}},
                        {"type": "CLASS_INTERFACE", "body": b"\0\x10\1"}]}),
    ("usb:device", "120100020000004009120100000000020001", {
        "usb_version": 0x200, "max_packet_size": 64, "vendor_id": 0x1209, "product_id": 1, "product_string": 2}),
    ("usb:string", "08035300fc006400", {"text": "Süd"}),
    ("usb:languages", "060309040704", {"ids": (0x409, 0x407)}),
]  # fmt: skip


def picked(found, given):
    """What was found, in the shape of what was given."""
    if isinstance(given, dict):
        return {name: picked(found[name], value) for name, value in given.items()}
    if isinstance(given, list):
        return [picked(*pair) for pair in zip(found, given, strict=False)]
    return getattr(found, "name", found)


@pytest.mark.parametrize(("layout", "answer", "given"), PACKETS, ids=[row[0] for row in PACKETS])
def test_a_recorded_answer(layout, answer, given, engine):
    source, name = layout.split(":")
    codec = bl.load(source, engine=engine)[name]
    assert codec.pack(given).hex() == answer
    assert picked(codec.unpack_dict(bytes.fromhex(answer)), given) == given


def test_headers_with_no_options_are_the_fixed_ones(engine):
    net = bl.load("net", engine=engine)
    assert net["ipv4_with_options_checked"].pack(ttl=3) == net["ipv4_checked"].pack(ttl=3)
    assert net["ipv4_with_options"].pack(ttl=3) == net["ipv4"].pack(ttl=3)
    assert net["tcp_with_options"].pack(fin=True) == net["tcp"].pack(fin=True)


def test_advertising_data_may_be_padded_with_zeros(engine):
    data = b"\x02\x0a\x04".ljust(31, b"\0")
    record = bl.load("ble", engine=engine)["advertising_data"].unpack(data)
    assert ([item.value for item in record.structures], bytes(record)) == ([4, None], data)


def config_space(size, parts):
    data = bytearray(size)
    for offset, text in {6: "10", 0x34: "41", **parts}.items():
        part = bytes.fromhex(text)
        data[offset : offset + len(part)] = part
    return bytes(data)


def chain(link):
    return [link, *chain(link.next)] if link else []


def test_a_chain_of_capabilities(engine):
    """The values are those that `lspci -vv -F` prints for these bytes."""
    data = config_space(4096, {
        0x40: "01 50 23c8 0b21 0000", 0x50: "05 70 a701 0010e0fe 01000000 2143 0000 0f000000 02000000",
        0x70: "11 a0 0480 03000000 03200000", 0xA0: "10 e0 0200 02000000 2020 0000 84000000 0000 4300",
        0xE0: "09 00 05 aabb", 0x100: "01000214", 0x140: "03000100 0807060504030201",
    })  # fmt: skip
    space = bl.load("pci", engine=engine)["config_space"].unpack(data)
    power, msi, msi_x, express, vendor = (link.body for link in chain(space.capability))
    assert (power.version, power.pme_support, power.power_state.name) == (3, 0b11001, "D3_HOT")
    assert (power.no_soft_reset, power.pme_enable, power.data_scale) == (True, True, 1)
    assert (msi.vectors_enabled, msi.vectors_capable, msi.data) == (4, 8, 0x4321)
    assert (msi.upper_address, msi.address, msi.mask, msi.pending) == (1, 0xFEE01000, 15, 2)
    assert (msi_x.enable, msi_x.table_size, msi_x.table_bar, msi_x.pending_offset) == (
        1,
        5,
        3,
        8192,
    )
    sizes = express.max_payload_supported, express.max_payload, express.max_read_request
    assert [size.name for size in sizes] == ["B512", "B256", "B512"]
    assert (express.max_link_speed, express.max_link_width) == (4, 8)
    assert (express.link_speed, express.link_width, vendor) == (3, 4, b"\xaa\xbb")
    assert [(link.id.name, link.body) for link in chain(space.extended_capability)] == [
        ("ADVANCED_ERRORS", None),
        ("SERIAL_NUMBER", 0x0102030405060708),
    ]


def test_no_capabilities_and_a_cycle_of_them(engine):
    codec = bl.load("pci", engine=engine)["config_space"]
    space = codec.unpack(config_space(256, {6: "00"}))
    assert (space.capability, space.extended_capability) == (None, None)
    with pytest.raises(bl.DecodeError, match="capability"):
        codec.unpack_dict(config_space(256, {0x40: "0340"}))


def assert_reads_as_pyelftools_does(data, engine):
    record, theirs = bl.load("elf", engine=engine)["file"].unpack(data), ELFFile(io.BytesIO(data))
    assert (record.body.entry, bytes(record)) == (theirs["e_entry"], data)
    for ours, segment in zip(record.body.segments, theirs.iter_segments(), strict=True):
        numbers = "flags", "offset", "vaddr", "paddr", "filesz", "memsz", "align"
        assert [ours[name] for name in numbers] == [segment[f"p_{name}"] for name in numbers]
        assert (ours.data or b"") == segment.data()
    for ours, section in zip(record.body.sections, theirs.iter_sections(), strict=True):
        numbers = "flags", "addr", "offset", "size", "link", "info", "addralign", "entsize"
        assert [ours[name] for name in numbers] == [section[f"sh_{name}"] for name in numbers]
        assert ours.name == section.name
        if section["sh_type"] in ("SHT_NULL", "SHT_NOBITS"):
            assert ours.data is None
        elif not section.compressed:
            assert ours.data == section.data()
    return record


@needs("gcc")
@pytest.mark.skipif(sys.platform != "linux", reason="needs a compiler that writes ELF")
def test_a_compiled_program(tmp_path, engine):
    succeeds(
        "gcc", written(tmp_path, "a.c", "int n; int main(void) { return n; }"), "-o", tmp_path / "a"
    )
    record = assert_reads_as_pyelftools_does((tmp_path / "a").read_bytes(), engine)
    assert {".text", ".bss"} < {section.name for section in record.body.sections}


@pytest.mark.parametrize("is_extended", [False, True])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("word", "IQ")
def test_each_class_and_byte_order(word, order, is_extended, engine):
    def packed(form, *values):
        return struct.pack(order + form.replace("W", word), *values)

    def section(name, kind, offset, size, link=0, info=0):
        return packed("IIWWWWIIWW", name, kind, 6, 0x8000, offset, size, link, info, 4, 0)

    if word == "I":
        segment = packed("8I", 1, 200, 0x8000, 0x9000, 4, 8, 5, 16)
    else:
        segment = packed("II6Q", 1, 5, 200, 0x8000, 0x9000, 4, 8, 16)
    first = section(0, 0, 0, 3, 2, 1) if is_extended else section(0, 0, 0, 0)
    phnum, shnum, names = (0xFFFF, 0, 0xFFFF) if is_extended else (1, 3, 2)
    header = (b"\x7fELF" + bytes([" IQ".index(word), " <>".index(order), 1])).ljust(16, b"\0")
    header += packed(
        "HHIWWWI6H", 2, 20, 1, 0x8001, 64, 256, 0, 64, len(segment), phnum, len(first), shnum, names
    )
    data = (header.ljust(64, b"\0") + segment).ljust(200, b"\0") + b"code\0.text\0.names".ljust(
        56, b"\0"
    )
    data += first + section(1, 1, 200, 4) + section(7, 3, 204, 14)
    record = assert_reads_as_pyelftools_does(data, engine)
    assert [section.name for section in record.body.sections] == ["", ".text", ".names"]
