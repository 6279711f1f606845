"""A layout as a construct `Construct`."""

import io
import mmap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import construct

from bitlayout.engines.python import PythonEngine
from bitlayout.errors import LayoutError
from bitlayout.sequences.engine import SequenceEngine


class LayoutConstruct(construct.Construct):  # type: ignore[misc]
    """Parses to a record; builds from a record or a mapping.

    construct's compiler links in any class that emits no code, so this works compiled too.
    """

    def __init__(self, engine: PythonEngine | SequenceEngine) -> None:
        super().__init__()
        self._engine = engine

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        runner, size = self._engine.runner, self._engine.size
        try:
            if size is not None:
                return runner.unpack(construct.stream_read(stream, size, path))
            start = construct.stream_tell(stream, path)
            with _rest_of(stream, path) as rest:
                record = runner.unpack_from(rest)
        except LayoutError as error:
            raise construct.ValidationError(str(error), path=path) from error
        construct.stream_seek(stream, start + len(bytes(record)), io.SEEK_SET, path)
        return record

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        try:
            data = self._engine.runner.pack(_without_bookkeeping(obj))
        except LayoutError as error:
            raise construct.ValidationError(str(error), path=path) from error
        construct.stream_write(stream, data, len(data), path)
        # Later members may refer to a field that was left to its default.
        return self._engine.record(data)

    def _sizeof(self, context: Any, path: str) -> int:
        if self._engine.size is None:
            raise construct.SizeofError(f"{self._engine.plan.name} is sequential", path=path)
        return self._engine.size


@contextmanager
def _rest_of(stream: Any, path: str) -> Iterator[Any]:
    """What is left, uncopied where it can be, or each of many records would copy all the rest."""
    if isinstance(stream, io.BytesIO):
        # construct's own subclass counts from the start of an outer stream.
        with stream.getbuffer() as whole, whole[io.BytesIO.tell(stream) :] as rest:
            yield rest
        return
    try:
        is_a_file = isinstance(stream, io.BufferedReader)
        mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if is_a_file else None
    except (OSError, ValueError):  # A device, or an empty file.
        mapped = None
    if mapped is None:
        yield construct.stream_read_entire(stream, path)
        return
    with mapped, memoryview(mapped) as whole, whole[stream.tell() :] as rest:
        yield rest


def _without_bookkeeping(value: Any) -> Any:
    """A `Container` that construct parsed carries its stream as `_io`."""
    if isinstance(value, (list, tuple)):
        return list(map(_without_bookkeeping, value))
    if not isinstance(value, Mapping):
        return value
    return {
        key: _without_bookkeeping(item)
        for key, item in dict.items(value if isinstance(value, dict) else dict(value))
        if key != "_io" or not hasattr(item, "read")
    }
