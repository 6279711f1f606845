"""Runs in GDB's own Python: any version from 3.6 on, with none of bitlayout's packages.

It knows nothing of layouts. It hands each command to bitlayout in a child process, and does for
that process what only GDB can. Each message between them is one line of JSON.
"""

import json
import os
import subprocess
from typing import Any

import gdb


def _value(expression: str, is_signed: bool) -> "int | float":
    """As for `x`, an array or a structure stands for its address."""
    value = gdb.parse_and_eval(expression)
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    in_place = (gdb.TYPE_CODE_ARRAY, gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION, gdb.TYPE_CODE_FUNC)
    if value.type.strip_typedefs().code in in_place:
        if value.address is None:
            raise gdb.error(f"{expression} is not in memory")
        value = value.address
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_FLT:
        return float(value)
    if is_signed or expression.lstrip().startswith("-"):
        return int(value)
    # To GDB, a processor's register or an `int` is negative if its top bit is set.
    return int(value) % (1 << 8 * int(value.type.sizeof))


def _number(expression: str) -> int:
    number = _value(expression, is_signed=False)
    if isinstance(number, float):
        raise gdb.error(f"{expression} is not an integer")
    return number


def _count(expression: str) -> int:
    return int(_value(expression, is_signed=True))


def _read(address: int, size: int) -> str:
    return bytes(gdb.selected_inferior().read_memory(address, size)).hex()


def _write(address: int, data: str) -> None:
    gdb.selected_inferior().write_memory(address, bytes.fromhex(data))


def _print(text: str, is_warning: bool) -> None:
    charset = gdb.host_charset() if hasattr(gdb, "host_charset") else "ascii"
    text = text.encode(charset, "backslashreplace").decode(charset)
    gdb.write(text, gdb.STDERR if is_warning else gdb.STDOUT)


def _is_qemu_with_virtual_memory() -> bool:
    """Any other server answers a packet that it doesn't know with an empty one."""
    try:
        return '"0"' in gdb.execute("maintenance packet qqemu.PhyMemMode", to_string=True)
    except gdb.error:  # The target is not remote.
        return False


_SERVICES: "dict[str, Any]" = {
    "value": _value,
    "number": _number,
    "count": _count,
    "read": _read,
    "write": _write,
    "print": _print,
    "is_qemu_with_virtual_memory": _is_qemu_with_virtual_memory,
}


class _Child:
    def __init__(self, python: str, python_path: str) -> None:
        # GDB's own settings for Python must not reach another version.
        environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", "COLUMNS")}
        environment["PYTHONPATH"] = python_path
        self._process = subprocess.Popen(
            [python, "-P", "-m", "bitlayout.cli.gdb_session"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,  # Ctrl-C is for the target.
        )

    def ask(self, request: "dict[str, Any]") -> "dict[str, Any]":
        message = self._exchange(request)
        while "service" in message:
            try:
                reply = {"result": _SERVICES[message["service"]](*message["arguments"])}
            except OverflowError:
                reply = {"error": "an address must be from 0 to 2**64 - 1"}
            except (gdb.error, ValueError) as error:
                reply = {"error": str(error)}
            except KeyboardInterrupt:  # Also a q at the pager.
                reply = {"interrupted": True}
            message = self._exchange(reply)
        return message

    def _exchange(self, message: "dict[str, Any]") -> "dict[str, Any]":
        process: Any = self._process
        process.stdin.write(json.dumps(message).encode() + b"\n")
        process.stdin.flush()
        answer: dict[str, Any] = json.loads(process.stdout.readline().decode())
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()


class _Command(gdb.Command):  # type: ignore[misc]
    """Show and change registers and descriptors by their fields.

    bl load SOURCE [--base ADDRESS] [-O NAME=VALUE]
                                   use a chip's description, or a catalog
    bl NAME                        show a field, a register, or all of a peripheral's
    bl find WORDS                  search the names and descriptions
    bl set NAME FIELD=VALUE...     change those fields and no others
    bl set NAME VALUE              set one field, or write exactly those bits
    bl LAYOUT ADDRESS [COUNT]      show records in memory
    bl changed                     show what differs since each was last shown

    A VALUE or an ADDRESS may be any expression.
    A register that reading would disturb is read only when it is named alone."""

    def __init__(self, python: str, python_path: str) -> None:
        super().__init__("bl", gdb.COMMAND_DATA)
        self._python, self._python_path = python, python_path
        self._child: _Child | None = None

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()  # A bare Enter must not read a FIFO, or write, once more.
        answer = self._ask({"command": argument})
        if "error" in answer:
            raise gdb.GdbError(answer["error"])

    def complete(self, text: str, word: "str | None") -> Any:
        if word is None:  # GDB first asks only where words break.
            return gdb.COMPLETE_NONE
        answer = self._ask({"complete": text})
        if answer.get("result") is None:
            return gdb.COMPLETE_SYMBOL
        # GDB breaks words at dots and brackets, and wants only what replaces the last piece.
        return [line[len(text) - len(word) :] for line in answer["result"]]

    def _ask(self, request: "dict[str, Any]") -> "dict[str, Any]":
        try:
            self._child = self._child or _Child(self._python, self._python_path)
            return self._child.ask(dict(request, folder=os.getcwd()))  # noqa: PTH109
        except (OSError, ValueError, KeyboardInterrupt) as error:
            if self._child is None:
                raise gdb.GdbError(f"{error}; run `bitlayout gdb` for a new line") from None
            self._child.stop()
            self._child = None
            raise gdb.GdbError("bitlayout has stopped; start again with bl load") from None


def install(python: str, python_path: str) -> None:
    _Command(python, python_path)
