"""The scanners for streams with a `framing`, where a bad frame costs only itself."""

from array import array
from collections.abc import Iterator
from functools import partial
from struct import iter_unpack

from bitlayout.streams import framings
from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.framer import Framer
from bitlayout.streams.judge import Bad, Candidate
from bitlayout.streams.scanning import Batch, Scanner
from bitlayout.wording import counted

_USUAL_SMALL_FRAME = 16


class _FramingScanner(Scanner):
    """For frames that are cut from the input before they are judged."""

    def _judged(self, data: bytes, spans: bytes) -> Batch:
        frames, places, bad = self._framer.judge_each(data, spans)
        numbers = [memoryview(ints).cast("i") for ints in (frames, places)]
        batch = Batch(data, numbers[0], self._offset, numbers[1], [], [])
        for start, size, before in iter_unpack("iii", bad):
            run = self._data[start : start + size]
            reason = self._rationed(start, partial(self._bad, run))
            self._start_reject(batch, before, start, reason)
            self._end_reject(batch, before, start + size)
        return batch

    def _bad(self, frame: bytes) -> Bad:
        bad = Candidate(self.stream, frame, 0, len(frame)).bad
        assert bad, "the framers disagree"
        return bad


class DatagramScanner(_FramingScanner):
    """For frames that come one to a chunk."""

    def __init__(self, stream: StreamBinding, framer: Framer, skips: bool, start: int) -> None:
        super().__init__(stream, framer, skips, start)
        self._sizes: list[int] = []

    def add(self, chunk: bytes) -> None:
        super().add(chunk)
        self._sizes.append(len(chunk))

    def _scans(self, most_frames: int, is_last: bool) -> Iterator[Batch]:
        spans = array("i")
        for size in filter(None, self._sizes):
            spans.extend((self._position, size) * 2)
            self._position += size
        self._sizes, self._lacking = [], 1
        yield self._judged(self._data, spans.tobytes())


class DelimiterScanner(_FramingScanner):
    """For frames that a delimiter ends."""

    def __init__(self, stream: StreamBinding, framer: Framer, skips: bool, start: int) -> None:
        super().__init__(stream, framer, skips, start)
        assert stream.framing
        self._framing, self._delimiter = stream.framing, framings.DELIMITERS[stream.framing]
        self._most_bytes = max(packet.most_bytes for packet in stream.packets)
        self._too_long = Bad(f"no delimiter within the limit of {self._most_bytes:,} for a frame")
        self._is_dropping = False

    def add(self, chunk: bytes) -> None:
        super().add(chunk)
        if self._delimiter in chunk:
            self._lacking = 0

    def _scans(self, most_frames: int, is_last: bool) -> Iterator[Batch]:
        data, batch = self._data, self._judged(b"", b"")
        if self._is_dropping:
            end = data.find(self._delimiter, self._position) + 1
            self._position, self._is_dropping = end or len(data), not end
            if end:
                self._end_reject(batch, 0, end)
                yield batch
                batch = self._judged(b"", b"")
        while data.find(self._delimiter, self._position + (self._framing == "hdlc")) >= 0:
            most_bytes = most_frames * _USUAL_SMALL_FRAME
            frames, spans, self._position = self._framer.cut(data, self._position, most_bytes)
            yield self._judged(frames, spans)
        left = data[self._position :].removeprefix(self._delimiter)
        room = self._most_bytes - framings.least_size(self._framing, left)
        self._lacking = max(1, room + 1)
        if left and (is_last or room < 0):
            cut_short = Bad(f"cut short: no delimiter ends the last {counted(len(left), 'byte')}")
            self._start_reject(batch, 0, self._position, self._too_long if room < 0 else cut_short)
            self._position, self._is_dropping = len(data), True
        if is_last:
            self._end_reject(batch, 0, len(data))
            self._position, self._is_dropping = len(data), False
        yield batch

    def _bad(self, frame: bytes) -> Bad:
        run = frame.strip(self._delimiter)
        if framings.least_size(self._framing, run) > self._most_bytes:
            return self._too_long
        try:
            return super()._bad(framings.unescaped(self._framing, run))
        except Bad as bad:
            return bad.with_traceback(None)
