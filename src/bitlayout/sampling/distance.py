"""How far a record is from satisfying an expression, which tells a search if it is getting warm."""

import math
from collections.abc import Callable
from typing import Any

from bitlayout.compiler.expressions.terms import (
    COMPARISONS,
    Among,
    Binary,
    Conditional,
    Logical,
    NoValue,
    Scope,
    Term,
    Unary,
)

# Further than any numbers are apart, for what can't be worked out.
FAR = 1 << 8192

Gap = Callable[[Any, Any], int]


def difference(left: Any, right: Any) -> int:
    if isinstance(left, (str, bytes)) or isinstance(right, (str, bytes)):
        return 0
    try:
        whole: int = math.ceil(abs(left - right))
    except (OverflowError, ValueError):  # An infinity or a NaN.
        return FAR
    return whole


def differing_bits(left: Any, right: Any) -> int:
    if isinstance(left, int) and isinstance(right, int):
        return (left ^ right).bit_count()
    return difference(left, right)


def distance(term: Term, scope: Scope, wanted: bool = True, gap: Gap = difference) -> int:
    """0 if the term's truth is `wanted`. It raises `NoValue` where the term would."""
    match term:
        case Unary("not", operand):
            return distance(operand, scope, not wanted, gap)
        case Logical(operator, left, right):
            first = distance(left, scope, wanted, gap)
            needs_both = (operator == "and") == wanted
            if not (first or needs_both):
                return 0
            try:
                second = distance(right, scope, wanted, gap)
            except NoValue:
                if first and needs_both:  # The term itself would not have got this far.
                    return first
                raise
            return first + second if needs_both else min(first, second)
        case Conditional(test, then, otherwise):
            return distance(then if test.evaluate(scope) else otherwise, scope, wanted, gap)
        case Binary(operator, left, right) if operator in COMPARISONS:
            sides = left.evaluate(scope), right.evaluate(scope)
            return 0 if COMPARISONS[operator](*sides) == wanted else 1 + gap(*sides)
        case Among(operand, constants):
            value = operand.evaluate(scope)
            if (value in constants) == wanted:
                return 0
            return 1 + min((gap(value, constant) for constant in constants), default=0)
    value = term.evaluate(scope)
    return 0 if bool(value) == wanted else 1 + gap(value, 0)
