"""Describes a sequential layout to the native engine, in the terms of `native/sequences/tree.h`.

A node that C has no way to run is marked so, and costs only the records that have it.
"""

from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, assert_never

from bitlayout.checksums import Coverage
from bitlayout.compiler.expressions.terms import Expression
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Computed,
    Extent,
    Node,
    Reference,
    Repeat,
    Seek,
    SequenceChecksum,
    SequencePlan,
    Span,
    Varint,
    Within,
    least_bits,
    plans_of,
)
from bitlayout.engines.lowered_terms import IN_PYTHON, LoweredTerm, lowered_constant, lowered_term
from bitlayout.engines.storage import native
from bitlayout.schema import limits
from bitlayout.sequences.lowered_leaves import Lowered, lowered_block, lowered_span

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine

_NO_NODE = -1
# More bits than any buffer has.
_FAR = 1 << 58


class _Kind(IntEnum):
    BLOCK = 0
    VARINT = 1
    SPAN = 2
    REFERENCE = 3
    REPEAT = 4
    WITHIN = 5
    CHOICE = 6
    COMPUTED = 7
    SEEK = 8
    PYTHON_NODE = 9


class LoweredNode(NamedTuple):
    kind: _Kind
    python: Node
    details: Lowered | None = None
    inner: int = _NO_NODE
    prefix: int = _NO_NODE
    extent: LoweredTerm | None = None
    term: LoweredTerm | None = None


def native_tree(engine: "SequenceEngine") -> Any:
    """None for a layout that C can't run at all."""
    description = lowered_tree(engine)
    return description and native.Tree(*description)


def lowered_tree(engine: "SequenceEngine") -> Lowered | None:
    plans = plans_of(engine.top.plan)
    # A raw plan's expressions read the values of another's fields.
    if engine.plan.interpreted:
        return None
    if any(one.algorithm.fast_kind is None for plan in plans for one in plan.checksums):
        return None
    lowering = _Lowering(engine, plans)
    layouts = tuple(map(lowering.layout, plans))
    lowering.add(engine.top)
    if lowering.is_beyond_c:
        return None
    levels = engine.check != "none", engine.check == "strict"
    return engine, tuple(lowering.nodes), layouts, *levels, engine.roles.takes_window


def _term(expression: Expression | None) -> LoweredTerm | None:
    return expression and lowered_term(expression.term)


class _Lowering:
    def __init__(self, engine: "SequenceEngine", plans: list[SequencePlan]) -> None:
        self._engine = engine
        self._layout_numbers = {plan: number for number, plan in enumerate(plans)}
        self._checksum_fields = {one.field for plan in plans for one in plan.checksums}
        self.nodes: list[LoweredNode] = []
        self.is_beyond_c = False

    def layout(self, plan: SequencePlan) -> Lowered:
        names = [name for step in plan.steps for name in step.names]
        groups: dict[str, int] = {}
        steps = []
        for index, step in enumerate(plan.steps):
            node = self.add(step.node)
            group = groups.setdefault(step.when.text, index) if step.when else index
            steps.append(
                (node, len(step.names), _term(step.when), step.skip, step.align or 0, group)
            )
            is_far = max(step.skip // 8, step.align or 0, plan.align or 0) >= limits.SEQUENCE_BYTES
            self.is_beyond_c |= is_far or bool(step.run and self.nodes[node].kind != _Kind.BLOCK)
        requires = tuple(_term(rule.expression) for rule in plan.requires)
        checksums = tuple(_checksum(one, names.index(one.field.name)) for one in plan.checksums)
        return tuple(names), tuple(steps), requires, checksums, plan.align or 1, plan.is_msb_first

    def add(self, node: Node | None) -> int:
        """Gives its number, which is past those of the nodes inside it."""
        if node is None:
            return _NO_NODE
        self.nodes.append(self._lowered(node) or LoweredNode(_Kind.PYTHON_NODE, node))
        return len(self.nodes) - 1

    def _lowered(self, node: Node) -> LoweredNode | None:
        roles = self._engine.roles
        match node:
            case Block() | Varint():
                block = lowered_block(self._engine, node, self._checksum_fields)
                kind = _Kind.BLOCK if isinstance(node, Block) else _Kind.VARINT
                return LoweredNode(kind, node, block) if block else None
            case Span():
                span = lowered_span(node, node in roles.selectors)
                return LoweredNode(_Kind.SPAN, node, span) if span else None
            case Reference():
                return LoweredNode(_Kind.REFERENCE, node, (self._layout_numbers[node.plan],))
            case Repeat():
                # C leaves it to Python if it is not given, and may not be all zeros.
                is_made = node.default is not None or node in roles.arrays_of_sizes
                array = min(least_bits(node.element), _FAR), node.fills, is_made
                inner, until = self.add(node.element), _term(node.until)
                lowered = LoweredNode(_Kind.REPEAT, node, array, inner, term=until)
                return self._with_extent(lowered, node.count)
            case Within():
                window = (node.rest or node in roles.sought,)
                lowered = LoweredNode(_Kind.WITHIN, node, window, self.add(node.inner))
                return self._with_extent(lowered, node.size)
            case Choice():
                return self._choice(node)
            case Computed(expression):
                is_bool = expression.kind == "bool"
                return LoweredNode(_Kind.COMPUTED, node, (is_bool,), term=_term(expression))
            case Seek():
                origin = lowered_term(node.origin) if node.origin else None
                inner = self.add(node.inner)
                self.is_beyond_c |= origin == IN_PYTHON
                return LoweredNode(_Kind.SEEK, node, origin, inner, term=_term(node.offset))
            case _:
                assert_never(node)

    def _with_extent(self, lowered: LoweredNode, extent: Extent | None) -> LoweredNode | None:
        if extent is None or isinstance(extent, Expression):
            return lowered._replace(extent=_term(extent))
        prefix = self.add(extent)
        is_in_c = self.nodes[prefix].kind != _Kind.PYTHON_NODE
        return lowered._replace(prefix=prefix) if is_in_c else None

    def _choice(self, choice: Choice) -> LoweredNode | None:
        # UTF-8 sorts as its text does.
        values = sorted(choice.index_of)
        keys = tuple(map(lowered_constant, values))
        if IN_PYTHON in keys:
            return None
        otherwise = _NO_NODE if choice.otherwise is None else choice.otherwise
        case_of = (*(choice.index_of[value] for value in values), otherwise)
        cases = tuple(self.add(case.node) for case in choice.cases)
        return LoweredNode(_Kind.CHOICE, choice, (keys, case_of, cases), term=_term(choice.key))


def _checksum(checksum: SequenceChecksum, member: int) -> Lowered:
    stated = checksum.schema
    prefix, suffix = (bytes.fromhex(one or "") for one in (stated.prefix, stated.suffix))
    ends = stated.start or 0, _FAR if stated.stop is None else stated.stop
    coverage = Coverage(checksum.algorithm, (), prefix, suffix).lowered()
    return member, coverage, *(max(-_FAR, min(end, _FAR)) for end in ends), bool(stated.zeroed)
