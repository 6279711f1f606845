"""Given columns as the buffers that `native/tables/pack_rows.c` reads, some for each bucket."""

from collections.abc import Iterator, Mapping
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from bitlayout.columns.pack import Packer
from bitlayout.columns.programs import Programs
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.sequences.roles import seeks_in_window
from bitlayout.compiler.sequences.tree import Block, Choice, Reference, Span, plans_of
from bitlayout.engines.factory import engine_for
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.lowered_leaves import slots_of
from bitlayout.sequences.tables.buckets import Bucket
from bitlayout.sequences.tables.cells import Cells, Irregular
from bitlayout.sequences.tables.given_rows import by_field

# One column, or those of a nested layout by the rest of their names.
Given = Cells | Mapping[str, Cells]
_GIVEN, _DOUBTFUL = np.uint8(1), np.uint8(2)


class Feed(NamedTuple):
    rows: int
    # For each row, whether it is _GIVEN, and whether it is _DOUBTFUL and so left to Python.
    # None if all are given and none is doubtful.
    states: Array | None = None
    # Into `data` or into the rows of an array's elements.
    offsets: Array | None = None
    # A block's records, or else bytes end to end.
    data: Any = None
    # A bit for each of a block's slots that has no column.
    open: int = 0


class Feeder:
    def __init__(self, engine: SequenceEngine) -> None:
        self._engine = engine
        self._checksums = {
            one.field for plan in plans_of(engine.top.plan) for one in plan.checksums
        }
        self._packer = cache(self._new_packer)

    def feeds(
        self, top: Bucket, columns: Mapping[str, Cells], rows: int, threads: int | None
    ) -> tuple[Feed | None, ...]:
        """By the number of each bucket; None for one that is left out. It may raise `Irregular`."""
        making = _Making(self, [None] * (top.number + 1), threads)
        making.add(top, columns, rows)
        making.feeds[top.number] = Feed(rows)
        return tuple(making.feeds)

    def _new_packer(self, block: Block) -> Packer:
        """It checks nothing, since the whole record is read back."""
        engine = engine_for(self._engine.binding.inners.blocks[block], "none", True)
        return Programs(engine).packer

    def of_block(
        self, block: Block, fields: Mapping[str, Given], rows: int, threads: int | None
    ) -> Feed:
        plan = self._engine.binding.inners.blocks[block].plan
        leaves = {
            name: (field, cells)
            for outer, given in fields.items()
            for name, field, cells in _leaves(plan.fields[outer], given)
        }
        columns = {}
        for name, (field, cells) in leaves.items():
            if field.missing and cells.has_omissions:
                raise Irregular  # There a null is a value, and so no omission.
            columns[name] = (
                cells.column().of_an_enum() if field.conversion.labels else cells.column()
            )
        data, doubtful = self._packer(block).at_once(columns, rows, threads)
        open_slots = 0
        for bit, slot in enumerate(slots_of(block, self._engine.roles, self._checksums) or ()):
            name = ".".join(step for step in slot.path if isinstance(step, str))
            if name not in leaves:
                open_slots |= 1 << bit
            elif (gaps := _gaps(leaves[name][1], len(slot.path) > name.count(".") + 1)) is not None:
                doubtful = gaps if doubtful is None else doubtful | gaps
        present = _any_present([_present(one) for one in fields.values()])
        return Feed(rows, _states(present, doubtful, rows), data=data, open=open_slots)

    def of_span(self, span: Span, cells: Cells) -> tuple[Array, Any]:
        if self._engine.plan.interpreted and span.padding:
            raise Irregular
        charset = None if self._engine.plan.interpreted else span.charset
        try:
            return cells.blobs(charset.encode if charset else None, not (charset and charset.name))
        except Refusal:
            raise Irregular from None


