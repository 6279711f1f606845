# The source of page.png. Export it --to html, open #name=UART0.CTRL&value=0x14001a05, and type 70000 into DIV.
layouts:
  control:
    description: Control register
    width: 32
    reset: 0x00001A00
    fields:
      EN: {at: 0, description: Enable the port}
      PARITY: {at: 2:1, enum: {NONE: 0, EVEN: 2, ODD: 3}}
      DIV: {at: 23:8, min: 1, description: Clock cycles in one bit}
      TIMEOUT: {at: 31:26, scale: 0.5, unit: ms, description: Idle time that ends a frame}
  flags:
    description: Pending events
    width: 32
    reset: 0
    fields:
      SENT: {at: 0, access: w1c}
      RECEIVED: {at: 1, access: w1c}
map:
  - {name: UART0.CTRL, address: 0x40000000, layout: control}
  - {name: UART0.FLAGS, address: 0x40000004, layout: flags}
  - {name: UART1.CTRL, address: 0x40000100, layout: control}
  - {name: UART1.FLAGS, address: 0x40000104, layout: flags}
