"""The places where layouts and streams name a layout."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from bitlayout.schema.base import Model
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import BUILT_IN_TYPES, ClassSchema, FieldSchema, LayoutSchema
from bitlayout.schema.streams import PacketSchema, StreamSchema

_M = TypeVar("_M", bound=Model)

# Each of these keys holds a layout's name, a model, or a mapping of models.
_KEYS: dict[type[Model], tuple[str, ...]] = {
    LayoutSchema: ("fields",),
    ClassSchema: ("fields",),
    FieldSchema: ("type", "cases"),
    StreamSchema: ("preamble", "header", "footer", "packets"),
    PacketSchema: ("body", "items"),
}


def _is_a_name(key: str, value: object) -> bool:
    return isinstance(value, str) and not (key == "type" and value in BUILT_IN_TYPES)


def named_layouts(model: Model) -> Iterator[str]:
    for key in _KEYS[type(model)]:
        value = getattr(model, key)
        if _is_a_name(key, value):
            yield value
        children = value.values() if isinstance(value, Mapping) else [value]
        for child in children:
            if isinstance(child, Model):
                yield from named_layouts(child)


def with_renamed_layout(model: _M, old: str, new: str) -> _M:
    """`model` itself, if it doesn't name `old`."""
    if old not in named_layouts(model):
        return model

    def renamed(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return FrozenDict({name: renamed(key, child) for name, child in value.items()})
        if isinstance(value, Model):
            return with_renamed_layout(value, old, new)
        return new if _is_a_name(key, value) and value == old else value

    keys = {key: renamed(key, getattr(model, key)) for key in _KEYS[type(model)]}
    return model.model_copy(update=keys)
