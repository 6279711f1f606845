"""A model with some of its keys replaced, and a layout whose other fields keep their bits."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from bitlayout.compiler.driver import Compiler
from bitlayout.compiler.positions import place
from bitlayout.compiler.report import Report
from bitlayout.compiler.sequences.keys import varying_key
from bitlayout.schema.base import Model
from bitlayout.schema.faults import Fault
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import BUILT_IN_TYPES, FieldSchema, LayoutSchema
from bitlayout.schema.literals import parse_bit_range
from bitlayout.schema.validation import validate

Keys = Mapping[str, Any]
_M = TypeVar("_M", bound=Model)

# A change to one of these can move the fields that follow.
_PLACING_KEYS = frozenset({"at", "width", "skip", "type", "count", "stride", "view"})


class Refused(Exception):
    """`faults` have paths among the patch's keys."""

    def __init__(self, faults: list[Fault]) -> None:
        self.faults = faults

    @classmethod
    def because(cls, message: str, *path: str) -> "Refused":
        return cls([Fault(path, message)])


def with_keys(model: _M, keys: Keys) -> _M:
    """None removes a key. Raises `Refused`."""
    result, faults = validate(type(model), _merged(model, keys))
    if result is None or faults:
        raise Refused(faults)
    return result


def _merged(model: Model, keys: Keys) -> Keys:
    known = type(model).model_fields
    merged = {key: value for key, value in model if key in model.model_fields_set} | dict(keys)
    # An unknown key stays even if null, to be reported.
    return {key: value for key, value in merged.items() if value is not None or key not in known}


def with_field_keys(
    layout: LayoutSchema, names: list[str], keys: Keys | None, named: Mapping[str, LayoutSchema]
) -> LayoutSchema:
    """`layout` with the fields `names` changed, added, or with no `keys` removed."""
    moves = keys is None or not _PLACING_KEYS.isdisjoint(keys)
    before = _extent(layout, named) if moves else None
    fields = dict(layout.fields)
    if before:
        skipping = set(names) if keys and "skip" in keys else set()
        for name, field in layout.fields.items():
            if field.at is None and name not in skipping:
                fields[name] = with_keys(field, {"at": before.starts[name], "skip": None})
    for name in names:
        if keys is None:
            del fields[name]
        else:
            field = fields.get(name) or FieldSchema.model_validate({})
            fields[name] = _patched_field(layout, field, keys)
    patched = layout.model_copy(update={"fields": FrozenDict(fields)})
    if before and layout.width is None:
        after = _extent(patched, named)
        if after is None or after.width < before.width:
            return patched.model_copy(update={"width": before.width})
    return patched


def _patched_field(layout: LayoutSchema, field: FieldSchema, keys: Keys) -> FieldSchema:
    """A range states a width too, so a new range or width takes the place of the old one."""
    if "access" in keys and field.side_effect == "unknown":  # The patch now says what it is.
        keys = {"side_effect": None, **keys}
    try:  # The layout's orders decide which spellings of `at` are allowed.
        patched = with_keys(layout, {"fields": {"field": _merged(field, keys)}}).fields["field"]
    except Refused as refusal:
        raise Refused([fault._replace(path=fault.path[2:]) for fault in refusal.faults]) from None
    if patched.label_descriptions and "label_descriptions" not in keys:
        # A label that the patch took away takes its description along.
        labels = {**(patched.enum or {}), **(patched.write_enum or {})}
        kept = {key: text for key, text in patched.label_descriptions.items() if key in labels}
        patched = with_keys(patched, {"label_descriptions": kept or None})
    if "at" in keys and "width" not in keys and isinstance(patched.at, (str, tuple)):
        return with_keys(patched, {"width": None})
    if keys.get("width") is not None and "at" not in keys and isinstance(patched.at, str):
        lowest, _ = parse_bit_range(patched.at)
        return with_keys(patched, {"at": lowest})
    return patched


class _Extent(NamedTuple):
    width: int
    starts: dict[str, int]


def _extent(layout: LayoutSchema, named: Mapping[str, LayoutSchema]) -> _Extent | None:
    """None if the fields can't be placed. They may overlap, since a later patch may mend that."""
    # In a sequential layout, the fields that follow are meant to move.
    if layout.sequential or any(map(varying_key, layout.fields.values())):
        return None
    compiler, report = Compiler(named), Report(())
    inners = {
        name: compiler.resolve(field.type, name, ())
        for name, field in layout.fields.items()
        if field.type not in BUILT_IN_TYPES
    }
    if compiler.faults:
        return None
    placed = place(layout, inners, set(layout.fields), report)
    if report.faults:
        return None
    starts = {name: min(site.numbers).start for name, site in placed.sites.items()}
    return _Extent(placed.shape.width, starts)
