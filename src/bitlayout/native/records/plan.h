/* A plan as the native engine holds it. engines/lowering.py describes it, and plan.c checks and copies it. */
#ifndef BITLAYOUT_PLAN_H
#define BITLAYOUT_PLAN_H

#include "expressions/terms.h"
#include "field.h"
#include "shared/coverage.h"

/* DEFER: not handled here, nothing changed and no exception set; Python repeats the call. */
typedef enum { FAILED = -1, DEFER = 0, DONE = 1 } Outcome;

/* Python is needed for a rule that C can't run, and where memory ran out. */
typedef enum { RULES_HOLD, RULE_BROKEN, RULES_NEED_PYTHON } Checked;

/* Where one rule needs Python, a broken one still settles the matter. */
HOT Checked both(Checked first, Checked second) { return second == RULES_HOLD ? first : second; }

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
    PyObject *spare; /* the memory of the last record to die, for the next; only under a GIL */
    Py_ssize_t size, words;
    Order order;
    /* The layout's own fields, then the selectors inside nested layouts, nameless, and a blank. */
    Field *fields;
    Py_ssize_t field_count, total_count;
    /* A hash table by the address of each name. Names in source code are interned, as these are. */
    const Field **slots;
    size_t slot_mask;
    PyObject *indices;  /* name to position in `fields`, for any other string */
    PyObject *template; /* name to None, for unpack_dict to copy */
    uint64_t *initial;
    FieldList with_arm_defaults, checked;
    TermList requires;
    Py_ssize_t first_checked_word, last_checked_word; /* the rules read no others */

    /* If `strict`: the bits that are always declared, the reset, and the fields that add to them. */
    Pattern declared, reset;
    FieldList varying_fields;

    ChecksumField *checksums; /* each after those that it covers */
    Py_ssize_t checksum_count;
    FieldList sealed_inners; /* nested fields that hold checksums */

    int depth;
    char keeps_spare;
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
/* Calls the Python engine's method with the arguments that the native one got. */
PyObject *repeat_in_python(PyObject *python, const char *name, PyObject *const *args, Py_ssize_t count, PyObject *names);

int plan_read(Engine *engine, PyObject *args, PyObject *keywords);
int plan_traverse(Engine *engine, visitproc visit, void *arg);
void plan_free(Engine *engine);

const Field *find_field_by_text(const Engine *engine, PyObject *name);

HOT size_t slot_of(const Engine *engine, const PyObject *name)
{
    return (size_t)((uintptr_t)name * 0x9E3779B97F4A7C15u >> 40) & engine->slot_mask;
}

/* It needs no GIL. */
HOT const Field *field_interned(const Engine *engine, PyObject *name)
{
    for (size_t slot = slot_of(engine, name); engine->slots[slot]; slot = (slot + 1) & engine->slot_mask)
        if (LIKELY(engine->slots[slot]->name == name))
            return engine->slots[slot];
    return NULL;
}

/* NULL, with no exception, for anything but a field's name. */
HOT const Field *find_field(const Engine *engine, PyObject *name)
{
    const Field *field = field_interned(engine, name);
    return LIKELY(field) ? field : find_field_by_text(engine, name);
}

#endif
