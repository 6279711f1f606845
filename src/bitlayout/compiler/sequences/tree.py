"""The compiled form of a sequential layout: a closed set of nodes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from bitlayout.checksums import Algorithm
from bitlayout.compiler.charsets import Charset
from bitlayout.compiler.expressions.terms import Expression, Reading, Requirement
from bitlayout.compiler.fast_forms import Padding
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.schema.checksums import ChecksumSchema
from bitlayout.schema.layouts import FieldSchema, LayoutSchema, VarintEncoding


@dataclass(frozen=True, eq=False)
class Block:
    """Fields of fixed size, as a fixed layout of their own. It may start at any bit."""

    plan: Plan
    # It holds bytes, text or something in a byte order of its own, so it must start on a byte.
    on_byte: bool
    # It is a run of its layout's fields. Otherwise it reads as its one field.
    is_run: bool = False
    # The keys of the cases that it is in, outermost first.
    cases: tuple[str, ...] = ()
    is_prefix: bool = False

    @property
    def width(self) -> int:
        return self.plan.shape.width

    @cached_property
    def field(self) -> FieldPlan:
        return next(iter(self.plan.fields.values()))


@dataclass(frozen=True, eq=False)
class Varint:
    """Seven bits in each byte. `block` gives the number its width and its meaning."""

    block: Block
    encoding: VarintEncoding

    @property
    def is_signed(self) -> bool:
        return self.block.field.schema.type == "int"


@dataclass(frozen=True, eq=False)
class Span:
    """Bytes or text, up to the terminator or else to the end of the window."""

    schema: FieldSchema
    # None for bytes.
    charset: Charset | None
    padding: Padding | None
    terminator: bytes
    # These are the value's bytes.
    const: bytes | None
    default: bytes | None


@dataclass(frozen=True, eq=False)
class Reference:
    """Another sequential layout, or one that this is inside of."""

    plan: "SequencePlan"
    # As a block's.
    cases: tuple[str, ...] = ()


# A size or a count is worked out, or else is a prefix: a number that is stored just before.
Extent: TypeAlias = Expression | Block | Varint


@dataclass(frozen=True, eq=False)
class Repeat:
    """An array. It ends at its count, or with `until`, or if it `fills`, with its window."""

    element: "Node"
    count: Extent | None
    until: Expression | None
    fills: bool
    default: tuple[Any, ...] | None = None

    @cached_property
    def packed(self) -> Block | None:
        """The element, if arithmetic alone says where each one is."""
        return self.element if isinstance(self.element, Block) and not self.until else None


@dataclass(frozen=True, eq=False)
class Within:
    """A window of whole bytes, which `inner` must use up unless it may leave a `rest`."""

    size: Extent
    inner: "Node"
    rest: bool
    key: Literal["size", "fill"]


class Case(NamedTuple):
    # As its key is spelt in a table: a label, text, hex, a decimal number or `_`.
    name: str
    node: "Node | None"


@dataclass(frozen=True, eq=False)
class Choice:
    """A `switch`. `index_of` leads from a key's value to a case, and `otherwise` takes the rest."""

    key: Expression
    cases: tuple[Case, ...]
    index_of: Mapping[Any, int]
    otherwise: int | None


@dataclass(frozen=True, eq=False)
class Computed:
    expression: Expression


@dataclass(frozen=True, eq=False)
class Seek:
    """`inner` lies at a byte of the window, or of that of the field or layout `origin`."""

    offset: Expression
    origin: Reading | None
    inner: "Node"


Node: TypeAlias = Block | Varint | Span | Reference | Repeat | Within | Choice | Computed | Seek


@dataclass(frozen=True, eq=False)
class Step:
    """One field, or a run of fixed ones. Its parts apply in this order."""

    names: tuple[str, ...]
    when: Expression | None
    skip: int
    # In bytes, from the layout's start.
    align: int | None
    node: Node

    @property
    def run(self) -> Block | None:
        return self.node if isinstance(self.node, Block) and self.node.is_run else None


class SequenceChecksum(NamedTuple):
    """A field of the run at `step`, which holds a checksum of its layout's bytes."""

    step: int
    field: FieldPlan
    algorithm: Algorithm
    schema: ChecksumSchema


@dataclass(eq=False, repr=False)
class SequencePlan:
    """One sequential layout, at the places where its names mean the same.

    A layout may hold itself, so the compiler makes the plan first and fills it in afterwards.
    """

    name: str
    # As it was declared; and with those layouts written in place that don't hold themselves.
    declared: LayoutSchema
    schema: LayoutSchema
    # The layouts that `schema` still names.
    named: Mapping[str, LayoutSchema]
    # It or a layout inside it may name what is around it.
    looks_outward: bool
    steps: list[Step] = field(default_factory=list)
    # The index of each field's step, in declared order.
    step_of: dict[str, int] = field(default_factory=dict)
    requires: tuple[Requirement, ...] = ()
    checksums: tuple[SequenceChecksum, ...] = ()
    least_bits: int = 0
    # Why it can be read only inside another layout, if so.
    needs: str | None = None
    # In a raw plan, the one that it is a copy of. Its values are read as they are stored.
    interpreted: "SequencePlan | None" = None

    @property
    def is_msb_first(self) -> bool:
        return self.declared.bit_order == "msb0"

    @property
    def align(self) -> int | None:
        return self.declared.align

    def __repr__(self) -> str:
        return f"<plan of {self.name!r}: sequential, {len(self.step_of)} fields>"


def children(node: Node) -> Iterator[Node]:
    """The nodes directly inside one, a prefix first. Those of a `Reference` are its plan's."""
    match node:
        case Varint():
            yield node.block
        case Reference():
            yield from (step.node for step in node.plan.steps)
        case Repeat(inner, extent) | Within(extent, inner):
            if isinstance(extent, (Block, Varint)):
                yield extent
            yield inner
        case Choice():
            yield from (case.node for case in node.cases if case.node)
        case Seek():
            yield node.inner


def nodes_of(top: Node, into_windows: bool = True) -> Iterator[Node]:
    """`top` and every node that it leads to, with each layout entered once."""
    waiting, entered = [top], set()
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Reference):
            if node.plan in entered:
                continue
            entered.add(node.plan)
        if into_windows or not isinstance(node, Within):
            waiting += reversed(list(children(node)))


def plans_of(plan: SequencePlan) -> list[SequencePlan]:
    """`plan` and all the sequential layouts inside it."""
    references = (node for node in nodes_of(Reference(plan)) if isinstance(node, Reference))
    return list(dict.fromkeys(reference.plan for reference in references))


def least_bits(node: Node | None) -> int:
    """A bound below what one takes in its sequence."""
    match node:
        case Block():
            return node.width
        case Varint():
            return 8
        case Span():
            return 8 * len(node.terminator)
        case Reference():
            return node.plan.least_bits
        case Repeat(count=Block() | Varint() as prefix):
            return least_bits(prefix)
        case Within(size=Block() | Varint() as prefix):
            return least_bits(prefix) + least_bits(node.inner)
        case Within():
            return least_bits(node.inner)
        case Choice():
            return min(least_bits(case.node) for case in node.cases)
    return 0
