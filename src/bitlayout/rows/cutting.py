"""Cuts a file or a pipe of any length into blocks of whole records."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from bitlayout.columns import batches
from bitlayout.columns.spacing import record_count, spacing
from bitlayout.compiler.plan import Plan
from bitlayout.rows.blocks import Block


@dataclass(frozen=True)
class Spacing:
    """Where the records are in the input. A `count` of None is as many as there are."""

    offset: int
    stride: int
    count: int | None

    @classmethod
    def checked(cls, plan: Plan, offset: int, stride: int | None, count: int | None) -> "Spacing":
        return cls(*spacing(plan, offset, stride, count))


def blocks(
    plan: Plan, stream: IO[bytes], where: Spacing, most_rows: int, live: bool
) -> Iterator[Block]:
    """If `live`, a block holds what has arrived, so that a pipe is decoded as it comes."""
    offset, stride, count = where.offset, where.stride, where.count
    source = Source(stream, live)
    size, row, pending = plan.shape.size, 0, b""
    source.skip(offset)
    while row != count:
        wanted = min(most_rows, count - row) if count else most_rows
        chunk = source.read((wanted - 1) * stride + size - len(pending))
        if not chunk:
            # Raises if the input ended within a record, or before the offset or the count.
            record_count(plan, source.length(), offset, stride, count)
            return
        pending += chunk
        # The last record needs no padding after it: 14 bytes hold 2 records of 4, 10 apart.
        if found := (len(pending) + stride - size) // stride:
            yield Block(pending, size, stride if found > 1 else size, range(row, row + found))
            row += found
            if row != count:
                source.skip(found * stride - len(pending))
            pending = pending[found * stride :]


class Source:
    """A stream that knows how far it has come, and that skips by seeking where it can."""

    def __init__(self, stream: IO[bytes], live: bool) -> None:
        self._stream = stream
        self._read = getattr(stream, "read1", stream.read) if live else stream.read
        self._position = 0
        self._may_be_past_the_end = False

    def read(self, most: int) -> bytes:
        chunk = self._read(min(most, batches.BLOCK_BYTES))
        if chunk:
            self._position += len(chunk)
            self._may_be_past_the_end = False
        return chunk

    def skip(self, size: int) -> None:
        if size > 0 and self._stream.seekable():
            with suppress(OSError, OverflowError, ValueError):  # Further than any file goes.
                self._stream.seek(size, os.SEEK_CUR)
                self._position += size
                self._may_be_past_the_end = True
                return
        while size > 0 and (chunk := self.read(size)):
            size -= len(chunk)

    def length(self) -> int:
        """How many bytes there were, once a read has found no more."""
        if not self._may_be_past_the_end:
            return self._position
        overshoot = self._stream.tell() - self._stream.seek(0, os.SEEK_END)
        return self._position - max(overshoot, 0)
