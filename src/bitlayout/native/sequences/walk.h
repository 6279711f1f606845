/* The walker, which finds where each part of a sequential record lies, and checks it. It is the twin of
 * sequences/walker.py, and words no error. It needs no GIL, and once it has met a record of the same
 * size it allocates nothing.
 *
 *     Walk walk;                      one for each thread; it can't be moved
 *     walk_open(&walk, has_gil);
 *     for each record:
 *         walk_over(&walk, buffer);   this forgets the parts found so far
 *         if (walk_record(&walk, tree, start, stop, &root) == WALKED) ...
 *     walk_close(&walk);
 */
#ifndef BITLAYOUT_WALK_H
#define BITLAYOUT_WALK_H

#include "arena.h"
#include "bits.h"

/* One occurrence of a node. `start` and `end` count the buffer's bits, and take in any prefix or terminator.
 *
 *   node        found                      inside it
 *   BLOCK                                  bits.h reads it at `start`
 *   VARINT      its block's bits
 *   SPAN                                   span_bytes()
 *   REFERENCE   how many steps it has      `steps`, where an absent one has no node
 *   REPEAT      how many elements it has   `elements`; if it is_packed, they are the last bits before `end`
 *   WITHIN      the first bit inside       `inner`
 *   CHOICE      the index of its case      `inner`, NULL for a case of nothing
 *   COMPUTED                               computed_value()
 *   SEEK                                   after walk_seek(), `inner`, NULL if it is absent
 */
typedef struct Part {
    const Node *node;
    struct Part *parent;
    int64_t start, end;
    uint64_t found;
    int64_t index; /* of an array's element */
    union {
        struct Part *steps, **elements, *inner;
        const Value *value;
        struct {
            struct Part *inner;
            const int64_t *window; /* its first bit and its end */
        } seek;
        /* For packing: a bit for each slot of a block, as solve.c explains, and which varint this is. */
        struct {
            uint32_t open, assumed, ordinal;
            union {
                uint32_t steered; /* while it is open */
                uint32_t late;    /* once it is not */
            };
        };
    };
} Part;

typedef enum {
    WALKED,
    WALK_SHORT, /* It runs past `stop`, to at least byte `walk->needed`, so more bytes might mend it. */
    WALK_BAD,
    WALK_NEEDS_PYTHON /* With the GIL, an exception may be set, such as a KeyboardInterrupt. */
} Walked;

typedef struct Walk {
    Bytes buffer;
    int64_t needed;
    /* A caller may change these two after walk_over(). */
    int may_check; /* 0 for a record that has been checked already */
    int64_t slack; /* bytes of the window that lie past `stop`, which only remaining() counts */

    /* The rest is the walker's own. */
    const Tree *tree;
    int has_gil; /* Then Python judges the rare rules and charsets that C can't. */
    int checks, is_packing;
    int64_t window[2];
    Part *layout; /* the one being walked */
    int depth, nesting;
    int64_t empty_parts, sought_bytes;
    Arena arena;
} Walk;

HOT void walk_open(Walk *walk, int has_gil)
{
    walk->has_gil = has_gil;
    walk->is_packing = 0;
    arena_open(&walk->arena);
}

HOT void walk_close(Walk *walk) { arena_close(&walk->arena); }

HOT void walk_over(Walk *walk, Bytes buffer)
{
    walk->buffer = buffer;
    walk->may_check = 1;
    walk->slack = 0;
    arena_reset(&walk->arena);
}

/* The record that starts at byte `start`, in a window that ends at `stop`; 0 <= start <= stop <= the
 * buffer's size. It need not use the whole window. */
Walked walk_record(Walk *walk, const Tree *tree, Py_ssize_t start, Py_ssize_t stop, Part **root);

/* NULL if the field is absent, or is yet to come. */
HOT Part *step_of(const Part *layout, Py_ssize_t step)
{
    return (uint64_t)step < layout->found && layout->steps[step].node ? layout->steps + step : NULL;
}

/* Walks what a SEEK of the last record leads to, unless that is done already. */
Walked walk_seek(Walk *walk, Part *seek);

/* The bytes of a SPAN's value, with no terminator or padding. Text is still in its charset. */
Bytes span_bytes(const Walk *walk, const Part *span);

/* A `value` field, which is None if this gives IS_ABSENT. A bool may be any integer. */
Evaluated computed_value(Walk *walk, Part *computed, Value *value);

#endif
