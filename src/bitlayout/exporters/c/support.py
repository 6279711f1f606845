"""The C that generated functions call. Each part has its own guard, so that a program may include
several headers, of any version."""

import re


def needed_by(body: str) -> str:
    parts = [_WORDS, _DIALECT]
    if re.search(r"bitlayout_(from_|to_|step_|\w+_length)", body):
        parts.append(_CODES)
    if re.search("bitlayout_(limbs_|at_most)", body):
        parts.append(_LIMBS)
    return "".join(parts)


_WORDS = r"""
#include <stddef.h>
#include <stdint.h>

#ifndef BITLAYOUT_WORDS_1
#define BITLAYOUT_WORDS_1

#if defined(__CUDACC__)
#define BITLAYOUT_INLINE static inline __host__ __device__
#elif defined(__GNUC__)
#define BITLAYOUT_INLINE static inline __attribute__((unused))
#else
#define BITLAYOUT_INLINE static inline
#endif

#define BITLAYOUT_BYTES(BITS, NAME, BIG) \
    BITLAYOUT_INLINE uint##BITS##_t bitlayout_load##NAME(const uint8_t *at) \
    { \
        uint64_t word = 0; \
        for (int i = 0; i < BITS / 8; i++) \
            word |= (uint64_t)at[BIG ? BITS / 8 - 1 - i : i] << 8 * i; \
        return (uint##BITS##_t)word; \
    } \
    BITLAYOUT_INLINE void bitlayout_store##NAME(uint8_t *at, uint##BITS##_t word) \
    { \
        for (int i = 0; i < BITS / 8; i++) \
            at[BIG ? BITS / 8 - 1 - i : i] = (uint8_t)((uint64_t)word >> 8 * i); \
    }

#if defined(__GNUC__) && defined(__BYTE_ORDER__) && !defined(__CUDACC__)
#define BITLAYOUT_ORDERED(BITS, BIG, word) \
    (BIG == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) ? word : __builtin_bswap##BITS(word))
#define BITLAYOUT_WORD(BITS, NAME, BIG) \
    BITLAYOUT_INLINE uint##BITS##_t bitlayout_load##NAME(const uint8_t *at) \
    { \
        uint##BITS##_t word; \
        __builtin_memcpy(&word, at, sizeof word); \
        return BITLAYOUT_ORDERED(BITS, BIG, word); \
    } \
    BITLAYOUT_INLINE void bitlayout_store##NAME(uint8_t *at, uint##BITS##_t word) \
    { \
        word = BITLAYOUT_ORDERED(BITS, BIG, word); \
        __builtin_memcpy(at, &word, sizeof word); \
    }
#else
#define BITLAYOUT_WORD BITLAYOUT_BYTES
#endif

#define BITLAYOUT_DEFINE(MOVES, BITS, NAME, BIG) \
    MOVES(BITS, NAME, BIG) \
    BITLAYOUT_INLINE void bitlayout_merge##NAME( \
        uint8_t *at, uint##BITS##_t mask, uint##BITS##_t bits) \
    { \
        uint64_t kept = bitlayout_load##NAME(at) & ~(uint64_t)mask; \
        bitlayout_store##NAME(at, (uint##BITS##_t)(kept | (bits & mask))); \
    }

BITLAYOUT_DEFINE(BITLAYOUT_BYTES, 8, 8, 0)
BITLAYOUT_DEFINE(BITLAYOUT_WORD, 16, 16le, 0)
BITLAYOUT_DEFINE(BITLAYOUT_WORD, 16, 16be, 1)
BITLAYOUT_DEFINE(BITLAYOUT_WORD, 32, 32le, 0)
BITLAYOUT_DEFINE(BITLAYOUT_WORD, 32, 32be, 1)
BITLAYOUT_DEFINE(BITLAYOUT_WORD, 64, 64le, 0)
BITLAYOUT_DEFINE(BITLAYOUT_WORD, 64, 64be, 1)

#endif
"""

_DIALECT = r"""
#ifndef BITLAYOUT_CONSTEXPR
#if defined(__cplusplus) && __cplusplus >= 201402L
#define BITLAYOUT_CONSTEXPR BITLAYOUT_INLINE constexpr
#else
#define BITLAYOUT_CONSTEXPR BITLAYOUT_INLINE
#endif
#endif

#ifndef BITLAYOUT_AGREE
#ifdef __cplusplus
#define BITLAYOUT_ASSERT static_assert
#else
#define BITLAYOUT_ASSERT _Static_assert
#endif
#define BITLAYOUT_AGREE(NAME, VALUE) \
    BITLAYOUT_ASSERT((NAME) == (VALUE), #NAME " is already defined otherwise; export with --prefix")
#endif
"""

