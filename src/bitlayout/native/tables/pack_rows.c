/* The packer's front for the rows of a table, and the loop over them, without the GIL.
 * sequences/tables/feeds.py says what each bucket's buffers hold. */
#include "buckets.h"
#include "sequences/pack.h"

/* A row's state has these bits. */
enum { IS_GIVEN = 1, IS_DOUBTFUL = 2 };

/* A Given's `row` has its bucket's number above this many bits. */
#define ROW_BITS 40

typedef struct {
    Front front;
    Bucket *buckets;
} TableFront;

HOT Bucket *bucket_of(const Front *front, Given given) { return ((const TableFront *)front)->buckets + (given.row >> ROW_BITS); }
HOT int64_t row_of(Given given) { return given.row & (((int64_t)1 << ROW_BITS) - 1); }

HOT Given given_at(const Bucket *bucket, int64_t row)
{
    if (!bucket || bucket->given.is_left_out)
        return (Given){LEFT_OUT, {0}};
    int is_given = !bucket->given.states || bucket->given.states[row] & IS_GIVEN;
    return (Given){is_given ? GIVEN : GIVEN_NONE, {.row = bucket->given.first_row + row}};
}

/* The caller may change its offsets at any time, so each pair is checked as it is read. */
HOT int bounds_at(const Bucket *bucket, int64_t row, int64_t *start, int64_t *size)
{
    const int64_t *wide = bucket->given.offsets;
    const int32_t *narrow = bucket->given.offsets;
    int64_t stop = bucket->given.has_wide_offsets ? wide[row + 1] : narrow[row + 1];
    *start = bucket->given.has_wide_offsets ? wide[row] : narrow[row];
    *size = (int64_t)((uint64_t)stop - (uint64_t)*start);
    return *start >= 0 && *start <= stop && stop <= bucket->given.inner_count;
}

static int give_span(Front *front, const Node *Py_UNUSED(node), Given given, Bytes *bytes)
{
    const Bucket *bucket = bucket_of(front, given);
    int64_t start, size;
    if (UNLIKELY(!bounds_at(bucket, row_of(given), &start, &size)))
        return 0;
    *bytes = (Bytes){bucket->given.data + start, (Py_ssize_t)size};
    return 1;
}

static int give_steps(Front *front, const Node *node, Given given, Given *steps, Bytes *whole)
{
    const Bucket *bucket = bucket_of(front, given);
    if (UNLIKELY(bucket->kind == OF_BINARY))
        return give_span(front, node, given, whole);
    for (Py_ssize_t i = 0; i < bucket->child_count; i++)
        steps[i] = given_at(bucket->children[i], row_of(given));
    return 1;
}

HOT int give_records(const Bucket *bucket, int64_t row, int64_t count, Blocks *blocks)
{
    uint8_t states = 0;
    for (int64_t i = 0; bucket->given.states && i < count; i++)
        states |= bucket->given.states[row + i];
    *blocks = (Blocks){bucket->given.data + row * bucket->row_bytes, bucket->given.open};
    return !(states & IS_DOUBTFUL);
}

static int give_block(Front *front, const Node *node, Given given, Blocks *blocks)
{
    int is_sure = give_records(bucket_of(front, given), row_of(given), 1, blocks);
    return is_sure && !((uint64_t)blocks->open >> node->block.slot_count);
}

/* From here on, `*given` has the row of the first element. */
static int give_count(Front *front, const Node *Py_UNUSED(node), Given *given, int64_t *count)
{
    const Bucket *bucket = bucket_of(front, *given);
    int64_t first;
    if (UNLIKELY(!bounds_at(bucket, row_of(*given), &first, count)))
        return 0;
    given->row = bucket->children[0]->given.first_row + first;
    return 1;
}

static int give_packed(Front *front, const Node *node, Given given, int64_t count, Blocks *blocks)
{
    int is_sure = give_records(bucket_of(front, given), row_of(given), count, blocks);
    return is_sure && !((uint64_t)blocks->open >> node->inner->block.slot_count);
}

static Given give_element(Front *front, const Node *Py_UNUSED(node), Given given, int64_t index)
{
    return given_at(bucket_of(front, given), row_of(given) + index);
}

static int give_case(Front *front, const Node *Py_UNUSED(node), Given *given, Py_ssize_t index)
{
    const Bucket *bucket = bucket_of(front, *given), *inner = bucket->children[index];
    int64_t row = row_of(*given);
    int has_a_value = given->state == GIVEN;
    if (bucket->given.states && bucket->given.states[row] & IS_DOUBTFUL)
        return 0;
    /* Without a value, the case's own child says what a null is. */
    if (!inner || inner->given.is_left_out)
        return !inner && !has_a_value && (given->state = LEFT_OUT, 1);
    *given = given_at(inner, row);
    return !has_a_value || given->state == GIVEN;
}

/* ---- The call ---- */

static int view_of(PyObject *object, Py_buffer *view) { return object == Py_None || !PyObject_GetBuffer(object, view, PyBUF_SIMPLE); }

