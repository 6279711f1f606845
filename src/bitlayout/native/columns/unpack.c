/* The commonest call, whole: a small buffer of good records to new arrays, with no Python between.
 * The recipe is a `Recipe` of allocation.py, which says why arrays share a block. */
#include "program.h"

typedef struct {
    PyObject *empty, *ndarray, *byte_dtype, *outputs;
    size_t least_shared, most_bytes;
} Recipe;

typedef struct {
    PyObject *length, *block;
    size_t rows, used;
    Py_buffer *views;
    size_t view_count;
    Rows *buffers;
} Call;

static int read_recipe(Recipe *recipe, const Program *program, PyObject *given)
{
    REQUIRE(PyTuple_Check(given) && PyTuple_GET_SIZE(given) == 6);
    PyObject **items = &PyTuple_GET_ITEM(given, 0);
    *recipe = (Recipe){items[0], items[1], items[2], items[3], PyLong_AsSize_t(items[4]), PyLong_AsSize_t(items[5])};
    REQUIRE(!PyErr_Occurred() && recipe->most_bytes <= 1u << 30 && !program->demands[0].is_written);
    REQUIRE(PyTuple_Check(recipe->outputs) && (size_t)PyTuple_GET_SIZE(recipe->outputs) + 1 == program->buffer_count);
    return 1;
}

/* Plain bytes or numbers, which are all that Python would take without a closer look. */
static int is_plain(const Py_buffer *view)
{
    return !view->format || (view->format[0] && !view->format[1] && view->format[0] != 'O');
}

static Py_buffer *hold(Call *call, PyObject *array, size_t size)
{
    Py_buffer *view = call->views + call->view_count;
    REQUIRE(!PyObject_GetBuffer(array, view, PyBUF_WRITABLE));
    call->view_count++;
    REQUIRE((size_t)view->len == size);
    return view;
}

static int make_block(Call *call, const Recipe *recipe, size_t size)
{
    REQUIRE(call->block = PyObject_CallFunction(recipe->empty, "nO", (Py_ssize_t)size, recipe->byte_dtype));
    REQUIRE(hold(call, call->block, size));
    call->used = -(uintptr_t)call->views->buf % CACHE_LINE;
    return 1;
}

static PyObject *shape_of(const Call *call, PyObject *tail)
{
    if (!PyTuple_GET_SIZE(tail))
        return Py_NewRef(call->length);
    PyObject *head = PyTuple_Pack(1, call->length), *shape = head ? PySequence_Concat(head, tail) : NULL;
    Py_XDECREF(head);
    return shape;
}

/* `output` is the array's name, dtype and further axes. */
static int add_array(Call *call, const Recipe *recipe, PyObject *output, Rows *rows, PyObject *arrays)
{
    REQUIRE(PyTuple_Check(output) && PyTuple_GET_SIZE(output) == 3 && PyTuple_Check(PyTuple_GET_ITEM(output, 2)));
    PyObject *shape = shape_of(call, PyTuple_GET_ITEM(output, 2)), *start = PyLong_FromSize_t(call->used), *array = NULL;
    PyObject *args[] = {shape, PyTuple_GET_ITEM(output, 1), call->block, start};
    if (shape && start)
        array = PyObject_Vectorcall(call->block ? recipe->ndarray : recipe->empty, args, call->block ? 4 : 2, NULL);
    Py_XDECREF(shape);
    Py_XDECREF(start);
    REQUIRE(array);
    Py_buffer *view = call->block ? call->views : hold(call, array, rows->length);
    int is_added = view && !PyDict_SetItem(arrays, PyTuple_GET_ITEM(output, 0), array);
    Py_DECREF(array);
    REQUIRE(is_added);
    rows->data = (uint8_t *)view->buf + call->used;
    if (call->block)
        call->used += (rows->length + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return 1;
}

/* 0 with an exception; or without one, if the call is not one for this path. */
static int fill(Call *call, const Program *program, const Recipe *recipe, const Py_buffer *input, PyObject *arrays)
{
    size_t size = program->demands[0].size, total = 0;
    call->rows = input->len / size;
    if (!is_plain(input) || !call->rows || input->len % size || (size_t)input->len > recipe->most_bytes)
        return 0;
    REQUIRE(call->views = PyMem_Malloc(program->buffer_count * (sizeof(Py_buffer) + sizeof(Rows))));
    call->buffers = (Rows *)(call->views + program->buffer_count);
    for (size_t index = 0; index < program->buffer_count; index++) {
        size = program->demands[index].size;
        REQUIRE(size);
        call->buffers[index] = (Rows){input->buf, call->rows * size, size, size, NULL};
        if (index && (total += call->rows * size) > recipe->most_bytes)
            return 0;
    }
    REQUIRE(call->length = PyLong_FromSize_t(call->rows));
    if (total >= recipe->least_shared)
        REQUIRE(make_block(call, recipe, total + CACHE_LINE * program->buffer_count));
    for (size_t index = 1; index < program->buffer_count; index++)
        REQUIRE(add_array(call, recipe, PyTuple_GET_ITEM(recipe->outputs, index - 1), call->buffers + index, arrays));
    return run_program(program, call->buffers, 0, call->rows, NULL) == 0;
}

PyObject *program_unpack(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
    const Program *program = (Program *)self;
    Recipe recipe;
    Py_buffer input;
    REQUIRE(count == 2 && read_recipe(&recipe, program, args[1]));
    if (PyObject_GetBuffer(args[0], &input, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)) {
        PyErr_Clear();
        Py_RETURN_NONE;
    }
    Call call = {0};
    PyObject *arrays = PyDict_New();
    if (arrays && !fill(&call, program, &recipe, &input, arrays))
        Py_SETREF(arrays, PyErr_Occurred() ? NULL : Py_NewRef(Py_None));
    while (call.view_count)
        PyBuffer_Release(call.views + --call.view_count);
    PyMem_Free(call.views);
    Py_XDECREF(call.length);
    Py_XDECREF(call.block);
    PyBuffer_Release(&input);
    return arrays;
}
