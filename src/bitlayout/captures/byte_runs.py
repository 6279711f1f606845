"""Copies many runs of bytes out of one buffer, with no Python for each run."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bitlayout.engines.storage import native


def gathered(data: bytes | memoryview, starts: NDArray[Any], stops: NDArray[Any]) -> Any:
    """A binary array of `data[start:stop]`."""
    if not (starts < stops).any():
        no_bytes = [None, pa.py_buffer(np.zeros(len(starts) + 1, np.int32)), pa.py_buffer(b"")]
        return pa.Array.from_buffers(pa.binary(), len(starts), no_bytes)
    # Seen as one array, the runs and the gaps between them take turns; Arrow copies the runs out.
    # It reads no gap, so runs may be in any order. It sets room aside by the first and last edge.
    edges = np.zeros(2 * len(starts) + 2, np.int32)
    edges[1:-1:2], edges[2:-1:2] = starts, stops
    edges[-1] = min(len(data), 3 * int((stops - starts).sum()))
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(data)]
    runs_and_gaps = pa.Array.from_buffers(pa.binary(), edges.size - 1, buffers)
    return runs_and_gaps.take(np.arange(1, edges.size - 1, 2))


def place(out: NDArray[np.uint8], data: bytes, starts: Any, stops: Any, places: Any) -> None:
    """Copy each `data[start:stop]` to its place among the bytes of `out`."""
    if native:
        numbers = (np.ascontiguousarray(one, np.int64) for one in (starts, stops, places))
        native.copy_runs(out, data, *numbers)
        return
    sizes = stops - starts
    shifts = np.repeat(places - (np.cumsum(sizes) - sizes), sizes)
    out[np.arange(len(shifts)) + shifts] = end_to_end(gathered(data, starts, stops))


def end_to_end(runs: Any) -> NDArray[np.uint8]:
    """The bytes of what `gathered` gave."""
    return np.frombuffer(runs.buffers()[2] or b"", np.uint8, runs.total_values_length)
