"""Which of a field's keys go together, in a sequential layout and outside one."""

from collections.abc import Collection, Iterator
from typing import get_args

from bitlayout.compiler.report import BadKey, Report
from bitlayout.schema.layouts import FieldSchema, LayoutSchema, VarintEncoding

# Keys that say whether and where a field is, and those that say how often and how much.
PLACING = ("when", "skip", "align", "seek", "origin")
REPEATING = ("count", "fill", "until")
SIZING = ("size", "rest")
REMARKS = ("description", "unit")

_SEQUENTIAL_ONLY = (
    "size", "rest", "fill", "until", "terminator", "switch", "cases", "align", "value", "seek",
    "origin",
)  # fmt: skip
_FIXED_ONLY = ("at", "view", "stride")
_FIXED_ONLY_OF_LAYOUTS = (
    "union",
    "word_width",
    "width",
    "reset",
    "access_width",
    "undeclared_access",
)
_ADD_THE_KEY = "needs a sequential layout; add sequential: true"
_NEST_IT = "is not for a sequential layout; put it in a nested fixed one"


def stated_keys(field: FieldSchema) -> Iterator[str]:
    defaults = FieldSchema.model_fields
    return (key for key, value in field if value != defaults[key].default)


def without(field: FieldSchema, keys: Collection[str]) -> FieldSchema:
    dropped = {key: FieldSchema.model_fields[key].default for key in keys}
    return field.model_copy(update=dropped)


def is_varint(field: FieldSchema) -> bool:
    return field.encoding in get_args(VarintEncoding)


def varying_key(field: FieldSchema) -> str | None:
    """A key that a field of a fixed layout can't have."""
    if is_varint(field):
        return "encoding"
    if field.count == 0 or not isinstance(field.count, int | None):
        return "count"
    if isinstance(field.when, str):
        return "when"
    stated = field.model_fields_set
    for key in _SEQUENTIAL_ONLY:
        if key in stated and (value := getattr(field, key)) is not None and value is not False:
            return key
    return None


def refuse_varying_keys(layout: LayoutSchema, report: Report) -> set[str]:
    """Report what a fixed layout can't have, and give the names of the fields at fault."""
    for own_key in ("align", "rest"):
        if getattr(layout, own_key):
            report.layout(own_key, _ADD_THE_KEY)
    faulty = {name: key for name, field in layout.fields.items() if (key := varying_key(field))}
    for name, key in faulty.items():
        field = layout.fields[name]
        if key == "count" and field.count == 0:
            report.field(name, key, "must be 1 or more, not 0")
            continue
        what = {"encoding": f"{field.encoding} ", "count": "one that varies "}
        report.field(name, key, (what | {"when": "an expression "}).get(key, "") + _ADD_THE_KEY)
    return set(faulty)


def check_layout_keys(layout: LayoutSchema, report: Report) -> None:
    for key in _FIXED_ONLY_OF_LAYOUTS:
        if getattr(layout, key) is not None and getattr(layout, key) is not False:
            report.layout(key, _NEST_IT)
    if (layout.byte_order == "big") != (layout.bit_order == "msb0"):
        report.layout(
            "byte_order" if layout.byte_order == "big" else "bit_order",
            "a sequential layout is little with lsb0, or big with msb0; state both of the latter",
        )


def allow_only(field: FieldSchema, allowed: Collection[str], reason: str) -> None:
    for key in stated_keys(field):
        if key not in allowed and key not in REMARKS:
            raise BadKey(key, reason)


def check_field_keys(field: FieldSchema, is_a_case: bool) -> None:
    stated = set(stated_keys(field))
    for key in _FIXED_ONLY:
        if key in stated:
            raise BadKey(key, _NEST_IT)
    for key in (*PLACING, "value", "checksum") if is_a_case else ():
        if key in stated:
            raise BadKey(key, "is not for a case; put it on a field")
    if "value" in stated:
        allow_only(field, ("value", "when"), "can't go with 'value', which takes no bits; drop it")
    if "count" in stated and (other := next((k for k in REPEATING[1:] if k in stated), None)):
        raise BadKey(other, "can't go with 'count', which already ends the array; drop one")
    for key, needed in (("origin", "seek"), ("cases", "switch"), ("switch", "cases")):
        if key in stated and needed not in stated:
            raise BadKey(key, f"needs {needed!r} beside it")
    if "rest" in stated and "size" not in stated and not is_a_case:
        raise BadKey("rest", "needs 'size' beside it")
    if "seek" in stated and (other := next((k for k in ("skip", "align") if k in stated), None)):
        raise BadKey(other, "can't go with 'seek', which already says where the field is; drop it")
    if "switch" in stated:
        outer = (*PLACING, *REPEATING, *SIZING, "switch", "cases")
        allow_only(field, outer, "can't go with 'switch'; put it in a case")
