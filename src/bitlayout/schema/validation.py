"""Runs the models over raw data, rewords their errors, and salvages the sound parts.

The salvage lets the compiler look at what is left, so that one report holds every problem.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from bitlayout.schema.base import INLINE_TAG, NAMED_TAG
from bitlayout.schema.checksums import ChecksumSchema, CrcSchema
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.layouts import FieldSchema, LayoutSchema, PrefixSchema
from bitlayout.schema.models import DocumentSchema, PlacementSchema
from bitlayout.schema.ordered import FIELDS, BadItem
from bitlayout.schema.size_guard import runaway
from bitlayout.schema.streams import FrameChecksumSchema, LengthSchema, PacketSchema, StreamSchema
from bitlayout.wording import shown, suggestion

_M = TypeVar("_M", bound=BaseModel)

# Stands in for a field or layout whose fault is already reported. Compare with `is`.
BROKEN_FIELD = FieldSchema.model_construct()
BROKEN_LAYOUT = LayoutSchema.model_construct(fields={"": BROKEN_FIELD})

_EXAMPLES: dict[type[BaseModel], str] = {
    DocumentSchema: "layouts: {my_layout: {fields: {a: {width: 8}}}}",
    LayoutSchema: "fields: {a: {width: 8}}",
    FieldSchema: "{width: 8} or {at: 7:4}",
    PrefixSchema: "{prefix: 8} or {prefix: {encoding: leb128}}",
    PlacementSchema: "{name: CTRL, address: 0x1000, layout: ctrl}",
    ChecksumSchema: "{algorithm: CRC-8/SMBUS, start: 1}",
    CrcSchema: "{width: 8, poly: 0x31, init: 0xFF}",
    StreamSchema: "{header: my_header, length: {field: size, add: 4}, packets: {...}}",
    PacketSchema: "{when: {id: 1}, body: my_body}",
    LengthSchema: "{field: size, add: 4}",
    FrameChecksumSchema: "{field: crc, algorithm: CRC-16/MODBUS}",
}
_MAPPING_EXAMPLES: dict[str | int, str] = {
    "layouts": _EXAMPLES[DocumentSchema],
    "fields": _EXAMPLES[LayoutSchema],
    "patch": 'patch: {"EXTI.PR.*": {access: w1c}}',
    "streams": f"streams: {{my_stream: {_EXAMPLES[StreamSchema]}}}",
    "packets": f"packets: {{MY_PACKET: {_EXAMPLES[PacketSchema]}}}",
    "enum": "enum: {OFF: 0, ON: 1}",
    "cases": "cases: {1: {width: 16}, 2: text, _: null}",
    "when": "when: {kind: [1, 2]}",
}
_ORDER_KEYS = ("byte_order", "bit_order", "word_width")
# Without one of these keys a field still has the same bits and means the same by them.
_HARMLESS_KEYS = (
    "const",
    "default",
    "min",
    "max",
    "access",
    "side_effect",
    "read_effect",
    "write_enum",
    "label_descriptions",
    "write_constraint",
    "display",
    "unit",
    "description",
)


class Validated(NamedTuple, Generic[_M]):
    """With faults, `schema` is only what could be salvaged, or None."""

    schema: _M | None
    faults: list[Fault]


def validate(model: type[_M], data: object) -> Validated[_M]:
    if isinstance(data, model):
        return Validated(data, [])
    if fault := runaway(data):
        return Validated(None, [fault])
    try:
        return Validated(model.model_validate(data), [])
    except ValidationError as error:
        faults = [_reworded(model, details) for details in error.errors(include_url=False)]
    salvages: dict[type, Any] = {DocumentSchema: _salvage_document, LayoutSchema: _salvage_layout}
    return Validated(salvages[model](data) if model in salvages else None, faults)


def missing_layouts(document: DocumentSchema | None) -> Fault:
    if document and "layouts" in document.model_fields_set:
        return Fault(("layouts",), "there is no layout here; declare at least one")
    return Fault((), f"'layouts' is missing; write it as in {_EXAMPLES[DocumentSchema]}")


def _reworded(model: type[BaseModel], details: ErrorDetails) -> Fault:
    path = tuple(step for step in details["loc"] if step not in (NAMED_TAG, INLINE_TAG, "[key]"))
    kind, found = details["type"], details["input"]
    names_a_key = kind in ("extra_forbidden", "missing", "invalid_key")
    owner = _model_at(model, path[:-1] if names_a_key else path)
    if kind == "value_error":
        error = details["ctx"]["error"]
        return Fault((*path, error.index) if isinstance(error, BadItem) else path, str(error))
    if kind == "missing":
        return Fault(path[:-1], f"{path[-1]!r} is missing; write it as in {_example(owner)}")
    if names_a_key:
        return Fault(path, f"unknown key {shown(path[-1])}; {_key_hint(owner, path[-1], found)}")
    if kind == "literal_error":
        return Fault(path, f"must be {details['ctx']['expected']}, not {shown(found)}")
    what = "nothing" if found is None or found == "" else shown(found)
    if kind == "dict_type":
        examples = (_MAPPING_EXAMPLES[key] for key in reversed(path) if key in _MAPPING_EXAMPLES)
        example = next(examples, _example(owner))
        return Fault(path, f"found {what}; write a mapping, as in {example}")
    if kind == "tuple_type" and path == ("include",):
        return Fault(path, f"found {what}; write a list, as in include: [ccsds, chip.svd]")
    if kind == "tuple_type":
        items = f" of {_example(owner)}" if path == ("map",) else ""
        return Fault(path, f"found {what}; write a list{items}")
    if kind not in ("model_type", "model_attributes_type"):
        return Fault(path, f"found {what}; {details['msg'].lower()}")
    return Fault(path, f"found {what}; write a mapping, as in {_example(owner)}")


def _model_at(model: type[BaseModel], path: KeyPath) -> type[BaseModel]:
    """The innermost model that `path` leads into."""
    while path and path[0] in model.model_fields:
        child = _child_of(model.model_fields[str(path[0])].annotation)
        if child is None:
            break
        model, steps = child
        path = path[steps:]
    return model


def _child_of(annotation: Any, steps: int = 1) -> tuple[type[BaseModel], int] | None:
    """The model that a key holds, and the steps to it: one more inside a mapping or a list."""
    origin = get_origin(annotation)
    if origin is None:
        is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
        return (annotation, steps) if is_model else None
    inner_steps = steps + 1 if origin in (dict, tuple) else steps
    children = (_child_of(argument, inner_steps) for argument in get_args(annotation))
    return next(filter(None, children), None)


def _example(model: type[BaseModel]) -> str:
    return _EXAMPLES.get(model) or "{" + ", ".join(f"{k}: ..." for k in model.model_fields) + "}"


def _key_hint(owner: type[BaseModel], key: str | int, value: object) -> str:
    if owner is DocumentSchema and key in LayoutSchema.model_fields:
        return f"it belongs to a named layout, as in {_EXAMPLES[DocumentSchema]}"
    if value == "" and isinstance(key, str) and ":" in key:
        return "put a space after the colon that ends a key"
    if value == "" and isinstance(key, str) and " " in key:
        return "inside { }, put quotes around text that holds a comma"
    return suggestion(key, owner.model_fields)


def _sound_keys(model: type[BaseModel], data: Mapping[Any, Any]) -> dict[str, Any]:
    """`data` without the keys that `model` refuses."""
    try:
        model.model_validate(data)
    except ValidationError as error:
        refused = {details["loc"][0] for details in error.errors(include_url=False)}
        return {key: data[key] for key in data if key in model.model_fields and key not in refused}
    return dict(data)


def _salvage_field(data: object) -> FieldSchema:
    if not isinstance(data, Mapping):
        return data if isinstance(data, FieldSchema) else BROKEN_FIELD
    if isinstance(data.get("type"), Mapping):
        data = {**data, "type": _salvage_layout(data["type"])}
    sound = _sound_keys(FieldSchema, data)
    if any(key not in sound and key not in _HARMLESS_KEYS for key in data):
        return BROKEN_FIELD
    return FieldSchema.model_validate(sound)


def _salvage_layout(data: object) -> LayoutSchema:
    if isinstance(data, Mapping) and "fields" in data:
        with suppress(BadItem):
            data = {**data, "fields": FIELDS.as_mapping(data["fields"])}
    if not isinstance(data, Mapping) or not isinstance(data.get("fields"), Mapping):
        return data if isinstance(data, LayoutSchema) else BROKEN_LAYOUT
    sound = _sound_keys(LayoutSchema, {**data, "fields": {}})
    if any(key in data and key not in sound for key in _ORDER_KEYS):
        # Overlaps and ranges are the same in every order, so any valid one will do.
        sound |= {"byte_order": "little", "bit_order": "lsb0", "word_width": None}
    if "sequential" in data and "sequential" not in sound:
        return BROKEN_LAYOUT
    fields = {str(name): _salvage_field(field) for name, field in data["fields"].items()}
    if len(sound) < len(data):
        fields[""] = BROKEN_FIELD
    return LayoutSchema.model_validate(sound).model_copy(update={"fields": fields})


def _salvage_document(data: object) -> DocumentSchema | None:
    if not isinstance(data, Mapping) or not isinstance(data.get("layouts", {}), Mapping):
        return None
    sound = _sound_keys(DocumentSchema, {**data, "layouts": {}})
    if "format" in data and "format" not in sound:
        return None
    given = data.get("layouts", {})
    layouts = {str(name): _salvage_layout(layout) for name, layout in given.items()}
    return DocumentSchema.model_validate(sound).model_copy(update={"layouts": layouts})
