format: 1
include: [net]
layouts:
  file_header:
    description: Starts a little-endian pcap file of Ethernet frames. Follows pcap-savefile(5).
    fields:
      # The other values are named so that the error says what kind of file it met.
      magic:
        width: 32
        enum:
          PCAP: 0xA1B2C3D4
          PCAPNG: 0x0A0D0D0A
          BIG_ENDIAN_PCAP: 0xD4C3B2A1
          NANOSECOND_PCAP: 0xA1B23C4D
          BIG_ENDIAN_NANOSECOND_PCAP: 0x4D3CB2A1
        const: PCAP
      major_version: {width: 16, default: 2}
      minor_version: {width: 16, default: 4}
      time_zone: {width: 32, type: int, description: Unused}
      accuracy: {width: 32, description: Unused}
      snapshot_length: {width: 32, default: 262144, unit: bytes, description: The most kept of a frame}
      link_type:
        width: 16
        enum:
          BSD_LOOPBACK: 0
          ETHERNET: 1
          PPP: 9
          RAW_IP: 101
          IEEE802_11: 105
          OPENBSD_LOOPBACK: 108
          LINUX_SLL: 113
          IEEE802_11_RADIOTAP: 127
          BLUETOOTH_HCI_H4: 187
          USB_LINUX: 189
          IEEE802_15_4: 195
          USB_LINUX_MMAPPED: 220
          CAN_SOCKETCAN: 227
          RAW_IPV4: 228
          RAW_IPV6: 229
          USBPCAP: 249
          LINUX_SLL2: 276
        const: ETHERNET
      link_flags: {width: 16, description: Whether frames end in a check sequence}

  record_header:
    description: Comes before each frame of a pcap file. Follows pcap-savefile(5).
    fields:
      seconds: {width: 32, unit: s, description: Since 1970 in UTC}
      microseconds: {width: 32, unit: us}
      captured_length: {width: 32, max: 262144, unit: bytes, description: What the file holds}
      original_length: {width: 32, unit: bytes, description: What was on the wire}

  tcp_ipv4:
    description: The headers of a TCP segment. Follows IEEE 802.3, RFC 791 and RFC 9293.
    byte_order: big
    bit_order: msb0
    fields: {ethernet: {type: ethernet}, ipv4: {type: ipv4}, tcp: {type: tcp}}

  udp_ipv4:
    description: The headers of a UDP datagram. Follows IEEE 802.3, RFC 791 and RFC 768.
    byte_order: big
    bit_order: msb0
    fields: {ethernet: {type: ethernet}, ipv4: {type: ipv4}, udp: {type: udp}}

  tcp_ipv6:
    description: The headers of a TCP segment. Follows IEEE 802.3, RFC 8200 and RFC 9293.
    byte_order: big
    bit_order: msb0
    fields: {ethernet: {type: ethernet}, ipv6: {type: ipv6}, tcp: {type: tcp}}

  udp_ipv6:
    description: The headers of a UDP datagram. Follows IEEE 802.3, RFC 8200 and RFC 768.
    byte_order: big
    bit_order: msb0
    fields: {ethernet: {type: ethernet}, ipv6: {type: ipv6}, udp: {type: udp}}

streams:
  pcap:
    description: >-
      A network capture, as it is written. It also reads pcapng and other links, and past VLAN tags
      and IP's options. The rest holds TCP's options, the data and any Ethernet padding.
    preamble: file_header
    header: record_header
    length: {field: captured_length, add: 16}
    # These selectors hold a frame to the plain form. That is all that a changed copy of this stream
    # reads, and any other frame is then an other.
    packets:
      TCP_IPV4:
        when:
          captured_length: {min: 54}
          ethernet.ethertype: IPV4
          ipv4.version: 4
          ipv4.ihl: 5
          ipv4.fragment_offset: 0
          ipv4.protocol: TCP
          tcp.data_offset: {min: 5}
        body: tcp_ipv4
        rest: true
      UDP_IPV4:
        when:
          captured_length: {min: 42}
          ethernet.ethertype: IPV4
          ipv4.version: 4
          ipv4.ihl: 5
          ipv4.fragment_offset: 0
          ipv4.protocol: UDP
        body: udp_ipv4
        rest: true
      TCP_IPV6:
        when:
          captured_length: {min: 74}
          ethernet.ethertype: IPV6
          ipv6.version: 6
          ipv6.next_header: TCP
          tcp.data_offset: {min: 5}
        body: tcp_ipv6
        rest: true
      UDP_IPV6:
        when:
          captured_length: {min: 62}
          ethernet.ethertype: IPV6
          ipv6.version: 6
          ipv6.next_header: UDP
        body: udp_ipv6
        rest: true
