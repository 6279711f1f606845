/* A `ShortVectors` for x86, where compilers take twice the instructions to rotate and narrow.
 * x86.h includes this once for each instruction set. */

TARGET INLINE Vector NAMED(raws)(const uint32_t *a, const uint32_t *b, Run first, Run second, int two)
{
    /* A lane's first run goes to bit 0, so a shift does for its rotation. */
    Vector raws = V(srlv_epi32)(*(const Vector *)a, ALL(-first.rotation & 31)) & ALL(first.mask);
    if (two)
        raws |= ROTATED(*(const Vector *)b, second.rotation) & ALL(second.mask);
    return raws;
}

TARGET INLINE size_t NAMED(fill)(const Task *task, const Job *job, int two, char *items, int size, size_t count)
{
    Run first = job->runs[0], second = job->runs[two];
    const uint32_t *a = plane_at(task, first.plane), *b = plane_at(task, second.plane);
    uint32_t item = UINT32_MAX >> (32 - 8 * size), spread = UINT32_MAX / item;
    Vector flip = ALL((job->flip & item) * spread), least = ALL((job->least & item) * spread);
    size_t words = sizeof(Vector) / 4, step = sizeof(Vector) / size, done = 0;
    first.mask &= item, second.mask &= item; /* so that packing cuts, and never saturates */
#define RAWS(part) NAMED(raws)(a + done + part * words, b + done + part * words, first, second, two)
#pragma GCC unroll 2
    for (; done + step <= count; done += step) {
        Vector values;
        if (size == 1) {
            values = V(packus_epi16)(V(packus_epi32)(RAWS(0), RAWS(1)), V(packus_epi32)(RAWS(2), RAWS(3)));
            values = V(add_epi8)(BYTES_IN_ORDER(values) ^ flip, least);
        } else if (size == 2) {
            values = V(add_epi16)(PAIRS_IN_ORDER(V(packus_epi32)(RAWS(0), RAWS(1))) ^ flip, least);
        } else {
            values = V(add_epi32)(RAWS(0) ^ flip, least);
        }
        memcpy(items + done * size, &values, sizeof values);
    }
#undef RAWS
    return done;
}

TARGET static size_t NAMED(short)(const Task *task, const Job *job, char *items, size_t count)
{
#define FILL(size) \
    (job->starts[1] == 2 ? NAMED(fill)(task, job, 1, items, size, count) : NAMED(fill)(task, job, 0, items, size, count))
    return job->item_size == 1 ? FILL(1) : job->item_size == 2 ? FILL(2) : FILL(4);
#undef FILL
}

#undef NAMED
#undef TARGET
#undef Vector
#undef V
#undef ROTATED
#undef BYTES_IN_ORDER
#undef PAIRS_IN_ORDER