class _Making(NamedTuple):
    feeder: Feeder
    feeds: list[Feed | None]
    threads: int | None

    def add(self, bucket: Bucket | None, given: Given, rows: int) -> None:
        if bucket and bucket.kind != "value" and rows:
            self.feeds[bucket.number] = self._feed(bucket, given, rows)

    def _feed(self, bucket: Bucket, given: Given, rows: int) -> Feed:
        node = bucket.node
        if bucket.kind == "block":
            own: Any = given if bucket.block.is_run else {bucket.block.field.name: given}
            return self.feeder.of_block(bucket.block, own, rows, self.threads)
        if isinstance(node, Choice):
            return self._of_choice(bucket, node, _members(given), rows)
        if isinstance(node, Reference) and bucket.kind == "layout":
            fields = _by_field(given, node.plan.step_of)
            for step, child in zip(node.plan.steps, bucket.children, strict=True):
                if own := {name: fields[name] for name in step.names if name in fields}:
                    inner: Any = own if step.run else own[step.names[0]]
                    self.add(child, inner, rows)
            return Feed(rows, _states(_present(given), None, rows))
        if not isinstance(given, Cells) or (bucket.kind == "binary" and seeks_in_window(node)):
            raise Irregular
        states = _states(given.present(), None, rows)
        if bucket.kind == "array":
            offsets, items = given.items()
            self.add(bucket.children[0], items, len(items))
            return Feed(rows, states, offsets)
        if isinstance(node, Span):
            return Feed(rows, states, *self.feeder.of_span(node, given))
        return Feed(rows, states, *given.blobs(None, False))

    def _of_choice(
        self, bucket: Bucket, node: Choice, cells: Mapping[str, Cells], rows: int
    ) -> Feed:
        cases = {case.name: one for case, one in zip(node.cases, bucket.children, strict=True)}
        if not cells.keys() <= cases.keys():
            raise Irregular
        present, twice = np.zeros((2, rows), bool)
        for name, given in cells.items():
            self.add(cases[name], given, rows)
            own = given.present()
            twice |= present if own is None else present & own
            present |= True if own is None else own
        return Feed(rows, _states(present, twice, rows))


def _members(given: Given) -> Mapping[str, Cells]:
    return given.members() if isinstance(given, Cells) else given


def _by_field(given: Given, fields: Mapping[str, Any]) -> dict[str, Given]:
    members = _members(given)
    if any(str(name).partition(".")[0] in members.keys() - {name} for name in members):
        raise Irregular
    found = by_field(members, fields, ())
    if not found.keys() <= fields.keys():
        raise Irregular
    return found


def _leaves(field: FieldPlan, given: Given) -> Iterator[tuple[str, FieldPlan, Cells]]:
    """The columns that a fixed layout has for one field, in which each leaf has its own lists."""
    if not isinstance(given, Cells) and (field.site.count or not field.inner):
        raise Irregular
    if not field.inner:
        assert isinstance(given, Cells)
        yield field.name, field, given
        return
    lists = given if field.site.count and isinstance(given, Cells) else None
    fields = _by_field(lists.items()[1] if lists is not None else given, field.inner.fields)
    if not fields:
        raise Irregular
    for outer, inner in fields.items():
        for name, leaf, cells in _leaves(field.inner.fields[outer], inner):
            yield f"{field.name}.{name}", leaf, cells if lists is None else lists.with_items(cells)


def _gaps(cells: Cells, has_lists: bool) -> Array | None:
    """The rows in which a slot may be null, and so for the packer to fill in."""
    present = cells.present()
    gaps = None if present is None else ~present
    if has_lists and _gaps_inside(cells):
        return np.ones(len(cells), bool)
    return gaps


def _gaps_inside(cells: Cells) -> bool:
    try:
        items = cells.items()[1]
    except Irregular:
        return False
    return len(items) > 0 and (items.present() is not None or _gaps_inside(items))


def _present(given: Given) -> Array | None:
    if isinstance(given, Cells):
        return given.present()
    return _any_present([one.present() for one in given.values()])


def _any_present(marks: list[Array | None]) -> Array | None:
    known = [mark for mark in marks if mark is not None]
    return reduce(np.logical_or, known) if known and len(known) == len(marks) else None


def _states(present: Array | None, doubtful: Array | None, rows: int) -> Array | None:
    if present is None and doubtful is None:
        return None
    given = np.full(rows, _GIVEN) if present is None else present.view(np.uint8)
    return given if doubtful is None else given | doubtful.view(np.uint8) * _DOUBTFUL
