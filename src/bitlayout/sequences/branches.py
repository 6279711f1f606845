"""A traced record as a tree of named values, each with the bits that hold it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.expressions.terms import NoValue
from bitlayout.compiler.patterns import Image, ones
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Computed,
    Reference,
    Repeat,
    Seek,
    Span,
    Varint,
    Within,
)
from bitlayout.compiler.site import Piece
from bitlayout.errors import DecodeError
from bitlayout.schema.faults import KeyPath
from bitlayout.schema.layouts import FieldSchema
from bitlayout.sequences import bits
from bitlayout.sequences.parts import UNFINISHED, Part
from bitlayout.sequences.trace import Trace


class Value(NamedTuple):
    """A number comes with its field and its raw bits, which tell apart what prints alike."""

    value: Any
    field: FieldPlan | None = None
    raw: int | None = None


class Branch(NamedTuple):
    """A field or an element. One that holds others makes each on demand, as arrays may be long."""

    path: KeyPath
    # In bits of the input. `start` is None if it takes none, and `end` if reading it failed.
    start: int | None = None
    end: int | None = None
    value: Value | None = None
    schema: FieldSchema | None = None
    fields: Callable[[], Iterator["Branch"]] | None = None
    element: Callable[[int], "Branch"] | None = None
    elements: int = 0

    def children(self) -> Iterator["Branch"]:
        if self.element:
            return map(self.element, range(self.elements))
        return self.fields() if self.fields else iter(())


def root_branch(trace: Trace) -> Branch:
    return _branch(trace, trace.root, (), trace.window[1])


def _branch(trace: Trace, part: Part, path: KeyPath, limit: int) -> Branch:
    """`limit` is the end of the window that `part` is in."""
    whole = Branch(path, part.start, None if part.end == UNFINISHED else part.end)
    match part.node:
        case Reference():
            return whole._replace(fields=partial(_fields, trace, part, path, limit))
        case Repeat(packed=packed):
            count = len(part.children) if not packed else part.found or 0

            def element(index: int) -> Branch:
                child = part.child(index) if packed else part.children[index]
                assert child
                return _branch(trace, child, (*path, index), limit)

            return whole._replace(element=element, elements=count)
        case Within() | Choice() if part.children and part.children[0]:
            inner = _branch(trace, part.children[0], path, limit if whole.end is None else part.end)
            return inner._replace(start=whole.start, end=whole.end)
        case Seek():
            followed = part.children[0] if part.children else None
            target, end = (followed, part.found[1]) if followed else trace.abandoned[part]
            return _branch(trace, target, path, end)
        case Computed():
            with suppress(NoValue, DecodeError):
                return Branch(path, value=Value(part.computed()))
            return Branch(path, value=Value(None))
        case _ if whole.end is None:
            return whole
        case Span():
            return whole._replace(value=Value(_span_value(trace, part)))
        case Block() | Varint():
            block = part.node.block if isinstance(part.node, Varint) else part.node
            plan = trace.engine.block_engine(block).plan
            fixed = _Fixed(part.start, plan, plan, part.image(), int)
            inner = fixed.field(plan.fields[block.field.name], path)
            return inner._replace(start=whole.start, end=whole.end)
    return whole._replace(value=Value(None))  # A case of nothing.


def _span_value(trace: Trace, part: Part) -> str | bytes:
    assert isinstance(part.node, Span)
    if trace.engine.plan.interpreted:
        return part.own_bytes().removesuffix(part.node.terminator)
    with suppress(Refusal):
        if part.node.charset:
            return part.node.charset.decode(part.blob())
    return part.blob()


def _fields(trace: Trace, layout: Part, path: KeyPath, limit: int) -> Iterator[Branch]:
    assert isinstance(layout.node, Reference)
    plan = layout.node.plan
    for step, part in zip(plan.steps, layout.children, strict=False):
        if part is None:
            continue
        if step.run:
            yield from _run(trace, part, step.run, path, limit)
        elif not isinstance(step.node, Seek) or part.children or part in trace.abandoned:
            branch = _branch(trace, part, (*path, step.names[0]), limit)
            yield branch._replace(schema=branch.schema or plan.declared.fields[step.names[0]])


def _run(trace: Trace, part: Part, block: Block, path: KeyPath, limit: int) -> Iterator[Branch]:
    """Of a run that is cut short, the fields that are whole."""
    data = bytes(trace.data[part.start // 8 : (part.start + block.width + 7) // 8])
    image = bits.read_block(data.ljust(block.width // 8 + 2, b"\0"), part.start % 8, block)
    plan = trace.engine.block_engine(block).plan
    for branch in _Fixed(part.start, plan, plan, image, int).fields(path):
        if branch.end is not None and branch.end <= limit:
            yield branch


class _Fixed(NamedTuple):
    """A fixed layout, inside the block that starts at bit `start`."""

    start: int
    block: Plan
    plan: Plan
    image: Image
    # Takes some bits of this layout's integer to the same bits of the block's.
    in_block: Callable[[int], int]

    def fields(self, path: KeyPath) -> Iterator[Branch]:
        present = (one for one in self.plan.fields.values() if self.plan.present(one, self.image))
        return (self.field(one, (*path, one.name)) for one in present)

    def field(self, field: FieldPlan, path: KeyPath) -> Branch:
        if not field.site.count:
            return self._element(field, path, 0)
        start, mask, _ = field.site.everywhere()
        return self._placed(path, field, self.in_block(mask << start))._replace(
            element=lambda index: self._element(field, (*path, index), index),
            elements=field.site.count,
        )

    def _placed(self, path: KeyPath, field: FieldPlan, mask: int) -> Branch:
        low = (mask & -mask).bit_length() - 1
        start, width = self.block.shape.renumbered(Piece(low, mask.bit_length() - low))
        return Branch(path, self.start + start, self.start + start + width, schema=field.schema)

    def _element(self, field: FieldPlan, path: KeyPath, index: int) -> Branch:
        def in_block(raw_mask: int) -> int:
            start, mask, _ = field.site.pattern(0, raw_mask, index)
            return self.in_block(mask << start)

        branch = self._placed(path, field, in_block(ones(field.site.width)))
        raw = field.read(self.image, index)
        if nested := field.nested:
            inner = self._replace(
                plan=nested.plan,
                image=nested.unwrap(raw),
                in_block=lambda mask: in_block(nested.wrap(mask)),
            )
            return branch._replace(fields=partial(inner.fields, path))
        try:
            return branch._replace(value=Value(field.conversion.decode(raw), field, raw))
        except Refusal:  # Text that won't decode; its bytes are beside it.
            return branch._replace(value=Value(None, None, raw))
