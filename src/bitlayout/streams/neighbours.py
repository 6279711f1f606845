"""What the bytes around a frame with no checksum say of it. `native/streams/neighbours.c` too."""

import re
from collections.abc import Iterator
from functools import lru_cache

from bitlayout.compiler.streams_evidence import Sieve
from bitlayout.compiler.streams_plan import MOST_FRAME_BYTES
from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.judge import Candidate, Unfinished

# The bits of evidence that end a hunt. Failing those, it takes so many headers in a row; and more
# to start at a vague frame, if the stream has declared packets to look for.
_TO_END_A_HUNT, _HEADERS, _HEADERS_FROM_VAGUE = 20, 8, 64
# The bits that make a run of frames within another frame; and one that ends just where it does.
_TO_BE_A_RUN, _TO_BE_AN_EXACT_RUN = 40, 24
# What judging one more candidate counts as, in summed bytes.
_COST_OF_A_LOOK = 16
_NEVER = 1 << 62


class Neighbours:
    """Looks about in one window. `spent` counts the work, which stops once it is past `budget`."""

    def __init__(self, stream: StreamBinding, data: bytes, is_last: bool, budget: int) -> None:
        self._stream, self._data, self._is_last, self._budget = stream, data, is_last, budget
        self.spent = 0
        # The start of the chain that ends first, of all that a hunt has yet to pass.
        self._best_start = 0

    def is_all_zeros(self, start: int, size: int) -> bool:
        return start >= 0 and size > 0 and self._data[start : start + size] == bytes(size)

    def swallows(self, frame: Candidate) -> bool:
        """Whether a vague frame holds a run of telling ones, as one with a damaged length does."""
        if not (frame.claim and frame.claim.is_vague) or frame.claim.checksum:
            return False
        end = frame.start + frame.claimed_size
        return any(self._is_a_run(start, 0, end) for start in self._telling(frame.start, end))

    def is_cut(self, frame: Candidate, end: int, following: Candidate) -> bool:
        """Whether a run starts within `frame` and crosses its end, so `following` is no frame."""
        stop = end + following.claimed_size
        return any(self._is_a_run(start, end, stop) for start in self._telling(frame.start, end))

    def _telling(self, after: int, stop: int) -> Iterator[int]:
        stop = min(stop, len(self._data)) if self._stream.telling else 0
        start = sifted(self._stream.telling_sieve, self._data, after + 1, stop)
        while start < stop and self.spent < self._budget:
            yield start
            start = sifted(self._stream.telling_sieve, self._data, start + 1, stop)

    def _is_a_run(self, start: int, crossed: int, stop: int) -> bool:
        """Of frames that end by `stop`, the first of which ends after `crossed`."""
        capped = bits = 0
        for _ in range(_HEADERS):
            frame = self._look(start, stop)
            start += frame.size
            if not frame.packet or start <= crossed or not (bits or frame.packet.is_telling):
                return False
            if frame.packet.is_telling:
                # Only a checksum speaks for one frame alone: a payload may quote a command.
                evidence = frame.packet.evidence
                capped += evidence if frame.packet.checksum else min(evidence, _TO_BE_A_RUN // 2)
                bits += evidence
            is_exact = crossed and start == stop and bits >= _TO_BE_AN_EXACT_RUN
            if capped >= _TO_BE_A_RUN or is_exact:
                return True
        return False

    def ends_a_hunt(self, start: int) -> bool:
        """Whether a chain of frames starts here, and none that starts later ends before it.

        Noise that passes for a chain takes long strides, so the true one nearly always ends first.
        """
        if start < self._best_start:
            return False
        best, unfinished = _NEVER, None
        try:
            if (best := self._chain_end(start, _NEVER)) == _NEVER:
                return False
        except Unfinished:
            # Each try looks at the whole window, so a large one must grow by more than a byte.
            held = len(self._data) - start
            unfinished = Unfinished(len(self._data) + (held // 8 if held > 256 else 1))
        rival = start
        while self.spent < self._budget:
            stop = min(best, len(self._data))
            if (rival := sifted(self._stream.sync, self._data, rival + 1, stop)) >= stop:
                break
            try:
                if (end := self._chain_end(rival, best)) < best:
                    best, self._best_start = end, rival
            except Unfinished:
                continue
        if unfinished and start >= self._best_start:
            raise unfinished
        return start >= self._best_start

    def _chain_end(self, first: int, stop: int) -> int:
        """How far the input must go to show that a chain starts at `first`."""
        stream, size = self._stream, self._stream.header_size
        # Frames that are padded apart with zeros make no chain, so each counts as one.
        follows_fill = self.is_all_zeros(first - size, size)
        follows_fill &= not self.is_all_zeros(first, (size + 1) // 2)
        start, bits, headers, is_vague = first, 0, _HEADERS, False
        for count in range(_HEADERS_FROM_VAGUE):
            if start == len(self._data) < stop and self._is_last:
                # Of the chains that end with the input, the one with the most frames comes first.
                return _NEVER if is_vague and count < _HEADERS else start + headers + 1 - count
            frame = self._look(start, stop)
            if count and follows_fill and start + size <= stop and self.is_all_zeros(start, size):
                return start + size
            is_enough = bits + stream.header_evidence >= _TO_END_A_HUNT or count + 1 == headers
            if count and frame.has_header and is_enough:
                return start + frame.header_size
            if frame.unfinished:
                raise frame.unfinished
            if not frame.packet or start - first + frame.size > MOST_FRAME_BYTES:
                break
            if frame.packet.checksum and not count:
                return start + frame.size
            if not count and frame.packet.is_vague and stream.has_declared:
                headers, is_vague = _HEADERS_FROM_VAGUE, True
            if is_vague and not frame.packet.is_vague:
                return start + frame.size if count >= _HEADERS else _NEVER
            start, bits = start + frame.size, bits + frame.packet.evidence
        return _NEVER

    def _look(self, start: int, stop: int) -> Candidate:
        is_last = self._is_last and stop > len(self._data)
        frame = Candidate(self._stream, self._data, start, min(stop, len(self._data)), is_last)
        self.spent += frame.summed + _COST_OF_A_LOOK
        return frame


def sifted(sieve: Sieve, data: bytes, start: int, stop: int) -> int:
    """The first place from `start` on that the sieve lets through or can't see; or else `stop`."""
    found = _any_of(sieve.values).search(data, start + sieve.address, stop + sieve.address)
    unseen = max(start, len(data) - sieve.address)
    return min(stop, found.start() - sieve.address if found else unseen)


@lru_cache(maxsize=64)
def _any_of(values: bytes) -> re.Pattern[bytes]:
    return re.compile(b"[%s]" % re.escape(values))
