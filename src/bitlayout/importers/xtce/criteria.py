"""Restriction criteria, as the stored numbers that each selecting parameter must have."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from bitlayout.compiler.encodings import ENCODINGS, Binary
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.importers.xtce.entries import Entry
from bitlayout.importers.xtce.literals import number, truth
from bitlayout.importers.xtce.tree import Untaken
from bitlayout.importers.xtce.types import FieldType
from bitlayout.schema import limits
from bitlayout.wording import shown

# By the selector's index among a packet's entries.
Restriction = dict[int, NumberSet]
Lookup = Callable[[str], tuple[int, Entry]]

_OPERATORS = {
    **dict.fromkeys(("==", "eq"), operator.eq),
    **dict.fromkeys(("!=", "neq"), operator.ne),
    **dict.fromkeys(("<", "&lt;", "lt"), operator.lt),
    **dict.fromkeys(("<=", "&lt;=", "leq"), operator.le),
    **dict.fromkeys((">", "&gt;", "gt"), operator.gt),
    **dict.fromkeys((">=", "&gt;=", "geq"), operator.ge),
}
_ALL_OF = ("RestrictionCriteria", "ComparisonList", "BooleanExpression", "ANDedConditions")
_ATTRIBUTES = ("parameterRef", "instance", "useCalibratedValue", "comparisonOperator", "value")
# A calibrated value is compared for each stored number in turn.
_WIDEST_CALIBRATED = 16


def restriction_of(element: Any, lookup: Lookup) -> Restriction:
    """`element` is RestrictionCriteria, or any part of them."""
    if element.tag in _ALL_OF:
        return all_of([restriction_of(part, lookup) for part in element])
    if element.tag == "ORedConditions":
        return _any_of([restriction_of(part, lookup) for part in element])
    if element.tag == "Comparison":
        sign, value = element.get("comparisonOperator", "=="), element.get("value")
        return _comparison(element, sign, value, lookup)
    if element.tag == "Condition" and len(parameters := element.findall("ParameterInstanceRef")):
        sign, value = element.findtext("ComparisonOperator", ""), element.findtext("Value")
        return _comparison(parameters[0], sign, value, lookup)
    raise Untaken(f"{element.tag} is not supported")


def _comparison(parameter: Any, sign: str, value: str | None, lookup: Lookup) -> Restriction:
    name = parameter.get("parameterRef", "")
    for attribute in parameter.attrib:
        if attribute not in _ATTRIBUTES and not attribute.startswith("{"):
            raise Untaken(f"the attribute {shown(attribute)} is not known")
    if number(parameter.get("instance", "0")):
        raise Untaken("it depends on another packet")
    if value is None:
        raise Untaken(f"it compares {name} with no fixed value")
    if sign.strip() not in _OPERATORS:
        raise Untaken(f"the operator {shown(sign)} is not known")
    index, entry = lookup(name)
    try:
        is_calibrated = truth(parameter.get("useCalibratedValue", "true"))
        return {index: _numbers(entry.type, _OPERATORS[sign.strip()], value.strip(), is_calibrated)}
    except Untaken as cause:
        raise Untaken(f"{name}: {cause}") from None


def all_of(restrictions: list[Restriction]) -> Restriction:
    result: Restriction = {}
    for restriction in restrictions:
        for index, numbers in restriction.items():
            result[index] = numbers & result.get(index, numbers)
    return result


def _any_of(restrictions: list[Restriction]) -> Restriction:
    """A packet has one set for each selector, so the alternatives may differ in one alone."""
    if not restrictions:
        raise Untaken("its ORedConditions are empty")
    first = restrictions[0]
    differing = {i for one in restrictions for i in {*one, *first} if one.get(i) != first.get(i)}
    if len(differing) > 1 or any(one.keys() != first.keys() for one in restrictions):
        raise Untaken("its alternatives differ in more than one parameter")
    return {index: reduce(operator.or_, (one[index] for one in restrictions)) for index in first}


def _numbers(type: FieldType, compare: Any, value: str, is_calibrated: bool) -> NumberSet:
    kind = type.keys.get("type")
    if kind not in (None, "int", "bool"):
        raise Untaken(f"a {kind} field can't select")
    if type.width > limits.INTEGER_BITS:
        raise Untaken(f"a field of {type.width} bits can't select")
    if not type.is_decoded or (is_calibrated and type.why_raw):
        raise Untaken(f"its value is not known, since {type.why_raw}")
    storable = _storable(type)
    if not is_calibrated:
        return _compared(storable, compare, _number(value))
    if kind == "bool":
        stated = type.truths.index(value) if value in type.truths else truth(value)
        meanings = {0: NumberSet.listing([0]), 1: storable - NumberSet.listing([0])}
        return reduce(
            operator.or_, (meanings[n] for n in meanings if compare(n, stated)), NumberSet()
        )
    if coefficients := type.keys.get("polynomial"):
        if type.width > _WIDEST_CALIBRATED:
            raise Untaken(f"a calibrated value of more than {_WIDEST_CALIBRATED} bits can't select")
        stored = np.arange(storable.least, storable.most + 1)
        with np.errstate(all="ignore"):
            holds = compare(np.polyval(coefficients[::-1], stored.astype(float)), _number(value))
        return NumberSet.listing(stored[holds].tolist())
    labelled = NumberSet.of(
        (label.first, label.last) for label in type.labels if label.name.strip() == value
    )
    if labelled and compare in (operator.eq, operator.ne):
        return storable & labelled if compare is operator.eq else storable - labelled
    if not labelled:
        return _compared(storable, compare, _number(value))
    is_past_it = compare in (operator.gt, operator.le)
    return _compared(storable, compare, labelled.most if is_past_it else labelled.least)


def _storable(type: FieldType) -> NumberSet:
    encoding = ENCODINGS.get(type.keys.get("encoding") or "", Binary)
    bits = type.width // 2 if type.is_digit_per_byte else type.width
    return NumberSet.between(*encoding(bits, signed=type.keys.get("type") == "int").range)


def _compared(storable: NumberSet, compare: Any, value: float) -> NumberSet:
    """The comparison is the same for all numbers below the value, and for all above it."""
    below, above = math.ceil(value) - 1, math.floor(value) + 1
    spans = [
        (below, storable.least, below),
        (value, below + 1, above - 1),
        (above, above, storable.most),
    ]
    return storable & NumberSet.of(
        (low, high) for sample, low, high in spans if compare(sample, value)
    )


def _number(text: str) -> float:
    try:
        return number(text)
    except Untaken:
        raise Untaken(f"{shown(text)} is no number and no label") from None
