/* One field of a plan: where its bits are, what they mean, and what they must satisfy.
 * engines/lowered_fields.py describes each part, and plan_field.c and plan_form.c check and copy it. */
#ifndef BITLAYOUT_FIELD_H
#define BITLAYOUT_FIELD_H

#include "coding.h"
#include "image.h"

typedef struct Engine Engine;
typedef struct Field Field;

/* Known bits in `count` words from word `first`. `words` holds pairs: mask, then bits. */
typedef struct {
    Py_ssize_t first, count;
    uint64_t *words;
} Pattern;

typedef struct {
    Py_ssize_t start, width;
} Piece;

typedef struct {
    size_t start;  /* of the first piece */
    uint64_t mask; /* of the whole raw integer, if that is at most 64 bits */
    Py_ssize_t first_word, last_word;
    Piece *pieces;
    Py_ssize_t piece_count, width;
    Py_ssize_t count, step; /* count is 0 if it is no array */
} Site;

/* Each kind but the first three has a form, as in compiler/fast_forms.py. Python converts an OTHER. */
typedef enum { OTHER, BOOL, POW2, INTEGER, SCALED, POLYNOMIAL, FLOAT, BYTES, TEXT, NESTED } Kind;

/* value = least + (binary ^ flip) * grid, in 64 bits that are signed if `negative`. */
typedef struct {
    uint64_t flip, least, grid;
    int negative;
    PyObject *members, *labels; /* NULL, or dicts that nothing else can reach */
} IntegerForm;

typedef struct {
    double scale, offset;
} ScaledForm;

typedef struct {
    double *coefficients; /* the constant first */
    Py_ssize_t count;
    int slope; /* 1 or -1 if it only rises or only falls; else 0, and it can't be written */
    long long least_stored, most_stored;
} PolynomialForm;

typedef enum { NEAREST_EVEN, TOWARD_ZERO, UP, DOWN } Rounding;

typedef struct {
    int fraction_bits, bias;
    uint64_t max_finite;
    Rounding rounding;
} FloatForm;

typedef struct {
    Order order; /* from the raw integer to bytes */
} BytesForm;

typedef enum { NUL_PADDED, NUL_TERMINATED, SPACE_PADDED } Padding;

typedef struct {
    Order order;
    Padding padding;
    int unit;          /* bytes in a code unit */
    uint8_t filler[4]; /* the unit that pads */
    PyObject *charset; /* its name as bytes; NULL for UTF-8 that keeps other bytes as surrogates */
} TextForm;

typedef struct {
    Engine *engine;
    Order order;
    int pad;
    Py_ssize_t address, address_step; /* where its record can be used in place, else -1 */
} NestedForm;

typedef struct {
    const Field *selector;
    NumberSet numbers;
    Py_ssize_t index; /* of the selector, until every field has been read */
} Condition;

/* The field is present while all its conditions hold, and then starts as `preset`. */
typedef struct {
    Condition *conditions;
    Py_ssize_t count;
    Pattern preset;
} Arm;

/* The stored numbers that read as None. */
typedef struct {
    int nullable;     /* it has some, so None is a value */
    int python_nones; /* which only Python can write */
    NumberSet numbers;
    uint64_t least; /* the raw bits that None is written as */
} Missing;

typedef struct {
    int any; /* whether check_field has any to run */
    Pattern constant;
    NumberSet allowed;
    PyObject *plain_bytes; /* NULL, or a flag for each byte: text made of those alone will decode */
    int bcd, inner, checksum;
    int in_python; /* it has one that C can't run */
} FieldRules;

/* What lets the commonest fields skip most tests. */
typedef struct {
    int plain;          /* one binary INTEGER in one piece, always there, with no labels and never None */
    int unit_steps;     /* plain, unscaled, and with values that a long long holds */
    unsigned shift;     /* if plain, where it starts in its first word */
    int spills;         /* and whether it goes on in the next */
    uint64_t others[2]; /* if plain, the bits of its two words that are not its own */
} Shortcuts;

struct Field {
    PyObject *name;
    int hidden; /* from attribute access */
    Kind kind;
    Shortcuts shortcuts;
    Site site;
    union {
        IntegerForm integer;
        ScaledForm scaled;
        PolynomialForm polynomial;
        FloatForm floating;
        BytesForm bytes;
        TextForm text;
        NestedForm nested;
    };
    Coding coding; /* its width is 0 if C can't work out the stored number */
    Arm arm;
    Missing missing;
    FieldRules rules;
};

