format: 1
address_unit: 16
layouts:
  weather:
    byte_order: big
    bit_order: msb0
    fields:
      kind: {width: 8, enum: {CALM: 0, STILL: 0, STORM: 9}}
      minute: {width: 8, encoding: bcd, max: 59}
      angle: {width: 4, encoding: gray}
      mirror: {width: 4, encoding: reversed, display: binary}
      celsius: {width: 8, type: int, encoding: sign_magnitude, scale: 0.5, unit: degC}
      drift: {width: 8, type: int, encoding: ones_complement}
      wind: {width: 8, scale: 0.25, missing: {min: 254}}
      depth: {width: 8, polynomial: [0.0, 0.5, 0.25]}
      gust: {width: 8, when: {kind: {not: CALM}}}
      host: {width: 32, display: ipv4}
      site: {width: 32, type: text, encoding: space_padded}
      note: {width: 32, type: text, encoding: nul_terminated}
      serial: {width: 72}
      sum:
        width: 8
        checksum: {algorithm: {width: 8, poly: 0x31, init: 0xff}, start: 1, stop: 8, prefix: "01"}
      crc: {width: 16, checksum: {algorithm: CRC-16/MODBUS, zeroed: true, suffix: aa}}
  status:
    reset: 0x100
    fields:
      data: {at: '7:0', read_effect: true}
      ready: {at: 8, access: ro}
      done: {at: 9, access: w1c}
      armed: {at: 10, access: w0s}
      seen: {at: 11, access: rc}
      go: {at: 15, access: wo}
  head:
    fields:
      sync: {width: 8, const: 126}
      id: {width: 8}
      size: {width: 8, max: 64}
  halves:
    byte_order: big
    bit_order: lsb0
    word_width: 16
    union: true
    fields:
      whole: {width: 32, default: 287454020}
      low: {width: 16}
  all:
    description: Every kind of field
    width: 152
    fields:
      kind: {width: 2, enum: {'OFF': 0, 'ON': 1}, default: 'ON'}
      flag: {type: bool, const: true, access: w1c}
      page: {width: 4, skip: 1, type: pow2, default: 4096, min: 2, max: 8192}
      imm: {at: [8, '15:9'], type: int, scale: 2, offset: 1, default: -5, unit: bytes}
      port: {at: '31:16', byte_order: big, default: 8080, description: In network order}
      level:
        at: 32
        type: float8_e4m3fn
        rounding: up
        overflow: saturate
        when: {kind: 'ON'}
        default: 1.01
      volts: {at: 32, width: 8, scale: 0.1, when: {kind: 'OFF'}, default: 3.3}
      pairs: {at: 40, width: 4, count: 2, stride: 8, default: [1, 2]}
      name: {at: '79:56', type: text, default: é}
      magic: {width: 16, type: bytes, const: ca fe}
      inner: {type: halves}
      tail:
        type:
          width: 24
          bit_order: msb0
          reset: 0x1
          fields:
            top: {width: 4}
        default: '0x900001'
      first: {at: '7:0', view: raw}
  ALL:
    description: Every kind of field
    width: 152
    fields:
      kind: {width: 2, enum: {'OFF': 0, 'ON': 1}, default: 'ON'}
      flag: {type: bool, const: true, access: w1c}
      page: {width: 4, skip: 1, type: pow2, default: 4096, min: 2, max: 8192}
      imm: {at: [8, '15:9'], type: int, scale: 2, offset: 1, default: -5, unit: bytes}
      port: {at: '31:16', byte_order: big, default: 8080, description: Patched}
      level:
        at: 32
        type: float8_e4m3fn
        rounding: up
        overflow: saturate
        when: {kind: 'ON'}
        default: 1.01
      volts: {at: 32, width: 8, scale: 0.1, when: {kind: 'OFF'}, default: 3.3}
      pairs: {at: 40, width: 4, count: 2, stride: 8, default: [1, 2]}
      name: {at: '79:56', type: text, default: é}
      magic: {width: 16, type: bytes, const: ca fe}
      inner: {type: halves}
      tail:
        type:
          width: 24
          bit_order: msb0
          reset: 0x1
          fields:
            top: {width: 4}
        default: '0x900001'
      first: {at: '7:0', view: raw}
map:
- {name: UART.STATUS, address: 0x40, layout: status}
- name: WEATHER
  address: 0x18fe0100
  layout: weather
  extended: true
  mask: 0x3ffff00
- {name: ALL, address: 0x1000, layout: ALL}
streams:
  link:
    description: Every key of a stream
    preamble:
      fields:
        magic: {width: 16, const: 48879}
    header: head
    length: {field: size, add: 5}
    footer:
      fields:
        check: {width: 16}
    checksum: {field: check, algorithm: CRC-16/XMODEM, start: 1}
    packets:
      report: {when: {id: 1}, body: weather}
      samples:
        when: {id: 2}
        body:
          fields:
            n: {width: 8}
        items:
          fields:
            level: {width: 16}
        count: n
      short:
        when: {id: 3}
        body:
          fields:
            word: {width: 32}
        pad: true
        checksum: {suffix: 0b}
      ping: {when: {id: 4}, length: 5, checksum: false}
      note: {when: {id: {min: 128}}, rest: true}
