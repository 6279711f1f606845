/* What all the C starts from: Python, hints for the compiler, and 64-bit words. */
#ifndef BITLAYOUT_COMMON_H
#define BITLAYOUT_COMMON_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define HOT static inline __attribute__((always_inline))
/* The general case beside a shortcut. Inlined, it would cost the shortcut its registers. */
#define COLD static __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PREFETCH(address) __builtin_prefetch(address, 0, 3)
#else
#define HOT static inline
#define COLD static
#define LIKELY(condition) (condition)
#define UNLIKELY(condition) (condition)
#define PREFETCH(address) (void)(address)
#endif

#define CACHE_LINE 64

#ifdef Py_GIL_DISABLED
#define HAS_GIL 0
#else
#define HAS_GIL 1
#endif

#if PY_VERSION_HEX < 0x030D0000
static inline int PyDict_GetItemRef(PyObject *dict, PyObject *key, PyObject **value)
{
    *value = Py_XNewRef(PyDict_GetItemWithError(dict, key));
    return *value ? 1 : PyErr_Occurred() ? -1 : 0;
}
#define Py_BEGIN_CRITICAL_SECTION(object) {
#define Py_END_CRITICAL_SECTION() }
#endif

/* C trusts nothing that Python hands it. Unless `condition` holds, return 0 with an exception. */
#define REQUIRE(condition) \
    do { \
        if (!(condition)) { \
            if (!PyErr_Occurred()) \
                PyErr_SetString(PyExc_ValueError, "invalid plan: needs " #condition); \
            return 0; \
        } \
    } while (0)

/* `width` is 1 to 64. */
HOT uint64_t low_ones(int width) { return UINT64_MAX >> (64 - width); }

/* With its bytes in the opposite order. */
HOT uint64_t swapped(uint64_t word)
{
    word = (word & 0x00FF00FF00FF00FFu) << 8 | (word >> 8 & 0x00FF00FF00FF00FFu);
    word = (word & 0x0000FFFF0000FFFFu) << 16 | (word >> 16 & 0x0000FFFF0000FFFFu);
    return word << 32 | word >> 32;
}

/* The low `width` bits, in the opposite order. */
HOT uint64_t reflected(uint64_t word, int width)
{
    word = (word & 0x5555555555555555u) << 1 | (word >> 1 & 0x5555555555555555u);
    word = (word & 0x3333333333333333u) << 2 | (word >> 2 & 0x3333333333333333u);
    word = (word & 0x0F0F0F0F0F0F0F0Fu) << 4 | (word >> 4 & 0x0F0F0F0F0F0F0F0Fu);
    return swapped(word) >> (64 - width);
}

/* Eight bytes at any alignment, the first as the lowest. */
HOT uint64_t load_little(const uint8_t *data)
{
    uint64_t word;
    memcpy(&word, data, 8);
    return PY_LITTLE_ENDIAN ? word : swapped(word);
}

/* The same for four. */
HOT uint64_t load_little_half(const uint8_t *data)
{
    uint32_t half;
    memcpy(&half, data, 4);
    return PY_LITTLE_ENDIAN ? half : swapped(half) >> 32;
}

#endif
