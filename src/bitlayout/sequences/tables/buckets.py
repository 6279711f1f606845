"""The shape of a sequential layout's table."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, get_args

from bitlayout.compiler.leaves import LeafField, leaves
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Computed,
    Node,
    Reference,
    Repeat,
    Seek,
    SequencePlan,
    Span,
    Varint,
    Within,
)
from bitlayout.errors import DecodeError, LayoutError
from bitlayout.schema.layouts import FieldSchema
from bitlayout.sequences.holders import block_of
from bitlayout.sequences.tables.computed import ValueType, value_type
from bitlayout.wording import shown, suggestion

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine

# `binary` is a layout inside itself. `size` is for a whole record, of which no more is wanted.
Kind = Literal["block", "span", "value", "binary", "size", "layout", "array", "choice"]
# Each bucket has three buffers, with an entry for each of its rows:
#   FLAGS    if it is optional, a byte that is 1 where it is present
#   OFFSETS  after a zero, an int32: where its elements end, or its bytes if those vary
#   DATA     a block's record, a `value`'s eight bytes, or else all the bytes end to end
FLAGS, OFFSETS, DATA = range(BUFFERS_IN_A_BUCKET := 3)
_MOST_BUCKETS = 100_000


@dataclass(frozen=True, eq=False)
class Bucket:
    """A node at one place in the table. It has the rows of the bucket around it, with zeros where
    it is absent; but the bucket inside an array has a row for each element."""

    kind: Kind
    number: int
    # It is inside any window and seek.
    node: Node
    is_optional: bool = False
    # One for each step, case or element. None for a case of nothing, and for what is not wanted.
    children: tuple["Bucket | None", ...] = ()
    schema: FieldSchema | None = None
    # Of a block: the fields that are wanted.
    leaves: tuple[LeafField, ...] = ()
    value_type: ValueType | None = None

    def buffer(self, which: int) -> int:
        return BUFFERS_IN_A_BUCKET * self.number + which

    @property
    def block(self) -> Block:
        block = block_of(self.node)
        assert block
        return block

    @property
    def row_bytes(self) -> int:
        """Of DATA, if every row has as many; else 0."""
        if self.kind == "block":
            return self.block.plan.shape.size
        return 8 if self.kind == "value" and self.value_type not in ("text", "bytes") else 0

    @property
    def has_sizes(self) -> bool:
        return self.kind not in ("layout", "choice") and not self.row_bytes


def buckets_in(top: Bucket) -> Iterator[Bucket]:
    yield top
    for child in filter(None, top.children):
        yield from buckets_in(child)


def lowered_buckets(top: Bucket) -> tuple[Any, ...]:
    """For `native/tables/buckets.c`."""
    return tuple(
        (
            get_args(Kind).index(one.kind),
            one.is_optional,
            get_args(ValueType).index(one.value_type or "int64"),
            one.row_bytes,
            tuple(child and child.number for child in one.children),
        )
        for one in sorted(buckets_in(top), key=lambda bucket: bucket.number)
    )


def native_tree_of(engine: "SequenceEngine") -> Any:
    """A raw codec has none of its own, but its records lie just as the interpreted ones do."""
    if not (engine.plan.interpreted and engine.is_native):
        return engine.tree
    binding = replace(engine.binding, plan=engine.plan.interpreted, engines={})
    return type(engine)(binding, engine.check, True).tree


def content(node: Node) -> Node:
    while isinstance(node, Within | Seek):
        node = node.inner
    return node


def _column_path(leaf: LeafField) -> tuple[str, ...]:
    """In its block. An array of layouts is one column, of lists of structs."""
    last = next((i for i, field in enumerate(leaf.chain) if field.site.count), len(leaf.chain))
    return tuple(field.name for field in leaf.chain[: last + 1])


def columns_of(layout: Bucket) -> Iterator[tuple[tuple[str, ...], tuple[Bucket, ...]]]:
    """For each column, the names of the fields that lead to it, and the buckets that do."""
    assert isinstance(layout.node, Reference)
    for step, child in zip(layout.node.plan.steps, layout.children, strict=True):
        if child and child.kind == "block":
            for path in dict.fromkeys(map(_column_path, child.leaves)):
                yield path, (child,)
        elif child and child.kind == "layout":
            for path, buckets in columns_of(child):
                yield (step.names[0], *path), (child, *buckets)
        elif child:
            yield step.names, (child,)


def nullable_columns(layout: Bucket) -> set[str]:
    """Those that some record may have no value for."""
    return {
        ".".join(path)
        for path, buckets in columns_of(layout)
        if any(one.is_optional for one in buckets)
        or any(
            leaf.is_nullable and _column_path(leaf) == path[len(buckets) - 1 :]
            for leaf in buckets[-1].leaves
        )
    }


def table_buckets(top: Reference, fields: tuple[str, ...] | None) -> tuple[Bucket, list[str]]:
    """With the names of the columns. A nested layout's name stands for all of its own."""
    whole = _Builder(top.plan).bucket(top, None, "")
    assert whole
    names = [".".join(path) for path, _ in columns_of(whole)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise LayoutError(f"two fields would both be the column {twice!r}; rename one")
    if fields is None:
        return whole, names
    chosen: dict[str, None] = {}
    for field in fields:
        found = [name for name in names if name == field or name.startswith(f"{field}.")]
        if not found:
            message = f"{top.plan.name} has no column {shown(field)}; {suggestion(field, names)}"
            raise DecodeError(message, field)
        chosen |= dict.fromkeys(found)
    return _Builder(top.plan).bucket(top, chosen, "") or Bucket("size", 0, top), list(chosen)


class _Builder:
    def __init__(self, plan: SequencePlan) -> None:
        self._name, self._count = plan.name, 0
        self._around: list[SequencePlan] = []

    def bucket(
        self,
        outer: Node,
        wanted: Collection[str] | None,
        prefix: str,
        name: str = "",
        is_optional: bool = False,
    ) -> Bucket | None:
        """`name` is that of a field of the innermost layout, whose columns start with `prefix`."""
        node, kind = content(outer), self._kind(content(outer))
        children: tuple[Bucket | None, ...] = ()
        own_leaves: tuple[LeafField, ...] = ()
        if block := block_of(node):
            own_leaves = tuple(
                leaf
                for leaf in leaves(block.plan)
                if wanted is None or prefix + ".".join(_column_path(leaf)) in wanted
            )
        elif isinstance(node, Reference) and kind == "layout":
            children = self._steps(node.plan, wanted, f"{prefix}{name}." if name else prefix)
        elif wanted is not None and prefix + name not in wanted:
            return None
        elif isinstance(node, Repeat):
            children = (self.bucket(node.element, None, "", name),)
        elif isinstance(node, Choice):
            cases = (case.node for case in node.cases)
            children = tuple(
                self.bucket(one, None, "", name, True) if one else None for one in cases
            )
        if wanted is not None and kind in ("block", "layout") and not (own_leaves or any(children)):
            return None
        self._count += 1
        if self._count > _MOST_BUCKETS:
            raise LayoutError(f"a table of {self._name} would have over {_MOST_BUCKETS:,} parts")
        schema = self._around[-1].declared.fields[name] if name else None
        typed = value_type(node, self._around[-1]) if isinstance(node, Computed) else None
        is_optional |= kind == "value"
        return Bucket(kind, self._count - 1, node, is_optional, children, schema, own_leaves, typed)

    def _steps(
        self, plan: SequencePlan, wanted: Collection[str] | None, prefix: str
    ) -> tuple[Bucket | None, ...]:
        self._around.append(plan)
        found = [
            self.bucket(step.node, wanted, prefix, step.names[0], step.when is not None)
            for step in plan.steps
        ]
        self._around.pop()
        return tuple(found)

    def _kind(self, node: Node) -> Kind:
        match node:
            case Block() | Varint():
                return "block"
            case Span():
                return "span"
            case Repeat():
                return "array"
            case Choice():
                return "choice"
            case Reference(plan):
                is_in_itself = any(plan.declared is one.declared for one in self._around)
                return "binary" if is_in_itself else "layout"
        return "value"
