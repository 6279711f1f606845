format: 1
layouts:
  advertising_data:
    description: >-
      The data of an advertisement or a scan response. A structure of length 0 ends it early.
      Follows the Bluetooth Core Specification 5.4, volume 3, part C, section 11.
    sequential: true
    fields:
      structures: {type: ad_structure, fill: remaining(), until: item.length == 0}

  ad_structure:
    description: One item of advertising data. Follows the Core Specification Supplement 11, part A.
    sequential: true
    fields:
      length: {width: 8, unit: bytes, description: Of the type and the value}
      type:
        when: {length: {min: 1}}
        width: 8
        enum:
          FLAGS: 0x01
          SOME_UUIDS_16: 0x02
          ALL_UUIDS_16: 0x03
          SOME_UUIDS_32: 0x04
          ALL_UUIDS_32: 0x05
          SOME_UUIDS_128: 0x06
          ALL_UUIDS_128: 0x07
          SHORT_NAME: 0x08
          COMPLETE_NAME: 0x09
          TX_POWER: 0x0A
          CONNECTION_INTERVAL: 0x12
          SERVICE_DATA_16: 0x16
          APPEARANCE: 0x19
          ADVERTISING_INTERVAL: 0x1A
          SERVICE_DATA_32: 0x20
          SERVICE_DATA_128: 0x21
          URI: 0x24
          MANUFACTURER_DATA: 0xFF
      value:
        when: {length: {min: 1}}
        size: length - 1
        switch: type
        cases:
          FLAGS: {type: ad_flags, size: remaining(), rest: true}
          SOME_UUIDS_16: &uuids_16 {width: 16, display: hex, fill: remaining()}
          ALL_UUIDS_16: *uuids_16
          SOME_UUIDS_32: &uuids_32 {width: 32, display: hex, fill: remaining()}
          ALL_UUIDS_32: *uuids_32
          SOME_UUIDS_128: &uuids_128 {width: 128, display: hex, fill: remaining()}
          ALL_UUIDS_128: *uuids_128
          SHORT_NAME: text
          COMPLETE_NAME: text
          TX_POWER: {width: 8, type: int, unit: dBm}
          CONNECTION_INTERVAL: connection_interval
          SERVICE_DATA_16: service_data_16
          APPEARANCE: {width: 16, display: hex}
          ADVERTISING_INTERVAL: {width: 16, scale: 0.625, unit: ms}
          SERVICE_DATA_32: service_data_32
          SERVICE_DATA_128: service_data_128
          MANUFACTURER_DATA: manufacturer_data

  ad_flags:
    description: How a device can be found. Follows the Core Specification Supplement 11, A 1.3.
    width: 8
    fields:
      limited_discoverable: {type: bool}
      general_discoverable: {type: bool}
      br_edr_not_supported: {type: bool}
      simultaneous_controller: {type: bool, description: The controller can use LE and BR/EDR at once}
      simultaneous_host: {type: bool, description: No longer used}

  connection_interval:
    description: What a peripheral prefers. Follows the Core Specification Supplement 11, A 1.9.
    fields:
      minimum: &interval {width: 16, scale: 1.25, unit: ms, missing: 0xFFFF}
      maximum: *interval

  service_data_16: &service_data
    description: A service and its data. Follows the Core Specification Supplement 11, A 1.11.
    sequential: true
    fields:
      uuid: {width: 16, display: hex}
      data: &data {type: bytes, size: remaining()}

  service_data_32: {<<: *service_data, fields: {uuid: {width: 32, display: hex}, data: *data}}

  service_data_128: {<<: *service_data, fields: {uuid: {width: 128, display: hex}, data: *data}}

  manufacturer_data:
    description: A company's own data. Follows the Core Specification Supplement 11, A 1.4.
    sequential: true
    fields:
      company_id: {width: 16, display: hex}
      data: *data
