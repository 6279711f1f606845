"""The classes of sequential layouts."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from pydantic import BaseModel

from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.sequences.tree import Computed
from bitlayout.diagrams.sequence_rows import FieldRow, with_cases
from bitlayout.exporters.documents import short_set, stated_keys
from bitlayout.exporters.identifiers import LABEL, Key
from bitlayout.exporters.python_expressions import last_name, respelt
from bitlayout.exporters.python_nesting import Nesting
from bitlayout.exporters.python_text import Source, as_mapping, keywords, members_of
from bitlayout.schema.layouts import FieldSchema, LayoutSchema

_EXPRESSION_KEYS = {"size", "count", "fill", "until", "when", "switch", "value", "seek"}
_VALUE_KEYS = {"const", "default", "min", "max"}
_COMPUTED_TYPES = {"integer": "int", "text": "str"}


class Module(Protocol):
    """What these classes share with those of fixed layouts."""

    classes: Mapping[Key, str]
    keys: Mapping[Plan, Key]

    def attribute_names(self, layout: LayoutSchema) -> dict[str, str]: ...
    def reference(self, key: Key, attributes: Mapping[str, str]) -> str: ...
    def enum(self, key: Key, labels: Mapping[str, int]) -> str: ...
    def take_aliases(self) -> list[str]: ...
    def value(self, field: FieldPlan, value: Any) -> Any: ...


def class_keys(nesting: Nesting) -> Iterator[Key]:
    for title, rows in nesting.rows.items():
        yield (title,)
        yield from (key for key, _ in _enums(title, rows))


def _enums(title: str, rows: list[FieldRow]) -> Iterator[tuple[Key, Mapping[str, int]]]:
    for path, row in with_cases(rows):
        if row.schema and row.schema.enum:
            yield (title, *path, LABEL), row.schema.enum


def _layouts(nesting: Nesting) -> Iterator[LayoutSchema]:
    waiting = [plan.declared for plan in nesting.sequences.values()]
    fixed = list(nesting.fixed.values())
    for plan in fixed:
        fixed += (field.inner for field in plan.fields.values() if field.inner)
    return iter([*waiting, *(plan.schema for plan in fixed)])


class SequenceClasses:
    def __init__(self, module: Module, nesting: Nesting) -> None:
        self._module, self._nesting = module, nesting
        # An expression may name a field or a label of any layout around it or inside it.
        self._names: dict[str, str] = {}
        self._labels: dict[tuple[str, str], str] = {}
        for layout in _layouts(nesting) if nesting.sequences else ():
            self._names |= module.attribute_names(layout)
            self._labels |= _labels_of(layout)
        self._respelt_labels = {label for (_, label), now in self._labels.items() if label != now}

    def blocks(self) -> Iterator[str]:
        for title, rows in self._nesting.rows.items():
            yield from (self._module.enum(*enum) for enum in _enums(title, rows))
        for title, in_place in self._nesting.in_order():
            self._head, self._in_place = title, in_place
            text = self._class(title)
            yield from self._module.take_aliases()
            yield text

    def _class(self, title: str) -> str:
        layout = self._nesting.sequences[title].declared
        self._attributes = self._module.attribute_names(layout)
        lines = []
        for row in self._nesting.rows[title]:
            annotation, keys = (
                self._annotation(title, (row.name,), row),
                self._keys(title, (row.name,), row),
            )
            if not (row.inner and isinstance(keys["type"], dict)):
                keys.pop("enum", None)
                if row.inner or keys.get("type") in ("bool", "bytes", "text"):
                    del keys["type"]
            if self._leads_to_itself(title, row):
                annotation = repr(annotation)
            bits = f"bl.Bits({', '.join(keywords(keys))})"
            lines.append(
                f"    {self._attributes[row.name]}: Annotated[{annotation}, {bits}] = bl.RESET"
            )
        head = ", ".join(["bl.Record", *keywords(self._layout_keys(layout))])
        return "\n".join([f"class {self._module.classes[title,]}({head}):", *lines])

    def _leads_to_itself(self, title: str, row: FieldRow) -> bool:
        return any(self._nesting.inner[title].get(path) == title for path, _ in with_cases([row]))

    def _layout_keys(self, layout: LayoutSchema) -> dict[str, Any]:
        keys = stated_keys(layout)
        del keys["fields"]
        if "requires" in keys:
            rules = {self._respelt(rule, layout): text for rule, text in layout.messages.items()}
            keys["requires"] = (
                {r: text or "" for r, text in rules.items()} if any(rules.values()) else list(rules)
            )
        return keys

    def _respelt(self, expression: str, layout: LayoutSchema) -> str:
        names = self._names | self._module.attribute_names(layout)
        return respelt(expression, names, self._labels | _labels_of(layout))

    def _reference(self, key: Key) -> str:
        return self._module.reference(key, self._attributes)

    def _inner_key(self, title: str) -> Key:
        plan = self._nesting.fixed.get(title)
        return self._module.keys[plan] if plan else (title,)

    def _annotation(self, title: str, path: tuple[str, ...], row: FieldRow) -> str:
        return " | ".join(sorted(self._types(title, path, row), key="None".__eq__))

    def _types(
        self, title: str, path: tuple[str, ...], row: FieldRow, sized: bool = False
    ) -> list[str]:
        """What it may read as. `sized` says that a `size` is around it."""
        schema = row.schema
        if schema is None:
            return ["None"]
        sized = (sized and not schema.is_array) or schema.size is not None
        if schema.value is not None:
            types = [self._computed_type(title, row.name), "None"]
        elif row.cases:
            types = [
                one
                for case in row.cases
                for one in self._types(title, (*path, case.name), case, sized)
            ]
            types += ["bytes"] if sized and "_" not in (schema.cases or {}) else []
        elif row.inner:
            inner = self._nesting.inner[title][path]
            types = [
                "bl.Record" if inner in self._in_place else self._reference(self._inner_key(inner))
            ]
        elif schema.enum:
            types = [self._reference((title, *path, LABEL)), "int"]
        elif row.field:
            types = [row.field.conversion.value_type.__name__]
        else:
            types = ["str" if schema.type == "text" else "bytes"]
        types = list(dict.fromkeys(types + ["None"] * bool(schema.missing)))
        if schema.is_array:
            types = [f"tuple[{' | '.join(sorted(types, key='None'.__eq__))}, ...]"]
        return list(dict.fromkeys(types + ["None"] * bool(schema.when)))

    def _computed_type(self, title: str, name: str) -> str:
        plan = self._nesting.sequences[title]
        node = plan.steps[plan.step_of[name]].node
        # One that names a parent has no type of its own.
        if not (isinstance(node, Computed) and node.expression.text):
            return "object"
        return _COMPUTED_TYPES.get(node.expression.kind, node.expression.kind)

    def _keys(self, title: str, path: tuple[str, ...], row: FieldRow) -> dict[str, Any]:
        assert row.schema
        layout, keys = self._nesting.sequences[title].declared, stated_keys(row.schema)
        for key, stated in keys.items():
            if isinstance(stated, str) and key in _EXPRESSION_KEYS:
                keys[key] = self._respelt(stated, layout)
            elif key in _VALUE_KEYS:
                keys[key] = self._value(row, stated)
            elif key in ("missing", "write_constraint"):
                keys[key] = self._value(row, short_set(stated))
            elif isinstance(stated, BaseModel) and key != "type":
                keys[key] = as_mapping(stated)
        members = members_of(row.schema.enum or ())
        for key in keys.keys() & {"enum", "label_descriptions"}:
            keys[key] = {members.get(label, label): one for label, one in keys[key].items()}
        if "write_enum" in keys:
            keys["write_enum"] = dict(keys["write_enum"])
        if "enum" in keys and title == self._head:
            keys["enum"] = Source(self._reference((title, *path, LABEL)))
        if origin := keys.get("origin"):
            has_an_index = "[" in origin and origin not in layout.fields
            keys["origin"] = (self._respelt if has_an_index else self._dotted)(origin, layout)
        if row.schema.selections:
            keys["when"] = {
                self._dotted(name, layout): self._members(name, short_set(members), layout)
                for name, members in row.schema.selections.items()
            }
        if row.inner:
            keys["type"] = self._type(self._nesting.inner[title][path])
        if row.cases:
            keys["cases"] = dict(self._cases(title, path, row))
        return keys

    def _type(self, title: str) -> Any:
        if title == self._head:
            return self._module.classes[title,]
        if title not in self._in_place:
            return Source(self._reference(self._inner_key(title)))
        layout = self._nesting.sequences[title].declared
        names = self._module.attribute_names(layout)
        rows = self._nesting.rows[title]
        fields = {names[row.name]: self._keys(title, (row.name,), row) for row in rows}
        return self._layout_keys(layout) | {"fields": fields}

    def _cases(self, title: str, path: tuple[str, ...], row: FieldRow) -> Iterator[tuple[Any, Any]]:
        assert row.schema and row.schema.cases
        selector = last_name(str(row.schema.switch)) or ""
        for spelt, case in zip(sorted(row.schema.cases, key="_".__eq__), row.cases, strict=True):
            key: Any = spelt if case.key is not None else self._labels.get((selector, spelt), spelt)
            if isinstance(case.key, int) and (spelt.isdecimal() or spelt in self._respelt_labels):
                key = case.key
            keys = self._keys(title, (*path, case.name), case) if case.schema else None
            is_a_name = keys and list(keys) == ["type"] and not isinstance(keys["type"], dict)
            yield key, keys["type"] if keys and is_a_name else keys

    def _dotted(self, name: str, layout: LayoutSchema) -> str:
        own = self._module.attribute_names(layout)
        if name in own:
            return own[name]
        return ".".join((self._names | own).get(part, part) for part in name.split("."))

    def _members(self, selector: str, members: Any, layout: LayoutSchema) -> Any:
        if isinstance(members, tuple):
            return [self._members(selector, one, layout) for one in members]
        if isinstance(members, dict):
            return {key: self._members(selector, one, layout) for key, one in members.items()}
        if selector in layout.fields and layout.fields[selector].value is None:
            return members_of(layout.fields[selector].enum or ()).get(members, members)
        return self._labels.get((selector.rpartition(".")[2], members), members)

    def _value(self, row: FieldRow, value: Any) -> Any:
        if row.field:
            return self._module.value(row.field, value)
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _labels_of(layout: LayoutSchema) -> dict[tuple[str, str], str]:
    fields: Mapping[str, FieldSchema] = layout.fields
    return {
        (name, label): member
        for name, field in fields.items()
        for label, member in members_of(field.enum or ()).items()
    }
