"""What a random record is free to choose, and how each choice is drawn."""

import string
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from random import Random
from typing import Any

from bitlayout.compiler.conversions import Conversion, Refusal
from bitlayout.compiler.fast_forms import FloatForm
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import FieldPlan

_FEW_KINDS = 16
_LETTERS = string.ascii_letters + string.digits


@dataclass(eq=False)
class Variable:
    """Usually a field's stored number, which stays within `numbers`.

    With no `draw` it is fixed. `of_value` gives what stands for a value, or None if nothing does.
    """

    value: Any
    draw: Callable[[], Any] | None = None
    numbers: NumberSet = field(default_factory=NumberSet)
    of_value: Callable[[Any], Any] = lambda value: None
    # It picks one of a few kinds, as a flag or a label does.
    is_a_kind: bool = False
    # The record's shape or a rule depends on it.
    is_used: bool = False
    # The keys of the goals that have read it.
    readers: dict[object, None] = field(default_factory=dict)


def field_variable(rng: Random, field: FieldPlan) -> Variable:
    conversion, numbers = field.conversion, allowed_numbers(field)
    draw = partial(_stored_number, rng, field, numbers)
    is_a_kind = bool(conversion.labels) or size_of(numbers) <= _FEW_KINDS
    return Variable(draw(), draw, numbers, partial(_number_of, conversion), is_a_kind)


def length_variable(rng: Random, most: int) -> Variable:
    def draw() -> int:
        return min(most, rng.randrange(13))

    return Variable(draw(), draw, NumberSet.between(0, most))


@lru_cache(maxsize=4096)
def allowed_numbers(field: FieldPlan) -> NumberSet:
    """Those that `strict` takes, less any that a test would trip over, such as a NaN."""
    conversion = field.conversion
    numbers = conversion.storable
    if conversion.value_type is bool:
        numbers = NumberSet.between(0, 1)
    elif conversion.labels:
        numbers = NumberSet.listing(conversion.label_of)
    elif isinstance(form := conversion.fast, FloatForm):
        zeros, top = (0, form.format.sign_mask), form.format.max_finite
        numbers = NumberSet.of((zero, zero + top) for zero in zeros)
    if field.bounds:
        numbers = numbers & field.bounds or field.bounds
    return (numbers | (field.missing or NumberSet())) & conversion.storable


def _stored_number(rng: Random, field: FieldPlan, numbers: NumberSet) -> int:
    conversion = field.conversion
    if conversion.value_type is str:
        return _text_number(rng, conversion, field.site.width // 8)
    if field.missing:
        # A missing number may lie next to a bound, and would then hide it.
        present, absent = numbers - field.missing, numbers & field.missing
        if absent and (not present or rng.random() < 0.1):
            return number_in(rng, absent)
        numbers = present
    if conversion.labels or conversion.value_type is bytes:
        return any_number_in(rng, numbers)
    return number_in(rng, numbers)


def number_in(rng: Random, numbers: NumberSet) -> int:
    """Mistakes gather at the ends of a range, near zero and at powers of two, so those
    come up often.
    """
    kind, (low, high) = rng.random(), rng.choice(numbers.intervals)
    if kind < 0.25:
        return rng.choice((low, high))
    if kind < 0.6:
        bits = rng.randint(0, (high - low).bit_length())
        reach = 1 << bits if kind < 0.35 else rng.getrandbits(bits)
        near = max(low, min(0, high)) + rng.choice((reach, -reach))
        if low <= near <= high:
            return near
    return rng.randint(low, high)


def any_number_in(rng: Random, numbers: NumberSet) -> int:
    """Each is as likely as any other."""
    place = rng.randrange(size_of(numbers))
    for low, high in numbers.intervals:
        if place <= high - low:
            break
        place -= high - low + 1
    return low + place


def size_of(numbers: NumberSet) -> int:
    return sum(high - low + 1 for low, high in numbers.intervals)


def letters(rng: Random, count: int, avoiding: bytes = b"") -> str:
    alphabet = _LETTERS.encode().translate(None, avoiding) or b"_"
    return rng.randbytes(count).translate((alphabet * 256)[:256]).decode()


def _text_number(rng: Random, conversion: Conversion, size: int) -> int:
    text = letters(rng, rng.choice((size, rng.randint(0, size))))
    while text:  # A letter may take several bytes.
        with suppress(Refusal):
            return conversion.encode(text)
        text = text[: len(text) // 2]
    return conversion.encode("")


def _number_of(conversion: Conversion, value: Any) -> int | None:
    try:
        return conversion.stored(conversion.encode(value))
    except (ValueError, OverflowError):
        return None
