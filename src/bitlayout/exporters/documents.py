"""Layout files, in YAML and JSON, that load back equal; and a page of diagrams."""

import json
import math
from typing import Any

import yaml
from pydantic import BaseModel

from bitlayout.compiler.compiled import Compiled
from bitlayout.diagrams.sequence_rows import AnyPlan, layouts_inside
from bitlayout.diagrams.svg import svg_page
from bitlayout.schema import limits, ordered
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.models import FORMAT, DocumentSchema
from bitlayout.schema.sets import Members
from bitlayout.schema.streams import StreamSchema

_HEX_KEYS = ("reset", "address", "mask", "poly", "init", "xor_out")
_OUTER = (DocumentSchema, LayoutSchema, StreamSchema)
_LINE = 100
# Many readers of JSON hold every number as a double.
_EXACT_BITS = 53


class _Hex(int):
    pass


class _Inline(dict[str, Any]):
    """A mapping that is short enough for one line."""


class _Ordered(dict[str, Any]):
    """A mapping that JSON must hold as a list, since a JSON object has no order."""

    def __init__(self, items: dict[str, Any], form: ordered.MayBeListed) -> None:
        super().__init__(items)
        self.form = form


def stated_keys(model: BaseModel) -> dict[str, Any]:
    """The keys that differ from their defaults."""
    fields = type(model).model_fields
    return {key: value for key, value in model if value != fields[key].default}


def _inline_if_short(mapping: dict[str, Any]) -> dict[str, Any]:
    return _Inline(mapping) if _is_short(mapping) else mapping


def _is_short(mapping: dict[str, Any]) -> bool:
    return len(json.dumps(_for_json(mapping, as_lists=False))) < _LINE


def _plain(value: Any, key: str = "") -> Any:
    """`key` is the key of the model that holds the value."""
    if isinstance(value, BaseModel):
        keys = {key: _plain(item, key) for key, item in stated_keys(value).items()}
        holds_a_layout = any(isinstance(item, LayoutSchema) for _, item in value)
        return keys if holds_a_layout or isinstance(value, _OUTER) else _inline_if_short(keys)
    if key == "when" and isinstance(value, dict):
        return _Inline({name: _plain(short_set(members)) for name, members in value.items()})
    if key in ("missing", "write_constraint"):
        return _plain(short_set(value))
    if isinstance(value, dict):
        items = {name: _plain(item) for name, item in value.items()}
        return _Ordered(items, ordered.BY_KEY[key]) if key in ordered.BY_KEY else items
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if type(value) is int and (key in _HEX_KEYS or value.bit_length() > limits.INTEGER_BITS):
        return _Hex(value)
    return value


def short_set(members: Members) -> Any:
    """A set as people write it: one member needs no list around it."""
    short = tuple(
        {"not": short_set(member["not"])}
        if isinstance(member, dict) and "not" in member
        else member
        for member in members
    )
    return short[0] if len(short) == 1 else short


def _document(compiled: Compiled) -> dict[str, Any]:
    return {"format": FORMAT, **_plain(compiled.schema)}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_data(self, data: Any) -> Any:
        if isinstance(data, _Hex):
            return self.represent_scalar("tag:yaml.org,2002:int", hex(data))
        if isinstance(data, _Inline):
            return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=True)
        if isinstance(data, _Ordered):
            is_inline = data.form is ordered.LABELS and _is_short(data)
            return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=is_inline)
        if isinstance(data, list):
            scalars = not any(isinstance(item, dict) for item in data)
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=scalars)
        # YAML 1.1 has no number 08, but other readers would make one of it.
        if isinstance(data, str) and (data.isdecimal() or not data.isprintable()):
            return self.represent_scalar("tag:yaml.org,2002:str", data, style='"')
        return super().represent_data(data)


def render_yaml(compiled: Compiled) -> str:
    return yaml.dump(
        _document(compiled), None, _Dumper, sort_keys=False, allow_unicode=True, width=120
    )


def _for_json(value: Any, as_lists: bool = True) -> Any:
    """What a tool that reads and writes JSON again can't change the meaning of."""
    if isinstance(value, dict):
        items = {key: _for_json(item, as_lists) for key, item in value.items()}
        return value.form.as_list(items) if as_lists and isinstance(value, _Ordered) else items
    if isinstance(value, list):
        return [_for_json(item, as_lists) for item in value]
    if isinstance(value, _Hex):
        return hex(value)
    # Such tools write 2.0 as 2, which as a scale would make the field an integer.
    if isinstance(value, float) and (value.is_integer() or not math.isfinite(value)):
        return str(value)
    return str(value) if isinstance(value, int) and value.bit_length() > _EXACT_BITS else value


def render_json(compiled: Compiled) -> str:
    return json.dumps(_for_json(_document(compiled)), indent=2) + "\n"


def _drawn(compiled: Compiled) -> dict[str, AnyPlan]:
    plans = compiled.layouts | compiled.plans | dict(compiled.sequences)  # And those of streams.
    for name, plan in compiled.sequences.items():
        plans |= {
            title: one for title, one in layouts_inside(plan, name).items() if title not in plans
        }
    return plans


def render_svg(compiled: Compiled) -> str:
    return svg_page((plan, None) for plan in _drawn(compiled).values())
