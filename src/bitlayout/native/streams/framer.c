/* The native framer, with the methods of Framer in streams/framer.py. It scans without the GIL. */
#include "framer.h"
#include "module.h"

/* Below this, letting go of the GIL costs more than it gives other threads. */
#define LEAST_BYTES_WITHOUT_GIL 4096

typedef struct {
    PyObject_HEAD
    Stream stream;
} Framer;

/* While `buffer` is held, its owner can be neither resized nor closed. */
static int window_open(Window *window, PyObject *self, const Py_buffer *buffer, Py_ssize_t position)
{
    REQUIRE(0 <= position && position <= buffer->len && buffer->len <= INT_MAX);
    window->stream = &((Framer *)self)->stream;
    window->data = buffer->buf;
    window->size = buffer->len;
    window->object = buffer->obj;
    size_t walks_size = window->stream->python_judge ? 2 * sizeof(Walk) : 0;
    if (!(window->walks = PyMem_Malloc(walks_size + window->stream->largest_padded)))
        return PyErr_NoMemory(), 0;
    window->padded = (uint8_t *)window->walks + walks_size;
    for (size_t i = 0; i < walks_size / sizeof(Walk); i++)
        walk_open(window->walks + i, 0);
    if (window->size >= LEAST_BYTES_WITHOUT_GIL)
        window->thread = PyEval_SaveThread();
    return 1;
}

static int window_close(Window *window)
{
    if (window->thread)
        PyEval_RestoreThread(window->thread);
    for (int i = 0; window->stream->python_judge && i < 2; i++)
        walk_close(window->walks + i);
    PyMem_Free(window->walks);
    PyMem_RawFree(window->known_headers);
    if (window->lacks_memory && !window->has_raised)
        PyErr_NoMemory();
    return !has_failed(window);
}

static PyObject *as_bytes(const Numbers *list)
{
    return PyBytes_FromStringAndSize((const char *)list->numbers, list->count * sizeof(int));
}

static PyObject *scanned(PyObject *self, const Py_buffer *buffer, Window *window, Scan *scan)
{
    REQUIRE(0 <= window->budget && window->budget <= INT_MAX);
    REQUIRE(0 <= scan->summed && scan->summed <= LLONG_MAX / 2 && 0 <= scan->debt && scan->debt <= LLONG_MAX / 2);
    REQUIRE(window_open(window, self, buffer, scan->position));
    scan_window(window, scan);
    REQUIRE(window_close(window));
    return Py_BuildValue("NNnn(NNNNiLLi)", as_bytes(&scan->frames), as_bytes(&scan->notes), scan->position, scan->needed,
                         PyBool_FromLong(scan->hunting), PyBool_FromLong(scan->has_hunted),
                         PyBool_FromLong(scan->is_given), PyBool_FromLong(scan->is_in_fill), scan->noted,
                         scan->summed, scan->debt, scan->largest);
}

static PyObject *framer_scan(PyObject *self, PyObject *arguments)
{
    Py_buffer buffer;
    Window window = {0};
    Scan scan = {0};
    if (!PyArg_ParseTuple(arguments, "y*nppnL(ppppiLLi)", &buffer, &scan.position, &window.is_last, &scan.holds_back,
                          &scan.most_frames, &window.budget, &scan.hunting, &scan.has_hunted, &scan.is_given,
                          &scan.is_in_fill, &scan.noted, &scan.summed, &scan.debt, &scan.largest))
        return NULL;
    PyObject *result = scanned(self, &buffer, &window, &scan);
    PyMem_RawFree(scan.frames.numbers);
    PyMem_RawFree(scan.notes.numbers);
    PyBuffer_Release(&buffer);
    return result;
}

static PyObject *frames_cut(PyObject *self, const Py_buffer *buffer, Py_ssize_t position, Py_ssize_t most_bytes, Numbers *spans)
{
    Window window = {.stream = &((Framer *)self)->stream, .data = buffer->buf, .size = buffer->len};
    REQUIRE(window.stream->framing >= COBS && 0 <= position && position <= buffer->len && most_bytes > 0);
    Py_ssize_t extent = cut_extent(&window, position, most_bytes), size = 0;
    PyObject *frames = PyBytes_FromStringAndSize(NULL, extent);
    int is_open = frames && window_open(&window, self, buffer, position);
    if (is_open)
        size = cut_frames(&window, &position, extent, (uint8_t *)PyBytes_AS_STRING(frames), spans);
    if (!is_open || !window_close(&window) || _PyBytes_Resize(&frames, size) < 0) {
        Py_XDECREF(frames);
        return NULL;
    }
    return Py_BuildValue("NNn", frames, as_bytes(spans), position);
}

static PyObject *framer_cut(PyObject *self, PyObject *arguments)
{
    Py_buffer buffer;
    Py_ssize_t position, most_bytes;
    Numbers spans = {0};
    if (!PyArg_ParseTuple(arguments, "y*nn", &buffer, &position, &most_bytes))
        return NULL;
    PyObject *result = frames_cut(self, &buffer, position, most_bytes, &spans);
    PyMem_RawFree(spans.numbers);
    PyBuffer_Release(&buffer);
    return result;
}

