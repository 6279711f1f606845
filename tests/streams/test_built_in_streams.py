"""The built-in streams, and real captures, against other programs."""

import io
import struct
from collections import Counter

import dpkt
import numpy as np
import pytest
import pyubx2
from support import csv_rows
from support.built_in_streams import only_stream, split_to_parquet

# Where pyubx2 departs from u-blox's names.
PYUBX2_NAMES = {"sec": "second", "gnssFixOK": "gnssFixOk"}


def assert_agrees_with_pyubx2(tables, capture):
    messages = [message for _, message in pyubx2.UBXReader(io.BytesIO(capture), protfilter=2)]
    for name in ("NAV_PVT", "NAV_SAT", "RXM_RAWX"):
        theirs = [one for one in messages if one.identity == name.replace("_", "-")]
        for row, message in zip(tables.get(name, []), theirs, strict=True):
            ours = {PYUBX2_NAMES.get(key, key): value for key, value in row.items()}
            for number, item in enumerate(row.get("frame.items", ()), 1):
                ours |= {f"{key}_{number:02}": value for key, value in item.items()}
            wanted = {key: value for key, value in vars(message).items() if key[0] != "_" and "reserved" not in key}  # fmt: skip
            wanted.pop("msgSource", None)
            assert {key: ours[key] for key in wanted} == pytest.approx(wanted, rel=1e-12, abs=1e-11)
    assert sum(map(len, tables.values())) - len(tables["rejects"]) == len(messages)


def test_ubx_messages_of_random_bytes(tmp_path):
    rng = np.random.default_rng(0)
    capture = b""
    for _ in range(20):
        measurements = (struct.pack("<ddf", *rng.normal(size=3)) + rng.bytes(12) for _ in range(2))
        for identity, payload in (
            (b"\x01\x07", rng.bytes(92)),
            (b"\x01\x35", rng.bytes(5) + b"\3" + rng.bytes(38)),
            (b"\x02\x15", struct.pack("<d", 1.5) + rng.bytes(3) + b"\2" + rng.bytes(4) + b"".join(measurements)),
        ):  # fmt: skip
            capture += pyubx2.UBXMessage(identity[:1], identity[1:], 0, payload=payload).serialize()
    tables = split_to_parquet("ubx", capture, tmp_path)
    assert [len(tables[name]) for name in ("NAV_PVT", "NAV_SAT", "RXM_RAWX")] == [20] * 3
    assert_agrees_with_pyubx2(tables, capture)


def test_ubx_among_nmea(corpus, tmp_path, engine):
    capture = (corpus / "streams/ubx_mixed.log").read_bytes()
    tables = split_to_parquet("ubx", capture, tmp_path)
    assert_agrees_with_pyubx2(tables, capture)
    assert {capture[row["offset"] :][:6] for row in tables["rejects"]} == {b"$GNTXT"}
    damaged = only_stream("ubx", engine=engine).split(
        corpus / "streams/ubx_bad_checksum.log", errors="skip"
    )
    assert (len(damaged["NAV_PVT"]), "checksum" in damaged.rejects["reason"][0].as_py()) == (
        1,
        True,
    )


def pcap_of(frames, **options):
    writer = dpkt.pcap.Writer(file := io.BytesIO(), **options)
    writer.writepkts((1.5, bytes(frame)) for frame in frames)
    return file.getvalue()


def over_ipv4(segment, **keys):
    protocol = 6 if isinstance(segment, dpkt.tcp.TCP) else 17
    return dpkt.ethernet.Ethernet(
        data=dpkt.ip.IP(src=b"\1\2\3\4", p=protocol, data=segment, **keys)
    )


def over_ipv6(segment):
    protocol = 6 if isinstance(segment, dpkt.tcp.TCP) else 17
    ip = dpkt.ip6.IP6(
        src=bytes(range(16)), dst=bytes(16), nxt=protocol, plen=len(segment), data=segment
    )
    return dpkt.ethernet.Ethernet(type=0x86DD, data=ip)


def test_pcap_to_tcp_and_udp_and_all_else_to_others(tmp_path):
    tcp, udp = dpkt.tcp.TCP(sport=1, data=b"t"), dpkt.udp.UDP(sport=2, data=b"u")
    others = [
        dpkt.ethernet.Ethernet(type=0x0806, data=dpkt.arp.ARP()),
        over_ipv4(udp, offset=8),
        over_ipv4(dpkt.tcp.TCP(off=2)),
        bytes(over_ipv4(tcp))[:50],
        b"",
    ]
    capture = pcap_of(
        [over(segment) for over in (over_ipv4, over_ipv6) for segment in (tcp, udp)] + others
    )
    tables = split_to_parquet("pcap", capture, tmp_path)
    assert [row["frame.rest"] for row in tables["others"]] == list(map(bytes, others))
    for version in ("IPV4", "IPV6"):
        (segment,), (datagram,) = tables[f"TCP_{version}"], tables[f"UDP_{version}"]
        assert (segment["tcp.source_port"], segment["frame.rest"], segment["header.microseconds"]) == (1, b"t", 500000)  # fmt: skip
        assert (datagram["udp.source_port"], datagram["frame.rest"]) == (2, b"u")


def test_space_packets(corpus, tmp_path):
    capture = (corpus / "ccsds/cygnss.tlm").read_bytes()
    rows = split_to_parquet("ccsds", capture, tmp_path)["packet"]
    for row, theirs in zip(rows, csv_rows(corpus / "ccsds/cygnss_headers.csv"), strict=True):
        start = int(theirs.pop("position"))
        assert {name: str(int(row[f"header.{name}"])) for name in theirs} == theirs
        assert row["frame.rest"] == capture[start + 6 :][: int(theirs["data_length"])]


SPACE_PACKETS = {"header": "primary_header", "length": {"field": "data_length", "add": 6}}
ORDERS = {"byte_order": "big", "bit_order": "msb0"}


def test_space_packets_with_a_crc(corpus, engine):
    footer = {**ORDERS, "fields": {"crc": {"width": 16}}}
    keys = {
        **SPACE_PACKETS,
        "footer": footer,
        "checksum": {"field": "crc", "algorithm": "CRC-16/CCITT-FALSE"},
    }
    stream = only_stream({"include": ["ccsds"], "streams": {"s": keys}}, engine=engine)
    apids = stream.split(corpus / "streams/europa_ecm_raw2.bin").others["header.apid"].to_pylist()
    assert Counter(apids) == {1216: 944, 1217: 4, 1219: 22, 1223: 22, 1227: 22, 1232: 16}


def test_jpss_against_ccsdspy(corpus):
    import ccsdspy

    table, capture = corpus / "streams/jpss1_ccsdspy.csv", corpus / "streams/jpss1.dat"
    fields = {
        row["name"]: {"type": "float32"}
        if row["data_type"] == "float"
        else {"width": row["bit_length"]}
        for row in csv_rows(table)
    }
    keys = {
        **SPACE_PACKETS,
        "packets": {"p": {"when": {"apid": 11}, "body": {**ORDERS, "fields": fields}}},
    }
    ours = only_stream({"include": ["ccsds"], "streams": {"s": keys}}).split(capture)["p"]
    theirs = ccsdspy.FixedLength.from_file(table).load(str(capture))
    assert ours.select(list(fields)).to_pydict() == {name: theirs[name].tolist() for name in fields}
