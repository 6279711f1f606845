/* Copies a record's parts into the buffers of their buckets. The twin of sequences/tables/gathering.py.
 * A row that nothing writes is zeros, so what is absent costs nothing. No GIL. */
#include "buckets.h"

typedef struct {
    Walk *walk;
    int keeps_padding; /* of text, for the raw codec */
} Gatherer;

typedef int Put(const Gatherer *gatherer, Bucket *bucket, Part *part, size_t row);

static Put put_value, put_record, put_steps, put_array, put_choice;
static Put *const puts_by_kind[] = {
    [OF_VALUE] = put_value, [OF_BINARY] = put_record, [OF_SIZE] = put_record,
    [OF_LAYOUT] = put_steps, [OF_ARRAY] = put_array, [OF_CHOICE] = put_choice};

HOT int put_flag(Bucket *bucket, size_t row)
{
    uint8_t *flag = growing_at(bucket->gathered.buffers + FLAGS, row, 1);
    return LIKELY(flag) && (*flag = 1);
}

/* It goes where the row's end will, once the sizes have been summed. */
HOT int put_size(Bucket *bucket, size_t row, uint64_t size)
{
    int32_t *place = (int32_t *)growing_at(bucket->gathered.buffers + OFFSETS, 4 * row + 4, 4);
    if (UNLIKELY(!place || size > INT32_MAX - bucket->gathered.total))
        return 0;
    *place = (int32_t)size;
    bucket->gathered.total += (size_t)size;
    return 1;
}

HOT int put_blob(Bucket *bucket, size_t row, Bytes bytes)
{
    uint8_t *place = growing_at(bucket->gathered.buffers + DATA, bucket->gathered.total, (size_t)bytes.size);
    if (UNLIKELY(!place))
        return 0;
    if (bytes.size)
        copy_bytes(place, bytes.data, (size_t)bytes.size);
    return put_size(bucket, row, (uint64_t)bytes.size);
}

/* The record of a block of at most 64 bits. It also zeroes what follows, which is yet to be written. */
HOT void store_short(uint8_t *record, uint64_t bits, int width, int is_msb_first)
{
    uint64_t word = is_msb_first ? swapped(bits << (64 - width)) : bits;
    word = PY_LITTLE_ENDIAN ? word : swapped(word);
    memcpy(record, &word, 8);
}

COLD void copy_any_block(const Walk *walk, const Part *part, uint8_t *record)
{
    const Block *block = &part->node->block;
    int width = (int)block->width, is_msb_first = block->is_msb_first;
    if (block->width > 64)
        copy_block(walk->buffer, part->start, block, record);
    else if (part->node->kind == VARINT)
        store_short(record, part->found, width, is_msb_first);
    else
        store_short(record, read_bits(walk->buffer, part->start, width, is_msb_first), width, is_msb_first);
}

HOT int put_block(const Walk *walk, Bucket *bucket, const Part *part, size_t row)
{
    const Block *block = &part->node->block;
    uint8_t *record = growing_at(bucket->gathered.buffers + DATA, row * bucket->row_bytes, bucket->row_bytes);
    if (UNLIKELY(!record))
        return 0;
    if (LIKELY(block->byte_mask && !(part->start & 7) && (part->start >> 3) + 8 <= walk->buffer.size))
        store_short(record, load_little(walk->buffer.data + (part->start >> 3)) & block->byte_mask, 64, 0);
    else
        copy_any_block(walk, part, record);
    return 1;
}

COLD int put_packed(const Walk *walk, Bucket *bucket, const Part *array, size_t row)
{
    const Block *block = &array->node->inner->block;
    const Bytes buffer = walk->buffer;
    size_t size = (size_t)bucket->row_bytes, count = (size_t)array->found;
    int64_t width = block->width, at = array->end - (int64_t)count * width;
    uint8_t *record = growing_at(bucket->gathered.buffers + DATA, row * size, count * size);
    if (UNLIKELY(!record))
        return 0;
    if (!((at | width) & 7))
        copy_bytes(record, buffer.data + (at >> 3), count * size);
    else if (width > 64)
        for (; count; count--, at += width, record += size)
            copy_block(buffer, at, block, record);
    else if (block->is_msb_first)
        for (; count; count--, at += width, record += size)
            store_short(record, read_bits(buffer, at, (int)width, 1), (int)width, 1);
    else
        for (; count; count--, at += width, record += size)
            store_short(record, read_bits(buffer, at, (int)width, 0), (int)width, 0);
    return 1;
}

