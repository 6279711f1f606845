"""Pass: turn the values that a field states, such as `const` and `min`, into bits and sets."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bitlayout.compiler.conversions import Conversion, Refusal
from bitlayout.compiler.missing import missing_numbers
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import Pattern, merged, ones
from bitlayout.compiler.plan import Nested
from bitlayout.compiler.report import BadKey, Report
from bitlayout.compiler.site import Site
from bitlayout.compiler.value_sets import stored_numbers
from bitlayout.schema.access import READ_EFFECTS, WRITE_EFFECTS
from bitlayout.schema.layouts import FieldSchema
from bitlayout.schema.literals import parse_integer
from bitlayout.schema.sets import Members
from bitlayout.schema.values import as_typed
from bitlayout.wording import shown, suggestion


class Stated(NamedTuple):
    """As in `FieldPlan`."""

    bounds: NumberSet | None = None
    missing: NumberSet | None = None
    const: Pattern | None = None
    default: Pattern | None = None
    preset: Pattern | None = None
    writable: NumberSet | None = None


def stated(
    name: str, field: FieldSchema, site: Site, conversion: Conversion, report: Report
) -> Stated:
    bounds = missing = const = default = None
    if field.min is not None or field.max is not None:
        bounds = report.attempt(name, _bounds, field, conversion)
    if field.missing is not None:
        missing = report.attempt(name, missing_numbers, field.missing, conversion)
    allowed = _allowed(bounds, missing)
    if field.const is not None:
        const = report.attempt(name, _keyed, "const", field.const, site, conversion, allowed)
    if field.default is not None:
        default = report.attempt(name, _keyed, "default", field.default, site, conversion, allowed)
    if const and default and const != default:
        report.field(name, "default", f"differs from const {shown(field.const)}; drop the default")
    preset = default = const or default
    if isinstance(conversion, Nested) and conversion.plan.stated_preset.mask:
        inner = conversion.wrapped(conversion.plan.stated_preset)
        preset = merged(
            filter(None, [site.everywhere(inner.bits, inner.mask), default]), site.start
        )
    writable = None
    if field.write_constraint is not None:
        writable = report.attempt(name, _writable, field.write_constraint, conversion)
    if field.write_enum is not None:
        report.attempt(name, _check_write_enum, field.write_enum, conversion)
    if field.label_descriptions:
        report.attempt(name, _check_label_descriptions, field)
    if field.side_effect is not None:
        report.attempt(name, _check_side_effect, field)
    return Stated(bounds, missing, const, default, preset, writable)


def _writable(members: Members, conversion: Conversion) -> NumberSet:
    if conversion.value_type not in (int, bool):
        raise BadKey("write_constraint", "is only for integers and bools; drop it")
    try:
        return stored_numbers(members, conversion)
    except (ValueError, OverflowError) as error:
        raise BadKey("write_constraint", str(error)) from None


def _check_write_enum(labels: Mapping[str, int], conversion: Conversion) -> None:
    if not conversion.labels:
        raise BadKey("write_enum", "is for labels that differ from those of enum; state enum too")
    for label, number in labels.items():
        try:
            conversion.encode(number)
        except Refusal as refusal:
            raise BadKey("write_enum", f"{label}: {refusal}") from None


def _check_label_descriptions(field: FieldSchema) -> None:
    labels = {**(field.enum or {}), **(field.write_enum or {})}
    for label in field.label_descriptions or ():
        if label not in labels:
            hint = suggestion(label, labels)
            raise BadKey("label_descriptions", f"{shown(label)} is no label of enum; {hint}")


def _check_side_effect(field: FieldSchema) -> None:
    for verb, effects in (("writing", WRITE_EFFECTS), ("reading", READ_EFFECTS)):
        if field.access in effects and field.side_effect in effects:
            raise BadKey(
                "side_effect", f"access {field.access} already says what {verb} does; drop one"
            )


def _allowed(bounds: NumberSet | None, missing: NumberSet | None) -> NumberSet | None:
    return bounds | missing if bounds and missing else bounds


def bounds_text(field: FieldSchema) -> str:
    if field.min is not None and field.max is not None:
        return f"{shown(field.min)} to {shown(field.max)}"
    return f"at most {shown(field.max)}" if field.min is None else f"at least {shown(field.min)}"


def _keyed(
    key: str, value: Any, site: Site, conversion: Conversion, allowed: NumberSet | None
) -> Pattern:
    try:
        return _pattern(value, site, conversion, allowed)
    except ValueError as error:
        raise BadKey(key, str(error)) from None


def _pattern(value: Any, site: Site, conversion: Conversion, allowed: NumberSet | None) -> Pattern:
    """For an array, `value` is either one element for all or a list of each."""
    if site.count is None or not isinstance(value, tuple):
        element = _element(value, site, conversion, allowed)
        return site.everywhere(element.bits, element.mask)
    if len(value) != site.count:
        raise Refusal(f"has {len(value)} values for {site.count} elements; give one, or one each")
    return site.each([_element(item, site, conversion, allowed) for item in value])


def _element(value: Any, site: Site, conversion: Conversion, allowed: NumberSet | None) -> Pattern:
    if isinstance(conversion, Nested):
        return conversion.wrapped(_inner_pattern(value, conversion))
    raw = conversion.encode(conversion.parse(value))
    if allowed and conversion.stored(raw) not in allowed:
        raise Refusal(f"{shown(value)} is outside the field's own min and max; mend one of them")
    return Pattern(0, ones(site.width), raw)


def _inner_pattern(value: Any, nested: Nested) -> Pattern:
    """A nested layout's value: some of its fields by name, or its whole integer."""
    plan = nested.plan
    if not isinstance(value, Mapping):
        number = parse_integer(value) if isinstance(value, str) else value
        if type(number) is not int or not 0 <= number <= ones(plan.shape.width):
            raise Refusal(
                f"{shown(value)} is no value for a nested layout; give a mapping of its fields, "
                f"or its {plan.shape.width} bits as an integer"
            )
        return Pattern(plan.shape.pad, ones(plan.shape.width), number)
    parts = {}
    for name, item in value.items():
        if name not in plan.fields:
            raise Refusal(f"no field {shown(name)}; {suggestion(name, plan.fields)}")
        field = plan.fields[name]
        if field.conversion.value_type in (bytes, str):
            item = _as_text(item)
        try:
            parts[name] = _pattern(
                item, field.site, field.conversion, _allowed(field.bounds, field.missing)
            )
        except ValueError as error:
            raise Refusal(f"{name}: {error}") from None
    image = plan.image(merged([plan.preset, *parts.values()]).bits)
    for name, part in parts.items():
        field = plan.fields[name]
        if selector := plan.unmet(field, image):
            raise Refusal(
                f"{name} does not exist with this value of {selector}; give one that fits"
            )
        if not part.matches(image) or (field.const and not field.const.matches(image)):
            raise Refusal(f"{name} contradicts its const or another value given here")
    return merged(parts.values())


def _as_text(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_as_text, value))
    return as_typed(value) if isinstance(value, (int, float)) else value


def _bounds(field: FieldSchema, conversion: Conversion) -> NumberSet:
    # Each alone first, so that a fault is laid at its own key.
    for key, pair in (("min", (field.min, None)), ("max", (None, field.max))):
        try:
            if pair != (None, None):
                conversion.between(*pair)
        except (ValueError, OverflowError) as error:
            raise BadKey(key, str(error)) from None
    bounds = conversion.between(field.min, field.max)
    if not bounds:
        key = "max" if field.min is None else "min"
        raise BadKey(key, f"no value of this field is {bounds_text(field)}; mend min or max")
    return bounds
