"""The plan behind `codec.raw`: the same bits, with every value left as it is stored."""

from dataclasses import replace
from types import MappingProxyType

from bitlayout.compiler.conversions import Bytes, Conversion, Integer
from bitlayout.compiler.conversions.blobs import Blob
from bitlayout.compiler.encodings import Binary
from bitlayout.compiler.plan import Checksum, FieldPlan, Plan
from bitlayout.compiler.sequences.tree import SequencePlan

_INTERPRETING_KEYS = (
    "enum", "encoding", "scale", "offset", "polynomial", "missing", "const", "default", "min",
    "max", "unit", "write_enum", "label_descriptions", "charset",
)  # fmt: skip


def raw_plan(plan: Plan) -> Plan:
    """Made anew on each call. Its `schema`, `selectors` and rules stay those of `plan`."""
    return plan if plan.interpreted else _raw_plan(plan, {})


def raw_sequence(plan: SequencePlan) -> SequencePlan:
    """The same tree, since expressions read values as ever. Only its blocks are bound raw."""
    return plan if plan.interpreted else replace(plan, interpreted=plan)


def _raw_plan(plan: Plan, known: dict[Plan, Plan]) -> Plan:
    if plan not in known:
        fields = {name: _raw_field(field, known) for name, field in plan.fields.items()}
        checksums = tuple(Checksum(fields[field.name], covers) for field, covers in plan.checksums)
        known[plan] = replace(
            plan, fields=MappingProxyType(fields), checksums=checksums, interpreted=plan
        )
    return known[plan]


def _raw_field(field: FieldPlan, known: dict[Plan, Plan]) -> FieldPlan:
    if field.nested:
        inner = _raw_plan(field.nested.plan, known)
        return replace(field, conversion=replace(field.nested, plan=inner))
    plain: Conversion
    if isinstance(field.conversion, Blob):
        kind, plain = "bytes", Bytes(Binary(field.site.width), field.conversion.order)
    else:
        kind = "int" if field.schema.type == "int" and not field.schema.encoding else "uint"
        plain = Integer(Binary(field.site.width, signed=kind == "int"))
    keys = {**dict.fromkeys(_INTERPRETING_KEYS), "rounding": "nearest_even", "overflow": "error"}
    schema = field.schema.model_copy(update={**keys, "type": kind})
    return replace(field, schema=schema, conversion=plain, bounds=None, missing=None)
