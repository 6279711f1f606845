/* What the bulk machine works on. machine/instructions.py says what each operation does. */
#ifndef BITLAYOUT_MACHINE_H
#define BITLAYOUT_MACHINE_H

#include "shared/coverage.h"

/* Name, then the planes that the result and each of three operands take for each element. */
#define EACH_LANEWISE_OPERATION(X) \
    X(bits, 1, 1, 0, 0) \
    X(flip_add, 1, 1, 0, 0) \
    X(multiply, 1, 1, 0, 0) \
    X(add, 1, 1, 1, 0) \
    X(multiply_add, 1, 1, 1, 0) \
    X(multiply_high, 1, 1, 0, 0) \
    X(both, 1, 1, 1, 0) \
    X(either, 1, 1, 1, 0) \
    X(differ, 1, 1, 1, 0) \
    X(without, 1, 1, 1, 0) \
    X(below, 1, 1, 1, 0) \
    X(outside, 1, 1, 0, 0) \
    X(choose, 1, 1, 1, 1) \
    X(power, 1, 1, 0, 0) \
    X(reverse, 1, 1, 0, 0) \
    X(look_up, 1, 1, 0, 0) \
    X(search, 1, 1, 0, 0) \
    X(join, 2, 1, 1, 0) \
    X(half, 1, 2, 0, 0) \
    X(integer_to_real, 2, 1, 0, 0) \
    X(float_to_real, 2, 1, 0, 0) \
    X(real_scale, 2, 2, 0, 0) \
    X(real_divide, 2, 2, 0, 0) \
    X(real_multiply, 2, 2, 2, 0) \
    X(real_add, 2, 2, 2, 0) \
    X(real_clamp, 2, 2, 0, 0) \
    X(real_outside, 1, 2, 0, 0) \
    X(widen_float, 1, 1, 0, 0) \
    X(narrow_float, 1, 1, 0, 0) \
    X(narrow_real, 1, 2, 0, 0)

/* program.c checks by hand what else these touch. */
#define EACH_MOVING_OPERATION(X) \
    X(fill, 1, 0, 0, 0) \
    X(move, 0, 0, 0, 0) \
    X(move_where, 0, 0, 0, 0) \
    X(load_rows, 1, 0, 0, 0) \
    X(store_rows, 0, 1, 0, 0) \
    X(load_items, 1, 0, 0, 0) \
    X(load_zeros, 1, 0, 0, 0) \
    X(insert_items, 0, 0, 0, 0) \
    X(insert_where, 0, 0, 1, 0) \
    X(store_items, 0, 1, 1, 0) \
    X(load_reals, 2, 0, 0, 0) \
    X(store_reals, 0, 2, 0, 0) \
    X(load_flags, 1, 0, 0, 0) \
    X(store_flags, 0, 1, 0, 0) \
    X(checksum, 2, 0, 0, 0) \
    X(report, 0, 1, 0, 0) \
    X(report_where, 0, 1, 1, 0)

#define ENUMERATED(name, ...) OP_##name,
typedef enum { EACH_LANEWISE_OPERATION(ENUMERATED) EACH_MOVING_OPERATION(ENUMERATED) } Operation;

/* The same scratch memory holds now words, now reals. */
#if defined(__GNUC__)
#define MAY_ALIAS __attribute__((may_alias))
#else
#define MAY_ALIAS
#endif
typedef uint32_t Word MAY_ALIAS;
typedef uint64_t Pair MAY_ALIAS;
typedef double Real MAY_ALIAS;

typedef struct {
    Operation operation;
    uint32_t result, a, b, c; /* planes of the scratch memory */
    uint32_t depth;
    uint32_t x, y, z;
    double p, q;
    const uint32_t *table;
    size_t table_length;
    Coverage *coverage;
} Instruction;

/* An entry in the table of `move`. No bits of the mask come from both ends of the word. */
typedef struct {
    uint32_t to, from, rotation, mask, keep;
} Move;

/* The table of the operations on float formats. */
typedef struct {
    uint32_t fraction_bits, bias, max_finite, infinity, nan, sign_mask;
    uint32_t nearest, positive_away, negative_away, saturates;
} Format;

/* Rows of `size` bytes, at `offsets` or else `stride` apart. With `size` 0, a row is one bit. */
typedef struct {
    uint8_t *data;
    size_t length, size, stride;
    const int64_t *offsets; /* of the task's first row onwards */
} Rows;

typedef struct {
    const Instruction *instructions;
    size_t instruction_count;
    const Rows *buffers;
    size_t start, stop;
    Word *scratch;
    size_t pitch; /* rows in a tile, and so words in a plane */
    int prefetches;
    uint8_t *stage; /* room for a tile of any buffer, if what is written should bypass the caches */
    uint8_t *suspects; /* a byte for each row, or NULL */
} Task;

/* Rows `first` onwards, `count` of them: all of a plane's lanes but in the last tile. */
typedef struct {
    const Task *task;
    size_t first, count;
} Tile;

/* The vector variants take a pitch that is a multiple of this, so their loops have no ragged end. */
#define WHOLE_VECTORS 32
/* The least pitch, at which reals are still aligned. */
#define LEAST_PITCH 2
#define MOST_PITCH 256

typedef struct {
    const char *name;
    int (*run)(const Task *task); /* true if it reported a row */
} Variant;

/* Those that this processor runs, slowest first. */
size_t usable_variants(const Variant **variants);
/* For any even pitch. */
int run_narrow(const Task *task);

#endif
