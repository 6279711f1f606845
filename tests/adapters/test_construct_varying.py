"""`from_construct` of declarations that vary in size, held to construct itself."""

import random

import construct as c
import pytest
from construct import len_, obj_, this
from support.random_constructs import Drawer, likely_bytes, parsed

import bitlayout as bl


def plain(value):
    """With no padding, absent member or label, which the two libraries show in their own ways."""
    if isinstance(value, dict):
        named = {k: v for k, v in value.items() if not k.startswith(("_", "unnamed_"))}
        if list(named) == ["items"]:  # A row of a fixed array of arrays.
            return plain(named["items"])
        return {key: plain(item) for key, item in named.items() if item not in (None, [], ())}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, c.EnumIntegerString):
        return int(value)
    return "NaN" if value != value else value


def holds(declared, *kinds):
    inner = [vars(declared).get(key) for key in ("subcon", "thensubcon", "elsesubcon", "default")]
    inner += [*vars(declared).get("subcons", ()), *vars(declared).get("cases", {}).values()]
    return isinstance(declared, kinds) or any(holds(part, *kinds) for part in inner if part)


def assert_agree(declared, codec, data):
    """True if both read it. construct ends a GreedyRange at a bad element, and we refuse that."""
    theirs = parsed(declared, data)
    try:
        record = codec.unpack_from(data)
        ours = codec.unpack_dict(bytes(record))
    except bl.DecodeError:
        assert theirs is None or holds(declared, c.GreedyRange)
        return False
    if theirs is None:  # What can't be worked out is None to us, and a rule on it holds.
        assert holds(declared, c.Computed, c.Check)
        return False
    assert plain(ours) == plain(theirs[0])
    assert holds(declared, c.Pointer) or len(bytes(record)) == theirs[1]
    return True


def assert_builds_alike(declared, codec, data):
    value = declared.parse(data)
    try:
        built = declared.build(value)
    except c.ConstructError:
        return
    # A value may not survive construct's own building, as when padding was read as elements.
    if (again := parsed(declared, built)) and plain(again[0]) == plain(value):
        assert codec.pack(codec.unpack_dict(built)) == built


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_random_declarations(first, engine):
    taken = agreed = 0
    for seed in range(first, first + 30):
        rng = random.Random(seed)
        declared = Drawer(rng).struct()
        try:
            codec = bl.Codec(bl.from_construct(declared), engine=engine)
        except bl.SchemaError as error:
            assert all("can't be part of a layout" in p.message for p in error.problems), seed
            continue
        taken += 1
        for _ in range(12):
            data = likely_bytes(rng)
            if assert_agree(declared, codec, data):
                agreed += 1
                if not holds(declared, c.Pointer):
                    assert_builds_alike(declared, codec, data)
                damaged = bytearray(data[: parsed(declared, data)[1]])
                assert_agree(declared, codec, bytes(damaged[: rng.randrange(len(damaged))]))
                damaged[rng.randrange(len(damaged))] ^= 1 << rng.randrange(8)
                assert_agree(declared, codec, bytes(damaged))
    assert taken > 22 and agreed > 100


