"""Cuts a stream of any length into blocks of whole records."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from bitlayout.columns.rows import Rows, record_count
from bitlayout.compiler.plan import Plan
from bitlayout.errors import DecodeError, EncodeError

BLOCK_BYTES = 4 << 20


class Block(NamedTuple):
    rows: Rows
    first_row: int


def blocks(
    plan: Plan,
    stream: IO[bytes],
    offset: int,
    stride: int,
    count: int | None,
    most_rows: int,
    live: bool,
) -> Iterator[Block]:
    """If `live`, a block holds what has arrived, so that a pipe is decoded as it comes."""
    size, rows, consumed, skip = plan.shape.size, 0, 0, offset
    read = getattr(stream, "read1", stream.read) if live else stream.read
    pending = b""
    while rows != count:
        wanted = min(most_rows, count - rows if count else most_rows) * stride
        chunk = read(min(skip or wanted - len(pending), BLOCK_BYTES))
        if not chunk:
            record_count(plan, consumed, offset, stride, count)
            return
        consumed += len(chunk)
        if skip:
            skip -= len(chunk)
            continue
        pending += chunk
        if length := (len(pending) + stride - size) // stride:
            yield Block(
                Rows(memoryview(pending), size, length, stride if length > 1 else size), rows
            )
            rows += length
            pending, skip = pending[length * stride :], max(0, length * stride - len(pending))


@contextmanager
def rows_from(first_row: int) -> Iterator[None]:
    """Make an error's row count from the start of the whole input."""
    try:
        yield
    except (DecodeError, EncodeError) as error:
        error.row = None if error.row is None else first_row + error.row
        raise
