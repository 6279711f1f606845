"""Questions about many records: which arms they hold, and which of them may break a rule."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain

import numpy as np

from bitlayout.columns import floats
from bitlayout.columns.column import Column, any_in_row, columns_of, spread
from bitlayout.columns.decoding import python_ints
from bitlayout.columns.lanes import Reading, lanes_of
from bitlayout.columns.mover import Mover, is_swapped
from bitlayout.columns.rows import Array, Rows
from bitlayout.compiler.conversions import Float
from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.patterns import Image, Pattern, merged, ones
from bitlayout.compiler.plan import Limits
from bitlayout.engines.checks import constants, undeclared
from bitlayout.engines.python import PythonEngine

_COUNTABLE_BITS = 16


class Survey:
    def __init__(self, engine: PythonEngine, mover: Mover, rows: Rows) -> None:
        self._engine, self._plan, self._mover, self._rows = engine, engine.plan, mover, rows
        self._selectors: dict[LeafField, Array] = {}

    def present(self, column: Column) -> Array:
        """Whether each element of a column with conditions exists."""
        shape = (self._rows.length, *column.dims)
        present = np.ones(shape, bool)
        for leaf, raws in column.conditions:
            selector = columns_of(self._plan).by_leaf[leaf]
            if leaf not in self._selectors:
                self._selectors[leaf] = selector.raw(self._mover, self._rows)
            present &= spread(_among(selector, self._selectors[leaf], raws), shape)
        return present

    def arms(self, *others: Rows) -> tuple[list[int], Array]:
        """One row for each setting of the selectors, and for every row the index of its like.

        Rows are alike only if the same bits are also alike in `others`.
        """
        if not self._plan.varying:
            return [0], np.zeros(1, np.intp)
        bits = self._selector_bits
        keys = np.hstack([self._bits(rows, bits) for rows in (self._rows, *others)])
        width = len(bits) * keys.shape[1]
        if width <= _COUNTABLE_BITS:  # Sorting millions of rows is what this avoids.
            key = sum(keys[:, i].astype(np.intp) << i * len(bits) for i in range(keys.shape[1]))
            example = np.full(1 << width, -1)
            example[key] = np.arange(self._rows.length)
            return example[example >= 0].tolist(), (np.cumsum(example >= 0) - 1)[key]
        whole = keys.view(f"V{keys.itemsize * keys.shape[1]}").ravel()
        _, examples, likes = np.unique(whole, return_index=True, return_inverse=True)
        return examples.tolist(), likes

    def selector_mask(self) -> bytes:
        """A record with the bits of every selector set."""
        bits = np.zeros(8 * self._rows.size, bool)
        bits[self._selector_bits] = True
        return np.packbits(bits, bitorder="little").tobytes()

    def image(self, rows: Rows, row: int) -> Image:
        return self._engine.shuffle(rows.record(row))

    def suspects(self) -> Array | None:
        """Whether each row may fail the engine's check; None if no row does."""
        check = self._engine.check
        if check == "none" or (check == "declared" and not self._plan.constrained):
            return None
        found = chain(self.unfit_bits(self._required), self._unfit_values())
        doubts = [any_in_row(unfit) for unfit in found if unfit.any()] if self._rows.length else []
        return np.logical_or.reduce(doubts) if doubts else None

    @cached_property
    def _selector_bits(self) -> Array:
        columns = columns_of(self._plan).by_leaf.values()
        selectors = {leaf for column in columns for leaf, _ in column.conditions}
        return np.unique(np.concatenate([leaf.memory_bits().ravel() for leaf in selectors]))

    def _bits(self, rows: Rows, bits: Array) -> Array:
        dtype = np.min_scalar_type(ones(min(len(bits), 64)))
        return self._mover.read(rows, Reading(lanes_of(bits, is_swapped(self._plan))), dtype)

    def _required(self, image: Image) -> Iterator[Pattern]:
        if self._engine.check == "strict":
            yield undeclared(self._plan, image)
        yield from constants(self._plan, image)

    def unfit_bits(self, required: Callable[[Image], Iterable[Pattern]]) -> Iterator[Array]:
        """Where rows lack bits that are required alike of all rows with the same arms."""
        examples, likes = self.arms()
        size, order = self._plan.shape.size, self._plan.shape.order
        masks, wanted, clashing = bytearray(), bytearray(), []
        for row in examples:
            patterns = list(required(self.image(self._rows, row)))
            total = merged(patterns)
            masks += order.to_bytes(total.mask, size)
            wanted += order.to_bytes(total.bits, size)
            clashing.append(total != merged(reversed(patterns)))
        table = np.frombuffer(masks, np.uint8).reshape(-1, size)
        bits = np.flatnonzero(np.unpackbits(np.bitwise_or.reduce(table), bitorder="little"))
        if len(bits):
            mask, value = (
                self._bits(Rows(memoryview(data), size, len(examples), size), bits)[likes]
                for data in (masks, wanted)
            )
            yield self._bits(self._rows, bits) & mask != value
        if any(clashing):
            yield np.array(clashing)[likes]

    def _unfit_values(self) -> Iterator[Array]:
        for column in columns_of(self._plan).by_leaf.values():
            limits = column.leaf.field.limits
            labels = self._engine.check == "strict" and column.leaf.field.schema.enum
            if not (limits or labels):
                continue
            raw = column.raw(self._mover, self._rows)
            present = self.present(column) if column.conditions else True
            if limits:
                yield ~_within(column, raw, limits) & present
            if labels:
                listed = frozenset(map(column.conversion.encode, labels.values()))
                yield ~_among(column, raw, listed) & present


def first_stray_row(engine: PythonEngine, rows: Rows) -> int | None:
    """The first row whose undeclared bits differ from the reset."""
    survey = Survey(engine, Mover(engine, None), rows)
    for unfit in survey.unfit_bits(lambda image: [undeclared(engine.plan, image)]):
        if unfit.any():
            return int(any_in_row(unfit).argmax())
    return None


def _among(column: Column, raw: Array, raws: frozenset[int]) -> Array:
    if column.raw_tail:
        found = [number in raws for number in python_ints(raw, True)]
        return np.array(found, bool).reshape(raw.shape[:-1])
    return np.isin(raw, np.array(list(raws), raw.dtype), kind="sort" if raw.itemsize > 2 else None)


def _within(column: Column, raw: Array, limits: Limits) -> Array:
    conversion, (low, high) = column.conversion, limits
    if column.raw_tail:
        found = [limits.admit(conversion.stored(number)) for number in python_ints(raw, True)]
        return np.array(found, bool).reshape(raw.shape[:-1])
    if isinstance(conversion, Float):
        stored = floats.widened(floats.decoded(conversion.format, raw))
        return (low <= stored) & (stored <= high)
    number, sign = raw.dtype.type, -conversion.type.min
    return np.asarray((raw ^ number(sign)) - number(low + sign) <= number(high - low))
