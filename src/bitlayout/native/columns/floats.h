/* Between float formats, with no branch on a value. numeric/floats.py states the rules. */
#ifndef BITLAYOUT_FLOATS_H
#define BITLAYOUT_FLOATS_H

#include "lanewise.h"

/* What the narrowing operations give for a value that the format refuses. */
#define REFUSED UINT32_MAX
#define FLOAT32_SIGN 0x80000000u
#define FLOAT32_INFINITY 0x7F800000u

HOT uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, 4);
    return bits;
}

/* For formats whose subnormals are normal in float32. `in.p` is the least of them. */
LANEWISE(widen_float, Word, Word, Word)
{
    UNUSED_OPERANDS;
    const Format format = *(const Format *)in.table;
    uint32_t shift = 23 - format.fraction_bits, least_normal = 1u << format.fraction_bits;
    uint32_t payload_mask = format.infinity ? least_normal - 1 : 0;
    uint32_t special_bits = format.infinity ? FLOAT32_INFINITY : 0x7FC00000;
    float least = (float)in.p;
    EACH_LANE {
        uint32_t size = a[i] & (format.sign_mask - 1);
        uint32_t normal = (size << shift) + ((127 - format.bias) << 23);
        uint32_t subnormal = bits_of((float)(int32_t)size * least);
        uint32_t special = special_bits | (size & payload_mask) << shift;
        uint32_t is_subnormal = 0 - (uint32_t)((int32_t)size < (int32_t)least_normal);
        uint32_t finite = (subnormal & is_subnormal) | (normal & ~is_subnormal);
        uint32_t sign = a[i] & format.sign_mask ? FLOAT32_SIGN : 0;
        result[i] = sign | ((int32_t)size > (int32_t)format.max_finite ? special : finite);
    }
}

/* From IEEE numbers of type `Bits`, with FRACTION fraction bits and an exponent biased by BIAS.
 *
 * Less the difference of the biases, a number's bits are the format's with more fraction after
 * them, so rounding is an addition and a shift. A subnormal has its leading one made explicit,
 * and is shifted further. */
#define NARROWING(name, Bits, Signed, FRACTION, BIAS) \
    LANEWISE(name, Word, Bits, Word) \
    { \
        UNUSED_OPERANDS; \
        const Format format = *(const Format *)in.table; \
        const Bits all = (Bits)-1, infinite = (Bits)(2 * BIAS + 1) << FRACTION; \
        const Signed least_normal = BIAS - (Signed)format.bias + 1; \
        const Signed least_shift = FRACTION - (Signed)format.fraction_bits; \
        const Bits nearest = 0 - (Bits)format.nearest, fraction_mask = ((Bits)1 << format.fraction_bits) - 1; \
        const Bits positive_away = 0 - (Bits)format.positive_away, negative_away = 0 - (Bits)format.negative_away; \
        const Bits too_large = format.saturates ? format.max_finite : REFUSED; \
        const Bits infinity = format.infinity ? format.infinity : too_large; \
        const Bits nan = format.nan ? format.nan : REFUSED, payload_mask = format.infinity ? fraction_mask : 0; \
        EACH_LANE { \
            Bits size = a[i] & all >> 1, negative = (Signed)a[i] < 0 ? all : 0; \
            Signed exponent = (Signed)(size >> FRACTION); \
            exponent = exponent < 1 ? 1 : exponent; \
            exponent = exponent > least_normal ? least_normal : exponent; \
            Bits exact = size - ((Bits)(exponent - 1) << FRACTION); \
            Signed shift = least_shift + least_normal - exponent; \
            shift = shift > FRACTION + 2 ? FRACTION + 2 : shift; \
            Bits dropped = ~(all << (Bits)shift); \
            Bits to_nearest = (dropped >> 1) + (exact >> (Bits)shift & 1); \
            Bits away = (negative & negative_away) | (~negative & positive_away); \
            Bits pattern = (exact + ((to_nearest & nearest) | (dropped & away))) >> (Bits)shift; \
            Bits payload = size >> least_shift & payload_mask, not_a_number = payload ? infinity | payload : nan; \
            pattern = (Signed)pattern > (Signed)format.max_finite ? too_large : pattern; \
            pattern = size == infinite ? infinity : pattern; \
            pattern = (Signed)size > (Signed)infinite ? not_a_number : pattern; \
            result[i] = (uint32_t)(pattern | (negative & format.sign_mask)); \
        } \
    }

NARROWING(narrow_float, Word, int32_t, 23, 127)
NARROWING(narrow_any_real, Pair, int64_t, 52, 1023)

/* The processor rounds to float32 itself, but has its own ways with NaNs and with overflow. */
LANEWISE(narrow_real, Word, Real, Word)
{
    const Format *format = (const Format *)in.table;
    if (format->fraction_bits != 23 || !format->nearest) {
        narrow_any_real_lanes(in, lanes, result, (const Pair *)a, b, c);
        return;
    }
    uint32_t greatest = 0;
    EACH_LANE {
        result[i] = bits_of((float)a[i]);
        greatest = greater(greatest, result[i] & ~FLOAT32_SIGN);
    }
    for (size_t lane = 0; greatest >= FLOAT32_INFINITY && lane < lanes; lane++) {
        if ((result[lane] & ~FLOAT32_SIGN) >= FLOAT32_INFINITY)
            narrow_any_real_lanes(in, 1, result + lane, (const Pair *)a + lane, b, c);
    }
}

#endif
