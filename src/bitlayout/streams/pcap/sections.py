"""Follows a pcapng file's sections and interfaces, which say what its packets' blocks mean."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitlayout.streams.pcap.containers import BLOCKS, Block, Order
from bitlayout.streams.pcap.records import (
    NANOSECONDS,
    NO_TIME,
    UNKNOWN,
    Numbers,
    Records,
    words_at,
)

_TYPES = np.array(BLOCKS)
_HOLDS_A_PACKET = np.isin(_TYPES, (Block.PACKET, Block.SIMPLE_PACKET, Block.OLD_PACKET))
_IS_A_SETTING = np.isin(_TYPES, (Block.SECTION, Block.INTERFACE))
_END_OF_OPTIONS, _TSRESOL, _TSOFFSET = 0, 9, 14
_OPTION_SIZES = {_TSRESOL: 1, _TSOFFSET: 8}
# What 64 bits of nanoseconds reach, on each side of 1970.
_MOST_SECONDS = (1 << 63) // NANOSECONDS - 1


class _Interface(NamedTuple):
    link_type: int = UNKNOWN
    snapshot_length: int = 0
    # None if the clock is in doubt.
    ticks_per_second: int | None = None
    offset_seconds: int = 0


def _options(data: bytes, order: Order) -> Iterator[tuple[int, bytes]]:
    start = 0
    while start < len(data):
        code, size = (int.from_bytes(data[at : at + 2], order) for at in (start, start + 2))
        if code == _END_OF_OPTIONS:
            return
        if start + 4 + size > len(data) or size != _OPTION_SIZES.get(code, size):
            raise ValueError
        yield code, data[start + 4 : start + 4 + size]
        start += 4 + size + -size % 4


def _interface(block: bytes, order: Order) -> _Interface:
    link = int.from_bytes(block[8:10], order), int.from_bytes(block[12:16], order)
    try:
        options = dict(_options(block[16:-4], order))
    except ValueError:
        return _Interface(*link)
    is_binary, power = divmod(options.get(_TSRESOL, b"\6")[0], 0x80)
    offset = int.from_bytes(options.get(_TSOFFSET, b""), order, signed=True)
    return _Interface(*link, (2 if is_binary else 10) ** power, offset)


def _times(ticks: NDArray[np.uint64], interface: _Interface) -> Numbers:
    rate, offset = interface.ticks_per_second, interface.offset_seconds
    if rate is None:
        return np.full(len(ticks), NO_TIME)
    if NANOSECONDS % rate == 0 and not offset and int(ticks.max()) // rate < _MOST_SECONDS:
        return ticks.astype(np.int64) * (NANOSECONDS // rate)
    exact = ticks.astype(object) * NANOSECONDS // rate + offset * NANOSECONDS
    return np.asarray(np.where(abs(exact) < _MOST_SECONDS * NANOSECONDS, exact, NO_TIME), np.int64)


class Sections:
    """The state of one pass over a file."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self._interfaces: list[_Interface] = []
        self._has_lost_bytes = False

    def records(
        self, data: bytes, kinds: Numbers, starts: Numbers, sizes: Numbers, gaps: list[int]
    ) -> tuple[Numbers, Records]:
        """Which of some blocks hold packets, and those. Bad bytes lie before the blocks `gaps`."""
        known, firsts, counts, changes = self._follow(data, kinds, starts, sizes, gaps)
        rows = np.flatnonzero(_HOLDS_A_PACKET[kinds])
        kinds, starts, sizes = kinds[rows], starts[rows], sizes[rows]
        is_simple = kinds == BLOCKS.index(Block.SIMPLE_PACKET)

        # A simple block may be too short for these, so other bytes stand in for them.
        places = np.where(is_simple, 0, starts + 8)
        ids, high, low, captured, originals = words_at(data.ljust(20), places, 5, self.order)
        (originals[is_simple],) = words_at(data, starts[is_simple] + 8, 1, self.order)
        is_old = kinds == BLOCKS.index(Block.OLD_PACKET)
        ids[is_old] = ids[is_old] >> 16 if self.order == "big" else ids[is_old] & 0xFFFF
        ids[is_simple] = 0
        state = np.searchsorted(changes, rows)
        chosen = np.where(ids < counts[state], firsts[state] + ids, 0)
        link_types, snapshots = np.array([one[:2] for one in known]).T.take(chosen, axis=1)
        # A simple block does not say how much of its packet it holds.
        kept = np.minimum(np.minimum(originals, sizes - 16), np.where(snapshots, snapshots, sizes))
        ticks = (high << 32 | low).view(np.uint64)
        times = np.full(len(rows), NO_TIME)
        by_interface = np.argsort(chosen, kind="stable")
        for own in np.split(by_interface, np.flatnonzero(np.diff(chosen[by_interface])) + 1):
            if len(own := own[~is_simple[own]]):
                times[own] = _times(ticks[own], known[chosen[own[0]]])
        seconds = times // NANOSECONDS
        nanoseconds = times - seconds * NANOSECONDS
        seconds[(seconds < 0) | (seconds >= 1 << 32)] = UNKNOWN
        firsts = starts + np.where(is_simple, 12, 28)
        stops = firsts + np.where(is_simple, kept, captured)
        return rows, Records(
            firsts, stops, originals, link_types, ids, times, seconds, nanoseconds // 1000
        )

    def _follow(
        self, data: bytes, kinds: Numbers, starts: Numbers, sizes: Numbers, gaps: list[int]
    ) -> tuple[list[_Interface], Numbers, Numbers, Numbers]:
        """Every interface, after one that stands for the unknown; the first and the number of
        those in force, at the start and after each change; and the blocks that change them."""
        changes = np.flatnonzero(_IS_A_SETTING[kinds])
        known, first = [_Interface(), *self._interfaces], 1
        states, gaps = [(first, len(known) - first)], sorted(gaps, reverse=True)
        for row in changes.tolist():
            while gaps and gaps[-1] <= row:
                self._has_lost_bytes = True
                gaps.pop()
            if BLOCKS[kinds[row]] is Block.SECTION:
                first, self._has_lost_bytes = len(known), False
            elif self._has_lost_bytes:
                # Interfaces are numbered by their order, and one or a section may have been lost.
                first = len(known)
            else:
                known.append(_interface(data[starts[row] : starts[row] + sizes[row]], self.order))
            states.append((first, len(known) - first))
        self._has_lost_bytes |= bool(gaps)
        self._interfaces = known[first:]
        firsts, counts = np.array(states).T
        return known, firsts, counts, changes
