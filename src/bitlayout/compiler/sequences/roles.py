"""What a layout's expressions make of its fields, and of those of every layout inside it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bitlayout.compiler.expressions.terms import (
    Binary,
    Expression,
    Reading,
    Selected,
    Term,
    conjuncts,
    subterms,
)
from bitlayout.compiler.sequences.tree import (
    Choice,
    Computed,
    Node,
    Reference,
    Repeat,
    Seek,
    SequencePlan,
    Within,
    nodes_of,
    plans_of,
)


@dataclass(frozen=True)
class Roles:
    """Each set holds `FieldPlan`s and `Span`s."""

    # Packing works these out, since an extent, an offset or an equality names them.
    solved: frozenset[object]
    # A mapping `when` names these, so packing may choose them.
    selectors: frozenset[object]
    # A change to one of these may move other fields, or change a `value`.
    steering: frozenset[object]
    has_seeks: bool
    # The windows whose bytes need not all be used, since `seek` leads into them.
    sought: frozenset[Within]
    # The same, of the window that the record is in.
    takes_window: bool


def equalities(expression: Expression) -> list[Binary]:
    terms = conjuncts(expression.term)
    return [term for term in terms if isinstance(term, Binary) and term.operator == "=="]


def roles_of(plan: SequencePlan) -> Roles:
    nodes, plans = list(nodes_of(Reference(plan))), plans_of(plan)
    extents = [extent.term for node in nodes if (extent := _extent(node))]
    rules = [term for one in plans for rule in one.requires for term in equalities(rule.expression)]
    whens = [step.when.term for one in plans for step in one.steps if step.when]
    selected = [term for when in whens for term in conjuncts(when) if isinstance(term, Selected)]
    others = [term for node in nodes for term in _other_terms(node)]
    has_seeks = any(isinstance(node, Seek) for node in nodes)
    windows = [node for node in nodes if has_seeks and isinstance(node, Within)]
    return Roles(
        solved=_leaves([*extents, *rules]),
        selectors=_leaves(selected),
        steering=_leaves([*extents, *whens, *others]),
        has_seeks=has_seeks,
        sought=frozenset(window for window in windows if seeks_in_window(window.inner)),
        takes_window=has_seeks and seeks_in_window(Reference(plan)),
    )


def seeks_in_window(top: Node) -> bool:
    """Whether a field inside `top` may be found in the window that `top` is in."""
    own = (node for node in nodes_of(top, into_windows=False) if isinstance(node, Seek))
    origins = (node.origin for node in nodes_of(top) if isinstance(node, Seek))
    return any(not seek.origin for seek in own) or any(
        one and one.measure != "len" for one in origins
    )


def _extent(node: Node) -> Expression | None:
    match node:
        case Repeat(count=Expression() as extent) | Within(size=Expression() as extent):
            return extent
        case Seek():
            return node.offset
    return None


def _other_terms(node: Node) -> Iterator[Term]:
    match node:
        case Repeat(until=Expression() as one) | Choice(key=one) | Computed(expression=one):
            yield one.term


def _leaves(terms: Iterable[Term]) -> frozenset[object]:
    readings = (one for term in terms for one in subterms(term) if isinstance(one, Reading))
    return frozenset(leaf for reading in readings for leaf in reading.leaves)
