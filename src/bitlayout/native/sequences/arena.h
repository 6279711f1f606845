/* Memory for one record's parts, which is all given back at once and used again for the next. No GIL. */
#ifndef BITLAYOUT_ARENA_H
#define BITLAYOUT_ARENA_H

#include "shared/common.h"

typedef struct Chunk {
    struct Chunk *next;
    size_t size;
    uint64_t words[];
} Chunk;

/* It points into itself, so it can't be moved. */
typedef struct {
    char *free, *end;
    Chunk *chunks, **unused;
    uint64_t small[512];
} Arena;

HOT void arena_reset(Arena *arena)
{
    arena->free = (char *)arena->small;
    arena->end = arena->free + sizeof arena->small;
    arena->unused = &arena->chunks;
}

HOT void arena_open(Arena *arena)
{
    arena->chunks = NULL;
    arena_reset(arena);
}

void *arena_grow(Arena *arena, size_t size);
void arena_close(Arena *arena);

/* Not zeroed. NULL if memory ran out. */
HOT void *arena_take(Arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (UNLIKELY(size > (size_t)(arena->end - arena->free)))
        return arena_grow(arena, size);
    arena->free += size;
    return arena->free - size;
}

/* For a list of `count` pointers that grows by one at a time: the same, with room for one more. */
HOT void *arena_extend(Arena *arena, void *list, size_t count)
{
    if (count && (count < 8 || (count & (count - 1))))
        return list;
    void *longer = arena_take(arena, Py_MAX(2 * count, 8) * sizeof(void *));
    return longer && count ? memcpy(longer, list, count * sizeof(void *)) : longer;
}

#endif
