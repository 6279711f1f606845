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
_TO_END_A_HUNT, _HEADERS, _MOST_HEADERS = 20, 8, 64
# The bits that make a run of frames within others; a lone frame that crosses another's end; and
# what is reason to look further.
_TO_BE_A_RUN, _TO_CROSS, _TO_RAISE_DOUBT = 36, 24, 18
# What judging one more candidate counts as, in summed bytes.
_COST_OF_A_LOOK = 16
_NEARBY = 1 << 16
_NEVER = 1 << 62


class Neighbours:
    """Looks about in one window. `spent` counts the work, which stops once it is past `budget`."""

    def __init__(self, stream: StreamBinding, data: bytes, is_last: bool, budget: int) -> None:
        self._stream, self._data, self._is_last, self._budget = stream, data, is_last, budget
        self.spent = 0
        # A damaged length mostly makes a frame far larger than any before it.
        self.usual_size = 0
        # The start of the chain that ends first, of all that a hunt has yet to pass.
        self._best_start = 0

    def is_all_zeros(self, start: int, size: int) -> bool:
        return start >= 0 and size > 0 and self._data[start : start + size] == bytes(size)

    def swallows(self, frame: Candidate) -> bool:
        """Whether it holds a run of telling frames, as one with a damaged length does.

        A declared packet may be meant to carry others. So there a run must start with another frame
        of that same packet, and right after the body, unless the frame is unusually large.
        """
        packet, end = frame.claim, frame.start + frame.claimed_size
        if packet is None or packet.checksum or not self._stream.telling:
            return False
        if packet.is_vague:
            return self._has_run(frame.start, end, end, _TO_BE_A_RUN)
        start = frame.start + frame.header_size + packet.body_size + frame.footer_size
        if not packet.is_telling or start >= min(end, len(self._data)):
            return False
        is_unusual = frame.claimed_size > self.usual_size
        return any(
            self._look(inner, end).packet is packet and self._is_a_run(inner, end, _TO_BE_A_RUN)
            for inner in (self._telling(frame.start, end) if is_unusual else [start])
        )

    def is_cut(self, frame: Candidate, end: int, following: Candidate) -> bool:
        """Whether `frame` ends in the wrong place, so that the vague one after it is no frame."""
        stop = end + following.claimed_size
        starts = self._telling(frame.start, 0 if frame.claim and frame.claim.is_vague else end)
        if any(self._crosses(start, end) for start in starts):
            return True
        if not self._has_run(frame.start, stop, stop, _TO_RAISE_DOUBT):
            return False
        if self.swallows(following) or self._has_run(frame.start, end, stop, _TO_BE_A_RUN, end):
            return True
        # True frames lead on to a declared one, where noise soon goes wrong.
        for _ in range(_HEADERS):
            if following.unfinished:
                raise following.unfinished
            end += following.size
            if not following.packet:
                return not self.is_all_zeros(end, self._stream.header_size)
            if not following.packet.is_vague or (end == len(self._data) and self._is_last):
                break
            if self.swallows(following := self._look(end, _NEVER)):
                return True
        return False

    def leads_on(self, start: int) -> bool:
        """Whether several frames start here, or as many as the input has room for."""
        for _ in range(_HEADERS - 1):
            if start == len(self._data) and self._is_last:
                break
            frame = self._look(start, _NEVER)
            if frame.unfinished:
                raise frame.unfinished
            if not frame.packet:
                is_the_last = frame.is_cut_short and frame.claimed_size <= self.usual_size
                return is_the_last or self.is_all_zeros(start, self._stream.header_size)
            if frame.packet.is_telling:
                break
            start += frame.size
        return True

    def _crosses(self, start: int, end: int) -> bool:
        """Whether a very telling frame lies across `end`, and a declared one follows it."""
        frame = self._look(start, _NEVER)
        if frame.claim and (start + frame.claimed_size <= end or _evidence(frame) < _TO_CROSS):
            return False
        if frame.packet:
            if start + frame.size == len(self._data) and self._is_last:
                return True
            frame = self._look(start + frame.size, _NEVER)
            if frame.claim:
                return not frame.claim.is_vague
        if frame.unfinished:
            raise frame.unfinished
        return False

    def _has_run(self, after: int, end: int, stop: int, wanted: int, crossed: int = 0) -> bool:
        starts = self._telling(after, end)
        return any(self._is_a_run(start, stop, wanted, crossed) for start in starts)

    def _telling(self, after: int, stop: int) -> Iterator[int]:
        stop = min(stop, len(self._data)) if self._stream.telling else 0
        start = sifted(self._stream.telling_sieve, self._data, after + 1, stop)
        while start < stop and self.spent < self._budget:
            yield start
            start = sifted(self._stream.telling_sieve, self._data, start + 1, stop)

    def _is_a_run(self, start: int, stop: int, wanted: int, crossed: int = 0) -> bool:
        """Of frames that end by `stop`, the first of which ends after `crossed`."""
        bits = 0
        for _ in range(_HEADERS):
            frame = self._look(start, stop)
            start += frame.size
            if not frame.packet or start <= crossed or not (bits or frame.packet.is_telling):
                return False
            if frame.packet.is_telling:
                # Only a checksum speaks for one frame alone: a payload may quote a command.
                most = _NEVER if frame.packet.checksum else _TO_BE_A_RUN // 2
                bits += min(_evidence(frame), most)
            if bits >= wanted:
                return True
        return False

    def ends_a_hunt(self, start: int, is_in_fill: bool) -> bool:
        """Whether a chain of frames starts here, and none that starts later ends before it.

        Noise that passes for a chain takes long strides, so the true one nearly always ends first.
        `is_in_fill` says that the hunt has passed nothing but zeros.
        """
        if start < self._best_start:
            return False
        best, unfinished = _NEVER, None
        try:
            if (best := self._chain_end(start, _NEVER, is_in_fill)) == _NEVER:
                return False
        except Unfinished:
            # Each try looks at the whole window, so a large one must grow by more than a byte.
            held = len(self._data) - start
            unfinished = Unfinished(len(self._data) + (held // 8 if held > 256 else 1))
        rival = start
        while self.spent < self._budget:
            passed, stop = rival, min(best, len(self._data))
            if (rival := sifted(self._stream.sync, self._data, rival + 1, stop)) >= stop:
                break
            try:
                is_in_fill = is_in_fill and self.is_all_zeros(passed, rival - passed)
                if (end := self._chain_end(rival, best, is_in_fill)) < best:
                    best, self._best_start = end, rival
            except Unfinished:
                continue
        if unfinished and start >= self._best_start:
            raise unfinished
        return start >= self._best_start

    def _chain_end(self, first: int, stop: int, is_in_fill: bool) -> int:
        """How far the input must go to show that a chain starts at `first`."""
        stream, size = self._stream, self._stream.header_size
        # Frames that are padded apart with zeros make no chain, so each counts as one.
        follows_fill = self.is_all_zeros(first - size, size)
        follows_fill &= not self.is_all_zeros(first, (size + 1) // 2)
        start, bits, is_vague = first, 0, False
        for count in range(_MOST_HEADERS):
            if start == len(self._data) < stop and self._is_last:
                # Of the chains that end with the input, the one with the most frames comes first.
                return (
                    _NEVER if is_vague and count < _HEADERS else start + _MOST_HEADERS + 1 - count
                )
            frame = self._look(start, stop)
            if count and follows_fill and start + size <= stop and self.is_all_zeros(start, size):
                return start + size if is_in_fill else self._last_resort(start, stop)
            is_long = count + 1 == (_MOST_HEADERS if is_vague else _HEADERS)
            is_enough = is_long or bits + stream.header_evidence >= _TO_END_A_HUNT
            if count and frame.has_header and is_enough:
                return start + frame.header_size
            if frame.unfinished:
                raise frame.unfinished
            if not frame.packet or start - first + frame.size > MOST_FRAME_BYTES:
                break
            if frame.packet.checksum and not count:
                return start + frame.size
            is_vague |= not count and frame.packet.is_vague and stream.has_declared
            if is_vague and not frame.packet.is_vague:
                return start + frame.size if count >= _HEADERS else _NEVER
            start, bits = start + frame.size, bits + _evidence(frame)
        return _NEVER

    def _last_resort(self, start: int, stop: int) -> int:
        """A payload has zeros too, so what lies between some gives way to any chain nearby."""
        if start + _NEARBY <= min(stop, len(self._data)):
            return start + _NEARBY
        if self._is_last and stop > len(self._data):
            return len(self._data) + 2 * _MOST_HEADERS
        raise Unfinished(start + _NEARBY)

    def _look(self, start: int, stop: int) -> Candidate:
        is_last = self._is_last and stop > len(self._data)
        frame = Candidate(self._stream, self._data, start, min(stop, len(self._data)), is_last)
        self.spent += frame.summed + _COST_OF_A_LOOK
        return frame


def _evidence(frame: Candidate) -> int:
    packet = frame.claim
    assert packet
    is_exact = frame.claimed_size == frame.header_size + packet.body_size + frame.footer_size
    return packet.evidence + (packet.exact_evidence if is_exact else 0)


def sifted(sieve: Sieve, data: bytes, start: int, stop: int) -> int:
    """The first place from `start` on that the sieve lets through or can't see; or else `stop`."""
    found = _any_of(sieve.values).search(data, start + sieve.address, stop + sieve.address)
    unseen = max(start, len(data) - sieve.address)
    return min(stop, found.start() - sieve.address if found else unseen)


@lru_cache(maxsize=64)
def _any_of(values: bytes) -> re.Pattern[bytes]:
    return re.compile(b"[%s]" % re.escape(values))
