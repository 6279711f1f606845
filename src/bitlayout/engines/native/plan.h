/* The plan as the native engine holds it. lowering.py describes it; plan.c checks and copies it. */
#ifndef BITLAYOUT_PLAN_H
#define BITLAYOUT_PLAN_H

#include "image.h"

/* DEFER: not handled here, nothing changed and no exception set; Python repeats the call. */
typedef enum { FAILED = -1, DEFER = 0, DONE = 1 } Outcome;

typedef enum { OTHER, INTEGER, BOOL, POW2, SCALED, FLOAT, BYTES, NESTED } Kind;
typedef enum { NEAREST_EVEN, TOWARD_ZERO, UP, DOWN } Rounding;

typedef struct {
    Py_ssize_t start, width;
} Piece;

/* Known bits in `count` words from word `first`. `words` holds pairs: mask, then bits. */
typedef struct {
    Py_ssize_t first, count;
    uint64_t *words;
} Pattern;

typedef struct {
    Py_ssize_t selector, count;
    uint64_t *raws; /* ascending */
} Condition;

typedef struct Engine Engine;

typedef struct {
    PyObject *name;
    Kind kind;
    int plain;   /* one INTEGER in one piece, always there, with no labels */
    int unit_steps; /* plain, unscaled, and with values that a long long holds */
    uint64_t others[2]; /* if plain, the bits of its two words that are not its own */
    size_t start; /* of the first piece */
    uint64_t mask; /* of the whole raw integer, if that is at most 64 bits */

    /* INTEGER: value = least + (raw ^ flip) * grid, in 64 bits that are signed if `negative`. */
    uint64_t flip, least, grid;
    int negative;
    PyObject *members, *labels;

    uint64_t sign; /* the sign bit, or 0; raw ^ sign counts up from the least stored number */
    double scale, offset;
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
    Pattern preset, constant;

    int hidden, checked, limited, listed_only, python_checks;
    uint64_t low, high;
    double float_low, float_high;
} Field;

struct Engine {
    PyObject_HEAD
    PyObject *python;
    PyTypeObject *cls;
    PyObject *spare; /* the memory of the last record to die, for the next one to use */
    Py_ssize_t size, words;
    Order order;
    Field *fields;
    Py_ssize_t field_count;
    PyObject *indices;  /* name to position in `fields` */
    PyObject *template; /* name to None, for unpack_dict to copy */
    uint64_t *initial;
    Pattern undeclared;
    Py_ssize_t *armed, armed_count;
    Py_ssize_t *checked, checked_count;
    int depth;
    char checks;  /* whether a record can be refused at all */
    char varying; /* whether any field, here or nested, has conditions */
    char shared;  /* whether any two fields may share bits */
    char python_reads, python_packs, python_checks;
};

extern PyTypeObject EngineType, RecordType;

/* `format` is for Py_BuildValue, and makes a tuple. */
PyObject *call_python(PyObject *object, const char *name, const char *format, ...);

int plan_read(Engine *engine, PyObject *args, PyObject *keywords);
int plan_traverse(Engine *engine, visitproc visit, void *arg);
void plan_free(Engine *engine);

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

HOT int is_present(const Engine *engine, const Field *field, const uint64_t *image)
{
    for (Py_ssize_t i = 0; i < field->when_count; i++) {
        const Condition *condition = field->when + i;
        uint64_t raw = read_raw(engine->fields + condition->selector, image, 0);
        const uint64_t *candidate = condition->raws;
        for (Py_ssize_t left = condition->count; left > 1; left -= left / 2)
            candidate += candidate[left / 2] <= raw ? left / 2 : 0;
        if (*candidate != raw)
            return 0;
    }
    return 1;
}

#endif
