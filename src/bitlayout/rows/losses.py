"""Warns where encoding the rows again would not give the same bits."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bitlayout.codec.codec import Codec, engine_of
from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.patterns import ones
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.rules import UndeclaredRule
from bitlayout.engines.checks import stray_bits
from bitlayout.errors import EncodeError
from bitlayout.rows.assembly import unchecked
from bitlayout.rows.blocks import Block
from bitlayout.rows.values import Values, change_values, outermost_names, without_payload

if TYPE_CHECKING:
    from bitlayout.columns.checker import Checker

# Rows that can't be encoded change nothing in silence, and each costs a slow error.
_MOST_REFUSALS = 100


class Losses:
    """Encodes what was decoded, and compares. Warns once a field, and once of undeclared bits."""

    def __init__(
        self,
        codec: Codec[Any],
        fields: Sequence[LeafField],
        warn: Callable[[str], None],
        *,
        watch_undeclared: bool,
    ) -> None:
        self._codec, self._warn = unchecked(codec), warn
        self._watched = {leaf.name: leaf for leaf in fields if _may_lose_bits(leaf.field)}
        self._float_names = outermost_names(
            leaf for leaf in self._watched.values() if leaf.field.conversion.value_type is float
        )
        has_undeclared = codec.plan.declared != ones(8 * codec.size)
        self._watches_undeclared = watch_undeclared and has_undeclared
        self._refusals = 0

    @property
    def watches_fields(self) -> bool:
        return bool(self._watched)

    def in_text(self, block: Block, decoded: list[Values]) -> None:
        """For formats that spell every NaN alike; those in `decoded` become the usual one."""
        if not (self._watched or self._watches_undeclared):
            return
        change_values(decoded, self._float_names, without_payload)
        records, encoded = block.records(), list(map(self._packed, decoded))
        if encoded == records:
            return
        for row, record, again in zip(block.rows, records, encoded, strict=True):
            if again != record:
                self._explain(row, record, again)

    def in_arrow(self, block: Block, table: Any) -> None:
        """`table` is from `unpack_arrow`, and must have every field while `watches_fields`."""
        from bitlayout.columns.record_buffer import locate

        if self._watches_undeclared:
            rows = locate(self._codec.plan, block.data, **block.placing)
            strays = self._undeclared_checker.failing(rows)
            if strays.any():
                index = int(strays.argmax())
                self._report_undeclared(block.rows[index], block.record(index))
        if self._watched:
            try:
                again = self._codec.pack_columns(table).tobytes()
            except EncodeError:
                return
            if again != block.without_gaps():
                self._compare_columns(block, again)

    @cached_property
    def _undeclared_checker(self) -> "Checker":
        from bitlayout.columns.checker import Checker

        plan = self._codec.plan
        return Checker(engine_of(self._codec), [UndeclaredRule(plan.interpreted or plan)])

    def _packed(self, values: Values) -> bytes | None:
        if self._refusals < _MOST_REFUSALS:
            try:
                return self._codec.pack(values)
            except EncodeError:
                self._refusals += 1
        return None

    def _explain(self, row: int, record: bytes, again: bytes | None) -> None:
        raw = self._codec.raw
        before = raw.unpack_dict(record)
        if self._watches_undeclared and raw.pack(before) != record:
            self._report_undeclared(row, record)
        if self._watched and again is not None:
            for name in _changed(before, raw.unpack_dict(again)):
                self._report_field(row, name)

    def _compare_columns(self, block: Block, again: bytes) -> None:
        import numpy as np

        raw, names = self._codec.raw, list(self._watched)
        before = raw.unpack_columns(block.data, fields=names, **block.placing)
        after = raw.unpack_columns(again, fields=names)
        for name in names:
            changed = np.ma.filled(before[name] != after[name], False)
            if changed.any():
                self._report_field(block.rows[int(np.nonzero(changed)[0][0])], name)

    def _report_undeclared(self, row: int, record: bytes) -> None:
        if fault := stray_bits(self._codec.plan, engine_of(self._codec).shuffle(record)):
            self._watches_undeclared = False
            self._warn(f"row {row}: {fault.message}")

    def _report_field(self, row: int, name: str) -> None:
        if self._watched.pop(name, None):
            self._warn(
                f"row {row}: {name}: its value doesn't keep all its bits, so encoding these rows "
                "would change them; --raw keeps them"
            )


def _may_lose_bits(field: FieldPlan) -> bool:
    several_missing = field.missing is not None and field.missing.least != field.missing.most
    return several_missing or not field.conversion.is_lossless


def _changed(before: Any, after: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """The dotted names of the fields that differ between two raw records."""
    if before == after or after is None:
        return
    if isinstance(before, dict):
        for name, value in before.items():
            yield from _changed(value, after.get(name), (*path, name))
    elif isinstance(before, tuple):
        for pair in zip(before, after, strict=True):
            yield from _changed(*pair, path)
    else:
        yield ".".join(path)
