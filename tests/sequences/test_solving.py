"""What packing works out, and what it refuses."""

from typing import Annotated

import pytest

import bitlayout as bl

N = {"width": 8}
FIXED = {"fields": {"a": N}}


def blob(size, **keys):
    return {"type": "bytes", "size": size, **keys}


# A structure that has grown with each version, and whose length says which fields it has.
VERSIONED = {
    "n": N,
    "a": {**N, "when": "n >= 2"},
    "b": {"width": 16, "when": "n > 2"},
    "extra": blob("n - position()"),
}
COUNTS_ITSELF = {"sequential": True, "fields": {"n": {"encoding": "leb128"}, "x": blob("n - position()")}}  # fmt: skip
LENGTHS = {"n": N, "lengths": {**N, "count": "n"}, "x": blob("lengths[index()]", count="n")}


def packed(fields, given, engine, requires=()):
    codec = bl.Codec({"sequential": True, "fields": fields, "requires": requires}, engine=engine)
    return codec.pack(given).hex(" ")


@pytest.mark.parametrize(
    ("fields", "given", "data"),
    [
        ({"n": {**N, "default": 9}, "x": blob("n")}, {"x": b"a"}, "01 61"),
        ({"n": N, "x": blob("n")}, {"n": 2}, "02 00 00"),
        ({"n": N, "x": blob("n - 2")}, {}, "02"),
        ({"n": N, "x": blob("10 - n")}, {"x": b"a"}, "09 61"),
        ({"n": {**N, "type": "pow2"}, "x": blob("n")}, {"x": b"ab"}, "01 61 62"),
        ({"n": {**N, "scale": 4}, "x": {"type": FIXED, "size": "n", "rest": True}}, {}, "01 00 00 00 00"),
        ({"n": N, "x": {**N, "count": "n", "default": 7}, "y": blob("n")}, {"y": b"ab"}, "02 07 07 61 62"),
        ({"n": N, "x": {**N, "count": "n", "default": [1, 2]}}, {}, "02 01 02"),
        ({"x": {**N, "count": 0}, "y": N}, {}, "00"),
        ({"x": {**N, "fill": 2, "const": 5}}, {}, "05 05"),
        ({"n": N, "x": blob("n", const="cafe")}, {}, "02 ca fe"),
        ({"w": {**N, "default": 1}, "n": N, "x": blob("n * w")}, {"x": b"ab"}, "01 02 61 62"),
        ({"big": N, "n": N, "x": blob("n * (2 if big else 1)")}, {"x": b"ab"}, "00 02 61 62"),
        ({"h": {"type": FIXED}, "x": blob("h.a")}, {"x": b"ab"}, "02 61 62"),
        ({"n": N, "x": {"type": "text", "size": "n", "encoding": "nul_terminated"}}, {"x": "a"}, "02 61 00"),
        ({"x": {"type": "text", "size": 3, "encoding": "space_padded"}}, {"x": "a"}, "61 20 20"),
        ({"f": N, "a": {**N, "when": "f"}, "b": {**N, "when": {"f": 3}}}, {"b": 9}, "03 00 09"),
        ({"f": N, "a": {**N, "when": {"f": [1, 2]}}, "b": {**N, "when": {"f": [2, 3]}}}, {"a": 8, "b": 9}, "02 08 09"),
        ({"f": N, "g": {**N, "when": {"f": 1}}, "b": {**N, "when": {"g": 2}}}, {"b": 9}, "01 02 09"),
        ({"t": blob(1), "b": {**N, "when": {"t": "10"}}}, {"b": 9}, "10 09"),
        ({"n": {"width": 16}, "a": {**N, "when": "n > 1000"}, "x": {"value": "n"}, "y": blob("n * 0")}, {"a": 1}, "e9 03 01"),
        ({"n": N, "a": {**N, "when": "n > 2"}, "x": {"type": FIXED, "size": "n", "rest": True}}, {"a": 1}, "03 01 00 00 00"),
        ({"a": N, "b": {**N, "when": "remaining() > 0"}}, {"b": 2}, "00 02"),
        ({"a": N, "b": {**N, "when": "remaining() > 0"}}, {}, "00"),
        ({"x": {"size": 3, "type": {"sequential": True, "fields": {"a": N, "b": blob("remaining()")}}}}, {}, "00 00 00"),
        ({"n": {"encoding": "leb128"}, "x": blob("n - position()")}, {"x": bytes(127)}, "81 01" + " 00" * 127),
        ({"x": {"size": 129, "type": COUNTS_ITSELF}}, {"x": {"x": bytes(127)}}, "81 01" + " 00" * 127),
        (VERSIONED, {}, "01"),
        (VERSIONED, {"a": 7}, "02 07"),
        (VERSIONED, {"b": 9}, "04 00 09 00"),
        (VERSIONED, {"b": 9, "extra": b"x"}, "05 00 09 00 78"),
        ({"n": {**N, "default": 3}, "x": blob("n - 1", when="n > 1")}, {}, "03 00 00"),
        (LENGTHS, {"x": [b"a", b"bc"]}, "02 01 02 61 62 63"),
        ({**LENGTHS, "lengths": {**N, "count": "n", "default": 2}}, {"n": 1}, "01 00"),
        ({"table": N, "at": N, "x": {**N, "seek": "table + at"}}, {"x": 7}, "00 02 07"),
    ],
)  # fmt: skip
def test_what_is_worked_out(fields, given, data, engine):
    assert packed(fields, given, engine) == data


