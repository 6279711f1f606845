"""The base class of records."""

import operator
import os
import pickle
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial, reduce
from types import MethodType
from typing import TYPE_CHECKING, Any, Literal, Self, dataclass_transform, overload
from weakref import WeakKeyDictionary, WeakValueDictionary, ref

from bitlayout.adapters.dataclass_view import DataclassAttribute
from bitlayout.codec.annotations import Declared
from bitlayout.codec.class_body import ClassBody
from bitlayout.codec.declaration import Declaration, compile_class, read_class
from bitlayout.codec.record_text import record_repr
from bitlayout.codec.sequence_classes import bind_inners
from bitlayout.compiler.driver import compile_layout
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.raw import raw_plan, raw_sequence
from bitlayout.compiler.rules import Check
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.engines.binding import Binding, class_name, members_for
from bitlayout.engines.factory import engine_for
from bitlayout.engines.python import PythonEngine, is_attribute
from bitlayout.engines.storage import storage
from bitlayout.errors import LayoutError, Problem, SchemaError
from bitlayout.schema.faults import KeyPath, schema_error
from bitlayout.schema.layouts import BitOrder, ClassSchema, Endianness, LayoutSchema
from bitlayout.sequences.binding import SequenceBinding, view_of
from bitlayout.wording import shown

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine

AnyBinding = Binding | SequenceBinding


class _RecordType(type):
    __layout__: "_ClassLayout"

    @classmethod
    def __prepare__(mcs, name: str, bases: tuple[type, ...], /, **keys: Any) -> ClassBody:
        return ClassBody()

    def __new__(
        mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **keys: Any
    ) -> "_RecordType":
        # Defaults are taken out of it, so a dict that a caller made is copied.
        namespace = namespace if isinstance(namespace, ClassBody) else dict(namespace)
        declaration = namespace.pop("__declaration__", None)
        declaration = declaration or read_class(name, bases, namespace, keys, sys._getframe(1))
        if "__annotations__" in namespace:
            namespace.update(__annotations__=dict(namespace["__annotations__"]))
        # With no __dict__, a misspelt field can't become an attribute.
        cls = super().__new__(mcs, name, bases, {"__slots__": (), **namespace})
        cls.__layout__ = _ClassLayout(cls, declaration, os.urandom(16))
        return cls

    @property
    def __declaration__(cls) -> Declaration:
        return cls.__layout__.declaration

    @property
    def __binding__(cls) -> AnyBinding | None:
        return cls.__layout__.binding

    @property
    def _repr_svg_(cls) -> MethodType:
        """Jupyter draws a class only by a method that is bound to it, which a record's is not."""
        return MethodType(_layout_diagram, cls)

    @property
    def _repr_html_(cls) -> MethodType:
        return MethodType(_layout_table, cls)


def _layout_table(cls: _RecordType) -> str | None:
    from bitlayout.adapters.notebook import layout_html

    binding = cls.__binding__
    return layout_html(binding.plan) if isinstance(binding, SequenceBinding) else None


def _layout_diagram(cls: _RecordType) -> str | None:
    from bitlayout.diagrams.svg import svg_diagram

    binding = cls.__binding__
    return svg_diagram(binding.plan) if isinstance(binding, Binding) else None


class _ClassLayout:
    """All that a record class holds beyond what its body defines.

    cloudpickle sends a class from a script or a notebook by value: it makes an empty class, or
    finds the one that it made before, and sets each attribute. So this pickles as the declaration,
    and `token` tells whether the class has it already.
    """

    def __init__(self, cls: _RecordType, declaration: Declaration, token: bytes) -> None:
        self.cls, self.declaration, self.token = cls, declaration, token
        plan = declaration.plan
        self.binding = _bind(plan, cls, declaration.fields) if plan else None

    @cached_property
    def default_engine(self) -> "PythonEngine | SequenceEngine":
        return any_engine_for(binding_of(self.cls), "declared", use_native=True)

    @cached_property
    def recipe(self) -> "_Recipe":
        return _Recipe(self.cls)

    @cached_property
    def raw(self) -> type[Any]:
        plan = binding_of(self.cls).plan
        return binding_for(raw_plan(plan) if isinstance(plan, Plan) else raw_sequence(plan)).cls

    def __reduce__(self) -> tuple[Any, ...]:
        keys, fields, plan = self.declaration
        recipe = self.recipe if plan and not fields else None
        return _class_layout, (self.cls, self.token, keys, fields, recipe)


