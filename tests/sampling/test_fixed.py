"""`codec.random` for layouts of fixed size. Python itself judges each `requires`."""

import math
from random import Random

import pytest
from support import CATALOGS
from support.random_layouts import random_layout

import bitlayout as bl

DESCRIPTOR = {
    "width": 128,
    "reset": 1 << 127 | 0xD5 << 104,
    "fields": {
        "address": {"width": 60, "scale": 16},
        "kind": {"width": 16, "enum": {"READ": 0, "WRITE": 7, "LINK": 0x8100}},
        "length": {"at": 80, "width": 16, "offset": 1, "max": 32768, "when": {"kind": [0, 7]}},
        "hops": {"at": 80, "width": 8, "type": "int", "min": -3, "missing": 127, "when": {"kind": "LINK"}},
        "day": {"at": 96, "width": 8, "encoding": "bcd", "min": 1, "max": 31},
        "magic": {"at": 104, "width": 8, "const": 0xD5},
        "crc": {"at": 112, "width": 8, "checksum": "CRC-8/SMBUS"},
    },
}  # fmt: skip


def drawn(codec, count, **fields):
    rng = Random(1)
    records = [codec.random(rng, **fields) for _ in range(count)]
    assert [problem for record in records for problem in codec.violations(record)] == []
    return records


def test_it_reaches_every_arm_label_and_bound(engine):
    records = drawn(bl.Codec(DESCRIPTOR, engine=engine), 400)
    assert {record.kind.name for record in records} == {"READ", "WRITE", "LINK"}
    assert {record.address for record in records} >= {0, 2**64 - 16}
    assert {record.length for record in records} >= {1, 32768, None}
    assert {record.hops for record in records if record.kind == 0x8100} >= {-3, 126, None}
    assert {record.day for record in records} == set(range(1, 32))
    assert len({record.address for record in records}) > 250


def test_arms_that_take_one_number_of_a_wide_selector():
    inner = {"fields": {"type": {"width": 32}}}
    arms = {f"f{n}": {"at": 32, "width": 8, "when": {"h.type": n * 99991}} for n in range(1, 9)}
    arms["usual"] = {"at": 40, "width": 8, "when": {"h.type": {"not": 123456}}}
    codec = bl.Codec({"fields": {"h": {"type": inner}, **arms}})
    records = drawn(codec, 400)
    assert {name for record in records for name in arms if record[name] is not None} == set(arms)
    assert any(record.usual is None for record in records)


def test_given_fields_are_kept_and_choose_their_arm():
    codec = bl.Codec(DESCRIPTOR)
    records = drawn(codec, 30, length=512, address=0x1000)
    assert {(r.length, r.address, r.kind.name) for r in records} == {
        (512, 0x1000, "READ"),
        (512, 0x1000, "WRITE"),
    }
    assert {(r.hops, r.kind.name) for r in drawn(codec, 5, hops=None)} == {(None, "LINK")}
    assert {r.address for r in drawn(codec.raw, 5, address=3)} == {3}


def test_nested_layouts_and_arrays_may_be_given_in_part():
    inner = {"fields": {"a": {"width": 8}, "b": {"width": 8, "max": 9}}}
    codec = bl.Codec({"fields": {"pairs": {"type": inner, "count": 2}}})
    records = drawn(codec, 60, pairs=[{"a": 1}, None])
    assert {record.pairs[0].a for record in records} == {1}
    assert {record.pairs[0].b for record in records} > {0, 1, 9}


def test_the_same_seed_gives_the_same_records():
    first, second = (drawn(bl.Codec(DESCRIPTOR), 20) for _ in range(2))
    assert list(map(bytes, first)) == list(map(bytes, second))


def test_floats_are_finite_and_text_is_plain():
    fields = {"x": {"type": "float16"}, "name": {"type": "text", "width": 32}}
    records = drawn(bl.Codec({"fields": fields}), 200)
    assert all(math.isfinite(record.x) and record.name.isascii() for record in records)
    assert {65504.0, -65504.0, 0.0} <= {record.x for record in records}
    assert {len(record.name) for record in records} == set(range(5))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"lenght": 1}, "did you mean 'length'"),
        ({"length": 40000}, "at most 32768"),
        ({"kind": 3}, "must be READ, WRITE or LINK"),
        ({"kind": "LINK", "length": 4}, "has length, which depends on kind"),
        ({"magic": 1}, "must be 213"),
    ],
)
def test_what_no_record_can_have(fields, words):
    with pytest.raises(bl.EncodeError, match=words):
        bl.Codec(DESCRIPTOR).random(Random(1), **fields)


