format: 1
layouts:
  rtcm_header:
    description: Starts each RTCM 3 frame. Follows RTCM 10403.3.
    byte_order: big
    bit_order: msb0
    fields:
      preamble: {width: 8, const: 0xD3, display: hex}
      reserved: {width: 6, description: "Sent as zeros, and ignored"}
      length: {width: 10, max: 1023, unit: bytes, description: Size of the message}

  rtcm_footer:
    description: Ends each RTCM 3 frame. Follows RTCM 10403.3.
    byte_order: big
    bit_order: msb0
    fields:
      crc: {width: 24, display: hex, description: CRC-24Q of the header and the message}

  message_1005:
    description: Where a reference station's antenna is. Follows RTCM 10403.3.
    byte_order: big
    bit_order: msb0
    fields:
      message_number: {width: 12, const: 1005, description: DF002}
      station_id: {width: 12, description: DF003}
      itrf_year: {width: 6, description: DF021; the realization of the reference frame}
      gps: {type: bool, description: DF022}
      glonass: {type: bool, description: DF023}
      galileo: {type: bool, description: DF024}
      is_computed: {type: bool, description: DF141; the station is not a physical one}
      x: {width: 38, type: int, scale: 0.0001, unit: m, description: "DF025; Earth-centred, Earth-fixed"}
      single_oscillator: {type: bool, description: DF142; all observations are of one instant}
      reserved: {width: 1, description: DF001}
      y: {width: 38, type: int, scale: 0.0001, unit: m, description: DF026}
      quarter_cycle: {width: 2, description: DF364; whether phases are aligned between signals}
      z: {width: 38, type: int, scale: 0.0001, unit: m, description: DF027}

streams:
  rtcm:
    description: RTCM 3 corrections, as an NTRIP caster or a base station sends them.
    header: rtcm_header
    length: {field: length, add: 6}
    footer: rtcm_footer
    checksum: {field: crc, algorithm: CRC-24Q}
    packets:
      # Later versions of the standard may add to a message's end.
      MSG_1005: {when: {message_number: 1005, length: {min: 19}}, body: message_1005, rest: true}
