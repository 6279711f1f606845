"""Lays the members of a `Struct` out as the fields of a sequential layout."""

from collections.abc import Iterator
from typing import Any

from construct import expr

from bitlayout.errors import Problem
from bitlayout.importers.constructs.classes import NamesARefusedMember, Unsupported
from bitlayout.importers.constructs.expressions import Translator, bare, spelt, steps_of
from bitlayout.importers.constructs.fields import NOTHING, TO_THE_END, Field
from bitlayout.importers.constructs.scopes import Context, Place, Shape
from bitlayout.importers.imported import Keys, unused

AT_THE_END = f"({TO_THE_END} == 0)"


def sequential(fields: Keys, rules: Keys | list[str]) -> Keys:
    orders = {"sequential": True, "byte_order": "big", "bit_order": "msb0"}
    return {**orders, "requires": rules, "fields": fields or {"unnamed_0": NOTHING}}


class StructBuilder:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._fields: Keys = {}
        self._rules: list[str] = []
        self._rebuilt: list[tuple[str, Any, Place]] = []
        self._is_greedy = False
        # The `skip` and the `align` that the next field is to have.
        self._gap: Keys = {}
        # The next member starts `_offset` bits after a multiple of `_period`, or of nothing if 0.
        self._offset = self._period = 0

    def add(self, name: str | None, index: int, member: Field, place: Place) -> None:
        if member.bits != 0 and (self._is_greedy or any(AT_THE_END in r for r in self._rules)):
            raise Unsupported(
                "it follows a part that reads to the end, or until an element fails; "
                "put that in Prefixed or FixedSized"
            )
        if name in self._fields:
            raise Unsupported("its name is used twice; rename one")
        unnamed = f"unnamed_{index}"
        step = 8 * member.modulus
        start = str(self._offset % step // 8) if step else ""
        if member.modulus > 1 and self._period % step:
            start = self._put(self._unused(unnamed), {"value": "position()"})
        if member.keys:
            name = self._put(name or self._unused(unnamed), member.keys)
            self._context.earlier[name] = member.shape
            if member.rebuilt_from is not None:
                self._rebuilt.append((name, member.rebuilt_from, place))
        self._rules += member.rules
        self._is_greedy |= member.is_greedy
        if member.padding:
            self._leave("skip", member.padding)
        if member.modulus == 1 or start == "0":
            self._leave("align", member.modulus)
        elif member.modulus:
            size = f"({start} - position()) % {member.modulus}"
            self._put(self._unused(unnamed), {**NOTHING, "size": size, "rest": True})
        if member.bits is not None:
            self._offset += member.bits
        else:
            self._period = step if start.isdecimal() else place.unit

    def _unused(self, name: str) -> str:
        return unused(name, {*self._context.names, *self._fields})

    def _leave(self, key: str, amount: int) -> None:
        if "align" in self._gap:
            self._close_gap()
        self._gap[key] = self._gap.get(key, 0) + amount

    def _close_gap(self) -> None:
        if self._gap:
            self._put(self._unused("padding"), NOTHING)

    def _put(self, name: str, keys: Keys) -> str:
        # An absent field leaves no gap, and the other two take no room.
        if keys.keys() & {"when", "seek", "value", "skip"}:
            self._close_gap()
        self._fields[name], self._gap = {**self._gap, **keys}, {}
        return name

    def rebuild_rules(self) -> Iterator[Problem]:
        """A `Rebuild` may name later members. As a rule with `==`, packing solves it."""
        for name, source, place in self._rebuilt:
            try:
                if not self._is_its_extent(name, source):
                    value = Translator(place, is_exact=True).number(source)
                    self._rules.append(f"({spelt(name)} == {value})")
            except NamesARefusedMember:
                continue
            except Unsupported as error:
                yield error.at(place.path)

    def _is_its_extent(self, name: str, source: Any) -> bool:
        """Whether `source` is the length of a member whose size or count is this field."""
        if not isinstance(source, expr.FuncPath) or vars(source)["_FuncPath__func"] is not len:
            return False
        operand = vars(source)["_FuncPath__operand"]
        steps = steps_of(operand) if isinstance(operand, expr.Path) else []
        keys = self._fields.get(steps[0], {}) if len(steps) == 1 else {}
        is_blob = keys.get("type") in ("bytes", "text") and not keys.keys() & {"fill", "until"}
        return bool(keys.get("count", is_blob and keys.get("size")) == spelt(name))

    def field(self) -> Field:
        self._close_gap()
        layout = sequential(self._fields, list(dict.fromkeys(map(bare, self._rules))))
        shape = Shape("struct", members=self._context.earlier)
        bits = None if self._period else self._offset
        return Field({"type": layout}, shape, bits, is_greedy=self._is_greedy)
