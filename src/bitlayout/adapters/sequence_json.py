"""The JSON Schema of a sequential record's values."""

from typing import Any, assert_never

from bitlayout.adapters.json_schema import Json, field_json, object_json
from bitlayout.compiler.expressions.terms import Constant, Expression
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Computed,
    Node,
    Reference,
    Repeat,
    Seek,
    SequencePlan,
    Span,
    Varint,
    Within,
)

_HEX: Json = {"type": "string", "pattern": "^([0-9a-fA-F]{2})*$"}
_NULL: Json = {"type": "null"}
_COMPUTED = {"integer": "integer", "bool": "boolean", "float": "number"}


def sequence_json(plan: SequencePlan, around: tuple[SequencePlan, ...] = ()) -> Json:
    """Inside itself a layout is only an object, since Pydantic keeps `$ref` for its own models."""
    if any(plan.declared is outer.declared for outer in around):
        return {"title": plan.name, "type": "object"}
    properties = {}
    for name, index in plan.step_of.items():
        step, description = plan.steps[index], plan.declared.fields[name].description
        if step.run:
            schema = field_json(step.run.plan.fields[name])
        else:
            schema = _node_json(step.node, (*around, plan))
        properties[name] = schema | ({"description": description} if description else {})
    return object_json(plan.name, plan.schema, properties)


def _node_json(node: Node | None, around: tuple[SequencePlan, ...]) -> Json:
    match node:
        case None:
            return _NULL
        case Block():
            return field_json(node.field)
        case Varint(block=inner) | Within(inner=inner) | Seek(inner=inner):
            return _node_json(inner, around)
        case Span(charset=None):
            return _HEX
        case Span():
            const = {} if node.const is None else {"const": node.schema.const}
            return {"type": "string", **const}
        case Reference():
            return sequence_json(node.plan, around)
        case Repeat():
            return {"type": "array", "items": _node_json(node.element, around), **_length(node)}
        case Choice():
            cases = [_node_json(case.node, around) for case in node.cases]
            return {"anyOf": [one for i, one in enumerate(cases) if one not in cases[:i]]}
        case Computed():
            kind = _COMPUTED.get(node.expression.kind, "string")
            return {"anyOf": [{"type": kind}, _NULL], "readOnly": True}
    assert_never(node)


def _length(array: Repeat) -> dict[str, Any]:
    count = array.count
    if isinstance(count, Expression) and isinstance(count.term, Constant):
        return {"minItems": count.term.value, "maxItems": count.term.value}
    return {}
