/* Runs a program over its callers' buffers, which are checked and held while the GIL is away. */
#include "program.h"

/* A tile's planes should stay in the first-level cache. */
#define TILE_BYTES (24 << 10)
/* Past this, a tile is too large to hold whole vectors of rows. */
#define MOST_TILE_BYTES (32 << 20)
/* Prefetching only costs time when the rows are in a cache already. */
#define CACHED_BYTES (4 << 20)
/* More output than this would only push itself out of the caches. */
#define STREAMED_BYTES (8 << 20)
/* With fewer lanes to work through, giving up the GIL costs more than the work. */
#define BRIEF_WORK 50000

static size_t pitch_for(const Program *program, size_t rows)
{
    size_t row_bytes = 4 * Py_MAX(program->planes, 1);
    if (row_bytes * WHOLE_VECTORS > MOST_TILE_BYTES)
        return LEAST_PITCH;
    /* In steps of a cache line, so that a tile of any column is whole lines. */
    size_t lines = Py_MIN(TILE_BYTES / row_bytes, MOST_PITCH) / CACHE_LINE;
    if (rows <= WHOLE_VECTORS || row_bytes * CACHE_LINE > 4 * TILE_BYTES)
        return WHOLE_VECTORS;
    return CACHE_LINE * Py_MAX(1, Py_MIN(lines, (rows + CACHE_LINE - 1) / CACHE_LINE));
}

/* The bytes of the widest row that is written, if writing should bypass the caches; or else 0. */
static size_t streamed_row(const Program *program, size_t rows)
{
    size_t widest = 0, total = 0;
    for (size_t index = 0; index < program->buffer_count; index++) {
        Demand demand = program->demands[index];
        if (demand.is_written)
            widest = Py_MAX(widest, demand.size), total += rows * demand.size;
    }
    if (total <= STREAMED_BYTES)
        return 0;
    for (size_t index = 0; index < program->instruction_count; index++) {
        const Instruction *in = program->instructions + index;
        if (in->operation == OP_checksum && program->demands[in->x].is_written)
            return 0; /* It reads back what was written. */
    }
    return widest;
}

int run_program(const Program *program, const Rows *buffers, size_t start, size_t stop, uint8_t *suspects)
{
    size_t pitch = pitch_for(program, stop - start), bytes = 0;
    size_t scratch_bytes = 4 * program->planes * pitch, stage_bytes = streamed_row(program, stop - start) * pitch;
    /* Zeroed, since the lanes past the last row are worked on too. */
    void *memory = PyMem_Calloc(CACHE_LINE + scratch_bytes + stage_bytes, 1);
    if (!memory)
        return PyErr_NoMemory(), -1;
    uint8_t *scratch = (uint8_t *)memory + -(uintptr_t)memory % CACHE_LINE;
    for (size_t index = 0; index < program->buffer_count; index++)
        bytes += (stop - start) * buffers[index].size;
    Task task = {
        .instructions = program->instructions,
        .instruction_count = program->instruction_count,
        .buffers = buffers,
        .start = start,
        .stop = stop,
        .scratch = (Word *)scratch,
        .pitch = pitch,
        .prefetches = bytes > CACHED_BYTES,
        .stage = stage_bytes ? scratch + scratch_bytes : NULL,
        .suspects = suspects,
    };
    int (*run)(const Task *) = pitch % WHOLE_VECTORS ? run_narrow : chosen_variant->run;
    PyThreadState *paused = (stop - start) * program->planes > BRIEF_WORK ? PyEval_SaveThread() : NULL;
    int reported = run(&task);
    if (paused)
        PyEval_RestoreThread(paused);
    PyMem_Free(memory);
    return reported;
}

/* One call of `run`, with all that must be released after it. */
typedef struct {
    Py_ssize_t length, start, stop;
    Py_buffer *views;
    size_t view_count;
    Rows *buffers;
    int64_t *offsets;
    uint8_t *suspects;
} Call;

