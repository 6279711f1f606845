/* The twin of checksums/algorithm.py. Only checksum_prepare and checksum_release need the GIL.
 *
 *     ChecksumState state = checksum_start(&checksum);
 *     checksum_update(&checksum, &state, data, size);    any number of times
 *     uint64_t number = checksum_finish(&checksum, state);
 */
#ifndef BITLAYOUT_CHECKSUM_H
#define BITLAYOUT_CHECKSUM_H

#include "common.h"

typedef enum {
    CHECKSUM_CRC,
    CHECKSUM_SUM,
    CHECKSUM_NEGATED_SUM,
    CHECKSUM_INVERTED_SUM,
    CHECKSUM_XOR,
    CHECKSUM_INTERNET,
    CHECKSUM_FLETCHER8,
    CHECKSUM_FLETCHER16,
    CHECKSUM_KINDS
} ChecksumKind;

#define CRC_TABLES 16
typedef uint64_t CrcTable[256];

typedef struct {
    ChecksumKind kind;
    int width, reflect_in, reflect_out;
    uint64_t initial, xor_out;
    const CrcTable *tables; /* CRC_TABLES of them, as checksums/crc_tables.py explains */
    PyObject *table_bytes;  /* which holds them, and is shared by all users of this CRC */
} Checksum;

typedef struct {
    uint64_t first;
    uint64_t second; /* Fletcher's second sum; for `internet`, 1 after an odd number of bytes */
} ChecksumState;

/* Fills a zeroed `checksum` from Algorithm.lowered(). False, with an exception, if it can't. */
static inline int checksum_prepare(Checksum *checksum, PyObject *lowered)
{
    static const char *const names[CHECKSUM_KINDS] = {
        "crc", "sum", "negated_sum", "inverted_sum", "xor", "internet", "fletcher8", "fletcher16"};
    const char *name;
    unsigned long long initial, xor_out;
    PyObject *tables;
    REQUIRE(PyTuple_Check(lowered));
    REQUIRE(PyArg_ParseTuple(lowered, "siKppKS", &name, &checksum->width, &initial,
                             &checksum->reflect_in, &checksum->reflect_out, &xor_out, &tables));
    int kind = 0;
    while (kind < CHECKSUM_KINDS && strcmp(name, names[kind]))
        kind++;
    REQUIRE(kind < CHECKSUM_KINDS && 1 <= checksum->width && checksum->width <= 64);
    checksum->kind = (ChecksumKind)kind;
    checksum->initial = initial;
    checksum->xor_out = xor_out;
    if (kind == CHECKSUM_CRC) {
        const void *words = PyBytes_AS_STRING(tables);
        REQUIRE(PyBytes_GET_SIZE(tables) == CRC_TABLES * sizeof(CrcTable));
        REQUIRE((uintptr_t)words % _Alignof(uint64_t) == 0);
        checksum->tables = words;
        checksum->table_bytes = Py_NewRef(tables);
    }
    return 1;
}

/* Safe on one that is zeroed, or that checksum_prepare refused. */
static inline void checksum_release(Checksum *checksum) { Py_CLEAR(checksum->table_bytes); }

HOT ChecksumState checksum_start(const Checksum *checksum)
{
    return (ChecksumState){checksum->initial, 0};
}

/* What eight bytes add to the state. No look-up waits for another. */
HOT uint64_t crc_of_word(const CrcTable *tables, uint64_t word)
{
    uint32_t low = (uint32_t)word, high = (uint32_t)(word >> 32);
    return tables[7][low & 0xFF] ^ tables[6][low >> 8 & 0xFF] ^ tables[5][low >> 16 & 0xFF] ^
           tables[4][low >> 24] ^ tables[3][high & 0xFF] ^ tables[2][high >> 8 & 0xFF] ^
           tables[1][high >> 16 & 0xFF] ^ tables[0][high >> 24];
}

