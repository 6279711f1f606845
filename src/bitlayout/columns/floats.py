"""`FloatFormat.decode` and `encode`, an array at a time."""

from functools import cache

import numpy as np

from bitlayout.columns.rows import Array
from bitlayout.compiler.conversions import Float
from bitlayout.numeric import FloatFormat

_U64 = np.uint64


@cache
def _table(format: FloatFormat) -> Array:
    values = np.array([format.decode(pattern) for pattern in range(1 << format.bits)])
    with np.errstate(invalid="ignore"):
        table = values.astype(np.float32)
    # The cast sets a NaN's quiet bit; put back what was there.
    quiet_bit = (values.view(_U64) >> _U64(29)).astype(np.uint32) & 1 << 22
    bits, is_nan = table.view(np.uint32), np.isnan(values)
    bits[is_nan] = bits[is_nan] & 0xFFBFFFFF | quiet_bit[is_nan]
    return table


def decoded(format: FloatFormat, raw: Array) -> Array:
    """As float32, or float64 for that format."""
    return raw.view(f"f{raw.itemsize}") if format.bits >= 32 else _table(format)[raw]


def widened(values: Array) -> Array:
    """As float64. A float32 NaN keeps its bits, which a cast would change if it is signalling."""
    with np.errstate(invalid="ignore"):
        doubles = values.astype(np.float64, copy=False)
    if values.dtype == np.float32 and (is_nan := np.isnan(values)).any():
        signalling = is_nan & (values.view(np.uint32) & 1 << 22 == 0)
        doubles.view(_U64)[signalling] &= ~_U64(1 << 51)
    return doubles


def encoded(conversion: Float, values: Array) -> tuple[Array, Array]:
    """The patterns for float64 `values`, and where they are left undecided."""
    format, double = conversion.format, values.view(_U64)
    if format.bits == 64:
        return double, np.zeros(values.shape, bool)
    fraction_bits, negative = format.fraction_bits, np.signbit(values)
    finite, is_nan = np.isfinite(values), np.isnan(values)
    size = np.where(finite, np.abs(values), 0.0)
    least = -format.bias + (fraction_bits > 0)
    exponent = np.maximum(np.frexp(np.maximum(size, 2.0**-1000))[1] - 1, least)
    steps = np.ldexp(size, fraction_bits - exponent)
    whole = np.floor(steps)
    below = ((exponent.astype(np.int64) + format.bias - 1) << fraction_bits) + whole.astype(
        np.int64
    )
    rest = steps - whole
    if conversion.rounding == "nearest_even":
        away = (rest > 0.5) | ((rest == 0.5) & (below & 1 == 1))
    else:
        away = (rest > 0) & {"up": ~negative, "down": negative}.get(conversion.rounding, False)
    magnitude = np.where(finite, below + away, format.max_finite + 1)
    undecided = (magnitude > format.max_finite) & (conversion.overflow == "error")
    magnitude = np.minimum(magnitude, format.max_finite)
    if format.infinity:
        payload = (double >> _U64(52 - fraction_bits)).astype(np.int64) & format.fraction_mask
        special = np.where(is_nan & (payload == 0), format.nan or 0, format.infinity | payload)
        magnitude, undecided = np.where(finite, magnitude, special), undecided & finite
    else:
        magnitude = np.where(is_nan, format.nan or 0, magnitude)
        undecided = np.where(is_nan, format.nan is None, undecided)
    if not fraction_bits:
        undecided |= ~is_nan & (values < 2.0**least)
    return (magnitude | negative * format.sign_mask).astype(_U64), undecided
