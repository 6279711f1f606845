/* The twin of compiler/expressions/terms.py. engines/lowered_terms.py describes a term, and
 * read_terms.c checks and copies it. Working one out needs no GIL. */
#ifndef BITLAYOUT_TERMS_H
#define BITLAYOUT_TERMS_H

#include "integers.h"

#include <stddef.h>

typedef enum {
    HAS_VALUE,
    IS_ABSENT, /* It reads a field that is absent or missing. */
    NO_VALUE,  /* It divides by zero, or the like. */
    UNSURE,    /* Only Python can tell. */
    /* Only while a record is packed: */
    WAITING,  /* It needs a field that is yet to be solved. */
    NO_WINDOW /* It asks remaining() in a window whose size follows from what is inside. */
} Evaluated;

typedef struct {
    const uint8_t *data;
    Py_ssize_t size;
} Bytes;

/* Text is its UTF-8. A LINEAR is `integer + factor * x`, where x is the field that packing is solving. */
typedef enum { AN_INTEGER, A_LINEAR, A_FLOAT, SOME_BYTES, SOME_TEXT } ValueKind;

typedef struct {
    ValueKind kind;
    union {
        struct {
            Integer integer, factor;
        };
        double real;
        Bytes bytes;
    };
    uint8_t room[64]; /* for bytes that lie nowhere else as they are, so a Value can't be moved */
} Value;

/* One step on the way to a field: an interned name, or else an index. */
typedef struct {
    PyObject *name;
    int64_t index;
} Key;

typedef struct {
    const Key *keys;
    Py_ssize_t count;
} Path;

HOT Path rest_of(Path path) { return (Path){path.keys + 1, path.count - 1}; }

typedef enum {
    IN_PYTHON, CONSTANT, READING, ASK_INDEX, ASK_POSITION, ASK_REMAINING,
    /* With one operand. SELECTED is a test that is false if it reads an absent field. */
    NEGATE, INVERT, NOT, ABSOLUTE, POPCOUNT, SELECTED,
    /* With two. */
    ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO, SHIFT_LEFT, SHIFT_RIGHT, BIT_AND, BIT_OR, BIT_XOR, LEAST, MOST,
    EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST, AND, OR,
    CONDITIONAL,
    /* The first operand is one of the others; or lies between two of them, taken in pairs. */
    AMONG, BETWEEN
} Operator;

typedef enum { ITS_VALUE, ITS_STORED, ITS_LEN, ITS_POPCOUNT } Measure;

/* A reading starts so many layouts outwards, or at one of these. */
enum { AT_ROOT = -1, AT_ITEM = -2 };

/* For the walker to fill in, if a term is a few plain bits in a run of its own layout, plus `offset`;
 * or, if it `is_test`, whether that sum is from 0 to `span`. Most sizes, keys and conditions are. */
typedef struct {
    int width; /* 0 for any other term */
    int is_msb_first, is_test;
    uint32_t slot;
    Py_ssize_t step;
    int64_t place, offset;
    uint64_t span;
} PlainBits;

typedef struct Term {
    Operator operator;
    PlainBits bits;
    struct Term *operands; /* of a reading: the indices in its path */
    Py_ssize_t count;
    union {
        struct {
            Value value;
            PyObject *owner; /* of its bytes */
        } constant;
        struct {
            int start;
            Measure measure;
            Path path;
            /* For the walker to fill in, if this is the value of a number in a run of its own layout. */
            const struct Member *number;
        } reading;
        struct {
            int is_single; /* Only one value of its selector passes, which packing may then write. */
            uint64_t raw;
        } selected;
    };
} Term;

/* A record, as far as one expression can see it. Each user has a larger struct that starts with this. */
typedef struct Scope {
    /* For a reading, whose indices are worked out in `path`, and for the three that ask. */
    Evaluated (*look_up)(struct Scope *scope, const Term *term, Path path, Value *value);
    /* For a term that has `bits`. False if it must be worked out in full after all. */
    int (*read_bits)(const struct Scope *scope, const PlainBits *bits, int64_t *number);
} Scope;

Evaluated evaluate(const Term *term, Scope *scope, Value *value);
/* For a term that gives a number or a bool. */
Evaluated evaluate_integer(const Term *term, Scope *scope, Integer *number);
/* The path of a reading, with its indices worked out. `keys` has room for MOST_KEYS. */
Evaluated evaluate_keys(const Term *term, Scope *scope, Key *keys);
/* -1, 0 or 1, with text in the order of its bytes; or 2 if only Python can tell. */
int order_of(const Value *left, const Value *right);

HOT Evaluated as_integer(Value *value, Integer number)
{
    value->kind = AN_INTEGER;
    value->integer = number;
    return has_overflowed(number) ? UNSURE : HAS_VALUE;
}

HOT Evaluated as_blob(Value *value, ValueKind kind, Bytes bytes)
{
    value->kind = kind;
    value->bytes = bytes;
    return HAS_VALUE;
}

HOT int is_ascii(Bytes text)
{
    uint8_t any_bits = 0;
    for (Py_ssize_t i = 0; i < text.size; i++)
        any_bits |= text.data[i];
    return any_bits < 0x80;
}

typedef struct {
    Term *terms;
    Py_ssize_t count;
} TermList;

/* With the GIL. Each fills what is zeroed, and gives 0, with an exception, for what is not sound.
 * Free it in either case. */
int read_term(Term *term, PyObject *spec);
int read_terms(TermList *list, PyObject *specs);
/* A path of names and plain indices. */
int read_path(Path *path, PyObject *spec);
void free_term(Term *term);
void free_terms(TermList *list);
void free_path(Path *path);

#define MOST_KEYS 16

#endif
