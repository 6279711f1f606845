"""The Python engine."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.rules import Check, FieldRule, Rule, rules_of
from bitlayout.engines import buffers, given
from bitlayout.engines.binding import Binding
from bitlayout.engines.checks import broken_rules, data_error
from bitlayout.engines.draft import Draft, require_present
from bitlayout.engines.sealing import seal
from bitlayout.engines.simple_layout import SimpleLayout, is_simple
from bitlayout.engines.storage import storage
from bitlayout.engines.window import NestedWindow
from bitlayout.errors import (
    DecodeError,
    EncodeError,
    UnknownAttributeError,
    UnknownKeyError,
    UnwritableBufferError,
)
from bitlayout.numeric import round_up_div
from bitlayout.schema.faults import Fault
from bitlayout.wording import shown

# Makes the value of one element of a nested field.
_NestedValue = Callable[[FieldPlan, int], Any]


def is_attribute(name: str) -> bool:
    """Python owns dunder names, so such a field is reached only as `record[name]`."""
    return not (name.startswith("__") and name.endswith("__"))


class PythonEngine:
    """Runs one binding. `runner` takes the calls, and records point to it: this, or one in C."""

    def __init__(
        self, binding: Binding, check: Check, inners: Mapping[str, "PythonEngine"]
    ) -> None:
        self.binding = binding
        self.plan = binding.plan
        self.check = check
        self.inners = inners
        self.runner: Any = self
        self.size = self.plan.shape.size
        self.shuffle = self.plan.shape.order.shuffle

    @property
    def python(self) -> "PythonEngine":
        """A native engine has this too, so any runner leads to its Python engine."""
        return self

    @property
    def is_native(self) -> bool:
        return self.runner is not self

    @cached_property
    def _simple(self) -> SimpleLayout | None:
        return SimpleLayout(self.plan, self._decoder) if is_simple(self.plan) else None

    # Rules

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return rules_of(self.plan, self.check)

    @cached_property
    def field_rules(self) -> dict[str, list[FieldRule]]:
        """The rules by the name of the field that each is about."""
        by_name: dict[str, list[FieldRule]] = {}
        for rule in self.rules:
            if isinstance(rule, FieldRule):
                by_name.setdefault(rule.field.name, []).append(rule)
        return by_name

    def faults(self, image: Image) -> Iterator[Fault]:
        return broken_rules(self.rules, self.plan, image)

    def refuse(self, faults: Iterable[Fault], wrong_checksums: Collection[Fault] = ()) -> None:
        """Raise the first of `faults`, for a record that is being written."""
        for fault in faults:
            hint = "; leave it out to have it computed" if fault in wrong_checksums else ""
            raise data_error(EncodeError, fault.path, fault.message + hint)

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
        return storage.new_overlay(self.binding.cls, self.runner, view)

    def record(self, data: bytes) -> Any:
        """A record of these bytes, unchecked."""
        return storage.new_record(self.binding.cls, self.runner, data)

    def image_of(self, record: Any) -> Image:
        return self.shuffle(storage.load(record))

    def as_tuple(self, image: Image) -> tuple[Any, ...]:
        if self._simple:
            return tuple(self._simple.values(image))
        nested = partial(self._copied, PythonEngine.as_tuple, image)
        return tuple(
            self._value(field, image, nested) if self.plan.present(field, image) else None
            for field in self.plan.fields.values()
        )

    def as_dict(self, image: Image) -> dict[str, Any]:
        if self._simple:
            return dict(zip(self.plan.fields, self._simple.values(image), strict=True))
        nested = partial(self._copied, PythonEngine.as_dict, image)
        return {
            name: self._value(field, image, nested)
            for name, field in self.plan.fields.items()
            if self.plan.present(field, image)
        }

    def _checked(self, data: Any) -> bytes:
        own = buffers.exactly(data, self.size, self.plan.name)
        if self.rules and (fault := next(self.faults(self.shuffle(own)), None)):
            raise data_error(DecodeError, fault.path, fault.message)
        return own

    def _value(self, field: FieldPlan, image: Image, nested: _NestedValue) -> Any:
        count = field.site.count
        if field.name in self.inners:
            return tuple(nested(field, i) for i in range(count)) if count else nested(field, 0)
        if count:
            return tuple(self._decoded(field, field.read(image, i)) for i in range(count))
        return self._decoded(field, field.read(image))

    def _decoded(self, field: FieldPlan, raw: int) -> Any:
        if field.missing is not None and field.is_missing(raw):
            return None
        if why := field.conversion.unreadable(raw):
            raise data_error(DecodeError, (field.name,), why)
        value = field.conversion.decode(raw)
        members = self.binding.members.get(field.name)
        return members.get(value, value) if members else value

    def _decoder(self, field: FieldPlan) -> Callable[[int], Any]:
        is_plain = field.missing is None and field.name not in self.binding.members
        if is_plain and not field.conversion.charset_form:
            return field.conversion.decode
        return partial(self._decoded, field)

    def _copied(
        self,
        form: Callable[["PythonEngine", Image], Any],
        image: Image,
        field: FieldPlan,
        element: int,
    ) -> Any:
        assert field.nested
        return form(self.inners[field.name], field.nested.unwrap(field.read(image, element)))

    # Writing

    def pack(self, values: Any = None, /, **fields: Any) -> bytes:
        if self._simple and (values is None or (type(values) is dict and not fields)):
            return self._passed(self._simple.new_image(list((values or fields).items())))
        if isinstance(values, storage.RecordBase):
            draft = Draft(self.plan, self.shuffle(given.record_bytes(self.binding, values)))
        elif values is None:
            draft = Draft(self.plan)
        elif isinstance(values, Mapping):
            draft = Draft(self.plan)
            kept = {key: values[key] for key in list(values) if not self._replaced(key, fields)}
            draft.give(given.from_mapping(self.binding, kept))
        else:
            hint = "; for a sequence, use pack_tuple" if isinstance(values, (list, tuple)) else ""
            raise EncodeError(f"values must be a mapping or a record, not {shown(values)}{hint}")
        if fields:
            draft.give(given.from_mapping(self.binding, fields))
        draft.complete()
        return self.finish(draft)

    def pack_tuple(self, values: Any) -> bytes:
        if self._simple:
            return self._passed(self._simple.new_image(given.with_names(self.plan, values)))
        draft = Draft(self.plan)
        draft.give(given.from_sequence(self.binding, values))
        draft.complete()
        return self.finish(draft)

    def pack_into(self, buffer: Any, offset: Any, values: Any = None, /, **fields: Any) -> None:
        data = self.pack(values, **fields)
        with buffers.record_at(buffer, offset, self.size, self.plan.name, writing=True) as view:
            view[:] = data

    def _replaced(self, name: Any, keywords: Mapping[str, Any]) -> bool:
        """Whether a keyword takes this field's place; an array or a layout may be given in part."""
        if keywords.get(name) is None:
            return False
        field = self.plan.fields.get(name)
        return bool(field and not (field.inner or field.site.count))

    def finish(self, draft: Draft) -> bytes:
        """The bytes of a complete draft, with its checksums, once it has passed every rule."""
        wrong_checksums: list[Fault] = []
        if self.plan.has_checksums:
            sealer = self.seal_new if draft.is_new else self.reseal
            wrong_checksums = sealer(draft.image, draft.taken)
        return self._passed(draft.image, wrong_checksums)

    def _passed(self, image: Image, wrong_checksums: Collection[Fault] = ()) -> bytes:
        if self.rules:
            self.refuse(self.faults(image), wrong_checksums)
        return bytes(self.shuffle(image))

    def seal_new(self, image: Image, taken: Image) -> list[Fault]:
        """Compute every checksum that is not given. Returns the faults of those that are."""
        faults = seal(self.plan, image, taken, changed=Image(b"\xff" * self.size))
        return [] if self.check == "none" else faults

    def reseal(self, image: Image, taken: Image, changed: Image | None = None) -> list[Fault]:
        """The same for those over changed bits. An unchecked record's are left as they are."""
        if self.check == "none" or not self.plan.has_checksums:
            return []
        return seal(self.plan, image, taken, changed or taken.copy())

    def refuse_edit(self, image: Image, values: given.Given, wrong_checksums: list[Fault]) -> None:
        """Check only the fields that were written, so that a blank record can be filled in."""
        for field in values:
            rules = self.field_rules.get(field.name, ())
            self.refuse(broken_rules(rules, self.plan, image), wrong_checksums)
        self.refuse(wrong_checksums, wrong_checksums)

    def commit(self, record: Any, image: Image, taken: Image) -> None:
        if not storage.store(record, bytes(self.shuffle(image)), bytes(self.shuffle(taken))):
            raise UnwritableBufferError("this record overlays a read-only buffer")

    # A record's fields

    def get_item(self, record: Any, name: Any) -> Any:
        field = self._field(name)
        if self._simple:
            return self._simple.value(name, storage.load(record))
        image = self.image_of(record)
        if not self.plan.present(field, image):
            return None
        return self._value(field, image, partial(self._live, record))

    def set_item(self, record: Any, name: Any, value: Any) -> None:
        field = self._field(name)
        if value is None and not field.missing:
            raise data_error(EncodeError, (name,), "None can't be assigned; give a value")
        values = given.from_mapping(self.binding, {name: value})
        draft = Draft(self.plan, self.image_of(record))
        if not given.is_none(field, value):
            require_present(self.plan, field, draft.image)
        draft.give(values)
        draft.complete()
        self.refuse_edit(draft.image, values, self.reseal(draft.image, draft.taken))
        self.commit(record, draft.image, draft.taken)

    def _field(self, name: Any) -> FieldPlan:
        if not isinstance(name, str) or name not in self.plan.fields:
            raise UnknownKeyError(given.no_such_field(self.plan, name), str(name))
        return self.plan.fields[name]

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

    def _live(self, record: Any, field: FieldPlan, element: int) -> Any:
        inner = self.inners[field.name]
        window = NestedWindow(self, record, field, element)
        return storage.new_window(inner.binding.cls, inner.runner, window)

    # What the native engine leaves to Python

    @cached_property
    def _by_index(self) -> list[Any]:
        return list(self.plan.fields.values())

    def decode_raw(self, index: int, raw: bytes) -> Any:
        return self._decoded(self._by_index[index], int.from_bytes(raw, "little"))

    def encode_raw(self, index: int, value: Any) -> bytes:
        field = self._by_index[index]
        if given.is_none(field, value):
            raise Refusal("has no bits of its own")  # The whole call then comes to Python.
        return given.raw_of(field, value).to_bytes(round_up_div(field.site.width, 8), "little")

    def accepts(self, data: bytes) -> bool:
        return not any(self.faults(self.shuffle(data)))
