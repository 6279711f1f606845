/* What AVX2 and AVX-512 each call the operations of x86_short.h. */
#ifndef BITLAYOUT_X86_H
#define BITLAYOUT_X86_H

#include "planes.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define AVX512 __attribute__((target("avx2,avx512f,avx512bw,avx512dq,avx512vl")))
#define ALL(word) V(set1_epi32)((int)(word))

#define NAMED(name) name##_avx2
#define TARGET AVX2
#define Vector __m256i
#define V(name) _mm256_##name
#define ROTATED(v, left) (V(sllv_epi32)(v, ALL(left)) | V(srlv_epi32)(v, ALL(32 - left)))
/* Packing works on 128 bits at a time, which leaves its items out of order. */
#define BYTES_IN_ORDER(v) _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
#define PAIRS_IN_ORDER(v) _mm256_permute4x64_epi64(v, _MM_SHUFFLE(3, 1, 2, 0))
#include "x86_short.h"

#define NAMED(name) name##_avx512
#define TARGET AVX512
#define Vector __m512i
#define V(name) _mm512_##name
#define ROTATED(v, left) V(rolv_epi32)(v, ALL(left))
#define BYTES_IN_ORDER(v) \
    _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), v)
#define PAIRS_IN_ORDER(v) _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), v)
#include "x86_short.h"

#endif
