/* The native framer: the twin of PythonFramer in streams/framer.py. It scans without the GIL. */
#include "framer.h"
#include "module.h"

/* As in framer.py. */
#define MOST_LONGEST_HUNTS 16
#define CREDIT_FOR_A_BYTE 4096LL
enum { NOTE_NONE, NOTE_BAD_HEADER, NOTE_BAD_FRAME, NOTE_BAD_FRAME_IN_HUNT, NOTE_GAVE_UP };

typedef struct {
    PyObject_HEAD
    Stream stream;
} Framer;

/* A list of ints that can grow without the GIL. */
typedef struct {
    int *numbers;
    size_t count, capacity;
} Numbers;

typedef struct {
    const uint8_t *data;
    Py_ssize_t size, position, needed, most_frames;
    int skips, hunting, noted, has_hunted;
    long long summed, debt, most_summed;
    Numbers frames, notes;
} Scan;

typedef enum { SCANNED, NO_MEMORY, RAISED } Outcome;

HOT int appended(Numbers *list, const int *numbers, size_t count)
{
    if (UNLIKELY(list->count + count > list->capacity)) {
        size_t capacity = 2 * list->capacity + 64;
        int *grown = PyMem_RawRealloc(list->numbers, capacity * sizeof(int));
        if (!grown)
            return 0;
        list->numbers = grown;
        list->capacity = capacity;
    }
    memcpy(list->numbers + list->count, numbers, count * sizeof(int));
    list->count += count;
    return 1;
}

static int add_note(Scan *scan, int note, Py_ssize_t frame_count)
{
    return appended(&scan->notes, (int[]){note, (int)scan->position, (int)frame_count}, 3);
}

HOT int note_for(int noted, int header_passed)
{
    if (noted == NOTE_NONE)
        return header_passed ? NOTE_BAD_FRAME : NOTE_BAD_HEADER;
    return noted == NOTE_BAD_HEADER && header_passed ? NOTE_BAD_FRAME_IN_HUNT : NOTE_NONE;
}

/* The next place after the scan's where a header might pass, or where none fits. */
HOT Py_ssize_t next_sync(const Scan *scan, const Stream *stream)
{
    Sync sync = stream->sync;
    Py_ssize_t position = scan->position + 1, last = scan->size - stream->header.size;
    while (sync.mask && position <= last && (scan->data[position + sync.address] & sync.mask) != sync.bits)
        position++;
    return position;
}

static Outcome walk(Scan *scan, Candidate *candidate)
{
    Py_ssize_t count = 0;
    while (scan->position < scan->size && count < scan->most_frames) {
        candidate->data = scan->data + scan->position;
        candidate->available = scan->size - scan->position;
        Verdict verdict = judged(candidate, scan->hunting);
        if (verdict == GOOD) {
            int frame[] = {(int)candidate->kind, (int)scan->position, (int)candidate->size, (int)candidate->item_count};
            if (!appended(&scan->frames, frame, 4))
                return NO_MEMORY;
            count++;
            scan->position += candidate->size;
            scan->hunting = 0;
            scan->noted = NOTE_NONE;
            scan->summed = 0;
            scan->debt = Py_MAX(0, scan->debt - CREDIT_FOR_A_BYTE * candidate->size);
            continue;
        }
        if (verdict == PYTHON_ERROR)
            return RAISED;
        if (verdict == UNFINISHED) {
            scan->needed = candidate->needed;
            break;
        }
        int note = note_for(scan->noted, verdict != BAD_HEADER);
        if (note) {
            if (!add_note(scan, note, count))
                return NO_MEMORY;
            scan->noted = note;
        }
        if (scan->hunting) {
            scan->summed += candidate->summed;
            scan->debt += candidate->summed;
        }
        if (scan->summed >= scan->most_summed || scan->debt >= MOST_LONGEST_HUNTS * scan->most_summed)
            return add_note(scan, NOTE_GAVE_UP, count) ? SCANNED : NO_MEMORY;
        if (!scan->skips)
            break;
        scan->hunting = verdict != BAD_WHOLE;
        scan->has_hunted |= scan->hunting;
        scan->position = scan->hunting ? next_sync(scan, candidate->stream) : scan->position + candidate->size;
    }
    return SCANNED;
}

static PyObject *bytes_of(const Numbers *list)
{
    return PyBytes_FromStringAndSize((const char *)list->numbers, list->count * sizeof(int));
}

static PyObject *scanned(const Stream *stream, Scan *scan, int is_last)
{
    REQUIRE(0 <= scan->position && scan->position <= scan->size && scan->size <= INT_MAX);
    REQUIRE(0 <= scan->most_summed && scan->most_summed <= INT_MAX);
    REQUIRE(0 <= scan->summed && scan->summed <= INT_MAX && 0 <= scan->debt && scan->debt <= LLONG_MAX / 2);
    Candidate candidate = {.stream = stream, .is_last = is_last};
    if (!(candidate.padded = PyMem_Malloc(stream->largest_padded)))
        return PyErr_NoMemory();
    candidate.thread = PyEval_SaveThread();
    Outcome outcome = walk(scan, &candidate);
    PyEval_RestoreThread(candidate.thread);
    PyMem_Free(candidate.padded);
    if (outcome != SCANNED)
        return outcome == NO_MEMORY ? PyErr_NoMemory() : NULL;
    return Py_BuildValue("NNnn(NiLLN)", bytes_of(&scan->frames), bytes_of(&scan->notes), scan->position,
                         scan->needed, PyBool_FromLong(scan->hunting), scan->noted, scan->summed, scan->debt,
                         PyBool_FromLong(scan->has_hunted));
}

static PyObject *framer_scan(PyObject *self, PyObject *arguments)
{
    Py_buffer buffer; /* While it is held, its owner can be neither resized nor closed. */
    Scan scan = {.needed = 1};
    int is_last;
    if (!PyArg_ParseTuple(arguments, "y*nppnL(piLLp)", &buffer, &scan.position, &is_last, &scan.skips,
                          &scan.most_frames, &scan.most_summed, &scan.hunting, &scan.noted, &scan.summed,
                          &scan.debt, &scan.has_hunted))
        return NULL;
    scan.data = buffer.buf;
    scan.size = buffer.len;
    PyObject *result = scanned(&((Framer *)self)->stream, &scan, is_last);
    PyMem_RawFree(scan.frames.numbers);
    PyMem_RawFree(scan.notes.numbers);
    PyBuffer_Release(&buffer);
    return result;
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

/* Its Python functions hold only codecs, which don't know of it; so it is in no cycle. */
static void framer_dealloc(PyObject *self)
{
    Py_XDECREF(((Framer *)self)->stream.owned);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef framer_methods[] = {
    {"scan", framer_scan, METH_VARARGS, "As PythonFramer.scan."},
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

int add_streams(PyObject *module) { return !PyModule_AddType(module, &FramerType); }
