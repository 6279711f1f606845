"""The process that GDB starts: it takes requests from `gdb/script.py`, and asks GDB for memory."""

import io
import json
import os
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import IO, Any

import typer

from bitlayout.cli.gdb_commands import Commands
from bitlayout.cli.gdb_target import GdbError
from bitlayout.errors import LayoutError


class _Link:
    def __init__(self, requests: IO[str], answers: IO[str]) -> None:
        self._requests, self._answers = requests, answers

    def receive(self) -> dict[str, Any]:
        line = self._requests.readline()
        if not line:  # GDB has gone.
            os._exit(0)
        message: dict[str, Any] = json.loads(line)
        return message

    def send(self, **message: Any) -> None:
        print(json.dumps(message), file=self._answers, flush=True)

    def call(self, service: str, *arguments: Any) -> Any:
        self.send(service=service, arguments=arguments)
        reply = self.receive()
        if "interrupted" in reply:
            raise KeyboardInterrupt
        if "error" in reply:
            raise GdbError(reply["error"])
        return reply["result"]


class _Console(io.StringIO):
    """Prints through GDB, so that its pager and its log see everything, in order."""

    def __init__(self, link: _Link, is_warning: bool) -> None:
        super().__init__()
        self._link, self._is_warning = link, is_warning

    def write(self, text: str) -> int:
        self._link.call("print", text, self._is_warning)
        return len(text)


def _answer(commands: Commands, request: dict[str, Any]) -> dict[str, Any]:
    try:
        os.chdir(request["folder"])
        if "complete" in request:
            return {"result": commands.complete(request["complete"])}
        commands.run(request["command"])
    except (LayoutError, typer.BadParameter) as error:
        return {"error": str(error)}
    except OSError as error:
        return {"error": f"{error.filename}: {error.strerror}"}
    except KeyboardInterrupt:
        return {"error": "Quit"}
    except Exception:  # A fault of ours need not cost the user what is loaded.
        return {"error": traceback.format_exc()}
    return {}


def serve() -> None:
    # What a source's own code or a compiler prints must not pass for an answer.
    link = _Link(sys.stdin, os.fdopen(os.dup(sys.stdout.fileno()), "w"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    commands = Commands(link.call)
    with redirect_stdout(_Console(link, False)), redirect_stderr(_Console(link, True)):
        while True:
            link.send(**_answer(commands, link.receive()))


if __name__ == "__main__":
    serve()
