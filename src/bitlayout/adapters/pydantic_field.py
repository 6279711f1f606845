"""A record class as a field type of Pydantic models."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from pydantic_core import InitErrorDetails, PydanticCustomError, ValidationError, core_schema

from bitlayout.adapters.json_schema import Json, layout_json
from bitlayout.adapters.plain_data import from_plain, to_plain
from bitlayout.adapters.plain_sequences import PlainReader
from bitlayout.adapters.sequence_json import sequence_json
from bitlayout.engines import given
from bitlayout.engines.python import PythonEngine
from bitlayout.engines.storage import storage
from bitlayout.errors import DataError, LayoutError, path_of
from bitlayout.sequences.binding import view_of
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.values import as_dict
from bitlayout.wording import shown

# A model may be pickled by value, with its schema. An engine can't be, but the way to it can.
EngineSource = Callable[[], PythonEngine | SequenceEngine]


def core_schema_for(source: EngineSource) -> core_schema.CoreSchema:
    source()  # A class with no fields is refused now, and not at the first value.
    return core_schema.no_info_plain_validator_function(
        partial(_validated, source),
        serialization=core_schema.wrap_serializer_function_ser_schema(
            partial(_serialized, source), schema=core_schema.any_schema(), info_arg=True
        ),
        metadata={"pydantic_js_functions": [lambda schema, handler: _json_schema(source)]},
    )


def _json_schema(source: EngineSource) -> Json:
    engine = source()
    if isinstance(engine, SequenceEngine):
        return sequence_json(engine.plan)
    return layout_json(engine.plan)


def _packed(engine: PythonEngine | SequenceEngine, values: Mapping[Any, Any]) -> Any:
    if isinstance(engine, SequenceEngine):
        return engine.runner.pack(PlainReader(engine).record(values))
    return engine.runner.pack(from_plain(engine.plan, values))


def _bytes_of(engine: PythonEngine | SequenceEngine, record: Any) -> Any:
    """It must be of the engine's layout."""
    if isinstance(engine, SequenceEngine):
        engine.part_of(record, engine.plan)
        return bytes(record)
    return given.record_bytes(engine.binding, record)


def _validated(source: EngineSource, value: Any) -> Any:
    engine = source()
    try:
        if isinstance(value, Mapping):
            return engine.record(_packed(engine, value))
        if isinstance(value, storage.RecordBase):
            return engine.runner.unpack(_bytes_of(engine, value))
        if isinstance(value, (bytes, bytearray, memoryview)):
            return engine.runner.unpack(value)
    except DataError as error:
        errors = []
        if isinstance(value, Mapping) and isinstance(engine, PythonEngine):
            errors = list(_each_error(engine, value))
        details = [_details(one, value) for one in errors or [error]]
        raise ValidationError.from_exception_data(engine.plan.name, details) from None
    raise LayoutError(f"needs a {engine.plan.name}, a mapping or bytes, not {shown(value)}")


def _each_error(engine: PythonEngine, values: Mapping[Any, Any]) -> Iterator[DataError]:
    """Packing stops at the first bad value, but Pydantic's users expect to hear of all."""
    for name, value in values.items():
        try:
            given.from_mapping(engine.binding, from_plain(engine.plan, {name: value}))
        except DataError as error:
            yield error


def _details(error: DataError, value: Any) -> InitErrorDetails:
    for step in path_of(error):
        try:
            value = value[step] if not isinstance(value, (bytes, bytearray, memoryview)) else value
        except (LookupError, TypeError):
            break
    # The input goes into a JSON response, where raw bytes and NaN can't.
    raw = isinstance(value, (storage.RecordBase, bytearray, memoryview))
    kind = PydanticCustomError("value_error", "{reason}", {"reason": str(error)})
    given_value = to_plain(bytes(value) if raw else value)
    return {"type": kind, "loc": path_of(error), "input": given_value}


def _serialized(
    source: EngineSource,
    record: Any,
    filtered: core_schema.SerializerFunctionWrapHandler,
    info: core_schema.SerializationInfo,
) -> Any:
    """`filtered` is Pydantic's own pass over a dict, which applies `include` and `exclude`."""
    engine = source()
    if not isinstance(record, engine.binding.cls):
        raise TypeError(f"needs a {engine.plan.name}, not {shown(record)}")
    own, view = storage.runner_of(record).python, view_of(record)
    values = as_dict(view.part) if view else own.as_dict(own.image_of(record))
    if info.exclude_none:
        values = _without_missing(values)
    return filtered(to_plain(values) if info.mode_is_json() else values)


def _without_missing(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_missing(item) for name, item in value.items() if item is not None}
    return tuple(map(_without_missing, value)) if isinstance(value, tuple) else value
