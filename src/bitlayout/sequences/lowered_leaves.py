"""Describes blocks, varints and spans to the native engine, for `native/sequences/read_nodes.c`."""

from collections.abc import Collection, Iterator
from enum import IntEnum
from itertools import islice, product
from typing import TYPE_CHECKING, Any, NamedTuple

from bitlayout.compiler.byte_order import LITTLE
from bitlayout.compiler.conversions.charset_text import text_in
from bitlayout.compiler.fast_forms import IntegerForm
from bitlayout.compiler.leaves import all_fields
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.sequences.roles import Roles
from bitlayout.compiler.sequences.tree import Block, Span, Varint
from bitlayout.engines.lowered_fields import coding_of
from bitlayout.engines.lowered_terms import MOST_KEYS
from bitlayout.engines.storage import native
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences import bits

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine

Lowered = tuple[Any, ...]

_MOST_SLOTS = 32
_MOST_VALUE = 1 << 60
_MOST_UNIT = 4
# These, and `Role`, are in the order of the enums in tree.h.
_VARINTS = ("leb128", "signed leb128", "zigzag", "vlq")
_CHARSETS = ("bytes", "lenient utf-8", "utf-8", "utf-16-le", "utf-16-be", "other")


class Role(IntEnum):
    SOLVED = 0
    SELECTOR = 1
    CHECKSUM = 2


class Slot(NamedTuple):
    """A field of a block that packing fills in, if it is not given."""

    path: KeyPath
    role: Role
    has_default: bool
    # The values that it may be rounded up to. There are none if `step` is 0.
    least: int = 0
    most: int = 0
    step: int = 0


def lowered_block(
    engine: "SequenceEngine", node: Block | Varint, checksums: Collection[FieldPlan]
) -> Lowered | None:
    """`checksums` are those of sequential layouts."""
    block, code = node.block if isinstance(node, Varint) else node, "leb128"
    runner = engine.block_engine(block).runner
    if not isinstance(runner, native.Engine) or runner.python_reads:
        return None
    if (isinstance(node, Varint) or block.is_prefix) and not coding_of(block.field):
        return None
    if isinstance(node, Varint):
        code = "signed leb128" if node.is_signed and node.encoding == "leb128" else node.encoding
    slots = slots_of(block, engine.roles, checksums)
    shape = block.width, bits.is_msb_first(block), block.on_byte, block.is_run
    return runner, *shape, slots or (), slots is None, _VARINTS.index(code)


def slots_of(
    block: Block, roles: Roles, checksums: Collection[FieldPlan]
) -> tuple[Slot, ...] | None:
    """In the order of their bits in C. None if only Python can pack the block."""
    found = [
        (leaf.chain, role)
        for leaf in all_fields(block.plan)
        if (role := _role(leaf.chain, block, roles, checksums)) is not None
    ]
    if all(role is Role.CHECKSUM for _, role in found):
        # Then nothing changes under those that the block's engine computes.
        found = [(chain, role) for chain, role in found if chain[-1] in checksums]
    elif block.plan.shares_bits:
        return None
    if any(chain[-1] in checksums and role is not Role.CHECKSUM for chain, role in found):
        return None
    slots = tuple(islice((one for pair in found for one in _slots(*pair)), _MOST_SLOTS + 1))
    is_too_much = len(slots) > _MOST_SLOTS or any(len(slot.path) > MOST_KEYS for slot in slots)
    return None if is_too_much else slots


def _role(
    chain: tuple[FieldPlan, ...], block: Block, roles: Roles, checksums: Collection[FieldPlan]
) -> Role | None:
    field = chain[-1]
    if field.schema.checksum:
        return Role.CHECKSUM
    if any(hop.const for hop in chain):
        return None
    if (block.is_prefix or field in roles.solved) and field.conversion.value_type in (int, bool):
        return Role.SOLVED
    if field in roles.selectors:
        return Role.SELECTOR
    return Role.CHECKSUM if field in checksums else None


def _slots(chain: tuple[FieldPlan, ...], role: Role) -> Iterator[Slot]:
    """One for each element of the arrays on the way."""
    steps: list[Collection[str | int]] = []
    for hop in chain:
        steps.append([hop.name])
        if hop.site.count is not None:
            steps.append(range(min(hop.site.count, _MOST_SLOTS + 1)))
    values = _rounding(chain[-1]) if role is Role.SOLVED else ()
    for path in product(*steps):
        yield Slot(path, role, any(hop.default for hop in chain), *values)


def _rounding(field: FieldPlan) -> tuple[int, ...]:
    conversion, form = field.conversion, field.conversion.fast
    allowed = (field.bounds or conversion.storable) - (field.missing or NumberSet())
    if not isinstance(form, IntegerForm) or len(allowed.intervals) != 1:
        return ()
    least, most = sorted(end * form.scale + form.offset for end in allowed.intervals[0])
    if max(abs(least), abs(form.scale)) > _MOST_VALUE:
        return ()
    return least, min(most, _MOST_VALUE), abs(form.scale)


def lowered_span(span: Span, is_selector: bool) -> Lowered | None:
    charset, kind, name, plain_bytes = span.charset, "bytes", "utf-8", b""
    unit = charset.unit if charset else 1
    filler = charset.filler(span.padding) if charset and span.padding else None
    if unit > _MOST_UNIT or (filler is not None and len(filler) != unit):
        return None
    if charset and charset.name:
        form = text_in(charset.name, 8 * unit, LITTLE, "nul_padded").charset_form
        name, plain_bytes = form.name, form.plain_bytes
        kind = name if name in _CHARSETS else "other"
    elif charset:
        kind = "lenient utf-8"
    text = _CHARSETS.index(kind), name.encode(), plain_bytes, unit, filler
    is_chosen = is_selector and span.const is None
    stated = span.terminator, span.const, span.default
    return *stated, *text, span.padding == "nul_terminated", is_chosen
