"""Finds the link's, IP's and the transport's headers in a batch of packets."""

from typing import NamedTuple

import numpy as np

from bitlayout.streams.pcap.records import UNKNOWN, Mask, Numbers, Records, numbers_at

# The declared packets, in their order. A packet's kind is its index, and an other's is the next.
PACKETS = ("TCP_IPV4", "UDP_IPV4", "TCP_IPV6", "UDP_IPV6")
ETHERNET = 1
IPV4_BYTES, IPV6_BYTES, TCP_BYTES, UDP_BYTES, VLAN_TAG_BYTES = 20, 40, 20, 8, 4

_IPV4, _IPV6, _TCP, _UDP = 0x0800, 0x86DD, 6, 17
_IS_A_TAG = np.isin(np.arange(1 << 16), (0x8100, 0x88A8, 0x9100))
_FRAGMENT, _AUTHENTICATION = 44, 51
_IS_AN_EXTENSION = np.isin(np.arange(1 << 8), (0, 43, 60, _FRAGMENT, _AUTHENTICATION))
# Of tags, or of extension headers. A packet with more is an other.
_LONGEST_CHAIN = 8
# Each step goes over all of these, so their headers should stay in the processor's cache.
_PACKETS_AT_ONCE = 1 << 13
# By link type: the size of its header, and where that has an EtherType. With none, IP's own
# version tells. These are Ethernet, Linux's two cooked forms, BSD's loopbacks and raw IP.
_LINKS = {ETHERNET: (14, 12), 113: (16, 14), 276: (20, 0), 0: (4, None), 108: (4, None)}
_LINKS |= dict.fromkeys((12, 14, 101, 228, 229), (0, None))


class Layers(NamedTuple):
    """Each packet's kind, and the places in it. Those of an other mean nothing."""

    kinds: Numbers
    tags: Numbers
    network: Numbers
    transport: Numbers
    # Where the transport's fixed header ends, or an other starts.
    rest: Numbers
    payload: Numbers
    # Unknown unless all of the payload is in this packet.
    payload_stops: Numbers


def layers_of(data: bytes, records: Records) -> Layers:
    layers = np.empty((len(Layers._fields), len(records.starts)), np.int64)
    for first in range(0, len(records.starts), _PACKETS_AT_ONCE):
        rows = slice(first, first + _PACKETS_AT_ONCE)
        found = _layers_of(data, Records(*(numbers[rows] for numbers in records)))
        for all_rows, numbers in zip(layers, found, strict=True):
            all_rows[rows] = numbers
    return Layers(*layers)


def _layers_of(data: bytes, records: Records) -> Layers:
    stops = records.stops
    tags, network, types = _past_the_link(data, records)
    first, length = numbers_at(data, network, 1), numbers_at(data, network + 2, 2)
    fragment, protocols = numbers_at(data, network + 6, 2), numbers_at(data, network + 9, 1)
    version, words = first >> 4, first & 0xF
    is_v6 = (types == _IPV6) & (version == 6)
    is_first = (types == _IPV4) & (version == 4) & (words >= 5) & (fragment & 0x1FFF == 0)
    is_alone = fragment & 0x2000 == 0
    transport, ends = network + 4 * words, network + length
    if len(rows := np.flatnonzero(is_v6)):
        length[rows] = numbers_at(data, network[rows] + 4, 2)
        ends[rows] = network[rows] + IPV6_BYTES + length[rows]
        found = _past_extensions(data, network[rows])
        protocols[rows], transport[rows], is_first[rows], is_alone[rows] = found

    tcp_bytes = numbers_at(data, transport + 12, 1) >> 4 << 2
    is_udp = protocols == _UDP
    rest = transport + np.where(is_udp, UDP_BYTES, TCP_BYTES)
    # Positions only grow, so if this one is within the packet, then so was all that was read.
    is_known = (
        is_first & (rest <= stops) & (is_udp | (protocols == _TCP) & (tcp_bytes >= TCP_BYTES))
    )
    payload = np.where(is_udp, rest, transport + tcp_bytes)
    # A length of zero is left for the network card to fill in, or is a jumbogram's.
    ends = np.where(length == 0, records.starts + records.original_lengths, ends)
    payload_stops = np.where(is_udp, transport + numbers_at(data, transport + 4, 2), ends)
    is_whole = is_known & is_alone & (payload <= payload_stops)
    is_whole &= payload_stops <= np.minimum(ends, stops)
    return Layers(
        kinds=np.where(is_known, 2 * is_v6 + is_udp, len(PACKETS)),
        tags=tags,
        network=network,
        transport=transport,
        rest=np.where(is_known, rest, records.starts),
        payload=payload,
        payload_stops=np.where(is_whole, payload_stops, UNKNOWN),
    )


def _past_the_link(data: bytes, records: Records) -> tuple[Numbers, Numbers, Numbers]:
    """Where the VLAN tags start, where they end, and the EtherType of what follows."""
    tags, types = records.starts.copy(), np.zeros_like(records.starts)
    least, most = records.link_types.min(), records.link_types.max()
    for link_type, (size, type_at) in _LINKS.items():
        if least <= link_type <= most:
            own = slice(None) if least == most else records.link_types == link_type
            starts = tags[own]
            if type_at is None:
                types[own] = np.where(numbers_at(data, starts + size, 1) >> 4 == 4, _IPV4, _IPV6)
            else:
                types[own] = numbers_at(data, starts + type_at, 2)
            tags[own] = starts + size
    network = tags.copy()
    for _ in range(_LONGEST_CHAIN):
        if not len(rows := np.flatnonzero(_IS_A_TAG[types])):
            break
        types[rows] = numbers_at(data, network[rows] + 2, 2)
        network[rows] += VLAN_TAG_BYTES
    return tags, network, types


def _past_extensions(data: bytes, network: Numbers) -> tuple[Numbers, Numbers, Mask, Mask]:
    """Of IPv6 packets: the protocol after the extension headers, and where it starts; whether it
    is no later fragment; and whether no other fragment follows."""
    protocols, places = numbers_at(data, network + 6, 1), network + IPV6_BYTES
    fragments = np.zeros_like(network)
    for _ in range(_LONGEST_CHAIN):
        if not len(rows := np.flatnonzero(_IS_AN_EXTENSION[protocols])):
            break
        kinds, starts = protocols[rows], places[rows]
        protocols[rows], lengths = np.divmod(numbers_at(data, starts, 2), 256)
        fragments[rows] |= numbers_at(data, starts + 2, 2) * (kinds == _FRAGMENT)
        sizes = np.where(kinds == _AUTHENTICATION, 4 * lengths + 8, 8 * lengths + 8)
        places[rows] += np.where(kinds == _FRAGMENT, 8, sizes)
    return protocols, places, fragments >> 3 == 0, fragments & 1 == 0
