"""The program that writes records from columns, in the one-record engine's order: given values,
the defaults of the arms that they choose, checksums, and then the checks."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bitlayout.checksums import Coverage
from bitlayout.columns.column import Column
from bitlayout.columns.lowering import codings
from bitlayout.columns.lowering.checksums import (
    checksum_mismatch,
    computed_checksum,
    needs_a_buffer,
)
from bitlayout.columns.lowering.encoding import Items, encoded
from bitlayout.columns.lowering.records import Records
from bitlayout.columns.lowering.rules import RECORDS_BUFFER, require_rules
from bitlayout.columns.machine import arithmetic, arrays
from bitlayout.columns.machine.arithmetic import Digits
from bitlayout.columns.machine.assembler import Assembler
from bitlayout.columns.machine.instructions import ONE_BIT, WORD_BITS, WORD_ONES, Demand, Listing
from bitlayout.columns.machine.vectors import Words, constant
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.fast_forms import BytesForm, TextForm
from bitlayout.compiler.leaves import LeafField, checksum_leaves, leaves
from bitlayout.compiler.patterns import Pattern, ones
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.rules import Check, Rule
from bitlayout.engines.gaps import layout_fills
from bitlayout.engines.sealing import covered_bits
from bitlayout.numeric import IntType


class Source(NamedTuple):
    """The form in which a column comes. Its buffers are the gaps, if any, and then the items."""

    column: Column
    # Of the items; None for bools that are packed as bits.
    dtype: np.dtype[Any] | None
    limbs: int = 1
    # The items are raw bits already, in limbs.
    is_raw: bool = False
    # Bools in each row that mark what is not given; or `ONE_BIT`, for a bitmap of what is.
    gaps: int | None = None
    # Words, if the items are indices into these.
    choices: bytes = b""


class _Written(NamedTuple):
    leaf: LeafField
    raw: Digits
    given: Words | None


def packing(
    plan: Plan, check: Check, rules: Sequence[Rule], sources: Sequence[Source], has_base: bool
) -> Listing:
    """With `has_base`, the first buffer after the records' holds those to start from."""
    return _Packer(plan, check, has_base).listing(rules, sources)


