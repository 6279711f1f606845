"""A plan flattened to the fields that hold values, and where each of their bits is in memory."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from bitlayout.compiler.byte_order import ByteOrder
from bitlayout.compiler.conversions import Bytes, Text
from bitlayout.compiler.plan import FieldPlan, Nested, Plan

if TYPE_CHECKING:
    from numpy.typing import NDArray


class LeafField(NamedTuple):
    """A field with the nested fields that lead to it, outermost first."""

    plan: Plan
    chain: tuple[FieldPlan, ...]

    @property
    def field(self) -> FieldPlan:
        return self.chain[-1]

    @property
    def name(self) -> str:
        return ".".join(field.name for field in self.chain)

    @property
    def dims(self) -> tuple[int, ...]:
        return tuple(field.site.count for field in self.chain if field.site.count)

    def conditions(self) -> Iterator[tuple["LeafField", frozenset[int]]]:
        """Every selector that it depends on, at any level, with the raw values that admit it."""
        owner = self.plan
        for level, field in enumerate(self.chain):
            for name, raws in field.when.items():
                yield LeafField(self.plan, (*self.chain[:level], owner.fields[name])), raws
            owner = field.inner or owner

    def memory_bits(self) -> "NDArray[Any]":
        """`8 * address + bit` for each element and each of its bits, least significant first.

        Bytes and text count from the low bit of their first byte.
        """
        import numpy as np

        bits = np.arange(self.field.site.width, dtype=np.int32)
        for field in reversed(self.chain):
            conversion, site = field.conversion, field.site
            if isinstance(conversion, (Bytes, Text)):
                bits = _shuffled(bits, conversion.order, conversion.size)
            elif isinstance(conversion, Nested) and conversion.order is None:
                bits = bits - conversion.plan.shape.pad
            elif isinstance(conversion, Nested) and conversion.order is not None:
                inner = conversion.plan.shape
                bits = _shuffled(bits, inner.order, inner.size)
                bits = _shuffled(bits, conversion.order, inner.size)
            starts, widths = np.array(site.pieces, np.int32).T
            bits = bits + np.repeat(starts - (np.cumsum(widths) - widths), widths)[bits]
            if site.count:
                bits = np.add.outer(np.arange(site.count) * site.step, bits)
            bits = bits.astype(np.int32)
        return np.asarray(_shuffled(bits, self.plan.shape.order, self.plan.shape.size))


def _shuffled(bits: Any, order: ByteOrder, size: int) -> Any:
    return 8 * order.address(bits >> 3, size) + (bits & 7)


def leaves(plan: Plan) -> Iterator[LeafField]:
    """In declared order."""

    def walk(owner: Plan, chain: tuple[FieldPlan, ...]) -> Iterator[LeafField]:
        for field in owner.fields.values():
            if field.inner:
                yield from walk(field.inner, (*chain, field))
            else:
                yield LeafField(plan, (*chain, field))

    return walk(plan, ())
