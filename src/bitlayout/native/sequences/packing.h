/* What the files of the packer share. An int is 0 where the record is left to Python. */
#ifndef BITLAYOUT_PACKING_H
#define BITLAYOUT_PACKING_H

#include "pack.h"
#include "walking.h"

/* ---- output.c ---- */

int grow_output(Packer *packer, int64_t end);

/* Makes room for the bits before `end`. The output may move. */
HOT int reserve(Packer *packer, int64_t end)
{
    if (UNLIKELY(end > packer->room) && !grow_output(packer, end))
        return 0;
    packer->used = Py_MAX(packer->used, end);
    return 1;
}

void put_block_by_bits(Packer *packer, int64_t at, const Block *block, const uint8_t *record);

/* Writes a record of the block's engine at bit `at`. */
HOT void put_block(Packer *packer, int64_t at, const Block *block, const uint8_t *record)
{
    if (LIKELY(!((at | block->width) & 7)))
        copy_bytes(packer->output + (at >> 3), record, (size_t)(block->width >> 3));
    else
        put_block_by_bits(packer, at, block, record);
}

/* Writes a varint's `found`, and sets its end. */
int put_varint(Packer *packer, Part *part);
/* Gives an unknown these raw bits, for good. */
int store_unknown(Packer *packer, Unknown unknown, uint64_t raw);
void seal_layouts(Packer *packer);

/* ---- solve.c ---- */

HOT const Slot *slot_of_bit(const Block *block, uint32_t bit) { return block->slots + (bit == 1 ? 0 : ones_in(bit - 1)); }

/* The slots whose reading must be noted. */
HOT uint32_t marks_of(const Part *block) { return block->open | block->assumed | block->late; }

/* NULL unless the term is plain bits that are given. */
HOT const Part *settled_run(const Packer *packer, const Term *term)
{
    const Part *run = run_of_bits(&packer->walk, term);
    return run && !(marks_of(run) & term->bits.slot) ? run : NULL;
}

/* The bit of the slot that `path` leads to from a field of the block; 0 if there is none. */
uint32_t slot_at(const Block *block, const Field *field, Path path);
/* For an expression that reads a slot. False if its bits are what it holds; else it sets `*evaluated`. */
int read_unknown(Walk *walk, Unknown unknown, Measure measure, Value *value, Evaluated *evaluated);

/* For remaining(): where a window that is being packed ends, if that does not follow from what is inside. */
Evaluated stated_end(Walk *walk, Part *window, int64_t *end);

/* A `value` is worked out anew whenever it is read, and a chain of them could double that at each link. */
HOT int may_compute(Walk *walk) { return ++((Packer *)walk)->computations <= 256; }

/* Each takes an expression of `anchor`, which is or is in the layout being packed, at bit `at`. */

/* A value that is needed now, so its unknowns take their defaults. Before that, those that later fields
 * of the layout select are set. */
Evaluated decide(Packer *packer, const Term *term, Part *anchor, int64_t at, Value *value);
/* Has the `when` of a field that is given hold. */
int steer(Packer *packer, const Term *when, int64_t at);
/* Solves the equalities in a rule of `requires`. */
int solve_rule(Packer *packer, const Term *rule, int64_t at);

/* For the extent of a window or an array, whose prefix, if it has one, is `prefix`. */

/* Has it come to exactly `actual`. The part has its end. */
int solve_extent(Packer *packer, Part *part, Part *prefix, int64_t actual);

/* The same. Most extents are plain bits, which need no solver. */
HOT int match_extent(Packer *packer, Part *part, Part *prefix, int64_t actual)
{
    const Term *term = part->node->extent;
    const PlainBits *bits = term ? &term->bits : &prefix->node->block.bits;
    Unknown unknown = term ? (Unknown){(Part *)run_of_bits(&packer->walk, term), bits->slot} : (Unknown){prefix, 1};
    if (LIKELY(bits->width && unknown.part)) {
        if (term && !(marks_of(unknown.part) & unknown.bit))
            return plain_value(&packer->walk, unknown.part->start, bits) == actual || packer->has_outgrown;
        uint64_t raw = (uint64_t)(actual - bits->offset);
        if (unknown.part->open & unknown.bit && !bits->is_test && !(raw >> bits->width) &&
            slot_of_bit(&unknown.part->node->block, unknown.bit)->role == IS_SOLVED)
            return store_unknown(packer, unknown, raw);
    }
    return solve_extent(packer, part, prefix, actual);
}

/* Has it come to at least `least`, and to `spare` more if it is free to. */
int round_up_extent(Packer *packer, Part *part, Part *prefix, int64_t least, int64_t spare, int64_t *extent);

/* ---- place.c ---- */

/* Writes the part at its start, and sets its end. */
int place(Packer *packer, Part *part, Given given);

/* While a layout is packed, the `index` of the first step in each group says whether any of it is given. */
HOT int is_needed(const Part *layout, const Step *step) { return layout->steps[step->group].index != 0; }

#endif
