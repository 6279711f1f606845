# A zero ends each frame, so none needs a length.
streams:
  link:
    framing: cobs
    header: {fields: {id: {width: 8}}}
    footer: {fields: {crc: {width: 16}}}
    checksum: {field: crc, algorithm: CRC-16/KERMIT}
    packets:
      level:
        when: {id: 1}
        body: {fields: {mm: {width: 16}}}
      log:
        when: {id: 2}
        body:
          sequential: true
          fields: {text: {type: text, size: remaining()}}