/* `feed` is None, or (rows, states, offsets, data, open). `views` has room for those three buffers. */
static int take_feed(Bucket *bucket, Py_ssize_t number, PyObject *feed, Py_buffer *views)
{
    PyObject *states, *offsets, *data;
    long long rows;
    bucket->given.first_row = (int64_t)number << ROW_BITS;
    if ((bucket->given.is_left_out = feed == Py_None))
        return 1;
    REQUIRE(PyTuple_Check(feed) && PyArg_ParseTuple(feed, "LOOOI", &rows, &states, &offsets, &data, &bucket->given.open));
    REQUIRE(view_of(states, views) && view_of(offsets, views + 1) && view_of(data, views + 2));
    REQUIRE(rows >= 0 && rows >> ROW_BITS == 0 && (states == Py_None || views[0].len == rows));
    bucket->given.rows = rows;
    bucket->given.states = views[0].buf, bucket->given.offsets = views[1].buf;
    bucket->given.data = views[2].len ? views[2].buf : (const uint8_t *)"";
    bucket->given.inner_count = bucket->kind == OF_ARRAY ? bucket->children[0]->given.rows : views[2].len;
    int offset_bytes = (bucket->given.has_wide_offsets = views[1].len == 8 * (rows + 1)) ? 8 : 4;
    if (bucket->kind == OF_BLOCK)
        REQUIRE(views[2].len / bucket->row_bytes == rows);
    else if (bucket->kind == OF_SPAN || bucket->kind == OF_BINARY || bucket->kind == OF_ARRAY)
        REQUIRE(views[1].len == offset_bytes * (rows + 1) && (uintptr_t)views[1].buf % offset_bytes == 0);
    else
        REQUIRE(bucket->kind == OF_LAYOUT || bucket->kind == OF_CHOICE);
    for (Py_ssize_t i = 0; bucket->kind != OF_ARRAY && i < bucket->child_count; i++) {
        const Bucket *child = bucket->children[i];
        REQUIRE(!child || child->given.is_left_out || child->given.rows == rows);
    }
    return 1;
}

typedef struct {
    Growing records, skipped;
    size_t size, skipped_count;
} Output;

static int pack_all(const Tree *tree, const Buckets *buckets, int64_t first, int64_t last, Output *output)
{
    TableFront front = {{NULL, give_steps, give_block, give_span, give_count, give_packed, give_element, give_case, 1}, buckets->all};
    Packer packer;
    Bytes record;
    uint8_t *place = (uint8_t *)&record;
    packer_open(&packer, 0);
    for (int64_t row = first; place && row < last; row++) {
        if (LIKELY(pack_given(&packer, tree, &front.front, given_at(top_of(buckets), row), &record))) {
            if (LIKELY(place = growing_at(&output->records, output->size, (size_t)record.size)))
                memcpy(place, record.data, (size_t)record.size);
            output->size += (size_t)record.size;
        } else if ((place = growing_at(&output->skipped, 16 * output->skipped_count++, 16))) {
            memcpy(place, (int64_t[]){row, (int64_t)output->size}, 16);
        }
    }
    packer_close(&packer);
    return place != NULL;
}

static PyObject *packed(const Tree *tree, Buckets *buckets, PyObject *feeds, Py_buffer *views, int64_t first, int64_t last, Output output)
{
    PyObject *found = NULL;
    int had_memory;
    REQUIRE(PyTuple_GET_SIZE(feeds) == buckets->count);
    for (Py_ssize_t i = 0; i < buckets->count; i++)
        REQUIRE(take_feed(buckets->all + i, i, PyTuple_GET_ITEM(feeds, i), views + 3 * i));
    REQUIRE(0 <= first && first <= last && last <= top_of(buckets)->given.rows);
    Py_BEGIN_ALLOW_THREADS
    had_memory = pack_all(tree, buckets, first, last, &output);
    Py_END_ALLOW_THREADS
    PyObject *records = had_memory ? growing_handed_over(&output.records, output.size) : PyErr_NoMemory();
    if (records)
        found = Py_BuildValue("NN", records, growing_handed_over(&output.skipped, 16 * output.skipped_count));
    growing_free(&output.records);
    growing_free(&output.skipped);
    return found;
}

/* (tree, buckets, feeds, first, last, lent) gives the records of those rows, back to back; and for each row that
 * is left to Python, two int64s: its number, and the byte at which its record belongs. */
PyObject *pack_rows(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *tree, *specs, *feeds, *found = NULL;
    long long first, last;
    Py_buffer lent;
    Buckets buckets;
    if (!PyArg_ParseTuple(args, "O!O!O!LLw*", &TreeType, &tree, &PyTuple_Type, &specs, &PyTuple_Type, &feeds, &first, &last, &lent))
        return NULL;
    if (read_buckets(&buckets, specs, (Tree *)tree)) {
        Py_buffer *views = PyMem_Calloc(3 * buckets.count, sizeof(Py_buffer));
        found = views ? packed((Tree *)tree, &buckets, feeds, views, first, last, (Output){.records = growing_in(&lent)}) : PyErr_NoMemory();
        for (Py_ssize_t i = 0; views && i < 3 * buckets.count; i++)
            PyBuffer_Release(views + i);
        PyMem_Free(views);
    }
    free_buckets(&buckets);
    PyBuffer_Release(&lent);
    return found;
}
