/* Walks and gathers one record after another, without the GIL, up to the first that it can't. */
#include "buckets.h"

/* With no `starts`, the records lie back to back from `at`. */
typedef struct {
    Bytes data;
    const int64_t *starts, *stops;
    int are_whole, keeps_padding;
    Py_ssize_t at, most_rows;
} Places;

static Walked follow_all(Walk *walk, Part *part)
{
    Walked walked = WALKED;
    switch (part && part->node ? part->node->kind : BLOCK) {
    case SEEK:
        walked = walk_seek(walk, part);
        return walked == WALKED ? follow_all(walk, part->inner) : walked;
    case WITHIN:
    case CHOICE:
        return follow_all(walk, part->inner);
    case REFERENCE:
        for (uint64_t i = 0; walked == WALKED && i < part->found; i++)
            walked = follow_all(walk, part->steps + i);
        return walked;
    case REPEAT:
        for (uint64_t i = 0; walked == WALKED && !part->node->array.is_packed && i < part->found; i++)
            walked = follow_all(walk, part->elements[i]);
        return walked;
    default:
        return WALKED;
    }
}

HOT Walked walk_row(Walk *walk, const Tree *tree, const Places *places, Py_ssize_t row, Part **record, int64_t *end)
{
    int64_t start = places->starts ? places->starts[row] : places->at;
    int64_t stop = places->starts ? places->stops[row] : places->data.size;
    if (UNLIKELY(start < 0 || start > stop || stop > places->data.size))
        return WALK_NEEDS_PYTHON;
    walk_over(walk, places->data);
    Walked walked = walk_record(walk, tree, (Py_ssize_t)start, (Py_ssize_t)stop, record);
    if (UNLIKELY(walked != WALKED))
        return walked;
    *end = tree->takes_window ? stop : (*record)->end >> 3;
    if (UNLIKELY(places->starts ? places->are_whole && *end != stop : *end == start))
        return WALK_BAD;
    return UNLIKELY(tree->has_seeks) ? follow_all(walk, *record) : WALKED;
}

typedef struct {
    Py_ssize_t rows;
    Walked next;    /* what became of the record after those */
    int is_spoilt; /* A part of that one is in the buffers. */
} Progress;

static Progress gather_all(const Tree *tree, Bucket *top, Places *places)
{
    Progress progress = {0, WALKED, 0};
    Walk walk;
    Part *record;
    int64_t end;
    walk_open(&walk, 0);
    for (; progress.rows != places->most_rows && (places->starts || places->at < places->data.size); progress.rows++) {
        if ((progress.next = walk_row(&walk, tree, places, progress.rows, &record, &end)) != WALKED)
            break;
        if ((progress.is_spoilt = !gather_record(&walk, top, record, (size_t)progress.rows, places->keeps_padding)))
            break;
        places->at = (Py_ssize_t)end;
    }
    walk_close(&walk);
    return progress;
}

static void empty_buffers(Buckets *buckets)
{
    for (Bucket *bucket = buckets->all; bucket < buckets->all + buckets->count; bucket++) {
        for (int i = 0; i < BUFFERS_IN_A_BUCKET; i++)
            growing_free(bucket->gathered.buffers + i);
        bucket->gathered.total = 0;
    }
}

static int hand_over(const Buckets *buckets, Bucket *bucket, size_t rows, PyObject *buffers)
{
    int has_sizes = bucket->kind != OF_LAYOUT && bucket->kind != OF_CHOICE && !bucket->row_bytes;
    int has_blobs = has_sizes && bucket->kind != OF_ARRAY && bucket->kind != OF_SIZE;
    size_t sizes[] = {
        [FLAGS] = bucket->is_optional ? rows : 0,
        [OFFSETS] = has_sizes ? 4 * rows + 4 : 0,
        [DATA] = has_blobs ? bucket->gathered.total : rows * (size_t)bucket->row_bytes,
    };
    int32_t *offsets = (int32_t *)growing_at(bucket->gathered.buffers + OFFSETS, 0, sizes[OFFSETS]);
    if (!offsets)
        return PyErr_NoMemory(), 0;
    int32_t end = 0;
    for (size_t row = 1; has_sizes && row <= rows; row++)
        offsets[row] = end += offsets[row];
    for (int i = 0; i < BUFFERS_IN_A_BUCKET; i++) {
        PyObject *buffer = growing_handed_over(bucket->gathered.buffers + i, sizes[i]);
        if (!buffer || PyList_SetItem(buffers, BUFFERS_IN_A_BUCKET * (bucket - buckets->all) + i, buffer))
            return 0;
    }
    for (Bucket **child = bucket->children; child < bucket->children + bucket->child_count; child++)
        if (*child && !hand_over(buckets, *child, bucket->kind == OF_ARRAY ? bucket->gathered.total : rows, buffers))
            return 0;
    return 1;
}

