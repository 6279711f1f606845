/* The packer, which solves and assembles a sequential record from what a front hands it. It needs no GIL.
 *
 * It writes the record from first bit to last, and goes back to fill in each length as soon as that is known.
 * Where that order might give other bytes than sequences/packing/ does, and on any error, it gives up.
 *
 *     Packer packer;                 one for each thread; it can't be moved
 *     packer_open(&packer, has_gil);
 *     for each record:
 *         if (pack_given(&packer, tree, front, given, &bytes)) ... else Python packs it
 *     packer_close(&packer);
 */
#ifndef BITLAYOUT_SEQUENCE_PACK_H
#define BITLAYOUT_SEQUENCE_PACK_H

#include "walk.h"

/* What the caller has for one part. The front is not asked about one that is LEFT_OUT, nor about
 * GIVEN_NONE but for a block, where None may be a value. A window passes it on to what is inside. */
typedef struct {
    enum { LEFT_OUT, GIVEN_NONE, GIVEN } state;
    union { /* the front's own */
        PyObject *const *objects;
        int64_t row;
    };
} Given;

/* Records of a block's engine, back to back, in which what is not given has its default. They need not
 * be checked. `open` has a bit for each of the block's slots that is not given, in any of them. */
typedef struct {
    const uint8_t *records;
    uint32_t open;
} Blocks;

/* Each call gives 0 to leave the record to Python. What it points to must last until pack_given() ends, and
 * may be taken from `arena`. The same part may be asked for again, since a varint may outgrow its room. */
typedef struct Front Front;
struct Front {
    Arena *arena; /* pack_given() sets it */
    /* A REFERENCE: one Given for each step, where a run is GIVEN if any of its fields is. Or else the
     * bytes of the whole record, in `whole`, whose data starts as NULL. */
    int (*steps)(Front *, const Node *, Given, Given *steps, Bytes *whole);
    /* A BLOCK or a VARINT. */
    int (*block)(Front *, const Node *, Given, Blocks *);
    /* A SPAN: its bytes, in its charset, with no terminator or padding. */
    int (*span)(Front *, const Node *, Given, Bytes *);
    /* A REPEAT: its count. It may change `*given`, which the next two then get. */
    int (*count)(Front *, const Node *, Given *given, int64_t *count);
    int (*packed_elements)(Front *, const Node *, Given, int64_t count, Blocks *);
    Given (*element)(Front *, const Node *, Given, int64_t index);
    /* A CHOICE: changes `*given` to the value for case `index`. NULL if that is the same. */
    int (*in_case)(Front *, const Node *, Given *given, Py_ssize_t index);
    /* Whether a span, an array or a layout that is there, but GIVEN_NONE, is left to Python. */
    int refuses_none;
};

/* A slot of a block that is in the record. */
typedef struct {
    Part *part;
    uint32_t bit;
} Unknown;

/* All of it is the packer's own. */
typedef struct {
    Walk walk; /* over the output */
    Front *front;
    uint8_t *output;
    int64_t room, used; /* in bits; all past `used` are zeros */

    /* What the last expression met: up to two unknowns, and fields that were assumed to be their defaults. */
    Unknown met, also_met;
    int met_default, met_assumed, met_late, met_remaining, computations;

    int has_decided; /* whether it has solved or assumed anything */
    int has_given_way, has_assumed;
    int steered;     /* how many unknowns a given field's `when` is waiting for */
    int needs_read_back;
    int64_t must_end;  /* where a remaining() has said that the window ends, or -1 */
    const Part *blank; /* the last bytes, text or `fill` that had no value */
    Part **to_seal;    /* the layouts that have checksums, inner ones first */
    size_t seal_count;

    /* The bytes to leave for each varint that is not given, where one byte has proved too few. */
    uint8_t *varint_sizes;
    uint32_t varint_count, varints_noted, varint_room;
    int has_outgrown;
    uint8_t small[256];
} Packer;

void packer_open(Packer *packer, int has_gil);
void packer_close(Packer *packer);

/* The record, sealed and checked, which lasts until the next call. False leaves it to Python. */
int pack_given(Packer *packer, const Tree *tree, Front *front, Given given, Bytes *record);

#endif
