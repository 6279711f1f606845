"""The codec: every way to turn one layout's bytes into values and back."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    NoReturn,
    SupportsIndex,
    TypeVar,
    final,
    get_args,
    overload,
)

from bitlayout.codec.bulk import BulkCalls
from bitlayout.codec.record import Record, any_engine_for, binding_of, raw_class, recipe_of
from bitlayout.compiler.conversions import as_integer
from bitlayout.compiler.patterns import Image, ones
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.rules import Check
from bitlayout.engines import buffers, given, registers
from bitlayout.engines.checks import violations
from bitlayout.engines.given_to_registers import register_values
from bitlayout.engines.python import PythonEngine
from bitlayout.engines.storage import native
from bitlayout.errors import DecodeError, LayoutError, Problem
from bitlayout.schema.faults import dotted
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.wording import listed, shown

if TYPE_CHECKING:
    from random import Random

    from bitlayout.engines.buffers import Buffer
    from bitlayout.sequences.engine import SequenceEngine

EngineName = Literal["auto", "native", "python"]
R = TypeVar("R", covariant=True)

_HOT_METHODS = (
    "unpack", "unpack_from", "unpack_dict", "unpack_tuple", "pack", "pack_tuple", "pack_into",
)  # fmt: skip


def uses_native(check: Check, engine: EngineName) -> bool:
    """Check a codec's options, and say whether they lead to the native engine."""
    for name, value, choices in (("check", check, Check), ("engine", engine, EngineName)):
        if value not in get_args(choices):
            raise LayoutError(f"{name} must be {listed(get_args(choices))}, not {shown(value)}")
    if engine == "native" and native is None:
        raise LayoutError("the native engine is not built; reinstall with a C compiler at hand")
    return engine != "python" and native is not None


