"""A layout's rules as tests of raw bits at places in memory, which need no record and no GIL."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, assert_never

from bitlayout.checksums import Coverage
from bitlayout.compiler import rules
from bitlayout.compiler.encodings import Encoding
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import Pattern, ones
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.undeclared import undeclared
from bitlayout.streams.probes import Probe

WIDEST_PROBE = 64
_WIDEST_TRIED_IN_FULL = 16
_MOST_LISTED_NUMBERS = 1 << 12
_MOST_RULES = 1 << 13
_BCD_DIGIT_BITS = 4
_BCD_DIGITS = NumberSet.between(0, 9)


class NotFlat(Exception):
    """C has no test for this."""


class RawTest(NamedTuple):
    probe: Probe
    raws: NumberSet


class FlatRule(NamedTuple):
    """While its conditions pass, so must `test`; or its probe holds the coverage's checksum."""

    conditions: tuple[RawTest, ...]
    test: RawTest
    coverage: Coverage | None = None


class _Scope(NamedTuple):
    """A layout within the record. `place` takes a bit of its integer to `8 * address + bit`."""

    plan: Plan
    place: Callable[[int], int]
    conditions: tuple[RawTest, ...] = ()

    def probe(self, bits: Sequence[int]) -> Probe:
        if len(bits) > WIDEST_PROBE:
            raise NotFlat
        return Probe.of_bits(map(self.place, bits))

    def test(self, field: FieldPlan, numbers: NumberSet, element: int = 0) -> RawTest:
        probe = self.probe(field.site.places(element))
        return RawTest(probe, raws_of(field.conversion.encoding, numbers))


def flat_rules(plan: Plan, check: rules.Check) -> tuple[list[FlatRule], bool]:
    """The rules that have a flat form, and whether those are all."""
    shape = plan.shape
    scope = _Scope(plan, lambda bit: shape.order.bit_address(bit, shape.size))
    found: list[FlatRule] = []
    is_all = True
    for rule in rules.rules_of(plan, check):
        try:
            for flat in _flattened(rule, scope):
                if len(found) == _MOST_RULES:
                    return found, False
                found.append(flat)
        except NotFlat:
            is_all = False
    return found, is_all


@lru_cache(maxsize=256)
def raws_of(encoding: Encoding, numbers: NumberSet) -> NumberSet:
    """The raw bits whose stored number is one of `numbers`."""
    numbers &= NumberSet.between(*encoding.extent)
    if encoding.code == "binary":
        # Two's complement puts the negative numbers after the others, in the same order.
        negative, wrap = numbers & NumberSet.between(encoding.extent[0], -1), 1 << encoding.bits
        wrapped = NumberSet.of((low + wrap, high + wrap) for low, high in negative.intervals)
        return (numbers - negative) | wrapped
    count = sum(high + 1 - low for low, high in numbers.intervals)
    if encoding.is_one_to_one and not encoding.flaw and count <= _MOST_LISTED_NUMBERS:
        members = (number for low, high in numbers.intervals for number in range(low, high + 1))
        return NumberSet.listing(map(encoding.raw, members))
    if encoding.bits > _WIDEST_TRIED_IN_FULL:
        raise NotFlat
    return NumberSet.listing(
        raw for raw in range(1 << encoding.bits) if encoding.stored(raw) in numbers
    )


def _flattened(rule: rules.Rule, scope: _Scope) -> Iterator[FlatRule]:
    if isinstance(rule, rules.UndeclaredRule):
        if scope.plan.varying:
            raise NotFlat
        yield from _matching(undeclared(scope.plan, scope.plan.image()), scope)
        return
    field = rule.field
    arm = (scope.test(scope.plan.selectors[name], numbers) for name, numbers in field.when.items())
    scope = scope._replace(conditions=(*scope.conditions, *arm))
    elements = range(field.site.elements)
    match rule:
        case rules.ConstRule():
            yield from _matching(rule.pattern, scope)
        case rules.AmongRule():
            raws = scope.test(field, rule.allowed).raws
            for element in elements:
                yield FlatRule(
                    scope.conditions, RawTest(scope.probe(field.site.places(element)), raws)
                )
        case rules.ValidBitsRule():
            for element in elements:
                yield from _decimal_digits(field, element, scope)
        case rules.ChecksumRule():
            stored = RawTest(scope.probe(field.site.places()), NumberSet())
            yield FlatRule(scope.conditions, stored, _moved(rule.coverage, scope))
        case rules.InnerRule():
            for element in elements:
                inner = _inner_scope(rule, element, scope)
                for inner_rule in rule.rules:
                    yield from _flattened(inner_rule, inner)
        case _:
            assert_never(rule)


def _matching(pattern: Pattern, scope: _Scope) -> Iterator[FlatRule]:
    start, mask, wanted = pattern
    if mask.bit_count() > _MOST_RULES:
        raise NotFlat
    while mask:
        lowest = (mask & -mask).bit_length() - 1
        start, mask, wanted = start + lowest, mask >> lowest, wanted >> lowest
        word_mask, word = mask & ones(WIDEST_PROBE), wanted & ones(WIDEST_PROBE)
        bits = [bit for bit in range(WIDEST_PROBE) if word_mask >> bit & 1]
        raw = sum((word >> bit & 1) << position for position, bit in enumerate(bits))
        probe = scope.probe([start + bit for bit in bits])
        yield FlatRule(scope.conditions, RawTest(probe, NumberSet.listing([raw])))
        mask ^= word_mask


def _decimal_digits(field: FieldPlan, element: int, scope: _Scope) -> Iterator[FlatRule]:
    if field.conversion.encoding.code != "bcd":
        raise NotFlat
    bits = field.site.places(element)
    for low in range(0, len(bits), _BCD_DIGIT_BITS):
        probe = scope.probe(bits[low : low + _BCD_DIGIT_BITS])
        yield FlatRule(scope.conditions, RawTest(probe, _BCD_DIGITS))


def _inner_scope(rule: rules.InnerRule, element: int, scope: _Scope) -> _Scope:
    field, nested = rule.field, rule.nested
    bits = field.site.places(element)

    def place(bit: int) -> int:
        raw_place = nested.raw_place(bit)
        if not 0 <= raw_place < len(bits):  # The inner record's padding is not stored.
            raise NotFlat
        return scope.place(bits[raw_place])

    return _Scope(nested.plan, place, scope.conditions)


def _moved(coverage: Coverage, scope: _Scope) -> Coverage:
    """A layout's coverage as one of the whole record, if its bytes lie there as they are."""
    shape = scope.plan.shape
    first = scope.place(shape.order.bit_address(0, shape.size))
    for bit in range(8 * shape.size):
        if first % 8 or scope.place(shape.order.bit_address(bit, shape.size)) != first + bit:
            raise NotFlat
    shift = first // 8
    runs = (run._replace(start=run.start + shift, stop=run.stop + shift) for run in coverage.runs)
    return replace(coverage, runs=tuple(runs))
