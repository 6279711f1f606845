/* The `Shortcuts` for AVX2, where compilers take twice the instructions to transpose and narrow. */
#ifndef BITLAYOUT_X86_H
#define BITLAYOUT_X86_H

#include "items.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define AVX512 __attribute__((target("avx2,avx512f,avx512bw,avx512dq,avx512vl")))

/* Each half of the four vectors is a 4 by 4 matrix of words. */
AVX2 HOT void transpose_halves(__m256i v[4])
{
    __m256i ab_low = _mm256_unpacklo_epi32(v[0], v[1]), ab_high = _mm256_unpackhi_epi32(v[0], v[1]);
    __m256i cd_low = _mm256_unpacklo_epi32(v[2], v[3]), cd_high = _mm256_unpackhi_epi32(v[2], v[3]);
    v[0] = _mm256_unpacklo_epi64(ab_low, cd_low), v[1] = _mm256_unpackhi_epi64(ab_low, cd_low);
    v[2] = _mm256_unpacklo_epi64(ab_high, cd_high), v[3] = _mm256_unpackhi_epi64(ab_high, cd_high);
}

AVX2 static inline size_t load_quads_avx2(Word *planes, size_t pitch, Places places, size_t count)
{
    size_t row = 0;
    for (; row + 8 <= count; row += 8) {
        __m256i v[4];
        for (size_t i = 0; i < 4; i++)
            v[i] = _mm256_loadu2_m128i((__m128i *)place_of(places, row + i + 4), (__m128i *)place_of(places, row + i));
        transpose_halves(v);
        for (size_t i = 0; i < 4; i++)
            *(__m256i *)(planes + i * pitch + row) = v[i];
    }
    return row;
}

/* Rows are written in order, since one may spill into the next. */
AVX2 static inline size_t store_quads_avx2(const Word *planes, size_t pitch, Places places, size_t count)
{
    size_t row = 0;
    for (; row + 8 <= count; row += 8) {
        __m256i v[4];
        for (size_t i = 0; i < 4; i++)
            v[i] = *(const __m256i *)(planes + i * pitch + row);
        transpose_halves(v);
        for (size_t i = 0; i < 4; i++)
            _mm_storeu_si128((__m128i *)(places.first + (row + i) * places.stride), _mm256_castsi256_si128(v[i]));
        for (size_t i = 0; i < 4; i++)
            _mm_storeu_si128((__m128i *)(places.first + (row + i + 4) * places.stride), _mm256_extracti128_si256(v[i], 1));
    }
    return row;
}

/* A shuffle that moves each run of `from` bytes to a place of `to` bytes. */
AVX2 HOT __m256i respacing(size_t from, size_t to)
{
    uint8_t order[16];
    for (size_t byte = 0, run = 0, at = 0; byte < 16; byte++) {
        order[byte] = (uint8_t)((run * from + at) % 16);
        if (++at == to)
            at = 0, run++;
    }
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)order));
}

/* Each half of a vector takes four rows of one word, or two rows of two. */
AVX2 static inline size_t load_short_rows_avx2(Word *planes, size_t pitch, const uint8_t *rows, size_t size, const uint8_t *end)
{
    __m256i order = respacing(size, size <= 4 ? 4 : 8);
    size_t row = 0;
#define SPREAD(at) _mm256_shuffle_epi8(_mm256_loadu2_m128i((__m128i *)((at) + 4 * size), (__m128i *)(at)), order)
    for (; (size_t)(end - rows) >= 6 * size + 16; rows += 8 * size, row += 8) {
        if (size <= 4) {
            *(__m256i *)(planes + row) = SPREAD(rows);
            continue;
        }
        __m256 first = (__m256)SPREAD(rows), second = (__m256)SPREAD(rows + 2 * size);
        *(__m256 *)(planes + row) = _mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0));
        *(__m256 *)(planes + pitch + row) = _mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1));
    }
#undef SPREAD
    return row;
}

