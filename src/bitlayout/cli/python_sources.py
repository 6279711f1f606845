"""A source that is Python: a script or a module with `Record` classes."""

import importlib.util
import os.path
import runpy
import sys
from collections.abc import Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from bitlayout.codec.record import Record, binding_of
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.errors import LayoutError
from bitlayout.importers.includes import built_in_catalogs
from bitlayout.importers.registry import EXTENSIONS, MODULE_LIKE_EXTENSIONS
from bitlayout.importers.sources import compile_source
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import BUILT_IN_TYPES, FieldSchema
from bitlayout.wording import listed


def is_file(path: str) -> bool:
    return os.path.exists(path) and not os.path.isdir(path)  # noqa: PTH110, PTH112 (never raise)


def compile_python(source: str, options: Mapping[str, str]) -> Compiled | None:
    """None if `source` is not Python. Its files are its own, and those of what it imported."""
    known_modules = set(sys.modules)
    namespace = _namespace(source)
    if namespace is None:
        return None
    imported = [module for name, module in sys.modules.items() if name not in known_modules]
    paths = [namespace.get("__file__"), *(getattr(one, "__file__", None) for one in imported)]
    files = tuple(Path(path) for path in paths if isinstance(path, str) and path.endswith(".py"))
    compiled = compile_source(_document_of(source, namespace), options)
    # Such as a register's own name for the class that it shares. It counts only when it is named.
    aliases = {
        name
        for name in compiled.layouts.keys() & namespace.keys()
        if (own := getattr(namespace[name], "__name__", name)) != name
        if namespace.get(own) is namespace[name]
    }
    return compiled._replace(files=files, borrowed=frozenset(aliases))


def _namespace(source: str) -> dict[str, Any] | None:
    """The names in a script or a module, which is run; None if `source` is neither."""
    is_script = source.lower().endswith(".py")
    # A missing setup.yaml must not run setup.py.
    lower = source.lower()
    has_extension = lower.endswith(EXTENSIONS) and not lower.endswith(MODULE_LIKE_EXTENSIONS)
    is_path = has_extension or is_file(source)
    could_be_module = all(map(str.isidentifier, source.split("."))) and not is_path
    if not is_script and (source in built_in_catalogs() or not could_be_module):
        return None
    sys.path.insert(0, str(Path(source).resolve().parent if is_script else Path.cwd()))
    if lower.endswith(MODULE_LIKE_EXTENSIONS) and not _module_exists(source):
        return None
    try:
        if is_script:
            return runpy.run_path(source, run_name=Path(source).stem)
        return vars(importlib.import_module(source))
    except (LayoutError, OSError):
        raise
    except (Exception, SystemExit) as error:
        if not is_script and _says_there_is_no(source, error):
            return None
        raise LayoutError(f"{source} failed to run: {type(error).__name__}: {error}") from None


def _says_there_is_no(module: str, error: BaseException) -> bool:
    """Whether `module` or its package is missing, rather than something that it imports."""
    return isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}.")


def _module_exists(name: str) -> bool:
    """Runs nothing, where importing `regs.csv` would run regs.py before it failed."""
    folders = None
    for part in name.split("."):
        spec = PathFinder.find_spec(part, folders)
        if spec is None and folders is None:  # Such as a package installed for editing.
            spec = None if part in sys.modules else importlib.util.find_spec(part)
        if spec is None:
            return False
        folders = list(spec.submodule_search_locations or ())
    return True


def _document_of(source: str, namespace: dict[str, Any]) -> dict[str, Any]:
    plans = {
        name: binding_of(value).plan
        for name, value in namespace.items()
        if isinstance(value, type) and issubclass(value, Record) and not name.startswith("_")
        if getattr(value, "__binding__", None)
    }
    if not plans:
        hint = f"the built-in catalogs are {listed(built_in_catalogs(), 'and')}"
        raise LayoutError(f"{source} is Python with no Record class, so it has no layout; {hint}")
    names = {id(plan.schema): name for name, plan in plans.items() if name not in BUILT_IN_TYPES}
    layouts = {name: plan.schema for name, plan in plans.items()}
    for name, plan in plans.items():
        if isinstance(plan, SequencePlan):
            fields = {key: _by_name(field, names) for key, field in plan.schema.fields.items()}
            layouts[name] = plan.schema.model_copy(update={"fields": FrozenDict(fields)})
            # A class that holds itself does so by its own name, which the module may not have.
            layouts |= {key: inner for key, inner in plan.named.items() if key not in layouts}
    return {"layouts": layouts}


def _by_name(field: FieldSchema, names: Mapping[int, str]) -> FieldSchema:
    """With the names of the classes that it nests, in place of their layouts."""
    if field.cases:
        cases = {key: case and _by_name(case, names) for key, case in field.cases.items()}
        return field.model_copy(update={"cases": FrozenDict(cases)})
    name = names.get(id(field.type))
    return field.model_copy(update={"type": name}) if name else field
