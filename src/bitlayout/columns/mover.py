"""Runs the kernels of one engine over many rows, on threads when there are enough."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np

from bitlayout.columns import numpy_kernels
from bitlayout.columns.lanes import Reading, Writing
from bitlayout.columns.rows import Array, Rows
from bitlayout.compiler.conversions import as_integer
from bitlayout.compiler.plan import Plan
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import LayoutError
from bitlayout.wording import shown

_KERNELS = "bitlayout.columns._kernels"
native_kernels: Any = import_module(_KERNELS) if find_spec(_KERNELS) else None

# Below this, starting a thread costs more than it saves.
BYTES_PER_THREAD = 2 << 20
_MOST_THREADS = 64


def is_swapped(plan: Plan) -> bool:
    return plan.shape.byte_order == "big"


class Mover:
    def __init__(self, engine: PythonEngine, threads: object) -> None:
        self._threads = None if threads is None else as_integer(threads)
        if threads is not None and (self._threads or 0) < 1:
            raise LayoutError(f"threads must be 1 or more, or None, not {shown(threads)}")
        self._kernels = (engine.front is not engine and native_kernels) or numpy_kernels
        self._swapped = is_swapped(engine.plan)
        self._queued: tuple[Rows, Sequence[tuple[Reading, Array]]] | None = None

    def queue(self, rows: Rows, jobs: Sequence[tuple[Reading, Array]]) -> None:
        """Do `jobs` with the next `extract` from `rows`, which saves a pass over memory."""
        self._queued = rows, jobs

    def extract(self, rows: Rows, jobs: Sequence[tuple[Reading, Array]] = ()) -> None:
        if self._queued and self._queued[0] is rows:
            jobs, self._queued = [*self._queued[1], *jobs], None
        if jobs:
            self._run(self._kernels.extract, rows, jobs)

    def read(self, rows: Rows, reading: Reading, dtype: Any) -> Array:
        """A new array with a row for each record and a column for each lane."""
        out = np.empty((rows.length, reading.lanes.length), dtype)
        self.extract(rows, [(reading, out)])
        return out

    def insert(
        self, rows: Rows, jobs: Sequence[Writing], base: bytes | memoryview, suspects: Array
    ) -> bool:
        """True if it marked a row as suspect."""
        return self._run(self._kernels.insert, rows, jobs, base, suspects)

    def _run(self, kernel: Callable[..., Any], rows: Rows, *arguments: Any) -> bool:
        if not rows.length:
            return False
        parts = rows.length * rows.size // BYTES_PER_THREAD
        if parts > 1:
            parts = min(parts, self._threads or _usable_processors(), _MOST_THREADS, rows.length)
        if parts <= 1:
            return bool(kernel(rows, self._swapped, *arguments, 0, rows.length))
        first, *others = pairwise(rows.length * part // parts for part in range(parts + 1))
        with ThreadPoolExecutor(len(others)) as pool:
            futures = [pool.submit(kernel, rows, self._swapped, *arguments, *s) for s in others]
            own = kernel(rows, self._swapped, *arguments, *first)
            return any([own, *(future.result() for future in futures)])


def _usable_processors() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
