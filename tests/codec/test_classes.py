from __future__ import annotations

import copy
import dataclasses
import pickle
import pprint
import sys
from enum import IntEnum
from typing import Annotated, ClassVar

import pytest

import bitlayout as bl


class Swizzle(IntEnum):
    INTERLEAVE = 0
    B128 = 1


Nibble = Annotated[int, bl.Bits(4)]


class Gmma(bl.Record, width=64):
    start_address: Annotated[int, bl.Bits(at="13:0", scale=16)] = 0
    layout_type: Annotated[Swizzle, bl.Bits(at="63:62")] = Swizzle.INTERLEAVE
    words: Annotated[tuple[int, ...], bl.Bits(32, at=0, count=2, view="raw")] = bl.RESET


class Network(bl.Record, byte_order="big", bit_order="msb0"):
    pass


class Pair(Network):
    high: Nibble = 1
    low: Annotated[Nibble, bl.Bits(type="int")] = -1
    LIMIT: ClassVar[int] = 3

    @property
    def total(self):
        return self.high + self.low

    @total.setter
    def total(self, value):
        self.low = value - self.high


class Frame(Network):
    ready: bool = True
    pairs: Annotated[tuple[Pair, Pair], bl.Bits(skip=3)] = (Pair(), Pair(high=2))
    gain: Annotated[float, bl.Bits(4, scale=0.5)] = 1.5
    name: Annotated[str, bl.Bits(16)] = "ok"
    level: Annotated[float, bl.Bits(16)] = 1.0


def test_views_follow_each_other_and_other_bits_are_kept(engine):
    record = bl.Codec(Gmma, engine=engine).from_int(0x4000_0040_0001_C000)
    record.start_address = 0x1A400
    assert (type(record), record.layout_type) == (Gmma, Swizzle.B128)
    assert record.layout_type is record["layout_type"] is Swizzle.B128
    assert (record.words, int(record)) == ((0x0001_DA40, 0x4000_0040), 0x4000_0040_0001_DA40)
    assert [name for name in dir(record) if name[0] != "_"] == [
        "layout_type",
        "start_address",
        "words",
    ]


def test_every_kind_of_annotation(engine):
    record = bl.Codec(Frame, engine=engine).unpack(bytes(Frame()))
    assert bytes(record).hex() == "81f2f36f6b3c00"
    record.pairs[1].total = 7
    assert (type(record.pairs[1]), bytes(record).hex()) == (Pair, "81f2536f6b3c00")
    assert repr(record.pairs[0]) == "Pair(high=1, low=-1)"


def test_a_subclass_adds_fields_and_changes_defaults():
    Local = Annotated[int, bl.Bits(8)]

    class Longer(Pair):
        high = 9
        extra: Local = 5

    assert (bytes(Longer()).hex(), bytes(Pair()).hex(), Longer.LIMIT) == ("9f05", "1f", 3)
    assert Longer().total == 8


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the type statement is from 3.12")
def test_the_type_statement():
    scope = {"Annotated": Annotated, "bl": bl}
    exec("type U8 = Annotated[int, bl.Bits(8)]\nclass A(bl.Record):\n x: U8 = 7", scope)
    assert bytes(scope["A"]()) == b"\7"


def test_a_class_is_checked_when_it_is_defined():
    with pytest.raises(bl.SchemaError) as caught:

        class Bad(bl.Record, widht=8):
            a: Annotated[int, bl.Bits(at="3:0")]
            b: Annotated[int, bl.Bits(at="4:3")]
            c: int
            d: Annotated[list[int], bl.Bits(4)]
            e: Annotated[int, bl.Bits(4, scale=0.5)]
            f: Missing  # noqa: F821

    found = caught.value.problems
    assert [p.path for p in found] == ["Bad.widht", "Bad.b", "Bad.c", "Bad.d", "Bad.e", "Bad.f"]
    assert [p.line - found[0].line for p in found] == [0, 2, 3, 4, 5, 6]
    assert {p.file for p in found} == {__file__}
    with pytest.raises(bl.SchemaError, match="has no fields"):
        Network()


def test_copies_are_equal_and_apart(engine):
    for codec in (bl.Codec(Pair, engine=engine), bl.Codec(bl.Codec(Pair).schema, engine=engine)):
        record = codec.overlay(bytearray(b"\x12"))
        for other in (copy.copy(record), copy.deepcopy(record), pickle.loads(pickle.dumps(record))):
            assert other == record == Pair(high=1, low=2)
            other.high = 5
            assert (other != record, record.high) == (True, 1)
    with pytest.raises(TypeError):
        hash(Pair())


def test_a_misspelt_name_is_an_error(engine):
    record = bl.Codec(Pair, engine=engine).unpack(b"\x12")
    for attempt, built_in in (
        (lambda: record.hihg, AttributeError),
        (lambda: setattr(record, "hihg", 1), AttributeError),
        (lambda: record["hihg"], KeyError),
        (lambda: record.__setitem__("hihg", 1), KeyError),
        (lambda: Pair(hihg=1), ValueError),
    ):
        with pytest.raises(built_in, match="no field 'hihg'; did you mean 'high'") as caught:
            attempt()
        assert isinstance(caught.value, bl.EncodeError)


def test_any_name_can_be_a_field(engine):
    names = ["size", "if", "1P8", "values", "self", "cls", "_x", "__class__", "a.b", "mro"]
    codec = bl.Codec({"fields": {name: {"width": 8} for name in names}}, engine=engine)
    record = type(codec.from_int(0))(**{name: i for i, name in enumerate(names)})
    assert [record[name] for name in names] == list(bytes(record)) == list(range(10))
    assert (record.size, record._x, record.mro, record.__class__) == (0, 6, 9, type(record))


def test_a_record_passes_for_a_dataclass():
    assert dataclasses.asdict(Frame())["pairs"] == ({"high": 1, "low": -1}, {"high": 2, "low": -1})
    assert pprint.pformat(Pair(), width=5) == "Pair(high=1, low=-1)"
