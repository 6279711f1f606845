"""Buffers, paths, files and iterables of chunks, all read in one way."""

import io
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from bitlayout.engines.buffers import byte_view
from bitlayout.engines.dlpack import is_tensor
from bitlayout.errors import LayoutError, UnreadableBufferError
from bitlayout.wording import shown

# Called with the bytes that are needed, it gives some more: no bytes only at the end.
Read = Callable[[int], bytes]

# A framer counts in C ints, and what is left of a frame may come before these bytes.
LARGEST_PIECE = 1 << 29
_OPEN_AS_TEXT = "the file is open as text; open it with the mode 'rb'"


@contextmanager
def reading(source: Any, most: int) -> Iterator[Read]:
    """Read `source` up to `most` bytes at a time, and wait for no byte that is not needed.

    What is read is a copy, so the bytes that were judged are the bytes that get decoded, whatever
    happens to the source meanwhile. Only `bytes`, which can't change, are given whole as they are.
    """
    if isinstance(source, (str, os.PathLike)):
        with opened(Path(source)) as file:
            yield _from_file(file, most)
    elif is_a_file(source):
        yield _from_file(source, most)
    elif _is_buffer(source) or isinstance(source, Iterable):
        pieces = pieces_of([source] if _is_buffer(source) else source, most)
        try:
            yield lambda needed: next(pieces, b"")
        finally:
            pieces.close()
    else:
        raise UnreadableBufferError(
            f"needs a buffer, a path, a binary file or an iterable of chunks, not {shown(source)}"
        )


def opened(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except (OSError, ValueError) as error:
        raise LayoutError(f"{path}: can't be read: {getattr(error, 'strerror', error)}") from None


def is_a_file(source: Any) -> bool:
    is_a_path = isinstance(source, (str, os.PathLike))
    return is_a_path or (hasattr(source, "read") and not _is_buffer(source))


def _is_buffer(source: Any) -> bool:
    try:
        memoryview(source).release()
    except TypeError:
        return is_tensor(source)
    except (ValueError, BufferError):
        pass  # It is one, and `byte_view` will say why it can't be used.
    return True


def pieces_of(chunks: Iterable[Any], most: int) -> Generator[bytes, None, None]:
    for chunk in chunks:
        if type(chunk) is bytes and 0 < len(chunk) <= LARGEST_PIECE:
            yield chunk
            continue
        with byte_view(chunk) as view:
            for start in range(0, len(view), most):
                yield view[start : start + most].tobytes()


def _from_file(file: Any, most: int) -> Read:
    if isinstance(file, io.TextIOBase):
        raise UnreadableBufferError(_OPEN_AS_TEXT)
    if isinstance(file, io.IOBase) and (file.closed or not file.readable()):
        raise UnreadableBufferError("the file is not open for reading")
    # `read1` gives what has come. A serial port has none, and its `read` waits for all it is asked.
    read = getattr(file, "read1", file.read)
    waits_for_all = not hasattr(file, "read1") and not getattr(file, "seekable", bool)()

    def read_more(needed: int) -> bytes:
        data = read(min(needed, most) if waits_for_all else most)
        if isinstance(data, str):
            raise UnreadableBufferError(_OPEN_AS_TEXT)
        if data is None:
            raise UnreadableBufferError("the file is non-blocking; give its chunks as an iterable")
        return bytes(data)

    return read_more
