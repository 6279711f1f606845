"""The user's own C or C++ compiler, run on their headers."""

import codecs
import itertools
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

from bitlayout.errors import LayoutError
from bitlayout.importers.c.stand_ins import stand_in_flags
from bitlayout.readers.source import file_error, read_source

LANGUAGES = {".h": "c", ".hh": "c++", ".hpp": "c++", ".hxx": "c++"}

# These flags change no layout, but would hide the debug information or the errors that we read.
_DROPPED_FLAGS = re.compile(
    r"-gsplit-dwarf.*|-gz.*|-fdebug-types-section|-fmax-errors=.*|-Wfatal-errors|-fdiagnostics-.*"
)
_LINE_MARKER = re.compile(r'# \d+ "((?:[^"\\]|\\.)*)"([ \d]*)')
_DIRECTIVE = re.compile(r"#(define|undef) (\w+)(\([^)]*\))? ?(.*)")
_ENTERS_A_FILE, _IS_A_SYSTEM_FILE = "1", "3"
_LONGEST_MESSAGE = 4000


class Definition(NamedTuple):
    """A macro as the preprocessor saw it. `file` is empty for one that no header defines."""

    name: str
    body: str
    takes_arguments: bool
    file: str
    # An enum's constant, whose body is its initializer.
    is_constant: bool = False


class CCompiler:
    """Each source that it is given follows the headers, which are included in order."""

    def __init__(self, headers: list[Path], folder: Path) -> None:
        for header in headers:
            _refuse_wide_text(header)
        self.headers, self._folder = headers, folder
        self._numbers = itertools.count()
        languages = {LANGUAGES[header.suffix.lower()] for header in headers}
        self.language = "c++" if "c++" in languages else "c"
        if self.language == "c":
            self._variable = "CC"
            self._program = _words("CC") or ["cc"]
            flags = _words("CFLAGS")
        else:
            self._variable = "CXX"
            self._program = _words("CXX") or ["c++"]
            flags = _words("CFLAGS") + _words("CXXFLAGS")
        self._program += [flag for flag in flags if not _DROPPED_FLAGS.fullmatch(flag)]
        self._stand_in_flags = stand_in_flags(folder)

        self.macros: dict[str, Definition] = {}
        # Every definition in order, also those that a later one replaced.
        self.history: list[Definition] = []
        self.system_files: set[str] = set()
        self._included: dict[str, None] = {}
        preprocessed = self._compile("", "-E", "-dD")
        self._read_directives(preprocessed.stdout)
        for included in filter(Path.is_file, self.own_files()):
            _refuse_wide_text(included)
        text = self._checked(preprocessed)
        self.is_clang = "__clang__" in self.macros
        self.may_reverse_structs = "scalar_storage_order" in text or any(
            word.startswith("-fsso-struct") for word in self._program
        )

    def own_files(self) -> list[Path]:
        """The headers, and those that they include from outside the system's folders."""
        return [Path(file) for file in self._included if file not in self.system_files]

    def output(self, source: str, *flags: str) -> str:
        return self._checked(self._compile(source, *flags))

    def errors(self, source: str, stage: str = "-fsyntax-only") -> str:
        """What is wrong with `source`, without its warnings; empty if nothing is."""
        no_limit = "-ferror-limit=0" if self.is_clang else "-fno-diagnostics-show-caret"
        result = self._compile(source, stage, "-w", no_limit)
        return (result.stderr or "failed") if result.returncode else ""

    def object_file(self, source: str, *flags: str) -> Path:
        path = self._folder / f"unit{next(self._numbers)}.o"
        self.output(source, *flags, "-fno-lto", "-c", "-o", str(path))
        return path

    def debug_file(self) -> Path:
        """An object file that describes every type of the headers."""
        flags = ["-g", "-fno-eliminate-unused-debug-types"]
        if self.language == "c++" and not self.is_clang:
            # Or a class with virtual functions is only described where the first is defined.
            flags.append("-femit-class-debug-always")
        return self.object_file("typedef int bitlayout_unit;\n", *flags)

    def linked(self, object_file: Path) -> Path:
        path = self._folder / "unit.elf"
        flags = ["-nostdlib", "-static", "-Wl,-e,0,--unresolved-symbols=ignore-all"]
        self._checked(self._run([*flags, str(object_file), "-o", str(path)]))
        return path

    def _read_directives(self, text: str) -> None:
        given = {str(header.resolve()) for header in self.headers}
        file = ""
        for line in text.split("\n"):
            if marker := _LINE_MARKER.fullmatch(line):
                file = re.sub(r"\\(.)", r"\1", marker[1])
                file = "" if file.startswith("<") else os.path.realpath(file)
                flags = marker[2].split()
                if file and _ENTERS_A_FILE in flags:
                    self._included[file] = None
                if _ENTERS_A_FILE in flags and _IS_A_SYSTEM_FILE in flags and file not in given:
                    self.system_files.add(file)
            elif directive := _DIRECTIVE.fullmatch(line):
                action, name, arguments, body = directive.groups()
                self.macros.pop(name, None)
                if action == "define":
                    self.macros[name] = Definition(name, body.strip(), bool(arguments), file)
                    self.history.append(self.macros[name])

    def _compile(self, source: str, *flags: str) -> subprocess.CompletedProcess[str]:
        unit = self._folder / "unit"
        unit.write_text(source, encoding="utf-8")
        includes = [word for path in self.headers for word in ("-include", str(path.resolve()))]
        return self._run([*flags, *self._stand_in_flags, *includes, "-x", self.language, str(unit)])

    def _run(self, arguments: list[str]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [*self._program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
        except OSError as error:
            cause = f"the compiler {self._program[0]!r} can't be run ({error.strerror})"
            raise file_error(self.headers[-1], f"{cause}; set ${self._variable}") from None

    def _checked(self, result: subprocess.CompletedProcess[str]) -> str:
        if result.returncode:
            message = result.stderr.strip()[:_LONGEST_MESSAGE]
            raise file_error(self.headers[-1], f"{self._program[0]} failed:\n{message}")
        return result.stdout


def _refuse_wide_text(header: Path) -> None:
    """A compiler's own message would be of stray bytes."""
    start = read_source(header)[:4]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in start:
        raise file_error(header, "is UTF-16 text, which a compiler can't read; save it as UTF-8")


def _words(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise LayoutError(f"${variable} can't be split into words: {error}") from None
