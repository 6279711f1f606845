"""The Python engine."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

from bitlayout.compiler.patterns import Image, Pattern
from bitlayout.compiler.plan import FieldPlan, Nested
from bitlayout.engines import buffers, given
from bitlayout.engines.binding import Binding
from bitlayout.engines.checks import Check, data_error, field_violations, violations
from bitlayout.engines.draft import Draft, require_present
from bitlayout.engines.storage import storage
from bitlayout.errors import (
    DecodeError,
    EncodeError,
    UnknownAttributeError,
    UnknownKeyError,
    UnwritableBufferError,
)
from bitlayout.numeric import round_up_div
from bitlayout.wording import shown


def is_attribute(name: str) -> bool:
    """Python owns dunder names, so such a field is reached only as `record[name]`."""
    return not (name.startswith("__") and name.endswith("__"))


class PythonEngine:
    """Runs one binding. `front` is the engine that records point to: this, or its native twin."""

    def __init__(
        self, binding: Binding, check: Check, inners: Mapping[str, "PythonEngine"]
    ) -> None:
        self.binding = binding
        self.plan = binding.plan
        self.check = check
        self.inners = inners
        self.front: Any = self
        self.size = self.plan.shape.size
        self.shuffle = self.plan.shape.order.shuffle

    @property
    def python(self) -> "PythonEngine":
        return self

    # Reading

    def unpack(self, data: Any) -> Any:
        return self.record(self._checked(data))

    def unpack_from(self, buffer: Any, offset: Any = 0) -> Any:
        with buffers.record_at(buffer, offset, self.size, self.plan.name) as view:
            data = view.tobytes()
        return self.unpack(data)

    def unpack_tuple(self, data: Any) -> tuple[Any, ...]:
        return self.as_tuple(self.shuffle(self._checked(data)))

    def unpack_dict(self, data: Any) -> dict[str, Any]:
        return self.as_dict(self.shuffle(self._checked(data)))

    def overlay(self, buffer: Any, offset: Any = 0) -> Any:
        view = buffers.record_at(buffer, offset, self.size, self.plan.name)
        return storage.new_overlay(self.binding.cls, self.front, view)

    def record(self, data: bytes) -> Any:
        """A record of these bytes, unchecked."""
        return storage.new_record(self.binding.cls, self.front, data)

    def image_of(self, record: Any) -> Image:
        return self.shuffle(storage.load(record))

    def as_tuple(self, image: Image) -> tuple[Any, ...]:
        nested = partial(self._copied, PythonEngine.as_tuple, image)
        return tuple(self._value(field, image, nested) for field in self.plan.fields.values())

    def as_dict(self, image: Image) -> dict[str, Any]:
        nested = partial(self._copied, PythonEngine.as_dict, image)
        values = {
            name: self._value(field, image, nested) for name, field in self.plan.fields.items()
        }
        return {name: value for name, value in values.items() if value is not None}

    def _checked(self, data: Any) -> bytes:
        own = buffers.exactly(data, self.size, self.plan.name)
        self.verify(self.shuffle(own), DecodeError)
        return own

    def verify(self, image: Image, error: type[EncodeError] | type[DecodeError]) -> None:
        for fault in violations(self.plan, image, self.check):
            raise data_error(error, fault.path, fault.message)  # type: ignore[type-var]

    def _value(
        self, field: FieldPlan, image: Image, nested: Callable[[FieldPlan, Nested, int], Any]
    ) -> Any:
        if not self.plan.present(field, image):
            return None
        conversion, elements = field.conversion, range(field.site.elements)
        if isinstance(conversion, Nested):
            values = [nested(field, conversion, i) for i in elements]
        else:
            values = [conversion.decode(field.read(image, i)) for i in elements]
            if members := self.binding.members.get(field.name):
                values = [members.get(number, number) for number in values]
        return values[0] if field.site.count is None else tuple(values)

    def _copied(
        self,
        form: Callable[["PythonEngine", Image], Any],
        image: Image,
        field: FieldPlan,
        nested: Nested,
        element: int,
    ) -> Any:
        return form(self.inners[field.name], nested.unwrap(field.read(image, element)))

    # Writing

    def pack(self, values: Any = None, /, **fields: Any) -> bytes:
        editing = isinstance(values, storage.RecordBase)
        if editing:
            draft = Draft(self.plan, self.shuffle(given.record_bytes(self.binding, values)))
        else:
            draft = self._new_draft()
        if isinstance(values, Mapping):
            kept = {key: values[key] for key in list(values) if not self._replaced(key, fields)}
            draft.give(given.from_mapping(self.binding, kept))
        elif values is not None and not editing:
            hint = "; for a sequence, use pack_tuple" * isinstance(values, (list, tuple))
            raise EncodeError(f"values must be a mapping or a record, not {shown(values)}{hint}")
        draft.give(given.from_mapping(self.binding, fields))
        if not editing:
            draft.fill_arms()
        return self._finished(draft)

    def pack_tuple(self, values: Any) -> bytes:
        draft = self._new_draft()
        draft.give(given.from_sequence(self.binding, values))
        draft.fill_arms()
        return self._finished(draft)

    def pack_into(self, buffer: Any, offset: Any, values: Any = None, /, **fields: Any) -> None:
        data = self.pack(values, **fields)
        with buffers.record_at(buffer, offset, self.size, self.plan.name, writing=True) as view:
            view[:] = data

    def edited(self, image: Image, values: given.Given) -> Draft:
        """`image` with `values` written over it. Only those fields are checked."""
        draft = Draft(self.plan, image)
        draft.give(values)
        draft.confirm_arms()
        for field in values if self.check != "none" else ():
            for fault in field_violations(field, image, self.check == "strict"):
                raise data_error(EncodeError, fault.path, fault.message)
        return draft

    def commit(self, record: Any, image: Image, taken: Image) -> None:
        if not storage.store(record, bytes(self.shuffle(image)), bytes(self.shuffle(taken))):
            raise UnwritableBufferError("this record overlays a read-only buffer")

    def _new_draft(self) -> Draft:
        return Draft(self.plan, self.plan.image(self.plan.preset.bits))

    def _replaced(self, name: Any, keywords: Mapping[str, Any]) -> bool:
        """Whether a keyword takes this field's place; an array or a layout may be given in part."""
        field = self.plan.fields.get(name)
        return bool(
            field and keywords.get(name) is not None and not (field.inner or field.site.count)
        )

    def _finished(self, draft: Draft) -> bytes:
        draft.confirm_arms()
        self.verify(draft.image, EncodeError)
        return bytes(self.shuffle(draft.image))

    # A record's fields

    def get_item(self, record: Any, name: Any) -> Any:
        if not isinstance(name, str) or name not in self.plan.fields:
            raise UnknownKeyError(given.no_such_field(self.plan, name), str(name))
        return self._value(
            self.plan.fields[name], self.image_of(record), partial(self._live, record)
        )

    def set_item(self, record: Any, name: Any, value: Any) -> None:
        if not isinstance(name, str) or name not in self.plan.fields:
            raise UnknownKeyError(given.no_such_field(self.plan, name), str(name))
        if value is None:
            raise data_error(EncodeError, (name,), "None can't be assigned; give a value")
        values = given.from_mapping(self.binding, {name: value})
        image = self.image_of(record)
        require_present(self.plan, self.plan.fields[name], image)
        self.commit(record, image, self.edited(image, values).taken)

    def get_attribute(self, record: Any, name: str) -> Any:
        if name in self.plan.fields and is_attribute(name):
            return self.get_item(record, name)
        raise UnknownAttributeError(given.no_such_field(self.plan, name), name)

    def set_attribute(self, record: Any, name: str, value: Any) -> bool:
        """False if `name` is not a field but the class's own, such as a property."""
        if name in self.plan.fields and is_attribute(name):
            self.set_item(record, name, value)
            return True
        if hasattr(type(record), name):
            return False
        raise UnknownAttributeError(given.no_such_field(self.plan, name), name)

    def _live(self, record: Any, field: FieldPlan, nested: Nested, element: int) -> Any:
        inner = self.inners[field.name]
        window = _Window(self, record, field, nested, element)
        return storage.new_window(inner.binding.cls, inner.front, window)

    # What the native engine leaves to Python

    @cached_property
    def _by_index(self) -> list[Any]:
        return list(self.plan.fields.values())

    def decode_raw(self, index: int, raw: bytes) -> Any:
        field = self._by_index[index]
        value = field.conversion.decode(int.from_bytes(raw, "little"))
        members = self.binding.members.get(field.name)
        return members.get(value, value) if members else value

    def encode_raw(self, index: int, value: Any) -> bytes:
        field = self._by_index[index]
        raw: int = field.conversion.encode(value)
        return raw.to_bytes(round_up_div(field.site.width, 8), "little")

    def accepts(self, data: bytes) -> bool:
        return not any(violations(self.plan, self.shuffle(data), self.check))


