"""One record at a time, with checks on, against cbitstruct, bitstruct.c, construct and ctypes."""

import ctypes
import random
from typing import Any

import bitstruct.c
import cbitstruct
import construct as c
from harness import (
    NAMES,
    TEN_FIELDS,
    WIDTHS,
    best_seconds,
    compare,
    comparison_table,
    describe_machine,
)

import bitlayout as bl

DECLARED = c.BitStruct(*(n / c.BitsInteger(w) for n, w in zip(NAMES, WIDTHS, strict=True)))


def require(agreement: bool) -> None:
    if not agreement:
        raise SystemExit("a peer gave another result")


def ten_fields() -> None:
    # The peers read only big-endian from the top bit, so the same fields are laid out that way.
    codec = bl.Codec({**TEN_FIELDS, "byte_order": "big", "bit_order": "msb0"})
    data, form = random.Random(0).randbytes(16), "".join(f"u{width}" for width in WIDTHS)
    scope = {
        "codec": codec,
        "data": data,
        "row": codec.unpack_tuple(data),
        "values": codec.unpack_dict(data),
        "cbitstruct": cbitstruct.compile(form),
        "bitstruct": bitstruct.c.compile(form),
        "cbitstruct_dict": cbitstruct.compile(form, list(NAMES)),
        "bitstruct_dict": bitstruct.c.compile(form, list(NAMES)),
        "declared": DECLARED,
    }
    every_field = ", ".join(f"r.{name}" for name in NAMES)
    for ours, theirs, target in (
        ("codec.unpack(data)", "{}.unpack(data)", 3.2),
        ("codec.unpack_tuple(data)", "{}.unpack(data)", 1.4),
        ("codec.unpack_dict(data)", "{}_dict.unpack(data)", 1.4),
        ("codec.pack_tuple(row)", "{}.pack(*row)", 1.8),
        ("codec.pack(values)", "{}_dict.pack(values)", 2.1),
        (f"r = codec.unpack(data); {every_field}", "{}.unpack(data)", None),
    ):
        calls = [theirs.format(peer) for peer in ("cbitstruct", "bitstruct")]
        if "codec.unpack(" not in ours:
            require(eval(ours, scope) == eval(calls[0], scope) == eval(calls[1], scope))
        own, *peers = best_seconds(ours, *calls, scope=scope, rounds=30)
        label = "`unpack`, then every field" if ";" in ours else f"`{ours.removeprefix('codec.')}`"
        compare(
            label, own, ("cbitstruct", "bitstruct.c")[peers.index(min(peers))], min(peers), target
        )
    require(scope["declared"].build(scope["values"]) == data)
    for ours, theirs in (
        ("unpack_tuple(data)", "parse(data)"),
        ("pack_tuple(row)", "build(values)"),
    ):
        own, peer = best_seconds(f"codec.{ours}", f"declared.{theirs}", scope=scope)
        compare(f"`{ours}`", own, "construct", peer, 100)


def python_engine() -> None:
    layout = {**TEN_FIELDS, "byte_order": "big", "bit_order": "msb0"}
    codec, data = bl.Codec(layout, engine="python"), random.Random(0).randbytes(16)
    scope = {"codec": codec, "data": data, "values": codec.unpack_dict(data), "peer": DECLARED}
    require(DECLARED.build(scope["values"]) == data == codec.pack(scope["values"]))
    for ours, theirs in (("unpack_dict(data)", "parse(data)"), ("pack(values)", "build(values)")):
        own, peer = best_seconds(f"codec.{ours}", f"peer.{theirs}", scope=scope)
        compare(f"Python engine, `{ours}`", own, "construct", peer, 3)


def with_a_checksum() -> None:
    """Sixteen bytes whose last two are a CRC, against the same fields with no checksum."""
    words = {f"word{index}": {"width": 16} for index in range(7)}
    plain, checked = (
        bl.Codec({"fields": {**words, "crc": {"width": 16, **keys}}})
        for keys in ({}, {"checksum": "CRC-16/MODBUS"})
    )
    scope = {"plain": plain, "checked": checked, "data": checked.pack(word0=0x1234)}
    own, other = best_seconds("checked.unpack(data)", "plain.unpack(data)", scope=scope, rounds=30)
    compare("`unpack(data)` with a CRC-16", own, "no checksum", other, 0.5)


def text() -> None:
    """Eight bytes, against the same field as bytes. Text may take half as long again."""
    data = b"sensor\0\0"
    as_bytes = bl.Codec({"fields": {"name": {"type": "bytes", "width": 64}}})
    for encoding in (None, "nul_terminated", "space_padded"):
        codec = bl.Codec({"fields": {"name": {"type": "text", "width": 64, "encoding": encoding}}})
        require(codec.unpack_dict(data) == {"name": "sensor"})
        scope = {"codec": codec, "as_bytes": as_bytes, "data": data}
        for ours, theirs, target in (
            ("unpack_dict(data)", "unpack_dict(data)", 0.67),
            ("pack(name='sensor')", "pack(name=data)", None),
        ):
            own, other = best_seconds(f"codec.{ours}", f"as_bytes.{theirs}", scope=scope)
            compare(f"`{ours}` of text, {encoding or 'NUL-padded'}", own, "bytes", other, target)


