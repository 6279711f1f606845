#include "record.h"

#include "values.h"

#include <stddef.h>

static Record *record_alloc(PyTypeObject *cls, PyObject *engine, Py_ssize_t room)
{
    Record *record = (Record *)cls->tp_alloc(cls, room);
    if (record)
        record->engine = Py_NewRef(engine);
    return record;
}

PyObject *record_new(PyTypeObject *cls, PyObject *engine, const void *data, Py_ssize_t size)
{
    Record *record = record_alloc(cls, engine, size);
    if (record) {
        record->data = (uint8_t *)record + offsetof(Record, own);
        copy_bytes(record->data, data, size);
        record->size = (int32_t)size;
    }
    return (PyObject *)record;
}

/* Whether a dead record is nothing but its bytes. Its class may have gained a __del__ at any time. */
HOT int is_reusable(const Record *record, const Engine *engine)
{
    return engine->keeps_spare && Py_TYPE(record) == engine->cls && Py_SIZE(record) == engine->size &&
           !record->owner && !record->overlays && !engine->cls->tp_finalize;
}

PyObject *record_within(Record *outer, Engine *engine, Py_ssize_t address)
{
    Record *record = record_alloc(engine->cls, (PyObject *)engine, 0);
    if (record) {
        record->owner = Py_NewRef(outer);
        record->data = outer->data + address;
        record->size = (int32_t)engine->size;
        record->read_only = outer->read_only;
    }
    return (PyObject *)record;
}

/* An overlaid view is not visited: the collector must never clear one that is still exported. */
static int record_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((Record *)self)->engine);
    Py_VISIT(((Record *)self)->owner);
    return 0;
}

