"""Binds what is inside a sequential layout to the classes that its declaration names."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from bitlayout.codec.cases import Itself, innermost
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.raw import raw_plan, raw_sequence
from bitlayout.compiler.sequences.tree import Block, Node, Reference, SequencePlan, Step, children
from bitlayout.engines.binding import Binding
from bitlayout.sequences.binding import InnerBindings, SequenceBinding


def _own_nodes(plan: SequencePlan) -> Iterator[tuple[Step, Node]]:
    """Each with its step. Those inside a nested layout are that layout's own."""
    return ((step, node) for step in plan.steps for node in _down_to_layouts(step.node))


def _down_to_layouts(node: Node) -> Iterator[Node]:
    yield node
    if not isinstance(node, Reference):
        for child in children(node):
            yield from _down_to_layouts(child)


def bind_inners(
    root: SequenceBinding,
    bind_block: Callable[[Plan, Mapping[str, Any]], Binding],
    made_for: Callable[[SequencePlan], SequenceBinding],
) -> InnerBindings:
    """`made_for` gives the binding of a layout that no class declares."""
    is_raw = root.plan.interpreted is not None
    blocks: dict[Block, Binding] = {}
    layouts = {root.plan.interpreted or root.plan: root}
    waiting = list(layouts)
    for plan in waiting:
        own = layouts[plan]
        fields = own.cls.__declaration__.fields
        for step, node in _own_nodes(plan):
            if isinstance(node, Block) and is_raw:
                blocks[node] = bind_block(raw_plan(node.plan), {})
            elif isinstance(node, Block):
                named = (name for name in step.names if name in fields and not node.is_prefix)
                declared = {name: innermost(fields[name], node.cases) for name in named}
                blocks[node] = bind_block(node.plan, declared)
            elif isinstance(node, Reference) and node.plan not in layouts:
                cls = innermost(fields[step.names[0]], node.cases).inner if fields else None
                if cls is None:
                    layouts[node.plan] = made_for(raw_sequence(node.plan) if is_raw else node.plan)
                else:
                    layouts[node.plan] = own if cls is Itself else cls.__binding__
                waiting.append(node.plan)
    return InnerBindings(blocks, layouts)
