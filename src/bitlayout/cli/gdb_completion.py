"""What Tab offers after `bl` in GDB."""

from collections.abc import Iterable
from pathlib import Path

from bitlayout.compiler.access import behaviour_of, write_labels
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.selection import select
from bitlayout.importers.includes import built_in_catalogs
from bitlayout.rows.cells import cells_of

_COMMANDS = ("load", "set", "find", "changed")


def completions(line: str, loaded: Compiled | None) -> list[str] | None:
    """The lines that `line` may become; None where an expression belongs."""
    typed = line.rpartition(" ")[2]
    choices: Iterable[str]
    match line.removesuffix(typed).split():
        case ["load"]:
            choices = _sources(typed)
        case []:
            choices = _next_parts(typed, [*_COMMANDS, *_registers(loaded), *_unplaced(loaded)])
            choices = choices or _fields(loaded, typed)
        case ["set"]:
            choices = _next_parts(typed, _registers(loaded)) or _fields(loaded, typed)
        case ["find", *_]:
            choices = []
        case ["set", register, *_]:
            choices = _assignments(loaded, register, typed) if loaded else []
        case _:
            return None
    return [line + choice[len(typed) :] for choice in choices if choice.startswith(typed)]


def with_home_expanded(path: str) -> str:
    """There is no shell in GDB to do it."""
    return str(Path.home() / path[2:]) if path.startswith("~/") else path


def _registers(loaded: Compiled | None) -> list[str]:
    return [entry.name for entry in loaded.schema.map] if loaded else []


def _unplaced(loaded: Compiled | None) -> list[str]:
    """Layouts such as descriptors, which `bl LAYOUT ADDRESS` shows."""
    if loaded is None:
        return []
    placed = {entry.layout for entry in loaded.schema.map}
    return [layout for layout in loaded.plans if layout not in placed]


def _next_parts(typed: str, names: list[str]) -> list[str]:
    """A chip has thousands of registers, so only peripherals are offered until one is left."""
    names = [name for name in names if name.startswith(typed)]
    starts = {typed + name[len(typed) :].partition(".")[0] for name in names}
    return names if len(starts) == 1 else sorted(starts)


def _fields(loaded: Compiled | None, typed: str) -> list[str]:
    register = typed.rpartition(".")[0]
    if not (loaded and register and len(entries := select(loaded, register)) == 1):
        return []
    return [f"{register}.{cell.name}" for cell in cells_of(loaded.plans[entries[0].layout])]


def _assignments(loaded: Compiled, register: str, typed: str) -> list[str]:
    entries = select(loaded, register)
    if len(entries) != 1:
        return []
    plan = loaded.plans[entries[0].layout]
    cells = [cell for cell in cells_of(plan) if behaviour_of(*cell.chain).is_writable]
    if "=" not in typed:
        return [f"{cell.name}=" for cell in cells]
    return [f"{cell.name}={label}" for cell in cells for label in write_labels(cell.field)]


def _sources(typed: str) -> list[str]:
    folder = typed[: typed.rfind("/") + 1]
    paths = Path(with_home_expanded(folder)).glob("*")
    names = [folder + path.name + ("/" if path.is_dir() else "") for path in paths]
    choices = [name for name in [*built_in_catalogs(), *names] if name.startswith(typed)]
    # GDB would end a lone choice with a space, so a folder gives its files.
    return _sources(choices[0]) if len(choices) == 1 and choices[0].endswith("/") else choices
