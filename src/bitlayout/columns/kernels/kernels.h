/* What the bulk kernels work on. lanes.py describes planes, lanes and runs. */
#ifndef BITLAYOUT_KERNELS_H
#define BITLAYOUT_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#define MOST_BLOCK 512

typedef struct {
    uint32_t plane, rotation, mask, half;
} Run;

/* One column: an array with a row for each record and an item for each lane. */
typedef struct {
    const Run *runs;
    const uint32_t *starts;
    size_t lanes;
    char *items;
    int item_size;

    int scaled;
    double scale, shift;

    uint64_t flip, grid, least; /* reading */

    uint64_t low, span, offset; /* writing */
    int is_signed;
    const uint8_t *skip;
} Job;

typedef struct {
    uint8_t *data;
    const int64_t *offsets; /* of rows `start` onwards; or NULL, and they are `stride` apart */
    size_t size, stride, start, stop;
    int swapped, prefetches;
    const Job *jobs;
    size_t job_count;

    const uint8_t *base; /* writing: one record for all if `base_stride` is 0 */
    size_t base_stride;
    uint8_t *suspects;

    /* Only the planes in use are loaded: slot s holds plane_of[s], and plane p is in slot_of[p]. */
    uint32_t *planes, *plane_of, *slot_of;
    size_t slots, block, pitch;
} Task;

typedef struct {
    const char *name;
    void (*extract)(const Task *task);
    int (*insert)(const Task *task); /* true if it marked a row as suspect */
} Variant;

/* Those that this processor runs, slowest first. */
size_t usable_variants(const Variant **variants);

#endif
