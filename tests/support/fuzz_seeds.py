"""Valid inputs for the fuzzer to start from."""

import json

import bitlayout as bl
from support import ROOT
from support.awkward import AWKWARD

LITERALS = [b"0xDEAD_BEEF", b"32'hFF", b"[15:8]", b"DW3[15..10]", b"45 00:0x1", b"-1.5e3/7"]
JSON = json.dumps(bl.DocumentSchema(**AWKWARD).model_dump(exclude_defaults=True)).encode()
SVD = b" ".join((ROOT / "tests/samples/chip.svd").read_bytes().split())
DBC = (ROOT / "tests/samples/bus.dbc").read_bytes() + (
    b'CM_ SG_ 256 speed "A\nnote";\n'
    b'BA_DEF_DEF_ "GenSigStartValue" 1;\n'
    b'BA_ "GenSigStartValue" SG_ 256 speed 4;\n'
    b"SG_MUL_VAL_ 256 heat page 1-1, 3-5;\n"
)
TOML = b"""\
[layouts.a]
reset = 1
fields.x = {at = ["7:4", 1], enum = {A = 0}}
[[map]]
name = "A"
address = 0
layout = "a"
"""
LAYOUTS = b"""\
layouts:
  in: &in {byte_order: big, bit_order: msb0, fields: {t: {width: 16, type: text, const: a}}}
  a:
    word_width: 16
    width: 96
    fields:
      k: {at: [7:4, 1], enum: {A: 0, B: 1}, default: B}
      f: {type: float16, at: 16, min: -1.5, scale: 2, when: {k: [A, 3]}}
      s: {width: 4, at: 16, count: 2, stride: 8, scale: 0.5, max: 3, default: [1, 2], when: {k: B}}
      n: {type: in, at: 64, default: {t: a}, view: v}
      p: {type: pow2, width: 3, at: 32, min: 2}
"""
VALUES = b"""\
layouts:
  a:
    fields:
      h: {type: {fields: {k: {width: 8, encoding: bcd, missing: [9, {min: 98}]}}}}
      p: {width: 8, polynomial: [1, 1/2, 1e-3], max: 9, when: {h.k: {not: {max: 3}}}}
      s: {width: 8, encoding: sign_magnitude, display: hex, default: 8'h05}
      c: {width: 8, checksum: {algorithm: {width: 8, poly: 7}, start: 1, stop: -3, prefix: "01"}}
      d: {width: 16, checksum: CRC-16/MODBUS}
"""
STREAM = b"""\
streams:
  s:
    header: {fields: {sync: {width: 8, const: 32}, id: {width: 8}, n: {width: 8, max: 99}}}
    length: {field: n, add: 4}
    footer: {fields: {ck: {width: 8}}}
    checksum: {field: ck, algorithm: xor, start: 1}
    packets:
      a: {when: {id: 32}, body: &b {fields: {m: {width: 8}}}, items: *b, count: m, pad: true}
      b: {length: 9, checksum: false, rest: true}
"""
CHIP = b"""\
layouts:
  cr: {fields: {EN: {width: 1}, MODE: {width: 3, skip: 1}, DIV: {width: 11, when: {EN: 1}}}}
  pair: {fields: {first: {type: cr}, second: {width: 8}}}
map:
  - {name: U1.CR, address: 0x10, layout: cr}
  - {name: U2.CR, address: 0x20, layout: cr}
  - {name: "CH[0].P", address: 0x80, layout: pair}
"""
PATCH = b"""\
  U1.CR.*: {access: w1c}
  U*.CR.MODE: null
  U2.CR.NEW: {at: 4:2, enum: {A: 1}}
  U2.CR.DIV: {when: null}
  "CH[0].P": {width: 32, reset: 0}
  pair.second: {checksum: sum}
"""
TABLE = b"""\
Register,Address,Field,Bits,Access,Reset,Type,Unit,Description
CTRL,0x00,ENABLE,0,RW,1,bool,,Starts the timer
,,MODE,3:1,R/W,3'b101,,,"Slow, or fast"
,,Reserved,7..4,RO,0,,,
STATUS,04h,TRIM,[15:8],W1C,-2,int,mV,
"""
MARKDOWN = b"""\
## CTRL (0x40)

| Bits | Name | Access | Reset | Description |
|---|---|---|---|---|
| 7:4 | MODE | RW | 0x5 | Slow \\| fast |
| 0 | `EN` | R | 1 | |
"""
DUMPS = [
    b"0x0: 00000001 00000002\n0x8 <a+1>:\t0x00000001\n00000010 = 00 01  ..\n",
    b"00000000  00 01 02 03 04 05 06 07  08 09 0a 0b 0c 0d 0e 0f  |................|\n*\n00000030\n",
    b"$ xxd -e a\n00000000: 34333231 3635      123456\n[ 1.25] regs: 00000008: 0005 0000\n",
    b"     0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f    0123456789abcdef\n00: 01 XX 03\n",
    b"00:1f.0 Bridge\n00: 86 80 00 29\n[0]: \t0x0012\n",
]
ROWS = [
    b"mode.if,x[1].t,x[0].f\nx y,ab,1.5\n",
    b'{"mode": {"f": "NaN"}, "x": [null, {"b": "1000"}]}',
]
CAN_LOG = b"""\
(1.000001) can0 100#0102030405060708
(1.5) can1 00000200##13F800000 R
(2.0) can0 102#R
"""