static int put_value(const Gatherer *gatherer, Bucket *bucket, Part *part, size_t row)
{
    Value value;
    Evaluated evaluated = computed_value(gatherer->walk, part, &value);
    if (evaluated != HAS_VALUE || !put_flag(bucket, row))
        return evaluated == IS_ABSENT;
    ValueType type = bucket->value_type;
    if (!bucket->row_bytes)
        return value.kind == (type == AS_TEXT ? SOME_TEXT : SOME_BYTES) && put_blob(bucket, row, value.bytes);
    uint8_t *place = growing_at(bucket->gathered.buffers + DATA, 8 * row, 8);
    if (!place || value.kind != (type == AS_FLOAT ? A_FLOAT : AN_INTEGER))
        return 0;
    if (type == AS_FLOAT) {
        memcpy(place, &value.real, 8);
        return 1;
    }
    uint64_t number = type == AS_BOOL ? (uint64_t)!is_zero(value.integer) : value.integer.low;
    memcpy(place, &number, 8);
    return type == AS_BOOL || (type == AS_INT64 ? fits_int64(value.integer) : !value.integer.high);
}

/* Blocks and spans are most parts, and need no call. */
HOT int put_child(const Gatherer *gatherer, Bucket *bucket, Part *part, size_t row)
{
    while (part->node->kind == WITHIN || UNLIKELY(part->node->kind == SEEK))
        if (UNLIKELY(!(part = part->inner)))
            return 1;
    if (bucket->is_optional && bucket->kind != OF_VALUE && !put_flag(bucket, row))
        return 0;
    if (bucket->kind == OF_BLOCK)
        return put_block(gatherer->walk, bucket, part, row);
    if (bucket->kind != OF_SPAN)
        return puts_by_kind[bucket->kind](gatherer, bucket, part, row);
    const Span *span = &part->node->span;
    Bytes bytes = {gatherer->walk->buffer.data + (part->start >> 3), (Py_ssize_t)((part->end - part->start) >> 3) - span->terminator.size};
    return put_blob(bucket, row, span->filler.data && !gatherer->keeps_padding ? span_bytes(gatherer->walk, part) : bytes);
}

static int put_steps(const Gatherer *gatherer, Bucket *bucket, Part *layout, size_t row)
{
    Part *step = layout->steps;
    for (Bucket **child = bucket->children, **end = child + bucket->child_count; child < end; child++, step++)
        if (*child && step->node && UNLIKELY(!put_child(gatherer, *child, step, row)))
            return 0;
    return 1;
}

static int put_array(const Gatherer *gatherer, Bucket *bucket, Part *array, size_t row)
{
    Bucket *element = bucket->children[0];
    size_t first = bucket->gathered.total;
    if (!put_size(bucket, row, array->found))
        return 0;
    if (array->node->array.is_packed)
        return put_packed(gatherer->walk, element, array, first);
    for (size_t i = 0; i < array->found; i++)
        if (UNLIKELY(!put_child(gatherer, element, array->elements[i], first + i)))
            return 0;
    return 1;
}

static int put_choice(const Gatherer *gatherer, Bucket *bucket, Part *choice, size_t row)
{
    Bucket *inner = bucket->children[choice->found];
    return !inner || !choice->inner || put_child(gatherer, inner, choice->inner, row);
}

static int put_record(const Gatherer *gatherer, Bucket *bucket, Part *layout, size_t row)
{
    Bytes bytes = {gatherer->walk->buffer.data + (layout->start >> 3), (Py_ssize_t)((layout->end - layout->start) >> 3)};
    return bucket->kind == OF_BINARY ? put_blob(bucket, row, bytes) : put_size(bucket, row, (uint64_t)bytes.size);
}

int gather_record(Walk *walk, Bucket *top, Part *record, size_t row, int keeps_padding)
{
    return puts_by_kind[top->kind](&(Gatherer){walk, keeps_padding}, top, record, row);
}
