/* The twin of compiler/encodings.py and number_sets.py, for fields of at most 64 bits. */
#ifndef BITLAYOUT_CODING_H
#define BITLAYOUT_CODING_H

#include "shared/common.h"

typedef enum { BINARY, BCD, GRAY, REVERSED, SIGN_MAGNITUDE, ONES_COMPLEMENT } Code;

typedef struct {
    Code code;
    int width;
    uint64_t sign; /* the top bit if the number is signed, else 0 */
} Coding;

/* A digit is past 9 if it has its 8, and its 4 or its 2. */
HOT int is_bcd(uint64_t raw) { return !(raw & (raw << 1 | raw << 2) & 0x8888888888888888u); }

/* The bits that plain binary, or two's complement, would have for the same stored number. */
HOT uint64_t to_binary(const Coding *coding, uint64_t raw)
{
    if (LIKELY(coding->code == BINARY))
        return raw;
    uint64_t number = 0, mask = low_ones(coding->width);
    switch (coding->code) {
    case BCD:
        for (uint64_t weight = 1; raw; raw >>= 4, weight *= 10)
            number += (raw & 15) * weight;
        return number;
    case GRAY:
        for (int shift = 1; shift < coding->width; shift *= 2)
            raw ^= raw >> shift;
        return raw;
    case REVERSED:
        return reflected(raw, coding->width);
    case SIGN_MAGNITUDE:
        return raw & coding->sign ? (coding->sign - raw) & mask : raw;
    default:
        return raw & coding->sign ? (raw + 1) & mask : raw;
    }
}

/* The way back, in place. False if the code has no bits for that number. */
HOT int from_binary(const Coding *coding, uint64_t *bits)
{
    if (LIKELY(coding->code == BINARY))
        return 1;
    uint64_t number = *bits, mask = low_ones(coding->width);
    switch (coding->code) {
    case BCD:
        *bits = 0;
        for (int shift = 0; number && shift < 64; number /= 10, shift += 4)
            *bits |= number % 10 << shift;
        return !number && *bits <= mask;
    case GRAY:
        *bits ^= number >> 1;
        return 1;
    case REVERSED:
        *bits = reflected(number, coding->width);
        return 1;
    default:
        if (number & coding->sign)
            *bits = coding->code == SIGN_MAGNITUDE ? (coding->sign - number) & mask : number - 1;
        return number != coding->sign; /* The two zeros leave no room for the least number. */
    }
}

/* Stored numbers, each as its distance from the least number of its width and sign. */
typedef struct {
    uint64_t low, high;
} Interval;

typedef struct {
    Coding coding;
    Py_ssize_t count;
    Interval *intervals; /* ascending; NULL if there is no set at all */
} NumberSet;

HOT int set_holds(const NumberSet *set, uint64_t raw)
{
    uint64_t number = to_binary(&set->coding, raw) ^ set->coding.sign;
    const Interval *candidate = set->intervals;
    for (Py_ssize_t left = set->count; left > 1; left -= left / 2)
        candidate += candidate[left / 2].low <= number ? left / 2 : 0;
    return candidate->low <= number && number <= candidate->high;
}

#endif
