"""The values that a caller gives for a sequential layout, and those that `pack` is given."""

from collections.abc import Mapping
from typing import Any

from bitlayout.compiler.sequences.tree import (
    SequencePlan,
)
from bitlayout.engines.storage import storage
from bitlayout.errors import EncodeError
from bitlayout.sampling.parts import Drawn
from bitlayout.sequences import values
from bitlayout.sequences.binding import view_of
from bitlayout.sequences.packing.draft import is_given
from bitlayout.wording import shown, suggestion


def given_fields(plan: SequencePlan, given: Any) -> Mapping[str, Any]:
    if not is_given(given):
        return {}
    if isinstance(given, storage.RecordBase) and (view := view_of(given)):
        given = values.as_dict(view.part)
    if isinstance(given, (tuple, list)) and len(given) == len(plan.step_of):
        given = dict(zip(plan.step_of, given, strict=True))
    if not isinstance(given, Mapping):
        raise EncodeError(f"{shown(given)} is not a {plan.name}; give a record or a mapping")
    for name in given.keys() - plan.step_of.keys():
        hint = suggestion(name, plan.step_of)
        raise EncodeError(f"{plan.name} has no field {shown(name)}; {hint}", str(name))
    return given


def given_items(part: Drawn, given: Any) -> list[Any] | None:
    if not is_given(given):
        return None
    if isinstance(given, (str, Mapping)) or not hasattr(given, "__len__"):
        raise EncodeError(f"{part.path[-1]}: {shown(given)} is not a list")
    return list(given)


def fields_to_pack(part: Drawn, plan: SequencePlan, given: Mapping[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for index, child in part.children.items():
        step = plan.steps[index]
        fields |= child.value() if step.run else {step.names[0]: child.value()}
    for checksum in plan.checksums:
        if checksum.field.name not in given:
            fields.pop(checksum.field.name, None)
    return fields
