"""A record's bytes, where the C is not built. `native/records/record.c` is its twin."""

from typing import Any, Protocol


class Window(Protocol):
    """The bytes of a nested record, which live in the record around it."""

    def load(self) -> bytes: ...
    def store(self, data: bytes, mask: bytes) -> None: ...


class RecordBase:
    __slots__ = ("__engine__", "__memory__")
    __engine__: Any
    __memory__: memoryview | Window

    def __getattr__(self, name: str) -> Any:
        if name in RecordBase.__slots__:
            raise AttributeError(name)
        return self.__engine__.get_attribute(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if not self.__engine__.set_attribute(self, name, value):
            object.__setattr__(self, name, value)

    def __getitem__(self, name: str) -> Any:
        return self.__engine__.get_item(self, name)

    def __setitem__(self, name: str, value: object) -> None:
        self.__engine__.set_item(self, name, value)

    def __bytes__(self) -> bytes:
        return load(self)


def new_window(cls: type[Any], engine: object, memory: memoryview | Window, /) -> Any:
    record = object.__new__(cls)
    object.__setattr__(record, "__engine__", engine)
    object.__setattr__(record, "__memory__", memory)
    return record


def new_overlay(cls: type[Any], engine: object, view: memoryview, /) -> Any:
    return new_window(cls, engine, view)


def new_record(cls: type[Any], engine: object, data: bytes, /) -> Any:
    return new_overlay(cls, engine, memoryview(bytearray(data)))


def runner_of(record: RecordBase, /) -> Any:
    return record.__engine__


def load(record: RecordBase, /) -> bytes:
    memory = record.__memory__
    return memory.tobytes() if isinstance(memory, memoryview) else memory.load()


def store(record: RecordBase, data: bytes, mask: bytes, /) -> bool:
    """Write the bits of `data` under `mask`, and no other byte. False if it is read-only."""
    memory = record.__memory__
    if not isinstance(memory, memoryview):
        memory.store(data, mask)
    elif memory.readonly:
        return False
    else:
        for index in range(len(mask) - len(mask.lstrip(b"\0")), len(mask.rstrip(b"\0"))):
            if bits := mask[index]:
                memory[index] = memory[index] & ~bits | data[index] & bits
    return True
