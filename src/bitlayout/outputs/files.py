"""One output file: replaced in a single step, or written through if it can't be replaced."""

import errno
import glob
import io
import os
import re
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from bitlayout.errors import LayoutError

STANDARD = Path("-")

_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d+)")
_MOST_LINKS = 40  # As in Linux.
_NAME_KEPT = 50  # At most 200 bytes, which leaves room within a name's 255.


class OutputIsInputError(LayoutError):
    pass


@contextmanager
def output_file(path: Path | None, inputs: Iterable[Path] = ()) -> Iterator[IO[bytes]]:
    """A binary file to write. None or `-` is standard output, and among `inputs` `-` is its input.

    A regular file appears whole or not at all. A device, a pipe, or a file that the shell has
    already opened for us is written through.
    """
    if path is None or path == STANDARD:
        _refuse_inputs(_status_of_stream(sys.stdout), inputs)
        sys.stdout.flush()
        is_unbuffered = isinstance(sys.stdout.buffer, io.RawIOBase)
        if not is_unbuffered:
            yield sys.stdout.buffer
            return
        with _WholeWrites(io.FileIO(sys.stdout.fileno(), "w", closefd=False)) as unbuffered:
            yield unbuffered
        return
    with naming(path):
        target, existing = link_target(path), status_of(path)
        _refuse_inputs(existing, inputs)
        descriptor = _descriptor_to_write_through(target, existing) if existing else None
    if descriptor is None:
        with _replacing(path, target, existing) as file:
            yield file
    else:
        with io.BufferedWriter(_NamedFile(descriptor, path)) as file:
            yield file


def is_standard_output(path: Path | None) -> bool:
    """By any name, such as /dev/stdout. Whatever else is printed would get among its bytes."""
    if path is None or path == STANDARD:
        return True
    standard, named = _status_of_stream(sys.stdout), status_of(path)
    return bool(standard and named and os.path.samestat(standard, named))


class _WholeWrites(io.BufferedWriter):
    """For `python -u`, whose standard output may take part of a write and raise nothing."""

    def write(self, data: Any) -> int:
        size = super().write(data)
        self.flush()
        return size


class _NamedFile(io.FileIO):
    """A descriptor for writing, whose failures name `path`."""

    def __init__(self, descriptor: int, path: Path) -> None:
        super().__init__(descriptor, "w")
        self._path = path

    def write(self, data: Any) -> int:
        with naming(self._path):
            return super().write(data)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Failures name `path` as the user gave it, and not a temporary file or nothing."""
    try:
        yield
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise


def status_of(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def link_target(path: Path) -> Path:
    """Where symbolic links lead. A name such as /dev/fd/1 is kept, since it means a descriptor."""
    for _ in range(_MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if _DESCRIPTOR.fullmatch(str(path)) or not path.is_symlink():
            return path
        path = path.parent / path.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))


def partial_name(target: Path) -> str:
    return f".{target.name[:_NAME_KEPT]}.{secrets.token_hex(4)}.part"


def leftovers(path: Path) -> list[Path]:
    """What runs that were killed, or are still going, have written for the output `path`."""
    target = Path(os.path.realpath(path))
    pattern = f".{glob.escape(target.name[:_NAME_KEPT])}.{'[0-9a-f]' * 8}.part"
    with suppress(OSError):
        return sorted([*target.parent.glob(pattern), *target.glob(pattern)])
    return []


def keep_owner_and_mode(partial: Path, existing: os.stat_result) -> None:
    if hasattr(os, "chown"):
        # Only root may give a file away, but anyone may choose among their own groups.
        for owner, group in ((-1, existing.st_gid), (existing.st_uid, -1)):
            with suppress(OSError):
                os.chown(partial, owner, group)
    partial.chmod(stat.S_IMODE(existing.st_mode))


def _status_of_stream(stream: IO[Any] | None) -> os.stat_result | None:
    try:
        return os.fstat(stream.fileno()) if stream else None
    except (OSError, ValueError):  # It is closed, or is no file of the system's.
        return None


def _refuse_inputs(output: os.stat_result | None, inputs: Iterable[Path]) -> None:
    # A terminal or /dev/null may well be both.
    if output is None or not (stat.S_ISREG(output.st_mode) or stat.S_ISBLK(output.st_mode)):
        return
    for path in inputs:
        with suppress(OSError):
            found = _status_of_stream(sys.stdin) if path == STANDARD else path.stat()
            if found and os.path.samestat(found, output):
                name = "on standard input" if path == STANDARD else path
                raise OutputIsInputError(
                    f"the output would replace the input {name}; choose another name"
                )


def _descriptor_to_write_through(target: Path, existing: os.stat_result) -> int | None:
    """A duplicate shares its position with the original, so nothing written there is lost."""
    named = _DESCRIPTOR.fullmatch(str(target))
    for stream in (sys.stdout, sys.stderr):
        found = _status_of_stream(stream)
        if found and os.path.samestat(found, existing):
            stream.flush()
            return os.dup(stream.fileno())
    if named and named["process"] in (None, str(os.getpid())):
        return os.dup(int(named["number"]))
    if named:
        return os.open(target, os.O_WRONLY | os.O_APPEND)
    return None if stat.S_ISREG(existing.st_mode) else os.open(target, os.O_WRONLY)


@contextmanager
def _replacing(path: Path, target: Path, existing: os.stat_result | None) -> Iterator[IO[bytes]]:
    partial = target.with_name(partial_name(target))
    # Until it has the old file's owner and group, nobody else may read it.
    mode = existing.st_mode & 0o600 if existing else 0o666
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with naming(path):
            descriptor = os.open(partial, flags, mode)
        with io.BufferedWriter(_NamedFile(descriptor, path)) as file:
            yield file
            file.flush()
            with naming(path):
                os.fsync(descriptor)
        with naming(path):
            if existing:
                keep_owner_and_mode(partial, existing)
            partial.replace(target)
    finally:
        with suppress(OSError):
            partial.unlink()