EXPRESSIONS = [
    b"(n + 1) * 4 - abs(low) // 3 % 7",
    b"min(n, 3) << popcount(items) if kind == 'DATA' else ~n & 0xF",
    b"name in ('a', 'b') and not items[n - 1] >= len(name) or field('n') != position()",
]

SEQUENTIAL = b"""
layouts:
  option:
    sequential: true
    fields:
      tag: {width: 8, enum: {A: 1, B: 2}}
      value: {size: {prefix: {encoding: leb128}}, switch: tag, cases: {A: {width: 16}, B: text}}
  report:
    sequential: true
    requires: [n < 200]
    fields:
      n: {width: 8}
      name: {type: text, terminator: "00", charset: latin-1, when: n > 1}
      samples: {type: int, width: 12, count: n}
      last: {width: 8, seek: n}
      options: {align: 2, type: option, fill: remaining()}
"""

KSY = b"""
meta: {id: pack, endian: be}
seq:
  - {id: magic, contents: [0x50, 0x4b]}
  - {id: count, type: b7, valid: {max: 100}}
  - {id: last, type: b1}
  - {id: entries, type: entry, repeat: expr, repeat-expr: count}
instances:
  first: {pos: 2, type: u1, if: not last}
  twice: {value: "count > 2 ? count * 2 : entries.size"}
types:
  entry:
    seq:
      - {id: kind, type: u1, enum: kind}
      - {id: body, size: _parent.count, type: {switch-on: kind, cases: {"kind::name": name}}}
  name:
    seq: [{id: text, type: strz, encoding: UTF-8}]
enums:
  kind: {1: name}
"""

XTCE = b"""<SpaceSystem name="S"><TelemetryMetaData><ParameterTypeSet>
<IntegerParameterType name="u"><IntegerDataEncoding sizeInBits="16"/></IntegerParameterType>
<AggregateParameterType name="h"><MemberList><Member name="id" typeRef="u"/>
<Member name="seq" typeRef="u"/><Member name="length" typeRef="u"/></MemberList></AggregateParameterType>
</ParameterTypeSet><ParameterSet><Parameter name="H" parameterTypeRef="h"/>
<Parameter name="N" parameterTypeRef="u"/><Parameter name="V" parameterTypeRef="u"/></ParameterSet>
<ContainerSet><SequenceContainer name="P"><EntryList><ParameterRefEntry parameterRef="H"/>
<ParameterRefEntry parameterRef="N"/><ParameterRefEntry parameterRef="V"><RepeatEntry><Count>
<DynamicValue><ParameterInstanceRef parameterRef="N"/></DynamicValue></Count></RepeatEntry>
</ParameterRefEntry></EntryList></SequenceContainer></ContainerSet></TelemetryMetaData></SpaceSystem>"""

MAVLINK = b"""<mavlink><enums><enum name="E"><entry name="A" value="1"/></enum></enums><messages>
<message id="7" name="M"><field type="uint8_t" name="a" enum="E"/><field type="char[4]" name="b"/>
<extensions/><field type="float[2]" name="c" units="m"/></message></messages></mavlink>"""

_UDP = (
    "00" * 12 + "8100 0005 0800 4500 001e 0000 0000 4011" + "00" * 10 + "0001 0002 000a 0000 6869"
)
CAPTURES = [
    bytes.fromhex(f"d4c3b2a1 0200 0400 {'00' * 8} ffff0000 01000000 {'00' * 8} 30000000 30000000 {_UDP}"),
    bytes.fromhex(
        f"0a0d0d0a 1c000000 4d3c2b1a 01000000 {'ff' * 8} 1c000000 01000000 14000000 01000000 00000000"
        f"14000000 06000000 50000000 {'00' * 12} 30000000 30000000 {_UDP} 50000000"
    ),
]  # fmt: skip
