/* How operations reach the callers' buffers. */
#ifndef BITLAYOUT_BUFFERS_H
#define BITLAYOUT_BUFFERS_H

#include "machine.h"

/* Some rows of a buffer, from one byte of each onwards. */
typedef struct {
    uint8_t *first;
    const int64_t *offsets;
    size_t stride;
} Places;

/* Bits that may lie across two planes: (low >> shift | high << 32 - shift) & mask. */
typedef struct {
    const Word *low, *high;
    uint32_t shift, mask;
} Window;

/* What an instruction set does better by hand. Each returns how many rows it did, from the first.
 * Any but the two for flags may be NULL. */
typedef struct {
    size_t (*load_quads)(Word *planes, size_t pitch, Places places, size_t count);
    size_t (*store_quads)(const Word *planes, size_t pitch, Places places, size_t count);
    /* For rows of 3, 5, 6 or 7 bytes that lie back to back, and may be touched up to `end`. */
    size_t (*load_short_rows)(Word *planes, size_t pitch, const uint8_t *rows, size_t size, const uint8_t *end);
    size_t (*store_short_rows)(const Word *planes, size_t pitch, uint8_t *rows, size_t size, const uint8_t *end);
    size_t (*store_items)(Window window, uint8_t *items, size_t size, size_t count);
    size_t (*load_flags)(Word *plane, const uint8_t *bytes, size_t count);
    size_t (*store_flags)(const Word *plane, uint32_t shift, uint8_t *bytes, size_t count);
    /* A copy that bypasses the caches, and what must follow the last of them. */
    void (*stream)(uint8_t *to, const uint8_t *from, size_t size);
    void (*end_streaming)(void);
} Shortcuts;

HOT uint8_t *place_of(Places places, size_t row)
{
    return places.first + (places.offsets ? (size_t)places.offsets[row] : row * places.stride);
}

HOT Places places_of(const Rows *rows, const Tile *tile, size_t byte)
{
    if (rows->offsets)
        return (Places){rows->data + byte, rows->offsets + (tile->first - tile->task->start), 0};
    return (Places){rows->data + tile->first * rows->stride + byte, NULL, rows->stride};
}

/* A tile is loaded and then worked on, so memory would stand idle unless the next is asked for. */
HOT void prefetch_next_tile(const Rows *rows, const Tile *tile)
{
    const Task *task = tile->task;
    size_t next = tile->first + task->pitch;
    if (!task->prefetches || rows->offsets || rows->stride > 4 * CACHE_LINE || next + task->pitch > task->stop)
        return;
    for (size_t at = 0; at < task->pitch * rows->stride; at += CACHE_LINE)
        PREFETCH(rows->data + next * rows->stride + at);
}

/* The tile's first row in a buffer whose rows lie back to back. */
HOT uint8_t *first_row(const Rows *rows, const Tile *tile) { return rows->data + tile->first * rows->size; }

HOT const uint8_t *start_loading(const Rows *rows, const Tile *tile)
{
    prefetch_next_tile(rows, tile);
    return first_row(rows, tile);
}

/* An ordinary store first reads its line from memory, which doubles the traffic; so a large output
 * is put together on a stage, and streamed from there. */
HOT int streams(const Task *task, const Shortcuts *shortcuts) { return shortcuts && shortcuts->stream && task->stage; }

/* Where to write the tile's rows. */
HOT uint8_t *start_storing(const Rows *rows, const Tile *tile, const Shortcuts *shortcuts)
{
    if (streams(tile->task, shortcuts))
        return tile->task->stage;
    prefetch_next_tile(rows, tile);
    return first_row(rows, tile);
}

HOT void finish_storing(const Rows *rows, const Tile *tile, const Shortcuts *shortcuts)
{
    if (streams(tile->task, shortcuts))
        shortcuts->stream(first_row(rows, tile), tile->task->stage, tile->count * rows->size);
}

#endif
