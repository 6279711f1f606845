"""Capture files, against dpkt and tshark."""

import io
import json
import pickle
import random
import struct
import subprocess

import dpkt
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import needs, run, written
from support.built_in_streams import only_stream, split_to_parquet
from support.streams import chunked

import bitlayout as bl

SECOND = 10**9
MACS = bytes(range(1, 13))
MSS_AND_NOPS = b"\2\4\5\xb4\1\1\1\0"


def tcp(data=b"data", options=b"", words=None):
    words = words or 5 + len(options) // 4
    return 6, bytes(dpkt.tcp.TCP(sport=1001, dport=1002, seq=7, off=words, opts=options, data=data))


def udp(data=b"gram", length=None):
    return 17, bytes(dpkt.udp.UDP(sport=1003, dport=1004, ulen=length or 8 + len(data), data=data))


def ipv4(segment, options=b"", fragment=0, length=None):
    protocol, data = segment
    length = 20 + len(options) + len(data) if length is None else length
    keys = 0x45 + len(options) // 4, 0, length, 1, fragment, 64, protocol, 0
    return struct.pack(">BBHHHBBH", *keys) + b"\xc0\0\2\1\xc0\0\2\2" + options + data


def ipv6(segment, *extensions):
    protocol, data = segment
    for kind, after_next in reversed(extensions):
        protocol, data = kind, bytes([protocol]) + after_next + data
    return struct.pack(">IHBB", 6 << 28, len(data), protocol, 9) + bytes(range(32)) + data


def type_of(packet):
    return b"\x08\x00" if packet[0] >> 4 == 4 else b"\x86\xdd"


def ethernet(packet, tags=b""):
    return (MACS + tags + type_of(packet) + packet).ljust(60, b"\xee")


LINKS = {
    1: ethernet,
    113: lambda packet: b"\0\4\0\1\0\6" + bytes(8) + type_of(packet) + packet,
    276: lambda packet: type_of(packet) + b"\0\0\0\0\0\2\0\1\4\6" + bytes(8) + packet,
    101: bytes,
    0: lambda packet: (b"\2\0\0\0" if packet[0] >> 4 == 4 else b"\x1e\0\0\0") + packet,
}
HOP_BY_HOP = 0, b"\0\1\4\0\0\0\0"
PACKETS = [
    ("TCP_IPV4", ipv4(tcp()), b"data"),
    ("TCP_IPV4", ipv4(tcp(b"x", MSS_AND_NOPS), b"\x94\4\0\0"), b"x"),
    ("UDP_IPV4", ipv4(udp()), b"gram"),
    ("TCP_IPV6", ipv6(tcp(b"six", MSS_AND_NOPS)), b"six"),
    ("UDP_IPV6", ipv6(udp(), HOP_BY_HOP, (60, b"\1\1\x0c" + bytes(12))), b"gram"),
]


def pcap(frames, link=1, order="<", magic=0xA1B2C3D4, kept=None):
    data = struct.pack(f"{order}IHHIIII", magic, 2, 4, 0, 0, 65535, link)
    for number, frame in enumerate(frames, 1):
        data += struct.pack(f"{order}4I", number, 654321, len(frame[:kept]), len(frame))
        data += frame[:kept]
    return data


def block(order, type, keys, *values, rest=b""):
    body = struct.pack(order + keys, *values) + rest + bytes(-len(rest) % 4)
    length = struct.pack(f"{order}I", len(body) + 12)
    return struct.pack(f"{order}I", type) + length + body + length


def section(order="<"):
    return block(order, 0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1)


def interface(order="<", link=1, resolution=None, offset=None, snap=0):
    options = struct.pack(f"{order}HH", 2, 5) + b"eth10\0\0\0"
    options += b"" if resolution is None else struct.pack(f"{order}HHB3x", 9, 1, resolution)
    options += b"" if offset is None else struct.pack(f"{order}HHq", 14, 8, offset)
    return block(order, 1, "HHI", link, 0, snap, rest=options + bytes(4))


def packet(frame, order="<", id=0, ticks=0):
    comment = bytes(-len(frame) % 4) + struct.pack(f"{order}HH", 1, 2) + b"hi\0\0" + bytes(4)
    keys = id, *divmod(ticks, 1 << 32), len(frame), len(frame)
    return block(order, 6, "5I", *keys, rest=frame + comment)


def rows_of(tables):
    """Of every table, in the order of the file."""
    rows = []
    for name, table in tables.items():
        table = table.set_column(table.column_names.index("time"), "time", table["time"].cast(pa.int64()))  # fmt: skip
        rows += [row | {"name": name} for row in table.to_pylist()]
    return sorted(rows, key=lambda row: row["frame.offset"])


