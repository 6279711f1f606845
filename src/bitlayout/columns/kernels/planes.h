/* Transposes a block of records into word planes, and back. */
#ifndef BITLAYOUT_PLANES_H
#define BITLAYOUT_PLANES_H

#include "kernels.h"

#include <string.h>

/* Everything is inlined into each variant, where constant arguments pick out a vectorised loop. */
#if defined(__GNUC__)
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define HOST_SWAPS 1
#else
#define HOST_SWAPS 0
#endif

#if defined(__GNUC__)
#define PREFETCH(address) __builtin_prefetch(address, 0, 3)
#else
#define PREFETCH(address) (void)(address)
#endif

/* A block is loaded, then worked on, so memory would stand idle half the time. Instead each column
 * asks for its own next block, and for its share of the next block of records. */
INLINE void prefetch_next(const Task *task, const Job *job, size_t row)
{
    size_t next = row + task->block;
    if (next + task->block > task->stop || !task->prefetches)
        return;
    size_t row_bytes = job->lanes * job->item_size;
    for (size_t at = 0; row_bytes <= 64 && at < task->block * row_bytes; at += 64)
        PREFETCH(job->items + next * row_bytes + at);
    size_t share = task->block * task->stride / task->job_count + 1;
    const uint8_t *records = task->data + next * task->stride + (job - task->jobs) * (share - 1);
    for (size_t at = 0; !task->offsets && task->stride <= 128 && at < share; at += 64)
        PREFETCH(records + at);
}

INLINE uint32_t rotated(uint32_t word, uint32_t left) { return word << left | word >> (-left & 31); }

INLINE uint32_t *plane_at(const Task *task, uint32_t plane)
{
    return task->planes + task->slot_of[plane] * task->pitch;
}

INLINE void swap_planes(const Task *task, size_t count)
{
    for (size_t slot = 0; slot < task->slots && task->swapped != HOST_SWAPS; slot++) {
        uint32_t *plane = task->planes + slot * task->pitch;
        for (size_t i = 0; i < count; i++)
            plane[i] = plane[i] << 24 | (plane[i] & 0xFF00) << 8 | (plane[i] >> 8 & 0xFF00) | plane[i] >> 24;
    }
}

/* Records of exactly `words` words, back to back, which the compiler moves with shuffles. */
INLINE void move_packed(
    uint32_t *restrict planes, uint8_t *restrict records, size_t count, size_t words, int storing)
{
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 4
        for (size_t word = 0; word < words; word++) {
            uint8_t *bytes = records + 4 * (i * words + word);
            uint32_t *item = planes + word * MOST_BLOCK + i;
            storing ? memcpy(bytes, item, 4) : memcpy(item, bytes, 4);
        }
    }
}

INLINE void move_plane(uint32_t *restrict plane, uint8_t *restrict first, const int64_t *offsets,
    size_t stride, size_t count, size_t bytes, int storing)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint8_t *place = first + (offsets ? (size_t)offsets[i] : i * stride);
        uint32_t word = storing ? plane[i] : 0;
        storing ? memcpy(place, &word, bytes) : memcpy(&word, place, bytes);
        if (!storing)
            plane[i] = word;
    }
}

INLINE void move_four(uint32_t *restrict a, uint32_t *restrict b, uint32_t *restrict c,
    uint32_t *restrict d, uint32_t *restrict packed, size_t count, int storing)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t *words = packed + 4 * i;
        if (storing)
            words[0] = a[i], words[1] = b[i], words[2] = c[i], words[3] = d[i];
        else
            a[i] = words[0], b[i] = words[1], c[i] = words[2], d[i] = words[3];
    }
}

/* Four neighbouring words at any spacing: one move for each record, then shuffles for them all. */
INLINE void move_quad(uint32_t *planes, size_t pitch, uint8_t *first, const int64_t *offsets,
    size_t stride, size_t count, int storing)
{
    uint32_t packed[4 * MOST_BLOCK];
    if (storing)
        move_four(planes, planes + pitch, planes + 2 * pitch, planes + 3 * pitch, packed, count, 1);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint8_t *place = first + (offsets ? (size_t)offsets[i] : i * stride);
        storing ? memcpy(place, packed + 4 * i, 16) : memcpy(packed + 4 * i, place, 16);
    }
    if (!storing)
        move_four(planes, planes + pitch, planes + 2 * pitch, planes + 3 * pitch, packed, count, 0);
}

/* A record's last word may be short; only its own bytes are touched. */
INLINE void move_planes(const Task *task, uint8_t *records, const int64_t *offsets, size_t stride,
    size_t count, int storing)
{
    int packed = !offsets && stride == task->size && stride == 4 * task->slots && task->pitch == MOST_BLOCK;
    switch (packed ? task->slots : 0) {
    case 1: move_packed(task->planes, records, count, 1, storing); return;
    case 2: move_packed(task->planes, records, count, 2, storing); return;
    case 3: move_packed(task->planes, records, count, 3, storing); return;
    case 4: move_packed(task->planes, records, count, 4, storing); return;
    }
    for (size_t slot = 0; slot < task->slots; slot++) {
        uint32_t *plane = task->planes + slot * task->pitch;
        size_t at = 4 * (size_t)task->plane_of[slot];
        if (slot + 3 < task->slots && task->plane_of[slot + 3] == at / 4 + 3 && at + 16 <= task->size) {
            move_quad(plane, task->pitch, records + at, offsets, stride, count, storing);
            slot += 3;
            continue;
        }
        switch (task->size - at) {
        case 1: move_plane(plane, records + at, offsets, stride, count, 1, storing); break;
        case 2: move_plane(plane, records + at, offsets, stride, count, 2, storing); break;
        case 3: move_plane(plane, records + at, offsets, stride, count, 3, storing); break;
        default: move_plane(plane, records + at, offsets, stride, count, 4, storing);
        }
    }
}

#endif
