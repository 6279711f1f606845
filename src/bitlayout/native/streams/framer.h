/* A stream as streams/lowering.py hands it over. Nothing here changes once it is prepared. */
#ifndef BITLAYOUT_FRAMER_H
#define BITLAYOUT_FRAMER_H

#include "shared/coverage.h"

/* These keep all arithmetic on lengths and counts within 64 bits. */
#define MOST_FRAME_BYTES (1 << 30)
#define MOST_SCALE ((int64_t)1 << 20)
#define MOST_OFFSET ((int64_t)1 << 40)
#define MOST_STORED ((int64_t)1 << 42)
/* A field of 64 bits parts its holder into no more runs than this. */
#define MOST_HOLDER_RUNS 129

/* The structures down to Packet are the twins of those in probes.py and framing.py. */

typedef struct {
    int32_t address;
    uint8_t shift, mask, position;
} Slice;

typedef struct {
    Slice *slices;
    int count, width;
    Py_ssize_t end;
} Probe;

typedef struct {
    uint64_t low, high;
} Interval;

typedef struct {
    Probe probe;
    Interval *raws;
    Py_ssize_t count;
} FieldTest;

typedef struct {
    FieldTest *tests;
    Py_ssize_t count;
} FieldTests;

/* While its conditions pass, so must `test`; or, with a coverage, its probe holds that checksum. */
typedef struct {
    FieldTests conditions;
    FieldTest test;
    Coverage *coverage;
} Rule;

/* A layout's rules. Those that have no flat form are left to `passes`, a Python function. */
typedef struct {
    Py_ssize_t size;
    Rule *rules;
    Py_ssize_t rule_count;
    PyObject *passes;
} Layout;

/* value = stored * scale + offset. A probe with no slices reads 0, and so gives a constant. */
typedef struct {
    Probe probe;
    int is_signed;
    int64_t scale, offset;
} Number;

/* The coverage's runs are those of the header or footer that holds the checksum. */
typedef struct {
    Coverage coverage;
    Probe probe;
    int is_in_footer;
    Py_ssize_t start, stop;
} Seal;

typedef struct {
    FieldTests header_tests, body_tests;
    Layout body, item;
    Number *length, *count;
    Seal *seal;
    Py_ssize_t most_bytes;
    int takes_rest, pads;
} Packet;

/* No header passes unless its byte at `address` has `bits` under `mask`. The mask may be 0. */
typedef struct {
    Py_ssize_t address;
    uint8_t mask, bits;
} Sync;

typedef struct {
    Layout header, footer;
    Sync sync;
    Packet *packets; /* The last one is the others', and has no tests. */
    Py_ssize_t packet_count, largest_padded;
    /* The shortcut: while the probe reads from lows[i] up, start at packet firsts[i]. */
    Probe shortcut;
    uint64_t *lows;
    Py_ssize_t *firsts, low_count;
    /* What the pointers above lead to: a list of capsules, and of the Python functions. */
    PyObject *owned;
} Stream;

/* Fills a zeroed `stream`. False, with an exception, if it can't. Clear `owned` in either case. */
int stream_prepare(Stream *stream, PyObject *lowered);

typedef enum { GOOD, BAD_HEADER, BAD, BAD_WHOLE, UNFINISHED, PYTHON_ERROR } Verdict;

typedef struct {
    const Stream *stream;
    const uint8_t *data; /* from the frame's start */
    Py_ssize_t available;
    int is_last;
    uint8_t *padded;       /* room for the header and body of any packet that pads */
    PyThreadState *thread; /* to take the GIL back with */
    /* What is found. */
    Py_ssize_t kind, size, item_count, needed, summed;
} Candidate;

/* The twin of Candidate.judged in judge.py. Call it without the GIL. */
Verdict judged(Candidate *candidate, int hunting);

#endif
