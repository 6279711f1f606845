/* The twin of checksums/coverage.py: the checksum of one record. Computing it needs no GIL. */
#ifndef BITLAYOUT_COVERAGE_H
#define BITLAYOUT_COVERAGE_H

#include "checksum.h"

/* In each byte of the run, bits outside `keep` count as zeros. */
typedef struct {
    Py_ssize_t start, stop;
    uint8_t keep;
} CoveredRun;

typedef struct {
    Checksum checksum;
    ChecksumState after_prefix;
    CoveredRun *runs;
    Py_ssize_t run_count;
    PyObject *suffix; /* bytes */
} Coverage;

/* Fills a zeroed `coverage` from Coverage.lowered(), for records of `size` bytes. False, with an
 * exception, if it can't. Release it in either case. */
static inline int coverage_prepare(Coverage *coverage, PyObject *lowered, Py_ssize_t size)
{
    PyObject *algorithm, *runs, *prefix, *suffix;
    REQUIRE(PyTuple_Check(lowered));
    REQUIRE(PyArg_ParseTuple(lowered, "OO!SS", &algorithm, &PyTuple_Type, &runs, &prefix, &suffix));
    REQUIRE(checksum_prepare(&coverage->checksum, algorithm));
    coverage->suffix = Py_NewRef(suffix);
    coverage->after_prefix = checksum_start(&coverage->checksum);
    checksum_update(&coverage->checksum, &coverage->after_prefix,
                    (const uint8_t *)PyBytes_AS_STRING(prefix), PyBytes_GET_SIZE(prefix));
    REQUIRE(coverage->runs = PyMem_Calloc(PyTuple_GET_SIZE(runs) + 1, sizeof(CoveredRun)));
    for (; coverage->run_count < PyTuple_GET_SIZE(runs); coverage->run_count++) {
        PyObject *given = PyTuple_GET_ITEM(runs, coverage->run_count);
        CoveredRun *run = coverage->runs + coverage->run_count;
        REQUIRE(PyTuple_Check(given) && PyArg_ParseTuple(given, "nnb", &run->start, &run->stop, &run->keep));
        REQUIRE(0 <= run->start && run->start <= run->stop && run->stop <= size);
    }
    return 1;
}

static inline void coverage_release(Coverage *coverage)
{
    checksum_release(&coverage->checksum);
    Py_CLEAR(coverage->suffix);
    PyMem_Free(coverage->runs);
    coverage->runs = NULL;
    coverage->run_count = 0;
}

/* `record` is in memory order, and has the size that coverage_prepare was told. */
static inline uint64_t coverage_compute(const Coverage *coverage, const uint8_t *record)
{
    const Checksum *checksum = &coverage->checksum;
    ChecksumState state = coverage->after_prefix;
    for (const CoveredRun *run = coverage->runs; run < coverage->runs + coverage->run_count; run++) {
        if (run->keep == 0xFF) {
            checksum_update(checksum, &state, record + run->start, run->stop - run->start);
            continue;
        }
        for (Py_ssize_t address = run->start; address < run->stop; address++) {
            uint8_t byte = record[address] & run->keep;
            checksum_update(checksum, &state, &byte, 1);
        }
    }
    if (PyBytes_GET_SIZE(coverage->suffix))
        checksum_update(checksum, &state, (const uint8_t *)PyBytes_AS_STRING(coverage->suffix),
                        PyBytes_GET_SIZE(coverage->suffix));
    return checksum_finish(checksum, state);
}

#endif
