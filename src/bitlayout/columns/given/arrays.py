"""Columns in NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bitlayout.columns import texts
from bitlayout.columns.column import Column
from bitlayout.columns.given.feeds import Feed, GivenColumn, any_or_none
from bitlayout.columns.given.lists import ListColumn, element_feed
from bitlayout.columns.lowering.encoding import takes
from bitlayout.columns.machine import floats
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.fast_forms import BytesForm, TextForm
from bitlayout.errors import EncodeError

# `tolist` would make plain numbers of other kinds, such as dates.
_LISTED_AS_THEY_ARE = "biufUSO"
_FLOAT16 = np.dtype(np.float16)


class ArrayColumn(GivenColumn):
    """`gaps` marks what is not given, and has the shape of `values`."""

    def __init__(self, values: Array, gaps: Array | None = None) -> None:
        self.values, self.gaps = values, gaps

    def __len__(self) -> int:
        return len(self.values)

    def values_at(self, rows: Array) -> Sequence[Any]:
        values = self.values[rows]
        return _listed(values, None if self.gaps is None else self.gaps[rows])

    def feed(self, column: Column) -> Feed:
        values, gaps = self.values, self.gaps
        if values.ndim == 1 and not column.shape and values.dtype.kind in "biuf":
            return array_feed(column, values, gaps)
        if values.dtype == object:
            return ListColumn(_listed(values, gaps)).feed(column)
        if values.dtype.kind == "S" and isinstance(column.form, BytesForm):
            # With an axis of bytes they keep the NULs at their ends, for `values_at` too.
            values = self.values = np.ascontiguousarray(values)[..., None].view(np.uint8)
            gaps = self.gaps = (
                None if gaps is None else gaps[..., None].repeat(values.shape[-1], -1)
            )
        has_tail = bool(column.tail) and values.shape[1:] == column.shape
        if not has_tail and values.shape[1:] != column.dims:
            wanted = (len(values), *column.shape)
            message = f"{column.name}: needs an array of shape {wanted}, not {values.shape}"
            raise EncodeError(message, column.name)
        shape = (-1, *column.tail) if has_tail else (-1,)
        return array_feed(
            column, values.reshape(shape), None if gaps is None else gaps.reshape(shape)
        )


def array_feed(column: Column, items: Array, gaps: Array | None) -> Feed:
    """`items` has the elements of all records on one axis, and may have the column's tail."""
    form = column.form
    assert form
    if not (items.dtype.isnative and items.flags.aligned):
        items = items.astype(items.dtype.newbyteorder("="))
    if items.ndim > 1:
        if items.dtype == column.dtype:
            return Feed(items, gaps)
    elif isinstance(form, TextForm):
        if items.dtype.kind in "US" and items.itemsize:
            matrix, is_unfit = texts.padded_bytes(items, form)
            return Feed(matrix, gaps, any_or_none(is_unfit if gaps is None else is_unfit & ~gaps))
    elif not isinstance(form, BytesForm) and takes(form, items.dtype):
        return Feed(items.astype(np.float32) if items.dtype == _FLOAT16 else items, gaps)
    return element_feed(column, _listed(items, gaps))


def _listed(values: Array, gaps: Array | None) -> list[Any]:
    if values.dtype.kind not in _LISTED_AS_THEY_ARE:
        return list(values if gaps is None else np.ma.MaskedArray(values, gaps))
    if values.dtype == np.float32:  # `tolist` would change a signalling NaN.
        values = floats.widened(values.view(np.uint32))
    listed: list[Any] = (values if gaps is None else np.ma.MaskedArray(values, gaps)).tolist()
    return listed
