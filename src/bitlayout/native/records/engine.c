/* The Engine type. A call that ends in DEFER is repeated on the Python engine. */
#include "module.h"
#include "pack.h"
#include "record.h"
#include "rules.h"
#include "unpack.h"

#include <structmember.h>

#define METHOD(name) \
    static PyObject *name(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names)

#define FINISH(name, outcome, result) \
    (UNLIKELY((outcome) == DEFER) ? repeat_in_python(((Engine *)self)->python, #name, args, count, names) : (result))

/* By its interned name, which the type's attribute cache knows. */
static PyObject *method_of(PyObject *object, const char *name)
{
    PyObject *interned = PyUnicode_InternFromString(name);
    PyObject *method = interned ? PyObject_GetAttr(object, interned) : NULL;
    Py_XDECREF(interned);
    return method;
}

PyObject *call_python(PyObject *object, const char *name, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *args = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *method = args ? method_of(object, name) : NULL;
    PyObject *result = method ? PyObject_Call(method, args, NULL) : NULL;
    Py_XDECREF(method);
    Py_XDECREF(args);
    return result;
}

PyObject *repeat_in_python(PyObject *python, const char *name, PyObject *const *args, Py_ssize_t count, PyObject *names)
{
    PyObject *method = method_of(python, name);
    PyObject *result = method ? PyObject_Vectorcall(method, args, count, names) : NULL;
    Py_XDECREF(method);
    return result;
}

/* True for a contiguous buffer of plain items. Python explains, or takes, the rest. */
HOT int open_buffer(PyObject *object, Py_buffer *view)
{
    if (LIKELY(PyBytes_CheckExact(object))) {
        view->obj = NULL;
        view->buf = PyBytes_AS_STRING(object);
        view->len = PyBytes_GET_SIZE(object);
        view->readonly = 1;
        return 1;
    }
    if (PyObject_GetBuffer(object, view, PyBUF_FULL_RO))
        return PyErr_Clear(), 0;
    if (PyBuffer_IsContiguous(view, 'C') && !(view->format && strchr(view->format, 'O')))
        return 1;
    PyBuffer_Release(view);
    return 0;
}

HOT void close_buffer(Py_buffer *view)
{
    if (view->obj)
        PyBuffer_Release(view);
}

/* The record at `offset`; with no offset, the buffer must be exactly one record. */
HOT uint8_t *locate(const Engine *engine, const Py_buffer *view, PyObject *offset)
{
    if (!offset)
        return view->len == engine->size ? view->buf : NULL;
    int overflow = 1;
    long long start = PyLong_CheckExact(offset) ? PyLong_AsLongLongAndOverflow(offset, &overflow) : 0;
    return !overflow && 0 <= start && start <= view->len - engine->size ? (uint8_t *)view->buf + start : NULL;
}

/* Checks the record and, if `values` is given, reads its fields. */
HOT Outcome examine(const Engine *engine, const uint8_t *data, Form form, PyObject **values)
{
    Scratch image;
    if (!scratch_open(&image, engine->words))
        return DEFER;
    load_image(image.words, data, engine->order, engine->size);
    Outcome outcome = engine->checks ? check_image(engine, image.words) : DONE;
    if (outcome == DONE && values && !(*values = read_fields(engine, image.words, form)))
        outcome = FAILED;
    scratch_close(&image);
    return outcome;
}

HOT Outcome to_record(PyObject *self, PyObject *buffer, PyObject *offset, PyObject **record)
{
    const Engine *engine = (Engine *)self;
    Py_buffer view;
    if (engine->python_reads || !open_buffer(buffer, &view))
        return DEFER;
    const uint8_t *data = locate(engine, &view, offset);
    *record = data ? record_of((Engine *)self, data) : NULL;
    close_buffer(&view);
    if (!*record)
        return data ? FAILED : DEFER;
    /* The copy is what gets checked, in case the buffer is changing. */
    Outcome outcome = engine->checks ? examine(engine, ((Record *)*record)->data, AS_TUPLE, NULL) : DONE;
    if (outcome != DONE)
        Py_CLEAR(*record);
    return outcome;
}

HOT Outcome to_values(PyObject *self, PyObject *buffer, Form form, PyObject **values)
{
    const Engine *engine = (Engine *)self;
    Py_buffer view;
    if (engine->python_reads || !open_buffer(buffer, &view))
        return DEFER;
    const uint8_t *data = locate(engine, &view, NULL);
    Outcome outcome = data ? examine(engine, data, form, values) : DEFER;
    close_buffer(&view);
    return outcome;
}

METHOD(unpack)
{
    PyObject *record = NULL;
    return FINISH(unpack, count == 1 && !names ? to_record(self, args[0], NULL, &record) : DEFER, record);
}

METHOD(unpack_from)
{
    PyObject *record = NULL;
    int by_keyword = count == 1 && names && PyTuple_GET_SIZE(names) == 1 &&
                     !PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "offset");
    Outcome outcome = DEFER;
    if (by_keyword || (!names && (count == 1 || count == 2)))
        outcome = to_record(self, args[0], by_keyword || count == 2 ? args[1] : small_ints[0], &record);
    return FINISH(unpack_from, outcome, record);
}

METHOD(unpack_tuple)
{
    PyObject *values = NULL;
    return FINISH(unpack_tuple, count == 1 && !names ? to_values(self, args[0], AS_TUPLE, &values) : DEFER, values);
}

METHOD(unpack_dict)
{
    PyObject *values = NULL;
    return FINISH(unpack_dict, count == 1 && !names ? to_values(self, args[0], AS_DICT, &values) : DEFER, values);
}

/* `args` are those of pack(). */
HOT Outcome to_bytes(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names, PyObject **bytes)
{
    Arguments arguments = {.names = names, .keywords = names ? args + count : NULL};
    if (count == 1 && PyDict_CheckExact(args[0]))
        arguments.mapping = args[0];
    else if (count == 1 && args[0] != Py_None)
        arguments.base = args[0];
    return count <= 1 ? pack_record((Engine *)self, &arguments, bytes) : DEFER;
}

METHOD(pack)
{
    PyObject *bytes = NULL;
    return FINISH(pack, to_bytes(self, args, count, names, &bytes), bytes);
}

METHOD(pack_tuple)
{
    PyObject *bytes = NULL;
    Outcome outcome = DEFER;
    if (count == 1 && !names && !PyDict_CheckExact(args[0]))
        outcome = pack_record((Engine *)self, &(Arguments){.sequence = args[0]}, &bytes);
    return FINISH(pack_tuple, outcome, bytes);
}

METHOD(pack_into)
{
    const Engine *engine = (Engine *)self;
    PyObject *bytes = NULL;
    Py_buffer view;
    Outcome outcome = count >= 2 ? to_bytes(self, args + 2, count - 2, names, &bytes) : DEFER;
    if (outcome == FAILED)
        return NULL;
    uint8_t *target = NULL;
    if (outcome == DONE && open_buffer(args[0], &view)) {
        if (!view.readonly && (target = locate(engine, &view, args[1])))
            memcpy(target, PyBytes_AS_STRING(bytes), engine->size);
        close_buffer(&view);
    }
    Py_XDECREF(bytes);
    return FINISH(pack_into, target ? DONE : DEFER, Py_NewRef(Py_None));
}

static PyObject *engine_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    Engine *engine = (Engine *)type->tp_alloc(type, 0);
    if (!engine)
        return NULL;
    /* Hidden from the collector, and so from gc.get_objects(), until its plan is checked. */
    PyObject_GC_UnTrack(engine);
    if (plan_read(engine, args, keywords))
        PyObject_GC_Track(engine);
    else
        Py_CLEAR(engine);
    return (PyObject *)engine;
}

