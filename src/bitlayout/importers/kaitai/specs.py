"""The types of a .ksy file and of those that it imports, and how a name finds one."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import yaml

from bitlayout.errors import SchemaError
from bitlayout.importers.import_log import Origin
from bitlayout.importers.kaitai import syntax
from bitlayout.importers.kaitai.syntax import Unsupported
from bitlayout.readers import yaml_reader
from bitlayout.readers.documents import pasting_slip
from bitlayout.readers.source import Lines, Unreadable, file_error, read_source
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.schema.size_guard import runaway
from bitlayout.wording import shown, suggestion

Keys = dict[str, Any]

NUMBER = re.compile(r"([usf])([1248])(le|be)?")
BITS = re.compile(r"b([1-9]\d*)(le|be)?")
TEXT = ("str", "strz")
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TYPE_KEYS = ("meta", "doc", "doc-ref", "to-string", "params", "seq", "instances", "types", "enums")


@dataclass(eq=False)
class Spec:
    """One file."""

    path: Path
    lines: Callable[[], Lines]
    top: "Type" = field(init=False)
    imports: list["Spec"] = field(default_factory=list)


class Type:
    def __init__(self, name: str, keys: Any, spec: Spec, outer: "Type | None") -> None:
        self.name, self.spec, self.outer = name, spec, outer
        self.where: KeyPath = (*outer.where, "types", name) if outer else ()
        self.keys = self._mapping(keys, ())
        for key in self.keys:
            if key not in _TYPE_KEYS and not key.startswith("-"):
                raise self._error((key,), f"unknown key; {suggestion(key, _TYPE_KEYS)}")
        self.meta, self.enums = self._under("meta"), self._under("enums")
        self._require_orders()
        self.params, self.seq = self._listed("params"), self._listed("seq")
        self.instances = {
            name: self._mapping(keys, ("instances", name))
            for name, keys in self._under("instances").items()
        }
        self.types = {n: Type(n, keys, spec, self) for n, keys in self._under("types").items()}
        self.members = self.params | self.seq | self.instances
        if len(self.members) < len(self.params) + len(self.seq) + len(self.instances):
            raise self._error((), "a parameter, a field or an instance has another's name")
        # The types whose fields are of this one.
        self.users: list[Type] = []
        # Some field gives it another `_parent` than the type that it is in.
        self.may_be_adopted = False

    def _error(self, where: KeyPath, message: str) -> SchemaError:
        path = (*self.where, *where)
        text = f"{dotted(path)}: {message}" if path else message
        return file_error(self.spec.path, text, self.spec.lines().get(path))

    def _mapping(self, keys: Any, where: KeyPath) -> Keys:
        if not isinstance(keys, Mapping | None):
            raise self._error(where, f"found {shown(keys)}; write a mapping")
        return {_as_text(key): value for key, value in (keys or {}).items()}

    def _require_orders(self) -> None:
        for key in ("endian", "bit-endian"):
            orders = [stated := self.meta.get(key, "le")]
            if key == "endian" and isinstance(stated, Mapping):
                orders = list(self._mapping(stated.get("cases"), ("meta", key, "cases")).values())
            for order in orders:
                if order not in ("le", "be"):
                    raise self._error(("meta", key), f"found {shown(order)}; write le or be")

    def _under(self, key: str) -> Keys:
        return self._mapping(self.keys.get(key), (key,))

    def _listed(self, key: str) -> dict[str, Keys]:
        items, named = self.keys.get(key) or [], {}
        if not isinstance(items, list):
            raise self._error((key,), f"found {shown(items)}; write a list")
        for index, item in enumerate(items):
            keys = self._mapping(item, (key, index))
            if (name := _as_text(keys.get("id", f"_unnamed{index}"))) in named:
                raise self._error((key, index), f"the id {name!r} is used twice")
            named[name] = keys
        return named

    def origin(self, member: str | None = None) -> Origin:
        where: KeyPath = ()
        for key, members in (("params", self.params), ("seq", self.seq)):
            where = (key, list(members).index(member)) if member in members else where
        where = ("instances", member) if member in self.instances and member else where
        path = ".".join(filter(None, [self.name, member]))
        return Origin(path, str(self.spec.path), self.spec.lines().get((*self.where, *where)))

    def outwards(self) -> Iterator["Type"]:
        yield self
        if self.outer:
            yield from self.outer.outwards()

    def with_inner(self) -> Iterator["Type"]:
        yield self
        for inner in self.types.values():
            yield from inner.with_inner()

    def setting(self, key: str) -> Any:
        """Of `meta`, here or in a type around this one."""
        return next((one.meta[key] for one in self.outwards() if key in one.meta), None)

    def type_named(self, path: list[str]) -> "Type":
        first, *rest = path
        found = [one.types.get(first) or one for one in self.outwards()]
        found += [spec.top for spec in self.spec.imports]
        kind = next((one for one in found if one.name == first), None)
        for name in rest:
            kind = kind and kind.types.get(name)
        if kind is None:
            raise Unsupported(f"there is no type {'::'.join(path)}")
        return kind

    def enum_named(self, path: list[str]) -> dict[int, Keys]:
        """Each number's `id` and `doc`."""
        holders = [self.type_named(path[:-1])] if path[1:] else self.outwards()
        stated = next((one.enums[path[-1]] for one in holders if path[-1] in one.enums), None)
        if not isinstance(stated, Mapping):
            raise Unsupported(f"there is no enum {'::'.join(path)}")
        labels = {}
        for key, label in stated.items():
            try:
                number = int(str(key), 0)
            except ValueError:
                raise Unsupported(
                    f"the enum {path[-1]} has a key that is no number: {key!r}"
                ) from None
            keys = dict(label) if isinstance(label, Mapping) else {"id": label}
            labels[number] = {"id": _as_text(keys.get("id")), "doc": str(keys.get("doc") or "")}
        return labels

    def types_of(self, attribute: Keys) -> list["Type"]:
        """The user's types that an attribute may be of."""
        found = []
        for stated in stated_types(attribute):
            if not is_built_in(stated):
                try:
                    found.append(self.type_named(syntax.type_use(stated)[0]))
                except Unsupported:
                    continue
        return found

    @cached_property
    def inside(self) -> list["Type"]:
        """This, and every type that a record of it may hold."""
        found = {self: None}
        for kind in (waiting := [self]):
            for attribute in (*kind.seq.values(), *kind.instances.values()):
                new = [one for one in kind.types_of(attribute) if one not in found]
                found |= dict.fromkeys(new)
                waiting += new
        return list(found)

    @cached_property
    def text(self) -> str:
        """Its own expressions among other things, to search for a word that one of them has."""
        members = (
            {key: value for key, value in keys.items() if "doc" not in key and key[:1] != "-"}
            for keys in self.members.values()
        )
        return repr([self.meta.get("endian"), *members])


