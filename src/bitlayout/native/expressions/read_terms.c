/* Reads a term, refusing any that the evaluator could not run, whoever wrote it. */
#include "terms.h"

#include <math.h>

#define MOST_DEPTH 256

static int read_integer(Integer *number, PyObject *spec)
{
    unsigned long long low;
    int is_negative;
    REQUIRE(PyArg_ParseTuple(spec, "Kp", &low, &is_negative));
    *number = (Integer){low, -is_negative};
    return 1;
}

static int read_constant(Term *term, PyObject *spec)
{
    Value *value = &term->constant.value;
    PyObject *stated;
    int kind;
    REQUIRE(PyTuple_Check(spec) && PyArg_ParseTuple(spec, "iO", &kind, &stated));
    value->kind = (ValueKind)kind;
    if (kind == AN_INTEGER) {
        REQUIRE(PyTuple_Check(stated) && read_integer(&value->integer, stated));
    } else if (kind == A_FLOAT) {
        REQUIRE(PyFloat_Check(stated) && !isnan(value->real = PyFloat_AS_DOUBLE(stated)));
    } else {
        REQUIRE((kind == SOME_BYTES || kind == SOME_TEXT) && PyBytes_Check(stated));
        term->constant.owner = Py_NewRef(stated);
        value->bytes = (Bytes){(const uint8_t *)PyBytes_AS_STRING(stated), PyBytes_GET_SIZE(stated)};
    }
    return 1;
}

int read_path(Path *path, PyObject *spec)
{
    REQUIRE(PyTuple_Check(spec) && PyTuple_GET_SIZE(spec) <= MOST_KEYS);
    Key *key = PyMem_Calloc(PyTuple_GET_SIZE(spec) + 1, sizeof(Key));
    REQUIRE(path->keys = key);
    for (; path->count < PyTuple_GET_SIZE(spec); path->count++, key++) {
        PyObject *step = PyTuple_GET_ITEM(spec, path->count);
        if (PyUnicode_Check(step)) {
            REQUIRE(key->name = PyUnicode_FromObject(step));
            PyUnicode_InternInPlace(&key->name);
        } else {
            REQUIRE((key->index = PyLong_AsLongLong(step)) >= 0);
        }
    }
    return 1;
}

static int read_reading(Term *term, PyObject *spec)
{
    PyObject *path;
    int measure;
    REQUIRE(PyTuple_Check(spec) && PyArg_ParseTuple(spec, "iiO", &term->reading.start, &measure, &path));
    REQUIRE(AT_ITEM <= term->reading.start && ITS_VALUE <= measure && measure <= ITS_POPCOUNT);
    term->reading.measure = (Measure)measure;
    REQUIRE(read_path(&term->reading.path, path));
    Py_ssize_t indices = 0;
    for (Py_ssize_t i = 0; i < term->reading.path.count; i++)
        indices += !term->reading.path.keys[i].name;
    REQUIRE(indices == term->count);
    return 1;
}

static int has_its_operands(const Term *term)
{
    Operator operator = term->operator;
    if (operator < AMONG)
        return term->count == (operator < NEGATE ? 0 : operator < ADD ? 1 : operator < CONDITIONAL ? 2 : 3);
    for (Py_ssize_t i = 1; i < term->count; i++)
        if (term->operands[i].operator != CONSTANT)
            return 0;
    return operator == AMONG ? term->count > 0 : term->count % 2;
}

static int read_nested(Term *term, PyObject *spec, int depth)
{
    PyObject *operands, *details;
    int operator;
    REQUIRE(depth < MOST_DEPTH && PyTuple_Check(spec));
    REQUIRE(PyArg_ParseTuple(spec, "iO!O", &operator, &PyTuple_Type, &operands, &details));
    REQUIRE(IN_PYTHON <= operator && operator <= BETWEEN);
    term->operator = (Operator)operator;
    if (PyTuple_GET_SIZE(operands))
        REQUIRE(term->operands = PyMem_Calloc(PyTuple_GET_SIZE(operands), sizeof(Term)));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(operands); i++)
        REQUIRE(read_nested(term->operands + term->count++, PyTuple_GET_ITEM(operands, i), depth + 1));
    if (operator == READING)
        return read_reading(term, details);
    REQUIRE(has_its_operands(term));
    if (operator == SELECTED && details != Py_None) {
        term->selected.is_single = 1;
        term->selected.raw = PyLong_AsUnsignedLongLong(details);
        REQUIRE(!PyErr_Occurred());
    }
    return operator != CONSTANT || read_constant(term, details);
}

int read_term(Term *term, PyObject *spec) { return read_nested(term, spec, 0); }

int read_terms(TermList *list, PyObject *specs)
{
    REQUIRE(PyTuple_Check(specs));
    if (PyTuple_GET_SIZE(specs))
        REQUIRE(list->terms = PyMem_Calloc(PyTuple_GET_SIZE(specs), sizeof(Term)));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(specs); i++)
        REQUIRE(read_term(list->terms + list->count++, PyTuple_GET_ITEM(specs, i)));
    return 1;
}

void free_path(Path *path)
{
    for (Py_ssize_t i = 0; i < path->count; i++)
        Py_XDECREF(path->keys[i].name);
    PyMem_Free((void *)path->keys);
}

void free_term(Term *term)
{
    free_terms(&(TermList){term->operands, term->count});
    if (term->operator == CONSTANT)
        Py_XDECREF(term->constant.owner);
    else if (term->operator == READING)
        free_path(&term->reading.path);
}

void free_terms(TermList *list)
{
    for (Py_ssize_t i = 0; i < list->count; i++)
        free_term(list->terms + i);
    PyMem_Free(list->terms);
}
