#include "values.h"

#include <math.h>

static const Order LITTLE = {0, 0};

PyObject *small_ints[256];

void gather(const Field *field, const uint64_t *image, Py_ssize_t element, uint64_t *raw)
{
    size_t filled = field->kind == NESTED ? field->nested.pad : 0;
    memset(raw, 0, 8 * image_words(raw_bytes(field)));
    for (Py_ssize_t i = 0; i < field->site.piece_count; i++) {
        Piece piece = field->site.pieces[i];
        copy_bits(raw, filled, image, piece.start + element * field->site.step, piece.width);
        filled += piece.width;
    }
}

void scatter(const Field *field, uint64_t *image, Py_ssize_t element, const uint64_t *raw)
{
    size_t used = field->kind == NESTED ? field->nested.pad : 0;
    for (Py_ssize_t i = 0; i < field->site.piece_count; i++) {
        Piece piece = field->site.pieces[i];
        copy_bits(image, piece.start + element * field->site.step, raw, used, piece.width);
        used += piece.width;
    }
}

static void reorder(uint64_t *image, const Engine *inner, Order from, Order to)
{
    if (from.reverse == to.reverse && from.flip == to.flip)
        return;
    uint8_t *bytes = (uint8_t *)(image + inner->words);
    store_image(bytes, image, from, inner->size);
    load_image(image, bytes, to, inner->size);
}

void unwrap(const Field *field, const uint64_t *image, Py_ssize_t element, uint64_t *inner)
{
    gather(field, image, element, inner);
    reorder(inner, field->nested.engine, field->nested.order, field->nested.engine->order);
}

void wrap(const Field *field, uint64_t *image, Py_ssize_t element, uint64_t *inner)
{
    reorder(inner, field->nested.engine, field->nested.engine->order, field->nested.order);
    scatter(field, image, element, inner);
}

static double from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, 8);
    return value;
}

/* NaN for the patterns that are not finite. */
static double finite_value(const Field *field, uint64_t raw)
{
    uint64_t magnitude = raw & field->site.mask >> 1;
    if (magnitude > field->floating.max_finite)
        return Py_NAN;
    if (field->site.width == 64)
        return from_bits(raw);
    int exponent = (int)(magnitude >> field->floating.fraction_bits);
    uint64_t steps = magnitude & low_ones(field->floating.fraction_bits);
    if (exponent)
        steps |= (uint64_t)1 << field->floating.fraction_bits;
    else
        exponent = 1;
    double unit = from_bits((uint64_t)(1023 + exponent - field->floating.bias - field->floating.fraction_bits) << 52);
    return raw == magnitude ? (double)steps * unit : -((double)steps * unit);
}

/* False for what is not finite or not in range, which Python decides. */
static int encode_float(const Field *field, double value, uint64_t *raw)
{
    uint64_t bits;
    memcpy(&bits, &value, 8);
    if (!isfinite(value) || field->site.width == 64) {
        *raw = bits;
        return isfinite(value);
    }
    int negative = (int)(bits >> 63), biased = (int)(bits >> 52 & 0x7FF);
    uint64_t digits = (bits & low_ones(52)) | (uint64_t)(biased != 0) << 52;
    int exponent = Py_MAX(biased, 1) - 1023, kept = Py_MAX(exponent, 1 - field->floating.bias);
    int dropped = Py_MIN(52 - field->floating.fraction_bits + kept - exponent, 60);
    uint64_t unit = (uint64_t)1 << dropped, rest = digits & (unit - 1);
    uint64_t magnitude = ((uint64_t)(kept + field->floating.bias - 1) << field->floating.fraction_bits) + (digits >> dropped);
    if (field->floating.rounding == NEAREST_EVEN)
        magnitude += 2 * rest + (magnitude & 1) > unit;
    else
        magnitude += rest && field->floating.rounding == (negative ? DOWN : UP);
    *raw = magnitude | (uint64_t)negative << (field->site.width - 1);
    return magnitude <= field->floating.max_finite;
}

