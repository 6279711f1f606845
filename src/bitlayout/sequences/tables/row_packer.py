"""Packs one row of a table. Unlike None in a call, a null is refused if nothing says what it is."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Reference,
    Repeat,
    Seek,
    Span,
    Within,
    plans_of,
)
from bitlayout.engines.checks import data_error
from bitlayout.engines.gaps import UNFILLED, GapCheck, nulls_in
from bitlayout.errors import DecodeError, EncodeError, path_of
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.holders import block_of
from bitlayout.sequences.parts import Part
from bitlayout.sequences.tables.given_rows import Dotted, InCase

# An empty cell of a CSV file: empty text or bytes if the record has those there, and else a null.
EMPTY: Any = object()


class RowPacker:
    def __init__(self, engine: SequenceEngine) -> None:
        self._engine = engine
        self._gap_check = cache(lambda block: GapCheck(engine.block_engine(block)))
        checksums = (one.field for plan in plans_of(engine.top.plan) for one in plan.checksums)
        self._worked_out = engine.roles.solved | engine.roles.selectors | set(checksums)

    def pack(self, values: dict[str, Any], base: Any = None) -> bytes:
        """`base` is a record to start from, which fills every gap."""
        data = self._packed(first := _plain(values, None), base)
        if not _is_open(values):
            return data
        try:
            found = self._engine.runner.unpack_dict(data)
        except DecodeError:  # It is forged, under check="none".
            return data
        values = _without_empties(values, found)
        if (second := _plain(values, found)) != first:
            data = self._packed(second, base)
        if _needs_a_look(values, found):
            self._audit(self._engine.locate(data), values, base is None)
        return data

    def _packed(self, values: dict[str, Any], base: Any) -> bytes:
        pack = self._engine.runner.pack
        data: bytes = pack(values) if base is None else pack(base, **values)
        return data

    def _audit(self, part: Part | None, value: Any, refuses_gaps: bool) -> None:
        if part is None:
            return
        node = part.node
        match node:
            case Choice() if isinstance(value, InCase):
                if (name := node.cases[part.found].name) != value.name:
                    message = (
                        f"is given in the case {value.name}, but {node.key.text} is for {name}"
                    )
                    raise data_error(EncodeError, part.path, message)
                self._audit(part.child(0), value.value, refuses_gaps)
            case Choice() | Within() | Seek():
                self._audit(part.child(0), value, refuses_gaps)
            case Reference() if value is None or isinstance(value, Mapping):
                cells = dict.fromkeys(node.plan.step_of) if value is None else value
                for index, step in enumerate(node.plan.steps):
                    if own := {name: cells[name] for name in step.names if name in cells}:
                        inner = own if step.run else own[step.names[0]]
                        self._audit(part.child(index), inner, refuses_gaps)
            case Repeat() if isinstance(value, list | tuple):
                for index, item in enumerate(value[: part.count()]):
                    self._audit(part.child(index), item, refuses_gaps)
            case Repeat() | Span() if value is None and refuses_gaps:
                if node.default is None and node not in self._worked_out:
                    raise data_error(EncodeError, part.path, UNFILLED)
            case _ if refuses_gaps and (block := block_of(node)):
                self._audit_block(part, block, value if block.is_run else {block.field.name: value})

    def _audit_block(self, part: Part, block: Block, values: dict[str, Any]) -> None:
        nulls = nulls_in(block.plan, values)
        gaps = [path for path in nulls if _field_at(block.plan, path) not in self._worked_out]
        record = bytes(block.plan.shape.order.shuffle(part.image()))
        try:
            self._gap_check(block).require_filled(gaps, _plain(values, None), record)
        except EncodeError as error:
            inside = path_of(error) if block.is_run else path_of(error)[1:]
            raise data_error(EncodeError, (*part.path, *inside), UNFILLED) from None


def _field_at(plan: Plan, path: KeyPath) -> FieldPlan:
    first, *rest = (step for step in path if isinstance(step, str))
    field = plan.fields[first]
    return _field_at(field.inner, tuple(rest)) if rest and field.inner else field


def _is_blank(value: Any) -> bool:
    return isinstance(value, Dotted) and all(
        one is None or one is EMPTY or _is_blank(one) for one in value.values()
    )


def _within(found: Any, key: Any) -> Any:
    if isinstance(found, tuple):
        return found[key] if isinstance(key, int) and key < len(found) else None
    return found.get(key) if isinstance(found, dict) else None


def _plain(value: Any, found: Any) -> Any:
    """As `pack` takes it. A layout of nulls is given only if `found`, an earlier try, has it."""
    if isinstance(value, InCase):
        return _plain(value.value, found)
    if value is EMPTY:
        return None
    if type(value) is list:
        return [_plain(item, _within(found, index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    pairs = ((name, item, _within(found, name)) for name, item in value.items())
    return {name: _plain(item, own) for name, item, own in pairs if own or not _is_blank(item)}


def _without_empties(value: Any, found: Any) -> Any:
    if value is EMPTY:
        return found[:0] if isinstance(found, str | bytes) else None
    if not isinstance(value, dict):
        return value
    pairs = ((name, _without_empties(one, _within(found, name))) for name, one in value.items())
    return type(value)(pairs)


def _is_open(value: Any) -> bool:
    """Whether it holds a null or a case."""
    if isinstance(value, dict | list):
        return any(map(_is_open, value.values() if isinstance(value, dict) else value))
    return value is None or value is EMPTY or isinstance(value, InCase)


def _needs_a_look(value: Any, found: Any) -> bool:
    """Whether it holds a case, or a null that reads back as a value."""
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        return any(_needs_a_look(item, _within(found, key)) for key, item in pairs)
    return isinstance(value, InCase) or (value is None and found is not None)
