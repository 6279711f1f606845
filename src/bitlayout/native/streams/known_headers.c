/* Remembers what the walks of a header gave, since a capture's headers differ mostly in counters and times.
 *
 * A walk reads only some of a header's bits. Another header that has those bits takes the same steps. */
#include "framer.h"

#define KEY_WORDS 4
#define MOST_SHAPES 6
#define ENTRY_BITS 10
/* In less input, too few headers come again. */
#define LEAST_WINDOW 16384

/* The bits that were read of headers whose parts lie in one way. */
typedef struct {
    uint64_t mask[KEY_WORDS];
} Shape;

typedef struct {
    uint64_t key[KEY_WORDS];
    const Shape *shape;
    KnownHeader header;
} Entry;

struct KnownHeaders {
    Shape shapes[MOST_SHAPES];
    int shape_count;
    Entry entries[1 << ENTRY_BITS];
};

HOT Entry *entry_for(KnownHeaders *known, const Shape *shape, const uint8_t *header, uint64_t *key)
{
    uint64_t hash = 0;
    memcpy(key, header, 8 * KEY_WORDS);
    for (int i = 0; i < KEY_WORDS; i++) {
        key[i] &= shape->mask[i];
        hash = ((hash >> 32 ^ hash) + key[i]) * 0x9E3779B97F4A7C15u;
    }
    return known->entries + (hash >> (64 - ENTRY_BITS));
}

const KnownHeader *recall_header(const Window *window, const Candidate *frame)
{
    KnownHeaders *known = window->known_headers;
    if (!known || frame->available < 8 * KEY_WORDS)
        return NULL;
    for (const Shape *shape = known->shapes; shape < known->shapes + known->shape_count; shape++) {
        uint64_t key[KEY_WORDS];
        const Entry *entry = entry_for(known, shape, window->data + frame->start, key);
        if (entry->shape == shape && !memcmp(entry->key, key, sizeof key))
            return &entry->header;
    }
    return NULL;
}

/* `unread` has, for each of the header's steps, the bits of its bytes that no walk reads. */
static Shape shape_of(PyObject *unread, const Candidate *frame)
{
    uint8_t mask[8 * KEY_WORDS] = {0};
    memset(mask, 0xFF, frame->header_size);
    const Part *header = frame->head->steps;
    int is_sequential = header->node->kind == REFERENCE;
    for (Py_ssize_t i = 0; i < Py_MIN(PyTuple_GET_SIZE(unread), is_sequential ? (Py_ssize_t)header->found : 1); i++) {
        const Part *step = is_sequential ? header->steps + i : header;
        PyObject *bits = PyTuple_GET_ITEM(unread, i);
        if (!step->node || step->start % 8)
            continue;
        Py_ssize_t start = (Py_ssize_t)(step->start / 8) - frame->start;
        for (Py_ssize_t at = 0; at < PyBytes_GET_SIZE(bits) && start + at < frame->header_size; at++)
            mask[start + at] &= (uint8_t)~PyBytes_AS_STRING(bits)[at];
    }
    Shape shape;
    memcpy(shape.mask, mask, sizeof mask);
    return shape;
}

void remember_header(Window *window, const Candidate *frame)
{
    PyObject *unread = window->stream->unread_header_bits;
    const Part *head = frame->head;
    if (!unread || window->size < LEAST_WINDOW || frame->available < 8 * KEY_WORDS || frame->header_size > 8 * KEY_WORDS)
        return;
    if (!head || head->node->kind != REFERENCE || !head->found || head->found > MOST_KNOWN_STEPS || !head->steps->node)
        return;
    KnownHeader header = {.header_size = frame->header_size, .footer_size = frame->footer_size};
    for (Py_ssize_t step = 1; step < (Py_ssize_t)head->found; step++) {
        Verdict verdict = value_at(window, frame, frame->head, step, header.values + step);
        if (verdict == FOR_PYTHON)
            return;
        header.has_value[step] = verdict == GOOD;
    }
    if (!window->known_headers && !(window->known_headers = PyMem_RawCalloc(1, sizeof(KnownHeaders))))
        return;
    KnownHeaders *known = window->known_headers;
    Shape own = shape_of(unread, frame), *shape = known->shapes;
    while (shape < known->shapes + known->shape_count && memcmp(shape, &own, sizeof own))
        shape++;
    if (shape == known->shapes + MOST_SHAPES)
        return;
    known->shape_count += shape == known->shapes + known->shape_count;
    *shape = own;
    uint64_t key[KEY_WORDS];
    Entry *entry = entry_for(known, shape, window->data + frame->start, key);
    memcpy(entry->key, key, sizeof key);
    entry->shape = shape;
    entry->header = header;
}
