/* Planes to columns. */
#ifndef BITLAYOUT_EXTRACT_H
#define BITLAYOUT_EXTRACT_H

#include "planes.h"

INLINE void put_item(char *restrict items, size_t index, int size, uint64_t value)
{
    switch (size) {
    case 1: ((uint8_t *)items)[index] = (uint8_t)value; break;
    case 2: ((uint16_t *)items)[index] = (uint16_t)value; break;
    case 4: ((uint32_t *)items)[index] = (uint32_t)value; break;
    default: ((uint64_t *)items)[index] = value;
    }
}

/* Ors together the runs of one half of a lane. */
INLINE void join_runs(const Task *task, const Run *run, const Run *end, uint32_t half,
    uint32_t *restrict joined, size_t count)
{
    memset(joined, 0, 4 * count);
    for (; run < end; run++) {
        const uint32_t *restrict plane = plane_at(task, run->plane);
        uint32_t rotation = run->rotation, mask = run->mask;
        for (size_t i = 0; run->half == half && i < count; i++)
            joined[i] |= rotated(plane[i], rotation) & mask;
    }
}

/* Does what `extract_short` does, for as many records as fill whole vectors; returns how many. */
typedef size_t (*ShortVectors)(const Task *task, const Job *job, char *items, size_t count);

/* The commonest lane: at most two runs, which only need their sign extended. */
INLINE void extract_short(const Task *task, const Job *job, const Run *runs, int two, int shifted,
    char *restrict items, int size, size_t done, size_t count)
{
    Run first = runs[0], second = runs[two];
    const uint32_t *restrict a = plane_at(task, first.plane), *restrict b = plane_at(task, second.plane);
    uint32_t flip = (uint32_t)job->flip, least = (uint32_t)job->least;
#pragma GCC unroll 2
    for (size_t i = done; i < count; i++) {
        uint32_t raw = rotated(a[i], first.rotation) & first.mask;
        if (two)
            raw |= rotated(b[i], second.rotation) & second.mask;
        put_item(items, i, size, shifted ? (raw ^ flip) + least : raw);
    }
}

INLINE void finish(const Job *job, const uint32_t *restrict low, const uint32_t *restrict high,
    char *restrict items, size_t step, int size, size_t count)
{
    uint64_t flip = job->flip, grid = job->grid, least = job->least;
    double scale = job->scale, shift = job->shift;
    if (size < 8) {
        for (size_t i = 0; i < count; i++)
            put_item(items, i * step, size, (low[i] ^ (uint32_t)flip) * (uint32_t)grid + (uint32_t)least);
    } else if (job->scaled && !high && flip < 1u << 31) {
        /* Before AVX-512, only a 32-bit integer converts in a vector. */
        double start = (double)(int64_t)least + 2147483648.0;
        for (size_t i = 0; i < count; i++)
            ((double *)items)[i * step] = ((int32_t)(low[i] ^ (uint32_t)flip ^ 1u << 31) + start) * scale + shift;
    } else if (job->scaled) {
        for (size_t i = 0; i < count; i++) {
            uint64_t raw = (high ? (uint64_t)high[i] << 32 : 0) | low[i];
            ((double *)items)[i * step] = (double)(int64_t)((raw ^ flip) + least) * scale + shift;
        }
    } else {
        for (size_t i = 0; i < count; i++)
            put_item(items, i * step, 8, (((high ? (uint64_t)high[i] << 32 : 0) | low[i]) ^ flip) * grid + least);
    }
}

INLINE void extract_lane(const Task *task, const Job *job, size_t lane, size_t row, int size, size_t count,
    ShortVectors vectors)
{
    const Run *runs = job->runs + job->starts[lane], *end = job->runs + job->starts[lane + 1];
    char *items = job->items + (row * job->lanes + lane) * size;
    int wide = end[-1].half;
    if (size < 8 && job->lanes == 1 && job->grid == 1 && !wide && end - runs <= 2) {
        size_t done = vectors ? vectors(task, job, items, count) : 0;
        if (end - runs == 2)
            extract_short(task, job, runs, 1, 1, items, size, done, count);
        else if (job->flip || job->least)
            extract_short(task, job, runs, 0, 1, items, size, done, count);
        else
            extract_short(task, job, runs, 0, 0, items, size, done, count);
        return;
    }
    uint32_t low[MOST_BLOCK], high[MOST_BLOCK];
    join_runs(task, runs, end, 0, low, count);
    if (wide)
        join_runs(task, runs, end, 1, high, count);
    if (job->lanes == 1)
        finish(job, low, wide ? high : NULL, items, 1, size, count);
    else
        finish(job, low, wide ? high : NULL, items, job->lanes, size, count);
}

INLINE void extract_all(const Task *task, ShortVectors vectors)
{
    for (size_t row = task->start; row < task->stop; row += task->block) {
        size_t count = task->stop - row < task->block ? task->stop - row : task->block;
        if (task->offsets)
            move_planes(task, task->data, task->offsets + (row - task->start), 0, count, 0);
        else
            move_planes(task, task->data + row * task->stride, NULL, task->stride, count, 0);
        swap_planes(task, count);
        for (const Job *job = task->jobs; job < task->jobs + task->job_count; job++) {
            prefetch_next(task, job, row);
            for (size_t lane = 0; lane < job->lanes; lane++) {
                switch (job->item_size) {
                case 1: extract_lane(task, job, lane, row, 1, count, vectors); break;
                case 2: extract_lane(task, job, lane, row, 2, count, vectors); break;
                case 4: extract_lane(task, job, lane, row, 4, count, vectors); break;
                default: extract_lane(task, job, lane, row, 8, count, vectors);
                }
            }
        }
    }
}

#endif