def test_an_equality_solves_the_field_that_stands_alone(engine):
    fields = {"total": N, "a": N, "b": N}
    assert packed(fields, {"a": 2}, engine, ["a + b == total"]) == "02 02 00"
    assert packed(fields, {"total": 5, "a": 2}, engine, ["a < 9 and total == a + b"]) == "05 02 03"
    assert packed(fields, {}, engine, ["total == position()"]) == "03 00 00"


@pytest.mark.parametrize(
    ("fields", "given", "words"),
    [
        ({"n": N, "x": blob("n")}, {"n": 2, "x": b"a"}, "x: has 1 byte, but its size, n, is 2"),
        ({"n": N, "x": blob("n // 2")}, {"x": b"a"}, "x: has 1 byte, but its size is 0"),
        ({"n": N, "m": N, "x": blob("n + m")}, {"x": b"a"}, "x: has 1 byte"),
        ({"n": N, "x": blob("n"), "y": blob("n")}, {"x": b"a", "y": b"ab"}, "y: has 2 bytes"),
        ({"n": {**N, "max": 1}, "x": blob("n")}, {"x": b"ab"}, "n: can't hold"),
        ({"n": {**N, "missing": 1}, "x": blob("n")}, {"x": b"a"}, "missing"),
        ({"n": {"width": 64}, "x": blob("n")}, {"n": 2**40}, "1 GiB"),
        ({"n": {"width": 64}, "x": {**N, "count": "n"}}, {"n": 2**40}, "1 GiB"),
        (
            {"f": N, "a": {**N, "when": "f == 1"}},
            {"a": 1},
            "a: exists only when f == 1, but f is 0",
        ),
        ({"f": N, "a": {**N, "when": {"f": [1, 2]}}}, {"a": 1}, "a: exists only when"),
        ({"x": {"type": "text", "terminator": "00"}}, {"x": "a\0b"}, "holds its terminator"),
        ({"x": {"type": "bytes", "terminator": "61 61"}}, {"x": b"ba"}, "holds its terminator"),
        ({"x": {"type": "text", "size": 1, "charset": "ascii"}}, {"x": "é"}, "ascii can't store"),
        (
            {"x": {**N, "until": "item == 0"}, "y": N},
            {"x": [1, 2]},
            "x: must end with an element for which item == 0",
        ),
        ({"n": N, "m": N, "x": blob("n * m")}, {"n": 0, "x": b"a"}, "n is 0, m is not given"),
        (VERSIONED, {"extra": b"x"}, "a: is not given, but exists when n >= 2, and n is 2"),
        ({"x": {**N, "until": "item == 0"}}, {"x": [0, 0]}, "with 1 element, not 2"),
        ({"x": blob("remaining()"), "y": N}, {"x": b"a"}, "when it is read back"),
        ({"k": N, "x": {"switch": "k", "cases": {0: None}}}, {"x": 1}, "takes no value"),
        ({"k": N, "x": {"switch": "k", "cases": {1: N}}}, {"x": 1}, "no case for k 0"),
        ({"x": {**N, "count": {"prefix": 8}}}, {"x": "ab"}, "needs a list"),
        ({"x": blob(1)}, {"y": 1}, "has no field 'y'"),
        ({"x": N, "c": {**N, "checksum": "CRC-8"}}, {"x": 1, "c": 0}, "leave it out"),
    ],
)
def test_what_is_refused(fields, given, words, engine):
    with pytest.raises(bl.EncodeError, match=words):
        packed(fields, given, engine)


