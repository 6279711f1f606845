/* The bytes of a record that is being packed, and the changes to those that are written already. */
#include "packing.h"

int grow_output(Packer *packer, int64_t end)
{
    if (end > 8 * SEQUENCE_BYTES)
        return 0;
    /* Eight bytes are spare, for write_bits. */
    size_t size = (size_t)(Py_MIN(Py_MAX(2 * packer->room, end + 4096), 8 * SEQUENCE_BYTES) / 8) + 8;
    uint8_t *larger = PyMem_RawCalloc(size, 1);
    if (!larger)
        return 0;
    memcpy(larger, packer->output, (size_t)((packer->used + 7) / 8));
    if (packer->output != packer->small)
        PyMem_RawFree(packer->output);
    packer->output = larger;
    packer->room = 8 * ((int64_t)size - 8);
    packer->walk.buffer = (Bytes){larger, (Py_ssize_t)size};
    return 1;
}

void put_block_by_bits(Packer *packer, int64_t at, const Block *block, const uint8_t *record)
{
    for (int64_t done = 0; done < block->width; done += 64) {
        int width = (int)Py_MIN(block->width - done, 64);
        uint64_t bits = read_bits((Bytes){record, block->engine->size}, done, width, block->is_msb_first);
        write_bits(packer->output, at + done, width, block->is_msb_first, bits);
    }
}

/* The fewest bytes that hold a varint's bits. It gives how many. */
static int varint_bytes(const Node *node, uint64_t bits, uint8_t bytes[10])
{
    uint64_t sign = node->block.engine->fields->coding.sign;
    Integer number = difference(of_unsigned(bits ^ sign), of_unsigned(sign));
    if (node->code == ZIGZAG)
        number = of_unsigned(number.low << 1 ^ (uint64_t)number.high);
    int size = 0, is_last;
    do {
        uint8_t group = bytes[size++] = number.low & 0x7F;
        number = shifted_right(number, 7);
        is_last = number.low == (uint64_t)number.high && (node->code != SIGNED_LEB128 || group >> 6 == (number.high != 0));
    } while (!is_last && size < 10);
    for (int i = 0; node->code == VLQ && i < size / 2; i++) {
        uint8_t group = bytes[i];
        bytes[i] = bytes[size - 1 - i];
        bytes[size - 1 - i] = group;
    }
    for (int i = 0; i < size - 1; i++)
        bytes[i] |= 0x80;
    return size;
}

int put_varint(Packer *packer, Part *part)
{
    uint8_t bytes[10];
    int size = varint_bytes(part->node, part->found, bytes), room = size;
    if (part->open) {
        part->ordinal = packer->varint_count++;
        packer->has_given_way = 1;
        if (part->ordinal < packer->varints_noted)
            room = Py_MAX(size, packer->varint_sizes[part->ordinal]);
        /* From more than one byte, one that counts itself might stop short of the fewest. */
        if (size > 1)
            return 0;
    }
    if (!reserve(packer, part->end = part->start + 8 * room))
        return 0;
    memcpy(packer->output + part->start / 8, bytes, size);
    packer->needs_read_back |= room > size;
    return 1;
}

/* The next attempt leaves it that much room. */
static int note_outgrown(Packer *packer, uint32_t ordinal, int size)
{
    if (ordinal >= packer->varint_room) {
        uint32_t room = 2 * ordinal + 16;
        uint8_t *sizes = PyMem_RawRealloc(packer->varint_sizes, room);
        if (!sizes)
            return 0;
        packer->varint_sizes = sizes, packer->varint_room = room;
    }
    for (; packer->varints_noted <= ordinal; packer->varints_noted++)
        packer->varint_sizes[packer->varints_noted] = 0;
    packer->varint_sizes[ordinal] = (uint8_t)size;
    return packer->has_outgrown = 1;
}

COLD int store_varint(Packer *packer, Part *part, uint64_t raw)
{
    uint8_t bytes[10];
    int size = varint_bytes(part->node, part->found = raw, bytes), room = (int)((part->end - part->start) / 8);
    if (size > room)
        return note_outgrown(packer, part->ordinal, size);
    memcpy(packer->output + part->start / 8, bytes, size);
    return size == room;
}

COLD int store_in_copy(Packer *packer, const Part *part, const FieldRef *ref, uint64_t raw)
{
    const Block *block = &part->node->block;
    Scratch scratch;
    /* A checksum that is given can only be judged once its record is whole. */
    if (block->checksum_slots & ~part->open || !scratch_open(&scratch, block->engine->words))
        return 0;
    uint8_t *record = (uint8_t *)scratch.words;
    copy_block(packer->walk.buffer, part->start, block, record);
    ref_write_raw(ref, record, raw);
    int is_sealed = record_seal(block->engine, record);
    put_block(packer, part->start, block, record);
    scratch_close(&scratch);
    return is_sealed;
}

int store_unknown(Packer *packer, Unknown unknown, uint64_t raw)
{
    Part *part = unknown.part;
    const Block *block = &part->node->block;
    const Slot *slot = slot_of_bit(block, unknown.bit);
    const FieldRef *ref = &slot->ref;
    packer->has_decided = 1;
    packer->steered -= (part->steered & unknown.bit) != 0;
    part->open &= ~unknown.bit;
    part->late = packer->has_given_way && slot->role == IS_SOLVED ? part->late | unknown.bit : part->late & ~unknown.bit;
    if (part->node->kind == VARINT)
        return store_varint(packer, part, raw & ref->field->site.mask);
    if (part->start & 7 || block->engine->has_checksums)
        return store_in_copy(packer, part, ref, raw);
    ref_write_raw(ref, packer->output + (part->start >> 3), raw);
    return 1;
}

/* Whether it had to change. */
static int seal_one(Packer *packer, const Part *layout, const LayoutChecksum *checksum)
{
    const Part *run = step_of(layout, checksum->member->step);
    if (!run || !(run->open & checksum->member->slot))
        return 0;
    const Block *block = &run->node->block;
    const Field *field = checksum->member->field;
    uint64_t number = layout_checksum(&packer->walk, layout, checksum);
    if (number == block_raw(packer->walk.buffer, run->start, block, field, 0))
        return 0;
    for (const Piece *piece = field->site.pieces; piece < field->site.pieces + field->site.piece_count; piece++) {
        int width = (int)piece->width;
        write_bits(packer->output, run->start + place_in(block, piece->start, width), width, block->is_msb_first,
                   number & low_ones(width));
        number = number >> (width - 1) >> 1;
    }
    return 1;
}

void seal_layouts(Packer *packer)
{
    for (size_t index = 0; index < packer->seal_count; index++) {
        const Part *part = packer->to_seal[index];
        const Layout *layout = part->node->layout;
        /* One may cover another, so it goes round until none changes. */
        for (Py_ssize_t round = 0, changes = 1; round < layout->checksum_count && changes; round++) {
            changes = 0;
            for (Py_ssize_t i = 0; i < layout->checksum_count; i++)
                changes += seal_one(packer, part, layout->checksums + i);
        }
    }
}
