"""`FloatFormat.decode` and `encode`, an array at a time. `native/columns/floats.h` is the twin."""

from functools import cache

import numpy as np

from bitlayout.columns.machine.instructions import REFUSED
from bitlayout.columns.record_buffer import Array
from bitlayout.compiler.fast_forms import FloatForm
from bitlayout.numeric import FloatFormat

_U64 = np.uint64
# A cast sets this bit of a NaN, and so changes a signalling one.
_QUIET_32, _QUIET_64 = np.uint32(1 << 22), _U64(1 << 51)


@cache
def float32_bits(format: FloatFormat) -> Array:
    """For each pattern of a format of up to 16 bits."""
    return narrowed_keeping_nans(np.array([format.decode(raw) for raw in range(1 << format.bits)]))


def narrowed_keeping_nans(values: Array) -> Array:
    """The bits of float64 values as float32."""
    with np.errstate(invalid="ignore"):
        bits = values.astype(np.float32).view(np.uint32)
    bits[np.isnan(values) & (values.view(_U64) & _QUIET_64 == 0)] &= ~_QUIET_32
    return bits


def widened(bits: Array) -> Array:
    """The float64 values of float32 bits."""
    with np.errstate(invalid="ignore"):
        values = bits.view(np.float32).astype(np.float64)
    values.view(_U64)[np.isnan(values) & (bits & _QUIET_32 == 0)] &= ~_QUIET_64
    return values


def narrowed(form: FloatForm, values: Array) -> Array:
    """The patterns for float64 values, or `REFUSED`; for a format with a fraction and a sign."""
    format = form.format
    fraction_bits, negative = format.fraction_bits, np.signbit(values)
    is_finite, is_nan = np.isfinite(values), np.isnan(values)
    size = np.where(is_finite, np.abs(values), 0.0)
    least_normal = 2.0 ** (1 - format.bias)
    exponent = np.frexp(np.maximum(size, least_normal))[1].astype(np.int64) - 1
    rest, steps = np.modf(np.ldexp(size, (fraction_bits - exponent).astype(np.int32)))
    # The leading one in `steps` carries into the exponent, hence the - 1.
    below = ((exponent + format.bias - 1) << fraction_bits) + steps.astype(np.int64)
    if form.rounding == "nearest_even":
        away = (rest > 0.5) | ((rest == 0.5) & (below & 1 == 1))
    else:
        away = (rest > 0) & {"up": ~negative, "down": negative}.get(form.rounding, False)
    too_large = format.max_finite if form.overflow == "saturate" else REFUSED
    pattern = np.where(below + away > format.max_finite, too_large, below + away)
    pattern = np.where(is_finite, pattern, format.infinity or too_large)
    nan = np.full(values.shape, format.nan or REFUSED)
    if format.infinity:
        payload = (values.view(np.int64) >> 52 - fraction_bits) & format.fraction_mask
        nan = np.where(payload, format.infinity | payload, nan)
    return np.asarray(np.where(is_nan, nan, pattern) | negative * format.sign_mask)
