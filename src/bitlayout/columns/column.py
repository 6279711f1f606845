"""The columns of a layout: their names, dtypes and shapes, and how each is read."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from bitlayout.columns.lanes import Lanes, Reading, lanes_of
from bitlayout.columns.mover import Mover, is_swapped
from bitlayout.columns.rows import Array, Rows
from bitlayout.compiler.conversions import Boolean, Bytes, Float, Integer, PowerOfTwo, Scaled, Text
from bitlayout.compiler.leaves import LeafField, leaves
from bitlayout.compiler.plan import Plan
from bitlayout.engines.given import no_such_field
from bitlayout.errors import DecodeError, LayoutError
from bitlayout.numeric import round_up_div, round_up_pow2


def _integer_dtype(bits: int, signed: bool = False) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """The smallest dtype for `bits` bits, and the axis of limbs if there is none."""
    if bits > 64:
        return np.dtype(np.uint64), (round_up_div(bits, 64),)
    return np.dtype(f"{'i' if signed else 'u'}{round_up_pow2(round_up_div(bits, 8))}"), ()


class Column:
    """Its array has the axes (record, *dims, *tail); `tail` is for limbs or bytes."""

    def __init__(self, leaf: LeafField) -> None:
        self.leaf, self.name, self.dims = leaf, leaf.name, leaf.dims
        self.conversion: Any = leaf.field.conversion
        self.width = leaf.field.site.width
        self.is_blob = isinstance(self.conversion, (Bytes, Text))
        self.conditions = tuple(leaf.conditions())
        self.raw_dtype, self.raw_tail = _integer_dtype(self.width)
        if self.is_blob:
            self.raw_dtype, self.raw_tail = np.dtype(np.uint8), (self.width // 8,)
        self.dtype, self.tail = self._value_dtype()
        self.shape = (*self.dims, *self.tail)
        self.row_bytes = math.prod(self.shape) * self.dtype.itemsize

    def _value_dtype(self) -> tuple[np.dtype[Any], tuple[int, ...]]:
        conversion = self.conversion
        if isinstance(conversion, (Integer, PowerOfTwo)):
            least, most = conversion.range
            self.negative = least < 0
            bits = max(max(most, 0).bit_length(), max(~least, 0).bit_length()) + self.negative
            return _integer_dtype(bits, self.negative)
        if isinstance(conversion, (Float, Scaled)):
            narrow = isinstance(conversion, Float) and self.width <= 32 and not conversion.is_scaled
            return np.dtype(np.float32 if narrow else np.float64), ()
        if isinstance(conversion, Text):
            return np.dtype(f"U{conversion.size}"), ()
        if isinstance(conversion, Boolean):
            return np.dtype(bool), ()
        return self.raw_dtype, self.raw_tail

    @cached_property
    def lanes(self) -> Lanes:
        return lanes_of(
            self.leaf.memory_bits(), is_swapped(self.leaf.plan), 8 if self.is_blob else 64
        )

    @cached_property
    def direct(self) -> Reading | None:
        """How a kernel gives the finished values, if it can."""
        conversion = self.conversion
        if isinstance(conversion, (Integer, Scaled)) and self.width <= 64 and not self.tail:
            if isinstance(conversion, Integer):
                least = conversion.range[0] % 2**64
                return Reading(self.lanes, conversion.flip, abs(conversion.scale), least)
            sign = -conversion.type.min
            if sign or self.width < 64:
                factors = conversion.scale, conversion.offset
                return Reading(self.lanes, sign, 1, -sign % 2**64, factors)
        as_it_is = (
            isinstance(conversion, Bytes)
            or (isinstance(conversion, Boolean) and self.width == 1)
            or (isinstance(conversion, Float) and self.width >= 32 and not conversion.is_scaled)
        )
        return Reading(self.lanes) if as_it_is else None

    def raw(self, mover: Mover, rows: Rows) -> Array:
        raw = mover.read(rows, Reading(self.lanes), self.raw_dtype)
        return raw.reshape(rows.length, *self.dims, *self.raw_tail)


class Columns:
    """All the columns of one plan."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.by_leaf = {leaf: Column(leaf) for leaf in leaves(plan)}
        self.by_name: dict[str, Column] = {}
        for column in self.by_leaf.values():
            if self.by_name.setdefault(column.name, column) is not column:
                raise LayoutError(
                    f"two fields would both be the column {column.name!r}; rename one"
                )

    def chosen(self, fields: Iterable[str] | None) -> list[Column]:
        """The columns named, in that order. A nested layout's name stands for all of its own."""
        if fields is None:
            return list(self.by_name.values())
        found: dict[Column, None] = {}
        for name in [fields] if isinstance(fields, str) else fields:
            if not (columns := self.under(name)):
                raise DecodeError(no_such_field(self.plan, name, self.by_name), str(name))
            found |= dict.fromkeys(columns)
        return list(found)

    def under(self, name: object) -> list[Column]:
        if name in self.by_name:
            return [self.by_name[str(name)]]
        return [column for key, column in self.by_name.items() if key.startswith(f"{name}.")]


def columns_of(plan: Plan) -> Columns:
    # Kept on the plan as its own cached properties are, so that it lives as long and no longer.
    cache = vars(plan)
    columns: Columns = cache.get("columns") or cache.setdefault("columns", Columns(plan))
    return columns


def spread(array: Array, shape: tuple[int, ...]) -> Array:
    """`array`, whose axes are the first of `shape`, repeated along the rest."""
    return np.broadcast_to(array.reshape(array.shape + (1,) * (len(shape) - array.ndim)), shape)


def any_in_row(array: Array) -> Array:
    if array.size == len(array):
        return array.reshape(-1)
    return np.asarray(array.any(axis=tuple(range(1, array.ndim))))
