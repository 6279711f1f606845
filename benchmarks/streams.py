"""Captures and CAN logs to Arrow tables, against the usual Python tools; and `frames`.

The captures are in the folder that BITLAYOUT_CORPUS names. An argument such as 0.1 scales every
input, for a quick trial.
"""

import csv
import io
import logging
import os
import random
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import can
import cantools
import ccsdspy
import dpkt
import space_packet_parser as spp
from ccsdspy.utils import split_by_apid
from harness import best_seconds, compare, comparison_table, describe_machine, duration, row, table
from pymavlink.dialects.v20 import ardupilotmega
from pyrtcm import RTCMMessage, RTCMReader
from pyubx2 import UBXReader

import bitlayout as bl
import bitlayout.can

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
PCAP_PREAMBLE_BYTES = 24
MAVLINK_TELEMETRY = """
    AHRS2 ATTITUDE BATTERY_STATUS EKF_STATUS_REPORT GLOBAL_POSITION_INT GPS_RAW_INT HEARTBEAT
    MISSION_CURRENT NAV_CONTROLLER_OUTPUT PARAM_VALUE RAW_IMU RC_CHANNELS SCALED_PRESSURE
    SERVO_OUTPUT_RAW SYS_STATUS SYSTEM_TIME VFR_HUD VIBRATION
""".split()  # noqa: SIM905


def repeated(data: bytes, megabytes: float) -> bytes:
    return data * max(1, round(megabytes * SCALE * 1e6 / len(data)))


def against(
    work: str,
    stream: bl.Stream,
    data: bytes,
    peer: str,
    run_peer: Callable[[bytes], object],
    peers_data: bytes,
    target: float | None,
    errors: str = "raise",
) -> None:
    """A slow peer gets less of the same data, and its time is scaled up."""
    ours, theirs = best_seconds(
        lambda: stream.split(data, errors=errors, threads=1), lambda: run_peer(peers_data), rounds=5
    )
    work = f"{work}, {len(data) / 1e6:.0f} MB"
    compare(work, ours, peer, theirs * len(data) / len(peers_data), target)


def jpss_document(folder: Path) -> dict:
    with (folder / "jpss1_ccsdspy.csv").open(newline="") as file:
        fields = {
            line["name"]: {"type": "float32"}
            if line["data_type"] == "float"
            else {"width": line["bit_length"]}
            for line in csv.DictReader(file)
        }
    body = {"byte_order": "big", "bit_order": "msb0", "fields": fields}
    stream = {
        "header": "primary_header",
        "length": {"field": "data_length", "add": 6},
        "packets": {"attitude": {"when": {"apid": 11}, "body": "attitude"}},
    }
    return {"include": ["ccsds"], "layouts": {"attitude": body}, "streams": {"jpss": stream}}


def jpss(folder: Path) -> None:
    packet = ccsdspy.FixedLength.from_file(folder / "jpss1_ccsdspy.csv")

    def peer(data: bytes) -> object:
        return packet.load(split_by_apid(io.BytesIO(data))[11], include_primary_header=True)

    stream = bl.load(jpss_document(folder)).streams["jpss"]
    data = repeated((folder / "jpss1.dat").read_bytes(), 30)
    against("JPSS", stream, data, "ccsdspy", peer, data, 15)


def jpss_from_xtce(folder: Path) -> None:
    definition = spp.load_xtce(folder / "jpss1_xtce.xml")

    def peer(data: bytes) -> object:
        return [definition.parse_bytes(packet) for packet in spp.ccsds_generator(data)]

    stream = bl.load(folder / "jpss1_xtce.xml").streams["packets"]
    once = (folder / "jpss1.dat").read_bytes()
    against("JPSS from XTCE", stream, repeated(once, 30), "space_packet_parser", peer, once, 500)


def ubx(folder: Path) -> None:
    def peer(data: bytes) -> object:
        return list(UBXReader(io.BytesIO(data)))

    stream, once = bl.load("ubx").streams["ubx"], (folder / "ubx_mixed.log").read_bytes()
    data, less = repeated(once, 30), repeated(once, 0.15)
    against("UBX among NMEA", stream, data, "pyubx2", peer, less, 500, errors="skip")


