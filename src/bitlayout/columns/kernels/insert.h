/* Columns to planes, checking each value's range on the way. */
#ifndef BITLAYOUT_INSERT_H
#define BITLAYOUT_INSERT_H

#include "planes.h"

INLINE uint64_t get_item(const char *items, size_t index, int size)
{
    switch (size) {
    case 1: return ((const uint8_t *)items)[index];
    case 2: return ((const uint16_t *)items)[index];
    case 4: return ((const uint32_t *)items)[index];
    default: return ((const uint64_t *)items)[index];
    }
}

INLINE uint64_t sign_of(const Job *job, int size) { return (uint64_t)job->is_signed << (8 * size - 1); }

/* Adding 1.5 * 2^52 rounds to the nearest integer, ties to even, and leaves it in the low bits.
 * What is too large for that, or no number, comes out far outside any field's range. */
INLINE uint64_t unscaled(const char *items, size_t index, double scale, double shift)
{
    double sum = (((const double *)items)[index] - shift) / scale + 0x1.8p52;
    uint64_t bits;
    memcpy(&bits, &sum, 8);
    return bits - 0x4338000000000000u;
}

/* Splits the raw integers into halves. True if any value, even a skipped one, is out of range. */
INLINE int split_items(const Job *job, const char *restrict items, size_t step, int size,
    int scaled, uint32_t *restrict low, uint32_t *restrict high, size_t count)
{
    uint64_t sign = sign_of(job, size), least = job->low, offset = job->offset;
    if (size < 8 && !high) {
        uint32_t farthest = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t value = ((uint32_t)get_item(items, i * step, size) ^ (uint32_t)sign) - (uint32_t)sign;
            uint32_t distance = value - (uint32_t)least;
            farthest = distance > farthest ? distance : farthest;
            low[i] = value - (uint32_t)offset;
        }
        return farthest > job->span;
    }
    uint64_t unfit = 0, span = job->span;
    double scale = job->scale, shift = job->shift;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = scaled ? unscaled(items, i * step, scale, shift)
                                : (get_item(items, i * step, size) ^ sign) - sign;
        unfit |= value - least > span;
        low[i] = (uint32_t)(value - offset);
        if (high)
            high[i] = (uint32_t)((value - offset) >> 32);
    }
    return unfit != 0;
}

INLINE int mark_suspects(const Task *task, const Job *job, size_t lane, size_t row, size_t count)
{
    uint64_t sign = sign_of(job, job->item_size);
    int any = 0;
    for (size_t i = row; i < row + count; i++) {
        size_t index = i * job->lanes + lane;
        uint64_t value = (get_item(job->items, index, job->item_size) ^ sign) - sign;
        if (job->item_size == 8 && job->scaled)
            value = unscaled(job->items, index, job->scale, job->shift);
        if (value - job->low > job->span && !(job->skip && job->skip[index]))
            any = task->suspects[i] = 1;
    }
    return any;
}

INLINE void merge_run(uint32_t *restrict plane, const uint32_t *restrict half, Run run,
    const uint8_t *restrict skip, size_t step, size_t count)
{
    uint32_t rotation = -run.rotation & 31, mask = rotated(run.mask, rotation);
    for (size_t i = 0; i < count; i++) {
        uint32_t given = skip && skip[i * step] ? 0 : mask;
        plane[i] = (plane[i] & ~given) | (rotated(half[i], rotation) & given);
    }
}

INLINE int insert_lane(const Task *task, const Job *job, size_t lane, size_t row, int size, size_t count)
{
    const Run *run = job->runs + job->starts[lane], *end = job->runs + job->starts[lane + 1];
    size_t index = row * job->lanes + lane;
    const char *items = job->items + index * size;
    uint32_t low[MOST_BLOCK], high[MOST_BLOCK];
    int wide = end[-1].half, unfit;
    if (size == 8 && job->scaled)
        unfit = split_items(job, items, job->lanes, size, 1, low, high, count);
    else if (job->lanes != 1)
        unfit = split_items(job, items, job->lanes, size, 0, low, high, count);
    else if (wide)
        unfit = split_items(job, items, 1, size, 0, low, high, count);
    else
        unfit = split_items(job, items, 1, size, 0, low, NULL, count);
    for (; run < end; run++) {
        const uint32_t *half = wide && run->half ? high : low;
        if (job->skip)
            merge_run(plane_at(task, run->plane), half, *run, job->skip + index, job->lanes, count);
        else
            merge_run(plane_at(task, run->plane), half, *run, NULL, 0, count);
    }
    return unfit && mark_suspects(task, job, lane, row, count);
}

INLINE void start_planes(const Task *task, size_t row, size_t count)
{
    size_t loaded = task->base_stride ? count : 1;
    move_planes(task, (uint8_t *)task->base + row * task->base_stride, NULL, task->size, loaded, 0);
    swap_planes(task, loaded);
    for (size_t slot = 0; slot < task->slots && loaded < count; slot++) {
        uint32_t *plane = task->planes + slot * task->pitch, word = plane[0];
        for (size_t i = 0; i < count; i++)
            plane[i] = word;
    }
}

INLINE int insert_all(const Task *task)
{
    int any = 0;
    for (size_t row = task->start; row < task->stop; row += task->block) {
        size_t count = task->stop - row < task->block ? task->stop - row : task->block;
        start_planes(task, row, count);
        for (const Job *job = task->jobs; job < task->jobs + task->job_count; job++) {
            prefetch_next(task, job, row);
            for (size_t lane = 0; lane < job->lanes; lane++) {
                switch (job->item_size) {
                case 1: any |= insert_lane(task, job, lane, row, 1, count); break;
                case 2: any |= insert_lane(task, job, lane, row, 2, count); break;
                case 4: any |= insert_lane(task, job, lane, row, 4, count); break;
                default: any |= insert_lane(task, job, lane, row, 8, count);
                }
            }
        }
        swap_planes(task, count);
        move_planes(task, task->data + row * task->stride, NULL, task->stride, count, 1);
    }
    return any;
}

#endif
