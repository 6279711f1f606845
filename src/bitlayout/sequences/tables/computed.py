"""The type of a `value`'s column, which follows from its expression and never from the data."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from bitlayout.compiler.expressions.terms import (
    COMPARISONS,
    Binary,
    Conditional,
    Constant,
    Logical,
    Reading,
    Term,
    Unary,
)
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.sequences.tree import Computed, SequencePlan

ValueType = Literal["int64", "uint64", "bool", "float", "text", "bytes"]
# A length, a position or an index has no more.
_SIZE_BITS = 33


class _Reach(NamedTuple):
    """An estimate. It only chooses between two types, and a value that does not fit is refused."""

    bits: int
    may_be_negative: bool = False


def value_type(node: Computed, plan: SequencePlan) -> ValueType:
    if node.expression.kind != "integer":
        return node.expression.kind
    earlier: dict[object, _Reach] = {}
    for step in plan.steps:
        if isinstance(step.node, Computed) and step.node is not node:
            earlier[step.names] = _reach(step.node.expression.term, earlier)
    reach = _reach(node.expression.term, earlier)
    return "uint64" if reach.bits >= 64 and not reach.may_be_negative else "int64"


def _either(*reaches: _Reach) -> _Reach:
    return _Reach(max(one.bits for one in reaches), any(one.may_be_negative for one in reaches))


def _of_number(number: int) -> _Reach:
    return _Reach(number.bit_length(), number < 0)


def _reach(term: Term, values: Mapping[object, _Reach]) -> _Reach:
    match term:
        case Constant(int() as number):
            return _of_number(number)
        case Reading(start=0, measure="value") if term.path in values:
            return values[term.path]
        case Reading(measure="value", kind="integer"):
            fields = (leaf for leaf in term.leaves if isinstance(leaf, FieldPlan))
            ranges = (one.conversion.range for one in fields if one.conversion.value_type is int)
            return _either(_Reach(1), *(_of_number(end) for ends in ranges for end in ends))
        case Unary("-" | "~" | "abs" as operator, operand):
            return _Reach(_reach(operand, values).bits, operator != "abs")
        case Logical(_, left, right) | Conditional(_, left, right):
            return _either(_reach(left, values), _reach(right, values))
        case Binary(operator) if operator not in COMPARISONS:
            return _of_binary(term, _reach(term.left, values), _reach(term.right, values))
    return _Reach(_SIZE_BITS)


def _of_binary(term: Binary, left: _Reach, right: _Reach) -> _Reach:
    bits, may_be_negative = _either(left, right)
    shift = term.right.value if isinstance(term.right, Constant) else None
    match term.operator:
        case "+" | "-":
            return _Reach(bits + 1, may_be_negative or term.operator == "-")
        case "*":
            return _Reach(left.bits + right.bits, may_be_negative)
        case "<<":
            return left._replace(bits=left.bits + (shift if isinstance(shift, int) else 64))
        case ">>":
            return left._replace(bits=left.bits - (shift if isinstance(shift, int) else 0))
        case "%":
            return right
        case "&" if unsigned := [one for one in (left, right) if not one.may_be_negative]:
            return min(unsigned)
    return _Reach(bits, may_be_negative)
