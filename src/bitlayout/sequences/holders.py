"""How an expression finds a value, in a record that was read and in one that is being packed."""

from collections.abc import Iterator
from typing import Any, Self

from bitlayout.compiler.expressions.terms import NoValue, Reading
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Computed,
    Node,
    Reference,
    Repeat,
    Seek,
    Span,
    Varint,
    Within,
)
from bitlayout.engines.operands import absent, checked_index, popcount
from bitlayout.schema.faults import KeyPath


class Holder:
    """One occurrence of a node. It is child number `index` of its parent.

    A layout has a child for each step, an array for each element, and the rest one at most.
    """

    __slots__ = ("index", "node", "parent")
    node: Node
    parent: "Holder | None"
    index: int

    def child(self, index: int) -> "Holder | None":
        """None for an absent field and for a case of nothing."""
        raise NotImplementedError

    def count(self) -> int:
        """An array's elements."""
        raise NotImplementedError

    def operand(self, reading: Reading, path: KeyPath) -> Any:
        """A field of a block, by its path in that."""
        raise NotImplementedError

    def blob(self) -> bytes:
        """The bytes of a span's value."""
        raise NotImplementedError

    def computed(self) -> Any:
        """It raises `NoValue` if there is none."""
        raise NotImplementedError

    def itself(self) -> "Holder":
        """What stands for it when it is read."""
        return self

    def content(self) -> "Holder | None":
        """What is inside any window, choice and seek."""
        holder: Holder | None = self.itself()
        while holder and isinstance(holder.node, (Within, Choice, Seek)):
            holder = holder.child(0)
            holder = holder and holder.itself()
        return holder

    def outwards(self: Self) -> Iterator[Self]:
        holder: Any = self
        while holder:
            yield holder
            holder = holder.parent

    def layouts(self: Self) -> list[Self]:
        """The layout that it is or is in, and then those around that."""
        return [holder for holder in self.outwards() if isinstance(holder.node, Reference)]

    @property
    def path(self) -> KeyPath:
        """A run has no name of its own, so it has its layout's path."""
        steps: list[str | int] = []
        for holder in self.outwards():
            match holder.parent and holder.parent.node:
                case Reference(plan) if not plan.steps[holder.index].run:
                    steps.append(plan.steps[holder.index].names[0])
                case Repeat() if holder.index >= 0:
                    steps.append(holder.index)
        return tuple(reversed(steps))


# The index of a size's or a count's prefix, which is no child.
PREFIX = -1


def block_of(node: Node) -> Block | None:
    return node.block if isinstance(node, Varint) else node if isinstance(node, Block) else None


def element_index(anchor: Holder, item: Holder | None) -> int:
    for holder in (item or anchor).outwards():
        if holder.parent and isinstance(holder.parent.node, Repeat):
            return holder.index
    raise NoValue("index() is only known inside an array")


def start_of(reading: Reading, anchor: Holder, item: Holder | None = None) -> Holder:
    if reading.start == "item":
        assert item
        return item
    layouts = anchor.layouts()
    level = -1 if reading.start == "root" else reading.start
    if level >= len(layouts):
        raise NoValue("no layout is around this one")
    return layouts[level]


def descend(holder: Holder, path: KeyPath, reading: Reading) -> tuple[Holder, KeyPath]:
    """The holder of the field at `path`; or of the block that it is in, and the rest of the way."""
    while path:
        found, step = holder.content(), path[0]
        match found and found.node, step:
            case Block() | Varint(), _:
                break
            case Reference(plan), str() if found and step in plan.step_of:
                index = plan.step_of[step]
                inner = found.child(index)
                path = path if plan.steps[index].run else path[1:]
            case Repeat(), int() if found:
                inner, path = found.child(checked_index(step, found.count(), reading)), path[1:]
            case _:
                inner = None
        if inner is None:
            raise absent(reading)
        holder = inner
    return holder, path


def read(start: Holder, reading: Reading, path: KeyPath) -> Any:
    outer, path = descend(start, path, reading)
    holder = outer.content()
    if holder is None:
        raise absent(reading)
    if block := block_of(holder.node):
        return holder.operand(reading, path if block.is_run else (block.field.name, *path))
    match holder.node:
        case Repeat() if reading.measure == "len":
            return holder.count()
        case Repeat() if reading.measure == "popcount":
            elements = range(holder.count())
            return popcount([read(holder, reading, (i,)) for i in elements], reading)
        case Span() if reading.measure == "len":
            return len(holder.blob())
        case Span(charset=charset) if reading.kind == ("text" if charset else "bytes"):
            return charset.decode(holder.blob()) if charset else holder.blob()
        case Computed():
            value = holder.computed()
            if reading.measure != "len":
                return value
            return len(value.encode(errors="surrogateescape") if isinstance(value, str) else value)
    raise absent(reading)