def one_field() -> None:
    class Structure(ctypes.LittleEndianStructure):
        _fields_ = tuple((n, ctypes.c_uint64, w) for n, w in zip(NAMES, WIDTHS, strict=True))

    data = random.Random(0).randbytes(24)
    scope = {
        "record": bl.Codec(TEN_FIELDS).unpack_from(data),
        "peer": Structure.from_buffer_copy(data),
    }
    require(scope["record"].f4 == scope["peer"].f4)
    for label, statement, target in (
        ("read a field", "{}.f4", None),
        ("write a field", "{}.f4 = 1000", 0.9),
    ):
        own, peer = best_seconds(statement.format("record"), statement.format("peer"), scope=scope)
        compare(label, own, "ctypes (unchecked)", peer, target)


def branch_in_construct(opcodes: dict[str, int]) -> c.Construct:
    bits = c.BitStruct(
        "sign" / c.Bit,
        "middle" / c.BitsInteger(6),
        "rs2" / c.BitsInteger(5),
        "rs1" / c.BitsInteger(5),
        "funct3" / c.Enum(c.BitsInteger(3), BEQ=0, BNE=1, BLT=4, BGE=5, BLTU=6, BGEU=7),
        "low" / c.Nibble,
        "high" / c.Bit,
        "opcode" / c.Const(opcodes["BRANCH"], c.BitsInteger(7)),
    )

    def join(v: Any, context: Any) -> dict[str, Any]:
        imm = v.low << 1 | v.middle << 5 | v.high << 11 | -v.sign << 12
        return {"opcode": v.opcode, "funct3": v.funct3, "rs1": v.rs1, "rs2": v.rs2, "imm": imm}

    def split(v: Any, context: Any) -> dict[str, Any]:
        imm = v["imm"]
        return dict(
            v, low=imm >> 1 & 15, middle=imm >> 5 & 63, high=imm >> 11 & 1, sign=imm >> 12 & 1
        )

    return c.ExprAdapter(c.ByteSwapped(bits), join, split)


def submission_in_construct(opcodes: dict[str, int]) -> c.Construct:
    """The entry with its read and write arm and its dword view, as the catalog has them."""
    control = c.BitStruct(
        "lr" / c.Flag,
        "fua" / c.Flag,
        "prinfo" / c.Nibble,
        c.Padding(1),
        "stc" / c.Flag,
        "dtype" / c.Nibble,
        c.Padding(4),
    )
    io = c.Struct(
        "slba" / c.Int64ul,
        "nlb" / c.ExprAdapter(c.Int16ul, c.obj_ + 1, c.obj_ - 1),
        "control" / c.ByteSwapped(control),
        "dsm" / c.Byte,
        c.Padding(1),
        "dspec" / c.Int16ul,
        "ilbrt" / c.Int32ul,
        "lbat" / c.Int16ul,
        "lbatm" / c.Int16ul,
    )
    flags = c.BitStruct(
        "psdt" / c.Enum(c.BitsInteger(2), PRP=0, SGL_BUFFER=1, SGL_SEGMENT=2),
        c.Padding(4),
        "fuse" / c.Enum(c.BitsInteger(2), NORMAL=0, FIRST=1, SECOND=2),
    )
    return c.Struct(
        "opcode" / c.Enum(c.Byte, **opcodes),
        "flags" / flags,
        "cid" / c.Int16ul,
        "nsid" / c.Int32ul,
        c.Padding(8),
        "mptr" / c.Int64ul,
        "prp1" / c.Int64ul,
        "prp2" / c.Int64ul,
        "cdw" / c.Peek(c.Int32ul[6]),
        "arm" / c.Switch(c.this.opcode, {"READ": io, "WRITE": io}, c.Padding(24)),
    )


def catalog_layouts() -> None:
    write = {
        "opcode": "WRITE",
        "cid": 7,
        "nsid": 1,
        "prp1": 1 << 40,
        "slba": 1 << 33,
        "nlb": 8,
        "fua": 1,
    }
    for label, codec, declare, given in (
        ("NVMe write", bl.load("nvme")["submission_entry"], submission_in_construct, write),
        (
            "RISC-V branch",
            bl.load("riscv")["b_type"],
            branch_in_construct,
            {"rs1": 5, "imm": -2046},
        ),
    ):
        data, peer = codec.pack(given), declare(codec.schema.fields["opcode"].enum)
        scope = {"codec": codec, "peer": peer, "data": data, "parsed": peer.parse(data)}
        scope["values"] = codec.unpack_dict(data)
        require(peer.build(scope["parsed"]) == data == codec.pack(scope["values"]))
        for ours, theirs in (
            ("unpack_dict(data)", "parse(data)"),
            ("pack(values)", "build(parsed)"),
        ):
            own, other = best_seconds(f"codec.{ours}", f"peer.{theirs}", scope=scope)
            compare(f"{label}, `{ours}`", own, "construct", other, 50)


if __name__ == "__main__":
    describe_machine()
    comparison_table()
    ten_fields()
    python_engine()
    with_a_checksum()
    text()
    one_field()
    catalog_layouts()
