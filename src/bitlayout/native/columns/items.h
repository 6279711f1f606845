/* The operations on columns that have one number or flag in each row. */
#ifndef BITLAYOUT_ITEMS_H
#define BITLAYOUT_ITEMS_H

#include "buffers.h"
#include "moves.h"

HOT uint32_t item_at(const uint8_t *items, size_t size, size_t row)
{
    uint16_t half;
    uint32_t word;
    if (size == 1)
        return items[row];
    return size == 2 ? (memcpy(&half, items + 2 * row, 2), half) : (memcpy(&word, items + 4 * row, 4), word);
}

HOT void widen_items(Word *plane, const uint8_t *items, size_t size, size_t lanes)
{
    if (size == 1) {
        EACH_LANE plane[i] = item_at(items, 1, i);
    } else if (size == 2) {
        EACH_LANE plane[i] = item_at(items, 2, i);
    } else {
        EACH_LANE plane[i] = item_at(items, 4, i);
    }
}

HOT void load_items(const Instruction *in, const Tile *tile, Word *plane)
{
    const Rows *rows = tile->task->buffers + in->x;
    widen_items(plane, start_loading(rows, tile), rows->size, tile->count);
}

HOT void load_zeros(const Instruction *in, const Tile *tile, Word *plane)
{
    const uint8_t *bytes = start_loading(tile->task->buffers + in->x, tile);
    size_t lanes = tile->count;
    EACH_LANE plane[i] = !bytes[i];
}

HOT int insert_sized(const Instruction *in, size_t pitch, const Tile *tile, Word *planes, const Word *flags, int has_flags,
    const uint8_t *items, size_t size)
{
    size_t lanes = tile->count;
    uint32_t greatest = 0;
#define GIVEN(lane) (has_flags ? 0 - flags[lane] : UINT32_MAX)
    for (size_t index = 0; index < in->table_length / 5; index++) {
        const Move move = ((const Move *)in->table)[index];
        Word *to = planes + move.to * pitch;
        EACH_LANE {
            uint32_t item = item_at(items, size, i) & GIVEN(i);
            greatest = greater(greatest, item);
            to[i] = moved(move, to[i], item) | (to[i] & ~GIVEN(i));
        }
    }
    for (size_t row = 0; UNLIKELY(greatest > in->y) && row < lanes; row++)
        report_row(tile, row, (item_at(items, size, row) & GIVEN(row)) > in->y);
#undef GIVEN
    return greatest > in->y;
}

/* As load_items, then a report of those past `y`, then a move. With `has_flags`, only the lanes
 * count whose flag is 1. */
HOT int insert_items(const Instruction *in, size_t pitch, const Tile *tile, Word *planes, const Word *flags, int has_flags)
{
    const Rows *rows = tile->task->buffers + in->x;
    const uint8_t *items = start_loading(rows, tile);
    switch (rows->size) {
    case 1: return insert_sized(in, pitch, tile, planes, flags, has_flags, items, 1);
    case 2: return insert_sized(in, pitch, tile, planes, flags, has_flags, items, 2);
    default: return insert_sized(in, pitch, tile, planes, flags, has_flags, items, 4);
    }
}

HOT int straddles(Window window) { return window.mask > UINT32_MAX >> window.shift; }

HOT uint32_t seen_through(Window window, size_t lane)
{
    uint32_t low = window.low[lane] >> window.shift;
    return (straddles(window) ? low | window.high[lane] << (32 - window.shift) : low) & window.mask;
}

HOT void narrow_items(Window window, uint8_t *items, size_t size, size_t lanes, const Shortcuts *shortcuts)
{
    size_t done = shortcuts && shortcuts->store_items ? shortcuts->store_items(window, items, size, lanes) : 0;
    if (done == lanes)
        return;
    window.low += done, window.high += done, items += size * done, lanes -= done;
    if (size == 1) {
        EACH_LANE items[i] = (uint8_t)seen_through(window, i);
    } else if (size == 2) {
        EACH_LANE memcpy(items + 2 * i, &(uint16_t){(uint16_t)seen_through(window, i)}, 2);
    } else {
        EACH_LANE memcpy(items + 4 * i, &(uint32_t){seen_through(window, i)}, 4);
    }
}

HOT void store_items(const Instruction *in, const Tile *tile, const Word *low, const Word *high, const Shortcuts *shortcuts)
{
    const Rows *rows = tile->task->buffers + in->x;
    Window window = {low, high, in->y & 31, in->z};
    narrow_items(window, start_storing(rows, tile, shortcuts), rows->size, tile->count, shortcuts);
    finish_storing(rows, tile, shortcuts);
}

HOT void load_reals(const Instruction *in, const Tile *tile, Real *reals)
{
    memcpy(reals, start_loading(tile->task->buffers + in->x, tile), 8 * tile->count);
}

/* They lie as the column wants them, so they need no stage. */
HOT void store_reals(const Instruction *in, const Tile *tile, const uint8_t *reals, const Shortcuts *shortcuts)
{
    const Rows *rows = tile->task->buffers + in->x;
    if (streams(tile->task, shortcuts))
        shortcuts->stream(first_row(rows, tile), reals, 8 * tile->count);
    else
        memcpy(start_storing(rows, tile, shortcuts), reals, 8 * tile->count);
}

HOT void load_flags(const Instruction *in, const Tile *tile, Word *plane, const Shortcuts *shortcuts)
{
    const uint8_t *bytes = tile->task->buffers[in->x].data;
    size_t lane = shortcuts ? shortcuts->load_flags(plane, bytes + tile->first / 8, tile->count) : 0;
    for (size_t row = tile->first + lane; lane < tile->count; lane++, row++)
        plane[lane] = bytes[row / 8] >> row % 8 & 1;
}

/* A task starts at a whole byte, so the bits before a row's own are already written. */
HOT void store_flags(const Instruction *in, const Tile *tile, const Word *plane, const Shortcuts *shortcuts)
{
    uint8_t *bytes = tile->task->buffers[in->x].data;
    uint32_t shift = in->y & 31;
    size_t lane = shortcuts ? shortcuts->store_flags(plane, shift, bytes + tile->first / 8, tile->count) : 0;
    for (size_t row = tile->first + lane; lane < tile->count; lane++, row++)
        bytes[row / 8] = (uint8_t)((row % 8 ? bytes[row / 8] : 0) | (plane[lane] >> shift & 1) << row % 8);
}

#endif
