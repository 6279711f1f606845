/* Each folder adds its types and functions to the one module. False, with an exception, if it can't. */
#ifndef BITLAYOUT_MODULE_H
#define BITLAYOUT_MODULE_H

#include "shared/common.h"

int add_records(PyObject *module);
int add_sequences(PyObject *module);
int add_tables(PyObject *module);
int add_columns(PyObject *module);
int add_streams(PyObject *module);

/* columns/check_rows.c */
PyObject *check_rows(PyObject *module, PyObject *args);

#endif
