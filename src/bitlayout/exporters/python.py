"""Typed `Record` classes that give the same bytes."""

import keyword
import math
from collections.abc import Iterator, Mapping
from typing import Any

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.leaves import all_fields
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.selectors import head_of
from bitlayout.exporters.accessors.constants import inside_out
from bitlayout.exporters.documents import short_set, stated_keys
from bitlayout.exporters.identifiers import LABEL, Key, identifiers, joined, mended
from bitlayout.exporters.python_expressions import respelt
from bitlayout.exporters.python_nesting import Nesting
from bitlayout.exporters.python_sequences import SequenceClasses, class_keys
from bitlayout.exporters.python_text import Source, as_mapping, keywords, members_of
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.models import DEFAULT_ADDRESS_UNIT

_HEADER = """\
from enum import IntEnum
from typing import Annotated

import bitlayout as bl
"""
# A field or class of one of these names would hide what the annotations mean by it.
_IN_ANNOTATIONS = {
    *("bool", "bytes", "float", "int", "object", "str", "tuple"),
    *("bl", "Annotated", "IntEnum", "self"),
}
_HOOKS = ("_repr_svg_", "_repr_html_")
_IN_THE_MODULE = {*_IN_ANNOTATIONS, "dict", "type", "LAYOUTS", "MAP"}


def render(compiled: Compiled) -> str:
    return _Module(compiled).text()