static int encode_scaled(const Field *field, double value, uint64_t *raw)
{
    double index = nearbyint((value - field->scaled.offset) / field->scaled.scale) + (double)field->coding.sign;
    if (!(index >= 0 && index <= (double)field->site.mask))
        return 0;
    *raw = (uint64_t)index ^ field->coding.sign;
    return from_binary(&field->coding, raw);
}

static double polynomial_at(const Field *field, double stored)
{
    Py_ssize_t power = field->polynomial.count - 1;
    double value = field->polynomial.coefficients[power];
    while (power--)
        value = value * stored + field->polynomial.coefficients[power];
    return value;
}

/* The search of Polynomial.nearest, step for step. What lies beyond either end is left to it. */
static int encode_polynomial(const Field *field, double value, uint64_t *raw)
{
    double slope = field->polynomial.slope, target = slope * value;
    long long above = field->polynomial.least_stored, end = field->polynomial.most_stored + 1;
    while (above < end) {
        long long middle = above + (end - above) / 2;
        if (slope * polynomial_at(field, (double)middle) >= target)
            end = middle;
        else
            above = middle + 1;
    }
    if (above == field->polynomial.least_stored || above > field->polynomial.most_stored)
        return 0;
    double short_by = target - slope * polynomial_at(field, (double)(above - 1));
    double past_by = slope * polynomial_at(field, (double)above) - target;
    int takes_below = short_by == past_by ? above % 2 != 0 : short_by < past_by;
    *raw = (uint64_t)(above - takes_below) & field->site.mask;
    return from_binary(&field->coding, raw);
}

/* A float, or an int that a float holds exactly. */
static int as_double(PyObject *value, double *result)
{
    if (PyFloat_Check(value)) {
        *result = PyFloat_AS_DOUBLE(value);
        return 1;
    }
    int overflow = 1;
    long long number = PyLong_CheckExact(value) ? PyLong_AsLongLongAndOverflow(value, &overflow) : 0;
    *result = (double)number;
    return !overflow && -(1LL << 53) <= number && number <= 1LL << 53;
}

static int encode_small(const Field *field, PyObject *value, uint64_t *raw)
{
    int overflow;
    long long number = as_long_long(value, &overflow);
    return !overflow && raw_of_integer(field, number, raw);
}

/* The common values. False leaves the value to Python, which may still take it. */
static int encode_common(const Field *field, PyObject *value, uint64_t *raw)
{
    double real;
    switch (field->kind) {
    case INTEGER:
        if (field->integer.labels && PyUnicode_CheckExact(value))
            value = PyDict_GetItem(field->integer.labels, value);
        return value && PyLong_Check(value) && encode_integer(field, value, raw) &&
               from_binary(&field->coding, raw);
    case BOOL:
    case POW2:
        return PyLong_Check(value) && encode_small(field, value, raw);
    case SCALED:
        return as_double(value, &real) && encode_scaled(field, real, raw);
    case POLYNOMIAL:
        return field->polynomial.slope && as_double(value, &real) && encode_polynomial(field, real, raw);
    case FLOAT:
        return as_double(value, &real) && encode_float(field, real, raw);
    case BYTES:
        if (!PyBytes_CheckExact(value) || PyBytes_GET_SIZE(value) != raw_bytes(field))
            return 0;
        load_image(raw, (const uint8_t *)PyBytes_AS_STRING(value), field->bytes.order, raw_bytes(field));
        return 1;
    case TEXT: {
        uint8_t *data = (uint8_t *)(raw + image_words(raw_bytes(field)));
        if (!PyUnicode_CheckExact(value) || !encode_text(&field->text, value, data, raw_bytes(field)))
            return 0;
        load_image(raw, data, field->text.order, raw_bytes(field));
        return 1;
    }
    default:
        return 0;
    }
}