def pcap(folder: Path) -> None:
    def peer(data: bytes) -> object:
        return [dpkt.ethernet.Ethernet(frame) for _, frame in dpkt.pcap.Reader(io.BytesIO(data))]

    once = (folder / "http.pcap").read_bytes()
    preamble, records = once[:PCAP_PREAMBLE_BYTES], once[PCAP_PREAMBLE_BYTES:]
    data, less = preamble + repeated(records, 30), preamble + repeated(records, 5)
    against("pcap", bl.load("pcap").streams["pcap"], data, "dpkt", peer, less, 30)


def pcapng(folder: Path) -> None:
    def peer(data: bytes) -> object:
        return [dpkt.ethernet.Ethernet(frame) for _, frame in dpkt.pcapng.Reader(io.BytesIO(data))]

    writer = dpkt.pcapng.Writer(file := io.BytesIO())
    start = file.tell()
    for time, frame in dpkt.pcap.Reader(io.BytesIO((folder / "http.pcap").read_bytes())):
        writer.writepkt(frame, time)
    opening, blocks = file.getvalue()[:start], file.getvalue()[start:]
    data, less = opening + repeated(blocks, 30), opening + repeated(blocks, 5)
    against("pcapng", bl.load("pcap").streams["pcap"], data, "dpkt", peer, less, None)


def msm7(folder: Path) -> None:
    def peer(data: bytes) -> list[tuple[bytes, RTCMMessage]]:
        return list(RTCMReader(io.BytesIO(data)))

    messages = peer((folder / "rtcm3_ntrip.log").read_bytes())
    once = b"".join(frame for frame, one in messages if one.ismsm and one.identity.endswith("7"))
    data, less = repeated(once, 10), repeated(once, 0.1)
    against("RTCM MSM7", bl.load("rtcm").streams["rtcm"], data, "pyrtcm", peer, less, 100)


def mavlink(folder: Path) -> None:
    """What an autopilot sends most. A third of the values are zeros, so many frames are cut."""

    def peer(data: bytes) -> object:
        return ardupilotmega.MAVLink(None).parse_buffer(data)

    catalog = bl.load(Path(ardupilotmega.__file__).with_suffix(".xml"))
    stream, rng, once = catalog.streams["mavlink"], random.Random(0), b""
    for number, name in enumerate(rng.choices(MAVLINK_TELEMETRY, k=2000)):
        values = catalog[name].unpack_dict(bytes(catalog[name].random(rng)))
        values = {key: value for key, value in values.items() if rng.random() > 1 / 3}
        once += stream.pack(name, values, header={"seq": number % 256, "sysid": 1, "compid": 1})
    against("MAVLink", stream, repeated(once, 20), "pymavlink", peer, repeated(once, 0.5), 40)


def frames(folder: Path) -> None:
    catalog = bl.load(jpss_document(folder))
    stream, unpack_from = catalog.streams["jpss"], catalog["attitude"].unpack_from
    data = repeated((folder / "jpss1.dat").read_bytes(), 5)
    starts = [frame.offset + 6 for frame in stream.frames(data)]

    def bare() -> None:
        for start in starts:
            unpack_from(data, start)

    def with_bodies() -> None:
        for frame in stream.frames(data):
            _ = frame.body

    least, alone, bodies = best_seconds(bare, lambda: deque(stream.frames(data), 0), with_bodies)
    table("Work", "For each frame", "Times a bare `unpack_from`", "Target")
    for work, seconds in (("`frames`", alone), ("`frames` and each `body`", bodies)):
        target = "10" if seconds <= 10 * least else "10 (missed)"
        row(work, duration(seconds / len(starts)), f"{seconds / least:.1f}", target)


def at_most(work: str, ours: float, base: str, theirs: float, target: float) -> None:
    verdict = f"{target:g}" if ours <= target * theirs else f"{target:g} (missed)"
    row(work, duration(ours), base, f"{ours / theirs:.2f}", verdict)


