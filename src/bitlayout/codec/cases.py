"""The cases of a `switch` in a record class, which may name classes."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from bitlayout.codec.bits import Bits, keys_of
from bitlayout.compiler.report import BadKey
from bitlayout.engines.storage import storage
from bitlayout.schema.expressions import case_key
from bitlayout.schema.layouts import BUILT_IN_TYPES


class Itself:
    """Stands for the class that is being declared, where its body names it."""


class DeclaredCase(NamedTuple):
    """As `Declared` is for a field."""

    keys: dict[str, Any]
    enum: type[Enum] | None
    inner: type[Any] | None


def is_layout_class(kind: Any) -> bool:
    return kind is Itself or (isinstance(kind, type) and issubclass(kind, storage.RecordBase))


def declared_case(stated: Any, classes: Mapping[str, type[Any]]) -> DeclaredCase:
    """`classes` are those that a case may give by name."""
    if isinstance(stated, Bits):
        stated = keys_of(stated)
    keys = dict(stated) if isinstance(stated, Mapping) else {"type": stated}
    kind, enum = keys.get("type"), keys.get("enum")
    if isinstance(kind, str) and kind not in BUILT_IN_TYPES:
        kind = classes.get(kind, kind)
    elif kind in (str, bytes, bool):
        keys["type"] = "text" if kind is str else kind.__name__
    if isinstance(enum, type) and issubclass(enum, Enum):
        keys["enum"] = {label: member.value for label, member in enum.__members__.items()}
    else:
        enum = None
    return DeclaredCase(keys, enum, kind if is_layout_class(kind) else None)


def cases_of(keys: Mapping[str, Any]) -> dict[str, Any]:
    """By their keys as the schema keeps them. What is no mapping is left for that to refuse."""
    stated = keys.get("cases")
    try:
        return {case_key(key): stated[key] for key in stated} if isinstance(stated, Mapping) else {}
    except ValueError as error:
        raise BadKey("cases", str(error)) from None


def with_classes(keys: dict[str, Any], classes: Mapping[str, type[Any]]) -> dict[str, Any]:
    """`keys` with each case a `DeclaredCase`, or None."""
    cases = {
        key: None if stated is None else declared_case(stated, classes)
        for key, stated in cases_of(keys).items()
    }
    for key, case in cases.items():
        if case:
            cases[key] = case._replace(keys=with_classes(case.keys, classes))
    return keys | {"cases": cases} if cases else keys


def innermost(declared: Any, case_keys: Sequence[str]) -> Any:
    """The case that those keys lead to, from a field."""
    for key in case_keys:
        declared = declared.keys["cases"][key]
    return declared
