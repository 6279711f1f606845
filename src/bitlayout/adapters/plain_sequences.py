"""Plain data, as `plain_data` spells it, for a sequential layout to pack."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from bitlayout.adapters.plain_data import field_from_plain
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Node,
    Reference,
    Repeat,
    Seek,
    Span,
    Varint,
    Within,
)
from bitlayout.engines.checks import data_error
from bitlayout.errors import EncodeError
from bitlayout.schema import limits, literals
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.packing.draft import ForItsCase


class PlainReader:
    """Only text is read here; whatever else is wrong is for `pack` to say."""

    def __init__(self, engine: SequenceEngine) -> None:
        self._engine = engine

    def record(self, values: Mapping[Any, Any]) -> dict[Any, Any]:
        try:
            found: dict[Any, Any] = self._value(values, (), self._engine.top)
        except RecursionError:
            raise EncodeError(f"the record {limits.SEQUENCE_TOO_DEEP}") from None
        return found

    def fixed(self, field: FieldPlan, value: Any, path: KeyPath) -> Any:
        return field_from_plain(field, value, path)

    def as_array(self, value: Any, path: KeyPath) -> Any:
        """For a subclass that has more ways to spell a list."""
        return value

    def as_layout(self, value: Any, path: KeyPath) -> Any:
        """The same for a mapping."""
        return value

    def _value(self, value: Any, path: KeyPath, node: Node) -> Any:
        match node:
            case _ if value is None:
                return None
            case Within(inner=inner) | Seek(inner=inner) | Varint(block=inner):
                return self._value(value, path, inner)
            case Choice():
                return ForItsCase(partial(self._value, value, path))
            case Block():
                return self._of_block(node, node.field.name, value, path)
            case Span() if isinstance(value, str):
                return self._of_span(node, value, path)
            case Repeat() if isinstance(value := self.as_array(value, path), (list, tuple)):
                return [self._value(one, (*path, i), node.element) for i, one in enumerate(value)]
            case Reference() if isinstance(value := self.as_layout(value, path), Mapping):
                return {name: self._of_field(node, name, value[name], path) for name in value}
        return value

    def _of_field(self, layout: Reference, name: Any, value: Any, path: KeyPath) -> Any:
        if name not in layout.plan.step_of:
            return value
        step = layout.plan.steps[layout.plan.step_of[name]]
        if step.run:
            return self._of_block(step.run, name, value, (*path, name))
        return self._value(value, (*path, name), step.node)

    def _of_block(self, block: Block, name: str, value: Any, path: KeyPath) -> Any:
        return self.fixed(self._engine.block_engine(block).plan.fields[name], value, path)

    def _of_span(self, span: Span, text: str, path: KeyPath) -> str | bytes:
        if span.charset and not self._engine.plan.interpreted:
            return text
        try:
            return literals.parse_bytes(text)
        except ValueError as error:
            raise data_error(EncodeError, path, str(error)) from None
