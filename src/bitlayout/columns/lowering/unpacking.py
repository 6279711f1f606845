"""The program that checks records and writes their columns."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from bitlayout.columns.allocation import Output
from bitlayout.columns.column import Column
from bitlayout.columns.labels import numbers_by_place, place_of, place_type
from bitlayout.columns.lowering import NoFastForm
from bitlayout.columns.lowering.decoding import decoded
from bitlayout.columns.lowering.records import Records
from bitlayout.columns.lowering.rules import RECORDS_BUFFER, require_rules
from bitlayout.columns.machine import arithmetic, arrays
from bitlayout.columns.machine.assembler import Assembler
from bitlayout.columns.machine.instructions import Demand, Listing
from bitlayout.columns.machine.steps import Operand
from bitlayout.columns.machine.vectors import Reals, Words
from bitlayout.compiler.fast_forms import BytesForm, TextForm
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.rules import Rule

Target = Literal["numpy", "arrow", "labelled_arrow"]
# A column's values go by its name alone, and each other part by (name, part):
#   mask    a bool for each item that is null
#   valid   for Arrow, in place of `mask`: a bitmap of the rows that are not null
#   absent  for Arrow: a bool for each list of elements that is absent whole
#   flags   for Arrow, in place of bools: a bitmap
#   places  for Arrow, an enum's indices into its dictionary: see `labels.py`
#   unlisted  beside `places`: a bitmap of the rows whose number has no label
Part = Literal["mask", "valid", "absent", "flags", "places", "unlisted"]
_BOOL, _BYTE = np.dtype(bool), np.dtype(np.uint8)


class Unpacking(NamedTuple):
    listing: Listing
    outputs: tuple[Output, ...]
    # Parts that are the same as another output, by key.
    aliases: dict[Any, Any]


def unpacking(
    plan: Plan, rules: Iterable[Rule], columns: Sequence[Column] = (), target: Target = "numpy"
) -> Unpacking:
    assembler = Assembler(Demand(plan.shape.size, is_written=False))
    records = Records(assembler, plan, will_change=False)
    records.planes.load(RECORDS_BUFFER)
    require_rules(records, rules)
    writer = _ColumnWriter(records, target)
    for column in columns:
        writer.values(column)
        if column.is_nullable:
            writer.nulls(column)
    return Unpacking(assembler.listing(), tuple(writer.outputs), writer.aliases)


class _ColumnWriter:
    def __init__(self, records: Records, target: Target) -> None:
        self.outputs: list[Output] = []
        self.aliases: dict[Any, Any] = {}
        self._records, self._target = records, target
        self._bitmaps: dict[Operand, Any] = {}

    def values(self, column: Column) -> None:
        form = column.form
        if form is None:
            raise NoFastForm
        if isinstance(form, BytesForm | TextForm):
            (raw,) = self._records.raw(column.leaf)
            if isinstance(form, TextForm):  # Another arm's bytes would be slow to decode.
                raw = self._zeroed_where_null(column, raw)
            arrays.store_bytes(raw, column.depth, form.size, self._records.planes.swapped)
            self.outputs.append(Output(column.name, _BYTE, (*column.dims, form.size)))
            return
        stored = self._records.stored(column.leaf)
        if self._target == "labelled_arrow" and column.conversion.labels and len(stored) == 1:
            place = self._zeroed_where_null(column, place_of(column, stored[0]))
            dtype = place_type(column)
            arrays.store_numbers([place], column.depth, dtype.itemsize)
            self.outputs.append(Output((column.name, "places"), dtype, column.dims))
            if not column.dims:
                last_listed = len(column.conversion.label_of) - 1
                self._bitmap(column, "unlisted", place.outside(0, last_listed))
            if numbers_by_place(column) is not None:
                return
        value = decoded(stored, form, arithmetic.digit_count(8 * column.item_bytes))
        if isinstance(value, Reals):
            arrays.store_reals(value, column.depth)
        elif self._target != "numpy" and column.dtype == _BOOL and not column.dims:
            self._bitmap(column, "flags", value[0])
            return
        else:
            arrays.store_numbers(value, column.depth, column.item_bytes)
        self.outputs.append(Output(column.name, column.dtype, column.shape))

    def nulls(self, column: Column) -> None:
        leaf = column.leaf
        if self._target == "numpy":
            self._bools(column, "mask", self._null(column), column.shape)
        elif not column.dims:
            present = None if leaf.field.missing else self._records.present(leaf)
            self._bitmap(column, "valid", present or self._null(column) ^ 1)
        else:
            if column.loses_whole_lists:
                self._bools(column, "absent", self._records.absent(leaf), column.arm_dims)
            if leaf.field.missing or not column.loses_whole_lists:
                self._bools(column, "mask", self._null(column), column.dims)

    def _null(self, column: Column) -> Words:
        return self._records.absent(column.leaf) | self._records.missing(column.leaf)

    def _zeroed_where_null(self, column: Column, value: Words) -> Words:
        return value.without(self._null(column) * -1) if column.is_nullable else value

    def _bools(self, column: Column, part: Part, flag: Words, shape: tuple[int, ...]) -> None:
        arrays.store_numbers([flag], math.prod(shape), 1)
        self.outputs.append(Output((column.name, part), _BOOL, shape))

    def _bitmap(self, column: Column, part: Part, flag: Words) -> None:
        """Arrow's buffers never change, so the fields of one arm share theirs."""
        key = column.name, part
        if flag.operand in self._bitmaps:
            self.aliases[key] = self._bitmaps[flag.operand]
            return
        self._bitmaps[flag.operand] = key
        arrays.store_flags(flag)
        self.outputs.append(Output(key, _BYTE, None))
