"""Cuts a file or a pipe of any length into blocks of whole sequential records."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

import numpy as np

from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.expressions.terms import Asked, Expression, subterms
from bitlayout.compiler.sequences.tree import Reference, nodes_of, plans_of
from bitlayout.errors import DecodeError
from bitlayout.rows.cutting import Source
from bitlayout.schema import limits
from bitlayout.sequences.engine import SequenceEngine, sequence_engine_for
from bitlayout.sequences.tables.buckets import OFFSETS, Bucket
from bitlayout.sequences.tables.places import BackToBack, too_few_records
from bitlayout.sequences.tables.reader import Reader
from bitlayout.wording import counted, shown

# Of a record that is not whole yet, more than this is walked again only once it has doubled.
_MOST_WALKED_AGAIN = 1 << 16


class Block(NamedTuple):
    """The records lie between `edges` of `data`, which starts at byte `offset` of the input."""

    data: bytes
    edges: Array
    first_row: int
    offset: int

    def __len__(self) -> int:
        return len(self.edges) - 1


@contextmanager
def in_the_input(first_row: int, offset: int) -> Iterator[None]:
    """Make an error's row and offset count from the start of the whole input."""
    try:
        yield
    except DecodeError as error:
        error.row = first_row + (error.row or 0)
        error.offset = None if error.offset is None else offset + error.offset
        raise


def needs_the_end(engine: SequenceEngine) -> bool:
    """Whether a record depends on where its window ends."""
    expressions: list[Expression] = []
    for node in nodes_of(engine.top, into_windows=False):
        expressions += [one for one in vars(node).values() if isinstance(one, Expression)]
        if isinstance(node, Reference):
            expressions += [step.when for step in node.plan.steps if step.when]
            expressions += [rule.expression for rule in node.plan.requires]
    asked = (term for one in expressions for term in subterms(one.term) if isinstance(term, Asked))
    return engine.roles.takes_window or any(term.query == "remaining" for term in asked)


class Cutter:
    """It checks nothing but that each record has an end."""

    def __init__(self, engine: SequenceEngine, stream: IO[bytes], live: bool) -> None:
        self._engine, self._source = engine, Source(stream, live)
        self._sizes = Bucket("size", 0, engine.top)
        unchecked = sequence_engine_for(engine.binding, "none", engine.is_native)
        self._reader = Reader(unchecked, self._sizes)
        self._needs_the_end = needs_the_end(engine)
        self._is_padded = any(plan.align for plan in plans_of(engine.top.plan))
        self._data, self._is_all_read = b"", False
        # After an error: whether the input ends within that record.
        self.is_cut_short = False

    def blocks(self, offset: int, count: int | None, block_bytes: int) -> Iterator[Block]:
        """Those before a record that has no end come before its error."""
        self._source.skip(offset)
        row, wanted = 0, 1
        while row != count and not (self._is_all_read and not self._data):
            self._read(wanted, block_bytes)
            edges, error = self._edges(None if count is None else count - row)
            if len(edges) > 1:
                yield Block(self._data, edges, row, offset)
            end = int(edges[-1])
            row, offset, self._data = row + len(edges) - 1, offset + end, self._data[end:]
            with in_the_input(row, offset):
                wanted = self._wanted(error) if error else len(self._data) + 1
        if self._is_all_read and offset > (length := self._source.length()):
            raise DecodeError(
                f"offset {shown(offset)} is outside the {counted(length, 'byte')} of input"
            )
        if count is not None and row < count:
            raise too_few_records(self._engine.plan.name, count, row)

    def _read(self, wanted: int, block_bytes: int) -> None:
        chunks, size = [self._data], len(self._data)
        wanted = max(wanted, 2 * size) if size > _MOST_WALKED_AGAIN else wanted
        while not self._is_all_read and (size < wanted or self._needs_the_end):
            chunks.append(self._source.read(block_bytes))
            size, self._is_all_read = size + len(chunks[-1]), not chunks[-1]
        self._data = b"".join(chunks)

    def _edges(self, most: int | None) -> tuple[Array, DecodeError | None]:
        sizes, error = [np.zeros(1, np.int32)], None
        try:
            for piece in self._reader.pieces(BackToBack(memoryview(self._data), 0, most)):
                offsets = np.frombuffer(piece.buffers[self._sizes.buffer(OFFSETS)], np.int32)
                sizes.append(np.diff(offsets))
        except DecodeError as found:
            error = None if found.row is None else found  # With no row, it is only too few.
        edges = np.concatenate(sizes).cumsum(dtype=np.int64)
        if self._engine.roles.takes_window and len(edges) > 1:
            edges[-1] = len(self._data)
        may_lack_padding = self._is_padded and not self._is_all_read
        return edges[:-1] if may_lack_padding and 0 < edges[-1] == len(self._data) else edges, error

    def _wanted(self, error: DecodeError) -> int:
        """How many bytes might make a whole of the record that the data starts with."""
        error.row = 0
        walker = self._engine.walker(self._data, check="none")
        with suppress(DecodeError):
            walker.walk()
        if 0 < walker.wanted <= limits.SEQUENCE_BYTES and not self._is_all_read:
            return walker.wanted
        self.is_cut_short = self._is_all_read and walker.wanted > 0
        self._engine.walker(self._data).walk()  # A rule that it breaks may be the cause.
        raise error
