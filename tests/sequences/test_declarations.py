"""Keys that don't go together, and what a fixed layout can't have."""

import pytest
from support import problems

import bitlayout as bl

BYTE = {"width": 8}
INNER = {"sequential": True, "fields": {"a": BYTE}}


@pytest.mark.parametrize(
    ("keys", "key", "words"),
    [
        ({"at": 8}, "at", "nested fixed"),
        ({"type": "bytes"}, None, "needs a size, a width or a terminator"),
        ({"width": 8, "size": 2}, "size", "use width or fill"),
        ({"width": 8, "count": "n", "fill": 2}, "fill", "can't go with 'count'"),
        ({"type": "text", "size": 2, "terminator": "00"}, "terminator", "nul_terminated"),
        ({"type": "text", "charset": "utf-16-le", "terminator": "00"}, "terminator", "'00 00'"),
        ({"type": "text", "size": 2, "charset": "klingon"}, "charset", "text codecs"),
        ({"type": "bytes", "size": 2, "scale": 2}, "scale", "not for bytes"),
        ({"type": "bytes", "size": {"prefix": {"type": "float16"}}}, "size", "one number"),
        ({"type": "bytes", "size": -1}, "size", "0 or more"),
        ({"type": "bytes", "skip": 3, "size": 2}, None, "add align: 1, or 5 more bits"),
        ({"type": "text", "skip": 4, "width": 16}, None, "must start on a byte"),
        ({"type": INNER, "skip": 1}, None, "must start on a byte"),
        ({"type": INNER, "rest": True}, "rest", "needs 'size'"),
        ({"type": "top"}, "type", "without end"),
        ({"type": "nothing"}, "type", "unknown type"),
        ({"encoding": "vlq", "type": "int"}, "encoding", "no sign"),
        ({"value": "n", "width": 8}, "width", "takes no bits"),
        ({"switch": "n"}, "switch", "needs 'cases'"),
        ({"switch": "n", "cases": {1: BYTE, "0x01": BYTE}}, "cases", "twice"),
        ({"switch": "n", "cases": {1: BYTE}, "width": 8}, "width", "put it in a case"),
        ({"switch": "n", "cases": {1: {"width": 8, "max": 300}}}, "cases.1.max", "out of range"),
        ({"switch": "n", "cases": {1: {"when": "n"}}}, "cases.1.when", "not for a case"),
        ({"width": 8, "seek": 1, "origin": "n"}, "origin", "no window"),
        ({"width": 8, "seek": "x"}, "seek", "by way of itself"),
        ({"width": 8, "count": "n", "checksum": "CRC-8"}, "checksum", "single number"),
    ],
)
def test_a_fault_is_laid_at_its_key(keys, key, words):
    top = {"sequential": True, "fields": {"n": BYTE, "x": keys, "after": BYTE}}
    (problem,) = problems({"layouts": {"top": top}})
    assert problem.path == ".".join(filter(None, ["layouts.top.fields.x", key]))
    assert words in problem.message


@pytest.mark.parametrize(
    "keys",
    [
        {"type": "bytes", "size": 2},
        {"count": "n"},
        {"count": {"prefix": 8}},
        {"when": "n > 1"},
        {"value": 0},
        {"align": 2},
        {"seek": 0},
        {"encoding": "leb128"},
        {"type": INNER},
    ],
)
def test_a_fixed_layout_says_to_add_the_key(keys):
    (problem,) = problems({"fields": {"n": BYTE, "x": keys}})
    assert "add sequential: true" in problem.message


@pytest.mark.parametrize(
    "keys", [{"union": True}, {"width": 8}, {"bit_order": "msb0"}, {"reset": 0}]
)
def test_layout_keys_that_need_a_fixed_size(keys):
    (problem,) = problems(INNER | keys)
    assert problem.path in keys


def test_every_fault_is_reported_at_once():
    fields = {"a": {"width": 8, "max": 999}, "b": {"type": "bytes", "size": "z"}, "c": {"count": "a", "fill": 1}}  # fmt: skip
    found = problems({"sequential": True, "requires": ["y"], "fields": fields})
    assert [one.path for one in found] == ["fields.a.max", "fields.b.size", "fields.c.fill", "requires[0]"]  # fmt: skip


def test_a_start_that_the_data_decides_is_checked_in_the_data(engine):
    fields = {"n": BYTE, "bits": {"count": "n"}, "name": {"type": "text", "width": 8}}
    codec = bl.Codec({"sequential": True, "fields": fields}, engine=engine)
    assert codec.unpack(b"\x08\xffa").name == "a"
    with pytest.raises(bl.DecodeError, match="name: must start on a byte, but starts at bit 3"):
        codec.unpack(b"\x03\xffa")
    with pytest.raises(bl.EncodeError, match="name: must start on a byte"):
        codec.pack(bits=[1, 1, 1])