/* Rows are written in order, since each store spills into the next rows. */
AVX2 static inline size_t store_short_rows_avx2(const Word *planes, size_t pitch, uint8_t *rows, size_t size, const uint8_t *end)
{
    __m256i order = respacing(size <= 4 ? 4 : 8, size);
    size_t row = 0;
    for (; (size_t)(end - rows) >= 6 * size + 16; rows += 8 * size, row += 8) {
        __m256i low = *(const __m256i *)(planes + row), high = *(const __m256i *)(planes + pitch + row);
        if (size <= 4) {
            low = _mm256_shuffle_epi8(low, order);
            _mm_storeu_si128((__m128i *)rows, _mm256_castsi256_si128(low));
            _mm_storeu_si128((__m128i *)(rows + 4 * size), _mm256_extracti128_si256(low, 1));
            continue;
        }
        __m256i first = _mm256_shuffle_epi8(_mm256_unpacklo_epi32(low, high), order);
        __m256i second = _mm256_shuffle_epi8(_mm256_unpackhi_epi32(low, high), order);
        _mm_storeu_si128((__m128i *)rows, _mm256_castsi256_si128(first));
        _mm_storeu_si128((__m128i *)(rows + 2 * size), _mm256_castsi256_si128(second));
        _mm_storeu_si128((__m128i *)(rows + 4 * size), _mm256_extracti128_si256(first, 1));
        _mm_storeu_si128((__m128i *)(rows + 6 * size), _mm256_extracti128_si256(second, 1));
    }
    return row;
}

AVX2 static inline size_t store_items_avx2(Window window, uint8_t *items, size_t size, size_t count)
{
    /* Cut to the item's size, so that packing never saturates. */
    window.mask &= UINT32_MAX >> (32 - 8 * size);
    __m256i mask = _mm256_set1_epi32((int)window.mask);
    __m256i down = _mm256_set1_epi32((int)window.shift), up = _mm256_set1_epi32((int)(32 - window.shift));
    const __m256i *low = (const __m256i *)window.low, *high = (const __m256i *)window.high;
    __m256i *to = (__m256i *)items;
    for (size_t row = 0; row + 32 <= count; row += 32, low += 4, high += 4, to += size) {
        __m256i v[4];
        for (size_t i = 0; i < 4; i++)
            v[i] = _mm256_srlv_epi32(low[i], down);
        for (size_t i = 0; straddles(window) && i < 4; i++)
            v[i] |= _mm256_sllv_epi32(high[i], up);
        for (size_t i = 0; i < 4; i++)
            v[i] &= mask;
        /* Packing works on 128 bits at a time, which leaves its items out of order. */
        __m256i first = _mm256_packus_epi32(v[0], v[1]), second = _mm256_packus_epi32(v[2], v[3]);
        if (size == 1) {
            __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            _mm256_storeu_si256(to, _mm256_permutevar8x32_epi32(_mm256_packus_epi16(first, second), order));
        } else if (size == 2) {
            _mm256_storeu_si256(to, _mm256_permute4x64_epi64(first, _MM_SHUFFLE(3, 1, 2, 0)));
            _mm256_storeu_si256(to + 1, _mm256_permute4x64_epi64(second, _MM_SHUFFLE(3, 1, 2, 0)));
        } else {
            for (size_t i = 0; i < 4; i++)
                _mm256_storeu_si256(to + i, v[i]);
        }
    }
    return count / 32 * 32;
}

AVX2 static inline size_t load_flags_avx2(Word *plane, const uint8_t *bytes, size_t count)
{
    __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), one = _mm256_set1_epi32(1);
    for (size_t byte = 0; byte < count / 8; byte++)
        ((__m256i *)plane)[byte] = _mm256_srlv_epi32(_mm256_set1_epi8((char)bytes[byte]), places) & one;
    return count / 8 * 8;
}

AVX2 static inline size_t store_flags_avx2(const Word *plane, uint32_t shift, uint8_t *bytes, size_t count)
{
    __m256i to_the_top = _mm256_set1_epi32((int)(31 - shift));
    for (size_t byte = 0; byte < count / 8; byte++)
        bytes[byte] = (uint8_t)_mm256_movemask_ps((__m256)_mm256_sllv_epi32(((const __m256i *)plane)[byte], to_the_top));
    return count / 8 * 8;
}

/* Only whole cache lines gain by it. */
AVX2 static inline void stream_avx2(uint8_t *to, const uint8_t *from, size_t size)
{
    size_t at = Py_MIN(size, -(uintptr_t)to % CACHE_LINE);
    if (at)
        memcpy(to, from, at);
    for (; at + CACHE_LINE <= size; at += CACHE_LINE) {
        _mm256_stream_si256((__m256i *)(to + at), _mm256_loadu_si256((const __m256i *)(from + at)));
        _mm256_stream_si256((__m256i *)(to + at) + 1, _mm256_loadu_si256((const __m256i *)(from + at) + 1));
    }
    if (at < size)
        memcpy(to + at, from + at, size - at);
}

static inline void fence(void) { _mm_sfence(); }

static const Shortcuts avx2_shortcuts = {
    load_quads_avx2, store_quads_avx2, load_short_rows_avx2, store_short_rows_avx2,
    store_items_avx2, load_flags_avx2, store_flags_avx2, stream_avx2, fence,
};

#endif
