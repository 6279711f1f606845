"""What each call on a device does, stated once for plain and for awaited buses.

An operation is a generator. It yields each access that it needs, and is sent what the bus gave.
"""

import inspect
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from bitlayout.codec.catalog import Catalog, compiled_of
from bitlayout.codec.codec import Codec, engine_of
from bitlayout.codec.record import Record
from bitlayout.compiler.access import access_order, access_size, is_write_only
from bitlayout.compiler.conversions import as_integer
from bitlayout.compiler.hazards import Hazards
from bitlayout.compiler.patterns import Image, ones
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.selection import by_address, selection_of
from bitlayout.devices.snapshot import Snapshot
from bitlayout.engines import given, registers
from bitlayout.engines.checks import data_error
from bitlayout.engines.draft import Draft
from bitlayout.engines.given_to_registers import register_values
from bitlayout.errors import DataError, DecodeError, EncodeError, LayoutError
from bitlayout.schema.faults import KeyPath
from bitlayout.wording import counted, shown

T = TypeVar("T")


class _NoValue:
    """Not None, which would turn a mistake into a write of the reset value."""

    def __repr__(self) -> str:
        return "NO_VALUE"


NO_VALUE: Any = _NoValue()


class Access(NamedTuple):
    """One call of the bus: a write if it has a `value`."""

    address: int
    size: int
    value: int | None = None

    def make(self, bus: Any) -> Any:
        if self.value is None:
            return bus.read(self.address, self.size)
        return bus.write(self.address, self.size, self.value)


Operation = Generator[Access, Any, T]


def run(operation: Operation[T], bus: Any) -> T:
    answer = None
    while True:
        try:
            access = operation.send(answer)
        except StopIteration as finished:
            result: T = finished.value
            return result
        answer = access.make(bus)
        if inspect.isawaitable(answer):
            if inspect.iscoroutine(answer):
                answer.close()  # Or Python warns that it was never awaited.
            raise LayoutError("this bus must be awaited; use AsyncDevice")


async def run_awaiting(operation: Operation[T], bus: Any) -> T:
    answer = None
    while True:
        try:
            access = operation.send(answer)
        except StopIteration as finished:
            result: T = finished.value
            return result
        answer = access.make(bus)
        if inspect.isawaitable(answer):
            answer = await answer


