"""What a record class's body declares, and what it seems to declare in vain."""

import ast
import inspect
import linecache
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, get_origin

from pydantic.fields import FieldInfo

from bitlayout.codec.bits import RESET, Bits

_PYDANTIC_HOOKS = ("__post_init__", "model_post_init")
_NEVER_RUNS = "would never run on a record; state the check with const, min, max or requires"


class _Tally(dict[str, Any]):
    """Counts how often each name is set."""

    def __init__(self) -> None:
        self.times_set: Counter[str] = Counter()

    def __setitem__(self, name: str, value: Any) -> None:
        self.times_set[name] += 1
        super().__setitem__(name, value)


class ClassBody(_Tally):
    """The namespace in which a class body runs. A plain dict would forget all but the last."""

    def __init__(self) -> None:
        super().__init__()
        self.names_read: set[str] = set()

    def __setitem__(self, name: str, value: Any) -> None:
        is_made_by_python = name == "__annotations__" and value == {}
        super().__setitem__(name, _Tally() if is_made_by_python else value)

    def __getitem__(self, name: str) -> Any:
        self.names_read.add(name)
        return super().__getitem__(name)


def annotations_of(body: dict[str, Any]) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        import annotationlib

        # A class body now leaves a function that makes them, unless they are all strings.
        if annotate := annotationlib.get_annotate_from_class_namespace(body):
            return annotationlib.call_annotate_function(annotate, annotationlib.Format.FORWARDREF)
    annotations: dict[str, Any] = body.get("__annotations__", {})
    return annotations


def annotated_lines(file: str, class_line: int) -> list[tuple[str, int]]:
    """Each name that the class annotates, with its line. Empty if the source can't be had."""
    return _classes_in("".join(linecache.getlines(file))).get(class_line, [])


@lru_cache(maxsize=1)
def _classes_in(source: str) -> dict[int, list[tuple[str, int]]]:
    with suppress(SyntaxError):
        return {
            node.lineno: [
                (ast.unparse(item.target), item.lineno)
                for item in node.body
                if isinstance(item, ast.AnnAssign)
            ]
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.ClassDef)
        }
    return {}


def repeated_names(
    body: dict[str, Any], fields: Collection[str], file: str, class_line: int
) -> list[str]:
    """The names that `body` annotates twice, and the fields to which it gives two values."""
    annotations = body.get("__annotations__")
    if isinstance(annotations, _Tally):
        annotated = annotations.times_set
    elif sys.version_info >= (3, 14):  # Annotations no longer run as the body does.
        annotated = Counter(name for name, _ in annotated_lines(file, class_line))
    else:
        annotated = Counter()
    times_set = body.times_set if isinstance(body, ClassBody) else Counter()
    assigned = Counter({name: times_set[name] for name in fields})
    return [name for name, times in (annotated | assigned).items() if times > 1]


def fields_in_vain(
    body: dict[str, Any], annotations: Mapping[str, Any], fields: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Attributes that look like fields and have no annotation, each with what to say of it."""
    in_text = " ".join(text for text in annotations.values() if isinstance(text, str))
    aliases = {*re.findall(r"\w+", in_text), *getattr(body, "names_read", ())}
    for name, value in body.items():
        if name in annotations or name in fields or name in aliases:
            continue
        if type(value) is tuple and len(value) == 1:  # A stray comma ends its line.
            (value,) = value
        if get_origin(value) is Annotated:
            if fields:  # A base with no fields may hold aliases for its subclasses.
                yield name, f"is no field; write `{name}:` in place of `{name} =`"
        elif isinstance(value, (Bits, FieldInfo)) or value is RESET or value is bool:
            yield name, f"has no annotation; write `{name}: Annotated[int, Bits(...)]`"


def fields_of_a_mixin(base: type, fields: Collection[str]) -> Iterator[str]:
    """What a base that is no record annotates with `Bits`, and so seems to hand down."""
    if hasattr(base, "__declaration__"):
        return
    with suppress(Exception):  # Its annotations may be meant only for a type checker.
        for name, hint in inspect.get_annotations(base, eval_str=True).items():
            notes = getattr(hint, "__metadata__", ())
            if name not in fields and any(isinstance(note, Bits) for note in notes):
                yield name


def hooks_in_vain(namespace: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """What Pydantic or a dataclass would call, and a record does not."""
    for name, value in namespace.items():
        decorated = value.__func__ if isinstance(value, (classmethod, staticmethod)) else value
        if name in _PYDANTIC_HOOKS or type(decorated).__name__ == "PydanticDescriptorProxy":
            yield name, _NEVER_RUNS
