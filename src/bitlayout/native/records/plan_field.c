/* Reads one field of a plan, refusing any that could reach outside a record, whoever wrote it. */
#include "plan.h"

#define MOST_DEPTH 64

void *zeroed(Py_ssize_t count, size_t size)
{
    void *memory = PyMem_Calloc(count ? count : 1, size);
    return memory ? memory : PyErr_NoMemory();
}

int is_order_for(Order order, Py_ssize_t size)
{
    int flip = order.flip;
    return (flip == 0 || flip == 1 || flip == 3 || flip == 7) && size % (flip + 1) == 0;
}

int read_pattern(Pattern *pattern, PyObject *spec, Py_ssize_t first, Py_ssize_t last)
{
    const char *mask, *bits;
    Py_ssize_t size, bits_size;
    if (spec == Py_None)
        return 1;
    REQUIRE(PyTuple_Check(spec));
    REQUIRE(PyArg_ParseTuple(spec, "ny#y#", &pattern->first, &mask, &size, &bits, &bits_size));
    REQUIRE(size == bits_size && size % 8 == 0);
    REQUIRE(first <= pattern->first && pattern->first <= last + 1 - size / 8);
    REQUIRE(pattern->words = zeroed(size / 4, 8));
    pattern->count = size / 8;
    for (Py_ssize_t i = 0; i < pattern->count; i++) {
        pattern->words[2 * i] = load_word((const uint8_t *)mask, (Order){0, 0}, size, i);
        pattern->words[2 * i + 1] = load_word((const uint8_t *)bits, (Order){0, 0}, size, i);
    }
    return 1;
}

static int read_pieces(Field *field, PyObject *pieces, Py_ssize_t bits)
{
    Py_ssize_t lowest = bits, highest = 0;
    REQUIRE(0 <= field->count && field->count <= bits);
    REQUIRE(-8 * MOST_BYTES <= field->step && field->step <= 8 * MOST_BYTES);
    REQUIRE((field->piece_count = PyTuple_GET_SIZE(pieces)) > 0);
    REQUIRE(field->pieces = zeroed(field->piece_count, sizeof(Piece)));
    for (Py_ssize_t i = 0; i < field->piece_count; i++) {
        Piece *piece = field->pieces + i;
        PyObject *item = PyTuple_GET_ITEM(pieces, i);
        REQUIRE(PyTuple_Check(item) && PyArg_ParseTuple(item, "nn", &piece->start, &piece->width));
        REQUIRE(0 < piece->width && piece->width <= bits - field->width);
        REQUIRE(0 <= piece->start && piece->start <= bits - piece->width);
        field->width += piece->width;
        lowest = Py_MIN(lowest, piece->start);
        highest = Py_MAX(highest, piece->start + piece->width - 1);
    }
    int64_t reach = (int64_t)(element_count(field) - 1) * field->step;
    REQUIRE(lowest + reach >= 0 && highest + reach < bits);
    field->first_word = (Py_ssize_t)(lowest + Py_MIN(reach, 0)) / 64;
    field->last_word = (Py_ssize_t)(highest + Py_MAX(reach, 0)) / 64;
    field->start = field->pieces[0].start;
    field->mask = low_ones((int)Py_MIN(field->width, 64));
    return 1;
}

static int read_coding(Coding *coding, int code, int is_signed, Py_ssize_t width)
{
    REQUIRE(BINARY <= code && code <= ONES_COMPLEMENT && 0 < width && width <= 64);
    *coding = (Coding){(Code)code, (int)width, is_signed ? (uint64_t)1 << (width - 1) : 0};
    return 1;
}

/* None leaves no set. A condition's width is its selector's, which link_conditions puts in. */
static int read_number_set(NumberSet *set, PyObject *spec, Py_ssize_t width)
{
    int code, is_signed;
    PyObject *ends;
    if (spec == Py_None)
        return 1;
    REQUIRE(PyTuple_Check(spec) && PyTuple_GET_SIZE(spec) == 3);
    REQUIRE(PyArg_ParseTuple(spec, "ipO!", &code, &is_signed, &PyTuple_Type, &ends));
    REQUIRE(read_coding(&set->coding, code, is_signed, width));
    set->count = PyTuple_GET_SIZE(ends) / 2;
    REQUIRE(set->intervals = zeroed(set->count, sizeof(Interval)));
    set->intervals[0] = (Interval){1, 0}; /* An empty set is searched as this. */
    for (Py_ssize_t i = 0; i < set->count; i++) {
        set->intervals[i].low = PyLong_AsUnsignedLongLong(PyTuple_GET_ITEM(ends, 2 * i));
        REQUIRE(!PyErr_Occurred());
        set->intervals[i].high = PyLong_AsUnsignedLongLong(PyTuple_GET_ITEM(ends, 2 * i + 1));
        REQUIRE(!PyErr_Occurred());
    }
    return 1;
}