class RegisterOperations:
    """A bus carries the integer of all a register's bytes, padding included.

    `harm_of_reading` says what a read would change, and `unit` is the bits that an address holds.
    """

    def __init__(
        self, name: str, address: int, codec: Codec[Any], harm_of_reading: str | None, unit: int = 8
    ) -> None:
        self.name, self.address, self.codec = name, address, codec
        self._harm_of_reading, self._unit = harm_of_reading, unit
        self._engine, self._shape = engine_of(codec), codec.plan.shape
        self._step = access_size(codec.plan)
        self._order = access_order(codec.plan, self._step)

    def read(self) -> Operation[Any]:
        data = yield from self.read_bytes()
        with self._named():
            return self.codec.unpack(data)

    def write(self, value: object, fields: Mapping[str, Any]) -> Operation[None]:
        with self._named():
            if value is NO_VALUE:
                values = register_values(self._engine.binding, fields)
                number = int.from_bytes(registers.new_value(self._engine, values), "little")
            elif fields:
                raise EncodeError("give a whole value or fields, but not both")
            else:
                number = self.bits(value)
        yield from self._write_number(number)

    def modify(self, fields_over: Callable[[Any], Mapping[str, Any]]) -> Operation[Any]:
        """`fields_over(record)` gives the fields to change; before the read, it is given None."""
        plan = self.codec.plan
        with self._named():
            values = register_values(self._engine.binding, fields_over(None))
            if self._harm_of_reading and not is_write_only(plan):
                raise EncodeError(
                    f"can't be modified, since {self._harm_of_reading}; "
                    "write all that it should hold instead"
                )
            registers.refuse_before_reading(plan, values)
        if is_write_only(plan):
            yield from self.write(NO_VALUE, fields_over(None))
            return None
        data = yield from self.read_bytes()
        # Unchecked, since the new values may be what mends it.
        record = self._engine.record(data)
        with self._named():
            self._refuse_bad_checksum(data)
            values = register_values(self._engine.binding, fields_over(record))
            image = self._engine.shuffle(data)
            self._refuse_as_pack_would(image, values)
            image = registers.write_value(self._engine, image, values)
        yield from self._write_number(int.from_bytes(image, "little"))
        return record

    def read_bytes(self) -> Operation[bytes]:
        data = b""
        for address in self._addresses():
            answer = yield Access(address, self._step)
            number = as_integer(answer)
            if number is None or not 0 <= number <= ones(8 * self._step):
                raise DecodeError(
                    f"{self.name}: the bus gave {shown(answer)}, "
                    f"which is not an unsigned integer of {counted(self._step, 'byte')}"
                )
            data += self._order.to_bytes(number, self._step)
        return data

    def _write_number(self, number: int) -> Operation[None]:
        data, step = self._shape.order.to_bytes(number, self._shape.size), self._step
        for i, address in enumerate(self._addresses()):
            yield Access(address, step, self._order.to_int(data[i * step : (i + 1) * step]))

    def _addresses(self) -> list[int]:
        """Of each access that the register takes."""
        starts = range(0, 8 * self._shape.size, 8 * self._step)
        if any(start % self._unit for start in starts):
            raise LayoutError(
                f"{self.name}: an address holds {self._unit} bits, "
                f"so there is none for each access of {8 * self._step}"
            )
        return [self.address + start // self._unit for start in starts]

    def _refuse_as_pack_would(self, image: Image, values: given.Given) -> None:
        draft = Draft(self.codec.plan, image.copy())
        draft.give(values)
        draft.complete()
        self._engine.finish(draft)

    def _refuse_bad_checksum(self, data: bytes) -> None:
        """Or a reading that was damaged on its way would go back with a good checksum."""
        for fault in self._engine.faults(self._shape.order.shuffle(data)):
            if _is_checksum(self.codec.plan, fault.path):
                raise data_error(DecodeError, fault.path, fault.message)

    def bits(self, value: object) -> int:
        """Of a record or an integer, with any padding."""
        shape = self._shape
        if isinstance(value, Record):
            return shape.order.to_int(given.record_bytes(self._engine.binding, value))
        number = as_integer(value)
        if number is None or not 0 <= number <= ones(shape.width):
            raise EncodeError(
                f"{shown(value)} is neither a record nor an integer that fits {shape.width} bits"
            )
        return number << shape.pad

    @contextmanager
    def _named(self) -> Iterator[None]:
        """Many registers share a layout, so an error says which one it is about."""
        try:
            yield
        except DataError as error:
            error.args = (f"{self.name}: {error.args[0]}",)
            raise


def _is_checksum(plan: Plan, path: KeyPath) -> bool:
    names = [step for step in path if isinstance(step, str)]
    if not names:
        return False
    field = plan.fields[names[0]]
    if field.inner:
        return _is_checksum(field.inner, tuple(names[1:]))
    return field.schema.checksum is not None


class ChipOperations:
    """A catalog's map, moved by `base`."""

    def __init__(self, catalog: Catalog, base: int) -> None:
        if not isinstance(catalog, Catalog):
            raise LayoutError(f"a device needs a catalog, as load() gives, not {shown(catalog)}")
        self.catalog, self.compiled = catalog, compiled_of(catalog)
        self.entries = {entry.name: entry for entry in self.compiled.schema.map}
        if not self.entries:
            raise LayoutError("this catalog has no map, so nothing says where its registers are")
        number = as_integer(base)
        if number is None or number + min(entry.address for entry in self.entries.values()) < 0:
            raise LayoutError(
                f"base must be an integer that leaves no address negative, not {shown(base)}"
            )
        self.base = number

    @cached_property
    def hazards(self) -> Hazards:
        return Hazards(self.compiled)

    def register(self, name: str) -> RegisterOperations:
        entry, unit = self.entries[name], self.compiled.schema.address_unit
        harm = self.hazards.harm_of_reading(entry)
        return RegisterOperations(name, self.base + entry.address, self.catalog[name], harm, unit)

    def snapshot(self, pattern: str | int | None) -> Operation[Snapshot]:
        if pattern is None:
            entries = by_address(self.entries.values())
        else:
            entries = [self.entries[place.name] for place in self.catalog.select(pattern)]
        if not entries:  # This finds a layout's places, or words the error.
            name = pattern if isinstance(pattern, str) else f"{pattern:#x}"
            entries = selection_of(self.compiled, name).entries
        records = Snapshot()
        for entry in entries:
            if self.hazards.reason_to_skip(entry) is None:
                records[entry.name] = yield from self.register(entry.name).read()
        return records
