/* The kernels' entry points. Every size and index is checked here, before the GIL is released. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernels.h"

#define REQUIRE(condition) \
    do { \
        if (!(condition)) { \
            if (!PyErr_Occurred()) \
                PyErr_SetString(PyExc_ValueError, "invalid task: needs " #condition); \
            return 0; \
        } \
    } while (0)

/* The planes of a block should stay in the first-level cache. */
#define BLOCK_WORDS 4096
/* Prefetching only costs time when the records are in a cache already. */
#define CACHED_BYTES (2 << 20)

static const Variant *variants[3], *variant;
static size_t variant_count;

/* A task, with all that must be released after it. */
typedef struct {
    Task task;
    Py_ssize_t length;
    PyObject *job_specs;
    Py_buffer *views;
    size_t view_count;
    void *memory[4];
} Call;

static Py_buffer *hold(Call *call, PyObject *object, int flags)
{
    Py_buffer *view = call->views + call->view_count;
    if (PyObject_GetBuffer(object, view, flags | PyBUF_C_CONTIGUOUS))
        return NULL;
    call->view_count++;
    return view;
}

static int holds_rows(const Call *call, const Py_buffer *view, size_t row_bytes)
{
    return row_bytes && view->len % row_bytes == 0 && view->len / row_bytes == (size_t)call->length;
}

static int read_offsets(Call *call, PyObject *offsets, Py_ssize_t last)
{
    Task *task = &call->task;
    Py_buffer *view = hold(call, offsets, 0);
    REQUIRE(view && holds_rows(call, view, 8));
    /* A copy, so that no other thread can change one after its check. */
    size_t count = task->stop - task->start;
    int64_t *copy = call->memory[0] = PyMem_Malloc(8 * count + 1);
    REQUIRE(copy);
    memcpy(copy, (char *)view->buf + 8 * task->start, 8 * count);
    for (size_t i = 0; i < count; i++)
        REQUIRE(0 <= copy[i] && copy[i] <= last);
    task->offsets = copy;
    return 1;
}

static int open_call(Call *call, PyObject *rows, PyObject *jobs, Py_ssize_t start, Py_ssize_t stop, int flags)
{
    Task *task = &call->task;
    PyObject *data, *offsets;
    Py_ssize_t size, stride;
    REQUIRE(call->job_specs = PySequence_Tuple(jobs));
    task->job_count = PyTuple_GET_SIZE(call->job_specs);
    REQUIRE(call->views = PyMem_Calloc(2 * task->job_count + 4, sizeof(Py_buffer)));
    REQUIRE(task->jobs = call->memory[1] = PyMem_Calloc(task->job_count + 1, sizeof(Job)));
    REQUIRE(PyArg_ParseTuple(rows, "OnnnO", &data, &size, &call->length, &stride, &offsets));
    REQUIRE(0 < size && size <= 1 << 20 && size <= stride);
    REQUIRE(0 <= start && start <= stop && stop <= call->length);
    Py_buffer *view = hold(call, data, flags);
    REQUIRE(view && size <= view->len);
    task->data = view->buf;
    task->size = size, task->stride = stride, task->start = start, task->stop = stop;
    if (offsets != Py_None)
        return read_offsets(call, offsets, view->len - size);
    REQUIRE(call->length - 1 <= (view->len - size) / stride);
    return 1;
}

static int read_column(Call *call, Job *job, PyObject *lanes, PyObject *array, int flags)
{
    PyObject *runs, *starts;
    REQUIRE(PyTuple_Check(lanes) && PyArg_ParseTuple(lanes, "SS", &runs, &starts));
    REQUIRE(PyBytes_GET_SIZE(starts) >= 8);
    size_t run_count = PyBytes_GET_SIZE(runs) / sizeof(Run);
    job->runs = (const Run *)PyBytes_AS_STRING(runs);
    job->starts = (const uint32_t *)PyBytes_AS_STRING(starts);
    job->lanes = PyBytes_GET_SIZE(starts) / 4 - 1;
    REQUIRE(job->starts[0] == 0 && job->starts[job->lanes] == run_count);
    for (size_t lane = 0; lane < job->lanes; lane++)
        REQUIRE(job->starts[lane] < job->starts[lane + 1]);
    for (const Run *run = job->runs; run < job->runs + run_count; run++)
        REQUIRE(run->plane < (call->task.size + 3) / 4 && run->rotation < 32 && run->half < 2);
    Py_buffer *view = hold(call, array, flags);
    REQUIRE(view);
    Py_ssize_t size = view->itemsize;
    REQUIRE((size == 1 || size == 2 || size == 4 || size == 8) && (uintptr_t)view->buf % size == 0);
    REQUIRE(holds_rows(call, view, size * job->lanes));
    job->items = view->buf;
    job->item_size = (int)size;
    return 1;
}

static int read_factors(Job *job, PyObject *factors)
{
    if ((job->scaled = factors != Py_None))
        REQUIRE(PyTuple_Check(factors) && PyArg_ParseTuple(factors, "dd", &job->scale, &job->shift));
    return 1;
}

static int read_reading(Call *call, Job *job, PyObject *spec)
{
    PyObject *reading, *array, *lanes, *factors;
    unsigned long long flip, grid, least;
    REQUIRE(PyTuple_Check(spec) && PyArg_ParseTuple(spec, "O!O", &PyTuple_Type, &reading, &array));
    REQUIRE(PyArg_ParseTuple(reading, "OKKKO", &lanes, &flip, &grid, &least, &factors));
    job->flip = flip, job->grid = grid, job->least = least;
    return read_factors(job, factors) && read_column(call, job, lanes, array, PyBUF_WRITABLE);
}