Outcome encode_element(const Engine *engine, const Field *field, PyObject *value, uint64_t *raw)
{
    if (encode_common(field, value, raw))
        return DONE;
    /* A class written in Python could change the caller's other values before the call is repeated. */
    if (PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_HEAPTYPE))
        return DEFER;
    PyObject *bytes = call_python(engine->python, "encode_raw", "(nO)", field - engine->fields, value);
    if (!bytes)
        return PyErr_ExceptionMatches(PyExc_ValueError) ? (PyErr_Clear(), DEFER) : FAILED;
    int sound = PyBytes_Check(bytes) && PyBytes_GET_SIZE(bytes) == raw_bytes(field);
    if (sound)
        load_image(raw, (const uint8_t *)PyBytes_AS_STRING(bytes), LITTLE, raw_bytes(field));
    Py_DECREF(bytes);
    return sound ? DONE : DEFER;
}

static PyObject *element_bytes(const Field *field, const uint64_t *image, Py_ssize_t element, Order order)
{
    Scratch raw;
    if (!scratch_open(&raw, image_words(raw_bytes(field))))
        return PyErr_NoMemory();
    gather(field, image, element, raw.words);
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, raw_bytes(field));
    if (bytes)
        store_image((uint8_t *)PyBytes_AS_STRING(bytes), raw.words, order, raw_bytes(field));
    scratch_close(&raw);
    return bytes;
}

static PyObject *element_text(const Field *field, const uint64_t *image, Py_ssize_t element)
{
    Scratch raw;
    Py_ssize_t size = raw_bytes(field), words = image_words(size);
    if (!scratch_open(&raw, 2 * words))
        return PyErr_NoMemory();
    uint8_t *data = (uint8_t *)(raw.words + words);
    gather(field, image, element, raw.words);
    store_image(data, raw.words, field->text.order, size);
    PyObject *text = decode_text(&field->text, data, size);
    scratch_close(&raw);
    return text;
}

static PyObject *as_member(const Field *field, PyObject *number)
{
    PyObject *member = number && field->integer.members ? PyDict_GetItem(field->integer.members, number) : NULL;
    if (member)
        Py_SETREF(number, Py_NewRef(member));
    return number;
}

HOT double stored_as_double(const Field *field, uint64_t raw)
{
    return (double)(to_binary(&field->coding, raw) ^ field->coding.sign) - (double)field->coding.sign;
}

int decode_real(const Field *field, uint64_t raw, double *real)
{
    if (field->kind == SCALED)
        *real = stored_as_double(field, raw) * field->scaled.scale + field->scaled.offset;
    else if (field->kind == POLYNOMIAL)
        *real = polynomial_at(field, stored_as_double(field, raw));
    else
        *real = field->kind == FLOAT ? finite_value(field, raw) : Py_NAN;
    return !isnan(*real);
}

PyObject *decode_element(const Engine *engine, const Field *field, const uint64_t *image, Py_ssize_t element)
{
    uint64_t raw = field->site.width <= 64 ? read_raw(field, image, element) : 0;
    double real;
    if (is_missing(field, raw))
        return Py_NewRef(Py_None);
    switch (field->kind) {
    case INTEGER:
        return as_member(field, decode_integer(field, to_binary(&field->coding, raw)));
    case BOOL:
        return PyBool_FromLong(raw != 0);
    case POW2:
        return PyLong_FromUnsignedLongLong((uint64_t)1 << raw);
    case SCALED:
        return PyFloat_FromDouble(stored_as_double(field, raw) * field->scaled.scale + field->scaled.offset);
    case POLYNOMIAL:
        return PyFloat_FromDouble(polynomial_at(field, stored_as_double(field, raw)));
    case BYTES:
        return element_bytes(field, image, element, field->bytes.order);
    case TEXT: {
        PyObject *text = element_text(field, image, element);
        if (text || !PyErr_ExceptionMatches(PyExc_UnicodeError))
            return text;
        PyErr_Clear(); /* Python words it. */
        break;
    }
    case FLOAT:
        if (!isnan(real = finite_value(field, raw)))
            return PyFloat_FromDouble(real);
        break;
    default:
        break;
    }
    PyObject *bytes = element_bytes(field, image, element, LITTLE);
    return bytes ? call_python(engine->python, "decode_raw", "(nN)", field - engine->fields, bytes) : NULL;
}
