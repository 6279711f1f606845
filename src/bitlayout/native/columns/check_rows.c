/* For rules that no program runs, such as `requires`: the engine checks each record, without the GIL. */
#include "module.h"
#include "records/core.h"

/* The records of a `RecordBuffer`. */
typedef struct {
    Py_buffer data, offsets;
    Py_ssize_t size, length, stride;
} Records;

static Checked verdict_on(const Engine *engine, const Records *records, Py_ssize_t row)
{
    const int64_t *offsets = records->offsets.buf;
    int64_t start = offsets ? offsets[row] : row * records->stride;
    if (UNLIKELY(start < 0 || start > records->data.len - engine->size))
        return RULES_NEED_PYTHON;
    return record_check(engine, (const uint8_t *)records->data.buf + start);
}

static int check_all(const Engine *engine, Records *records, PyObject *offsets, Py_buffer *verdicts, Py_ssize_t start, Py_ssize_t stop)
{
    REQUIRE(0 <= start && start <= stop && stop <= verdicts->len);
    if (offsets == Py_None) {
        REQUIRE(records->stride > 0 && stop - 1 <= records->data.len / records->stride);
    } else {
        REQUIRE(!PyObject_GetBuffer(offsets, &records->offsets, PyBUF_SIMPLE));
        REQUIRE(stop <= records->offsets.len / 8 && !((uintptr_t)records->offsets.buf & 7));
    }
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t row = start; row < stop; row++)
        ((uint8_t *)verdicts->buf)[row] = (uint8_t)verdict_on(engine, records, row);
    Py_END_ALLOW_THREADS
    return 1;
}

PyObject *check_rows(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *engine, *offsets;
    Records records = {0};
    Py_buffer verdicts;
    Py_ssize_t start, stop;
    if (!PyArg_ParseTuple(args, "O!(y*nnnO)w*nn", &EngineType, &engine, &records.data, &records.size, &records.length,
                          &records.stride, &offsets, &verdicts, &start, &stop))
        return NULL;
    int is_done = check_all((Engine *)engine, &records, offsets, &verdicts, start, stop);
    PyBuffer_Release(&records.data);
    PyBuffer_Release(&records.offsets);
    PyBuffer_Release(&verdicts);
    return is_done ? Py_NewRef(Py_None) : NULL;
}
