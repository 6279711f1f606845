/* The readers of a plan's parts. Each gives 0, with an exception, for what is not sound. */
#ifndef BITLAYOUT_PLAN_PARTS_H
#define BITLAYOUT_PLAN_PARTS_H

#include "plan.h"

#define MOST_BYTES (1 << 20)

/* As PyArg_ParseTuple, for what may be no tuple. */
#define PARSE(spec, ...) REQUIRE(PyTuple_Check(spec) && PyArg_ParseTuple(spec, __VA_ARGS__))

void *zeroed(Py_ssize_t count, size_t size);
int is_order_for(Order order, Py_ssize_t size);
int read_pattern(Pattern *pattern, PyObject *spec, Py_ssize_t first, Py_ssize_t last);
int read_number_set(NumberSet *set, PyObject *spec, Py_ssize_t width);

int read_field(const Engine *engine, Field *field, PyObject *spec);
void free_field(Field *field);

/* Once the field has its site and coding. */
int read_form(const Engine *engine, Field *field, int kind, PyObject *spec);
void free_form(Field *field);

#endif