class _Packer:
    def __init__(self, plan: Plan, check: Check, has_base: bool) -> None:
        self._plan, self._check = plan, check
        self._assembler = Assembler(Demand(plan.shape.size, is_written=True))
        self._records = Records(self._assembler, plan, will_change=True)
        self._base = self._assembler.buffer(plan.shape.size, False) if has_base else None
        self._fills_arms = bool(plan.with_arm_defaults) and not has_base
        # The bits that given values have set. Only arms' defaults and views need to know.
        self._taken = self._records.filled_planes(0)

    def listing(self, rules: Sequence[Rule], sources: Sequence[Source]) -> Listing:
        records, shape = self._records, self._plan.shape
        if self._base:
            records.planes.load(self._base)
        else:
            records.planes.fill(shape.order.to_bytes(self._plan.preset.bits, shape.size))
        checksums = list(checksum_leaves(self._plan))
        if self._base and self._check == "none":
            checksums = []
        stale = self._stale(checksums, sources)
        columns = [self._write(source) for source in sources]
        nullable = [column for column in columns if column.leaf.field.missing and column.given]
        nullable.sort(key=lambda column: len(list(column.leaf.conditions())))
        self._write_nulls([column for column in nullable if not any(column.leaf.conditions())])
        if self._fills_arms:
            self._fill_arms(LeafField(self._plan, ()), self._plan, np.zeros(8 * shape.size, bool))
        self._write_nulls([column for column in nullable if any(column.leaf.conditions())])
        sealed = self._seal(checksums, {column.leaf: column.given for column in columns}, stale)
        records.planes.store(RECORDS_BUFFER)
        self._confirm(columns)
        require_rules(records, rules, sealed)
        return self._assembler.listing()

    def _write(self, source: Source) -> _Written:
        leaf, given = source.column.leaf, self._given(source)
        raw = self._raw(source, given)
        self._put(leaf, raw, given)
        return _Written(leaf, raw, given)

    def _put(self, leaf: LeafField, raw: Digits, where: Words | None) -> None:
        is_contested = self._plan.has_views or (self._fills_arms and any(leaf.conditions()))
        for runs, digit in zip(self._records.runs(leaf), raw, strict=True):
            self._records.planes.write(runs, digit, where)
            if is_contested:
                self._taken.write(runs, constant(self._assembler, WORD_ONES), where)

    def _outside_taken(self, leaf: LeafField, raw: Digits) -> Digits:
        """`raw`, but for the bits that another view has given."""
        if not self._plan.has_views:
            return raw
        parts = zip(self._records.runs(leaf), self._records.raw(leaf), raw, strict=True)
        return [old ^ (old ^ new).without(self._taken.read(runs)) for runs, old, new in parts]

    def _given(self, source: Source) -> Words | None:
        if source.gaps is None:
            return None
        if source.gaps == ONE_BIT:
            return arrays.load_flags(self._assembler)
        if source.gaps == 1:
            return arrays.load_zeros(self._assembler)
        (gaps,) = arrays.load_numbers(self._assembler, source.gaps, 1)
        depth = min(source.column.depth, source.gaps)
        given = gaps.within(0, 0).any_in_groups(depth)
        if depth < source.gaps:  # A value's limbs or bytes must be all there, or none.
            gaps.require(where=given)
        return given

    def _raw(self, source: Source, given: Words | None) -> Digits:
        form, depth = source.column.form, source.column.depth
        if isinstance(form, BytesForm | TextForm):
            swapped = self._records.planes.swapped
            return [arrays.load_bytes(self._assembler, depth, form.size, swapped)]
        if source.is_raw:
            digits = arrays.load_numbers(self._assembler, depth, 8 * source.limbs)
            return digits[: arithmetic.digit_count(source.column.leaf.field.site.width)]
        assert form
        stored = encoded(self._items(source, depth, given), form)
        if given is None:
            self._records.known[source.column.leaf] = stored
        return codings.raw_of(stored, form.coding)

    def _items(self, source: Source, depth: int, given: Words | None) -> Items:
        dtype = source.dtype
        if dtype is None:
            return Items([arrays.load_flags(self._assembler)], IntType(1, False), given)
        if dtype == np.float64:
            real = arrays.load_reals(self._assembler, depth)
            return Items(list(real.halves), None, given, real)
        size = dtype.itemsize * source.limbs
        digits = arrays.load_numbers(self._assembler, depth, size)
        if source.choices:
            chosen = digits[0].looked_up(np.frombuffer(source.choices, np.uint32))
            return Items([chosen], IntType(WORD_BITS, False), given)
        if dtype.kind == "b":
            digits[0].require(0, 1, given)  # NumPy takes any other byte as true too.
            return Items(digits, IntType(1, False), given)
        if dtype.kind == "f":
            return Items(digits, None, given)
        if dtype.kind == "i" or (source.limbs > 1 and source.column.is_signed):
            return Items(arithmetic.sign_extended(digits, 8 * size), IntType(8 * size, True), given)
        return Items(digits, IntType(8 * size, False), given)

    def _write_nulls(self, columns: list[_Written]) -> None:
        """A null is the least missing number, unless a base holds one or the field is absent."""
        records = self._records
        for leaf, raw, given in columns:
            assert given and leaf.field.missing_raw is not None
            is_null = (given | records.absent(leaf)) ^ 1
            if any(leaf.conditions()) and self._selector_bits[leaf.memory_bits()].any():
                is_null.require()  # It may choose other arms than have just been filled.
            digits = arithmetic.split(leaf.field.missing_raw, len(raw))
            least = self._outside_taken(leaf, [constant(self._assembler, one) for one in digits])
            if self._base:
                least = arithmetic.chosen(records.missing(leaf), records.raw(leaf), least)
            self._put(leaf, least, is_null)

    @cached_property
    def _selector_bits(self) -> Array:
        bits = np.zeros(8 * self._plan.shape.size, bool)
        for selector in {one for leaf in leaves(self._plan) for one, _ in leaf.conditions()}:
            bits[selector.memory_bits()] = True
        return bits

    def _fill_arms(self, around: LeafField, owner: Plan, kept: Array) -> None:
        """`kept` marks the bits that the default of a field around `owner` has set."""
        records, assembler = self._records, self._assembler
        for field in owner.with_arm_defaults:
            leaf = around._replace(chain=(*around.chain, field))
            if field.when and field.preset and field.preset.mask:
                bits = records.pattern(leaf, field.preset)
                fixed = constant(assembler, bits.as_words(kept[bits.in_memory]))
                current = records.planes.read(bits.runs)
                change = current ^ bits.wanted(assembler)
                change = change.without(self._taken.read(bits.runs) | fixed)
                records.planes.write(bits.runs, current ^ change, records.present(leaf))
            if field.inner and field.inner.with_arm_defaults:
                inside = kept.copy()
                if field.default and field.default.mask:
                    inside[records.pattern(leaf, field.default).in_memory] = True
                self._fill_arms(leaf, field.inner, inside)

    def _stale(
        self, checksums: list[tuple[LeafField, Coverage]], sources: Sequence[Source]
    ) -> dict[LeafField, Words]:
        """Where a base's checksum is wrong, if it may be that no value changes what it covers."""
        if not (self._base and checksums):
            return {}
        always_given = np.zeros(8 * self._plan.shape.size, bool)
        for source in sources:
            if source.gaps is None:
                always_given[source.column.leaf.memory_bits()] = True
        stale = {}
        for leaf, coverage in checksums:
            mask = (
                covered_bits(leaf.owner, coverage)
                & ones(leaf.owner.shape.width) << leaf.owner.shape.pad
            )
            covered = self._records.pattern(leaf, Pattern(0, mask, 0)).in_memory if mask else None
            if covered is None or not always_given[covered].any(axis=-1).all():
                stale[leaf] = checksum_mismatch(self._records, leaf, coverage, self._base)
        return stale

    def _seal(
        self,
        checksums: list[tuple[LeafField, Coverage]],
        given: dict[LeafField, Words | None],
        stale: dict[LeafField, Words],
    ) -> list[str]:
        """Compute the checksums that are not given. Returns those that are now sure to be right."""
        records, sealed = self._records, []
        for leaf, coverage in checksums:
            where = records.present(leaf)
            if leaf in stale:
                stale[leaf].require(where=where)
            if leaf in given:
                is_given = given[leaf]
                if is_given is None:
                    continue
                where = where.without(is_given) if where else is_given ^ 1
            elif not self._plan.shares_bits:
                sealed.append(leaf.name)
            if needs_a_buffer(coverage):
                records.planes.store(RECORDS_BUFFER)
            computed = computed_checksum(records, leaf, coverage, RECORDS_BUFFER)
            self._put(leaf, self._outside_taken(leaf, computed), where)
        return sealed

    def _confirm(self, columns: list[_Written]) -> None:
        """Report a row that lacks a given field, has a gap that nothing fills or a value that
        reads as missing, or in which another view has changed a value."""
        records = self._records
        written_later = np.zeros(8 * self._plan.shape.size, bool)
        for leaf, raw, given in reversed(columns):
            records.absent(leaf).require(where=given)
            if leaf.field.missing:
                records.missing(leaf).require(where=given)
            if given and not self._base and not layout_fills(leaf):
                (given | records.absent(leaf)).require(1, 1)
            if leaf.field.missing and given and self._plan.shares_bits:
                (given | records.absent(leaf) | records.missing(leaf)).require(1, 1)
            if not self._plan.has_views:
                continue
            bits = leaf.memory_bits()
            may_be_changed = written_later[bits].any()
            written_later[bits] = True
            if may_be_changed:
                if leaf.field.conversion.value_type in (int, bool, float):
                    raw = arithmetic.masked(raw, ones(leaf.field.site.width))
                for wanted, found in zip(raw, records.raw(leaf), strict=True):
                    (wanted ^ found).require(where=given)
