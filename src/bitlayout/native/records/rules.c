/* The twin of checks.py and compiler/undeclared.py. */
#include "rules.h"

static int matches(const Pattern *pattern, const uint64_t *image)
{
    for (Py_ssize_t i = 0; i < pattern->count; i++)
        if ((image[pattern->first + i] & pattern->words[2 * i]) != pattern->words[2 * i + 1])
            return 0;
    return 1;
}

static Outcome check_fields(const Engine *engine, const uint64_t *image)
{
    Outcome outcome = DONE;
    for (Py_ssize_t i = 0; i < engine->checked.count && outcome == DONE; i++) {
        const Field *field = engine->checked.fields[i];
        if (is_present(field, image))
            outcome = check_field(field, image);
    }
    return outcome == DONE && engine->checks_checksums ? check_checksums(engine, image) : outcome;
}

static Outcome check_nested(const Field *field, const uint64_t *image, Py_ssize_t element)
{
    Scratch inner;
    if (!scratch_open(&inner, 2 * field->inner->words))
        return FAILED;
    unwrap(field, image, element, inner.words);
    Outcome outcome = check_fields(field->inner, inner.words);
    scratch_close(&inner);
    return outcome;
}

HOT Outcome check_number(const Field *field, uint64_t raw)
{
    if (field->bcd_checked && !is_bcd(raw))
        return DEFER;
    return !field->allowed.intervals || set_holds(&field->allowed, raw) ? DONE : DEFER;
}

Outcome check_field(const Field *field, const uint64_t *image)
{
    Outcome outcome = matches(&field->constant, image) ? DONE : DEFER;
    if (field->inner_checked)
        for (Py_ssize_t i = 0; i < element_count(field) && outcome == DONE; i++)
            outcome = check_nested(field, image, i);
    else if (field->allowed.intervals || field->bcd_checked)
        for (Py_ssize_t i = 0; i < element_count(field) && outcome == DONE; i++)
            outcome = check_number(field, read_raw(field, image, i));
    return outcome;
}

static void mark_element(const Field *field, uint64_t *image, Py_ssize_t element)
{
    for (Py_ssize_t i = 0; i < field->piece_count; i++) {
        Piece piece = field->pieces[i];
        for (Py_ssize_t done = 0; done < piece.width; done += 64) {
            uint64_t mask = low_ones((int)Py_MIN(piece.width - done, 64));
            put_bits(image, piece.start + element * field->step + done, mask, mask);
        }
    }
}

static int add_declared(const Engine *engine, const uint64_t *image, uint64_t *declared, uint64_t *reset);

static int add_nested(const Field *field, const uint64_t *image, Py_ssize_t element, uint64_t *declared, uint64_t *reset)
{
    Scratch scratch;
    Py_ssize_t room = 2 * field->inner->words;
    if (!scratch_open(&scratch, 3 * room))
        return 0;
    uint64_t *inner = scratch.words, *inner_declared = inner + room, *inner_reset = inner + 2 * room;
    unwrap(field, image, element, inner);
    unwrap(field, declared, element, inner_declared);
    unwrap(field, reset, element, inner_reset);
    int done = add_declared(field->inner, inner, inner_declared, inner_reset);
    wrap(field, declared, element, inner_declared);
    wrap(field, reset, element, inner_reset);
    scratch_close(&scratch);
    return done;
}

/* Marks the bits of the fields that the record has, and writes its reset. False if memory ran out. */
static int add_declared(const Engine *engine, const uint64_t *image, uint64_t *declared, uint64_t *reset)
{
    write_pattern(&engine->declared, declared);
    write_pattern(&engine->reset, reset);
    for (Py_ssize_t index = 0; index < engine->varying_fields.count; index++) {
        const Field *field = engine->varying_fields.fields[index];
        if (!is_present(field, image))
            continue;
        for (Py_ssize_t i = 0; i < element_count(field); i++) {
            if (!field->inner)
                mark_element(field, declared, i);
            else if (!add_nested(field, image, i, declared, reset))
                return 0;
        }
    }
    return 1;
}

static Outcome check_undeclared(const Engine *engine, const uint64_t *image)
{
    Scratch scratch;
    if (!scratch_open(&scratch, 2 * engine->words))
        return FAILED;
    uint64_t *declared = memset(scratch.words, 0, 16 * engine->words), *reset = declared + engine->words;
    Outcome outcome = add_declared(engine, image, declared, reset) ? DONE : FAILED;
    for (Py_ssize_t i = 0; i < engine->words - 1 && outcome == DONE; i++)
        if ((image[i] ^ reset[i]) & ~declared[i])
            outcome = DEFER;
    scratch_close(&scratch);
    return outcome;
}

static Outcome check_in_python(const Engine *engine, const uint64_t *image)
{
    PyObject *data = PyBytes_FromStringAndSize(NULL, engine->size);
    if (!data)
        return FAILED;
    store_image((uint8_t *)PyBytes_AS_STRING(data), image, engine->order, engine->size);
    PyObject *verdict = call_python(engine->python, "accepts", "(N)", data);
    Outcome outcome = !verdict ? FAILED : verdict == Py_True ? DONE : DEFER;
    Py_XDECREF(verdict);
    return outcome;
}

Outcome check_record(const Engine *engine, const uint64_t *image)
{
    if (engine->python_checks)
        return check_in_python(engine, image);
    Outcome outcome = check_fields(engine, image);
    return outcome == DONE && engine->strict ? check_undeclared(engine, image) : outcome;
}
