"""Declarations that are refused, and the words they are refused in."""

import itertools

import pytest
from hypothesis import given, settings
from support import draws, problems
from support.random_layouts import randoms

import bitlayout as bl

BYTE = {"fields": {"x": {"width": 8}}}
TAG = {"at": "31:28"}


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ({"widht": 8}, "unknown key 'widht'; did you mean 'width'?"),
        ({"width": True}, "True is not an integer"),
        ({"width": 3.5}, "3.5 is not an integer"),
        ({"width": 0}, "must be 1 or more"),
        ({"at": "010"}, "leading zero"),
        ({"at": "7-4"}, "not a bit position"),
        ({"at": "7:4", "width": 3}, "'at' covers 4 bits"),
        ({"at": ["7:4", 5]}, "lists bit 5 twice"),
        ({"at": 1, "skip": 1}, "can't go with 'at'"),
        ({"at": "35:32"}, "past the layout's width of 32"),
        ({"stride": 2}, "add 'count'"),
        ({"width": 4, "count": 2, "stride": 3}, "elements overlap"),
        ({"type": "uint8"}, "give the bits as 'width'"),
        ({"type": "flaot16"}, "did you mean 'float16'?"),
        ({"type": "float16", "width": 8}, "its type takes 16"),
        ({"type": "bytes", "at": "11:4"}, "whole aligned bytes"),
        ({"width": 12, "byte_order": "big"}, "whole aligned bytes"),
        ({"type": {**BYTE, "byte_order": "big", "bit_order": "msb0"}, "at": 1}, "whole aligned"),
        ({"type": "pow2", "width": 13}, "at most 12 bits"),
        ({"enum": {"A": 2}}, "A = 2 can't be stored in 1 bits"),
        ({"enum": {"10": 1}}, "reads as a number"),
        ({"enum": {"_x_": 1}}, "IntEnum reserves"),
        ({"enum": {"A": 1}, "scale": 2}, "no scale or offset"),
        ({"scale": 0}, "can't be 0"),
        ({"rounding": "up"}, "only for float formats"),
        ({"overflow": "saturate"}, "only for float"),
        ({"access": "r"}, "must be 'rw', 'ro'"),
        ({"width": 4, "default": 16}, "allowed: 0 to 15"),
        ({"width": 4, "default": 1, "min": 2}, "outside the field's own min and max"),
        ({"width": 4, "min": 3, "max": 2}, "no value of this field"),
        ({"const": 1, "default": 0}, "differs from const"),
        ({"count": 2, "default": [1, 0, 1]}, "3 values for 2 elements"),
        ({"type": BYTE, "default": {"y": 1}}, "no field 'y'"),
        ({"when": {"tga": 1}}, "did you mean 'tag'?"),
        ({"when": {"tag": 16}}, "allowed: 0 to 15"),
        ({"when": {"a": 1}}, "cycle"),
        (8, "write a mapping"),
    ],
)
def test_a_field(field, words):
    (problem,) = problems({"width": 32, "fields": {"a": field, "tag": TAG}})
    assert problem.path.startswith("fields.a")
    assert words in problem.message


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        ({**BYTE, "byte_order": "big"}, "bit_order must be stated"),
        ({**BYTE, "byte_order": "big", "bit_order": "lsb0"}, "every field states its bits"),
        ({**BYTE, "word_width": 16}, "not whole 16-bit words"),
        ({**BYTE, "reset": 256}, "does not fit"),
        ({"fields": {}}, "is empty"),
        ({"bit_order": "msb0", "fields": {"a": {"type": BYTE}}}, "states no order"),
        (
            {"reset": 1, "fields": {"a": {"width": 2, "default": 2}}},
            "contradicts the layout's reset",
        ),
        (
            {"union": True, "fields": {"a": {"default": 1}, "b": {"const": 0}}},
            "'a' and 'b' contradict",
        ),
        ({"layouts": {}}, "no layout"),
        ({"format": 2, "layouts": {"a": BYTE}}, "a later bitlayout"),
        (
            {"layouts": {"a": BYTE}, "map": [{"name": "A", "address": 0, "layout": "b"}]},
            "no layout 'b'",
        ),
        ({"layouts": {"a": {"fields": {"x": {"type": "a"}}}}}, "cycle (a -> a)"),
    ],
)
def test_a_layout(layout, words):
    (problem,) = problems(layout)
    assert words in problem.message


def test_an_overlap_names_both_fields_and_the_bits():
    (problem,) = problems({"fields": {"speed": {"at": "7:0"}, "gear": {"at": "9:6"}}})
    assert str(problem) == (
        "fields.gear: 'gear' (at 9:6) overlaps 'speed' (at 7:0) in bits 7:6; "
        "move one, or declare the overlap with 'view', 'union' or 'when'"
    )


def test_a_broken_field_causes_no_errors_in_those_after_it():
    fields = {"a": {"widht": 8}, "b": {"width": 8}, "c": {"at": "3:0"}, "d": {"when": {"a": 1}}}
    assert [problem.path for problem in problems({"fields": fields})] == ["fields.a.widht"]


@settings(max_examples=draws(300))
@given(randoms)
def test_overlaps_are_exactly_the_pairs_that_can_coexist_on_a_bit(rng):
    fields = {"s": {"at": "41:40"}, "t": {"at": 42, "when": {"s": [1, 2]}}, "u": {"at": 43}}
    conditions = [
        {},
        {"s": [0]},
        {"s": [1, 3]},
        {"t": [0]},
        {"t": [1]},
        {"u": [1], "s": [2]},
        {"u": [0]},
    ]
    bits, states = {}, {}
    for name in "abcde":
        at, width, count, stride = (
            rng.randint(*ends) for ends in ((0, 20), (1, 3), (1, 3), (3, 7))
        )
        when = rng.choice(conditions)
        fields[name] = {"at": at, "width": width, "count": count, "stride": stride, "when": when}
        bits[name] = {at + i * stride + bit for i in range(count) for bit in range(width)}
        states[name] = {
            (s, t, u)
            for s, t, u in itertools.product(range(4), range(2), range(2))
            if all(
                {"s": s, "t": t if s in (1, 2) else None, "u": u}[k] in v for k, v in when.items()
            )
        }
    pairs = itertools.combinations("abcde", 2)
    wanted = {(a, b) for a, b in pairs if bits[a] & bits[b] and states[a] & states[b]}
    try:
        bl.Codec({"fields": fields})
        found = set()
    except bl.SchemaError as error:
        found = {tuple(problem.message.split("'")[3:0:-2]) for problem in error.problems}
    assert found == wanted
