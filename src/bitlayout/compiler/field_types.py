"""Pass: choose each field's conversion."""

import math
from dataclasses import replace
from typing import Any, get_args

from bitlayout.compiler.byte_order import LITTLE, ByteOrder
from bitlayout.compiler.conversions import (
    Boolean,
    Bytes,
    Constant,
    Conversion,
    Float,
    Integer,
    Polynomial,
    PowerOfTwo,
    Refusal,
    Scaled,
    Text,
)
from bitlayout.compiler.conversions.charset_text import text_in
from bitlayout.compiler.display import refuse_unsuited_display
from bitlayout.compiler.encodings import ENCODINGS, Binary, Encoding
from bitlayout.compiler.plan import Nested, Plan, Shape
from bitlayout.compiler.positions import bytewise, require_whole_bytes
from bitlayout.compiler.report import BadKey
from bitlayout.compiler.site import Site
from bitlayout.numeric import msb_pos
from bitlayout.numeric.floats import FLOAT_FORMATS
from bitlayout.schema import limits
from bitlayout.schema.layouts import FieldSchema, TextEncoding
from bitlayout.wording import listed, shown

_POW2_BITS = msb_pos(limits.INTEGER_BITS)
_FLOAT_RANGE_BITS = 1024
_POLYNOMIAL_BITS = 64
_RAGGED_WORD_BITS = 4096


def convert(
    field: FieldSchema, site: Site, inner: Plan | None, shape: Shape
) -> tuple[Site, Conversion]:
    """The conversion, and the site with its pieces in the order that the conversion needs."""
    kind = "a nested layout" if inner else str(field.type)
    _refuse_idle_keys(field, kind)
    site, conversion = _nested(site, inner, shape) if inner else _built_in(field, kind, site, shape)
    refuse_unsuited_display(field, kind, conversion)
    return site, conversion


def _built_in(field: FieldSchema, kind: str, site: Site, shape: Shape) -> tuple[Site, Conversion]:
    plain = Binary(site.width)
    if kind in ("bytes", "text"):
        site, order = _in_memory_order(site, shape, f"a {kind} field")
        padding: Any = field.encoding or "nul_padded"
        if field.charset:
            try:
                return site, text_in(field.charset, site.width, order, padding)
            except Refusal as refusal:
                raise BadKey("charset", str(refusal)) from None
        return site, Bytes(plain, order) if kind == "bytes" else Text(plain, order, padding)
    if kind in FLOAT_FORMATS:
        format = FLOAT_FORMATS[kind]
        return site, Float(plain, format, field.rounding, field.overflow, *_floats(field))
    if site.width > limits.INTEGER_BITS:
        raise BadKey(
            None,
            f"is {site.width:,} bits wide; the limit for an integer field is "
            f"{limits.INTEGER_BITS:,} bits, so use type: bytes or an array",
        )
    if kind == "bool":
        return site, Boolean(plain)
    if kind == "pow2":
        if site.width > _POW2_BITS:
            raise BadKey(
                None,
                f"a pow2 field is at most {_POW2_BITS} bits wide, so that its values stay within "
                f"the limit of {limits.INTEGER_BITS:,} bits",
            )
        return site, PowerOfTwo(plain)
    return site, _integer(field, _encoding(field, site.width))


def _has_float_scale(field: FieldSchema) -> bool:
    return isinstance(field.scale, float) or isinstance(field.offset, float)


def _refuse_idle_keys(field: FieldSchema, kind: str) -> None:
    is_integer, is_float = kind in ("uint", "int"), kind in FLOAT_FORMATS
    if field.scale == 0:
        raise BadKey("scale", "can't be 0, which would make every value the same")
    scaled = (
        field.scale not in (None, 1) or field.offset not in (None, 0) or _has_float_scale(field)
    )
    if field.polynomial and (field.scale is not None or field.offset is not None):
        raise BadKey("polynomial", "takes the place of scale and offset; drop one or the other")
    if field.polynomial and (field.enum is not None or not is_integer):
        raise BadKey("polynomial", "is only for uint and int with no enum; drop one of them")
    if field.encoding in get_args(TextEncoding):
        if kind != "text":
            raise BadKey("encoding", f"{field.encoding} is for text, not for {kind}; drop it")
    elif field.encoding and not is_integer:
        raise BadKey("encoding", f"{field.encoding} is for uint and int, not for {kind}; drop it")
    if field.charset and kind != "text":
        raise BadKey("charset", f"is for text, not for {kind}; drop it")
    if field.enum is not None and (scaled or not is_integer):
        raise BadKey("enum", "is only for uint and int with no scale or offset; drop one of them")
    if scaled and not (is_integer or is_float):
        key = "offset" if field.scale is None else "scale"
        raise BadKey(key, f"is for integers and floats, not for {kind}; drop it")
    if field.rounding != "nearest_even" and not is_float:
        raise BadKey("rounding", "is only for float formats; drop it")
    if field.overflow != "error" and not (is_float or _has_float_scale(field) or field.polynomial):
        raise BadKey("overflow", "is only for float formats and float scales; drop it")
    if field.byte_order and kind in ("bytes", "text"):
        raise BadKey("byte_order", f"does not apply to {kind}, which is in memory order; drop it")
    if field.byte_order and kind == "a nested layout":
        raise BadKey("byte_order", "belongs in the nested layout itself; move it there")


