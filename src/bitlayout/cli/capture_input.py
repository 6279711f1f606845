"""A capture named on the command line: a file, or a pipe or a port that is read as it arrives."""

import os
import select
import signal
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from errno import EIO
from pathlib import Path
from typing import IO

from bitlayout.captures.tables import Reject
from bitlayout.errors import DecodeError
from bitlayout.outputs.files import STANDARD

# How soon a wait for input notices Ctrl-C.
_POLL_SECONDS = 0.1
_LARGEST_READ = 1 << 20


class CaptureInput:
    """A file that is all there. Streams read it through `read1`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.on_progress: Callable[[int], None] = lambda done: None
        self.bytes_read = 0
        # Whether the end that has been read was Ctrl-C.
        self.was_interrupted = False

    @property
    def size(self) -> int:
        """0 if it is not known."""
        with suppress(OSError):
            return os.fstat(self._file.fileno()).st_size
        return 0

    def read1(self, most: int) -> bytes:
        data = self._next(most)
        self.bytes_read += len(data)
        self.on_progress(self.bytes_read)
        return data

    read = read1

    def _next(self, most: int) -> bytes:
        return self._file.read(most)

    def cut_by_interrupt(self, error: DecodeError) -> Reject | None:
        """A frame that was still arriving at Ctrl-C is no fault of the input's."""
        if not self.was_interrupted or error.offset is None:
            return None
        return Reject(error.offset, self.bytes_read - error.offset, "cut short by Ctrl-C")


class _LiveInput(CaptureInput):
    """A read waits for the first byte, and then up to `patience` seconds for more."""

    def __init__(self, file: IO[bytes], patience: float) -> None:
        super().__init__(file)
        self._descriptor, self._patience = file.fileno(), patience
        self._must_stop = self._has_drained = self._has_ended = False

    def stop(self, *_: object) -> None:
        self._must_stop = True

    def _next(self, most: int) -> bytes:
        if self._has_drained:
            self.was_interrupted = True
            return b""
        data, deadline = bytearray(), 0.0
        while len(data) < most and not self._has_ended:
            # After Ctrl-C, what has already come is still read.
            self._has_drained = self._must_stop
            if select.select([self._descriptor], [], [], _POLL_SECONDS)[0]:
                deadline = deadline or time.monotonic() + self._patience
                data += self._what_has_come(min(most - len(data), _LARGEST_READ))
            if self._has_drained or (data and time.monotonic() >= deadline):
                break
        # Ctrl-C also ends the program that writes to a pipe, and that end may be seen first.
        self.was_interrupted = self._must_stop and not data
        return bytes(data)

    def _what_has_come(self, most: int) -> bytes:
        try:
            data = os.read(self._descriptor, most)
        except OSError as error:
            if error.errno != EIO:  # Which is how a port says that its other end has gone.
                raise
            data = b""
        self._has_ended = not data
        return data


@contextmanager
def capture_input(path: Path, patience: float = 0) -> Iterator[CaptureInput]:
    """Within the block, Ctrl-C ends a pipe's or a port's input, and not the command."""
    with ExitStack() as stack:
        file = sys.stdin.buffer
        if path != STANDARD:
            file = stack.enter_context(open(path, "rb", opener=_open_without_adopting))
        if not _is_live(file):
            yield CaptureInput(file)
            return
        live = _LiveInput(file, patience)
        if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, live.stop))
        if _is_a_port(file.fileno()):
            stack.enter_context(_unprocessed(file.fileno()))
        yield live


def _open_without_adopting(path: str, flags: int) -> int:
    """A port must not become the process's own terminal."""
    return os.open(path, flags | getattr(os, "O_NOCTTY", 0))


def _is_live(file: IO[bytes]) -> bool:
    """Only POSIX can wait on anything but a socket."""
    with suppress(OSError):
        mode = os.fstat(file.fileno()).st_mode
        return os.name == "posix" and not (stat.S_ISREG(mode) or stat.S_ISBLK(mode))
    return False


def _is_a_port(descriptor: int) -> bool:
    """Any terminal but the one that the user types at."""
    try:
        os.tcgetpgrp(descriptor)
    except OSError:
        return os.isatty(descriptor)
    return False


@contextmanager
def _unprocessed(port: int) -> Iterator[None]:
    """As it opens, a port echoes, waits for whole lines, and changes or drops some bytes.

    Its speed, parity and hardware flow control stay as they are.
    """
    import termios

    before, raw = termios.tcgetattr(port), termios.tcgetattr(port)
    input_flags, local_flags, characters = 0, 3, 6
    raw[input_flags] = raw[local_flags] = 0
    raw[characters][termios.VMIN], raw[characters][termios.VTIME] = 1, 0
    termios.tcsetattr(port, termios.TCSANOW, raw)
    try:
        yield
    finally:
        with suppress(termios.error):  # It may have been unplugged.
            termios.tcsetattr(port, termios.TCSANOW, before)
