"""Copies many runs of bytes out of one buffer."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bitlayout.engines.storage import native


def gathered(data: bytes | memoryview, starts: NDArray[Any], stops: NDArray[Any]) -> Any:
    """A binary array of `data[start:stop]`."""
    return joined_runs(data, (starts, stops))


def joined_runs(data: bytes | memoryview, *runs: tuple[NDArray[Any], NDArray[Any]]) -> Any:
    """A binary array, each of whose values is one of each of `runs`, which are starts and stops."""
    bounds = np.zeros(len(runs[0][0]) + 1, np.int64)
    np.cumsum(sum(stops - starts for starts, stops in runs), out=bounds[1:])
    values, places = pa.allocate_buffer(int(bounds[-1])), bounds[:-1]
    for starts, stops in runs if values.size else ():
        place(np.frombuffer(values, np.uint8), data, starts, stops, places)
        places = places + (stops - starts)
    buffers = [None, pa.py_buffer(bounds.astype(np.int32)), values]
    return pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers)


def place(out: NDArray[np.uint8], data: Any, starts: Any, stops: Any, places: Any) -> None:
    """Copy each `data[start:stop]` to its place among the bytes of `out`."""
    starts, stops, places = (np.ascontiguousarray(one, np.int64) for one in (starts, stops, places))
    if native:
        native.copy_runs(out, data, starts, stops, places)
        return
    source = np.frombuffer(data, np.uint8)
    for start, stop, at in zip(starts.tolist(), stops.tolist(), places.tolist(), strict=True):
        out[at : at + stop - start] = source[start:stop]


def end_to_end(runs: Any) -> NDArray[np.uint8]:
    """The bytes of what `gathered` gave."""
    return np.frombuffer(runs.buffers()[2] or b"", np.uint8, runs.total_values_length)