static int read_conditions(Field *field, PyObject *when)
{
    REQUIRE(field->when = zeroed(PyTuple_GET_SIZE(when), sizeof(Condition)));
    while (field->when_count < PyTuple_GET_SIZE(when)) {
        PyObject *item = PyTuple_GET_ITEM(when, field->when_count), *numbers;
        Condition *condition = field->when + field->when_count++;
        REQUIRE(PyTuple_Check(item) && PyArg_ParseTuple(item, "nO", &condition->index, &numbers));
        REQUIRE(read_number_set(&condition->numbers, numbers, 1));
    }
    return 1;
}

static int read_coefficients(Field *field, PyObject *coefficients)
{
    field->coefficient_count = PyTuple_GET_SIZE(coefficients);
    REQUIRE(field->coefficients = zeroed(field->coefficient_count, sizeof(double)));
    for (Py_ssize_t i = 0; i < field->coefficient_count; i++) {
        field->coefficients[i] = PyFloat_AsDouble(PyTuple_GET_ITEM(coefficients, i));
        REQUIRE(!PyErr_Occurred());
    }
    return 1;
}

static int check_nested(const Engine *engine, const Field *field)
{
    REQUIRE(field->inner && 0 <= field->pad && field->pad < 8);
    Py_ssize_t size = field->inner->size;
    REQUIRE(field->inner->depth < MOST_DEPTH && is_order_for(field->order, size));
    REQUIRE(field->width + field->pad <= 8 * size && 8 * size < field->width + 8);
    if (field->address == -1)
        return 1;
    REQUIRE(-MOST_BYTES <= field->address_step && field->address_step <= MOST_BYTES);
    REQUIRE(0 <= field->address && field->address <= engine->size - size);
    int64_t last = field->address + (int64_t)(element_count(field) - 1) * field->address_step;
    REQUIRE(0 <= last && last <= engine->size - size);
    return 1;
}

static int check_kind(const Engine *engine, Field *field)
{
    switch (field->kind) {
    case INTEGER:
        REQUIRE(field->width <= 64 && field->grid > 0);
        return 1;
    case BOOL:
        REQUIRE(field->width <= 64);
        return 1;
    case POW2:
        REQUIRE(field->width <= 6);
        return 1;
    case SCALED:
        REQUIRE(field->width <= 52);
        return 1;
    case POLYNOMIAL:
        REQUIRE(field->width <= 52 && field->coefficient_count > 0);
        REQUIRE(-(1LL << 52) <= field->least_stored && field->most_stored < 1LL << 52);
        REQUIRE(field->least_stored <= field->most_stored);
        return 1;
    case FLOAT: {
        REQUIRE(0 < field->fraction_bits && field->fraction_bits <= 52);
        Py_ssize_t exponent_bits = field->width - 1 - field->fraction_bits;
        REQUIRE(2 <= exponent_bits && (exponent_bits <= 8 || (field->width == 64 && exponent_bits == 11)));
        REQUIRE(field->max_finite <= field->mask >> 1);
        field->bias = (1 << (exponent_bits - 1)) - 1;
        return 1;
    }
    case BYTES:
        REQUIRE(field->width % 8 == 0 && is_order_for(field->order, field->width / 8));
        return 1;
    case NESTED:
        return check_nested(engine, field);
    case OTHER:
        return 1;
    }
    return 0;
}

/* What lets the commonest fields skip most tests. */
static void find_shortcuts(Field *field)
{
    field->plain = field->kind == INTEGER && field->coding.code == BINARY && field->piece_count == 1 &&
                   !field->count && !field->when_count && !field->members && !field->nullable;
    int fits = field->negative || (field->least <= INT64_MAX && field->mask <= INT64_MAX - field->least);
    field->unit_steps = field->plain && field->grid == 1 && fits;
    field->others[0] = field->others[1] = UINT64_MAX;
    put_bits(field->others, field->start % 64, field->mask, 0);
}

