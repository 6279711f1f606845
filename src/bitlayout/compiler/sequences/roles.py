"""What a layout's expressions make of its fields, and of those of every layout inside it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bitlayout.compiler.expressions.terms import (
    Asked,
    Binary,
    Expression,
    Reading,
    Selected,
    Term,
    conjuncts,
    subterms,
)
from bitlayout.compiler.leaves import all_fields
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
    # Those of them that say how long something is, which an edit keeps up to date.
    sizing: frozenset[object]
    # The packed arrays that hold such fields, whose elements must be solved one by one.
    arrays_of_sizes: frozenset[Repeat]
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


def is_about_sizes(term: Term) -> bool:
    return any(
        isinstance(one, Asked) or (isinstance(one, Reading) and one.measure == "len")
        for one in subterms(term)
    )


def roles_of(plan: SequencePlan) -> Roles:
    nodes, plans = list(nodes_of(Reference(plan))), plans_of(plan)
    extents = [extent.term for node in nodes if (extent := _extent(node))]
    rules = [term for one in plans for rule in one.requires for term in equalities(rule.expression)]
    whens = [step.when.term for one in plans for step in one.steps if step.when]
    selected = [term for when in whens for term in conjuncts(when) if isinstance(term, Selected)]
    others = [term for node in nodes for term in _other_terms(node)]
    has_seeks = any(isinstance(node, Seek) for node in nodes)
    windows = [node for node in nodes if has_seeks and isinstance(node, Within)]
    sizing = leaves_in([*extents, *filter(is_about_sizes, rules)])
    return Roles(
        solved=leaves_in([*extents, *rules]),
        sizing=sizing,
        arrays_of_sizes=frozenset(
            node for node in nodes if isinstance(node, Repeat) and _packs_any(node, sizing)
        ),
        selectors=leaves_in(selected),
        steering=leaves_in([*extents, *whens, *others]),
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


def _packs_any(array: Repeat, fields: frozenset[object]) -> bool:
    packed = all_fields(array.packed.plan) if array.packed else ()
    return any(leaf.field in fields for leaf in packed)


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


def leaves_in(terms: Iterable[Term]) -> frozenset[object]:
    readings = (one for term in terms for one in subterms(term) if isinstance(one, Reading))
    return frozenset(leaf for reading in readings for leaf in reading.leaves)
