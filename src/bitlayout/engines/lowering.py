"""Describes a plan to the native engine, in the terms of `native/plan.h`."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

from bitlayout.compiler.conversions import Boolean, Bytes, Float, Integer, PowerOfTwo, Scaled
from bitlayout.compiler.patterns import Pattern, ones
from bitlayout.compiler.plan import FieldPlan, Nested, Plan
from bitlayout.engines.checks import undeclared
from bitlayout.engines.python import PythonEngine, is_attribute
from bitlayout.engines.storage import native
from bitlayout.numeric import int_bit, is_cast_valid, round_up_div, uint_bit

_ROUNDINGS = ("nearest_even", "toward_zero", "up", "down")
_EXACT_IN_A_DOUBLE = 52
_POW2_BITS = 6


class Kind(IntEnum):
    OTHER = 0
    INTEGER = 1
    BOOL = 2
    POW2 = 3
    SCALED = 4
    FLOAT = 5
    BYTES = 6
    NESTED = 7


def native_twin(engine: PythonEngine) -> Any:
    """The native engine for `engine`, whose inner engines have theirs already."""
    plan, check = engine.plan, engine.check
    index = {name: position for position, name in enumerate(plan.fields)}
    fields = tuple(_field(engine, field, index) for field in plan.fields.values())
    selectors = {selector for field in plan.varying for selector in field.when}
    twins = [inner.front for inner in engine.inners.values()]
    strict = check == "strict"
    return native.Engine(
        python=engine,
        cls=engine.binding.cls,
        size=plan.shape.size,
        order=plan.shape.order,
        fields=fields,
        preset=_pattern(plan.preset),
        undeclared=_pattern(
            undeclared(plan, plan.image()) if strict and not plan.varying else None
        ),
        armed=tuple(index[field.name] for field in plan.armed),
        shared=plan.shares_bits,
        python_reads=any(plan.fields[name].site.width > 64 for name in selectors)
        or any(twin.python_reads for twin in twins),
        python_packs=any(field.inner and field.inner.armed for field in plan.armed),
        python_checks=(strict and bool(plan.varying))
        or any(field.get("python_checks") for field in fields)
        or any(twin.python_checks for twin in twins),
    )


def _pattern(pattern: Pattern | None) -> tuple[int, bytes, bytes] | None:
    """The first 64-bit word, then the mask and the bits as whole little-endian words."""
    if not pattern or not pattern.mask:
        return None
    word, shift = divmod(pattern.start, 64)
    size = 8 * round_up_div(shift + pattern.mask.bit_length(), 64)
    mask, bits = ((part << shift).to_bytes(size, "little") for part in pattern[1:])
    return word, mask, bits


def _field(engine: PythonEngine, field: FieldPlan, index: Mapping[str, int]) -> dict[str, Any]:
    site = field.site
    spec = {"name": field.name, "pieces": site.pieces, **_conversion(engine, field)}
    if not is_attribute(field.name):
        spec["hidden"] = True
    if site.count:
        spec |= {"count": site.count, "step": site.step}
    if field.when:
        spec["preset"] = _pattern(field.preset)
        spec["when"] = tuple(
            (index[name], tuple(sorted(raw & ones(64) for raw in raws)))
            for name, raws in field.when.items()
        )
    if engine.check != "none":
        spec |= _checks(field, spec["kind"], engine.check == "strict")
    return spec


def _checks(field: FieldPlan, kind: Kind, strict: bool) -> dict[str, Any]:
    spec: dict[str, Any] = {"constant": _pattern(field.const)} if field.const else {}
    listed_only = strict and bool(field.schema.enum)
    if kind is Kind.OTHER:
        return spec | {"python_checks": bool(field.limits or listed_only)}
    if field.limits and kind is Kind.FLOAT:
        spec["float_limits"] = field.limits
    elif field.limits and isinstance(field.conversion, (Integer, PowerOfTwo, Scaled)):
        spec["limits"] = tuple(bound - field.conversion.type.min for bound in field.limits)
    return spec | {"listed_only": True} if listed_only else spec


def _conversion(engine: PythonEngine, field: FieldPlan) -> dict[str, Any]:
    conversion, width = field.conversion, field.site.width
    if isinstance(conversion, Nested):
        return {
            "kind": Kind.NESTED,
            "inner": engine.inners[field.name].front,
            "order": conversion.order or conversion.plan.shape.order,
            "pad": conversion.plan.shape.pad,
            "address": _address(engine.plan, field, conversion),
        }
    if isinstance(conversion, Bytes):
        return {"kind": Kind.BYTES, "order": conversion.order}
    if isinstance(conversion, Integer) and width <= 64:
        return _integer(conversion, engine.binding.members.get(field.name))
    if isinstance(conversion, Boolean) and width <= 64:
        return {"kind": Kind.BOOL}
    if isinstance(conversion, PowerOfTwo) and width <= _POW2_BITS:
        return {"kind": Kind.POW2}
    if isinstance(conversion, Scaled) and width <= _EXACT_IN_A_DOUBLE:
        factors = conversion.scale, conversion.offset
        return {"kind": Kind.SCALED, "signed": conversion.type.signed, "factors": factors}
    if isinstance(conversion, Float) and conversion.format.signed and not conversion.is_scaled:
        format, rounding = conversion.format, _ROUNDINGS.index(conversion.rounding)
        return {"kind": Kind.FLOAT, "format": (format.fraction_bits, format.max_finite, rounding)}
    return {"kind": Kind.OTHER}


def _integer(conversion: Integer, members: Mapping[int, int] | None) -> dict[str, Any]:
    least, most = conversion.range
    value_type = int_bit(64) if least < 0 else uint_bit(64)
    if not (is_cast_valid(least, value_type) and is_cast_valid(most, value_type)):
        return {"kind": Kind.OTHER}
    grid = least & ones(64), abs(conversion.scale), conversion.scale < 0, least < 0
    spec = {"kind": Kind.INTEGER, "signed": conversion.type.signed, "grid": grid}
    if members:
        spec |= {"members": dict(members), "labels": dict(conversion.labels or {})}
    return spec


def _address(plan: Plan, field: FieldPlan, nested: Nested) -> tuple[int, int]:
    """Where a nested record lies as it is, and the step to the next; -1 if Python must mediate."""
    shape, site = plan.shape, field.site
    as_it_is = (nested.order or nested.plan.shape.order) == shape.order and len(site.pieces) == 1
    word = 8 * (shape.order.flip + 1)
    if not as_it_is or field.when or field.const or (site.start | site.width | site.stride) % word:
        return -1, 0
    start, end = site.pieces[0].start // 8, site.pieces[0].end // 8
    return (shape.size - end, -site.step // 8) if shape.order.reverse else (start, site.step // 8)
