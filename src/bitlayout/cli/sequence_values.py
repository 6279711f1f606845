"""`NAME=VALUE` arguments as the values that a sequential layout packs."""

import re
from collections.abc import Container, Iterable, Mapping
from typing import Any

import yaml

from bitlayout.adapters.plain_sequences import PlainReader
from bitlayout.compiler.plan import FieldPlan
from bitlayout.engines.checks import data_error
from bitlayout.errors import EncodeError
from bitlayout.rows.cells import Cell
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.wording import shown

_NAME = re.compile(r"[^.\[\]]+(\[\d{1,9}\]|\.[^.\[\]]+)*")
_STEP = re.compile(r"\[(\d+)\]|([^.\[\]]+)")


class _Named(dict[Any, Any]):
    """What dotted names gave for one layout's fields, or by index for one array's elements."""


def sequence_values(
    engine: SequenceEngine, assignments: Iterable[str], has_base: bool
) -> dict[str, Any]:
    """From texts such as `samples=1,2`, `options[0].tag=NOTE` and `options=[{tag: NOTE}]`."""
    pairs = (assignment.partition("=")[::2] for assignment in assignments)
    given = [(path_named(name, engine.plan.step_of), text) for name, text in pairs]
    for path, _ in given:
        if has_base and any(isinstance(step, int) for step in path):
            raise data_error(EncodeError, path, "with --base, give an array whole")
    return TypedReader(engine).record(nested_texts(given))


def nested_texts(given: Iterable[tuple[KeyPath, str]]) -> dict[Any, Any]:
    values = _Named()
    for path, text in given:
        holder = values
        for step in path[:-1]:
            if not isinstance(holder := holder.setdefault(step, _Named()), _Named):
                break
        if not isinstance(holder, _Named) or path[-1] in holder:
            raise data_error(EncodeError, path, "is given twice")
        holder[path[-1]] = text
    return values


def path_named(name: str, fields: Container[str]) -> KeyPath:
    if name in fields or not _NAME.fullmatch(name):
        return (name,)
    return tuple(int(index) if index else field for index, field in _STEP.findall(name))


class TypedReader(PlainReader):
    """Every value starts as text, since only its field knows whether `10` is a number."""

    def fixed(self, field: FieldPlan, value: Any, path: KeyPath) -> Any:
        if not field.site.count:
            return self._element(field, value, path)
        if not isinstance(items := self.as_array(value, path), list):
            return items
        return [self._element(field, item, (*path, i)) for i, item in enumerate(items)]

    def _element(self, field: FieldPlan, value: Any, path: KeyPath) -> Any:
        if not field.inner:
            return Cell(path, (field,)).parsed(value) if isinstance(value, str) else value
        if not isinstance(value := self.as_layout(value, path), Mapping):
            return value
        fields = field.inner.fields
        return {
            name: self.fixed(fields[name], item, (*path, name)) if name in fields else item
            for name, item in value.items()
        }

    def as_array(self, value: Any, path: KeyPath) -> Any:
        if isinstance(value, str):
            return _parsed(value if value.lstrip().startswith("[") else f"[{value}]", path)
        if not isinstance(value, _Named):
            return value
        if (lacking := next((i for i in range(len(value)) if i not in value), None)) is not None:
            raise data_error(EncodeError, (*path, lacking), "is not given; indices run from 0")
        return [value[index] for index in range(len(value))]

    def as_layout(self, value: Any, path: KeyPath) -> Any:
        if isinstance(value, _Named) and any(isinstance(step, int) for step in value):
            raise data_error(EncodeError, path, "is not an array")
        is_spelt_out = isinstance(value, str) and value.lstrip().startswith("{")
        return _parsed(value, path) if is_spelt_out else value


def _parsed(text: str, path: KeyPath) -> Any:
    """JSON, or YAML on one line."""
    try:
        return _as_text(yaml.compose(text, yaml.BaseLoader), path)
    except yaml.YAMLError:
        message = f"{shown(text)} is not a list such as [1, 2], or a mapping such as {{a: 1}}"
        raise data_error(EncodeError, path, message) from None


def _as_text(node: Any, path: KeyPath) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return None if node.value == "null" and not node.style else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_as_text(item, (*path, index)) for index, item in enumerate(node.value)]
    values: dict[str, Any] = {}
    for key, item in node.value:
        if (name := str(key.value)) in values:
            raise data_error(EncodeError, (*path, name), "is given twice")
        values[name] = _as_text(item, (*path, name))
    return values