HOT Engine *inner_of(const Field *field) { return field->kind == NESTED ? field->nested.engine : NULL; }

HOT Py_ssize_t element_count(const Field *field) { return field->site.count ? field->site.count : 1; }

HOT Py_ssize_t raw_bytes(const Field *field) { return (field->site.width + 7) / 8; }

/* One element of a field of at most 64 bits. */
HOT uint64_t read_raw(const Field *field, const uint64_t *image, Py_ssize_t element)
{
    const Site *site = &field->site;
    Py_ssize_t shift = element * site->step;
    if (site->piece_count == 1)
        return get_bits(image, site->start + shift, site->mask);
    uint64_t raw = 0;
    for (Py_ssize_t i = site->piece_count; i--;) {
        Piece piece = site->pieces[i];
        raw = raw << piece.width | get_bits(image, piece.start + shift, low_ones((int)piece.width));
    }
    return raw;
}

HOT uint64_t read_plain(const Field *field, const uint64_t *image)
{
    const uint64_t *word = image + field->site.first_word;
    uint64_t raw = word[0] >> field->shortcuts.shift;
    if (UNLIKELY(field->shortcuts.spills))
        raw |= word[1] << (64 - field->shortcuts.shift);
    return raw & field->site.mask;
}

HOT void write_plain(const Field *field, uint64_t *image, uint64_t raw)
{
    const Shortcuts *shortcuts = &field->shortcuts;
    uint64_t *word = image + field->site.first_word;
    word[0] = (word[0] & shortcuts->others[0]) | raw << shortcuts->shift;
    if (UNLIKELY(shortcuts->spills))
        word[1] = (word[1] & shortcuts->others[1]) | raw >> (64 - shortcuts->shift);
}

HOT void write_raw(const Field *field, uint64_t *image, Py_ssize_t element, uint64_t raw)
{
    const Site *site = &field->site;
    for (Py_ssize_t i = 0; i < site->piece_count; i++) {
        Piece piece = site->pieces[i];
        uint64_t mask = low_ones((int)piece.width);
        put_bits(image, piece.start + element * site->step, mask, raw & mask);
        raw = raw >> (piece.width - 1) >> 1;
    }
}

HOT int is_present(const Field *field, const uint64_t *image)
{
    for (Py_ssize_t i = 0; i < field->arm.count; i++) {
        const Condition *condition = field->arm.conditions + i;
        if (!set_holds(&condition->numbers, read_raw(condition->selector, image, 0)))
            return 0;
    }
    return 1;
}

HOT int is_missing(const Field *field, uint64_t raw)
{
    const NumberSet *missing = &field->missing.numbers;
    return missing->intervals && set_holds(missing, raw) && (missing->coding.code != BCD || is_bcd(raw));
}

/* An INTEGER's value, modulo 2^64. `binary` is its raw bits after to_binary. */
HOT uint64_t integer_of(const IntegerForm *form, uint64_t binary)
{
    return form->least + (binary ^ form->flip) * form->grid;
}

/* The way back. False if no bits of the field have that value. */
HOT int binary_of(const Field *field, uint64_t value, uint64_t *binary)
{
    /* A number below the least wraps round to more than the span. */
    uint64_t steps = value - field->integer.least, grid = field->integer.grid;
    if (grid != 1) {
        if (steps % grid)
            return 0;
        steps /= grid;
    }
    *binary = steps ^ field->integer.flip;
    return steps <= field->site.mask;
}

/* The raw bits for a value of an INTEGER, a BOOL or a POW2. False if there are none. */
HOT int raw_of_integer(const Field *field, int64_t value, uint64_t *raw)
{
    if (field->kind == INTEGER)
        return (value >= 0 || field->integer.negative) && binary_of(field, (uint64_t)value, raw) &&
               from_binary(&field->coding, raw);
    if (field->kind == BOOL)
        return (*raw = (uint64_t)value) <= 1;
    if (field->kind != POW2 || value <= 0 || (value & (value - 1)))
        return 0;
    for (*raw = 0; value > 1; value >>= 1)
        ++*raw;
    return *raw <= field->site.mask;
}

HOT void write_pattern(const Pattern *pattern, uint64_t *image)
{
    for (Py_ssize_t i = 0, at = pattern->first; i < pattern->count; i++, at++)
        image[at] = (image[at] & ~pattern->words[2 * i]) | pattern->words[2 * i + 1];
}

#endif
