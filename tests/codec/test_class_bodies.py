"""A class says what it seems to say."""

import textwrap
from typing import Annotated, ClassVar

import pydantic
import pytest

import bitlayout as bl

Byte = Annotated[int, bl.Bits(8)]


@pytest.fixture(params=["", "from __future__ import annotations"])
def declared(request, tmp_path):
    def declare(body, bases="bl.Record"):
        lines = textwrap.indent(body.replace("; ", "\n"), "    ")
        path = tmp_path / "declared.py"
        path.write_text(f"{request.param}\nclass C({bases}):\n    a: Byte\n{lines}\n")
        scope = {**globals(), "ClassVar": ClassVar, "pydantic": pydantic}
        exec(compile(path.read_text(), path, "exec"), scope)
        return scope["C"]

    return declare


@pytest.mark.parametrize(
    ("body", "name", "words"),
    [
        ("b = bl.Bits(8)", "b", "has no annotation"),
        ("b = pydantic.Field(le=3)", "b", "has no annotation"),
        ("b = bl.RESET", "b", "has no annotation"),
        ("b = bl.Bits(8),", "b", "has no annotation"),
        ("b = bool", "b", "has no annotation"),
        ("b = Byte", "b", "write `b:` in place of `b =`"),
        ("a: Byte", "a", "declared twice"),
        ("b: Byte = 1; c: bool; b: bool = True", "b", "declared twice"),
        ("b: Byte = 1; b = 2", "b", "declared twice"),
        ("def b(self): pass; b: Byte = 1", "b", "declared twice"),
        ("a: ClassVar[int] = 3", "a", "declared twice"),
        ("def __post_init__(self): pass", "__post_init__", "never run"),
        ("def model_post_init(self, context): pass", "model_post_init", "never run"),
        ("@pydantic.field_validator('a'); @classmethod; def v(cls, a): pass", "v", "never run"),
        ("@classmethod; @pydantic.field_validator('a'); def v(cls, a): pass", "v", "never run"),
        ("@pydantic.model_validator(mode='after'); def v(self): pass", "v", "never run"),
        ("@pydantic.field_serializer('a'); def s(self, a): pass", "s", "never run"),
    ],
)
def test_what_would_have_no_effect_is_refused(declared, body, name, words):
    with pytest.raises(bl.SchemaError) as caught:
        declared(body)
    (problem,) = caught.value.problems
    assert (problem.path, words in problem.message) == (f"C.{name}", True)


class Checked:
    def __post_init__(self):
        pass


class Head(bl.Record):
    size: Byte = 1


class Tail(bl.Record):
    size: Byte = 1


class Longer(Head):
    size = 9


class Flagged(Head):
    flag: bool


def test_bases_are_held_to_the_same(declared):
    with pytest.raises(bl.SchemaError, match="__post_init__: would never run"):
        declared("", "bl.Record, Checked")
    with pytest.raises(bl.SchemaError, match="size: is declared twice, in Head and Tail"):
        declared("", "Head, Tail")
    assert declared("", "Flagged, Longer")().size == 9


def test_aliases_constants_and_new_defaults_are_no_mistakes(declared):
    body = "Nibble = Annotated[int, bl.Bits(4)]; b: Nibble = 1; LIMIT = 3; size: Byte = 2"
    assert bytes(declared(body + "; SPARE: ClassVar = bl.Bits(2)", "Head")()) == b"\2\0\1"


class Stamped:
    time: Byte
    note: str


def test_a_base_that_is_no_record_hands_down_no_field(declared):
    with pytest.raises(bl.SchemaError, match=r"C\.time: is in Stamped, which is no Record"):
        declared("pass", bases="Stamped, bl.Record")
    assert bytes(declared("time: Byte", bases="Stamped, bl.Record")(a=1, time=2)) == b"\1\2"