OPTION = c.Struct(
    "tag" / c.Enum(c.Byte, BATTERY=1, NOTE=2),
    "value" / c.Prefixed(c.Byte, c.Switch(this.tag, {"BATTERY": c.Int16ul, "NOTE": c.GreedyString("utf8")})),
)  # fmt: skip
BUILT = [
    (c.Struct("name" / c.PascalString(c.VarInt, "utf8"), "n" / c.Rebuild(c.Byte, len_(this.samples)),
              "samples" / c.Int16sl[this.n], "options" / c.GreedyRange(OPTION)),
     {"name": "é", "samples": [1, -1], "options": [{"tag": "NOTE", "value": "hi"}, {"tag": "BATTERY", "value": 3}]}),
    (c.Struct("n" / c.Rebuild(c.Byte, 2 * len_(this.rest) + 1), "rest" / c.GreedyBytes), {"rest": b"abc"}),
    (c.Struct("n" / c.Rebuild(c.Byte, len_(this.s)), "s" / c.PaddedString(this.n, "utf8")), {"s": "a\0b"}),
    (c.Struct("a" / c.CString("utf8"), "b" / c.Aligned(4, c.CString("utf8")), "c" / c.Byte), {"a": "xy", "b": "z", "c": 1}),
    (c.AlignedStruct(4, "a" / c.CString("ascii"), "b" / c.VarInt, "c" / c.Byte), {"a": "abcd", "b": 300, "c": 1}),
    (c.Struct("at" / c.Byte, "far" / c.Pointer(this.at, c.CString("utf8")), "b" / c.Byte), {"at": 4, "far": "hi", "b": 1}),
    (c.Struct("d" / c.Default(c.VarInt, 300), c.Const("v1", c.CString("utf8")), c.Padding(2), c.Terminated), {}),
    (c.Struct("rows" / c.Array(2, c.Array(this._index + 1, c.Byte)), "at" / c.Tell), {"rows": [[1], [2, 3]]}),
    (c.Struct("bits" / c.Bitwise(c.RepeatUntil(obj_ == 0, c.Nibble)), "b" / c.Byte), {"bits": [3, 0], "b": 1}),
]  # fmt: skip


@pytest.mark.parametrize(("declared", "given"), BUILT)
def test_packing_fills_in_what_construct_does(declared, given, engine):
    codec = bl.Codec(bl.from_construct(declared), engine=engine)
    assert codec.pack(given) == declared.build(given)
    assert assert_agree(declared, codec, declared.build(given))


def test_pointers_count_from_the_start_or_the_end_of_the_input(engine):
    inner = c.Struct("at" / c.Byte, "x" / c.Pointer(this.at, c.Byte))
    declared = c.Struct("last" / c.Pointer(-1, c.Byte), "in" / c.Prefixed(c.Byte, inner))
    codec = bl.Codec(bl.from_construct(declared), engine=engine)
    assert codec.unpack_dict(b"\4\2abcd") == {"last": 100, "in": {"at": 2, "x": 97}}
    assert assert_agree(declared, codec, b"\4\2abcd")


class Described(c.Struct):
    """A subclass that only adds conveniences."""


class Backwards(c.Struct):
    def _parse(self, stream, context, path):
        raise NotImplementedError


def test_a_subclass_is_taken_unless_it_reads_in_its_own_way():
    assert list(bl.from_construct(Described("a" / c.VarInt)).fields) == ["a"]
    with pytest.raises(bl.SchemaError, match="Backwards has no equivalent"):
        bl.from_construct(Backwards("a" / c.VarInt))


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (c.Bytes(lambda context: context.n), "a lambda"),
        (c.Rebuild(c.Byte, lambda context: 1), "a lambda"),
        (c.Bytes(this.n / 2), "use //"),
        (c.Bytes(this.later), "no earlier field"),
        (c.Bytes(this._.n), "no field of the declaration"),
        (c.Bytes(this.kind), "an Enum"),
        (c.Bytes(len_(this.name)), "counts characters"),
        (c.Bytes(this._index), "_index"),
        (c.Array(2, c.Struct("a" / c.Byte[1], "b" / c.Bytes(this._index))), "_index"),
        (c.Array(2, c.Aligned(4, c.VarInt)), "member of a Struct"),
        (c.Struct("a" / c.GreedyRange(c.Const(b"a")), "b" / c.Byte), "until an element fails"),
        (c.Padded(4, c.GreedyBytes), "reads past"),
        (c.NullTerminated(c.GreedyBytes, include=True), "include"),
        (c.BitStruct("in" / c.Struct("a" / c.Bit, "b" / c.Bit[this.a])), "starts on a byte"),
        (c.Array(this.n, c.Byte, discard=True), "discards"),
        (c.Optional(c.Byte), "Select has no equivalent"),
    ],
)
def test_what_can_not_be_taken_is_named(part, words):
    head = "n" / c.Byte, "kind" / c.Enum(c.Byte, A=1), "name" / c.CString("utf8")
    with pytest.raises(bl.SchemaError, match=words) as caught:
        bl.from_construct(c.Struct(*head, "x" / part, "later" / c.Pass))
    assert [problem.path[0] for problem in caught.value.problems] == ["x"]
