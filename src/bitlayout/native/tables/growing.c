#include "growing.h"

/* Zeros are written a little ahead of the data, so that both find the memory in the cache. */
#define MOST_AHEAD 8192

int growing_extend(Growing *buffer, size_t end)
{
    if (end > PY_SSIZE_T_MAX / 4)
        return 0;
    size_t ready = end + Py_MIN(end, MOST_AHEAD);
    if (end > buffer->room) {
        uint8_t *data = PyMem_RawRealloc(buffer->is_lent ? NULL : buffer->data, 2 * ready);
        if (!data)
            return 0;
        if (buffer->is_lent && buffer->ready)
            memcpy(data, buffer->data, buffer->ready);
        *buffer = (Growing){data, buffer->ready, 2 * ready, 0};
    }
    ready = Py_MIN(ready, buffer->room);
    memset(buffer->data + buffer->ready, 0, ready - buffer->ready);
    buffer->ready = ready;
    return 1;
}

void growing_free(Growing *buffer)
{
    if (!buffer->is_lent)
        PyMem_RawFree(buffer->data);
    *buffer = (Growing){0};
}

typedef struct {
    PyObject_HEAD
    uint8_t *data;
    Py_ssize_t size;
} Grown;

PyObject *growing_handed_over(Growing *buffer, size_t size)
{
    if (!size)
        return PyByteArray_FromStringAndSize(NULL, 0);
    if (!growing_at(buffer, 0, size))
        return PyErr_NoMemory();
    if (buffer->is_lent)
        return PyLong_FromSize_t(size);
    Grown *grown = PyObject_New(Grown, &GrownType);
    if (!grown)
        return NULL;
    grown->data = buffer->data, grown->size = (Py_ssize_t)size;
    *buffer = (Growing){0};
    return (PyObject *)grown;
}

static int grown_view(PyObject *self, Py_buffer *view, int flags)
{
    return PyBuffer_FillInfo(view, self, ((Grown *)self)->data, ((Grown *)self)->size, 0, flags);
}

static void grown_dealloc(PyObject *self)
{
    PyMem_RawFree(((Grown *)self)->data);
    PyObject_Free(self);
}

PyTypeObject GrownType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "bitlayout._native.Grown",
    .tp_basicsize = sizeof(Grown),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = grown_dealloc,
    .tp_as_buffer = &(PyBufferProcs){grown_view, NULL},
};