_CODES = r"""
#ifndef BITLAYOUT_CODES_1
#define BITLAYOUT_CODES_1

/* Between `width` raw bits and the same number in two's complement. */

BITLAYOUT_CONSTEXPR uint64_t bitlayout_ones(int width)
{
    return UINT64_MAX >> (64 - width);
}

BITLAYOUT_CONSTEXPR uint64_t bitlayout_from_bcd(uint64_t raw, int width)
{
    uint64_t number = 0;
    for (int shift = (width - 1) / 4 * 4; shift >= 0; shift -= 4)
        number = 10 * number + (raw >> shift & 15);
    return number;
}

BITLAYOUT_CONSTEXPR uint64_t bitlayout_to_bcd(uint64_t number, int width)
{
    uint64_t raw = 0;
    for (int shift = 0; shift < width; shift += 4, number /= 10)
        raw |= number % 10 << shift;
    return raw;
}

BITLAYOUT_CONSTEXPR uint64_t bitlayout_from_gray(uint64_t raw, int width)
{
    for (int shift = 1; shift < width; shift *= 2)
        raw ^= raw >> shift;
    return raw;
}

BITLAYOUT_CONSTEXPR uint64_t bitlayout_to_gray(uint64_t number, int width)
{
    number &= bitlayout_ones(width);
    return number ^ number >> 1;
}

BITLAYOUT_CONSTEXPR uint64_t bitlayout_from_reversed(uint64_t raw, int width)
{
    uint64_t number = 0;
    for (int bit = 0; bit < width; bit++)
        number = number << 1 | (raw >> bit & 1);
    return number;
}

BITLAYOUT_CONSTEXPR uint64_t bitlayout_to_reversed(uint64_t number, int width)
{
    return bitlayout_from_reversed(number, width);
}

BITLAYOUT_CONSTEXPR uint64_t bitlayout_from_sign_magnitude(uint64_t raw, int width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    return raw & sign ? (sign - raw) & bitlayout_ones(width) : raw;
}

BITLAYOUT_CONSTEXPR uint64_t bitlayout_to_sign_magnitude(uint64_t number, int width)
{
    return bitlayout_from_sign_magnitude(number, width);
}

BITLAYOUT_CONSTEXPR uint64_t bitlayout_from_ones_complement(uint64_t raw, int width)
{
    return (raw + (raw >> (width - 1))) & bitlayout_ones(width);
}

BITLAYOUT_CONSTEXPR uint64_t bitlayout_to_ones_complement(uint64_t number, int width)
{
    return number - (number >> (width - 1) & 1);
}

/* The bytes of text, without what follows its end. */

BITLAYOUT_CONSTEXPR size_t bitlayout_nul_terminated_length(const uint8_t *text, size_t size)
{
    size_t length = 0;
    while (length < size && text[length])
        length++;
    return length;
}

BITLAYOUT_CONSTEXPR size_t bitlayout_space_padded_length(const uint8_t *text, size_t size)
{
    while (size && (text[size - 1] == 0x20 || !text[size - 1]))
        size--;
    return size;
}

/* A checksum after one more byte. Bits above its width are cut off at the end. */

BITLAYOUT_INLINE uint64_t bitlayout_step_crc(
    uint64_t sum, uint64_t byte, int width, uint64_t poly, int low_bit_first)
{
    for (int bit = 0; bit < 8; bit++) {
        uint64_t carry = (sum >> (width - 1) ^ byte >> (low_bit_first ? bit : 7 - bit)) & 1;
        sum = sum << 1 ^ (poly & (0 - carry));
    }
    return sum;
}

BITLAYOUT_INLINE uint64_t bitlayout_step_sum(uint64_t sum, uint64_t byte)
{
    return sum + byte;
}

BITLAYOUT_INLINE uint64_t bitlayout_step_xor(uint64_t sum, uint64_t byte)
{
    return sum ^ byte;
}

/* Swapping the sum's bytes puts each next byte into the other half. */
BITLAYOUT_INLINE uint64_t bitlayout_step_internet(uint64_t sum, uint64_t byte)
{
    sum += byte << 8;
    sum = (sum & 0xffff) + (sum >> 16);
    return (sum & 0xff) << 8 | sum >> 8;
}

BITLAYOUT_INLINE uint64_t bitlayout_step_fletcher(uint64_t sum, uint64_t byte, unsigned modulus)
{
    unsigned first = (unsigned)((sum & 0xff) + byte) % modulus;
    return (uint64_t)(((unsigned)(sum >> 8) + first) % modulus) << 8 | first;
}

#endif
"""

