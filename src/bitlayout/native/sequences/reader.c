/* The Reader type: one layout of a record that has been walked, whose fields Python asks for one by one. */
#include "objects.h"

#include <structmember.h>

typedef struct Reader {
    PyObject_VAR_HEAD
    struct Reader *root; /* NULL in the root itself, which alone has a tree and a walk */
    PyObject *data, *tree;
    Part *layout;
    Walk walk[];
} Reader;

static Reader *reader_of(Reader *root, PyObject *data, Part *layout)
{
    Reader *reader = PyObject_GC_NewVar(Reader, &ReaderType, root ? 0 : 1);
    if (!reader)
        return NULL;
    reader->root = (Reader *)Py_XNewRef(root);
    reader->data = Py_NewRef(data);
    reader->tree = NULL;
    reader->layout = layout;
    return reader;
}

PyObject *inner_reader(Walk *walk, Part *layout)
{
    Reader *root = (Reader *)((char *)walk - offsetof(Reader, walk)), *reader = reader_of(root, root->data, layout);
    if (reader)
        PyObject_GC_Track(reader);
    return (PyObject *)reader;
}

PyObject *root_reader(Tree *tree, PyObject *data, int64_t slack)
{
    Reader *reader = reader_of(NULL, data, NULL);
    if (!reader)
        return NULL;
    Walk *walk = reader->walk;
    reader->tree = Py_NewRef(tree);
    walk_open(walk, 1);
    walk_over(walk, (Bytes){(const uint8_t *)PyBytes_AS_STRING(data), PyBytes_GET_SIZE(data)});
    walk->may_check = 0;
    walk->slack = slack;
    if (walk_record(walk, tree, 0, walk->buffer.size, &reader->layout) == WALKED)
        PyObject_GC_Track(reader);
    else
        Py_CLEAR(reader);
    return (PyObject *)reader;
}

static PyObject *field(PyObject *self, PyObject *name)
{
    Reader *reader = (Reader *)self, *root = reader->root ? reader->root : reader;
    const Member *member = find_member(reader->layout->node->layout, name);
    PyObject *value = NULL;
    /* A `value` field is worked out, and kept, when it is first asked for. */
    Py_BEGIN_CRITICAL_SECTION(root);
    if (member)
        value = live_value(root->walk, reader->layout, member);
    Py_END_CRITICAL_SECTION();
    return value || !is_for_python() ? value : Py_NewRef(Py_NotImplemented);
}

static PyObject *get_node(PyObject *self, void *Py_UNUSED(closure)) { return Py_NewRef(((Reader *)self)->layout->node->python); }

static int reader_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((Reader *)self)->root);
    Py_VISIT(((Reader *)self)->tree);
    return 0;
}

static void reader_dealloc(PyObject *self)
{
    Reader *reader = (Reader *)self;
    PyObject_GC_UnTrack(self);
    if (!reader->root)
        walk_close(reader->walk);
    Py_XDECREF(reader->root);
    Py_XDECREF(reader->tree);
    Py_DECREF(reader->data);
    PyObject_GC_Del(self);
}

static PyMethodDef reader_methods[] = {
    {"field", field, METH_O,
     "A field's value, with a Reader for a layout and a list for an array of what may be layouts.\n"
     "NotImplemented leaves it to Python, as for a nested layout of fixed size."},
    {0},
};
static PyMemberDef reader_members[] = {{"data", T_OBJECT_EX, offsetof(Reader, data), READONLY, NULL}, {0}};
static PyGetSetDef reader_getters[] = {{"node", get_node, NULL, NULL, NULL}, {0}};

PyTypeObject ReaderType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "bitlayout._native.Reader",
    .tp_basicsize = sizeof(Reader),
    .tp_itemsize = sizeof(Walk),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = reader_traverse,
    .tp_dealloc = reader_dealloc,
    .tp_methods = reader_methods,
    .tp_members = reader_members,
    .tp_getset = reader_getters,
};
