/* The same loops, compiled once for each instruction set and chosen at run time. */
#include "extract.h"
#include "insert.h"

#define VARIANT(name, attributes, vectors) \
    attributes static void extract_##name(const Task *task) { extract_all(task, vectors); } \
    attributes static int insert_##name(const Task *task) { return insert_all(task); } \
    static const Variant name = {#name, extract_##name, insert_##name};

VARIANT(portable, , NULL)

#if defined(__GNUC__) && defined(__x86_64__)
#define HAS_X86_VARIANTS
#include "x86.h"
VARIANT(avx2, AVX2, short_avx2)
VARIANT(avx512, AVX512, short_avx512)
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