class _Module:
    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        self._nesting = Nesting(compiled)
        self.keys: Mapping[Plan, Key] = inside_out(compiled._replace(plans=self._nesting.fixed))
        self._map_facts = dict(_map_facts(compiled))
        enums = [
            self._enum_key(plan, field)
            for plan in self.keys
            for field in plan.fields.values()
            if field.schema.enum
        ]
        # A driver names its own register, which a patch to another can't then change.
        self._placements: dict[Key, str] = {
            (entry.name,): entry.layout
            for entry in compiled.schema.map
            if mended(entry.name) != mended(entry.layout)
        }
        own_names = {*_IN_THE_MODULE, *self._map_facts}
        # A class that names itself has no alias yet, so no field of its own may hide it.
        own_names |= {
            title
            for title, plan in self._nesting.sequences.items()
            if title in plan.schema.fields and title in self._nesting.inner[title].values()
        }
        every_key = [*self.keys.values(), *class_keys(self._nesting), *enums, *self._placements]
        self.classes: Mapping[Key, str] = identifiers(
            {key: joined(key) for key in every_key},
            lambda name: keyword.iskeyword(name) or name in own_names,
        )
        # mypy would take a field named as a class for that class in the annotations after it.
        self._aliases = identifiers(
            {key: f"_t_{name}" for key, name in self.classes.items()}, keyword.iskeyword
        )
        self._aliased: set[Key] = set()
        self._new_aliases: list[str] = []
        self._attributes = {plan: self.attribute_names(plan.schema) for plan in self.keys}

    def attribute_names(self, layout: LayoutSchema) -> dict[str, str]:
        def is_reserved(name: str) -> bool:
            return keyword.iskeyword(name) or name in _IN_ANNOTATIONS or name in _HOOKS

        return identifiers({name: name for name in layout.fields}, is_reserved)

    def reference(self, key: Key, attributes: Mapping[str, str]) -> str:
        """A class's name in the body of another, whose fields are `attributes`."""
        if self.classes[key] not in attributes.values():
            return self.classes[key]
        if key not in self._aliased:
            self._aliased.add(key)
            self._new_aliases.append(f"{self._aliases[key]} = {self.classes[key]}")
        return self._aliases[key]

    def take_aliases(self) -> list[str]:
        """The lines that must come before the class that was just written."""
        lines, self._new_aliases = self._new_aliases, []
        return lines

    def _enum_key(self, plan: Plan, field: FieldPlan) -> Key:
        return (*self.keys[plan], field.name, LABEL)

    def text(self) -> str:
        blocks = [_HEADER.rstrip()]
        for plan in self.keys:
            for field in plan.fields.values():
                if field.schema.enum:
                    blocks.append(self.enum(self._enum_key(plan, field), field.schema.enum))
            blocks += self._class(plan)
        blocks += SequenceClasses(self, self._nesting).blocks()
        return "\n\n\n".join([*blocks, *self._tables()]) + "\n"

    def _tables(self) -> Iterator[str]:
        """They have what a catalog has, and so no layout that a stream writes in place."""
        named = {
            name: self.classes[self.keys[plan] if isinstance(plan, Plan) else (name,)]
            for name, plan in self._compiled.layouts.items()
            if plan.schema.fields
        }
        if aliases := self._placements.items():
            yield "\n".join(f"{self.classes[key]} = {named[layout]}" for key, layout in aliases)
        layouts = "".join(f"    {name!r}: {cls},\n" for name, cls in named.items())
        yield f"LAYOUTS: dict[str, type[bl.Record]] = {{\n{layouts}}}"
        if entries := self._compiled.schema.map:
            rows = "".join(
                f"    {e.name!r}: ({e.address:#x}, {named[e.layout]}),\n" for e in entries
            )
            yield f"MAP: dict[str, tuple[int, type[bl.Record]]] = {{\n{rows}}}"
        for name, fact in self._map_facts.items():
            yield f"{name} = {fact!r}"

    def enum(self, key: Key, labels: Mapping[str, int]) -> str:
        members = members_of(labels)
        lines = [f"    {members[label]} = {number}" for label, number in labels.items()]
        return "\n".join([f"class {self.classes[key]}(IntEnum):", *lines])

    def _class(self, plan: Plan) -> Iterator[str]:
        """The class, after any aliases that its annotations need."""
        keys = stated_keys(plan.schema)
        del keys["fields"]
        if "reset" in keys:
            keys["reset"] = Source(hex(keys["reset"]))
        if "requires" in keys:
            rules = {self._respelt(rule, plan): text for rule, text in plan.schema.messages.items()}
            keys["requires"] = (
                {r: text or "" for r, text in rules.items()} if any(rules.values()) else list(rules)
            )
        attributes, lines = self._attributes[plan], []
        for field in plan.fields.values():
            key = self._class_key(plan, field)
            plain = field.conversion.value_type.__name__
            element = self.reference(key, attributes) if key else plain
            annotation = f"Annotated[{_value_type(field, element)}, {self._bits(plan, field)}]"
            lines.append(f"    {self._attributes[plan][field.name]}: {annotation} = bl.RESET")
        yield from self.take_aliases()
        head = ", ".join(["bl.Record", *keywords(keys)])
        yield "\n".join([f"class {self.classes[self.keys[plan]]}({head}):", *lines])

    def _respelt(self, expression: str, plan: Plan) -> str:
        # The layout's own names come last, and so win.
        found = sorted(all_fields(plan), key=lambda one: -len(one.chain))
        fields = {one.field.name: self._attributes[one.owner][one.field.name] for one in found}
        labels = {
            (one.field.name, label): member
            for one in found
            for label, member in members_of(one.field.schema.enum or ()).items()
        }
        return respelt(expression, fields, labels)

    def _class_key(self, plan: Plan, field: FieldPlan) -> Key | None:
        """That of the field's nested layout or enum, if it has one."""
        if field.inner:
            return self.keys[field.inner]
        return self._enum_key(plan, field) if field.schema.enum else None

    def _bits(self, plan: Plan, field: FieldPlan) -> str:
        keys = stated_keys(field.schema)
        keys.pop("enum", None)
        if field.inner or keys.get("type") in ("bool", "bytes", "text"):
            del keys["type"]
        for key in keys.keys() & {"const", "default", "min", "max"}:
            keys[key] = self.value(field, keys[key])
        for key in keys.keys() & {"missing", "write_constraint"}:
            keys[key] = self.value(field, short_set(keys[key]))
        if "write_enum" in keys:
            keys["write_enum"] = dict(keys["write_enum"])
        if texts := keys.pop("label_descriptions", None):
            members = members_of(field.schema.enum or ())
            keys["label_descriptions"] = {
                members.get(label, label): text for label, text in texts.items()
            }
        if "when" in keys:
            keys["when"] = {
                self._selector_name(plan, name): self.value(plan.selectors[name], members)
                for name, members in keys["when"].items()
            }
        if "checksum" in keys:
            keys["checksum"] = as_mapping(keys["checksum"])
        return f"bl.Bits({', '.join(keywords(keys))})"

    def _selector_name(self, plan: Plan, name: str) -> str:
        """A name, perhaps dotted, as this module spells its parts."""
        head = head_of(name, plan.fields) or name
        own, inner = self._attributes[plan][head], plan.fields[head].inner
        return f"{own}.{self._selector_name(inner, name[len(head) + 1 :])}" if inner else own

    def value(self, field: FieldPlan, value: Any) -> Any:
        """With no label or name left in it that this module may have respelt."""
        if isinstance(value, tuple):
            return [self.value(field, item) for item in value]
        if isinstance(value, dict) and field.inner:
            names, fields = self._attributes[field.inner], field.inner.fields
            return {names[name]: self.value(fields[name], item) for name, item in value.items()}
        if isinstance(value, dict):  # A member of a set.
            return {key: self.value(field, item) for key, item in value.items()}
        if field.conversion.labels:
            return field.conversion.labels.get(field.conversion.parse(value), value)
        if isinstance(value, int) and value.bit_length() > 16:
            return Source(hex(value))
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _value_type(field: FieldPlan, element: str) -> str:
    """What the field reads as, given the type of one element."""
    if field.schema.enum:
        element += " | int"
    if field.missing:
        element += " | None"
    whole = f"tuple[{element}, ...]" if field.site.count else element
    if field.when and not whole.endswith(" | None"):
        whole += " | None"
    return whole


def _map_facts(compiled: Compiled) -> Iterator[tuple[str, object]]:
    """What `MAP` has no room for, where the map has any of it."""
    document = compiled.schema
    if document.address_unit != DEFAULT_ADDRESS_UNIT:
        yield "ADDRESS_UNIT", document.address_unit
    if masks := {e.name: Source(hex(e.mask)) for e in document.map if e.mask is not None}:
        yield "ADDRESS_MASKS", masks
    if extended := [entry.name for entry in document.map if entry.extended]:
        yield "EXTENDED_IDS", extended
    if document.groups:
        groups = document.groups.items()
        yield "GROUPS", {name: group.model_dump(exclude_defaults=True) for name, group in groups}
