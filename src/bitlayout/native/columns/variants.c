/* The machine's loop, compiled once for each instruction set and chosen at run time. */
#include "floats.h"
#include "portable.h"
#include "rows.h"

#define LANEWISE_CASE(name, ...) \
    case OP_##name: name##_lanes(*in, lanes, result, a, b, c); break;

/* `pitch` is a multiple of `step`; saying so spares each loop its ragged end. */
HOT int run_tile(const Tile *tile, size_t step, const Shortcuts *shortcuts)
{
    const Task *task = tile->task;
    const Instruction *end = task->instructions + task->instruction_count;
    size_t pitch = task->pitch / step * step;
    int reported = 0;
    for (const Instruction *in = task->instructions; in < end; in++) {
        void *result = task->scratch + in->result * pitch, *a = task->scratch + in->a * pitch;
        void *b = task->scratch + in->b * pitch, *c = task->scratch + in->c * pitch;
        size_t lanes = in->depth * pitch / step * step;
        switch (in->operation) {
            EACH_LANEWISE_OPERATION(LANEWISE_CASE)
        case OP_fill: fill_planes(in, pitch, result); break;
        case OP_move: move_bits(in, pitch, result, a); break;
        case OP_move_where: move_bits_where(in, pitch, result, a, b); break;
        case OP_load_rows: load_rows(in, pitch, tile, result, shortcuts); break;
        case OP_store_rows: store_rows(in, pitch, tile, a, shortcuts); break;
        case OP_load_items: load_items(in, tile, result); break;
        case OP_load_zeros: load_zeros(in, tile, result); break;
        case OP_insert_items: reported |= insert_items(in, pitch, tile, result, b, 0); break;
        case OP_insert_where: reported |= insert_items(in, pitch, tile, result, b, 1); break;
        case OP_store_items: store_items(in, tile, a, b, shortcuts); break;
        case OP_load_reals: load_reals(in, tile, result); break;
        case OP_store_reals: store_reals(in, tile, a, shortcuts); break;
        case OP_load_flags: load_flags(in, tile, result, shortcuts); break;
        case OP_store_flags: store_flags(in, tile, a, shortcuts); break;
        case OP_checksum: checksum_rows(in, tile, result); break;
        case OP_report: reported |= report_rows(in, lanes, tile, a, b, 0); break;
        case OP_report_where: reported |= report_rows(in, lanes, tile, a, b, 1); break;
        }
    }
    return reported;
}

HOT int run_task(const Task *task, size_t step, const Shortcuts *shortcuts)
{
    int reported = 0;
    for (size_t first = task->start; first < task->stop; first += task->pitch) {
        Tile tile = {task, first, Py_MIN(task->pitch, task->stop - first)};
        reported |= run_tile(&tile, step, shortcuts);
    }
    if (streams(task, shortcuts))
        shortcuts->end_streaming();
    return reported;
}

int run_narrow(const Task *task) { return run_task(task, LEAST_PITCH, NULL); }

#define VARIANT(name, attributes, shortcuts) \
    attributes static int run_##name(const Task *task) { return run_task(task, WHOLE_VECTORS, &shortcuts); } \
    static const Variant name = {#name, run_##name};

VARIANT(portable, , portable_shortcuts)

#if defined(__GNUC__) && defined(__x86_64__)
#define HAS_X86_VARIANTS
#include "x86.h"
VARIANT(avx2, AVX2, avx2_shortcuts)
VARIANT(avx512, AVX512, avx2_shortcuts)
#endif

size_t usable_variants(const Variant **variants)
{
    size_t count = 0;
    variants[count++] = &portable;
#ifdef HAS_X86_VARIANTS
    if (__builtin_cpu_supports("avx2"))
        variants[count++] = &avx2;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        variants[count++] = &avx512;
#endif
    return count;
}
