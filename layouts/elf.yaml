format: 1
layouts:
  file_header:
    description: >-
      Header of a little-endian 64-bit ELF file. Follows Elf64_Ehdr in the System V gABI.
    width: 512
    fields:
      magic: &magic {width: 32, type: bytes, const: 7f 45 4c 46}
      ei_class: {width: 8, enum: {ELF32: 1, ELF64: 2}, const: ELF64}
      ei_data: {width: 8, enum: {LITTLE: 1, BIG: 2}, const: LITTLE, description: Byte order}
      ei_version: {width: 8, default: 1}
      ei_osabi: &osabi {width: 8, enum: {SYSV: 0, NETBSD: 2, GNU: 3, SOLARIS: 6, FREEBSD: 9, OPENBSD: 12}}
      ei_abiversion: {width: 8}
      type: {at: 143:128, enum: {NONE: 0, REL: 1, EXEC: 2, DYN: 3, CORE: 4}, description: Kind of file}
      machine:
        width: 16
        enum: {NONE: 0, MIPS: 8, PPC64: 21, X86_64: 62, AARCH64: 183, CUDA: 190, AMDGPU: 224,
               RISCV: 243, BPF: 247, LOONGARCH: 258}
      version: {width: 32, default: 1}
      entry: {width: 64, display: hex, description: Address where the program starts}
      phoff: {width: 64, unit: bytes, description: Where the program headers are}
      shoff: {width: 64, unit: bytes, description: Where the section headers are}
      flags: {width: 32, description: Particular to the machine}
      ehsize: {width: 16, default: 64, unit: bytes, description: Size of this header}
      phentsize: {width: 16, unit: bytes, description: Size of a program header}
      phnum: {width: 16, description: Number of program headers}
      shentsize: {width: 16, unit: bytes, description: Size of a section header}
      shnum: {width: 16, description: Number of section headers}
      shstrndx: {width: 16, description: The section that holds the sections' names}

  file:
    description: >-
      A whole ELF file of either class and byte order, with its segments and named sections.
      Follows the System V gABI.
    sequential: true
    fields:
      magic: *magic
      ei_class: {width: 8, enum: {ELF32: 1, ELF64: 2}, min: ELF32, max: ELF64}
      ei_data: {width: 8, enum: {LITTLE: 1, BIG: 2}, min: LITTLE, max: BIG, description: Byte order}
      ei_version: {width: 8, default: 1}
      ei_osabi: *osabi
      ei_abiversion: {width: 8}
      body:
        skip: 56
        switch: 32 * ei_class + (ei_data == 'BIG')
        cases: {32: body32_little, 33: body32_big, 64: body64_little, 65: body64_big}

  body64_little: &body64
    description: All that follows e_ident. Follows Elf64_Ehdr in the System V gABI.
    sequential: true
    fields: &body64_fields
      type: {width: 16, enum: {NONE: 0, REL: 1, EXEC: 2, DYN: 3, CORE: 4}, description: Kind of file}
      machine:
        width: 16
        enum: {NONE: 0, I386: 3, MIPS: 8, PPC: 20, PPC64: 21, S390: 22, ARM: 40, X86_64: 62, AVR: 83,
               XTENSA: 94, MSP430: 105, AARCH64: 183, CUDA: 190, AMDGPU: 224, RISCV: 243, BPF: 247,
               LOONGARCH: 258}
      version: {width: 32, default: 1}
      entry: &address64 {width: 64, display: hex}
      phoff: &bytes64 {width: 64, unit: bytes}
      shoff: *bytes64
      flags: {width: 32, display: hex, description: Particular to the machine}
      ehsize: {width: 16, unit: bytes, description: Size of the file's header}
      phentsize: {width: 16, unit: bytes, description: Size of a program header}
      phnum: {width: 16, description: Number of program headers}
      shentsize: {width: 16, unit: bytes, description: Size of a section header}
      shnum: {width: 16, description: Number of section headers}
      shstrndx: {width: 16, description: The section that holds the sections' names}
      # Numbers that are too large for the header are in section 0.
      extended_shnum: &extended_shnum {width: 64, when: shoff and shnum == 0, seek: shoff + 32}
      extended_shstrndx: &extended_shstrndx {width: 32, when: shstrndx == 0xFFFF, seek: shoff + 40}
      extended_phnum: &extended_phnum {width: 32, when: phnum == 0xFFFF, seek: shoff + 44}
      segments: &segments
        seek: phoff
        size: phentsize
        rest: true
        count: extended_phnum if phnum == 0xFFFF else phnum
        type: &segment64
          description: A program header and its bytes. Follows Elf64_Phdr in the System V gABI.
          sequential: true
          fields:
            type: &segment_type
              width: 32
              enum: {"NULL": 0, LOAD: 1, DYNAMIC: 2, INTERP: 3, NOTE: 4, SHLIB: 5, PHDR: 6, TLS: 7,
                     GNU_EH_FRAME: 0x6474E550, GNU_STACK: 0x6474E551, GNU_RELRO: 0x6474E552,
                     GNU_PROPERTY: 0x6474E553}
            flags: &segment_flags {width: 32, display: hex, description: "1 executes, 2 writes and 4 reads"}
            offset: *bytes64
            vaddr: *address64
            paddr: *address64
            filesz: *bytes64
            memsz: *bytes64
            align: *bytes64
            data: &segment_data
              {type: bytes, when: filesz and type != 'NULL', seek: offset, origin: parent, size: filesz}
      sections: &sections
        seek: shoff
        size: shentsize
        rest: true
        count: extended_shnum if shoff and shnum == 0 else shnum
        type: &section64
          description: A section's header, name and bytes. Follows Elf64_Shdr in the System V gABI.
          sequential: true
          fields: &section64_fields
            name_offset: {width: 32, description: Where its name is in the section of names}
            type:
              width: 32
              enum: {"NULL": 0, PROGBITS: 1, SYMTAB: 2, STRTAB: 3, RELA: 4, HASH: 5, DYNAMIC: 6, NOTE: 7,
                     NOBITS: 8, REL: 9, SHLIB: 10, DYNSYM: 11, INIT_ARRAY: 14, FINI_ARRAY: 15,
                     PREINIT_ARRAY: 16, GROUP: 17, SYMTAB_SHNDX: 18, RELR: 19, GNU_HASH: 0x6FFFFFF6,
                     GNU_VERDEF: 0x6FFFFFFD, GNU_VERNEED: 0x6FFFFFFE, GNU_VERSYM: 0x6FFFFFFF}
            flags: {width: 64, display: hex, description: "1 is writable, 2 in memory and 4 code"}
            addr: *address64
            offset: *bytes64
            size: *bytes64
            link: {width: 32}
            info: {width: 32}
            addralign: *bytes64
            entsize: *bytes64
            name:
              type: text
              terminator: "00"
              when: parent.shstrndx != 0
              origin: parent
              seek: >-
                name_offset + parent.sections[
                parent.extended_shstrndx if parent.shstrndx == 0xFFFF else parent.shstrndx].offset
            data:
              type: bytes
              when: type not in ('NULL', 'NOBITS')
              origin: parent
              seek: offset
              size: size

  body64_big:
    <<: [&big {byte_order: big, bit_order: msb0}, *body64]
    fields:
      <<: *body64_fields
      segments: {<<: *segments, type: {<<: [*big, *segment64]}}
      sections: {<<: *sections, type: {<<: [*big, *section64]}}

  body32_little: &body32
    description: All that follows e_ident. Follows Elf32_Ehdr in the System V gABI.
    sequential: true
    fields: &body32_fields
      <<: *body64_fields
      entry: &address32 {width: 32, display: hex}
      phoff: &bytes32 {width: 32, unit: bytes}
      shoff: *bytes32
      extended_shnum: {<<: *extended_shnum, width: 32, seek: shoff + 20}
      extended_shstrndx: {<<: *extended_shstrndx, seek: shoff + 24}
      extended_phnum: {<<: *extended_phnum, seek: shoff + 28}
      segments:
        <<: *segments
        type: &segment32
          description: A program header and its bytes. Follows Elf32_Phdr in the System V gABI.
          sequential: true
          fields:
            type: *segment_type
            offset: *bytes32
            vaddr: *address32
            paddr: *address32
            filesz: *bytes32
            memsz: *bytes32
            flags: *segment_flags
            align: *bytes32
            data: *segment_data
      sections:
        <<: *sections
        type: &section32
          description: A section's header, name and bytes. Follows Elf32_Shdr in the System V gABI.
          sequential: true
          fields:
            <<: *section64_fields
            flags: {width: 32, display: hex, description: "1 is writable, 2 in memory and 4 code"}
            addr: *address32
            offset: *bytes32
            size: *bytes32
            addralign: *bytes32
            entsize: *bytes32

  body32_big:
    <<: [*big, *body32]
    fields:
      <<: *body32_fields
      segments: {<<: *segments, type: {<<: [*big, *segment32]}}
      sections: {<<: *sections, type: {<<: [*big, *section32]}}
