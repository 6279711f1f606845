"""A `when` and the keys of `cases`, as values of the fields that they test."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from bitlayout.compiler.conversions import Conversion, Integer
from bitlayout.compiler.encodings import Binary
from bitlayout.compiler.expressions.checking import Typed
from bitlayout.compiler.expressions.names import Named, Names
from bitlayout.compiler.expressions.terms import Expression, Logical, Selected, Term
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.value_sets import stored_numbers
from bitlayout.schema import limits, literals
from bitlayout.schema.sets import Members, members_text
from bitlayout.wording import shown, suggestion


def selected(when: Mapping[str, Members], names: Names) -> Expression:
    """A mapping `when` as an expression. A ValueError says what is wrong with it."""
    terms: list[Term] = [_selected(names.dotted(name), when[name]) for name in when]
    text = " and ".join(f"{name} is {members_text(members)}" for name, members in when.items())
    return Expression(text, reduce(lambda one, other: Logical("and", one, other), terms), "bool")


def _selected(named: Named, members: Members) -> Selected:
    reading = named.reading("value")
    if reading.kind == "float":
        raise ValueError(f"{named.text!r} is a float, so it can't select; compare it instead")
    try:
        if reading.kind in ("text", "bytes"):
            return Selected(reading, *_spans(members, reading.kind))
        conversion = _shared_conversion(named)
        if conversion:
            numbers = stored_numbers(members, conversion)
        else:
            as_numbers = tuple(int(one) if isinstance(one, bool) else one for one in members)
            any_number = Binary(limits.INTEGER_BITS, signed=True)
            numbers = stored_numbers(as_numbers, Integer(any_number, labels=named.labels))
    except ValueError as error:
        raise ValueError(f"{named.text}: {error}") from None
    if numbers == NumberSet():
        raise ValueError(f"that set holds no value of {named.text!r}; mend it")
    return Selected(named.reading("stored") if conversion else reading, numbers)


def _shared_conversion(named: Named) -> Conversion | None:
    """That of a number which is stored in one way, whatever the case."""
    first, *others = (one.conversion for one in named.scalars)
    return first if all(other == first for other in others) else None


def _spans(members: Members, kind: str) -> tuple[tuple[str | bytes, ...], bool]:
    """The values, and whether they are those ruled out."""
    if len(members) == 1 and isinstance(members[0], Mapping) and "not" in members[0]:
        values, negated = _spans(members[0]["not"], kind)
        return values, not negated
    for member in members:
        if not isinstance(member, str):
            raise ValueError(
                f"{shown(member)} is not {'text' if kind == 'text' else 'hex bytes'}; "
                "give values or {not: values}, or write the condition as an expression"
            )
    return tuple(one if kind == "text" else literals.parse_bytes(one) for one in members), False


def case_key(key: str, switch: Typed) -> tuple[Any, str]:
    """The value that a key of `cases` stands for, and the case's name in tables."""
    if switch.kind == "text":
        return key, key
    if switch.kind == "bytes":
        data = literals.parse_bytes(key)
        return data, data.hex()
    if key in switch.labels:
        return switch.labels[key], key
    flag = literals.parse_flag(key)
    if flag is None and switch.labels and not literals.reads_as_number(key):
        raise ValueError(f"{shown(key)} is not a label; {suggestion(key, switch.labels)}")
    number = literals.parse_integer(key) if flag is None else int(flag)
    label = next((label for label, other in switch.labels.items() if other == number), None)
    return number, label or str(number)
