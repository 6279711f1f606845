"""Turns one annotated attribute of a record class into a field's schema keys."""

import types
import typing
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from pydantic.fields import FieldInfo

from bitlayout.codec.bits import RESET, Bits, keys_of
from bitlayout.codec.cases import Itself, is_layout_class, with_classes
from bitlayout.codec.constraints import apply_constraints
from bitlayout.compiler.report import BadKey
from bitlayout.engines.storage import storage
from bitlayout.numeric.floats import FLOAT_FORMATS
from bitlayout.schema.layouts import FieldSchema
from bitlayout.schema.literals import parse_bit_range
from bitlayout.wording import shown

_REPEATING = {"count", "fill", "until"}
_TYPES_FOR: dict[Any, tuple[str, ...]] = {
    int: ("uint", "int", "pow2"),
    bool: ("bool",),
    bytes: ("bytes",),
    str: ("text",),
    float: ("uint", "int", *FLOAT_FORMATS),
}


class Declared(NamedTuple):
    """A field's schema keys, and the classes that its annotation names."""

    keys: dict[str, Any]
    enum: type[Enum] | None = None
    inner: type[Any] | None = None
    is_float: bool = False


def declare(annotation: Any, class_name: str) -> Declared:
    kind, notes = _unwrapped(annotation)
    length = None
    stated = {key for note in notes if isinstance(note, Bits) for key in keys_of(note)}
    # The one case of a switch may be an array, while the field is none.
    is_array = get_origin(kind) is tuple and ("switch" not in stated or bool(stated & _REPEATING))
    if is_array:
        items = get_args(kind)
        length = None if items[1:] == (...,) else len(items)
        if not items or (length and any(item != items[0] for item in items)):
            raise BadKey(None, "an array has one element type; write tuple[int, ...]")
        kind, element_notes = _unwrapped(items[0])
        notes = element_notes + notes
    keys: dict[str, Any] = {"count": length} if length else {}
    for note in notes:
        if isinstance(note, Bits):
            keys |= keys_of(note)
    repeats = any(keys.get(key) is not None for key in _REPEATING)
    if is_array != repeats or (length and length != keys["count"]):
        key = next((key for key in ("fill", "until") if key in keys), "count")
        raise BadKey(key, f"and the annotation disagree; write tuple[..., ...] with {key}=...")
    if "switch" in keys or "value" in keys:
        classes = {one.__name__: one for one in _layout_classes(kind)} | {class_name: Itself}
        keys = with_classes(keys, classes)
        declared = Declared(keys)
    else:
        declared = _typed(kind, keys, any(isinstance(note, Bits) for note in notes))
    for key in ("const", "default"):
        if key in keys:
            keys[key] = plain(keys[key])
    for note in notes:
        apply_constraints(note, keys, declared.is_float)
        if isinstance(note, FieldInfo):
            _set_default(keys, note, replaces=False)
    return declared


def _layout_classes(annotation: Any) -> list[type[Any]]:
    if is_layout_class(annotation):
        return [annotation]
    return [cls for argument in get_args(annotation) for cls in _layout_classes(argument)]


def with_default(declared: Declared, value: Any, inherited: bool) -> Declared:
    """`declared` with the value that the class body gives it."""
    keys = dict(declared.keys)
    if isinstance(value, Bits):
        raise BadKey(None, "Bits goes inside the annotation: name: Annotated[int, Bits(...)]")
    if isinstance(value, FieldInfo):
        apply_constraints(value, keys, declared.is_float)
    _set_default(keys, value, replaces=inherited)
    return declared._replace(keys=keys)


def _set_default(keys: dict[str, Any], value: Any, replaces: bool) -> None:
    if isinstance(value, FieldInfo):
        value = None if value.is_required() else value.get_default(call_default_factory=True)
    if value is RESET or value is None:
        return
    earlier, keys["default"] = keys.get("default"), plain(value)
    # Compared as text too, so that a NaN agrees with itself.
    agree = earlier == keys["default"] or repr(earlier) == repr(keys["default"])
    if not (replaces or earlier is None or agree):
        message = f"is given twice, as {shown(earlier)} and as {shown(value)}; keep one"
        raise BadKey("default", message)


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
    if kind is Itself:
        return Declared(keys, inner=kind)
    if is_layout_class(kind):
        # A bare `Record` stands for a layout that is written in place.
        if getattr(kind, "__binding__", None) is None and isinstance(keys.get("type"), Mapping):
            return Declared(keys)
        if getattr(kind, "__binding__", None) is None or keys.get("type", kind) is not kind:
            raise BadKey("type", f"{kind.__name__} must have fields, and be the only type given")
        return Declared(keys, inner=kind)
    enum = next(filter(_is_enum, (kind, keys.get("enum"))), None)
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
    elif kind is int and keys.get("polynomial") is not None:
        raise BadKey(None, "has a polynomial, so annotate it as float")
    elif kind is int and any(isinstance(factor, float) for factor in _factors(keys).values()):
        raise BadKey(None, "has a float scale or offset, so annotate it as float")
    elif kind is not int:
        keys.setdefault("type", _TYPES_FOR[kind][0])
    stated = keys.get("type", "uint")
    if stated not in _TYPES_FOR[kind] and any(stated in names for names in _TYPES_FOR.values()):
        raise BadKey("type", f"{stated!r} does not read as {kind.__name__}; mend the annotation")
    return Declared(keys, enum, is_float=kind is float)


def _factors(keys: dict[str, Any]) -> dict[str, Any]:
    """The scale and offset that are stated, as numbers unless they are misspelt."""
    factors = {key: keys[key] for key in ("scale", "offset") if keys.get(key) is not None}
    for key, stated in factors.items():
        with suppress(ValueError):
            factors[key] = FieldSchema(scale=stated).scale
    return factors


def _make_float(keys: dict[str, Any]) -> None:
    if keys.get("type") not in (None, "uint", "int") or keys.get("polynomial") is not None:
        return
    factors = _factors(keys)
    if factors and all(isinstance(factor, int) for factor in factors.values()):
        key = next(iter(factors))
        keys[key] = float(factors[key])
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
