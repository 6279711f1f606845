/* Between a text field's bytes and its string. The twin of Text in compiler/conversions/blobs.py. */
#include "values.h"

HOT int is_nul(const uint8_t *unit, int size)
{
    return !unit[0] && (size == 1 || (!unit[1] && (size == 2 || !(unit[2] | unit[3]))));
}

/* The bytes before the first NUL. */
HOT Py_ssize_t up_to_nul(const uint8_t *data, Py_ssize_t size, int unit)
{
    Py_ssize_t length = 0;
    while (length < size && !is_nul(data + length, unit))
        length += unit;
    return length;
}

HOT Py_ssize_t without_last_nuls(const uint8_t *data, Py_ssize_t size, int unit)
{
    while (size && is_nul(data + size - unit, unit))
        size -= unit;
    return size;
}

Py_ssize_t unpadded_size(Padding padding, const uint8_t *data, Py_ssize_t size)
{
    uint8_t filler = padding == SPACE_PADDED ? ' ' : 0;
    if (padding == NUL_TERMINATED)
        size = up_to_nul(data, size, 1);
    while (size && (!data[size - 1] || data[size - 1] == filler))
        size--;
    return size;
}

PyObject *decode_utf8(const uint8_t *data, Py_ssize_t size)
{
    if (size < 2 || !is_ascii((Bytes){data, size})) /* Python keeps the shortest strings ready. */
        return PyUnicode_DecodeUTF8((const char *)data, size, "surrogateescape");
    PyObject *text = PyUnicode_New(size, 0x7F);
    if (text)
        copy_bytes(PyUnicode_1BYTE_DATA(text), data, size);
    return text;
}

/* Spaces go after decoding, since a byte order mark may have changed what one looks like. */
static PyObject *decode_charset(const TextForm *form, const uint8_t *data, Py_ssize_t size)
{
    size = (form->padding == NUL_TERMINATED ? up_to_nul : without_last_nuls)(data, size, form->unit);
    PyObject *text = PyUnicode_Decode((const char *)data, size, PyBytes_AS_STRING(form->charset), "strict");
    if (!text || form->padding != SPACE_PADDED)
        return text;
    Py_ssize_t length = PyUnicode_GET_LENGTH(text);
    while (length && (PyUnicode_READ_CHAR(text, length - 1) | ' ') == ' ') /* a space or a NUL */
        length--;
    Py_SETREF(text, PyUnicode_Substring(text, 0, length));
    return text;
}

PyObject *decode_text(const TextForm *form, const uint8_t *data, Py_ssize_t size)
{
    return form->charset ? decode_charset(form, data, size) : decode_utf8(data, unpadded_size(form->padding, data, size));
}

static int pad(const TextForm *form, const uint8_t *text, Py_ssize_t length, uint8_t *data, Py_ssize_t size)
{
    int unit = form->unit;
    if (length > size || length % unit)
        return 0;
    if (form->padding == NUL_TERMINATED && up_to_nul(text, length, unit) < without_last_nuls(text, length, unit))
        return 0;
    memcpy(data, text, length);
    for (; length < size; length++)
        data[length] = form->filler[length & (unit - 1)];
    return 1;
}

/* Some charsets store a character as another that looks like it. */
static int reads_back(const TextForm *form, PyObject *text, const uint8_t *data, Py_ssize_t size)
{
    PyObject *found = decode_charset(form, data, size);
    int is_same = found && !PyUnicode_Compare(found, text);
    Py_XDECREF(found);
    return is_same;
}

int encode_text(const TextForm *form, PyObject *text, uint8_t *data, Py_ssize_t size)
{
    if (!form->charset && PyUnicode_IS_COMPACT_ASCII(text))
        return pad(form, PyUnicode_1BYTE_DATA(text), PyUnicode_GET_LENGTH(text), data, size);
    PyObject *bytes = form->charset ? PyUnicode_AsEncodedString(text, PyBytes_AS_STRING(form->charset), "strict")
                                    : PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape");
    int fits = bytes && pad(form, (const uint8_t *)PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes), data, size) &&
               (!form->charset || reads_back(form, text, data, size));
    Py_XDECREF(bytes);
    PyErr_Clear();
    return fits;
}
