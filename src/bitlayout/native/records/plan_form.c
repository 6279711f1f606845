/* Reads the form of each kind of field, refusing any that its arithmetic can't take. */
#include "plan_parts.h"

#define MOST_DEPTH 64

static int read_integer(Field *field, PyObject *spec)
{
    IntegerForm *form = &field->integer;
    PyObject *members, *labels;
    unsigned long long least, grid;
    int falling;
    PARSE(spec, "KKppO!O!", &least, &grid, &falling, &form->negative, &PyDict_Type, &members, &PyDict_Type, &labels);
    REQUIRE(field->coding.width && grid > 0);
    form->least = least;
    form->grid = grid;
    form->flip = field->coding.sign ^ (falling ? field->site.mask : 0);
    if (PyDict_GET_SIZE(members))
        REQUIRE((form->members = PyDict_Copy(members)) && (form->labels = PyDict_Copy(labels)));
    return 1;
}

static int read_scaled(Field *field, PyObject *spec)
{
    PARSE(spec, "dd", &field->scaled.scale, &field->scaled.offset);
    REQUIRE(field->coding.width && field->site.width <= 52);
    return 1;
}

static int read_polynomial(Field *field, PyObject *spec)
{
    PolynomialForm *form = &field->polynomial;
    PyObject *coefficients;
    PARSE(spec, "O!iLL", &PyTuple_Type, &coefficients, &form->slope, &form->least_stored, &form->most_stored);
    REQUIRE(field->coding.width && field->site.width <= 52);
    REQUIRE(-(1LL << 52) <= form->least_stored && form->most_stored < 1LL << 52);
    REQUIRE(form->least_stored <= form->most_stored);
    REQUIRE((form->count = PyTuple_GET_SIZE(coefficients)) > 0);
    REQUIRE(form->coefficients = zeroed(form->count, sizeof(double)));
    for (Py_ssize_t i = 0; i < form->count; i++) {
        form->coefficients[i] = PyFloat_AsDouble(PyTuple_GET_ITEM(coefficients, i));
        REQUIRE(!PyErr_Occurred());
    }
    return 1;
}

static int read_float(Field *field, PyObject *spec)
{
    FloatForm *form = &field->floating;
    unsigned long long max_finite;
    int rounding;
    PARSE(spec, "iKi", &form->fraction_bits, &max_finite, &rounding);
    REQUIRE(0 < form->fraction_bits && form->fraction_bits <= 52);
    Py_ssize_t exponent_bits = field->site.width - 1 - form->fraction_bits;
    REQUIRE(2 <= exponent_bits && (exponent_bits <= 8 || (field->site.width == 64 && exponent_bits == 11)));
    REQUIRE(max_finite <= field->site.mask >> 1 && NEAREST_EVEN <= rounding && rounding <= DOWN);
    form->bias = (1 << (exponent_bits - 1)) - 1;
    form->max_finite = max_finite;
    form->rounding = (Rounding)rounding;
    return 1;
}

static int read_bytes(Field *field, PyObject *spec)
{
    Order *order = &field->bytes.order;
    PARSE(spec, "(pi)", &order->reverse, &order->flip);
    REQUIRE(field->site.width % 8 == 0 && is_order_for(*order, raw_bytes(field)));
    return 1;
}

static int read_text(Field *field, PyObject *spec)
{
    TextForm *form = &field->text;
    PyObject *filler, *charset;
    int padding;
    PARSE(spec, "(pi)iSS", &form->order.reverse, &form->order.flip, &padding, &filler, &charset);
    Py_ssize_t unit = PyBytes_GET_SIZE(filler);
    REQUIRE(NUL_PADDED <= padding && padding <= SPACE_PADDED && (unit == 1 || unit == 2 || unit == 4));
    REQUIRE(field->site.width % (8 * unit) == 0 && is_order_for(form->order, raw_bytes(field)));
    form->padding = (Padding)padding;
    form->unit = (int)unit;
    memcpy(form->filler, PyBytes_AS_STRING(filler), unit);
    form->charset = PyBytes_GET_SIZE(charset) ? Py_NewRef(charset) : NULL;
    return 1;
}

static int read_nested(const Engine *engine, Field *field, PyObject *spec)
{
    NestedForm *form = &field->nested;
    PyObject *inner;
    PARSE(spec, "O!(pi)i(nn)", &EngineType, &inner, &form->order.reverse, &form->order.flip, &form->pad,
          &form->address, &form->address_step);
    form->engine = (Engine *)Py_NewRef(inner);
    Py_ssize_t size = form->engine->size;
    REQUIRE(0 <= form->pad && form->pad < 8 && form->engine->depth < MOST_DEPTH && is_order_for(form->order, size));
    REQUIRE(field->site.width + form->pad <= 8 * size && 8 * size < field->site.width + 8);
    if (form->address == -1)
        return 1;
    REQUIRE(-MOST_BYTES <= form->address_step && form->address_step <= MOST_BYTES);
    REQUIRE(0 <= form->address && form->address <= engine->size - size);
    int64_t last = form->address + (int64_t)(element_count(field) - 1) * form->address_step;
    REQUIRE(0 <= last && last <= engine->size - size);
    return 1;
}

int read_form(const Engine *engine, Field *field, int kind, PyObject *spec)
{
    REQUIRE(OTHER <= kind && kind <= NESTED);
    switch (field->kind = (Kind)kind) {
    case OTHER:
        return 1;
    case BOOL:
        REQUIRE(field->site.width <= 64);
        return 1;
    case POW2:
        REQUIRE(field->site.width <= 6);
        return 1;
    case INTEGER:
        return read_integer(field, spec);
    case SCALED:
        return read_scaled(field, spec);
    case POLYNOMIAL:
        return read_polynomial(field, spec);
    case FLOAT:
        return read_float(field, spec);
    case BYTES:
        return read_bytes(field, spec);
    case TEXT:
        return read_text(field, spec);
    case NESTED:
        return read_nested(engine, field, spec);
    }
    return 0;
}

void free_form(Field *field)
{
    if (field->kind == INTEGER) {
        Py_XDECREF(field->integer.members);
        Py_XDECREF(field->integer.labels);
    } else if (field->kind == POLYNOMIAL) {
        PyMem_Free(field->polynomial.coefficients);
    } else if (field->kind == TEXT) {
        Py_XDECREF(field->text.charset);
    } else if (field->kind == NESTED) {
        Py_XDECREF(field->nested.engine);
    }
}
