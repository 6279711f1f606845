"""Runs the walker over the layouts that are made of a frame's parts, and rewords what it says."""

import re
from typing import Any

from bitlayout.codec.codec import Codec, any_engine_of
from bitlayout.compiler.expressions.terms import NoValue
from bitlayout.errors import DecodeError, EncodeError
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.parts import Part
from bitlayout.sequences.seeking import follow_all
from bitlayout.sequences.walker import Walker

_PART = re.compile(r"frame\.(?:(header|footer)|body|items\[(\d+)\]|(items|rest))(?:\.|: |$)")
_PART_AS_A_LAYOUT = re.compile(r"frame\.(header|body|item|footer)s?(?= has no field)")
# What `spelt` makes of the way to a field.
_SPELT_PATH = re.compile(r"field\('frame\.(?:body|(header))'\)((?:\.field\('[^']*'\))+)")


def engine_behind(codec: Codec[Any] | None) -> SequenceEngine:
    engine = codec and any_engine_of(codec)
    assert isinstance(engine, SequenceEngine)
    return engine


def walker_of(codec: Codec[Any] | None, data: bytes, start: int, stop: int) -> Walker:
    return engine_behind(codec).walker(data, start, stop)


def in_full(walker: Walker) -> Part:
    """With what seeks lead to, since a frame that is handed out must hold no surprise."""
    root = walker.walk()
    if walker.engine.roles.has_seeks:
        follow_all(root)
    return root


def end_of(root: Part, step: int) -> int:
    """The bytes from the frame's start to the end of a part."""
    part = root.child(step)
    assert part
    return (part.end - root.start) // 8


def value_at(root: Part, step: int) -> int | None:
    part = root.child(step)
    assert part
    try:
        return int(part.computed())
    except NoValue:
        return None


def reworded(error: DecodeError | EncodeError) -> tuple[str, str | None]:
    """Its message and its field, with the parts called what they are in a frame of fixed ones."""

    def in_words(found: re.Match[str]) -> str:
        name = f"item {found[2]}" if found[2] else found[1] or found[3]
        return f"{name}: " if name else ""

    def dotted(found: re.Match[str]) -> str:
        return ".".join(filter(None, [found[1], *re.findall("'([^']*)'", found[2])]))

    message = _PART_AS_A_LAYOUT.sub(r"the \1", _SPELT_PATH.sub(dotted, str(error)))
    field = error.field and _PART.sub(lambda found: f"{found[1]}." if found[1] else "", error.field)
    return _PART.sub(in_words, message), (field and field.removesuffix(".")) or None