HOT uint64_t crc_update(const CrcTable *tables, uint64_t state, const uint8_t *data, size_t size)
{
    /* The second word of each step doesn't wait for the state, so it is nearly free. */
    for (; size >= 16; data += 16, size -= 16)
        state = crc_of_word(tables, load_little(data + 8)) ^ crc_of_word(tables + 8, state ^ load_little(data));
    if (size >= 8) {
        state = crc_of_word(tables, state ^ load_little(data));
        data += 8, size -= 8;
    }
    uint64_t tail = 0;
    for (; size; state >>= 8)
        tail ^= tables[--size][(state ^ *data++) & 0xFF];
    return state ^ tail;
}

HOT void internet_update(ChecksumState *state, const uint8_t *data, size_t size)
{
    uint64_t total = state->first;
    size_t i = 0;
    if (state->second && size)
        total += data[i++];
    for (; i + 1 < size; i += 2)
        total += (unsigned)data[i] << 8 | data[i + 1];
    if (i < size)
        total += (unsigned)data[i] << 8;
    /* 2^32 counts as 1, so folding changes nothing, and leaves room for the next call. */
    state->first = (total & UINT32_MAX) + (total >> 32);
    state->second ^= size & 1;
}

/* So many bytes can't overflow the second sum. */
#define FLETCHER_BLOCK ((size_t)1 << 20)

HOT void fletcher_update(ChecksumState *state, const uint8_t *data, size_t size, unsigned modulus)
{
    uint64_t first = state->first, second = state->second;
    for (size_t i = 0; i < size;) {
        size_t stop = Py_MIN(size, i + FLETCHER_BLOCK);
        /* Eight bytes at once. Each is counted once for each byte from it to their end, which a multiply does. */
        for (; i + 8 <= stop; i += 8) {
            uint64_t word = load_little(data + i), even = word & 0x00FF00FF00FF00FFu, odd = word >> 8 & 0x00FF00FF00FF00FFu;
            second += 8 * first + ((even * 0x0008000600040002u + odd * 0x0007000500030001u) >> 48);
            first += (even + odd) * 0x0001000100010001u >> 48;
        }
        for (; i < stop; i++) {
            first += data[i];
            second += first;
        }
        first %= modulus;
        second %= modulus;
    }
    *state = (ChecksumState){first, second};
}

HOT void checksum_update(const Checksum *checksum, ChecksumState *state, const uint8_t *data, size_t size)
{
    uint64_t total = state->first;
    switch (checksum->kind) {
    case CHECKSUM_CRC:
        state->first = crc_update(checksum->tables, total, data, size);
        return;
    case CHECKSUM_INTERNET:
        internet_update(state, data, size);
        return;
    case CHECKSUM_FLETCHER8:
        fletcher_update(state, data, size, 256);
        return;
    case CHECKSUM_FLETCHER16:
        fletcher_update(state, data, size, 255);
        return;
    case CHECKSUM_XOR:
        for (size_t i = 0; i < size; i++)
            total ^= data[i];
        break;
    default:
        for (size_t i = 0; i < size; i++)
            total += data[i];
    }
    state->first = total;
}

/* The result has at most `width` bits. */
HOT uint64_t checksum_finish(const Checksum *checksum, ChecksumState state)
{
    uint64_t number = state.first;
    switch (checksum->kind) {
    case CHECKSUM_CRC:
        if (!checksum->reflect_in)
            number = swapped(number) >> (64 - checksum->width);
        if (checksum->reflect_in != checksum->reflect_out)
            number = reflected(number, checksum->width);
        number ^= checksum->xor_out;
        break;
    case CHECKSUM_NEGATED_SUM:
        number = 0 - number;
        break;
    case CHECKSUM_INVERTED_SUM:
        number = ~number;
        break;
    case CHECKSUM_INTERNET:
        while (number >> 16)
            number = (number & 0xFFFF) + (number >> 16);
        number = ~number;
        break;
    case CHECKSUM_FLETCHER8:
    case CHECKSUM_FLETCHER16:
        number |= state.second << 8;
        break;
    default:
        break;
    }
    return number & low_ones(checksum->width);
}

#endif
