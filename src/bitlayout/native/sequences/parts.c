/* Hands a record's parts to Python, as its own walker would have left them. With the GIL. */
#include "objects.h"
#include "walking.h"

enum { SOURCE, NODE, PARENT, INDEX, START, END, CHILDREN, PREFIX, FOUND, NAME_COUNT };

static PyObject *names[NAME_COUNT];

int intern_part_names(void)
{
    static const char *const texts[] = {"source", "node", "parent", "index", "start", "end", "children", "prefix", "found"};
    for (int i = 0; i < NAME_COUNT; i++)
        if (!(names[i] = PyUnicode_InternFromString(texts[i])))
            return 0;
    return 1;
}

typedef struct {
    Walk *walk;
    PyTypeObject *cls;
    PyObject *source;
} Maker;

static PyObject *made(const Maker *maker, const Part *part, PyObject *parent, Py_ssize_t index);

/* Takes the reference to `value`, which may be NULL. */
static int set(PyObject *object, int name, PyObject *value)
{
    int is_set = value && !PyObject_SetAttr(object, names[name], value);
    Py_XDECREF(value);
    return is_set;
}

static PyObject *children_of(const Maker *maker, const Part *part, PyObject *object)
{
    NodeKind kind = part->node->kind;
    Py_ssize_t count = 0;
    if (kind == REFERENCE || (kind == REPEAT && !part->node->array.is_packed))
        count = (Py_ssize_t)part->found;
    else if (kind == WITHIN || kind == CHOICE)
        count = part->inner != NULL;
    PyObject *children = PyList_New(count);
    for (Py_ssize_t i = 0; children && i < count; i++) {
        const Part *inner = kind == REFERENCE ? part->steps + i : kind == REPEAT ? part->elements[i] : part->inner;
        PyObject *child = inner->node ? made(maker, inner, object, i) : Py_NewRef(Py_None);
        if (child)
            PyList_SET_ITEM(children, i, child);
        else
            Py_CLEAR(children);
    }
    return children;
}

/* The walker keeps no prefix, so it is walked again. */
static PyObject *prefix_of(const Maker *maker, const Part *part, PyObject *object)
{
    Part prefix = {.node = part->node->prefix, .parent = part->parent, .start = part->start};
    if (!prefix.node)
        return Py_NewRef(Py_None);
    return walk_part(maker->walk, &prefix, part->end + (-part->end & 7)) == WALKED ? made(maker, &prefix, object, -1) : NULL;
}

static PyObject *found_in(const Part *part)
{
    switch (part->node->kind) {
    case VARINT:
    case REPEAT:
    case WITHIN:
    case CHOICE:
        return PyLong_FromUnsignedLongLong(part->found);
    default:
        return Py_NewRef(Py_None);
    }
}

static PyObject *made(const Maker *maker, const Part *part, PyObject *parent, Py_ssize_t index)
{
    PyObject *object = maker->cls->tp_alloc(maker->cls, 0);
    if (object &&
        !(set(object, SOURCE, Py_NewRef(maker->source)) && set(object, NODE, Py_NewRef(part->node->python)) &&
          set(object, PARENT, Py_NewRef(parent)) && set(object, INDEX, PyLong_FromSsize_t(index)) &&
          set(object, START, PyLong_FromLongLong(part->start)) && set(object, END, PyLong_FromLongLong(part->end)) &&
          set(object, FOUND, found_in(part)) && set(object, PREFIX, prefix_of(maker, part, object)) &&
          set(object, CHILDREN, children_of(maker, part, object))))
        Py_CLEAR(object);
    return object;
}

PyObject *python_parts(Walk *walk, const Part *root, PyTypeObject *cls, PyObject *source)
{
    /* Any other base would have state of its own, which only its __new__ can set up. */
    if (cls->tp_new != PyBaseObject_Type.tp_new)
        return PyErr_Format(PyExc_TypeError, "needs a plain class");
    return made(&(Maker){walk, cls, source}, root, Py_None, 0);
}