_LIMBS = r"""
#ifndef BITLAYOUT_LIMBS_1
#define BITLAYOUT_LIMBS_1

/* The same codes for more than 64 bits, in place and a bit at a time. */

BITLAYOUT_INLINE unsigned bitlayout_bit(const uint64_t *limbs, int bit)
{
    return (unsigned)(limbs[bit / 64] >> bit % 64 & 1);
}

BITLAYOUT_INLINE void bitlayout_flip(uint64_t *limbs, int bit, unsigned whether)
{
    limbs[bit / 64] ^= (uint64_t)whether << bit % 64;
}

/* One round of double dabble: adds `change` to each digit that is `least` or more. */
BITLAYOUT_INLINE void bitlayout_dabble(uint64_t *limbs, int width, int start, int least, int change)
{
    for (; start < width; start += 4) {
        int digit = 0, bits = width - start < 4 ? width - start : 4;
        for (int bit = 0; bit < bits; bit++)
            digit |= (int)bitlayout_bit(limbs, start + bit) << bit;
        for (int bit = 0; bit < bits && digit >= least; bit++)
            bitlayout_flip(limbs, start + bit, (unsigned)(digit ^ (digit + change)) >> bit & 1);
    }
}

BITLAYOUT_INLINE void bitlayout_limbs_from_bcd(uint64_t *limbs, int width)
{
    for (int start = 1; start < width; start++)
        bitlayout_dabble(limbs, width, start, 8, -3);
}

BITLAYOUT_INLINE void bitlayout_limbs_to_bcd(uint64_t *limbs, int width)
{
    for (int start = width - 1; start > 0; start--)
        bitlayout_dabble(limbs, width, start, 5, 3);
}

BITLAYOUT_INLINE void bitlayout_limbs_from_gray(uint64_t *limbs, int width)
{
    for (int bit = width - 2; bit >= 0; bit--)
        bitlayout_flip(limbs, bit, bitlayout_bit(limbs, bit + 1));
}

BITLAYOUT_INLINE void bitlayout_limbs_to_gray(uint64_t *limbs, int width)
{
    for (int bit = 0; bit < width - 1; bit++)
        bitlayout_flip(limbs, bit, bitlayout_bit(limbs, bit + 1));
}

BITLAYOUT_INLINE void bitlayout_limbs_from_reversed(uint64_t *limbs, int width)
{
    for (int low = 0, high = width - 1; low < high; low++, high--) {
        unsigned differ = bitlayout_bit(limbs, low) ^ bitlayout_bit(limbs, high);
        bitlayout_flip(limbs, low, differ);
        bitlayout_flip(limbs, high, differ);
    }
}

BITLAYOUT_INLINE void bitlayout_limbs_to_reversed(uint64_t *limbs, int width)
{
    bitlayout_limbs_from_reversed(limbs, width);
}

/* Negation flips every bit above the lowest one that is set. */
BITLAYOUT_INLINE void bitlayout_limbs_from_sign_magnitude(uint64_t *limbs, int width)
{
    unsigned seen = 0;
    if (!bitlayout_bit(limbs, width - 1)) return;
    for (int bit = 0; bit < width - 1; bit++) {
        bitlayout_flip(limbs, bit, seen);
        seen |= bitlayout_bit(limbs, bit);
    }
    bitlayout_flip(limbs, width - 1, !seen);
}

BITLAYOUT_INLINE void bitlayout_limbs_to_sign_magnitude(uint64_t *limbs, int width)
{
    bitlayout_limbs_from_sign_magnitude(limbs, width);
}

/* Adds 1 to a negative number, or with `last` 0 subtracts it. */
BITLAYOUT_INLINE void bitlayout_carry(uint64_t *limbs, int width, unsigned last)
{
    unsigned carry = bitlayout_bit(limbs, width - 1);
    for (int bit = 0; bit < width && carry; bit++) {
        bitlayout_flip(limbs, bit, 1);
        carry = bitlayout_bit(limbs, bit) != last;
    }
}

BITLAYOUT_INLINE void bitlayout_limbs_from_ones_complement(uint64_t *limbs, int width)
{
    bitlayout_carry(limbs, width, 1);
}

BITLAYOUT_INLINE void bitlayout_limbs_to_ones_complement(uint64_t *limbs, int width)
{
    bitlayout_carry(limbs, width, 0);
}

BITLAYOUT_INLINE int bitlayout_at_most(
    const uint64_t *a, const uint64_t *b, int count, int is_signed)
{
    for (int limb = count - 1; limb >= 0; limb--) {
        uint64_t sign = (uint64_t)(is_signed && limb == count - 1) << 63;
        if (a[limb] != b[limb]) return (a[limb] ^ sign) < (b[limb] ^ sign);
    }
    return 1;
}

#endif
"""
