"""Puts the commands together, and turns errors into messages and exit codes."""

import errno
import io
import os
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

import bitlayout
from bitlayout.cli.files import warn_of_leftovers
from bitlayout.cli.terminal import complain
from bitlayout.engines.storage import native
from bitlayout.errors import LayoutError
from bitlayout.outputs.files import OutputIsInputError

_FAILED_WRITES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# Each command's module in this folder, and its function.
_COMMANDS = {
    "decode": ("decode", "decode"),
    "encode": ("encode", "encode"),
    "diff": ("diff", "diff"),
    "split": ("split", "split"),
    "check": ("check", "check"),
    "list": ("listing", "list_layouts"),
    "show": ("show", "show"),
    "find": ("find", "find"),
    "compare": ("compare", "compare"),
    "export": ("export", "export"),
    "dump": ("dump", "dump"),
    "gdb": ("gdb", "gdb"),
    "schema": ("check", "schema"),
}


def _version(asked: bool) -> None:
    if asked:
        print(f"bitlayout {bitlayout.__version__} ({'native' if native else 'python'} engine)")
        raise typer.Exit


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
                warn_of_leftovers(arguments.get("output"))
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


def make_app(commands: Iterable[str] = _COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        help="Read and write binary layouts. A LAYOUT is SOURCE:NAME, such as "
        "nvidia:gmma_descriptor; a SOURCE is a built-in catalog, a file, files joined by commas, "
        "or a Python module.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in commands:
        module, function = _COMMANDS[name]
        app.command(name)(_guarded(getattr(import_module(f".{module}", __package__), function)))
    return app


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwinding removes an output file that is only half written.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda received, frame: sys.exit(128 + received))
    # A command starts sooner without the others. Help, and a misspelt name, need them all.
    asked = [name for name in sys.argv[1:2] if name in _COMMANDS]
    make_app(asked or _COMMANDS)(prog_name="bitlayout")
