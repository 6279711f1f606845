"""A fixed-size construct declaration as a layout.

construct reads a stream from its first bit, so each layout is msb0, and big-endian unless swapped.
"""

import codecs
import sys
from typing import Any, NamedTuple

import construct as c
from construct import lib

from bitlayout.errors import Problem, SchemaError
from bitlayout.importers.constructs.classes import (
    BIT,
    BYTE,
    Unsupported,
    class_of,
    is_nul_padded,
    labels_of,
)
from bitlayout.importers.imported import Keys, unused
from bitlayout.numeric.arithmetic import is_pow2, round_up_to
from bitlayout.schema import limits

_OTHER_ORDER = {"big": "little", "little": "big"}
_STRUCT_ORDERS = {"<": "little", ">": "big", "=": sys.byteorder}
_WRAPPERS = (
    *(c.Renamed, c.Hex, c.HexDump, c.Enum, c.FlagsEnum, c.Const, c.Default),
    *(c.Array, c.Padded, c.Aligned),
)


class Part(NamedTuple):
    """A field's keys, or None for padding, and the bits that it takes up in the stream."""

    keys: Keys | None
    bits: int


def constant(value: object, what: str) -> int:
    if not isinstance(value, int):
        raise Unsupported(f"its {what} depends on the data")
    return value


def _blob_bits(length: object) -> int:
    if (size := constant(length, "length")) < 1:
        raise Unsupported("it has no bytes")
    return 8 * size


def _layout(fields: Keys, bits: int, byte_order: str = "big", bit_order: str = "msb0") -> Part:
    layout = {"width": bits, "byte_order": byte_order, "bit_order": bit_order, "fields": fields}
    return Part({"type": layout}, bits)


def _integer(bits: int, signed: bool, byte_order: str) -> Part:
    keys: Keys = {"width": bits, "type": "int" if signed else "uint"}
    if byte_order == "little" and bits > 8:
        keys["byte_order"] = "little"
    return Part(keys, bits)


class FixedReader:
    """`unit` is `BYTE`, or `BIT` inside `Bitwise`.

    Without `checks_text`, ASCII and UTF-8 are plain `text`, which exports and columns can run.
    """

    def __init__(self, checks_text: bool = False) -> None:
        self.problems: list[Problem] = []
        self._checks_text = checks_text
        self._members = 0

    def whole(self, part: Any, unit: int, path: tuple[str, ...]) -> Part | None:
        """None if any of it varies or has no equivalent, as `problems` then says."""
        self.problems = []
        found = self._attempt(part, unit, path)
        return None if self.problems else found

    def _attempt(self, part: Any, unit: int, path: tuple[str, ...]) -> Part:
        try:
            return self._part(part, unit, path)
        except Unsupported as error:
            self.problems.append(error.at(path))
            return Part(None, 0)

    def _part(self, part: Any, unit: int, path: tuple[str, ...]) -> Part:
        kind = class_of(part)
        if kind is c.Struct:
            return self._struct(part, unit, path)
        if kind is c.Transformed:
            return self._transformed(part, unit, path)
        if kind is c.StringEncoded and unit == BYTE:
            return self._text(part)
        if kind is c.Compiled:
            return self._part(part.defersubcon, unit, path)
        if kind in _WRAPPERS:
            return _wrapped(part, self._part(part.subcon, unit, path), unit)
        return _leaf(part, unit)

    def _struct(self, struct: Any, unit: int, path: tuple[str, ...]) -> Part:
        self._members += len(struct.subcons)
        if len(path) > limits.NESTING or self._members > 4 * limits.FIELDS:
            limit = limits.TOO_DEEP if len(path) > limits.NESTING else limits.TOO_MANY_FIELDS
            raise SchemaError([Problem(".".join(path[:3]), limit)])
        fields: Keys = {}
        cursor, names = 0, {member.name for member in struct.subcons}
        for index, member in enumerate(struct.subcons):
            keys, bits = self._attempt(member, unit, (*path, member.name or f"#{index}"))
            if keys is not None:
                name = member.name or unused(f"unnamed_{index}", names)
                if name in fields:
                    self.problems.append(
                        Problem(".".join((*path, name)), "is used twice; rename one")
                    )
                fields[name] = _placed(keys, cursor)
            cursor += bits
        return _layout(fields, cursor) if fields else Part(None, cursor)

    def _text(self, part: Any) -> Part:
        sized = part.subcon
        if class_of(sized) is not c.FixedSized or not is_nul_padded(sized.subcon, part.encoding):
            raise Unsupported("its size depends on the data")
        bits = _blob_bits(sized.length)
        keys: Keys = {"width": bits, "type": "text"}
        if self._checks_text or codecs.lookup(part.encoding).name not in ("utf-8", "ascii"):
            keys["charset"] = part.encoding
        return Part(keys, bits)

    def _transformed(self, part: Any, unit: int, path: tuple[str, ...]) -> Part:
        if part.decodefunc in (lib.bytes2bits, lib.bits2bytes):
            inner_unit = BIT if part.decodefunc is lib.bytes2bits else BYTE
            return self._part(part.subcon, inner_unit, path)
        if part.decodefunc is not lib.swapbytes or unit != BYTE:
            raise Unsupported(
                f"{getattr(part.decodefunc, '__name__', 'a transform')} reorders single bits"
            )
        keys, bits = self._part(part.subcon, unit, path)
        if keys is None:
            return Part(None, bits)
        if "count" in keys or width_of(keys) != bits:
            raise Unsupported("ByteSwapped around an array or padding; put it in a Struct first")
        return Part(_swapped(keys, "big"), bits)