static Py_buffer *hold(Call *call, PyObject *object, int is_written)
{
    Py_buffer *view = call->views + call->view_count;
    if (PyObject_GetBuffer(object, view, PyBUF_C_CONTIGUOUS | (is_written ? PyBUF_WRITABLE : 0)))
        return NULL;
    call->view_count++;
    return view;
}

static int holds_rows(const Call *call, const Py_buffer *view, size_t size)
{
    if (!size)
        return view->len >= call->length / 8 + (call->length % 8 != 0);
    return view->len % size == 0 && view->len / size == (size_t)call->length;
}

static int read_offsets(Call *call, PyObject *offsets, Py_ssize_t last)
{
    Py_buffer *view = hold(call, offsets, 0);
    REQUIRE(view && holds_rows(call, view, 8));
    /* A copy, so that no other thread can change one after its check. */
    size_t count = call->stop - call->start;
    REQUIRE(call->offsets = PyMem_Malloc(8 * count + 1));
    memcpy(call->offsets, (char *)view->buf + 8 * call->start, 8 * count);
    for (size_t i = 0; i < count; i++)
        REQUIRE(0 <= call->offsets[i] && call->offsets[i] <= last);
    return 1;
}

static int read_records(Call *call, Demand demand, PyObject *rows)
{
    PyObject *data, *offsets;
    Py_ssize_t size, stride;
    REQUIRE(PyArg_ParseTuple(rows, "OnnnO", &data, &size, &call->length, &stride, &offsets));
    REQUIRE((size_t)size == demand.size && size <= stride);
    REQUIRE(0 <= call->start && call->start % 8 == 0 && call->start < call->stop && call->stop <= call->length);
    REQUIRE(!demand.is_written || (stride == size && offsets == Py_None));
    Py_buffer *view = hold(call, data, demand.is_written);
    REQUIRE(view && size <= view->len);
    if (offsets == Py_None)
        REQUIRE(call->length - 1 <= (view->len - size) / stride);
    else
        REQUIRE(read_offsets(call, offsets, view->len - size));
    call->buffers[0] = (Rows){view->buf, view->len, size, stride, call->offsets};
    return 1;
}

static int open_call(Call *call, const Program *program, PyObject *args)
{
    PyObject *rows, *arrays, *suspects;
    Py_buffer *view;
    REQUIRE(PyArg_ParseTuple(
        args, "O!O!Onn", &PyTuple_Type, &rows, &PyTuple_Type, &arrays, &suspects, &call->start, &call->stop));
    REQUIRE((size_t)PyTuple_GET_SIZE(arrays) + 1 == program->buffer_count);
    REQUIRE(call->views = PyMem_Calloc(program->buffer_count + 2, sizeof(Py_buffer)));
    REQUIRE(call->buffers = PyMem_Calloc(program->buffer_count, sizeof(Rows)));
    REQUIRE(read_records(call, program->demands[0], rows));
    for (size_t index = 1; index < program->buffer_count; index++) {
        Demand demand = program->demands[index];
        REQUIRE(view = hold(call, PyTuple_GET_ITEM(arrays, index - 1), demand.is_written));
        REQUIRE(holds_rows(call, view, demand.size));
        call->buffers[index] = (Rows){view->buf, view->len, demand.size, demand.size, NULL};
    }
    if (suspects != Py_None) {
        REQUIRE((view = hold(call, suspects, 1)) && holds_rows(call, view, 1));
        call->suspects = view->buf;
    }
    return 1;
}

PyObject *program_run(PyObject *self, PyObject *args)
{
    const Program *program = (Program *)self;
    Call call = {0};
    int reported = -1;
    if (open_call(&call, program, args))
        reported = run_program(program, call.buffers, call.start, call.stop, call.suspects);
    while (call.view_count)
        PyBuffer_Release(call.views + --call.view_count);
    PyMem_Free(call.views);
    PyMem_Free(call.buffers);
    PyMem_Free(call.offsets);
    return reported < 0 ? NULL : PyBool_FromLong(reported);
}
