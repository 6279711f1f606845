"""List the TCP segments over IPv4 in a pcap or pcapng file.

Usage: python pcap_to_tcp.py FILE
"""

import sys
from ipaddress import IPv4Address

import bitlayout as bl


def line(ip: bl.Record, tcp: bl.Record) -> str:
    source = f"{IPv4Address(ip.source)}:{tcp.source_port}"
    destination = f"{IPv4Address(ip.destination)}:{tcp.destination_port}"
    flags = [flag for flag in ("syn", "ack", "fin", "rst") if tcp[flag]]
    size = ip.total_length - 4 * (ip.ihl + tcp.data_offset)
    return f"{source} > {destination} [{' '.join(flags)}] {size} bytes"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        for frame in bl.load("pcap").streams["pcap"].frames(sys.argv[1]):
            if frame.name == "TCP_IPV4":
                print(line(frame.body.ipv4, frame.body.tcp))
    except bl.LayoutError as error:
        sys.exit(f"{sys.argv[1]}: {error}")