def _as_text(scalar: object) -> str:
    return (
        "null" if scalar is None else str(scalar).lower() if type(scalar) is bool else str(scalar)
    )


def is_built_in(stated: object) -> bool:
    name = str(stated)
    return name in TEXT or bool(NUMBER.fullmatch(name) or BITS.fullmatch(name))


def stated_types(attribute: Keys) -> list[Any]:
    stated = attribute.get("type")
    if isinstance(stated, Mapping):
        cases = stated.get("cases")
        return list(cases.values()) if isinstance(cases, Mapping) else []
    return [] if stated is None else [stated]


def is_sized(attribute: Keys) -> bool:
    return "size" in attribute or bool(attribute.get("size-eos"))


def load(path: Path, folders: list[Path], known: dict[Path, Spec]) -> Spec:
    """`folders` are where an absolute import is looked for, before those above the file."""
    if (resolved := path.resolve()) in known:
        return known[resolved]
    data = read_source(path)
    try:
        yaml_reader.read(data)  # For its limits, and its words for what is not YAML.
        keys = yaml.load(data, _Loader)
    except Unreadable as error:
        raise file_error(path, *pasting_slip(data, error)) from None
    except (yaml.YAMLError, ValueError) as error:
        raise file_error(path, f"is not valid YAML: {' '.join(str(error).split())}") from None
    if fault := runaway(keys):
        raise file_error(path, fault.message)
    meta = keys.get("meta") if isinstance(keys, Mapping) else None
    if not isinstance(meta, Mapping) or "id" not in meta:
        raise file_error(path, "has no meta/id, which names a Kaitai format")
    spec = known[resolved] = Spec(path, cache(partial(yaml_reader.key_lines, data)))
    spec.top = Type(_as_text(meta["id"]), keys, spec, None)
    for kind in spec.top.with_inner():
        names = kind.meta.get("imports") or []
        for name in names if isinstance(names, list) else [names]:
            spec.imports.append(load(_imported(str(name), spec, folders), folders, known))
    return spec


def _imported(name: str, spec: Spec, folders: list[Path]) -> Path:
    here = spec.path.parent
    bases = [*folders, here, *here.resolve().parents] if name.startswith("/") else [here]
    for base in bases:
        if (found := base / f"{name.lstrip('/')}.ksy").is_file():
            return found
    hint = "; name its folder with the option import_path" if name.startswith("/") else ""
    line = spec.lines().get(("meta", "imports"))
    raise file_error(spec.path, f"imports {name}, but that file was not found{hint}", line)


def note_users(specs: list[Spec]) -> None:
    for kind in (one for spec in specs for one in spec.top.with_inner()):
        for attribute in (*kind.seq.values(), *kind.instances.values()):
            for used in kind.types_of(attribute):
                used.users.append(kind)
                used.may_be_adopted |= "parent" in attribute