static void judge_spans(Window *window, PyObject *spans, Numbers *frames, Numbers *places, Numbers *bad)
{
    int span[4]; /* its offset and size on the wire, and its start and size in the window */
    for (size_t at = 0; at + sizeof span <= (size_t)PyBytes_GET_SIZE(spans) && !has_failed(window); at += sizeof span) {
        memcpy(span, PyBytes_AS_STRING(spans) + at, sizeof span);
        Candidate frame;
        frame.packet = NULL;
        if (0 <= span[2] && 0 <= span[3] && span[3] <= window->size - span[2])
            judge(window, &frame, span[2], span[2] + span[3], 1);
        if (frame.packet) {
            append_frame(window, frames, &frame);
            append(window, places, span, 2);
        } else {
            append(window, bad, (int[]){span[0], span[1], (int)(places->count / 2)}, 3);
        }
    }
}

static PyObject *framer_judge_each(PyObject *self, PyObject *arguments)
{
    Py_buffer buffer;
    PyObject *spans, *result = NULL;
    Window window = {0};
    Numbers frames = {0}, places = {0}, bad = {0};
    if (!PyArg_ParseTuple(arguments, "y*S", &buffer, &spans))
        return NULL;
    if (window_open(&window, self, &buffer, 0)) {
        judge_spans(&window, spans, &frames, &places, &bad);
        if (window_close(&window))
            result = Py_BuildValue("NNN", as_bytes(&frames), as_bytes(&places), as_bytes(&bad));
    }
    PyMem_RawFree(frames.numbers);
    PyMem_RawFree(places.numbers);
    PyMem_RawFree(bad.numbers);
    PyBuffer_Release(&buffer);
    return result;
}

static PyObject *framer_checksum(PyObject *self, PyObject *arguments)
{
    const Stream *stream = &((Framer *)self)->stream;
    Py_ssize_t kind, footer_size;
    PyObject *frame;
    REQUIRE(PyArg_ParseTuple(arguments, "nSn", &kind, &frame, &footer_size));
    REQUIRE(0 <= kind && kind < stream->packet_count && stream->packets[kind].checksum.ref.field);
    Py_ssize_t size = PyBytes_GET_SIZE(frame);
    const FrameChecksum *checksum = &stream->packets[kind].checksum;
    REQUIRE(0 <= footer_size && footer_size <= size && checksum->holder_size <= (checksum->is_in_footer ? footer_size : size));
    const uint8_t *data = (const uint8_t *)PyBytes_AS_STRING(frame);
    return PyLong_FromUnsignedLongLong(frame_checksum(checksum, data, size, footer_size));
}

static PyObject *framer_reads_as(PyObject *self, PyObject *arguments)
{
    Py_ssize_t kind, item_count;
    PyObject *bytes;
    REQUIRE(PyArg_ParseTuple(arguments, "Snn", &bytes, &kind, &item_count));
    Py_buffer buffer = {.obj = bytes, .buf = PyBytes_AS_STRING(bytes), .len = Py_MIN(PyBytes_GET_SIZE(bytes), INT_MAX)};
    Window window = {0};
    Candidate frame;
    REQUIRE(window_open(&window, self, &buffer, 0));
    judge(&window, &frame, 0, buffer.len, 1);
    REQUIRE(window_close(&window));
    return PyBool_FromLong(frame.packet && frame.packet->kind == kind && frame.size == buffer.len && frame.item_count == item_count);
}

static PyObject *framer_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    PyObject *lowered;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", (char *[]){"", NULL}, &lowered))
        return NULL;
    Framer *framer = (Framer *)type->tp_alloc(type, 0);
    if (framer && !stream_prepare(&framer->stream, lowered))
        Py_CLEAR(framer);
    return (PyObject *)framer;
}

/* Nothing that it holds knows of it; so it is in no cycle. */
static void framer_dealloc(PyObject *self)
{
    stream_release(&((Framer *)self)->stream);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef framer_methods[] = {
    {"scan", framer_scan, METH_VARARGS, NULL},
    {"cut", framer_cut, METH_VARARGS, NULL},
    {"judge_each", framer_judge_each, METH_VARARGS, NULL},
    {"checksum", framer_checksum, METH_VARARGS, NULL},
    {"reads_as", framer_reads_as, METH_VARARGS, NULL},
    {0},
};

static PyTypeObject FramerType = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "bitlayout._native.Framer",
    .tp_basicsize = sizeof(Framer),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = framer_new,
    .tp_dealloc = framer_dealloc,
    .tp_methods = framer_methods,
};

int add_streams(PyObject *module)
{
    static PyMethodDef functions[] = {{"copy_runs", copy_runs, METH_VARARGS, NULL}, {0}};
    return PyModule_AddType(module, &FramerType) == 0 && PyModule_AddFunctions(module, functions) == 0;
}
