/* What the framer and other walkers may ask of the engine, about a record that is just bytes.
 *
 * An Engine is a plan with its level of checks; in Python it is `engine.runner`. It never changes,
 * so any thread may use it. `record` points to `engine->size` bytes as they lie in memory, unless a
 * call says that it needs fewer. Nothing here needs the GIL, but for the calls that say so. */
#ifndef BITLAYOUT_CORE_H
#define BITLAYOUT_CORE_H

#include "plan.h"

/* ---- One field ---- */

/* The bits `mask << shift` of one byte are the field's from `position` up. */
typedef struct {
    int32_t address;
    uint8_t shift, mask, position;
} BitRun;

/* One element of a field at any depth, as bits of the outermost record. */
typedef struct FieldRef {
    const Field *field; /* which its engine keeps alive */
    BitRun *runs;
    int run_count;
    /* The same, if its bits run on through one byte or two, as those of most lengths and selectors do. */
    struct {
        int32_t low, high;
        uint16_t shift, mask; /* The mask is 0 for any other field. */
    } pair;
    int needs_python; /* It is past 64 bits, or C can't tell whether it is present. */
    int is_plain;     /* It is always there, and its value is its bits plus a number, within an int64_t. */
    Py_ssize_t end;   /* Its bits are in the bytes before this, */
    Py_ssize_t selectors_end; /* and those that say whether it is present before this. */
    struct FieldRef *selectors;
    const NumberSet *wanted; /* If it is one of those: the numbers that make the other present. */
    Py_ssize_t selector_count;
} FieldRef;

/* With the GIL. Fills a zeroed `ref` from a tuple of names, with an index after each array's, such as
 * ("ports", 2, "mode"). False, with an exception, if it can't. Release it in either case. */
int ref_prepare(FieldRef *ref, const Engine *engine, PyObject *path);
void ref_release(FieldRef *ref);

/* The raw bits, present or not. These two touch only the bytes that hold them. */
HOT uint64_t ref_raw(const FieldRef *ref, const uint8_t *record)
{
    uint64_t raw = 0;
    if (LIKELY(ref->pair.mask))
        return ((unsigned)record[ref->pair.high] << 8 | record[ref->pair.low]) >> ref->pair.shift & ref->pair.mask;
    for (const BitRun *run = ref->runs; run < ref->runs + ref->run_count; run++)
        raw |= (uint64_t)(record[run->address] >> run->shift & run->mask) << run->position;
    return raw;
}

void ref_write_raw(const FieldRef *ref, uint8_t *record, uint64_t raw);

HOT int ref_is_present(const FieldRef *ref, const uint8_t *record)
{
    for (Py_ssize_t i = 0; i < ref->selector_count; i++)
        if (!set_holds(ref->selectors[i].wanted, ref_raw(ref->selectors + i, record)))
            return 0;
    return 1;
}

/* FIELD_NEEDS_PYTHON is also the answer for a number that is no integer, or past an int64_t. */
typedef enum { FIELD_READ, FIELD_ABSENT, FIELD_MISSING, FIELD_NEEDS_PYTHON } Reading;

/* The value of an integer, enum, bool or pow2. No rule is checked, so BCD may have bad digits. */
Reading ref_integer(const FieldRef *ref, const uint8_t *record, int64_t *value);

/* ---- A whole record ---- */

/* Runs the rules of the engine's level. `engine->checks` is false if there are none. */
Checked record_check(const Engine *engine, const uint8_t *record);
/* With the GIL, for what that left to Python: 1 if the rules hold, 0 if not, -1 with an exception. */
int record_check_in_python(const Engine *engine, const uint8_t *record);

/* Computes every checksum, nested ones first. False, with nothing written, if that needs Python. */
int record_seal(const Engine *engine, uint8_t *record);

/* With the GIL. Writes a new record as pack() does, sealed but not checked, from one value for each
 * field. A NULL is one that is not given. */
Outcome record_from_values(const Engine *engine, PyObject *const *values, uint8_t *record);

#endif
