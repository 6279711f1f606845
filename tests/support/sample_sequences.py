"""A small protocol that people look at in several tests."""

UART = """
layouts:
  option:
    sequential: true
    fields:
      tag: {width: 8, enum: {BATTERY: 1, NOTE: 2, NOTHING: 3}}
      length: {width: 8}
      value: {size: length, switch: tag, cases: {BATTERY: {width: 16, unit: mV}, NOTE: text, NOTHING: null}}
  report:
    sequential: true
    requires: {n < 200: too many}
    fields:
      has_time: {type: bool}
      name: {skip: 7, type: text, size: {prefix: 8}, description: Who sent it}
      n: {width: 8}
      samples: {type: int, width: 12, count: n}
      time: {align: 1, width: 32, when: {has_time: true}}
      options: {align: 1, type: option, fill: remaining()}
"""
REPORT = "00 01 61 03 01 f0 ff 02 00 02 02 68 69"

# Names that Python can't spell, layouts that hold each other, and every kind of case.
AWKWARD = """
layouts:
  node:
    sequential: true
    fields:
      class: {width: 8, enum: {name: 0, 2-way: 1, None: 2}}
      int: {width: 8, when: {class: [name, 2-way]}, default: 7}
      head: {type: {fields: {from: {width: 8}}}}
      twice: {value: "head.field('from') * 2"}
      pair: {type: pair, when: "field('class') == '2-way'"}
      node: {type: node, when: {class: None}}
      body: {switch: "field('class')", cases: {_: null, name: {type: text, terminator: "00"}}}
  pair:
    sequential: true
    rest: true
    fields:
      kind: {width: 8, enum: {ON: 1}, when: "parent.field('int') > 0"}
      ratio: {width: 8, scale: 0.5, when: {parent.class: 2-way}}
      tail: {type: tail, count: "parent.head.field('from')"}
      none: {type: {sequential: true, fields: {}}}
      both: {type: node, count: 2}
  tail: {fields: {x: {width: 8}}}
"""
AWKWARD_NODE = "01 07 01 01 05 09 00 07 00 61 00 02 00 00 07 00 00"
