"""Between integers in digits and reals, and between reals and the float formats."""

from bitlayout.columns.lowering import NoFastForm
from bitlayout.columns.machine import floats
from bitlayout.columns.machine.arithmetic import Digits
from bitlayout.columns.machine.instructions import REFUSED, WORD_BITS
from bitlayout.columns.machine.vectors import Reals, Words, constant, reals, words
from bitlayout.compiler.fast_forms import FloatForm

# Adding this to a real below 2^51 rounds it, ties to even, and leaves it in the sum's low bits.
ROUNDER = 1.5 * 2**52
ROUNDS_BELOW = 2**50
_ROUNDER_HIGH_WORD = 0x4338_0000
_SIGN = 1 << 31
_FLOAT32_EXPONENT_BITS = 8
# A float64's high word: 11 exponent bits over 20 of fraction, and a bias of 1023.
_HIGH_FRACTION_BITS, _FLOAT64_BIAS = 20, 1023


def real_of(number: Digits, signed: bool) -> Reals:
    """Rounded once, as `float` does."""
    if len(number) > 2:
        raise NoFastForm
    top = _real_of_word(number[-1], signed)
    return top if len(number) == 1 else _real_of_word(number[0], False).plus(top, 2.0**WORD_BITS)


def _real_of_word(word: Words, signed: bool) -> Reals:
    if signed or word.most < _SIGN:
        return Reals.of_integer(word)
    return Reals.of_integer(word ^ _SIGN).scaled(1.0, float(_SIGN))


def digits_of_rounded(shifted: Reals, count: int) -> Digits:
    """The integer in a real to which `ROUNDER` was added."""
    low, high = shifted.halves
    return [low, high - _ROUNDER_HIGH_WORD][:count]


def rounded(real: Reals) -> Digits:
    """The nearest integer, ties to even, of a real up to 2^64 in size."""
    upper = real.scaled(2.0**-WORD_BITS, ROUNDER)
    rest = real.plus(upper.scaled(1.0, -ROUNDER), -(2.0**WORD_BITS))
    low, borrow = digits_of_rounded(rest.scaled(1.0, ROUNDER), 2)
    return [low, upper.halves[0] + borrow]


def exponent_of(power: Words) -> Words:
    """Of a power of two; anything for another number."""
    return (_real_of_word(power, True).halves[1] >> _HIGH_FRACTION_BITS & 0x7FF) - _FLOAT64_BIAS


def float32_of(raw: Words, form: FloatForm) -> Words:
    """The float32 with the value of a pattern of up to 32 bits. A NaN keeps its payload."""
    format = form.format
    if not format.fraction_bits:
        return raw.looked_up(floats.float32_bits(format))
    if format.exponent_bits == _FLOAT32_EXPONENT_BITS:
        return raw << WORD_BITS - format.bits
    return words("widen_float", raw, table=_table(form), detail=form, reals=(format.decode(1),))


def pattern_of(value: Words | Reals, form: FloatForm) -> Words:
    """The pattern of up to 32 bits for a float32 or a real; `REFUSED` where it has none."""
    if not form.format.fraction_bits:
        real = reals("float_to_real", value) if isinstance(value, Words) else value
        return _power_of_two_pattern(real, form)
    operation = "narrow_float" if isinstance(value, Words) else "narrow_real"
    return words(operation, value, table=_table(form), detail=form)


def _power_of_two_pattern(real: Reals, form: FloatForm) -> Words:
    """For a format that is all exponent. Values past its ends are left to the one-record engine."""
    format = form.format
    low, high = real.halves
    inexact = high | low.outside(0, 0)  # The low word matters only in not being zero.
    dropped = (1 << _HIGH_FRACTION_BITS) - 1
    pattern = inexact - (_FLOAT64_BIAS - format.bias << _HIGH_FRACTION_BITS)
    if form.rounding == "nearest_even":
        pattern = pattern + (dropped >> 1) + (pattern >> _HIGH_FRACTION_BITS & 1)
    elif form.rounding == "up":
        pattern += dropped
    is_nan = real.outside(float("-inf"), float("inf"))
    is_past_an_end = real.outside(format.decode(0), format.decode(format.max_finite))
    special = is_nan.choose(*(constant(real.assembler, one) for one in (format.nan, REFUSED)))
    return is_past_an_end.choose(special, pattern >> _HIGH_FRACTION_BITS)


def _table(form: FloatForm) -> list[int]:
    """A `Format` of native/columns/machine.h."""
    format = form.format
    return [
        format.fraction_bits,
        format.bias,
        format.max_finite,
        format.infinity or 0,
        format.nan or 0,
        format.sign_mask,
        form.rounding == "nearest_even",
        form.rounding == "up",
        form.rounding == "down",
        form.overflow == "saturate",
    ]
