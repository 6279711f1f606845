# Modbus TCP says how long a message is twice: in its header, and again before its registers.
layouts:
  header:
    byte_order: big
    bit_order: msb0
    fields:
      transaction: {width: 16}
      protocol: {width: 16, const: 0}
      length: {width: 16, max: 254, description: The bytes that follow this field}
      unit: {width: 8}
      function: {width: 8}
  range:
    byte_order: big
    bit_order: msb0
    fields: {address: {width: 16}, quantity: {width: 16}}
  new_values:
    sequential: true
    byte_order: big
    bit_order: msb0
    fields:
      address: {width: 16}
      quantity: {width: 16}
      byte_count: {width: 8}
      values: {width: 16, fill: byte_count}
    requires: [byte_count == 2 * quantity]
  values:
    sequential: true
    byte_order: big
    bit_order: msb0
    fields:
      byte_count: {width: 8}
      values: {width: 16, fill: byte_count}

streams:
  requests:
    header: header
    length: length + 6
    packets:
      read_registers: {when: {function: 3}, body: range}
      write_registers: {when: {function: 16}, body: new_values}
  responses:
    header: header
    length: length + 6
    packets:
      registers: {when: {function: 3}, body: values}
      written: {when: {function: 16}, body: range}
