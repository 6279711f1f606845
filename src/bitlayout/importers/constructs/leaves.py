"""The parts of a varying declaration that hold no other part."""

import codecs
from dataclasses import replace
from typing import Any

import construct as c

from bitlayout.importers.constructs.classes import (
    BYTE,
    Unsupported,
    class_of,
    code_unit,
    is_nul_padded,
)
from bitlayout.importers.constructs.expressions import Translator, bare
from bitlayout.importers.constructs.fields import NOTHING, TO_THE_END, Field
from bitlayout.importers.constructs.scopes import NUMBER, Place, shape_of
from bitlayout.importers.constructs.structs import AT_THE_END, sequential
from bitlayout.importers.imported import Keys, unused


def extent(given: Any, place: Place) -> int | str:
    if isinstance(given, int):
        if given < 0:
            raise Unsupported("its length is negative")
        return int(given)
    return bare(Translator(place).number(given))


def to_the_end(place: Place) -> str:
    if not place.shares_the_end:
        raise Unsupported("it reads past the Padded or Pointer around it; put it in FixedSized")
    return TO_THE_END


def varying_leaf(part: Any, place: Place) -> Field | None:
    kind, exact = class_of(part), Translator(place, is_exact=True)
    if kind is c.Computed:
        text, shape = exact.term(part.func)
        return Field({"value": bare(text)}, replace(shape, presence=None))
    if kind is c.Check:
        return Field(rules=(exact.truth(part.func),))
    if part is c.Index:
        return Field({"value": exact.index(place.context).text}, NUMBER)
    if place.unit != BYTE:
        return None
    if part is c.Error:
        return Field({"type": sequential({}, {"False": "the declaration has Error here"})})
    if part is c.Terminated:
        to_the_end(place)
        return Field(rules=(AT_THE_END,))
    if part is c.Tell:
        if place.context is None or place.context.outer:
            raise Unsupported("Tell has an equivalent only in the outermost Struct")
        return Field({"value": "position()"}, NUMBER)
    if part is c.VarInt or part is c.ZigZag:
        return Field({"encoding": "leb128" if part is c.VarInt else "zigzag"}, NUMBER, None)
    return _bytes_or_text(part, place)


def _bytes_or_text(part: Any, place: Place) -> Field | None:
    kind, unit = class_of(part), code_unit(place.charset)
    keys: Keys = {"type": "bytes"}
    if place.charset:
        keys = {"type": "text", "charset": codecs.lookup(place.charset).name}
    bits = None
    if kind is c.Bytes:
        size = keys["size"] = extent(part.length, place)
        bits = 8 * size if isinstance(size, int) else None
        if bits and not place.charset:
            keys = {"type": "bytes", "width": bits}
    elif part is c.GreedyBytes:
        keys["size"] = to_the_end(place)
    elif place.charset and is_nul_padded(part, place.charset):
        keys |= {"size": to_the_end(place), "encoding": "nul_padded"}
    elif kind is c.NullTerminated:
        if part.subcon is not c.GreedyBytes or len(part.term) != unit:
            raise Unsupported("NullTerminated needs bytes or text, ended by one code unit")
        if part.include or not part.consume or not part.require:
            raise Unsupported("NullTerminated's include, consume and require have no equivalent")
        keys["terminator"] = part.term.hex()
    else:
        return None
    return Field(keys, shape_of(keys), bits, is_greedy=keys.get("size") == TO_THE_END)


def with_aligned_end(struct: Field, modulus: int) -> Field:
    """A layout's own `align` would let the padding be missing, so a last field holds it."""
    layout = (struct.keys or {})["type"]
    name = unused("padding", set(layout["fields"]))
    fields = {**layout["fields"], name: {"align": modulus, **NOTHING}}
    return struct._replace(keys={"type": {**layout, "fields": fields}})