@final
class Codec(BulkCalls, Generic[R]):
    """Reads and writes one layout. Immutable, thread-safe and picklable.

    `layout` is a `Record` class, a `LayoutSchema` or a mapping. `check` says what a record must
    satisfy: "declared" (const, min, max, BCD digits and checksums), "strict" (also enum membership,
    and undeclared bits equal to the reset) or "none". That a value fits is always checked.
    """

    @overload
    def __init__(
        self, layout: type[R], *, check: Check = ..., engine: EngineName = ...
    ) -> None: ...

    @overload
    def __init__(
        self: "Codec[Any]",
        layout: LayoutSchema | Mapping[str, Any],
        *,
        check: Check = ...,
        engine: EngineName = ...,
    ) -> None: ...

    def __init__(
        self, layout: object, *, check: Check = "declared", engine: EngineName = "auto"
    ) -> None:
        use_native = uses_native(check, engine)
        python = any_engine_for(binding_of(layout), check, use_native)
        # These shadow the methods below, so that a call reaches the engine with no frame between.
        hot = {name: getattr(python.runner, name) for name in _HOT_METHODS}
        vars(self).update(hot, _python=python)

    @property
    def size(self) -> int | Any:
        """Bytes in one record; None for a sequential layout."""
        return self._python.size

    @property
    def schema(self) -> LayoutSchema:
        """The layout, with any layouts that it nests by name written in place."""
        return self._python.plan.schema

    @property
    def plan(self) -> Plan:
        """A fixed layout, compiled; `plan.fields[name].words` are a field's `BitField`s."""
        return self._fixed("plan").plan

    @property
    def engine(self) -> Literal["native", "python"]:
        """Which engine runs."""
        return "native" if self._python.is_native else "python"

    @cached_property
    def raw(self) -> "Codec[Any]":
        """The same fields and checks, with numbers as they are stored and text as bytes."""
        if self._python.plan.interpreted:
            return self
        return Codec(raw_class(self._python.binding), check=self._python.check, engine=self.engine)

    def unpack(self, data: "Buffer") -> R:
        """A record holding a copy of `data`, which must be exactly `size` bytes."""
        record: R = self._python.runner.unpack(data)
        return record

    def unpack_from(self, buffer: "Buffer", offset: SupportsIndex = 0) -> R:
        """The record that starts at `offset`."""
        record: R = self._python.runner.unpack_from(buffer, offset)
        return record

    def iter_unpack(self, buffer: "Buffer") -> Iterator[R]:
        """Each record in turn. The buffer must hold a whole number of them."""
        if not isinstance(self._python, PythonEngine):
            return self._python.iter_unpack(buffer)
        view = buffers.byte_view(buffer)
        if (length := len(view)) % self.size:
            view.release()
            raise buffers.ragged_end(length, self.size, self.plan.name)
        return self._records(view)

    def _records(self, view: memoryview) -> Iterator[R]:
        unpack_from, offset = self.unpack_from, 0
        with view:
            try:
                for offset in range(0, len(view), self.size):
                    yield unpack_from(view, offset)
            except DecodeError as error:
                error.row = offset // self.size
                raise

    def unpack_dict(self, data: "Buffer") -> dict[str, Any]:
        """The fields by name. Absent ones are left out, and nested layouts are dicts."""
        values: dict[str, Any] = self._python.runner.unpack_dict(data)
        return values

    def unpack_tuple(self, data: "Buffer") -> tuple[Any, ...]:
        """The fields in declared order. Absent ones are None, and nested layouts are tuples."""
        values: tuple[Any, ...] = self._python.runner.unpack_tuple(data)
        return values

    def from_int(self, n: SupportsIndex) -> R:
        """The record whose integer, as `int(record)` gives it, is `n`."""
        return self.unpack(self._fixed("from_int").shuffle(self._image_of(n)))

    def overlay(self, buffer: "Buffer", offset: SupportsIndex = 0) -> R:
        """A record that reads and writes `buffer` in place. What is there now is not checked."""
        record: R = self._fixed("overlay").overlay(buffer, offset)
        return record

    def pack(self, values: Mapping[str, Any] | Record | None = None, /, **fields: Any) -> bytes:
        """A record's bytes, from a mapping or a record with `fields` written over it."""
        data: bytes = self._python.runner.pack(values, **fields)
        return data

    def pack_tuple(self, values: Sequence[Any]) -> bytes:
        """A record's bytes, from one value for each field. None is not given, or else missing."""
        data: bytes = self._python.runner.pack_tuple(values)
        return data

    def pack_into(
        self,
        buffer: "Buffer",
        offset: SupportsIndex,
        values: Mapping[str, Any] | Record | None = None,
        /,
        **fields: Any,
    ) -> None:
        """`pack`, written at `offset`. On an error the buffer is left as it was."""
        self._python.runner.pack_into(buffer, offset, values, **fields)

    def random(self, rng: "Random", /, **fields: Any) -> R:
        """A record that passes `check="strict"`, with `fields` as given and the rest drawn."""
        from bitlayout.sampling.records import random_bytes

        return self.unpack(random_bytes(self._python, rng, fields))

    def violations(self, record: Record) -> list[Problem]:
        """Everything about `record` that `check="strict"` would refuse."""
        if not isinstance(record, Record):
            raise DecodeError(f"needs a record, not {shown(record)}; unpack it with check='none'")
        if not isinstance(self._python, PythonEngine):
            return [Problem(dotted(flaw.path), flaw.message) for flaw in self._python.flaws(record)]
        faults = violations(self.plan, self._image_of(record), "strict")
        return [Problem(dotted(fault.path), fault.message) for fault in faults]

    def write_value(self, current: SupportsIndex | Record, /, **fields: Any) -> int:
        """The integer to write to a register that read `current`, so that only `fields` change."""
        values = register_values(self._fixed("write_value").binding, fields)
        image = registers.write_value(self._engine, self._image_of(current), values)
        return self.plan.shape.number(image)

    def as_construct(self) -> Any:
        """This layout as a `construct.Construct`, which parses to records."""
        from bitlayout.adapters.construct_field import LayoutConstruct

        return LayoutConstruct(self._python)

    def _image_of(self, value: object) -> Image:
        if isinstance(value, Record):
            return self._engine.shuffle(given.record_bytes(self._engine.binding, value))
        shape, number = self.plan.shape, as_integer(value)
        if number is None or not 0 <= number <= ones(shape.width):
            raise DecodeError(
                f"{shown(value)} is not an integer that fits the {shape.width} bits of "
                f"{self.plan.name} (0 to {shown(ones(shape.width))})"
            )
        return self.plan.image(number << shape.pad)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a codec is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a codec is immutable")

    def __copy__(self) -> "Codec[R]":
        return self

    def __deepcopy__(self, memo: object) -> "Codec[R]":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        engine: EngineName = "auto" if self.engine == "native" else "python"
        remake = partial(Codec, check=self._python.check, engine=engine)
        return remake, (recipe_of(self._python.binding),)

    def __repr__(self) -> str:
        plan = self._python.plan
        name = f"{plan.name}.raw" if plan.interpreted else plan.name
        size = "sequential" if self.size is None else f"{self.size} bytes"
        return f"<Codec {name}: {size}, {self.engine} engine>"

    def _repr_svg_(self) -> str | None:
        from bitlayout.diagrams.svg import svg_diagram

        return None if self.size is None else svg_diagram(self.plan)

    def _repr_html_(self) -> str | None:
        from bitlayout.adapters.notebook import layout_html

        return None if isinstance(self._python, PythonEngine) else layout_html(self._python.plan)


def engine_of(codec: Codec[Any]) -> PythonEngine:
    """For bitlayout's own later stages, where they take only a fixed layout."""
    return codec._engine


def any_engine_of(codec: Codec[Any]) -> "PythonEngine | SequenceEngine":
    return codec._python
