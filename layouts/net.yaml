format: 1
layouts:
  ethernet:
    description: Ethernet II header. Follows IEEE 802.3.
    byte_order: big
    bit_order: msb0
    fields:
      destination: {width: 48, type: bytes, display: mac, description: MAC address of the receiver}
      source: {width: 48, type: bytes, display: mac, description: MAC address of the sender}
      ethertype:
        width: 16
        enum: {IPV4: 0x0800, ARP: 0x0806, VLAN: 0x8100, IPV6: 0x86DD, LLDP: 0x88CC, PTP: 0x88F7}
        description: Protocol of the payload; up to 1500 it is a length instead

  ipv4:
    description: IPv4 header without its options. Follows RFC 791, RFC 2474 and RFC 3168.
    byte_order: big
    bit_order: msb0
    fields: &ipv4
      version: {width: 4, const: 4}
      ihl: {width: 4, min: 5, default: 5, unit: words, description: Header size in 32-bit words}
      dscp: {width: 6, description: Differentiated services code point}
      ecn: {width: 2, enum: {NOT_ECT: 0, ECT1: 1, ECT0: 2, CE: 3}, description: Congestion marks}
      total_length: {width: 16, unit: bytes, description: Header and payload}
      identification: {width: 16, description: Shared by the fragments of one datagram}
      dont_fragment: {type: bool, skip: 1}
      more_fragments: {type: bool}
      fragment_offset: {width: 13, scale: 8, unit: bytes}
      ttl: {width: 8, description: Hops left}
      protocol:
        width: 8
        enum: &protocols
          HOP_BY_HOP: 0
          ICMP: 1
          IGMP: 2
          TCP: 6
          UDP: 17
          IPV6: 41
          ROUTING: 43
          FRAGMENT: 44
          GRE: 47
          ESP: 50
          AH: 51
          ICMPV6: 58
          NO_NEXT_HEADER: 59
          DESTINATION_OPTIONS: 60
          SCTP: 132
      checksum: {width: 16, description: Over the header; stored and not computed}
      source: {width: 32, display: ipv4, description: Address of the sender}
      destination: {width: 32, display: ipv4, description: Address of the receiver}

  ipv4_checked:
    description: >-
      IPv4 header that has no options, with its checksum computed and checked.
      Follows RFC 791 and RFC 1071.
    byte_order: big
    bit_order: msb0
    fields:
      <<: *ipv4
      ihl: {width: 4, const: 5, unit: words, description: Header size in 32-bit words}
      checksum: {width: 16, checksum: internet, display: hex, description: Over the header}

  ipv4_with_options:
    description: IPv4 header with its options. Follows RFC 791, RFC 2474 and RFC 3168.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields: &ipv4_with_options
      <<: *ipv4
      options: {type: ipv4_option, fill: ihl * 4 - 20, until: item.kind == 'END'}

  ipv4_with_options_checked:
    description: >-
      IPv4 header with its options, and its checksum computed and checked.
      Follows RFC 791 and RFC 1071.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields:
      <<: *ipv4_with_options
      checksum: {width: 16, checksum: internet, display: hex, description: Over the header}

  ipv4_option:
    description: One option of an IPv4 header. Follows RFC 791 and RFC 2113.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields:
      kind:
        width: 8
        enum: {END: 0, NOP: 1, RECORD_ROUTE: 7, TIMESTAMP: 68, SECURITY: 130, LOOSE_ROUTE: 131,
               STREAM_ID: 136, STRICT_ROUTE: 137, ROUTER_ALERT: 148}
        description: The copied flag, the class and the number together
      length: &option_length
        {width: 8, min: 2, when: {kind: {min: 2}}, unit: bytes, description: Of the whole option}
      value:
        when: {kind: {min: 2}}
        size: length - 2
        switch: kind
        cases:
          RECORD_ROUTE: ipv4_route
          LOOSE_ROUTE: ipv4_route
          STREAM_ID: {width: 16}
          STRICT_ROUTE: ipv4_route
          ROUTER_ALERT: {width: 16}

  ipv4_route:
    description: The value of an option that records or sets a route. Follows RFC 791.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields:
      pointer: {width: 8, default: 4, description: "The next address's byte in the option, from 1"}
      addresses: {width: 32, fill: remaining(), display: ipv4}

  ipv6:
    description: IPv6 header. Follows RFC 8200.
    byte_order: big
    bit_order: msb0
    fields:
      version: {width: 4, const: 6}
      traffic_class: {width: 8}
      flow_label: {width: 20}
      payload_length: {width: 16, unit: bytes, description: All that follows this header}
      next_header: {width: 8, enum: *protocols}
      hop_limit: {width: 8}
      source: {width: 128, display: ipv6, description: Address of the sender}
      destination: {width: 128, display: ipv6, description: Address of the receiver}

  tcp:
    description: TCP header without its options. Follows RFC 9293.
    byte_order: big
    bit_order: msb0
    fields: &tcp
      source_port: {width: 16}
      destination_port: {width: 16}
      sequence_number: {width: 32}
      acknowledgment_number: {width: 32}
      data_offset: {width: 4, min: 5, default: 5, unit: words, description: Header size in 32-bit words}
      cwr: {type: bool, skip: 4, description: Congestion window reduced}
      ece: {type: bool, description: Echoes a congestion mark}
      urg: {type: bool, description: urgent_pointer is valid}
      ack: {type: bool, description: acknowledgment_number is valid}
      psh: {type: bool, description: Deliver without waiting}
      rst: {type: bool, description: Abort the connection}
      syn: {type: bool, description: Open the connection}
      fin: {type: bool, description: No more data}
      window: {width: 16, description: Room to receive; before any window scaling}
      checksum: {width: 16, description: Stored and not computed}
      urgent_pointer: {width: 16}

  tcp_with_options:
    description: TCP header with its options. Follows RFC 9293.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields:
      <<: *tcp
      options: {type: tcp_option, fill: data_offset * 4 - 20, until: item.kind == 'END'}

  tcp_option:
    description: One option of a TCP header. Follows RFC 9293, RFC 2018 and RFC 7323.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields:
      kind:
        width: 8
        enum: {END: 0, NOP: 1, MSS: 2, WINDOW_SCALE: 3, SACK_PERMITTED: 4, SACK: 5, TIMESTAMPS: 8,
               MD5_SIGNATURE: 19, USER_TIMEOUT: 28, AUTHENTICATION: 29, MULTIPATH: 30, FAST_OPEN: 34}
      length: *option_length
      value:
        when: {kind: {min: 2}}
        size: length - 2
        switch: kind
        cases:
          MSS: {width: 16, unit: bytes}
          WINDOW_SCALE: {width: 8, description: The window is shifted left by this}
          SACK_PERMITTED: null
          SACK: {type: tcp_sack_block, fill: remaining()}
          TIMESTAMPS: tcp_timestamps

  tcp_sack_block:
    description: A run of bytes that has arrived. Follows RFC 2018.
    byte_order: big
    bit_order: msb0
    fields:
      left_edge: {width: 32, description: Its first sequence number}
      right_edge: {width: 32, description: The sequence number after its last}

  tcp_timestamps:
    description: The value of the timestamps option. Follows RFC 7323.
    byte_order: big
    bit_order: msb0
    fields:
      value: {width: 32, description: The sender's clock}
      echo_reply: {width: 32, description: The last value that it received}

  udp:
    description: UDP header. Follows RFC 768.
    byte_order: big
    bit_order: msb0
    fields:
      source_port: {width: 16}
      destination_port: {width: 16}
      length: {width: 16, unit: bytes, description: Header and payload}
      checksum: {width: 16, description: Stored and not computed}
