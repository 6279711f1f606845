"""Follows a layout's bits within their byte, to refuse what can never start on one."""

from typing import assert_never

from bitlayout.compiler.report import BadKey
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Computed,
    Extent,
    Node,
    Reference,
    Repeat,
    Seek,
    Span,
    Varint,
    Within,
)

# How many bits of a byte are used; None where the data decides.
Phase = int | None


def moved(phase: Phase, bits: int) -> Phase:
    return None if phase is None else (phase + bits) % 8


def either(*phases: Phase) -> Phase:
    return phases[0] if len(set(phases)) == 1 else None


def require_a_byte(phase: Phase) -> None:
    if phase:
        raise BadKey(
            None,
            f"must start on a byte, but starts at bit {phase} of one; "
            f"add align: 1, or {8 - phase} more bits of skip",
        )


def after(node: Node | Extent | None, phase: Phase) -> Phase:
    """The phase at the end of a node that starts at `phase`."""
    match node:
        case Block():
            if node.on_byte:
                require_a_byte(phase)
            return moved(0 if node.on_byte else phase, node.width)
        case Varint() | Span() | Reference():
            require_a_byte(phase)
            return 0
        case Within():
            require_a_byte(after(node.size, phase))
            after(node.inner, 0)
            return 0
        case Repeat():
            phase = after(node.count, phase)
            return either(phase, after(node.element, phase))
        case Choice():
            return either(*(after(case.node, phase) for case in node.cases))
        case Seek():
            after(node.inner, 0)
            return phase
        case Computed() | tuple() | None:
            return phase
    assert_never(node)
