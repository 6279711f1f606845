# The keys that format_1.yaml lacks. Never edit this file: the samples were made from it.
include: [../../samples/format_1.yaml]
address_unit: 16
patch:
  ALL.port: {description: Patched}
layouts:
  weather:
    byte_order: big
    bit_order: msb0
    fields:
      kind: {width: 8, enum: {CALM: 0, STILL: 0, STORM: 9}}
      minute: {width: 8, encoding: bcd, max: 59}
      angle: {width: 4, encoding: gray}
      mirror: {width: 4, encoding: reversed, display: binary}
      celsius: {width: 8, type: int, encoding: sign_magnitude, scale: 1/2, unit: degC}
      drift: {width: 8, type: int, encoding: ones_complement}
      wind: {width: 8, scale: 0.25, missing: {min: 0xFE}}
      depth: {width: 8, polynomial: [0, 0.5, 0.25]}
      gust: {width: 8, when: {kind: {not: CALM}}}
      host: {width: 32, display: ipv4}
      site: {width: 32, type: text, encoding: space_padded}
      note: {width: 32, type: text, encoding: nul_terminated}
      serial: {width: 72}
      sum: {width: 8, checksum: {algorithm: {width: 8, poly: 0x31, init: 0xFF}, start: 1, stop: 8, prefix: "01"}}
      crc: {width: 16, checksum: {algorithm: CRC-16/MODBUS, zeroed: true, suffix: "aa"}}
  status:
    reset: 0x0100
    fields:
      data: {at: 7:0, read_effect: true}
      ready: {at: 8, access: ro}
      done: {at: 9, access: w1c}
      armed: {at: 10, access: w0s}
      seen: {at: 11, access: rc}
      go: {at: 15, access: wo}
  head:
    fields:
      sync: {width: 8, const: 0x7E}
      id: {width: 8}
      size: {width: 8, max: 64}
map:
  - {name: UART.STATUS, address: 0x40, layout: status}
  - {name: WEATHER, address: 0x18FE0100, layout: weather, extended: true, mask: 0x03FFFF00}
streams:
  link:
    description: Every key of a stream
    preamble: {fields: {magic: {width: 16, const: 0xBEEF}}}
    header: head
    length: {field: size, add: 5}
    footer: {fields: {check: {width: 16}}}
    checksum: {field: check, algorithm: CRC-16/XMODEM, start: 1}
    packets:
      report: {when: {id: 1}, body: weather}
      samples: {when: {id: 2}, body: {fields: {n: {width: 8}}}, items: {fields: {level: {width: 16}}}, count: n}
      short: {when: {id: 3}, body: {fields: {word: {width: 32}}}, pad: true, checksum: {suffix: "0b"}}
      ping: {when: {id: 4}, length: 5, checksum: false}
      note: {when: {id: {min: 0x80}}, rest: true}
