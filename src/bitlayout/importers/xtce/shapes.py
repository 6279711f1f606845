"""What a container holds, once its references are followed and before it is a layout."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.importers.imported import Keys, Origin
from bitlayout.importers.xtce.tree import Item
from bitlayout.importers.xtce.types import FieldType

# A parameter's entry, after those of the groups that it is in.
Path: TypeAlias = tuple["Entry", ...]


class Among(NamedTuple):
    """The parameter's stored number is one of `numbers`."""

    path: Path
    numbers: NumberSet


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Condition", ...]


Condition: TypeAlias = Among | AllOf | AnyOf
ALWAYS, NEVER = AllOf(()), AnyOf(())


class Linear(NamedTuple):
    """Of a parameter's stored number."""

    path: Path
    slope: int
    intercept: int


class Lookup(NamedTuple):
    """The number beside the first condition that holds."""

    choices: tuple[tuple[Condition, int], ...]
    default: int | None


Amount: TypeAlias = int | Linear | Lookup


class Span(NamedTuple):
    """Text or bytes that no fixed field can hold."""

    keys: Keys
    # Of the whole buffer; None if the value's own end is the buffer's.
    bits: Amount | None
    # Of a size that is stored before the value.
    tag_bits: int = 0


class Group(NamedTuple):
    """An aggregate or a container. Its entries count their bits from its start."""

    entries: tuple["Entry", ...]
    width: int | None
    is_fixed: bool
    # How many entries it stands for, with those of its own groups.
    weight: int


class Array(NamedTuple):
    """It is flat, with the product of its `counts` for a length."""

    element: FieldType | Span | Group
    counts: tuple[Amount, ...]

    @property
    def length(self) -> int | None:
        """None if the packet says."""
        total = 1
        for count in self.counts:
            if not isinstance(count, int):
                return None
            total *= count
        return total


Shape: TypeAlias = FieldType | Span | Group | Array


@dataclass(frozen=True, eq=False)
class Entry:
    """One occurrence of a parameter, a member or a container."""

    # What references know it by: a member has only a name.
    key: Item | str
    name: str
    origin: Origin
    description: str | None
    shape: Shape = field(repr=False)
    # Its first bit, from the top of the first byte. And its distance from where the entry before
    # left off. Either may vary, and is then None, but not both.
    start: int | None = 0
    skip: int | None = 0
    condition: Condition = ALWAYS

    @property
    def end(self) -> int | None:
        width = width_of(self.shape)
        is_known = self.condition == ALWAYS
        return None if self.start is None or width is None or not is_known else self.start + width

    @property
    def is_fixed(self) -> bool:
        return self.end is not None and is_fixed(self.shape)


def width_of(shape: Shape) -> int | None:
    if isinstance(shape, Span):
        return shape.bits if isinstance(shape.bits, int) else None
    if isinstance(shape, Array):
        width = width_of(shape.element)
        return None if width is None or shape.length is None else width * shape.length
    return shape.width


def is_fixed(shape: Shape) -> bool:
    """Whether a fixed layout can hold it."""
    if isinstance(shape, Array):
        return bool(shape.length) and is_fixed(shape.element)
    return shape.is_fixed if isinstance(shape, Group) else not isinstance(shape, Span)


def weight_of(shape: Shape) -> int:
    inner = shape.element if isinstance(shape, Array) else shape
    return 1 + (inner.weight if isinstance(inner, Group) else 0)


def array_of(shape: Shape, counts: tuple[Amount, ...]) -> Array:
    if isinstance(shape, Array):
        return Array(shape.element, (*counts, *shape.counts))
    return Array(shape, counts)


def all_of(*parts: Condition) -> Condition:
    kept = tuple(part for part in parts if part != ALWAYS)
    return NEVER if NEVER in kept else kept[0] if len(kept) == 1 else AllOf(kept)


def any_of(*parts: Condition) -> Condition:
    kept = tuple(part for part in parts if part != NEVER)
    return ALWAYS if ALWAYS in kept else kept[0] if len(kept) == 1 else AnyOf(kept)
