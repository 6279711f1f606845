"""The JSON Schema of a record's values, as `plain_data` spells them."""

import math
from typing import Any, assert_never

from bitlayout.compiler.fast_forms import (
    BoolForm,
    BytesForm,
    FloatForm,
    IntegerForm,
    PolynomialForm,
    PowerOfTwoForm,
    ScaledForm,
    TextForm,
)
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.diagrams import captions
from bitlayout.numeric import round_up_div
from bitlayout.schema.layouts import LayoutSchema

Json = dict[str, Any]

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", bytes: "string", str: "string"}


def layout_json(plan: Plan) -> Json:
    properties = {name: field_json(field) for name, field in plan.fields.items()}
    return object_json(plan.name, plan.schema, properties)


def object_json(title: str, layout: LayoutSchema, properties: dict[str, Json]) -> Json:
    """JSON Schema can't check a `requires`, so the description states it."""
    rules = (f"Requires {rule}." for rule in captions.requirement_texts(layout))
    return _without_none(
        title=title,
        description="\n\n".join(filter(None, [layout.description, *rules])) or None,
        type="object",
        properties=properties,
        additionalProperties=False,
    )


def _without_none(**keys: Any) -> Json:
    return {key: value for key, value in keys.items() if value is not None}


def field_json(field: FieldPlan) -> Json:
    schema = layout_json(field.inner) if field.inner else _element_json(field)
    if field.missing:
        schema = {"anyOf": [*schema.get("anyOf", [schema]), {"type": "null"}]}
    if count := field.site.count:
        schema = {"type": "array", "items": schema, "minItems": count, "maxItems": count}
    return schema | _without_none(description=field.schema.description)


def _element_json(field: FieldPlan) -> Json:
    form, const = field.conversion.fast, _const(field)
    schema = {"type": _JSON_TYPES[field.conversion.value_type]}
    match form:
        case None:
            return _labelled(field, schema)
        case BoolForm():
            return schema | _without_none(const=const)
        case BytesForm():
            return schema | {"pattern": f"^([0-9a-fA-F]{{2}}){{{form.size}}}$"}
        case TextForm():
            return schema | _without_none(maxLength=form.size, const=const)
        case FloatForm():
            return _float_json(field, form)
        case ScaledForm() | PolynomialForm():
            return schema | _range(field, const)
        case PowerOfTwoForm():
            bounds = _range(field, const)
            exponents = range(bounds["minimum"].bit_length() - 1, bounds["maximum"].bit_length())
            return schema | bounds | _without_none(const=const, enum=[1 << n for n in exponents])
        case IntegerForm():
            is_multiple = abs(form.scale) > 1 and form.offset % form.scale == 0
            step = abs(form.scale) if is_multiple else None
            keys = _range(field, const) | _without_none(const=const, multipleOf=step)
            return _labelled(field, schema | keys)
    assert_never(form)


def _const(field: FieldPlan) -> Any:
    if not field.const or field.site.count:
        return None
    image = bytearray(round_up_div(field.site.end, 8))
    field.const.write(image)
    return field.conversion.decode(field.read(image))


def _numbers(field: FieldPlan) -> NumberSet:
    """The stored numbers that are allowed and read as a value."""
    allowed = field.bounds or field.conversion.storable
    return (allowed - (field.missing or NumberSet())) or allowed


def _range(field: FieldPlan, const: Any) -> Json:
    least, most = field.conversion.extremes(_numbers(field)) if const is None else (const, const)
    return {"minimum": least, "maximum": most}


def _labelled(field: FieldPlan, number: Json) -> Json:
    least, most = number.get("minimum", -math.inf), number.get("maximum", math.inf)
    labels = [label for label, value in field.conversion.labels.items() if least <= value <= most]
    return {"anyOf": [{"type": "string", "enum": labels}, number]} if labels else number


def _float_json(field: FieldPlan, form: FloatForm) -> Json:
    numbers, format = _numbers(field), form.format
    bounds = {key: end for key, end in _range(field, None).items() if math.isfinite(end)}
    words = []
    if format.nan and not field.bounds:
        words.append("NaN")
    if format.infinity:
        signs = (0, format.sign_mask)
        reachable = [field.conversion.decode(sign | format.infinity) for sign in signs]
        for sign, value in sorted(zip(signs, reachable, strict=True), key=lambda pair: -pair[1]):
            if sign | format.infinity in numbers:
                words.append("Infinity" if value > 0 else "-Infinity")
    number = {"type": "number", **bounds}
    return {"anyOf": [number, {"type": "string", "enum": words}]} if words else number
