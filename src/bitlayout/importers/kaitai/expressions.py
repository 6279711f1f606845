"""Kaitai's expressions as ours. The compiler checks the result, so this keeps few types."""

import keyword
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lark import Tree

from bitlayout.importers.kaitai import sizes, syntax
from bitlayout.importers.kaitai.losses import Losses
from bitlayout.importers.kaitai.specs import TEXT, Keys, Type, stated_types
from bitlayout.importers.kaitai.syntax import Unsupported
from bitlayout.schema import limits

# The field in which a layout keeps the size of its stream, where an expression wants that.
STREAM_SIZE = "_io_size"
# Among the aliases, it says that the stream is still that of an imported root.
ROOT_STREAM = "_root._io"
_ONE_BYTE_CHARSETS = ("ASCII", "ISO-8859-1")
_DEEPEST_ALIAS = 16


class Value(NamedTuple):
    """`kind` is `scalar` for all that a `value` can hold but text."""

    text: str
    kind: str = "scalar"
    # Of a `layout`: what it may be, and where it is known, the layout around it.
    types: tuple[Type, ...] = ()
    outer: "Value | None" = None
    # Of an `array`, its element; of a `stream`, its layout.
    inner: "Value | None" = None
    # Of `text`; and of bytes that stand for text, which are `encoded`.
    charset: str | None = None
    constant: Any = None

    @property
    def is_storable(self) -> bool:
        return self.kind in ("scalar", "text")


def constant(value: Any) -> Value:
    text = hex(value) if type(value) is int and value > 1 << 64 else repr(value)
    return Value(text, "text" if isinstance(value, str) else "scalar", constant=value)


def joined(owner: str, name: str) -> str:
    """`item`, `parent` and `root` are words of ours, and some names are Python's."""
    is_spelt = name.isidentifier() and not keyword.iskeyword(name) and name != "item"
    return f"{owner}{owner and '.'}{name if is_spelt else f'field({name!r})'}"


