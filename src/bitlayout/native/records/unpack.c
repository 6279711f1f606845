#include "unpack.h"

static PyObject *read_element(
    const Engine *engine, const Field *field, const uint64_t *image, Py_ssize_t element, Form form)
{
    if (field->kind != NESTED)
        return decode_element(engine, field, image, element);
    Scratch inner;
    if (!scratch_open(&inner, 2 * field->nested.engine->words))
        return PyErr_NoMemory();
    unwrap(field, image, element, inner.words);
    PyObject *values = read_fields(field->nested.engine, inner.words, form);
    scratch_close(&inner);
    return values;
}

PyObject *read_value(const Engine *engine, const Field *field, const uint64_t *image, Form form)
{
    if (!field->site.count)
        return read_element(engine, field, image, 0, form);
    PyObject *elements = PyTuple_New(field->site.count);
    for (Py_ssize_t i = 0; elements && i < field->site.count; i++) {
        PyObject *element = read_element(engine, field, image, i, form);
        if (element)
            PyTuple_SET_ITEM(elements, i, element);
        else
            Py_CLEAR(elements);
    }
    return elements;
}

HOT PyObject *present_value(const Engine *engine, const Field *field, const uint64_t *image, Form form)
{
    if (LIKELY(field->shortcuts.plain))
        return decode_integer(field, read_plain(field, image));
    return read_value(engine, field, image, form);
}

static PyObject *read_tuple(const Engine *engine, const uint64_t *image)
{
    const Field *field = engine->fields;
    Py_ssize_t count = engine->field_count;
    PyObject *values = PyTuple_New(count);
    for (Py_ssize_t i = 0; values && i < count; i++, field++) {
        int present = LIKELY(field->shortcuts.plain) || is_present(field, image);
        PyObject *value = present ? present_value(engine, field, image, AS_TUPLE) : Py_NewRef(Py_None);
        if (value)
            PyTuple_SET_ITEM(values, i, value);
        else
            Py_CLEAR(values);
    }
    return values;
}

HOT int fill_dict(const Engine *engine, const uint64_t *image, PyObject *values)
{
    for (const Field *field = engine->fields, *end = field + engine->field_count; field < end; field++) {
        if (!LIKELY(field->shortcuts.plain) && !is_present(field, image))
            continue;
        PyObject *value = present_value(engine, field, image, AS_DICT);
        int is_stored = value && !PyDict_SetItem(values, field->name, value);
        Py_XDECREF(value);
        if (!is_stored)
            return 0;
    }
    return 1;
}

static PyObject *read_dict(const Engine *engine, const uint64_t *image)
{
    /* Copying a dict that has the keys is much quicker than growing one. */
    PyObject *values = engine->varying ? PyDict_New() : PyDict_Copy(engine->template);
    if (values && !fill_dict(engine, image, values))
        Py_CLEAR(values);
    return values;
}

PyObject *read_fields(const Engine *engine, const uint64_t *image, Form form)
{
    return form == AS_TUPLE ? read_tuple(engine, image) : read_dict(engine, image);
}