static int engine_traverse(PyObject *self, visitproc visit, void *arg)
{
    return plan_traverse((Engine *)self, visit, arg);
}

static void engine_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    Py_TRASHCAN_BEGIN(self, engine_dealloc)
    plan_free((Engine *)self);
    Py_TYPE(self)->tp_free(self);
    Py_TRASHCAN_END
}

#define ENTRY(name, signature) \
    {#name, (PyCFunction)(void (*)(void))name, METH_FASTCALL | METH_KEYWORDS, \
        #name "($self, " signature ")\n--\n\nSee `Codec." #name "`."}

static PyMethodDef engine_methods[] = {
    ENTRY(unpack, "/, data"),
    ENTRY(unpack_from, "/, buffer, offset=0"),
    ENTRY(unpack_tuple, "/, data"),
    ENTRY(unpack_dict, "/, data"),
    ENTRY(pack, "values=None, /, **fields"),
    ENTRY(pack_tuple, "/, values"),
    ENTRY(pack_into, "buffer, offset, values=None, /, **fields"),
    {0},
};

static PyMemberDef engine_members[] = {
    {"python", T_OBJECT_EX, offsetof(Engine, python), READONLY, NULL},
    {"python_reads", T_BOOL, offsetof(Engine, python_reads), READONLY, NULL},
    {"python_checks", T_BOOL, offsetof(Engine, python_checks), READONLY, NULL},
    {0},
};

PyTypeObject EngineType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "bitlayout._native.Engine",
    .tp_basicsize = sizeof(Engine),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = engine_new,
    .tp_traverse = engine_traverse,
    .tp_dealloc = engine_dealloc,
    .tp_methods = engine_methods,
    .tp_members = engine_members,
};

int add_records(PyObject *module)
{
    for (size_t i = 0; i < Py_ARRAY_LENGTH(small_ints); i++)
        if (!(small_ints[i] = PyLong_FromSize_t(i)))
            return 0;
    return !PyModule_AddFunctions(module, storage_functions) && !PyModule_AddType(module, &EngineType) &&
           !PyModule_AddType(module, &RecordType);
}