int read_field(const Engine *engine, Field *field, PyObject *spec, PyObject *no_args)
{
    static char *keys[] = {"name", "pieces", "kind", "coding", "grid", "members", "labels",
        "factors", "polynomial", "format", "order", "inner", "pad", "address", "count", "step",
        "when", "preset", "hidden", "nullable", "python_nones", "missing", "constant", "allowed",
        "bcd_checked", "inner_checked", "checksum_checked", "python_checks", NULL};
    PyObject *name, *pieces, *members = NULL, *labels = NULL, *coefficients = NULL, *inner = NULL;
    PyObject *when = NULL, *preset = Py_None, *missing = Py_None, *constant = Py_None, *allowed = Py_None;
    unsigned long long least = 0, grid = 1, max_finite = 0, least_missing = 0;
    int kind, code = BINARY, is_signed = 0, falling = 0, rounding = 0;
    field->address = -1;
    REQUIRE(PyDict_Check(spec));
    REQUIRE(PyArg_ParseTupleAndKeywords(no_args, spec,
        "UO!i|(ip)(KKpp)O!O!(dd)(O!iLL)(iKi)(pi)O!i(nn)nnO!Oppp(OK)OOpppp", keys,
        &name, &PyTuple_Type, &pieces, &kind, &code, &is_signed,
        &least, &grid, &falling, &field->negative, &PyDict_Type, &members, &PyDict_Type, &labels,
        &field->scale, &field->offset,
        &PyTuple_Type, &coefficients, &field->slope, &field->least_stored, &field->most_stored,
        &field->fraction_bits, &max_finite, &rounding, &field->order.reverse, &field->order.flip,
        &EngineType, &inner, &field->pad, &field->address, &field->address_step,
        &field->count, &field->step, &PyTuple_Type, &when, &preset, &field->hidden,
        &field->nullable, &field->python_nones, &missing, &least_missing, &constant, &allowed,
        &field->bcd_checked, &field->inner_checked, &field->checksum_checked, &field->python_checks));
    REQUIRE(field->name = PyUnicode_FromObject(name));
    PyUnicode_InternInPlace(&field->name);
    field->members = Py_XNewRef(members);
    field->labels = Py_XNewRef(labels);
    field->inner = (Engine *)Py_XNewRef(inner);
    REQUIRE(OTHER <= kind && kind <= POLYNOMIAL && NEAREST_EVEN <= rounding && rounding <= DOWN);
    REQUIRE(inner ? kind == NESTED : !field->inner_checked);
    field->kind = (Kind)kind;
    field->rounding = (Rounding)rounding;
    field->least = least, field->grid = grid, field->max_finite = max_finite;
    REQUIRE(!coefficients || read_coefficients(field, coefficients));
    REQUIRE(read_pieces(field, pieces, 8 * engine->size) && check_kind(engine, field));
    REQUIRE(field->width > 64 ? !field->bcd_checked : read_coding(&field->coding, code, is_signed, field->width));
    REQUIRE(!when || read_conditions(field, when));
    REQUIRE(read_pattern(&field->preset, preset, field->first_word, field->last_word));
    REQUIRE(read_pattern(&field->constant, constant, field->first_word, field->last_word));
    REQUIRE(read_number_set(&field->allowed, allowed, field->width));
    REQUIRE(read_number_set(&field->missing, missing, field->width));
    REQUIRE(!field->nullable || field->python_nones || field->missing.intervals);

    field->least_missing = least_missing & field->mask;
    field->flip = field->coding.sign ^ (falling ? field->mask : 0);
    field->checked = field->constant.count || field->allowed.intervals || field->bcd_checked || field->inner_checked;
    find_shortcuts(field);
    return 1;
}

void free_field(Field *field)
{
    for (Py_ssize_t i = 0; i < field->when_count; i++)
        PyMem_Free(field->when[i].numbers.intervals);
    PyMem_Free(field->when);
    PyMem_Free(field->pieces);
    PyMem_Free(field->coefficients);
    PyMem_Free(field->preset.words);
    PyMem_Free(field->constant.words);
    PyMem_Free(field->allowed.intervals);
    PyMem_Free(field->missing.intervals);
    Py_XDECREF(field->name);
    Py_XDECREF(field->members);
    Py_XDECREF(field->labels);
    Py_XDECREF(field->inner);
}
