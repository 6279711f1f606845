"""A field and its values in words, for diagrams, tables and comments."""

from collections.abc import Mapping, Sequence
from typing import Any

from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.stated_values import bounds_text
from bitlayout.schema.access import READ_EFFECTS
from bitlayout.schema.checksums import ChecksumSchema
from bitlayout.schema.layouts import FieldSchema, LayoutSchema
from bitlayout.schema.models import PlacementSchema
from bitlayout.schema.sets import members_text
from bitlayout.wording import shown


def type_text(field: FieldPlan) -> str:
    return stated_type_text(field.schema, field.inner.name if field.inner else "")


def stated_type_text(schema: FieldSchema, inner_name: str) -> str:
    text = inner_name or str(schema.type)
    if schema.scale is not None:
        text += f" x {schema.scale}"
    if schema.offset:
        text += f" {'-' if schema.offset < 0 else '+'} {abs(schema.offset)}"
    parts = [text, schema.charset, schema.encoding]
    if schema.polynomial:
        parts.append(_polynomial_text(schema.polynomial))
    if schema.byte_order:
        parts.append(f"{schema.byte_order}-endian")
    if schema.display:
        parts.append(f"shown as {schema.display}")
    return ", ".join(filter(None, parts))


def _polynomial_text(coefficients: Sequence[float]) -> str:
    """`1.5 - 2 x + 0.25 x^2`"""
    powers = ["", " x", *(f" x^{power}" for power in range(2, len(coefficients)))]
    terms = [
        f"{coefficient}{power}"
        for coefficient, power in zip(coefficients, powers, strict=False)
        if coefficient
    ]
    return " + ".join(terms).replace("+ -", "- ") or "0"


def arm_text(field: FieldPlan) -> str:
    """The field's view and `when`; empty if it has neither."""
    parts = [f"view {field.schema.view}"] if field.schema.view else []
    for selector, values in field.schema.selections.items():
        parts.append(f"{selector} = {members_text(values)}")
    return ", ".join(parts)


def rule_texts(field: FieldPlan) -> list[str]:
    return _stated_rule_texts(field.schema)


def _stated_rule_texts(schema: FieldSchema) -> list[str]:
    stated = (("always", schema.const), ("default", schema.default))
    texts = [f"{word} {_stated_text(value)}" for word, value in stated if value is not None]
    if schema.min is not None or schema.max is not None:
        texts.append(bounds_text(schema))
    if schema.missing:
        texts.append(f"missing if stored as {members_text(schema.missing)}")
    if schema.checksum:
        texts.append(checksum_text(schema.checksum))
    if schema.write_constraint:
        texts.append(f"may be given {members_text(schema.write_constraint)}")
    if schema.write_enum is not None:
        texts.append(f"when written, {_labels_text(schema.write_enum) or 'no label'}")
    return texts


def checksum_text(checksum: ChecksumSchema) -> str:
    algorithm = checksum.algorithm
    if not isinstance(algorithm, str):
        keys = [
            f"{key} {value:#x}" if type(value) is int else key
            for key, value in algorithm
            if value and key != "width"
        ]
        algorithm = f"CRC-{algorithm.width} ({', '.join(keys)})"
    parts = [f"checksum {algorithm}"]
    if checksum.start is not None or checksum.stop is not None:
        start, stop = ("" if end is None else end for end in (checksum.start, checksum.stop))
        parts[0] += f" of bytes [{start}:{stop}]"
    if checksum.zeroed:
        parts.append("itself as zeros")
    if checksum.prefix:
        parts.append(f"prefix {checksum.prefix}")
    if checksum.suffix:
        parts.append(f"suffix {checksum.suffix}")
    return ", ".join(parts)


def _stated_text(value: object) -> str:
    return value if isinstance(value, str) and value else shown(value)


def values_text(field: FieldPlan) -> str:
    """When the field exists, what it may hold, and its labels."""
    return "; ".join(filter(None, [arm_text(field), stated_values_text(field.schema)]))


def stated_values_text(schema: FieldSchema) -> str:
    return "; ".join(filter(None, [*_stated_rule_texts(schema), _labels_text(schema.enum or {})]))


def _labels_text(labels: Mapping[str, int]) -> str:
    return ", ".join(f"{number} = {label}" for label, number in labels.items())


def requirement_texts(layout: LayoutSchema) -> list[str]:
    """Each rule of `requires`, with its message."""
    return [f"{rule} ({words})" if words else rule for rule, words in layout.messages.items()]


def access_text(field: FieldPlan) -> str:
    schema = field.schema
    # `rc` says more than the remark would.
    has_remark = schema.read_effect and schema.side_effect not in READ_EFFECTS
    parts = [schema.access, schema.side_effect, "reading has an effect" if has_remark else None]
    return ", ".join(filter(None, parts))


def write_labels_text(field: FieldPlan) -> str | None:
    labels = field.schema.write_enum
    if labels is None:
        return None
    return _labels_text(labels) or "no label"


def write_constraint_text(field: FieldPlan) -> str | None:
    members = field.schema.write_constraint
    return members_text(members) if members else None


def address_text(entry: PlacementSchema) -> str:
    text = f"{entry.address:#x}"
    if entry.extended:
        text += ", extended"
    if entry.mask is not None:
        text += f", mask {entry.mask:#x}"
    return text


def order_text(plan: Plan) -> str:
    shape, words = plan.shape, plan.schema.word_width
    text = f"{shape.width} bits, {shape.byte_order}-endian, {shape.bit_order}"
    if words:
        text += f", in {words}-bit words"
    if access_width := plan.schema.access_width:
        text += f", in {access_width}-bit accesses"
    if plan.schema.undeclared_access == "unknown":
        text += ", undeclared access unknown"
    return text


def layout_summary(name: str, plan: Plan) -> str:
    """For a comment in exported code."""
    return "; ".join(filter(None, [f"{name}: {order_text(plan)}", plan.schema.description]))


def field_summary(name: str, field: FieldPlan) -> str:
    """For a comment in exported code."""
    access = access_text(field)
    parts = [
        f"{name}: {type_text(field)}",
        field.schema.unit,
        None if access == "rw" else access,
        arm_text(field),
        *rule_texts(field),
        field.schema.description,
    ]
    return "; ".join(filter(None, parts))


def number_text(plan: Plan, number: int) -> str:
    """A record's integer in hex, at its full width."""
    return f"0x{number:0{(plan.shape.width + 3) // 4}x}"


def label_for(field: FieldPlan, value: Any) -> str | None:
    return field.conversion.label_of.get(value) if field.conversion.labels else None


def first_sentence(description: str | None) -> str:
    return (description or "").partition(". ")[0]


def brief(value: Any) -> str:
    """One element's value in few characters."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return hex(value) if value > 9999 else str(int(value))
    return value.hex(" ") if isinstance(value, bytes) else repr(value)
