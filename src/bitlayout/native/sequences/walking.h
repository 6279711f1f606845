/* What the files of the walker and the packer share. None of it needs the GIL. */
#ifndef BITLAYOUT_WALKING_H
#define BITLAYOUT_WALKING_H

#include "records/operands.h"
#include "walk.h"

/* The end of a part that the walker has not left yet. */
#define UNFINISHED (-1)

/* How deep `value`s and seeks may need one another. */
#define MOST_NESTING 32

/* What an expression of `anchor`, which is or is in `layout`, sees when the walker is at bit `at`. */
typedef struct {
    Scope scope;
    Walk *walk;
    Part *layout, *anchor, *item;
    int64_t at;
} PartScope;

/* reading.c */
Evaluated look_up_part(Scope *scope, const Term *term, Path path, Value *value);
int read_plain_bits(const Scope *scope, const PlainBits *bits, int64_t *number);
/* The part that `*path` leads to from a reading's start; or the block that it is in, and the rest of the way. */
Evaluated descend(const PartScope *scope, int start, Path *path, Part *spare, Part **found);
/* The nearest window or seek around a part; NULL if that is the record's own window. */
Part *window_around(const Part *part);

HOT PartScope scope_at(Walk *walk, Part *layout, Part *anchor, int64_t at)
{
    return (PartScope){{look_up_part, read_plain_bits}, walk, layout, anchor, NULL, at};
}

HOT const int64_t *bounds_of(const Walk *walk, const Part *window, int64_t room[2])
{
    if (!window || window->node->kind == SEEK)
        return window ? window->seek.window : walk->window;
    room[0] = (int64_t)window->found, room[1] = window->end;
    return room;
}

HOT Part *layout_around(Part *part)
{
    while (part && part->node->kind != REFERENCE)
        part = part->parent;
    return part;
}

/* A field that is_a_number, of a BLOCK or a VARINT. */
HOT Evaluated part_number(const Walk *walk, const Part *part, const Field *field, Measure measure, Value *value)
{
    const Block *block = &part->node->block;
    uint64_t raw = part->node->kind == VARINT ? part->found : block_raw(walk->buffer, part->start, block, field, 0);
    if (LIKELY(field->shortcuts.plain && measure == ITS_VALUE))
        return as_integer(value, integer_value(field, raw));
    return number_operand(field, raw, measure, value);
}

/* The value of plain bits in a block that starts at bit `start`. */
HOT int64_t plain_value(const Walk *walk, int64_t start, const PlainBits *bits)
{
    int64_t at = start + bits->place;
    uint64_t raw = bits->width == 8 && !(at & 7) ? walk->buffer.data[at >> 3] : read_bits(walk->buffer, at, bits->width, bits->is_msb_first);
    int64_t number = (int64_t)raw + bits->offset;
    return bits->is_test ? (uint64_t)number <= bits->span : number;
}

/* NULL unless the term is plain bits that are there. */
HOT const Part *run_of_bits(const Walk *walk, const Term *term) { return term->bits.width ? step_of(walk->layout, term->bits.step) : NULL; }

/* Fills words `first` to `last` of the image of a BLOCK or a VARINT, and zeroes the next. */
HOT void load_words(const Walk *walk, const Part *part, Py_ssize_t first, Py_ssize_t last, uint64_t *image)
{
    const Block *block = &part->node->block;
    for (Py_ssize_t i = first; i <= last; i++)
        image[i] = part->node->kind == VARINT ? part->found << block->pad : block_word(walk->buffer, part->start, block, i);
    image[last + 1] = 0;
}

HOT void packed_element(const Part *array, uint64_t index, Part *element)
{
    element->node = array->node->inner;
    element->start = array->end - (int64_t)(array->found - index) * element->node->block.width;
    element->end = element->start + element->node->block.width;
    element->open = element->assumed = element->late = 0;
}

/* The index of the case for a key; -1 if it has none. */
HOT Py_ssize_t case_for(const Choice *choice, const Value *key)
{
    for (Py_ssize_t low = 0, high = choice->keys.count; low < high;) {
        Py_ssize_t middle = (low + high) / 2;
        const Value *other = &choice->keys.terms[middle].constant.value;
        int order = key->kind == AN_INTEGER ? compared(key->integer, other->integer) : order_of(key, other);
        if (!order)
            return choice->case_of[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return choice->case_of[choice->keys.count];
}

/* The same, at once, for a key that is plain bits of `run` and at most 255. False for any other. */
HOT int plain_case(const Walk *walk, const Node *choice, const Part *run, Py_ssize_t *index)
{
    uint64_t key = run ? (uint64_t)plain_value(walk, run->start, &choice->term->bits) : UINT64_MAX;
    if (UNLIKELY(key > UINT8_MAX))
        return 0;
    *index = choice->choice.case_of_byte[key];
    return 1;
}

/* walk.c. It sets the part's end, and reads nothing past bit `limit`. */
Walked walk_part(Walk *walk, Part *part, int64_t limit);

/* checks.c. `last_bit` is where a layout's fields end. */
Walked check_block(Walk *walk, const Part *part);
Walked check_span(Walk *walk, const Part *part);
Walked check_layout(Walk *walk, Part *part, int64_t last_bit);
/* Of a finished layout, in which the checksum's field is present. */
uint64_t layout_checksum(const Walk *walk, const Part *layout, const LayoutChecksum *checksum);

/* spans.c. How many bytes come before the first `wanted` that starts on a code unit; -1 if there is none. */
Py_ssize_t find_aligned(Bytes data, Bytes wanted, int unit);
Checked check_charset(const Span *span, Bytes data);
/* With the GIL. */
PyObject *decode_span(const Span *span, Bytes data);

#endif
