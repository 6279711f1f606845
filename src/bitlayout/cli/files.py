"""The files named on a command line, where `-` is a standard stream."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO

from bitlayout.cli import terminal
from bitlayout.outputs.files import STANDARD, leftovers


def opened(path: Path) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdin.buffer) if path == STANDARD else path.open("rb")


def is_terminal(output: Path | None) -> bool:
    return output in (None, STANDARD) and sys.stdout.isatty()


def warn_of_leftovers(output: Path | None) -> None:
    """They are hidden, and may be large. None is removed, since its run may still be going."""
    for path in leftovers(output) if output and output != STANDARD else ():
        terminal.warn(f"{path} is the unfinished output of another run; remove it if that ended")