def test_a_seed_is_no_generator():
    with pytest.raises(bl.LayoutError, match=r"random\.Random"):
        bl.Codec(DESCRIPTOR).random(1)


def test_random_and_built_in_layouts():
    codecs = [bl.Codec(random_layout(Random(seed))) for seed in range(100)]
    # ELF's four bodies take many attempts each, and `file` holds any of them.
    codecs += [codec for name in CATALOGS if name != "elf" for codec in bl.load(name).values()]
    for codec in [*codecs, bl.load("elf")["file"]]:
        assert len(drawn(codec, 2)) == 2


WIDE = {name: {"width": width} for name, width in zip("abcde", (64, 32, 32, 16, 3), strict=True)}


@pytest.mark.parametrize(
    "rules",
    [
        ["b * d % 16 == 0", "b > 0", "d > 0"],
        ["a % 4096 == 0", "a + b <= 1 << 40", "b % 512 == 0", "b >= 512"],
        ["a == b * d", "b % 16 == 0", "d >= 2"],
        ["b + c + d == 100000"],
        ["d < c < b < a < 1000"],
        ["b == c", "c == d", "d > 60000"],
        ["b & (b - 1) == 0 and b != 0"],
        ["a & 0xFFF000FFF == 0x123000456"],
        ["popcount(a) == 5"],
        ["b % 1000 == 777", "(b + c) % 4097 == 0"],
        ["a % (16 << e) == 0", "d * (1 << e) <= 256", "d * (1 << e) % 16 == 0", "d > 0"],
        ["a % 4096 + b <= 4096", "b > 64"],
        ["a >> 12 == (a + b - 1) >> 12", "b > 1"],
        ["c % d == 0", "d > 2", "c > d"],
        ["b * c == 1 << 20"],
        ["b ^ c == 0xDEADBEEF"],
        ["(d + 7) // 8 == b", "b > 10"],
        ["b in (100, 2000, 30000)", "c != b and c // 2 == b // 2"],
        ["e == 0 or b % 128 == 0", "(c == 77777 if e > 3 else c < 5)"],
        ["max(b, c) - min(b, c) == 12345", "abs(d - 1000) < 3"],
    ],
    ids=" and ".join,
)
def test_requires(rules):
    codec = bl.Codec({"fields": WIDE, "requires": rules})
    records = drawn(codec, 20)
    for record in records:
        names = {**codec.unpack_dict(bytes(record)), "popcount": int.bit_count}
        assert all(eval(rule, names) for rule in rules)
    assert len(set(map(bytes, records))) == 20


def test_a_tensor_map_with_arrays_labels_and_a_nested_rule():
    box = {"fields": {"size": {"width": 8, "offset": 1, "count": 3}}, "requires": ["size[1] <= size[0]"]}  # fmt: skip
    fields = {
        "address": {"width": 64},
        "element": {"width": 4, "enum": {"U8": 1, "F16": 2, "F32": 4, "F64": 8}},
        "swizzle": {"width": 12, "enum": {"NONE": 0, "B32": 32, "B64": 64, "B128": 128}},
        "dim": {"width": 32, "offset": 1, "count": 3},
        "stride": {"width": 36, "scale": 16, "count": 2},
        "box": {"type": box},
        "gain": {"type": "float32"},
    }
    rules = [
        "address % (128 if swizzle != 'NONE' else 16) == 0",
        "box.size[0] * element % 16 == 0",
        "swizzle == 'NONE' or box.size[0] * element <= swizzle",
        "stride[0] >= dim[0] * element",
        "stride[1] >= stride[0] * dim[1]",
        "box.size[0] <= dim[0] and box.size[1] <= dim[1] and box.size[2] <= dim[2]",
        "gain > 1 and gain < 2",
    ]
    codec = bl.Codec({"fields": fields, "requires": rules})
    records = drawn(codec, 70)
    assert len({(record.element, record.swizzle) for record in records}) == 16
    assert len({record.gain for record in records}) > 20
    assert {r.dim[0] for r in drawn(codec, 5, dim=[640, 480, 3], swizzle="B64")} == {640}


def test_rules_that_nothing_satisfies():
    codec = bl.Codec({"fields": WIDE, "requires": ["b * 2 == c * 4 + 1"]})
    with pytest.raises(bl.EncodeError, match=r"found no .* satisfies b \* 2 == c \* 4 \+ 1"):
        codec.random(Random(1))
