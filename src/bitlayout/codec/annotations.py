"""Turns one annotated attribute of a record class into a field's schema keys."""

import types
import typing
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from bitlayout.codec.bits import RESET, Bits, keys_of
from bitlayout.compiler.report import BadKey
from bitlayout.engines.binding import Binding
from bitlayout.engines.storage import storage
from bitlayout.numeric.floats import FLOAT_FORMATS
from bitlayout.schema.literals import parse_bit_range

_TYPES_FOR: dict[Any, tuple[str, ...]] = {
    int: ("uint", "int", "pow2"),
    bool: ("bool",),
    bytes: ("bytes",),
    str: ("text",),
    float: ("uint", "int", *FLOAT_FORMATS),
}


class Declared(NamedTuple):
    keys: dict[str, Any]
    enum: type[Enum] | None
    inner: Binding | None


def declare(annotation: Any) -> Declared:
    kind, notes = _unwrapped(annotation)
    length = None
    is_array = get_origin(kind) is tuple
    if is_array:
        items = get_args(kind)
        length = None if items[1:] == (...,) else len(items)
        if not items or (length and any(item != items[0] for item in items)):
            raise BadKey(None, "an array has one element type; write tuple[int, ...]")
        kind, element_notes = _unwrapped(items[0])
        notes = element_notes + notes
    keys: dict[str, Any] = {"count": length} if length else {}
    for note in notes:
        keys |= keys_of(note) if isinstance(note, Bits) else {}
    if is_array != (keys.get("count") is not None) or (length and length != keys["count"]):
        raise BadKey("count", "and the annotation disagree; write tuple[..., ...] with count=N")
    declared = _typed(kind, keys, any(isinstance(note, Bits) for note in notes))
    for note in notes:
        _apply_pydantic(note, keys, kind)
    for key in ("const", "default"):
        if key in keys:
            keys[key] = plain(keys[key])
    return declared


def with_default(declared: Declared, value: Any) -> Declared:
    """`declared` with the value that the class body gives it."""
    keys = dict(declared.keys)
    if isinstance(value, Bits):
        raise BadKey(None, "Bits goes inside the annotation: name: Annotated[int, Bits(...)]")
    if _is_pydantic_field(value):
        _apply_pydantic(value, keys, None)
    elif value is not RESET and value is not None:
        keys["default"] = plain(value)
    return declared._replace(keys=keys)


def plain(value: Any) -> Any:
    """A default as the schema keeps it: a record becomes its integer."""
    if isinstance(value, storage.RecordBase):
        return int(typing.cast(typing.SupportsInt, value))
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return value


def _unwrapped(annotation: Any) -> tuple[Any, list[Any]]:
    """The bare type under aliases, `Annotated` and `| None`, with the notes on it."""
    if get_origin(annotation) is Annotated:
        kind, notes = _unwrapped(annotation.__origin__)
        return kind, [*notes, *annotation.__metadata__]
    if type(annotation).__name__ == "TypeAliasType":
        return _unwrapped(annotation.__value__)
    if isinstance(annotation, typing.NewType):
        return _unwrapped(annotation.__supertype__)
    if get_origin(annotation) in (typing.Union, types.UnionType):
        options = [option for option in get_args(annotation) if option is not types.NoneType]
        # An enum field reads as a plain int when its number has no label.
        if len(options) == 2 and int in options:
            others = [option for option in options if _is_enum(_unwrapped(option)[0])]
            options = others or options
        if len(options) == 1:
            return _unwrapped(options[0])
    return annotation, []


def _is_enum(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Enum)


def _typed(kind: Any, keys: dict[str, Any], has_bits: bool) -> Declared:
    if isinstance(kind, type) and issubclass(kind, storage.RecordBase):
        inner = getattr(kind, "__binding__", None)
        if inner is None or keys.get("type", kind) is not kind:
            raise BadKey("type", f"{kind.__name__} must have fields, and be the only type given")
        keys["type"] = inner.plan.schema
        return Declared(keys, None, inner)
    enum = kind if _is_enum(kind) else keys["enum"] if _is_enum(keys.get("enum")) else None
    if enum:
        if not issubclass(enum, int) or keys.get("enum", enum) is not enum:
            raise BadKey("enum", f"{enum.__name__} must be an IntEnum, and the only enum given")
        keys["enum"] = {label: int(member.value) for label, member in enum.__members__.items()}
        kind = int if kind is enum else kind
    if not isinstance(kind, type) or kind not in _TYPES_FOR:
        raise BadKey(
            None,
            f"{getattr(kind, '__name__', kind)} can't be a field's type; use int, bool, float, "
            "bytes, str, an IntEnum, a Record class, or a tuple of one of those",
        )
    if not has_bits and kind is not bool:
        raise BadKey(None, "has no size; write Annotated[int, Bits(8)], or ClassVar if no field")
    if kind is float:
        _make_float(keys)
    elif kind is int and any(isinstance(keys.get(key), float) for key in ("scale", "offset")):
        raise BadKey(None, "has a float scale or offset, so annotate it as float")
    elif kind is not int:
        keys.setdefault("type", _TYPES_FOR[kind][0])
    stated = keys.get("type", "uint")
    if stated not in _TYPES_FOR[kind] and any(stated in names for names in _TYPES_FOR.values()):
        raise BadKey("type", f"{stated!r} does not read as {kind.__name__}; mend the annotation")
    return Declared(keys, enum, None)


def _make_float(keys: dict[str, Any]) -> None:
    if keys.get("type") not in (None, "uint", "int"):
        return
    factors = [key for key in ("scale", "offset") if keys.get(key) is not None]
    if factors and all(isinstance(keys[key], int) for key in factors):
        keys[factors[0]] = float(keys[factors[0]])
    elif not factors:
        name = f"float{keys.get('width') or _range_width(keys.get('at'))}"
        if "type" in keys or name not in FLOAT_FORMATS:
            raise BadKey(None, 'is a float, so give it a scale or a format such as type="float32"')
        keys["type"] = name


def _range_width(at: Any) -> int:
    try:
        low, high = parse_bit_range(str(at))
    except ValueError:
        return 0
    return high - low + 1


def _is_pydantic_field(note: Any) -> bool:
    return hasattr(note, "metadata") and hasattr(note, "is_required")


def _constraints(note: Any) -> Iterator[Any]:
    if _is_pydantic_field(note):
        for inner in note.metadata:
            yield from _constraints(inner)
    elif getattr(note, "__is_annotated_types_grouped_metadata__", False):
        yield from note
    elif type(note).__module__.partition(".")[0] in ("annotated_types", "pydantic"):
        yield note


def _apply_pydantic(note: Any, keys: dict[str, Any], kind: Any) -> None:
    """Honour `Field(ge=, le=, description=)` and their kin, and refuse what would be ignored."""
    if _is_pydantic_field(note):
        if note.description is not None:
            keys["description"] = note.description
        if not note.is_required():
            keys["default"] = plain(note.get_default(call_default_factory=True))
    for constraint in _constraints(note):
        name = type(constraint).__name__.lower()
        bound = getattr(constraint, name, None)
        exact = type(bound) is int and kind is not float
        if name not in ("ge", "le") and not (name in ("gt", "lt") and exact):
            raise BadKey(None, f"{constraint!r} is not checked on a record; use ge, le or Bits")
        key, tighter = ("min", max) if name[0] == "g" else ("max", min)
        bound = bound + {"gt": 1, "lt": -1}.get(name, 0)  # type: ignore[operator]
        keys[key] = tighter(bound, keys[key]) if isinstance(keys.get(key), (int, float)) else bound
