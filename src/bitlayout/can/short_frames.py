"""Frames with fewer bytes than their message, which is enough if they hold all their signals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.plan import FieldPlan, Plan


def padded(data: memoryview, starts: NDArray[Any], sizes: NDArray[Any], size: int) -> NDArray[Any]:
    """A row of `size` bytes for each frame, cut or filled with zeros."""
    is_given = np.arange(size) < sizes[:, None]
    rows = np.zeros(is_given.shape, np.uint8)
    rows[is_given] = np.frombuffer(data, np.uint8)[np.add.outer(starts, np.arange(size))[is_given]]
    return rows


def needed_bytes(plan: Plan, rows: NDArray[Any]) -> NDArray[Any]:
    """For each padded frame, how many bytes the signals of its arm reach over."""
    if plan.has_checksums:  # One may cover bytes that no signal has.
        return np.full(len(rows), plan.shape.size)
    signals = filter(_can_have_a_value, plan.fields.values())
    ends = [(field, int(_bits(plan, field).max()) // 8 + 1) for field in signals]
    selecting = np.zeros(8 * plan.shape.size, bool)
    for selector in plan.selectors.values():
        selecting[_bits(plan, selector)] = True
    mask = np.packbits(selecting, bitorder="little")
    keys = (rows & mask)[:, mask != 0] if plan.selectors else np.zeros((len(rows), 1), np.uint8)
    _, firsts, arms = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    needed = []
    for row in rows[firsts]:
        image = Image(plan.shape.order.shuffle(row.tobytes()))
        needed.append(max((end for field, end in ends if plan.present(field, image)), default=0))
    return np.asarray(np.take(needed, arms.ravel()))


def _can_have_a_value(field: FieldPlan) -> bool:
    return not field.missing or bool(field.conversion.storable - field.missing)


def _bits(plan: Plan, field: FieldPlan) -> NDArray[Any]:
    return LeafField(plan, (field,)).memory_bits().ravel()
