"""Frames in columns: what every reader of a log gives, and what dispatch takes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bitlayout.captures.tables import Reject

# The flags above an id's 29 bits, as SocketCAN has them. Its flag for a remote frame here also
# marks a CAN XL frame: neither holds the message that has its id.
EXTENDED, NO_MESSAGE, ERROR = 1 << 31, 1 << 30, 1 << 29

SCHEMA = pa.schema(
    {
        "number": pa.int64(),
        "time": pa.float64(),
        "flagged_id": pa.uint32(),
        "channel": pa.string(),
        "payload": pa.large_binary(),
    }
)


class Frames(NamedTuple):
    """A table of `SCHEMA`, and the frames among them that could not be read."""

    table: Any
    unreadable: list[Reject]

    @property
    def total(self) -> int:
        return len(self.table) + len(self.unreadable)


def frame_table(*columns: Any) -> Any:
    return pa.table(list(columns), schema=SCHEMA)


def concatenated(parts: Sequence[Frames]) -> Frames:
    table = pa.concat_tables([SCHEMA.empty_table(), *(part.table for part in parts)])
    return Frames(table, [reject for part in parts for reject in part.unreadable])


def bytes_and_bounds(array: Any) -> tuple[memoryview, NDArray[np.int64]]:
    """A large binary array's bytes, and where each value starts and the last one ends."""
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    return memoryview(data or b""), bounds


def binary_array(data: Any, bounds: NDArray[Any]) -> Any:
    """The reverse of `bytes_and_bounds`. Nothing is copied."""
    buffers = [None, pa.py_buffer(bounds.astype(np.int64, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)
