"""Which bits of a header have no say in how its frame is judged, such as a counter's."""

from collections.abc import Collection, Iterator

from bitlayout.compiler import rules
from bitlayout.compiler.patterns import merged
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.sequences import tree
from bitlayout.compiler.sequences.frames import HEADER
from bitlayout.compiler.streams_frames import ends_in_padding, expressions_of, part_of
from bitlayout.compiler.streams_plan import StreamPlan


def unread_header_bits(stream: StreamPlan, check: rules.Check) -> tuple[bytes, ...] | None:
    """For each step of the header, or a fixed one as a whole, a mask of its first bytes.

    None if the walks of `head` and `ends` may depend on more than the header's other bits.
    """
    frames = [frame for frame in (stream.head, stream.ends) if frame]
    if (
        not (stream.head and stream.header)
        or check == "strict"
        or any(map(ends_in_padding, frames))
    ):
        return None
    named = {name for frame in frames for name in _names_read(frame)}
    if isinstance(stream.header, Plan):
        return (_unread(stream.header, named, check),)
    header = part_of(stream.head, HEADER)
    if header is None or header.checksums:
        return None
    return tuple(_unread(step.run.plan, named, check) if step.run else b"" for step in header.steps)


def _names_read(frame: tree.SequencePlan) -> Iterator[str]:
    """At any depth, and so more of them than are the header's."""
    expressions = [
        one for node in tree.nodes_of(tree.Reference(frame)) for one in expressions_of(node)
    ]
    expressions += (rule.expression for plan in tree.plans_of(frame) for rule in plan.requires)
    paths = (reading.path for expression in expressions for reading in expression.readings)
    return (name for path in paths for name in path if isinstance(name, str))


def _unread(plan: Plan, named: Collection[str], check: rules.Check) -> bytes:
    own_rules = rules.rules_of(plan, check)
    if plan.shares_bits or plan.has_checksums or plan.requires:
        return b""
    ruled = {rule.field.name for rule in own_rules if isinstance(rule, rules.FieldRule)}
    unread = (
        field for name, field in plan.fields.items() if name not in named and name not in ruled
    )
    mask = merged(field.site.everywhere() for field in unread).mask
    return plan.shape.order.to_bytes(mask, plan.shape.size)
