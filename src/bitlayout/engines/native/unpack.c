#include "unpack.h"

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
    for (Py_ssize_t i = 0; i < engine->checked_count && outcome == DONE; i++) {
        const Field *field = engine->fields + engine->checked[i];
        if (is_present(engine, field, image))
            outcome = check_field(field, image);
    }
    return outcome;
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

static Outcome check_number(const Field *field, uint64_t raw)
{
    if (field->kind == FLOAT) {
        double value = finite_value(field, raw);
        return field->float_low <= value && value <= field->float_high ? DONE : DEFER;
    }
    if ((raw ^ field->sign) < field->low || (raw ^ field->sign) > field->high)
        return DEFER;
    if (!field->listed_only)
        return DONE;
    PyObject *number = decode_integer(field, raw);
    int listed = number ? PyDict_Contains(field->members, number) : -1;
    Py_XDECREF(number);
    return (Outcome)listed;
}

Outcome check_field(const Field *field, const uint64_t *image)
{
    Outcome outcome = matches(&field->constant, image) ? DONE : DEFER;
    if (field->inner && field->inner->checked_count)
        for (Py_ssize_t i = 0; i < element_count(field) && outcome == DONE; i++)
            outcome = check_nested(field, image, i);
    else if (field->limited || field->listed_only)
        for (Py_ssize_t i = 0; i < element_count(field) && outcome == DONE; i++)
            outcome = check_number(field, read_raw(field, image, i));
    return outcome;
}

Outcome check_record(const Engine *engine, const uint64_t *image)
{
    if (!engine->python_checks)
        return matches(&engine->undeclared, image) ? check_fields(engine, image) : DEFER;
    PyObject *data = PyBytes_FromStringAndSize(NULL, engine->size);
    if (!data)
        return FAILED;
    store_image((uint8_t *)PyBytes_AS_STRING(data), image, engine->order, engine->size);
    PyObject *verdict = call_python(engine->python, "accepts", "(N)", data);
    Outcome outcome = !verdict ? FAILED : verdict == Py_True ? DONE : DEFER;
    Py_XDECREF(verdict);
    return outcome;
}

static PyObject *read_element(
    const Engine *engine, const Field *field, const uint64_t *image, Py_ssize_t element, Form form)
{
    if (field->kind != NESTED)
        return decode_element(engine, field, image, element);
    Scratch inner;
    if (!scratch_open(&inner, 2 * field->inner->words))
        return NULL;
    unwrap(field, image, element, inner.words);
    PyObject *values = read_fields(field->inner, inner.words, form);
    scratch_close(&inner);
    return values;
}

PyObject *read_value(const Engine *engine, const Field *field, const uint64_t *image, Form form)
{
    if (!field->count)
        return read_element(engine, field, image, 0, form);
    PyObject *elements = PyTuple_New(field->count);
    for (Py_ssize_t i = 0; elements && i < field->count; i++) {
        PyObject *element = read_element(engine, field, image, i, form);
        if (element)
            PyTuple_SET_ITEM(elements, i, element);
        else
            Py_CLEAR(elements);
    }
    return elements;
}

HOT PyObject *value_or_none(const Engine *engine, const Field *field, const uint64_t *image, Form form)
{
    if (LIKELY(field->plain))
        return decode_integer(field, get_bits(image, field->start, field->mask));
    return is_present(engine, field, image) ? read_value(engine, field, image, form) : Py_NewRef(Py_None);
}

static PyObject *read_tuple(const Engine *engine, const uint64_t *image)
{
    const Field *field = engine->fields;
    Py_ssize_t count = engine->field_count;
    PyObject *values = PyTuple_New(count);
    for (Py_ssize_t i = 0; values && i < count; i++, field++) {
        PyObject *value = value_or_none(engine, field, image, AS_TUPLE);
        if (value)
            PyTuple_SET_ITEM(values, i, value);
        else
            Py_CLEAR(values);
    }
    return values;
}

static PyObject *read_dict(const Engine *engine, const uint64_t *image)
{
    /* Copying a dict that has the keys is much quicker than growing one. */
    PyObject *values = engine->varying ? PyDict_New() : PyDict_Copy(engine->template);
    for (Py_ssize_t i = 0; values && i < engine->field_count; i++) {
        const Field *field = engine->fields + i;
        PyObject *value = value_or_none(engine, field, image, AS_DICT);
        if (!value || (value != Py_None && PyDict_SetItem(values, field->name, value)))
            Py_CLEAR(values);
        Py_XDECREF(value);
    }
    return values;
}

PyObject *read_fields(const Engine *engine, const uint64_t *image, Form form)
{
    return form == AS_TUPLE ? read_tuple(engine, image) : read_dict(engine, image);
}
