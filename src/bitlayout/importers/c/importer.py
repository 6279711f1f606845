"""C and C++: structs as the user's own compiler lays them out, and registers from macros."""

from pathlib import Path
from tempfile import TemporaryDirectory

from elftools.common.exceptions import ELFRelocationError

from bitlayout.errors import LayoutError
from bitlayout.importers.c.compiler import LANGUAGES, CCompiler
from bitlayout.importers.c.dwarf import ImportedFromC, Structs
from bitlayout.importers.c.elf_files import opened_elf
from bitlayout.importers.c.macros.layouts import add_macros, point_to_macros
from bitlayout.importers.imported import Imported, Keys
from bitlayout.readers.source import file_error
from bitlayout.wording import listed, shown

_CHAR_ARRAYS: dict[str, Keys] = {
    "text": {"type": "text"},
    "nul_terminated": {"type": "text", "encoding": "nul_terminated"},
    "bytes": {"type": "bytes"},
}


def read(
    paths: list[Path],
    macros: bool | str | None = None,
    chars: str = "text",
    only: str | None = None,
) -> Imported:
    """By default, macros are read if the headers have no struct of their own, or `only` is none."""
    macros = None if macros is None else _choice("macros", macros, ["true", "false", "list"])
    imported = ImportedFromC(paths)
    structs = Structs(imported, _CHAR_ARRAYS[_choice("chars", chars, list(_CHAR_ARRAYS))])
    headers = [path for path in paths if path.suffix.lower() in LANGUAGES]
    from_macros: list[str] = []
    if headers:
        with TemporaryDirectory() as folder:
            compiler = CCompiler(headers, Path(folder))
            imported.files += compiler.own_files()
            _read_headers(structs, compiler)
            if macros in ("true", "list"):
                from_macros = add_macros(imported, compiler, lists_left=macros == "list")
            elif macros is None and structs.own and _names_no_struct(only, imported):
                from_macros = add_macros(imported, compiler, only_own=True)
            elif macros is None and structs.own:
                point_to_macros(imported, compiler)
            elif macros is None:
                from_macros = add_macros(imported, compiler, only_own=bool(imported.layouts))
    elif macros in ("true", "list"):
        raise file_error(paths[0], "is compiled, and macros are only read from a header")
    for path in paths:
        if path not in headers:
            _read_program(structs, path)
    first = {name: imported.layouts[name] for name in (*from_macros, *structs.own)}
    imported.borrowed = imported.layouts.keys() - first.keys() if first else structs.reserved()
    imported.layouts = first | imported.layouts
    return imported


def _names_no_struct(selection: str | None, imported: Imported) -> bool:
    first = (selection or "").partition(".")[0]
    return first.isidentifier() and first not in imported.layouts


def _choice(option: str, value: object, choices: list[str]) -> str:
    if (word := str(value).strip().lower()) not in choices:
        raise LayoutError(f"the option {option} is {listed(choices)}, not {shown(value)}")
    return word


def _read_headers(structs: Structs, compiler: CCompiler) -> None:
    header, compiled = compiler.headers[-1], compiler.debug_file()
    try:
        with opened_elf(compiled, header) as elf:
            structs.read(elf, header, compiler)
    except ELFRelocationError:  # pyelftools knows few processors' relocations; a linker its own.
        with opened_elf(compiler.linked(compiled), header) as elf:
            structs.read(elf, header, compiler)


def _read_program(structs: Structs, path: Path) -> None:
    try:
        with opened_elf(path, path) as elf:
            structs.read(elf, path)
    except ELFRelocationError:
        raise file_error(path, "can't be relocated for this processor; link it first") from None