def test_a_length_that_nothing_solves_suits_what_is_given_even_unchecked(engine):
    fields = {"n": N, "a": {**N, "when": "n > 0"}, "x": blob("n - 1", when="n > 1")}
    codec = bl.Codec({"sequential": True, "fields": fields}, check="none", engine=engine)
    assert codec.pack(a=7) == b"\x01\x07"


def test_an_edit_keeps_an_array_of_lengths_up_to_date(engine):
    entries = {"type": FIXED, "count": "n"}
    fields = {"n": N, "entries": entries, "x": blob("entries[index()].a", count="n")}
    record = bl.Codec({"sequential": True, "fields": fields}, engine=engine).unpack(b"\x01\x01a")
    record.x = [b"abc"]
    with pytest.raises(bl.EncodeError, match="has 3 bytes"):
        record.entries[0].a = 2
    assert bytes(record) == b"\x01\x03abc"


def test_an_edit_solves_and_checks_the_rules_of_what_it_assigns(engine):
    write = {
        "sequential": True,
        "requires": ["length == 2 * n", "unit < 5", "copy == unit"],
        "fields": {"unit": N, "copy": N, "n": N, "length": N, "words": {"width": 16, "fill": "length"}},
    }  # fmt: skip
    fields = {"writes": {"type": write, "fill": "remaining()"}}
    record = bl.Codec({"sequential": True, "fields": fields}, engine=engine).unpack(b"")
    record.writes = [{"unit": 3, "words": [7]}]
    assert bytes(record).hex(" ") == "03 03 01 02 07 00"
    with pytest.raises(bl.EncodeError, match=r"writes\[0\]: requires unit < 5"):
        record.writes = [{"unit": 5}]
    record.writes[0].unit = 4
    record.writes[0].words = [7, 8]
    assert bytes(record).hex(" ") == "04 03 02 04 07 00 08 00"


def test_a_class_that_names_its_parent_can_be_edited(engine):
    class Body(bl.Record, sequential=True):
        data: Annotated[bytes, bl.Bits(size="parent.n")]

    class Message(bl.Record, sequential=True):
        n: Annotated[int, bl.Bits(8)]
        body: Body

    record = bl.Codec(Message, engine=engine).unpack(b"\x01a")
    record.body.data = b"abc"
    assert bytes(record) == b"\x03abc"


@pytest.mark.parametrize("orders", [{}, {"byte_order": "big", "bit_order": "msb0"}])
def test_an_edit_keeps_the_bits_that_are_left_in_a_window(orders, engine):
    fields = {
        "samples": {"width": 10, "fill": 2},
        "inner": {"type": {"fields": {"a": {"width": 3}}, **orders}, "size": 1},
        "x": blob({"prefix": 8}),
    }
    codec = bl.Codec({"sequential": True, "fields": fields, **orders}, engine=engine)
    record = codec.unpack(b"\xa5\xe7\xdb\x00")
    record.x = b"a"
    assert bytes(record) == b"\xa5\xe7\xdb\x01a"
