"""Runs a program over many rows: in C or in NumPy, and on threads when there are enough rows."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

from bitlayout.columns.machine.instructions import Instruction, Listing
from bitlayout.columns.machine.numpy_program import NumPyProgram
from bitlayout.columns.record_buffer import Array, RecordBuffer
from bitlayout.engines.python import PythonEngine
from bitlayout.engines.storage import native

# Below this, starting a thread costs more than it saves.
BYTES_PER_THREAD = 2 << 20
_MOST_THREADS = 64
_R = TypeVar("_R")


class ProgramRunner:
    def __init__(self, listing: Listing, engine: PythonEngine) -> None:
        self.native: Any = None
        if engine.runner is not engine:
            instructions = tuple(map(_for_c, listing.instructions))
            self.native = native.Program(instructions, listing.planes, listing.demands)
        self._program = self.native or NumPyProgram(listing)

    def run(
        self, rows: RecordBuffer, arrays: Sequence[Any], suspects: Array | None, threads: int | None
    ) -> bool:
        """True if the program reported a row. Each such row is marked in `suspects`."""
        if not rows.length:
            return False
        work = partial(self._program.run, rows, tuple(arrays), suspects)
        return any(in_shares(work, rows.length, rows.size, threads))


def in_shares(
    work: Callable[[int, int], _R], length: int, row_bytes: int, threads: int | None
) -> list[_R]:
    """`work` takes the first row of a share and its end. Each share has a thread."""
    parts = min(thread_count(length * row_bytes, threads), length // 8)
    if parts <= 1:
        return [work(0, length)]
    # Eight rows share a byte of a bitmap, so they must share a thread.
    starts = [length // 8 * part // parts * 8 for part in range(parts)]
    first, *others = pairwise([*starts, length])
    with ThreadPoolExecutor(len(others)) as pool:
        futures = [pool.submit(work, *span) for span in others]
        return [work(*first), *(future.result() for future in futures)]


def thread_count(size: int, most: int | None) -> int:
    """How many are worth starting for `size` bytes of records."""
    parts = size // BYTES_PER_THREAD
    return min(parts, most or _usable_processors(), _MOST_THREADS) if parts > 1 else 1


def _for_c(instruction: Instruction) -> Instruction:
    if instruction.operation == "checksum":
        return instruction._replace(detail=instruction.detail.lowered())
    return instruction


def _usable_processors() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
