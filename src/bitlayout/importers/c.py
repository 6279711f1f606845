"""C and C++: structs as the user's own compiler lays them out, read from debug information."""

import os
import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from elftools.common.exceptions import ELFRelocationError
from elftools.elf.elffile import ELFFile

from bitlayout.errors import LayoutError
from bitlayout.importers.dwarf import Structs
from bitlayout.importers.imported import Imported
from bitlayout.readers.source import file_error, read_source

_LANGUAGES = {".h": "c", ".hh": "c++", ".hpp": "c++", ".hxx": "c++"}
_DEBUG_FLAGS = ("-g", "-fno-eliminate-unused-debug-types", "-fno-lto")
_MOST_MESSAGE = 4000


def read(paths: list[Path]) -> Imported:
    imported = Imported(paths)
    structs = Structs(imported)
    headers = [path for path in paths if path.suffix.lower() in _LANGUAGES]
    if headers:
        with TemporaryDirectory() as folder:
            _read_headers(structs, headers, Path(folder))
    for path in paths:
        if path not in headers:
            try:
                _read_elf(structs, path, path)
            except ELFRelocationError:
                raise file_error(
                    path, "can't be relocated for this processor; link it first"
                ) from None
    return imported


def _read_headers(structs: Structs, headers: list[Path], folder: Path) -> None:
    """The headers are included in order, in one translation unit."""
    language = max(_LANGUAGES[header.suffix.lower()] for header in headers)
    variable, default = ("CC", "cc") if language == "c" else ("CXX", "c++")
    flags = ["CFLAGS", "CXXFLAGS"] if language == "c++" else ["CFLAGS"]
    compiler = (_words(variable) or [default]) + [word for name in flags for word in _words(name)]
    unit, compiled, linked = folder / "unit", folder / "unit.o", folder / "unit.elf"
    unit.write_text("typedef int bitlayout_unit;\n")
    for header in headers:
        read_source(header)
    includes = [word for header in headers for word in ("-include", str(header.resolve()))]
    _run(
        [*compiler, *_DEBUG_FLAGS, *includes, "-x", language, "-c", unit, "-o", compiled],
        headers[-1],
        variable,
    )
    try:
        _read_elf(structs, compiled, headers[-1])
    except (
        ELFRelocationError
    ):  # pyelftools knows few processors' relocations; a linker knows its own.
        ignore = "-Wl,-e,0,--unresolved-symbols=ignore-all"
        _run(
            [*compiler, "-nostdlib", "-static", ignore, compiled, "-o", linked],
            headers[-1],
            variable,
        )
        _read_elf(structs, linked, headers[-1])


def _words(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise LayoutError(f"${variable} can't be split into words: {error}") from None


def _run(command: list[Any], header: Path, variable: str) -> None:
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        message = f"the compiler {command[0]!r} can't be run ({error.strerror}); set ${variable}"
        raise file_error(header, message) from None
    if result.returncode:
        raise file_error(header, f"{command[0]} failed:\n{result.stderr.strip()[:_MOST_MESSAGE]}")


def _read_elf(structs: Structs, path: Path, source: Path) -> None:
    try:
        with path.open("rb") as file:
            elf: Any = ELFFile(file)
            if not any(elf.get_section_by_name(name) for name in (".debug_info", ".zdebug_info")):
                raise file_error(
                    source, "has no debug information; compile it with -g, and do not strip it"
                )
            structs.read(elf.get_dwarf_info(follow_links=False), elf.little_endian, str(source))
    except (LayoutError, ELFRelocationError):
        raise
    except OSError as error:
        raise file_error(source, f"can't be read: {error.strerror}") from None
    except Exception as error:  # pyelftools lets through whatever a broken file makes it raise.
        what = "is not" if path == source else "was compiled to something that is not"
        raise file_error(
            source, f"{what} a readable ELF file: {type(error).__name__}: {error}"
        ) from None
