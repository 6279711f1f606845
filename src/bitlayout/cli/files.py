"""Opening input and output, where `-` is a standard stream."""

import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import typer

STANDARD = Path("-")


def opened(path: Path) -> Any:
    return nullcontext(sys.stdin.buffer) if path == STANDARD else path.open("rb")


def is_terminal(path: Path | None) -> bool:
    return path in (None, STANDARD) and sys.stdout.isatty()


def refuse_overwriting(source: Path, target: Path | None) -> None:
    if target and source.is_file() and target.is_file() and source.samefile(target):
        raise typer.BadParameter("the output would replace the input; choose another name")


@contextmanager
def output(path: Path | None) -> Iterator[IO[bytes]]:
    """A file appears whole or not at all."""
    if path is None or path == STANDARD:
        yield sys.stdout.buffer
        return
    if path.exists() and not path.is_file():  # A device or a pipe can't be replaced.
        with path.open("wb") as device:
            yield device
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        error.filename = str(path) if error.filename == str(partial) else error.filename
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def as_text(stream: IO[bytes], encoding: str = "utf-8") -> Iterator[IO[str]]:
    """`stream` as text, left open afterwards."""
    wrapper = io.TextIOWrapper(stream, encoding, newline="")
    try:
        yield wrapper
    finally:
        wrapper.detach()
