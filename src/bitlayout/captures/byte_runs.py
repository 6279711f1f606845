"""Copies many runs of bytes out of one buffer, with no Python for each run."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def gathered(data: bytes | memoryview, starts: NDArray[Any], stops: NDArray[Any]) -> Any:
    """A binary array of `data[start:stop]` for runs that are in order and don't overlap."""
    if not (starts < stops).any():
        no_bytes = [None, pa.py_buffer(np.zeros(len(starts) + 1, np.int32)), pa.py_buffer(b"")]
        return pa.Array.from_buffers(pa.binary(), len(starts), no_bytes)
    # Seen as one array, the runs and the gaps between them take turns; Arrow copies the runs out.
    edges = np.stack([starts, stops], axis=1).astype(np.int32)
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(data)]
    runs_and_gaps = pa.Array.from_buffers(pa.binary(), edges.size - 1, buffers)
    return runs_and_gaps.take(np.arange(0, edges.size, 2))


def end_to_end(runs: Any) -> NDArray[np.uint8]:
    """The bytes of what `gathered` gave."""
    return np.frombuffer(runs.buffers()[2] or b"", np.uint8, runs.total_values_length)
