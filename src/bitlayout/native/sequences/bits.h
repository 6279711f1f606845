/* Numbers and blocks at any bit of a buffer. The twin of sequences/bits.py. No GIL. */
#ifndef BITLAYOUT_BITS_H
#define BITLAYOUT_BITS_H

#include "tree.h"

HOT int64_t round_up_to(int64_t bits, int64_t unit)
{
    return unit & (unit - 1) ? (bits + unit - 1) / unit * unit : (bits + unit - 1) & -unit;
}

/* 1 to 64 bits, which lie inside `buffer`. */
HOT uint64_t read_bits(Bytes buffer, int64_t at, int width, int is_msb_first)
{
    Py_ssize_t first = (Py_ssize_t)(at >> 3), left = buffer.size - first;
    const uint8_t *data = buffer.data + first;
    int shift = at & 7, spills = shift + width > 64;
    uint64_t word = 0;
    if (LIKELY(left >= 8))
        word = load_little(data);
    else if (buffer.size >= 8)
        word = load_little(data + left - 8) >> (64 - 8 * left);
    else
        while (left--)
            word = word << 8 | data[left];
    if (is_msb_first)
        return (swapped(word) << shift | (spills ? (uint64_t)data[8] >> (8 - shift) : 0)) >> (64 - width);
    return (word >> shift | (spills ? (uint64_t)data[8] << (64 - shift) : 0)) & low_ones(width);
}

/* The same, in a buffer that has eight bytes to spare at its end. `bits` must fit. */
HOT void write_bits(uint8_t *buffer, int64_t at, int width, int is_msb_first, uint64_t bits)
{
    uint8_t *data = buffer + (at >> 3);
    int shift = at & 7, spilt = shift + width - 64;
    uint64_t mask = low_ones(width);
    if (UNLIKELY(spilt > 0)) {
        unsigned own = is_msb_first ? 0xFFu << (8 - spilt) : 0xFFu >> (8 - spilt);
        data[8] = (uint8_t)((data[8] & ~own) | (is_msb_first ? bits << (8 - spilt) : bits >> (64 - shift)));
    }
    if (is_msb_first) {
        mask = swapped(mask << (64 - width) >> shift);
        bits = swapped(bits << (64 - width) >> shift);
    } else {
        mask <<= shift, bits <<= shift;
    }
    uint64_t word = (load_little(data) & ~mask) | bits;
    word = PY_LITTLE_ENDIAN ? word : swapped(word);
    memcpy(data, &word, 8);
}

/* From bits of a block's integer to their distance from its first bit in the buffer. */
HOT int64_t place_in(const Block *block, int64_t start, int64_t width)
{
    return block->is_msb_first ? block->width + block->pad - start - width : start;
}

/* One element of a field of at most 64 bits, in a block that starts at bit `at`. */
HOT uint64_t block_raw(Bytes buffer, int64_t at, const Block *block, const Field *field, Py_ssize_t element)
{
    const Site *site = &field->site;
    const Piece *piece = site->pieces + site->piece_count;
    uint64_t raw = 0;
    do {
        piece--;
        int64_t place = at + place_in(block, piece->start + element * site->step, piece->width);
        raw = raw << 1 << (piece->width - 1) | read_bits(buffer, place, (int)piece->width, block->is_msb_first);
    } while (UNLIKELY(piece > site->pieces));
    return raw;
}

/* Word `index` of such a block's image. */
HOT uint64_t block_word(Bytes buffer, int64_t at, const Block *block, Py_ssize_t index)
{
    int64_t start = Py_MAX(64 * (int64_t)index, block->pad);
    int64_t width = Py_MIN(64 * (int64_t)index + 64, block->pad + block->width) - start;
    if (width <= 0)
        return 0;
    return read_bits(buffer, at + place_in(block, start, width), (int)width, block->is_msb_first) << (start & 63);
}

/* Copies such a block to `record`, as the `engine->size` bytes that its engine reads. */
HOT void copy_block(Bytes buffer, int64_t at, const Block *block, uint8_t *record)
{
    if (!((at | block->width) & 7)) {
        copy_bytes(record, buffer.data + (at >> 3), (size_t)(block->width >> 3));
        return;
    }
    for (int64_t done = 0; done < block->width; done += 56) {
        int width = (int)Py_MIN(block->width - done, 56);
        uint64_t bits = read_bits(buffer, at + done, width, block->is_msb_first);
        bits = block->is_msb_first ? swapped(bits << (64 - width)) : bits;
        for (; width > 0; width -= 8, bits >>= 8)
            *record++ = (uint8_t)bits;
    }
}

#endif
