"""Walks many records: in C as far as that goes, and one by one in Python where it stops."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from bitlayout.columns.batches import rows_from
from bitlayout.columns.program_runner import thread_count
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.rules import Check
from bitlayout.engines.storage import native
from bitlayout.errors import DecodeError
from bitlayout.sequences.checks import Flaw
from bitlayout.sequences.parts import Part
from bitlayout.sequences.seeking import follow_all
from bitlayout.sequences.tables.buckets import Bucket, lowered_buckets, native_tree_of
from bitlayout.sequences.tables.gathering import Gatherer, Piece, joined
from bitlayout.sequences.tables.places import BackToBack, Places, Windows, too_few_records
from bitlayout.sequences.tables.room import LEAST_SAMPLES, SAMPLE_ROWS, filled, room_like
from bitlayout.sequences.walker import decode_error

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine

_R = TypeVar("_R")
# A walk takes about as long as the bulk programs do over this many bytes.
BYTES_LIKE_A_RECORD = 256


class Reader:
    """Gathers the buckets under `top`."""

    def __init__(self, engine: "SequenceEngine", top: Bucket) -> None:
        self._engine, self._top = engine, top
        self._is_raw = engine.plan.interpreted is not None
        self._tree, self._lowered = native_tree_of(engine), lowered_buckets(top)

    def gathered(self, places: list[Places], threads: int | None) -> tuple[int, list[Any]]:
        """How many records there are, and the buckets' buffers."""
        runs = _on_threads(lambda one: list(self.pieces(one)), places, threads)
        pieces = [piece for run in runs for piece in run] or [self._gatherer().piece(0)]
        return sum(piece.rows for piece in pieces), list(joined(pieces))

    def pieces(self, places: Places) -> Iterator[Piece]:
        """Those before a bad record come before its error."""
        row, left, room = 0, places, self._room_for(places)
        while _has_more(left):
            with rows_from(row):
                piece = self._in_c(left, () if row else room)[0] or self._in_python(left)
            yield piece
            row, left = row + piece.rows, _after(left, piece.rows, piece.end)
        self._require_all(left, row)

    def failing(self, places: list[Places], threads: int | None) -> Array:
        """A bool for each record."""
        return np.concatenate([np.zeros(0, bool), *_on_threads(self._failing, places, threads)])

    def _failing(self, left: Places) -> Array:
        row, bad_rows = 0, []
        while _has_more(left):
            piece, is_bad = self._in_c(left)
            if not (piece or is_bad):
                with suppress(DecodeError):
                    piece = self._in_python(left)
            if piece is None:
                bad_rows.append(row)
                with rows_from(row):
                    piece = Piece(1, self._end_of_a_bad_one(left), ())
            row, left = row + piece.rows, _after(left, piece.rows, piece.end)
        self._require_all(left, row)
        failing = np.zeros(row, bool)
        failing[bad_rows] = True
        return failing

    def _end_of_a_bad_one(self, places: Places) -> int:
        """If that is not known then nor are the records after it, so this raises."""
        if isinstance(places, Windows):
            return 0
        if self._tree and not self._engine.roles.takes_window:
            end = self._tree.walk(places.data, places.start, len(places.data), False)
            if end not in (None, places.start):
                return int(end)
        return self._walk(places, "none")[1]

    def _require_all(self, left: Places, found: int) -> None:
        if isinstance(left, BackToBack) and left.count:
            raise too_few_records(self._engine.plan.name, found + left.count, found)

    def _gatherer(self) -> Gatherer:
        return Gatherer(self._top, self._is_raw)

    def _room_for(self, places: Places) -> tuple[Any, ...]:
        most_rows = len(places.starts) if isinstance(places, Windows) else places.count
        if min(most_rows or sys.maxsize, len(places.data)) < LEAST_SAMPLES * SAMPLE_ROWS:
            return ()
        if isinstance(places, Windows):
            sample = self._in_c(places.between(0, SAMPLE_ROWS))[0]
            times = len(places.starts) / SAMPLE_ROWS
        else:
            sample = self._in_c(places._replace(count=SAMPLE_ROWS))[0]
            times = (len(places.data) - places.start) / (sample.end - places.start) if sample else 0
            times = min(times, (places.count or sys.maxsize) / SAMPLE_ROWS)
        is_worth_it = sample and sample.rows == SAMPLE_ROWS and times >= LEAST_SAMPLES
        return room_like(sample.buffers, times) if sample and is_worth_it else ()

    def _in_c(self, places: Places, room: tuple[Any, ...] = ()) -> tuple[Piece | None, bool]:
        """The records that C can do, if any, and whether the next one is sure to be bad."""
        if self._tree is None:
            return None, False
        where: tuple[Any, ...]
        if isinstance(places, Windows):
            are_whole = places.are_whole and not self._engine.may_leave_bytes
            where = 0, len(places.starts), places.starts, places.stops, are_whole
        else:
            where = places.start, -1 if places.count is None else min(places.count, sys.maxsize)
        rows, end, buffers, is_bad = native.gather_rows(
            self._tree, self._lowered, self._is_raw, room, places.data, *where
        )
        buffers = list(map(filled, buffers, room)) if room else buffers
        return Piece(rows, end, buffers) if rows else None, is_bad

    def _in_python(self, places: Places) -> Piece:
        """The first record alone."""
        try:
            record, end = self._walk(places, self._engine.check)
            if self._engine.roles.has_seeks:
                follow_all(record)
            gatherer = self._gatherer()
            gatherer.add(record)
        except DecodeError as error:
            error.row = 0
            raise
        return gatherer.piece(end)

    def _walk(self, places: Places, check: Check) -> tuple[Part, int]:
        """The first record, and the byte at which a next one would start."""
        engine, data = self._engine, places.data
        if isinstance(places, Windows):
            start, stop = int(places.starts[0]), int(places.stops[0])
            if places.are_whole:
                return engine.walk_whole(data[start:stop]), stop
            return engine.walker(data, start, stop, check).walk(), stop
        try:
            record = engine.walker(data, places.start, None, check).walk()
            end = len(data) if engine.roles.takes_window else record.end // 8
            if end == places.start:
                message = f"a {engine.plan.name} takes no bytes here, so there is no next one"
                raise decode_error(Flaw((), message, 8 * end))
        except DecodeError as error:
            error.row = 0
            raise
        return record, end


def _has_more(places: Places) -> bool:
    if isinstance(places, Windows):
        return len(places.starts) > 0
    return places.start < len(places.data) and places.count != 0


def _after(places: Places, rows: int, end: int) -> Places:
    if isinstance(places, Windows):
        return places.between(rows, len(places.starts))
    return BackToBack(places.data, end, None if places.count is None else places.count - rows)


def _on_threads(work: Callable[[Places], _R], places: list[Places], most: int | None) -> list[_R]:
    """Records that lie back to back are one thread's, since each is found from the one before."""
    total = sum(len(one.starts) for one in places if isinstance(one, Windows))
    threads = thread_count(total * BYTES_LIKE_A_RECORD, most)
    shares: list[tuple[int, Places]] = []
    first_row, share_rows = 0, max(1, -(-total // threads))
    for one in places:
        if isinstance(one, BackToBack):
            return [work(one)]
        cuts = pairwise([*range(0, len(one.starts), share_rows), len(one.starts)])
        shares += [(first_row + first, one.between(first, last)) for first, last in cuts]
        first_row += len(one.starts)

    def numbered(share: tuple[int, Places]) -> _R:
        with rows_from(share[0]):
            return work(share[1])

    if threads == 1:
        return list(map(numbered, shares))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(numbered, shares))
