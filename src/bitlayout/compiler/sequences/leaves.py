"""The nodes that hold values: blocks, varints and spans."""

from collections.abc import Mapping
from typing import Any, get_args

from bitlayout.compiler.charsets import Charset
from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.positions import width_of_type
from bitlayout.compiler.report import BadKey
from bitlayout.compiler.sequences import keys
from bitlayout.compiler.sequences.tree import Span
from bitlayout.schema import literals
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import FieldSchema, LayoutSchema, TextEncoding
from bitlayout.wording import shown

_VARINT_BITS = 64
_SPAN_KEYS = (
    *keys.PLACING, *keys.REPEATING, "size", "type", "terminator", "const", "default", "display",
)  # fmt: skip


def fixed_layout(layout: LayoutSchema, fields: Mapping[str, FieldSchema]) -> LayoutSchema:
    """A fixed layout of some fields, in the orders of `layout`."""
    orders = {"byte_order": layout.byte_order, "bit_order": layout.bit_order}
    return LayoutSchema.model_construct(None, **orders, fields=FrozenDict(fields))


def fixed_bits(field: FieldSchema, inner: Plan | None) -> int:
    """The bits of a field of fixed size, all its elements together."""
    count = field.count if isinstance(field.count, int) else 1
    return count * (field.width or width_of_type(field, inner) or 1)


def needs_a_byte(field: FieldSchema, inner: Plan | None, layout: LayoutSchema) -> bool:
    """Whether a field of fixed size is in another order than the bits around it."""
    if inner:
        return (
            inner.shape.byte_order != (layout.byte_order or "little") or inner.shape.order.flip > 0
        )
    return field.type in ("bytes", "text") or field.byte_order is not None


def varint_number(field: FieldSchema) -> FieldSchema:
    """The fixed field that holds the same numbers."""
    if field.type not in ("uint", "int", "bool"):
        raise BadKey("encoding", f"{field.encoding} is for uint and int; drop it or mend the type")
    if field.encoding == "vlq" and field.type == "int":
        raise BadKey("encoding", "vlq has no sign; make the field a uint, or use leb128 or zigzag")
    if field.byte_order:
        raise BadKey("byte_order", f"does not apply to {field.encoding}; drop it")
    kind = "int" if field.encoding == "zigzag" and field.type == "uint" else field.type
    width = field.width or _VARINT_BITS
    return field.model_copy(update={"encoding": None, "width": width, "type": kind})


def is_span(field: FieldSchema) -> bool:
    return field.type in ("bytes", "text") and field.width is None


def span(field: FieldSchema, has_a_window: bool) -> Span:
    """`has_a_window` says that a `size` is around it, its own or its switch's."""
    is_text = field.type == "text"
    allowed = (*_SPAN_KEYS, "charset", "encoding") if is_text else _SPAN_KEYS
    keys.allow_only(field, allowed, f"is not for {field.type} of varying size; drop it")
    if field.display not in (None, "hex") or (field.display and is_text):
        raise BadKey("display", f"{field.display} is not for {field.type} of varying size; drop it")
    if field.encoding not in (None, *get_args(TextEncoding)):
        raise BadKey("encoding", f"{field.encoding} is for uint and int, not for text; drop it")
    charset = Charset(field.charset) if is_text else None
    terminator = _terminator(field, charset)
    if not (terminator or has_a_window):
        raise BadKey(
            None, f"{field.type} needs a size, a width or a terminator, as in size: remaining()"
        )
    const, default = (_stated(field, key, charset) for key in ("const", "default"))
    if const is not None and default not in (None, const):
        raise BadKey("default", f"differs from const {shown(field.const)}; drop the default")
    padding: Any = field.encoding
    return Span(field, charset, padding, terminator, const, default if const is None else const)


def _terminator(field: FieldSchema, charset: Charset | None) -> bytes:
    if field.terminator is None:
        return b""
    terminator = bytes.fromhex(field.terminator)
    if field.size is not None:
        hint = "; for text that ends at a NUL, use encoding: nul_terminated" if charset else ""
        raise BadKey("terminator", f"can't go with 'size', which already ends it{hint}")
    if field.encoding:
        raise BadKey("encoding", "says how text fills a size, so it can't go with 'terminator'")
    unit = charset.unit if charset else 1
    if not terminator or len(terminator) % unit:
        example = bytes(unit).hex(" ")
        raise BadKey("terminator", f"must be one or more whole code units, as in '{example}'")
    return terminator


def _stated(field: FieldSchema, key: str, charset: Charset | None) -> bytes | None:
    value = getattr(field, key)
    if value is None:
        return None
    try:
        if isinstance(value, str):
            return charset.encode(value) if charset else literals.parse_bytes(value)
        raise Refusal(f"{shown(value)} is not {'text' if charset else 'hex'}; put it in quotes")
    except ValueError as error:
        raise BadKey(key, str(error)) from None
