/* Putting a record together from given values, as draft.py does. */
#ifndef BITLAYOUT_PACK_H
#define BITLAYOUT_PACK_H

#include "values.h"

typedef struct {
    const Engine *engine;
    uint64_t *image;
    uint64_t *taken; /* the bits given so far; NULL if no two fields share any */
    uint64_t *named; /* a bit for each field that was given, if any has conditions */
} Draft;

typedef struct {
    PyObject *base;     /* a record to start from */
    PyObject *mapping;  /* a dict */
    PyObject *sequence; /* a tuple or list */
    PyObject *names;    /* of the keywords */
    PyObject *const *keywords;
} Arguments;

Outcome give_value(Draft *draft, const Field *field, PyObject *value);
/* Each member of `arguments` may be NULL. */
Outcome pack_record(const Engine *engine, const Arguments *arguments, PyObject **bytes);

#endif