@dataclass(frozen=True)
class Context:
    """Where an expression stands. `this` leads from the layout that will hold it to its type."""

    kind: Type
    this: Value
    losses: Losses
    # Parameters that no field can hold, and `_root` and `_parent` where those are not ours.
    aliases: Mapping[str, Value | None] = field(default_factory=dict)
    item: Value | None = None
    # Where the stream stands: `position()` if that says so, None if nothing does.
    position: str | None = None
    # The members of this type that have been read, for the caller to put them in order.
    needs: set[str] = field(default_factory=set)
    depth: int = 0
    may_be_inside_a_byte: bool = True

    def text(self, stated: object) -> str:
        return _bare(storable(self.value(stated)).text)

    def value(self, stated: object) -> Value:
        tree = stated if isinstance(stated, Tree) else syntax.expression(stated)
        try:
            found: Value = getattr(self, f"_{tree.data}")(*tree.children)
        except RecursionError:
            raise Unsupported("it is nested too deeply") from None
        if len(found.text) > limits.EXPRESSION_LENGTH:
            raise Unsupported(f"written out, it passes {limits.EXPRESSION_LENGTH:,} characters")
        return found

    def _operand(self, tree: Tree[Any]) -> str:
        return storable(self.value(tree)).text

    def _integer(self, token: str) -> Value:
        return constant(syntax.integer_of(token))

    def _float(self, token: str) -> Value:
        return constant(float(token))

    def _string(self, *tokens: str) -> Value:
        return constant("".join(map(syntax.string_of, tokens)))

    def _formatted(self, token: str) -> Value:
        raise Unsupported("it formats text")

    def _array(self, items: Tree[Any]) -> Value:
        numbers = [self.value(item).constant for item in items.children]
        if not all(type(number) is int and 0 <= number < 256 for number in numbers):
            raise Unsupported("it makes an array")
        return constant(bytes(numbers))

    def _ternary(self, test: Tree[Any], then: Tree[Any], otherwise: Tree[Any]) -> Value:
        first, second = self.value(then), self.value(otherwise)
        if not (first.is_storable and second.is_storable):
            raise Unsupported("it chooses between layouts, arrays or streams")
        return Value(f"({first.text} if {self._operand(test)} else {second.text})", first.kind)

    def _either(self, left: Tree[Any], right: Tree[Any]) -> Value:
        return Value(f"({self._operand(left)} or {self._operand(right)})")

    def _both(self, left: Tree[Any], right: Tree[Any]) -> Value:
        return Value(f"({self._operand(left)} and {self._operand(right)})")

    def _negated(self, operand: Tree[Any]) -> Value:
        return Value(f"(not {self._operand(operand)})")

    def _comparison(self, left: Tree[Any], sign: Tree[Any], right: Tree[Any]) -> Value:
        first, second = self.value(left), self.value(right)
        first, second = comparable(first, second), comparable(second, first)
        return Value(f"({first.text} {sign.children[0]} {second.text})")

    def _binary(self, left: Tree[Any], sign: str, right: Tree[Any]) -> Value:
        sign = "//" if sign == "/" else sign
        return Value(f"({self._operand(left)} {sign} {self._operand(right)})")

    def _unary(self, sign: str, operand: Tree[Any]) -> Value:
        found = self.value(operand)
        if sign == "-" and type(found.constant) in (int, float):
            return constant(-found.constant)
        return Value(f"({sign}{storable(found).text})")

    def _size_of(self, word: str, path: Tree[Any]) -> Value:
        bits = sizes.bits_of_type(self.kind, "::".join(syntax.names_in(path)))
        return constant(bits if word.startswith("bit") else (bits + 7) // 8)

    def _path(self, *tokens: str) -> Value:
        *enum, name = map(str, tokens)
        if enum:
            for number, label in self.kind.enum_named(enum).items():
                if label["id"] == name:
                    return constant(number)
            raise Unsupported(f"{'::'.join(enum)} has no label {name}")
        if name in ("true", "false"):
            return constant(name == "true")
        if name == "_index":
            return Value("index()")
        if name == "_" and self.item:
            return self.item
        if name in self.aliases:
            if (alias := self.aliases[name]) is None:
                raise Unsupported(f"{name} is not known here")
            return alias
        return self._of_layout(self.this, name)

    def _cast(self, operand: Tree[Any], path: Tree[Any], *brackets: object) -> Value:
        found = self.value(operand)
        if found.kind != "layout":
            return found
        return found._replace(types=(self.kind.type_named(syntax.names_in(path)),))

    def _element(self, operand: Tree[Any], index: Tree[Any]) -> Value:
        return _element_of(self.value(operand), _bare(self._operand(index)))

    def _method(self, operand: Tree[Any], name: str, arguments: Tree[Any]) -> Value:
        found, constants = self.value(operand), [self.value(a).constant for a in arguments.children]
        if name == "to_s" and found.kind == "scalar" and list(map(type, constants)) == [str]:
            return Value(found.text, "encoded", charset=constants[0])
        raise Unsupported(f"it calls {name}")

    def _member(self, operand: Tree[Any], token: str) -> Value:
        name = str(token)
        if name == "_sizeof":
            return self._size_of_field(operand)
        if name == "_io" and operand.children == ["_root"] and ROOT_STREAM in self.aliases:
            return self._of_layout(self.this, "_io")
        owner = self.value(operand)
        match owner.kind, name:
            case "layout", _:
                return self._of_layout(owner, name)
            case "stream", "size" | "pos" | "eof":
                return self._of_stream(owner, name)
            case "array", "first" | "last":
                return _element_of(owner, "0" if name == "first" else "-1")
            case "array" | "scalar", "size" | "length":
                return Value(f"len({owner.text})")
            case "text", "length" if owner.charset in _ONE_BYTE_CHARSETS:
                return Value(f"len({owner.text})")
            case "scalar", "to_i":  # The sum makes a number of a bool, and refuses a float.
                return owner if type(owner.constant) is int else Value(f"({owner.text} + 0)")
        raise Unsupported(f"it takes .{name}")

    def _size_of_field(self, operand: Tree[Any]) -> Value:
        holder = self.value(operand.children[0]) if operand.data == "member" else self.this
        for kind in holder.types if operand.data in ("member", "path") else ():
            if attribute := kind.members.get(str(operand.children[-1])):
                unconditional = {key: value for key, value in attribute.items() if key != "if"}
                return constant((sizes.bits_of(kind, unconditional) + 7) // 8)
        raise Unsupported("it takes the size of something that varies")

    def _of_stream(self, stream: Value, name: str) -> Value:
        layout = stream.inner
        assert layout
        if name != "size" and (layout.text != self.this.text or self.position is None):
            raise Unsupported("it asks where a stream stands when it is read, which varies")
        if name == "eof":
            if self.may_be_inside_a_byte:
                raise Unsupported("it asks for the end of a stream of bits")
            return Value("(remaining() == 0)")
        if name == "pos" and self.position:
            return Value(self.position)
        self.losses.want_stream_size(layout.types)
        size = joined(layout.text, STREAM_SIZE)
        return Value(size if name == "size" else f"({size} - remaining())")

    def _of_layout(self, owner: Value, name: str) -> Value:
        if name == "_io":
            return Value(owner.text, "stream", inner=owner)
        if name == "_sizeof" and owner.types:
            kind = owner.types[0]
            return constant((sizes.bits_of_type(kind, kind.name) + 7) // 8)
        if name == "_root":
            return self._path("_root") if "_root" in self.aliases else self._our_root()
        if name == "_parent":
            return parent_of(owner)
        holders = [kind for kind in owner.types if name in kind.members]
        if not holders:
            raise Unsupported(f"there is no field {name}")
        if owner.text == self.this.text:
            self.needs.add(name)
        kind = holders[0]
        attribute, found = kind.members[name], Value(joined(owner.text, name))
        if "value" in attribute and (kind, name) in self.losses.aliased:
            return self._inside(kind, owner).value(attribute["value"])
        if (kind, name) in self.losses.reasons or (kind, name) in self.losses.aliased:
            raise Unsupported(f"it needs {name}, which is left out or not decoded")
        if "value" in attribute:
            return found._replace(kind="text" if (kind, name) in self.losses.texts else "scalar")
        element = element_value(kind, attribute, found.text, owner)
        others = (one for other in holders[1:] for one in other.types_of(other.members[name]))
        element = element._replace(types=(*element.types, *others))
        return Value(found.text, "array", inner=element) if "repeat" in attribute else element

    def _our_root(self) -> Value:
        if "root" in self.kind.members:
            raise Unsupported("a field called root hides the root")
        return Value("root", "layout", (self.kind.spec.top,))

    def _inside(self, kind: Type, this: Value) -> "Context":
        """That of an instance which stands for something else, and is written out at each use."""
        if self.depth > _DEEPEST_ALIAS:
            raise Unsupported("its instances lead back to each other")
        is_own = this.text == self.this.text
        aliases = (
            self.aliases if is_own else {n: v for n, v in self.aliases.items() if n == "_root"}
        )
        if kind.spec is not self.kind.spec:
            aliases = {"_root": None}
        needs = self.needs if is_own else set()
        return Context(kind, this, self.losses, aliases, needs=needs, depth=self.depth + 1)


_NOT_STORABLE = {
    "layout": "it is another name for a layout",
    "array": "it is another name for an array",
    "stream": "it is a stream",
    "encoded": "it decodes bytes as text",
}


def storable(value: Value) -> Value:
    if not value.is_storable:
        raise Unsupported(_NOT_STORABLE[value.kind])
    return value


def _bare(text: str) -> str:
    """Without the brackets around all of it."""
    depth = 0
    for index, char in enumerate(text if "'" not in text and '"' not in text else ""):
        depth += (char == "(") - (char == ")")
        if not depth:
            return text[1:-1] if index == len(text) - 1 and index else text
    return text


def parent_of(layout: Value) -> Value:
    if layout.outer:
        return layout.outer
    is_hidden = any(
        "parent" in k.members or (layout.text and k.may_be_adopted) for k in layout.types
    )
    if is_hidden or layout.text.replace("parent", "").strip("."):
        raise Unsupported("its _parent can't be named from here")
    users = tuple(dict.fromkeys(user for kind in layout.types for user in kind.users))
    return Value(joined(layout.text, "parent"), "layout", users)


def element_value(kind: Type, attribute: Keys, text: str, owner: Value) -> Value:
    if types := kind.types_of(attribute):
        return Value(text, "layout", tuple(types), None if "parent" in attribute else owner)
    if any(stated in TEXT for stated in stated_types(attribute)):
        charset = str(attribute.get("encoding") or kind.setting("encoding")).upper()
        return Value(text, "text", charset=charset)
    return Value(text)


def _element_of(array: Value, index: str) -> Value:
    if array.kind != "array" or array.inner is None:
        raise Unsupported("it takes a single byte of some bytes")
    return array.inner._replace(text=f"{array.text}[{index}]")


def comparable(one: Value, other: Value) -> Value:
    """Text that is compared with decoded bytes is encoded instead."""
    if other.kind == "encoded" and isinstance(one.constant, str):
        try:
            return constant(one.constant.encode(str(other.charset)))
        except (LookupError, UnicodeError):
            raise Unsupported(f"{one.text} is not text in {other.charset}") from None
    return (
        one if one.kind == "encoded" and isinstance(other.constant, str | bytes) else storable(one)
    )
