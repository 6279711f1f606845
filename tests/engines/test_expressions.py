"""The native engine works out `requires` as Python's own arithmetic does, and mostly by itself."""

import random
import struct

import pytest
from support import needs_native

import bitlayout as bl
from bitlayout.engines.python import PythonEngine

pytestmark = needs_native

FIELDS = {
    "a": {"width": 64},
    "b": {"width": 64, "type": "int"},
    "c": {"width": 8},
    "d": {"width": 8, "type": "int"},
    "size": {"width": 64},
    "is_negative": {"width": 8},
}
OPERATORS = "+ - * // % << >> & | ^ == != < <= > >= and or".split()  # noqa: SIM905
FUNCTIONS = {"popcount": lambda number: int(number).bit_count() // (number >= 0)}


@pytest.fixture
def asked(monkeypatch):
    """Gains an item whenever C asks Python whether a record keeps its rules."""
    calls, accepts = [], PythonEngine.accepts
    monkeypatch.setattr(PythonEngine, "accepts", lambda *given: calls.append(1) or accepts(*given))
    return calls


def passes(codec, data):
    try:
        codec.unpack(data)
    except bl.DecodeError:
        return False
    return True


def expression(rng, depth):
    if not depth:
        return rng.choice([*"aabbccdd", "0", "1", "3", "(-7)", "63", "64", str(2**64 - 1)])
    x, y, z = (expression(rng, rng.randrange(depth)) for _ in range(3))
    if rng.random() < 0.7:
        operator = rng.choice(OPERATORS)
        return f"({x} {operator} {rng.choice('cd') if operator == '<<' else y})"
    return rng.choice(
        [
            *(f"({sign} {x})" for sign in ("-", "~1 + ~1 * ", "not")),
            *(f"{name}({x})" for name in ("abs", "popcount")),
            *(f"{name}({x}, {y})" for name in ("min", "max")),
            f"(~({x} + 0))",
            f"({x} if {y} else {z})",
            f"({x} in (0, -1, 3))",
        ]
    )


def test_random_arithmetic(asked):
    rng, compared, in_c = random.Random(1), 0, 0
    for _ in range(400):
        text = expression(rng, 3)
        rule = f"{text} == (-size if is_negative else size)"
        codec = bl.Codec({"fields": FIELDS, "requires": [rule]})
        for _ in range(12):
            values = {
                "a": rng.choice([0, 5, 2**63, 2**64 - 1, rng.getrandbits(rng.randint(1, 64))]),
                "b": rng.choice([-1, -(2**63), 2**63 - 1, rng.getrandbits(40) - 2**39]),
                "c": rng.choice([0, 1, 7, 63, 64, 200]),
                "d": rng.randint(-4, 4),
            }
            start = struct.pack("<QqBb", *values.values())
            try:
                wanted = eval(text, dict(FUNCTIONS), values)
            except (ZeroDivisionError, ValueError, OverflowError):
                assert not passes(codec, start + bytes(9)), (text, values)
                continue
            if ">>" in text and not passes(
                bl.Codec({"fields": FIELDS, "requires": [f"{text} or 1"]}, engine="python"),
                start + bytes(9),
            ):
                continue  # It shifts past the limit.
            size = abs(wanted) % 2**64
            asked.clear()
            is_right = passes(codec, start + struct.pack("<Q?", size, wanted < 0))
            assert is_right == (size == abs(wanted)), (text, values)
            compared, in_c = compared + 1, in_c + (not asked)
            assert not passes(codec, start + struct.pack("<Q?", size ^ 1, wanted < 0))
    assert in_c > 0.85 * compared > 2000


POINT = {"byte_order": "big", "bit_order": "msb0", "fields": {"x": {"width": 16}}}
KINDS = {
    "mode": {"width": 8, "enum": {"OFF": 0, "ON": 1}},
    "extra": {"width": 8, "when": {"mode": "ON"}},
    "level": {"width": 8, "missing": 255},
    "volts": {"width": 8, "scale": 0.5},
    "gain": {"type": "float32"},
    "name": {"type": "text", "width": 32},
    "place": {"type": "text", "width": 32, "charset": "latin-1", "encoding": "space_padded"},
    "tag": {"type": "bytes", "width": 16},
    "masks": {"width": 4, "count": 4},
    "points": {"type": POINT, "count": 2},
    "tile": {"type": "pow2", "width": 4},
    "digit": {"width": 4, "encoding": "bcd"},
}
GIVEN = {
    "level": None, "volts": 2.5, "gain": -1.5, "name": "né", "place": "ab", "tag": b"\1\2",
    "masks": [1, 3, 7, 15], "points": [{"x": 258}, {"x": 3}], "tile": 8, "digit": 9,
}  # fmt: skip


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ("extra > 9", True),
        ("level < 0", True),
        ("mode == 'OFF' and tile == 8 and digit == 9", True),
        ("volts == 2.5 and gain < -1 and volts > gain", True),
        ("volts < 2", False),
        ("name == 'né' and len(name) == 3", True),
        ("name in ('n', 'néa')", False),
        ("place == 'ab' and place < 'b' and len(place) == 2", True),
        ("tag == b'\\x01\\x02' and tag > b'\\x01' and len(tag) == 2", True),
        ("popcount(masks) == 10 and len(masks) == 4 and masks[-1] == 15", True),
        ("points[0].x == 258 and masks[points[1].x] == 15", True),
        ("masks[points[0].x] >= 0", False),
    ],
)
def test_each_kind_of_operand_stays_in_c(asked, rule, holds):
    data = bl.Codec({"fields": KINDS}).pack(GIVEN)
    inner = {"fields": KINDS, "requires": [rule]}
    assert passes(bl.Codec(inner), data) == holds
    assert passes(bl.Codec({"fields": {"all": {"type": inner, "count": 2}}}), 2 * data) == holds
    assert not asked


@pytest.mark.parametrize(
    ("field", "value", "rule"),
    [
        ({"width": 128}, 2**100, f"x == {2**100}"),
        ({"width": 64}, 2**53 + 1, "x > 9007199254740992.0"),
        ({"type": "float32"}, float("nan"), "x != x"),
        ({"type": "text", "width": 16, "charset": "cp037"}, "  ", "x == '  '"),
        ({"type": "text", "width": 16, "charset": "latin-1"}, "é", "x == 'é'"),
        ({"type": "text", "width": 16}, "\udc80", "x > 'é'"),
    ],
)
def test_python_judges_what_c_is_unsure_of(asked, field, value, rule):
    data = bl.Codec({"fields": {"x": field}}).pack(x=value)
    assert passes(bl.Codec({"fields": {"x": field}, "requires": [rule]}), data)
    assert not passes(bl.Codec({"fields": {"x": field}, "requires": [f"not ({rule})"]}), data)
    assert asked
