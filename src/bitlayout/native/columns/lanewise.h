/* The operations that work on each lane alone, as loops that the compiler vectorises. */
#ifndef BITLAYOUT_LANEWISE_H
#define BITLAYOUT_LANEWISE_H

#include "machine.h"

#if defined(__clang__)
#define EACH_LANE _Pragma("clang loop vectorize(assume_safety)") for (size_t i = 0; i < lanes; i++)
#elif defined(__GNUC__)
#define EACH_LANE _Pragma("GCC ivdep") _Pragma("GCC unroll 4") for (size_t i = 0; i < lanes; i++)
#else
#define EACH_LANE for (size_t i = 0; i < lanes; i++)
#endif

/* `in` is a copy, so that the compiler knows that no store changes it. */
#define LANEWISE(name, Result, A, B) \
    HOT void name##_lanes(Instruction in, size_t lanes, Result *result, const A *a, const B *b, const Word *c)
#define UNUSED_OPERANDS (void)in, (void)b, (void)c
#define FORMULA(name, Result, A, B, formula) \
    LANEWISE(name, Result, A, B) \
    { \
        UNUSED_OPERANDS; \
        EACH_LANE result[i] = formula; \
    }

HOT uint32_t rotated(uint32_t word, uint32_t left) { return word << (left & 31) | word >> (-left & 31); }

/* A rotation takes most processors two shifts, and `mask` seldom keeps bits of both. The choice
 * is the same for every lane, so compilers make it outside the loop. */
HOT uint32_t shifted(uint32_t word, uint32_t left, uint32_t mask)
{
    return (mask >> (left & 31) ? word << (left & 31) : word >> (-left & 31)) & mask;
}

HOT uint32_t bytes_swapped(uint32_t word)
{
    return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

HOT uint32_t bits_reversed(uint32_t word)
{
    word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
    word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
    return bytes_swapped((word & 0x0F0F0F0F) << 4 | (word >> 4 & 0x0F0F0F0F));
}

HOT uint32_t chosen(uint32_t flag, uint32_t yes, uint32_t no) { return flag ? yes : no; }

HOT uint32_t greater(uint32_t one, uint32_t other) { return one > other ? one : other; }

HOT float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, 4);
    return value;
}

/* A NaN stays one. */
HOT double clamped(double value, double low, double high)
{
    value = value < low ? low : value;
    return value > high ? high : value;
}

/* How many of the sorted `edges` are at or below `number`, with no branch to mispredict. */
HOT uint32_t rank_of(uint32_t number, const uint32_t *edges, size_t length)
{
    size_t low = 0;
    for (; length > 1; length -= length / 2)
        low += edges[low + length / 2 - 1] <= number ? length / 2 : 0;
    return (uint32_t)low + (edges[low] <= number);
}

FORMULA(flip_add, Word, Word, Word, (a[i] ^ in.x) + in.y)
FORMULA(multiply, Word, Word, Word, a[i] * in.x)
FORMULA(add, Word, Word, Word, a[i] + (b[i] >> (in.y & 31) & in.z))
FORMULA(multiply_add, Word, Word, Word, a[i] + (b[i] >> (in.y & 31) & in.z) * in.x)
FORMULA(multiply_high, Word, Word, Word, (uint32_t)((uint64_t)a[i] * in.x >> 32))
FORMULA(both, Word, Word, Word, a[i] & b[i])
FORMULA(either, Word, Word, Word, a[i] | b[i])
FORMULA(differ, Word, Word, Word, a[i] ^ (b[i] >> (in.y & 31) & in.z))
FORMULA(without, Word, Word, Word, a[i] & ~b[i])
FORMULA(below, Word, Word, Word, a[i] < b[i])
FORMULA(outside, Word, Word, Word, (a[i] & in.z) - in.x > in.y)
FORMULA(choose, Word, Word, Word, chosen(c[i], a[i], b[i]))
FORMULA(power, Word, Word, Word, (uint32_t)(a[i] < 32) << (a[i] & 31))
FORMULA(reverse, Word, Word, Word, bits_reversed(a[i]))
FORMULA(search, Word, Word, Word, rank_of(a[i], in.table, in.table_length))
FORMULA(join, Pair, Word, Word, a[i] | (uint64_t)b[i] << 32)
FORMULA(half, Word, Pair, Word, (uint32_t)(a[i] >> (in.x & 32)))
FORMULA(integer_to_real, Real, Word, Word, (double)(int32_t)a[i] * in.p + in.q)
FORMULA(float_to_real, Real, Word, Word, float_of(a[i]))
FORMULA(real_scale, Real, Real, Word, a[i] * in.p + in.q)
FORMULA(real_divide, Real, Real, Word, (a[i] - in.q) / in.p)
FORMULA(real_multiply, Real, Real, Real, a[i] * b[i] + in.q)
FORMULA(real_add, Real, Real, Real, a[i] + b[i] * in.p)
FORMULA(real_clamp, Real, Real, Word, clamped(a[i], in.p, in.q))
FORMULA(real_outside, Word, Real, Word, !((a[i] >= in.p) & (a[i] <= in.q)))

LANEWISE(bits, Word, Word, Word)
{
    UNUSED_OPERANDS;
    if (in.y >> (in.x & 31) && in.y & ~(UINT32_MAX << (in.x & 31))) {
        EACH_LANE result[i] = rotated(a[i], in.x) & in.y;
    } else {
        EACH_LANE result[i] = shifted(a[i], in.x, in.y);
    }
}

LANEWISE(look_up, Word, Word, Word)
{
    UNUSED_OPERANDS;
    uint32_t last = (uint32_t)in.table_length - 1;
    uint32_t nibbles = 0, any_bits = 0;
    for (uint32_t index = 0; last < 8 && index <= last; index++)
        nibbles |= in.table[index] << 4 * index, any_bits |= in.table[index];
    /* A table that fits one word takes a shift, which vectors do, and no load for each lane. */
    if (last < 8 && any_bits < 16) {
        EACH_LANE result[i] = nibbles >> 4 * (a[i] < last ? a[i] : last) & 15;
        return;
    }
    EACH_LANE result[i] = a[i] < last ? a[i] : last;
    EACH_LANE result[i] = in.table[result[i]];
}

#endif
