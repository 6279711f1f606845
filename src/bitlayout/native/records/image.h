/* A record's integer as 64-bit words, lowest first, and the moves between that and memory. */
#ifndef BITLAYOUT_IMAGE_H
#define BITLAYOUT_IMAGE_H

#include "shared/common.h"

/* As compiler/byte_order.py: integer byte k is at k ^ flip, from the far end if reversed. */
typedef struct {
    int reverse;
    int flip;
} Order;

/* One spare word lets a bit access always touch two words, with no branch. */
HOT Py_ssize_t image_words(Py_ssize_t size) { return (size + 7) / 8 + 1; }

HOT uint64_t get_bits(const uint64_t *image, size_t start, uint64_t mask)
{
    const uint64_t *word = image + start / 64;
    unsigned shift = start % 64;
    return (word[0] >> shift | word[1] << 1 << (63 - shift)) & mask;
}

/* `bits` must lie within `mask`. */
HOT void put_bits(uint64_t *image, size_t start, uint64_t mask, uint64_t bits)
{
    uint64_t *word = image + start / 64;
    unsigned shift = start % 64;
    uint64_t spill = mask >> 1 >> (63 - shift);
    word[0] = (word[0] & ~(mask << shift)) | bits << shift;
    if (spill)
        word[1] = (word[1] & ~spill) | bits >> 1 >> (63 - shift);
}

HOT void copy_bits(uint64_t *to, size_t to_start, const uint64_t *from, size_t start, size_t width)
{
    for (size_t done = 0; done < width; done += 64) {
        uint64_t mask = low_ones(width - done < 64 ? (int)(width - done) : 64);
        put_bits(to, to_start + done, mask, get_bits(from, start + done, mask));
    }
}

/* For the usual sizes, two overlapping moves cost less than a call. */
HOT void copy_bytes(void *to, const void *from, size_t size)
{
    if (size >= 16 && size <= 32) {
        memcpy(to, from, 16);
        memcpy((char *)to + size - 16, (const char *)from + size - 16, 16);
    } else if (size >= 8 && size < 16) {
        memcpy(to, from, 8);
        memcpy((char *)to + size - 8, (const char *)from + size - 8, 8);
    } else if (size >= 4 && size < 8) {
        memcpy(to, from, 4);
        memcpy((char *)to + size - 4, (const char *)from + size - 4, 4);
    } else if (size >= 1 && size < 4) {
        ((char *)to)[0] = ((const char *)from)[0];
        ((char *)to)[size / 2] = ((const char *)from)[size / 2];
        ((char *)to)[size - 1] = ((const char *)from)[size - 1];
    } else {
        memcpy(to, from, size);
    }
}

HOT Py_ssize_t byte_address(Order order, Py_ssize_t size, Py_ssize_t byte)
{
    return order.reverse ? size - 1 - (byte ^ order.flip) : byte ^ order.flip;
}

HOT int is_plain_word(Order order, Py_ssize_t size, Py_ssize_t index)
{
    return !order.flip && 8 * index + 8 <= size;
}

HOT Py_ssize_t word_address(Order order, Py_ssize_t size, Py_ssize_t index)
{
    return order.reverse ? size - 8 - 8 * index : 8 * index;
}

/* Bytes past the record read as zero and are never touched. */
HOT uint64_t load_word(const uint8_t *data, Order order, Py_ssize_t size, Py_ssize_t index)
{
    uint64_t word = 0;
    if (LIKELY(is_plain_word(order, size, index))) {
        memcpy(&word, data + word_address(order, size, index), 8);
        return order.reverse == PY_LITTLE_ENDIAN ? swapped(word) : word;
    }
    Py_ssize_t left = size - 8 * index;
    if (!order.flip && size >= 8 && left > 0) { /* The last bytes, with some that came before. */
        memcpy(&word, order.reverse ? data : data + size - 8, 8);
        return (order.reverse == PY_LITTLE_ENDIAN ? swapped(word) : word) >> (64 - 8 * left);
    }
    if (!order.flip && size >= 4 && left > 0) { /* Two halves, which may overlap. */
        word = load_little_half(data) | load_little_half(data + size - 4) << 8 * (size - 4);
        return order.reverse ? swapped(word) >> (64 - 8 * size) : word;
    }
    for (Py_ssize_t byte = 8 * index; byte < size && byte < 8 * index + 8; byte++)
        word |= (uint64_t)data[byte_address(order, size, byte)] << 8 * (byte % 8);
    return word;
}

HOT void load_image(uint64_t *image, const uint8_t *data, Order order, Py_ssize_t size)
{
    Py_ssize_t last = image_words(size) - 1;
    for (Py_ssize_t index = 0; index < last; index++)
        image[index] = load_word(data, order, size, index);
    image[last] = 0;
}

HOT void store_image(uint8_t *data, const uint64_t *image, Order order, Py_ssize_t size)
{
    Py_ssize_t index = 0;
    for (; is_plain_word(order, size, index); index++) {
        uint64_t word = order.reverse == PY_LITTLE_ENDIAN ? swapped(image[index]) : image[index];
        memcpy(data + word_address(order, size, index), &word, 8);
    }
    for (Py_ssize_t byte = 8 * index; byte < size; byte++)
        data[byte_address(order, size, byte)] = (uint8_t)(image[byte / 8] >> 8 * (byte % 8));
}

/* `bits` must lie within `mask`. Byte by byte, since an overlay's other bytes may belong to a device
 * or another process. */
HOT void store_bits(uint8_t *data, Order order, Py_ssize_t size, size_t start, uint64_t mask, uint64_t bits)
{
    for (unsigned shift = start % 8; mask; start += 8, shift = 0) {
        uint8_t own = (uint8_t)(mask << shift), *byte = data + byte_address(order, size, start / 8);
        if (own)
            *byte = (uint8_t)((*byte & ~own) | bits << shift);
        mask >>= 8 - shift;
        bits >>= 8 - shift;
    }
}

/* Working words: on the stack for ordinary records, on the heap for large ones. They need no GIL,
 * so running out of memory sets no exception. */
typedef struct {
    uint64_t *words;
    uint64_t small[64];
} Scratch;

HOT uint64_t *scratch_open(Scratch *scratch, Py_ssize_t words)
{
    if (words <= (Py_ssize_t)Py_ARRAY_LENGTH(scratch->small))
        return scratch->words = scratch->small;
    return scratch->words = PyMem_RawMalloc(8 * words);
}

HOT void scratch_close(Scratch *scratch)
{
    if (scratch->words != scratch->small)
        PyMem_RawFree(scratch->words);
}

#endif