def read(capture, *names, engine="auto"):
    """Tables and frames must say the same."""
    stream = only_stream("pcap", engine=engine)
    tables = stream.split(capture)
    rows = rows_of({**tables, None: tables.others})
    for row, frame in zip(rows, stream.frames(capture), strict=True):
        ours = frame.name, frame.time, frame.interface, frame.link_type, frame.payload, frame.rest
        assert ours == tuple(map(row.get, ("name", "time", "interface", "link_type", "payload", "frame.rest")))  # fmt: skip
        assert bytes(frame) == capture[row["frame.offset"] :][: row["frame.size"]]
        assert (frame.header and frame.header.seconds) == row["header.seconds"]
        for column in ("ethernet.source", "ipv4.ttl", "ipv6.hop_limit", "tcp.window", "udp.length"):
            part, name = column.split(".")
            assert getattr(getattr(frame.body, part, None), name, None) == row.get(column)
    return [tuple(map(row.get, names)) for row in rows]


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize(
    ("order", "magic", "fraction"),
    [("<", 0xA1B2C3D4, 654321000), (">", 0xA1B2C3D4, 654321000), ("<", 0xA1B23C4D, 654321), (">", 0xA1B23C4D, 654321)],
)  # fmt: skip
def test_every_form_of_pcap(link, order, magic, fraction):
    capture = pcap([LINKS[link](data) for _, data, _ in PACKETS], link, order, magic)
    source = MACS[6:] if link == 1 else None
    assert read(capture, "name", "payload", "time", "header.microseconds", "ethernet.source") == [
        (name, payload, number * SECOND + fraction, fraction // 1000, source)
        for number, (name, _, payload) in enumerate(PACKETS, 1)
    ]


def mixed_pcapng():
    data = ipv4(udp())
    return b"".join([
        section(), interface(), interface(link=113, resolution=9), packet(ethernet(data), ticks=1_700_000_000_000_001),
        block("<", 4, "I", 0), block("<", 0xBAD, "I", 32473, rest=b"custom"), block("<", 0x80000001, ""),
        packet(LINKS[113](data), id=1, ticks=1_700_000_000_000_000_002),
        interface(link=101, resolution=0x8A, offset=100), packet(data, id=2, ticks=1536),
        section(">"), interface(">", link=276, resolution=3), block(">", 5, "3I", 0, 0, 0),
        packet(LINKS[276](data), ">", ticks=2500),
        block(">", 2, "HH4I", 0, 5, 0, 3500, 52, 52, rest=LINKS[276](data)),
        section(), interface(link=101), block("<", 3, "I", 33, rest=ipv4(udp(b"gram!"))),
    ])  # fmt: skip


def test_pcapng_with_sections_interfaces_and_clocks(engine):
    assert read(mixed_pcapng(), "payload", "time", "interface", "link_type", "header.seconds", engine=engine) == [
        (b"gram", 1_700_000_000_000_001_000, 0, 1, 1_700_000_000),
        (b"gram", 1_700_000_000_000_000_002, 1, 113, 1_700_000_000),
        (b"gram", 101_500_000_000, 2, 101, 101),
        (b"gram", 2_500_000_000, 0, 276, 2),
        (b"gram", 3_500_000_000, 0, 276, 3),
        (b"gram!", None, 0, 101, None),
    ]  # fmt: skip


def test_what_a_pcapng_file_does_not_say_is_null():
    data = ipv4(udp())
    blocks = [
        section(), interface(link=101, snap=30), interface(link=101, resolution=0), interface(link=105),
        block("<", 1, "HHIHH", 101, 0, 0, 9, 200),
        block("<", 3, "I", 32, rest=data[:30]), packet(data, id=1, ticks=1 << 63), packet(data, id=2), packet(data, id=3), packet(data, id=4),
    ]  # fmt: skip
    assert read(b"".join(blocks), "name", "time", "link_type", "frame.rest") == [
        ("UDP_IPV4", None, 101, b"gr"), ("UDP_IPV4", None, 101, b"gram"), (None, 0, 105, data), ("UDP_IPV4", None, 101, b"gram"), (None, None, None, data),
    ]  # fmt: skip


def test_tags_and_options():
    tags = b"\x88\xa8\xe0\x05\x81\x00\x0f\xff"
    frames = [ethernet(PACKETS[1][1], tags), ethernet(ipv4(tcp(options=b"\2\0\0\0"), b"\7\x09\0\0")), ethernet(PACKETS[0][1])]  # fmt: skip
    tagged, malformed, plain = read(pcap(frames), "vlans", "ipv4.options", "tcp.options", "payload")
    assert (tagged[0], [one["kind"] for one in tagged[1]]) == ([5, 4095], [148])
    assert ([one["kind"] for one in tagged[2]], tagged[2][0]["value"]["MSS"]) == ([2, 1, 1, 1, 0], 1460)  # fmt: skip
    assert (malformed, plain) == (([], None, None, b"data"), ([], [], [], b"data"))
    stream = only_stream("pcap")
    frame = pickle.loads(pickle.dumps(next(stream.frames(pcap(frames)))))
    with pytest.raises(bl.EncodeError):  # It would lose the tags and the options.
        stream.pack(frame.name, frame.body, header=frame.header, rest=frame.rest)


@pytest.mark.parametrize(
    ("data", "name", "payload"),
    [
        (ipv4(udp(length=100), fragment=0x2000), "UDP_IPV4", None),
        (ipv4(tcp(), fragment=0x2000), "TCP_IPV4", None),
        (ipv4(tcp(), fragment=0x0001), None, None),
        (ipv6(tcp(), (44, b"\0\0\1abcd")), "TCP_IPV6", None),
        (ipv6(tcp(), (44, b"\0\0\x08abcd")), None, None),
        (ipv6(tcp(), (44, b"\0\0\0abcd"), (51, b"\1" + bytes(10))), "TCP_IPV6", b"data"),
        (ipv4(tcp(b"offloaded"), length=0), "TCP_IPV4", b"offloaded"),
        (ipv4(tcp(), length=39), "TCP_IPV4", None),
        (ipv4(tcp(b"")), "TCP_IPV4", b""),
        (ipv4(tcp(words=4)), None, None),
        (ipv4(udp(length=10)), "UDP_IPV4", b"gr"),
        (ipv4(udp(length=13)), "UDP_IPV4", None),
        (ipv4(udp(length=7)), "UDP_IPV4", None),
        (ipv4((1, bytes(30))), None, None),
    ],
)
def test_a_payload_is_whole_or_null(data, name, payload):
    assert read(pcap([ethernet(data)]), "name", "payload") == [(name, payload)]


@pytest.mark.parametrize(("index", "headers"), [(1, 62), (4, 90)])
def test_nothing_is_read_past_a_snapped_packet(index, headers):
    name, data, payload = PACKETS[index]
    frame = ethernet(data, b"\x81\0\0\1")
    records = (pcap([frame], kept=kept)[24:] for kept in range(len(frame) + 1))
    rows = read(pcap([]) + b"".join(records), "name", "payload", "tcp.options")
    for kept, row in enumerate(rows):
        assert row[:2] == (name if kept >= headers else None, payload if kept == len(frame) else None)  # fmt: skip
        assert (row[2] is None) == (name != "TCP_IPV4" or kept < headers + 8)


def test_damage_costs_its_block_and_chunks_change_nothing():
    stream, rng = only_stream("pcap"), random.Random(0)
    good = packet(ethernet(PACKETS[0][1]))
    for bad in (good[:-4] + bytes(4), good[:20] + b"\xff" + good[21:], good[:4] + b"\xcc" + good[5:], good[:50]):  # fmt: skip
        capture = section() + interface() + good * 2 + bad + good * 4
        with pytest.raises(bl.DecodeError, match=f"offset {len(capture) - 4 * len(good) - len(bad)}:"):  # fmt: skip
            stream.split(capture)
        found = []
        for source in (capture, chunked(rng, capture)):
            found.append(events := [])
            events.extend(frame.payload for frame in stream.frames(source, errors=events.append))
        assert found[0] == found[1]
        assert [getattr(one, "size", one) for one in found[0]] == [b"data"] * 2 + [len(bad)] + [b"data"] * 4  # fmt: skip


@pytest.mark.parametrize("errors", ["raise", "skip"])
def test_a_change_of_byte_order_is_no_damage_in_any_chunks(errors):
    stream, capture = only_stream("pcap"), mixed_pcapng() * 3
    frames = list(stream.frames(capture))
    for rng in map(random.Random, range(3)):
        assert list(stream.frames(chunked(rng, capture), errors=errors)) == frames
    tables = stream.split(capture, errors=errors)
    assert (len(frames), len(tables["UDP_IPV4"]), len(tables.rejects)) == (18, 18, 0)


@pytest.mark.parametrize("link", LINKS)
def test_a_capture_may_carry_a_capture(link):
    inner = pcap([ethernet(data) for _, data, _ in PACKETS * 2])
    frames = [LINKS[link](ipv4(tcp(inner), b"\1\1\1\0"))] * 3
    assert read(pcap(frames, link), "payload") == [(inner,)] * 3


def test_no_packet_takes_the_interface_after_a_lost_one():
    capture = section() + interface()[:-1] + b"?" + interface(link=101) + packet(ipv4(udp())) * 3
    frames = only_stream("pcap").frames(capture, errors="skip")
    assert [(frame.name, frame.link_type) for frame in frames] == [(None, None)] * 3


@pytest.mark.parametrize(
    ("start", "words"), [(b"\x1f\x8b", "is gzipped"), (b"PK\3\4", "starts with 50 4b 03 04")]
)
def test_another_kind_of_file_is_refused(start, words):
    with pytest.raises(bl.DecodeError, match=words):
        only_stream("pcap").split(start + bytes(40), errors="skip")


def test_a_changed_copy_reads_only_what_it_declares():
    stream = only_stream({"include": ["pcap"], "patch": {"record_header.seconds": {"scale": 2}}})
    assert next(stream.frames(pcap([ethernet(PACKETS[0][1])]))).header.seconds == 2
    with pytest.raises(bl.DecodeError, match="is PCAPNG"):
        stream.split(mixed_pcapng())
    assert len(pickle.loads(pickle.dumps(only_stream("pcap"))).split(mixed_pcapng())) == 1


def test_times_in_text_files(tmp_path):
    path = written(tmp_path, "a.pcapng", mixed_pcapng())
    for format in ("jsonl", "csv"):
        assert run("split", "pcap", path, "-o", tmp_path / format, "--format", format, "--labels").exit_code == 0  # fmt: skip
    lines = (tmp_path / "jsonl/UDP_IPV4.jsonl").read_text().splitlines()
    wanted = "2023-11-14T22:13:20.000000002Z"
    assert [json.loads(lines[row])["time"] for row in (1, -1)] == [wanted, None]
    assert f",{wanted}," in (tmp_path / "csv/UDP_IPV4.csv").read_text()


@needs("tshark")
def test_against_tshark(tmp_path):
    capture = mixed_pcapng() + section(">") + b"".join(interface(">", link, 9) for link in LINKS)
    for id, link in enumerate(LINKS.values()):
        capture += b"".join(packet(link(data), ">", id, 10**18 + id) for _, data, _ in PACKETS)
    capture += packet(ethernet(PACKETS[1][1], b"\x81\0\0\x07"), ">")
    path = written(tmp_path, "a.pcapng", capture)
    names = "frame.len frame.time_epoch vlan.id tcp.options.mss_val tcp.payload udp.payload".split()  # noqa: SIM905
    command = ["tshark", "-n", "-r", path, "-Y", "tcp or udp", "-T", "fields"]
    lines = subprocess.run([*command, *(f"-e{name}" for name in names)], capture_output=True, text=True, check=True).stdout  # fmt: skip
    assert run("split", "pcap", path, "-o", tmp_path / "out").exit_code == 0
    tables = {file.stem: pq.read_table(file) for file in (tmp_path / "out").glob("*_IPV*")}
    for row, line in zip(rows_of(tables), lines.splitlines(), strict=True):
        length, time, vlan, mss, *payloads = line.split("\t")
        assert (row["header.original_length"], row["payload"].hex()) == (int(length), "".join(payloads))  # fmt: skip
        assert row["time"] in (None, int(time.replace(".", "") or 0))
        assert list(map(str, row["vlans"])) == vlan.split()
        assert [str(one["value"]["MSS"]) for one in row.get("tcp.options", [])[:1]] == mss.split()


def test_a_real_capture_against_dpkt(corpus, tmp_path):
    capture = (corpus / "streams/http.pcap").read_bytes()
    packets = [(time, dpkt.ethernet.Ethernet(frame).data) for time, frame in dpkt.pcap.Reader(io.BytesIO(capture))]  # fmt: skip
    wanted = [
        (int.from_bytes(ip.src), ip.len, ip.tcp.dport, ip.tcp.seq, ip.tcp.opts + ip.tcp.data, ip.tcp.data, time)
        for time, ip in packets
        if ip.p == 6
    ]  # fmt: skip
    names = ["ipv4.source", "ipv4.total_length", "tcp.destination_port", "tcp.sequence_number", "frame.rest", "payload"]  # fmt: skip
    rows = split_to_parquet("pcap", capture, tmp_path)["TCP_IPV4"]
    ours = [(*map(row.get, names), pytest.approx(row["time"].timestamp(), abs=1e-6)) for row in rows]  # fmt: skip
    assert (ours, len(rows)) == (wanted, 41)