static void record_dealloc(PyObject *self)
{
    Record *record = (Record *)self;
    Engine *engine = (Engine *)record->engine;
    PyObject_GC_UnTrack(self);
    if (engine && Py_IS_TYPE(engine, &EngineType) && !engine->spare && is_reusable(record, engine)) {
        engine->spare = self;
        Py_DECREF(engine);
        return;
    }
    if (record->overlays)
        PyBuffer_Release((Py_buffer *)((char *)record + offsetof(Record, own)));
    Py_XDECREF(record->owner);
    Py_XDECREF(record->engine);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *ask_python(PyObject *self, const char *method, PyObject *name, PyObject *value)
{
    PyObject *engine = ((Record *)self)->engine;
    if (Py_IS_TYPE(engine, &EngineType))
        engine = ((Engine *)engine)->python;
    return call_python(engine, method, value ? "(OOO)" : "(OO)", self, name, value);
}

HOT Outcome try_get(PyObject *self, PyObject *name, int as_attribute, PyObject **value)
{
    const Engine *engine = native_engine((Record *)self);
    const Field *field = engine ? find_field(engine, name) : NULL;
    if (!field || (as_attribute && field->hidden))
        return DEFER;
    Outcome outcome;
    Py_BEGIN_CRITICAL_SECTION(holder_of((Record *)self));
    outcome = get_field(engine, (Record *)self, field, value);
    Py_END_CRITICAL_SECTION();
    return outcome;
}

/* The commonest assignment: an int that fits a plain field, with no checksum to bring up to date. */
HOT int set_plain(const Engine *engine, Record *record, const Field *field, PyObject *value)
{
    const FieldRules *rules = &field->rules;
    uint64_t raw;
    if (!field->shortcuts.plain || engine->reseals || record->read_only || !PyLong_CheckExact(value) ||
        !encode_integer(field, value, &raw))
        return 0;
    if (rules->in_python || (rules->any && (rules->constant.count || !rules->allowed.intervals || !set_holds(&rules->allowed, raw))))
        return 0;
    store_bits(record->data, engine->order, engine->size, field->site.start, field->site.mask, raw);
    return 1;
}

HOT Outcome try_set(PyObject *self, PyObject *name, int as_attribute, PyObject *value)
{
    if (!value) {
        PyErr_SetString(as_attribute ? PyExc_AttributeError : PyExc_TypeError, "a field can't be deleted");
        return FAILED;
    }
    const Engine *engine = native_engine((Record *)self);
    const Field *field = engine ? find_field(engine, name) : NULL;
    if (!field || (as_attribute && field->hidden))
        return DEFER;
    Outcome outcome;
    Py_BEGIN_CRITICAL_SECTION(holder_of((Record *)self));
    outcome = set_plain(engine, (Record *)self, field, value) ? DONE : set_field(engine, (Record *)self, field, value);
    Py_END_CRITICAL_SECTION();
    return outcome;
}

static PyObject *record_getattr(PyObject *self, PyObject *name)
{
    PyObject *value = NULL;
    if (try_get(self, name, 1, &value) != DEFER)
        return value;
    value = PyObject_GenericGetAttr(self, name);
    if (value || !PyErr_ExceptionMatches(PyExc_AttributeError))
        return value;
    PyErr_Clear();
    return ask_python(self, "get_attribute", name, NULL);
}

static int record_setattr(PyObject *self, PyObject *name, PyObject *value)
{
    Outcome outcome = try_set(self, name, 1, value);
    if (outcome != DEFER)
        return outcome == DONE ? 0 : -1;
    PyObject *was_a_field = ask_python(self, "set_attribute", name, value);
    int status = !was_a_field ? -1 : was_a_field == Py_True ? 0 : PyObject_GenericSetAttr(self, name, value);
    Py_XDECREF(was_a_field);
    return status;
}

static PyObject *record_getitem(PyObject *self, PyObject *name)
{
    PyObject *value = NULL;
    return try_get(self, name, 0, &value) != DEFER ? value : ask_python(self, "get_item", name, NULL);
}

static int record_setitem(PyObject *self, PyObject *name, PyObject *value)
{
    Outcome outcome = try_set(self, name, 0, value);
    if (outcome != DEFER)
        return outcome == DONE ? 0 : -1;
    PyObject *result = ask_python(self, "set_item", name, value);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static PyObject *record_bytes(PyObject *self, PyObject *Py_UNUSED(ignored))
{
    Record *record = (Record *)self;
    if (!record->data)
        return call_python(record->owner, "load", "()");
    PyObject *bytes;
    Py_BEGIN_CRITICAL_SECTION(holder_of(record));
    bytes = PyBytes_FromStringAndSize((const char *)record->data, record->size);
    Py_END_CRITICAL_SECTION();
    return bytes;
}

static PyMappingMethods record_mapping = {NULL, record_getitem, record_setitem};
static PyMethodDef record_methods[] = {{"__bytes__", record_bytes, METH_NOARGS, NULL}, {0}};

PyTypeObject RecordType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "bitlayout._native.RecordBase",
    .tp_basicsize = offsetof(Record, own),
    .tp_itemsize = 1,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = record_traverse,
    .tp_dealloc = record_dealloc,
    .tp_getattro = record_getattr,
    .tp_setattro = record_setattr,
    .tp_as_mapping = &record_mapping,
    .tp_methods = record_methods,
};

static int record_class(PyObject *cls, void *result)
{
    if (!PyType_Check(cls) || !PyType_IsSubtype((PyTypeObject *)cls, &RecordType)) {
        PyErr_SetString(PyExc_TypeError, "needs a record class");
        return 0;
    }
    *(PyObject **)result = cls;
    return 1;
}

static int is_record_size(Py_ssize_t size)
{
    if (size <= 0 || size > INT32_MAX)
        PyErr_SetString(PyExc_ValueError, "no record has this size");
    return !PyErr_Occurred();
}

static PyObject *new_record(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *cls, *engine, *data;
    if (!PyArg_ParseTuple(args, "O&OS", record_class, &cls, &engine, &data) ||
        !is_record_size(PyBytes_GET_SIZE(data)))
        return NULL;
    return record_new((PyTypeObject *)cls, engine, PyBytes_AS_STRING(data), PyBytes_GET_SIZE(data));
}

static PyObject *new_overlay(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *cls, *engine, *memory;
    Py_buffer view;
    if (!PyArg_ParseTuple(args, "O&OO!", record_class, &cls, &engine, &PyMemoryView_Type, &memory) ||
        PyObject_GetBuffer(memory, &view, PyBUF_SIMPLE))
        return NULL;
    Record *record = is_record_size(view.len) ? record_alloc((PyTypeObject *)cls, engine, sizeof view) : NULL;
    if (!record) {
        PyBuffer_Release(&view);
        return NULL;
    }
    record->own.view = view;
    record->overlays = 1;
    record->data = view.buf;
    record->size = (int32_t)view.len;
    record->read_only = (char)view.readonly;
    return (PyObject *)record;
}

static PyObject *new_window(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *cls, *engine, *window;
    if (!PyArg_ParseTuple(args, "O&OO", record_class, &cls, &engine, &window))
        return NULL;
    Record *record = record_alloc((PyTypeObject *)cls, engine, 0);
    if (record)
        record->owner = Py_NewRef(window);
    return (PyObject *)record;
}

static PyObject *runner_of(PyObject *Py_UNUSED(module), PyObject *args)
{
    Record *record;
    return PyArg_ParseTuple(args, "O!", &RecordType, &record) ? Py_NewRef(record->engine) : NULL;
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *record;
    return PyArg_ParseTuple(args, "O!", &RecordType, &record) ? record_bytes(record, NULL) : NULL;
}

static PyObject *store(PyObject *Py_UNUSED(module), PyObject *args)
{
    Record *record;
    PyObject *data, *mask;
    if (!PyArg_ParseTuple(args, "O!SS", &RecordType, &record, &data, &mask))
        return NULL;
    if (!record->data) {
        PyObject *result = call_python(record->owner, "store", "(OO)", data, mask);
        Py_XDECREF(result);
        return result ? Py_NewRef(Py_True) : NULL;
    }
    if (PyBytes_GET_SIZE(data) != record->size || PyBytes_GET_SIZE(mask) != record->size)
        return PyErr_Format(PyExc_ValueError, "the record has %d bytes", (int)record->size);
    Py_BEGIN_CRITICAL_SECTION(holder_of(record));
    for (Py_ssize_t i = 0; i < record->size && !record->read_only; i++) {
        uint8_t bits = (uint8_t)PyBytes_AS_STRING(mask)[i];
        if (bits)
            record->data[i] = (record->data[i] & ~bits) | (PyBytes_AS_STRING(data)[i] & bits);
    }
    Py_END_CRITICAL_SECTION();
    return PyBool_FromLong(!record->read_only);
}

PyMethodDef storage_functions[] = {
    {"new_record", new_record, METH_VARARGS, NULL},
    {"new_overlay", new_overlay, METH_VARARGS, NULL},
    {"new_window", new_window, METH_VARARGS, NULL},
    {"runner_of", runner_of, METH_VARARGS, NULL},
    {"load", load, METH_VARARGS, NULL},
    {"store", store, METH_VARARGS, NULL},
    {0},
};
