/* The `Shortcuts` that need no particular processor. */
#ifndef BITLAYOUT_PORTABLE_H
#define BITLAYOUT_PORTABLE_H

#include "items.h"

HOT size_t load_flags_by_bytes(Word *plane, const uint8_t *bytes, size_t count)
{
    static const uint32_t nibbles[16][4] = {
        {0, 0, 0, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}, {1, 1, 0, 0}, {0, 0, 1, 0}, {1, 0, 1, 0}, {0, 1, 1, 0}, {1, 1, 1, 0},
        {0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {1, 1, 0, 1}, {0, 0, 1, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {1, 1, 1, 1},
    };
    for (size_t byte = 0; byte < count / 8; byte++) {
        memcpy(plane + 8 * byte, nibbles[bytes[byte] & 15], 16);
        memcpy(plane + 8 * byte + 4, nibbles[bytes[byte] >> 4], 16);
    }
    return count / 8 * 8;
}

HOT size_t store_flags_by_bytes(const Word *plane, uint32_t shift, uint8_t *bytes, size_t count)
{
    uint8_t flags[MOST_PITCH];
    narrow_items((Window){plane, plane, shift, 1}, flags, 1, count, NULL);
    /* The product gathers bit 0 of each of eight bytes in its top byte. */
    for (size_t byte = 0; byte < count / 8; byte++)
        bytes[byte] = (uint8_t)(load_little(flags + 8 * byte) * 0x0102040810204080u >> 56);
    return count / 8 * 8;
}

static const Shortcuts portable_shortcuts = {.load_flags = load_flags_by_bytes, .store_flags = store_flags_by_bytes};

#endif
