"""Match criteria, as the stored numbers that parameters must have; and sizes and counts."""

import math
import operator
from functools import reduce
from typing import Any

import numpy as np

from bitlayout.compiler.encodings import ENCODINGS, Binary
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.importers.xtce.literals import number, truth, whole_number
from bitlayout.importers.xtce.references import References
from bitlayout.importers.xtce.shapes import (
    ALWAYS,
    NEVER,
    AllOf,
    Among,
    Amount,
    Condition,
    Lookup,
    Path,
    all_of,
    any_of,
)
from bitlayout.importers.xtce.tree import Untaken
from bitlayout.importers.xtce.types import FieldType
from bitlayout.schema import limits
from bitlayout.wording import shown

Restriction = dict[Path, NumberSet]

_OPERATORS = {
    **dict.fromkeys(("==", "eq"), operator.eq),
    **dict.fromkeys(("!=", "neq"), operator.ne),
    **dict.fromkeys(("<", "&lt;", "lt"), operator.lt),
    **dict.fromkeys(("<=", "&lt;=", "leq"), operator.le),
    **dict.fromkeys((">", "&gt;", "gt"), operator.gt),
    **dict.fromkeys((">=", "&gt;=", "geq"), operator.ge),
}
_ALL_OF = (
    *("RestrictionCriteria", "IncludeCondition", "DiscreteLookup"),
    *("ComparisonList", "BooleanExpression", "ANDedConditions"),
)
# A calibrated value is compared for each stored number in turn.
_WIDEST_CALIBRATED = 16


def condition_of(element: Any, references: References) -> Condition:
    """`element` holds match criteria, or is any part of them."""
    if element.tag in _ALL_OF:
        return all_of(*(condition_of(part, references) for part in element))
    if element.tag == "ORedConditions":
        if not len(element):
            raise Untaken("its ORedConditions are empty")
        return any_of(*(condition_of(part, references) for part in element))
    if element.tag == "Comparison":
        sign, value = element.get("comparisonOperator", "=="), element.get("value")
        return _comparison(element, sign, value, references)
    if element.tag == "Condition" and len(parameters := element.findall("ParameterInstanceRef")):
        sign, value = element.findtext("ComparisonOperator", ""), element.findtext("Value")
        return _comparison(parameters[0], sign, value, references)
    raise Untaken(f"{element.tag} is not supported")


def _comparison(parameter: Any, sign: str, value: str | None, references: References) -> Condition:
    name, named = parameter.get("parameterRef", ""), references.named(parameter)
    if value is None:
        raise Untaken(f"it compares {name} with no fixed value")
    if sign.strip() not in _OPERATORS:
        raise Untaken(f"the operator {shown(sign)} is not known")
    try:
        numbers = _numbers(named.type, _OPERATORS[sign.strip()], value.strip(), named.is_calibrated)
        if named.path:
            return Among(named.path, numbers) if numbers else NEVER
        own = _numbers(named.type, operator.eq, named.constant, True)
        if not own or (own & numbers and own - numbers):
            raise Untaken(f"its initialValue {shown(named.constant)} is no one stored number")
    except Untaken as cause:
        raise Untaken(f"{name}: {cause}") from None
    return ALWAYS if own & numbers else NEVER


def amount_of(element: Any, references: References, add: int = 0) -> Amount:
    """Of an element that holds a size, a count or an index."""
    for child in () if element is None else element:
        if child.tag == "FixedValue":
            return whole_number(child.text) + add
        if child.tag == "DynamicValue":
            return references.linear(child, add)
        if child.tag == "DiscreteLookupList":
            choices = tuple(
                (condition_of(one, references), whole_number(one.get("value")) + add)
                for one in child
            )
            default = child.get("defaultValue")
            return Lookup(choices, None if default is None else whole_number(default) + add)
    raise Untaken("a size or a count of it is not stated")


def restriction_of(condition: Condition) -> Restriction:
    """A packet has one set for each selector, so alternatives may differ in one alone."""
    if isinstance(condition, Among):
        return {condition.path: condition.numbers}
    if condition == NEVER:
        raise Untaken("no packet can meet it")
    parts = list(map(restriction_of, condition.parts))
    if isinstance(condition, AllOf):
        return intersection(parts)
    first = parts[0]
    differing = {p for one in parts for p in {*one, *first} if one.get(p) != first.get(p)}
    if len(differing) > 1 or any(one.keys() != first.keys() for one in parts):
        raise Untaken("its alternatives differ in more than one parameter")
    return {path: reduce(operator.or_, (one[path] for one in parts)) for path in first}


def intersection(restrictions: list[Restriction]) -> Restriction:
    result: Restriction = {}
    for restriction in restrictions:
        for path, numbers in restriction.items():
            result[path] = numbers & result.get(path, numbers)
    return result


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
