"""`Device` and `AsyncDevice`: a map's dotted names as attributes."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn, Protocol, Self, SupportsIndex

from bitlayout.codec.catalog import Catalog
from bitlayout.codec.codec import Codec
from bitlayout.codec.record import Record
from bitlayout.devices.memory_bus import MemoryBus
from bitlayout.devices.operations import (
    NO_VALUE,
    ChipOperations,
    Operation,
    RegisterOperations,
    run,
    run_awaiting,
)
from bitlayout.devices.snapshot import Snapshot
from bitlayout.errors import LayoutError, UnknownAttributeError, UnknownLayoutError
from bitlayout.wording import counted, shown, suggestion

# `DMA.CH[2].CR` is `DMA`, `.CH`, `[2]` and `.CR`.
_STEP = re.compile(r".[^.\[]*", re.DOTALL)


class Bus(Protocol):
    def read(self, address: int, size: int, /) -> Any: ...
    def write(self, address: int, size: int, value: int, /) -> Any: ...


class _Connection:
    """What all the parts of one device share."""

    def __init__(
        self, catalog: Catalog, bus: Bus, base: int, runner: Callable[[Any, Bus], Any]
    ) -> None:
        self.chip, self._bus, self._runner = ChipOperations(catalog, base), bus, runner
        if not all(callable(getattr(bus, name, None)) for name in ("read", "write")):
            raise LayoutError(
                f"{shown(bus)} is no bus: it needs read(address, size) and "
                "write(address, size, value)"
            )
        if isinstance(bus, MemoryBus) and (unit := catalog.schema.address_unit) != 8:
            raise LayoutError(f"a MemoryBus counts bytes, but an address here holds {unit} bits")
        # For each name, and each start of one, the steps that may follow.
        self.steps: dict[str, dict[str, None]] = {"": {}}
        for name in self.chip.entries:
            for step in _STEP.finditer(name):
                self.steps[name[: step.start()]][step[0].removeprefix(".")] = None
                self.steps.setdefault(name[: step.end()], {})

    def run(self, operation: Operation[Any]) -> Any:
        return self._runner(operation, self._bus)


class Group:
    """The registers whose names start alike, such as a peripheral's."""

    __slots__ = ("_connection", "_path")
    _connection: _Connection
    _path: str
    # Or Python would iterate by calling __getitem__ with 0, 1, 2 and so on.
    __iter__: Any = None

    def __init__(self, connection: _Connection, path: str) -> None:
        object.__setattr__(self, "_connection", connection)
        object.__setattr__(self, "_path", path)

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except UnknownLayoutError as error:
            raise UnknownAttributeError(str(error), name) from None

    def __getitem__(self, name: str | SupportsIndex) -> Any:
        step = f"[{name.__index__()}]" if isinstance(name, SupportsIndex) else str(name)
        path = f"{self._path}.{step}" if self._path and step[:1] != "[" else self._path + step
        if path in self._connection.chip.entries:
            return Register(self._connection, path)
        if path and path in self._connection.steps:
            is_array = all(step.startswith("[") for step in self._connection.steps[path])
            return (Array if is_array else Group)(self._connection, path)
        raise UnknownLayoutError(self._nothing_at(path))

    def _nothing_at(self, path: str) -> str:
        steps, known, unknown = self._connection.steps, "", ""
        for step in _STEP.findall(path):
            if known + step not in steps:
                unknown = step.removeprefix(".")
                break
            known += step
        if not steps[known]:
            return f"{known} is a register; for a field, use read().{unknown} or modify()"
        hint = suggestion(unknown, steps[known])
        return f"{known or 'the device'} has no {shown(unknown)}; {hint}"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise UnknownAttributeError(
            f"assigning to {name} would reach no register; use write() or modify()", name
        )

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __dir__(self) -> Iterable[str]:
        steps = self._connection.steps[self._path]
        return [*dir(type(self)), *filter(str.isidentifier, steps)]

    def _ipython_key_completions_(self) -> list[str]:
        start = f"{self._path}." if self._path else ""
        names = self._connection.chip.entries
        return [name.removeprefix(start) for name in names if name.startswith(start)]

    def __repr__(self) -> str:
        steps = ", ".join(self._connection.steps[self._path])
        return f"<{type(self).__name__} {self._path}: {steps}>"


class Array(Group):
    """Registers, or groups of them, that differ by an index. It iterates in the indices' order."""

    __slots__ = ()

    def __len__(self) -> int:
        return len(self._connection.steps[self._path])

    def __iter__(self) -> Iterator[Any]:
        # Shorter first, so that [10] follows [9].
        steps = sorted(self._connection.steps[self._path], key=lambda step: (len(step), step))
        return (self[step] for step in steps)

    def __reversed__(self) -> Iterator[Any]:
        return iter(list(self)[::-1])


class Register(Group):
    """One register. On an `AsyncDevice`, each call is awaited."""

    __slots__ = ()

    @property
    def _operations(self) -> RegisterOperations:
        return self._connection.chip.register(self._path)

    @property
    def address(self) -> int:
        """On the bus."""
        return self._operations.address

    @property
    def codec(self) -> Codec[Any]:
        return self._connection.chip.catalog[self._path]

    def read(self) -> Any:
        """The record, which must pass the catalog's check."""
        return self._connection.run(self._operations.read())

    def write(self, value: Record | SupportsIndex = NO_VALUE, /, **fields: Any) -> Any:
        """Write exactly `value`, or else a new record of `fields`. Nothing is read."""
        return self._connection.run(self._operations.write(value, fields))

    def modify(self, /, **fields: Any) -> Any:
        """Read, then write so that only `fields` change. Gives the record that was read.

        A write-only register is not read. Any other harm is refused before the first access.
        """
        return self._connection.run(self._operations.modify(lambda record: fields))

    def __repr__(self) -> str:
        return f"<Register {self._path} at {self.address:#x}>"


class _Whole(Group):
    __slots__ = ()

    def __repr__(self) -> str:
        registers = counted(len(self._connection.chip.entries), "register")
        return f"<{type(self).__name__} of {registers}>"


class Device(_Whole):
    """A catalog's registers, on a bus. `base` is added to every address in the map."""

    __slots__ = ()

    def __init__(self, catalog: Catalog, bus: Bus, base: int = 0) -> None:
        super().__init__(_Connection(catalog, bus, base, run), "")

    def snapshot(self, pattern: str | int | None = None) -> Snapshot:
        """The selected registers' records by name, but for those that can't be read harmlessly."""
        records: Snapshot = self._connection.run(self._connection.chip.snapshot(pattern))
        return records


class AsyncDevice(_Whole):
    """A `Device` whose bus, and so each of whose calls, is awaited."""

    __slots__ = ()

    def __init__(self, catalog: Catalog, bus: Bus, base: int = 0) -> None:
        super().__init__(_Connection(catalog, bus, base, run_awaiting), "")

    async def snapshot(self, pattern: str | int | None = None) -> Snapshot:
        """As `Device.snapshot`."""
        operation = self._connection.chip.snapshot(pattern)
        records: Snapshot = await self._connection.run(operation)
        return records
