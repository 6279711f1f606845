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

  # Multiple signal messages. A list has an element for each satellite or for each cell, in the order
  # of the masks' set bits. The numbers that the standard calls invalid are missing.
  msm4:
    description: Ranges, phases and signal strengths. Follows RTCM 10403.3.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields: &msm4
      <<:
        - &msm_start
          message_number: &message_number {width: 12, description: DF002}
          station_id: &station_id {width: 12, description: DF003}
          epoch: {width: 30, unit: ms, description: "Of the week, in the constellation's own time"}
          multiple_message: {type: bool, description: DF393; more messages of this epoch follow}
          iods: {width: 3, description: DF409; the issue of the station's data}
          reserved: {width: 7, description: DF001}
          clock_steering: {width: 2, description: DF411}
          external_clock: {width: 2, description: DF412}
          divergence_free_smoothing: {type: bool, description: DF417}
          smoothing_interval: {width: 3, description: DF418}
          satellite_mask: {width: 64, display: hex, description: DF394; the top bit is satellite 1}
          signal_mask: {width: 32, display: hex, description: DF395; the top bit is signal 1}
          cell_mask:
            type: bool
            count: popcount(satellite_mask) * popcount(signal_mask)
            description: DF396; for each satellite in turn, which of the signals it has
          rough_range_integer:
            {count: &satellites popcount(satellite_mask), width: 8, missing: 255, unit: ms, description: DF397}
        - &fraction
          rough_range_fraction: {count: *satellites, width: 10, scale: 1/1024, unit: ms, description: DF398}
        - &standard
          fine_pseudorange:
            {count: &cells popcount(cell_mask), width: 15, type: int, scale: 1/16777216, missing: -16384, unit: ms, description: DF400}
          fine_phase_range:
            {count: *cells, width: 22, type: int, scale: 1/536870912, missing: -2097152, unit: ms, description: DF401}
          lock_time: {count: *cells, width: 4, description: DF402; an indicator}
          half_cycle_ambiguity: &half_cycle {count: *cells, type: bool, description: DF420}
          cnr: {count: *cells, width: 6, missing: 0, unit: dB-Hz, description: DF403}

  msm5:
    description: MSM4 with Doppler. Follows RTCM 10403.3.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields: &msm5
      <<:
        - *msm_start
        - &satellites_with_rates
          extended_info:
            {count: *satellites, width: 4, description: "For GLONASS, DF419: the frequency channel plus 7"}
          <<: *fraction
          rough_phase_range_rate:
            {count: *satellites, width: 14, type: int, missing: -8192, unit: m/s, description: DF399}
        - *standard
      fine_phase_range_rate: &fine_rate
        {count: *cells, width: 15, type: int, scale: 0.0001, missing: -16384, unit: m/s, description: DF404}

  msm6:
    description: MSM4 with more resolution. Follows RTCM 10403.3.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields: &msm6
      <<:
        - *msm_start
        - *fraction
        - &extended
          fine_pseudorange:
            {count: *cells, width: 20, type: int, scale: 1/536870912, missing: -524288, unit: ms, description: DF405}
          fine_phase_range:
            {count: *cells, width: 24, type: int, scale: 1/2147483648, missing: -8388608, unit: ms, description: DF406}
          lock_time: {count: *cells, width: 10, description: DF407; an indicator}
          half_cycle_ambiguity: *half_cycle
          cnr: {count: *cells, width: 10, scale: 1/16, missing: 0, unit: dB-Hz, description: DF408}

  msm7:
    description: MSM5 with more resolution. Follows RTCM 10403.3.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields: &msm7
      <<: [*msm_start, *satellites_with_rates, *extended]
      fine_phase_range_rate: *fine_rate

  msm4_glonass:
    description: MSM4 with the time of a day. Follows RTCM 10403.3.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields:
      <<:
        - &glonass_start
          message_number: *message_number
          station_id: *station_id
          day_of_week: {width: 3, missing: 7, description: DF416; 0 is Sunday}
          epoch: {width: 27, unit: ms, description: "DF034; of the day, in UTC plus 3 hours"}
        - *msm4

  msm5_glonass:
    description: MSM5 with the time of a day. Follows RTCM 10403.3.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields: {<<: [*glonass_start, *msm5]}

  msm6_glonass:
    description: MSM6 with the time of a day. Follows RTCM 10403.3.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields: {<<: [*glonass_start, *msm6]}

  msm7_glonass:
    description: MSM7 with the time of a day. Follows RTCM 10403.3.
    sequential: true
    byte_order: big
    bit_order: msb0
    fields: {<<: [*glonass_start, *msm7]}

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
      MSG_1074: {when: {message_number: 1074}, body: msm4, rest: true, description: GPS}
      MSG_1075: {when: {message_number: 1075}, body: msm5, rest: true, description: GPS}
      MSG_1076: {when: {message_number: 1076}, body: msm6, rest: true, description: GPS}
      MSG_1077: {when: {message_number: 1077}, body: msm7, rest: true, description: GPS}
      MSG_1084: {when: {message_number: 1084}, body: msm4_glonass, rest: true, description: GLONASS}
      MSG_1085: {when: {message_number: 1085}, body: msm5_glonass, rest: true, description: GLONASS}
      MSG_1086: {when: {message_number: 1086}, body: msm6_glonass, rest: true, description: GLONASS}
      MSG_1087: {when: {message_number: 1087}, body: msm7_glonass, rest: true, description: GLONASS}
      MSG_1094: {when: {message_number: 1094}, body: msm4, rest: true, description: Galileo}
      MSG_1095: {when: {message_number: 1095}, body: msm5, rest: true, description: Galileo}
      MSG_1096: {when: {message_number: 1096}, body: msm6, rest: true, description: Galileo}
      MSG_1097: {when: {message_number: 1097}, body: msm7, rest: true, description: Galileo}
      MSG_1104: {when: {message_number: 1104}, body: msm4, rest: true, description: SBAS}
      MSG_1105: {when: {message_number: 1105}, body: msm5, rest: true, description: SBAS}
      MSG_1106: {when: {message_number: 1106}, body: msm6, rest: true, description: SBAS}
      MSG_1107: {when: {message_number: 1107}, body: msm7, rest: true, description: SBAS}
      MSG_1114: {when: {message_number: 1114}, body: msm4, rest: true, description: QZSS}
      MSG_1115: {when: {message_number: 1115}, body: msm5, rest: true, description: QZSS}
      MSG_1116: {when: {message_number: 1116}, body: msm6, rest: true, description: QZSS}
      MSG_1117: {when: {message_number: 1117}, body: msm7, rest: true, description: QZSS}
      MSG_1124: {when: {message_number: 1124}, body: msm4, rest: true, description: BeiDou}
      MSG_1125: {when: {message_number: 1125}, body: msm5, rest: true, description: BeiDou}
      MSG_1126: {when: {message_number: 1126}, body: msm6, rest: true, description: BeiDou}
      MSG_1127: {when: {message_number: 1127}, body: msm7, rest: true, description: BeiDou}
      MSG_1134: {when: {message_number: 1134}, body: msm4, rest: true, description: NavIC}
      MSG_1135: {when: {message_number: 1135}, body: msm5, rest: true, description: NavIC}
      MSG_1136: {when: {message_number: 1136}, body: msm6, rest: true, description: NavIC}
      MSG_1137: {when: {message_number: 1137}, body: msm7, rest: true, description: NavIC}
