"""List the TCP segments in a pcap file. construct does the framing and bitlayout the headers.

Usage: python pcap_to_tcp.py FILE.pcap
"""

import sys
from ipaddress import IPv4Address

from construct import (
    Bytes,
    Const,
    FixedSized,
    GreedyBytes,
    GreedyRange,
    If,
    Int32ul,
    Padding,
    Struct,
    Terminated,
    this,
)

import bitlayout as bl

net = bl.load("net")
ETHERNET, IPV4, TCP = (net[name].as_construct() for name in ("ethernet", "ipv4", "tcp"))

SEGMENT = Struct(
    "header" / TCP, "options" / Bytes(4 * this.header.data_offset - 20), "data" / GreedyBytes
)
DATAGRAM = Struct(
    "header" / IPV4,
    "options" / Bytes(4 * this.header.ihl - 20),
    "tcp" / If(
        (this.header.protocol == 6) & (this.header.fragment_offset == 0),
        FixedSized(this.header.total_length - 4 * this.header.ihl, SEGMENT),
    ),
)  # fmt: skip
FRAME = Struct("header" / ETHERNET, "ip" / If(this.header.ethertype == 0x0800, DATAGRAM))
PACKET = Struct(
    "seconds" / Int32ul,
    "microseconds" / Int32ul,
    "captured" / Int32ul,
    "sent" / Int32ul,
    "frame" / FixedSized(this.captured, FRAME),
)
PCAP = Struct(
    Const(0xA1B2C3D4, Int32ul),
    Padding(16),
    "link_type" / Const(1, Int32ul),
    "packets" / GreedyRange(PACKET),
    Terminated,
)

for packet in PCAP.parse_file(sys.argv[1]).packets:
    if (ip := packet.frame.ip) and (tcp := ip.tcp):
        source = f"{IPv4Address(ip.header.source)}:{tcp.header.source_port}"
        destination = f"{IPv4Address(ip.header.destination)}:{tcp.header.destination_port}"
        flags = [flag for flag in ("syn", "ack", "fin", "rst") if tcp.header[flag]]
        print(f"{source} > {destination} [{' '.join(flags)}] {len(tcp.data)} bytes")
