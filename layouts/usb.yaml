format: 1
layouts:
  device:
    description: Device descriptor. Follows USB 2.0, table 9-8.
    fields:
      length: {width: 8, const: 18, unit: bytes}
      type: {width: 8, const: 1}
      usb_version: {width: 16, display: hex, description: 0x0210 is 2.1}
      device_class: &class
        width: 8
        enum: {PER_INTERFACE: 0x00, AUDIO: 0x01, CDC: 0x02, HID: 0x03, PHYSICAL: 0x05, IMAGE: 0x06,
               PRINTER: 0x07, MASS_STORAGE: 0x08, HUB: 0x09, CDC_DATA: 0x0A, SMART_CARD: 0x0B,
               VIDEO: 0x0E, WIRELESS: 0xE0, MISCELLANEOUS: 0xEF, APPLICATION: 0xFE, VENDOR: 0xFF}
      subclass: {width: 8}
      protocol: {width: 8}
      max_packet_size: {width: 8, description: "Of endpoint 0: bytes, or from USB 3 on their log2"}
      vendor_id: {width: 16, display: hex}
      product_id: {width: 16, display: hex}
      device_version: {width: 16, display: hex}
      manufacturer_string: &string {width: 8, description: Index of a string; 0 for none}
      product_string: *string
      serial_number_string: *string
      num_configurations: {width: 8, default: 1}

  configuration:
    description: >-
      Configuration descriptor, with the chain of descriptors that comes with it.
      Follows USB 2.0, table 9-10.
    sequential: true
    fields:
      length: {width: 8, const: 9, unit: bytes}
      type: {width: 8, enum: {CONFIGURATION: 2, OTHER_SPEED: 7}, default: CONFIGURATION}
      total_length: {width: 16, unit: bytes, description: With all that follows}
      num_interfaces: {width: 8, description: Alternate settings do not count}
      value: {width: 8, default: 1, description: What SET_CONFIGURATION calls it}
      string: *string
      remote_wakeup: {skip: 5, type: bool}
      self_powered: {type: bool}
      reserved_one: {type: bool, default: true}
      max_power: {width: 8, description: "In steps of 2 mA, or of 8 mA at SuperSpeed"}
      descriptors: {type: descriptor, fill: total_length - 9}
    requires: {"type in (2, 7)": this is no configuration descriptor}

  descriptor:
    description: >-
      One descriptor of a configuration's chain. The body of one that a class or a vendor defines
      is bytes. Follows USB 2.0, section 9.5.
    sequential: true
    fields:
      length: {width: 8, min: 2, unit: bytes}
      type:
        width: 8
        enum: {INTERFACE: 4, ENDPOINT: 5, OTG: 9, INTERFACE_ASSOCIATION: 11, CLASS_INTERFACE: 0x24,
               CLASS_ENDPOINT: 0x25, ENDPOINT_COMPANION: 0x30}
      body:
        size: length - 2
        rest: true
        switch: type
        cases:
          INTERFACE: interface
          ENDPOINT: endpoint
          INTERFACE_ASSOCIATION: interface_association
          ENDPOINT_COMPANION: endpoint_companion

  interface:
    description: Body of an interface descriptor. Follows USB 2.0, table 9-12.
    fields:
      number: {width: 8}
      alternate_setting: {width: 8}
      num_endpoints: {width: 8}
      interface_class: *class
      subclass: {width: 8}
      protocol: {width: 8}
      string: *string

  endpoint:
    description: Body of an endpoint descriptor. Follows USB 2.0, table 9-13.
    sequential: true
    fields:
      number: {width: 4}
      direction: {skip: 3, enum: {OUT: 0, IN: 1}}
      transfer_type: {width: 2, enum: {CONTROL: 0, ISOCHRONOUS: 1, BULK: 2, INTERRUPT: 3}}
      synchronization: {width: 2, enum: {NONE: 0, ASYNCHRONOUS: 1, ADAPTIVE: 2, SYNCHRONOUS: 3}}
      usage: {width: 2}
      max_packet_size: {skip: 2, width: 11, unit: bytes}
      additional_transactions: {width: 2, description: In each microframe}
      interval: {skip: 3, width: 8, description: How often it is polled; the unit goes by the speed}
      extra: {type: bytes, size: remaining(), description: An audio endpoint has two more bytes}

  interface_association:
    description: Body of a descriptor that joins interfaces into a function. Follows USB 3.2, 9.6.4.
    fields:
      first_interface: {width: 8}
      interface_count: {width: 8}
      function_class: *class
      subclass: {width: 8}
      protocol: {width: 8}
      string: *string

  endpoint_companion:
    description: Body of a SuperSpeed endpoint's second descriptor. Follows USB 3.2, 9.6.7.
    fields:
      max_burst: {width: 8, offset: 1, unit: packets}
      attributes: {width: 8}
      bytes_per_interval: {width: 16, unit: bytes}

  string:
    description: String descriptor. Follows USB 2.0, table 9-16.
    sequential: true
    fields:
      length: {width: 8, min: 2, unit: bytes}
      type: {width: 8, const: 3}
      text: {type: text, charset: utf-16-le, size: length - 2}

  languages:
    description: String descriptor 0, which lists the others' languages. Follows USB 2.0, table 9-15.
    sequential: true
    fields:
      length: {width: 8, min: 2, unit: bytes}
      type: {width: 8, const: 3}
      ids: {width: 16, display: hex, fill: length - 2}
