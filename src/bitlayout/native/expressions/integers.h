/* Exact arithmetic from -2^64 to 2^64 - 1, which takes in every signed and unsigned field of 64 bits. */
#ifndef BITLAYOUT_INTEGERS_H
#define BITLAYOUT_INTEGERS_H

#include "shared/common.h"

/* high * 2^64 + low. `high` is 0 or -1; with any other, a result has overflowed and means nothing. */
typedef struct {
    uint64_t low;
    int64_t high;
} Integer;

#define OVERFLOWED ((Integer){0, 2})

HOT Integer of_unsigned(uint64_t number) { return (Integer){number, 0}; }
HOT Integer of_signed(int64_t number) { return (Integer){(uint64_t)number, -(number < 0)}; }

HOT int has_overflowed(Integer number) { return (uint64_t)number.high + 1 > 1; }
HOT int is_zero(Integer number) { return !(number.low | (uint64_t)number.high); }
HOT int fits_int64(Integer number) { return number.high == -(int64_t)(number.low >> 63); }

/* -1, 0 or 1. */
HOT int compared(Integer left, Integer right)
{
    if (left.high != right.high)
        return left.high < right.high ? -1 : 1;
    return (left.low > right.low) - (left.low < right.low);
}

HOT Integer sum(Integer left, Integer right)
{
    uint64_t low = left.low + right.low;
    return (Integer){low, left.high + right.high + (low < left.low)};
}

HOT Integer difference(Integer left, Integer right)
{
    return (Integer){left.low - right.low, left.high - right.high - (left.low < right.low)};
}

HOT Integer negated(Integer number) { return difference(of_unsigned(0), number); }
HOT Integer absolute(Integer number) { return number.high < 0 ? negated(number) : number; }

HOT Integer product(Integer left, Integer right)
{
    Integer one = absolute(left), other = absolute(right);
    if (one.high || other.high || ((one.low | other.low) >> 32 && one.low && other.low > UINT64_MAX / one.low))
        return OVERFLOWED;
    Integer size = of_unsigned(one.low * other.low);
    return left.high == right.high ? size : negated(size);
}

/* As Python's divmod, which rounds down. `right` is not zero. */
HOT Integer quotient(Integer left, Integer right, Integer *remainder)
{
    Integer one = absolute(left), other = absolute(right);
    if (one.high || other.high)
        return *remainder = OVERFLOWED;
    Integer whole = of_unsigned(one.low / other.low), rest = of_unsigned(one.low % other.low);
    if (left.high != right.high && rest.low)
        whole.low++, rest.low = other.low - rest.low;
    *remainder = right.high ? negated(rest) : rest;
    return left.high == right.high ? whole : negated(whole);
}

HOT Integer shifted_left(Integer number, uint64_t bits)
{
    if (bits < 64)
        return product(number, of_unsigned((uint64_t)1 << bits));
    return is_zero(number) ? number : OVERFLOWED;
}

HOT Integer shifted_right(Integer number, uint64_t bits)
{
    uint64_t sign = (uint64_t)number.high;
    return (Integer){bits < 64 ? (number.low ^ sign) >> bits ^ sign : sign, number.high};
}

HOT uint64_t ones_in(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555u;
    word = (word & 0x3333333333333333u) + (word >> 2 & 0x3333333333333333u);
    return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0Fu) * 0x0101010101010101u >> 56;
}

#endif
