/* The plan as the native engine holds it. lowering.py describes it; plan.c and plan_field.c check
 * and copy it. */
#ifndef BITLAYOUT_PLAN_H
#define BITLAYOUT_PLAN_H

#include "coding.h"
#include "shared/coverage.h"
#include "image.h"

/* DEFER: not handled here, nothing changed and no exception set; Python repeats the call. */
typedef enum { FAILED = -1, DEFER = 0, DONE = 1 } Outcome;

typedef enum { OTHER, INTEGER, BOOL, POW2, SCALED, FLOAT, BYTES, NESTED, POLYNOMIAL } Kind;
typedef enum { NEAREST_EVEN, TOWARD_ZERO, UP, DOWN } Rounding;

typedef struct {
    Py_ssize_t start, width;
} Piece;

/* Known bits in `count` words from word `first`. `words` holds pairs: mask, then bits. */
typedef struct {
    Py_ssize_t first, count;
    uint64_t *words;
} Pattern;

typedef struct Engine Engine;
typedef struct Field Field;

typedef struct {
    const Field *selector;
    NumberSet numbers;
    Py_ssize_t index; /* of the selector, until every field has been read */
} Condition;

struct Field {
    PyObject *name;
    Kind kind;
    int plain;   /* one binary INTEGER in one piece, always there, with no labels and never None */
    int unit_steps; /* plain, unscaled, and with values that a long long holds */
    uint64_t others[2]; /* if plain, the bits of its two words that are not its own */
    size_t start; /* of the first piece */
    uint64_t mask; /* of the whole raw integer, if that is at most 64 bits */

    /* INTEGER: value = least + (binary ^ flip) * grid, in 64 bits that are signed if `negative`. */
    uint64_t flip, least, grid;
    int negative;
    PyObject *members, *labels;

    Coding coding; /* INTEGER, SCALED and POLYNOMIAL */
    double scale, offset;
    double *coefficients; /* the constant first */
    Py_ssize_t coefficient_count;
    int slope; /* 1 or -1 if a POLYNOMIAL only rises or only falls; else 0, and it can't be written */
    long long least_stored, most_stored;
    int fraction_bits, bias;
    uint64_t max_finite;
    Rounding rounding;

    Order order; /* BYTES and NESTED: from the raw integer to bytes */
    Engine *inner;
    int pad;
    Py_ssize_t address, address_step; /* where a nested record can be used in place, else -1 */

    Piece *pieces;
    Py_ssize_t piece_count, width;
    Py_ssize_t count, step; /* count is 0 if it is no array */
    Py_ssize_t first_word, last_word;

    Condition *when;
    Py_ssize_t when_count;
    Pattern preset;
    int hidden; /* from attribute access */

    int nullable;     /* it has missing numbers, so None is a value */
    int python_nones; /* which only Python can write */
    NumberSet missing;
    uint64_t least_missing;

    /* Its rules. `checked` says that it has any that check_field runs. */
    Pattern constant;
    NumberSet allowed;
    int checked, bcd_checked, inner_checked, checksum_checked, python_checks;
};

typedef struct {
    const Field **fields;
    Py_ssize_t count;
} FieldList;

typedef struct {
    const Field *field;
    Coverage coverage;
} ChecksumField;

struct Engine {
    PyObject_HEAD
    PyObject *python;
    PyTypeObject *cls;
    PyObject *spare; /* the memory of the last record to die, for the next one to use */
    Py_ssize_t size, words;
    Order order;
    /* The layout's own fields, and after them the selectors that lie inside nested layouts. */
    Field *fields;
    Py_ssize_t field_count, total_count;
    PyObject *indices;  /* name to position in `fields` */
    PyObject *template; /* name to None, for unpack_dict to copy */
    uint64_t *initial;
    FieldList with_arm_defaults, checked;

    /* If `strict`: the bits that are always declared, the reset, and the fields that add to them. */
    Pattern declared, reset;
    FieldList varying_fields;

