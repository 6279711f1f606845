"""For both type checkers: they must object to each line marked `wrong`, and to no other."""

from enum import IntEnum
from typing import Annotated, Any, assert_type

import numpy as np

import bitlayout as bl


class Swizzle(IntEnum):
    NONE = 0


class Gmma(bl.Record, width=64):
    start: Annotated[int, bl.Bits(at="13:0", scale=16)] = 0
    swizzle: Annotated[Swizzle, bl.Bits(at="63:62")] = Swizzle.NONE
    words: Annotated[tuple[int, ...], bl.Bits(32, at=0, count=2, view="raw")] = bl.RESET


codec = bl.Codec(Gmma)
record = assert_type(codec.unpack(codec.pack(Gmma(start=16))), Gmma)
assert_type(next(codec.iter_unpack(np.zeros(8, np.uint8))).words, tuple[int, ...])
assert_type(codec.overlay(bytearray(8)).swizzle, Swizzle)
assert_type(bl.Codec({"fields": {"a": {}}}).from_int(0), Any)
assert_type(bl.load("nvme")["cc"].from_int(int(record)).en, Any)
record.start = len(bytes(record)) * record["start"]


class Node(bl.Record, sequential=True, align=2, requires=["kind < 2"]):
    kind: Annotated[int, bl.Bits(encoding="leb128")] = bl.RESET
    name: Annotated[str | None, bl.Bits(terminator="00", when="kind == 1")] = None
    body: Annotated[
        "Gmma | tuple[Node, ...]",
        bl.Bits(
            size={"prefix": 8},
            switch="kind",
            cases={0: Gmma, 1: {"type": "Node", "fill": "remaining()"}},
        ),
    ]


node = assert_type(bl.Codec(Node).unpack(bytes(Node(body=record))), Node)
assert_type(node.body, Gmma | tuple[Node, ...])

Node(body="text")  # wrong
print(node.name.upper())  # wrong
print(record.strat)  # wrong
record.strat = 1  # wrong
record.start = "1"  # wrong
Gmma(strat=1)  # wrong
Gmma(start="1")  # wrong
bl.Bits(widht=3)  # wrong
