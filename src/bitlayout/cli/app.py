"""Puts the commands together, and turns errors into messages and exit codes."""

import errno
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Annotated, Any

import typer

import bitlayout
from bitlayout.cli import (
    check,
    compare,
    decode,
    diff,
    dump,
    encode,
    export,
    files,
    find,
    gdb,
    listing,
    show,
    split,
)
from bitlayout.cli.terminal import complain
from bitlayout.engines.storage import native
from bitlayout.errors import LayoutError
from bitlayout.outputs.files import OutputIsInputError

_FAILED_WRITES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = typer.Typer(
    help="Read and write binary layouts. A LAYOUT is SOURCE:NAME, such as nvidia:gmma_descriptor; "
    "a SOURCE is a built-in catalog, a file, files joined by commas, or a Python module.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"bitlayout {bitlayout.__version__} ({'native' if native else 'python'} engine)")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_version, is_eager=True, help="Show version and engine."
        ),
    ] = False,
) -> None:
    pass


def _abandon_standard_output() -> None:
    """Python must not find more to flush on its way out."""
    with suppress(io.UnsupportedOperation):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            try:
                files.warn_of_leftovers(arguments.get("output"))
                command(**arguments)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            _abandon_standard_output()  # The reader has all it wants.
        except OutputIsInputError as error:
            raise typer.BadParameter(str(error)) from None
        except LayoutError as error:
            complain("error", error)
            raise typer.Exit(1) from None
        except OSError as error:
            name = error.filename
            if name is None and error.errno in _FAILED_WRITES:  # Other outputs name themselves.
                name = "standard output"
                _abandon_standard_output()
            complain("error", f"{name}: {error.strerror}" if name else error)
            raise typer.Exit(1) from None

    return guarded


for _name, _command in {
    "decode": decode.decode,
    "encode": encode.encode,
    "diff": diff.diff,
    "split": split.split,
    "check": check.check,
    "list": listing.list_layouts,
    "show": show.show,
    "find": find.find,
    "compare": compare.compare,
    "export": export.export,
    "dump": dump.dump,
    "gdb": gdb.gdb,
    "schema": check.schema,
}.items():
    app.command(_name)(_guarded(_command))  # type: ignore[arg-type]


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwinding removes an output file that is only half written.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda received, frame: sys.exit(128 + received))
    app(prog_name="bitlayout")
