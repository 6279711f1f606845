/* A program that has been checked, and the calls that run it. */
#ifndef BITLAYOUT_PROGRAM_H
#define BITLAYOUT_PROGRAM_H

#include "machine.h"

/* What a program needs of one of its buffers. The first holds the records. */
typedef struct {
    size_t size; /* bytes in a row; 0 for one bit */
    int is_written;
} Demand;

typedef struct {
    PyObject_HEAD
    PyObject *source; /* keeps the instructions' tables alive */
    Instruction *instructions;
    size_t instruction_count, planes;
    Demand *demands;
    size_t buffer_count;
} Program;

extern PyTypeObject ProgramType;
extern const Variant *chosen_variant;

/* Runs rows `start` to `stop`. -1 with an exception, or else whether it reported a row. */
int run_program(const Program *program, const Rows *buffers, size_t start, size_t stop, uint8_t *suspects);

PyObject *program_run(PyObject *self, PyObject *args);
PyObject *program_unpack(PyObject *self, PyObject *const *args, Py_ssize_t count);

#endif