static int read_writing(Call *call, Job *job, PyObject *spec)
{
    PyObject *lanes, *array, *skip, *factors;
    unsigned long long low, span, offset;
    REQUIRE(PyTuple_Check(spec));
    REQUIRE(PyArg_ParseTuple(spec, "OOpOKKKO", &lanes, &array, &job->is_signed, &skip, &low, &span, &offset, &factors));
    job->low = low, job->span = span, job->offset = offset;
    REQUIRE(read_factors(job, factors) && read_column(call, job, lanes, array, 0));
    if (skip != Py_None) {
        Py_buffer *view = hold(call, skip, 0);
        REQUIRE(view && holds_rows(call, view, job->lanes));
        job->skip = view->buf;
    }
    return 1;
}

static int make_planes(Call *call, int all)
{
    Task *task = &call->task;
    size_t planes = (task->size + 3) / 4;
    REQUIRE(task->slot_of = call->memory[2] = PyMem_Calloc(2 * planes, 4));
    task->plane_of = task->slot_of + planes;
    for (const Job *job = task->jobs; job < task->jobs + task->job_count; job++)
        for (size_t run = 0; run < job->starts[job->lanes]; run++)
            task->slot_of[job->runs[run].plane] = 1;
    for (uint32_t plane = 0; plane < planes; plane++) {
        if (all || planes <= 4 || task->slot_of[plane]) {
            task->slot_of[plane] = (uint32_t)task->slots;
            task->plane_of[task->slots++] = plane;
        }
    }
    task->prefetches = (task->stop - task->start) * task->stride > CACHED_BYTES;
    size_t fitting = BLOCK_WORDS / Py_MAX(task->slots, 1) / 64 * 64;
    task->block = Py_MIN(Py_MIN(Py_MAX(fitting, 32), MOST_BLOCK), task->stop - task->start + 1);
    task->pitch = task->slots <= 4 ? MOST_BLOCK : (task->block + 15) / 16 * 16;
    REQUIRE(call->memory[3] = PyMem_Malloc(4 * task->slots * task->pitch + 64));
    task->planes = (uint32_t *)(((uintptr_t)call->memory[3] + 63) & ~(uintptr_t)63);
    return 1;
}

static void close_call(Call *call)
{
    while (call->view_count)
        PyBuffer_Release(call->views + --call->view_count);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(call->memory); i++)
        PyMem_Free(call->memory[i]);
    PyMem_Free(call->views);
    Py_XDECREF(call->job_specs);
}

static int prepare_extract(Call *call, PyObject *args)
{
    PyObject *rows, *jobs;
    Py_ssize_t start, stop;
    REQUIRE(PyArg_ParseTuple(args, "O!pOnn", &PyTuple_Type, &rows, &call->task.swapped, &jobs, &start, &stop));
    REQUIRE(open_call(call, rows, jobs, start, stop, 0));
    for (size_t i = 0; i < call->task.job_count; i++)
        REQUIRE(read_reading(call, (Job *)call->task.jobs + i, PyTuple_GET_ITEM(call->job_specs, i)));
    return make_planes(call, 0);
}

static int prepare_insert(Call *call, PyObject *args)
{
    Task *task = &call->task;
    PyObject *rows, *jobs, *base, *suspects;
    Py_ssize_t start, stop;
    Py_buffer *view;
    REQUIRE(PyArg_ParseTuple(args, "O!pOOOnn", &PyTuple_Type, &rows, &task->swapped, &jobs, &base, &suspects, &start, &stop));
    REQUIRE(open_call(call, rows, jobs, start, stop, PyBUF_WRITABLE) && !task->offsets);
    for (size_t i = 0; i < task->job_count; i++)
        REQUIRE(read_writing(call, (Job *)task->jobs + i, PyTuple_GET_ITEM(call->job_specs, i)));
    REQUIRE((view = hold(call, base, 0)) && ((size_t)view->len == task->size || holds_rows(call, view, task->size)));
    task->base = view->buf;
    task->base_stride = (size_t)view->len == task->size ? 0 : task->size;
    REQUIRE((view = hold(call, suspects, PyBUF_WRITABLE)) && holds_rows(call, view, 1));
    task->suspects = view->buf;
    return make_planes(call, 1);
}

static PyObject *run_kernel(PyObject *args, int inserting)
{
    Call call = {0};
    const Variant *chosen = variant;
    int suspect = 0, ready = inserting ? prepare_insert(&call, args) : prepare_extract(&call, args);
    if (ready) {
        Py_BEGIN_ALLOW_THREADS
        if (inserting)
            suspect = chosen->insert(&call.task);
        else
            chosen->extract(&call.task);
        Py_END_ALLOW_THREADS
    }
    close_call(&call);
    return ready ? PyBool_FromLong(suspect) : NULL;
}

static PyObject *extract(PyObject *Py_UNUSED(module), PyObject *args) { return run_kernel(args, 0); }

static PyObject *insert(PyObject *Py_UNUSED(module), PyObject *args) { return run_kernel(args, 1); }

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
            variant = variants[i];
            Py_RETURN_NONE;
        }
    }
    return PyErr_Format(PyExc_ValueError, "this processor has no variant %R", name);
}

static PyMethodDef functions[] = {
    {"extract", extract, METH_VARARGS, "As numpy_kernels.extract."},
    {"insert", insert, METH_VARARGS, "As numpy_kernels.insert."},
    {"variants", list_variants, METH_NOARGS, "Those this processor runs; the last is the default."},
    {"use", use_variant, METH_O, "Choose a variant, for a test or a benchmark."},
    {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "bitlayout.columns._kernels",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__kernels(void)
{
    variant_count = usable_variants(variants);
    variant = variants[variant_count - 1];
    return PyModule_Create(&definition);
}