    ChecksumField *checksums; /* each after those that it covers */
    Py_ssize_t checksum_count;
    FieldList sealed_inners; /* nested fields that hold checksums */

    int depth;
    char checks; /* whether a record can be refused at all */
    char strict, checks_checksums;
    char has_checksums; /* here or nested */
    char reseals;       /* whether an edit brings checksums up to date */
    char varying;       /* whether any field, here or nested, has conditions */
    char tracks_given;  /* whether packing must know the given bits: for shared ones, or checksums */
    char views;         /* whether two fields that one record has may share bits */
    /* The work that is left to Python for this layout. */
    char python_reads;  /* every call, since C can't read one of the selectors */
    char python_packs;  /* packing, since a nested layout's arms have defaults */
    char python_checks; /* the rules, since C can't run one of them */
};

extern PyTypeObject EngineType, RecordType;

/* `format` is for Py_BuildValue, and makes a tuple. */
PyObject *call_python(PyObject *object, const char *name, const char *format, ...);

int plan_read(Engine *engine, PyObject *args, PyObject *keywords);
int plan_traverse(Engine *engine, visitproc visit, void *arg);
void plan_free(Engine *engine);

/* plan_field.c. Each reader gives 0, with an exception, for what is not sound. */
#define MOST_BYTES (1 << 20)
void *zeroed(Py_ssize_t count, size_t size);
int is_order_for(Order order, Py_ssize_t size);
int read_pattern(Pattern *pattern, PyObject *spec, Py_ssize_t first, Py_ssize_t last);
int read_field(const Engine *engine, Field *field, PyObject *spec, PyObject *no_args);
void free_field(Field *field);

/* NULL, with no exception, for anything but a field's name. */
HOT const Field *find_field(const Engine *engine, PyObject *name)
{
    PyObject *found = PyUnicode_CheckExact(name) ? PyDict_GetItemWithError(engine->indices, name) : NULL;
    size_t index = found ? PyLong_AsSize_t(found) : SIZE_MAX;
    if (index < (size_t)engine->field_count)
        return engine->fields + index;
    PyErr_Clear();
    return NULL;
}

HOT Py_ssize_t element_count(const Field *field) { return field->count ? field->count : 1; }

/* One element of a field of at most 64 bits. */
HOT uint64_t read_raw(const Field *field, const uint64_t *image, Py_ssize_t element)
{
    Py_ssize_t shift = element * field->step;
    if (field->piece_count == 1)
        return get_bits(image, field->start + shift, field->mask);
    uint64_t raw = 0;
    for (Py_ssize_t i = field->piece_count; i--;) {
        Piece piece = field->pieces[i];
        raw = raw << piece.width | get_bits(image, piece.start + shift, low_ones((int)piece.width));
    }
    return raw;
}

HOT void write_raw(const Field *field, uint64_t *image, Py_ssize_t element, uint64_t raw)
{
    for (Py_ssize_t i = 0; i < field->piece_count; i++) {
        Piece piece = field->pieces[i];
        uint64_t mask = low_ones((int)piece.width);
        put_bits(image, piece.start + element * field->step, mask, raw & mask);
        raw = raw >> (piece.width - 1) >> 1;
    }
}

HOT int is_present(const Field *field, const uint64_t *image)
{
    for (Py_ssize_t i = 0; i < field->when_count; i++)
        if (!set_holds(&field->when[i].numbers, read_raw(field->when[i].selector, image, 0)))
            return 0;
    return 1;
}

HOT int is_missing(const Field *field, uint64_t raw)
{
    const NumberSet *missing = &field->missing;
    return missing->intervals && set_holds(missing, raw) && (missing->coding.code != BCD || is_bcd(raw));
}

HOT void write_pattern(const Pattern *pattern, uint64_t *image)
{
    for (Py_ssize_t i = 0, at = pattern->first; i < pattern->count; i++, at++)
        image[at] = (image[at] & ~pattern->words[2 * i]) | pattern->words[2 * i + 1];
}

#endif
