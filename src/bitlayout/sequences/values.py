"""The values of a record's parts, as dicts and tuples."""

from collections.abc import Callable
from typing import Any

from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.expressions.terms import NoValue
from bitlayout.compiler.sequences.tree import Computed, Reference, Repeat, Span
from bitlayout.errors import DecodeError, path_of
from bitlayout.sequences.checks import flaw_in_block
from bitlayout.sequences.holders import block_of
from bitlayout.sequences.parts import Part
from bitlayout.sequences.walker import decode_error

# Makes the value of a block, a varint or a layout.
Form = Callable[[Part], Any]


def value_of(outer: Part | None, form: Form) -> Any:
    part = outer and outer.content()
    if part is None:
        return None
    match part.node:
        case Repeat():
            return tuple([value_of(part.child(index), form) for index in range(part.count())])
        case Span(charset=charset):
            return _span_value(part) if charset else part.blob()
        case Computed():
            try:
                return part.computed()
            except NoValue:
                return None
            except RecursionError:
                part.source.fail(part, "is worked out by way of too many other values")
    return form(part)


def _span_value(part: Part) -> Any:
    span = part.node
    assert isinstance(span, Span) and span.charset
    if part.source.engine.plan.interpreted:
        return part.own_bytes().removesuffix(span.terminator)
    try:
        return span.charset.decode(part.blob())
    except Refusal as refusal:
        part.source.fail(part, str(refusal))


def _block_values(part: Part, as_tuples: bool) -> Any:
    block = block_of(part.node)
    assert block
    engine = part.source.engine.block_engine(block)
    try:
        return engine.as_tuple(part.image()) if as_tuples else engine.as_dict(part.image())
    except DecodeError as error:
        message = str(error).partition(": ")[2]
        raise decode_error(flaw_in_block(part, path_of(error), message)) from None


def as_dict(part: Part) -> Any:
    if not isinstance(part.node, Reference):
        (value,) = _block_values(part, as_tuples=False).values()
        return value
    values = {}
    for index, step in enumerate(part.node.plan.steps):
        if child := part.child(index):
            if step.run:
                values.update(_block_values(child, as_tuples=False))
            else:
                values[step.names[0]] = value_of(child, as_dict)
    return values


def as_tuple(part: Part) -> Any:
    if not isinstance(part.node, Reference):
        return _block_values(part, as_tuples=True)[0]
    values: list[Any] = []
    for index, step in enumerate(part.node.plan.steps):
        child = part.child(index)
        if step.run and child:
            values += _block_values(child, as_tuples=True)
        else:
            values += [value_of(child, as_tuple)] * len(step.names)
    return tuple(values)