def _floats(field: FieldSchema) -> tuple[float, float]:
    try:
        return float(1 if field.scale is None else field.scale), float(field.offset or 0)
    except OverflowError:
        raise BadKey("scale", "with 'offset', is too large for a float") from None


def _encoding(field: FieldSchema, width: int) -> Encoding:
    kind = ENCODINGS[field.encoding] if field.encoding else Binary
    encoding = kind(width, signed=field.type == "int")
    if misfit := encoding.misfit():
        raise BadKey("encoding", f"{field.encoding} {misfit}")
    return encoding


def _integer(field: FieldSchema, encoding: Encoding) -> Conversion:
    if field.polynomial:
        return _polynomial(field.polynomial, encoding, field)
    if _has_float_scale(field):
        scaled = Scaled(encoding, *_floats(field), field.overflow)
        if encoding.bits >= _FLOAT_RANGE_BITS or not all(map(math.isfinite, scaled.range)):
            raise BadKey("scale", "takes this field past the largest float; use an integer scale")
        return scaled
    labels, (least, most) = field.enum or {}, encoding.range
    if unfit := [label for label, number in labels.items() if not least <= number <= most]:
        raise BadKey(
            "enum",
            f"{listed((f'{label} = {shown(labels[label])}' for label in unfit), 'and')} can't be "
            f"stored in {encoding.bits} bits; use {shown(least)} to {shown(most)}",
        )
    return Integer(encoding, int(field.scale or 1), int(field.offset or 0), labels)


def _polynomial(
    coefficients: tuple[float, ...], encoding: Encoding, field: FieldSchema
) -> Polynomial:
    if len(coefficients) == 1:
        return Constant(encoding, coefficients, field.overflow)
    if not any(coefficients[1:]):
        raise BadKey("polynomial", "is a constant, which would make every value the same")
    if encoding.bits > _POLYNOMIAL_BITS:
        raise BadKey("polynomial", f"is for fields of at most {_POLYNOMIAL_BITS} bits")
    polynomial = Polynomial(encoding, coefficients, field.overflow)
    if not all(map(math.isfinite, map(polynomial.value_of, encoding.extent))):
        raise BadKey("polynomial", "takes this field past the largest float")
    return polynomial


def _nested(site: Site, inner: Plan, shape: Shape) -> tuple[Site, Conversion]:
    states_order = inner.schema.byte_order or inner.schema.bit_order
    if not states_order and (shape.byte_order, shape.bit_order) != ("little", "lsb0"):
        raise BadKey(
            "type",
            f"the nested layout states no order, but this one is {shape.byte_order} and "
            f"{shape.bit_order}; give the nested layout its own byte_order and bit_order",
        )
    if inner.shape.byte_order != shape.byte_order:
        site, order = _in_memory_order(site, shape, "a nested layout of another byte_order")
    elif not inner.shape.order.flip or inner.shape.order == shape.order:
        return site, Nested(Binary(site.width), inner, None)
    elif shape.order.flip or site.width % 8:
        site, order = _in_memory_order(site, shape, "a nested layout of another word_width")
    else:
        order = shape.order
    return site, Nested(Binary(site.width), inner, order)


def _in_memory_order(site: Site, shape: Shape, what: str) -> tuple[Site, ByteOrder]:
    require_whole_bytes(site, what)
    order, word = shape.order, 8 * (shape.order.flip + 1)
    if site.width > 8 and site.elements > 1 and site.stride % word:
        raise BadKey("stride", f"must be whole {word}-bit words for {what} in swapped words")
    if len(site.pieces) == 1 and not (site.pieces[0].start % word or site.width % word):
        return site, order
    if site.width > _RAGGED_WORD_BITS:
        raise BadKey(None, f"{what} this long must be one range of whole {word}-bit words")
    by_address = sorted(bytewise(site.pieces), key=lambda at: order.address(at.start // 8, 0))
    return replace(site, pieces=tuple(by_address)), LITTLE
