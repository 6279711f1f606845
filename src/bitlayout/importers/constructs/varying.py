"""A construct declaration whose size or meaning depends on the data, as a sequential layout."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import construct as c
from construct import expr, lib

from bitlayout.errors import Problem, SchemaError
from bitlayout.importers.constructs import leaves
from bitlayout.importers.constructs.classes import (
    BIT,
    BYTE,
    NamesARefusedMember,
    Unsupported,
    class_of,
    labels_of,
)
from bitlayout.importers.constructs.expressions import Translator, bare, number_of, steps_of
from bitlayout.importers.constructs.fields import (
    TO_THE_END,
    Field,
    as_case,
    conditional,
    repeated,
    sized,
)
from bitlayout.importers.constructs.fixed import FixedReader, constant, padded_bits, width_of
from bitlayout.importers.constructs.scopes import Context, Place, any_of, shape_of
from bitlayout.importers.constructs.structs import StructBuilder
from bitlayout.importers.imported import Keys
from bitlayout.schema import limits

_BYTES_ONLY = (c.Prefixed, c.FixedSized, c.GreedyRange, c.Pointer, c.StringEncoded)
_REFUSED = Field(bits=None)
_CASE_KEYS: dict[str, type] = {"number": int, "text": str, "bytes": bytes}


class VaryingReader:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._parts = 0

    def attempt(self, part: Any, place: Place) -> Field:
        try:
            return self._field(part, place)
        except NamesARefusedMember:
            pass
        except Unsupported as error:
            self.problems.append(error.at(place.path))
        return _REFUSED

    def _field(self, part: Any, place: Place) -> Field:
        self._parts += 1
        if place.depth > 4 * limits.NESTING or self._parts > 4 * limits.FIELDS:
            limit = limits.TOO_MANY_FIELDS if self._parts > 4 * limits.FIELDS else limits.TOO_DEEP
            raise SchemaError([Problem(".".join(place.path[:3]), limit)])
        kind, place = class_of(part), place._replace(depth=place.depth + 1)
        if kind not in (c.Struct, c.Renamed):
            place = place._replace(is_all_of_bitwise=False)
        if place.unit == BIT and kind in _BYTES_ONLY:
            raise Unsupported(f"{kind.__name__} has no equivalent inside Bitwise")
        if field := leaves.varying_leaf(part, place):
            return field
        if kind in (c.Struct, c.Transformed, c.StringEncoded) or kind not in _READERS:
            fixed = FixedReader(checks_text=True)
            if field := _from_fixed(fixed.whole(part, place.unit, place.path)):
                return field
            if kind not in _READERS or getattr(part, "decodefunc", None) is lib.swapbytes:
                self.problems += fixed.problems or [Unsupported("it is padded").at(place.path)]
                return _REFUSED
        return _READERS[kind](self, part, place)

    def _struct(self, part: Any, place: Place) -> Field:
        names = frozenset(member.name for member in part.subcons)
        context = Context(place.context, names=names, innermost_array=place.array)
        context.array = place.context and place.context.array
        builder = StructBuilder(context)
        for index, member in enumerate(part.subcons):
            path = (*place.path, member.name or f"#{index}")
            inner = place._replace(path=path, context=context, is_all_of_bitwise=False)
            field = self.attempt(member, inner)
            try:
                builder.add(member.name, index, field, inner)
            except Unsupported as error:
                self.problems.append(error.at(inner.path))
            if field is _REFUSED:
                context.refused.add(member.name)
        self.problems += builder.rebuild_rules()
        if place.unit == BIT and not place.is_all_of_bitwise:
            raise Unsupported("a Struct that varies starts on a byte; move its members out of it")
        return builder.field()

    def _bitwise(self, part: Any, place: Place) -> Field:
        decode = part.decoder if class_of(part) is c.Restreamed else part.decodefunc
        if decode is not lib.bytes2bits or place.unit != BYTE:
            raise Unsupported(f"{getattr(decode, '__name__', 'a transform')} needs a fixed size")
        field = self._field(part.subcon, place._replace(unit=BIT, is_all_of_bitwise=True))
        is_a_struct = field.shape.kind == "struct" and not field.padding
        if is_a_struct or (field.bits is not None and not field.padding):
            return field
        return field._replace(modulus=1)

    def _inside(self, part: Any, place: Place) -> Field:
        return self._field(part.defersubcon if class_of(part) is c.Compiled else part.subcon, place)

    def _renamed(self, part: Any, place: Place) -> Field:
        field = self._inside(part, place)
        return _with_keys(field, description=part.docs) if part.docs and field.keys else field

    def _enum(self, part: Any, place: Place) -> Field:
        field = _with_keys(self._inside(part, place), enum=labels_of(part))
        labels = {int(number): str(label) for number, label in part.decmapping.items()}
        return field._replace(shape=replace(field.shape, kind="enum", labels=labels))

    def _stated(self, part: Any, place: Place) -> Field:
        field, kind = self._inside(part, place), class_of(part)
        value = part.func if kind is c.Rebuild else part.value
        if kind is c.Rebuild and callable(value):
            return field._replace(rebuilt_from=value)
        if callable(value):
            raise Unsupported(f"the value of its {kind.__name__} depends on the data")
        if kind is c.Const:
            return _with_keys(field, const=value)
        return field if value is None or value == [] else _with_keys(field, default=value)

    def _text(self, part: Any, place: Place) -> Field:
        field = self._inside(part, place._replace(charset=part.encoding))
        if field.shape.kind != "text":
            raise Unsupported("what its StringEncoded decodes is not plain bytes")
        return field

    def _window(self, part: Any, place: Place) -> Field:
        size: int | str | Keys
        if class_of(part) is c.FixedSized:
            size = leaves.extent(part.length, place)
        else:
            size = self._prefix(part.lengthfield, place, part.includelength)
        inner = place._replace(is_in_a_window=True, shares_the_end=True)
        return sized(self._inside(part, inner), size)

    def _prefix(self, number: Any, place: Place, counts_itself: bool = False) -> Keys:
        field = self._field(number, place._replace(charset=None))
        keys = dict(as_case(field) or {})
        if field.shape.kind != "number" or not keys.keys() & {"width", "encoding"}:
            raise Unsupported("its length or count is not stored as a plain number")
        if counts_itself:
            keys["offset"] = -constant(field.bits, "length's own size") // 8
        return {"prefix": keys}

    def _padded(self, part: Any, place: Place) -> Field:
        is_aligned = class_of(part) is c.Aligned
        inner = place if is_aligned else place._replace(is_in_a_window=True, shares_the_end=False)
        field = self._inside(part, inner)
        if field.bits is not None and (is_aligned or not callable(part.length)):
            bits = padded_bits(part, field.bits, place.unit)
            return field._replace(bits=bits, padding=field.padding + bits - field.bits)
        if place.unit == BIT:
            raise Unsupported("its padding is a varying number of bits")
        if part.pattern != b"\0":
            raise Unsupported("its padding is not zeros")
        if not is_aligned:
            return sized(field, leaves.extent(part.length, place))
        modulus = padded_bits(part, 1, BYTE) // 8
        if field.shape.kind == "struct" and (field.keys or {}).keys() == {"type"}:
            return leaves.with_aligned_end(field, modulus)
        if field.modulus > 1:
            raise Unsupported("it is Aligned twice")
        return field._replace(modulus=modulus)

    def _array(self, part: Any, place: Place, extent: Keys | None = None) -> Field:
        kind, context = class_of(part), place.context
        if part.discard:
            raise Unsupported("it discards its elements")
        if kind is c.GreedyRange:
            extent = {"fill": leaves.to_the_end(place)}
        elif kind is c.Array and extent is None:
            extent = {"count": leaves.extent(part.count, place)}
        inner = place._replace(array=object())
        context = context or Context(None)
        context.array = inner.array
        try:
            element = self._inside(part, inner)
        finally:
            context.array = None
        if extent is None:
            if not callable(part.predicate):
                raise Unsupported("its condition does not depend on the element")
            extent = {"until": bare(Translator(inner, element.shape).truth(part.predicate))}
        return repeated(element, extent, place.unit)

    def _prefixed_array(self, part: Any, place: Place) -> Field:
        members: list[Any] = [getattr(member, "subcon", None) for member in part.subcons]
        if [member.name for member in part.subcons] == ["count", "items"] and (
            isinstance(part.parsebuildfrom, str)
            and (part.parsebuildfrom, *map(class_of, members)) == ("items", c.Rebuild, c.Array)
        ):
            count, array = members
            if isinstance(array.count, expr.Path) and steps_of(array.count) == ["count"]:
                inner = place._replace(context=Context(place.context, is_layout=False))
                return self._array(array, inner, {"count": self._prefix(count.subcon, place)})
        raise Unsupported("FocusedSeq has no equivalent; use a Struct")

    def _if(self, part: Any, place: Place) -> Field:
        branches = part.thensubcon, part.elsesubcon
        if not callable(part.condfunc):
            return self._field(branches[not part.condfunc], place)
        is_exact = any(class_of(branch) in (c.Computed, c.Check) for branch in branches)
        condition = Translator(place, is_exact=is_exact).truth(part.condfunc)
        then, otherwise = (self._field(branch, place) for branch in branches)
        if part.elsesubcon is c.Pass:
            return conditional(then, condition, place.unit)
        if part.thensubcon is c.Pass:
            return conditional(otherwise, f"(not {condition})", place.unit)
        if then.keys and otherwise.keys and then.keys.keys() == otherwise.keys.keys() == {"value"}:
            value = f"({then.keys['value']}) if {condition} else ({otherwise.keys['value']})"
            return Field({"value": value}, any_of([then.shape, otherwise.shape]))
        return _switch(f"{condition} != 0", {1: then, 0: otherwise}, place)

    def _switch(self, part: Any, place: Place) -> Field:
        text, shape = Translator(place).term(part.keyfunc)
        if shape.kind not in ("enum", *_CASE_KEYS):
            raise Unsupported(f"its key, {text}, is no integer, text or bytes")
        cases = {}
        for key, case in part.cases.items():
            if not isinstance(key, (int, str, bytes)) or (isinstance(key, str) and key == "_"):
                raise Unsupported(f"{key!r} can't be the key of a case")
            # A key of another type than the value is never matched.
            if shape.kind == "enum" or isinstance(key, int):
                key = number_of(key, shape) if shape.kind in ("enum", "number") else None
            elif not isinstance(key, _CASE_KEYS[shape.kind]):
                key = None
            if key is not None:
                cases[key] = self.attempt(case, place._replace(path=(*place.path, str(key))))
        cases["_"] = self._field(part.default, place)
        return _switch(bare(text), cases, place)

    def _pointer(self, part: Any, place: Place) -> Field:
        if part.stream is not None:
            raise Unsupported("its Pointer is into another stream")
        offset = leaves.extent(part.offset, place) if callable(part.offset) else part.offset
        if isinstance(offset, int) and offset < 0:
            if place.is_in_a_window or (place.context and place.context.outer):
                raise Unsupported("its Pointer counts from the end, inside another part")
            offset = f"position() + {TO_THE_END} - {-offset}"
        field = self._inside(part, place._replace(shares_the_end=not place.is_in_a_window))
        keys = as_case(field._replace(modulus=0, padding=0))
        # construct counts from the start of the input, even inside Prefixed.
        origin = {"origin": "root"} if place.is_in_a_window else {}
        shape = replace(field.shape, presence=None)
        return Field(keys and {**keys, "seek": offset, **origin}, shape)


def _from_fixed(part: tuple[Keys | None, int] | None) -> Field | None:
    """None too for an array or a field with gaps, which a sequential layout states otherwise."""
    if part is None:
        return None
    keys, bits = part
    if keys is None:
        return Field(bits=bits, padding=bits)
    if "count" in keys or not bits or width_of(keys) != bits:
        return None
    return Field(keys, shape_of(keys), bits)


def _with_keys(field: Field, **keys: Any) -> Field:
    """They go to the value itself, inside any switch that only holds it."""

    def added(outer: Keys | None) -> Keys | None:
        if outer and outer.get("switch") == 0:
            return {**outer, "cases": {"_": added(outer["cases"]["_"])}}
        return outer and {**outer, **keys}

    return field._replace(keys=added(field.keys))


def _switch(key: str, cases: dict[Any, Field], place: Place) -> Field:
    keys = {"switch": key, "cases": {k: as_case(case, place.unit) for k, case in cases.items()}}
    shape = any_of(case.shape if case.keys else None for case in cases.values())
    return Field(keys, shape, None)


_READERS: dict[type, Callable[[VaryingReader, Any, Place], Field]] = {
    c.Struct: VaryingReader._struct,
    c.Renamed: VaryingReader._renamed,
    c.Enum: VaryingReader._enum,
    c.StringEncoded: VaryingReader._text,
    c.FocusedSeq: VaryingReader._prefixed_array,
    c.IfThenElse: VaryingReader._if,
    c.Switch: VaryingReader._switch,
    c.Pointer: VaryingReader._pointer,
    **dict.fromkeys((c.Transformed, c.Restreamed), VaryingReader._bitwise),
    **dict.fromkeys((c.Compiled, c.Hex, c.HexDump), VaryingReader._inside),
    **dict.fromkeys((c.Const, c.Default, c.Rebuild), VaryingReader._stated),
    **dict.fromkeys((c.Prefixed, c.FixedSized), VaryingReader._window),
    **dict.fromkeys((c.Padded, c.Aligned), VaryingReader._padded),
    **dict.fromkeys((c.Array, c.GreedyRange, c.RepeatUntil), VaryingReader._array),
}
