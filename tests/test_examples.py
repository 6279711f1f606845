import runpy
import struct
import sys
from pathlib import Path

import pytest
from support import ROOT, csv_rows, succeeds, written

import bitlayout as bl

EXAMPLES = ROOT / "examples"


def test_every_example_is_run_here():
    tests = Path(__file__).read_text(encoding="utf-8")
    assert [path.name for path in EXAMPLES.glob("*.py") if f'"{path.stem}' not in tests] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("mapped_device", ["version 1.4", "CC: 01 00 46 00"]),
        ("awaited_device", ["ready after 3 polls", "64 and 16 bytes"]),
        ("register_class", ["new: 0x00000037", "kept: 0x80010021", "to write: 0x80000025"]),
        ("descriptor_ring", ["0x40000007", "[0, 8, 16, 24, 32, 40, 48, 56]"]),
        ("straddling_union", ["low 0xcd00000000000000, high 0xab", "0xff00000000000000 and 0xff"]),
        ("wide_fields", ["2001:db8::7", "prefix 0x20010db800000000, host 7", "not fit uint32"]),
        ("bad_schema", ["3 problems", "bits 7:6", "SPORT = 4", "did you mean 'width'"]),
        pytest.param(
            "cobs_link",
            ["level: 0 mm\nskipped 7 bytes\nlevel: 512 mm\nlog: tank is full"],
            marks=pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal"),
        ),
        # The request is that of the Modbus specification's example for function 16.
        (
            "modbus_tcp",
            ["00 0b 11 10 00 01 00 02 04 00 0a 01 02", "00 09 11 03 06", "[0, 10, 258]"],
        ),
        ("modbus_sniffer", ["without flush: 1 of 29", "with flush: 29 of 29", "value is 113"]),
        # The CRCs are crccheck's.
        (
            "modbus_device",
            [
                "11 06 00 01 00 03 9a 9b",
                "read [100, 3, 300]",
                "11 03 00 6b 00 03 76 87",
                "ILLEGAL_ADDRESS",
            ],
        ),
    ],
)
def test_an_example(name, words):
    output = succeeds(sys.executable, EXAMPLES / f"{name}.py")
    assert [word for word in words if word not in output] == []


def test_the_drivers_tests_pass():
    assert "4 passed" in succeeds(sys.executable, "-m", "pytest", EXAMPLES / "driver_test.py")


def test_a_pcap_file_down_to_tcp(tmp_path):
    ethernet = bytes(12) + b"\x08\x00"
    ip = struct.pack(
        ">BBHIBBH4B4B", 0x46, 0, 50, 0, 64, 6, 0, 192, 0, 2, 1, 198, 51, 100, 7
    ) + bytes(4)
    tcp = struct.pack(">HHIIBBHI", 49152, 443, 1, 2, 6 << 4, 0x12, 512, 0) + bytes(4) + b"hi"
    frames = [bytes(12) + b"\x08\x06" + bytes(28), ethernet + ip + tcp + b"padding"]
    frames.append(ethernet + b"\x45\x00\x00\x2e" + ip[4:20] + tcp)
    data = struct.pack("<IHHIIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)
    data += b"".join(struct.pack("<4I", 0, 0, len(frame), len(frame)) + frame for frame in frames)
    output = succeeds(
        sys.executable, EXAMPLES / "pcap_to_tcp.py", written(tmp_path, "a.pcap", data)
    )
    assert output == "192.0.2.1:49152 > 198.51.100.7:443 [syn ack] 2 bytes\n" * 2


def test_an_mcuboot_image(tmp_path, capsys):
    """From `imgtool sign --version 1.2.3+4 --security-counter 7`, which printed this digest."""
    digest = "5958674d51e2c84eea5647e55703d6f0c09dbbd477796ff034daa88076025614"
    image = bytes.fromhex(
        "3db8f3960000000020000c000800000000000000010203000400000000000000"
        f"6669726d77617265 08690c00 5000040007000000 07692800 10002000{digest}"
    )
    example = EXAMPLES / "mcuboot_image.py"
    assert succeeds(sys.executable, example, written(tmp_path, "a.bin", image)).splitlines() == [
        "version 1.2.3+4, 8 bytes of code",
        "SECURITY_COUNTER: 07000000",
        f"SHA256: {digest} (good)",
    ]
    assert not runpy.run_path(example)["report"](image.replace(b"firm", b"soft"))
    assert "WRONG" in capsys.readouterr().out


def test_cygnss_positions_as_a_data_frame(corpus):
    data = (corpus / "ccsds/cygnss.tlm").read_bytes()
    frame = runpy.run_path(EXAMPLES / "cygnss_frame.py")["positions"](data)
    starts = [
        int(r["position"])
        for r in csv_rows(corpus / "ccsds/cygnss_headers.csv")
        if r["apid"] == "394"
    ]
    wanted = [struct.unpack_from(">6fHd8xB", data, start + 16) for start in starts]
    names = ["x", "y", "z", "vx", "vy", "vz", "gps_week", "gps_seconds", "satellites"]
    assert list(frame[names].itertuples(index=False, name=None)) == wanted != []
    # The file is named for day 86 of 2022.
    assert (set(frame.year), set(frame.day) <= {84, 85, 86}) == ({2022}, True)


def test_stray_bytes_in_cygnss_telemetry_are_an_error(tmp_path):
    packet = struct.pack(">HHH", 394, 0xC000, 69) + bytes(68)
    packet += struct.pack(">H", sum(packet))
    positions = runpy.run_path(EXAMPLES / "cygnss_frame.py")["positions"]
    assert len(positions(packet * 2)) == 2
    with pytest.raises(bl.DecodeError, match="offset 76"):
        positions(packet + b"\0\0\0" + packet)