def packing(folder: Path) -> None:
    catalog = bl.load("ubx")
    stream, codec = catalog.streams["ubx"], catalog["nav_pvt"]
    frames = stream.frames(folder / "ubx_mixed.log", errors="skip")
    values = codec.unpack_dict(bytes(next(one.body for one in frames if one.name == "NAV_PVT")))
    ours, theirs = best_seconds(lambda: stream.pack("NAV_PVT", values), lambda: codec.pack(values))
    at_most("`stream.pack` of a `NAV_PVT`", ours, "`codec.pack` of its body", theirs, 10)


def lengths_and_framings() -> None:
    """The same frames, of three sizes, which are set apart in three ways."""

    def splitting(size: dict | None, **keys: str) -> Callable[[], object]:
        header = {"id": {"width": 8}, **({"size": size} if size else {})}
        packets = {
            f"p{n}": {
                "when": {"id": n},
                "body": {"fields": {f"f{i}": {"width": 32} for i in range(n)}},
            }
            for n in (2, 6, 12)
        }
        footer, checksum = (
            {"fields": {"crc": {"width": 16}}},
            {"field": "crc", "algorithm": "CRC-16/MODBUS"},
        )
        parts = {
            "header": {"fields": header},
            "footer": footer,
            "checksum": checksum,
            "packets": packets,
        }
        stream, rng = bl.load({"streams": {"s": parts | keys}}).streams["s"], random.Random(0)
        once = b"".join(
            stream.pack(
                f"p{n}", {f"f{i}": rng.getrandbits(rng.choice([8, 20, 32])) for i in range(n)}
            )
            for n in rng.choices([2, 6, 12], k=10_000)
        )
        data = once * max(1, round(50 * SCALE))
        return lambda: stream.split(data, threads=1)

    plain, bcd, cobs = best_seconds(
        splitting({"width": 8}, length="size + 4"),
        splitting({"width": 8, "encoding": "bcd"}, length="size + 4"),
        splitting(None, framing="cobs"),
        rounds=5,
    )
    at_most("`split` with a BCD length", bcd, "a plain length", plain, 1.5)
    at_most("`split` of COBS", cobs, "a plain length", plain, 2)


def can_log(corpus: Path) -> None:
    database, sample = corpus / "dbc/toyota_2017.dbc", corpus / "can/rav4_10s.candump.log"
    catalog, peer = bl.load(database), cantools.database.load_file(database, strict=False)
    messages = {message.frame_id: message for message in peer.messages}

    def by_peer() -> None:
        rows: dict[str, list[object]] = {}
        for frame in can.LogReader(sample):
            if message := messages.get(frame.arbitration_id):
                values = message.decode(frame.data, decode_choices=False)
                rows.setdefault(message.name, []).append(values)

    once = sample.read_bytes()
    data = repeated(once, 30)
    with TemporaryDirectory() as folder:
        log = Path(folder, "drive.log")
        log.write_bytes(data)
        ours, theirs = best_seconds(lambda: bitlayout.can.read_log(log, catalog), by_peer, rounds=5)
    work = f"candump and a DBC, {len(data) / 1e6:.0f} MB"
    compare(work, ours, "python-can and cantools", theirs * len(data) / len(once), 10)


if __name__ == "__main__":
    if "BITLAYOUT_CORPUS" not in os.environ:
        print("No captures to time: BITLAYOUT_CORPUS must name their folder.")
        raise SystemExit
    corpus = Path(os.environ["BITLAYOUT_CORPUS"])
    logging.disable(logging.WARNING)  # ccsdspy remarks that a repeated capture is out of order.
    describe_machine()
    comparison_table()
    for work in (jpss, jpss_from_xtce, ubx, pcap, pcapng, msm7, mavlink):
        work(corpus / "streams")
    can_log(corpus)
    frames(corpus / "streams")
    table("Work", "Time", "Against", "Times that", "Target")
    packing(corpus / "streams")
    lengths_and_framings()
