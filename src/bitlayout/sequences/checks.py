"""What the parts of a sequential record must satisfy, beyond being there."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.rules import Check
from bitlayout.compiler.sequences.tree import Block, Reference, Seek, Span
from bitlayout.engines.checks import broken_rules, checksum_message
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences import bits
from bitlayout.sequences.checksums import PlacedChecksum
from bitlayout.sequences.holders import block_of
from bitlayout.sequences.parts import Part, PartScope
from bitlayout.wording import shown

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine


class Flaw(NamedTuple):
    path: KeyPath
    message: str
    # The bit at which the field starts.
    at: int
    # What to add when it is being packed.
    advice: str = ""


def flaw_in_block(part: Part, path: KeyPath, message: str) -> Flaw:
    """`path` starts with a field of the block, if the flaw is a field's."""
    block = block_of(part.node)
    assert block
    if not (block.is_run and path):
        return Flaw((*part.path, *path[1:]), message, part.start)
    first_bit = min(block.plan.fields[str(path[0])].site.numbers).start
    return Flaw((*part.path, *path), message, part.start + first_bit)


def of_block(part: Part, engine: "SequenceEngine", check: Check) -> Iterator[Flaw]:
    block = block_of(part.node)
    assert block
    if rules := engine.rules(block, check):
        for fault in broken_rules(rules, block.plan, part.image()):
            yield flaw_in_block(part, fault.path, fault.message)


def span_fault(span: Span, data: bytes) -> str | None:
    """How a value's bytes differ from its `const`."""
    if span.const is None or data == span.const:
        return None
    found, wanted = (
        (span.charset.decode(one) for one in (data, span.const))
        if span.charset
        else (data, span.const)
    )
    return f"is {shown(found)}, but must be {shown(wanted)}"


def of_span(part: Part, check: Check) -> Iterator[Flaw]:
    span = part.node
    assert isinstance(span, Span)
    if check == "none":
        return
    try:
        if span.charset and span.charset.is_strict:
            span.charset.decode(part.blob())
        if span.const is not None and (message := span_fault(span, part.blob())):
            yield Flaw(part.path, message, part.start)
    except Refusal as refusal:
        yield Flaw(part.path, str(refusal), part.start)


def checksums_in(layout: Part) -> list[PlacedChecksum]:
    assert isinstance(layout.node, Reference)
    return [
        PlacedChecksum(checksum, run.node, run.start, layout.start, layout.end)
        for checksum in layout.node.plan.checksums
        if (run := layout.children[checksum.step]) and isinstance(run.node, Block)
    ]


def gaps(layout: Part) -> Iterator[tuple[int, int]]:
    """The first bit and the end of what lies before each step and after the last."""
    at = layout.start
    for child in layout.children:
        is_in_sequence = child and not isinstance(child.node, Seek)
        yield at, child.start if child and is_in_sequence else at
        at = child.end if child and is_in_sequence else at
    yield at, layout.end


def of_layout(part: Part, last_bit: int, check: Check) -> Iterator[Flaw]:
    """`last_bit` is where its fields end. Checksums come last, as in a fixed layout."""
    assert isinstance(part.node, Reference)
    plan, data = part.node.plan, part.source.data
    if check == "none":
        return
    for requirement in plan.requires:
        if message := requirement.fault(PartScope(part, last_bit)):
            yield Flaw(part.path, message, part.start)
    for placed in checksums_in(part):
        if (stored := placed.stored(data)) != (computed := placed.computed(data)):
            run, name = part.children[placed.checksum.step], placed.checksum.field.name
            assert run
            flaw = flaw_in_block(run, (name,), checksum_message(placed.coverage, stored, computed))
            yield flaw._replace(advice="; leave it out to have it computed")
    for start, end in gaps(part) if check == "strict" else ():
        if start < end and bits.read_bits(data, start, end - start, plan.is_msb_first):
            byte = (start - part.start) // 8
            yield Flaw(part.path, f"the padding at byte {byte} of {plan.name} is not zero", start)
