format: 1
layouts:
  type0_header:
    description: >-
      Configuration header of an endpoint. Follows the PCI Local Bus Specification 3.0, header type 0.
    width: 512
    fields:
      vendor_id: {width: 16, access: ro}
      device_id: {width: 16, access: ro}
      command: {type: command}
      status: {type: status}
      revision_id: {width: 8, access: ro}
      prog_if: {width: 8, access: ro, description: Programming interface}
      subclass: {width: 8, access: ro}
      class_code:
        width: 8
        access: ro
        enum:
          UNCLASSIFIED: 0x00
          STORAGE: 0x01
          NETWORK: 0x02
          DISPLAY: 0x03
          MULTIMEDIA: 0x04
          MEMORY: 0x05
          BRIDGE: 0x06
          COMMUNICATION: 0x07
          SYSTEM: 0x08
          INPUT: 0x09
          DOCKING: 0x0A
          PROCESSOR: 0x0B
          SERIAL_BUS: 0x0C
          WIRELESS: 0x0D
          INTELLIGENT_IO: 0x0E
          SATELLITE: 0x0F
          CRYPTOGRAPHY: 0x10
          SIGNAL_PROCESSING: 0x11
          ACCELERATOR: 0x12
      cache_line_size: {width: 8, scale: 4, unit: bytes}
      latency_timer: {width: 8, unit: clocks}
      header_type: {width: 7, const: 0, access: ro, description: Bridges have other headers}
      multi_function: {type: bool, access: ro}
      bist: {width: 8, description: Built-in self test}
      bar: {width: 32, count: 6, display: hex, description: Base address registers}
      cardbus_cis: {width: 32, display: hex, access: ro, description: Pointer to the card information structure}
      subsystem_vendor_id: {width: 16, access: ro}
      subsystem_id: {width: 16, access: ro}
      expansion_rom: {width: 32, display: hex, description: Base address of the ROM; bit 0 enables it}
      capabilities_pointer: {width: 8, display: hex, access: ro, description: Offset of the first capability}
      interrupt_line: {width: 8, skip: 56}
      interrupt_pin: {width: 8, access: ro, enum: {NONE: 0, INTA: 1, INTB: 2, INTC: 3, INTD: 4}}
      min_grant: {width: 8, scale: 250, unit: ns, access: ro, description: Burst time wanted}
      max_latency: {width: 8, scale: 250, unit: ns, access: ro, description: Longest wait for the bus}

  command:
    description: Command register. Follows the PCI Local Bus Specification 3.0.
    width: 16
    fields:
      io_space: {type: bool, description: Answer I/O accesses}
      memory_space: {type: bool, description: Answer memory accesses}
      bus_master: {type: bool, description: May start transactions}
      special_cycles: {type: bool}
      write_and_invalidate: {type: bool}
      vga_palette_snoop: {type: bool}
      parity_error_response: {type: bool}
      serr_enable: {at: 8, type: bool, description: May report system errors}
      fast_back_to_back: {type: bool}
      interrupt_disable: {type: bool, description: Never assert INTx}

  status:
    description: Status register. Follows the PCI Local Bus Specification 3.0.
    width: 16
    fields:
      interrupt_status: {at: 3, type: bool, access: ro, description: An interrupt is pending}
      capabilities_list: {type: bool, access: ro, description: capabilities_pointer is valid}
      capable_66mhz: {type: bool, access: ro}
      fast_back_to_back: {at: 7, type: bool, access: ro}
      master_parity_error: {type: bool, access: w1c}
      devsel_timing: {width: 2, access: ro, enum: {FAST: 0, MEDIUM: 1, SLOW: 2}}
      signaled_target_abort: {type: bool, access: w1c}
      received_target_abort: {type: bool, access: w1c}
      received_master_abort: {type: bool, access: w1c}
      signaled_system_error: {type: bool, access: w1c}
      detected_parity_error: {type: bool, access: w1c}

  config_space:
    description: >-
      An endpoint's 256 or 4,096 bytes of configuration space, with its chains of capabilities.
      Follows the PCI Local Bus Specification 3.0 and the PCI Express Base Specification 5.0.
    sequential: true
    fields:
      header: {type: type0_header}
      capability:
        type: capability
        when: header.status.capabilities_list and header.capabilities_pointer > 3
        seek: header.capabilities_pointer & 0xFC
        description: The first of the chain
      extended_capability:
        type: extended_capability
        when: position() + remaining() > 256
        seek: 256
        description: The first of the chain; its id is NONE if there is none

  capability:
    description: One link of the chain of capabilities. Follows the PCI Local Bus Specification 3.0.
    sequential: true
    fields:
      id:
        width: 8
        enum: {POWER_MANAGEMENT: 0x01, AGP: 0x02, VITAL_PRODUCT_DATA: 0x03, SLOT_ID: 0x04, MSI: 0x05,
               HOT_SWAP: 0x06, PCI_X: 0x07, HYPERTRANSPORT: 0x08, VENDOR: 0x09, DEBUG_PORT: 0x0A,
               PCI_EXPRESS: 0x10, MSI_X: 0x11, SATA: 0x12, ADVANCED_FEATURES: 0x13,
               ENHANCED_ALLOCATION: 0x14}
      next_pointer: {skip: 2, width: 6, scale: 4, description: Offset of the next; 0 after the last}
      body:
        switch: id
        cases:
          POWER_MANAGEMENT: power_management
          MSI: msi
          VENDOR: {type: bytes, size: {prefix: {width: 8, offset: -3}}}
          PCI_EXPRESS: pci_express
          MSI_X: msi_x
          _: null
      next: {type: capability, when: next_pointer != 0, seek: next_pointer}

  extended_capability:
    description: >-
      One link of the chain of extended capabilities. Follows the PCI Express Base Specification 5.0.
    sequential: true
    fields:
      id:
        width: 16
        enum: {NONE: 0x00, ADVANCED_ERRORS: 0x01, VIRTUAL_CHANNEL: 0x02, SERIAL_NUMBER: 0x03,
               POWER_BUDGETING: 0x04, VENDOR: 0x0B, ACS: 0x0D, ARI: 0x0E, ATS: 0x0F, SR_IOV: 0x10,
               RESIZABLE_BAR: 0x15, LTR: 0x18, SECONDARY_PCI_EXPRESS: 0x19, PASID: 0x1B,
               L1_SUBSTATES: 0x1E, PTM: 0x1F, UNREADABLE: 0xFFFF}
      version: {width: 4}
      next_pointer: {skip: 2, width: 10, scale: 4, description: Offset of the next; 0 after the last}
      body: {switch: id, cases: {SERIAL_NUMBER: {width: 64, display: hex}, _: null}}
      next:
        type: extended_capability
        when: next_pointer != 0 and id != 'UNREADABLE'
        seek: next_pointer

  power_management:
    description: Follows the PCI Bus Power Management Interface Specification 1.2.
    width: 48
    fields:
      version: {width: 3}
      pme_clock: {type: bool}
      device_specific_initialization: {at: 5, type: bool}
      aux_current: {width: 3, description: "A code, from 0 mA to 375 mA"}
      d1_support: {type: bool}
      d2_support: {type: bool}
      pme_support: {width: 5, display: binary, description: A bit for each state from D0 to D3cold}
      power_state: {width: 2, enum: {D0: 0, D1: 1, D2: 2, D3_HOT: 3}}
      no_soft_reset: {at: 19, type: bool}
      pme_enable: {at: 24, type: bool}
      data_select: {width: 4}
      data_scale: {width: 2}
      pme_status: {type: bool}
      data: {at: 47:40}

  msi:
    description: Message signalled interrupts. Follows the PCI Local Bus Specification 3.0.
    sequential: true
    fields:
      enable: {type: bool}
      vectors_capable: {width: 3, type: pow2}
      vectors_enabled: {width: 3, type: pow2}
      has_64_bit_address: {type: bool}
      has_masking: {type: bool}
      address: {skip: 7, width: 32, display: hex}
      upper_address: {width: 32, display: hex, when: {has_64_bit_address: true}}
      data: {width: 16, display: hex}
      mask: {skip: 16, width: 32, display: hex, when: {has_masking: true}}
      pending: {width: 32, display: hex, when: {has_masking: true}}

  msi_x:
    description: Where the table of interrupt vectors is. Follows the PCI Local Bus Specification 3.0.
    fields:
      table_size: {width: 11, offset: 1, unit: vectors}
      function_mask: {at: 14, type: bool}
      enable: {type: bool}
      table_bar: {width: 3}
      table_offset: {width: 29, scale: 8, unit: bytes}
      pending_bar: {width: 3}
      pending_offset: {width: 29, scale: 8, unit: bytes}

  pci_express:
    description: >-
      The kind of port, and its payload sizes and link. Follows the PCI Express Base Specification 5.0.
    width: 144
    fields:
      version: {width: 4}
      port_type:
        width: 4
        enum: {ENDPOINT: 0, LEGACY_ENDPOINT: 1, ROOT_PORT: 4, UPSTREAM_PORT: 5, DOWNSTREAM_PORT: 6,
               INTEGRATED_ENDPOINT: 9, EVENT_COLLECTOR: 10}
      max_payload_supported: {at: 18:16, enum: &sizes {B128: 0, B256: 1, B512: 2, B1024: 3, B2048: 4, B4096: 5}}
      max_payload: {at: 55:53, enum: *sizes}
      max_read_request: {at: 62:60, enum: *sizes}
      max_link_speed: {at: 83:80, enum: &speeds {GEN1: 1, GEN2: 2, GEN3: 3, GEN4: 4, GEN5: 5, GEN6: 6}}
      max_link_width: {width: 6, unit: lanes}
      link_speed: {at: 131:128, enum: *speeds}
      link_width: {width: 6, unit: lanes}
