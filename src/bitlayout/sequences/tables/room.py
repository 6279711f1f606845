"""Memory for C to fill. Guessing it from a few records is far cheaper than letting it grow."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bitlayout.columns.allocation import Output, new_arrays

SAMPLE_ROWS = 512
# With fewer than this many times the sample's records, a guess saves less than it costs.
LEAST_SAMPLES = 32
# What a guess leaves unused is never touched, and so costs only addresses.
_MARGIN = 1.25
_MOST_BYTES = 1 << 30
_LEAST_SPARE = 64


def room_like(samples: Sequence[Any], times: float) -> tuple[Any, ...]:
    """A buffer for each of `samples`, with room for so many times as much."""
    sizes = [memoryview(sample).nbytes for sample in samples]
    times = min(times * _MARGIN, _MOST_BYTES / max(sum(sizes), 1))
    outputs = [
        Output(index, np.dtype(np.uint8), (int(size * times) + _LEAST_SPARE if size else 0,))
        for index, size in enumerate(sizes)
    ]
    return tuple(array[0] for array in new_arrays(outputs, 1).values())


def filled(found: Any, lent: Any) -> Any:
    """C gives how many bytes it has written to what it was lent, or else a buffer of its own."""
    return lent[:found] if isinstance(found, int) else found