static PyObject *piece(const Tree *tree, Buckets *buckets, Places places)
{
    Progress progress;
    Py_ssize_t first = places.at;
    Py_BEGIN_ALLOW_THREADS
    while ((progress = gather_all(tree, top_of(buckets), &places)).is_spoilt) {
        empty_buffers(buckets);
        places.at = first, places.most_rows = progress.rows;
    }
    Py_END_ALLOW_THREADS
    PyObject *buffers = PyTuple_New(0);
    if (buffers && progress.rows) {
        Py_SETREF(buffers, PyList_New(BUFFERS_IN_A_BUCKET * buckets->count));
        if (buffers && !hand_over(buckets, top_of(buckets), (size_t)progress.rows, buffers))
            Py_CLEAR(buffers);
    }
    int is_bad = progress.next == WALK_BAD || progress.next == WALK_SHORT;
    return buffers ? Py_BuildValue("nnNN", progress.rows, places.at, buffers, PyBool_FromLong(is_bad)) : NULL;
}

/* `lent` is empty, or has a writable buffer to start with for each of the buckets'. */
static int take_lent(Buckets *buckets, PyObject *lent, Py_buffer *views)
{
    REQUIRE(!PyTuple_GET_SIZE(lent) || PyTuple_GET_SIZE(lent) == BUFFERS_IN_A_BUCKET * buckets->count);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(lent); i++) {
        REQUIRE(!PyObject_GetBuffer(PyTuple_GET_ITEM(lent, i), views + i, PyBUF_WRITABLE));
        REQUIRE(!views[i].len || !((uintptr_t)views[i].buf & 7));
        buckets->all[i / BUFFERS_IN_A_BUCKET].gathered.buffers[i % BUFFERS_IN_A_BUCKET] = growing_in(views + i);
    }
    return 1;
}

static int has_rows(const Py_buffer *numbers, Py_ssize_t rows)
{
    return rows >= 0 && numbers->len / 8 >= rows && !((uintptr_t)numbers->buf & 7);
}

/* (tree, buckets, keeps_padding, lent, data, at, most_rows[, starts, stops, are_whole]), where a negative `most_rows`
 * is no limit. It gives (rows, end, buffers, whether the record after those is sure to be bad). */
PyObject *gather_rows(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *tree, *specs, *lent, *found = NULL;
    Py_buffer data, starts = {0}, stops = {0};
    Places places = {0};
    Buckets buckets;
    if (!PyArg_ParseTuple(args, "O!O!pO!y*nn|y*y*p", &TreeType, &tree, &PyTuple_Type, &specs, &places.keeps_padding, &PyTuple_Type, &lent, &data,
                          &places.at, &places.most_rows, &starts, &stops, &places.are_whole))
        return NULL;
    places.data = (Bytes){data.buf, data.len};
    places.starts = starts.buf, places.stops = stops.buf;
    if (read_buckets(&buckets, specs, (Tree *)tree)) {
        Py_buffer *views = PyMem_Calloc(PyTuple_GET_SIZE(lent) + 1, sizeof(Py_buffer));
        if (!views)
            PyErr_NoMemory();
        else if (places.starts && !(has_rows(&starts, places.most_rows) && has_rows(&stops, places.most_rows)))
            PyErr_SetString(PyExc_ValueError, "needs a start and a stop for each row");
        else if (take_lent(&buckets, lent, views))
            found = piece((Tree *)tree, &buckets, places);
        empty_buffers(&buckets);
        for (Py_ssize_t i = 0; views && i < PyTuple_GET_SIZE(lent); i++)
            PyBuffer_Release(views + i);
        PyMem_Free(views);
    }
    free_buckets(&buckets);
    PyBuffer_Release(&data);
    PyBuffer_Release(&starts);
    PyBuffer_Release(&stops);
    return found;
}
