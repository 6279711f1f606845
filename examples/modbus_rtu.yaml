# Modbus RTU has no length in its header, so each packet states its own. A request and its
# response share a function code and differ in layout, so each direction is a stream.
# One who listens to both tells them apart by the CRC, which passes at only one of the lengths.
layouts:
  header:
    fields:
      unit: {width: 8, min: 1, max: 247, description: The server's address}
      function: {width: 8}
  footer:
    fields:
      crc: {width: 16, description: The only number that is sent low byte first}
  register:
    byte_order: big
    bit_order: msb0
    fields: {value: {width: 16}}
  range:
    byte_order: big
    bit_order: msb0
    fields: {address: {width: 16}, quantity: {width: 16, min: 1, max: 125}}
  write:
    byte_order: big
    bit_order: msb0
    fields: {address: {width: 16}, value: {width: 16}}

streams:
  requests:
    header: header
    footer: footer
    checksum: {field: crc, algorithm: CRC-16/MODBUS}
    packets:
      read_registers: &read_registers {when: {function: 3}, length: 8, body: range}
      write_register: &write_register {when: {function: 6}, length: 8, body: write}

  responses:
    header: header
    footer: footer
    checksum: {field: crc, algorithm: CRC-16/MODBUS}
    packets:
      registers: &registers
        when: {function: 3}
        length: {field: byte_count, add: 5}
        body: {fields: {byte_count: {width: 8, max: 250}}}
        items: register
      written: {when: {function: 6}, length: 8, body: write}
      exception: &exception
        when: {function: {min: 0x80}}
        length: 5
        body: {fields: {code: {width: 8, enum: {ILLEGAL_FUNCTION: 1, ILLEGAL_ADDRESS: 2}}}}

  bus:
    header: header
    footer: footer
    checksum: {field: crc, algorithm: CRC-16/MODBUS}
    packets:
      read_registers: *read_registers
      registers: *registers
      write_register: *write_register
      exception: *exception