def width_of(keys: Keys) -> int:
    return int(keys["type"]["width"] if isinstance(keys["type"], dict) else keys["width"])


def _placed(keys: Keys, start: int) -> Keys:
    if "byte_order" in keys and start % 8:  # Swapped bytes off a byte boundary are just pieces.
        pieces = [f"{at}:{at + 7}" for at in reversed(range(start, start + keys["width"], 8))]
        return {**{key: value for key, value in keys.items() if key != "byte_order"}, "at": pieces}
    return {"at": start, **keys}


def _swapped(keys: Keys, own_order: str | None) -> Keys:
    """The field once all its record's bytes are reversed. `own_order` is for the outermost."""
    kind = keys["type"]
    if isinstance(kind, dict):
        fields = {name: _swapped(field, None) for name, field in kind["fields"].items()}
        layout = {**kind, "byte_order": _OTHER_ORDER[kind["byte_order"]], "fields": fields}
        return {**keys, "type": layout}
    if kind in ("bytes", "text"):
        if keys["width"] > 8:
            raise Unsupported("ByteSwapped reverses the bytes or text inside it")
        return keys
    order = keys.get("byte_order", own_order)
    return {**keys, "byte_order": _OTHER_ORDER[order]} if order else keys


def _leaf(part: Any, unit: int) -> Part:
    kind = class_of(part)
    if part is c.Pass:
        return Part(None, 0)
    if part is c.Flag:
        return Part({"width": unit, "type": "bool"}, unit)
    if kind is (c.BitsInteger if unit == BIT else c.BytesInteger):
        byte_order = "little" if constant(part.swapped, "byte order") else "big"
        return _integer(unit * constant(part.length, "length"), part.signed, byte_order)
    if kind is c.FormatField and unit == BYTE:
        return _format_field(part)
    if kind is c.Bytes and unit == BYTE:
        bits = _blob_bits(part.length)
        return Part({"width": bits, "type": "bytes"}, bits)
    if kind in (c.BitsInteger, c.BytesInteger, c.FormatField, c.Bytes):
        wrapper = "Bytewise" if unit == BIT else "Bitwise"
        raise Unsupported(f"{kind.__name__} needs {wrapper} around it")
    raise Unsupported(f"{kind.__name__} has no equivalent; see Codec.as_construct")


def _format_field(part: Any) -> Part:
    """Its format is the `struct` module's, such as `>H`."""
    order, letter = part.fmtstr
    keys, bits = _integer(8 * part.length, letter.islower(), _STRUCT_ORDERS[order])
    if letter in "efd":
        return Part({**(keys or {}), "type": f"float{bits}"}, bits)
    if letter == "?":
        return Part({**(keys or {}), "type": "bool"}, bits)
    return Part(keys, bits)


def _wrapped(part: Any, inner: Part, unit: int) -> Part:
    kind, (keys, bits) = class_of(part), inner
    if kind in (c.Padded, c.Aligned):
        return Part(keys, padded_bits(part, bits, unit))
    if kind is c.Array:
        if part.discard:
            raise Unsupported("it discards its elements")
        return _array(inner, constant(part.count, "count"))
    if keys is None or kind in (c.Hex, c.HexDump):
        return inner
    if kind is c.Renamed:
        return Part({**keys, "description": part.docs}, bits) if part.docs else inner
    if kind is c.Enum:
        return Part({**keys, "enum": labels_of(part)}, bits)
    if kind is c.FlagsEnum:
        return Part(_flags(part.flags, keys), bits)
    if callable(part.value):
        raise Unsupported("its value depends on the data")
    return Part({**keys, "const" if kind is c.Const else "default": part.value}, bits)


def padded_bits(part: Any, bits: int, unit: int) -> int:
    if part.pattern != b"\0":
        raise Unsupported("its padding is not zeros")
    if class_of(part) is c.Padded:
        length = unit * constant(part.length, "length")
        if length < bits:
            raise Unsupported("it is longer than its Padded length")
        return length
    modulus = unit * constant(part.modulus, "length")
    if modulus < 1:
        raise Unsupported("its modulus is not positive")
    return round_up_to(bits, modulus)


def _array(element: Part, count: int) -> Part:
    keys, bits = element
    if keys is None or not count:
        return Part(None, bits * count)
    if "count" in keys:  # An array of arrays keeps its shape as an array of one-field layouts.
        keys = _layout({"items": _placed(keys, 0)}, bits).keys or {}
    return Part({**keys, "count": count, "stride": bits}, bits * count)


def _flags(masks: dict[str, int], integer: Keys) -> Keys | None:
    """A layout of bools in place of `integer`."""
    if not all(map(is_pow2, masks.values())):
        raise Unsupported("a flag of its FlagsEnum is not one bit")
    flags = {name: {"at": mask.bit_length() - 1, "type": "bool"} for name, mask in masks.items()}
    return _layout(flags, integer["width"], integer.get("byte_order", "big"), "lsb0").keys