if TYPE_CHECKING:

    class _Base:
        """The storage class without its __getattr__, so that checkers catch a misspelt field."""

        def __getitem__(self, name: str) -> Any: ...
        def __setitem__(self, name: str, value: Any) -> None: ...
        def __bytes__(self) -> bytes: ...

else:
    _Base = storage.RecordBase


@dataclass_transform(kw_only_default=True)
class Record(_Base, metaclass=_RecordType):
    """Bytes whose fields are read and written by name. Subclass it to declare a layout."""

    __declaration__ = Declaration({}, {}, None)

    if TYPE_CHECKING:

        def __init_subclass__(
            cls,
            *,
            width: int = ...,
            byte_order: Endianness = ...,
            bit_order: BitOrder = ...,
            word_width: Literal[16, 32, 64] = ...,
            access_width: int = ...,
            undeclared_access: Literal["rw", "unknown"] = ...,
            union: bool = ...,
            sequential: bool = ...,
            align: int = ...,
            rest: bool = ...,
            requires: Sequence[str] | Mapping[str, str] = ...,
            reset: int = ...,
            description: str = ...,
        ) -> None: ...

    else:
        __iter__ = None
        __dataclass_fields__ = DataclassAttribute()
        __dataclass_params__ = DataclassAttribute()

        def __new__(cls, /, **fields: Any) -> Self:
            engine = cls.__layout__.default_engine.runner
            return engine.unpack(engine.pack(fields))

    def __int__(self) -> int:
        if view := view_of(self):
            raise LayoutError(
                f"int() needs a layout of fixed size, and {view.plan.name} is sequential"
            )
        return _engine(self).plan.shape.number(_engine(self).image_of(self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Record):
            return NotImplemented
        has_same_layout = _engine(self).binding.same_layout(_engine(other).binding)
        return has_same_layout and bytes(self) == bytes(other)

    def __repr__(self) -> str:
        return record_repr(self)

    def __format__(self, spec: str) -> str:
        return format(int(self), spec) if spec else str(self)

    def __dir__(self) -> Iterable[str]:
        return [*dir(type(self)), *filter(is_attribute, _engine(self).plan.schema.fields)]

    def __copy__(self) -> Self:
        view = view_of(self)
        copy: Self = view.copy() if view else _engine(self).record(bytes(self))
        return copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        view = view_of(self)
        engine = view.memory.engine if view else _engine(self)
        codec = recipe_of(engine.binding), engine.check, engine.is_native
        if view is None:
            return _restored, (*codec, bytes(self))
        # A nested record may name what is around it, so it goes with the whole.
        return _restored_sequence, (*codec, view.memory.whole(), view.memory.slack, view.path)

    def _repr_svg_(self) -> str | None:
        from bitlayout.diagrams.svg import svg_diagram

        if view_of(self):
            return None
        return svg_diagram(_engine(self).plan, _engine(self).image_of(self))

    def _repr_html_(self) -> str | None:
        from bitlayout.adapters.notebook import record_html

        return record_html(view) if (view := view_of(self)) else None

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        from bitlayout.adapters.pydantic_field import core_schema_for

        return core_schema_for(partial(_default_engine, cls))


_made: WeakKeyDictionary[Plan | SequencePlan, ref[AnyBinding]] = WeakKeyDictionary()


def _engine(record: Any) -> PythonEngine:
    engine: PythonEngine = storage.runner_of(record).python
    return engine


def _bind(
    plan: Plan | SequencePlan, cls: type[Any], declared: Mapping[str, Declared]
) -> AnyBinding:
    if isinstance(plan, Plan):
        return _bind_fixed(plan, declared, cls)
    inners = partial(bind_inners, bind_block=_bind_fixed, made_for=binding_for)
    return SequenceBinding(plan, cls, bool(declared), inners)


def _bind_fixed(plan: Plan, declared: Mapping[str, Declared], cls: type[Any] = Record) -> Binding:
    """A block of a sequential layout has no class of its own, since users never hold one."""
    members: dict[str, Mapping[int, int]] = {}
    inners = {}
    for name, field in plan.fields.items():
        _, enum, inner, *_ = declared.get(name) or Declared({})
        if field.inner:
            inners[name] = inner.__binding__ if inner else binding_for(field.inner)
        elif enum:
            members[name] = {item.value: item for item in enum.__members__.values()}  # type: ignore[misc]
        elif field.conversion.labels:
            members[name] = members_for(name, tuple(field.conversion.labels.items()))
    return Binding(plan, cls, members, inners, bool(declared))


@overload
def binding_for(plan: Plan) -> Binding: ...
@overload
def binding_for(plan: SequencePlan) -> SequenceBinding: ...
def binding_for(plan: Plan | SequencePlan) -> AnyBinding:
    """That of the class which a mapping gave as the layout, or else of one made for it."""
    if isinstance(plan.schema, ClassSchema) and not plan.interpreted and plan.schema.record_class:
        return binding_of(plan.schema.record_class)
    binding = _made[plan]() if plan in _made else None
    if binding is None:
        namespace = {"__declaration__": Declaration({}, {}, plan)}
        binding = binding_of(_RecordType(class_name(plan.name), (Record,), namespace))
        _made[plan] = ref(binding)
    return binding


def binding_of(
    layout: object, name: str = "Record", named: Mapping[str, LayoutSchema] | None = None
) -> AnyBinding:
    """The binding of a record class, a `LayoutSchema` or a mapping, which may nest `named`."""
    if isinstance(layout, _RecordType):
        binding = layout.__binding__
        if binding is None:
            message = "has no fields; declare one, as in a: Annotated[int, Bits(8)]"
            raise SchemaError([Problem(layout.__name__, message)])
        return binding
    if isinstance(layout, (str, type, Record)):
        message = (
            f"{shown(layout)} is not a layout; give a Record class, a LayoutSchema or a mapping"
        )
        raise SchemaError([Problem("", message + ", or use load() for a file or a catalog")])
    plan, faults = compile_layout(layout, name, named or {})
    if plan is None:
        raise schema_error(faults)
    return binding_for(plan)


def any_engine_for(
    binding: AnyBinding, check: Check, use_native: bool
) -> "PythonEngine | SequenceEngine":
    if isinstance(binding, Binding):
        return engine_for(binding, check, use_native)
    from bitlayout.sequences.engine import sequence_engine_for  # Slow to load.

    return sequence_engine_for(binding, check, use_native)


def raw_class(binding: AnyBinding) -> type[Any]:
    cls: type[Any] = binding.cls.__layout__.raw
    return cls


def _default_engine(cls: _RecordType) -> Any:
    return cls.__layout__.default_engine


# Pickles name the functions below, so each keeps its name, and takes its old arguments.

_by_recipe: WeakValueDictionary[bytes, type[Any]] = WeakValueDictionary()


class _Recipe:
    """Unpickles as the class made for a schema, which is compiled at most once in a process."""

    def __init__(self, cls: _RecordType) -> None:
        plan = binding_of(cls).plan
        named = [dict(plan.named)] if isinstance(plan, SequencePlan) else []
        self._packed = pickle.dumps((plan.schema, plan.name, plan.interpreted is not None, *named))
        _by_recipe.setdefault(self._packed, cls)

    def __reduce__(self) -> tuple[Any, ...]:
        return _class_from, (self._packed,)


def recipe_of(binding: AnyBinding) -> Any:
    """What unpickles as the binding's class."""
    return binding.cls if binding.declared else binding.cls.__layout__.recipe


# A worker that is sent one record at a time holds nothing in between, so the latest are kept.
@lru_cache(maxsize=64)
def _class_from(packed: bytes) -> type[Any]:
    return _by_recipe.get(packed) or _class_for(*pickle.loads(packed))


def _class_for(
    schema: object, name: str, is_raw: bool = False, named: Mapping[str, LayoutSchema] | None = None
) -> type[Any]:
    binding = binding_of(schema, name, named)
    return raw_class(binding) if is_raw else binding.cls


def _class_layout(
    cls: _RecordType,
    token: bytes,
    keys: dict[str, Any],
    fields: dict[str, Declared],
    made: _RecordType | None,
) -> _ClassLayout:
    if cls.__layout__.token != token:
        declaration = made.__declaration__ if made else compile_class(cls.__name__, keys, fields)
        cls.__layout__ = _ClassLayout(cls, declaration, token)
    return cls.__layout__


def _restored(cls: type[Record], check: Check, use_native: bool, data: bytes) -> Any:
    return any_engine_for(binding_of(cls), check, use_native).record(data)


def _restored_sequence(
    cls: type[Record], check: Check, use_native: bool, data: bytes, slack: int, path: KeyPath
) -> Any:
    engine = any_engine_for(binding_of(cls), check, use_native)
    assert not isinstance(engine, PythonEngine)
    return reduce(operator.getitem, path, engine.record(data, slack=slack))
