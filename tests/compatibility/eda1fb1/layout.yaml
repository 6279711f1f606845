format: 1
layouts:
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
map:
- {name: ALL, address: 0x1000, layout: all}