class _Window:
    """A nested record's bytes, read from and written to the record around it."""

    __slots__ = ("_element", "_engine", "_field", "_nested", "_outer")

    def __init__(
        self, engine: PythonEngine, outer: Any, field: FieldPlan, nested: Nested, element: int
    ) -> None:
        self._engine, self._outer = engine, outer
        self._field, self._nested, self._element = field, nested, element

    def load(self) -> bytes:
        raw = self._field.read(self._engine.image_of(self._outer), self._element)
        return bytes(self._nested.plan.shape.order.shuffle(self._nested.unwrap(raw)))

    def store(self, data: bytes, mask: bytes) -> None:
        engine, field, order = self._engine, self._field, self._nested.plan.shape.order
        image, taken = engine.image_of(self._outer), engine.plan.image()
        require_present(engine.plan, field, image)
        _, raw_mask, raw = self._nested.wrapped(Pattern(0, order.to_int(mask), order.to_int(data)))
        field.site.pattern(raw, raw_mask, self._element).write(image)
        field.write(taken, raw_mask, self._element)
        if field.const and engine.check != "none" and not field.const.matches(image):
            fault = next(field_violations(field, image, strict=False))
            raise data_error(EncodeError, fault.path, fault.message)
        engine.commit(self._outer, image, taken)
