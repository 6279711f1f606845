/* Putting a record together from given values, as draft.py does. */
#ifndef BITLAYOUT_PACK_H
#define BITLAYOUT_PACK_H

#include "values.h"

/* What None does to a field that has missing numbers. */
typedef enum { WRITES_LEAST, KEEPS_MISSING, NEEDS_PYTHON } NoneRule;

typedef struct {
    const Engine *engine;
    uint64_t *image;
    uint64_t *taken; /* the bits given so far, if the engine tracks them; else NULL */
    /* A bit for each field with conditions that was given a value, and for each given None. These
     * wait until the selectors are known. NULL if the record's arms are known already. */
    uint64_t *named, *nones;
    NoneRule none_rule;
} Draft;

typedef struct {
    PyObject *base;     /* a record to start from */
    PyObject *mapping;  /* a dict */
    PyObject *const *each; /* as for record_from_values */
    PyObject *sequence; /* a tuple or list */
    PyObject *names;    /* of the keywords */
    PyObject *const *keywords;
} Arguments;

Outcome give_value(Draft *draft, const Field *field, PyObject *value);
/* Each member of `arguments` may be NULL. */
Outcome pack_record(const Engine *engine, const Arguments *arguments, PyObject **bytes);

#endif
