/* The choice of instruction set. */
#include "module.h"
#include "program.h"

static const Variant *variants[3];
static size_t variant_count;
const Variant *chosen_variant;

static PyObject *list_variants(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    PyObject *names = PyTuple_New(variant_count);
    for (size_t i = 0; names && i < variant_count; i++) {
        PyObject *name = PyUnicode_FromString(variants[i]->name);
        if (name)
            PyTuple_SET_ITEM(names, i, name);
        else
            Py_CLEAR(names);
    }
    return names;
}

static PyObject *use_variant(PyObject *Py_UNUSED(module), PyObject *name)
{
    for (size_t i = 0; i < variant_count && PyUnicode_Check(name); i++) {
        if (!PyUnicode_CompareWithASCIIString(name, variants[i]->name)) {
            chosen_variant = variants[i];
            Py_RETURN_NONE;
        }
    }
    return PyErr_Format(PyExc_ValueError, "this processor has no variant %R", name);
}

static PyMethodDef functions[] = {
    {"variants", list_variants, METH_NOARGS, "Those this processor runs; the last is the default."},
    {"use", use_variant, METH_O, "Choose a variant, for a test or a benchmark."},
    {"check_rows", check_rows, METH_VARARGS, "(engine, rows, verdicts, start, stop) writes a Checked for each row."},
    {0},
};

int add_columns(PyObject *module)
{
    variant_count = usable_variants(variants);
    chosen_variant = variants[variant_count - 1];
    return !PyModule_AddFunctions(module, functions) && !PyModule_AddType(module, &ProgramType);
}
