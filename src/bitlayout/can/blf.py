"""Vector's binary logs. python-can's reader takes a request to send as a frame, and skips CAN XL.

A file is a header and then objects. Most are containers, whose joined contents are more objects.
"""

import struct
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from bitlayout.can.frames import ERROR, EXTENDED, NO_MESSAGE, Frames
from bitlayout.can.lines import Frame, cut_short, in_chunks
from bitlayout.captures.tables import Reject
from bitlayout.errors import DecodeError
from bitlayout.importers.dbc.ids import EXTENDED_ID_MASK

# The mark, the sizes of the header and the file, and the date and time of the start.
_FILE = struct.Struct("<4sI8xQ16xHH2xHHHHH")
# The mark, the sizes of the object's header and of all of it, and its type.
_OBJECT = struct.Struct("<4sH2xII")
# The unit of an object's time, and that time.
_TIME = struct.Struct("<16xI4xQ")
_COMPRESSION = struct.Struct("<16xH14x")
_MARK, _MOST_PADDING, _LARGEST_OBJECT = b"LOBJ", 4, 1 << 26
_TEN_MICROSECONDS, _STORED, _DEFLATED = 1, 0, 2

_MESSAGE, _ERROR, _CONTAINER, _ERROR_EXT, _MESSAGE_2 = 1, 2, 10, 73, 86
_FD, _FD_64, _FD_ERROR, _XL, _XL_ERROR = 100, 101, 104, 139, 140
_CLASSIC_BODY = struct.Struct("<HBBI8s")
_FD_BODY = struct.Struct("<HBxI6xB5x64s")
_FD_64_BODY = struct.Struct("<BxBxI4xI18xBB4x")
_XL_BODY = struct.Struct("<BxB9xI4xH26xI52x")
_ERROR_EXT_BODY = struct.Struct("<H8xB5xI4x8s")
_DIRECTION, _REQUEST = 0x0F, 2
_REMOTE, _WIDE_REMOTE, _IS_XL, _IS_EXTENDED = 0x80, 0x10, 0x400000, 1 << 31


class _Damage(Exception):
    """What keeps the rest of the log from being read."""


def read(stream: IO[bytes], path: Path) -> Iterator[Frames]:
    header = stream.read(_FILE.size)
    if len(header) < _FILE.size or not header.startswith(b"LOGG"):
        raise DecodeError(f"{path}: can't be read as a .blf log: it lacks the header of one")
    _, header_size, file_size, *start = _FILE.unpack(header)
    stream.read(min(max(header_size - _FILE.size, 0), _LARGEST_OBJECT))
    return in_chunks(_outcomes(stream, file_size, _seconds(*start)))


def _seconds(year: int, month: int, day: int, hour: int, minute: int, s: int, ms: int) -> float:
    try:
        return datetime(year, month, day, hour, minute, s, 1000 * ms, UTC).timestamp()
    except ValueError:  # All zeros, in a log that states no start.
        return 0.0


def _outcomes(stream: IO[bytes], file_size: int, start: float) -> Iterator[Frame | Reject]:
    contents = _contents(_objects(iter(lambda: stream.read(1 << 16), b"")))
    try:
        for kind, header_size, data in _objects(contents):
            try:
                if frame := _frame(kind, data, header_size, start):
                    yield frame
            except struct.error:
                yield Reject(0, len(data), "it is shorter than a frame of its kind")
    except (_Damage, zlib.error) as error:
        if stream.read(1) or file_size <= stream.tell():
            yield Reject(0, 0, f"the rest of the log can't be read: {error}")
            return
    if (lacking := file_size - stream.tell()) > 0:
        yield cut_short(lacking)


def _objects(chunks: Iterator[bytes]) -> Iterator[tuple[int, int, bytes]]:
    """The type, header size and bytes of each."""
    data = bytearray()
    for chunk in chunks:
        data += chunk
        while len(data) >= _OBJECT.size + _MOST_PADDING:
            first = data.find(_MARK, 0, _MOST_PADDING + len(_MARK))
            _, header_size, size, kind = _OBJECT.unpack_from(data, max(first, 0))
            if first < 0 or not _OBJECT.size <= size <= _LARGEST_OBJECT:
                raise _Damage("an object's header is damaged")
            if first + size > len(data):
                break
            yield kind, header_size, bytes(data[first : first + size])
            del data[: first + size]
    if data := data.lstrip(b"\0"):
        if len(data) >= _COMPRESSION.size and _OBJECT.unpack_from(data)[3] == _CONTAINER:
            yield _CONTAINER, _OBJECT.size, bytes(data)  # Its first frames are whole.
        raise _Damage("it ends within an object")


def _contents(objects: Iterator[tuple[int, int, bytes]]) -> Iterator[bytes]:
    for kind, _, data in objects:
        if kind != _CONTAINER:
            yield data
            continue
        method = _COMPRESSION.unpack_from(data)[0] if len(data) >= _COMPRESSION.size else None
        packed = data[_COMPRESSION.size :]
        if method == _STORED:
            yield packed
        elif method == _DEFLATED:
            inflater = zlib.decompressobj()
            yield inflater.decompress(packed, _LARGEST_OBJECT)
            if not inflater.eof:
                raise _Damage("a container is cut short, or too large")
        else:
            raise _Damage(f"a container has the unknown compression {method}")


def _frame(kind: int, data: bytes, header_size: int, start: float) -> Frame | None:
    """None for an event, another bus's frame, or a request to send."""
    body, direction, payload = data[header_size:], 0, b""
    if kind in (_MESSAGE, _MESSAGE_2, _FD):
        if kind == _FD:
            channel, flags, number, size, payload = _FD_BODY.unpack_from(body)
        else:
            channel, flags, size, number, payload = _CLASSIC_BODY.unpack_from(body)
        direction, is_remote = flags & _DIRECTION, flags & _REMOTE
        frame_id, payload = _id(number, is_remote), b"" if is_remote else payload[:size]
    elif kind == _FD_64:
        channel, size, number, flags, direction, extras = _FD_64_BODY.unpack_from(body)
        frame_id = _id(number, flags & _WIDE_REMOTE)
        stored = data[header_size + _FD_64_BODY.size : extras or None]
        payload = stored[:size].ljust(size, b"\0")  # CANoe shows bytes that it left off as 0.
    elif kind == _XL:
        channel, direction, number, size, flags = _XL_BODY.unpack_from(body)
        frame_id = _id(number, flags & (_WIDE_REMOTE | _IS_XL))
        payload = body[_XL_BODY.size :][:size]
    elif kind == _ERROR_EXT:
        channel, size, number, payload = _ERROR_EXT_BODY.unpack_from(body)
        frame_id, payload = number & EXTENDED_ID_MASK | ERROR, payload[:size]
    elif kind in (_ERROR, _FD_ERROR, _XL_ERROR):
        (channel,), frame_id = struct.unpack_from("B", body), ERROR
    else:
        return None
    if direction == _REQUEST:
        return None
    unit, ticks = _TIME.unpack_from(data)
    time = start + ticks / (10**5 if unit == _TEN_MICROSECONDS else 10**9)
    return Frame(time, frame_id, str(channel - 1), payload)


def _id(number: int, is_no_message: int) -> int:
    flags = (EXTENDED if number & _IS_EXTENDED else 0) | (NO_MESSAGE if is_no_message else 0)
    return number & EXTENDED_ID_MASK | flags
