/* The operations on buffers whose rows are records, or arrays. */
#ifndef BITLAYOUT_ROWS_H
#define BITLAYOUT_ROWS_H

#include "items.h"

/* Rows are transposed four words at a time. */
#define QUAD 16
#define LONG_ROW 512
#define QUADS_TOGETHER 32

HOT void swap_bytes(Word *words, size_t lanes) { EACH_LANE words[i] = bytes_swapped(words[i]); }

/* Rows of exactly `words` words, back to back, which the compiler moves with shuffles. */
HOT void move_packed(Word *planes, size_t pitch, uint8_t *rows, size_t lanes, size_t words, int storing)
{
    EACH_LANE {
        for (size_t word = 0; word < words; word++) {
            uint8_t *bytes = rows + 4 * (i * words + word);
            storing ? memcpy(bytes, planes + word * pitch + i, 4) : memcpy(planes + word * pitch + i, bytes, 4);
        }
    }
}

/* `size` bytes of each row, at most a quad, by way of rows that lie back to back. */
HOT void move_quads(Word *planes, size_t pitch, Places places, size_t from, size_t to, size_t size, int storing)
{
    uint8_t packed[QUAD * MOST_PITCH];
    if (storing)
        move_packed(planes + from, pitch, packed, to - from, 4, 1);
    for (size_t row = from; row < to; row++) {
        uint8_t *quad = packed + QUAD * (row - from), *place = place_of(places, row);
        storing ? memcpy(place, quad, size) : memcpy(quad, place, size);
    }
    if (!storing)
        move_packed(planes + from, pitch, packed, to - from, 4, 0);
}

/* How many of the tile's rows, from the first, have a whole quad before `end`. */
HOT size_t rows_with_room(Places places, size_t count, const uint8_t *end)
{
    size_t room = (size_t)(end - places.first), row = 0;
    if (room < QUAD)
        return 0;
    if (!places.offsets)
        return Py_MIN(count, (room - QUAD) / places.stride + 1);
    while (row < count && (size_t)places.offsets[row] <= room - QUAD)
        row++;
    return row;
}

/* A row's last quad may be short. It is moved whole wherever what follows it may be touched. */
HOT void move_quad(Word *planes, const Rows *rows, const Tile *tile, size_t quad, int storing, const Shortcuts *shortcuts)
{
    size_t pitch = tile->task->pitch, size = Py_MIN(QUAD, rows->size - QUAD * quad);
    size_t whole = tile->count, done = 0;
    Places places = places_of(rows, tile, QUAD * quad);
    if (size < QUAD) {
        size_t end = storing ? (tile->first + tile->count) * rows->stride : rows->length;
        whole = rows_with_room(places, tile->count, rows->data + end);
    }
    if (shortcuts && shortcuts->load_short_rows && places.stride == rows->size && rows->size < 8) {
        const uint8_t *end = place_of(places, tile->count);
        done = storing ? shortcuts->store_short_rows(planes, pitch, places.first, size, end)
                       : shortcuts->load_short_rows(planes, pitch, places.first, size, end);
        whole = Py_MAX(whole, done);
    } else if (shortcuts && shortcuts->load_quads) {
        done = storing ? shortcuts->store_quads(planes, pitch, places, whole) : shortcuts->load_quads(planes, pitch, places, whole);
    }
    if (done < whole && places.stride == QUAD)
        move_packed(planes + done, pitch, place_of(places, done), whole - done, 4, storing);
    else if (done < whole)
        move_quads(planes, pitch, places, done, whole, QUAD, storing);
    if (whole < tile->count)
        move_quads(planes, pitch, places, whole, tile->count, size, storing);
}

/* Long rows may all fall in one set of the cache, which holds only a few of them at a time. */
HOT void load_quads(const Instruction *in, size_t pitch, const Rows *rows, const Tile *tile, Word *planes, const Shortcuts *shortcuts)
{
    size_t together = rows->stride < LONG_ROW ? pitch : 8;
    for (size_t group = 0; group < in->table_length; group += QUADS_TOGETHER) {
        for (size_t row = 0; row < tile->count; row += together) {
            Tile part = {tile->task, tile->first + row, Py_MIN(together, tile->count - row)};
            for (size_t index = group; index < Py_MIN(group + QUADS_TOGETHER, in->table_length); index++)
                move_quad(planes + 4 * (size_t)in->table[index] * pitch + row, rows, &part, in->table[index], 0, shortcuts);
        }
    }
}

/* `y` says that the planes hold big-endian words. Loading takes only the quads in the table. */
HOT void move_rows(const Instruction *in, size_t pitch, const Rows *rows, const Tile *tile, Word *planes, int storing,
    const Shortcuts *shortcuts)
{
    int swaps = (in->y != 0) == PY_LITTLE_ENDIAN, is_dense = !rows->offsets && rows->stride == rows->size;
    size_t words = (rows->size + 3) / 4;
    uint8_t *first = rows->data + (is_dense ? tile->first * rows->size : 0);
    if (swaps && storing)
        swap_bytes(planes, words * pitch);
    if (is_dense && rows->size == 8) {
        move_packed(planes, pitch, first, tile->count, 2, storing);
    } else if (is_dense && (rows->size == 4 || (rows->size <= 2 && PY_LITTLE_ENDIAN))) {
        if (storing)
            narrow_items((Window){planes, planes, 0, UINT32_MAX}, first, rows->size, tile->count, shortcuts);
        else
            widen_items(planes, first, rows->size, tile->count);
    } else if (storing) {
        /* The short quad goes first, since it spills into the next row. */
        size_t last = (rows->size - 1) / QUAD;
        for (size_t step = 0; step <= last; step++) {
            size_t quad = step ? step - 1 : last;
            move_quad(planes + 4 * quad * pitch, rows, tile, quad, 1, shortcuts);
        }
    } else {
        load_quads(in, pitch, rows, tile, planes, shortcuts);
        for (size_t index = 0; swaps && index < in->table_length; index++) {
            size_t word = 4 * (size_t)in->table[index];
            swap_bytes(planes + word * pitch, Py_MIN(4, words - word) * pitch);
        }
        return;
    }
    if (swaps)
        swap_bytes(planes, words * pitch);
}

HOT void load_rows(const Instruction *in, size_t pitch, const Tile *tile, Word *planes, const Shortcuts *shortcuts)
{
    const Rows *rows = tile->task->buffers + in->x;
    prefetch_next_tile(rows, tile);
    move_rows(in, pitch, rows, tile, planes, 0, shortcuts);
}

HOT void store_rows(const Instruction *in, size_t pitch, const Tile *tile, Word *planes, const Shortcuts *shortcuts)
{
    const Rows *rows = tile->task->buffers + in->x;
    Rows target = {start_storing(rows, tile, shortcuts), tile->count * rows->size, rows->size, rows->size, NULL};
    move_rows(in, pitch, &target, &(Tile){tile->task, 0, tile->count}, planes, 1, shortcuts);
    finish_storing(rows, tile, shortcuts);
}

/* The table has the byte at which each element's record starts within a row. */
static void checksum_rows(const Instruction *in, const Tile *tile, Pair *sums)
{
    const Rows *rows = tile->task->buffers + in->x;
    for (size_t element = 0; element < in->depth; element++, sums += tile->task->pitch) {
        Places places = places_of(rows, tile, in->table[element]);
        for (size_t row = 0; row < tile->count; row++)
            sums[row] = coverage_compute(in->coverage, place_of(places, row));
    }
}

#endif
