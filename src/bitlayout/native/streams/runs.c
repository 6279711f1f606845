/* Copies runs of bytes out of one buffer: the twin of `place` in captures/byte_runs.py. */
#include "framer.h"

/* Runs lie far apart, so each is asked for some time before it is copied. */
#define RUNS_AHEAD 8

static int copy(Py_buffer *out, Py_buffer *data, Py_buffer *starts, Py_buffer *stops, Py_buffer *places)
{
    REQUIRE(starts->len == stops->len && starts->len == places->len);
    REQUIRE((uintptr_t)out->buf + out->len <= (uintptr_t)data->buf || (uintptr_t)data->buf + data->len <= (uintptr_t)out->buf);
    for (Py_ssize_t at = 0; at + 8 <= starts->len; at += 8) {
        int64_t start, stop, place, later;
        memcpy(&later, (char *)starts->buf + Py_MIN(at + 8 * RUNS_AHEAD, starts->len - 8), 8);
        PREFETCH((char *)data->buf + Py_MAX(0, Py_MIN(later, data->len)));
        memcpy(&start, (char *)starts->buf + at, 8);
        memcpy(&stop, (char *)stops->buf + at, 8);
        memcpy(&place, (char *)places->buf + at, 8);
        REQUIRE(0 <= start && start <= stop && stop <= data->len && 0 <= place && place <= out->len - (stop - start));
        copy_bytes((char *)out->buf + place, (char *)data->buf + start, stop - start);
    }
    return 1;
}

PyObject *copy_runs(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Py_buffer all[5];
    if (!PyArg_ParseTuple(arguments, "w*y*y*y*y*", all, all + 1, all + 2, all + 3, all + 4))
        return NULL;
    int is_done = copy(all, all + 1, all + 2, all + 3, all + 4);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(all); i++)
        PyBuffer_Release(all + i);
    return is_done ? Py_NewRef(Py_None) : NULL;
}
