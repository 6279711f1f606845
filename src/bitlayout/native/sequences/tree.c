/* The Tree type. A call that C does not finish is repeated on the Python engine, or else gives None. */
#include "module.h"
#include "objects.h"
#include "tree_parts.h"

#define METHOD(name) \
    static PyObject *name(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names)

#define FINISH(name, result) \
    (LIKELY(result) || !is_for_python() ? (result) : repeat_in_python(((Tree *)self)->python, #name, args, count, names))

HOT Bytes bytes_of(const Py_buffer *view) { return (Bytes){view->buf, view->len}; }

static PyObject *values_in(const Tree *tree, Bytes data, Form form)
{
    Walk walk;
    Part *root;
    walk_open(&walk, 1);
    walk_over(&walk, data);
    int is_whole = walk_record(&walk, tree, 0, data.size, &root) == WALKED && (root->end / 8 == data.size || tree->takes_window);
    PyObject *values = is_whole ? part_value(&walk, root, form) : NULL;
    walk_close(&walk);
    return values;
}

/* Any buffer but bytes might change between its checks and its values, so Python copies it first. */
static PyObject *to_values(const Tree *tree, PyObject *buffer, Form form)
{
    Py_buffer view;
    if (LIKELY(PyBytes_CheckExact(buffer)))
        return values_in(tree, (Bytes){(const uint8_t *)PyBytes_AS_STRING(buffer), PyBytes_GET_SIZE(buffer)}, form);
    PyObject *own = call_python(tree->python, "own_bytes", "(O)", buffer), *values = NULL;
    if (own && !PyObject_GetBuffer(own, &view, PyBUF_SIMPLE)) {
        values = values_in(tree, bytes_of(&view), form);
        PyBuffer_Release(&view);
    }
    Py_XDECREF(own);
    return values;
}

METHOD(unpack_dict)
{
    PyObject *values = count == 1 && !names ? to_values((Tree *)self, args[0], AS_DICT) : NULL;
    return FINISH(unpack_dict, values);
}

METHOD(unpack_tuple)
{
    PyObject *values = count == 1 && !names ? to_values((Tree *)self, args[0], AS_TUPLE) : NULL;
    return FINISH(unpack_tuple, values);
}

METHOD(pack)
{
    PyObject *bytes = NULL, *none = Py_None;
    if (names && PyTuple_GET_SIZE(names))
        bytes = count ? NULL : pack_objects((Tree *)self, args, names);
    else if (!count || (count == 1 && (PyDict_CheckExact(args[0]) || args[0] == Py_None)))
        bytes = pack_objects((Tree *)self, count ? args : &none, NULL);
    return FINISH(pack, bytes);
}

METHOD(pack_tuple)
{
    int is_plain = count == 1 && !names && (PyTuple_Check(args[0]) || PyList_CheckExact(args[0]));
    PyObject *bytes = is_plain ? pack_objects((Tree *)self, args, NULL) : NULL;
    return FINISH(pack_tuple, bytes);
}

static PyObject *located(Walk *walk, const Part *root, PyTypeObject *cls, PyObject *source)
{
    /* Python's walker follows the seeks, and must then have counted all that goes against the limits. */
    if (walk->tree->has_seeks && (walk->empty_parts || walk->sought_bytes))
        return NULL;
    walk->checks = 0;
    return python_parts(walk, root, cls, source);
}

static PyObject *walk(PyObject *self, PyObject *args)
{
    Py_buffer view;
    Py_ssize_t start, stop;
    PyObject *cls = NULL, *source = Py_None, *found = NULL;
    int may_check = 1;
    if (!PyArg_ParseTuple(args, "y*nn|pO!O", &view, &start, &stop, &may_check, &PyType_Type, &cls, &source))
        return NULL;
    Walk walk;
    Part *root;
    walk_open(&walk, 1);
    walk_over(&walk, bytes_of(&view));
    walk.may_check = may_check;
    if (0 <= start && start <= stop && start <= view.len && stop - view.len <= PY_SSIZE_T_MAX / 256) {
        walk.slack = Py_MAX(stop - view.len, 0);
        if (walk_record(&walk, (Tree *)self, start, Py_MIN(stop, view.len), &root) == WALKED)
            found = cls ? located(&walk, root, (PyTypeObject *)cls, source) : PyLong_FromLongLong(root->end / 8);
    }
    walk_close(&walk);
    PyBuffer_Release(&view);
    return found || !is_for_python() ? found : Py_NewRef(Py_None);
}

static PyObject *reader(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
    Py_ssize_t slack = count == 2 && PyBytes_CheckExact(args[0]) ? PyLong_AsSsize_t(args[1]) : -1;
    int is_plain = 0 <= slack && slack <= PY_SSIZE_T_MAX / 256 && !((Tree *)self)->has_seeks;
    PyObject *found = is_plain ? root_reader((Tree *)self, args[0], slack) : NULL;
    return found || !is_for_python() ? found : Py_NewRef(Py_None);
}

static PyObject *tree_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    Tree *tree = (Tree *)type->tp_alloc(type, 0);
    if (!tree)
        return NULL;
    /* Hidden from the collector, and so from gc.get_objects(), until it is checked. */
    PyObject_GC_UnTrack(tree);
    if (tree_read(tree, args))
        PyObject_GC_Track(tree);
    else
        Py_CLEAR(tree);
    return (PyObject *)tree;
}

static int tree_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((Tree *)self)->spec);
    return 0;
}

static void tree_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    tree_free((Tree *)self);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *nodes(PyObject *self, PyObject *Py_UNUSED(ignored))
{
    const Tree *tree = (Tree *)self;
    PyObject *nodes = PyTuple_New(tree->node_count);
    for (Py_ssize_t i = 0; nodes && i < tree->node_count; i++)
        PyTuple_SET_ITEM(nodes, i, Py_NewRef(tree->nodes[i].python));
    return nodes;
}

#define ENTRY(name, signature) \
    {#name, (PyCFunction)(void (*)(void))name, METH_FASTCALL | METH_KEYWORDS, \
        #name "($self, " signature ")\n--\n\nSee `Codec." #name "`."}

static PyMethodDef tree_methods[] = {
    ENTRY(unpack_tuple, "/, data"),
    ENTRY(unpack_dict, "/, data"),
    ENTRY(pack, "values=None, /, **fields"),
    ENTRY(pack_tuple, "/, values"),
    {"walk", walk, METH_VARARGS,
     "walk(data, start, stop, may_check=True, part_class=None, source=None)\n\n"
     "The byte at which a record ends, or None if Python must walk it. With a class, it gives the\n"
     "record's parts instead."},
    {"reader", (PyCFunction)(void (*)(void))reader, METH_FASTCALL,
     "reader(data, slack)\n\nA Reader of a record that has been checked, or None if Python must read it."},
    {"nodes", nodes, METH_NOARGS, "The compiler's nodes, in the order of their numbers in C."},
    {0},
};

PyTypeObject TreeType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "bitlayout._native.Tree",
    .tp_basicsize = sizeof(Tree),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = tree_new,
    .tp_traverse = tree_traverse,
    .tp_dealloc = tree_dealloc,
    .tp_methods = tree_methods,
};

int add_sequences(PyObject *module)
{
    return intern_part_names() && !PyModule_AddType(module, &TreeType) && !PyModule_AddType(module, &ReaderType);
}
