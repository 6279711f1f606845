"""Columns of Python objects."""

from collections.abc import Sequence
from itertools import chain, repeat
from operator import is_
from types import NoneType
from typing import Any

import numpy as np

from bitlayout.columns import texts
from bitlayout.columns.column import Column
from bitlayout.columns.given import cells
from bitlayout.columns.given.feeds import Feed, GivenColumn, any_or_none
from bitlayout.columns.limbs import as_limbs
from bitlayout.columns.lowering.encoding import EXACT_IN_A_REAL, takes
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.fast_forms import BytesForm, TextForm
from bitlayout.numeric import round_up_div
from bitlayout.numeric.nulls import is_null

_NUMPY_INTEGERS = {np.dtype(code).type for code in np.typecodes["AllInteger"]}
# Only these exact types, since a subclass may convert itself in any way.
_INTEGERS = {int, bool, np.bool_, *_NUMPY_INTEGERS}
_REALS = {float, np.float64, np.float32, np.float16, *_INTEGERS}
_FLOAT64, _UINT64 = np.dtype(np.float64), np.dtype(np.uint64)
# Digits that `int` can take without a look at their length.
_SHORT_DECIMAL = 18


class ListColumn(GivenColumn):
    def __init__(self, values: list[Any]) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def values_at(self, rows: Array) -> Sequence[Any]:
        return [self._values[row] for row in rows.tolist()]

    def feed(self, column: Column) -> Feed:
        elements = self._values
        for size in column.dims:
            elements = _flattened(elements, size)
        return element_feed(column, elements)


class CodedColumn(GivenColumn):
    """A pandas categorical: for each record an index into `choices`, or -1 for a gap."""

    def __init__(self, codes: Array, choices: list[Any]) -> None:
        self._codes, self._choices = codes, [*choices, None]

    def __len__(self) -> int:
        return len(self._codes)

    def values_at(self, rows: Array) -> Sequence[Any]:
        return [self._choices[code] for code in self._codes[rows].tolist()]

    def of_an_enum(self) -> "CodedColumn":
        return CodedColumn(self._codes, cells.numbers_in_hex(self._choices[:-1]))

    def feed(self, column: Column) -> Feed:
        if column.dims or len(self._choices) == 1:
            return ListColumn(list(self.values_at(np.arange(len(self))))).feed(column)
        choices = element_feed(column, self._choices[:-1], are_choices=True)
        return choices.indexed(self._codes, any_or_none(self._codes < 0))


class _Misshapen:
    """Stands for each element of what is no list of the right length. No field takes it."""


def _flattened(lists: list[Any], size: int) -> list[Any]:
    if not (set(map(type, lists)) <= {list, tuple} and set(map(len, lists)) == {size}):
        gap, misshapen = [None] * size, [_Misshapen()] * size

        def regular(value: Any) -> Any:
            if cells.is_list(value):
                return value if len(value) == size else misshapen
            return gap if is_null(value) else misshapen

        lists = list(map(regular, lists))
    return list(chain.from_iterable(lists))


def element_feed(column: Column, elements: list[Any], are_choices: bool = False) -> Feed:
    """With `are_choices` they are a dictionary's entries, of which some may be unused."""
    kinds = set(map(type, elements))
    if str in kinds and column.conversion.labels and kinds <= {str, int, NoneType}:
        elements = _unlabelled(column, elements)
        kinds = set(map(type, elements))
    gaps = None
    given = elements
    if NoneType in kinds:
        gaps = np.fromiter(map(is_, elements, repeat(None)), bool, len(elements))
        # Any value will do under a gap, so long as it is of the same kind as the rest.
        filler = next((one for one in elements if one is not None), 0)
        given = [filler if one is None else one for one in elements]
        kinds = kinds - {NoneType} or {int}
    feed = _all_at_once(column, given, kinds)
    return _one_by_one(column, elements, are_choices) if feed is None else feed._replace(gaps=gaps)


def _unlabelled(column: Column, elements: list[Any]) -> list[Any]:
    """Labels repeat endlessly, so each is looked up once."""
    labels = column.conversion.labels

    def number_of(value: Any) -> Any:
        if type(value) is not str:
            return value
        if value in labels:
            return labels[value]
        is_plain = value.isascii() and value.isdigit() and value[0] != "0"
        if is_plain and len(value) <= _SHORT_DECIMAL and f"_{value}" not in labels:
            return int(value)
        return cells.labelled(column, value)

    numbers = {value: number_of(value) for value in set(elements)}
    return list(map(numbers.__getitem__, elements))


def _all_at_once(column: Column, elements: list[Any], kinds: set[type]) -> Feed | None:
    form = column.form
    assert form
    if isinstance(form, BytesForm):
        if kinds == {bytes} and set(map(len, elements)) == {form.size}:
            return Feed(np.frombuffer(b"".join(elements), np.uint8).reshape(-1, form.size))
    elif isinstance(form, TextForm):
        # NumPy's strings would drop a NUL at the end.
        fits = kinds == {str} and max(map(len, elements)) <= form.size
        if fits and "\0" not in "".join(elements):
            matrix, is_unfit = texts.padded_bytes(np.array(elements, f"U{form.size}"), form)
            return Feed(matrix, doubtful=any_or_none(is_unfit))
    elif kinds <= _REALS and takes(form, _FLOAT64):
        return _reals(elements, has_integers=bool(kinds & _INTEGERS))
    elif kinds <= _INTEGERS and takes(form, _UINT64):
        return _integers(column, elements if kinds <= {int, bool} else list(map(int, elements)))
    return None


def _reals(elements: list[Any], has_integers: bool) -> Feed | None:
    try:
        reals = np.fromiter(elements, np.float64, len(elements))
    except OverflowError:
        return None
    doubtful = np.zeros(len(reals), bool)
    if has_integers:  # A large one may have been rounded.
        large = np.flatnonzero(np.abs(reals) >= EXACT_IN_A_REAL)
        doubtful[large] = [type(elements[at]) in _INTEGERS for at in large.tolist()]
    return Feed(reals, doubtful=any_or_none(doubtful))


def _integers(column: Column, numbers: list[int]) -> Feed | None:
    least, most = min(numbers), max(numbers)
    if least >= -(2**63) and most < (2**63 if least < 0 else 2**64):
        return Feed(np.fromiter(numbers, np.int64 if least < 0 else np.uint64, len(numbers)))
    try:
        return Feed(as_limbs(numbers, column.tail[0], column.is_signed)) if column.tail else None
    except OverflowError:
        return None


def _one_by_one(column: Column, elements: list[Any], are_choices: bool) -> Feed:
    """Through the conversion itself."""
    raws = [0] * len(elements)
    gaps, doubtful = np.zeros(len(elements), bool), np.zeros(len(elements), bool)
    for at, given in enumerate(elements):
        value = cells.element(column, given)
        if value is None:
            gaps[at] = True
            continue
        try:
            raws[at] = column.conversion.encode(value)
        except Refusal:
            doubtful[at] = True
            if not are_choices:  # The call will end at this row, so the rest need no work.
                doubtful[at:] = True
                break
    form = column.form
    if isinstance(form, BytesForm | TextForm):
        data = b"".join([form.order.to_bytes(raw, form.size) for raw in raws])
        items = np.frombuffer(data, np.uint8).reshape(-1, form.size)
    else:
        items = as_limbs(raws, round_up_div(column.leaf.field.site.width, 64), signed=False)
    return Feed(items, any_or_none(gaps), any_or_none(doubtful), is_raw=True)
