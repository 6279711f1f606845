"""The keys of one field, from an attribute of a `seq` or an instance."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bitlayout.importers.imported import tidy
from bitlayout.importers.kaitai import scalars, sizes, syntax
from bitlayout.importers.kaitai.expressions import (
    ROOT_STREAM,
    STREAM_SIZE,
    Context,
    Value,
    comparable,
    element_value,
    joined,
)
from bitlayout.importers.kaitai.specs import Keys, Type, is_built_in, is_sized
from bitlayout.importers.kaitai.syntax import Unsupported
from bitlayout.wording import suggestion

if TYPE_CHECKING:
    from bitlayout.importers.kaitai.layouts import Copy, Translation

_KEYS = (
    "id", "doc", "doc-ref", "type", "contents", "size", "size-eos", "repeat", "repeat-expr",
    "repeat-until", "if", "enum", "encoding", "terminator", "consume", "include", "eos-error",
    "pad-right", "process", "parent", "valid", "pos", "io", "value",
)  # fmt: skip
_FARTHEST = 8


class Field:
    def __init__(
        self, translation: "Translation", copy: "Copy", name: str, context: Context
    ) -> None:
        self._translation, self._copy, self._name = translation, copy, name
        self._kind, self._stated = copy.kind, copy.kind.members[name]
        self._context = context
        # Its size and its end are worked out where `pos` leads, and with `io` in another stream.
        position = (
            None if "io" in self._stated else "" if "pos" in self._stated else context.position
        )
        self._inside = replace(context, position=position)

    def keys(self, as_bytes: bool = False) -> Keys:
        """`as_bytes` leaves what is in its size undecoded."""
        stated, keys = self._stated, self._placing()
        for key in stated:
            if key not in _KEYS and not key.startswith("-"):
                raise Unsupported(f"its key {key!r} is unknown; {suggestion(key, _KEYS)}")
        if "value" in stated:
            return keys | {"value": self._context.text(stated["value"])}
        if not as_bytes and "process" in stated:
            raise Unsupported(f"it is processed by {stated['process']}")
        element = self._bytes() if as_bytes else self._element()
        return keys | self._repeated(element, as_bytes)

    def _placing(self) -> Keys:
        stated, keys = self._stated, {"description": tidy(str(self._stated.get("doc") or ""))}
        if "if" in stated:
            keys["when"] = self._context.text(stated["if"])
        if "pos" in stated:
            keys["seek"] = self._context.text(stated["pos"])
            keys["origin"] = self._origin(self._context)
            if any(self._kind in kind.inside for kind in self._kind.types_of(stated)):
                keys.setdefault("when", "True")  # It is read only when asked for, so it may recur.
        elif self._name in self._kind.instances and "value" not in stated:
            kinds = self._kind.types_of(stated)
            is_empty = kinds and not is_sized(stated) and all(not kind.seq for kind in kinds)
            if not (is_empty or stated.get("size") == 0):
                raise Unsupported("it has no pos, so it lies wherever its stream stands")
        return {key: value for key, value in keys.items() if value is not None}

    def _origin(self, context: Context) -> str | None:
        stream = context.value(self._stated.get("io", "_io"))
        if stream.kind != "stream":
            raise Unsupported("its io is no stream")
        return stream.text or None

    def _size(self) -> Keys:
        if "size" in self._stated:
            return {"size": self._inside.text(self._stated["size"])}
        return {"size": "remaining()"} if self._stated.get("size-eos") else {}

    def _bytes(self) -> Keys:
        if size := self._size():
            return {"type": "bytes", **size}
        if "terminator" in self._stated and self._stated.get("consume", True):
            return {"type": "bytes", "terminator": sizes.contents_of(self._stated["terminator"])}
        raise Unsupported("it has no size")

    def _element(self) -> Keys:
        stated, size = self._stated, self._size()
        if "contents" in stated:
            data = sizes.contents_of(stated["contents"])
            return {
                "type": "bytes",
                "const": data,
                **({"width": 8 * len(data)} if data else {"size": 0}),
            }
        kind = stated.get("type")
        if isinstance(kind, Mapping):
            keys = self._switch(kind, bool(size))
        elif kind is None or kind in ("str", "strz"):
            return scalars.span(self._kind, stated, kind, size)
        else:
            keys = self._typed(kind, bool(size))
            size = {} if is_built_in(kind) and not size else size
        if stated.keys() & {"terminator", "pad-right"}:
            raise Unsupported("its type is read from bytes that are padded or terminated")
        return keys | size | ({"rest": True} if size else {})

    def _typed(self, stated: Any, has_a_size: bool) -> Keys:
        if stated in ("str", "strz"):
            return scalars.span(self._kind, self._stated, stated, None if has_a_size else {})
        if is_built_in(stated):
            return scalars.number(self._translation, self._copy, self._name, str(stated))
        path, arguments = syntax.type_use(stated)
        kind = self._kind.type_named(path)
        if len(arguments) != len(kind.params):
            raise Unsupported(f"{kind.name} takes {len(kind.params)} parameters")
        bindings = self._bindings(kind, arguments, has_a_size)
        order = kind.meta.get("endian")
        if not isinstance(order, Mapping):
            endian = self._copy.endian if isinstance(kind.setting("endian"), Mapping) else None
            return {"type": self._translation.name_of(kind, endian, bindings, has_a_size)}
        # The type chooses its byte order before it reads anything, so its user can choose for it.
        given = dict(zip(kind.params, map(self._context.value, arguments), strict=True))
        around = {"_parent": self._context.this, "_root": self._root_seen_here(kind)}
        chooser = replace(
            self._context, kind=kind, aliases=given | around, this=Value("", "layout")
        )
        cases = {
            key: {"type": self._translation.name_of(kind, endian, bindings, has_a_size)}
            for key, endian in _cases(order).items()
        }
        return _switch_keys(chooser, order.get("switch-on"), cases)

    def _root_seen_here(self, kind: Type) -> Value | None:
        return self._context.value("_root") if kind.spec is self._kind.spec else None

    def _bindings(
        self, kind: Type, arguments: list[Any], has_a_size: bool
    ) -> dict[str, Value | None]:
        """Its parameters, and what else it takes from its user, as it would name them itself."""
        if "parent" in kind.members and (arguments or "parent" in self._stated):
            raise Unsupported(f"a field of {kind.name} is called parent")
        outer = self._context
        this = Value("parent", "layout", (self._kind,))
        aliases = {name: alias and _one_further(alias) for name, alias in outer.aliases.items()}
        is_in_its_stream = not has_a_size and "io" not in self._stated
        position = "" if is_in_its_stream and self._name in self._kind.seq else None
        caller = Context(self._kind, this, outer.losses, aliases, None, position, outer.needs)
        bindings: dict[str, Value | None] = {}
        for name, argument in zip(kind.params, arguments, strict=True):
            try:
                bindings[name] = caller.value(argument)
            except Unsupported as error:
                bindings[name] = None
                outer.losses.lose((kind, name), str(error))
        if "parent" in self._stated:
            stated = self._stated["parent"]
            bindings["_parent"] = None if stated is False else caller.value(stated)
        if any("_root" in one.text for one in kind.inside if one.spec is kind.spec):
            bindings |= self._imported_root(kind, aliases, has_a_size)
        if kind in outer.losses.stream_sizes:
            size = "remaining()"
            if not has_a_size:
                stream = caller.value(self._stated.get("io", "_io"))
                outer.losses.want_stream_size(stream.inner.types if stream.inner else ())
                size = joined(stream.text, STREAM_SIZE)
            bindings[STREAM_SIZE] = Value(size)
        return bindings

    def _imported_root(
        self, kind: Type, aliases: Mapping[str, Value | None], has_a_size: bool
    ) -> dict[str, Value | None]:
        """An imported format is a root of its own, which only a run of `parent`s can name."""
        if kind.spec is not self._kind.spec:
            is_its_top = kind.outer is None
            root = {"_root": Value("", "layout", (kind,)) if is_its_top else None}
            return root | ({ROOT_STREAM: None} if is_its_top else {})
        keeps_stream = not has_a_size and self._stated.get("io", "_io") in ("_io", ROOT_STREAM)
        names = ("_root", ROOT_STREAM) if keeps_stream else ("_root",)
        return {name: aliases[name] for name in names if name in aliases}

    def _switch(self, stated: Mapping[str, Any], has_a_size: bool) -> Keys:
        cases: dict[Any, Keys | None] = {
            key: self._typed(kind, has_a_size) for key, kind in _cases(stated).items()
        }
        if not has_a_size:
            cases.setdefault("_", None)
        return _switch_keys(self._inside, stated.get("switch-on"), cases)

    def _repeated(self, element: Keys, as_bytes: bool) -> Keys:
        stated = self._stated
        match stated.get("repeat"):
            case None:
                return element
            case "expr" if "repeat-expr" in stated:
                count = self._inside.text(stated["repeat-expr"])
                return element | {"count": count}
            case "until" if "repeat-until" in stated and not as_bytes:
                item = element_value(self._kind, stated, "item", self._context.this)
                return element | {
                    "until": replace(self._inside, item=item).text(stated["repeat-until"])
                }
            case "eos" if stated.get("pos") == 0 or not self._seeks_in_its_stream():
                return element | {"fill": "remaining()"}
            case "eos":  # `fill` would be a new window, from whose start offsets would count.
                arrays: dict[int, Keys] = {1: {"until": "remaining() == 0"}, 0: {"count": 0}}
                cases = {key: element | ending for key, ending in arrays.items()}
                return {"switch": "min(remaining(), 1)", "cases": cases}
        raise Unsupported("it is not clear how often it repeats")

    def _seeks_in_its_stream(self) -> bool:
        """Whether an offset may count from the start of the stream that its elements are in."""
        inside = [one for kind in self._kind.types_of(self._stated) for one in kind.inside]
        instances = [keys for one in inside for keys in one.instances.values() if "pos" in keys]
        is_own = not is_sized(self._stated) and bool(instances)
        everywhere = (k for one in self._kind.spec.top.inside for k in one.instances.values())
        return is_own or any(self._name in str(keys.get("io", "")) for keys in everywhere)


def _one_further(alias: Value) -> Value | None:
    """As a layout inside would name it. That has to end, for a type that holds itself."""
    if alias.text.startswith("root"):
        return alias
    if "[" in alias.text or "(" in alias.text or alias.text.count("parent") >= _FARTHEST:
        return None
    inner = alias.inner and _one_further(alias.inner)
    moved = alias._replace(text=f"parent.{alias.text}".rstrip("."), outer=None, inner=inner)
    return alias if alias.constant is not None else moved


def _cases(switch: Mapping[str, Any]) -> Mapping[Any, Any]:
    cases = switch.get("cases")
    if not isinstance(cases, Mapping) or "switch-on" not in switch:
        raise Unsupported("its switch needs switch-on and cases")
    return cases


def _switch_keys(context: Context, on: Any, cases: Mapping[Any, Keys | None]) -> Keys:
    subject = context.value(on)
    keyed: dict[Any, Keys | None] = {}
    if not (subject.is_storable or subject.kind == "encoded"):
        raise Unsupported("it switches on a layout or an array")
    for key, case in cases.items():
        value = "_" if key == "_" else comparable(context.value(key), subject).constant
        if value is None or (value == "_" and key != "_"):
            raise Unsupported(f"its case {key} is no constant that a switch can have")
        keyed.setdefault(int(value) if isinstance(value, bool) else value, case)
    return {"switch": subject.text, "cases": keyed}
