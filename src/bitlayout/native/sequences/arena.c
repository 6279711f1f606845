#include "arena.h"

#define LEAST_CHUNK ((size_t)1 << 16)

void *arena_grow(Arena *arena, size_t size)
{
    Chunk *chunk = *arena->unused;
    if (!chunk || chunk->size < size) {
        /* One that is too small is replaced, so that a run of records keeps no more than it needs. */
        size_t room = Py_MAX(size, LEAST_CHUNK);
        Chunk *larger = PyMem_RawMalloc(sizeof(Chunk) + room);
        if (!larger)
            return NULL;
        larger->next = chunk ? chunk->next : NULL;
        larger->size = room;
        PyMem_RawFree(chunk);
        chunk = *arena->unused = larger;
    }
    arena->unused = &chunk->next;
    arena->free = (char *)chunk->words + size;
    arena->end = (char *)chunk->words + chunk->size;
    return chunk->words;
}

void arena_close(Arena *arena)
{
    while (arena->chunks) {
        Chunk *next = arena->chunks->next;
        PyMem_RawFree(arena->chunks);
        arena->chunks = next;
    }
}
