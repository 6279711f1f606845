/* The operations that move bits between planes, and those that look across a tile. */
#ifndef BITLAYOUT_MOVES_H
#define BITLAYOUT_MOVES_H

#include "lanewise.h"

HOT void fill_planes(const Instruction *in, size_t lanes, Word *planes)
{
    for (size_t element = 0; element < in->depth; element++, planes += lanes) {
        uint32_t word = in->table[element];
        EACH_LANE planes[i] = word;
    }
}

HOT uint32_t moved(Move move, uint32_t to, uint32_t from) { return (to & move.keep) | shifted(from, move.rotation, move.mask); }

HOT void move_bits(const Instruction *in, size_t lanes, Word *target, const Word *source)
{
    const Move *next = (const Move *)in->table, *end = next + in->table_length / 5;
    while (next < end) {
        const Move move = *next++;
        Word *to = target + move.to * lanes;
        const Word *from = source + move.from * lanes;
        if (next < end && next->to == move.to) { /* Two at once spare a store. */
            const Move second = *next++;
            const Word *other = source + second.from * lanes;
            EACH_LANE to[i] = moved(second, moved(move, to[i], from[i]), other[i]);
        } else if (move.keep) {
            EACH_LANE to[i] = moved(move, to[i], from[i]);
        } else {
            EACH_LANE to[i] = moved(move, 0, from[i]);
        }
    }
}

/* `flags` has a plane for each of `source`. */
HOT void move_bits_where(const Instruction *in, size_t lanes, Word *target, const Word *source, const Word *flags)
{
    for (size_t index = 0; index < in->table_length / 5; index++) {
        const Move move = ((const Move *)in->table)[index];
        Word *to = target + move.to * lanes;
        const Word *from = source + move.from * lanes, *flag = flags + move.from * lanes;
        EACH_LANE to[i] = chosen(flag[i], moved(move, to[i], from[i]), to[i]);
    }
}

HOT int report_row(const Tile *tile, size_t row, int is_bad)
{
    if (tile->task->suspects)
        tile->task->suspects[tile->first + row] |= (uint8_t)is_bad;
    return is_bad;
}

/* Bad rows are rare, so a first pass only asks whether there is any. With `has_flags`, only the
 * lanes count whose flag is 1. */
HOT int report_rows(const Instruction *in, size_t lanes, const Tile *tile, const Word *a, const Word *flags, int has_flags)
{
    uint32_t low = in->x, span = in->y, mask = in->z, furthest = 0;
    size_t pitch = tile->task->pitch;
#define DISTANCE(lane) (((a[lane] & mask) - low) & (has_flags ? 0 - flags[lane] : UINT32_MAX))
    EACH_LANE furthest = greater(furthest, DISTANCE(i));
    if (LIKELY(furthest <= span))
        return 0;
    int found = 0;
    for (size_t element = 0; element < in->depth; element++) {
        for (size_t row = 0; row < tile->count; row++)
            found |= report_row(tile, row, DISTANCE(element * pitch + row) > span);
    }
#undef DISTANCE
    return found;
}

#endif
