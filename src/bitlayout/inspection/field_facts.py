"""What a field means, as facts that are equal however the source spelt them."""

import codecs
from collections.abc import Hashable, Mapping
from typing import Any

from bitlayout.compiler.access import behaviour_of
from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.stated_values import bounds_text
from bitlayout.diagrams import captions
from bitlayout.exporters.python_expressions import canonical, respelt
from bitlayout.inspection.changes import Fact
from bitlayout.schema.layouts import FieldSchema
from bitlayout.schema.literals import parse_bytes
from bitlayout.schema.sets import members_text

# Keys that mean the same whenever they are equal, and whether a change to one breaks.
_PLAIN_KEYS = {
    "encoding": True,
    "polynomial": True,
    "rounding": True,
    "overflow": True,
    "access": True,
    "side_effect": True,
    "read_effect": True,
    "view": False,
    "display": False,
    "unit": False,
    "description": False,
}
_NEUTRAL_FACTORS = {"scale": 1, "offset": 0}


def field_facts(found: LeafField, renamed: Mapping[str, str]) -> dict[str, Fact]:
    """`renamed` has the new dotted names of fields, for a condition to name its selectors by."""
    field, schema = found.field, found.field.schema
    bounds = field.bounds if field.bounds != field.conversion.storable else None
    facts = {
        "type": _type(field),
        "charset": _charset(schema.charset),
        "condition": _condition(found, renamed),
        "const": _stated(field, schema.const),
        "bounds": Fact(bounds, bounds_text(schema) if bounds else None),
        "missing": Fact(field.missing, members_text(schema.missing) if schema.missing else None),
        "checksum": _checksum(found),
        "write_enum": Fact(schema.write_enum, captions.write_labels_text(field)),
        "write_constraint": Fact(field.writable, captions.write_constraint_text(field)),
        "default": _stated(field, schema.default)._replace(breaks=False),
    }
    facts |= _plain_facts(schema)
    if behaviour_of(field).on_read:  # An access such as `rc` says so too.
        facts["read_effect"] = Fact(True, _text(True))
    return facts


def stated_facts(schema: FieldSchema) -> dict[str, Fact]:
    """Those that need no plan, as bytes and text of varying size have none."""
    const, default = (_stated_blob(schema, value) for value in (schema.const, schema.default))
    return {
        "type": Fact(schema.type, str(schema.type)),
        "charset": _charset(schema.charset),
        "const": const,
        "default": default._replace(breaks=False),
        **_plain_facts(schema),
    }


def _stated_blob(schema: FieldSchema, value: Any) -> Fact:
    is_hex = schema.type == "bytes" and isinstance(value, str)
    return Fact(parse_bytes(value) if is_hex else value, _text(value))


def expression_fact(stated: int | str | None, renamed: Mapping[str, str]) -> Fact:
    """It is equal however it is spaced, and whatever base its numbers have."""
    if stated is None:
        return Fact(None, None)
    return Fact(canonical(respelt(str(stated), renamed, {})), str(stated))


def _plain_facts(schema: FieldSchema) -> dict[str, Fact]:
    facts = {}
    for key, neutral in _NEUTRAL_FACTORS.items():
        factor = getattr(schema, key)
        facts[key] = Fact(None, None) if factor in (None, neutral) else Fact(factor, str(factor))
    for key, breaks in _PLAIN_KEYS.items():
        value = getattr(schema, key)
        is_stated = value != FieldSchema.model_fields[key].default
        facts[key] = Fact(value if is_stated else None, _text(value), breaks)
    return facts


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return captions.brief(value)
    return None if value is None else str(value)


def _charset(name: str | None) -> Fact:
    """So that `latin-1` equals `iso8859-1`."""
    return Fact(name and codecs.lookup(name).name, name)


def _type(field: FieldPlan) -> Fact:
    name = "layout" if field.inner else str(field.schema.type)
    if name == "uint" and field.conversion.encoding.range[0] < 0:  # Its encoding has a sign.
        name = "int"
    return Fact(name, name)


def _condition(found: LeafField, renamed: Mapping[str, str]) -> Fact:
    stated = found.field.schema.selections
    if not stated:
        return Fact(None, None)
    prefix = found.name.removesuffix(found.field.name)
    numbers = {
        renamed.get(prefix + selector, prefix + selector): admitted
        for selector, admitted in found.field.when.items()
    }
    return Fact(numbers, ", ".join(f"{key} = {members_text(one)}" for key, one in stated.items()))


def _stated(field: FieldPlan, value: Any) -> Fact:
    if value is None:
        return Fact(None, None)
    return Fact(_as_bits(field, value), value if isinstance(value, str) else captions.brief(value))


def _as_bits(field: FieldPlan, value: Any) -> Hashable:
    """So that a label equals its number."""
    if isinstance(value, tuple):
        return tuple(_as_bits(field, element) for element in value)
    try:
        return field.conversion.encode(field.conversion.parse(value))
    except Refusal:  # A nested layout's values.
        return repr(value)


def _checksum(found: LeafField) -> Fact:
    stated = found.field.schema.checksum
    coverage = next((c.coverage for c in found.owner.checksums if c.field is found.field), None)
    if stated is None or coverage is None:
        return Fact(None, None)
    runs = ", ".join(f"{run.start}:{run.stop}" for run in coverage.runs)
    parts = [f"{coverage.algorithm.name} of bytes {runs}"]
    parts += [f"after {coverage.prefix.hex(' ')}"] if coverage.prefix else []
    parts += [f"then {coverage.suffix.hex(' ')}"] if coverage.suffix else []
    return Fact(coverage, ", ".join(parts))
