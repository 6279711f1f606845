/* The shape of a sequential layout's table: the twin of sequences/tables/buckets.py. */
#ifndef BITLAYOUT_BUCKETS_H
#define BITLAYOUT_BUCKETS_H

#include "growing.h"
#include "sequences/walking.h"

typedef enum { OF_BLOCK, OF_SPAN, OF_VALUE, OF_BINARY, OF_SIZE, OF_LAYOUT, OF_ARRAY, OF_CHOICE } BucketKind;
typedef enum { AS_INT64, AS_UINT64, AS_BOOL, AS_FLOAT, AS_TEXT, AS_BYTES } ValueType;
enum { FLAGS, OFFSETS, DATA, BUFFERS_IN_A_BUCKET };

/* Each call has its own, since they hold its buffers. */
typedef struct Bucket {
    BucketKind kind;
    int is_optional;
    ValueType value_type;
    Py_ssize_t row_bytes; /* of DATA, if every row has as many; else 0 */
    struct Bucket **children;
    Py_ssize_t child_count;
    int has_parent;
    union {
        struct {
            Growing buffers[BUFFERS_IN_A_BUCKET];
            size_t total; /* the sum of its sizes */
        } gathered;
        struct {
            const uint8_t *states, *data;
            const void *offsets;
            int has_wide_offsets; /* int64s, and not int32s */
            int64_t rows, inner_count; /* the latter is of bytes or elements, and bounds `offsets` */
            int64_t first_row;         /* as a Given has it */
            uint32_t open;
            int is_left_out;
        } given;
    };
} Bucket;

/* Each comes after those inside it, so the last is the record's. */
typedef struct {
    Bucket *all;
    Py_ssize_t count;
} Buckets;

/* With the GIL. False, with an exception, unless they form a tree that suits the layout. Free them in either case. */
int read_buckets(Buckets *buckets, PyObject *specs, const Tree *tree);
void free_buckets(Buckets *buckets);

HOT Bucket *top_of(const Buckets *buckets) { return buckets->all + buckets->count - 1; }

/* gather.c. False if Python must do the record, of which a part may then be in the buffers. */
int gather_record(Walk *walk, Bucket *top, Part *record, size_t row, int keeps_padding);

/* The module's functions. */
PyObject *gather_rows(PyObject *module, PyObject *args);
PyObject *pack_rows(PyObject *module, PyObject *args);

#endif
