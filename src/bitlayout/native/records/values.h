/* Between one element's bits and its Python value. */
#ifndef BITLAYOUT_VALUES_H
#define BITLAYOUT_VALUES_H

#include "plan.h"

/* The ints below 2^8 are shared anyway; a table saves the call. */
extern PyObject *small_ints[256];

/* `binary` is the raw integer after to_binary. */
HOT PyObject *decode_integer(const Field *field, uint64_t binary)
{
    uint64_t value = integer_of(&field->integer, binary);
    if (value < Py_ARRAY_LENGTH(small_ints))
        return Py_NewRef(small_ints[value]);
    if (field->integer.negative || value <= INT64_MAX)
        return PyLong_FromLongLong((long long)value);
    return PyLong_FromUnsignedLongLong(value);
}

/* `value` is an int. Most have one digit, which is read without a call. */
HOT long long as_long_long(PyObject *value, int *overflow)
{
    PyLongObject *number = (PyLongObject *)value;
    *overflow = 0;
#if PY_VERSION_HEX >= 0x030C0000
    if (LIKELY(PyUnstable_Long_IsCompact(number)))
        return PyUnstable_Long_CompactValue(number);
#else
    if (LIKELY((size_t)Py_SIZE(value) + 1 <= 2))
        return Py_SIZE(value) * (long long)number->ob_digit[0];
    if (Py_SIZE(value) == 2)
        return number->ob_digit[0] | (long long)number->ob_digit[1] << PyLong_SHIFT;
#endif
    return PyLong_AsLongLongAndOverflow(value, overflow);
}

/* `value` is an int. False if it does not fit. `binary` has yet to go through from_binary. */
HOT int encode_integer(const Field *field, PyObject *value, uint64_t *binary)
{
    int overflow;
    long long small = as_long_long(value, &overflow);
    uint64_t number = (uint64_t)small;
    if (overflow > 0 && !field->integer.negative) {
        number = PyLong_AsUnsignedLongLong(value);
        if (PyErr_Occurred())
            return PyErr_Clear(), 0;
    } else if (overflow || (small < 0 && !field->integer.negative)) {
        return 0;
    }
    return binary_of(field, number, binary);
}

/* For any field but a nested one. */
PyObject *decode_element(const Engine *engine, const Field *field, const uint64_t *image, Py_ssize_t element);
/* `raw` has room for twice image_words() of the field's bytes. */
Outcome encode_element(const Engine *engine, const Field *field, PyObject *value, uint64_t *raw);

/* Of a SCALED, a POLYNOMIAL or a FLOAT, with no GIL. False for any other kind, a NaN or an infinite FLOAT. */
int decode_real(const Field *field, uint64_t raw, double *real);

/* An element of any width, to and from an image of its own that starts with `pad` zero bits. */
void gather(const Field *field, const uint64_t *image, Py_ssize_t element, uint64_t *raw);
void scatter(const Field *field, uint64_t *image, Py_ssize_t element, const uint64_t *raw);

/* The same for the image of a nested record. `inner` has room for two such images. */
void unwrap(const Field *field, const uint64_t *image, Py_ssize_t element, uint64_t *inner);
void wrap(const Field *field, uint64_t *image, Py_ssize_t element, uint64_t *inner);

/* text.c. `data` is the field's bytes in memory order. */
PyObject *decode_text(const TextForm *form, const uint8_t *data, Py_ssize_t size);
/* How many of those are the text, where a code unit is one byte. */
Py_ssize_t unpadded_size(Padding padding, const uint8_t *data, Py_ssize_t size);
/* All of them, with those that are no UTF-8 kept as surrogates. */
PyObject *decode_utf8(const uint8_t *data, Py_ssize_t size);
/* `text` is a str. False, with no exception, leaves it to Python. */
int encode_text(const TextForm *form, PyObject *text, uint8_t *data, Py_ssize_t size);

#endif
