"""A layout for each way in which a type is used: its byte order and its parameters."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from bitlayout.importers.imported import Imported, tidy, unused
from bitlayout.importers.kaitai import scalars, sizes
from bitlayout.importers.kaitai.expressions import STREAM_SIZE, Context, Value
from bitlayout.importers.kaitai.fields import Field
from bitlayout.importers.kaitai.losses import Losses, Member
from bitlayout.importers.kaitai.specs import BITS, Keys, Type, is_sized, stated_types
from bitlayout.importers.kaitai.syntax import Unsupported
from bitlayout.schema.layouts import BUILT_IN_TYPES

_MOST_COPIES = 256
_ORDERS = {
    "le": {"byte_order": "little", "bit_order": "lsb0"},
    "be": {"byte_order": "big", "bit_order": "msb0"},
}


@dataclass
class Copy:
    name: str
    kind: Type
    # The byte order that the data chose, if it does.
    endian: str | None
    bindings: Mapping[str, Value | None]
    starts_its_stream: bool

    @property
    def order(self) -> str:
        """That of its bit fields. Whole bytes can each state their own."""
        for attribute in self.kind.seq.values():
            for kind in sizes.unsized_types(self.kind, attribute):
                if is_packed(kind):
                    return replace(self, kind=kind).order
            for stated in stated_types(attribute):
                if (bits := BITS.fullmatch(str(stated))) and int(bits[1]) % 8:
                    return str(bits[2] or self.kind.setting("bit-endian") or "be")
        return "be" if (self.endian or self.kind.setting("endian")) == "be" else "le"


def is_packed(kind: Type) -> bool:
    """Whether it is a fixed layout, so that what follows goes on in the same byte."""
    return bool(kind.seq and sizes.is_only_bits(kind) and sizes.end_phase(kind))


class Translation:
    """One run over the types that the top one leads to. It adds to `losses` as it goes."""

    def __init__(self, top: Type, losses: Losses, imported: Imported) -> None:
        self.losses, self.imported = losses, imported
        self.layouts: dict[str, Keys] = {}
        self.copies: dict[str, Copy] = {}
        # The member that each field of a layout comes from, and each of its rules.
        self.sources: dict[tuple[str, str], Member] = {}
        self._names: dict[tuple[object, ...], str] = {}
        self._waiting: list[Copy] = []
        bindings: dict[str, Value | None] = dict.fromkeys(top.params)
        if top in losses.stream_sizes:
            bindings[STREAM_SIZE] = Value("remaining()")
        self.name_of(top, None, bindings, starts_its_stream=True)
        for copy in self._waiting:
            self.layouts[copy.name] = _Layout(self, copy).keys()

    def name_of(
        self,
        kind: Type,
        endian: str | None,
        bindings: Mapping[str, Value | None],
        starts_its_stream: bool,
    ) -> str:
        starts_its_stream &= "_io.pos" in kind.text
        texts = [(name, value and value.text) for name, value in bindings.items()]
        key = kind, endian, starts_its_stream, *texts
        if key not in self._names:
            if sum(copy.kind is kind for copy in self._waiting) >= _MOST_COPIES:
                raise Unsupported(f"{kind.name} is used in more than {_MOST_COPIES} ways")
            wanted = f"{kind.name}_{endian}" if endian else kind.name
            self._names[key] = name = unused(wanted, {*self.copies, *BUILT_IN_TYPES})
            self.copies[name] = Copy(name, kind, endian, bindings, starts_its_stream)
            self._waiting.append(self.copies[name])
        return self._names[key]


class _Layout:
    def __init__(self, translation: Translation, copy: Copy) -> None:
        self._translation, self._copy, self._kind = translation, copy, copy.kind
        self._losses = translation.losses
        self._fields: Keys = {}
        self._rules: list[str] = []
        self._aliases: dict[str, Value | None] = {}
        # Instances that are being placed, or that have been.
        self._placed: set[str] = set()

    def keys(self) -> Keys:
        kind = self._kind
        for name, value in self._copy.bindings.items():
            if value and value.is_storable and (kind, name) not in self._losses.aliased:
                self._fields[name] = {"value": value.text}
                self._translation.sources[self._copy.name, name] = kind, name
                self._losses.texts.update([(kind, name)] if value.kind == "text" else [])
            else:
                self._aliases[name] = value
                if name in kind.params:
                    self._losses.aliased.setdefault(
                        (kind, name), "" if value else "nothing gives it"
                    )
        self._sequence()
        # Only in a stream of its own does a type's end say where that stream stands afterwards.
        knows_position = self._copy.starts_its_stream and kind not in self._losses.cut
        for name in kind.instances:
            self._instance(name, knows_position)
        keys = {"description": tidy(str(kind.meta.get("title") or kind.keys.get("doc") or ""))}
        keys |= _ORDERS[self._copy.order]
        own: Keys = (
            {} if is_packed(kind) and kind.users else {"sequential": True, "requires": self._rules}
        )
        return keys | own | {"fields": self._fields}

    def _context(self, knows_position: bool, is_on_a_byte: bool) -> Context:
        is_exact = self._copy.starts_its_stream and not any(map(sizes.has_bits, self._kind.inside))
        position = ("position()" if is_exact else "") if knows_position else None
        this = Value("", "layout", (self._kind,))
        context = Context(self._kind, this, self._losses, self._aliases, position=position)
        return replace(context, may_be_inside_a_byte=not is_on_a_byte)

    def _sequence(self) -> None:
        kind, losses = self._kind, self._losses
        phase: int | None = 0
        # Whether a type that was read has left some bits of a byte, which our layouts pad.
        is_padded = False
        for name, attribute in kind.seq.items():
            self._early_instances(attribute)
            inner = sizes.unsized_types(kind, attribute)
            ragged = [one for one in inner if sizes.end_phase(one) != 0 and not is_packed(one)]
            goes_on = sizes.is_of_bits(attribute) or any(map(is_packed, inner))
            if sizes.starts_with_bits(kind, attribute) and (
                is_padded or (phase != 0 and not goes_on) or (ragged and "repeat" in attribute)
            ):
                losses.lose_wholly((kind, name), "it shares a byte with another type")
            is_cut = any(one in losses.cut for one in inner)
            if is_cut and "repeat" in attribute:
                losses.lose_wholly((kind, name), "the size of its elements is not known")
            end = sizes.phase_after(kind, attribute, phase)
            keys = self._member(name, self._context(True, is_on_a_byte=phase == end == 0))
            if keys is not None and phase != 0 and not goes_on:
                keys["align"] = 1
            if keys is None or is_cut:
                losses.cut.add(kind)
                self._lose_all_after(name)
                return
            phase = end
            is_padded = bool(ragged) or (is_padded and "if" in attribute)

    def _lose_all_after(self, last: str) -> None:
        names = list(self._kind.seq)
        for name in names[names.index(last) + 1 :]:
            self._losses.lose_wholly(
                (self._kind, name), f"it follows {last}, whose end is not known"
            )

    def _early_instances(self, attribute: Keys) -> None:
        """Those that the layouts inside a field may name must come before it."""
        inside = [one for kind in self._kind.types_of(attribute) for one in kind.inside]
        texts = " ".join(one.text for one in inside if "_parent" in one.text or "_root" in one.text)
        named = set(re.findall(r"_(?:parent|root)(?:\.as<[\w:]+>)?\s*\.\s*(?=(\w+))", texts))
        for name in self._kind.instances:
            if name in named and self._is_ready(name, ()):
                self._instance(name, knows_position=False)

    def _is_ready(self, name: str, trail: tuple[str, ...]) -> bool:
        """Whether all the fields that an instance names have been read by now."""
        if name not in self._kind.instances or name in self._fields or name in trail:
            return name not in self._kind.seq or name in self._fields
        stated = {
            k: v for k, v in self._kind.instances[name].items() if "doc" not in k and k[:1] != "-"
        }
        words = set(re.findall(r"(?<![\w.:])[a-z]\w*\b(?!::)", repr(list(stated.values()))))
        return all(
            self._is_ready(word, (*trail, name)) for word in words & self._kind.members.keys()
        )

    def _instance(self, name: str, knows_position: bool) -> None:
        if name in self._placed or name not in self._kind.instances:
            return
        self._placed.add(name)
        member = self._kind, name
        context = self._context(knows_position, not any(map(sizes.has_bits, self._kind.inside)))
        stated = self._kind.instances[name]
        if "value" in stated:
            with suppress(Unsupported):
                if replace(context, needs=set()).value(stated["value"]).kind == "text":
                    self._losses.texts.add(member)
        self._member(name, context)

    def _member(self, name: str, context: Context) -> Keys | None:
        """Add its field, after the instances that it names. None if it is left out."""
        kind, losses = self._kind, self._losses
        member, stated = (kind, name), kind.members[name]
        field, keys = Field(self._translation, self._copy, name, context), None
        while keys is None:
            if member in losses.impassable or member in losses.aliased:
                return None
            try:
                keys = field.keys(as_bytes=member in losses.reasons)
            except Unsupported as error:
                losses.lose(member, str(error))
        # Kaitai works an instance out when it is first named, which for `repeat-until` is later.
        knows_position = context.position is not None and "repeat-until" not in stated
        for needed in sorted(context.needs):
            self._instance(needed, knows_position)
        own_name = raw_name(kind, name) if member in losses.reasons else name
        self._translation.sources[self._copy.name, own_name] = member
        self._fields[own_name] = keys
        if "valid" in stated and member not in losses.unchecked:
            self._check(name, keys, context)
        return keys

    def _check(self, name: str, keys: Keys, context: Context) -> None:
        member = self._kind, name
        try:
            if member in self._losses.reasons:
                raise Unsupported("the field is not decoded")
            own_keys, rules = scalars.validated(context, name, keys)
        except Unsupported as error:
            self._losses.unchecked[member] = str(error)
            return
        keys |= own_keys
        self._rules += rules
        self._translation.sources |= {(self._copy.name, rule): member for rule in rules}


def raw_name(kind: Type, name: str) -> str:
    """Of a field that stays bytes. One that could pass for its own value gets another name."""
    stated = kind.members[name]
    is_padded = stated.keys() & {"terminator", "pad-right"} or stated.get("type") in ("str", "strz")
    keeps_name = "process" in stated or (
        kind.types_of(stated) and is_sized(stated) and not is_padded
    )
    return name if keeps_name else unused(f"{name}_raw", kind.members)
