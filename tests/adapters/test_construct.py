import random
from enum import IntEnum

import construct as c
import pytest
from support.model import comparable

import bitlayout as bl


@pytest.fixture
def udp(engine):
    return bl.load("net", engine=engine)["udp"].as_construct()


@pytest.mark.parametrize(
    "prepare", [lambda declared: declared, lambda declared: declared.compile()]
)
def test_a_layout_inside_construct(udp, prepare):
    framing = prepare(
        c.Struct(
            "kind" / c.Byte,
            "headers" / c.Switch(c.this.kind, {1: c.Array(2, udp)}),
            "last" / udp,
            "payload" / c.Bytes(c.this.last.length),
        )
    )
    data = bytes.fromhex("01 0001000000000000 0000000200000000 0000000000030000 616263")
    parsed = framing.parse(data)
    assert (parsed.headers[1].destination_port, parsed.payload) == (2, b"abc")
    values = {"headers": [{"source_port": 1}, c.Struct("destination_port" / c.Byte).parse(b"\2")]}
    assert (
        framing.build(parsed) == framing.build({**parsed, **values, "last": {"length": 3}}) == data
    )


def test_constructs_own_errors_and_paths(udp, engine):
    framing = c.Struct("ip" / bl.load("net", engine=engine)["ipv4"].as_construct(), "udp" / udp)
    assert framing.sizeof() == 28
    with pytest.raises(c.StreamError, match="-> udp"):
        framing.parse(b"\x45" + bytes(22))
    with pytest.raises(c.ValidationError, match=r"-> ip\nversion: is 0"):
        framing.parse(bytes(28))
    with pytest.raises(c.ValidationError, match=r"-> udp\nlength: -1 is out of range"):
        framing.build({"ip": {}, "udp": {"length": -1}})


class Mode(IntEnum):
    OFF = 0
    ON = 1


BITS = c.BitStruct(
    "flag" / c.Flag, "mode" / c.Enum(c.BitsInteger(2), Mode), "n" / c.BitsInteger(6, signed=True),
    "swapped" / c.BitsInteger(16, swapped=True), c.Padding(1), "list" / c.BitsInteger(3)[2],
    "word" / c.Bytewise(c.Int16ul),
)  # fmt: skip
DECLARATIONS = [
    BITS,
    c.ByteSwapped(BITS),
    c.Struct(
        "a" / c.Int16ul,
        "b" / c.Int24sb,
        "f" / c.Float32l,
        "in" / c.ByteSwapped(BITS)[2],
        "raw" / c.Bytes(3),
    ),
    c.Struct(
        "a" / c.ByteSwapped(c.Int32ub),
        "p" / c.Padded(3, c.Int16sl)[2],
        "q" / c.Aligned(4, c.Hex(c.Byte)),
    ),
    c.ByteSwapped(
        c.Struct("a" / c.Int16ul, "b" / c.Int16ub, "in" / c.ByteSwapped(BITS), "on" / c.Flag)
    ),
    c.Struct(
        "flags" / c.FlagsEnum(c.Int16ul, low=1, high=0x4000), "wide" / c.BytesInteger(16)
    ).compile(),
]


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if not key.startswith("_")}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return int(value) if isinstance(value, c.EnumIntegerString) else value


@pytest.mark.parametrize("declared", DECLARATIONS)
def test_a_converted_declaration_reads_what_construct_reads(declared, engine):
    codec, rng = bl.Codec(bl.from_construct(declared), engine=engine), random.Random(0)
    assert codec.size == declared.sizeof()
    for data in (rng.randbytes(codec.size) for _ in range(30)):
        assert comparable(codec.unpack_dict(data)) == comparable(plain(declared.parse(data)))


def test_constants_defaults_and_text():
    declared = c.Struct(
        c.Const(b"MZ"),
        "v" / c.Const(3, c.Int16ul),
        "d" / c.Default(c.Byte, 9),
        "s" / c.PaddedString(3, "utf8"),
    )
    assert bl.Codec(bl.from_construct(declared)).pack(s="é") == declared.build({"s": "é"})


@pytest.mark.parametrize("modulus", [0, -4])
def test_an_alignment_that_is_not_positive_is_named(modulus):
    with pytest.raises(bl.SchemaError, match=r"a: .* modulus is not positive"):
        bl.from_construct(c.Struct("a" / c.Aligned(modulus, c.Byte)))


def test_every_part_that_can_not_be_taken_is_named():
    declared = c.Struct(
        "n" / c.Optional(c.Byte),
        "in" / c.Struct("data" / c.Bytes(lambda context: 1), "more" / c.Bytes(c.this._.n)),
        "bits" / c.BitStruct("x" / c.GreedyRange(c.Bit)),
    )
    with pytest.raises(bl.SchemaError) as caught:
        bl.from_construct(declared)
    assert [problem.path for problem in caught.value.problems] == ["n", "in.data", "bits.x"]
    with pytest.raises(bl.SchemaError, match="needs a Struct"):
        bl.from_construct(c.Byte)
