/* A buffer that grows without the GIL, and that Python then takes over with no copy. */
#ifndef BITLAYOUT_GROWING_H
#define BITLAYOUT_GROWING_H

#include "shared/common.h"

/* It starts zeroed. Of the bytes before `ready`, those that nothing has written are zeros. */
typedef struct {
    uint8_t *data;
    size_t ready, room;
    int is_lent; /* `data` is the caller's, until that is outgrown */
} Growing;

int growing_extend(Growing *buffer, size_t end);

/* Where to write `size` bytes, with eight more to spare. NULL if memory ran out. */
HOT uint8_t *growing_at(Growing *buffer, size_t start, size_t size)
{
    if (UNLIKELY(start + size + 8 > buffer->ready) && !growing_extend(buffer, start + size + 8))
        return NULL;
    return buffer->data + start;
}

HOT Growing growing_in(const Py_buffer *lent) { return (Growing){lent->buf, 0, (size_t)lent->len, 1}; }

void growing_free(Growing *buffer);

/* With the GIL. Its first `size` bytes, as an object with the buffer protocol; or if those are in what was
 * lent, how many they are. It is left empty. */
PyObject *growing_handed_over(Growing *buffer, size_t size);

extern PyTypeObject GrownType;

#endif
